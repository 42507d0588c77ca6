#include "daemon/scheduling/scheduler.hpp"

#include <algorithm>

#include "daemon/alerts.hpp"
#include "daemon/scheduling/tick.hpp"
#include "engine/store/orphans.hpp"

namespace weir::daemon {
namespace {

constexpr std::int64_t most_runs_of_events = 50;  // For one blob trigger, at once.
constexpr std::int64_t page_size = 100;
constexpr Ticks between_far_looks = 30 * ticks_per_second;

// Acts on the runs that have ended since the last tick, or since the last daemon.
void settle_runs(Tick& tick) {
  engine::close_orphans(tick.ledger.store(), tick.site.state, tick.now);

  for (const engine::EndedRun& run : tick.ledger.runs().take_unreported()) {
    std::optional<Firing> firing;
    if (run.firing_id) firing = tick.ledger.firings().find(*run.firing_id);

    // Only a window's firing stays Running while its run goes on.
    const bool is_of_window = firing && firing->status == FiringStatus::Running;
    const bool is_retried = is_of_window && settle_window(tick, *firing, run.status, run.message);
    if (is_retried || run.status != engine::Status::Failed) continue;

    const bool was_interrupted = run.interruption != engine::Interruption::None;
    queue_alert(tick.ledger, tick.site,
                {Level::Error,
                 was_interrupted ? "runInterrupted" : "runFailed",
                 cat("The pipeline '", run.pipeline, "' failed. ", run.message),
                 {{"pipeline", run.pipeline}, {"runId", run.id}, {"invokedBy", run.invoked_by}}});
  }
}

// How many firings of the trigger may have runs going at once.
std::int64_t concurrency_of(const Trigger& trigger) {
  if (trigger.tumbling) return trigger.tumbling->max_concurrency;
  if (trigger.blobs) return most_runs_of_events;
  return 1;
}

// One that is stopped or gone starts afresh, unless it has windows. A file that does not load may
// be any of them.
void forget_idle_triggers(Tick& tick) {
  const auto& triggers = tick.definitions.triggers;
  const bool all_loaded =
      std::ranges::all_of(triggers, [](const auto& entry) { return entry.second.good != nullptr; });
  for (auto& [name, state] : tick.states) {
    if (state.pattern.empty() || state.pattern.starts_with("windows")) continue;
    const auto found = triggers.find(name);
    const Trigger* trigger = found == triggers.end() ? nullptr : found->second.good.get();
    // One that only --start has left out is owed what it misses.
    if (trigger ? tick.site.activation.is_started(*trigger, state) ||
                      Activation().is_started(*trigger, state)
                : !all_loaded)
      continue;
    state.seen_until = 0;
    state.pattern.clear();
    tick.ledger.triggers().save(name, state);
  }
}

}  // namespace

Ticks Scheduler::tick(Ticks now) {
  const auto definitions = site_.catalog.current();
  sqlite::Transaction transaction(ledger_.store());
  Tick tick{site_, ledger_, *definitions, now, ledger_.triggers().all()};
  settle_runs(tick);
  ledger_.firings().settle_rerun_windows(first_open_rerun_, now);
  const std::int64_t first_open_rerun = ledger_.runs().first_open_rerun();
  forget_idle_triggers(tick);

  for (const auto& [name, entry] : definitions->triggers) {
    const TriggerState& state = tick.states[name];
    if (!entry.good || entry.good->blobs || !site_.activation.is_started(*entry.good, state))
      continue;

    Quiet& quiet = quiet_[name];
    const Ticks sooner = std::exchange(tick.next, max_ticks);
    if (quiet.trigger != entry.good || quiet.seen_until != state.seen_until ||
        state.pattern.empty() || now >= quiet.until) {
      look_at(tick, *entry.good);
      quiet = {entry.good, state.seen_until, tick.next};
    }
    tick.next = std::min(sooner, quiet.until);
    if (const auto problem = clock_problem(*entry.good, state, now))
      warn_once(*entry.good, tick, *problem);
  }

  dispatch(tick);
  transaction.commit();
  first_open_rerun_ = first_open_rerun;

  for (const Event& event : tick.events) site_.log(event);
  for (const auto& launch : tick.launches) launch();
  return tick.next;
}

void Scheduler::look_at(Tick& tick, const Trigger& trigger) {
  try {
    (trigger.recurrence ? find_slots : find_windows)(tick, trigger);
    problems_.erase(trigger.name);
  } catch (const sqlite::Failure&) {
    throw;
  } catch (const Error& error) {
    warn_once(trigger, tick, error.message);
  }
}

void Scheduler::warn_once(const Trigger& trigger, Tick& tick, const std::string& problem) {
  if (std::exchange(problems_[trigger.name], problem) != problem)
    tick.alert({Level::Error,
                "triggerFailed",
                cat("The trigger '", trigger.name, "' does not fire. ", problem),
                {{"trigger", trigger.name}}});
}

void Scheduler::dispatch(Tick& tick) {
  std::vector<std::shared_ptr<const Trigger>> waiting;
  for (const std::string& name : ledger_.firings().triggers_with_waiting()) {
    const auto found = tick.definitions.triggers.find(name);
    if (found != tick.definitions.triggers.end() && found->second.good)
      waiting.push_back(found->second.good);
  }
  if (waiting.empty()) return;

  const std::int64_t changes = ledger_.counts().own_changes();
  const bool looks_far =
      std::exchange(changes_, changes) != changes || monotonic_now() >= next_far_look_;
  if (looks_far) next_far_look_ = monotonic_now() + between_far_looks;

  NameMap<std::int64_t> running = ledger_.firings().count_running();
  for (const auto& trigger : waiting) {
    const std::int64_t most = concurrency_of(*trigger);
    std::int64_t room = most - running[trigger->name];

    const bool is_started = site_.activation.is_started(*trigger, tick.states[trigger->name]);
    const Ticks due_by = is_started ? tick.now : Firing::by_hand;

    // Windows that are blocked must not hide later ones, but a long queue is not read on every
    // tick.
    for (std::int64_t offset = 0; room > 0 && (offset == 0 || (room == most && looks_far));
         offset += page_size) {
      std::vector<Firing> page =
          ledger_.firings().waiting(trigger->name, due_by, page_size, offset);
      for (Firing& firing : page) {
        if (room == 0 || (trigger->tumbling && !is_window_ready(tick, *trigger, firing))) continue;
        tick.fire(*trigger, firing);
        --room;
      }
      if (std::ssize(page) < page_size) break;
    }
  }
}

}  // namespace weir::daemon
