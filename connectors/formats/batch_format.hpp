#pragma once

#include "connectors/formats/format.hpp"

namespace arrow {
class RecordBatchReader;
}

namespace weir::connectors {

using Batches = std::shared_ptr<arrow::RecordBatchReader>;

// A format whose library reads and writes Arrow's batches, with their nested types.
class BatchFormat : public Format {
public:
  // The file must outlast them.
  [[nodiscard]] virtual Batches read_batches(const File& file) const = 0;
  virtual void write_batches(const Batches& batches, const File& file) const = 0;
  // Whether a Copy gives it times as text.
  [[nodiscard]] virtual bool has_times_as_text() const { return false; }

  void read_rows(Input& input, RowSink& sink, const Reporter& reporter) const final;
  [[nodiscard]] std::unique_ptr<RowWriter> write_to(Output& output,
                                                    const Reporter& reporter) const final;

  // Data flows compute on Parquet, so their files go through it.
  void to_parquet(Input& input, const Path& parquet) const;
  void from_parquet(const Path& parquet, Output& output) const;
};

// `codec` is none, deflate, snappy, bzip2 or xz.
FormatPointer avro_format(std::string codec);
// `codec` is none, zlib or snappy.
FormatPointer orc_format(std::string codec);

// Writes a Parquet file again, in types and encodings that every reader knows.
void rewrite_parquet(const Path& from, const Path& to);

}  // namespace weir::connectors
