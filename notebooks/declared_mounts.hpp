#pragma once

#include <string>
#include <utility>
#include <vector>

namespace weir::notebooks {

// Each mount point and address in a call of fs.mount that can be read without running the code. A
// mount outlives the run, so it is often made once by a notebook that no pipeline calls.
std::vector<std::pair<std::string, std::string>> mounts_declared_in(std::string_view code);

}  // namespace weir::notebooks
