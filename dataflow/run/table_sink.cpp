#include <algorithm>
#include <numeric>

#include "connectors/databases/upsert.hpp"
#include "copy/mapping.hpp"
#include "core/json.hpp"
#include "dataflow/run/rejected_rows.hpp"
#include "dataflow/run/sinks.hpp"
#include "datasets/script_output.hpp"

namespace weir::dataflow {
namespace {

using connectors::Kind;

// A projection has fewer types than a database, so only the family counts.
bool is_of_type(const connectors::Column& column, const Type& type) {
  const Kind kind = column.kind;
  if (type.is_whole()) return is_integer(kind);
  if (type.is_number()) return is_float(kind) || kind == Kind::Decimal;
  if (type.is_time()) return is_temporal(kind);
  if (type.is(TypeId::Boolean)) return kind == Kind::Boolean;
  if (type.is(TypeId::Binary)) return kind == Kind::Bytes;
  return kind > Kind::DateTime && kind != Kind::Bytes;
}

// The rows of each mark go to a table of their own, and from there to the target.
class TableWriter final : public SinkWriter {
public:
  TableWriter(Session& session, const Sink& sink, const datasets::Endpoint& place,
              const std::optional<datasets::Endpoint>& rejects, Transactions& transactions)
      : session_(session),
        transactions_(transactions),
        sink_(sink),
        endpoint_(place),
        policy_(sink_),
        rejected_(session, sink_, rejects),
        target_(endpoint_.table()->name) {
    if (target_.table.empty()) invalid("It names no table.");
    std::vector<Expr> values;
    for (const Column& column : sink.stream.columns) {
      auto [described, value] = for_table(column);
      schema_.push_back(std::move(described));
      values.push_back(std::move(value));
    }
    values.push_back(sink.stream.mark.value_or(number(static_cast<int>(Mark::Insert))));
    rows_ = session.keep_locally(sink.name, sink.stream, values);
    count_ = policy_.count_allowed(session.transfer.reporter, *session.local, rows_);
    if (schema_.empty() && count_ > 0)
      invalid("The rows have no columns to write.",
              "give the source a projection, or allow schema drift");
    transactions.enlist(endpoint_.service);
  }

  void stage() override {
    database_ = &transactions_.database(endpoint_.service);
    try {
      for (const std::string& script : sink_.list("preSQLs"))
        database_->execute_in_transaction(script);
      if (!schema_.empty()) change_table();
      rejected_.report();
      for (const std::string& script : sink_.list("postSQLs"))
        database_->execute_in_transaction(script);
    } catch (const Error& error) {
      throw copy::as_sql_failure(error);
    }
  }

  [[nodiscard]] std::int64_t rows() const override { return count_ - rejected_.count(); }

private:
  Value run(const std::string& sql) {
    datasets::ScriptOutput output({});
    std::vector<connectors::SqlParameter> none;
    database_->execute(sql, none, output);
    return output.finish(false);
  }

  void create_table() {
    const auto writer = database_->write_to(target_, {.create_missing = true});
    writer->begin(schema_);
    writer->commit();
  }

  // Values become their columns' types as in a Copy. The database's own casts would cut them.
  void load(const connectors::TableName& table, const std::string& rows) {
    const Ticks now = session_.now - (session_.now % ticks_per_millisecond);  // As a flow has it.
    const auto writer = database_->write_to(table, {.stamps = {now}});
    copy::Target target{.columns = writer->existing_columns()};
    // In a Copy, text and bytes meet as Base64. Here text is its own bytes, as toBinary() has it.
    for (connectors::Column& column : target.columns) {
      const auto given = std::ranges::find(schema_, column.name, &connectors::Column::name);
      if (given != schema_.end() && (column.kind == Kind::Bytes || given->kind == Kind::Bytes))
        column.kind = given->kind;
    }
    // PostgreSQL takes a Boolean's name for text, and the others its number.
    const bool is_postgres = session_.transfer.connections.kind_of(endpoint_.service) == "postgres";
    const copy::Translator translator{.conversion = {.boolean_as_number = !is_postgres}};
    try {
      copy::Mapper mapper(session_.transfer, translator, false, target, *writer);
      mapper.begin(schema_);
      send_rows(session_, rows, schema_, mapper);
      mapper.finish();
    } catch (Error& error) {
      // The hints about values name a Copy's settings.
      const std::string mend =
          "give the table's column a type that holds it, or convert it in a derive";
      if (error.loss) error.hint = session_.transfer.reporter.advice(*error.loss, mend);
      if (error.code == "TypeConversionFailure") error.hint = mend;
      throw;
    }
    writer->commit();
  }

  void check_projection() {
    if (sink_.validated.empty()) return;
    const connectors::Schema columns = database_->write_to(target_, {})->existing_columns();
    for (const auto& [name, type] : sink_.validated) {
      const auto found = std::ranges::find_if(
          columns, [&](const connectors::Column& column) { return iequals(column.name, name); });
      if (found != columns.end() && is_of_type(*found, type)) continue;
      throw Error("DataFlowSchemaMismatch",
                  cat("The table has no column '", name, "' of type ", type.text(),
                      ", as the sink's projection says."),
                  "import the sink's schema again, or turn validateSchema off");
    }
  }

  // PostgreSQL minds the case of a quoted name.
  void spell_as_table() {
    const std::vector<std::string> names =
        names_of(database_->write_to(target_, {})->existing_columns());
    for (connectors::Column& column : schema_) {
      const auto found = std::ranges::find_if(
          names, [&](const std::string& name) { return iequals(name, column.name); });
      if (found != names.end() && !std::ranges::contains(names, column.name)) column.name = *found;
    }
  }

  void change_table() {
    const std::string target = database_->quote(target_);
    if (sink_.options.flag("recreate")) run("DROP TABLE IF EXISTS " + target);
    if (!database_->has_table(target_)) create_table();
    check_projection();
    spell_as_table();
    if (sink_.options.flag("truncate")) run(database_->truncation(target_));

    for (const Mark mark : {Mark::Delete, Mark::Update, Mark::Upsert, Mark::Insert}) {
      if (!policy_.allows(mark)) continue;
      if (goes_past_errors()) {
        change_what_fits(mark);
      } else {
        change(mark, rows_marked(mark));
      }
    }
    policy_.check_keys(session_.transfer.reporter, *session_.local, rows_);
  }

  [[nodiscard]] std::string rows_marked(Mark mark) const {
    return cat("SELECT * FROM ", rows_, " WHERE v", schema_.size(), " = ", static_cast<int>(mark));
  }

  void change(Mark mark, const std::string& rows) {
    const connectors::TableName scratch = database_->scratch_like(target_, names_of(schema_));
    load(scratch, rows);
    apply(mark, database_->quote(target_), database_->quote(scratch));
    if (goes_past_errors()) run("DROP TABLE " + database_->quote(scratch));
  }

  // DuckDB has no savepoints, so there the first error ends the load.
  [[nodiscard]] bool goes_past_errors() const {
    const datasets::Connections& connections = session_.transfer.connections;
    const bool is_duckdb = connections.is_local(endpoint_.service) &&
                           connections.embedded_kind(endpoint_.service).name == "duckdb";
    return sink_.options.text("errorHandlingOption") == "allErrors" && !is_duckdb;
  }

  // Gives the fault that undid the change, if any.
  std::optional<Error> try_change(Mark mark, const std::string& rows) {
    const datasets::Connections& connections = session_.transfer.connections;
    const bool is_tsql = endpoint_.table()->language == connectors::SqlLanguage::TSql &&
                         !is_one_of(connections.kind_of(endpoint_.service), "postgres sqlite");
    std::optional<Error> fault;
    run(is_tsql ? "SAVE TRANSACTION weir_part" : "SAVEPOINT weir_part");
    try {
      change(mark, rows);
    } catch (const Error& error) {
      // To part the rows of a repeated key would only hide that fault.
      const bool is_of_rows = error.loss != Loss::RepeatedKey &&
                              !is_one_of(error.code, "Cancelled Unsupported DataFlowDuplicateKey");
      if (!is_of_rows) throw;
      fault = error;
    }
    try {
      if (fault)
        run(is_tsql ? "ROLLBACK TRANSACTION weir_part" : "ROLLBACK TO SAVEPOINT weir_part");
    } catch (const Error&) {
      throw Error(*fault);  // It has ended the transaction, as a trigger's may.
    }
    if (!is_tsql) run("RELEASE SAVEPOINT weir_part");
    return fault;
  }

  // Rows that fail together are tried in halves, down to the single ones that are at fault.
  void change_what_fits(Mark mark) {
    change(mark, rows_marked(mark) + " AND false");  // What fails with no row is no row's fault.
    for (std::vector<Part> parts = {{0, INT64_MAX}}; !parts.empty();) {
      const std::string range =
          cat(" AND rowid BETWEEN ", parts.back().first, " AND ", parts.back().last);
      parts.pop_back();
      const std::string rows = rows_marked(mark) + range;
      const auto fault = try_change(mark, rows);
      if (!fault) continue;

      const Array ends =
          session_.local->rows(replace_all(rows, "SELECT *", "SELECT min(rowid), max(rowid)"))[0];
      const Part whole{ends[0].integer(), ends[1].integer()};
      const std::int64_t middle = std::midpoint(whole.first, whole.last);
      if (ends[0].is_null()) throw Error(*fault);
      if (whole.first == whole.last) {
        rejected_.add(rows, schema_, mark, *fault);
      } else {
        parts.insert(parts.end(), {{middle + 1, whole.last}, {whole.first, middle}});
      }
    }
  }

  // It is the database that groups the keys, since there 'a' may be the same as 'A'.
  void check_repeated_keys(Mark mark, const connectors::Upsert& sql) {
    const std::vector<std::string> repeated = first_row_of(sql.repeated_keys());
    if (repeated.empty()) return;

    const Value found = run(cat("SELECT weir_new.* FROM (", sql.repeated_keys(), ") weir_new JOIN ",
                                sql.target, " ON ", sql.match()));
    if (const Array& clashes = found["resultSets"].array()[0]["rows"].array(); !clashes.empty()) {
      const std::string key = to_json(clashes[0]);
      throw Error(
          "DataFlowDuplicateKey",
          cat("More than one row would change the row of ", sql.target, " with the key ", key, "."),
          "keep one row for each key, with an aggregate or a window")
          .quoting(key);
    }

    if (mark == Mark::Upsert && !sink_.options.flag("skipKeyWrites"))
      connectors::KeyFaults{sink_.list("keys"), repeated}.report(session_.transfer.reporter);
  }

  std::vector<std::string> first_row_of(const std::string& query) {
    connectors::FirstRow first;
    std::vector<connectors::SqlParameter> none;
    database_->execute(query, none, first);
    return first.values;
  }

  // Brings the rows of one mark from their scratch table into the target.
  void apply(Mark mark, const std::string& target, const std::string& scratch) {
    connectors::Upsert sql{target, scratch};
    std::vector<std::string> changed;
    std::vector<std::string> inserted;
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      const std::string column = database_->quote_column(schema_[i].name);
      const bool is_key = std::ranges::contains(policy_.keys, i);
      (is_key ? sql.keys : changed).push_back(column);
      if (!is_key || !sink_.options.flag("skipKeyWrites")) inserted.push_back(column);
    }

    if (mark == Mark::Delete) {
      run(sql.remove());
    } else if (mark == Mark::Insert) {
      sql.keys.clear();
      run(sql.insert(inserted));
    } else {
      check_repeated_keys(mark, sql);
      if (!changed.empty()) run(sql.update(changed));
      if (mark == Mark::Upsert) run(sql.insert(inserted));
    }
  }

  Session& session_;
  Transactions& transactions_;
  Sink sink_;
  datasets::Endpoint endpoint_;
  RowPolicy policy_;
  RejectedRows rejected_;
  connectors::TableName target_;
  connectors::Schema schema_;
  std::string rows_;
  std::int64_t count_ = 0;
  connectors::Database* database_ = nullptr;
};

}  // namespace

std::pair<connectors::Column, Expr> for_table(const Column& column) {
  const Expr& value = column.value;
  const auto as = [&](Kind kind, const Type& held) {
    return std::pair(connectors::Column{column.name, kind, held.precision, held.scale},
                     convert(value, held));
  };
  switch (value.type.id) {
    case TypeId::Boolean: return as(Kind::Boolean, boolean_type);
    case TypeId::Byte:
    case TypeId::Short: return as(Kind::Int16, long_type);
    case TypeId::Integer: return as(Kind::Int32, long_type);
    case TypeId::Long: return as(Kind::Int64, long_type);
    case TypeId::Decimal: return as(Kind::Decimal, value.type);
    case TypeId::Float: return as(Kind::Single, double_type);
    case TypeId::Double: return as(Kind::Double, double_type);
    case TypeId::Binary: return as(Kind::Bytes, value.type);
    case TypeId::Date:
    case TypeId::Timestamp:
      return {{.name = column.name,
               .kind = Kind::DateTime,
               .sql_type = value.type.is(TypeId::Date) ? "date" : ""},
              operation("to ticks", long_type, {convert(value, timestamp_type)})};
    default:
      if (value.type.is_nested())
        invalid(cat("A table cannot hold '", column.name, "', which is of type ",
                    abbreviate(value.type.text()), "."),
                "flatten it, or use toString()");
      return as(Kind::String, string_type);
  }
}

std::unique_ptr<SinkWriter> prepare_table_sink(Session& session, const Sink& sink,
                                               const datasets::Endpoint& place,
                                               const std::optional<datasets::Endpoint>& rejects,
                                               Transactions& transactions) {
  return std::make_unique<TableWriter>(session, sink, place, rejects, transactions);
}

}  // namespace weir::dataflow
