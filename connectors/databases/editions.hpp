#pragma once

#include "connectors/databases/database.hpp"

// Fabric's warehouses and lakehouses speak a part of T-SQL.
namespace weir::connectors {

// It minds case, and its varchar holds any character.
constexpr std::string_view warehouse_collation = "Latin1_General_100_BIN2_UTF8";

// Throws for SQL that the edition would refuse. It does not see into SQL that is computed.
void check_edition(std::string_view sql, Edition edition);
// Fabric writes a warehouse's keys to git without the NOT ENFORCED that they all have, and a length
// of max as -1. This puts both right.
std::string mend_warehouse_script(std::string_view script);
Error read_only_endpoint();

// The type of a column that is made for such values. `length` is that of text and of bytes.
std::string warehouse_type(const Column& column, std::string_view length = "8000");

}  // namespace weir::connectors
