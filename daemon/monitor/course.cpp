#include "daemon/monitor/course.hpp"

#include <algorithm>

#include "core/encoding.hpp"
#include "core/json.hpp"
#include "engine/plan.hpp"

namespace weir::daemon {
namespace {

using engine::Status;
using pipelines::Activity;
using pipelines::Block;
using pipelines::Outcome;

std::string path_of(const std::string& level, const Activity& activity) {
  return cat(level, "/", percent_encode(activity.name));
}

}  // namespace

// No two activities of a pipeline have the same name, so the last step of a path is enough.
const Activity* find_activity(const Block& block, const std::string& path) {
  for (const Activity& activity : block.activities) {
    if (path.ends_with(path_of("", activity))) return &activity;
    for (const Block& inner : activity.blocks) {
      if (const Activity* found = find_activity(inner, path)) return found;
    }
  }
  return nullptr;
}

pipelines::Pipeline pipeline_of(const Ask& ask, const engine::RunRecord& run) {
  const Value sources = parse_json(ask.history().origin(run).definitions->sources, 1000);
  std::vector<Error> faults;  // A mask may have spoilt an expression.
  return pipelines::read_pipeline({run.pipeline, "", sources["pipeline"][run.pipeline]}, faults);
}

Status status_of_unended(const engine::RunRecord& run) {
  if (run.interruption == engine::Interruption::AwaitsDaemon) return Status::Queued;
  if (run.status <= Status::Canceling) return Status::InProgress;
  return run.status == Status::Cancelled ? Status::Cancelled : Status::Failed;
}

Course::Course(const Ask& ask, const engine::RunRecord& run, const std::string& prefix)
    : pipeline_(pipeline_of(ask, run)), unended_(status_of_unended(run)) {
  ask.ledger.attempts(run.id).scan(prefix, [&](const engine::AttemptSummary& attempt) {
    engine::AttemptSummary& kept = attempts_.try_emplace(attempt.path, attempt).first->second;
    const Ticks start = kept.start;
    kept = attempt;
    kept.start = start;
  });
}

const engine::AttemptSummary* Course::last_attempt(const std::string& level,
                                                   const Activity& activity) const {
  const auto found = attempts_.find(path_of(level, activity));
  return found == attempts_.end() ? nullptr : &found->second;
}

Course::Pass Course::judge(const Block& block, const std::string& level) const {
  Pass pass;
  engine::Plan plan(block);
  while (const auto step = plan.take_ready()) {
    const Activity& activity = block.activities[step->index];
    const engine::AttemptSummary* attempt = last_attempt(level, activity);
    if (attempt) {
      pass.start = std::min(attempt->start, pass.start.value_or(max_ticks));
      pass.end = std::max(attempt->end, pass.end);
    }

    if (!step->runs) {
      plan.record(step->index, Outcome::Skipped);
    } else if (activity.inactive_as) {
      plan.record(step->index, *activity.inactive_as);
    } else if (!attempt || !attempt->end || attempt->retry_at) {
      pass.status = unended_;
    } else if (attempt->status == Status::Cancelled) {
      pass.status = Status::Cancelled;
    } else {
      plan.record(step->index, is_failure(attempt->status) ? Outcome::Failed : Outcome::Succeeded);
    }
  }

  if (pass.status != Status::Succeeded) {
    pass.end.reset();
  } else if (const auto failure = plan.deciding_failure()) {
    pass.status = Status::Failed;
    pass.failed = &block.activities[*failure];
  }
  return pass;
}

std::vector<Course::Pass> Course::iterations(const std::string& loop_path) const {
  const Activity* loop = find_activity(pipeline_.body, loop_path);
  std::vector<Pass> passes;
  while (loop && !loop->blocks.empty()) {
    const Pass pass = judge(loop->blocks[0], cat(loop_path, "[", passes.size(), "]"));
    if (!pass.start) break;
    passes.push_back(pass);
  }
  return passes;
}

// A Fail activity often only passes on a failure: one that it follows, or whose message it quotes.
const Activity* Course::behind(const Activity& failed, const Block& block,
                               const std::string& level) const {
  const engine::AttemptSummary* own = last_attempt(level, failed);
  if (!own || !iequals(failed.type, "Fail")) return nullptr;

  for (std::size_t index = 0; index < block.activities.size(); ++index) {
    const engine::AttemptSummary* other = last_attempt(level, block.activities[index]);
    if (!other || other->ordinal >= own->ordinal || !is_failure(other->status)) continue;
    const bool follows =
        std::ranges::contains(failed.depends_on, index, &pipelines::Dependency::on);
    if (follows || own->message.contains(other->message)) return &block.activities[index];
  }
  return nullptr;
}

std::optional<engine::FailedAttempt> Course::cause_in(const Block& block,
                                                      const std::string& level) const {
  const Activity* decisive = judge(block, level).failed;
  if (!decisive) return std::nullopt;
  const Activity* passed_on = behind(*decisive, block, level);
  const Activity& activity = passed_on ? *passed_on : *decisive;
  const engine::AttemptSummary* attempt = last_attempt(level, activity);
  if (!attempt) return std::nullopt;

  // A ForEach fails with its first failed iteration, and an Until with its last iteration.
  std::string inside = attempt->path;
  if (is_one_of(activity.type, "ForEach Until")) {
    const std::vector<Pass> passes = iterations(attempt->path);
    const auto first_failed = std::ranges::find(passes, Status::Failed, &Pass::status);
    const bool is_until = iequals(activity.type, "Until");
    inside += cat("[", is_until ? std::ssize(passes) - 1 : first_failed - passes.begin(), "]");
  }

  for (const Block& inner : activity.blocks) {
    if (auto found = cause_in(inner, inside)) return found;
  }
  return engine::FailedAttempt{attempt->path, attempt->name, attempt->message};
}

std::optional<engine::FailedAttempt> Course::cause() const { return cause_in(pipeline_.body, ""); }

}  // namespace weir::daemon
