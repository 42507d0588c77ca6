#include <algorithm>
#include <random>

#include "connectors/stores/selection.hpp"
#include "core/json.hpp"
#include "dataflow/run/delta_table.hpp"
#include "dataflow/run/delta_write.hpp"

namespace weir::dataflow {
namespace {

namespace delta = connectors::delta;

// Whether a table's type holds all that the rows' does. A whole number is tried, and fails if it is
// too large.
bool fits(const Type& from, const Type& to) {
  if (from.is(TypeId::Null) || (from.is_whole() && (to.is_whole() || to.is(TypeId::Decimal))))
    return true;
  if (!from.is_nested() || from.id != to.id)
    return common_type(from, to) == to && (from.is(TypeId::String) || !to.is(TypeId::String));
  for (std::size_t i = 0; i < from.parts.size(); ++i) {
    const auto place = from.is(TypeId::Struct) ? to.field(from.names[i]) : i;
    if (!place || !fits(from.parts[i], to.parts[*place])) return false;
  }
  return true;
}

class DeltaWriter final : public SinkWriter {
public:
  DeltaWriter(Session& session, const Sink& sink, const Place& place)
      : session_(session),
        sink_(sink),
        options_(sink_.options),
        policy_(sink),
        store_(session.transfer.connections.store(place.endpoint.dataset.service)),
        table_{*store_, connectors::FileLocation(place.endpoint.dataset).folder_path()},
        codec_(options_.choice("compressionType", "snappy gzip none")),
        retention_(options_.integer("vacuum", 0, INT32_MIN, 1'000'000) * ticks_per_hour) {
    if (table_.root.empty()) invalid("It needs a folderPath.");
    std::vector<Expr> values;
    for (const Column& column : sink.stream.columns) {
      if (column.name.find_first_of(" ,;{}()\n\t=") != std::string::npos)
        invalid(cat("A Delta column's name cannot hold a space or any of ,;{}()=, as '",
                    column.name, "' does."),
                "rename it in a select");
      if (is_one_of(column.name, "file_index file_row_number"))
        refuse(cat("a Delta column named ", column.name), "rename it in a select");
      values.push_back(column.value);
    }
    values.push_back(sink.stream.mark.value_or(number(static_cast<int>(Mark::Insert))));
    rows_ = session.engine->keep(session.select(sink.stream, values, keeps_order()));
    const delta::Snapshot snapshot = delta::read_snapshot(table_);
    delta::check_writable(table_, snapshot, false);
    fields_for(snapshot);
  }

  std::int64_t write() override {
    if (sink_.stream.columns.empty()) return 0;
    constexpr int most_attempts = 100;
    for (int attempt = 1; !try_write(); ++attempt) {
      if (attempt == most_attempts)
        table_.fail("DeltaConflict",
                    "kept being changed by other writers, and this write was given up");
      thread_local std::minstd_rand random{std::random_device()()};
      sleep_thread(
          static_cast<Ticks>(random() % 20U) * std::min(attempt, 10) * ticks_per_millisecond,
          session_.transfer.stop);
    }
    // The rows are committed, so a failure to tidy must not have them written again.
    try {
      if (options_.flag("autoCompact")) {
        DeltaWrite compaction(session_, table_, delta::read_snapshot(table_), codec_);
        compaction.compact();
        compaction.commit("OPTIMIZE", {});
      }
      if (retention_ > 0) delta::vacuum(table_, retention_, session_.transfer.connections.now());
    } catch (const Error& error) {
      session_.transfer.warn(
          cat("'", table_.root, "' was written, but not compacted or vacuumed: ", error.message));
    }
    return count_;
  }

private:
  [[nodiscard]] bool keeps_order() const {
    return sink_.stream.is_sorted || sink_.stream.is_in_order;
  }

  [[nodiscard]] bool redefines(const delta::Snapshot& snapshot) const {
    return snapshot.version < 0 || options_.flag("overwrite");
  }
  [[nodiscard]] bool empties() const {
    return options_.flag("overwrite") || options_.flag("truncate") ||
           options_.flag("deltaTruncate");
  }
  [[nodiscard]] bool merges(const delta::Snapshot& snapshot) const {
    return !policy_.only_inserts() && !redefines(snapshot);
  }

  [[nodiscard]] static std::optional<std::size_t> place_of(const Array& fields,
                                                           const std::string& name) {
    const auto found = std::ranges::find_if(
        fields, [&](const Value& field) { return iequals(field["name"].string(), name); });
    return found == fields.end() ? std::nullopt
                                 : std::optional(static_cast<std::size_t>(found - fields.begin()));
  }

  // The fields that the table is to have. Throws if the rows do not suit it.
  Array fields_for(const delta::Snapshot& snapshot) {
    Array fields = redefines(snapshot) ? Array() : snapshot.fields();
    for (const auto& [name, value, stream, path, drifted] : sink_.stream.columns) {
      if (const auto place = place_of(fields, name)) {
        const Type held = type_of_delta(fields[*place]["type"]);
        if (!fits(value.type, held))
          table_.fail("DeltaSchemaMismatch",
                      cat("has '", name, "' as ", held.text(), ", and the rows have it as ",
                          value.type.text()),
                      "convert it in a derive");
      } else if (redefines(snapshot) || options_.flag("mergeSchema")) {
        fields.push_back(
            delta_type_of({.id = TypeId::Struct, .parts = {value.type}, .names = {name}})["fields"]
                .array()[0]);
      } else if (merges(snapshot) &&
                 std::ranges::none_of(sink_.list("keys"),
                                      [&](const std::string& key) { return iequals(key, name); })) {
        session_.transfer.warn(
            cat("The Delta table '", table_.root, "' has no column '", name,
                "', so its values were not written. Set mergeSchema to add it."));
      } else {
        table_.fail("DeltaSchemaMismatch", cat("has no column '", name, "'"),
                    "set mergeSchema to add it");
      }
    }
    return fields;
  }

  [[nodiscard]] std::vector<std::string> partitioning(const delta::Snapshot& snapshot) const {
    std::vector<std::string> wanted =
        sink_.partitioning == "key" ? names_of(sink_.partition_keys) : std::vector<std::string>();
    for (const Column& key :
         sink_.partitioning == "key" ? sink_.partition_keys : std::vector<Column>()) {
      if (key.value.type.id >= TypeId::Binary ||
          !std::ranges::contains(sink_.stream.columns, key.name, &Column::name))
        table_.fail("DeltaSchemaMismatch", cat("cannot be partitioned by '", key.name,
                                               "', which is not a simple column that is written"));
    }
    if (redefines(snapshot)) return wanted;
    const Array fields = snapshot.fields();
    for (const std::string& name : snapshot.partition_columns()) {
      if (const auto place = place_of(fields, name);
          place && fields[*place]["type"] == Value("binary"))
        refuse(cat("writing to a Delta table that is partitioned by bytes, as by '", name, "'"));
    }
    if (!wanted.empty() && !merges(snapshot) &&
        !std::ranges::equal(wanted, snapshot.partition_columns(), iequals))
      table_.fail("DeltaSchemaMismatch",
                  cat("is partitioned by (", join(snapshot.partition_columns(), ", "),
                      "), not by (", join(wanted, ", "), ")"));
    return snapshot.partition_columns();
  }

  // Values are compared in their column's type: 12.5 is 12.50.
  [[nodiscard]] bool is_candidate(const Value& file, const Array& fields) {
    return std::ranges::all_of(options_["pruneCondition"].object(), [&](const auto& condition) {
      const Value* value = file["partitionValues"].object().find(condition.first);
      const auto place = place_of(fields, condition.first);
      if (!value || !place)
        invalid(cat("pruneCondition names '", condition.first,
                    "', which the table is not partitioned by."));
      const auto typed = [&](const Value& one) {
        const std::string text = one.is_string() || one.is_null() ? one.string() : to_json(one);
        const auto [known, is_new] = typed_values_.try_emplace({*place, text});
        if (is_new && !text.empty())
          known->second = session_.engine->evaluate(
              convert(text_literal(text), type_of_delta(fields[*place]["type"])));
        return known->second;
      };
      const Array wanted =
          condition.second.is_array() ? condition.second.array() : Array{condition.second};
      return std::ranges::contains(wanted, typed(*value), typed);
    });
  }

  bool try_write() {
    const delta::Snapshot snapshot = delta::read_snapshot(table_);
    const Array fields = fields_for(snapshot);
    DeltaWrite change(session_, table_, snapshot, codec_);
    change.define(fields, partitioning(snapshot));

    const auto& columns = sink_.stream.columns;
    std::vector<Expr> values(fields.size());
    std::vector<bool> given(fields.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (const auto place = place_of(fields, columns[i].name)) {
        values[*place] = sql_value(columns[i].value.type, cat("s.v", i));
        given[*place] = true;
      }
    }
    const Dialect& dialect = session_.engine->dialect();
    const std::string mark = cat("v", columns.size());
    std::string rows = "SELECT ";
    for (std::size_t i = 0; i < values.size(); ++i)
      rows += cat(to_sql(dialect, operation("cast", type_of_delta(fields[i]["type"]), {values[i]})),
                  " AS v", i, ", ");
    rows += cat("s.", mark, " AS v", fields.size(), ", s.rowid AS place FROM ", rows_, " s");

    if (empties()) change.remove_all();
    if (merges(snapshot)) {
      std::vector<std::size_t> keys;
      for (const std::size_t key : policy_.keys)
        keys.push_back(*place_of(fields, columns[key].name));
      count_ = policy_.count_allowed(session_, *session_.engine, rows_, mark);
      change.merge(session_.engine->keep(rows), policy_, keys, given,
                   [&](const Value& file) { return !empties() && is_candidate(file, fields); });
      return change.commit("MERGE", {{"keys", join(sink_.list("keys"), ",")}});
    }
    count_ = session_.engine->count(rows_);
    if (const std::int64_t unwanted =
            sink_.stream.mark ? session_.engine->count(cat(rows_, " WHERE ", mark, " = ",
                                                           static_cast<int>(Mark::Delete)))
                              : 0;
        unwanted > 0) {
      session_.transfer.warn(cat("As in ADF, '", table_.root, "' took every row, and so ",
                                 counted(unwanted, "row"), " marked for deletion, because ",
                                 redefines(snapshot) ? "it is new." : "its sink only inserts."));
    }
    change.append(rows, keeps_order());
    return change.commit("WRITE", {{"mode", empties() ? "Overwrite" : "Append"}});
  }

  Session& session_;
  Sink sink_;
  const Properties& options_;
  RowPolicy policy_;
  std::unique_ptr<connectors::Store> store_;
  delta::Table table_;
  std::string codec_;
  Ticks retention_;
  std::string rows_;
  std::int64_t count_ = 0;
  std::map<std::pair<std::size_t, std::string>, Value> typed_values_;
};

}  // namespace

std::unique_ptr<SinkWriter> prepare_delta_sink(Session& session, const Sink& sink,
                                               const Place& place) {
  return std::make_unique<DeltaWriter>(session, sink, place);
}

}  // namespace weir::dataflow
