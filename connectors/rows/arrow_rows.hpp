#pragma once

#include "connectors/rows/batch.hpp"

namespace arrow {
class RecordBatchReader;
}

namespace weir::connectors {

// The same values in fewer types, which Parquet and weir's own rows can both hold. A union, a UUID,
// an interval and a time of day become text.
std::shared_ptr<arrow::RecordBatchReader> in_plain_types(
    std::shared_ptr<arrow::RecordBatchReader> batches);

// The batches must be in those types. A nested column becomes JSON.
void send_arrow_rows(arrow::RecordBatchReader& batches, RowSink& sink);

}  // namespace weir::connectors
