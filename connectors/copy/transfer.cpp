#include "connectors/copy/transfer.hpp"

#include "tsql/syntax/parser.hpp"

namespace weir::connectors {

void Transfer::reject(const Error& fault, std::string_view row) {
  if (!skip_row) throw Error(fault);
  ++rows_read;
  skip_row(fault, row);
}

bool Endpoint::is_table() const {
  return iends_with(dataset.type, "Table") && !is_one_of(dataset.type, "AzureTable WebTable");
}

TableName Endpoint::table() const {
  const Properties& properties = dataset.properties;
  const std::string schema = properties.text("schema");
  const std::string table = properties.text(properties.has("table") ? "table" : "tableName");
  // The older tableName, and a table with no schema beside it, may be written as [schema].[table].
  const bool bracketed = table.starts_with('[') || schema.starts_with('[');
  if (!bracketed && (!schema.empty() || !table.contains('.'))) return {schema, table};
  try {
    const tsql::ast::Name name = tsql::parse_name(schema.empty() ? table : cat(schema, ".", table));
    if (name.database.empty()) return {name.schema, name.object};
  } catch (const Error&) {
    const std::vector<std::string> parts = split(table, ".");
    if (!bracketed && parts.size() == 2) return {parts[0], parts[1]};
  }
  return {schema, table};
}

Error as_sql_failure(Error error) {
  if (error.code != "SqliteError" && !parse_integer(error.code) && !is_sql_state(error.code))
    return error;
  error = error.quoting_unknown();
  error.message = cat("A database operation failed with the following error: '", error.message, "'",
                      error.code == "SqliteError" ? "" : cat(" (error ", error.code, ")"));
  error.code = "SqlOperationFailed";
  if (error.where.file.empty()) error.where = {};
  return error;
}

}  // namespace weir::connectors
