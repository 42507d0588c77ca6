#pragma once

#include <mutex>

#include "daemon/scheduling/ledger.hpp"

// Why a trigger that is started does not fire. The scheduler and the monitor both go by these.
namespace weir::daemon {

std::optional<std::string> clock_problem(const Trigger& trigger, const TriggerState& state,
                                         Ticks now);
std::optional<std::string> window_problem(const Trigger& trigger, const TriggerState& state);

// What kept each blob trigger from its last look at its files. Safe to share between threads.
class WatchProblems {
public:
  // Empty text says that it had none. Gives whether that is news.
  bool set(const std::string& trigger, const std::string& problem);
  [[nodiscard]] std::optional<std::string> of(const std::string& trigger) const;

private:
  mutable std::mutex mutex_;
  NameMap<std::string> problems_;
};

}  // namespace weir::daemon
