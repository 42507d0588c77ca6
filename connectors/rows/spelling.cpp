#include "connectors/rows/spelling.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace weir::connectors {
namespace {

// Takes them off the front.
std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_one_of(std::string_view& text, std::string_view marks) {
  if (text.empty() || !marks.contains(text[0])) return false;
  text.remove_prefix(1);
  return true;
}

// Whether it is a number whose digits are grouped in threes, if at all, with these two marks.
bool is_written_with(std::string_view text, std::string_view group, std::string_view point) {
  take_one_of(text, "+-");
  const std::string_view first = take_digits(text);
  const bool can_lead_groups = !first.empty() && first.size() <= 3 && first[0] != '0';
  while (take_one_of(text, group)) {
    if (!can_lead_groups || take_digits(text).size() != 3) return false;
  }
  if (take_one_of(text, point) && take_digits(text).empty()) return false;
  return text.empty();
}

}  // namespace

const Culture& Spelling::european() {
  static const Culture culture{"", ",", ".", DateOrder::DayMonthYear};
  return culture;
}

bool Spelling::observe(std::string_view text) {
  return subject_ == Subject::Dates ? observe_date(trim(text)) : observe_number(trim(text));
}

void Spelling::note(Style style) {
  if (!first_) first_ = style;
  is_mixed_ = is_mixed_ || first_ != style;
}

bool Spelling::observe_date(std::string_view text) {
  std::string_view rest = text;
  // A weekday or a time of day may come first.
  if (text.size() > 2 && (is_letter(text[0]) || text[1] == ':' || text[2] == ':')) {
    const std::size_t separator = text.find_first_of("/-");
    const std::size_t space = separator == text.npos ? text.find(' ') : text.rfind(' ', separator);
    if (space != text.npos) rest = text.substr(space + 1);
  }
  const std::string_view left = take_digits(rest);
  if (left.empty() || left.size() > 2 || !take_one_of(rest, "/.-")) return false;
  const std::string_view right = take_digits(rest);
  if (right.empty() || right.size() > 2 || !take_one_of(rest, "/.-")) return false;

  const std::int64_t one = parse_integer(left).value();
  const std::int64_t other = parse_integer(right).value();
  if (one <= 12 && other <= 12) return one != other && one > 0 && other > 0;

  // With a year of two digits, 31/01/30 may as well start with its year.
  const bool has_day_first = one > 12;
  if (has_day_first && take_digits(rest).size() != 4) return false;
  const Style style = has_day_first ? Style::European : Style::Invariant;
  const DateOrder order = has_day_first ? DateOrder::DayMonthYear : DateOrder::MonthDayYear;
  if (first_ != style && parse_timestamp(text, order)) note(style);
  return false;
}

bool Spelling::observe_number(std::string_view text) {
  const bool has_comma = text.contains(',');
  if (!has_comma && (first_ == Style::Invariant || !text.contains('.'))) return false;

  const bool is_invariant = is_written_with(text, ",", ".");
  const bool is_european = is_written_with(text, ".", ",");
  if (is_invariant && is_european) {
    // A point is a decimal point unless something else is known, so 1.500 alone is no doubt.
    has_read_point_ = has_read_point_ || !has_comma;
    return has_comma;
  }
  if (is_invariant) note(Style::Invariant);
  if (is_european) note(Style::European);
  return false;
}

}  // namespace weir::connectors
