#include "connectors/rows/arrow_spool.hpp"

#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/compute/cast.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/iterator.h>

#include <cstdlib>

#include "connectors/rows/arrow_values.hpp"
#include "connectors/rows/cells.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace weir::connectors {
namespace {

using ArrayPointer = std::shared_ptr<arrow::Array>;

constexpr const char* fault_code = "FileError";

class ArrowSpool final : public RowWriter {
public:
  ArrowSpool(bool has_times_as_text, Reporter reporter, TakeBatches take)
      : has_times_as_text_(has_times_as_text),
        reporter_(std::move(reporter)),
        take_(std::move(take)) {}

  void begin(const Schema& schema) override {
    arrow::FieldVector fields;
    for (const Column& column : schema) {
      Column& kept = columns_.emplace_back(column).column;
      if (is_written_as_text(column)) kept.kind = Kind::String;
      fields.push_back(arrow::field(kept.name, ColumnBuilder(kept).finish().array->type()));
    }
    spooled_ = arrow::schema(fields);
    const auto stream =
        checked(arrow::io::FileOutputStream::Open(file_.alias().string()), fault_code);
    writer_ = checked(arrow::ipc::MakeStreamWriter(stream, spooled_), fault_code);
  }

  bool write(const Batch& batch) override {
    arrow::ArrayVector arrays;
    for (std::size_t i = 0; i < columns_.size(); ++i)
      arrays.push_back(columns_[i].spooled(batch.columns[i], batch.rows));
    check_arrow(writer_->WriteRecordBatch(*arrow::RecordBatch::Make(spooled_, batch.rows, arrays)),
                fault_code);
    return true;
  }

  void commit() override {
    check_arrow(writer_->Close(), fault_code);
    arrow::FieldVector fields;
    for (const Kept& kept : columns_) {
      kept.report_losses(reporter_);
      fields.push_back(arrow::field(kept.column.name, kept.type()));
    }

    const auto schema = arrow::schema(fields);
    const auto spool =
        checked(arrow::ipc::RecordBatchStreamReader::Open(
                    checked(arrow::io::ReadableFile::Open(file_.alias().string()), fault_code)),
                fault_code);
    const auto next = [&]() -> arrow::Result<std::shared_ptr<arrow::RecordBatch>> {
      ARROW_ASSIGN_OR_RAISE(auto batch, spool->Next());
      if (!batch) return batch;
      arrow::ArrayVector arrays = batch->columns();
      for (std::size_t i = 0; i < arrays.size(); ++i) {
        ARROW_ASSIGN_OR_RAISE(arrays[i], columns_[i].finished(*arrays[i]));
      }
      return arrow::RecordBatch::Make(schema, batch->num_rows(), arrays);
    };
    take_(checked(
        arrow::RecordBatchReader::MakeFromIterator(arrow::MakeFunctionIterator(next), schema),
        fault_code));
  }

private:
  struct Kept {
    ArrayPointer spooled(const Batch::Values& values, std::int64_t rows) {
      if (column.kind == Kind::DateTime) look_at_times(values, rows);
      if (values.kind == column.kind) return values.array->Slice(0, rows);
      ColumnBuilder built(column);
      for (std::int64_t row = 0; row < rows; ++row) {
        const Cell cell = values[row];
        is_null(cell) ? built.add(cell) : built.add_bytes(cell_text(cell, values.kind));
      }
      return built.finish().array;
    }

    void look_at_times(const Batch::Values& values, std::int64_t rows) {
      constexpr Ticks reach_of_nanoseconds = INT64_MAX / 100;
      for (std::int64_t row = 0; row < rows; ++row) {
        if (is_null(values[row])) continue;
        const Ticks ticks = std::get<Timestamp>(values[row]).ticks;
        is_far = is_far || std::abs(ticks - unix_epoch) > reach_of_nanoseconds;
        has_seventh_digit = has_seventh_digit || ticks % 10 != 0;
        has_time_of_day = has_time_of_day || ticks % ticks_per_day != 0;
      }
    }

    void report_losses(const Reporter& reporter) const {
      const char* problem = nullptr;
      if (is_far && has_seventh_digit)
        problem = "both a seventh digit of a second and a time outside the years 1678 to 2261";
      if (column.is_day && has_time_of_day) problem = "a time of day, and is mapped to a Date";
      if (!problem) return;
      reporter.lose(Loss::TimeCut, {cat("The column '", column.name, "' has ", problem, "."),
                                    "map it to a String, or cast it in the query"});
    }

    [[nodiscard]] bool is_date() const {
      return column.is_day || (iequals(column.sql_type, "date") && !has_time_of_day);
    }

    [[nodiscard]] std::shared_ptr<arrow::DataType> type() const {
      switch (column.kind) {
        case Kind::Boolean: return arrow::boolean();
        case Kind::Int16:
        case Kind::Int32: return arrow::int32();
        case Kind::Int64: return arrow::int64();
        case Kind::Single: return arrow::float32();
        case Kind::Double: return arrow::float64();
        case Kind::Decimal: return arrow::decimal128(column.precision, column.scale);
        case Kind::Bytes: return arrow::binary();
        case Kind::DateTime:
          if (is_date()) return arrow::date32();
          return arrow::timestamp(is_far ? arrow::TimeUnit::MICRO : arrow::TimeUnit::NANO);
        default: return arrow::utf8();
      }
    }

    // Ticks since the year 1, in the column's unit since 1970.
    [[nodiscard]] std::int64_t counted_anew(Ticks ticks) const {
      if (is_date()) return (ticks / ticks_per_day) - (unix_epoch / ticks_per_day);
      return is_far ? (ticks / 10) - (unix_epoch / 10) : (ticks - unix_epoch) * 100;
    }

    [[nodiscard]] arrow::Result<ArrayPointer> finished(const arrow::Array& array) const {
      if (column.kind != Kind::DateTime) return arrow::compute::Cast(array, type());
      arrow::Int64Builder built;
      for (const auto ticks : static_cast<const arrow::Int64Array&>(array))
        ARROW_RETURN_NOT_OK(ticks ? built.Append(counted_anew(*ticks)) : built.AppendNull());
      ARROW_ASSIGN_OR_RAISE(ArrayPointer counts, built.Finish());
      if (is_date()) {
        ARROW_ASSIGN_OR_RAISE(counts, arrow::compute::Cast(*counts, arrow::int32()));
      }
      return counts->View(type());
    }

    Column column;
    bool is_far = false;
    bool has_seventh_digit = false;
    bool has_time_of_day = false;
  };

  [[nodiscard]] bool is_written_as_text(const Column& column) const {
    if (column.kind == Kind::DateTime) return has_times_as_text_ && !column.is_day;
    return column.kind > Kind::DateTime && column.kind != Kind::Bytes;
  }

  bool has_times_as_text_;
  Reporter reporter_;
  TakeBatches take_;
  std::vector<Kept> columns_;
  File file_ = scratch_file();
  std::shared_ptr<arrow::Schema> spooled_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace

std::unique_ptr<RowWriter> spool_as_arrow(bool has_times_as_text, Reporter reporter,
                                          TakeBatches take) {
  return std::make_unique<ArrowSpool>(has_times_as_text, std::move(reporter), std::move(take));
}

}  // namespace weir::connectors
