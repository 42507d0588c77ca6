#pragma once

#include "connectors/projects/project.hpp"

namespace weir::connectors {

// Reads a classic SSDT project, or one in the style of Microsoft.Build.Sql or MSBuild.Sdk.SqlProj.
Project read_sqlproj(const Path& file);

}  // namespace weir::connectors
