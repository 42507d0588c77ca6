#pragma once

#include "activities/plan.hpp"

namespace weir::activities {

bool is_built(std::string_view type);
// Whether it acts outside its run. Only then does its policy of retries and timeout apply.
bool is_external(std::string_view type);
// The setting that an activity of this type evaluates itself, later. Empty if it has none.
std::string_view deferred_setting(std::string_view type);

// Binds an activity of a type that is built, given its evaluated settings. Throws for all that is
// wrong with it, as far as that shows without touching any data.
PlanPointer bind_activity(const datasets::Binder& binder, const std::string& pipeline,
                          const pipelines::Activity& activity, const Value& settings);

// How to run the activity: by its stand-in, if it has one. An unknown type fails when it is run.
engine::ActivityType resolve_type(const pipelines::Pipeline& pipeline,
                                  const pipelines::Activity& activity, Connections& connections);

}  // namespace weir::activities
