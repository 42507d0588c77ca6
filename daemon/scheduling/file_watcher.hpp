#pragma once

#include "daemon/site.hpp"

namespace weir::daemon {

// Where a blob trigger's files are: the linked service that weir.yaml names, or that has the
// trigger's account, or the only one. Throws if that is not clear.
std::unique_ptr<connectors::Store> watched_store(const Site& site,
                                                 const pipelines::Factory& factory,
                                                 const Trigger& trigger);

// Gives blob triggers a firing for each file that comes, changes or goes. It compares listings
// with what the store last saw, so what happened while no daemon ran is found in the same way.
class FileWatcher {
public:
  explicit FileWatcher(const Site& site) : site_(site), ledger_(site.state) {}

  // Whether it found any event. May be called from any thread.
  bool scan();

private:
  using Stamp = engine::FileStamp;
  struct Watch {
    std::shared_ptr<const Trigger> trigger;
    std::unique_ptr<connectors::Store> store;
    std::optional<std::map<std::string, Stamp>> known;
    std::map<std::string, std::pair<std::optional<Stamp>, Ticks>> settling;  // And since when.
    Ticks next_look = 0;  // On the monotonic clock.
  };

  bool scan(Watch& watch, TriggerState state);
  bool has_settled(Watch& watch, const std::string& path, std::optional<Stamp> stamp) const;
  bool record(const Trigger& trigger, const std::string& path, std::optional<Stamp> stamp,
              bool fires);

  const Site& site_;
  std::mutex mutex_;
  Ledger ledger_;
  std::shared_ptr<const Definitions> definitions_;
  NameMap<Watch> watches_;
};

}  // namespace weir::daemon
