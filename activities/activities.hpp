#pragma once

#include "connectors/copy/transfer.hpp"
#include "engine/context.hpp"

// One function for each type of activity, each in its own file; registry.cpp lists them.
namespace weir::activities {

using connectors::Connections;
using engine::Context;
using engine::Task;

Task<Value> run_append_variable(Context& context);
Task<Value> run_execute_pipeline(Context& context);
Task<Value> run_fail(Context& context);
Task<Value> run_filter(Context& context);
Task<Value> run_for_each(Context& context);
Task<Value> run_if_condition(Context& context);
Task<Value> run_set_variable(Context& context);
Task<Value> run_switch(Context& context);
Task<Value> run_until(Context& context);
Task<Value> run_wait(Context& context);

Task<Value> run_azure_function(Context& context, Connections& connections);
Task<Value> run_copy(Context& context, Connections& connections);
Task<Value> run_delete(Context& context, Connections& connections);
Task<Value> run_get_metadata(Context& context, Connections& connections);
Task<Value> run_execute_data_flow(Context& context, Connections& connections);
Task<Value> run_lookup(Context& context, Connections& connections);
Task<Value> run_script(Context& context, Connections& connections);
Task<Value> run_stored_procedure(Context& context, Connections& connections);
Task<Value> run_validation(Context& context, Connections& connections);
Task<Value> run_web(Context& context, Connections& connections);

Task<Value> run_web_hook(Context& context, Connections& connections);

// Its name as a Spark application, if weir.yaml sends it there. In execute_data_flow.cpp.
std::optional<std::string> spark_application(const Context& context,
                                             const Connections& connections);

// The arguments that its pipeline takes as SecureStrings. In execute_pipeline.cpp.
void find_secure_arguments(Context& context);

// For a Delete whose filter of this name is empty text. In delete.cpp.
Cause empty_filter(std::string_view key);

// Whether to run it again would do no harm, however far it had come. In repeatable.cpp.
bool is_repeatable(Context& context);

Task<Value> run_stand_in(Context& context, const pipelines::Config& config,
                         const pipelines::StandIn& stand_in, bool allow_commands);

}  // namespace weir::activities
