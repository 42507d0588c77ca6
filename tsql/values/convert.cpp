#include "tsql/values/convert.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include <unicode/uchar.h>
#include <utility>
#include "core/encoding.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"
#include "tsql/error.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/hierarchy.hpp"
#include "tsql/values/json_text.hpp"
#include "tsql/values/spatial.hpp"
#include "tsql/values/temporal.hpp"
#include "tsql/values/variant.hpp"
#include "tsql/values/xml.hpp"

namespace weir::tsql {
namespace {

// SQL Server's messages say "numeric" for a decimal.
std::string_view spoken(const Type& type) {
  return type.id == TypeId::Decimal ? "numeric" : type.name();
}

[[noreturn]] void overflow(std::string_view source, const Type& to) {
  raise(8115,
        cat("Arithmetic overflow error converting ", source, " to data type ", spoken(to), "."));
}

[[noreturn]] void bad_text(const Type& from, const Type& to) {
  raise(8114, cat("Error converting data type ", from.name(), " to ", spoken(to), "."));
}

bool in_range(Int128 number, const Type& type) {
  if (type.id == TypeId::TinyInt) return number >= 0 && number <= 255;
  const Int128 limit = Int128{1} << static_cast<unsigned>((type.byte_size() * 8) - 1);
  return number >= -limit && number < limit;
}

// A tab or a line break beside an exact number is a fault, as a stray one from a file should be.
std::string_view without_spaces(std::string_view text) {
  return trim_trailing_spaces(text.substr(std::min(text.find_first_not_of(' '), text.size())));
}

// Money takes a currency symbol before its digits, commas anywhere, and no digits at all.
std::string money_digits(std::string_view written) {
  std::u16string kept;
  bool has_symbol = false;
  for (const char16_t unit : to_utf16(trim(written))) {
    const bool before_digits = kept.empty() || kept == u"-" || kept == u"+";
    const bool is_symbol = unit == '\\' || u_charType(unit) == U_CURRENCY_SYMBOL;
    if (before_digits && (unit == ' ' || (is_symbol && !std::exchange(has_symbol, true)))) continue;
    if (unit != ',') kept += unit;
  }
  const std::string text = to_utf8(kept);
  return text.empty() || is_one_of(text, "+ - . +. -.") ? "0" : text;
}

Datum text_to_integer(const std::string& whole, const Type& from, const Type& to) {
  const std::string_view text = without_spaces(whole);
  const bool bit = to.id == TypeId::Bit;
  if (const auto flag = parse_boolean(text); flag && bit) return std::int64_t{*flag};
  const std::string_view digits =
      text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  if (!std::ranges::all_of(digits, is_digit)) {
    if (to.id == TypeId::BigInt) bad_text(from, to);
    raise(245, cat("Conversion failed when converting the ", from.name(), " value '",
                   abbreviate(whole, 200), "' to data type ", to.name(), "."));
  }
  const auto number = digits.empty() ? 0 : parse_integer(text);
  if (bit) return std::int64_t{number != 0};
  if (number && in_range(*number, to)) return *number;
  if (to.id == TypeId::BigInt) overflow("expression", to);
  raise(to.id == TypeId::Int ? 248 : 244,
        cat("The conversion of the ", from.name(), " value '", whole, "' overflowed an ",
            to.id == TypeId::Int ? "int" : cat("INT", to.byte_size()), " column."));
}

Datum text_to_number(const std::string& whole, const Type& from, const Type& to) {
  if (to.is_integer()) return text_to_integer(whole, from, to);
  std::string text(to.is_float() ? trim(whole) : without_spaces(whole));
  if (to.is_money()) text = money_digits(whole);
  if (to.is_float()) text = text.empty() ? "0" : replace_all(lower(text), "d", "e");
  const auto approximate = parse_double(text);
  if (!approximate || (!to.is_float() && text.find_first_of("eE") != text.npos)) {
    if (!to.is_money()) bad_text(from, to);
    raise(235, "Cannot convert a char value to money. The char value has incorrect syntax.");
  }
  if (to.is_float()) return fit_float(*approximate, to);
  return fit_decimal(Decimal::parse(text, to.scale), to, from.name());
}

Datum bytes_to_integer(std::string_view bytes, const Type& to) {
  const auto width = static_cast<std::size_t>(to.byte_size());
  Int128 number = 0;
  for (const char byte : bytes.substr(bytes.size() - std::min(width, bytes.size()))) {
    number = (number * 256) + static_cast<unsigned char>(byte);
  }
  if (to.id != TypeId::Bit && !in_range(number, to)) number -= Int128{1} << (width * 8);
  return fit_integer(number, to);
}

Datum float_to_number(double number, const Type& to) {
  if (to.is_float()) return fit_float(number, to);
  if (to.id == TypeId::Bit) return std::int64_t{number != 0};
  if (to.is_decimal()) return fit_decimal(Decimal::from_double(number, to.scale), to, "float");
  if (std::abs(number) > 1e30) overflow("expression", to);
  return fit_integer(static_cast<Int128>(number), to);
}

Datum to_number(const Datum& value, const Type& from, const Type& to) {
  if (from.is_text()) return text_to_number(as_string(value), from, to);
  if (from.is_binary()) return bytes_to_integer(as_string(value), to);
  if (from.is_float()) return float_to_number(as_double(value), to);
  // A datetime is a count of days.
  const Decimal number = from.is_temporal()
                             ? divide({as_integer(value) - year_1900}, {ticks_per_day}, 18).value()
                             : as_decimal(value, from);
  if (to.is_float()) return fit_float(number.to_double(), to);
  if (to.is_decimal()) return fit_decimal(number.rescaled(to.scale), to, spoken(from));
  if (to.id == TypeId::Bit) return std::int64_t{number.units != 0};
  const Rounding rounding = from.id == TypeId::Decimal ? Rounding::TowardZero : Rounding::HalfAway;
  return fit_integer(number.rescaled(0, rounding).value().units, to);
}

std::string float_to_text(double number, int style) {
  std::array<char, 40> buffer{};
  const auto format = style == 0 ? std::chars_format::general : std::chars_format::scientific;
  const int digits = style == 0 ? 6 : style == 1 ? 7 : style == 3 ? 16 : 15;
  std::string text(buffer.data(),
                   std::to_chars(buffer.begin(), buffer.end(), number, format, digits).ptr);
  // The exponent always has three digits.
  if (const std::size_t e = text.find('e'); e != text.npos && text.size() - e == 4)
    text.insert(e + 2, "0");
  return text;
}

std::string money_to_text(const Decimal& amount, int style) {
  std::string text = amount.rescaled(style == 2 || style == 126 ? 4 : 2).value().text();
  if (style == 0 || style == 2 || style == 126) return text;
  for (std::size_t at = text.find('.'); at > (text[0] == '-' ? 4U : 3U);) text.insert(at -= 3, ",");
  return text;
}

const char* text_encoding(const Type& type) {
  return type.is_unicode() ? "UTF-16LE" : "windows-1252";
}

// Text that has no bytes in the code page keeps its UTF-8.
std::string recoded(const std::string& bytes, const char* from, const char* to) {
  try {
    return transcode(bytes, from, to);
  } catch (const Error&) {
    return repair_utf8(bytes);
  }
}

// Before it is cut to length.
std::string to_whole_text(const Datum& value, const Type& from, const Type& to,
                          std::optional<int> style) {
  if (from.is_temporal()) return temporal_to_text(value, from, style);
  if (from.id == TypeId::HierarchyId) return Hierarchy::decode(as_string(value)).text();
  if (from.is_spatial()) return Shape::decode(as_string(value), from.id).text();
  if (from.is_float()) return float_to_text(as_double(value), style.value_or(0));
  if (from.is_money()) return money_to_text(as_decimal(value, from), style.value_or(0));
  if (from.is_number()) return as_decimal(value, from).text();
  if (!from.is_binary()) return as_string(value);
  if (style.value_or(0) == 0) return recoded(as_string(value), text_encoding(to), "UTF-8");
  return cat(style == 1 ? "0x" : "", upper(to_hex(as_string(value))));
}

bool too_long(const std::string& text, const Type& to) {
  const auto size = static_cast<std::size_t>(to.size);
  return to.size != max_length && text.size() > size &&
         (to.is_binary() || utf16_length(text) > size);
}

Datum fit_text(std::string text, const Type& to) {
  const auto size = static_cast<std::size_t>(to.size);
  if (too_long(text, to)) return utf16_substring(text, 0, size);
  if (to.id == TypeId::Char || to.id == TypeId::NChar) text.append(size - utf16_length(text), ' ');
  return text;
}

Datum to_text(const Datum& value, const Type& from, const Type& to, std::optional<int> style) {
  std::string text = to_whole_text(value, from, to, style);
  if (too_long(text, to)) {
    if (from.is_integer() && from.id != TypeId::BigInt && !to.is_unicode())
      return fit_text("*", to);
    if (from.is_number()) overflow(from.is_integer() ? "expression" : spoken(from), to);
    if (from.is_document())
      raise(6354, cat("Target string size is too small to represent the ", upper(from.name()),
                      " instance"));
    if (from.id == TypeId::UniqueIdentifier) {
      raise(8170, "Insufficient result space to convert uniqueidentifier value to char.");
    }
  }
  return fit_text(std::move(text), to);
}

// A GUID's first three groups are stored with their bytes reversed.
std::string swap_guid_order(std::string bytes) {
  bytes.resize(16);
  for (const auto& [first, last] : {std::pair{0, 4}, {4, 6}, {6, 8}})
    std::reverse(bytes.begin() + first, bytes.begin() + last);
  return bytes;
}

Datum to_bytes(const Datum& value, const Type& from, const Type& to, int style) {
  const bool fixed = to.id != TypeId::VarBinary;
  const auto size = static_cast<std::size_t>(to.size);
  std::string bytes;
  if (from.is_integer()) {
    // A number is cut and padded on the left.
    const auto width = static_cast<std::size_t>(from.byte_size());
    auto bits = static_cast<std::uint64_t>(as_integer(value));
    for (std::size_t i = 0; i < std::min(width, size); ++i, bits >>= 8U) {
      bytes.insert(0, 1, static_cast<char>(bits & 0xFFU));
    }
    return fixed ? std::string(size - bytes.size(), '\0') + bytes : bytes;
  }
  if (from.id == TypeId::UniqueIdentifier) {
    bytes = swap_guid_order(from_hex(replace_all(as_string(value), "-", "")).value());
  } else if (from.is_binary() || from.is_clr()) {
    bytes = as_string(value);
  } else if (from.id == TypeId::Xml) {
    bytes = "\xFF\xFE" + transcode(as_string(value), "UTF-8", "UTF-16LE");
  } else if (style == 0) {
    bytes = recoded(as_string(value), "UTF-8", text_encoding(from));
  } else {
    const std::string& text = as_string(value);
    const bool prefixed = istarts_with(text, "0x");
    const auto decoded = from_hex(text.substr(prefixed ? 2 : 0));
    if (!decoded || prefixed != (style == 1)) bad_text(from, to);
    bytes = *decoded;
  }
  if (fixed || too_long(bytes, to)) bytes.resize(size, '\0');
  return bytes;
}

Datum to_guid(const std::string& text) {
  const auto guid = parse_guid(std::string_view(text).substr(0, text.starts_with('{') ? 38 : 36));
  if (!guid)
    raise(8169, "Conversion failed when converting from a character string to uniqueidentifier.");
  return upper(*guid);
}

// To a type that is not a number, a time, text, bytes or a GUID.
Datum to_structured(const Datum& value, const Type& from, const Type& to, int style) {
  if (to.id == TypeId::Variant) return pack_variant(value, from);
  const std::string& given = as_string(value);
  if (to.id == TypeId::Json) return compact_json(json_document(given));
  if (to.id == TypeId::Xml)
    return stored_xml(from.is_binary() ? weir::decode_text(given) : given, style == 1);
  if (to.id == TypeId::HierarchyId)
    return (from.is_binary() ? Hierarchy::decode(given) : Hierarchy::parse(given)).bytes();
  return from.is_binary() ? given
                          : Shape::from_text(given).bytes(to.id, usual_reference_system(to.id));
}

enum class Conversion : std::uint8_t { Implicit, Explicit, Never, NotBuilt };

Conversion structured_conversion(const Type& from, const Type& to) {
  using enum Conversion;
  if (to.id == TypeId::Variant) {
    const bool fits =
        from.id < TypeId::Json && from.size != max_length && from.id != TypeId::RowVersion;
    return fits ? Implicit : Never;
  }
  if (from.id == TypeId::Variant) return to.id < TypeId::Json ? Explicit : Never;

  const Type& other = from.id < to.id ? from : to;
  if (!other.is_text() && !other.is_binary()) return Never;
  if (from.id == TypeId::Json || to.id == TypeId::Json) return other.is_text() ? Implicit : Never;
  return from.id < to.id ? Implicit : Explicit;
}

Conversion conversion_between(const Type& from, const Type& to) {
  using enum Conversion;
  if (!from.is_null() && from.id != to.id && std::max(from.id, to.id) >= TypeId::Json)
    return structured_conversion(from, to);
  if (from.is_null() || from.id == to.id || to.is_text()) return Implicit;
  if (from.is_text()) return to.is_binary() ? Explicit : Implicit;
  if (from.is_binary() || to.is_binary()) {
    const Type& other = from.is_binary() ? to : from;
    return other.is_binary() || other.is_integer() || other.id == TypeId::UniqueIdentifier
               ? Implicit
               : NotBuilt;
  }
  if (from.is_number()) return to.is_number() || to.is_legacy_datetime() ? Implicit : Never;
  if (from.is_legacy_datetime() && to.is_number()) return Explicit;
  const bool date_and_time =
      std::min(from.id, to.id) == TypeId::Time && std::max(from.id, to.id) == TypeId::Date;
  return from.is_temporal() && to.is_temporal() && !date_and_time ? Implicit : Never;
}

}  // namespace

void check_conversion(const Type& from, const Type& to, bool is_explicit) {
  const Conversion conversion = conversion_between(from, to);
  if (conversion == Conversion::NotBuilt)
    refuse(cat("converting ", from.name(), " to ", to.name()));
  if (conversion == Conversion::Never) {
    if (is_explicit) {
      raise(529, cat("Explicit conversion from data type ", spoken(from), " to ", to.name(),
                     " is not allowed."));
    }
    raise(206, cat("Operand type clash: ", spoken(from), " is incompatible with ", spoken(to)));
  }
  if (conversion == Conversion::Explicit && !is_explicit) {
    raise(257, cat("Implicit conversion from data type ", from.name(), " to ", to.name(),
                   " is not allowed. Use the CONVERT function to run this query."));
  }
}

Datum convert(const Datum& value, const Type& from, const Type& to, std::optional<int> style,
              DateOrder order) {
  if (is_null(value) || from == to) return value;
  if (from.id == TypeId::Variant) {
    const TypedDatum held = unpack_variant(as_string(value));
    check_conversion(held.type, to, true);
    return convert(held.value, held.type, to, style, order);
  }

  if (to.id >= TypeId::Json) return to_structured(value, from, to, style.value_or(0));
  if (to.is_text()) return to_text(value, from, to, style);
  if (to.is_number()) return to_number(value, from, to);
  if (to.is_temporal()) return to_temporal(value, from, to, style, order);
  if (to.is_binary()) return to_bytes(value, from, to, style.value_or(0));
  if (from.is_binary()) return upper(guid_text(swap_guid_order(as_string(value))));
  return to_guid(as_string(value));
}

Datum convert_for_column(const Datum& value, const Type& from, const Type& to,
                         std::string_view table, std::string_view column, DateOrder order) {
  if (is_null(value) || from == to || to.size == max_length || !(to.is_text() || to.is_binary())) {
    return convert(value, from, to, {}, order);
  }
  const Type unbounded = to.is_text() ? text_type(to.is_unicode()) : Type::of(TypeId::VarBinary);
  const Datum whole = convert(value, from, unbounded);
  const std::string& text = as_string(whole);
  if (too_long(text, to) &&
      (to.is_binary() || too_long(std::string(trim_trailing_spaces(text)), to))) {
    if (from.is_number()) overflow("expression", to);
    const auto kept = static_cast<std::size_t>(to.is_text() ? to.size : 0);
    raise_truncation(table, column, utf16_substring(text, 0, kept));
  }
  return to.is_text() ? convert(whole, unbounded, to) : convert(value, from, to);
}

void raise_truncation(std::string_view table, std::string_view column, std::string_view kept) {
  raise(2628, cat("String or binary data would be truncated in table '", table, "', column '",
                  column, "'. Truncated value: '", utf16_substring(kept, 0, 100), "'."));
}

std::string fit_utf8(std::string text, const Type& to) {
  const auto size = static_cast<std::size_t>(to.size);
  if (text.size() > size)
    text.resize(std::min(size, find_invalid_utf8(std::string_view(text).substr(0, size))));
  if (to.id == TypeId::Char) text.resize(size, ' ');
  return text;
}

std::string encode_text(const std::string& text, const std::string& encoding) {
  return recoded(text, "UTF-8", encoding.c_str());
}

std::string decode_text(const std::string& bytes, const std::string& encoding) {
  return recoded(bytes, encoding.c_str(), "UTF-8");
}

std::string display(const Datum& value, const Type& type) {
  if (is_null(value)) return "<NULL>";
  if (type.id == TypeId::Variant) {
    const TypedDatum held = unpack_variant(as_string(value));
    return display(held.value, held.type);
  }
  return to_whole_text(value, type, text_type(true),
                       type.is_binary() ? std::optional(1) : std::nullopt);
}

Datum fit_integer(Int128 number, const Type& to, std::string_view source) {
  if (to.id == TypeId::Bit) return std::int64_t{number != 0};
  if (in_range(number, to)) return static_cast<std::int64_t>(number);
  if (to.id >= TypeId::Int || !in_range(number, Type::of(TypeId::Int))) overflow(source, to);
  raise(220, cat("Arithmetic overflow error for data type ", to.name(),
                 ", value = ", Decimal{number}.text(), "."));
}

Datum fit_decimal(const std::optional<Decimal>& number, const Type& to, std::string_view source) {
  if (!number || !(to.is_money() ? in_range(number->units, to) : number->fits(to.size)))
    overflow(source, to);
  return number->units;
}

Datum fit_float(double number, const Type& to) {
  const bool single = to.id == TypeId::Real;
  if (!std::isfinite(number) || (single && std::abs(number) > std::numeric_limits<float>::max())) {
    overflow("expression", to);
  }
  return single ? static_cast<double>(static_cast<float>(number)) : number;
}

}  // namespace weir::tsql
