#include "tsql/results.hpp"

#include "tsql/values/storage.hpp"

namespace weir::tsql {

bool Results::stored_row(const sqlite::Statement& query, const std::vector<ResultColumn>& columns) {
  Row values;
  read_row(query, columns, values);
  return row(values);
}

}  // namespace weir::tsql
