#include "connectors/formats/batch_format.hpp"

#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

#include "connectors/rows/arrow_rows.hpp"
#include "connectors/rows/arrow_spool.hpp"
#include "connectors/rows/arrow_values.hpp"

namespace weir::connectors {
namespace {

constexpr const char* fault_code = "FileError";

void write_parquet(const Batches& batches, const Path& parquet) {
  const auto file = checked(arrow::io::FileOutputStream::Open(parquet.string()), fault_code);
  const auto properties = parquet::WriterProperties::Builder()
                              .disable_statistics()
                              ->max_row_group_length(1 << 16)
                              ->build();
  const auto writer =
      checked(parquet::arrow::FileWriter::Open(*batches->schema(), arrow::default_memory_pool(),
                                               file, properties),
              fault_code);
  while (const auto batch = checked(batches->Next(), fault_code))
    check_arrow(writer->WriteRecordBatch(*batch), fault_code);
  check_arrow(writer->Close(), fault_code);
  check_arrow(file->Close(), fault_code);
}

void with_parquet(const Path& parquet, const std::function<void(const Batches&)>& read) {
  parquet::ArrowReaderProperties properties;
  properties.set_arrow_extensions_enabled(true);
  properties.set_batch_size(8192);
  properties.set_pre_buffer(false);
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  parquet::arrow::FileReaderBuilder builder;
  check_arrow(builder.OpenFile(parquet.string()), "ParquetInvalidFile");
  const auto reader = checked(builder.properties(properties)->Build(), "ParquetInvalidFile");
  read(in_plain_types(checked(reader->GetRecordBatchReader(), "ParquetInvalidFile")));
}

void write_file(const BatchFormat& format, const Batches& batches, Output& output) {
  const File file = scratch_file();
  format.write_batches(batches, file);
  copy_file_to(output, file.alias());
}

}  // namespace

void BatchFormat::read_rows(Input& input, RowSink& sink, const Reporter& /*reporter*/) const {
  const File file = input.as_file();
  send_arrow_rows(*in_plain_types(read_batches(file)), sink);
}

std::unique_ptr<RowWriter> BatchFormat::write_to(Output& output, const Reporter& reporter) const {
  return spool_as_arrow(has_times_as_text(), reporter, [this, &output](const Batches& batches) {
    write_file(*this, batches, output);
  });
}

void BatchFormat::to_parquet(Input& input, const Path& parquet) const {
  const File file = input.as_file();
  write_parquet(in_plain_types(read_batches(file)), parquet);
}

void BatchFormat::from_parquet(const Path& parquet, Output& output) const {
  with_parquet(parquet, [&](const Batches& batches) { write_file(*this, batches, output); });
}

void rewrite_parquet(const Path& from, const Path& to) {
  with_parquet(from, [&](const Batches& batches) { write_parquet(batches, to); });
}

}  // namespace weir::connectors
