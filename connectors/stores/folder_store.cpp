#include "connectors/stores/folder_store.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "connectors/stores/unsynced.hpp"
#include "core/encoding.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace weir::connectors {
namespace {

namespace fs = std::filesystem;

// Written with no name where the system allows, so that not even a crash leaves anything behind,
// and otherwise under a hidden one. Missing folders are made only on commit.
class FileOutput final : public Output {
public:
  FileOutput(Path target, Unsynced& unsynced)
      : unsynced_(unsynced), target_(std::move(target)), base_(target_.parent_path()) {
    fs::file_status found;
    while (!fs::exists(found = fs::status(base_))) base_ = base_.parent_path();
    if (!fs::is_directory(found) || fs::is_directory(target_)) {
      throw Error("FileError",
                  cat("Could not write '", target_.string(), "': ",
                      fs::is_directory(base_) ? "it is a folder."
                                              : cat("'", base_.string(), "' is a file.")));
    }
    draft_ = base_ / cat(draft_prefix, new_guid(), ".tmp");
    static const bool can_link = fs::exists("/proc/self/fd");
    const int descriptor =
        can_link ? ::open(base_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    named_ = descriptor < 0;
    file_ = named_ ? File(draft_, O_WRONLY | O_CREAT | O_EXCL) : File(descriptor, target_);
  }

  ~FileOutput() override {
    if (named_) ::unlink(draft_.c_str());
  }

  void write(std::string_view bytes) override { file_.write(bytes); }

  void adopt(const std::string& from, std::int64_t size) override {
    if (named_) ::unlink(draft_.c_str());
    named_ = true;
    const bool is_linked = ::link(from.c_str(), draft_.c_str()) == 0;
    file_ = File(draft_, is_linked ? O_RDONLY : O_WRONLY | O_CREAT | O_EXCL);
    if (!is_linked) Output::adopt(from, size);
  }

  void seal() override {
    if (!named_ && ::linkat(AT_FDCWD, file_.alias().c_str(), AT_FDCWD, draft_.c_str(),
                            AT_SYMLINK_FOLLOW) != 0) {
      throw_file_error("write", target_);
    }
    named_ = true;
    unsynced_.add_file(std::move(file_));
  }

  void commit() override {
    unsynced_.sync_files();
    fs::create_directories(target_.parent_path());
    if (::rename(draft_.c_str(), target_.c_str()) != 0) throw_file_error("write", target_);
    named_ = false;
    note_change();
  }

  bool commit_if_absent() override {
    unsynced_.sync_files();
    fs::create_directories(target_.parent_path());
    if (::link(draft_.c_str(), target_.c_str()) != 0) {
      if (errno == EEXIST) return false;
      if (::renameat2(AT_FDCWD, draft_.c_str(), AT_FDCWD, target_.c_str(), RENAME_NOREPLACE) != 0) {
        if (errno == EEXIST) return false;
        throw_file_error("write", target_);
      }
    }
    note_change();
    return true;
  }

private:
  void note_change() {
    for (Path folder = target_; folder != base_;)
      unsynced_.add_folder(folder = folder.parent_path());
  }

  Unsynced& unsynced_;
  Path target_;
  Path base_;  // The nearest folder above the target that existed.
  Path draft_;
  File file_;
  bool named_ = false;
};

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
      if (auto entry = examine(folder.empty() ? name : cat(folder, "/", name), item.path()))
        entries.push_back(std::move(*entry));
    }
    std::ranges::sort(entries, {}, &Entry::path);
    return entries;
  }

  std::unique_ptr<Input> open(const std::string& path) override {
    return read_file(File(resolve(path), O_RDONLY));
  }

  std::unique_ptr<Output> create(const std::string& path) override {
    return std::make_unique<FileOutput>(resolve(path), unsynced_);
  }

  void remove(const std::string& path) override {
    const Path folder = resolve(Path(path).parent_path().string());
    const Path local = folder / Path(path).filename();
    // A draft that a crash left behind must not keep its folder alive.
    if (fs::is_directory(fs::symlink_status(local))) {
      for (const auto& item : fs::directory_iterator(local)) {
        if (item.path().filename().string().starts_with(draft_prefix)) fs::remove(item.path());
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
    return resolve(path).string();
  }

private:
  [[nodiscard]] std::optional<Entry> examine(const std::string& path, const Path& local) const {
    struct stat status{};
    if (::stat(local.c_str(), &status) != 0) {
      if (errno != ENOENT && errno != ENOTDIR) throw_file_error("read", local);
      return std::nullopt;
    }
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode)) return std::nullopt;
    return Entry{
        path, S_ISDIR(status.st_mode), status.st_size,
        unix_epoch + (status.st_mtim.tv_sec * ticks_per_second) + (status.st_mtim.tv_nsec / 100),
        fs::is_symlink(root_ / path)};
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
  [[nodiscard]] Path resolve(const std::string& path) const {
    if (path.empty()) return root_;
    if (auto plain = without_links(path)) return std::move(*plain);
    Path local = fs::weakly_canonical(root_ / path);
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
};

}  // namespace

std::unique_ptr<Store> open_folder_store(const Path& root) {
  return std::make_unique<FolderStore>(root);
}

}  // namespace weir::connectors
