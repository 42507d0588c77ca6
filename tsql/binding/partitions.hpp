#pragma once

#include <string>

#include "tsql/binding/binder.hpp"

// A partitioned table is stored as any other. A row's partition is worked out from its values.
namespace weir::tsql {

constexpr std::string_view partition_function = "PARTITION FUNCTION";
constexpr std::string_view partition_scheme = "PARTITION SCHEME";

// Each raises if there is none.
ObjectPointer partition_function_named(Context& context, std::string_view name);
ObjectPointer partition_function_of(Context& context, const CatalogObject& table);

// $PARTITION.function(value), from 1.
Typed bind_partition_number(Binder& binder, std::string_view function, const Typed& value);
// The same for a row, as SQL on the table's own columns. An unpartitioned table is partition 1.
std::string partition_sql(Binder& binder, const ObjectPointer& table);

}  // namespace weir::tsql
