#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "core/files.hpp"

namespace weir::connectors {

// What a folder store has yet to get onto the disk. A few files or folders are synced one by one,
// and many with one sync of their file system, which is far quicker. Safe to share between threads.
class Unsynced {
public:
  // The file's bytes are on the disk by the end of the next sync_files().
  void add_file(File file);
  void sync_files();
  // Its entries have changed.
  void add_folder(const std::string& folder);
  void sync_folders();

private:
  std::mutex mutex_;
  std::size_t files_ = 0;  // Since the last sync.
  // One open file on each file system. A sync reports the failures since that was opened.
  std::map<std::uint64_t, File> devices_;
  std::set<std::string> folders_;
};

}  // namespace weir::connectors
