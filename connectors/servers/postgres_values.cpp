#include "connectors/servers/postgres_values.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "connectors/rows/cells.hpp"
#include "core/encoding.hpp"
#include "core/text.hpp"

namespace weir::connectors {
namespace {

struct KnownType {
  unsigned oid;
  const char* name;
  Kind kind;
};

constexpr unsigned date_oid = 1082;
constexpr unsigned jsonb_oid = 3802;
// The first of each kind is the one that parameters are sent as.
constexpr KnownType known_types[] = {
    {16, "boolean", Kind::Boolean},     {21, "smallint", Kind::Int16},
    {23, "integer", Kind::Int32},       {20, "bigint", Kind::Int64},
    {700, "real", Kind::Single},        {701, "double precision", Kind::Double},
    {1700, "numeric", Kind::Decimal},   {1114, "timestamp", Kind::DateTime},
    {date_oid, "date", Kind::DateTime}, {1184, "timestamptz", Kind::DateTimeOffset},
    {1083, "time", Kind::TimeSpan},     {2950, "uuid", Kind::Guid},
    {17, "bytea", Kind::Bytes},         {25, "text", Kind::String},
    {1043, "varchar", Kind::String},    {1042, "char", Kind::String},
    {19, "name", Kind::String},         {114, "json", Kind::String},
    {jsonb_oid, "jsonb", Kind::String},
};

constexpr Ticks year_2000 = unix_epoch + (10'957 * ticks_per_day);

// Takes it off the front.
template <class Number>
Number take(std::string_view& bytes) {
  if (bytes.size() < sizeof(Number))
    throw Error("InternalError", "PostgreSQL sent a row that is cut short.");
  Number number{};
  std::memcpy(&number, bytes.data(), sizeof number);
  bytes.remove_prefix(sizeof number);
  return std::endian::native == std::endian::little ? std::byteswap(number) : number;
}

void append_escaped(std::string& out, std::string_view text) {
  for (const char c : text) {
    const char escape = c == '\\' ? c : c == '\t' ? 't' : c == '\n' ? 'n' : c == '\r' ? 'r' : '\0';
    if (escape != '\0') out += '\\';
    out += escape != '\0' ? escape : c;
  }
}

}  // namespace

Column postgres_column(std::string name, unsigned type, int modifier) {
  const auto* known = std::ranges::find(known_types, type, &KnownType::oid);
  if (known == std::end(known_types)) return {std::move(name)};
  Column column{.name = std::move(name), .kind = known->kind, .sql_type = known->name};
  if (is_temporal(column.kind)) column.scale = modifier < 0 ? 6 : modifier;
  column.is_padded = column.sql_type == "char";
  if (column.sql_type == "varchar") column.length = std::max(modifier - 4, 0);
  if (column.kind != Kind::Decimal || modifier < 4) return column;
  // The scale has eleven bits, one of them a sign.
  const auto bits = static_cast<unsigned>(modifier - 4);
  const int scale = static_cast<int>((bits & 0x7FFU) ^ 0x400U) - 0x400;
  column.scale = std::max(scale, 0);
  column.precision = std::max(static_cast<int>(bits >> 16U) - std::min(scale, 0), column.scale);
  if (column.precision > max_decimal_digits) return {.name = column.name, .sql_type = "numeric"};
  column.sql_type = cat("numeric(", column.precision, ",", column.scale, ")");
  return column;
}

unsigned postgres_type_of(Kind kind) {
  const auto* known = std::ranges::find(known_types, kind, &KnownType::kind);
  return kind == Kind::String || known == std::end(known_types) ? 0 : known->oid;
}

std::string postgres_text(const Cell& cell, Kind kind) {
  if (kind == Kind::Bytes) return "\\x" + to_hex(std::get<std::string_view>(cell));
  if (const auto* span = std::get_if<std::int64_t>(&cell);
      kind == Kind::TimeSpan && *span == ticks_per_day)
    return "24:00:00";
  // Rounded up, the last moment of the year 9999 would be one that nothing can read back.
  if (const auto* time = std::get_if<Timestamp>(&cell); time && time->ticks > max_ticks - 9)
    return cell_text(Timestamp{max_ticks - 9, time->zone, time->offset_minutes}, kind);
  return cell_text(cell, kind);
}

std::string postgres_copy_text(const Batch& batch) {
  std::string out;
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    for (const Batch::Values& column : batch.columns) {
      const Cell cell = column[row];
      if (is_null(cell)) {
        out += "\\N";
      } else if (column.kind == Kind::String) {
        append_escaped(out, std::get<std::string_view>(cell));
      } else {
        append_escaped(out, postgres_text(cell, column.kind));
      }
      out += '\t';
    }
    out.back() = '\n';
  }
  return out;
}

bool BinaryRows::knows(unsigned type) {
  return std::ranges::contains(known_types, type, &KnownType::oid);
}

BinaryRows::BinaryRows(const Schema& schema, std::vector<unsigned> types, RowSink& sink,
                       const Reporter& reporter)
    : schema_(schema), types_(std::move(types)), scratch_(schema.size()), rows_(schema, sink) {
  for (const Column& column : schema) texts_.emplace_back(column, reporter);
}

bool BinaryRows::add(std::string_view message) {
  if (std::exchange(has_header_, false)) {
    constexpr std::size_t signature_and_flags = 15;
    message.remove_prefix(std::min(signature_and_flags, message.size()));
    const std::size_t extension = take<std::uint32_t>(message);
    message.remove_prefix(std::min(extension, message.size()));
  }
  if (message.empty() || take<std::int16_t>(message) < 0) return true;
  return rows_.add([&](std::size_t column) -> Cell {
    const auto size = take<std::int32_t>(message);
    if (size < 0) return {};
    const std::string_view bytes = message.substr(0, static_cast<std::size_t>(size));
    message.remove_prefix(bytes.size());
    return cell(column, bytes);
  });
}

Cell BinaryRows::cell(std::size_t column, std::string_view bytes) {
  const Kind kind = schema_[column].kind;
  switch (kind) {
    case Kind::Boolean: return take<std::uint8_t>(bytes) != 0;
    case Kind::Int16: return std::int64_t{take<std::int16_t>(bytes)};
    case Kind::Int32: return std::int64_t{take<std::int32_t>(bytes)};
    case Kind::Int64: return take<std::int64_t>(bytes);
    case Kind::Single: return double{std::bit_cast<float>(take<std::uint32_t>(bytes))};
    case Kind::Double: return std::bit_cast<double>(take<std::uint64_t>(bytes));
    case Kind::Decimal: return number(column, bytes);
    case Kind::TimeSpan: return take<std::int64_t>(bytes) * 10;
    case Kind::Guid: return std::string_view(scratch_[column] = guid_text(bytes));
    case Kind::DateTime:
    case Kind::DateTimeOffset: break;
    default: return types_[column] == jsonb_oid ? bytes.substr(1) : bytes;
  }
  const Int128 ticks =
      year_2000 + (types_[column] == date_oid ? Int128{take<std::int32_t>(bytes)} * ticks_per_day
                                              : Int128{take<std::int64_t>(bytes)} * 10);
  if (ticks < 0 || ticks > max_ticks)
    texts_[column].refuse(ticks < 0 ? "-infinity, or a time before the year 1"
                                    : "infinity, or a time after the year 9999");
  return Timestamp{static_cast<Ticks>(ticks),
                   kind == Kind::DateTime ? Timestamp::Zone::Unspecified : Timestamp::Zone::Offset};
}

// Digits in base 10,000, the first of which has the given weight.
Cell BinaryRows::number(std::size_t column, std::string_view bytes) {
  constexpr std::uint16_t negative = 0x4000;
  const int count = take<std::int16_t>(bytes);
  const int weight = take<std::int16_t>(bytes);
  const auto sign = take<std::uint16_t>(bytes);
  take<std::uint16_t>(bytes);
  if (sign > negative) texts_[column].refuse(sign == 0xC000 ? "NaN" : "Infinity");
  const int scale = schema_[column].scale;
  const int shift = scale + (4 * (weight + 1 - count));
  if (count <= 9 && shift > -4 && (4 * (weight + 1)) + scale <= schema_[column].precision + 3 &&
      (4 * count) + std::max(shift, 0) <= max_decimal_digits) {
    Int128 units = 0;
    for (std::string_view digits = bytes; !digits.empty();)
      units = (units * 10'000) + take<std::int16_t>(digits);
    const Int128 factor = power_of_ten(std::abs(shift));
    const Decimal exact{(shift < 0 ? units / factor : units * factor) * (sign == negative ? -1 : 1),
                        scale};
    if ((shift >= 0 || exact.units * factor == (sign == negative ? -units : units)) &&
        exact.fits(schema_[column].precision))
      return exact;
  }
  std::string text = sign == negative ? "-0" : "0";
  for (int place = std::max(weight, -1); place >= std::min(0, weight + 1 - count); --place) {
    const bool is_given = place <= weight && !bytes.empty();
    text += cat(place == -1 ? "." : "", zero_padded(is_given ? take<std::int16_t>(bytes) : 0, 4));
  }
  const std::size_t first = sign == negative ? 1 : 0;
  while (text.size() > first + 1 && text[first] == '0' && text[first + 1] != '.')
    text.erase(first, 1);
  return texts_[column](text);
}

}  // namespace weir::connectors
