#pragma once

#include <string>

#include "connectors/projects/model.hpp"

namespace weir::connectors {

// The data type that a type specifier or an alias type names, with its length or precision.
std::string data_type_of(const ModelElement& specifier);

std::string alias_type_script(const ModelElement& type, const Model& model);
std::string clr_type_script(const ModelElement& type, const Model& model);
std::string xml_schemas_script(const ModelElement& collection, const Model& model);

}  // namespace weir::connectors
