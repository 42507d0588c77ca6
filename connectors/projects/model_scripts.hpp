#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/projects/model.hpp"

namespace weir::connectors {

// Whether elements of this type are only about security or storage, and so are not built.
bool is_passed_over(std::string_view type);

// The elements, most of them after what they need. The rest wait for it as any script does.
std::vector<ModelElement> in_building_order(const Model& model);

// The T-SQL that makes an element; empty if it needs none. Throws for a type that is not known.
std::string script_for(const ModelElement& element, const Model& model);

}  // namespace weir::connectors
