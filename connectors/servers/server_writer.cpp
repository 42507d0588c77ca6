#include <algorithm>

#include <utility>

#include "connectors/databases/rounding.hpp"
#include "connectors/servers/server.hpp"
#include "core/json.hpp"

namespace weir::connectors {
namespace {

// By its SQLSTATE: a value that does not convert, or that breaks a rule of the table.
bool is_fault_of_a_row(const Error& error) {
  if (error.code == data_loss) return true;
  return is_sql_state(error.code)
             ? error.code.starts_with("22") || error.code.starts_with("23")
             : is_one_of(error.code, "220 232 242 515 547 2601 2627 2628 8115 8152");
}

// Writes in one transaction: straight to the table, or for an upsert by way of a scratch table.
class ServerWriter final : public RowWriter {
public:
  ServerWriter(Link& link, const TableName& name, TableWrite how)
      : link_(link),
        dialect_(link.dialect()),
        how_(std::move(how)),
        name_(name),
        table_(find_table(link, name)) {}

  ~ServerWriter() override {
    // Closing the connection rolls back, and needs no answer from the server.
    if (is_open_) link_.is_broken = true;
  }

  Schema existing_columns() override { return table_ ? table_->columns : Schema(); }

  void begin(const Schema& schema) override {
    if (schema.empty()) return;
    if (!table_ && how_.create_missing) create_table(schema);
    if (!table_)
      throw Error(dialect_.is_sql_server() ? "208" : "42P01",
                  cat("There is no table ", dialect_.table(name_), "."),
                  "create it, or set the sink's tableOption to autoCreate");
    into_ = table_->name;
    for (const Column& column : schema) {
      const Column target = column_named(table_->columns, column.name, "UserErrorInvalidColumnName",
                                         "The table has no column");
      rounding_.watch(schema_.size(), column, target);
      schema_.push_back(column);
      schema_.back().name = target.name;
    }
    columns_ = names_of(schema_);
    keep_identity();
    if (how_.keys) stage();
    if (!link_.holds_transaction) link_.begin();
    is_open_ = true;
  }

  bool write(const Batch& given) override {
    if (!is_open_) throw Error("UserErrorInvalidColumnName", "The rows have no columns to write.");
    Batch batch = given;
    if (how_.keys) {
      ColumnBuilder numbers(schema_.back());
      for (std::int64_t row = 0; row < batch.rows; ++row) numbers.add(++rows_);
      batch.columns.push_back(numbers.finish());
    }
    how_.skip ? insert_or_skip(batch) : insert(batch);
    return true;
  }

  void commit() override {
    if (!is_open_) return;
    if (how_.keys) {
      const Dialect::Upsert sql =
          dialect_.upsert(table_.value().name, into_, columns_, *how_.keys, identity_);
      // PostgreSQL never looks at a temporary table by itself, and would plan for a small one.
      if (dialect_.family == Dialect::Family::Postgres)
        link_.run("ANALYZE " + dialect_.table(into_));
      const Value nulls = link_.query(sql.null_keys).at(0)["n"];
      KeyFaults{*how_.keys, first_row_of(sql.repeated_keys),
                parse_integer(to_text(nulls)).value_or(0)}
          .report(link_.caller.reporter);
      for (const std::string& change : sql.changes) link_.run(change);
      link_.run("DROP TABLE " + dialect_.table(into_));
    }
    if (!identity_.empty()) link_.run(dialect_.identity_insert(table_.value().name, false));
    if (!link_.holds_transaction) link_.commit_or_explain();
    is_open_ = false;
  }

private:
  static const Column& column_named(const Schema& all, const std::string& name, const char* code,
                                    const char* lack) {
    auto found = std::ranges::find(all, name, &Column::name);
    if (found == all.end())
      found = std::ranges::find_if(
          all, [&](const Column& column) { return iequals(column.name, name); });
    if (found == all.end())
      throw Error(code, cat(lack, " '", name, "'."), suggest(name, names_of(all)));
    return *found;
  }

  std::vector<std::string> first_row_of(const std::string& query) {
    FirstRow first;
    std::vector<SqlParameter> none;
    link_.execute(query, none, first);
    return first.values;
  }

  void insert(const Batch& batch) {
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      try {
        rounding_.check(batch, row);
      } catch (const Error& fault) {
        throw batch.placed(fault, row);
      }
    }
    link_.insert(into_, schema_, batch);
  }

  void create_table(const Schema& schema) {
    // In PostgreSQL, any failure would spoil the whole transaction.
    const bool needs_savepoint =
        link_.holds_transaction && dialect_.family == Dialect::Family::Postgres;
    if (needs_savepoint) link_.run(dialect_.savepoint());
    try {
      link_.run(dialect_.create_table(name_, schema));
    } catch (const Error&) {
      if (link_.is_broken) throw;
      if (needs_savepoint) link_.run(dialect_.back_to_savepoint());
      // Another copy may just have made it.
      if (!find_table(link_, name_)) throw;
    }
    table_ = find_table(link_, name_);
  }

  void keep_identity() {
    if (!dialect_.is_sql_server()) return;
    const Array found = link_.query(Dialect::identity_query, {dialect_.table(into_)});
    if (found.empty() || !std::ranges::contains(columns_, found[0]["name"].string())) return;
    identity_ = found[0]["name"].string();
    link_.run(dialect_.identity_insert(into_, true));
  }

  void stage() {
    std::vector<std::string>& keys = how_.keys.value();
    if (keys.empty()) keys = link_.primary_key(into_);
    if (keys.empty())
      throw Error("UpsertKeysMissing",
                  cat("The table ", dialect_.table(into_), " has no primary key to upsert on."),
                  "name the key columns in upsertSettings.keys");
    for (std::string& key : keys)
      key = column_named(schema_, key, "UpsertKeysMissing", "The rows lack the key column").name;
    const TableName target = std::exchange(into_, dialect_.scratch_name(0));
    link_.run(dialect_.create_scratch(into_, target, columns_, true));
    schema_.push_back({Dialect::row_number, Kind::Int64});
  }

  // Halves a batch that is refused, until it has the rows at fault.
  void insert_or_skip(const Batch& batch) {
    link_.run(dialect_.savepoint());
    std::optional<Error> fault;
    try {
      insert(batch);
    } catch (const Error& error) {
      if (link_.is_broken || !is_fault_of_a_row(error)) throw;
      fault = error;
    }
    if (fault) link_.run(dialect_.back_to_savepoint());
    if (!dialect_.is_sql_server()) link_.run("RELEASE SAVEPOINT weir_rows");
    if (!fault) return;
    if (batch.rows == 1) {
      Batch row = batch;
      row.columns.resize(columns_.size());
      return how_.skip(batch.placed(*fault, 0), row.row_text(0));
    }
    insert_or_skip(batch.slice(0, batch.rows / 2));
    insert_or_skip(batch.slice(batch.rows / 2, batch.rows - (batch.rows / 2)));
  }

  Link& link_;
  Dialect dialect_;
  TableWrite how_;
  TableName name_;
  std::optional<ServerTable> table_;
  TableName into_;
  Schema schema_;  // Of the batches, under the table's own names.

  std::vector<std::string> columns_;
  std::string identity_;
  RoundingWatch rounding_{link_.caller.reporter, how_.stamps};
  std::int64_t rows_ = 0;
  bool is_open_ = false;
};

}  // namespace

std::unique_ptr<RowWriter> open_server_writer(Link& link, const TableName& name,
                                              const TableWrite& how) {
  return std::make_unique<ServerWriter>(link, name, how);
}

}  // namespace weir::connectors
