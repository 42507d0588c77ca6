#include "activities/registry.hpp"

#include <algorithm>

#include "activities/activities.hpp"
#include "activities/conventions.hpp"
#include "datasets/tuning.hpp"

namespace weir::activities {
namespace {

enum class Reach : std::uint8_t {
  Control,   // It changes nothing outside the run.
  External,  // Its policy applies, and its start and its end are made durable.
  Recorded,  // It would send a message or refresh a report, and is stood in for.
};

struct Row {
  std::string_view name;
  PlanPointer (*bind)(const Binding&);
  Reach reach = Reach::Control;
  // Words a fault in binding as ADF would word one of this type's.
  Error (*reword)(Context&, Connections&) = nullptr;
  std::string_view deferred;
  void (*find_secrets)(Context&) = nullptr;
};

constexpr Row rows[] = {
    {"AppendVariable", bind_append_variable},
    {"AzureFunctionActivity", bind_azure_function, Reach::External, as_function_failure},
    {"Copy", bind_copy, Reach::External, as_copy_failure},
    {"DatabricksNotebook", bind_databricks_notebook, Reach::External},
    {"DatabricksSparkPython", bind_databricks_python, Reach::External},
    {"Delete", bind_delete, Reach::External, as_delete_failure},
    {"ExecuteDataFlow", bind_execute_data_flow, Reach::External, as_data_flow_failure},
    {.name = "ExecutePipeline",
     .bind = bind_execute_pipeline,
     .find_secrets = find_secure_arguments},
    {"Fail", bind_fail},
    {.name = "Filter", .bind = bind_filter, .deferred = "condition"},
    {"ForEach", bind_for_each},
    {"GetMetadata", bind_get_metadata, Reach::External, as_metadata_failure},
    {"IfCondition", bind_if_condition},
    {"InvokeCopyJob", bind_execute_pipeline},
    {.name = "InvokePipeline",
     .bind = bind_execute_pipeline,
     .find_secrets = find_secure_arguments},
    {"Lookup", bind_lookup, Reach::External, as_lookup_failure},
    {"MicrosoftTeams", bind_recorded, Reach::Recorded},
    {"Office365Email", bind_recorded, Reach::Recorded},
    {"Office365Outlook", bind_recorded, Reach::Recorded},
    {"PBISemanticModelRefresh", bind_recorded, Reach::Recorded},
    {"RefreshDataflow", bind_refresh_dataflow},
    {"Script", bind_script, Reach::External},
    {"SetVariable", bind_set_variable},
    {"SqlPoolStoredProcedure", bind_stored_procedure, Reach::External},
    {"SqlServerStoredProcedure", bind_stored_procedure, Reach::External},
    {"Switch", bind_switch},
    {"SynapseNotebook", bind_synapse_notebook, Reach::External},
    {"Teams", bind_recorded, Reach::Recorded},
    {"TridentNotebook", bind_trident_notebook, Reach::External},
    {.name = "Until", .bind = bind_until, .deferred = "expression"},
    // It only looks, and has a timeout of its own in place of a policy.
    {"Validation", bind_validation},
    {"Wait", bind_wait},
    {"WebActivity", bind_web, Reach::External, as_web_failure},
    {"WebHook", bind_web_hook, Reach::External},
};

const Row* find_row(std::string_view type) {
  const auto* found =
      std::ranges::find_if(rows, [&](const Row& row) { return iequals(row.name, type); });
  return found == std::end(rows) ? nullptr : found;
}

// Loading the pipeline and the engine's attempt have read these keys, around the type's own.
void refuse_unread_frame(const pipelines::Activity& activity) {
  constexpr std::string_view frame_keys =
      "name type typeProperties dependsOn policy state onInactiveMarkAs linkedServiceName sqlPool "
      "inputs outputs userProperties";
  constexpr std::string_view policy_keys =
      "timeout retry retryIntervalInSeconds secureInput secureOutput";

  // A loop may come here a hundred thousand times, so the usual case is told at a glance.
  const auto has_only = [](const Value& json, std::string_view keys) {
    return std::ranges::all_of(
        json.object(), [&](const Object::Member& member) { return is_one_of(member.first, keys); });
  };
  if (has_only(activity.json, frame_keys) && has_only(activity.json["policy"], policy_keys)) return;

  const Properties frame = Properties::tracked(activity.json, "", {});
  frame.pass_over(frame_keys);
  frame.child("policy").pass_over(policy_keys);
  datasets::pass_over_tuning(frame, datasets::Owner::Activity);
  frame.refuse_unread();
}

PlanPointer bind_for_run(Context& context, const Connections& connections) {
  const Reporter reporter = reporter_for(context, connections);
  const datasets::ProgramResolver resolver(context.program(), context.now(), reporter,
                                           &context.scope());
  return bind_activity({resolver, connections, reporter}, context.pipeline_name(),
                       context.activity(), context.settings().value());
}

Task<Value> bind_and_run(const Row& row, Context& context, const Connections& shared) {
  // The credentials that it comes by are its attempt's secrets, and not the process's.
  Connections connections(shared, context.secrets());

  PlanPointer plan;
  try {
    plan = bind_for_run(context, connections);
  } catch (const Error&) {
    if (!row.reword) throw;
    throw row.reword(context, connections);
  }
  co_return co_await plan->run(context, connections);
}

Task<Value> run_unknown(Context& context) {
  const std::string& type = context.activity().type;
  const std::string near = did_you_mean(type, names_of(rows));
  throw unsupported(
      cat("the activity type ", type),
      cat(near, near.empty() ? "" : " Or ", "give it a stand-in in weir.yaml: activities: { ", type,
          ": { output: {} } }"));
}

}  // namespace

std::optional<std::string> Binding::spark_application() const {
  if (!binder.connections.config().runs_on_spark(pipeline, activity.name, activity.type))
    return std::nullopt;
  return cat("weir ", pipeline, "/", activity.name);
}

bool is_built(std::string_view type) { return find_row(type) != nullptr; }

bool is_external(std::string_view type) {
  const Row* row = find_row(type);
  return row && row->reach == Reach::External;
}

std::string_view deferred_setting(std::string_view type) {
  const Row* row = find_row(type);
  return row ? row->deferred : "";
}

PlanPointer bind_activity(const datasets::Binder& binder, const std::string& pipeline,
                          const pipelines::Activity& activity, const Value& settings) {
  refuse_unread_frame(activity);
  const Properties reader = Properties::tracked(
      settings, "",
      {.has_unknowns = binder.resolver.has_unknowns(), .written = activity.json["typeProperties"]});
  PlanPointer plan = find_row(activity.type)->bind({binder, pipeline, activity, reader});

  // These stand beside `typeProperties`, where the editor may leave them on any activity.
  for (const char* key : {"linkedServiceName", "inputs", "outputs"}) {
    if (!settings[key].is_null()) reader.pass_over(key);
  }
  binder.require([&] { reader.refuse_unread(); });
  return plan;
}

engine::ActivityType resolve_type(const pipelines::Pipeline& pipeline,
                                  const pipelines::Activity& activity, Connections& connections) {
  const pipelines::Config& config = connections.config();
  if (const auto* stand_in = config.stand_in(pipeline.name, activity.name, activity.type)) {
    return {.run = [&config, stand_in](
                       Context& context) { return run_stand_in(context, config, *stand_in); },
            .external = !stand_in->command.empty(),
            .deferred = deferred_setting(activity.type),
            .stand_in = true};
  }

  const Row* row = find_row(activity.type);
  if (!row) return {run_unknown};
  return {.run = [row, &connections](
                     Context& context) { return bind_and_run(*row, context, connections); },
          .external = row->reach == Reach::External,
          .deferred = row->deferred,
          .stand_in = row->reach == Reach::Recorded,
          .is_repeatable =
              [&connections](Context& context) {
                return bind_for_run(context, Connections(connections, context.secrets()))
                    ->is_repeatable();
              },
          .find_secrets = row->find_secrets};
}

}  // namespace weir::activities
