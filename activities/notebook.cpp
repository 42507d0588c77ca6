// The activities that run a notebook or a Python file: each service's way of passing parameters,
// and the shape of its output.

#include "activities/activities.hpp"
#include "activities/conventions.hpp"
#include "activities/footprint.hpp"
#include "core/json.hpp"
#include "datasets/tuning.hpp"
#include "notebooks/run.hpp"
#include "spark/settings.hpp"

namespace weir::activities {
namespace {

using notebooks::Outcome;
using notebooks::Platform;

constexpr std::size_t longest_exit_value = 2 << 20;

// ADF parses what looks like JSON, so that a pipeline can read runOutput.name.
Value parsed_if_json(const Value& text) try {
  return parse_json(text.string());
} catch (const Error&) {
  return text;
}

Object databricks_output(const Outcome& outcome, const Context& context) {
  Object output{{"runPageUrl", "weir://activityRuns/" + context.activity_run_id()}};
  if (!outcome.exit_value.is_null()) output.add("runOutput", parsed_if_json(outcome.exit_value));
  if (!outcome.error.is_null()) {
    output.add("runError",
               cat(outcome.error["ename"].string(), ": ", outcome.error["evalue"].string()));
  }
  return output;
}

Object fabric_output(const Outcome& outcome, const Context& context) {
  const Value& error = outcome.error;
  const char* status = error.is_null() ? "Succeeded" : "Failed";
  const Value described = Object{
      {"ename", error["ename"]}, {"evalue", error["evalue"]}, {"traceback", error["traceback"]}};
  const Object result{{"runId", context.activity_run_id()},
                      {"runStatus", status},
                      {"sessionId", context.activity_run_id()},
                      {"exitValue", outcome.exit_value},
                      {"error", error.is_null() ? Value() : described}};
  return {{"status", status}, {"result", result}};
}

Object output_of(Platform platform, const Outcome& outcome, const Context& context) {
  if (platform == Platform::Databricks) return databricks_output(outcome, context);
  if (platform == Platform::Fabric) return fabric_output(outcome, context);
  return {{"status", Object{{"Status", outcome.error.is_null() ? 1 : 2},
                            {"Output", fabric_output(outcome, context)},
                            {"Error", outcome.error["message"]}}}};
}

class RunNotebook final : public Plan {
public:
  RunNotebook(const Binding& binding, notebooks::Call call) : call_(std::move(call)) {
    spark::check_settings(binding.binder.connections.config(), spark::Work::Notebook);
    datasets::pass_over_tuning(binding.settings, datasets::Owner::Notebook);
  }

  Task<Value> run(Context& context, Connections& connections) const override {
    const Ticks started = context.now();
    const Object about{{"pipeline", context.pipeline_name()},
                       {"workspace", context.program().factory_name},
                       {"runId", context.scope().pipeline()["RunId"]},
                       {"activityRunId", context.activity_run_id()}};

    std::optional<notebooks::Runner> runner;
    Outcome outcome;
    try {
      co_await context.blocking([&] {
        runner.emplace(connections, context.secrets(), warnings_to(context), about);
        outcome = runner->run(call_, context.stop());
      });
    } catch (...) {
      if (runner) remember_cells(context, runner->cells());
      throw;
    }
    remember_cells(context, runner->cells());
    co_return conclude(context, outcome, started);
  }

  void describe(Footprint& footprint) const override { footprint.notebook = call_.name; }

private:
  static void remember_cells(Context& context, const Array& cells) {
    if (!cells.empty() && !is_secure(context)) context.checkpoint(Object{{"cells", cells}});
  }

  Value conclude(Context& context, const Outcome& outcome, Ticks started) const {
    const Platform platform = call_.name.platform;
    const char* code = platform == Platform::Databricks ? "3204"
                       : platform == Platform::Synapse  ? "6002"
                                                        : "2451";
    if (outcome.exit_value.string().size() > longest_exit_value) {
      throw Error(code, "The notebook's exit value is longer than the 2 MB that ADF takes.",
                  "write the data to a file, and give back its path");
    }

    Value output = with_runtime_details(output_of(platform, outcome, context), context, started);
    if (outcome.error.is_null()) return output;

    // Failure branches read the error from the output.
    context.set_output(output);
    throw Error(code, outcome.error["message"].string(), outcome.error["hint"].string())
        .quoting(outcome.error["evalue"].string());
  }

  notebooks::Call call_;
};

// A widget always holds text.
std::string as_widget(const Value& value) {
  return value.is_object() || value.is_array() ? to_json(value) : to_text(value);
}

// A linked service that makes a cluster for each job also says how to set it up.
notebooks::Call databricks_call(const Binding& binding, notebooks::Name name) {
  notebooks::Call call{std::move(name)};
  if (!binding.settings.has("linkedServiceName")) return call;

  const Value cluster =
      binding.binder.service(binding.settings.child("linkedServiceName")).properties.value();
  call.conf = cluster["newClusterSparkConf"].object();
  call.environment = cluster["newClusterSparkEnvVars"].object();
  return call;
}

Value typed_parameter(const Properties& parameter) {
  const Value& value = parameter["value"];
  if (!parameter.has("type") || !parameter.is_known("value")) return value;

  const std::string type = parameter.choice("type", "string int float bool");
  if (value.is_null()) return value;
  if (type == "string") return as_widget(value);
  if (type == "bool") return parameter.flag("value");
  if (type == "int") return parameter.integer("value", 0, INT64_MIN, INT64_MAX);

  const std::optional<double> number = parse_double(trim(to_text(value)));
  if (!number) parameter.reject("value", "a number");
  return *number;
}

Object typed_parameters(const Properties& settings) {
  const Properties parameters = settings.child("parameters");
  Object values;
  for (const std::string& name : keys_of(parameters.value().object()))
    values.add(name, typed_parameter(parameters.child(name)));
  return values;
}

}  // namespace

PlanPointer bind_trident_notebook(const Binding& binding) {
  const Properties& settings = binding.settings;
  datasets::pass_over_tuning(settings, datasets::Owner::Item);
  const notebooks::Name name{.platform = Platform::Fabric,
                             .path = settings.required_text("notebookId"),
                             .asker = binding.activity.where.file};
  return std::make_unique<RunNotebook>(binding, notebooks::Call{name, typed_parameters(settings)});
}

PlanPointer bind_databricks_notebook(const Binding& binding) {
  const Properties& settings = binding.settings;
  notebooks::Call call =
      databricks_call(binding, {Platform::Databricks, settings.required_text("notebookPath")});
  for (const auto& [name, value] : settings.child("baseParameters").members())
    call.parameters.add(name, as_widget(value));
  return std::make_unique<RunNotebook>(binding, std::move(call));
}

PlanPointer bind_databricks_python(const Binding& binding) {
  const Properties& settings = binding.settings;
  notebooks::Call call =
      databricks_call(binding, {Platform::Databricks, settings.required_text("pythonFile"), true});
  if (settings.has("parameters") && settings.is_known("parameters")) {
    for (const Value& value : settings.array("parameters"))
      call.arguments.push_back(as_widget(value));
  }
  settings.pass_over("parameters");
  return std::make_unique<RunNotebook>(binding, std::move(call));
}

PlanPointer bind_synapse_notebook(const Binding& binding) {
  const Properties& settings = binding.settings;
  notebooks::Call call{
      {Platform::Synapse, settings.child("notebook").required_text("referenceName")}};
  call.parameters = typed_parameters(settings);

  call.configuration = settings.child("targetSparkConfiguration").text("referenceName");
  for (const char* setting : {"sparkConfig", "conf"}) {
    for (const auto& [key, value] : settings[setting].object()) call.conf.set(key, value);
  }
  return std::make_unique<RunNotebook>(binding, std::move(call));
}

}  // namespace weir::activities
