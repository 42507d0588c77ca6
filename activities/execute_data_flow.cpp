#include "activities/activities.hpp"
#include "activities/conventions.hpp"
#include "core/json.hpp"
#include "dataflow/flow.hpp"

namespace weir::activities {

std::optional<std::string> spark_application(const Context& context,
                                             const Connections& connections) {
  const pipelines::Activity& activity = context.activity();
  if (!connections.config().runs_on_spark(context.pipeline_name(), activity.name, activity.type))
    return std::nullopt;
  return cat("weir ", context.pipeline_name(), "/", activity.name);
}

Task<Value> run_execute_data_flow(Context& context, Connections& connections) {
  const Ticks started = context.now();
  const Properties& settings = context.settings();
  const dataflow::Request request{context.program(), settings.child("dataflow"), started,
                                  settings.child("cacheSinks").flag("firstRowOnly"),
                                  spark_application(context, connections)};
  connectors::Transfer transfer{connections, context.stop(), reporter_for(context, connections),
                                context.activity_run_id()};
  Object status;
  try {
    co_await context.blocking([&] { status = dataflow::run(request, transfer); });
  } catch (...) {
    Error error = current_error();
    if (is_one_of(error.code, "Cancelled Unsupported")) throw Error(error);
    error.message = to_json(Object{{"StatusCode", "DFExecutorUserError"},
                                   {"Message", "Job failed due to reason: " + error.message},
                                   {"Details", error.code}});
    error.code = "DFExecutorUserError";
    throw Error(error);
  }
  remember_written(context, transfer.written);
  co_return with_runtime_details({{"runStatus", status}}, context, started);
}

}  // namespace weir::activities
