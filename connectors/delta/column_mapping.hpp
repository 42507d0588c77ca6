#pragma once

#include "connectors/delta/snapshot.hpp"

// With column mapping, files have each field under a name and a number that never change. So a
// column can be renamed or dropped without rewriting them.
namespace weir::connectors::delta {

bool maps_columns(const Snapshot& snapshot);

// These take the fields of a schema.
std::string stored_name(const Snapshot& snapshot, const Value& field);
std::int64_t field_id(const Value& field);
// The same fields, at every depth under their stored names.
Array as_stored(const Snapshot& snapshot, const Array& fields);
// Gives a name and a number after `last_id` to each field that has none.
Array with_mapping(const Array& fields, std::int64_t& last_id);

}  // namespace weir::connectors::delta
