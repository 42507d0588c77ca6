#pragma once

#include <mutex>

#include "core/files.hpp"
#include "core/redactor.hpp"

namespace weir::notebooks {

// What one notebook's process prints, cut up by cell.
class Transcript {
public:
  explicit Transcript(const Path& file);

  // For the process's output and its errors.
  [[nodiscard]] const File& file() const { return file_; }
  // What is printed from now on is this cell's.
  void begin(Object cell);
  // The cell that began last, or null.
  [[nodiscard]] Value current() const;
  // Each cell that printed anything, with that as its `output`: masked, and then cut to length.
  [[nodiscard]] Array cells(const Redactor& secrets) const;

private:
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] std::string read(std::int64_t from, std::int64_t to) const;

  File file_;
  mutable std::mutex mutex_;
  std::vector<std::pair<std::int64_t, Object>> starts_;
};

}  // namespace weir::notebooks
