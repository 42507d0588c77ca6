#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tsql/context.hpp"

namespace weir::tsql {

// What change tracking keeps for one table: a row for each change, with its version, its
// operation, the columns that an update set, the primary key, and any context. Nothing is ever
// cleaned away.
class ChangeLog {
public:
  enum Operation : std::uint8_t { Inserted, Updated, Deleted };

  static std::string table_sql(const CatalogObject& table) {
    return cat(table.store, "k", table.id);
  }
  // Starts an empty log, which is valid from the present version on.
  static void start(Context& context, const CatalogObject& table);
  // The log's table alone, under a name of SQLite's.
  static void create(Context& context, const CatalogObject& table, const std::string& name);
  static void add_indexes(Context& context, const CatalogObject& table);
  static void drop(Context& context, const CatalogObject& table);
  // Of the last transaction that committed.
  static std::int64_t current_version(OpenDatabase& database);

  ChangeLog(Context& context, ObjectPointer table);

  // `before` is null for an insert, and `after` for a delete.
  void record(const Row* before, const Row* after, const std::vector<std::size_t>& assigned);

private:
  void add(Operation operation, const Row& row, const std::optional<std::string>& columns);

  Context& context_;
  ObjectPointer table_;
  std::vector<std::size_t> key_;
  StatementCache::Loan insert_;
  std::optional<std::int64_t> version_;
};

}  // namespace weir::tsql
