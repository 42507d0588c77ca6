#pragma once

#include <utility>

#include "core/value.hpp"

namespace arrow {
class Array;
class Status;
}  // namespace arrow

namespace weir::connectors {

// One value of an Arrow array, nested or not, as JSON. A map becomes an object. Without
// `keeps_nulls`, a struct's NULL fields are left out.
Value arrow_json(const arrow::Array& array, std::int64_t row, bool keeps_nulls = true);

// Throws an Error with this code unless all is well.
void check_arrow(const arrow::Status& status, const char* code);

// The same, for an arrow::Result.
template <class Result>
auto checked(Result result, const char* code) {
  check_arrow(result.status(), code);
  return std::move(result).ValueUnsafe();
}

}  // namespace weir::connectors
