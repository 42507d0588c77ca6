#pragma once

#include "connectors/delta/snapshot.hpp"

namespace weir::connectors::delta {

// Gives the place, from 0, of each row that the deletion vector of this `add` takes out of its
// file.
void for_each_deleted_row(const Table& table, const Value& file,
                          const std::function<void(std::int64_t)>& take);

}  // namespace weir::connectors::delta
