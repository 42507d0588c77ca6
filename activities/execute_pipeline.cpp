// ExecutePipeline, and Fabric's InvokePipeline and InvokeCopyJob.

#include "activities/activities.hpp"
#include "core/json.hpp"
#include "datasets/tuning.hpp"

namespace weir::activities {
namespace {

// Fabric names it by an id. Loading the workspace has looked up one that is written out.
std::string callee_of(const Properties& settings) {
  std::string id = settings.text("copyJobId", settings.text("pipelineId"));
  const Value& by_id = settings["pipelinesById"];
  if (settings.has("pipeline") || (id.empty() && by_id.is_null()))
    return settings.child("pipeline").required_text("referenceName");
  if (const Value& name = by_id[id]; name.is_string()) return name.string();
  if (!settings.is_known("pipelineId") || !settings.is_known("copyJobId")) return id;

  throw Error("DefinitionNotFound",
              cat("The repository holds no ", settings.has("copyJobId") ? "Copy job" : "pipeline",
                  " with the id ", to_json(id), "."),
              "give the activity a stand-in, under activities in weir.yaml")
      .needing(Need::StandIn);
}

class ExecutePipeline final : public Plan {
public:
  explicit ExecutePipeline(const Binding& binding)
      : is_of_fabric_(!iequals(binding.activity.type, "ExecutePipeline")),
        pipeline_(callee_of(binding.settings)),
        arguments_(binding.settings.child("parameters").members()),
        waits_(binding.settings.flag("waitOnCompletion", is_of_fabric_)) {
    datasets::pass_over_tuning(binding.settings, datasets::Owner::Item);
  }

  Task<Value> run(Context& context, Connections& /*connections*/) const override {
    const std::string name = context.program().pipeline(pipeline_).name;
    const engine::ChildRun child = co_await context.run_child(name, arguments_, waits_);

    Object output{{"pipelineName", name}, {"pipelineRunId", child.id}};
    if (child.status != engine::Status::InProgress) {
      const Value returned = child.return_value.is_null() ? Object() : child.return_value;
      output.add("pipelineReturnValue", returned);
      if (is_of_fabric_) output.add("properties", Object{{"returnValue", returned}});
    }
    if (child.status == engine::Status::Failed || child.status == engine::Status::Cancelled) {
      context.set_output(std::move(output));
      throw Error("BadRequest", child.message);
    }
    co_return output;
  }

private:
  bool is_of_fabric_;
  std::string pipeline_;
  Object arguments_;
  bool waits_;
};

void refuse_outside_fabric(const Properties& settings) {
  const std::string operation = settings.text("operationType", "InvokeFabricPipeline");
  if (iequals(operation, "InvokeFabricPipeline")) return;
  throw unsupported(cat(operation, ", which starts a pipeline outside Fabric"),
                    "give the activity a stand-in, under activities in weir.yaml")
      .needing(Need::StandIn);
}

}  // namespace

void find_secure_arguments(Context& context) {
  const Properties& settings = context.settings();
  const Value& by_id = settings["pipelinesById"][to_text(settings["pipelineId"])];
  const auto child = context.program().pipelines.find(
      (by_id.is_null() ? settings["pipeline"]["referenceName"] : by_id).string());
  if (child == context.program().pipelines.end()) return;

  for (const pipelines::Declaration& declared : child->second.parameters) {
    if (declared.type == pipelines::ValueType::SecureString)
      context.secrets().add(settings["parameters"][declared.name].string());
  }
}

PlanPointer bind_execute_pipeline(const Binding& binding) {
  refuse_outside_fabric(binding.settings);
  return std::make_unique<ExecutePipeline>(binding);
}

}  // namespace weir::activities
