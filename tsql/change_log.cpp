#include "tsql/change_log.hpp"

#include <algorithm>

#include "tsql/values/storage.hpp"

namespace weir::tsql {

void ChangeLog::start(Context& context, const CatalogObject& table) {
  drop(context, table);
  create(context, table, table_sql(table));
  add_indexes(context, table);
  context.catalog_of(table).set_counter(-table.id, current_version(context.database_of(table)));
}

void ChangeLog::create(Context& context, const CatalogObject& table, const std::string& name) {
  std::string columns;
  for (const std::size_t index : table.column_indexes(table.primary_key()->columns))
    columns += ", " + table.columns[index].definition();
  context.connection.execute(cat("CREATE TABLE ", name,
                                 " (version INTEGER, operation INTEGER, columns TEXT", columns,
                                 ", context TEXT) STRICT"));
}

void ChangeLog::add_indexes(Context& context, const CatalogObject& table) {
  std::string key;
  for (const std::size_t index : table.column_indexes(table.primary_key()->columns))
    key += table.columns[index].sql() + ", ";
  const std::string log = table_sql(table);
  context.connection.execute(cat("CREATE INDEX ", log, "_version ON k", table.id, " (version);",
                                 "CREATE INDEX ", log, "_key ON k", table.id, " (", key,
                                 "version)"));
}

void ChangeLog::drop(Context& context, const CatalogObject& table) {
  context.connection.execute("DROP TABLE IF EXISTS " + table_sql(table));
}

std::int64_t ChangeLog::current_version(OpenDatabase& database) {
  return database.change_version ? *database.change_version - 1
                                 : database.catalog.counter(0).value_or(0);
}

ChangeLog::ChangeLog(Context& context, ObjectPointer table)
    : context_(context),
      table_(std::move(table)),
      key_(table_->column_indexes(table_->primary_key()->columns)),
      insert_(context.statements.lend(
          cat("INSERT INTO ", table_sql(*table_), " VALUES (",
              join(std::vector<std::string>(key_.size() + 4, "?"), ", "), ")"))) {}

void ChangeLog::record(const Row* before, const Row* after,
                       const std::vector<std::size_t>& assigned) {
  const bool same_key = before && after && std::ranges::all_of(key_, [&](std::size_t i) {
                          return (*before)[i] == (*after)[i];
                        });
  if (!same_key) {
    if (before) add(Deleted, *before, {});
    if (after) add(Inserted, *after, {});
    return;
  }
  std::optional<std::string> columns;
  if (table_->tracking == Tracking::Columns) {
    columns.emplace();
    for (const std::size_t index : assigned) *columns += cat(index + 1, " ");
  }
  add(Updated, *after, columns);
}

// Writers take turns, so the version that a transaction will commit as is known from its start.
void ChangeLog::add(Operation operation, const Row& row,
                    const std::optional<std::string>& columns) {
  if (!version_) {
    OpenDatabase& database = context_.database_of(*table_);
    version_ = database.change_version = current_version(database) + 1;
    database.catalog.set_counter(0, version_);
  }
  insert_->with(*version_, std::int64_t{operation}, columns);
  for (std::size_t i = 0; i < key_.size(); ++i)
    bind_datum(*insert_, static_cast<int>(i + 4), row[key_[i]], table_->columns[key_[i]].type);
  bind_datum(*insert_, static_cast<int>(key_.size() + 4), context_.tracking_context,
             Type::of(TypeId::VarBinary));
  insert_->run();
}

}  // namespace weir::tsql
