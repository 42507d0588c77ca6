#pragma once

#include <string>
#include <string_view>

#include "core/files.hpp"
#include "core/text.hpp"

namespace weir::connectors {

// Replaces each $(Name). One that is not set is empty, as in MSBuild. A property function is kept.
std::string expand_properties(std::string_view text, const NameMap<std::string>& properties);

// Evaluates a Condition made of ==, !=, Exists, !, And, Or and brackets, and refuses any other.
bool condition_holds(std::string_view condition, const NameMap<std::string>& properties,
                     const Path& folder);

}  // namespace weir::connectors
