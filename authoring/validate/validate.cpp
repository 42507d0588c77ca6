#include <algorithm>

#include "authoring/validate/review.hpp"
#include "core/graph.hpp"
#include "core/json.hpp"
#include "pipelines/arm_template.hpp"
#include "triggers/trigger.hpp"

namespace weir::authoring {
namespace {

using pipelines::Definition;
using pipelines::Kind;

// A gallery item is meant to leave some things open, so that is no error in it.
bool is_unfilled(const Error& error) { return error.code == "TemplateParameterMissing"; }

std::string_view name_of(Need need) {
  switch (need) {
    case Need::Feature: return "a feature";
    case Need::Binding: return "a binding";
    case Need::StandIn: return "a stand-in";
    case Need::Setting: return "a setting";
    case Need::Variable: return "a variable";
    case Need::Value: return "a value";
  }
  std::unreachable();
}

// As a pipeline's needs list it.
std::string to_fix(const Error& error) {
  const std::optional<Need> need = is_unfilled(error) ? Need::Value : error.need();
  if (!need) return "a fix: " + error.located_message();
  return cat(name_of(*need), ": ", error.message);
}

void check_configuration(Review& review) {
  const std::vector<std::string> codes = codes_of(kinds_of<Risk>());
  for (const std::string& code : review.config().ignored_warnings) {
    if (!std::ranges::contains(codes, code))
      throw Error("InvalidConfiguration", cat("No warning has the code '", code, "'."),
                  suggest(code, codes), {review.config().file});
  }
}

void check_trigger(Review& review, const Definition& definition) {
  try {
    const triggers::Trigger trigger = triggers::read_trigger(definition);
    for (const triggers::Target& target : trigger.targets) {
      std::ignore = review.factory.find(Kind::Pipeline, target.pipeline, target.where);
      const std::vector<std::string> missing =
          missing_parameters(review.factory, target.pipeline, target.written);
      if (missing.empty()) continue;

      Diagnostic warning = Diagnostic::warning(
          Risk::TriggerMissingParameter,
          cat("The trigger '", trigger.name, "' gives no value for ", join(missing, ", "), " of '",
              target.pipeline, "', which has no default."),
          "pass a value, or give the parameter a default", target.where);
      warning.pipeline = target.pipeline;
      review.add(std::move(warning));
    }
  } catch (const Error& error) {
    // It is sound in ADF, and every pipeline can still be run by hand.
    if (error.code != "Unsupported") review.fail(error);
  }
}

// Which pipelines call which.
class Calls {
public:
  explicit Calls(const NameMap<std::vector<std::string>>& direct)
      : names_(keys_of(direct)), graph_(direct.size()) {
    for (const std::string& name : names_) places_.emplace(name, places_.size());
    for (const auto& [caller, callees] : direct) {
      for (const std::string& callee : callees) {
        if (places_.contains(callee)) graph_.add_edge(places_.at(caller), places_.at(callee));
      }
    }
  }

  // Directly, or through others.
  [[nodiscard]] std::vector<std::string> callees_of(const std::string& caller) const {
    std::vector<std::string> found;
    for (const Graph::Node node : graph_.reachable_from(places_.at(caller)))
      found.push_back(names_[node]);
    return found;
  }

  [[nodiscard]] bool is_recursive(const std::string& name) const {
    return std::ranges::contains(graph_.reachable_from(places_.at(name)), places_.at(name));
  }

private:
  std::vector<std::string> names_;
  NameMap<Graph::Node> places_;
  Graph graph_;
};

// What a pipeline calls is needed for it too.
void add_needs_of_callees(std::vector<Verdict>& verdicts, const Calls& calls) {
  NameMap<Verdict> own;
  for (const Verdict& verdict : verdicts) own.emplace(verdict.name, verdict);
  for (Verdict& verdict : verdicts) {
    for (const std::string& name : calls.callees_of(verdict.name)) {
      if (iequals(name, verdict.name)) continue;
      const Verdict& callee = own.at(name);
      for (const std::string& need : callee.needs)
        verdict.needs.insert(cat(need, " (in '", callee.name, "')"));
      verdict.hosts.insert_range(callee.hosts);
      verdict.secrets.insert_range(callee.secrets);
    }
  }
}

// Gives the pipelines that it calls.
std::vector<std::string> review_pipeline(Review& review, const Definition& definition,
                                         Verdict& verdict) {
  std::vector<Error> faults;
  std::vector<std::string> calls;
  try {
    if (!definition.properties) throw Error(definition.properties.error());
    std::ignore = review.factory.find(Kind::Pipeline, definition.name, {definition.file});
    pipelines::require_filled(definition);
    const Outline outline(pipelines::read_pipeline(definition, faults), definition);
    const PipelineReview one{review, outline, verdict};
    review.failed.clear();
    review.repeatable.clear();
    find_errors(one);
    check_plans(one);
    if (faults.empty()) {
      find_data_risks(one);
      find_flow_risks(one);
    }
    for (const Step& step : outline.steps) {
      if (step.is(pipelines::calling_types) && !one.has_stand_in(step))
        calls.push_back(step.settings()["pipeline"]["referenceName"].string());
    }
  } catch (const Error& error) {
    faults.push_back(error.at({definition.file}));
  }
  for (const Error& fault : faults) {
    review.fail(fault, definition.name);
    verdict.needs.insert(to_fix(fault));
  }
  return calls;
}

}  // namespace

void Review::add(Diagnostic diagnostic) {
  const auto is_same = [&](const Diagnostic& known) {
    return known.where.line == diagnostic.where.line && known.where.file == diagnostic.where.file &&
           known.message == diagnostic.message;
  };
  if (!diagnostic.is_error() && std::ranges::contains(config().ignored_warnings, diagnostic.code))
    return;
  if (std::ranges::none_of(diagnostics, is_same)) diagnostics.push_back(std::move(diagnostic));
}

void Review::fail(const Error& error, const std::string& pipeline, const std::string& activity) {
  if (is_unfilled(error)) return;

  Diagnostic found = Diagnostic::of(error);
  found.pipeline = pipeline;
  found.activity = activity;
  add(std::move(found));
}

void PipelineReview::fail(const Step& step, const Error& error) const {
  const Error placed = error.at(step.activity.where);
  const bool is_own = placed.where.file == outline.definition.file;
  whole.fail(placed, is_own ? outline.pipeline.name : "", is_own ? step.activity.name : "");
  whole.failed.insert(&step.activity);
  verdict.needs.insert(to_fix(placed));
}

void PipelineReview::fail_or_need(const Step& step, const Error& error) const {
  if (!error.need()) return fail(step, error);
  verdict.needs.insert(to_fix(error));
}

void PipelineReview::refuse(const Step& step, std::string message, std::string hint) const {
  whole.add({Severity::Error, "RefusedByAdf", std::move(message), std::move(hint),
             step.activity.where, outline.pipeline.name, step.activity.name});
}

void PipelineReview::warn(const Step& step, Code code, std::string message, std::string hint,
                          std::uint32_t line) const {
  const Location& own = step.activity.where;
  Diagnostic warning = Diagnostic::warning(code, std::move(message), std::move(hint),
                                           {own.file, line == 0 ? own.line : line});
  warning.pipeline = outline.pipeline.name;
  warning.activity = step.activity.name;
  whole.add(std::move(warning));
}

void PipelineReview::foresee(const Step& step, Loss loss, const Cause& cause,
                             std::uint32_t line) const {
  const std::string& pipeline = outline.pipeline.name;
  const std::string& activity = step.activity.name;
  if (whole.config().losses_allowed(pipeline, activity).has(loss)) return;

  const Reporter reporter({}, {.activity = cat(pipeline, "/", activity)});
  warn(step, loss, cat("'", activity, "' loses data in ADF, and fails here. ", cause.message),
       reporter.advice(loss, cause.hint), line);
}

bool PipelineReview::has_stand_in(const Step& step) const {
  return whole.config().stand_in(outline.pipeline.name, step.activity.name, step.activity.type) ||
         (step.container && has_stand_in(*step.container));
}

Report validate(activities::Workspace& workspace, const pipelines::Factory& factory) {
  // With no state folder, nothing can be left in one.
  datasets::Connections connections(workspace.connections().config(), {}, workspace.clock(),
                                    workspace.redactor());
  Review review{factory, connections};
  check_configuration(review);
  Report report;
  NameMap<std::vector<std::string>> direct_calls;
  for (const Definition& definition : factory.all(Kind::Pipeline)) {
    Verdict verdict{definition.name};
    if (direct_calls.emplace(definition.name, review_pipeline(review, definition, verdict)).second)
      report.pipelines.push_back(std::move(verdict));
  }
  const Calls calls(direct_calls);

  // The linker has the last word on endless calls and on the configuration, but takes its time.
  bool links_all = to_json(review.config().global_parameters).contains("${");
  for (const auto& [name, binding] : review.config().linked_services)
    links_all = links_all || binding.target.contains("${");
  bool has_linked = false;
  for (Verdict& verdict : report.pipelines) {
    try {
      if (!verdict.is_runnable() || (has_linked && !links_all && !calls.is_recursive(verdict.name)))
        continue;
      std::ignore = workspace.link(factory, Kind::Pipeline, verdict.name);
      has_linked = true;
    } catch (const Error& error) {
      if (error.need() != Need::Variable) review.fail(error);
      verdict.needs.insert(to_fix(error));
    }
  }
  add_needs_of_callees(report.pipelines, calls);
  for (const Kind kind : pipelines::all_kinds) {
    for (const Definition& definition : factory.all(kind)) {
      if (!definition.properties) {
        review.fail(definition.properties.error());
        continue;
      }
      find_secrets(review, definition);
      if (kind == Kind::Trigger) check_trigger(review, definition);
      if (kind != Kind::Dataset && kind != Kind::LinkedService && kind != Kind::DataFlow) continue;

      const bool is_sound = !check_resource(review, kind, definition);
      if (kind == Kind::DataFlow && is_sound) check_uncalled_flow(review, definition);
    }
  }
  report.diagnostics = std::move(review.diagnostics);
  std::ranges::stable_sort(report.diagnostics, {}, [](const Diagnostic& found) {
    return std::tie(found.where.file, found.where.line);
  });
  return report;
}

}  // namespace weir::authoring
