#pragma once

#include <functional>

#include "connectors/rows/batch.hpp"

namespace arrow {
class RecordBatchReader;
}

namespace weir::connectors {

using TakeBatches = std::function<void(const std::shared_ptr<arrow::RecordBatchReader>&)>;

// Keeps rows in a scratch file, and on commit gives them to `take` in Arrow's own types. Only then
// is it known which unit holds each column of times.
std::unique_ptr<RowWriter> spool_as_arrow(bool has_times_as_text, Reporter reporter,
                                          TakeBatches take);

}  // namespace weir::connectors
