#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/stores/store.hpp"

namespace weir::connectors {

// The pieces of a text between its row terminators, where quotes mean nothing.
class Lines {
public:
  // An empty terminator stands for a line feed.
  Lines(Input& text, const std::string& terminator)
      : text_(text), terminator_(terminator.empty() ? "\n" : terminator) {}

  std::optional<std::string> next();

  [[nodiscard]] const std::string& terminator() const { return terminator_; }
  std::uint32_t number = 0;  // Of the last one.

private:
  bool refill();

  Input& text_;
  std::string terminator_;
  std::string held_;
  std::size_t at_ = 0;
};

}  // namespace weir::connectors
