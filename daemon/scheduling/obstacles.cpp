#include "daemon/scheduling/obstacles.hpp"

#include <utility>

namespace weir::daemon {

// A clock that was ahead has fired what is not due yet. weir cannot tell which of the two readings
// was right, and to fire again might double rows, so a person must choose.
std::optional<std::string> clock_problem(const Trigger& trigger, const TriggerState& state,
                                         Ticks now) {
  const auto silence = [&] {
    return "The clock has gone back, so it is silent until " + format_moment(state.seen_until);
  };
  if (trigger.recurrence && state.seen_until > now + ticks_per_hour)
    return silence() + ". To go on from now, stop it and start it.";

  if (!trigger.tumbling || state.seen_until <= trigger.tumbling->windows.start()) return {};
  if (state.seen_until <= now + ticks_per_minute) return {};
  return silence() +
         ". The windows up to then were taken before they had ended, and may lack rows: rerun "
         "each once it has ended, or give the trigger a new name and a new startTime.";
}

std::optional<std::string> window_problem(const Trigger& trigger, const TriggerState& state) {
  if (!trigger.tumbling || !state.pattern.starts_with("windows")) return {};

  const std::string pattern = trigger.tumbling->windows.pattern();
  if (state.pattern == pattern) return {};
  return cat("It has run ", state.pattern, ", which cannot change to ", pattern,
             ". Undo the edit, or give the trigger a new name.");
}

bool WatchProblems::set(const std::string& trigger, const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(problems_[trigger], problem) != problem;
}

std::optional<std::string> WatchProblems::of(const std::string& trigger) const {
  const std::scoped_lock lock(mutex_);
  const auto found = problems_.find(trigger);
  if (found == problems_.end() || found->second.empty()) return {};
  return found->second;
}

}  // namespace weir::daemon
