#include <algorithm>

#include "connectors/databases/script_output.hpp"
#include "core/json.hpp"
#include "dataflow/run/sinks.hpp"

namespace weir::dataflow {
namespace {

using connectors::Kind;

// A column as a database is to have it, and its value as a batch holds that.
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

// The rows of each mark go to a table of their own, and from there to the target in one
// transaction.
class TableWriter final : public SinkWriter {
public:
  TableWriter(Session& session, const Sink& sink, const Place& place)
      : session_(session),
        sink_(sink),
        endpoint_(place.endpoint),
        policy_(sink),
        target_(endpoint_.table()) {
    if (target_.table.empty()) invalid("It names no table.");
    std::vector<Expr> values;
    for (const Column& column : sink.stream.columns) {
      auto [described, value] = for_table(column);
      schema_.push_back(std::move(described));
      values.push_back(std::move(value));
    }
    values.push_back(sink.stream.mark.value_or(number(static_cast<int>(Mark::Insert))));
    rows_ = session.keep_locally(sink.name, sink.stream, values);
    count_ = policy_.count_allowed(session, *session.local, rows_, cat("v", schema_.size()));
    if (schema_.empty() && count_ > 0)
      invalid("The rows have no columns to write.",
              "give the source a projection, or allow schema drift");
  }

  std::int64_t write() override {
    try {
      database_ = session_.transfer.connections.database(
          endpoint_.dataset.service, session_.transfer.stop, session_.transfer.warn);
      for (const std::string& script : sink_.list("preSQLs")) run(script);
      if (!schema_.empty()) change_table();
      for (const std::string& script : sink_.list("postSQLs")) run(script);
      database_->settle();
      database_.reset();
    } catch (const Error& error) {
      database_.reset();
      throw connectors::as_sql_failure(error);
    }
    return count_;
  }

private:
  Value run(const std::string& sql) {
    connectors::ScriptOutput output({});
    std::vector<connectors::SqlParameter> none;
    database_->execute(sql, none, output);
    return output.finish(false);
  }

  void load(const connectors::TableName& table, std::optional<Mark> mark, bool creates) {
    const auto writer = database_->write_to(table, {creates});
    writer->begin(schema_);
    if (mark)
      send_rows(
          session_,
          cat("SELECT * FROM ", rows_, " WHERE v", schema_.size(), " = ", static_cast<int>(*mark)),
          schema_, *writer);
    writer->commit();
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
    if (!database_->has_table(target_)) load(target_, {}, true);
    spell_as_table();
    std::vector<std::string> statements;
    if (sink_.options.flag("truncate")) statements.push_back(database_->truncation(target_));
    for (const Mark mark : {Mark::Delete, Mark::Update, Mark::Upsert, Mark::Insert}) {
      if (!policy_.allows(mark)) continue;
      const connectors::TableName scratch = database_->scratch_like(target_, names_of(schema_));
      load(scratch, mark, false);
      add_statements(mark, target, database_->quote(scratch), statements);
    }
    run("BEGIN TRANSACTION");
    for (const std::string& statement : statements) {
      const Value repeated = run(statement)["resultSets"];
      if (!statement.starts_with("SELECT") || repeated.array()[0]["rows"].array().empty()) continue;
      throw Error("DataFlowDuplicateKey",
                  cat("More than one row would change the row of ", target, " with the key ",
                      to_json(repeated.array()[0]["rows"].array()[0]), "."),
                  "keep one row for each key, with an aggregate or a window");
    }
    run("COMMIT");
  }

  // A SELECT among them finds keys that must not be there.
  void add_statements(Mark mark, const std::string& target, const std::string& scratch,
                      std::vector<std::string>& into) const {
    std::vector<std::string> keys;
    std::vector<std::string> same;
    std::vector<std::string> changes;
    std::vector<std::string> inserted;
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      const std::string column = database_->quote_column(schema_[i].name);
      const bool is_key = std::ranges::contains(policy_.keys, i);
      if (is_key) keys.push_back(column);
      if (is_key) same.push_back(cat(target, ".", column, " = s.", column));
      if (!is_key) changes.push_back(cat(column, " = s.", column));
      if (!is_key || !sink_.options.flag("skipKeyWrites")) inserted.push_back(column);
    }
    const std::string rows = cat(" FROM ", scratch, " s");
    const std::string match = join(same, " AND ");
    if (mark == Mark::Delete)
      return into.push_back(cat("DELETE FROM ", target, " WHERE ", target, ".", keys[0],
                                " IN (SELECT ", keys[0], rows, ") AND EXISTS (SELECT 1", rows,
                                " WHERE ", match, ")"));
    if (mark != Mark::Insert) {
      const std::string repeated = cat("(SELECT ", join(keys, ", "), " FROM ", scratch,
                                       " GROUP BY ", join(keys, ", "), " HAVING COUNT(*) > 1) s");
      into.push_back(cat("SELECT s.* FROM ", repeated, " JOIN ", target, " ON ", match));
      if (!changes.empty())
        into.push_back(
            cat("UPDATE ", target, " SET ", join(changes, ", "), rows, " WHERE ", match));
    }
    if (mark == Mark::Update) return;
    into.push_back(cat("INSERT INTO ", target, " (", join(inserted, ", "), ") SELECT s.",
                       join(inserted, ", s."), rows,
                       mark == Mark::Upsert ? cat(" LEFT JOIN ", target, " ON ", match, " WHERE ",
                                                  target, ".", keys[0], " IS NULL")
                                            : ""));
  }

  Session& session_;
  Sink sink_;
  connectors::Endpoint endpoint_;
  RowPolicy policy_;
  connectors::TableName target_;
  connectors::Schema schema_;
  std::string rows_;
  std::int64_t count_ = 0;
  std::unique_ptr<connectors::Database> database_;
};

}  // namespace

std::unique_ptr<SinkWriter> prepare_table_sink(Session& session, const Sink& sink,
                                               const Place& place) {
  return std::make_unique<TableWriter>(session, sink, place);
}

}  // namespace weir::dataflow
