#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace weir::tsql {

// A hierarchyid, such as /1/4.2/. Its bytes are SQL Server's, and sort depth first.
struct Hierarchy {
  using Label = std::vector<std::int64_t>;  // 4.2 lies between 4 and 5.

  // Each raises 6522 for what is not one.
  static Hierarchy parse(std::string_view text);
  static Hierarchy decode(std::string_view bytes);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string bytes() const;
  // It counts as a descendant of itself.
  [[nodiscard]] bool descends_from(const Hierarchy& other) const;
  // A child that comes between two others, either of which may be null.
  [[nodiscard]] Hierarchy child_between(const Hierarchy* before, const Hierarchy* after) const;

  std::vector<Label> levels;
};

}  // namespace weir::tsql
