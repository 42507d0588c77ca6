#pragma once

#include "connectors/databases/database.hpp"

// A warehouse's view may read a lakehouse's table that no pipeline has written yet, or a warehouse
// that is still to be built. Such views wait beside the database, and are made as soon as they can
// be.
namespace weir::connectors {

// Takes them out of the scripts that build the database `file`.
void set_late_views_aside(std::vector<SqlScript>& scripts, const Path& file);

// Gives why each that still waits could not be made, by the name of its script.
NameMap<std::string> make_late_views(const EmbeddedSettings& settings);

}  // namespace weir::connectors
