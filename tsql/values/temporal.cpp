#include "tsql/values/temporal.hpp"

#include <cmath>

#include <algorithm>
#include <array>
#include <vector>
#include "core/text.hpp"
#include "core/time_format.hpp"
#include "core/time_parser.hpp"
#include "tsql/error.hpp"

namespace weir::tsql {
namespace {

Ticks rounded(Ticks ticks, Ticks unit) { return (ticks + (unit / 2)) / unit * unit; }

[[noreturn]] void out_of_range(const Type& from, const Type& to) {
  raise(242, cat("The conversion of a ", from.name(), " data type to a ", to.name(),
                 " data type resulted in an out-of-range value."));
}

DateOrder order_of(int style, DateOrder usual) {
  switch (style % 100) {
    case 0: return usual;
    case 2:
    case 11: return DateOrder::YearMonthDay;
    case 3:
    case 4:
    case 5: return DateOrder::DayMonthYear;
    default: return DateOrder::MonthDayYear;
  }
}

// The three numbers of a date such as 31/12/2030, if the text starts with one.
std::vector<std::string> date_numbers(std::string_view text) {
  std::string date(text.substr(0, text.find_first_not_of("0123456789/-.")));
  std::ranges::replace_if(date, [](char c) { return !is_digit(c); }, '/');
  std::vector<std::string> numbers = split(date, "/");
  if (numbers.size() != 3) numbers.clear();
  return numbers;
}

std::optional<TimeFields> read_fields(std::string_view text, const Type& to, int style,
                                      DateOrder usual) {
  const DateOrder order = order_of(style, usual);
  if (style == 0 && order == DateOrder::MonthDayYear) return parse_time_fields(text);
  const std::vector<std::string> numbers = date_numbers(text);
  if (numbers.empty()) return parse_time_fields(text, order);

  // The numeric styles come in pairs: 3 takes a year of two digits, and 103 one of four.
  const bool year_leads = numbers[0].size() == 4;
  const bool has_century = year_leads || numbers[2].size() == 4;
  const bool is_paired = std::ranges::contains(std::array{1, 2, 3, 4, 5, 10, 11}, style % 100);
  if (is_paired && has_century != (style > 100)) return std::nullopt;

  // Where days come before months, the old datetime types read 2030-01-02 as the first of February.
  if (year_leads && order == DateOrder::DayMonthYear && to.is_legacy_datetime() &&
      !text.contains('T')) {
    const std::string swapped = cat(numbers[0], "-", numbers[2], "-", numbers[1]);
    return parse_time_fields(cat(swapped, text.substr(swapped.size())));
  }
  return parse_time_fields(text, order);
}

Timestamp parse_literal(const std::string& text, const Type& from, const Type& to, int style,
                        DateOrder order) {
  if (trim(text).empty()) return {year_1900};
  const auto fields = read_fields(trim(text), to, style, order);
  const bool legacy = to.is_legacy_datetime();
  const bool too_fine = legacy && fields && fields->fraction_digits > 3;
  const auto midnight = fields && fields->date ? to_ticks(*fields->date) : year_1900;
  if (!fields || too_fine || (legacy ? fields->zone == Timestamp::Zone::Offset : !midnight)) {
    if (to.id == TypeId::SmallDateTime) {
      raise(295, "Conversion failed when converting character string to smalldatetime data type.");
    }
    raise(241, "Conversion failed when converting date and/or time from character string.",
          too_fine ? "a datetime takes three digits of a second at most; CAST the text AS datetime2"
                   : "");
  }
  if (!midnight) out_of_range(from, to);
  return {*midnight + fields->time.value_or(0), fields->zone, fields->offset_minutes};
}

// In these .NET patterns, Y is a year of two digits or four, as the style says, and ~ is the
// fraction of a second with its point. A field after _ is padded with a space.
struct Style {
  int number;
  std::string_view date;
  std::string_view separator;
  std::string_view time;
};

// clang-format off
constexpr Style styles[] = {
    {0, "MMM _d yyyy", " ", "_h:mmtt"},   {1, "MM/dd/Y"},   {2, "Y.MM.dd"},   {3, "dd/MM/Y"},
    {4, "dd.MM.Y"},   {5, "dd-MM-Y"},   {6, "dd MMM Y"},   {7, "MMM dd, Y"},   {8, "", "", "HH:mm:ss"},
    {9, "MMM _d yyyy", " ", "_h:mm:ss~tt"},   {10, "MM-dd-Y"},   {11, "Y/MM/dd"},   {12, "YMMdd"},
    {13, "dd MMM yyyy", " ", "HH:mm:ss~"},   {14, "", "", "HH:mm:ss~"},
    {20, "yyyy-MM-dd", " ", "HH:mm:ss"},   {21, "yyyy-MM-dd", " ", "HH:mm:ss~"},
    {22, "MM/dd/yy", " ", "_h:mm:ss tt"},   {23, "yyyy-MM-dd"},   {24, "", "", "HH:mm:ss"},
    {25, "yyyy-MM-dd", " ", "HH:mm:ss~"},   {26, "yyyy-MM-dd", "T", "HH:mm:ss~"},
    {27, "yyyy-MM-dd", "T", "HH:mm:ss~"},
};
// clang-format on

const Style& find_style(int number, const Type& from) {
  for (const Style& style : styles) {
    if (style.number == number % 100 && number <= 127 && (number < 26 || number >= 100))
      return style;
  }
  raise(281, cat(number, " is not a valid style number when converting from ", from.name(),
                 " to a character string."));
}

std::string fraction_pattern(const Timestamp& stamp, const Type& from, int style) {
  const int digits = from.is_legacy_datetime() ? 3 : from.scale;
  if (digits == 0 || (style >= 126 && stamp.ticks % ticks_per_second == 0)) return {};
  const bool colon = from.is_legacy_datetime() && style % 100 < 20;
  return cat(colon ? ":" : ".", std::string(static_cast<std::size_t>(digits), 'f'));
}

}  // namespace

std::optional<Datum> fit_temporal(Timestamp stamp, const Type& to) {
  static const Ticks year_1753 = to_ticks({1753}).value();
  static const Ticks end_of_smalldatetime = to_ticks({2079, 6, 7}).value();
  if (stamp.ticks < 0 || stamp.ticks > max_ticks) return std::nullopt;
  const Ticks time = stamp.ticks % ticks_per_day;
  const Ticks midnight = stamp.ticks - time;
  if (to.id == TypeId::Date) return midnight;
  if (to.is_legacy_datetime()) {
    const Ticks three_hundredths = ((time * 3) + 50'000) / 100'000;
    const Ticks ticks = midnight + (((three_hundredths * 100'000) + 1) / 3);
    if (to.id == TypeId::DateTime) {
      return ticks >= year_1753 && ticks <= max_ticks ? std::optional<Datum>(ticks) : std::nullopt;
    }
    const Ticks minute = rounded(ticks, ticks_per_minute);
    return minute >= year_1900 && minute < end_of_smalldatetime ? std::optional<Datum>(minute)
                                                                : std::nullopt;
  }
  // What would round past the last moment of the type is cut instead.
  const auto unit = static_cast<Ticks>(power_of_ten(7 - to.scale));
  if (to.id == TypeId::Time) return std::min(rounded(time, unit), ticks_per_day - unit);
  stamp.ticks = std::min(rounded(stamp.ticks, unit), max_ticks + 1 - unit);
  if (to.id == TypeId::DateTime2) return stamp.ticks;
  if (stamp.utc() < 0 || stamp.utc() > max_ticks) return std::nullopt;
  return pack_datetimeoffset(stamp);
}

Datum to_temporal(const Datum& value, const Type& from, const Type& to, std::optional<int> style,
                  DateOrder order) {
  Timestamp stamp;
  if (from.is_text()) {
    stamp = parse_literal(as_string(value), from, to, style.value_or(0), order);
  } else if (from.is_temporal()) {
    stamp = as_timestamp(value, from);
    if (style == 1 && to.id != TypeId::DateTimeOffset) stamp.ticks = stamp.utc();
  } else {
    const long double days =
        from.is_float() ? as_double(value) : as_decimal(value, from).to_double();
    stamp.ticks = std::abs(days) < 3e6 ? year_1900 + std::llround(days * ticks_per_day) : -1;
  }
  if (auto fitted = fit_temporal(stamp, to)) return std::move(*fitted);
  if (!from.is_number()) out_of_range(from, to);
  raise(8115, cat("Arithmetic overflow error converting expression to data type ", to.name(), "."));
}

Timestamp shown_timestamp(const Datum& value, const Type& type) {
  Timestamp stamp = as_timestamp(value, type);
  if (type.id == TypeId::DateTime) stamp.ticks = rounded(stamp.ticks, ticks_per_millisecond);
  return stamp;
}

std::string temporal_to_text(const Datum& value, const Type& from, std::optional<int> given) {
  const int number = given.value_or(from.is_legacy_datetime() ? 0 : 121);
  const Style& style = find_style(number, from);
  Timestamp stamp = shown_timestamp(value, from);
  const bool zoned = from.id == TypeId::DateTimeOffset;
  if (zoned && number == 127) stamp = {stamp.utc()};

  const std::string_view date = from.id == TypeId::Time ? "" : style.date;
  const std::string_view time = from.id == TypeId::Date ? "" : style.time;
  if (date.empty() && time.empty()) {
    raise(8114, cat("Error converting data type ", from.name(), " to varchar."));
  }
  std::string pattern = cat(date, date.empty() || time.empty() ? "" : style.separator, time);
  if (zoned && !time.empty()) pattern += number == 127 ? "Z" : number == 126 ? "zzz" : " zzz";
  const Ticks hour = (((stamp.ticks / ticks_per_hour) + 11) % 12) + 1;
  pattern = replace_all(pattern, "Y", number >= 100 ? "yyyy" : "yy");
  pattern = replace_all(pattern, "~", fraction_pattern(stamp, from, number));
  pattern = replace_all(pattern, "_d", date_of(stamp.ticks).day < 10 ? " d" : "d");
  pattern = replace_all(pattern, "_h", hour < 10 && !date.empty() ? " h" : "h");
  return format_timestamp(stamp, pattern);
}

}  // namespace weir::tsql
