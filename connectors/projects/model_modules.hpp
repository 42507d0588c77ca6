#pragma once

#include <string>

#include "connectors/projects/model.hpp"

namespace weir::connectors {

// For a view, a procedure, a function, an aggregate or a trigger.
std::string module_script(const ModelElement& module, const Model& model);

}  // namespace weir::connectors
