#include "connectors/rows/batch.hpp"

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "connectors/rows/cells.hpp"
#include "core/text.hpp"

namespace weir::connectors {
namespace {

constexpr std::int64_t batch_rows = 16'384;
constexpr std::size_t batch_bytes = 2 << 20;

// A DateTimeOffset, as the 16 bytes that Arrow holds.
struct LocalTime {
  Ticks ticks;
  std::int64_t offset_minutes;
};

std::shared_ptr<arrow::DataType> arrow_type(Kind kind, int precision, int scale) {
  if (is_float(kind)) return arrow::float64();
  switch (kind) {
    case Kind::Boolean: return arrow::boolean();
    case Kind::Decimal: return arrow::decimal128(precision, scale);
    case Kind::DateTimeOffset: return arrow::fixed_size_binary(sizeof(LocalTime));
    case Kind::Bytes: return arrow::binary();
    default: return kind >= Kind::String ? arrow::utf8() : arrow::int64();
  }
}

// Leaves as much room as there was, since the next batch is likely to need it.
template <class Container>
Container take(Container& full) {
  Container next;
  next.reserve(full.size() + (full.size() / 8));
  return std::exchange(full, std::move(next));
}

// What is added is left unwritten.
void make_room(std::string& bytes, std::size_t size) {
  bytes.resize_and_overwrite(size, [&](char* /*start*/, std::size_t /*room*/) { return size; });
}

[[noreturn]] void throw_too_large() {
  throw Error("RowTooLarge", "A row has more than 2 GB in one column.");
}

template <class T>
T wide_value(const arrow::ArrayData& data, std::int64_t row) {
  T value;
  std::memcpy(&value, data.buffers[1]->data() + ((data.offset + row) * 16), sizeof value);
  return value;
}

}  // namespace

Cell Batch::Values::operator[](std::int64_t row) const {
  const arrow::ArrayData& data = *array->data();
  const auto bit = static_cast<std::uint64_t>(data.offset + row);
  if (data.buffers[0] && !arrow::bit_util::GetBit(data.buffers[0]->data(), bit)) return {};
  if (kind >= Kind::String) {
    const auto* offsets = data.GetValues<std::int32_t>(1) + row;
    return std::string_view(data.GetValues<char>(2, offsets[0]),
                            static_cast<std::size_t>(offsets[1] - offsets[0]));
  }
  if (is_float(kind)) return data.GetValues<double>(1)[row];
  switch (kind) {
    case Kind::Boolean: return arrow::bit_util::GetBit(data.buffers[1]->data(), bit);
    case Kind::Decimal: return Decimal{wide_value<Int128>(data, row), scale};
    case Kind::DateTime: return Timestamp{data.GetValues<std::int64_t>(1)[row]};
    case Kind::DateTimeOffset: {
      const auto time = wide_value<LocalTime>(data, row);
      return Timestamp{time.ticks, Timestamp::Zone::Offset, static_cast<int>(time.offset_minutes)};
    }
    default: return data.GetValues<std::int64_t>(1)[row];
  }
}

Batch::Values::Texts Batch::Values::texts() const {
  const arrow::ArrayData& data = *array->data();
  return {data.GetValues<char>(2, 0), data.GetValues<std::int32_t>(1)};
}

std::int64_t Batch::bytes() const {
  std::int64_t total = 0;
  for (const Values& column : columns) {
    const auto* offsets = column.array->data()->GetValues<std::int32_t>(1);
    total += column.kind >= Kind::String && rows > 0 ? offsets[rows] - offsets[0] : rows * 8;
  }
  return total;
}

Error in_file(Error fault, const std::string& file) {
  if (!fault.where.file.empty() || fault.code == "Cancelled" || fault.names_data_file) return fault;

  if (!file.empty()) {
    const std::string line = fault.where.line > 0 ? cat(", line ", fault.where.line) : "";
    fault.message = cat("In '", file, "'", line, fault.names_column ? ", " : ": ", fault.message);
    fault.names_data_file = true;
  }
  fault.where = {};
  return fault;
}

Error in_column(Error fault, std::size_t number) {
  fault.message = cat("column ", number, ": ", fault.message);
  fault.names_column = true;
  return fault;
}

Error Batch::placed(Error fault, std::int64_t row) const {
  fault.where = {.line = lines.empty() ? 0 : lines[static_cast<std::size_t>(row)]};
  return in_file(std::move(fault), file);
}

void Batch::report(const Flaw& flaw, const Reporter& reporter) const {
  if (!reporter.allows(flaw.loss)) throw in_file(reporter.refusal(flaw.loss, flaw.cause), file);
  reporter.about_file(file).lose(flaw.loss, flaw.cause);
}

void Batch::report_flaws(const Reporter& reporter) const {
  for (const Flaw& flaw : flaws) report(flaw, reporter);
}

std::string Batch::row_text(std::int64_t row) const {
  std::vector<std::string> values;
  for (const Values& column : columns)
    values.push_back(enclose(cell_text(column[row], column.kind), '"', '"'));
  return join(values, ",");
}

Batch Batch::slice(std::int64_t first, std::int64_t count) const {
  Batch part{columns, count, file};
  for (Values& column : part.columns) column.array = column.array->Slice(first, count);
  if (!lines.empty()) part.lines.assign(lines.begin() + first, lines.begin() + first + count);
  return part;
}

ColumnBuilder::ColumnBuilder(const Column& column)
    : kind_(column.kind), precision_(column.precision), scale_(column.scale) {}

// Until a column has a null, it needs no bitmap.
inline void ColumnBuilder::mark_present(bool is_present) {
  if (!is_present || nulls_ > 0) extend_bitmap(is_present);
  ++rows_;
}

void ColumnBuilder::extend_bitmap(bool is_present) {
  const auto row = static_cast<std::size_t>(rows_);
  is_present_.resize((row / 8) + 1, 0xFF);
  if (is_present) return;
  is_present_.back() &= static_cast<std::uint8_t>(~(1U << (row % 8)));
  ++nulls_;
}

inline void ColumnBuilder::append(const void* bytes, std::size_t size) {
  if (size > bytes_.size() - used_) [[unlikely]]
    make_room(bytes_, std::max(used_ + size, 2 * used_));
  if (size > 0) std::memcpy(bytes_.data() + used_, bytes, size);
  used_ += size;
}

template <class T>
void ColumnBuilder::add_fixed(const T& value) {
  append(&value, sizeof value);
}

void ColumnBuilder::add_bytes(std::string_view bytes) {
  if (used_ + bytes.size() > INT32_MAX) [[unlikely]]
    throw_too_large();
  mark_present(true);
  append(bytes.data(), bytes.size());
  offsets_.push_back(static_cast<std::int32_t>(used_));
}

void ColumnBuilder::add_numbers(std::span<const std::int64_t> numbers) {
  for (std::size_t i = 0; i < numbers.size() && nulls_ > 0; ++i) mark_present(true);
  if (nulls_ == 0) rows_ += std::ssize(numbers);

  if (kind_ != Kind::Decimal) return append(numbers.data(), numbers.size_bytes());
  for (const std::int64_t units : numbers) add_fixed(Int128{units});
}

std::size_t ColumnBuilder::add_texts(const TextRows& rows, std::size_t column, std::size_t width) {
  // A copy of a fixed size is a single instruction.
  constexpr std::size_t step = 32;
  static_assert(step <= TextRows::slack);
  const auto count = static_cast<std::size_t>(rows.count);
  const TextRows::Field* fields = rows.fields + column;

  std::size_t total = 0;
  bool has_null = nulls_ > 0;
  for (std::size_t row = 0; row < count; ++row) {
    const std::int32_t size = fields[row * width].size;
    total += static_cast<std::size_t>(std::max(size, 0));
    has_null |= size < 0;
  }
  if (used_ + total > INT32_MAX) throw_too_large();
  if (total + step > bytes_.size() - used_)
    make_room(bytes_, std::max(used_ + total + step, 2 * used_));

  offsets_.resize(offsets_.size() + count);
  std::int32_t* offsets = offsets_.data() + offsets_.size() - count;
  char* const bytes = bytes_.data();
  std::size_t used = used_;
  for (std::size_t row = 0; row < count; ++row) {
    const auto [start, given] = fields[row * width];
    const auto size = static_cast<std::size_t>(std::max(given, 0));
    size <= step ? std::memcpy(bytes + used, rows.text + start, step)
                 : std::memcpy(bytes + used, rows.text + start, size);
    offsets[row] = static_cast<std::int32_t>(used += size);
  }
  used_ = used;

  for (std::size_t row = 0; row < count && has_null; ++row)
    mark_present(fields[row * width].size >= 0);
  if (!has_null) rows_ += rows.count;
  return total;
}

void ColumnBuilder::add(const Cell& cell) {
  const bool is_present = !is_null(cell);
  if (kind_ >= Kind::String && is_present) return add_bytes(std::get<std::string_view>(cell));
  const auto bit = static_cast<std::uint8_t>(1U << (rows_ & 7));
  mark_present(is_present);
  if (kind_ >= Kind::String) return offsets_.push_back(static_cast<std::int32_t>(used_));
  switch (kind_) {
    case Kind::Boolean:
      if (bit == 1) add_fixed('\0');
      if (is_present && std::get<bool>(cell))
        bytes_[used_ - 1] = static_cast<char>(bytes_[used_ - 1] | bit);
      return;
    case Kind::Single:
    case Kind::Double: return add_fixed(is_present ? std::get<double>(cell) : 0.0);
    case Kind::Decimal: return add_fixed(is_present ? std::get<Decimal>(cell).units : 0);
    case Kind::DateTime: return add_fixed(is_present ? std::get<Timestamp>(cell).ticks : 0);
    case Kind::DateTimeOffset: {
      const Timestamp time = is_present ? std::get<Timestamp>(cell) : Timestamp();
      return add_fixed(LocalTime{time.ticks, time.offset_minutes});
    }
    default: return add_fixed(is_present ? std::get<std::int64_t>(cell) : 0);
  }
}

Batch::Values ColumnBuilder::finish() {
  arrow::BufferVector buffers = {arrow::Buffer::FromVector(take(is_present_))};
  if (nulls_ == 0) buffers[0] = nullptr;
  if (kind_ >= Kind::String) {
    buffers.push_back(arrow::Buffer::FromVector(take(offsets_)));
    offsets_.push_back(0);
  }
  // Enough to be on the heap, and so aligned for any value.
  bytes_.reserve(32);
  bytes_.resize(std::exchange(used_, 0));
  buffers.push_back(arrow::Buffer::FromString(take(bytes_)));
  make_room(bytes_, bytes_.capacity());
  return {kind_, scale_,
          arrow::MakeArray(arrow::ArrayData::Make(arrow_type(kind_, precision_, scale_),
                                                  std::exchange(rows_, 0), std::move(buffers),
                                                  std::exchange(nulls_, 0)))};
}

Batcher::Batcher(const Schema& schema, RowSink& sink)
    : sink_(sink), columns_(schema.begin(), schema.end()) {
  sink.begin(schema);
  most_rows_ = std::min(batch_rows, sink.row_limit());
}

void Batcher::add(const Cell& cell) {
  columns_[next_++].add(cell);
  const auto* text = std::get_if<std::string_view>(&cell);
  bytes_ += 8 + (text ? text->size() : 0);
}

[[gnu::flatten]] void Batcher::add_bytes(std::string_view bytes) {
  columns_[next_++].add_bytes(bytes);
  bytes_ += 8 + bytes.size();
}

void Batcher::note(Flaw flaw) {
  flaw.column = next_;
  if (!std::ranges::contains(flaws_, next_, &Flaw::column)) flaws_.push_back(std::move(flaw));
}

bool Batcher::end_row(std::uint32_t line) {
  lines_.push_back(line);
  next_ = 0;
  return ++rows_ < most_rows_ && bytes_ < batch_bytes ? wanted_ : flush();
}

bool Batcher::add_rows(const TextRows& rows, std::uint32_t first_line) {
  const auto count = static_cast<std::size_t>(rows.count);
  for (std::size_t i = 0; i < columns_.size(); ++i)
    bytes_ += (8 * count) + columns_[i].add_texts(rows, i, columns_.size());
  lines_.resize(lines_.size() + count);
  std::iota(lines_.end() - rows.count, lines_.end(), first_line);

  rows_ += rows.count;
  return rows_ < most_rows_ && bytes_ < batch_bytes ? wanted_ : flush();
}

bool Batcher::flush() {
  Batch batch{.rows = std::exchange(rows_, 0),
              .lines = std::exchange(lines_, {}),
              .flaws = std::exchange(flaws_, {})};
  for (ColumnBuilder& column : columns_) batch.columns.push_back(column.finish());
  bytes_ = 0;
  if (wanted_ && batch.rows > 0) wanted_ = sink_.write(batch);
  return wanted_;
}

}  // namespace weir::connectors
