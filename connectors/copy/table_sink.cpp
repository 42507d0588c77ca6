#include "connectors/copy/table_sink.hpp"

#include "connectors/copy/written.hpp"

namespace weir::connectors {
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

TableWrite read_behaviour(const Properties& settings) {
  TableWrite how{settings.choice("tableOption", "none autoCreate") == "autoCreate"};
  // PostgreSQL's sinks have a setting of their own for it.
  if (settings.choice("writeBehavior", "insert upsert") == "insert" &&
      settings.choice("writeMethod", "CopyCommand BulkInsert Upsert") != "Upsert")
    return how;
  how.keys.emplace();
  if (const Properties upsert = settings.child("upsertSettings"); upsert.has("keys")) {
    for (const Value& key : upsert.array("keys")) how.keys->push_back(key.string());
  }
  return how;
}

}  // namespace

TableSink::TableSink(Transfer& transfer, const Endpoint& endpoint)
    : transfer_(transfer),
      dataset_(endpoint.dataset),
      table_(endpoint.table()),
      how_(read_behaviour(endpoint.settings)),
      script_(endpoint.settings.text("preCopyScript")) {
  endpoint.settings.refuse("sqlWriterStoredProcedureName");
  if (transfer.skip_row) {
    how_.skip = [&transfer](const Error& fault, std::string_view row) {
      --transfer.rows_written;
      transfer.skip_row(fault, row);
    };
  }
  if (table_.table.empty()) {
    throw Error("UserErrorInvalidTableName",
                cat("The sink dataset '", dataset_.name, "' names no table."));
  }

  reporting([&] {
    database_ = transfer.connections.database(dataset_.service, transfer.stop, transfer.reporter);
    creates_table_ = how_.create_missing && !database_->has_table(table_);
  });
}

void TableSink::prepare() {
  reporting([&] {
    if (has_script() || creates_table_) database_->begin_transaction();
    if (has_script()) database_->execute_in_transaction(script_);
    how_.stamps = transfer_.stamps;
    rows_ = database_->write_to(table_, how_);
  });
}

void TableSink::begin(const Schema& schema) {
  reporting([&] { rows_->begin(schema); });
}

bool TableSink::write(const Batch& batch) {
  transfer_.bytes_written += batch.bytes();
  return reporting([&] { return rows_->write(batch); });
}

void TableSink::commit() {
  reporting([&] {
    rows_->commit();
    if (has_script() || creates_table_) database_->commit_transaction();
  });
  database_->settle();
  transfer_.written.emplace_back(describe_written(dataset_));
}

}  // namespace weir::connectors
