#pragma once

#include <string_view>
#include <vector>

#include "core/files.hpp"

// Projects are written on Windows: their paths have backslashes, and are careless of case.
namespace weir::connectors {

// The file that `written` means in `folder`. It need not exist.
Path find_path(const Path& folder, std::string_view written);

// The files that *, ? and ** match, by name. A path with none of them gives itself, there or not.
std::vector<Path> match_paths(const Path& folder, std::string_view written);

// The order of scripts. It ignores case, and puts 2 before 10.
bool is_path_before(const Path& a, const Path& b);

bool is_below(const Path& file, const Path& folder);

}  // namespace weir::connectors
