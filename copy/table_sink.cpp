#include "copy/table_sink.hpp"

#include "connectors/databases/table_procedure.hpp"
#include "datasets/sql.hpp"
#include "datasets/written.hpp"

namespace weir::copy {
namespace {

// Gives a database's faults the codes that ADF's Copy has for them.
template <class Work>
auto reporting(Work work) {
  try {
    return work();
  } catch (Error& error) {
    if (error.code == "207") error.code = "UserErrorInvalidColumnName";
    throw as_sql_failure(error);
  }
}

TableName receipts() { return {"", "weir_copy_job_receipts"}; }

}  // namespace

TableSink::TableSink(Transfer& transfer, const Endpoint& endpoint)
    : transfer_(transfer), endpoint_(endpoint), how_{table_.creates_missing, table_.upsert_keys} {
  if (transfer.skip_row) {
    how_.skip = [&transfer](const Error& fault, std::string_view row) {
      --transfer.rows_written;
      transfer.skip_row(fault, row);
    };
  }

  reporting([&] {
    database_ = transfer.connections.database(endpoint_.service, transfer.stop, transfer.reporter);
    creates_table_ = how_.create_missing && !database_->has_table(table_.name);
  });
}

void TableSink::prepare() {
  reporting([&] {
    if (needs_transaction()) database_->begin_transaction();
    if (has_script()) database_->execute_in_transaction(table_.script);
    if (table_.empties && database_->has_table(table_.name))
      database_->execute_in_transaction(database_->truncation(table_.name));
    if (!table_.receipt.owner.empty()) leave_receipt();
    how_.stamps = transfer_.stamps;
    rows_ = table_.procedure.empty()
                ? database_->write_to(table_.name, how_)
                : write_to_procedure(*database_,
                                     {parse_table_name("", table_.procedure),
                                      parse_table_name("", table_.table_type),
                                      table_.table_parameter, table_.parameters},
                                     how_);
  });
}

void TableSink::leave_receipt() {
  const std::string table = database_->quote(receipts());
  const std::string owner = enclose(table_.receipt.owner, '\'', '\'');
  if (!database_->has_table(receipts()))
    database_->execute_in_transaction(
        cat("CREATE TABLE ", table, " (mark varchar(64), receipt bigint)"));
  database_->execute_in_transaction(cat("DELETE FROM ", table, " WHERE mark = ", owner));
  database_->execute_in_transaction(
      cat("INSERT INTO ", table, " VALUES (", owner, ", ", table_.receipt.number, ")"));
}

std::optional<std::int64_t> receipt_in(Transfer& transfer, const Endpoint& sink,
                                       const std::string& owner) {
  const auto database =
      transfer.connections.database(sink.service, transfer.stop, transfer.reporter);
  if (!database->has_table(receipts())) return std::nullopt;

  FirstRow found;
  std::vector<SqlParameter> none;
  database->execute(cat("SELECT receipt FROM ", database->quote(receipts()),
                        " WHERE mark = ", enclose(owner, '\'', '\'')),
                    none, found);
  return found.values.empty() ? std::nullopt : parse_integer(found.values[0]);
}

void TableSink::begin(const Schema& schema) {
  schema_ = schema;
  reporting([&] { rows_->begin(schema); });
}

void TableSink::refuse_null(const Batch& batch) const {
  for (std::size_t column = 0; column < schema_.size(); ++column) {
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      if (!is_null(batch.columns[column][row])) continue;
      throw batch.placed(
          unsupported(
              cat("useTypeDefault, under which ADF would store 0 or empty text for the NULL in '",
                  schema_[column].name, "'"),
              "set it to false in polyBaseSettings, to store NULL here and in ADF"),
          row);
    }
  }
}

bool TableSink::write(const Batch& batch) {
  if (table_.refuses_null) refuse_null(batch);
  transfer_.bytes_written += batch.bytes();
  return reporting([&] { return rows_->write(batch); });
}

void TableSink::commit() {
  reporting([&] {
    rows_->commit();
    if (needs_transaction()) database_->commit_transaction();
  });
  database_->settle();
  if (table_.procedure.empty()) transfer_.written.emplace_back(describe_written(endpoint_));
}

}  // namespace weir::copy
