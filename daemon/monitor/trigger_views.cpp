#include <algorithm>

#include "core/json.hpp"
#include "daemon/monitor/views.hpp"
#include "daemon/scheduling/file_watcher.hpp"

namespace weir::daemon {
namespace {

constexpr std::int64_t page_size = 336;  // Two weeks of hours.
constexpr std::size_t times_ahead = 5;

// Why a trigger that is started does not fire.
std::optional<std::string> obstacle_to(const Ask& ask, const Trigger& trigger,
                                       const TriggerState& state) {
  if (auto problem = window_problem(trigger, state)) return problem;
  if (!trigger.blobs) return clock_problem(trigger, state, ask.site.workspace.clock().now());
  if (ask.site.fires) return ask.site.watch_problems.of(trigger.name);

  // Under weir ui nothing watches the files, but it can still be told whether anything could.
  try {
    watched_store(ask.site, ask.site.catalog.current()->factory, trigger);
    return std::nullopt;
  } catch (const Error& error) {
    return error.located_message();
  }
}

Object describe(const Ask& ask, const std::string& name, const Definitions::Entry<Trigger>& entry,
                const TriggerState& state) {
  const Trigger* trigger = entry.good.get();
  const bool is_started = trigger && ask.site.activation.is_started(*trigger, state);
  const auto obstacle = is_started ? obstacle_to(ask, *trigger, state) : std::nullopt;

  Array pipelines;
  Array times;
  if (trigger) {
    for (const Target& target : trigger->targets) pipelines.emplace_back(target.pipeline);
    for (auto next = trigger->next_after(ask.site.workspace.clock().now());
         next && !obstacle && times.size() < times_ahead; next = trigger->next_after(*next))
      times.emplace_back(format_moment(*next));
  }

  // A broken file stops a trigger only if no version of it has ever loaded.
  const Redactor& redactor = ask.site.workspace.redactor();
  const Value fault = entry.fault ? redactor.redact(entry.fault->located_message()) : Value();
  const Value reason = obstacle ? redactor.redact(*obstacle) : Value();
  return {{"name", name},
          {"type", trigger ? trigger->type : ""},
          {"started", is_started},
          {"pipelines", pipelines},
          {"next", times},
          {"obstacle", trigger ? reason : fault},
          {"lastGoodSince", trigger ? fault : Value()}};
}

Object describe(const Firing& firing) {
  const Value& event = firing.outputs["body"];
  return {{"id", firing.id},
          {"status", firing.outcome},
          {"message", firing.message},
          {"scheduled", time_of(firing.scheduled)},
          {"windowStart", time_of(firing.window_start)},
          {"windowEnd", time_of(firing.window_end)},
          {"file", event.is_object()
                       ? cat(event["folderPath"].string(), "/", event["fileName"].string())
                       : Value()},
          {"canCancel",
           firing.status == FiringStatus::Waiting || firing.status == FiringStatus::Running},
          {"attempts", firing.attempts},
          {"runs", firing.runs}};
}

Object with_history(const Ask& ask, const std::string& name, Object trigger) {
  const auto last = ask.ledger.firings().latest(name);
  trigger.add(
      "last",
      last ? Object{{"time", format_moment(last->scheduled)}, {"status", last->outcome}} : Value());

  Object counts;
  for (const auto& [status, count] : ask.ledger.firings().count(name)) counts.add(status, count);
  trigger.add("counts", counts);
  return trigger;
}

std::string list_text(const Value& value) {
  if (value.is_object()) return cat(to_text(value["day"]), " no. ", to_text(value["occurrence"]));
  if (!value.is_array()) return to_text(value);

  std::vector<std::string> items;
  for (const Value& item : value.array()) items.push_back(list_text(item));
  return join(items, ", ");
}

// When it fires, as its definition says: pairs of a label and a text.
Array recurrence_of(const Trigger& trigger) {
  const Value& settings = trigger.properties["typeProperties"];
  const Value& timing = trigger.recurrence ? settings["recurrence"] : settings;
  Array facts;
  const auto add = [&](std::string_view label, const Value& value) {
    const std::string text = value.is_null() ? "" : list_text(value);
    if (!text.empty()) facts.emplace_back(Array{label, text});
  };

  if (!trigger.blobs) {
    const std::int64_t interval = parse_integer(to_text(timing["interval"])).value_or(1);
    add("Every", counted(interval, lower(timing["frequency"].string())));
    add("Time zone", timing["timeZone"].is_null() ? Value("UTC") : timing["timeZone"]);
  }
  add("At hours", timing["schedule"]["hours"]);
  add("At minutes", timing["schedule"]["minutes"]);
  add("On", timing["schedule"]["weekDays"]);
  add("On days", timing["schedule"]["monthDays"]);
  add("On", timing["schedule"]["monthlyOccurrences"]);
  add("From", timing["startTime"]);
  add("Until", timing["endTime"]);
  add("Delay", settings["delay"]);
  add("Path begins with", settings["blobPathBeginsWith"]);
  add("Path ends with", settings["blobPathEndsWith"]);
  add("Events", settings["events"]);
  return facts;
}

}  // namespace

Array next_firings(const Ask& ask) {
  const auto definitions = ask.site.catalog.current();
  NameMap<TriggerState> states = ask.ledger.triggers().all();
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
  NameMap<TriggerState> states = ask.ledger.triggers().all();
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
  Object view =
      with_history(ask, name, describe(ask, name, entry, ask.ledger.triggers().all()[name]));

  // One beyond the page tells whether there are more.
  const std::int64_t before =
      ask.query.has("cursor") ? ask.query.integer("cursor", 0, 0, INT64_MAX) : INT64_MAX;
  std::vector<Firing> page =
      ask.ledger.firings().list(name, ask.query.text("status"), before, page_size + 1);
  Value cursor;
  if (std::ssize(page) > page_size) {
    page.pop_back();
    cursor = cat(page.back().sequence);
  }
  view.add("cursor", cursor);

  Array firings;
  for (const Firing& firing : page) firings.emplace_back(describe(firing));
  view.add("firings", ask.site.workspace.redactor().redact_definition(Value(firings)));

  // Firing it again may take it off the page.
  const auto selected = ask.ledger.firings().find(ask.query.text("firing"));
  const Redactor& redactor = ask.site.workspace.redactor();
  const bool is_own = selected && iequals(selected->trigger, name);
  view.add("selected", is_own ? redactor.redact_definition(Value(describe(*selected))) : Value());
  view.add("recurrence",
           redactor.redact_definition(Value(entry.good ? recurrence_of(*entry.good) : Array())));
  return view;
}

Value repeat_firings(const Ask& ask) {
  const std::string status = ask.query.required_text("status");
  if (status != "Missed" && status != "Failed") ask.query.reject("status", "Missed or Failed");

  const auto definitions = ask.site.catalog.current();
  const std::int64_t count = ask.ledger.firings().repeat_all(
      definitions->trigger(ask.name).name,
      status == "Missed" ? FiringStatus::Missed : FiringStatus::Failed,
      ask.site.workspace.clock().now());
  return Object{{"count", count}};
}

}  // namespace weir::daemon
