#pragma once

#include "connectors/databases/database.hpp"
#include "core/sqlite.hpp"

namespace weir::connectors {

inline std::string sqlite_identifier(std::string_view name) { return enclose(name, '"', '"'); }

// Writes rows to a table of a plain SQLite file, within any transaction that is open.
std::unique_ptr<RowWriter> open_sqlite_loader(sqlite::Connection& connection, std::string table,
                                              TableWrite how, Reporter reporter);

}  // namespace weir::connectors
