#include "activities/registry.hpp"

#include <algorithm>

#include "activities/activities.hpp"

namespace weir::activities {
namespace {

struct Row {
  std::string_view name;
  Task<Value> (*control)(Context&) = nullptr;
  Task<Value> (*external)(Context&, Connections&) = nullptr;
  std::string_view deferred;
  bool times_itself = false;  // It only looks, and has a timeout of its own in place of a policy.
  void (*find_secrets)(Context&) = nullptr;
};

constexpr Row rows[] = {
    {.name = "AppendVariable", .control = run_append_variable},
    {.name = "AzureFunctionActivity", .external = run_azure_function},
    {.name = "Copy", .external = run_copy},
    {.name = "Delete", .external = run_delete},
    {.name = "ExecuteDataFlow", .external = run_execute_data_flow},
    {.name = "ExecutePipeline",
     .control = run_execute_pipeline,
     .find_secrets = find_secure_arguments},
    {.name = "Fail", .control = run_fail},
    {.name = "Filter", .control = run_filter, .deferred = "condition"},
    {.name = "ForEach", .control = run_for_each},
    {.name = "GetMetadata", .external = run_get_metadata},
    {.name = "IfCondition", .control = run_if_condition},
    {.name = "Lookup", .external = run_lookup},
    {.name = "Script", .external = run_script},
    {.name = "SetVariable", .control = run_set_variable},
    {.name = "SqlPoolStoredProcedure", .external = run_stored_procedure},
    {.name = "SqlServerStoredProcedure", .external = run_stored_procedure},
    {.name = "Switch", .control = run_switch},
    {.name = "Until", .control = run_until, .deferred = "expression"},
    {.name = "Validation", .external = run_validation, .times_itself = true},
    {.name = "Wait", .control = run_wait},
    {.name = "WebActivity", .external = run_web},
    {.name = "WebHook", .external = run_web_hook},
};

// The credentials that it comes by are its attempt's secrets, and not the process's.
Task<Value> run_external(const Row& row, Context& context, const Connections& shared) {
  Connections connections(shared, context.secrets());
  co_return co_await row.external(context, connections);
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

bool is_built(std::string_view type) {
  return std::ranges::any_of(rows, [&](const Row& known) { return iequals(known.name, type); });
}

engine::ActivityType resolve_type(const pipelines::Pipeline& pipeline,
                                  const pipelines::Activity& activity, Connections& connections,
                                  bool allow_commands) {
  const auto* row = std::ranges::find_if(
      rows, [&](const Row& known) { return iequals(known.name, activity.type); });
  const std::string_view deferred = row == std::end(rows) ? "" : row->deferred;
  const pipelines::Config& config = connections.config();
  if (const auto* stand_in = config.stand_in(pipeline.name, activity.name, activity.type)) {
    return {[&config, stand_in, allow_commands](Context& context) {
              return run_stand_in(context, config, *stand_in, allow_commands);
            },
            !stand_in->command.empty(), deferred, true};
  }
  if (row == std::end(rows)) return {run_unknown};
  if (row->control)
    return {.run = row->control, .deferred = deferred, .find_secrets = row->find_secrets};
  return {
      [row, &connections](Context& context) { return run_external(*row, context, connections); },
      !row->times_itself,
      {},
      false,
      is_repeatable};
}

}  // namespace weir::activities
