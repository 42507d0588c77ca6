#pragma once

#include <string_view>

#include "tsql/values/collation.hpp"

namespace weir::tsql {

// How a LIKE pattern is matched: % _ [abc] [a-z] [^abc].
struct Like {
  [[nodiscard]] bool matches(std::string_view text, std::string_view pattern,
                             std::string_view escape = {}) const;

  Collation collation;
  // Spaces at the end of the text must be matched only where some operand is Unicode.
  bool counts_trailing_spaces = false;
};

}  // namespace weir::tsql
