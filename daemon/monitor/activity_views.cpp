#include <algorithm>

#include "core/json.hpp"
#include "core/unicode.hpp"
#include "daemon/monitor/course.hpp"
#include "engine/past.hpp"
#include "engine/recorded_scope.hpp"
#include "engine/variables.hpp"

namespace weir::daemon {
namespace {

constexpr std::int64_t charted_iterations = 20;
constexpr std::size_t most_charted = 500;
constexpr std::int64_t page_size = 50;

Value rows_written(const Value& output) {
  if (output["recordsAffected"].integer() > 0) return output["recordsAffected"];
  if (!output["runStatus"].is_object()) return output["rowsCopied"];
  std::int64_t rows = 0;
  for (const auto& sink : output["runStatus"]["metrics"].object())
    rows += sink.second["rowsWritten"].integer();
  return rows;
}

std::vector<engine::ActivityRecord> attempts_at(const Ask& ask, const engine::RunRecord& run,
                                                const std::string& path) {
  return ask.history().activities(run, ask.ledger.attempts(run.id).ordinals_at(path));
}

struct Iteration {
  std::string status = "Queued";
  Value duration;
};

std::vector<Iteration> iterations_of(const Ask& ask, const engine::RunRecord& run,
                                     const engine::ActivityRecord& loop) {
  std::vector<Iteration> all(iequals(loop.type, "ForEach") ? loop.input["items"].array().size()
                                                           : 0);
  const std::vector<Course::Pass> passes = Course(ask, run, loop.path + "[").iterations(loop.path);
  all.resize(std::max(all.size(), passes.size()));
  for (std::size_t index = 0; index < passes.size(); ++index) {
    const Course::Pass& pass = passes[index];
    all[index] = {std::string(engine::status_name(pass.status)),
                  duration_of(pass.start.value_or(0), pass.end)};
  }

  // An empty body leaves no record, and nor does an item that was never reached.
  for (Iteration& iteration : all) {
    if (iteration.status == "Queued" && loop.status > engine::Status::Canceling)
      iteration.status = loop.status == engine::Status::Succeeded ? "Succeeded" : "Cancelled";
  }
  return all;
}

// `is_direct` says that it is in no container below the level that is shown. `is_last` says that no
// other attempt at the activity has followed it.
Object describe(const Ask& ask, const engine::RunRecord& run, const engine::AttemptSummary& attempt,
                bool is_direct, bool is_last) {
  const bool awaits_retry = is_last && attempt.retry_at;
  const engine::Status status =
      !attempt.end || awaits_retry ? status_of_unended(run) : attempt.status;
  const bool is_retry_due = awaits_retry && status <= engine::Status::Canceling;

  Value rows;
  if (is_one_of(attempt.type, "Copy ExecuteDataFlow Script"))
    rows = rows_written(ask.ledger.attempts(run.id).output_of(attempt.ordinal));

  return {{"ordinal", attempt.ordinal},
          {"path", attempt.path},
          {"name", attempt.name},
          {"type", attempt.type},
          {"status", engine::status_name(status)},
          {"retryAt", time_of(is_retry_due ? attempt.retry_at : std::nullopt)},
          {"start", time_of(attempt.start)},
          {"end", time_of(attempt.end)},
          {"durationInMs", duration_of(attempt.start, attempt.end)},
          {"attempt", attempt.attempt},
          {"iteration", attempt.iteration ? Value(*attempt.iteration) : Value()},
          {"direct", is_direct},
          {"rows", rows},
          {"reused", attempt.reused},
          {"standIn", attempt.stand_in}};
}

Value first_variables(const Ask& ask, const engine::RunRecord& run) {
  const Value began_with = ask.history().began_with(run);
  Redactor secrets(&ask.site.workspace.redactor());
  engine::learn_secrets(run.parameters, began_with["pipeline"]["parameters"], secrets);

  const pipelines::Pipeline pipeline = pipeline_of(ask, run);
  engine::Variables variables(pipeline.variables);
  variables.start_with(began_with["defaults"].object());
  return secrets.redact(variables.shown());
}

}  // namespace

Value view_activities(const Ask& ask) {
  const engine::RunRecord run = ask.run();
  const std::string level = ask.query.text("in") + "/";

  // All of this level is shown, and of what lies below it only as much as a chart can hold.
  std::vector<engine::AttemptSummary> shown;
  std::map<std::string, std::int64_t> last_at;
  std::size_t below = 0;
  std::int64_t omitted = 0;
  ask.ledger.attempts(run.id).scan(level, [&](const engine::AttemptSummary& attempt) {
    const std::string rest = attempt.path.substr(level.size());
    const bool is_direct = !rest.contains('/');
    const bool is_late_iteration =
        rest.contains('[') && attempt.iteration.value_or(0) >= charted_iterations;

    if (!is_direct && (is_late_iteration || ++below > most_charted)) {
      ++omitted;
    } else {
      shown.push_back(attempt);
      last_at.emplace(attempt.path, 0);
    }
    if (last_at.contains(attempt.path)) last_at[attempt.path] = attempt.ordinal;
  });

  Array activities;
  for (const engine::AttemptSummary& attempt : shown) {
    const bool is_direct = attempt.path.find('/', level.size()) == std::string::npos;
    activities.emplace_back(
        describe(ask, run, attempt, is_direct, last_at[attempt.path] == attempt.ordinal));
  }

  return Object{{"activities", activities}, {"omitted", omitted}};
}

Value view_iterations(const Ask& ask) {
  const engine::RunRecord run = ask.run();
  const auto loops = attempts_at(ask, run, ask.query.required_text("of"));
  const auto all = loops.empty() ? std::vector<Iteration>() : iterations_of(ask, run, loops.back());
  const Value items = loops.empty() ? Value() : loops.back().input["items"];
  const auto item_at = [&](std::size_t index) {
    return index < items.array().size() ? to_text(items.array()[index]) : "";
  };

  const std::string status = ask.query.text("status");
  const std::string search = unicode_upper(ask.query.text("search"));
  std::map<std::string, std::int64_t> counts = {
      {"Failed", 0}, {"InProgress", 0}, {"Succeeded", 0}, {"Cancelled", 0}, {"Queued", 0}};
  std::vector<std::size_t> matching;
  for (std::size_t index = 0; index < all.size(); ++index) {
    ++counts[all[index].status];
    if ((status.empty() || all[index].status == status) &&
        (search.empty() || unicode_upper(item_at(index)).contains(search)))
      matching.push_back(index);
  }

  const auto from = static_cast<std::size_t>(ask.query.integer("from", 0, 0, INT64_MAX));
  const auto first = std::ranges::lower_bound(matching, from);
  const auto last = first + std::min(page_size, matching.end() - first);
  Array page;
  for (const std::size_t index : std::span(first, last))
    page.emplace_back(Object{{"index", index},
                             {"status", all[index].status},
                             {"item", items.is_array() ? abbreviate(item_at(index), 200) : Value()},
                             {"durationInMs", all[index].duration}});

  Object by_status;
  for (const auto& [name, count] : counts) by_status.add(name, count);
  const std::int64_t back = std::min(page_size, first - matching.begin());
  return Object{{"total", all.size()},
                {"counts", by_status},
                {"matching", matching.size()},
                {"iterations", page},
                {"previous", back == 0 ? Value() : *(first - back)},
                {"next", last == matching.end() ? Value() : *last}};
}

Value view_activity(const Ask& ask) {
  const engine::RunRecord run = ask.run();
  Array attempts;
  const auto records = attempts_at(ask, run, ask.query.required_text("path"));
  for (const engine::ActivityRecord& record : records) {
    Object attempt = engine::describe(record);
    const Value& retry_at = record.checkpoint["retryAt"];
    const bool awaits_retry = &record == &records.back() && !retry_at.is_null();
    const engine::Status status =
        !record.end || awaits_retry ? status_of_unended(run) : record.status;
    attempt.set("status", engine::status_name(status));
    attempt.add("retryAt", awaits_retry && status <= engine::Status::Canceling
                               ? time_of(retry_at.integer())
                               : Value());
    attempt.add("sourceSql", source_sql(ask, run, record));

    const auto child = ask.history().started_under(engine::child_key(record));
    attempt.add("ordinal", record.ordinal);
    attempt.add("childRunId", child ? child->id
                              : is_one_of(record.type, pipelines::calling_types)
                                  ? record.output["pipelineRunId"]
                                  : Value());
    Array sinks;
    for (const Value& written : record.checkpoint["written"].array())
      sinks.push_back(written["label"]);
    attempt.add("written", record.sealed.empty() ? sinks : Array());
    attempts.emplace_back(std::move(attempt));
  }
  return Object{{"attempts", attempts}};
}

Value view_expression(const Ask& ask) {
  const auto definitions = ask.site.catalog.current();
  const Redactor& redactor = ask.site.workspace.redactor();
  // Masked first, since an expression could turn a secret into what the redactor does not know.
  const Value globals = redactor.redact(
      Value(pipelines::global_parameters(definitions->factory, ask.site.config(), {})));
  const engine::RunRecord run = ask.run();
  const engine::RecordedScope scope(
      ask.history(), run,
      {{"globalParameters", globals}, {"DataFactory", definitions->factory.name()}}, std::nullopt,
      {ask.query.text("in"), first_variables(ask, run)});
  try {
    return Object{
        {"value", redactor.redact(expressions::Template(ask.query.text("text")).evaluate(scope))}};
  } catch (Error& error) {
    error.where = {};
    throw;
  }
}

}  // namespace weir::daemon
