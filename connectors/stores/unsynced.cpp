#include "connectors/stores/unsynced.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <optional>

namespace weir::connectors {
namespace {

constexpr std::size_t few = 32;

// Nothing unless its file system is one whose syncfs really syncs: on FUSE, for one, it does not.
std::optional<std::uint64_t> device_of(const File& file) {
  struct statfs system{};
  struct stat status{};
  if (::fstatfs(file.descriptor(), &system) != 0 || ::fstat(file.descriptor(), &status) != 0)
    return std::nullopt;
  if (system.f_type != EXT4_SUPER_MAGIC && system.f_type != XFS_SUPER_MAGIC &&
      system.f_type != BTRFS_SUPER_MAGIC)
    return std::nullopt;
  return status.st_dev;
}

void sync_device(const File& file) {
  if (::syncfs(file.descriptor()) != 0)
    throw_file_error("sync the file system of", std::filesystem::read_symlink(file.alias()));
}

}  // namespace

void Unsynced::add_file(File file) {
  std::unique_lock lock(mutex_);
  if (const auto device = ++files_ > few ? device_of(file) : std::nullopt) {
    devices_.try_emplace(*device, std::move(file));
    return;
  }
  lock.unlock();
  file.sync();
}

void Unsynced::sync_files() {
  const std::scoped_lock lock(mutex_);
  files_ = 0;
  for (const auto& entry : std::exchange(devices_, {})) sync_device(entry.second);
}

void Unsynced::add_folder(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  folders_.insert(folder);
}

void Unsynced::sync_folders() {
  const std::scoped_lock lock(mutex_);
  const bool are_many = folders_.size() > few;
  std::set<std::uint64_t> synced;
  for (const Path folder : std::exchange(folders_, {})) {
    if (!std::filesystem::exists(folder)) continue;
    const File opened(folder, O_RDONLY | O_DIRECTORY);
    if (const auto device = are_many ? device_of(opened) : std::nullopt; !device) {
      sync_folder(folder);
    } else if (synced.insert(*device).second) {
      sync_device(opened);
    }
  }
}

}  // namespace weir::connectors
