#pragma once

#include "connectors/rows/batch.hpp"
#include "core/value.hpp"

namespace weir::connectors {

// One row as an object. A column that holds a whole record gives that record's members.
Value row_json(const Schema& schema, const Batch& batch, std::int64_t row);

// JSON that holds the user's data, where a member that an object has twice would lose a value.
Value parse_record(std::string_view text, const Reporter& reporter);

// Numbers each column that has the name of an earlier one, so that none is lost as an
// object's member.
Schema with_distinct_names(Schema schema);

}  // namespace weir::connectors
