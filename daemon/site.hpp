#pragma once

#include "daemon/catalog.hpp"
#include "daemon/scheduling/obstacles.hpp"

namespace weir::daemon {

// What the parts of a daemon share.
struct Site {
  activities::Workspace& workspace;
  Path state;
  Catalog& catalog;
  engine::Engine& engine;
  Activation activation;
  Log log;
  bool backfills = false;
  bool fires = true;
  mutable WatchProblems watch_problems;

  [[nodiscard]] const pipelines::Config& config() const { return workspace.connections().config(); }
  [[nodiscard]] pipelines::TriggerSettings settings_of(const Trigger& trigger) const {
    const auto found = config().triggers.find(trigger.name);
    return found == config().triggers.end() ? pipelines::TriggerSettings() : found->second;
  }
};

}  // namespace weir::daemon
