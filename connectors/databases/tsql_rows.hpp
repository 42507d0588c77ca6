#pragma once

#include "connectors/rows/schema.hpp"
#include "tsql/results.hpp"

namespace weir::connectors {

// Between the embedded database's values and those of a batch.

tsql::Type type_of(const Column& column);
Schema schema_of(const std::vector<tsql::ResultColumn>& columns);
// A view points into `value` or `storage`.
Cell to_cell(const tsql::Datum& value, const tsql::Type& type, Kind kind, std::string& storage);
tsql::Datum to_datum(const Cell& cell, const Column& column);
Kind kind_of(const tsql::Type& type);

}  // namespace weir::connectors
