#pragma once

#include <span>

#include "connectors/duckdb/native_function.hpp"

namespace weir::dataflow {

// What DuckDB's own SQL cannot say. Numbers and Booleans pass to and from these as text.
std::span<const connectors::duckdb::NativeFunction> native_functions();

}  // namespace weir::dataflow
