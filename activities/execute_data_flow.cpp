#include "activities/activities.hpp"
#include "activities/conventions.hpp"
#include "activities/footprint.hpp"
#include "core/json.hpp"
#include "datasets/tuning.hpp"
#include "spark/settings.hpp"

namespace weir::activities {
namespace {

class ExecuteDataFlow final : public Plan {
public:
  explicit ExecuteDataFlow(const Binding& binding)
      : first_row_only_(binding.settings.child("cacheSinks").flag("firstRowOnly")),
        application_(binding.spark_application()),
        checkpoint_key_(
            binding.settings.child("continuationSettings").text("customizedCheckpointKey")) {
    if (checkpoint_key_.empty())
      checkpoint_key_ = cat(binding.pipeline, "/", binding.activity.name);

    const Properties reference = binding.settings.child("dataflow");
    call_ = {reference.required_text("referenceName"), reference["parameters"],
             reference["datasetParameters"], reference["linkedServiceParameters"]};

    if (application_) spark::check_settings(binding.binder.connections.config(), spark::Work::Flow);
    datasets::pass_over_tuning(binding.settings, datasets::Owner::DataFlow);
  }

  Task<Value> run(Context& context, Connections& connections) const override {
    const Ticks started = context.now();
    const dataflow::Request request{context.program(), call_,        started,
                                    first_row_only_,   application_, &context.scope(),
                                    checkpoint_key_};
    copy::Transfer transfer{connections, context.stop(), reporter_for(context, connections),
                            context.activity_run_id()};

    Object status;
    try {
      co_await context.blocking([&] { status = dataflow::run(request, transfer); });
    } catch (...) {
      throw as_data_flow_failure(context, connections);
    }
    remember_written(context, transfer.written);
    co_return with_runtime_details({{"runStatus", status}}, context, started);
  }

  void describe(Footprint& footprint) const override {
    footprint.flow = call_;
    footprint.is_on_spark = application_.has_value();
  }

private:
  dataflow::Invocation call_;
  bool first_row_only_;
  std::optional<std::string> application_;
  std::string checkpoint_key_;
};

}  // namespace

PlanPointer bind_execute_data_flow(const Binding& binding) {
  return std::make_unique<ExecuteDataFlow>(binding);
}

Error as_data_flow_failure(Context& /*context*/, Connections& /*connections*/) {
  Error error = current_error();
  if (is_one_of(error.code, "Cancelled Unsupported")) return error;

  error.message = to_json(Object{{"StatusCode", "DFExecutorUserError"},
                                 {"Message", "Job failed due to reason: " + error.message},
                                 {"Details", error.code}});
  error.recode("DFExecutorUserError");
  return error;
}

}  // namespace weir::activities
