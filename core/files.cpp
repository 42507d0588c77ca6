#include "core/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"

namespace weir {

void throw_file_error(std::string_view action, const Path& path) {
  const int reason = errno;
  throw Error(reason == ENOENT ? "FileNotFound" : "FileError",
              cat("Could not ", action, " '", path.string(),
                  "': ", std::generic_category().message(reason), "."));
}

File::File(const Path& path, int flags)
    : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0666)), path_(path) {
  if (descriptor_ < 0) throw_file_error("open", path);
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::size_t File::read(char* buffer, std::size_t size) {
  std::size_t filled = 0;
  while (filled < size) {
    const ssize_t count = ::read(descriptor_, buffer + filled, size - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw_file_error("read", path_);
    if (count > 0) filled += static_cast<std::size_t>(count);
  }
  return filled;
}

void File::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw_file_error("write", path_);
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::sync() {
  if (::fsync(descriptor_) != 0) throw_file_error("write", path_);
}

void File::rewind() {
  if (::lseek(descriptor_, 0, SEEK_SET) != 0) throw_file_error("read", path_);
}

Path File::alias() const { return cat("/proc/self/fd/", descriptor_); }

File scratch_file() {
  std::string name = std::filesystem::temp_directory_path() / "weir-XXXXXX";
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  File file(descriptor, name);
  if (file.descriptor() < 0) throw_file_error("create", name);
  ::unlink(name.c_str());
  return file;
}

bool File::try_lock() {
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (::fcntl(descriptor_, F_OFD_SETLK, &lock) == 0) return true;
  if (errno != EAGAIN && errno != EACCES) throw_file_error("lock", path_);
  return false;
}

bool is_locked(const Path& path) {
  const File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC), path);
  if (file.descriptor() < 0) {
    if (errno != ENOENT) throw_file_error("open", path);
    return false;
  }
  struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (::fcntl(file.descriptor(), F_OFD_GETLK, &lock) != 0) throw_file_error("lock", path);
  return lock.l_type != F_UNLCK;
}

std::string read_text_file(const Path& path) {
  constexpr std::size_t limit = 64 << 20;
  constexpr std::size_t step = 64 << 10;
  File file(path, O_RDONLY);
  std::string bytes;
  for (std::size_t count = step; count == step;) {
    const std::size_t size = bytes.size();

    bytes.resize(size + step);
    count = file.read(bytes.data() + size, step);
    bytes.resize(size + count);
    if (bytes.size() > limit)
      throw Error("FileTooLarge", cat("'", path.string(), "' is over 64 MB."));
  }
  return decode_text(bytes);
}

void sync_folder(const Path& folder) { File(folder, O_RDONLY | O_DIRECTORY).sync(); }

}  // namespace weir
