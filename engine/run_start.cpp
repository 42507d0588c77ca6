// How a run comes to be: new, as a rerun, or from the store.

#include <algorithm>
#include <set>

#include "core/encoding.hpp"
#include "core/json.hpp"
#include "core/time_format.hpp"
#include "engine/interceptor.hpp"
#include "engine/run.hpp"
#include "engine/store/schema.hpp"

namespace weir::engine {
namespace {

constexpr const char* replayed = "Replay";

void each_parameter(const Value& json,
                    const std::function<void(const std::string&, const Value&)>& use) {
  for (const Value& item : json.array()) each_parameter(item, use);
  for (const auto& [key, member] : json.object()) {
    if (key == "parameters") {
      for (const auto& [name, value] : member.object()) use(name, value);
    } else {
      each_parameter(member, use);
    }
  }
}

// Also without the texts that are written as arguments under the name of a SecureString parameter.
Value without_secrets(const Value& sources, const Redactor& known) {
  std::set<std::string, IgnoreCase> secure;
  each_parameter(sources, [&](const std::string& name, const Value& declared) {
    if (iequals(declared["type"].string(), "SecureString")) secure.insert(name);
  });
  Redactor redactor(&known);
  each_parameter(sources, [&](const std::string& name, const Value& argument) {
    if (secure.contains(name) && !argument.string().starts_with('@'))
      redactor.add(argument.string());
  });
  return redactor.redact_definition(sources);
}

std::shared_ptr<const Origin::Definitions> definitions_of(const pipelines::Program& program,
                                                          Runtime& runtime) {
  const Value shown = without_secrets(program.sources, runtime.redactor);
  const std::string text = to_json(shown);
  // Definitions that differ only in a secret are not the same, and a hash must not give it away.
  const std::string sealed = shown == program.sources ? "" : runtime.vault.seal(program.sources);
  const std::string hash = sha256_hex(
      sealed.empty() ? text : secret_in(run_key_file(runtime.state)) + to_json(program.sources));
  return std::make_shared<Origin::Definitions>(Origin::Definitions{hash, text, sealed});
}

// The names and texts of a program's definitions. They are gathered only if a secret is ever found.
class WrittenTexts {
public:
  explicit WrittenTexts(Value sources) : sources_(std::move(sources)) {}

  bool contains(const std::string& text) {
    std::call_once(gathered_, [&] { add(Redactor().redact_definition(sources_)); });
    return texts_.contains(text);
  }

private:
  void add(const Value& value) {
    if (value.is_string()) texts_.insert(value.string());
    for (const Value& item : value.array()) add(item);
    for (const auto& [name, member] : value.object()) {
      texts_.insert(name);
      add(member);
    }
  }

  Value sources_;
  std::once_flag gathered_;
  std::set<std::string> texts_;
};

// What a variable's default can read.
class StartScope final : public expressions::Scope {
public:
  StartScope(const Run& run, Ticks now) : run_(run), now_(now) {}

  [[nodiscard]] Ticks now() const override { return now_; }
  [[nodiscard]] Value pipeline() const override { return run_.pipeline_value(); }
  [[nodiscard]] Value trigger() const override { return run_.trigger_value(); }

private:
  const Run& run_;
  Ticks now_;
};

void check_rerun(const Start::Rerun& rerun, const RunRecord& repeated,
                 const pipelines::Pipeline& pipeline) {
  if (repeated.status <= Status::Canceling)
    throw Error("RunHasNotEnded", cat("The run ", repeated.id, " has not ended."),
                "wait for it, or cancel it");
  if (repeated.invoked_by["invokedByType"] == Value(replayed)) {
    throw Error("BadRequest",
                cat("The run ", repeated.id, " is a replay, so its successes moved no data here."),
                "start a new run, or replay it again");
  }
  if (!iequals(repeated.pipeline, pipeline.name))
    throw Error("BadRequest", cat("The run ", repeated.id, " is one of '", repeated.pipeline,
                                  "', not of '", pipeline.name, "'."));
  if (!rerun.from.empty() && !pipeline.body.contains(rerun.from))
    throw Error("ActivityNotFound",
                cat("The pipeline '", pipeline.name, "' has no activity '", rerun.from, "'."),
                suggest(rerun.from, pipeline.body.names()));
}

}  // namespace

Run::Run(Runtime& runtime, std::shared_ptr<const pipelines::Program> program,
         std::string_view pipeline, const Parent* parent)
    : runtime_(runtime),
      program_(std::move(program)),
      pipeline_(program_->pipeline(pipeline)),
      parent_(parent ? parent->run : nullptr),
      secrets_(parent ? &parent_->secrets_ : &runtime.redactor),
      awaited_(parent && parent->waits),
      family_(parent ? parent_->family_ : std::make_shared<Family>()),
      on_shutdown_(runtime.shutdown.get_token(), stop_),
      variables_(pipeline_.variables) {
  if (parent) return;
  const auto written = std::make_shared<WrittenTexts>(program_->sources);
  secrets_.set_definitions([written](const std::string& text) { return written->contains(text); });
}

Run::Run(Runtime& runtime, const Start& start, const Parent* parent)
    : Run(runtime, start.program, start.pipeline, parent) {
  record_.id = record_.group_id = new_guid();
  std::optional<RunRecord> repeated;
  if (start.rerun) {
    repeated = runtime_.history.find(start.rerun->run_id);
    // What a later run of its group has done must not be done again either.
    if (start.rerun->passes_over) repeated = runtime_.history.latest_in_group(*repeated);
    check_rerun(*start.rerun, *repeated, pipeline_);
    if (start.rerun->joins_group) record_.group_id = repeated->group_id;
    if (start.rerun->passes_over)
      earlier_ = lineage_of(runtime_.history, runtime_.vault, secrets_, repeated->id);
    reruns_from_ = start.rerun->from;
  }
  describe_start(start, parent,
                 bind_parameters(start, parent, repeated && !parent ? &*repeated : nullptr));
  const Object defaults = variables_.evaluate_defaults(StartScope(*this, record_.start));
  variables_.start_with(defaults);
  record_.variables = secrets_.redact(variables_.shown());

  origin_ = {parent ? parent_->origin_.definitions : definitions_of(*program_, runtime_),
             start.key,
             awaited_,
             runtime_.serves,
             start.firing.transform([](const Start::Firing& firing) { return firing.id; }),
             runtime_.vault.seal(Object{{"pipeline", pipeline_value_},
                                        {"trigger", trigger_value_},
                                        {"defaults", defaults},
                                        {"earlier", earlier_.empty() ? "" : repeated->id},
                                        {"from", reruns_from_}})};
  if (parent) check_recursion(*parent);
}

Run::Run(Runtime& runtime, std::shared_ptr<const pipelines::Program> program, RunRecord record,
         const Parent* parent)
    : Run(runtime, std::move(program), record.pipeline, parent) {
  record_ = std::move(record);
  warnings_ = Warnings(record_.warnings);
  origin_ = runtime_.history.origin(record_);
  recorded_ = entered_ = true;
  const Value began_with = runtime_.vault.open(origin_.sealed);
  pipeline_value_ = began_with["pipeline"];
  trigger_value_ = began_with["trigger"];
  reruns_from_ = began_with["from"].string();
  if (const std::string& id = began_with["earlier"].string(); !id.empty())
    earlier_ = lineage_of(runtime_.history, runtime_.vault, secrets_, id);
  variables_.start_with(began_with["defaults"].object());
  restore();
  if (parent) check_recursion(*parent);
}

void Run::restore() {
  for (const pipelines::Declaration& declared : pipeline_.parameters) {
    if (declared.type == pipelines::ValueType::SecureString)
      secrets_.add(pipeline_value_["parameters"][declared.name].string());
  }
  learn_secrets(record_.parameters, pipeline_value_["parameters"], secrets_);
  if (record_.status == Status::Canceling) stop_.request_stop();
  const Value first_values = variables_.shown();
  own_past_ = std::make_unique<Past>(runtime_.history, runtime_.vault, secrets_, record_);
  std::vector<VariableWrite> writes;
  for (const ActivityRecord& activity : own_past_->all()) {
    ordinals_ = activity.ordinal + 1;
    if (activity.variable_write) writes.push_back(*activity.variable_write);
    if (is_failure(activity.status) && activity.checkpoint["retryAt"].is_null())
      note_failure(activity.name, activity.error);
  }
  std::ranges::sort(writes, {}, &VariableWrite::order);
  for (const VariableWrite& write : writes) variables_.restore(write);
  return_value_ = own_past_->return_value();
  record_.variables = secrets_.redact(first_values);
}

Object Run::bind_parameters(const Start& start, const Parent* parent, const RunRecord* repeated) {
  using pipelines::Caller;
  const Object arguments =
      repeated
          ? runtime_.vault.open(runtime_.history.origin(*repeated).sealed)["pipeline"]["parameters"]
                .object()
          : start.arguments;
  const pipelines::Arguments bound = pipelines::bind_arguments(
      pipeline_.parameters, arguments,
      parent || repeated || start.firing ? Caller::Definition : Caller::User,
      cat("pipeline '", pipeline_.name, "'"));
  Object shown;
  for (const pipelines::Declaration& declared : pipeline_.parameters) {
    const Value& value = *bound.values.find_exact(declared.name);
    const bool secret = declared.type == pipelines::ValueType::SecureString;
    if (secret) secrets_.add(value.string());
    if (repeated) learn_secrets(repeated->parameters[declared.name], value, secrets_);
    const bool hidden = secret ||
                        (parent && parent->secure_input && arguments.find(declared.name)) ||
                        (repeated && repeated->parameters[declared.name] == Value(masked));
    shown.add(declared.name, hidden ? Value(masked) : value);
  }
  record_.parameters = secrets_.redact(Value(shown));
  for (const Diagnostic& warning : bound.warnings) add_warning(warning);
  return bound.values;
}

void Run::describe_start(const Start& start, const Parent* parent, const Object& parameters) {
  record_.start = runtime_.clock.now();
  const std::string time = format_utc(record_.start);
  const Start::Firing cause =
      parent ? Start::Firing{parent->record.id, parent->record.name, "PipelineActivity"}
             : start.firing.value_or(Start::Firing{new_guid(), "Manual", "Manual"});
  trigger_value_ = start.firing ? cause.value
                                : Object{{"name", cause.trigger},
                                         {"startTime", time},
                                         {"scheduledTime", time},
                                         {"outputs", Object()}};
  Object invoked_by{{"id", cause.id}, {"name", cause.trigger}, {"invokedByType", cause.type}};
  Object system{{"parameters", parameters},
                {"globalParameters", program_->global_parameters},
                {"DataFactory", program_->factory_name},
                {"Pipeline", pipeline_.name},
                {"RunId", id()},
                {"GroupId", record_.group_id},
                {"TriggerType", cause.type},
                {"TriggerName", cause.trigger},
                {"TriggerId", cause.id},
                {"TriggerTime", time}};
  for (const auto& [name, value] : pipeline_.system_variables) system.set(name, value);
  if (parent) {
    record_.parent_id = parent_->id();
    invoked_by.add("pipelineName", parent_->pipeline_.name);
    invoked_by.add("pipelineRunId", parent_->id());
    system.add("TriggeredByPipelineName", parent_->pipeline_.name);
    system.add("TriggeredByPipelineRunId", parent_->id());
  }
  if (runtime_.interceptor &&
      runtime_.interceptor->disguise(id(), parent ? &parent->record : nullptr, system,
                                     trigger_value_) &&
      !parent)
    invoked_by = {{"id", *system.find("RunId")}, {"name", "Replay"}, {"invokedByType", replayed}};
  pipeline_value_ = std::move(system);
  record_.pipeline = pipeline_.name;
  record_.status = pipeline_.concurrency ? Status::Queued : Status::InProgress;
  record_.invoked_by = std::move(invoked_by);
}

}  // namespace weir::engine
