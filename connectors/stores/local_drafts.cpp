#include "connectors/stores/local_drafts.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <utility>

#include "core/encoding.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace weir::connectors {
namespace {

namespace fs = std::filesystem;

// Paths here are plain strings, since a Path for each of 100,000 waiting files costs too much.
std::string parent_of(const std::string& path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

std::string hidden_in(const std::string& folder) {
  return cat(folder, "/", draft_prefix, new_guid(), ".tmp");
}

// The nearest folder above the file that exists. Throws if no file can be put there.
std::string base_of(const std::string& file) {
  std::string base = file;
  struct stat status{};
  const auto exists = [&] {
    if (::stat(base.c_str(), &status) == 0) return true;
    if (errno != ENOENT && errno != ENOTDIR) throw_file_error("write", file);
    return false;
  };
  while (!exists()) base = parent_of(base);
  const bool is_folder = S_ISDIR(status.st_mode);
  if (is_folder != (base == file)) return is_folder ? base : parent_of(file);
  throw Error("FileError", cat("Could not write '", file, "': ",
                               is_folder ? "it is a folder." : cat("'", base, "' is a file.")));
}

}  // namespace

// A folder that does not exist yet, filled under a hidden name so that one rename puts all of its
// files in place.
class LocalDrafts::NewFolder {
public:
  explicit NewFolder(std::string target)
      : target_(std::move(target)), draft_(hidden_in(parent_of(target_))) {
    if (::mkdir(draft_.c_str(), 0777) != 0) throw_file_error("write", target_);
  }
  NewFolder(const NewFolder&) = delete;
  NewFolder& operator=(const NewFolder&) = delete;
  ~NewFolder() {
    std::error_code ignored;
    fs::remove_all(draft_, ignored);
  }

  [[nodiscard]] bool takes_files() const { return !is_placed_.has_value(); }

  std::string draft_of(const std::string& file) {
    const std::scoped_lock lock(mutex_);
    const std::string relative = file.substr(target_.size());
    // None is made twice, so a draft that someone deletes cannot be put in place short of files.
    for (std::size_t end = 0; (end = relative.find('/', end + 1)) != relative.npos;) {
      const std::string folder = relative.substr(0, end);
      if (inner_.contains(folder)) continue;
      if (::mkdir((draft_ + folder).c_str(), 0777) != 0) throw_file_error("write", file);
      inner_.insert(folder);
    }
    return draft_ + relative;
  }

  // False if its files must move one by one, as when another writer has made the folder meanwhile.
  bool put_in_place(Unsynced& unsynced) {
    const std::scoped_lock lock(mutex_);
    if (is_placed_.has_value()) return *is_placed_;
    is_placed_ =
        ::renameat2(AT_FDCWD, draft_.c_str(), AT_FDCWD, target_.c_str(), RENAME_NOREPLACE) == 0;
    if (!*is_placed_) return false;
    unsynced.add_folder(parent_of(target_));
    unsynced.add_folder(target_);
    for (const std::string& folder : inner_) unsynced.add_folder(target_ + folder);
    return true;
  }

private:
  std::string target_;
  std::string draft_;
  std::mutex mutex_;
  std::set<std::string> inner_;
  std::optional<bool> is_placed_;
};

// Until it is sealed it has no name, so that not even a crash leaves anything behind: it is in
// memory while small, and then in an unnamed file where the system has those.
class LocalDrafts::NewFile final : public Output {
public:
  NewFile(LocalDrafts& drafts, std::string target, bool in_set)
      : drafts_(drafts),
        target_(std::move(target)),
        base_size_(base_of(target_).size()),
        in_set_(in_set) {}

  ~NewFile() override {
    if (!draft_.empty()) ::unlink(draft_.c_str());
  }

  void write(std::string_view bytes) override {
    constexpr std::size_t small = 64 << 10;
    constexpr std::size_t writeback_step = 8 << 20;
    if (!is_open() && held_.size() + bytes.size() <= small) {
      held_ += bytes;
      return;
    }
    if (!is_open()) open_unnamed();
    file_.write(bytes);
    if ((unwritten_ += bytes.size()) < writeback_step) return;
    // Only a head start for the sync that follows sealing.
    ::sync_file_range(file_.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);
    unwritten_ = 0;
  }

  void adopt(const std::string& from, std::int64_t size) override {
    std::string name = hidden_in(base());
    if (::link(from.c_str(), name.c_str()) != 0) return Output::adopt(from, size);
    draft_ = std::move(name);
    file_ = File(draft_, O_RDONLY);
  }

  void seal() override {
    if (draft_.empty()) {
      const std::size_t end = target_.find('/', base_size_ + 1);
      if (in_set_ && end != target_.npos) folder_ = drafts_.new_folder(target_.substr(0, end));
      std::string name = folder_ ? folder_->draft_of(target_) : hidden_in(base());
      is_open() ? link_as(std::move(name)) : open_as(std::move(name));
    }
    drafts_.unsynced_.add_file(std::move(file_));
  }

  void commit() override {
    drafts_.unsynced_.sync_files();
    if (!folder_ || !folder_->put_in_place(drafts_.unsynced_)) {
      fs::create_directories(parent_of(target_));
      if (::rename(draft_.c_str(), target_.c_str()) != 0) throw_file_error("write", target_);
      note_change();
    }
    draft_.clear();
  }

  bool commit_if_absent() override {
    drafts_.unsynced_.sync_files();
    fs::create_directories(parent_of(target_));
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
  [[nodiscard]] std::string base() const { return target_.substr(0, base_size_); }
  [[nodiscard]] bool is_open() const { return file_.descriptor() >= 0; }

  void open_unnamed() {
    static const bool can_link = fs::exists("/proc/self/fd");
    const int descriptor =
        can_link ? ::open(base().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    descriptor >= 0 ? write_held(descriptor) : open_as(hidden_in(base()));
  }

  void open_as(std::string name) {
    const int descriptor = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) throw_file_error("write", target_);
    draft_ = std::move(name);
    write_held(descriptor);
  }

  void write_held(int descriptor) {
    file_ = File(descriptor, target_);
    file_.write(std::string(std::move(held_)));
  }

  void link_as(std::string name) {
    if (::linkat(AT_FDCWD, file_.alias().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0)
      throw_file_error("write", target_);
    draft_ = std::move(name);
  }

  void note_change() {
    for (std::string folder = target_; folder.size() > base_size_;)
      drafts_.unsynced_.add_folder(folder = parent_of(folder));
  }

  LocalDrafts& drafts_;
  std::string target_;
  std::size_t base_size_;  // Of the start of the target that was an existing folder.
  bool in_set_;
  std::string held_;
  File file_;
  std::size_t unwritten_ = 0;
  std::string draft_;  // Empty while it has no name.
  std::shared_ptr<NewFolder> folder_;
};

std::unique_ptr<Output> LocalDrafts::create(std::string target, bool in_set) {
  return std::make_unique<NewFile>(*this, std::move(target), in_set);
}

std::shared_ptr<LocalDrafts::NewFolder> LocalDrafts::new_folder(const std::string& target) {
  const std::scoped_lock lock(mutex_);
  std::weak_ptr<NewFolder>& known = new_folders_[target];
  std::shared_ptr<NewFolder> folder = known.lock();
  if (!folder || !folder->takes_files()) known = folder = std::make_shared<NewFolder>(target);
  return folder;
}

}  // namespace weir::connectors
