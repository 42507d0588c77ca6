#include <algorithm>
#include <array>

#include "authoring/validate/review.hpp"
#include "core/json.hpp"
#include "engine/plan.hpp"

namespace weir::authoring {
namespace {

using pipelines::Activity;
using pipelines::Block;
using pipelines::Outcome;

constexpr std::string_view alert_types = "WebActivity WebHook AzureFunctionActivity";
constexpr std::string_view bookkeeping_types =
    "GetMetadata Validation SetVariable AppendVariable Filter Wait Delete Fail WebActivity "
    "WebHook";

bool follows(const Block& block, const Activity& activity, const Activity& parent, Outcome only) {
  return std::ranges::any_of(activity.depends_on, [&](const pipelines::Dependency& dependency) {
    return &block.activities[dependency.on] == &parent && dependency.met_by == std::vector{only};
  });
}

bool handles_a_failure(const Activity& activity) {
  return std::ranges::any_of(activity.depends_on, [](const pipelines::Dependency& dependency) {
    return dependency.met_by == std::vector{Outcome::Failed};
  });
}

// Whether it is there to fail: a Fail, something that holds or calls one, or SQL that raises.
bool may_rethrow(const PipelineReview& review, const Activity& activity) {
  Value json = activity.json;
  const std::string& callee = json["typeProperties"]["pipeline"]["referenceName"].string();
  for (const pipelines::Definition& definition :
       review.whole.factory.all(pipelines::Kind::Pipeline)) {
    if (iequals(definition.name, callee))
      json = Array{json, definition.properties.value_or(Value())};
  }
  const std::string text = replace_all(replace_all(lower(to_json(json)), "\\n", " "), ";", " ");
  return text.contains(R"("type":"fail")") || text.contains("raiserror") ||
         text.contains("throw 5") || text.contains("throw @") || text.contains("throw \"");
}

// With that one activity failing, and all else that runs doing as it is meant to.
bool succeeds_despite(const PipelineReview& review, const Step& failing) {
  engine::Plan plan(failing.block);
  while (const auto step = plan.take_ready()) {
    const Activity& activity = failing.block.activities[step->index];
    const bool is_later =
        !activity.inactive_as && Outline::precedes(failing, {activity, failing.block});
    if (!step->runs && &activity == &failing.activity) return false;
    plan.record(step->index,
                !step->runs ? Outcome::Skipped
                : &activity == &failing.activity || (is_later && may_rethrow(review, activity))
                    ? Outcome::Failed
                    : activity.inactive_as.value_or(Outcome::Succeeded));
  }
  return !plan.deciding_failure();
}

void check_swallowed_failure(const PipelineReview& review, const Step& step) {
  const auto reads_it = [&](const Step& other) {
    return std::ranges::any_of(readings_in(other.own_json()), [&](const Reading& reading) {
      return reading.reads(0, "output") &&
             iequals(reading.argument.value_or(""), step.activity.name);
    });
  };
  if (step.is(bookkeeping_types)) return;
  std::vector<std::string> handlers;
  for (const Activity& other : step.block.activities) {
    if (!follows(step.block, other, step.activity, Outcome::Failed)) continue;
    // Another way to do the same work is a recovery, and one that fails on purpose may sit further
    // on.
    if (other.type == step.activity.type && step.is("Copy ExecuteDataFlow")) return;
    handlers.push_back(other.name);
  }
  const auto fails_later = [&](const Step& later) {
    return step.container && Outline::precedes(*step.container, later) &&
           may_rethrow(review, later.activity);
  };
  // A Lookup whose rows no one reads is there for what its SQL does.
  if (handlers.empty() ||
      (step.is("Lookup") && (review.whole.repeatable.contains(&step.activity) ||
                             std::ranges::any_of(review.outline.steps, reads_it))) ||
      !succeeds_despite(review, step) || std::ranges::any_of(review.outline.steps, fails_later))
    return;
  review.warn(step, Risk::FailureReportedAsSuccess,
              cat("If '", step.activity.name, "' fails, '", join(handlers, "' and '"),
                  "' handles it and the run succeeds."),
              "end the handling with a Fail activity");
}

void check_handler_order(const PipelineReview& review, const Step& step) {
  if (!step.is("SqlServerStoredProcedure SqlPoolStoredProcedure Script Lookup Copy")) return;
  for (const Activity& alert : step.block.activities) {
    if (!is_one_of(alert.type, alert_types) || !handles_a_failure(alert) ||
        !follows(step.block, step.activity, alert, Outcome::Succeeded))
      continue;
    review.warn(
        step, Risk::HandlerBehindHandler,
        cat("'", step.activity.name, "' records a failure only if '", alert.name, "' succeeds."),
        cat("have it depend on the failure itself, or on '", alert.name, "' with Completed"));
  }
}

bool lists_files(const Outline& outline, const Value& items, int depth = 0) {
  return std::ranges::any_of(outline.sources_of(items), [&](const Reading& reading) {
    const Step* source =
        reading.function == "activity" ? outline.find(reading.argument.value_or("")) : nullptr;
    return reading.reads(1, "childItems") ||
           (source && source->is("Filter") && depth < 4 &&
            lists_files(outline, source->settings()["items"], depth + 1));
  });
}

void check_switch(const PipelineReview& review, const Step& step) {
  const Step* loop = step.within("ForEach");
  if (!step.is("Switch") || !loop || !step.settings()["defaultActivities"].array().empty() ||
      !lists_files(review.outline, loop->settings()["items"]) ||
      !std::ranges::contains(review.outline.sources_of(step.settings()["on"]), "item",
                             &Reading::function))
    return;
  review.warn(step, Risk::SwitchDropsUnmatched,
              cat("'", step.activity.name,
                  "' has no default, so a file that matches no case is passed over in silence."),
              "add a default that fails, or that sets the file aside");
}

void check_shared_variable(const PipelineReview& review, const Step& step) {
  const Step* loop = step.within("ForEach");
  if (!step.is("SetVariable") || !loop ||
      iequals(to_text(loop->settings()["isSequential"]), "true") ||
      to_text(loop->settings()["batchCount"]) == "1")
    return;
  const std::string& name = step.settings()["variableName"].string();
  // A value that is the same in every iteration cannot be mixed up.
  const bool varies = std::ranges::any_of(
      review.outline.sources_of(step.settings()["value"]), [&](const Reading& reading) {
        const Step* source = reading.function == "activity"
                                 ? review.outline.find(reading.argument.value_or(""))
                                 : nullptr;
        return is_one_of(reading.function, "item guid utcNow rand") ||
               (source && source->within("ForEach") == loop);
      });
  const bool is_read = std::ranges::any_of(review.outline.steps, [&](const Step& other) {
    return std::ranges::any_of(readings_in(other.own_json()), [&](const Reading& reading) {
      return reading.function == "variables" && iequals(reading.argument.value_or(""), name);
    });
  });
  const bool is_used = is_read || std::ranges::contains(readings_in(step.settings()["value"]),
                                                        "item", &Reading::function);
  if (!varies || !is_used) return;
  review.warn(step, Risk::VariableInParallelLoop,
              cat("The iterations of '", loop->activity.name, "' run at once and share '", name,
                  "', so each may read another's value."),
              "use the expression itself, call a pipeline for each item, or set isSequential");
}

void check_call(const PipelineReview& review, const Step& step) {
  const std::string& callee = step.settings()["pipeline"]["referenceName"].string();
  if (!step.is(pipelines::calling_types) ||
      !expressions_in(step.settings()["parameters"]["value"]).empty())
    return;
  const std::vector<std::string> missing =
      missing_parameters(review.whole.factory, callee, step.settings()["parameters"]);
  if (missing.empty()) return;
  review.warn(step, Risk::TriggerMissingParameter,
              cat("'", step.activity.name, "' gives no value for ", join(missing, ", "), " of '",
                  callee, "', which has no default."),
              "pass a value, or give the parameter a default");
}

}  // namespace

std::vector<std::string> missing_parameters(const pipelines::Factory& factory,
                                            const std::string& pipeline, const Value& given) {
  std::vector<std::string> missing;
  for (const pipelines::Definition& definition : factory.all(pipelines::Kind::Pipeline)) {
    if (!iequals(definition.name, pipeline) || !definition.properties) continue;
    for (const auto& [name, declared] : (*definition.properties)["parameters"].object()) {
      if (!declared.object().find("defaultValue") && !given.object().find(name))
        missing.push_back(cat("'", name, "'"));
    }
    break;
  }
  return missing;
}

void find_flow_risks(const PipelineReview& review) {
  for (const Step& step : review.outline.steps) {
    for (const auto check : {check_swallowed_failure, check_handler_order, check_switch,
                             check_shared_variable, check_call})
      check(review, step);
  }
}

}  // namespace weir::authoring
