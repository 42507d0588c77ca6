#include <unicode/calendar.h>
#include <unicode/dtfmtsym.h>

#include <algorithm>
#include <memory>

#include "core/culture.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"
#include "dataflow/plan/conversions.hpp"
#include "dataflow/plan/formats.hpp"
#include "dataflow/sql/java_patterns.hpp"

// Engines know the common letters, in English. The other letters and languages are put in terms of
// those.
namespace weir::dataflow {
namespace {

class Locale {
public:
  explicit Locale(const std::string& name)
      : is_english(name.empty() || iequals(name.substr(0, name.find_first_of("-_")), "en")) {
    const std::string tag = name.empty() ? "en-US" : replace_all(name, "_", "-");
    if (!name.empty()) Culture::named(tag);
    locale_ = icu::Locale(tag.c_str());
  }

  // What a part may write, in order: the months, the days from Sunday, or the halves of a day.
  // Empty if it writes no name.
  [[nodiscard]] std::vector<std::string> names_for(const TimePart& part) const {
    using Symbols = icu::DateFormatSymbols;
    const bool is_month = (part.letter == 'M' || part.letter == 'L') && part.count > 2;
    if (!is_month && part.letter != 'E' && part.letter != 'a') return {};

    UErrorCode status = U_ZERO_ERROR;
    const Symbols symbols(locale_, "gregorian", status);
    const auto width = part.count > 3 ? Symbols::WIDE : Symbols::ABBREVIATED;
    const auto use = part.letter == 'L' ? Symbols::STANDALONE : Symbols::FORMAT;
    std::int32_t count = 0;
    const icu::UnicodeString* found = nullptr;
    if (is_month) found = symbols.getMonths(count, use, width);
    if (part.letter == 'E') found = symbols.getWeekdays(count, use, width);
    if (part.letter == 'a') found = symbols.getAmPmStrings(count);

    std::vector<std::string> names;
    for (const icu::UnicodeString& name : std::span(found, static_cast<std::size_t>(count))) {
      if (name.length() > 0) name.toUTF8String(names.emplace_back());
    }
    return names;
  }

  // The day on which a week starts, from 1 for Sunday, and the fewest days of a year's first week.
  [[nodiscard]] std::pair<int, int> week_rule() const {
    UErrorCode status = U_ZERO_ERROR;
    const std::unique_ptr<icu::Calendar> calendar(icu::Calendar::createInstance(locale_, status));
    return {calendar->getFirstDayOfWeek(status), calendar->getMinimalDaysInFirstWeek()};
  }

  bool is_english;

private:
  icu::Locale locale_;
};

Expr part_of(const char* name, const Expr& moment) {
  return operation(name, integer_type, {moment});
}
Expr plus(const Expr& value, int more) { return arithmetic('+', value, number(more)); }
Expr whole_times(const Expr& value, int divisor) {
  return operation("floor", integer_type, {arithmetic('/', value, number(divisor))});
}

// For a letter of weeks. A week belongs to the year that has at least `least` of its days.
Expr week_number(char letter, const Expr& moment, const Locale& locale) {
  const auto [first, least] = locale.week_rule();
  const Expr into_week = arithmetic('%', plus(part_of("dayOfWeek", moment), 7 - first), number(7));
  if (letter == 'W')
    return whole_times(plus(arithmetic('-', part_of("dayOfMonth", moment), into_week), 13 - least),
                       7);

  const Expr deciding_day =
      operation("addDays", moment.type, {moment, arithmetic('-', number(7 - least), into_week)});
  if (letter == 'Y') return part_of("year", deciding_day);
  return whole_times(plus(part_of("dayOfYear", deciding_day), 6), 7);
}

// Nothing for a letter that engines know.
std::optional<Expr> number_for(char letter, const Expr& moment, const Locale& locale) {
  switch (letter) {
    case 'k': return plus(arithmetic('%', plus(part_of("hour", moment), 23), number(24)), 1);
    case 'K': return arithmetic('%', part_of("hour", moment), number(12));
    case 'u': return plus(arithmetic('%', plus(part_of("dayOfWeek", moment), 5), number(7)), 1);
    case 'F': return whole_times(plus(part_of("dayOfMonth", moment), 6), 7);
    case 'L': return part_of("month", moment);
    case 'w':
    case 'W':
    case 'Y': return week_number(letter, moment, locale);
    default: return std::nullopt;
  }
}

std::optional<Expr> text_for(const TimePart& part, const Expr& moment, const Locale& locale) {
  if (part.letter == 'G') return text_literal("AD");

  if (!locale.is_english || part.letter == 'L') {
    std::vector<Expr> names;
    for (const std::string& name : locale.names_for(part)) names.push_back(text_literal(name));
    Expr place = part_of(part.letter == 'E' ? "dayOfWeek" : "month", moment);
    if (part.letter == 'a') place = plus(whole_times(part_of("hour", moment), 12), 1);
    if (!names.empty())
      return operation("at", string_type,
                       {operation("array", Type::array_of(string_type), names), place});
  }

  std::optional<Expr> value = number_for(part.letter, moment, locale);
  if (!value) return std::nullopt;
  if (part.letter == 'Y' && part.count == 2) value = arithmetic('%', *value, number(100));
  const Expr digits = text_literal(cat("%0", part.count, "d"));
  return when(test("is not null", {moment}), operation("printf", string_type, {digits, *value}));
}

std::string pattern_of(const TimePart& part) {
  if (part.letter != 0) return std::string(part.count, part.letter);
  const std::string doubled = replace_all(part.text, "'", "''");
  return std::ranges::any_of(part.text, is_letter) ? cat("'", doubled, "'") : doubled;
}

// The longest names go first, and each to a character of its own, so that none is found inside
// another.
Expr in_english(Expr written, const std::vector<TimePart>& parts, const Locale& locale) {
  std::vector<std::pair<std::string, std::string>> names;
  for (const TimePart& part : parts) {
    const std::vector<std::string> english = Locale("").names_for(part);
    for (std::size_t i = 0; const std::string& name : locale.names_for(part))
      names.emplace_back(name, english.at(i++));
  }
  std::ranges::stable_sort(names, std::greater(),
                           [](const auto& name) { return name.first.size(); });

  const auto stand_in = [](std::size_t i) {
    return text_literal(to_utf8(std::u16string(1, static_cast<char16_t>(u'\uE000' + i))));
  };
  for (std::size_t i = 0; i < names.size(); ++i) {
    written =
        operation("regexReplace", string_type,
                  {written, text_literal("(?i)" + regex_quoted(names[i].first)), stand_in(i)});
  }
  for (std::size_t i = 0; i < names.size(); ++i)
    written =
        operation("replace", string_type, {written, stand_in(i), text_literal(names[i].second)});
  return written;
}

}  // namespace

Expr format_time(const Expr& value, const std::string& format, const std::string& locale_name) {
  const Locale locale(locale_name);
  const Expr moment = convert(value, timestamp_type);
  std::vector<Expr> pieces;
  std::string common;
  const auto end_common = [&] {
    if (common.empty()) return;
    pieces.push_back(
        operation("format time", string_type, {moment, text_literal(std::exchange(common, {}))}));
  };
  for (const TimePart& part : time_parts(format)) {
    if (const auto own = text_for(part, moment, locale)) {
      end_common();
      pieces.push_back(*own);
    } else {
      common += pattern_of(part);
    }
  }
  end_common();
  if (pieces.empty()) return text_literal("");
  return pieces.size() == 1 ? pieces[0] : operation("concat", string_type, pieces);
}

Expr parse_time(Expr written, const Type& to, const std::string& format,
                const std::string& locale_name) {
  std::vector<TimePart> parts = time_parts(format);
  if (const Locale locale(locale_name); !locale.is_english)
    written = in_english(std::move(written), parts, locale);

  std::string common;
  for (TimePart& part : parts) {
    if (std::string_view("wWFuGkK").contains(part.letter))
      refuse(cat("reading a time by the letter '", part.letter, "', as '", format, "' does"));
    // With no week beside it, Java would drop the month and the day that follow a Y.
    if (part.letter == 'Y') part.letter = 'y';
    if (part.letter == 'L') part.letter = 'M';
    common += pattern_of(part);
  }
  return operation("parse time", to, {std::move(written), text_literal(common)});
}

}  // namespace weir::dataflow
