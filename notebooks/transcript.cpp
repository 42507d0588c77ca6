#include "notebooks/transcript.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/text.hpp"
#include "core/unicode.hpp"

namespace weir::notebooks {
namespace {

constexpr std::int64_t kept_at_each_end = 16 << 10;
// Read beyond a cut too, so that a secret which lies across it is still known for one.
constexpr std::int64_t margin = 64 << 10;

}  // namespace

Transcript::Transcript(const Path& file) : file_(file, O_RDWR | O_CREAT | O_APPEND) {}

std::int64_t Transcript::size() const { return ::lseek(file_.descriptor(), 0, SEEK_END); }

std::string Transcript::read(std::int64_t from, std::int64_t to) const {
  std::string text(static_cast<std::size_t>(to - from), '\0');
  const ssize_t count = ::pread(file_.descriptor(), text.data(), text.size(), from);
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  return text;
}

void Transcript::begin(Object cell) {
  const std::scoped_lock lock(mutex_);
  starts_.emplace_back(size(), std::move(cell));
}

Value Transcript::current() const {
  const std::scoped_lock lock(mutex_);
  return starts_.empty() ? Value() : starts_.back().second;
}

Array Transcript::cells(const Redactor& secrets) const {
  const std::scoped_lock lock(mutex_);
  Array all;
  for (std::size_t i = 0; i < starts_.size(); ++i) {
    const std::int64_t from = starts_[i].first;
    const std::int64_t to = i + 1 < starts_.size() ? starts_[i + 1].first : size();
    if (from == to) continue;

    const std::int64_t reach = std::min(to - from, kept_at_each_end + margin);
    std::string text = secrets.redact(read(from, from + reach));
    if (to - from > 2 * kept_at_each_end) {
      const std::string end = secrets.redact(read(to - reach, to));
      constexpr auto kept = static_cast<std::size_t>(kept_at_each_end);
      text = cat(text.substr(0, kept), "\n[The middle of ", with_commas(to - from),
                 " bytes is left out.]\n", end.substr(end.size() - std::min(end.size(), kept)));
    }

    Object cell = starts_[i].second;
    cell.add("output", repair_utf8(text));
    all.emplace_back(std::move(cell));
  }
  return all;
}

}  // namespace weir::notebooks
