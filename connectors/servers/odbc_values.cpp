#include <algorithm>
#include <cstring>

#include "connectors/rows/cells.hpp"
#include "connectors/servers/odbc_handles.hpp"
#include "core/unicode.hpp"

namespace weir::connectors {
namespace {

constexpr std::size_t longest_output = 1 << 20;
constexpr std::size_t longest_short_value = 8000;

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class T>
T value_in(std::string_view bytes) {
  T value{};
  std::memcpy(&value, &bytes.front(), sizeof value);
  return value;
}

std::string encode(const Cell& cell, Kind kind) {
  switch (odbc_c_type(kind)) {
    case SQL_C_BIT: return {std::get<bool>(cell) ? '\1' : '\0'};
    case SQL_C_SBIGINT: return bytes_of(std::get<std::int64_t>(cell));
    case SQL_C_DOUBLE: return bytes_of(std::get<double>(cell));
    case SQL_C_BINARY: return std::string(std::get<std::string_view>(cell));
    case SQL_C_TYPE_TIMESTAMP: {
      const Ticks ticks = std::get<Timestamp>(cell).ticks;
      const Date date = date_of(ticks);
      const auto part = [](std::int64_t number) { return static_cast<SQLUSMALLINT>(number); };
      return bytes_of(SQL_TIMESTAMP_STRUCT{
          static_cast<SQLSMALLINT>(date.year), part(date.month), part(date.day),
          part(ticks / ticks_per_hour % 24), part(ticks / ticks_per_minute % 60),
          part(ticks / ticks_per_second % 60),
          static_cast<SQLUINTEGER>(ticks % ticks_per_second * 100)});
    }
    default: break;
  }
  const std::u16string text = to_utf16(cell_text(cell, kind));
  return {reinterpret_cast<const char*>(text.data()), text.size() * 2};
}

}  // namespace

// Decimals go as text, since drivers disagree on ODBC's structure for them.
SQLSMALLINT odbc_c_type(Kind kind) {
  if (is_integer(kind)) return SQL_C_SBIGINT;
  if (is_float(kind)) return SQL_C_DOUBLE;
  switch (kind) {
    case Kind::Boolean: return SQL_C_BIT;
    case Kind::DateTime: return SQL_C_TYPE_TIMESTAMP;
    case Kind::Bytes: return SQL_C_BINARY;
    default: return SQL_C_WCHAR;
  }
}

Cell odbc_cell(std::string_view bytes, Kind kind, TextCells& texts, std::string& storage) {
  switch (odbc_c_type(kind)) {
    case SQL_C_BIT: return bytes[0] != 0;
    case SQL_C_SBIGINT: return value_in<std::int64_t>(bytes);
    case SQL_C_DOUBLE: {
      const auto number = value_in<double>(bytes);
      return kind == Kind::Single ? double{static_cast<float>(number)} : number;
    }
    case SQL_C_BINARY: return std::string_view(storage = bytes);
    case SQL_C_TYPE_TIMESTAMP: {
      const auto time = value_in<SQL_TIMESTAMP_STRUCT>(bytes);
      const auto day = to_ticks({time.year, time.month, time.day});
      if (!day) texts.refuse(cat(time.year, "-", time.month, "-", time.day));
      return Timestamp{*day + (time.hour * ticks_per_hour) + (time.minute * ticks_per_minute) +
                       (time.second * ticks_per_second) + (time.fraction / 100)};
    }
    default: break;
  }
  std::u16string units(bytes.size() / 2, u'\0');
  std::ranges::copy(bytes.substr(0, units.size() * 2), reinterpret_cast<char*>(units.data()));
  return texts(storage = to_utf8(units));
}

OdbcParameter::OdbcParameter(Column column, const std::vector<Cell>& cells, bool is_output)
    : column_(std::move(column)), is_output_(is_output), c_type_(odbc_c_type(column_.kind)) {
  std::vector<std::string> values;
  // A driver steps through an array of a fixed type by that type's size, whatever it is told.
  const bool varies = c_type_ == SQL_C_WCHAR || c_type_ == SQL_C_BINARY;
  width_ = c_type_ == SQL_C_BIT              ? 1
           : c_type_ == SQL_C_TYPE_TIMESTAMP ? sizeof(SQL_TIMESTAMP_STRUCT)
           : varies && is_output             ? longest_output
                                             : 8;
  for (const Cell& cell : cells) {
    const std::string& value = values.emplace_back(is_null(cell) ? "" : encode(cell, column_.kind));
    lengths_.push_back(is_null(cell) ? SQL_NULL_DATA : std::ssize(value));
    if (varies) width_ = std::max(width_, value.size() + 2);
  }
  bytes_.resize(width_ * cells.size());
  for (std::size_t i = 0; i < values.size(); ++i) std::ranges::copy(values[i], &bytes_[i * width_]);
}

void OdbcParameter::bind(const OdbcStatement& statement, std::size_t index) {
  const bool is_long = width_ > longest_short_value;
  SQLSMALLINT type = is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR;
  std::size_t size = width_ / 2;
  int digits = 0;
  switch (column_.kind) {
    case Kind::Boolean: type = SQL_BIT; break;
    case Kind::Int16: type = SQL_SMALLINT; break;
    case Kind::Int32: type = SQL_INTEGER; break;
    case Kind::Int64: type = SQL_BIGINT; break;
    case Kind::Single: type = SQL_REAL; break;
    case Kind::Double: type = SQL_DOUBLE; break;
    case Kind::Decimal:
      type = SQL_DECIMAL;
      size = static_cast<std::size_t>(column_.precision);
      digits = column_.scale;
      break;
    case Kind::DateTime:
      type = SQL_TYPE_TIMESTAMP;
      size = 27;
      digits = 7;
      break;
    case Kind::Bytes:
      type = is_long ? SQL_LONGVARBINARY : SQL_VARBINARY;
      size = width_;
      break;
    default: break;
  }
  // A database with a _SC or _UTF8 collation refuses ntext. No size means (max).
  if (statement.link.dialect().sizes_long_values_as_max &&
      (type == SQL_WLONGVARCHAR || type == SQL_LONGVARBINARY)) {
    type = type == SQL_WLONGVARCHAR ? SQL_WVARCHAR : SQL_VARBINARY;
    size = 0;
  }
  statement.check(SQLBindParameter(statement.get(), static_cast<SQLUSMALLINT>(index + 1),
                                   is_output_ ? SQL_PARAM_INPUT_OUTPUT : SQL_PARAM_INPUT, c_type_,
                                   type, size, static_cast<SQLSMALLINT>(digits), bytes_.data(),
                                   static_cast<SQLLEN>(width_), lengths_.data()));
}

Value OdbcParameter::output(const Reporter& reporter) const {
  if (lengths_[0] == SQL_NULL_DATA) return {};
  const bool varies = c_type_ == SQL_C_WCHAR || c_type_ == SQL_C_BINARY;
  const std::size_t length = varies ? static_cast<std::size_t>(lengths_[0]) : width_;
  if (varies && length > width_ - 2)
    throw Error("OutputTooLarge",
                cat("The output parameter '", column_.name, "' is longer than 1 MB."));
  TextCells texts(column_, reporter);
  std::string storage;
  return cell_json(
      odbc_cell(std::string_view(bytes_).substr(0, length), column_.kind, texts, storage),
      column_.kind);
}

}  // namespace weir::connectors
