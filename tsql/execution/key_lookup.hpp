#pragma once

#include <string>
#include <vector>

#include "tsql/context.hpp"
#include "tsql/values/storage.hpp"

namespace weir::tsql {

// Finds the rows of a table that have given values in some columns.
class KeyLookup {
public:
  KeyLookup(Context& context, ObjectPointer owner, const std::vector<std::string>& names)
      : table(std::move(owner)),
        columns(table->column_indexes(names)),
        query_(context.statements.lend(sql())) {}

  [[nodiscard]] Row key_of(const Row& row) const {
    Row key;
    for (const std::size_t column : columns) key.push_back(row[column]);
    return key;
  }

  std::vector<std::int64_t> find(const Row& key) {
    query_->reset();
    for (std::size_t i = 0; i < key.size(); ++i) {
      bind_datum(*query_, static_cast<int>(i + 1), key[i], table->columns[columns[i]].type);
    }
    std::vector<std::int64_t> rowids;
    while (query_->step()) rowids.push_back(query_->integer(0));
    return rowids;
  }

  ObjectPointer table;
  std::vector<std::size_t> columns;

private:
  [[nodiscard]] std::string sql() const {
    std::string text = cat("SELECT rowid FROM ", table->sql(), " WHERE 1");
    for (const std::size_t column : columns)
      text += cat(" AND ", table->columns[column].sql(), " IS ?");
    return text;
  }

  StatementCache::Loan query_;
};

}  // namespace weir::tsql
