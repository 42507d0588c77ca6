#include <algorithm>
#include <set>

#include "core/json.hpp"
#include "core/time_format.hpp"
#include "daemon/api/queries.hpp"
#include "daemon/monitor/course.hpp"

namespace weir::daemon {
namespace {

using engine::RunFilter;
using engine::RunSummary;

constexpr std::size_t page_size = 50;
constexpr std::size_t on_overview = 8;
constexpr std::size_t for_each_pipeline = 12;
constexpr std::size_t most_running = 1000;
constexpr std::int64_t searched_for_handled = 5000;
constexpr std::int64_t most_failures = 20;
constexpr std::size_t longest_message = 600;
constexpr std::string_view unended_statuses = "Queued InProgress Canceling";

Object describe(const Ask& ask, const RunSummary& run) {
  Object described{{"runId", run.id},
                   {"pipelineName", run.pipeline},
                   {"status", engine::status_name(run.status)},
                   {"message", abbreviate(run.message, longest_message)},
                   {"invokedBy", run.invoked_by},
                   {"parentRunId", run.parent_id ? Value(*run.parent_id) : Value()},
                   {"runStart", time_of(run.start)},
                   {"runEnd", time_of(run.end)},
                   {"durationInMs", duration_of(run.start, run.end)},
                   {"warningCount", run.warning_count},
                   {"handledFailure", run.handled_failure}};
  if (run.end) return described;

  // A run whose process died has another status than its row says.
  const engine::RunRecord record = ask.history().find(run.id);
  described.set("status", engine::status_name(record.status));
  described.set("message", record.message);
  return described;
}

struct RunPage {
  Array runs;    // In brief, newest first.
  Value cursor;  // Set if there are more.
};

// `statuses`, unless empty, are those that a run may show. The store cannot tell that by itself.
RunPage list_runs(const Ask& ask, const RunFilter& filter, std::size_t count,
                  std::string_view statuses = {}) {
  RunPage page;
  std::int64_t last = 0;
  ask.ledger.runs().scan(filter, [&](const RunSummary& run) {
    if (page.runs.size() == count) {
      page.cursor = cat(last);
      return false;
    }

    const Value described = describe(ask, run);
    if (statuses.empty() || is_one_of(described["status"].string(), statuses))
      page.runs.push_back(described);
    last = run.sequence;
    return true;
  });
  return page;
}

// Those that are defined, and those that only the history knows.
std::vector<std::string> pipeline_names(const Ask& ask) {
  std::set<std::string, IgnoreCase> names;
  const auto definitions = ask.site.catalog.current();
  names.insert_range(keys_of(definitions->programs));
  names.insert_range(ask.ledger.runs().pipeline_names());
  return {names.begin(), names.end()};
}

// The newest of each pipeline, so that one which fails every hour does not hide the others.
// `earlier` counts its other runs.
Array newest_of_each(const Ask& ask, const std::vector<RunSummary>& runs) {
  NameMap<std::int64_t> counts;
  for (const RunSummary& run : runs) ++counts[run.pipeline];

  Array newest;
  for (const RunSummary& run : runs) {
    const auto count = counts.extract(run.pipeline);
    if (!count) continue;
    Object described = describe(ask, run);
    described.add("earlier", count.mapped() - 1);
    newest.emplace_back(std::move(described));
  }
  return newest;
}

std::vector<RunSummary> all_runs(const Ask& ask, const RunFilter& filter) {
  std::vector<RunSummary> runs;
  ask.ledger.runs().scan(filter, [&](const RunSummary& run) {
    runs.push_back(run);
    return true;
  });
  return runs;
}

// The failures that no rerun has followed, and that no parent reports as its own.
Array open_failures(const Ask& ask) {
  std::vector<RunSummary> runs =
      all_runs(ask, {.failed = true, .unawaited = true, .not_rerun = true});
  for (const RunSummary& run :
       all_runs(ask, {.unended = true, .unawaited = true, .not_rerun = true})) {
    if (ask.history().find(run.id).status == engine::Status::Failed) runs.push_back(run);
  }
  std::ranges::sort(runs, std::greater(), &RunSummary::sequence);
  return newest_of_each(ask, runs);
}

Value describe(const engine::FailedAttempt& failure) {
  return Object{{"path", failure.path},
                {"name", failure.name},
                {"message", abbreviate(failure.message, longest_message)}};
}

// The cause of a run that succeeded is the first failure that it handled.
void add_failures(const Ask& ask, const engine::RunRecord& run, Object& view) {
  Array failures;
  for (const auto& failure : ask.ledger.attempts(run.id).root_failures(most_failures))
    failures.push_back(describe(failure));
  view.add("failures", failures);

  Value cause;
  if (run.status == engine::Status::Failed) {
    if (const auto found = Course(ask, run, "").cause()) cause = describe(*found);
  } else if (!failures.empty()) {
    cause = failures[0];
  }
  view.add("cause", cause);
}

// Those whose files are broken now, and that run as they were before.
template <class Entries>
void add_last_good(const Entries& entries, std::string_view kind, Array& into) {
  for (const auto& [name, entry] : entries) {
    if (entry.good && entry.fault) into.emplace_back(Object{{"kind", kind}, {"name", name}});
  }
}

// The path of the activity that started a child run, which is a part of the run's start key.
Value parent_path(const engine::RunRecord& run, const engine::Origin& origin) {
  const std::string key = origin.start_key.value_or("");
  if (!run.parent_id || !key.starts_with(*run.parent_id)) return {};
  return key.substr(0, key.rfind('#')).substr(run.parent_id->size());
}

}  // namespace

Value time_of(std::optional<Ticks> time) {
  if (!time) return {};
  return format_utc(*time);
}

Value duration_of(Ticks start, std::optional<Ticks> end) {
  if (!end) return {};
  return std::max<Ticks>(0, *end - start) / ticks_per_millisecond;
}

Value view_factory(const Ask& ask) {
  const auto definitions = ask.site.catalog.current();
  const std::vector<std::string> pipelines = pipeline_names(ask);
  const std::vector<std::string> triggers = keys_of(definitions->triggers);

  Array deleted;
  for (const std::string& name : pipelines) {
    if (!definitions->programs.contains(name)) deleted.emplace_back(name);
  }
  Array last_good;
  add_last_good(definitions->programs, "pipeline", last_good);
  add_last_good(definitions->triggers, "trigger", last_good);

  return Object{{"name", definitions->factory.name()},
                {"deleted", deleted},
                {"lastGood", last_good},
                {"now", format_utc(ask.site.workspace.clock().now())},
                {"fires", ask.site.fires},
                {"pipelines", Array(pipelines.begin(), pipelines.end())},
                {"triggers", Array(triggers.begin(), triggers.end())}};
}

Value view_overview(const Ask& ask) {
  Array running = list_runs(ask, {.unended = true}, most_running, unended_statuses).runs;
  const std::size_t running_count = running.size();
  running.resize(std::min(running_count, on_overview));

  Array pipelines;
  for (const std::string& name : pipeline_names(ask)) {
    const Array runs = list_runs(ask, {.pipeline = name}, for_each_pipeline).runs;
    pipelines.emplace_back(Object{{"name", name}, {"runs", runs}});
  }

  const RunFilter handled{.among_latest = searched_for_handled, .handled_failure = true};
  return Object{
      {"failed", open_failures(ask)}, {"handled", newest_of_each(ask, all_runs(ask, handled))},
      {"running", running},           {"runningCount", running_count},
      {"next", next_firings(ask)},    {"pipelines", pipelines}};
}

Value view_runs(const Ask& ask) {
  const Properties& query = ask.query;
  RunFilter filter;

  // The page offers two more than there are: a kind of Succeeded, and all that have not ended.
  std::string statuses = query.text("status");
  if (statuses == "Handled") {
    filter.handled_failure = true;
    statuses.clear();
  } else if (statuses == "Unended") {
    filter.unended = true;
    statuses = unended_statuses;
  } else if (!statuses.empty()) {
    filter.possible_status = statuses;
  }

  if (query.has("pipeline")) filter.pipeline = query.text("pipeline");
  if (query.has("trigger")) filter.trigger = query.text("trigger");
  if (query.has("after")) filter.started_from = read_time(query, "after", query["after"]);
  if (query.has("before")) filter.started_until = read_time(query, "before", query["before"]);
  filter.top_level = !query.flag("children", true);
  if (query.has("cursor")) filter.before_sequence = query.integer("cursor", 0, 0, INT64_MAX);

  const RunPage page = list_runs(ask, filter, page_size, statuses);
  return Object{{"runs", page.runs}, {"cursor", page.cursor}};
}

Value view_run(const Ask& ask) {
  const engine::RunRecord run = ask.run();
  const engine::Origin origin = ask.history().origin(run);

  Object view = list_runs(ask, {.id = run.id}, 1).runs.at(0).object();
  for (const auto& [key, value] : engine::describe(run)) view.set(key, value);

  const Value sources = parse_json(origin.definitions->sources, 1000);
  view.add("activities", outline_of(sources["pipeline"][run.pipeline]["activities"],
                                    ask.site.workspace.redactor()));

  Array group = list_runs(ask, {.group_id = run.group_id}, page_size).runs;
  std::ranges::reverse(group);
  view.add("group", group);

  view.add("parentPath", parent_path(run, origin));
  add_failures(ask, run, view);
  return view;
}

}  // namespace weir::daemon
