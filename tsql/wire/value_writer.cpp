#include <algorithm>
#include <bit>

#include "core/text.hpp"
#include "tsql/values/bytes.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/variant.hpp"
#include "tsql/wire/wire_types.hpp"

namespace weir::tsql::wire {
namespace {

// The code of a type whose values may be NULL; or, with `is_fixed`, of one whose may not.
Code code_of(const Type& type, bool is_fixed) {
  switch (type.id) {
    case TypeId::Binary:
    case TypeId::RowVersion: return Code::Binary;
    case TypeId::VarBinary: return Code::VarBinary;
    case TypeId::Char: return Code::Char;
    case TypeId::VarChar: return Code::VarChar;
    case TypeId::NChar: return Code::NChar;
    case TypeId::NVarChar:
    case TypeId::Json: return Code::NVarChar;
    case TypeId::UniqueIdentifier: return Code::Guid;
    case TypeId::Bit: return is_fixed ? Code::Bit : Code::AnyBit;
    case TypeId::TinyInt: return is_fixed ? Code::TinyInt : Code::AnyInt;
    case TypeId::SmallInt: return is_fixed ? Code::SmallInt : Code::AnyInt;
    case TypeId::Null:
    case TypeId::Int: return is_fixed ? Code::Int : Code::AnyInt;
    case TypeId::BigInt: return is_fixed ? Code::BigInt : Code::AnyInt;
    case TypeId::SmallMoney: return is_fixed ? Code::SmallMoney : Code::AnyMoney;
    case TypeId::Money: return is_fixed ? Code::Money : Code::AnyMoney;
    case TypeId::Decimal: return Code::Decimal;
    case TypeId::Real: return is_fixed ? Code::Real : Code::AnyFloat;
    case TypeId::Float: return is_fixed ? Code::Float : Code::AnyFloat;
    case TypeId::Time: return Code::Time;
    case TypeId::Date: return Code::Date;
    case TypeId::SmallDateTime: return is_fixed ? Code::SmallDateTime : Code::AnyDateTime;
    case TypeId::DateTime: return is_fixed ? Code::DateTime : Code::AnyDateTime;
    case TypeId::DateTime2: return Code::DateTime2;
    case TypeId::DateTimeOffset: return Code::DateTimeOffset;
    case TypeId::Xml: return Code::Xml;
    case TypeId::Variant: return Code::Variant;
    default: return Code::Clr;
  }
}

std::string little_endian(Int128 number, int size) {
  return {reinterpret_cast<const char*>(&number), static_cast<std::size_t>(size)};
}

std::string encode_time(const Datum& value, const Type& type) {
  const Timestamp stamp = as_timestamp(value, type);
  const Ticks time = stamp.utc() % ticks_per_day;
  const Ticks days = stamp.utc() / ticks_per_day;
  const Ticks days_since_1900 = days - (year_1900 / ticks_per_day);
  if (type.id == TypeId::DateTime)
    return little_endian(days_since_1900, 4) + little_endian(((time * 3) + 50'000) / 100'000, 4);
  if (type.id == TypeId::SmallDateTime)
    return little_endian(days_since_1900, 2) + little_endian(time / ticks_per_minute, 2);

  std::string bytes;
  if (type.id != TypeId::Date)
    bytes = little_endian(time / power_of_ten(7 - type.scale),
                          Type{TypeId::Time, 0, type.scale}.byte_size());
  if (type.id != TypeId::Time) bytes += little_endian(days, 3);
  if (type.id == TypeId::DateTimeOffset) bytes += little_endian(stamp.offset_minutes, 2);
  return bytes;
}

std::string encode_number(const Datum& value, const Type& type) {
  if (type.id == TypeId::Real)
    return little_endian(std::bit_cast<std::uint32_t>(static_cast<float>(as_double(value))), 4);
  if (type.id == TypeId::Float)
    return little_endian(std::bit_cast<std::uint64_t>(as_double(value)), 8);
  const Int128 units = as_decimal(value, type).units;
  if (type.id == TypeId::Decimal)
    return cat(units < 0 ? '\0' : '\1',
               little_endian(units < 0 ? -units : units, type.byte_size() - 1));
  if (type.id == TypeId::Money) return little_endian(units >> 32U, 4) + little_endian(units, 4);
  return little_endian(units, type.byte_size());
}

std::string encode(const Datum& value, const Type& type);

std::string encode_variant(const Datum& packed) {
  TypedDatum held = unpack_variant(as_string(packed));
  if (held.type.is_text() && !fits_code_page(as_string(held.value))) held.type = widened(held.type);
  const Type& type = held.type;

  std::string details;
  if (type.id == TypeId::Decimal) details += static_cast<char>(type.size);
  if (type.id == TypeId::Decimal || type.has_fraction_scale())
    details += static_cast<char>(type.scale);
  if (type.is_text()) details += usual_collation;
  if (type.is_text() || type.is_binary())
    details += little_endian(type.size == max_length ? 8000 : type.byte_size(), 2);
  return cat(static_cast<char>(code_of(type, true)), static_cast<char>(details.size()), details,
             encode(held.value, type));
}

std::string encode(const Datum& value, const Type& type) {
  if (type.is_number()) return encode_number(value, type);
  if (type.is_temporal()) return encode_time(value, type);
  if (type.id == TypeId::Variant) return encode_variant(value);
  if (type.id == TypeId::UniqueIdentifier)
    return as_string(convert(value, type, {TypeId::Binary, 16}));

  const std::string& bytes = as_string(value);
  if (type.is_unicode() || type.is_document()) return utf16_bytes(bytes);
  return type.is_text() && !std::ranges::all_of(bytes, is_ascii)
             ? encode_text(bytes, "windows-1252")
             : bytes;
}

}  // namespace

bool fits_code_page(const std::string& text) {
  return std::ranges::all_of(text, is_ascii) ||
         decode_text(encode_text(text, "windows-1252"), "windows-1252") == text;
}

Type widened(const Type& type) {
  if (type.id != TypeId::Char && type.id != TypeId::VarChar) return type;
  const Type wide = text_type(true, type.size);
  return type.id == TypeId::Char && wide.size != max_length ? Type{TypeId::NChar, type.size} : wide;
}

void write_type(std::string& out, const Type& type) {
  const Code code = code_of(type, false);
  append_number(out, code);
  if (code == Code::Date) return;
  if (code == Code::Xml) return out.push_back('\0');  // It has no schema collection.
  if (code == Code::Variant) return append_number(out, std::uint32_t{8009});
  if (type.has_fraction_scale()) return out.push_back(static_cast<char>(type.scale));

  if (code < Code::VarBinary) {
    out += static_cast<char>(type.byte_size());
    if (code == Code::Decimal) out += {static_cast<char>(type.size), static_cast<char>(type.scale)};
    return;
  }
  append_number(out, static_cast<std::uint16_t>(type.byte_size()));
  if (type.is_text() || type.id == TypeId::Json) out += usual_collation;
  if (code != Code::Clr) return;

  const std::string_view own_name =
      type.is_spatial() ? (type.id == TypeId::Geography ? "Geography" : "Geometry") : "HierarchyId";
  for (const std::string_view name :
       {std::string_view("master"), std::string_view("sys"), type.name()})
    out += counted_text<std::uint8_t>(name);
  out += counted_text<std::uint16_t>(cat("Microsoft.SqlServer.Types.Sql", own_name,
                                         ", Microsoft.SqlServer.Types, Version=11.0.0.0, "
                                         "Culture=neutral, PublicKeyToken=89845dcd8080cc91"));
}

void write_value(std::string& out, const Datum& value, const Type& type) {
  const std::string bytes = is_null(value) ? "" : encode(value, type);
  const Code code = code_of(type, false);
  if (code == Code::Variant) {
    append_number(out, static_cast<std::uint32_t>(bytes.size()));
  } else if (code < Code::VarBinary) {
    out += static_cast<char>(bytes.size());
  } else if (type.size != max_length && code != Code::Clr) {
    append_number(out, is_null(value) ? in_chunks : static_cast<std::uint16_t>(bytes.size()));
  } else {
    // Its whole length, one chunk, and an empty one.
    append_number(out, is_null(value) ? std::int64_t{-1} : std::int64_t{std::ssize(bytes)});
    if (!bytes.empty()) append_number(out, static_cast<std::uint32_t>(bytes.size()));
    out += bytes;
    if (!is_null(value)) append_number(out, std::uint32_t{0});
    return;
  }
  out += bytes;
}

}  // namespace weir::tsql::wire
