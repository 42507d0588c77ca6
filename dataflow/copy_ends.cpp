#include "dataflow/copy_ends.hpp"

#include <algorithm>

#include "copy/additional_columns.hpp"
#include "dataflow/run/delta_table.hpp"
#include "dataflow/run/sinks.hpp"
#include "dataflow/run/staging.hpp"
#include "datasets/written.hpp"

namespace weir::dataflow {
namespace {

namespace delta = connectors::delta;
using connectors::Kind;
using datasets::Endpoint;

// What is nested is given as JSON.
std::pair<connectors::Column, Expr> for_copy(const Column& column) {
  if (!column.value.type.is_nested()) return for_table(column);
  return {{column.name, Kind::Json}, operation("to json", string_type, {column.value})};
}

class DeltaSource final : public copy::Source {
public:
  DeltaSource(copy::Transfer& transfer, const Endpoint& table)
      : transfer_(transfer), table_(copy::as_stored(transfer, table)) {}

  [[nodiscard]] std::string file_stem() const override {
    return Path(table_.location().path()).filename();
  }

  void read(const copy::Shape& /*shape*/, connectors::RowSink& sink) override {
    delta::AsOf as_of{.version = table_.delta()->version};
    if (const auto moment = table_.delta()->moment)
      as_of.milliseconds = (*moment - unix_epoch) / ticks_per_millisecond;

    Session session(transfer_, transfer_.connections.now());
    const Stream stream = open_delta_table(session, table_, as_of, false).scanned.stream;
    connectors::Schema schema;
    std::vector<Expr> values;
    for (const Column& column : stream.columns) {
      auto [described, value] = for_copy(column);
      schema.push_back(std::move(described));
      values.push_back(std::move(value));
    }

    copy::AdditionalColumns widened(table_.added_columns, sink);
    widened.begin(schema);
    const bool is_limited = sink.row_limit() < INT64_MAX;
    send_rows(
        session,
        session.select(stream, values, true) + (is_limited ? cat(" LIMIT ", sink.row_limit()) : ""),
        schema, widened);
  }

private:
  copy::Transfer& transfer_;
  Endpoint table_;
};

class EngineSink final : public connectors::RowWriter {
public:
  EngineSink(copy::Transfer& transfer, const Endpoint& table, std::vector<std::string> change_keys)
      : transfer_(transfer),
        table_(copy::as_stored(transfer, table)),
        change_keys_(std::move(change_keys)) {}

  connectors::Schema existing_columns() override {
    if (!table_.delta() || table_.delta()->replaces) return {};
    const auto store = transfer_.connections.store(table_.service, transfer_.stop);
    connectors::Schema columns;
    for (const Value& field : delta::read_snapshot({*store, table_.location().path()}).fields())
      columns.push_back(
          for_copy({field["name"].string(), literal(type_of_delta(field["type"]))}).first);

    if (!columns.empty() && !change_keys_.empty())
      columns.push_back({std::string(copy::change_column), Kind::Int32});
    return columns;
  }

  void begin(const connectors::Schema& schema) override {
    for (const connectors::Column& column : schema) {
      if (column.kind != Kind::TimeSpan || !table_.delta()) continue;
      throw Error("DataTypeNotSupported",
                  cat("The column '", column.name,
                      "' is a TimeSpan, which a lakehouse's table cannot hold."),
                  "give it the type String in the mapping");
    }
    schema_ = schema;
    stage_.begin(schema);
  }

  bool write(const connectors::Batch& batch) override {
    transfer_.bytes_written += batch.bytes();
    return stage_.write(batch);
  }

  void commit() override {
    if (schema_.empty()) return;
    const Scanned staged = stage_.finish();
    for (const Suspicion& suspicion : staged.suspicions) {
      if (const auto cause = suspicion.find()) transfer_.reporter.lose(suspicion.loss, *cause);
    }

    try {
      deliver(sink_of(staged.stream));
    } catch (Error& error) {
      // The hints name the steps of a flow.
      for (const char* step : {"a derive", "a select"})
        error.hint = replace_all(error.hint, step, "the mapping");
      throw;
    }
    transfer_.written.emplace_back(datasets::describe_written(table_));
  }

private:
  [[nodiscard]] Sink sink_of(Stream stream) const {
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      Expr& value = stream.columns[i].value;
      if (schema_[i].kind == Kind::Int16) value = stream.add(convert(value, {TypeId::Short}));
    }

    const datasets::DeltaEndpoint* delta = table_.delta();
    const std::vector<std::string>& keys = change_keys_.empty() ? delta->upsert_keys : change_keys_;
    Object options{
        {delta ? "overwrite" : "truncate", delta ? delta->replaces : table_.table()->empties}};
    if (!keys.empty()) {
      mark_for_merge(stream, keys);
      options.add("keys", Array(keys.begin(), keys.end()));
      options.add("insertable", false);
      options.add("upsertable", true);
      options.add("deletable", !change_keys_.empty());
    }

    Sink sink{{.name = table_.name, .options = Properties(options)}};
    for (const std::string& name : delta ? delta->partition_columns : std::vector<std::string>()) {
      sink.partitioning = "key";
      sink.partition_keys.push_back(column_named(stream, name));
    }
    sink.stream = std::move(stream);
    return sink;
  }

  void mark_for_merge(Stream& stream, const std::vector<std::string>& keys) const {
    Expr mark = number(static_cast<int>(Mark::Upsert));
    if (!change_keys_.empty()) {
      const Expr is_deleted = test("==", {stream.columns.back().value, number(1)});
      mark = when(is_deleted, number(static_cast<int>(Mark::Delete)), mark);
      stream.columns.pop_back();
    }
    for (const std::string& key : keys) std::ignore = column_named(stream, key);
    stream.mark = stream.add(mark);
    stream.ruled = {Mark::Upsert, Mark::Delete};
  }

  static const Column& column_named(const Stream& stream, const std::string& name) {
    for (const Column& column : stream.columns) {
      if (iequals(column.name, name)) return column;
    }
    throw Error("UserErrorInvalidColumnName", cat("The rows have no column '", name, "'."),
                suggest(name, names_of(stream.columns)));
  }

  void deliver(const Sink& sink) {
    Transactions transactions(transfer_);
    const auto writer = table_.delta()
                            ? prepare_delta_sink(session_, sink, table_)
                            : prepare_table_sink(session_, sink, table_, {}, transactions);
    transactions.begin();
    writer->stage();
    transactions.commit();
    writer->commit();
  }

  copy::Transfer& transfer_;
  Endpoint table_;
  std::vector<std::string> change_keys_;
  connectors::Schema schema_;
  Session session_{transfer_, transfer_.connections.now()};
  Stage stage_{session_, false, table_.delta() ? "a Delta table" : "a merge"};
};

}  // namespace

copy::TableEngine table_engine() {
  return {
      [](copy::Transfer& transfer, const Endpoint& table) {
        return std::make_unique<DeltaSource>(transfer, table);
      },
      [](copy::Transfer& transfer, const Endpoint& table, const std::vector<std::string>& keys) {
        return std::make_unique<EngineSink>(transfer, table, keys);
      }};
}

}  // namespace weir::dataflow
