#pragma once

#include "connectors/projects/project.hpp"

namespace weir::connectors {

// Reads a built project. Each object of its model becomes a script.
Project read_dacpac(const Path& file);

}  // namespace weir::connectors
