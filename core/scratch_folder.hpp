#pragma once

#include "core/files.hpp"
#include "core/text.hpp"

namespace weir {

// A folder that goes with its owner. Any that a dead process left beside it are cleared away.
class ScratchFolder {
public:
  // Unless `is_shared`, only this user may enter it.
  explicit ScratchFolder(const Path& parent, bool is_shared = false);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const Path& path() const { return path_; }
  Path new_file() { return path_ / cat(++files_, ".parquet"); }

private:
  Path path_;
  File lock_;
  int files_ = 0;
};

}  // namespace weir
