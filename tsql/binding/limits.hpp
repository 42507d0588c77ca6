#pragma once

#include "tsql/error.hpp"

namespace weir::tsql {

// Views, common tables and some operands are written out at each use, so a chain of them can double
// at each link.
constexpr std::size_t longest_sql = 64 << 20;

constexpr std::int64_t longest_text = 512 << 20;

// Before a text of this length is made.
inline void check_growth(std::size_t length) {
  if (length > longest_text) raise(7119, "Attempting to grow LOB beyond maximum allowed size.");
}

}  // namespace weir::tsql
