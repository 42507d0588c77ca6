#pragma once

#include "pipelines/config.hpp"
#include "pipelines/factory.hpp"

// Variable libraries, which Fabric has in place of global parameters. A library gives each variable
// a default, and "value sets" that overrule some of them.
namespace weir::pipelines::fabric {

// The names of all libraries' value sets.
std::vector<std::string> value_sets(const Items& items);

// Each variable of a library, with the value that the configuration chooses.
Object library_values(const Items& items, const Item& library, const Config& config);

// A pipeline's properties, with its id and all the values that its variables may have. A run keeps
// these, and so does not depend on what happens to the library's files.
Value with_item_details(const Value& properties, const Items& items, const Item& pipeline);

bool is_of_fabric(const Value& properties);

// What pipeline() gives in Fabric, where that differs from ADF. Empty for a pipeline of ADF's.
// Throws if it reads a variable that has no value.
Object system_variables(const Definition& pipeline, const Config& config);

}  // namespace weir::pipelines::fabric
