#include "dataflow/sql/java_regex.hpp"

#include <unicode/regex.h>

#include <algorithm>
#include <map>
#include <memory>

#include "core/text.hpp"
#include "dataflow/type.hpp"

namespace weir::dataflow {
namespace {

// In Java these classes have only ASCII, and in ICU all of Unicode.
const std::map<std::string_view, std::string_view> ascii_classes = {
    {"d", "0-9"},
    {"w", "a-zA-Z_0-9"},
    {"s", R"(\t-\r\x20)"},
    {"Lower", "a-z"},
    {"Upper", "A-Z"},
    {"Alpha", "a-zA-Z"},
    {"Digit", "0-9"},
    {"Alnum", "a-zA-Z0-9"},
    {"XDigit", "0-9a-fA-F"},
    {"Blank", R"(\t\x20)"},
    {"Space", R"(\t-\r\x20)"},
    {"Cntrl", R"(\x00-\x1F\x7F)"},
    {"Graph", R"(\x21-\x7E)"},
    {"Print", R"(\x20-\x7E)"},
    {"Punct", R"(\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E)"}};

// The escape at the start of `rest`, which it takes.
std::string translated_escape(std::string_view& rest) {
  const char letter = rest.size() > 1 ? rest[1] : '\0';
  std::size_t length = 2;
  std::string name(1, lower(letter));
  if (letter == 'Q') length = std::min(rest.find("\\E"), rest.size()) + 2;
  if (lower(letter) == 'p' && rest.substr(2).starts_with('{') && rest.contains('}')) {
    length = rest.find('}') + 1;
    name = rest.substr(3, length - 4);
  }
  std::string written(rest.substr(0, length));
  rest.remove_prefix(written.size());

  if (const auto known = ascii_classes.find(name); known != ascii_classes.end())
    return cat(letter == lower(letter) ? "[" : "[^", known->second, "]");
  return name.starts_with("Is") ? cat("\\", letter, "{", name.substr(2), "}") : written;
}

std::string for_icu(std::string_view rest) {
  std::string pattern;
  for (int open_sets = 0; !rest.empty();) {
    if (rest[0] == '\\') {
      pattern += translated_escape(rest);
      continue;
    }
    const bool starts_set = pattern.ends_with('[') || pattern.ends_with("[^");
    const bool is_member =
        open_sets > 0 &&
        (rest[0] == ':' || (rest[0] == ']' && starts_set && !pattern.ends_with("\\[")));
    if (is_member) pattern += '\\';
    if (rest[0] == '[') ++open_sets;
    if (rest[0] == ']' && open_sets > 0 && !is_member) --open_sets;
    pattern += rest[0];
    rest.remove_prefix(1);
  }
  return pattern;
}

// One use of a pattern on a text.
class Search {
public:
  Search(std::string_view text, std::string_view pattern)
      : text_(icu::UnicodeString::fromUTF8(text)), pattern_(pattern), matcher_(compiled(pattern)) {
    matcher_.reset(text_);
  }

  bool next() {
    const bool is_found = matcher_.find(status_) != 0;
    check();
    return is_found;
  }

  std::string group(int number) {
    const bool exists = number >= 0 && number <= matcher_.groupCount();
    return exists ? utf8(matcher_.group(number, status_)) : "";
  }

  std::string replaced(std::string_view replacement) {
    const auto result = matcher_.replaceAll(icu::UnicodeString::fromUTF8(replacement), status_);
    check();
    return utf8(result);
  }

  std::vector<std::string> pieces() {
    std::vector<std::string> all;
    std::int32_t from = 0;
    while (next()) {
      if (matcher_.end(status_) == 0) continue;
      all.push_back(utf8(text_.tempSubStringBetween(from, matcher_.start(status_))));
      from = matcher_.end(status_);
    }
    all.push_back(utf8(text_.tempSubString(from)));
    return all;
  }

private:
  static std::string utf8(const icu::UnicodeString& text) {
    std::string bytes;
    return text.toUTF8String(bytes);
  }

  static icu::RegexMatcher& compiled(std::string_view pattern) {
    constexpr std::size_t most_kept = 64;
    constexpr std::int32_t most_steps = 20'000;  // ICU's are a fraction of a millisecond each.
    thread_local std::map<std::string, std::unique_ptr<icu::RegexMatcher>, std::less<>> kept;
    if (const auto known = kept.find(pattern); known != kept.end()) return *known->second;

    // ICU takes no empty pattern.
    const auto text = icu::UnicodeString::fromUTF8(pattern.empty() ? "(?:)" : for_icu(pattern));
    UErrorCode status = U_ZERO_ERROR;
    auto matcher = std::make_unique<icu::RegexMatcher>(text, UREGEX_UNIX_LINES, status);
    matcher->setTimeLimit(most_steps, status);
    if (U_FAILURE(status)) {
      invalid(cat("'", abbreviate(pattern), "' is not a valid regular expression (",
                  u_errorName(status), ")."));
    }
    if (kept.size() == most_kept) kept.clear();
    return *kept.emplace(pattern, std::move(matcher)).first->second;
  }

  void check() const {
    if (U_SUCCESS(status_)) return;
    const bool is_endless = status_ == U_REGEX_TIME_OUT || status_ == U_REGEX_STACK_OVERFLOW;
    invalid(cat("The regular expression '", abbreviate(pattern_), "' ",
                is_endless ? "goes back over one value too many times."
                           : "lacks a group that the replacement names. Write \\$ for a dollar."));
  }

  icu::UnicodeString text_;
  std::string_view pattern_;
  icu::RegexMatcher& matcher_;
  UErrorCode status_ = U_ZERO_ERROR;
};

}  // namespace

void check_java_regex(std::string_view pattern) { java_find("", pattern); }

bool is_plain_regex(std::string_view pattern) {
  bool in_set = false;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const std::string_view rest = pattern.substr(i);
    const char next = rest.size() > 1 ? rest[1] : '\0';
    if (rest[0] == '\\') {
      const bool is_shared = std::string_view("dDwWsStnrf").contains(next);
      if (!is_shared && (is_letter(next) || is_digit(next) || !is_ascii(next))) return false;
      ++i;
    } else if (in_set) {
      if (rest[0] == '[' || rest.starts_with("&&")) return false;
      in_set = rest[0] != ']';
    } else {
      const bool is_possessive = std::string_view("*+?}").contains(rest[0]) && next == '+';
      const bool has_option = rest.starts_with("(?") && !rest.starts_with("(?:");
      if (is_possessive || has_option || rest.starts_with("[]") || rest.starts_with("[^]"))
        return false;
      in_set = rest[0] == '[';
    }
  }
  // RE2 passes over a match of nothing that follows another match.
  return !java_find("", pattern) || pattern.starts_with('^');
}

bool is_plain_replacement(std::string_view replacement) {
  return replacement.find_first_of("\\$") == replacement.npos;
}

bool java_find(std::string_view text, std::string_view pattern) {
  return Search(text, pattern).next();
}

std::string java_extract(std::string_view text, std::string_view pattern, int group) {
  Search search(text, pattern);
  return search.next() ? search.group(group) : "";
}

std::string java_replace(std::string_view text, std::string_view pattern,
                         std::string_view replacement) {
  return Search(text, pattern).replaced(replacement);
}

std::vector<std::string> java_split(std::string_view text, std::string_view pattern) {
  return Search(text, pattern).pieces();
}

}  // namespace weir::dataflow
