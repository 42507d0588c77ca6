#include "tsql/values/hierarchy.hpp"

#include <algorithm>
#include <bitset>
#include <ranges>

#include "core/text.hpp"
#include "tsql/error.hpp"

namespace weir::tsql {
namespace {

// The bits of a number, for each range: every x is a bit of its distance from `least`. One more bit
// follows, which says whether the number ends its label.
struct Range {
  std::int64_t least;
  std::string_view pattern;

  [[nodiscard]] int width() const { return static_cast<int>(std::ranges::count(pattern, 'x')); }
  [[nodiscard]] bool holds(std::int64_t number) const {
    return number >= least && number < least + (std::int64_t{1} << width());
  }
};

constexpr Range ranges[] = {
    {0, "01xx"},
    {4, "100xx"},
    {8, "101xxx"},
    {16, "110xx0x1xxx"},
    {80, "1110xxx0xxx0x1xxx"},
    {1104, "11110xxxxx0xxx0x1xxx"},
    {5200, "111110xxxxxxxxxxxxxxxxxxx0xxxxxx0xxx0x1xxx"},
    {4'294'972'496, "111111xxxxxxxxxxxxxx0xxxxxxxxxxxxxxxxxxxxx0xxxxxx0xxx0x1xxx"},
    {-8, "00111xxx"},
    {-72, "0010xx0x1xxx"},
    {-4168, "000111xxxxx0xxx0x1xxx"},
    {-4'294'971'464, "000110xxxxxxxxxxxxxxxxxxx0xxxxxx0xxx0x1xxx"},
};

[[noreturn]] void fail(std::string_view why) {
  raise(6522, cat("The hierarchyid is not valid: ", why, "."));
}

std::string bits_of(std::int64_t number) {
  const auto* range =
      std::ranges::find_if(ranges, [&](const Range& one) { return one.holds(number); });
  if (range == std::end(ranges)) fail("a number is out of range");

  std::string bits(range->pattern);
  std::int64_t distance = number - range->least;
  for (char& bit : bits | std::views::reverse) {
    if (bit != 'x') continue;
    bit = distance % 2 == 1 ? '1' : '0';
    distance /= 2;
  }
  return bits;
}

std::int64_t take_number(std::string_view& bits) {
  for (const auto& [least, pattern] : ranges) {
    if (!bits.starts_with(pattern.substr(0, pattern.find('x'))) || bits.size() <= pattern.size())
      continue;
    std::int64_t distance = 0;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] == 'x') distance = (distance * 2) + (bits[i] - '0');
    }
    bits.remove_prefix(pattern.size());
    return least + distance;
  }
  fail("its bytes spell no path");
}

Hierarchy::Label label_between(const Hierarchy::Label& low, const Hierarchy::Label& high) {
  const auto [lower, higher] = std::ranges::mismatch(low, high);
  Hierarchy::Label label(low.begin(), lower);
  if (lower == low.end()) {
    label.push_back(*higher - 1);
  } else if (*lower + 1 < *higher || higher + 1 != high.end()) {
    label.push_back(*lower + 1);
  } else {
    label.push_back(*lower);
    label.push_back(lower + 1 == low.end() ? 1 : lower[1] + 1);
  }
  return label;
}

}  // namespace

Hierarchy Hierarchy::parse(std::string_view text) {
  const std::string complaint = cat("'", abbreviate(text), "' is not a path such as /1/4/");
  if (!text.starts_with('/') || !text.ends_with('/')) fail(complaint);
  Hierarchy path;
  if (text == "/") return path;

  for (const std::string& level : split(text.substr(1, text.size() - 2), "/")) {
    Label& label = path.levels.emplace_back();
    for (const std::string& digits : split(level, ".")) {
      const auto number = parse_integer(digits);
      if (!number || digits.size() > 16) fail(complaint);
      label.push_back(*number);
    }
  }
  return path;
}

Hierarchy Hierarchy::decode(std::string_view bytes) {
  std::string all;
  for (const char byte : bytes) all += std::bitset<8>(static_cast<unsigned char>(byte)).to_string();

  Hierarchy path;
  Label label;
  for (std::string_view bits = all; bits.contains('1'); bits.remove_prefix(1)) {
    const std::int64_t number = take_number(bits);
    const bool is_last = bits[0] == '1';
    label.push_back(is_last ? number : number - 1);
    if (is_last) path.levels.push_back(std::exchange(label, {}));
  }
  if (!label.empty()) fail("its bytes spell no path");
  return path;
}

std::string Hierarchy::text() const {
  std::string out = "/";
  for (const Label& label : levels) {
    for (const std::int64_t number : label) out += cat(number, ".");
    out.back() = '/';
  }
  return out;
}

std::string Hierarchy::bytes() const {
  std::string bits;
  for (const Label& label : levels) {
    // A number that more follow is stored one higher, so that 4.2 sorts after all below 4.
    for (std::size_t i = 0; i + 1 < label.size(); ++i) bits += bits_of(label[i] + 1) + "0";
    bits += bits_of(label.back()) + "1";
  }
  bits.resize((bits.size() + 7) / 8 * 8, '0');

  std::string out;
  for (std::size_t at = 0; at < bits.size(); at += 8)
    out += static_cast<char>(std::bitset<8>(bits, at, 8).to_ulong());
  if (out.size() > 892) fail("it takes more than 892 bytes");
  return out;
}

bool Hierarchy::descends_from(const Hierarchy& other) const {
  return std::ranges::mismatch(other.levels, levels).in1 == other.levels.end();
}

Hierarchy Hierarchy::child_between(const Hierarchy* before, const Hierarchy* after) const {
  for (const Hierarchy* child : {before, after}) {
    if (child && (child->levels.size() != levels.size() + 1 || !child->descends_from(*this)))
      fail(cat(child->text(), " is not a child of ", text()));
  }
  if (before && after && before->levels >= after->levels)
    fail(cat(before->text(), " does not come before ", after->text()));

  Label label = {1};
  if (before) label = {before->levels.back()[0] + 1};
  if (after) label = {after->levels.back()[0] - 1};
  if (before && after) label = label_between(before->levels.back(), after->levels.back());
  Hierarchy child = *this;
  child.levels.push_back(std::move(label));
  return child;
}

}  // namespace weir::tsql
