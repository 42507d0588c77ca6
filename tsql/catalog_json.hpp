#pragma once

#include "core/value.hpp"
#include "tsql/catalog.hpp"

// An object as a database file holds it. Files on disk depend on these keys.
namespace weir::tsql {

Value encode(const CatalogObject& object);
// Reads every format so far.
CatalogObject decode(std::int64_t id, const Value& json);

}  // namespace weir::tsql
