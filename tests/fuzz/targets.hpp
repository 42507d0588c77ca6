#pragma once

#include <span>
#include <string_view>

namespace weir::fuzz {

// Gives arbitrary bytes to a parser, and to what takes its result. An Error is a fair answer; any
// other exception is a fault.
struct Target {
  std::string_view name;
  void (*take)(std::string_view input);
};

std::span<const Target> targets();

}  // namespace weir::fuzz
