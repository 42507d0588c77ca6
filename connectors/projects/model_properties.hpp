#pragma once

#include <string>

#include "connectors/projects/model.hpp"

namespace weir::connectors {

// Empty if what the property describes is itself passed over.
std::string extended_property_script(const ModelElement& property, const Model& model);

}  // namespace weir::connectors
