#pragma once

#include <string>
#include <variant>
#include <vector>

#include "core/value.hpp"

namespace weir::connectors {

// The JSONPath that mappings and pagination rules use: $.a.b, $['a'][0], or ['b'] without the root.
struct JsonPath {
  // Throws if it is not one.
  static JsonPath parse(std::string_view text);

  // Case counts. Null if there is nothing there.
  [[nodiscard]] const Value* find(const Value& document) const;
  // The same, but a name that is not there in its own case is taken in any other.
  [[nodiscard]] const Value* find_in_any_case(const Value& document) const;
  // How many steps can be taken so, and the value that they lead to.
  [[nodiscard]] std::pair<std::size_t, const Value*> follow(const Value& document) const;
  // Its last name.
  [[nodiscard]] std::string leaf() const;

  bool rooted = false;
  std::vector<std::variant<std::string, std::size_t>> steps;
};

}  // namespace weir::connectors
