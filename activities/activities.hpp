#pragma once

#include "activities/plan.hpp"

// One function for each type of activity, which binds it to a plan that can be run. Each is in its
// own file, and registry.cpp lists them.
namespace weir::activities {

PlanPointer bind_append_variable(const Binding& binding);
PlanPointer bind_azure_function(const Binding& binding);
PlanPointer bind_copy(const Binding& binding);
PlanPointer bind_databricks_notebook(const Binding& binding);
PlanPointer bind_databricks_python(const Binding& binding);
PlanPointer bind_delete(const Binding& binding);
PlanPointer bind_execute_data_flow(const Binding& binding);
PlanPointer bind_execute_pipeline(const Binding& binding);
PlanPointer bind_fail(const Binding& binding);
PlanPointer bind_filter(const Binding& binding);
PlanPointer bind_for_each(const Binding& binding);
PlanPointer bind_get_metadata(const Binding& binding);
PlanPointer bind_if_condition(const Binding& binding);
PlanPointer bind_lookup(const Binding& binding);
PlanPointer bind_recorded(const Binding& binding);
PlanPointer bind_refresh_dataflow(const Binding& binding);
PlanPointer bind_trident_notebook(const Binding& binding);
PlanPointer bind_script(const Binding& binding);
PlanPointer bind_set_variable(const Binding& binding);
PlanPointer bind_stored_procedure(const Binding& binding);
PlanPointer bind_switch(const Binding& binding);
PlanPointer bind_synapse_notebook(const Binding& binding);
PlanPointer bind_until(const Binding& binding);
PlanPointer bind_validation(const Binding& binding);
PlanPointer bind_wait(const Binding& binding);
PlanPointer bind_web(const Binding& binding);
PlanPointer bind_web_hook(const Binding& binding);

// Each gives the exception that is being handled the code and the wording that ADF has for that
// type of activity.
Error as_copy_failure(Context& context, Connections& connections);
Error as_data_flow_failure(Context& context, Connections& connections);
Error as_delete_failure(Context& context, Connections& connections);
Error as_function_failure(Context& context, Connections& connections);
Error as_lookup_failure(Context& context, Connections& connections);
Error as_metadata_failure(Context& context, Connections& connections);
Error as_web_failure(Context& context, Connections& connections);

// The arguments that its pipeline takes as SecureStrings. In execute_pipeline.cpp.
void find_secure_arguments(Context& context);

Task<Value> run_stand_in(Context& context, const pipelines::Config& config,
                         const pipelines::StandIn& stand_in);

}  // namespace weir::activities
