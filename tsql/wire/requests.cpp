#include "tsql/wire/requests.hpp"

#include <array>

#include "core/text.hpp"
#include "tsql/syntax/cursor.hpp"
#include "tsql/wire/answer.hpp"

namespace weir::tsql::wire {
namespace {

constexpr std::size_t most_parameters = 2100;
constexpr std::size_t most_columns = 1024;
// A NULL takes one byte to send and many to hold.
constexpr std::size_t most_table_values = 8'000'000;

// A column that is left to its default has no values, and here no type.
ResultSet read_table(Incoming& in, std::size_t& values) {
  constexpr std::uint16_t has_default = 0x200;
  in.byte();
  for (int i = 0; i < 3; ++i) in.text<std::uint8_t>();  // The name of its type.

  ResultSet table;
  std::vector<std::optional<GivenType>> types;
  const auto count = in.number<std::uint16_t>();
  if (count != 0xFFFF && count > most_columns) throw Hangup();
  for (int left = count == 0xFFFF ? 0 : count; left > 0; --left) {
    in.take(4);
    const bool is_sent = (in.number<std::uint16_t>() & has_default) == 0;
    const GivenType type(in, false);
    in.text<std::uint8_t>();
    types.push_back(is_sent ? std::optional(type) : std::nullopt);
    table.columns.push_back({"", is_sent ? type.type : Type()});
  }

  // Hints of order and uniqueness follow, up to a 0.
  while (const std::uint8_t hint = in.byte())
    in.take((hint == 0x10 ? 3U : 2U) * in.number<std::uint16_t>());
  while (in.byte() != 0) {
    if ((values += types.size() + 1) > most_table_values)
      raise(8009,
            "The table-valued parameters of a request may have eight million values at most.");
    Row& row = table.rows.emplace_back();
    for (const auto& type : types) row.push_back(type ? type->read(in) : Datum());
  }
  return table;
}

std::string read_procedure_name(Incoming& in) {
  // The procedures that drivers use most have numbers.
  static constexpr std::array numbered = {
      "sp_cursor",         "sp_cursoropen",      "sp_cursorprepare", "sp_cursorexecute",
      "sp_cursorprepexec", "sp_cursorunprepare", "sp_cursorfetch",   "sp_cursoroption",
      "sp_cursorclose",    "sp_executesql",      "sp_prepare",       "sp_execute",
      "sp_prepexec",       "sp_prepexecrpc",     "sp_unprepare"};
  const std::size_t length = in.number<std::uint16_t>();
  if (length != 0xFFFF) return Incoming::from_utf16(in.take(2 * length));
  const std::size_t number = in.number<std::uint16_t>();
  if (number < 1 || number > numbered.size()) throw Hangup();
  return numbered[number - 1];
}

}  // namespace

void skip_headers(Incoming& in) {
  const auto size = in.number<std::uint32_t>();
  if (size < 4) throw Hangup();
  in.take(size - 4);
}

std::vector<Call> read_calls(Incoming& in) {
  constexpr std::uint8_t next_call = 0xFF;
  std::vector<Call> calls;
  std::size_t values = 0;
  while (!in.at_end()) {
    Call& call = calls.emplace_back(read_procedure_name(in));
    in.take(2);
    while (!in.at_end() && in.peek() != next_call) {
      if (call.parameters.size() == most_parameters + 3)
        raise(8003,
              "The incoming request has too many parameters. The server supports a maximum of 2100 "
              "parameters.");
      if ((values += 4) > most_table_values)
        raise(8003, "The incoming request has too many parameters.");
      Parameter& parameter = call.parameters.emplace_back(in.text<std::uint8_t>());
      const std::uint8_t status = in.byte();
      parameter.output = (status & 1U) != 0;
      parameter.is_default = (status & 2U) != 0;

      if (Code{in.peek()} == Code::Table) {
        parameter.table = read_table(in, values);
      } else {
        const GivenType given(in, false);
        parameter.value = {given.type, given.read(in)};
      }
    }
    if (!in.at_end()) in.byte();
  }
  return calls;
}

TransactionRequest read_transaction_request(Incoming& in) {
  enum Kind : std::uint16_t { Begin = 5, Commit = 7, Rollback = 8, Save = 9 };
  static constexpr std::array levels = {
      "", "READ UNCOMMITTED", "READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE", "SNAPSHOT"};
  const auto name = [&] { return Incoming::from_utf16(in.take(in.byte())); };
  const auto begin = [&] {
    const std::size_t level = in.byte();
    return cat(level > 0 && level < levels.size()
                   ? cat("SET TRANSACTION ISOLATION LEVEL ", levels[level])
                   : "",
               " IF @@TRANCOUNT = 0 BEGIN TRANSACTION @name");
  };

  const auto kind = in.number<std::uint16_t>();
  if (kind == Begin) return {begin(), name()};
  if (kind == Save) return {"SAVE TRANSACTION @name", name()};
  if (kind != Commit && kind != Rollback) refuse("distributed transactions");

  TransactionRequest request{kind == Commit ? "COMMIT" : "ROLLBACK TRANSACTION @name", name(),
                             kind == Rollback};
  request.begins_another = (in.byte() & 1U) != 0;
  return request;
}

std::optional<BulkTarget> bulk_target_in(std::string_view batch) {
  if (!istarts_with(trim(batch), "INSERT") || !lower(trim(batch).substr(0, 40)).contains("bulk"))
    return std::nullopt;
  Cursor cursor(batch, {});
  if (!cursor.accept("INSERT BULK")) return std::nullopt;

  const std::size_t start = cursor.peek().start;
  cursor.name();
  BulkTarget target{cursor.text_since(start)};
  if (cursor.at("(")) cursor.skip_brackets();  // The rows name their columns again.
  const std::string options = cursor.accept("WITH") ? cursor.skip_brackets() : "";
  target.rules = {options.contains("CHECK_CONSTRAINTS"), options.contains("FIRE_TRIGGERS"),
                  options.contains("KEEP_NULLS")};
  return target;
}

BulkRows::BulkRows(Incoming& in) : in_(in) {
  if (in.number<wire::Token>() != wire::Token::Columns) throw Hangup();
  const auto count = in.number<std::uint16_t>();
  if (count > most_columns) throw Hangup();
  for (int i = 0; i < count; ++i) {
    in.take(6);
    const Type type = types_.emplace_back(in, true).type;
    columns.push_back({in.text<std::uint8_t>(), type});
  }
}

bool BulkRows::read(Row& row) {
  in_.set_limit(longest_request);
  if (in_.at_end() || wire::Token{in_.peek()} == wire::Token::Done) return false;
  if (in_.number<wire::Token>() != wire::Token::Row) throw Hangup();
  row.clear();
  for (const GivenType& type : types_) row.push_back(type.read(in_));
  return true;
}

}  // namespace weir::tsql::wire
