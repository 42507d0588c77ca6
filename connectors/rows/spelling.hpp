#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/culture.hpp"

namespace weir::connectors {

// What the text of one column shows of how it writes its dates, or its numbers, when no culture or
// format says so. 02/01/2030 and 1,500 can each be read two ways; 31/01/2030 and 1,5 cannot, and so
// settle it for the rest.
class Spelling {
public:
  enum class Subject : std::uint8_t { Dates, Numbers };

  explicit Spelling(Subject subject) : subject_(subject) {}

  // Gives whether the value can be read two ways.
  bool observe(std::string_view text);

  [[nodiscard]] Subject subject() const { return subject_; }
  // No value has shown anything yet.
  [[nodiscard]] bool is_open() const { return !first_; }
  // Some value has shown the way, and none another.
  [[nodiscard]] bool is_settled() const { return first_ && !is_mixed_; }
  // Its day comes first, or it has a decimal comma. ADF would not read it so.
  [[nodiscard]] bool is_european() const { return first_ == Style::European; }
  // Some value, such as 1.500, has a decimal point unless another shows that it groups thousands.
  [[nodiscard]] bool has_read_point() const { return has_read_point_; }
  static const Culture& european();

private:
  enum class Style : std::uint8_t { Invariant, European };

  bool observe_date(std::string_view text);
  bool observe_number(std::string_view text);
  void note(Style style);

  Subject subject_;
  std::optional<Style> first_;
  bool is_mixed_ = false;
  bool has_read_point_ = false;
};

}  // namespace weir::connectors
