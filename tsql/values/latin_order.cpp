#include "tsql/values/latin_order.hpp"

#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/text.hpp"

namespace weir::tsql {
namespace {

constexpr char32_t end_of_accented = 0x2000;

constexpr std::array<std::uint8_t, 0x80> ascii_weights = [] {
  std::array<std::uint8_t, 0x80> weights{};
  for (std::size_t code = 0; code < weights.size(); ++code) {
    const char small = lower(static_cast<char>(code));
    weights[code] =
        static_cast<std::uint8_t>(small + (is_letter(small) || is_digit(small) ? 0x80 : 0));
  }
  return weights;
}();

// Unicode does not take these apart. A combining stroke stands for each one's own mark.
constexpr std::pair<char16_t, std::u16string_view> other_spellings[] = {
    {u'ß', u"ss"},      {u'æ', u"ae"},      {u'œ', u"oe"},      {u'þ', u"th"},
    {u'ł', u"l\u0337"}, {u'ø', u"o\u0338"}, {u'đ', u"d\u0335"}, {u'ð', u"d\u0334"},
    {u'ħ', u"h\u0335"}, {u'ŧ', u"t\u0335"}, {u'ı', u"i\u0334"}, {u'ŀ', u"l\u0334"}};

bool is_mark(char32_t character) { return character >= 0x300 && character < 0x370; }

char32_t folded(char32_t character) {
  return static_cast<char32_t>(u_foldCase(static_cast<UChar32>(character), U_FOLD_CASE_DEFAULT));
}

std::u16string taken_apart(char32_t character) {
  UErrorCode status = U_ZERO_ERROR;
  std::array<UChar, 8> parts{static_cast<UChar>(character)};
  const std::int32_t count = unorm2_getDecomposition(
      unorm2_getNFDInstance(&status), static_cast<UChar32>(character), parts.data(), 8, &status);

  std::u16string spelling;
  for (std::size_t i = 0; std::cmp_less(i, std::max(count, 1)); ++i) {
    const auto small = static_cast<char16_t>(is_mark(parts[i]) ? parts[i] : folded(parts[i]));
    const auto* other =
        std::ranges::find(other_spellings, small, [](auto& pair) { return pair.first; });
    spelling += other == std::end(other_spellings) ? std::u16string_view(&small, 1) : other->second;
  }
  return spelling;
}

// A character below `end_of_accented`, as small letters and then marks.
std::u16string_view spelling_of(char32_t character) {
  static const std::vector<std::u16string> spellings = [] {
    std::vector<std::u16string> all;
    for (char32_t code = 0; code < end_of_accented; ++code) all.push_back(taken_apart(code));
    return all;
  }();
  return spellings[character];
}

int weight_of_small(char32_t small) {
  return small < 0x80 ? ascii_weights[small] : static_cast<int>(small) + 0x100;
}

enum class Level : std::uint8_t { Letters, Accents, Case };

// Reads the weights of a text at one level.
class Weights {
public:
  static constexpr int end = -1;

  Weights(std::string_view text, Level level) : text_(text), level_(level) {}

  int next() {
    constexpr int after_all_letters = 0x200000;
    while (!pending_.empty() || at_ < text_.size()) {
      const char32_t small = pending_.empty() ? read_character() : take_pending();
      if (!is_mark(small)) return level_ == Level::Case ? is_capital() : weight_of_small(small);
      if (level_ == Level::Accents) return after_all_letters + static_cast<int>(small);
    }
    return end;
  }

private:
  [[nodiscard]] int is_capital() const { return folded(character_) == character_ ? 0 : 1; }

  char32_t read_character() {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(text_.data());
    UChar32 code = 0;
    U8_NEXT_OR_FFFD(bytes, at_, text_.size(), code);
    character_ = static_cast<char32_t>(code);
    if (character_ < 0x80) return static_cast<char32_t>(lower(static_cast<char>(character_)));
    if (character_ >= end_of_accented) return folded(character_);
    pending_ = spelling_of(character_);
    return take_pending();
  }

  char32_t take_pending() {
    const char32_t part = pending_[0];
    pending_.remove_prefix(1);
    return part;
  }

  std::string_view text_;
  Level level_;
  std::size_t at_ = 0;
  char32_t character_ = 0;
  std::u16string_view pending_;
};

int compare_at(Level level, std::string_view a, std::string_view b) {
  Weights left(a, level);
  Weights right(b, level);
  while (true) {
    const int weight = left.next();
    if (const int order = weight - right.next()) return order;
    if (weight == Weights::end) return 0;
  }
}

}  // namespace

int compare_latin(std::string_view a, std::string_view b, Sensitivity sensitivity) {
  // Most text is ASCII, and differs there.
  std::size_t same = 0;
  const std::size_t shorter = std::min(a.size(), b.size());
  for (; same < shorter && is_ascii(a[same]) && is_ascii(b[same]); ++same) {
    const int order = ascii_weights[static_cast<unsigned char>(a[same])] -
                      ascii_weights[static_cast<unsigned char>(b[same])];
    if (order != 0) return order;
    if (sensitivity.to_case && a[same] != b[same]) break;
  }
  a.remove_prefix(same);
  b.remove_prefix(same);
  if (a == b) return 0;

  int order = compare_at(Level::Letters, a, b);
  if (order == 0 && sensitivity.to_accents) order = compare_at(Level::Accents, a, b);
  if (order == 0 && sensitivity.to_case) order = compare_at(Level::Case, a, b);
  return order;
}

std::string latin_key(std::string_view text, Sensitivity sensitivity) {
  std::string key;
  const auto add = [&](Level level) {
    Weights weights(text, level);
    for (int weight = 0; (weight = weights.next()) != Weights::end;) {
      // No ASCII character weighs 0xFF, so that byte can announce a wider weight.
      if (weight >= 0xFF)
        key += {'\xFF', static_cast<char>(weight >> 16), static_cast<char>(weight >> 8)};
      key += static_cast<char>(weight);
    }
  };
  add(sensitivity.to_accents ? Level::Accents : Level::Letters);
  if (sensitivity.to_case) add(Level::Case);
  return key;
}

int latin_weight(char32_t character) {
  if (character < 0x80) return ascii_weights[character];
  return weight_of_small(character < end_of_accented ? spelling_of(character)[0]
                                                     : folded(character));
}

char16_t without_accent(char16_t unit) {
  if (unit < 0x80 || unit >= end_of_accented) return unit;
  const std::u16string_view spelling = spelling_of(unit);
  if (spelling.size() < 2 || !is_mark(spelling[1])) return unit;
  return u_isupper(unit) != 0 ? static_cast<char16_t>(u_toupper(spelling[0])) : spelling[0];
}

}  // namespace weir::tsql
