#include "copy/watermark.hpp"

#include <algorithm>

#include "core/encoding.hpp"
#include "core/text.hpp"
#include "core/time_format.hpp"
#include "core/time_parser.hpp"

namespace weir::copy {
namespace {

[[noreturn]] void invalid(std::string message, std::string hint) {
  throw Error("InvalidWatermark", std::move(message), std::move(hint));
}

// Empty if values of that kind have no order that the database is sure to share.
std::string family_of(Kind kind) {
  if (is_integer(kind) || kind == Kind::Decimal) return "number";
  if (is_float(kind)) return "real";
  if (kind == Kind::DateTime || kind == Kind::DateTimeOffset) return "time";
  if (kind == Kind::Bytes) return "bytes";
  return kind == Kind::String ? "text" : "";
}

}  // namespace

Endpoint narrowed(Transfer& transfer, const Endpoint& table, const Watermark& rules) {
  IgnoredResults nowhere;
  const auto bound = WatermarkFilter(rules, nowhere).lower_bound(table.table()->language);
  if (!bound || !table.table()->reads_whole_table()) return table;

  const auto database =
      transfer.connections.database(table.service, transfer.stop, transfer.reporter);
  const std::string name = database->quote_column(rules.last["column"].string());
  return with_query(table, cat("SELECT * FROM ", database->quote(table.table()->name), " WHERE ",
                               name, " >= ", *bound, " OR ", name, " IS NULL"));
}

WatermarkFilter::WatermarkFilter(const Watermark& rules, RowSink& next)
    : rules_(rules), next_(next), mark_(stored_key()), highest_(mark_) {}

std::optional<WatermarkFilter::Key> WatermarkFilter::stored_key() const {
  if (last_["value"].is_null()) return std::nullopt;
  const std::string& family = last_["type"].string();
  const std::string& text = last_["value"].string();
  if (family == "text" || family == "bytes") return text;
  if (const auto number = Decimal::parse(text); number && family == "number") return *number;
  if (const auto number = parse_double(text); number && family == "real") return *number;
  if (const auto time = parse_timestamp(text); time && family == "time")
    return Decimal{time->utc()};
  throw Error("CheckpointDamaged", cat("The checkpoint has no value of '", column_, "'."));
}

std::optional<std::string> WatermarkFilter::lower_bound(SqlLanguage language) const {
  const Decimal* number = mark_ ? std::get_if<Decimal>(&*mark_) : nullptr;
  if (!number || last_["isText"].boolean()) return std::nullopt;
  if (last_["type"] == Value("number")) return number->text();

  // A day early, which no zone makes too late. It is one that every type of time can hold.
  const Ticks day = static_cast<Ticks>(number->units) - ticks_per_day;
  if (day < unix_epoch || day > to_ticks(Date{2079, 1, 1}).value()) return std::nullopt;
  const bool is_tsql = language == SqlLanguage::TSql;
  return cat("'", format_timestamp({day}, is_tsql ? "yyyyMMdd" : "yyyy-MM-dd"), "'");
}

WatermarkFilter::Key WatermarkFilter::key_of(const Cell& cell) const {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return Decimal{*whole};
  if (const auto* exact = std::get_if<Decimal>(&cell)) return *exact;
  if (const auto* real = std::get_if<double>(&cell)) return *real;
  if (const auto* time = std::get_if<Timestamp>(&cell)) return Decimal{time->utc()};
  const auto text = std::get<std::string_view>(cell);
  if (family_ == "time") {
    const auto time = parse_timestamp(text);
    if (!time)
      invalid(cat("The watermark column '", column_, "' has text that is no time."),
              "write its times as in 2030-01-31T02:00:00");
    return Decimal{time->utc()};
  }
  return family_ == "bytes" ? to_hex(text) : std::string(text);
}

void WatermarkFilter::begin(const Schema& schema) {
  const auto found = std::ranges::find_if(
      schema, [&](const Column& column) { return iequals(column.name, column_); });
  if (found == schema.end())
    invalid(cat("There is no watermark column '", column_, "'."),
            suggest(column_, names_of(schema)));
  schema_ = schema;
  place_ = static_cast<std::size_t>(found - schema.begin());
  column_ = found->name;

  family_ = family_of(found->kind);
  if (family_ == "text" && rules_.text_is_time) family_ = "time";
  if (rules_.today && iequals(found->sql_type, "date")) held_back_from_ = Decimal{*rules_.today};
  if (family_.empty())
    invalid(cat("The watermark column '", column_, "' is of type ", kind_name(found->kind), "."),
            "choose a time, a number or a rowversion");
  next_.begin(schema);
}

bool WatermarkFilter::write(const Batch& batch) {
  if (batch.rows > 0 && mark_ && last_["type"] != Value(family_))
    invalid(cat("The watermark column '", column_, "' has another type than in the last run."),
            rules_.restart_hint);

  std::vector<std::int64_t> kept;
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    const Cell cell = batch.columns[place_][row];
    bool is_new = last_.is_null();
    if (is_null(cell)) {
      ++nulls_;
    } else {
      Key key = key_of(cell);
      if (held_back_from_ && key >= *held_back_from_) continue;
      is_new = !mark_ || key > *mark_;
      if (!highest_ || key > *highest_) highest_ = std::move(key);
    }
    if (is_new && !rules_.passes_none) kept.push_back(row);
  }
  if (std::ssize(kept) == batch.rows) return next_.write(batch);

  Batch chosen{.rows = std::ssize(kept), .flaws = batch.flaws};
  for (std::size_t i = 0; i < schema_.size(); ++i) {
    ColumnBuilder built(schema_[i]);
    for (const std::int64_t row : kept) built.add(batch.columns[i][row]);
    chosen.columns.push_back(built.finish());
  }
  return kept.empty() || next_.write(chosen);
}

Value WatermarkFilter::finish(const Reporter& reporter) {
  if (const std::int64_t more = nulls_ - last_["nulls"].integer(); more > 0 && !last_.is_null()) {
    reporter.lose(Loss::WatermarkNull,
                  {cat("Since the last run, ", counted(more, "row"), " came with NULL in '",
                       column_, "', so they cannot be told from those that were read."),
                   "give them a value there, and have the table give one to every row"});
  }
  Object mark{{"column", column_}, {"nulls", nulls_}};
  if (!highest_) return mark;

  const std::string family = highest_ == mark_ ? last_["type"].string() : family_;
  mark.add("type", family);
  if (family == "time" && !schema_.empty() && schema_[place_].kind == Kind::String)
    mark.add("isText", true);
  if (const auto* exact = std::get_if<Decimal>(&*highest_)) {
    const Timestamp time{static_cast<Ticks>(exact->units)};
    mark.add("value", family == "time" ? format_timestamp(time, "yyyy-MM-ddTHH:mm:ss.fffffff")
                                       : exact->text());
  } else if (const auto* real = std::get_if<double>(&*highest_)) {
    mark.add("value", format_double(*real));
  } else {
    mark.add("value", std::get<std::string>(*highest_));
  }
  return mark;
}

}  // namespace weir::copy
