#include <algorithm>

#include "authoring/validate/review.hpp"
#include "core/json.hpp"
#include "pipelines/arm_template.hpp"
#include "pipelines/fabric/variables.hpp"

namespace weir::authoring {
namespace {

using pipelines::Kind;

constexpr std::size_t most_activities = 120;
constexpr std::size_t most_parameters = 50;
constexpr std::size_t longest_name = 55;
constexpr std::string_view system_variables =
    "parameters globalParameters DataFactory Pipeline RunId GroupId TriggerType TriggerName "
    "TriggerId TriggerTime "
    "TriggeredByPipelineName TriggeredByPipelineRunId";

Error undeclared(std::string_view owner, std::string_view what, const std::string& name,
                 const std::vector<std::string>& known, std::uint32_t line) {
  return {"Undeclared",
          cat("The ", owner, " declares no ", what, " '", name, "'."),
          suggest(name, known),
          {.line = line}};
}

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::any_of(names, [&](const std::string& known) { return iequals(known, name); });
}

void check_pipeline_reading(const PipelineReview& review, const Reading& reading) {
  if (reading.is_safe || reading.members.empty() || reading.members[0].empty()) return;
  const Value& own = *review.outline.definition.properties;
  if (pipelines::fabric::is_of_fabric(own) &&
      reading.reads(0, "PipelineName TriggerEvent libraryVariables")) {
    const std::vector<std::string> aliases = keys_of(own["libraryVariables"].object());
    const std::string alias = reading.members.size() > 1 ? reading.members[1] : "";
    if (reading.reads(0, "libraryVariables") && !alias.empty() && !has(aliases, alias))
      throw undeclared("pipeline", "library variable", alias, aliases, reading.line);
    return;
  }
  if (!reading.reads(0, system_variables))
    throw Error("Undeclared", cat("pipeline() has no '", reading.members[0], "'."),
                did_you_mean(reading.members[0], split(system_variables, " ")),
                {.line = reading.line});
  if (reading.members.size() < 2 || reading.members[1].empty()) return;
  const std::string& name = reading.members[1];
  if (reading.reads(0, "parameters") &&
      !pipelines::find_declaration(review.outline.pipeline.parameters, name))
    throw undeclared("pipeline", "parameter", name, names_of(review.outline.pipeline.parameters),
                     reading.line);
  if (!reading.reads(0, "globalParameters")) return;
  std::vector<std::string> globals = keys_of(review.whole.config().global_parameters);
  if (const auto* settings = review.whole.factory.settings())
    globals.append_range(
        keys_of(settings->properties.value_or(Value())["globalParameters"].object()));
  if (!has(globals, name)) {
    Error error = undeclared("factory", "global parameter", name, globals, reading.line);
    if (did_you_mean(name, globals).empty())
      error.hint = cat("add to weir.yaml: globalParameters: { ", name, ": VALUE }");
    throw Error(error);
  }
}

void check_activity_reading(const Outline& outline, const Step& step, const std::string& name,
                            std::uint32_t line) {
  const Step* read = outline.find(name);
  if (!read)
    throw Error("Undeclared", cat("No activity is named '", name, "'."),
                suggest(name, outline.pipeline.body.names()), {.line = line});
  // An Until's expression sees the pass that has just ended.
  const Step* top = read;
  while (top && top != &step) top = top->container;
  if (top && read != &step && step.is("Until")) return;
  if (!Outline::precedes(*read, step))
    throw Error(
        "NotUpstream",
        cat("'", step.activity.name, "' reads '", name, "', which need not have ended by then."),
        cat("make it depend on '", name, "'"), {.line = line});
  const Step* loop = read->within("ForEach");
  if (loop && loop != step.within("ForEach") &&
      !(step.within("ForEach") && step.within("ForEach")->within("ForEach") == loop))
    throw Error("NotUpstream",
                cat("'", step.activity.name, "' reads '", name, "' from outside the ForEach '",
                    loop->activity.name, "'."),
                "append what it gives to a variable, inside the loop", {.line = line});
}

void check_reading(const PipelineReview& review, const Step& step, const Reading& reading) {
  const pipelines::Pipeline& pipeline = review.outline.pipeline;
  if (reading.function == "pipeline") check_pipeline_reading(review, reading);
  if (reading.function == "variables" && reading.argument &&
      !pipelines::find_declaration(pipeline.variables, *reading.argument))
    throw undeclared("pipeline", "variable", *reading.argument, names_of(pipeline.variables),
                     reading.line);
  if (reading.function == "activity" && reading.argument)
    check_activity_reading(review.outline, step, *reading.argument, reading.line);
  if (reading.function == "item" && !step.is("Filter") && !step.within("ForEach"))
    throw Error("InvalidTemplate", "item() is read outside any ForEach or Filter.", {},
                {.line = reading.line});
  if (is_one_of(reading.function, "dataset linkedService"))
    throw Error("InvalidTemplate", cat(reading.function, "() cannot be read in a pipeline."),
                "use pipeline().parameters", {.line = reading.line});
}

void check_variable_write(const pipelines::Pipeline& pipeline, const Step& step) {
  const Value& name = step.settings()["variableName"];
  if (!step.is("SetVariable AppendVariable") ||
      iequals(to_text(step.settings()["setSystemVariable"]), "true") || name.string().contains('@'))
    return;
  if (name.is_null()) Properties(step.settings()).reject("variableName", "given");
  const pipelines::Declaration* declared =
      pipelines::find_declaration(pipeline.variables, name.string());
  if (!declared)
    throw undeclared("pipeline", "variable", name.string(), names_of(pipeline.variables),
                     name.line());
  if (step.is("AppendVariable") && declared->type != pipelines::ValueType::Array)
    throw Error("InvalidDefinition",
                cat("Only an Array can be appended to, and '", declared->name, "' is not one."), {},
                {.line = name.line()});
  const expressions::Template* value = step.activity.setting("value");
  if (step.is("SetVariable") && value && value->calls("variables", declared->name))
    throw Error("InvalidDefinition",
                cat("The variable '", declared->name, "' is set from an expression that reads it."),
                "set a second variable from it, and then this one from that",
                {.line = name.line()});
}

void check_required_settings(const Step& step) {
  static constexpr std::pair<std::string_view, std::string_view> required[] = {
      {"Copy", "source sink inputs outputs"},
      {"Lookup", "dataset"},
      {"GetMetadata Delete Validation", "dataset"},
      {"ExecutePipeline", "pipeline"},
      {"ExecuteDataFlow", "dataflow"},
      {"ForEach Filter", "items"},
      {"Filter", "condition"},
      {"IfCondition Until", "expression"},
      {"Switch", "on"},
      {"Wait", "waitTimeInSeconds"},
      {"WebActivity WebHook", "url method"},
      {"Script", "scripts linkedServiceName"},
      {"SqlServerStoredProcedure SqlPoolStoredProcedure", "storedProcedureName linkedServiceName"},
      {"Fail", "message errorCode"},
      {"AzureFunctionActivity", "functionName method linkedServiceName"}};
  const Properties own(step.own_json());
  for (const auto& [types, keys] : required) {
    for (const std::string& key : step.is(types) ? split(keys, " ") : std::vector<std::string>()) {
      const bool is_said_otherwise = (key == "pipeline" && own.has("pipelineId")) ||
                                     (key == "url" && own.has("linkedServiceName"));
      if (!is_said_otherwise && (own[key].is_null() || own[key] == Value("")))
        throw Error("InvalidSetting", cat("'", step.activity.name, "' has no '", key, "'."));
    }
  }
}

void check_limits(const PipelineReview& review, const Step& step) {
  if (pipelines::fabric::is_of_fabric(*review.outline.definition.properties)) return;

  const std::string& name = step.activity.name;
  if (const Step* outer = step.container) {
    if (step.is("ForEach Until Validation") ||
        (step.is("IfCondition Switch") && outer->is("IfCondition Switch")))
      review.refuse(step,
                    cat("ADF allows no ", step.activity.type, " inside the ", outer->activity.type,
                        " '", outer->activity.name, "'."),
                    "move it to a pipeline of its own, and call that");
  }
  const auto length = static_cast<std::size_t>(
      std::ranges::count_if(name, [](char c) { return (c & 0xC0) != 0x80; }));
  if (length > longest_name || name.find_first_of(R"(.+?/<>*%&:\)") != name.npos)
    review.refuse(step, cat("ADF does not take the name '", name, "'."),
                  R"(a name has at most 55 characters, and none of . + ? / < > * % & : \)");
  if (const Step* first = review.outline.find(name); first != &step && &first->block != &step.block)
    review.refuse(step, cat("Two activities are named '", name, "'."),
                  "ADF wants a name to be unique in the whole pipeline");
}

template <class Work>
void attempt(const PipelineReview& review, const Step& step, Work work) {
  try {
    work();
  } catch (const Error& error) {
    review.fail(step, error);
  }
}

void check_reference(Review& review, const pipelines::Reference& reference) {
  if (reference.kind == Kind::LinkedService && review.config().binding(reference.name) &&
      !review.factory.has(reference.kind, reference.name))
    return;
  if (reference.kind == Kind::Pipeline && review.factory.has(reference.kind, reference.name))
    return;
  const pipelines::Definition& definition =
      review.factory.find(reference.kind, reference.name, reference.where);
  if (const auto fault = check_resource(review, reference.kind, definition)) throw Error(*fault);
}

}  // namespace

std::optional<Error> check_resource(Review& review, Kind kind,
                                    const pipelines::Definition& definition) {
  const auto [known, is_new] = review.checked.try_emplace(&definition);
  if (!is_new) return known->second;
  std::vector<Error> faults;
  std::vector<pipelines::Reference> references;
  try {
    pipelines::require_filled(definition);
    const Value& json = definition.properties.value();
    const std::string own = kind == Kind::Dataset ? "dataset" : "linkedService";
    const std::vector<std::string> declared = keys_of(json["parameters"].object());
    for (const Expression& expression : expressions_in(
             kind == Kind::DataFlow ? Value()
                                    : Array{json["typeProperties"], json["linkedServiceName"]},
             &faults)) {
      for (const Reading& reading : readings_in(expression.root, expression.source.line())) {
        if (reading.function == own && !reading.is_safe && !reading.members.empty() &&
            !reading.members[0].empty() && !has(declared, reading.members[0]))
          faults.push_back(
              undeclared(kind_name(kind), "parameter", reading.members[0], declared, reading.line));
        if (is_one_of(reading.function, "activity dataset linkedService") &&
            reading.function != own)
          faults.emplace_back(
              "InvalidTemplate",
              cat(reading.function, "() cannot be read in a ", kind_name(kind), "."),
              "declare a parameter, and pass the value in", Location{.line = reading.line});
      }
    }
    references = kind == Kind::DataFlow ? pipelines::read_data_flow(definition).references
                                        : pipelines::read_resource(definition).references;
  } catch (const Error& error) {
    faults.push_back(error);
  }
  for (const pipelines::Reference& reference : references) {
    try {
      check_reference(review, reference);
    } catch (const Error& error) {
      faults.push_back(error);
    }
  }
  for (Error& fault : faults) review.fail(fault = fault.at({definition.file}));
  if (!faults.empty()) known->second = faults[0];
  return known->second;
}

void find_errors(const PipelineReview& review) {
  const Outline& outline = review.outline;
  for (const Step& step : outline.steps) {
    std::vector<Error> faults;
    for (const Expression& expression : expressions_in(step.own_json(), &faults)) {
      for (const Reading& reading : readings_in(expression.root, expression.source.line()))
        attempt(review, step, [&] { check_reading(review, step, reading); });
    }
    for (const Error& fault : faults) review.fail(step, fault);
    check_limits(review, step);
    if (review.has_stand_in(step)) continue;
    attempt(review, step, [&] { check_required_settings(step); });
    attempt(review, step, [&] { check_variable_write(outline.pipeline, step); });
    for (const pipelines::Reference& reference : step.activity.references)
      attempt(review, step, [&] { check_reference(review.whole, reference); });
  }
  const auto refuse_count = [&](std::size_t count, std::size_t most, std::string_view what) {
    if (count > most)
      review.whole.add({Severity::Error,
                        "RefusedByAdf",
                        cat("The pipeline has ", count, " ", what, ", and ADF allows ", most, "."),
                        "split it",
                        {outline.definition.file, outline.definition.properties->line()},
                        outline.pipeline.name});
  };
  refuse_count(outline.pipeline.body.names().size(), most_activities, "activities");
  refuse_count(outline.pipeline.parameters.size(), most_parameters, "parameters");
}

}  // namespace weir::authoring
