#pragma once

#include "authoring/validate/report.hpp"
#include "daemon/site.hpp"

namespace weir::daemon {

// One request for what the monitor shows.
struct Ask {
  const Site& site;
  Ledger& ledger;
  std::string name;  // Of the run, the pipeline or the trigger.
  Properties query;  // Of the URL, or else the body.

  [[nodiscard]] engine::History& history() const { return site.engine.history(); }
  [[nodiscard]] engine::RunRecord run() const { return history().find(name); }
};

// Each gives the answer to one route. None gives a secret.
Value view_factory(const Ask& ask);
Value view_overview(const Ask& ask);
Value view_runs(const Ask& ask);
Value view_run(const Ask& ask);
Value view_activities(const Ask& ask);
Value view_iterations(const Ask& ask);
Value view_activity(const Ask& ask);
Value view_rows(const Ask& ask);
Value view_expression(const Ask& ask);
Value view_step_rows(const Ask& ask);
Value view_triggers(const Ask& ask);
Value view_trigger(const Ask& ask);
Value repeat_firings(const Ask& ask);
Value view_lineage(const Ask& ask, const authoring::Report& report);
Value view_definitions(const Ask& ask, const authoring::Report& report);
Value view_pipeline(const Ask& ask, const authoring::Report& report);
Value view_data_flow(const Ask& ask, const authoring::Report& report);

// The graph of a list of activities as it is written, sound or not.
Array outline_of(const Value& activities, const Redactor& redactor);
// The steps and the parameters of a flow. It has none if its script does not parse.
Object outline_of_flow(const pipelines::Factory& factory, const pipelines::Definition& flow);
// What a Copy or a Lookup sent to a database, if its source has a table or a procedure and no
// query.
Value source_sql(const Ask& ask, const engine::RunRecord& run,
                 const engine::ActivityRecord& attempt);
// The started triggers that are due soonest.
Array next_firings(const Ask& ask);

// A time, and the milliseconds between two. What has yet to happen gives null.
Value time_of(std::optional<Ticks> time);
Value duration_of(Ticks start, std::optional<Ticks> end);

}  // namespace weir::daemon
