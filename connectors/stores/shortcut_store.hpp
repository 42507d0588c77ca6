#pragma once

#include "connectors/stores/store.hpp"

namespace weir::connectors {

// A folder of one store that is really a folder of another.
struct Shortcut {
  std::string path;
  std::function<std::unique_ptr<Store>()> open_target;  // It is called when it is first needed.
  std::string target_path;
};

std::unique_ptr<Store> with_shortcuts(std::unique_ptr<Store> own, std::vector<Shortcut> shortcuts);

}  // namespace weir::connectors
