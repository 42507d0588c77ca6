#pragma once

#include "connectors/databases/database.hpp"
#include "core/properties.hpp"

namespace weir::connectors {

// From {"type": …, "value": …}. Without a type, the value's own is used. The reporter
// judges a value that its type would change.
SqlParameter read_parameter(std::string_view name, const Properties& entry,
                            const Reporter& reporter);
// From `storedProcedureParameters`.
std::vector<SqlParameter> read_procedure_parameters(const Properties& settings,
                                                    const Reporter& reporter);

// The parameter's value as its type. A view points into `storage`.
Cell parameter_cell(const SqlParameter& parameter, std::string& storage);

}  // namespace weir::connectors
