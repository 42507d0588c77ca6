#pragma once

#include "datasets/services/connections.hpp"

namespace weir::datasets {

// The kind of binding that a linked service's own address amounts to: postgres, odbc or azure.
// Throws for a type that weir cannot reach.
std::string live_kind(const Service& service);
// That address, with its secrets, as such a binding would have it.
std::string live_address(const Connections& connections, const Service& service);

constexpr std::string_view sql_server_types =
    "AzureSqlDatabase SqlServer AzureSqlMI AzureSqlDW AmazonRdsForSqlServer Warehouse "
    "DataWarehouse FabricSqlDatabase";

}  // namespace weir::datasets
