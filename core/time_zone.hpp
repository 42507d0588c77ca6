#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include <string>
#include <vector>
#include "core/timestamp.hpp"

namespace weir {

// A zone named by its Windows id, such as "W. Europe Standard Time", with its daylight rules.
class TimeZone {
public:
  // Throws, with the nearest id, if there is no such zone.
  explicit TimeZone(std::string_view windows_id);

  static const std::vector<std::string>& ids();

  [[nodiscard]] bool is_utc() const { return utc_; }
  // What to add to the UTC moment to get the local time.
  [[nodiscard]] Ticks offset_at(Ticks utc) const;
  // Nothing for a time that the clocks skip. One that they show twice counts as standard time.
  [[nodiscard]] std::optional<Ticks> to_utc(Ticks local) const;

private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;
  bool utc_ = false;
};

}  // namespace weir
