#include <arrow/memory_pool.h>
#include <arrow/util/float16.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "connectors/formats/parquet.hpp"
#include "connectors/rows/workers.hpp"
#include "core/encoding.hpp"
#include "core/unicode.hpp"

namespace weir::connectors {
namespace {

using parquet::LogicalType;

[[noreturn]] void not_supported(const std::string& name, std::string_view type) {
  throw Error("ParquetNotSupportedType",
              cat("The column '", name, "' is of type ", type, ", which Copy does not support."));
}

// Turns the stored values of one column into cells.
class Decoder {
public:
  explicit Decoder(const parquet::ColumnDescriptor& stored)
      : column{stored.name()}, stored_(stored), logical_(*stored.logical_type()) {
    column.kind = choose_kind();
    if (!logical_.is_time() && !logical_.is_timestamp()) return;
    const auto unit = logical_.is_time()
                          ? static_cast<const parquet::TimeLogicalType&>(logical_).time_unit()
                          : static_cast<const parquet::TimestampLogicalType&>(logical_).time_unit();
    nanoseconds_ = unit == LogicalType::TimeUnit::MILLIS   ? 1'000'000
                   : unit == LogicalType::TimeUnit::MICROS ? 1000
                                                           : 1;
  }

  Batch::Values read(parquet::ColumnReader& reader, std::int64_t rows) {
    switch (stored_.physical_type()) {
      case parquet::Type::BOOLEAN: return read_as<parquet::BooleanType>(reader, rows);
      case parquet::Type::INT32: return read_as<parquet::Int32Type>(reader, rows);
      case parquet::Type::INT64: return read_as<parquet::Int64Type>(reader, rows);
      case parquet::Type::INT96: return read_as<parquet::Int96Type>(reader, rows);
      case parquet::Type::FLOAT: return read_as<parquet::FloatType>(reader, rows);
      case parquet::Type::DOUBLE: return read_as<parquet::DoubleType>(reader, rows);
      case parquet::Type::BYTE_ARRAY: return read_as<parquet::ByteArrayType>(reader, rows);
      default: return read_as<parquet::FLBAType>(reader, rows);
    }
  }

  Column column;
  bool dropped_nanoseconds = false;

private:
  Kind choose_kind() {
    if (logical_.is_decimal()) {
      column.precision = stored_.type_precision();
      column.scale = stored_.type_scale();
      if (column.precision > max_decimal_digits) not_supported(column.name, logical_.ToString());
      return Kind::Decimal;
    }
    if (logical_.is_int()) {
      const auto& integer = static_cast<const parquet::IntLogicalType&>(logical_);
      unsigned_ = !integer.is_signed();
      const int bits = integer.bit_width() + (unsigned_ ? 1 : 0);
      column.precision = 20;
      column.scale = 0;
      return bits <= 16   ? Kind::Int16
             : bits <= 32 ? Kind::Int32
             : bits <= 64 ? Kind::Int64
                          : Kind::Decimal;
    }
    if (logical_.is_date() || logical_.is_timestamp()) return Kind::DateTime;
    if (logical_.is_time()) return Kind::TimeSpan;
    if (logical_.is_UUID()) return Kind::Guid;
    if (logical_.is_string() || logical_.is_enum() || logical_.is_JSON()) return Kind::String;
    if (logical_.is_float16()) return Kind::Single;
    // Any other is read as it is stored. In the order of parquet::Type.
    static constexpr std::array kinds = {Kind::Boolean, Kind::Int32,  Kind::Int64, Kind::DateTime,
                                         Kind::Single,  Kind::Double, Kind::Bytes, Kind::Bytes};
    return kinds.at(static_cast<std::size_t>(stored_.physical_type()));
  }

  template <class Physical>
  Batch::Values read_as(parquet::ColumnReader& reader, std::int64_t rows) {
    std::vector<std::int16_t> defined(static_cast<std::size_t>(rows), 1);
    const auto values = std::make_unique_for_overwrite<typename Physical::c_type[]>(defined.size());
    ColumnBuilder builder(column);
    // One call reads no further than the end of a page.
    for (std::int64_t left = rows; left > 0;) {
      std::int64_t value_count = 0;
      const std::int64_t count =
          static_cast<parquet::TypedColumnReader<Physical>&>(reader).ReadBatch(
              left, defined.data(), nullptr, values.get(), &value_count);
      if (count <= 0)
        throw Error("ParquetInvalidFile",
                    cat("The column '", column.name, "' ends before its rows do."));
      for (std::size_t row = 0, next = 0; row < static_cast<std::size_t>(count); ++row) {
        if (defined[row] == 0) {
          builder.add({});
        } else {
          add(builder, values[next++]);
        }
      }
      left -= count;
    }
    Batch::Values whole = builder.finish();
    if (column.kind == Kind::String) check_text(whole.texts(), rows);
    return whole;
  }

  template <class Stored>
  void add(ColumnBuilder& builder, const Stored& value) {
    if constexpr (std::is_same_v<Stored, parquet::ByteArray>) {
      if (column.kind == Kind::String)
        return builder.add_bytes({reinterpret_cast<const char*>(value.ptr), value.len});
    }
    builder.add(cell(value));
  }

  // All are sound if they are so end to end, and none starts within a character.
  void check_text(const Batch::Values::Texts& texts, std::int64_t rows) const {
    const std::string_view all(texts.bytes, static_cast<std::size_t>(texts.offsets[rows]));
    const auto splits_a_character = [&](std::int32_t start) {
      return start < std::ssize(all) && (texts.bytes[start] & 0xC0) == 0x80;
    };
    if (find_invalid_utf8(all) == all.npos &&
        std::none_of(texts.offsets, texts.offsets + rows, splits_a_character))
      return;
    throw Error("ParquetInvalidFile",
                cat("The column '", column.name, "' has text that is not UTF-8."));
  }

  static Cell cell(bool flag) { return flag; }
  static Cell cell(double number) { return number; }
  static Cell cell(float number) { return double{number}; }
  Cell cell(std::int32_t number) {
    return integer_cell(unsigned_ ? Int128{static_cast<std::uint32_t>(number)} : number);
  }
  Cell cell(std::int64_t number) {
    return integer_cell(unsigned_ ? Int128{static_cast<std::uint64_t>(number)} : number);
  }
  Cell cell(const parquet::ByteArray& bytes) {
    return bytes_cell({reinterpret_cast<const char*>(bytes.ptr), bytes.len});
  }
  Cell cell(const parquet::FixedLenByteArray& bytes) {
    return bytes_cell({reinterpret_cast<const char*>(bytes.ptr),
                       static_cast<std::size_t>(stored_.type_length())});
  }

  Cell cell(const parquet::Int96& stored) {
    std::int64_t nanoseconds = 0;
    std::memcpy(&nanoseconds, stored.value.data(), sizeof nanoseconds);
    return moment((Int128{stored.value[2] - julian_day_of_year_1} * ticks_per_day) +
                  to_ticks(nanoseconds));
  }

  Int128 to_ticks(Int128 nanoseconds) {
    const Int128 rest = ((nanoseconds % 100) + 100) % 100;
    dropped_nanoseconds = dropped_nanoseconds || rest != 0;
    return (nanoseconds - rest) / 100;
  }

  [[nodiscard]] Cell moment(Int128 ticks) const {
    if (ticks < 0 || ticks > max_ticks) {
      throw Error("ParquetInvalidFile",
                  cat("The column '", column.name, "' has a date outside the years 1 to 9999."));
    }
    return Timestamp{static_cast<Ticks>(ticks)};
  }

  Cell integer_cell(Int128 number) {
    if (column.kind == Kind::Decimal) return Decimal{number, column.scale};
    if (column.kind == Kind::TimeSpan) return static_cast<Ticks>(to_ticks(number * nanoseconds_));
    if (column.kind != Kind::DateTime) return static_cast<std::int64_t>(number);
    return moment(unix_epoch +
                  (logical_.is_date() ? number * ticks_per_day : to_ticks(number * nanoseconds_)));
  }

  Cell bytes_cell(std::string_view bytes) {
    if (column.kind == Kind::Decimal) {
      unsigned __int128 bits =
          !bytes.empty() && !is_ascii(bytes[0]) ? ~static_cast<unsigned __int128>(0) : 0;
      for (const char byte : bytes) bits = (bits << 8U) | static_cast<unsigned char>(byte);
      const Decimal number{static_cast<Int128>(bits), column.scale};
      if (!number.fits(max_decimal_digits))
        throw Error("ParquetInvalidFile",
                    cat("The column '", column.name, "' has a number of over 38 digits."));
      return number;
    }
    if (column.kind == Kind::Single) {
      const auto* half = reinterpret_cast<const std::uint8_t*>(bytes.data());
      return arrow::util::Float16::FromLittleEndian(half).ToDouble();
    }
    if (column.kind == Kind::Guid) return std::string_view(text_ = guid_text(bytes));
    return bytes;
  }

  const parquet::ColumnDescriptor& stored_;
  const LogicalType& logical_;
  bool unsigned_ = false;
  std::int64_t nanoseconds_ = 1;  // In one of its units.
  std::string text_;
};

bool read_group(parquet::RowGroupReader& group, std::vector<Decoder>& decoders, RowSink& sink) {
  std::vector<std::shared_ptr<parquet::ColumnReader>> readers;
  for (std::size_t i = 0; i < decoders.size(); ++i)
    readers.push_back(group.Column(static_cast<int>(i)));
  const std::int64_t rows = group.metadata()->num_rows();
  const std::int64_t row_bytes =
      (group.metadata()->total_byte_size() / std::max<std::int64_t>(rows, 1)) + 1;
  const std::int64_t step =
      std::min(std::clamp<std::int64_t>((2 << 20) / row_bytes, 1, 8192), sink.row_limit());
  for (std::int64_t done = 0; done < rows; done += step) {
    Batch batch{.rows = std::min(step, rows - done)};
    batch.columns.resize(decoders.size());
    share_out(decoders.size(),
              [&](std::size_t i) { batch.columns[i] = decoders[i].read(*readers[i], batch.rows); });
    for (std::size_t i = 0; i < decoders.size(); ++i) {
      if (!std::exchange(decoders[i].dropped_nanoseconds, false)) continue;
      batch.flaws.push_back({Loss::TimeCut,
                             {cat("The column '", decoders[i].column.name,
                                  "' has times in nanoseconds, and ADF's finest unit is 100 ns."),
                              "have the file written in a coarser unit, or copy it as Binary"},
                             i});
    }
    if (!sink.write(batch)) return false;
  }
  return true;
}

}  // namespace

void read_parquet(const File& file, RowSink& sink) {
  try {
    parquet::ReaderProperties properties(arrow::system_memory_pool());
    properties.enable_buffered_stream();
    properties.set_buffer_size(256 << 10);
    properties.set_page_checksum_verification(true);
    const auto reader = parquet::ParquetFileReader::OpenFile(file.alias(), false, properties);
    const auto metadata = reader->metadata();
    const parquet::SchemaDescriptor& stored = *metadata->schema();
    std::vector<Decoder> decoders;
    Schema schema;
    for (int i = 0; i < stored.num_columns(); ++i) {
      const parquet::schema::Node& root = *stored.GetColumnRoot(i);
      if (root.is_group() || root.is_repeated()) not_supported(root.name(), "LIST, MAP or STRUCT");
      schema.push_back(decoders.emplace_back(*stored.Column(i)).column);
    }
    sink.begin(schema);
    for (int group = 0; group < metadata->num_row_groups() &&
                        read_group(*reader->RowGroup(group), decoders, sink);)
      ++group;
  } catch (const parquet::ParquetException& fault) {
    throw Error("ParquetInvalidFile", cat("It is not a valid Parquet file: ", fault.what()));
  }
}

}  // namespace weir::connectors
