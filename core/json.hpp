#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "core/value.hpp"

namespace weir {

constexpr std::size_t max_json_depth = 200;

// Throws an Error that has the line and an excerpt. Of two members with one key, the last wins.
Value parse_json(std::string_view text, std::size_t max_depth = max_json_depth);
// The same, but first tells of each key that an object has twice, with different values.
using OnRepeatedKey = std::function<void(const std::string& key, std::uint32_t line)>;
Value parse_json(std::string_view text, const OnRepeatedKey& on_repeat);

// Also reads what .NET's parser lets through and pipelines rely on: single quotes, keys without
// quotes, trailing commas, and line breaks inside strings.
Value parse_loose_json(std::string_view text);

std::string to_json(const Value& value);
std::string to_indented_json(const Value& value);
void append_json_string(std::string& out, std::string_view text);

// A value as ADF pastes it into text: strings bare, True and False, null as nothing.
std::string to_text(const Value& value);

}  // namespace weir
