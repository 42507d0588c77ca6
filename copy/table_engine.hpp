#pragma once

#include "copy/source.hpp"

namespace weir::copy {

// The last column of rows that are changes. It is 1 for a row that was deleted.
constexpr std::string_view change_column = "__$change";

// Reading a Delta table, and merging into any table, take the engine that data flows run on. That
// lies in a higher layer, so the connections keep it.
struct TableEngine {
  std::function<std::unique_ptr<Source>(Transfer&, const Endpoint&)> open_source;
  // With `change_keys`, the rows are changes, and the sink may also be in a database.
  std::function<std::unique_ptr<RowWriter>(Transfer&, const Endpoint&,
                                           const std::vector<std::string>& change_keys)>
      open_sink;
};

// A lakehouse's table with its name as its folder has it, since Spark changes the case.
Endpoint as_stored(const Transfer& transfer, Endpoint table);

// Brings the database that is a lakehouse's SQL endpoint into line with its Delta tables.
void refresh_sql_endpoint(Connections& connections, const Service& lakehouse,
                          const EmbeddedSettings& settings);

}  // namespace weir::copy
