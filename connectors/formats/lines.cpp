#include "connectors/formats/lines.hpp"

#include <algorithm>
#include <utility>

#include "connectors/formats/format.hpp"

namespace weir::connectors {

std::optional<std::string> Lines::next() {
  std::size_t searched = at_;
  std::size_t end = 0;
  while ((end = held_.find(terminator_, searched)) == held_.npos) {
    held_.erase(0, std::exchange(at_, 0));
    searched = held_.size() - std::min(held_.size(), terminator_.size());
    if (refill()) continue;
    if (held_.empty()) return std::nullopt;
    held_ += terminator_;
  }
  ++number;
  const std::size_t start = std::exchange(at_, end + terminator_.size());
  return held_.substr(start, end - start);
}

bool Lines::refill() {
  constexpr std::size_t chunk = 64 << 10;
  const std::size_t size = held_.size();
  if (size > max_record_bytes) {
    throw Error("InvalidRow", cat("A row is over ", max_record_bytes >> 20U, " MB."),
                "check what ends a row", {.line = number + 1});
  }
  held_.resize(size + chunk);
  held_.resize(size + text_.read(held_.data() + size, chunk));
  return held_.size() > size;
}

}  // namespace weir::connectors
