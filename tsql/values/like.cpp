#include "tsql/values/like.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "tsql/values/latin_order.hpp"

namespace weir::tsql {
namespace {

template <class Char>
class LikeMatcher {
public:
  using Text = std::basic_string_view<Char>;

  // Only the case of ASCII letters is ignored here.
  LikeMatcher(Text pattern, Text escape, const Like& like)
      : pattern_(pattern),
        escape_(escape),
        ignores_case_(like.collation.ignores_case()),
        like_(like) {}

  [[nodiscard]] bool matches(Text text) const {
    for (;; text.remove_suffix(1)) {
      if (matches_whole(text)) return true;
      if (like_.counts_trailing_spaces || !text.ends_with(' ')) return false;
    }
  }

private:
  // On a mismatch, goes back to the last % and lets it take one character more.
  [[nodiscard]] bool matches_whole(Text text) const {
    std::size_t at = 0;
    std::size_t retry_pattern = text.npos;
    std::size_t retry_text = 0;
    for (std::size_t read = 0; read < text.size();) {
      if (at_wildcard(at)) {
        retry_pattern = ++at;
        retry_text = read;
      } else if (at < pattern_.size() && matches_one(at, text[read])) {
        ++read;
      } else if (retry_pattern == text.npos) {
        return false;
      } else {
        at = retry_pattern;
        read = ++retry_text;
      }
    }
    while (at_wildcard(at)) ++at;
    return at == pattern_.size();
  }

  [[nodiscard]] bool same(Char a, Char b) const {
    const auto small = [](int c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; };
    return a == b || (ignores_case_ && small(a) == small(b));
  }

  [[nodiscard]] bool is_escape(Char unit) const {
    return !escape_.empty() && same(escape_[0], unit);
  }

  [[nodiscard]] bool at_wildcard(std::size_t at) const {
    return at < pattern_.size() && pattern_[at] == '%' && !is_escape('%');
  }

  // Moves `at` past one element of the pattern.
  bool matches_one(std::size_t& at, Char unit) const {
    const Char element = pattern_[at++];
    if (is_escape(element)) return at < pattern_.size() && same(pattern_[at++], unit);
    if (element != '[') return element == '_' || same(element, unit);
    const std::size_t close = pattern_.find(']', at);
    if (close == pattern_.npos) return false;
    const bool negated = pattern_[at] == '^';
    const auto weight = [&](Char c) {
      return like_.collation.is_binary() ? int{c} : latin_weight(static_cast<char32_t>(c));
    };
    bool found = false;
    for (at += negated ? 1 : 0; at < close; ++at) {
      if (at + 2 < close && pattern_[at + 1] == '-') {
        found = found ||
                (weight(unit) >= weight(pattern_[at]) && weight(unit) <= weight(pattern_[at + 2]));
        at += 2;
      } else {
        found = found || same(pattern_[at], unit);
      }
    }
    ++at;
    return found != negated;
  }

  Text pattern_;
  Text escape_;
  bool ignores_case_;
  const Like& like_;
};

}  // namespace

bool Like::matches(std::string_view text, std::string_view pattern, std::string_view escape) const {
  const auto is_plain = [](std::string_view part) { return std::ranges::all_of(part, is_ascii); };
  if (is_plain(text) && is_plain(pattern) && is_plain(escape))
    return LikeMatcher(pattern, escape, *this).matches(text);
  return LikeMatcher<char16_t>(collation.searched(pattern), collation.searched(escape), *this)
      .matches(collation.searched(text));
}

}  // namespace weir::tsql
