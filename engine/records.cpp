#include "engine/records.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/time_format.hpp"

namespace weir::engine {
namespace {

constexpr std::array<std::string_view, 9> status_names = {"Queued",    "InProgress", "Canceling",
                                                          "Succeeded", "Failed",     "TimedOut",
                                                          "Cancelled", "Skipped",    "Inactive"};

template <class T>
Value or_null(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

Value duration(Ticks start, std::optional<Ticks> end) {
  return end ? Value(std::max<Ticks>(0, *end - start) / ticks_per_millisecond) : Value();
}

}  // namespace

std::string_view status_name(Status status) {
  return status_names[static_cast<std::size_t>(status)];
}

Status parse_status(std::string_view name) {
  const auto* found = std::ranges::find(status_names, name);
  if (found == status_names.end()) {
    throw Error("InvalidRunStore", cat("The run store holds the unknown status '", name, "'."));
  }
  return static_cast<Status>(found - status_names.begin());
}

Object describe_error(std::string_view code, std::string_view message, std::string_view activity,
                      std::string_view details) {
  return {{"errorCode", code},
          {"message", message},
          {"failureType", code == "Interrupted" ? "SystemError" : "UserError"},
          {"target", activity},
          {"details", details}};
}

Value expression_value(const ActivityRecord& ended, std::string_view pipeline) {
  Object value{{"status", status_name(ended.status)}};
  if (ended.status == Status::Inactive) return value;

  const Value code = is_failure(ended.status) ? 400 : 200;
  value.add("output", ended.output);
  value.add("error", ended.error);
  value.add("statusCode", ended.status == Status::Skipped ? Value() : code);
  value.add("activityName", ended.name);
  value.add("activityRunId", ended.id);
  value.add("pipelineName", pipeline);

  const Ticks end = std::max(ended.end.value_or(ended.start), ended.start);
  value.add("executionStartTime", format_utc(ended.start));
  value.add("executionEndTime", format_utc(end));
  value.add("duration", format_timespan(end - ended.start));
  return value;
}

Object describe(const RunRecord& run) {
  return {{"runId", run.id},
          {"runGroupId", run.group_id},
          {"pipelineName", run.pipeline},
          {"status", status_name(run.status)},
          {"message", run.message},
          {"parameters", run.parameters},
          {"invokedBy", run.invoked_by},
          {"parentRunId", or_null(run.parent_id)},
          {"runStart", format_utc(run.start)},
          {"runEnd", or_null(run.end.transform(format_utc))},
          {"durationInMs", duration(run.start, run.end)},
          {"variables", run.variables},
          {"warnings", Array(run.warnings.begin(), run.warnings.end())}};
}

Object describe(const ActivityRecord& activity) {
  Object described{{"activityRunId", activity.id},
                   {"activityName", activity.name},
                   {"activityType", activity.type},
                   {"status", status_name(activity.status)},
                   {"input", activity.input},
                   {"output", activity.output},
                   {"error", activity.error},
                   {"activityRunStart", format_utc(activity.start)},
                   {"activityRunEnd", or_null(activity.end.transform(format_utc))},
                   {"durationInMs", duration(activity.start, activity.end)},
                   {"retryAttempt", activity.attempt},
                   {"iteration", or_null(activity.iteration)},
                   {"parentActivityRunId", or_null(activity.parent_id)},
                   {"standIn", activity.stand_in},
                   {"reusedFromRunId", activity.checkpoint["reusedFrom"]}};
  if (activity.checkpoint["cells"].is_array()) described.add("cells", activity.checkpoint["cells"]);
  return described;
}

}  // namespace weir::engine
