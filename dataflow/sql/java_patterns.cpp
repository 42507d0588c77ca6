#include "dataflow/sql/java_patterns.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "dataflow/type.hpp"

namespace weir::dataflow {

std::string regex_quoted(std::string_view text) {
  std::string quoted;
  for (const char c : text) {
    if (std::string_view(R"(\^$.|?*+()[]{}-&)").contains(c)) quoted += '\\';
    quoted += c;
  }
  return quoted;
}

std::string TimePart::expression() const {
  switch (letter) {
    case 0: return regex_quoted(text);
    case 'y': return count == 2 ? R"(\d\d)" : R"(\d{4})";
    case 'M': return count < 3 ? R"(\d{1,2})" : "[A-Za-z]+";
    case 'D': return R"(\d{1,3})";
    case 'E': return "[A-Za-z]+";
    case 'a': return "[AaPp][Mm]";
    case 'S': return count <= 3 ? R"(\d{1,3})" : R"(\d{1,9})";
    case 'Z':
    case 'X':
    case 'z': return R"((?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?))";
    default: return R"(\d{1,2})";
  }
}

std::string TimePart::fixed_text() const {
  return letter == 0     ? text
         : letter == 'Z' ? "+0000"
         : letter == 'X' ? "Z"
         : letter == 'z' ? "UTC"
                         : "";
}

std::vector<TimePart> time_parts(std::string_view pattern) {
  std::vector<TimePart> parts;
  bool quoted = false;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    const bool apostrophe = pattern.substr(i).starts_with("''");
    if (c == '\'' && !apostrophe) {
      quoted = !quoted;
      continue;
    }
    const char letter = !quoted && is_letter(c) ? c : '\0';
    if (letter != 0 && !std::string_view("yMdDEHhamsSZXzGYLwWFukK").contains(c))
      refuse(cat("the letter '", c, "' in the date pattern '", pattern, "'"),
             "these are Java's patterns; put other text in single quotes");
    if (parts.empty() || parts.back().letter != letter) parts.push_back({letter});
    ++parts.back().count;
    parts.back().text += c;
    i += apostrophe ? 1 : 0;
  }
  return parts;
}

NumberPattern::NumberPattern(std::string_view pattern) {
  const std::size_t first = pattern.find_first_of("#0,.");
  std::string_view digits =
      first == pattern.npos ? "" : pattern.substr(first, pattern.find_last_of("#0") + 1 - first);
  prefix = replace_all(pattern.substr(0, first), "'", "");
  suffix = replace_all(pattern.substr(std::min(first, pattern.size()) + digits.size()), "'", "");
  if (const std::size_t mark = digits.find("E0"); mark != digits.npos) {
    exponent_digits = digits.size() - mark - 1;
    digits = digits.substr(0, mark);
  }
  if (digits.empty() || digits.find_first_not_of("#0,.") != digits.npos)
    refuse(cat("the number pattern '", pattern, "'"));
  percent = pattern.contains('%') && !pattern.contains("'%'");
  const std::string_view whole = digits.substr(0, digits.find('.'));
  const std::string_view places = digits.substr(std::min(whole.size() + 1, digits.size()));
  least_whole = static_cast<std::size_t>(std::ranges::count(whole, '0'));
  least_places = static_cast<std::size_t>(std::ranges::count(places, '0'));
  most_places = places.size();
  most_whole = whole.size() - static_cast<std::size_t>(std::ranges::count(whole, ','));
  if (least_whole == 0 && least_places == 0 && !whole.empty()) least_whole = 1;
  if (whole.contains(',')) group = whole.size() - whole.rfind(',') - 1;
}

}  // namespace weir::dataflow
