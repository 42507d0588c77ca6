#include <algorithm>

#include "daemon/scheduling/tick.hpp"

namespace weir::daemon {
namespace {

constexpr std::int64_t most_windows = 20'000;  // In one transaction.
constexpr Ticks longest_wait = 7 * ticks_per_day;

void add_window(Tick& tick, const Trigger& trigger, const Windows& windows, std::int64_t index) {
  const Ticks start = windows.boundary(index);
  const Ticks end = windows.boundary(index + 1);
  Firing firing{.trigger = trigger.name,
                .key = "window " + format_moment(start),
                .type = trigger.type,
                .scheduled = end + windows.delay,
                .window_start = start,
                .window_end = end,
                .outputs = Object{{"windowStartTime", format_moment(start)},
                                  {"windowEndTime", format_moment(end)}}};
  tick.ledger.firings().add(firing, tick.now);
}

bool is_met(Tick& tick, const Tumbling::Dependency& dependency, Ticks start, Ticks end) {
  const Ticks from = start + dependency.offset;
  const Ticks to = from + dependency.size.value_or(end - start);
  const auto upstream = tick.definitions.triggers.find(dependency.trigger);
  if (upstream == tick.definitions.triggers.end() || !upstream->second.good ||
      !upstream->second.good->tumbling)
    return false;
  const TriggerState& state = tick.states[dependency.trigger];
  // A window that has been seen, and is not owed, has succeeded or was passed over.
  return to <= upstream->second.good->tumbling->windows.start() ||
         (!state.pattern.empty() && to <= state.seen_until &&
          !tick.ledger.firings().owes_window(dependency.trigger, from, to));
}

FiringStatus window_status_after(engine::Status run) {
  if (run == engine::Status::Succeeded) return FiringStatus::Succeeded;
  if (run == engine::Status::Cancelled) return FiringStatus::Cancelled;
  return FiringStatus::Failed;
}

Object fields_of(const Firing& window) {
  Object fields = window.outputs.object();
  fields.add("trigger", window.trigger);
  fields.add("triggerRunId", window.id);
  return fields;
}

}  // namespace

void find_windows(Tick& tick, const Trigger& trigger) {
  const Windows& windows = trigger.tumbling.value().windows;
  TriggerState& state = tick.states[trigger.name];
  const TriggerState before = state;
  const std::int64_t due = windows.count_due(tick.now);

  if (!state.pattern.starts_with("windows")) {
    state.pattern = windows.pattern();
    state.seen_until = state.passed_until = windows.boundary(tick.site.backfills ? 0 : due);
    if (due > 0 && !tick.site.backfills) {
      tick.events.push_back(
          {Level::Warning,
           "windowsPassedOver",
           cat("'", trigger.name, "' passed over ", counted(due, "window"),
               " from before it was first started. To run them: weir serve --backfill"),
           {{"trigger", trigger.name}, {"count", due}}});
    }
  }
  if (const auto problem = window_problem(trigger, state))
    throw Error("InvalidDefinition", *problem);

  if (tick.site.backfills) {
    for (std::int64_t index = 0; index < windows.index_at(state.passed_until); ++index)
      add_window(tick, trigger, windows, index);
    state.passed_until = windows.start();
  }

  const std::int64_t first = windows.index_at(state.seen_until);
  for (std::int64_t index = first; index < std::min(due, first + most_windows); ++index) {
    add_window(tick, trigger, windows, index);
    state.seen_until = windows.boundary(index + 1);
  }

  if (state.pattern != before.pattern || state.seen_until != before.seen_until ||
      state.passed_until != before.passed_until)
    tick.ledger.triggers().save(trigger.name, state);
  tick.next =
      std::min(tick.next, trigger.next_after(state.seen_until + windows.delay).value_or(max_ticks));
}

bool is_window_ready(Tick& tick, const Trigger& trigger, Firing& window) {
  const auto& dependencies = trigger.tumbling.value().dependencies;
  const auto unmet =
      std::ranges::find_if_not(dependencies, [&](const Tumbling::Dependency& dependency) {
        return is_met(tick, dependency, window.window_start.value_or(0),
                      window.window_end.value_or(0));
      });
  if (unmet == dependencies.end()) return true;

  if (!window.blocked_since) {
    window.blocked_since = tick.now;
    window.message = cat("Waiting on dependency: '", unmet->trigger, "'.");
    tick.ledger.firings().update(window, tick.now);
  } else if (tick.now - *window.blocked_since >= longest_wait) {
    window.status = FiringStatus::Failed;
    window.message = cat("It waited 7 days for '", unmet->trigger, "'.");
    tick.ledger.firings().update(window, tick.now);
    tick.alert({Level::Error, "triggerFailed",
                cat("The ", window.key, " of '", trigger.name, "' failed. ", window.message),
                fields_of(window)});
  }
  return false;
}

bool settle_window(Tick& tick, Firing& window, engine::Status status, const std::string& message) {
  const auto found = tick.definitions.triggers.find(window.trigger);
  const Trigger* trigger =
      found == tick.definitions.triggers.end() ? nullptr : found->second.good.get();
  window.status = window_status_after(status);
  window.message = message;

  const bool has_retries_left =
      trigger && trigger->tumbling && window.attempts <= trigger->tumbling->retries;
  if (status == engine::Status::Failed && has_retries_left) {
    window.status = FiringStatus::Waiting;
    window.due = tick.now + trigger->tumbling->retry_interval;
    tick.events.push_back(
        {Level::Warning, "windowRetried",
         cat("The ", window.key, " of '", window.trigger, "' failed, and will be tried again."),
         fields_of(window)});
  }
  tick.ledger.firings().update(window, tick.now);
  return window.status == FiringStatus::Waiting;
}

}  // namespace weir::daemon
