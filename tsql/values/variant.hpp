#pragma once

#include <string>
#include <string_view>

#include "tsql/values/type.hpp"

// A sql_variant holds a value together with its type.
namespace weir::tsql {

// `value` must not be NULL.
std::string pack_variant(const Datum& value, const Type& type);
TypedDatum unpack_variant(std::string_view packed);
// Values of one family, such as all exact numbers, compare by value. Otherwise the family decides.
int compare_variants(std::string_view a, std::string_view b);
// The same for any two that compare as equal.
std::string variant_key(std::string_view packed);

}  // namespace weir::tsql
