#include "connectors/stores/folder_store.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "connectors/stores/local_drafts.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace weir::connectors {
namespace {

namespace fs = std::filesystem;

class FolderStore final : public Store {
public:
  explicit FolderStore(const Path& root) : root_(fs::weakly_canonical(fs::absolute(root) / "")) {
    if (!root_.has_filename()) root_ = root_.parent_path();
  }

  std::optional<Entry> find(const std::string& path) override {
    return examine(path, resolve(path));
  }

  std::vector<Entry> list(const std::string& folder) override {
    std::vector<Entry> entries;
    for (const fs::directory_entry& item : fs::directory_iterator(resolve(folder))) {
      const std::string name = item.path().filename().string();
      if (name.starts_with(draft_prefix)) continue;
      // A link that leads outside is listed, and refused only when it is followed.
      if (auto entry =
              examine(folder.empty() ? name : cat(folder, "/", name), item.path().native()))
        entries.push_back(std::move(*entry));
    }
    std::ranges::sort(entries, {}, &Entry::path);
    return entries;
  }

  std::unique_ptr<Input> open(const std::string& path) override {
    return read_file(File(resolve(path), O_RDONLY));
  }

  std::unique_ptr<Output> create(const std::string& path) override {
    return drafts_.create(resolve(path), false);
  }

  std::unique_ptr<Output> create_in_set(const std::string& path) override {
    return drafts_.create(resolve(path), true);
  }

  void remove(const std::string& path) override {
    const Path folder = resolve(Path(path).parent_path().string());
    const Path local = folder / Path(path).filename();
    // A draft that a crash left behind must not keep its folder alive.
    if (fs::is_directory(fs::symlink_status(local))) {
      for (const auto& item : fs::directory_iterator(local)) {
        if (item.path().filename().string().starts_with(draft_prefix)) fs::remove_all(item.path());
      }
    }
    if (::remove(local.c_str()) != 0 && errno != ENOENT) throw_file_error("delete", local);
    unsynced_.add_folder(folder);
  }

  void flush() override { unsynced_.sync_folders(); }
  [[nodiscard]] std::optional<Path> local_file(const std::string& path) const override {
    return resolve(path);
  }

  [[nodiscard]] std::string describe(const std::string& path) const override {
    return resolve(path);
  }

private:
  [[nodiscard]] std::optional<Entry> examine(const std::string& path,
                                             const std::string& local) const {
    const std::string named = path.empty() ? root_.native() : cat(root_.native(), "/", path);
    struct stat status{};
    const bool is_found = ::lstat(named.c_str(), &status) == 0;
    const bool is_link = is_found && S_ISLNK(status.st_mode);
    if ((!is_found || is_link) && ::stat(local.c_str(), &status) != 0) {
      if (errno != ENOENT && errno != ENOTDIR) throw_file_error("read", local);
      return std::nullopt;
    }
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode)) return std::nullopt;
    return Entry{
        path, S_ISDIR(status.st_mode), status.st_size,
        unix_epoch + (status.st_mtim.tv_sec * ticks_per_second) + (status.st_mtim.tv_nsec / 100),
        is_link};
  }

  // The usual case, for which it is enough to look at the parts below the root.
  [[nodiscard]] std::optional<std::string> without_links(const std::string& path) const {
    std::string local = root_.native();
    bool exists = true;
    for (const std::string& part : split(path, "/")) {
      if (part.empty() || part == "." || part == "..") return std::nullopt;
      local += (local.ends_with('/') ? "" : "/") + part;
      struct stat status{};
      if (exists && ::lstat(local.c_str(), &status) != 0) {
        if (errno != ENOENT) return std::nullopt;
        exists = false;
      }
      if (S_ISLNK(status.st_mode)) return std::nullopt;
    }
    return local;
  }

  // With every link followed.
  [[nodiscard]] std::string resolve(const std::string& path) const {
    if (path.empty()) return root_;
    if (auto plain = without_links(path)) return std::move(*plain);
    const Path local = fs::weakly_canonical(root_ / path);
    if (std::ranges::mismatch(root_, local).in1 != root_.end()) {
      throw Error(
          "PathOutsideStore",
          cat("The path '", path, "' leads outside the bound folder '", root_.string(), "'."),
          "bind a folder that holds the link's target too");
    }
    return local;
  }

  Path root_;
  Unsynced unsynced_;
  LocalDrafts drafts_{unsynced_};
};

}  // namespace

std::unique_ptr<Store> open_folder_store(const Path& root) {
  return std::make_unique<FolderStore>(root);
}

}  // namespace weir::connectors
