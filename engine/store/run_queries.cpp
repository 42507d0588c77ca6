#include "engine/store/run_queries.hpp"

#include "engine/store/columns.hpp"
#include "engine/store/conditions.hpp"
#include "engine/store/orphans.hpp"

namespace weir::engine {
namespace {

std::string has_handled_failure() {
  return cat("(runs.status = 'Succeeded' AND EXISTS (",
             "SELECT 1 FROM activity_runs WHERE run_id = runs.id AND ", is_final_failure, "))");
}

Conditions conditions_of(const RunFilter& filter) {
  Conditions where;
  if (filter.id) where.add("id = ?", {*filter.id});
  if (filter.group_id) where.add("group_id = ?", {*filter.group_id});
  if (filter.pipeline) where.add("pipeline = ? COLLATE NOCASE", {*filter.pipeline});
  if (filter.trigger) where.add("invoked_by ->> 'name' = ? COLLATE NOCASE", {*filter.trigger});

  // The + keeps SQLite from taking the index on the time, and then sorting all that it finds.
  if (filter.started_from) where.add("+started >= ?", {*filter.started_from});
  if (filter.started_until) where.add("+started <= ?", {*filter.started_until});
  if (filter.before_sequence) where.add("sequence < ?", {*filter.before_sequence});
  if (filter.among_latest)
    where.add("sequence > (SELECT max(sequence) - ? FROM runs)", {*filter.among_latest});

  // Written so that SQLite takes the partial indexes of unended and of failed runs.
  if (filter.unended) where.add("sequence IN (SELECT sequence FROM runs WHERE ended IS NULL)");
  if (filter.failed) where.add("status = 'Failed'");

  if (filter.possible_status) where.add("(status = ? OR ended IS NULL)", {*filter.possible_status});
  if (filter.handled_failure) where.add(has_handled_failure());
  if (filter.top_level) where.add("parent_id IS NULL");
  if (filter.unawaited) where.add("(parent_id IS NULL OR NOT awaited)");
  if (filter.not_rerun) {
    where.add(R"(NOT EXISTS (
        SELECT 1 FROM runs later WHERE later.group_id = runs.group_id AND later.parent_id IS NULL
        AND later.sequence > runs.sequence AND later.status <> 'Cancelled'))");
    where.add(R"(NOT EXISTS (
        SELECT 1 FROM firings WHERE firings.id = runs.firing_id AND window_end NOT NULL
        AND firings.status = 'Succeeded'))");
  }
  return where;
}

}  // namespace

void RunQueries::scan(const RunFilter& filter,
                      const std::function<bool(const RunSummary&)>& visit) {
  constexpr std::string_view columns = R"(
      SELECT sequence, id, pipeline, status, message, invoked_by, parent_id, started, ended,
             json_array_length(warnings), )";
  const Conditions where = conditions_of(filter);
  sqlite::Statement query(store_, cat(columns, has_handled_failure(), " FROM runs", where.sql(),
                                      " ORDER BY sequence DESC"));
  where.bind(query);

  while (query.step()) {
    Columns row(query);
    const RunSummary run{.sequence = row.integer(),
                         .id = row.text(),
                         .pipeline = row.text(),
                         .status = parse_status(row.text()),
                         .message = row.text(),
                         .invoked_by = row.json(),
                         .parent_id = row.optional_text(),
                         .start = row.integer(),
                         .end = row.optional_integer(),
                         .warning_count = row.integer(),
                         .handled_failure = row.flag()};
    if (!visit(run)) return;
  }
}

std::vector<std::string> RunQueries::pipeline_names() {
  // One step through the index for each pipeline, however many runs it has.
  sqlite::Statement following(store_, R"(
      SELECT pipeline FROM runs WHERE pipeline > ? COLLATE NOCASE
      ORDER BY pipeline COLLATE NOCASE LIMIT 1)");

  std::vector<std::string> names;
  for (std::string name; following.with(name).step();) {
    name = following.text(0);
    names.push_back(name);
  }
  return names;
}

std::int64_t RunQueries::first_open_rerun() {
  sqlite::Statement query(store_, R"(
      SELECT coalesce(
        (SELECT min(sequence) FROM runs INDEXED BY unended_runs WHERE ended IS NULL AND id <> group_id),
        (SELECT max(sequence) + 1 FROM runs), 0))");
  query.step();
  return query.integer(0);
}

bool RunQueries::is_latest(const std::string& run_id) {
  sqlite::Statement query(store_, cat("SELECT 1 FROM runs WHERE id = ? AND ", is_latest_in_group));
  return query.with(run_id).step();
}

std::vector<EndedRun> RunQueries::take_unreported() {
  sqlite::Statement query(store_, R"(
      UPDATE runs SET unreported = 0 WHERE unreported AND ended NOT NULL
      RETURNING id, pipeline, status, message, firing_id, json_extract(invoked_by, '$.name'))");

  std::vector<EndedRun> runs;
  while (query.step()) {
    Columns row(query);
    EndedRun run{.id = row.text(),
                 .pipeline = row.text(),
                 .status = parse_status(row.text()),
                 .message = row.text(),
                 .firing_id = row.optional_text(),
                 .invoked_by = row.text()};
    run.interruption = stored_interruption(run.message);
    runs.push_back(std::move(run));
  }
  return runs;
}

}  // namespace weir::engine
