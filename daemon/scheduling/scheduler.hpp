#pragma once

#include "daemon/site.hpp"

namespace weir::daemon {

struct Tick;

// Turns time into firings, and firings into runs. It has no clock and no thread of its own, and
// remembers nothing that matters outside the store.
class Scheduler {
public:
  explicit Scheduler(const Site& site) : site_(site), ledger_(site.state) {}

  // Does all that is due, in one transaction, and says when more will be. If it throws, it has
  // done nothing.
  Ticks tick(Ticks now);

private:
  void look_at(Tick& tick, const Trigger& trigger);
  void warn_once(const Trigger& trigger, Tick& tick, const std::string& problem);
  void dispatch(Tick& tick);

  // Spares working out the next slot of every trigger on every tick.
  struct Quiet {
    std::shared_ptr<const Trigger> trigger;
    Ticks seen_until = 0;
    Ticks until = 0;
  };

  const Site& site_;
  Ledger ledger_;
  NameMap<Quiet> quiet_;
  NameMap<std::string> problems_;
  std::int64_t first_open_rerun_ = 0;
  std::int64_t changes_ = 0;
  Ticks next_far_look_ = 0;
};

}  // namespace weir::daemon
