#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "connectors/stores/store.hpp"
#include "connectors/stores/unsynced.hpp"

namespace weir::connectors {

// Writes local files so that each appears whole. Safe to share between threads.
class LocalDrafts {
public:
  explicit LocalDrafts(Unsynced& unsynced) : unsynced_(unsynced) {}

  // `target` is absolute, and passes through no link. `in_set` is as for Store::create_in_set.
  std::unique_ptr<Output> create(std::string target, bool in_set);

private:
  class NewFolder;
  class NewFile;

  std::shared_ptr<NewFolder> new_folder(const std::string& target);

  Unsynced& unsynced_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<NewFolder>> new_folders_;
};

}  // namespace weir::connectors
