#pragma once

#include <string>
#include <string_view>
#include <vector>

// Java's date and number patterns, taken apart for a dialect that has others.
namespace weir::dataflow {

// A run of one letter, or else text.
struct TimePart {
  char letter = 0;
  std::size_t count = 0;
  std::string text;

  // A regular expression for what it reads.
  [[nodiscard]] std::string expression() const;
  // What it writes, if that is the same for every time in UTC; otherwise nothing.
  [[nodiscard]] std::string fixed_text() const;
};
std::vector<TimePart> time_parts(std::string_view pattern);

// A regular expression that matches just this text.
std::string regex_quoted(std::string_view text);

// For numbers that are not negative: what comes before any semicolon.
struct NumberPattern {
  explicit NumberPattern(std::string_view pattern);

  std::string prefix;
  std::string suffix;
  std::size_t least_whole = 0;
  std::size_t most_whole = 0;
  std::size_t least_places = 0;
  std::size_t most_places = 0;
  std::size_t group = 0;            // Digits between commas; 0 for none.
  std::size_t exponent_digits = 0;  // 0 for no exponent.
  bool percent = false;
};

}  // namespace weir::dataflow
