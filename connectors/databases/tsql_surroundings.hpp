#pragma once

#include <memory>

#include "connectors/databases/database.hpp"
#include "tsql/session.hpp"

namespace weir::connectors {

// Gives the embedded database the other databases and the stores that its settings lead to.
tsql::Surroundings surroundings_of(const EmbeddedSettings& settings);
// For a caller that speaks T-SQL's own types, as the wire protocol does.
std::unique_ptr<tsql::Session> open_tsql_session(const EmbeddedSettings& settings);

}  // namespace weir::connectors
