#include "connectors/formats/parquet.hpp"

#include <arrow/array/array_base.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <set>

#include "connectors/formats/parquet_file.hpp"
#include "connectors/rows/cells.hpp"
#include "connectors/rows/workers.hpp"
#include "core/terms.hpp"

// Uses Parquet's column writers and not its Arrow writer, which can make INT96 only from
// nanoseconds, and so cannot hold the 9999-12-31 that warehouses are full of.
namespace weir::connectors {
namespace {

constexpr std::int64_t row_group_bytes = 16 << 20;
constexpr std::int64_t row_group_rows = 1 << 20;

// Spark cannot read a decimal of up to 18 digits from bytes.
parquet::Type::type decimal_storage(const Column& column) {
  if (column.precision <= 9) return parquet::Type::INT32;
  return column.precision <= 18 ? parquet::Type::INT64 : parquet::Type::BYTE_ARRAY;
}

parquet::schema::NodePtr node_for(const Column& column) {
  using parquet::LogicalType;
  using parquet::Type;
  if (column.name.empty() || column.name.find_first_of(" \t\r\n,;{}()=") != std::string::npos) {
    throw Error("ParquetInvalidColumnName",
                cat("The column name '", column.name,
                    "' is invalid. A name cannot be empty, or hold white space or any of ,;{}()="),
                "rename it with an alias in the query, or with a mapping");
  }
  const auto node = [&](Type::type physical,
                        std::shared_ptr<const LogicalType> logical = LogicalType::None()) {
    return parquet::schema::PrimitiveNode::Make(column.name, parquet::Repetition::OPTIONAL,
                                                std::move(logical), physical);
  };
  if (column.is_day) return node(Type::INT32, LogicalType::Date());
  if (is_temporal(column.kind)) return node(Type::INT96);
  switch (column.kind) {
    case Kind::Boolean: return node(Type::BOOLEAN);
    case Kind::Int16: return node(Type::INT32, LogicalType::Int(16, true));
    case Kind::Int32: return node(Type::INT32, LogicalType::Int(32, true));
    case Kind::Int64: return node(Type::INT64, LogicalType::Int(64, true));
    case Kind::Single: return node(Type::FLOAT);
    case Kind::Double: return node(Type::DOUBLE);
    case Kind::Decimal:
      return node(decimal_storage(column), LogicalType::Decimal(column.precision, column.scale));
    case Kind::Bytes: return node(Type::BYTE_ARRAY);
    default: return node(Type::BYTE_ARRAY, LogicalType::String());
  }
}

parquet::Int96 to_int96(Ticks moment) {
  parquet::Int96 value{};
  const Ticks nanoseconds = moment % ticks_per_day * 100;
  std::memcpy(value.value.data(), &nanoseconds, sizeof nanoseconds);
  value.value[2] = static_cast<std::uint32_t>((moment / ticks_per_day) + julian_day_of_year_1);
  return value;
}

// Big-endian two's complement, as short as it can be.
std::string decimal_bytes(Int128 units) {
  std::string bytes;
  for (bool more = true; more;) {
    const auto byte = static_cast<char>(units & 0xFF);
    bytes.insert(0, 1, byte);
    units >>= 8;
    more = units != ((byte & 0x80) != 0 ? -1 : 0);
  }
  return bytes;
}

template <class Physical, class Convert>
void write_values(parquet::ColumnWriter* writer, const Batch::Values& column, std::int64_t rows,
                  Convert convert) {
  const auto size = static_cast<std::size_t>(rows);
  std::vector<std::int16_t> defined(size);
  const auto values = std::make_unique_for_overwrite<typename Physical::c_type[]>(size);
  std::size_t count = 0;
  for (std::size_t row = 0; row < size; ++row) {
    const Cell cell = column[static_cast<std::int64_t>(row)];
    if (is_null(cell)) continue;
    defined[row] = 1;
    values[count++] = static_cast<Physical::c_type>(convert(cell));
  }
  static_cast<parquet::TypedColumnWriter<Physical>*>(writer)->WriteBatch(rows, defined.data(),
                                                                         nullptr, values.get());
}

// The same, and quicker, for a column that Arrow holds as whole numbers.
template <class Physical, class Held, class Convert = std::identity>
void write_numbers(parquet::ColumnWriter* writer, const arrow::Array& array, Convert convert = {}) {
  const auto size = static_cast<std::size_t>(array.length());
  const Held* held = array.data()->GetValues<Held>(1);
  const bool has_nulls = array.null_count() > 0;

  std::vector<std::int16_t> defined(size, 1);
  const auto values = std::make_unique_for_overwrite<typename Physical::c_type[]>(size);
  for (std::size_t row = 0, count = 0; row < size; ++row) {
    if (has_nulls && array.IsNull(static_cast<std::int64_t>(row))) {
      defined[row] = 0;
    } else {
      values[count++] = static_cast<Physical::c_type>(convert(held[row]));
    }
  }
  static_cast<parquet::TypedColumnWriter<Physical>*>(writer)->WriteBatch(
      array.length(), defined.data(), nullptr, values.get());
}

template <class Physical>
void write_whole(parquet::ColumnWriter* writer, const arrow::Array& array, Kind kind) {
  if (kind == Kind::Decimal) return write_numbers<Physical, Int128>(writer, array);
  write_numbers<Physical, std::int64_t>(writer, array);
}

bool is_held_as_text(const Column& column) {
  return column.kind >= Kind::String && column.kind != Kind::Json;
}

class ParquetWriter final : public RowWriter {
public:
  ParquetWriter(Output& output, std::string codec, Reporter reporter)
      : output_(output), codec_(std::move(codec)), reporter_(std::move(reporter)) {}

  void begin(const Schema& schema) override {
    schema_ = schema;
    parquet::schema::NodeVector nodes;
    std::vector<std::size_t> texts;
    for (const Column& column : schema) {
      if (is_held_as_text(column)) texts.push_back(nodes.size());
      nodes.push_back(node_for(column));
    }
    file_ = std::make_unique<ParquetFile>(output_, codec_, nodes, texts);
  }

  bool write(const Batch& batch) override {
    if (schema_.empty()) throw Error("ParquetInvalidFile", "The rows have no columns to write.");
    for (std::size_t i = 0; i < schema_.size(); ++i) {
      if (schema_[i].kind == Kind::DateTimeOffset) check_offsets(batch, i);
      if (schema_[i].is_day) check_days(batch, i);
    }

    std::vector<ParquetFile::Chunk>& chunks = file_->chunks();
    share_out(schema_.size(), [&](std::size_t i) {
      write_column(chunks[i], schema_[i], batch.columns[i], batch.rows);
    });

    group_bytes_ += batch.bytes();
    group_rows_ += batch.rows;
    if (group_bytes_ >= row_group_bytes || group_rows_ >= row_group_rows) {
      file_->end_group(std::exchange(group_rows_, 0));
      group_bytes_ = 0;
    }
    return true;
  }

  void commit() override {
    file_->end_group(group_rows_);
    file_->close();
  }

private:
  // Parquet holds a time as the instant that it is.
  void check_offsets(const Batch& batch, std::size_t column) {
    for (std::int64_t row = 0; row < batch.rows && !lossy_.contains(column); ++row) {
      const Cell cell = batch.columns[column][row];
      if (is_null(cell) || std::get<Timestamp>(cell).offset_minutes == 0) continue;
      const std::string sample = sample_of(cell_text(cell, Kind::DateTimeOffset));
      const Cause cause{
          cat("Parquet holds times in UTC, and has no place for the offset of the value ", sample,
              " of '", schema_[column].name, "'."),
          cat("map the column to a String, convert it to UTC in the query, or set ",
              term::truncation, " to true in ", term::conversions),
          sample, batch.lines.empty() ? 0 : batch.lines[static_cast<std::size_t>(row)]};
      batch.report({Loss::OffsetDropped, cause}, reporter_);
      lossy_.insert(column);
    }
  }

  void check_days(const Batch& batch, std::size_t column) {
    const std::span ticks(batch.columns[column].array->data()->GetValues<Ticks>(1),
                          static_cast<std::size_t>(batch.rows));
    if (std::ranges::all_of(ticks, [](Ticks time) { return time % ticks_per_day == 0; })) return;

    for (std::int64_t row = 0; row < batch.rows && !lossy_.contains(column); ++row) {
      const Cell cell = batch.columns[column][row];
      if (is_null(cell) || std::get<Timestamp>(cell).ticks % ticks_per_day == 0) continue;
      const std::string sample = sample_of(cell_text(cell, Kind::DateTime));
      const Cause cause{
          cat("The value ", sample, " of '", schema_[column].name, "' has a time of day."),
          "map the column to a DateTime, or cast it to a date in the query", sample,
          batch.lines.empty() ? 0 : batch.lines[static_cast<std::size_t>(row)]};
      batch.report({Loss::TimeCut, cause}, reporter_);
      lossy_.insert(column);
    }
  }

  static void write_column(ParquetFile::Chunk& chunk, const Column& column,
                           const Batch::Values& values, std::int64_t rows) {
    const auto array = values.array->Slice(0, rows);
    if (is_held_as_text(column)) return chunk.write_texts(*array);

    parquet::ColumnWriter* writer = chunk.writer();
    const auto real = [](const Cell& cell) { return std::get<double>(cell); };
    std::deque<std::string> made;
    const auto bytes = [&](const Cell& cell) {
      if (column.kind == Kind::Decimal)
        return std::string_view(made.emplace_back(decimal_bytes(std::get<Decimal>(cell).units)));
      return std::string_view(made.emplace_back(cell_text(cell, column.kind)));
    };
    const auto moment = [&](const Cell& cell) {
      if (column.kind == Kind::TimeSpan) return to_int96(unix_epoch + std::get<std::int64_t>(cell));
      return to_int96(std::get<Timestamp>(cell).utc());
    };
    const auto day = [](Ticks time) {
      return (time / ticks_per_day) - (unix_epoch / ticks_per_day);
    };

    if (column.is_day) return write_numbers<parquet::Int32Type, Ticks>(writer, *array, day);
    switch (writer->type()) {
      case parquet::Type::BOOLEAN:
        return write_values<parquet::BooleanType>(
            writer, values, rows, [](const Cell& cell) { return std::get<bool>(cell); });
      case parquet::Type::INT32:
        return write_whole<parquet::Int32Type>(writer, *array, column.kind);
      case parquet::Type::INT64:
        return write_whole<parquet::Int64Type>(writer, *array, column.kind);
      case parquet::Type::FLOAT:
        return write_values<parquet::FloatType>(writer, values, rows, real);
      case parquet::Type::DOUBLE:
        return write_values<parquet::DoubleType>(writer, values, rows, real);
      case parquet::Type::BYTE_ARRAY:
        return write_values<parquet::ByteArrayType>(writer, values, rows, bytes);
      default: write_values<parquet::Int96Type>(writer, values, rows, moment);
    }
  }

  Output& output_;
  std::string codec_;
  Reporter reporter_;
  Schema schema_;
  std::set<std::size_t> lossy_;  // Columns whose loss has been allowed.
  std::unique_ptr<ParquetFile> file_;
  std::int64_t group_rows_ = 0;
  std::int64_t group_bytes_ = 0;
};

}  // namespace

std::unique_ptr<RowWriter> make_parquet_writer(Output& output, const std::string& codec,
                                               Reporter reporter) {
  return std::make_unique<ParquetWriter>(output, codec, std::move(reporter));
}

}  // namespace weir::connectors
