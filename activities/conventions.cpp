#include "activities/conventions.hpp"
#include "core/json.hpp"

namespace weir::activities {
namespace {

constexpr std::string_view before_cause = ",'Type=HybridDeliveryException,Message=";
constexpr std::string_view after_cause = ",Source=weir,'";

// These are about weir or the definition, and keep their own codes.
bool is_ours(const Error& error) {
  return is_one_of(error.code, "Unsupported InvalidTemplate Cancelled");
}

}  // namespace

Value container_result(const engine::BlockResult& failure) {
  if (!failure) return Object();
  throw Error("ActionFailed",
              cat("Activity failed because an inner activity failed; Inner activity name: ",
                  failure->activity, ", Error: ", failure->message));
}

bool as_condition(const Value& value, std::string_view setting) {
  if (value.is_boolean()) return value.boolean();
  throw Error("InvalidTemplate",
              cat("'", setting, "' must give a Boolean, but gives a value of type '",
                  value.kind_name(), "'."),
              "compare with equals(), or convert with bool()", {.line = value.line()});
}

Value with_runtime_details(Object output, const Context& context, Ticks started) {
  const bool is_copy = iequals(context.activity().type, "Copy");
  const Object billed{
      {"meterType", "AzureIR"}, {"duration", 0.0}, {"unit", is_copy ? "DIUHours" : "Hours"}};
  const Object details{{"effectiveIntegrationRuntime", "weir"},
                       {"executionDuration", (context.now() - started) / ticks_per_second},
                       {"durationInQueue", Object{{"integrationRuntimeQueue", 0}}},
                       {"billingReference", Object{{"activityType", context.activity().type},
                                                   {"billableDuration", Array{billed}}}}};
  for (const auto& [key, value] : details) {
    if (!output.find_exact(key)) output.add(key, value);
  }
  return output;
}

Reporter reporter_for(Context& context, const Connections& connections) {
  const pipelines::Activity& activity = context.activity();
  return {[&context](const Diagnostic& warning) { context.warn(warning); },
          {connections.config().losses_allowed(context.pipeline_name(), activity.name),
           cat(context.pipeline_name(), "/", activity.name), is_secure(context)}};
}

Reporter warnings_to(Context& context) {
  return Reporter([&context](const Diagnostic& warning) { context.warn(warning); });
}

Cause too_many_rows(std::string_view activity, std::string_view limit) {
  return {cat("The ", activity, " has more than the ", limit, " that ADF gives."),
          "select fewer, and take the rest in further passes of an Until or in child pipelines"};
}

bool is_secure(const Context& context) {
  return context.activity().secure_input || context.activity().secure_output;
}

Error data_failure(Error cause, std::string code, std::string_view side) {
  if (is_ours(cause)) return cause;
  // ADF gives that one bare, and pipelines cut the number of sheets out of its end.
  if (cause.code != "ExcelInvalidSheetIndex")
    cause.message = cat(side.empty() ? "" : cat("Failure happened on '", side, "' side. "),
                        "ErrorCode=", cause.code, before_cause, cause.message, after_cause);
  cause.recode(std::move(code));
  return cause;
}

std::pair<std::string, std::string> unwrap_cause(const std::string& message) {
  const std::size_t at = message.find(before_cause);
  if (at == message.npos || !message.ends_with(after_cause)) return {"", message};

  const std::size_t start = at + before_cause.size();
  return {message.substr(0, at),
          message.substr(start, message.size() - after_cause.size() - start)};
}

std::string bare_cause(const Error& failure) {
  const bool is_of_flow = failure.code == "DFExecutorUserError" && !failure.replaced_code.empty();
  if (!is_of_flow) return unwrap_cause(failure.message).second;

  try {
    return parse_json(failure.message)["Message"].string();
  } catch (const Error&) {
    return failure.message;  // Masking a secret has spoilt its JSON.
  }
}

Error sql_failure(Error cause, std::string code) {
  if (cause.where.file.empty() && !cause.excerpt.empty() && cause.code != "InvalidTemplate")
    cause.where = {};
  if (connectors::is_sql_state(cause.code) || cause.code == "SqlFailedToConnect") {
    cause = cause.quoting_unknown();
    cause.message = cat("The database failed with ", cause.code, ": ", cause.message);
    cause.recode(std::move(code));
    return cause;
  }
  if (!parse_integer(cause.code)) return cause;
  cause = cause.quoting_unknown();
  cause.message = cat("Execution fail against sql server. Sql error number: ", cause.code,
                      ". Error Message: ", cause.message);
  cause.recode(std::move(code));
  return cause;
}

Ticks deadline_after(Context& context, Ticks span) {
  if (context.last_checkpoint()["deadline"].is_null())
    context.checkpoint(Object{{"deadline", std::min(context.now() + span, max_ticks)}});
  return context.last_checkpoint()["deadline"].integer();
}

void remember_written(Context& context, const Array& written) {
  if (!written.empty() && !is_secure(context)) context.checkpoint(Object{{"written", written}});
}

}  // namespace weir::activities
