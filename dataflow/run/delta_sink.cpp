#include <algorithm>
#include <random>

#include "connectors/delta/column_mapping.hpp"
#include "connectors/stores/selection.hpp"
#include "core/json.hpp"
#include "dataflow/plan/changes.hpp"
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

// Whether some values of the one type can be of the other, so that the values must decide.
bool may_fit(const Type& from, const Type& to) {
  const auto is_like_number = [](const Type& type) {
    return type.is_number() || type.is(TypeId::Boolean);
  };
  if (from.id >= TypeId::Binary || to.id >= TypeId::Binary) return false;
  return from.is(TypeId::String) || to.is(TypeId::String) || (from.is_time() && to.is_time()) ||
         (is_like_number(from) && is_like_number(to));
}

class DeltaWriter final : public SinkWriter {
public:
  DeltaWriter(Session& session, const Sink& sink, const datasets::Endpoint& place)
      : session_(session),
        sink_(sink),
        options_(sink_.options),
        policy_(sink_),
        own_(*place.delta()),
        store_(session.transfer.connections.store(place.service)),
        table_{*store_, place.location().folder_path()},
        codec_(options_.choice("compressionType", "snappy gzip none")),
        retention_(options_.integer("vacuum", 0, INT32_MIN, 1'000'000) * ticks_per_hour) {
    if (table_.root.empty()) invalid("It needs a folderPath.");
    std::vector<Expr> values;
    for (const Column& column : sink.stream.columns) {
      if (is_one_of(column.name, "file_index file_row_number"))
        refuse(cat("a Delta column named ", column.name), "rename it in a select");
      values.push_back(column.value);
    }
    values.push_back(sink.stream.mark.value_or(number(static_cast<int>(Mark::Insert))));
    rows_ = session.engine->keep(session.select(sink.stream, values, keeps_order()));
  }

  void stage() override {
    if (!sink_.stream.columns.empty()) prepare_change();
  }

  void commit() override {
    if (!change_) return;
    if (session_.changed_delta_tables.contains(place())) prepare_change();
    for (int attempt = 1; !change_->commit(operation_, parameters_); ++attempt) {
      if (attempt == most_delta_attempts)
        table_.fail("DeltaConflict",
                    "kept being changed by other writers, and this write was given up");
      pause_after_conflict(attempt, session_.transfer.stop);
      prepare_change();
    }
    session_.changed_delta_tables.insert(place());
    if (session_.delta_versions.contains(place()))
      session_.delta_versions[place()] = change_->version();
  }

  void tidy() override {
    if (!change_) return;
    // The rows are committed, so a failure to tidy must not have them written again.
    try {
      if (options_.flag("autoCompact")) {
        DeltaWrite compaction(session_, table_, delta::read_snapshot(table_), codec_);
        compaction.compact();
        compaction.commit("OPTIMIZE", {});
      }
      if (retention_ > 0) delta::vacuum(table_, retention_, session_.transfer.connections.now());
    } catch (const Error& error) {
      session_.transfer.reporter.warn(
          Notice::DeltaUpkeepFailed,
          cat("'", table_.root, "' was written, but not compacted or vacuumed: ", error.message));
    }
  }

  [[nodiscard]] std::int64_t rows() const override { return count_; }

private:
  [[nodiscard]] std::string place() const { return store_->describe(table_.root); }

  [[nodiscard]] Expr kept_value(std::size_t column) const {
    return sql_value(sink_.stream.columns[column].value.type, cat("s.v", column));
  }

  [[nodiscard]] std::int64_t count_where(const Expr& condition) const {
    return session_.engine->count(
        cat(rows_, " s WHERE ", to_sql(session_.engine->dialect(), condition)));
  }

  // Throws if the table's type would change one of the column's values.
  void check_values(std::size_t column, const Type& held) const {
    const std::string& name = sink_.stream.columns[column].name;
    const Expr value = kept_value(column);
    const auto mismatch = [&](const std::string& detail) {
      return Error("DeltaSchemaMismatch",
                   cat("The Delta table '", table_.root, "' has '", name, "' as ", held.text(),
                       ", and the rows have it as ", value.type.text(), detail, "."),
                   "convert it in a derive");
    };
    const bool fits_by_type = fits(value.type, held);
    if (!fits_by_type && !may_fit(value.type, held)) throw mismatch("");

    const Dialect& dialect = session_.engine->dialect();
    for (const auto& [loss, condition] : changes_between(value, convert_by_value(value, held))) {
      for (const Array& row : session_.engine->rows(
               cat("SELECT ", to_sql(dialect, convert(value, string_type)), " FROM ", rows_,
                   " s WHERE ", to_sql(dialect, condition), " LIMIT 1"))) {
        const std::string sample = sample_of(row[0].string());
        // ADF fails on these too, so there is nothing to allow.
        if (!fits_by_type || loss == Loss::ValueToNull)
          throw mismatch(cat(", with the value ", sample)).quoting(sample);
        session_.transfer.reporter.lose(
            loss, {cat("The value ", sample, " ", fate_of(loss, name, held), "."),
                   "convert it in a derive", sample});
      }
    }
    if (!fits_by_type) {
      session_.transfer.reporter.warn(
          Notice::DeltaTypeDiffers,
          mismatch("").message + " Every value fits, but ADF may refuse the type.");
    }
  }

  [[nodiscard]] bool keeps_order() const {
    return sink_.stream.is_sorted || sink_.stream.is_in_order;
  }

  [[nodiscard]] bool redefines(const delta::Snapshot& snapshot) const {
    return snapshot.version < 0 || options_.flag("overwrite");
  }
  [[nodiscard]] bool empties() const { return empties_delta_table(sink_); }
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

  static bool needs_mapping(const std::string& name) {
    return name.find_first_of(" ,;{}()\n\t=") != name.npos;
  }

  // A lakehouse gives a new table column mapping, if its names need that.
  [[nodiscard]] delta::Snapshot starting_point() const {
    delta::Snapshot snapshot = delta::read_snapshot(table_);
    if (snapshot.version < 0 && own_.is_in_lakehouse &&
        std::ranges::any_of(sink_.stream.columns, needs_mapping, &Column::name)) {
      snapshot.protocol = Object{{"minReaderVersion", 2}, {"minWriterVersion", 5}};
      snapshot.metadata = Object{{"configuration", Object{{"delta.columnMapping.mode", "name"}}}};
    }
    return snapshot;
  }

  static void check_name(const std::string& name, const delta::Snapshot& snapshot) {
    if (!delta::maps_columns(snapshot) && needs_mapping(name))
      invalid(
          cat("A Delta column's name cannot hold a space or any of ,;{}()=, as '", name, "' does."),
          "rename it in a select");
    if (snapshot.is_on("delta.enableChangeDataFeed") &&
        is_one_of(name, "_change_type _commit_version _commit_timestamp"))
      invalid(cat("The table's change feed keeps the name '", name, "' for itself."),
              "rename it in a select");
  }

  // The fields that the table is to have. Throws if the rows do not suit it.
  Array fields_for(const delta::Snapshot& snapshot) {
    Array fields = redefines(snapshot) ? Array() : snapshot.fields();
    for (std::size_t i = 0; i < sink_.stream.columns.size(); ++i) {
      const std::string& name = sink_.stream.columns[i].name;
      const Expr value = kept_value(i);
      if (const auto place = place_of(fields, name)) {
        check_values(i, type_of_delta(fields[*place]["type"]));
      } else if (redefines(snapshot) || options_.flag("mergeSchema")) {
        check_name(name, snapshot);
        fields.push_back(
            delta_type_of({.id = TypeId::Struct, .parts = {value.type}, .names = {name}})["fields"]
                .array()[0]);
      } else if (merges(snapshot) &&
                 std::ranges::none_of(sink_.list("keys"),
                                      [&](const std::string& key) { return iequals(key, name); })) {
        if (count_where(test("is not null", {value})) == 0) continue;
        session_.transfer.reporter.lose(
            Loss::ColumnDropped,
            {cat("The Delta table '", table_.root, "' has no column '", name, "'."),
             "set mergeSchema to add it, or leave it out of the sink's mapping"});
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
  [[nodiscard]] bool is_candidate(const Value& file, const Array& fields,
                                  const delta::Snapshot& snapshot) {
    return std::ranges::all_of(options_["pruneCondition"].object(), [&](const auto& condition) {
      const auto place = place_of(fields, condition.first);
      const Value* value =
          place
              ? file["partitionValues"].object().find(delta::stored_name(snapshot, fields[*place]))
              : nullptr;
      if (!value)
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

  // Writes the data files for the table as it is now, and leaves the commit to be made.
  void prepare_change() {
    const delta::Snapshot snapshot = starting_point();
    const auto read = session_.delta_versions.find(place());
    if (read != session_.delta_versions.end() && read->second != snapshot.version) {
      table_.fail(std::string(stale_delta_read),
                  "was changed by another writer after this flow had read it",
                  "run the flow again");
    }
    DeltaWrite& change = change_.emplace(session_, table_, snapshot, codec_);
    if (read != session_.delta_versions.end()) change.depend_on_rows();
    const Array fields = fields_for(snapshot);
    change.define(fields, partitioning(snapshot));

    const auto& columns = sink_.stream.columns;
    std::vector<Expr> values(fields.size());
    std::vector<bool> given(fields.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (const auto place = place_of(fields, columns[i].name)) {
        const Type held = type_of_delta(fields[*place]["type"]);
        values[*place] = held.is_nested() ? kept_value(i) : convert_by_value(kept_value(i), held);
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

    const Reporter& reporter = session_.transfer.reporter;
    if (empties()) change.remove_all();
    if (merges(snapshot)) {
      std::vector<std::size_t> keys;
      for (const std::size_t key : policy_.keys)
        keys.push_back(*place_of(fields, columns[key].name));
      count_ = policy_.count_allowed(reporter, *session_.engine, rows_);
      change.merge(session_.engine->keep(rows), policy_, keys, given, [&](const Value& file) {
        return !empties() && is_candidate(file, fields, snapshot);
      });
      operation_ = "MERGE";
      parameters_ = {{"keys", join(sink_.list("keys"), ",")}};
    } else {
      change.append(rows + choose_appended(redefines(snapshot) || empties()), keeps_order());
      operation_ = "WRITE";
      parameters_ = {{"mode", empties() ? "Overwrite" : "Append"}};
    }
    check_keys(fields);
    if (count_ > 0 && !own_.receipt.owner.empty()) change.leave_receipt(own_.receipt);
  }

  // In the table's types, where '02' may be the same as '2'.
  void check_keys(const Array& fields) {
    const auto& columns = sink_.stream.columns;
    std::string rows = cat("(SELECT s.v", columns.size());
    for (const std::size_t key : policy_.keys) {
      Expr value = kept_value(key);
      if (const auto place = place_of(fields, columns[key].name))
        value = convert_by_value(value, type_of_delta(fields[*place]["type"]));
      rows += cat(", ", to_sql(session_.engine->dialect(), value), " AS v", key);
    }
    policy_.check_keys(session_.transfer.reporter, *session_.engine,
                       cat(rows, " FROM ", rows_, " s)"));
  }

  // ADF appends every row, whatever its mark. Into a table with no rows that is right for all but
  // a delete; into any other it would double keys. Gives a WHERE clause, or nothing.
  std::string choose_appended(bool is_fresh) {
    const Reporter& reporter = session_.transfer.reporter;
    count_ = session_.engine->count(rows_);
    if (!sink_.stream.mark) return "";
    std::map<Mark, std::int64_t> marks = count_marks(sink_, *session_.engine, rows_);
    if (!is_fresh) {
      marks.erase(Mark::Insert);
      for (const auto [mark, rows] : marks)
        reporter.lose(Loss::MarkIgnored, mark_ignored(sink_, mark, counted(rows, "row")));
      return "";
    }
    if (!leaves_out_deleted(sink_, marks[Mark::Delete], reporter)) return "";
    count_ -= marks[Mark::Delete];
    return cat(" WHERE s.v", sink_.stream.columns.size(), " <> ", static_cast<int>(Mark::Delete));
  }

  Session& session_;
  Sink sink_;
  const Properties& options_;
  RowPolicy policy_;
  datasets::DeltaEndpoint own_;
  std::unique_ptr<connectors::Store> store_;
  delta::Table table_;
  std::string codec_;
  Ticks retention_;
  std::string rows_;
  std::int64_t count_ = 0;
  std::optional<DeltaWrite> change_;
  std::string operation_;
  Object parameters_;
  std::map<std::pair<std::size_t, std::string>, Value> typed_values_;
};

}  // namespace

bool empties_delta_table(const Sink& sink) {
  const Properties& options = sink.options;
  return options.flag("overwrite") || options.flag("truncate") || options.flag("deltaTruncate");
}

void pause_after_conflict(int attempt, const std::stop_token& stop) {
  thread_local std::minstd_rand random{std::random_device()()};
  sleep_thread(static_cast<Ticks>(random() % 20U) * std::min(attempt, 10) * ticks_per_millisecond,
               stop);
}

std::unique_ptr<SinkWriter> prepare_delta_sink(Session& session, const Sink& sink,
                                               const datasets::Endpoint& place) {
  return std::make_unique<DeltaWriter>(session, sink, place);
}

}  // namespace weir::dataflow
