#include <algorithm>

#include "core/json.hpp"
#include "daemon/api/queries.hpp"
#include "daemon/monitor/views.hpp"

namespace weir::daemon {
namespace {

constexpr std::size_t page_size = 336;  // Two weeks of hours.
constexpr std::size_t times_ahead = 5;

Object describe(const Ask& ask, const std::string& name, const Definitions::Entry<Trigger>& entry,
                const TriggerState& state) {
  const Trigger* trigger = entry.good.get();
  Array pipelines;
  Array times;
  if (trigger) {
    for (const Target& target : trigger->targets) pipelines.emplace_back(target.pipeline);
    for (auto next = trigger->next_after(ask.site.workspace.clock().now());
         next && times.size() < times_ahead; next = trigger->next_after(*next))
      times.emplace_back(format_moment(*next));
  }
  return {
      {"name", name},
      {"type", trigger ? trigger->type : ""},
      {"started", trigger && ask.site.activation.is_started(*trigger, state)},
      {"pipelines", pipelines},
      {"next", times},
      {"error", entry.fault ? ask.site.workspace.redactor().redact(entry.fault->located_message())
                            : Value()}};
}

Object with_history(const Ask& ask, const std::string& name, Object trigger) {
  const auto last = ask.ledger.latest(name);
  trigger.add(
      "last",
      last ? Object{{"time", format_moment(last->scheduled)}, {"status", last->status}} : Value());
  sqlite::Statement missed(ask.ledger.store(),
                           "SELECT count(*) FROM firings WHERE trigger = ? AND status = 'Missed'");
  missed.with(name).step();
  trigger.add("missed", missed.integer(0));
  return trigger;
}

}  // namespace

Array next_firings(const Ask& ask) {
  const auto definitions = ask.site.catalog.current();
  NameMap<TriggerState> states = ask.ledger.states();
  Array firings;
  for (const auto& [name, entry] : definitions->triggers) {
    if (!entry.good || !ask.site.activation.is_started(*entry.good, states[name])) continue;
    const Value trigger = describe(ask, name, entry, states[name]);
    if (!trigger["next"].array().empty())
      firings.emplace_back(Object{{"trigger", name},
                                  {"time", trigger["next"].array()[0]},
                                  {"pipelines", trigger["pipelines"]}});
  }
  std::ranges::stable_sort(firings, {},
                           [](const Value& firing) { return firing["time"].string(); });
  firings.resize(std::min<std::size_t>(firings.size(), 8));
  return firings;
}

Value view_triggers(const Ask& ask) {
  const auto definitions = ask.site.catalog.current();
  NameMap<TriggerState> states = ask.ledger.states();
  Array triggers;
  for (const auto& [name, entry] : definitions->triggers)
    triggers.emplace_back(with_history(ask, name, describe(ask, name, entry, states[name])));
  return Object{{"triggers", triggers}};
}

Value view_trigger(const Ask& ask) {
  const auto definitions = ask.site.catalog.current();
  const auto found = definitions->triggers.find(ask.name);
  if (found == definitions->triggers.end())
    throw Error("NotFound", cat("There is no trigger '", ask.name, "'."),
                suggest(ask.name, keys_of(definitions->triggers)));
  const auto& [name, entry] = *found;
  Object view = with_history(ask, name, describe(ask, name, entry, ask.ledger.states()[name]));
  sqlite::Statement row(
      ask.ledger.store(),
      cat("SELECT id, ", firing_status,
          ", message, scheduled, window_start, window_end, attempts, runs, sequence FROM firings "
          "WHERE trigger = ?1 AND sequence < ?2 AND ?3 IN ('', ",
          firing_status, ") ORDER BY sequence DESC"));
  row.with(name, ask.query.has("cursor") ? ask.query.integer("cursor", 0, 0, INT64_MAX) : INT64_MAX,
           ask.query.text("status"));
  Array firings;
  std::int64_t last = 0;
  for (; firings.size() < page_size && row.step(); last = row.integer(8))
    firings.emplace_back(Object{{"id", row.text(0)},
                                {"status", row.text(1)},
                                {"message", row.text(2)},
                                {"scheduled", time_at(row, 3)},
                                {"windowStart", time_at(row, 4)},
                                {"windowEnd", time_at(row, 5)},
                                {"attempts", row.integer(6)},
                                {"runs", parse_json(row.text(7))}});
  view.add("cursor", firings.size() == page_size && row.step() ? cat(last) : Value());
  view.add("firings", ask.site.workspace.redactor().redact_definition(Value(firings)));
  return view;
}

}  // namespace weir::daemon
