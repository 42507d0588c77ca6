#pragma once

#include "connectors/delta/snapshot.hpp"
#include "dataflow/run/sources.hpp"

namespace weir::dataflow {

// A Delta schema's type, and back. `stored` keeps the mark of a timestamp that is an instant.
Type type_of_delta(const Value& type, bool stored = false);
Value delta_type_of(const Type& type);
// The value in a type of the same shape, whose fields have other names.
Expr renamed(const Expr& value, const Type& to);

// The rows of some of a snapshot's files, with a column for each of its fields.
Opened scan_delta(Session& session, const connectors::delta::Table& table,
                  const connectors::delta::Snapshot& snapshot, const std::vector<Value>& files);

// The rows of a whole table. Unless it `may_be_missing`, one that does not exist throws.
Opened open_delta_table(Session& session, const datasets::Endpoint& place,
                        const connectors::delta::AsOf& as_of, bool may_be_missing);

}  // namespace weir::dataflow
