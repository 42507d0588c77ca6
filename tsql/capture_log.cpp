#include "tsql/capture_log.hpp"

#include <algorithm>

#include "tsql/values/storage.hpp"
#include "tsql/values/temporal.hpp"

namespace weir::tsql {
namespace {

// Six bytes count transactions, and four count within one. Its commit comes after all its rows.
constexpr std::uint32_t commit_place = 0xFFFF'0000;

std::string sequence_number(std::int64_t transaction, std::uint32_t place) {
  return ordered_bytes((Int128{transaction} << 32U) | place).substr(6);
}

std::int64_t as_datetime(Ticks moment) {
  return as_integer(fit_temporal({moment}, Type::of(TypeId::DateTime)).value());
}

ObjectPointer cdc_table(OpenDatabase& database, std::string_view name) {
  ObjectPointer table = database.catalog.find("cdc", name);
  if (!table) raise(208, cat("Invalid object name 'cdc.", name, "'."));
  return table;
}

ObjectPointer change_table(OpenDatabase& database, const Capture& capture) {
  const ObjectPointer table = database.catalog.find(capture.changes_id);
  return table ? table : cdc_table(database, capture.instance + "_CT");
}

std::string insert_into(const CatalogObject& table) {
  std::vector<std::string> names;
  for (const Column& column : table.columns) names.push_back(column.sql());
  return cat(" INTO ", table.sql(), " (", join(names, ", "), ") VALUES (",
             join(std::vector<std::string>(names.size(), "?"), ", "), ")");
}

}  // namespace

// A statement that fails takes the entry with it, so each that writes makes sure of it again.
std::string CaptureLog::enter_transaction(Context& context, OpenDatabase& database) {
  if (!database.capture_number)
    database.capture_number = database.catalog.counter(database_entry).value_or(0) + 1;
  database.catalog.set_counter(database_entry, database.capture_number);

  std::string number = sequence_number(*database.capture_number, commit_place);
  const std::string first = sequence_number(*database.capture_number, 0);
  const std::int64_t time = as_datetime(context.transaction_time);
  context.statements
      .lend("INSERT OR IGNORE" + insert_into(*cdc_table(database, "lsn_time_mapping")))
      ->with(number, time, time, first, first)
      .run();
  return number;
}

void CaptureLog::note_commit(Context& context, OpenDatabase& database) {
  const ObjectPointer times = database.catalog.find("cdc", "lsn_time_mapping");
  if (!times) return;
  context.statements
      .lend(cat("UPDATE ", times->sql(), " SET ", times->columns[2].sql(), " = ? WHERE ",
                times->columns[0].sql(), " = ?"))
      ->with(as_datetime(context.clock.now()),
             sequence_number(*database.capture_number, commit_place))
      .run();
}

CaptureLog::CaptureLog(Context& context, const ObjectPointer& table, const Capture& capture)
    : context_(context),
      database_(context.database_of(*table)),
      changes_(change_table(database_, capture)),
      insert_(context.statements.lend("INSERT" + insert_into(*changes_))) {
  for (std::size_t i = leading_columns; i + 1 < changes_->columns.size(); ++i) {
    const std::string& name = changes_->columns[i].name;
    const auto source =
        std::ranges::contains(capture.columns, name) ? table->find_column(name) : std::nullopt;
    sources_.push_back(source && !table->columns[*source].is_computed() ? source : std::nullopt);
  }

  const std::string index = changes_->option("INDEX");
  for (const Constraint& rule : table->constraints) {
    if (rule.name == index || rule.kind == Constraint::Kind::PrimaryKey)
      key_.append_range(table->column_indexes(rule.columns));
  }
}

std::string CaptureLog::mask(const Row* before, const Row* after) const {
  std::string bits((sources_.size() + 7) / 8, '\0');
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const auto& source = sources_[i];
    if (before && after && (!source || (*before)[*source] == (*after)[*source])) continue;
    char& byte = bits[bits.size() - 1 - (i / 8)];
    byte = static_cast<char>(byte | (1 << (i % 8)));
  }
  return bits;
}

void CaptureLog::record(const Row* before, const Row* after) {
  const auto is_same = [&](std::size_t column) { return (*before)[column] == (*after)[column]; };
  if (before && after && std::ranges::all_of(key_, is_same)) {
    const std::string changed = mask(before, after);
    if (changed.find_first_not_of('\0') == changed.npos) return;
    add(BeforeUpdate, *before, changed);
    add(AfterUpdate, *after, changed);
    return;
  }

  // A row whose key changes is another row.
  if (before) add(Deleted, *before, mask(nullptr, nullptr));
  if (after) add(Inserted, *after, mask(nullptr, nullptr));
}

void CaptureLog::add(Operation operation, const Row& row, const std::string& changed) {
  if (sequence_number_.empty()) sequence_number_ = enter_transaction(context_, database_);
  if (operation != AfterUpdate) ++database_.captured_rows;

  const std::uint32_t place = database_.captured_rows;
  insert_->with(sequence_number_, std::optional<std::string>(),
                sequence_number(*database_.capture_number, place), std::int64_t{operation},
                changed);
  std::size_t at = leading_columns;
  for (const auto& source : sources_) {
    bind_datum(*insert_, static_cast<int>(at + 1), source ? row[*source] : Datum(),
               changes_->columns[at].type);
    ++at;
  }
  insert_->bind(static_cast<int>(at + 1), std::int64_t{place});
  insert_->run();
}

}  // namespace weir::tsql
