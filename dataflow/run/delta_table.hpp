#pragma once

#include "connectors/delta/snapshot.hpp"
#include "dataflow/run/sources.hpp"

namespace weir::dataflow {

// A Delta schema's type, and back. `stored` keeps the mark of a timestamp that is an instant.
Type type_of_delta(const Value& type, bool stored = false);
Value delta_type_of(const Type& type);

// The rows of some of a snapshot's files, with a column for each of its fields.
Opened scan_delta(Session& session, const connectors::delta::Table& table,
                  const connectors::delta::Snapshot& snapshot, const std::vector<Value>& files);

}  // namespace weir::dataflow
