#include <arrow/adapters/orc/adapter.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <orc/OrcFile.hh>

#include <list>
#include <map>

#include "connectors/formats/batch_format.hpp"
#include "connectors/rows/arrow_values.hpp"

namespace weir::connectors {
namespace {

constexpr const char* fault_code = "OrcInvalidFile";
constexpr std::int64_t batch_rows = 4096;

// Arrow reads times as nanoseconds, and fails on those outside the years 1678 to 2261.
bool has_far_times(const orc::Reader& reader, const orc::Type& type) {
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    if (has_far_times(reader, *type.getSubtype(i))) return true;
  }
  if (type.getKind() != orc::TIMESTAMP && type.getKind() != orc::TIMESTAMP_INSTANT) return false;

  constexpr std::int64_t most_milliseconds = 9'200'000'000'000;
  const auto all = reader.getColumnStatistics(static_cast<std::uint32_t>(type.getColumnId()));
  const auto* times = dynamic_cast<const orc::TimestampColumnStatistics*>(all.get());
  return times && times->hasMinimum() &&
         (times->getMinimum() < -most_milliseconds || times->getMaximum() > most_milliseconds);
}

// One column of such times, such as 9999-12-31, read in microseconds by ORC's own interface.
class FarTimes {
public:
  FarTimes(const orc::Reader& reader, std::uint64_t column)
      : name_(reader.getType().getFieldName(column)) {
    if (reader.getType().getSubtype(column)->getSubtypeCount() > 0)
      fail("has a nested time outside the years 1678 to 2261");
    orc::RowReaderOptions options;
    rows_ = reader.createRowReader(options.include(std::list{column}));
  }

  std::shared_ptr<arrow::Array> next(std::int64_t count) {
    arrow::TimestampBuilder built(type(), arrow::default_memory_pool());
    while (built.length() < count) {
      const auto batch = rows_->createRowBatch(static_cast<std::uint64_t>(count - built.length()));
      if (!rows_->next(*batch)) fail("ends before its rows do");
      auto& times = dynamic_cast<orc::TimestampVectorBatch&>(
          *dynamic_cast<orc::StructVectorBatch&>(*batch).fields[0]);
      for (std::uint64_t row = 0; row < times.numElements; ++row) {
        const bool is_null = times.hasNulls && times.notNull[row] == 0;
        check_arrow(is_null ? built.AppendNull() : built.Append(microseconds(times, row)),
                    fault_code);
      }
    }
    return checked(built.Finish(), fault_code);
  }

  static std::shared_ptr<arrow::DataType> type() {
    return arrow::timestamp(arrow::TimeUnit::MICRO);
  }

private:
  std::int64_t microseconds(orc::TimestampVectorBatch& times, std::uint64_t row) const {
    constexpr std::int64_t most_seconds = 300'000'000'000;
    if (times.data[row] > most_seconds || times.data[row] < -most_seconds)
      fail("has a date outside the years 1 to 9999");
    if (times.nanoseconds[row] % 1000 != 0)
      fail("has both nanoseconds and a time outside the years 1678 to 2261");
    return (times.data[row] * 1'000'000) + (times.nanoseconds[row] / 1000);
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw Error(fault_code, cat("The column '", name_, "' ", problem, ", so weir cannot read it."));
  }

  std::string name_;
  std::unique_ptr<orc::RowReader> rows_;
};

class OrcBatches final : public arrow::RecordBatchReader {
public:
  explicit OrcBatches(const std::string& path)
      : own_(orc::createReader(orc::readLocalFile(path), {})),
        file_(checked(arrow::adapters::orc::ORCFileReader::Open(
                          checked(arrow::io::ReadableFile::Open(path), fault_code),
                          arrow::default_memory_pool()),
                      fault_code)),
        schema_(checked(file_->ReadSchema(), fault_code)),
        unread_(file_->NumberOfRows()) {
    std::vector<std::string> others;
    for (int i = 0; i < schema_->num_fields(); ++i) {
      const auto column = static_cast<std::uint64_t>(i);
      if (!has_far_times(*own_, *own_->getType().getSubtype(column))) {
        others.push_back(schema_->field(i)->name());
        continue;
      }
      far_times_.try_emplace(i, *own_, column);
      schema_ =
          checked(schema_->SetField(i, schema_->field(i)->WithType(FarTimes::type())), fault_code);
    }

    // To Arrow, no names are all the columns.
    if (far_times_.empty()) others.clear();
    if (far_times_.empty() || !others.empty())
      batches_ = checked(file_->GetRecordBatchReader(batch_rows, others), fault_code);
  }

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    try {
      *batch = batches_ ? checked(batches_->Next(), fault_code) : nullptr;
      const std::int64_t rows = *batch ? (*batch)->num_rows() : std::min(unread_, batch_rows);
      if (!*batch && (batches_ || rows == 0)) return {};
      unread_ -= rows;

      arrow::ArrayVector columns = *batch ? (*batch)->columns() : arrow::ArrayVector();
      for (auto& [column, times] : far_times_)
        columns.insert(columns.begin() + column, times.next(rows));
      *batch = arrow::RecordBatch::Make(schema_, rows, columns);
      return {};
    } catch (...) {
      return arrow::Status::Invalid(current_error().message);
    }
  }

private:
  std::unique_ptr<orc::Reader> own_;
  std::unique_ptr<arrow::adapters::orc::ORCFileReader> file_;
  std::shared_ptr<arrow::Schema> schema_;
  std::int64_t unread_;
  Batches batches_;  // Of the columns that are not in `far_times_`, if there are any.
  std::map<int, FarTimes> far_times_;
};

class OrcFormat final : public BatchFormat {
public:
  explicit OrcFormat(std::string codec) : codec_(std::move(codec)) {}

  [[nodiscard]] std::string signature() const override { return "orc " + codec_; }

  [[nodiscard]] Batches read_batches(const File& file) const override {
    try {
      return std::make_shared<OrcBatches>(file.alias().string());
    } catch (const orc::ParseError& fault) {
      throw Error(fault_code, cat("It is not a valid ORC file: ", fault.what(), "."));
    }
  }

  void write_batches(const Batches& batches, const File& file) const override {
    arrow::adapters::orc::WriteOptions options;
    if (codec_ == "zlib") options.compression = arrow::Compression::GZIP;
    if (codec_ == "snappy") options.compression = arrow::Compression::SNAPPY;
    const auto stream =
        checked(arrow::io::FileOutputStream::Open(file.alias().string()), fault_code);
    const auto writer =
        checked(arrow::adapters::orc::ORCFileWriter::Open(stream.get(), options), fault_code);

    // The first batch gives the file its columns, so there must be one.
    auto batch = checked(arrow::RecordBatch::MakeEmpty(batches->schema()), fault_code);
    for (; batch; batch = checked(batches->Next(), fault_code))
      check_arrow(writer->Write(*batch), fault_code);
    check_arrow(writer->Close(), fault_code);
    check_arrow(stream->Close(), fault_code);
  }

private:
  std::string codec_;
};

}  // namespace

FormatPointer orc_format(std::string codec) {
  return std::make_shared<OrcFormat>(std::move(codec));
}

}  // namespace weir::connectors
