#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// JSON as SQL Server treats it: as text that is searched and spliced, so that numbers, spacing and
// repeated keys stay as they were written. A "value" here is a view into such text.
namespace weir::tsql {

// As OPENJSON numbers them.
enum class JsonType : std::uint8_t { Null, String, Number, Boolean, Array, Object };

struct JsonMember {
  std::string key;  // In an array, the index.
  const char* start = nullptr;
  std::string_view value;
};

struct JsonPath {
  struct Step {
    std::string key;
    bool is_index = false;
  };

  // Raises 13607 if it is not a path.
  static JsonPath parse(std::string_view text);
  [[nodiscard]] std::optional<std::string_view> find_in(std::string_view value) const;
  // The same, but a strict path raises 13608 for what is not there.
  [[nodiscard]] std::optional<std::string_view> follow(std::string_view value) const;

  bool strict = false;
  bool appends = false;
  std::vector<Step> steps;
};

// Whether the whole text is one value of any type.
bool is_json_value(std::string_view text);
// The object or array that the text is. Raises 13609 if it is neither.
std::string_view json_document(std::string_view text);

JsonType json_type(std::string_view value);
inline bool is_container(std::string_view value) { return json_type(value) >= JsonType::Array; }
std::vector<JsonMember> json_members(std::string_view container);
// A string without its quotes and escapes; anything else as it is.
std::string json_scalar(std::string_view value);
// Without the spaces between its parts.
std::string compact_json(std::string_view value);
// Without quotes around it.
std::string json_escaped(std::string_view text);

}  // namespace weir::tsql
