#pragma once

#include <string>

#include "connectors/projects/model.hpp"

namespace weir::connectors {

// The columns, defaults and keys, in brackets, of a table, a table type or a function's result.
std::string table_body(const ModelElement& table, const Model& model);

std::string table_script(const ModelElement& table, const Model& model);
std::string table_type_script(const ModelElement& type, const Model& model);
std::string index_script(const ModelElement& index, const Model& model);
// Empty for a constraint that is written in its table's body.
std::string constraint_script(const ModelElement& constraint, const Model& model);

}  // namespace weir::connectors
