#include "engine/store/firings.hpp"

#include <algorithm>
#include <array>

#include "core/encoding.hpp"
#include "engine/store/columns.hpp"
#include "engine/store/conditions.hpp"

namespace weir::engine {
namespace {

constexpr std::array<std::string_view, 6> status_names = {"Waiting", "Running",   "Succeeded",
                                                          "Failed",  "Cancelled", "Missed"};

FiringStatus parse_firing_status(std::string_view name) {
  const auto* found = std::ranges::find(status_names, name);
  if (found == status_names.end())
    throw Error("InvalidRunStore", cat("The run store holds the unknown status '", name, "'."));
  return static_cast<FiringStatus>(found - status_names.begin());
}

// Each run counts as its latest rerun does, unless that was cancelled.
std::string outcome_sql() {
  return cat(R"(coalesce((
      SELECT CASE WHEN max(last.ended IS NULL) THEN 'Running'
                  WHEN max(last.status = 'Failed') THEN 'Failed'
                  WHEN max(last.status = 'Cancelled') THEN 'Cancelled' END
      FROM json_each(firings.runs) first JOIN runs last ON last.sequence = (
        SELECT max(sequence) FROM runs
        WHERE group_id = first.value AND (id = group_id OR status <> 'Cancelled'))
      WHERE firings.status = 'Succeeded' AND window_end IS NULL), )",
             shown_firing_status, ")");
}

template <class... Values>
std::vector<Firing> select(sqlite::Connection& store, std::string_view clauses,
                           const Values&... values) {
  constexpr std::string_view columns = R"(
      SELECT id, trigger, key, type, status, message, scheduled, due, window_start, window_end,
             blocked_since, attempts, outputs, runs, sequence, )";
  sqlite::Statement query(store, cat(columns, outcome_sql(), " FROM firings ", clauses));

  std::vector<Firing> firings;
  for (query.with(values...); query.step();) {
    Columns row(query);
    firings.push_back({.id = row.text(),
                       .trigger = row.text(),
                       .key = row.text(),
                       .type = row.text(),
                       .status = parse_firing_status(row.text()),
                       .message = row.text(),
                       .scheduled = row.integer(),
                       .due = row.integer(),
                       .window_start = row.optional_integer(),
                       .window_end = row.optional_integer(),
                       .blocked_since = row.optional_integer(),
                       .attempts = row.integer(),
                       .outputs = row.json(),
                       .runs = row.json(),
                       .sequence = row.integer(),
                       .outcome = row.text()});
  }
  return firings;
}

std::optional<Firing> first_of(std::vector<Firing> firings) {
  if (firings.empty()) return std::nullopt;
  return std::move(firings[0]);
}

}  // namespace

std::string_view status_name(FiringStatus status) {
  return status_names[static_cast<std::size_t>(status)];
}

std::string_view Firing::shown_status() const {
  if (status == FiringStatus::Waiting && blocked_since) return "WaitingOnDependency";
  return status_name(status);
}

bool Firings::add(Firing& firing, Ticks now) {
  firing.id = new_guid();

  sqlite::Statement insert(store_, R"(
      INSERT INTO firings (id, trigger, key, type, status, message, scheduled, due, updated,
                           window_start, window_end, outputs)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1)");
  insert.with(firing.id, firing.trigger, firing.key, firing.type, status_name(firing.status),
              firing.message, firing.scheduled, firing.due, now, firing.window_start,
              firing.window_end, to_json(firing.outputs));

  const bool added = insert.step();
  if (added) insert.run();
  return added;
}

void Firings::update(const Firing& firing, Ticks now) {
  sqlite::Statement(store_, R"(
      UPDATE firings SET status = ?, message = ?, due = ?, updated = ?, blocked_since = ?,
                         attempts = ?, runs = ? WHERE id = ?)")
      .with(status_name(firing.status), firing.message, firing.due, now, firing.blocked_since,
            firing.attempts, to_json(firing.runs), firing.id)
      .run();
}

void Firings::cancel_waiting(const std::string& trigger, std::string_view message) {
  sqlite::Statement(store_, R"(
      UPDATE firings SET status = 'Cancelled', message = ?
      WHERE status = 'Waiting' AND trigger = ?)")
      .with(message, trigger)
      .run();
}

std::int64_t Firings::repeat_all(const std::string& trigger, FiringStatus status, Ticks now) {
  sqlite::Statement update(store_, R"(
      UPDATE firings SET status = 'Waiting', message = '', due = ?, updated = ?, blocked_since = NULL
      WHERE trigger = ? AND status = ? RETURNING 1)");

  std::int64_t count = 0;
  for (update.with(Firing::by_hand, now, trigger, status_name(status)); update.step();) ++count;
  return count;
}

void Firings::settle_rerun_windows(std::int64_t from_run, Ticks now) {
  // One that waits for its retry must not have it any more, or its rows would be loaded twice.
  sqlite::Statement query(store_, R"(
      SELECT firings.id, rerun.pipeline, rerun.id FROM runs rerun
      CROSS JOIN runs first ON first.id = rerun.group_id
      CROSS JOIN firings ON firings.id = first.firing_id
      WHERE rerun.sequence >= ? AND rerun.id <> rerun.group_id AND rerun.status = 'Succeeded'
      AND window_end NOT NULL AND instr(firings.runs, first.id)
      AND (firings.status IN ('Failed', 'Cancelled') OR (firings.status = 'Waiting' AND due <> ?)))");

  std::map<std::string, Value> reruns;
  for (query.with(from_run, Firing::by_hand); query.step();)
    reruns[query.text(0)] = Object{{query.text(1), query.text(2)}};

  for (const auto& [id, rerun] : reruns) {
    Firing window = find(id).value();
    window.status = FiringStatus::Succeeded;
    window.message = "A rerun of its run succeeded.";
    window.runs = rerun;
    update(window, now);
  }
}

std::optional<Firing> Firings::find(std::string_view id) {
  return first_of(select(store_, "WHERE id = ?", id));
}

std::optional<Firing> Firings::latest(const std::string& trigger) {
  return first_of(select(store_, "WHERE trigger = ? ORDER BY scheduled DESC LIMIT 1", trigger));
}

std::vector<Firing> Firings::list(const std::string& trigger, std::string_view outcome,
                                  std::int64_t before, std::int64_t limit) {
  const std::string clauses = cat("WHERE trigger = ? AND sequence < ? AND ? IN ('', ",
                                  outcome_sql(), ") ORDER BY sequence DESC LIMIT ?");
  return select(store_, clauses, trigger, before, outcome, limit);
}

std::vector<Firing> Firings::waiting(const std::string& trigger, Ticks now, std::int64_t limit,
                                     std::int64_t offset) {
  constexpr std::string_view clauses = R"(
      WHERE status = 'Waiting' AND trigger = ? AND due <= ?
      ORDER BY scheduled, sequence LIMIT ? OFFSET ?)";
  return select(store_, clauses, trigger, now, limit, offset);
}

bool Firings::owes_window(const std::string& trigger, Ticks from, Ticks to) {
  sqlite::Statement query(store_, R"(
      SELECT window_start FROM firings WHERE status <> 'Succeeded' AND window_end NOT NULL
      AND trigger = ? AND window_end > ? ORDER BY window_end LIMIT 1)");
  return query.with(trigger, from).step() && query.integer(0) < to;
}

std::vector<std::string> Firings::triggers_with_waiting() {
  // One step through the index for each trigger, however long its queue.
  sqlite::Statement following(store_, R"(
      SELECT trigger FROM firings WHERE status = 'Waiting' AND trigger > ?
      ORDER BY trigger LIMIT 1)");

  std::vector<std::string> triggers;
  for (std::string name; following.with(name).step();) {
    name = following.text(0);
    triggers.push_back(name);
  }
  return triggers;
}

NameMap<std::int64_t> Firings::count_running() {
  sqlite::Statement query(store_, R"(
      SELECT trigger, count(DISTINCT firing_id) FROM runs INDEXED BY unended_runs
      CROSS JOIN firings ON firings.id = firing_id WHERE ended IS NULL GROUP BY trigger)");

  NameMap<std::int64_t> counts;
  while (query.step()) counts[query.text(0)] = query.integer(1);
  return counts;
}

NameMap<std::int64_t> Firings::count(const std::string& trigger) {
  sqlite::Statement query(store_, cat("SELECT ", shown_firing_status,
                                      ", count(*) FROM firings WHERE trigger = ? GROUP BY 1"));

  NameMap<std::int64_t> counts;
  for (query.with(trigger); query.step();) counts[query.text(0)] = query.integer(1);
  return counts;
}

}  // namespace weir::engine
