#include "core/scratch_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "core/encoding.hpp"

namespace weir {

namespace fs = std::filesystem;

ScratchFolder::ScratchFolder(const Path& parent, bool is_shared)
    : path_(fs::absolute(parent) / cat("weir-flow-", new_guid())) {
  fs::create_directories(parent);
  std::error_code ignored;
  for (const fs::directory_entry& other : fs::directory_iterator(parent)) {
    const Path lock = other.path() / "lock";
    // One with no lock is being made, or was brought back by a task that outlived its job.
    const bool is_old =
        other.last_write_time(ignored) < fs::file_time_type::clock::now() - std::chrono::hours(1);
    if (other.path().filename().string().starts_with("weir-flow-") &&
        (fs::exists(lock, ignored) ? !is_locked(lock) : is_old))
      fs::remove_all(other.path(), ignored);
  }
  if (::mkdir(path_.c_str(), is_shared ? 0770 : 0700) != 0) throw_file_error("create", path_);
  lock_ = File(path_ / "unlocked", O_WRONLY | O_CREAT);
  lock_.try_lock();
  fs::rename(path_ / "unlocked", path_ / "lock");
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace weir
