#include "activities/activities.hpp"

namespace weir::activities {

void find_secure_arguments(Context& context) {
  const Properties& settings = context.settings();
  const pipelines::Pipeline& child =
      context.program().pipeline(settings["pipeline"]["referenceName"].string());
  for (const pipelines::Declaration& declared : child.parameters) {
    if (declared.type == pipelines::ValueType::SecureString)
      context.secrets().add(settings["parameters"][declared.name].string());
  }
}

Task<Value> run_execute_pipeline(Context& context) {
  const Properties& settings = context.settings();
  const std::string name =
      context.program().pipeline(settings.child("pipeline").required_text("referenceName")).name;
  const engine::ChildRun child = co_await context.run_child(
      name, settings.child("parameters").value().object(), settings.flag("waitOnCompletion"));
  Object output{{"pipelineName", name}, {"pipelineRunId", child.id}};
  if (child.status != engine::Status::InProgress) {
    output.add("pipelineReturnValue", child.return_value.is_null() ? Object() : child.return_value);
  }
  if (child.status == engine::Status::Failed || child.status == engine::Status::Cancelled) {
    context.set_output(std::move(output));
    throw Error("BadRequest", child.message);
  }
  co_return output;
}

}  // namespace weir::activities
