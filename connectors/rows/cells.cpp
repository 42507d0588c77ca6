#include "connectors/rows/cells.hpp"

#include <array>
#include <charconv>
#include <cmath>

#include "core/encoding.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "core/time_format.hpp"

namespace weir::connectors {
namespace {

// Of 0.0120E5, that is 12.
std::string significant_digits(std::string_view number) {
  std::string digits;
  for (const char c : number.substr(0, number.find_first_of("eE"))) {
    if (is_digit(c) && (c != '0' || !digits.empty())) digits += c;
  }
  digits.resize(digits.find_last_not_of('0') + 1);
  return digits;
}

}  // namespace

double shortest(double number, Kind kind) {
  if (kind != Kind::Single || !std::isfinite(number)) return number;
  std::array<char, 32> buffer{};
  char* end = std::to_chars(buffer.begin(), buffer.end(), static_cast<float>(number)).ptr;
  return parse_double({buffer.data(), end}).value();
}

bool holds_digits(double number, Kind kind, std::string_view digits) {
  const bool is_single = kind == Kind::Single;
  const std::size_t always_held = is_single ? 6 : 15;
  const bool is_normal =
      is_single ? std::isnormal(static_cast<float>(number)) : std::isnormal(number);
  if (is_normal && digits.size() <= always_held) return true;

  const std::string wanted = significant_digits(digits);
  if (wanted == significant_digits(format_double(shortest(number, kind)))) return true;

  // Some programs print more digits than they need: 0.10000000000000001 for 0.1.
  std::string printed(wanted.size() + 16, '\0');
  const char* end =
      std::to_chars(printed.data(), printed.data() + printed.size(), number,
                    std::chars_format::scientific, static_cast<int>(wanted.size()) - 1)
          .ptr;
  return wanted == significant_digits({printed.data(), end});
}

std::string cell_text(const Cell& cell, Kind kind) {
  if (is_null(cell)) return {};
  if (is_float(kind)) return format_double(shortest(std::get<double>(cell), kind));
  switch (kind) {
    case Kind::Boolean: return std::get<bool>(cell) ? "True" : "False";
    case Kind::Decimal: return std::get<Decimal>(cell).text();
    case Kind::DateTime:
      return format_timestamp(std::get<Timestamp>(cell), "yyyy-MM-dd HH:mm:ss.fffffff");
    case Kind::DateTimeOffset:
      return format_timestamp(std::get<Timestamp>(cell), "yyyy-MM-dd HH:mm:ss.fffffff zzz");
    case Kind::TimeSpan: return format_timespan(std::get<std::int64_t>(cell));
    case Kind::Bytes: return to_base64(std::get<std::string_view>(cell));
    case Kind::String:
    case Kind::Guid: return std::string(std::get<std::string_view>(cell));
    case Kind::Json: {
      const auto json = std::get<std::string_view>(cell);
      return json.starts_with('"') ? parse_json(json).string() : std::string(json);
    }
    default: return cat(std::get<std::int64_t>(cell));
  }
}

Value cell_json(const Cell& cell, Kind kind) {
  if (is_null(cell)) return {};
  if (is_integer(kind)) return std::get<std::int64_t>(cell);
  if (is_float(kind)) return shortest(std::get<double>(cell), kind);
  switch (kind) {
    case Kind::Boolean: return std::get<bool>(cell);
    case Kind::Decimal: {
      std::string digits = std::get<Decimal>(cell).text();
      while (digits.contains('.') && digits.ends_with('0') && !digits.ends_with(".0"))
        digits.pop_back();
      return Value::exact_number(digits);
    }
    case Kind::DateTime:
      return format_timestamp(std::get<Timestamp>(cell), "yyyy-MM-ddTHH:mm:ss.FFFFFFFZ");
    case Kind::DateTimeOffset:
      return format_timestamp(std::get<Timestamp>(cell), "yyyy-MM-ddTHH:mm:ss.FFFFFFFzzz");
    case Kind::Json: return parse_json(std::get<std::string_view>(cell), max_json_depth + 1);
    default: return cell_text(cell, kind);
  }
}

}  // namespace weir::connectors
