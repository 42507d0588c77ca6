#include "authoring/rehearsal/arguments.hpp"

#include <algorithm>
#include "authoring/guess.hpp"
#include "authoring/rehearsal/names.hpp"
#include "core/json.hpp"
#include "core/time_format.hpp"
#include "triggers/trigger.hpp"

namespace weir::authoring {
namespace {

using pipelines::ValueType;

// A firing of a trigger, whose window has just ended or whose file has just come.
class FiringScope final : public expressions::Scope {
public:
  FiringScope(const triggers::Trigger& trigger, Ticks now) : now_(now) {
    const std::string start = replace_all(
        trigger.properties["typeProperties"]["blobPathBeginsWith"].string(), "/blobs/", "/");
    const std::string& end = trigger.properties["typeProperties"]["blobPathEndsWith"].string();
    const std::string file =
        connectors::join_path({start.contains('/') ? "" : "container",
                               cat(start, "made_up", end.empty() ? ".csv" : end)});
    const std::size_t slash = file.rfind('/');

    const Object body{{"fileName", file.substr(slash + 1)}, {"folderPath", file.substr(0, slash)}};
    const Object outputs{{"windowStartTime", format_utc(now - ticks_per_day)},
                         {"windowEndTime", format_utc(now)},
                         {"body", body}};
    trigger_ = Object{{"name", trigger.name},
                      {"scheduledTime", format_utc(now)},
                      {"startTime", format_utc(now)},
                      {"outputs", outputs}};
  }

  [[nodiscard]] Ticks now() const override { return now_; }
  [[nodiscard]] Value trigger() const override { return trigger_; }

private:
  Ticks now_;
  Value trigger_;
};

bool is_blank(const Value& value) {
  return value.is_null() || value == Value("") || value == Value(Array()) ||
         value == Value(Object());
}

// An empty default is mostly what the editor leaves, but for plain text it may well be meant.
bool needs_value(const pipelines::Declaration& declared, const Wish& wish) {
  if (!declared.default_value) return true;
  const bool is_put_to_use =
      wish.form != Wish::Form::Any || wish.role > Wish::Role::Clause || !wish.choices.empty();
  return is_blank(*declared.default_value) && is_put_to_use;
}

bool suits(const pipelines::Declaration& declared, const Value& value) try {
  return !is_blank(convert_argument(declared, value, pipelines::Caller::User));
} catch (const Error&) {
  return false;
}

Value invented(const pipelines::Declaration& declared, Wish wish, const Inventor& inventor) {
  wish.merge(wish_for_type(declared.type));
  if (declared.type == ValueType::Int) wish.form = Wish::Form::Integer;
  if (declared.type == ValueType::Object)
    wish = {.form = Wish::Form::Record, .members = wish.members};
  if (declared.type == ValueType::Array) wish.form = Wish::Form::List;
  if (declared.type == ValueType::Float) wish.form = Wish::Form::Number;
  if (declared.type == ValueType::Bool) wish.form = Wish::Form::Boolean;

  const bool is_text =
      declared.type == ValueType::String || declared.type == ValueType::SecureString;
  // An index into text is no list.
  if (is_text && wish.form == Wish::Form::List) wish.form = Wish::Form::Any;
  wish.is_text = is_text;
  std::erase_if(wish.choices, [&](const Value& choice) { return !suits(declared, choice); });
  const Value value = inventor.invent(wish, declared.name);
  return is_text && value.is_object() ? to_json(value) : value;
}

Value completed(const Value& value, const Wish& wish, const Inventor& inventor) {
  if (!value.is_object()) return wish.members.empty() ? value : inventor.invent(wish, "");

  Object whole;
  for (const auto& [name, member] : value.object())
    whole.add(name, completed(member, wish[name], inventor));
  for (const auto& [name, member] : wish.members) {
    const auto is_meant = [&](const Object::Member& own) { return is_slip_for(name, own.first); };
    if (!whole.find(name) && std::ranges::none_of(value.object(), is_meant))
      whole.add(name, inventor.invent(member, name));
  }
  return whole;
}

}  // namespace

Callers::Callers(const pipelines::Factory& factory, const FactoryWishes& wishes,
                 const Inventor& inventor)
    : inventor_(inventor) {
  for (const pipelines::Definition& definition : factory.all(pipelines::Kind::Trigger)) {
    try {
      read_trigger(definition, wishes);
    } catch (const Error&) {
      continue;  // It is for `validate` to report.
    }
  }
  for (const auto& [name, caller] : wishes) {
    if (caller.outline) read_calls(*caller.outline);
  }
}

void Callers::read_trigger(const pipelines::Definition& definition, const FactoryWishes& wishes) {
  const triggers::Trigger trigger = triggers::read_trigger(definition);
  const FiringScope scope(trigger, inventor_.now());
  for (const triggers::Target& target : trigger.targets) {
    if (!find_wishes(wishes, target.pipeline) || arguments_.contains(target.pipeline)) continue;

    const Value values = target.parameters.evaluate(scope);
    for (const auto& [name, value] : values.object())
      arguments_[target.pipeline][name] = {value, "the trigger " + trigger.name, true};
  }
}

void Callers::read_calls(const Outline& caller) {
  const Value known = Object{{"parameters", defaults_of(caller.pipeline.parameters)}};
  for (const Step& step : caller.steps) {
    if (!step.is(pipelines::calling_types)) continue;

    NameMap<Argument>& arguments =
        arguments_[step.settings()["pipeline"]["referenceName"].string()];
    for (const auto& [name, json] : step.settings()["parameters"].object()) {
      const Value value = guess(json, known);
      if (!to_json(value).contains(unknown_text))
        arguments.emplace(name, Argument{value, "the pipeline " + caller.pipeline.name});
    }
  }
}

std::vector<std::string> Callers::add_parameters(const PipelineWishes& wishes, const Object& given,
                                                 MadeUp& made_up) const {
  const pipelines::Pipeline& pipeline = wishes.outline->pipeline;
  const auto callers = arguments_.find(pipeline.name);
  const NameMap<Argument> passed =
      callers == arguments_.end() ? NameMap<Argument>() : callers->second;

  std::vector<std::string> doubtful;
  for (const pipelines::Declaration& declared : pipeline.parameters) {
    if (declared.type == ValueType::SecureString)
      made_up.secure_parameters.push_back(declared.name);
    if (const Value* value = given.find(declared.name)) {
      made_up.parameters.add(declared.name, *value);
      continue;
    }

    const Wish& wish = wishes.parameters[declared.name];
    const bool is_needed = needs_value(declared, wish);
    const auto argument = passed.find(declared.name);
    // A default is only a fallback: whoever starts the pipeline in Azure may pass another value.
    if (is_needed || callers != arguments_.end() || is_blank(*declared.default_value))
      doubtful.push_back(declared.name);

    const bool is_passed = argument != passed.end() && suits(declared, argument->second.value);
    if (is_passed && (is_needed || argument->second.is_of_trigger)) {
      made_up.parameters.add(declared.name, argument->second.value);
      made_up.say("parameter", declared.name, cat("as ", argument->second.from, " gives it"));
    } else if (!is_needed && declared.type == ValueType::Object) {
      // A default object may be only a sketch of what callers pass.
      const Value whole = completed(*declared.default_value, wish, inventor_);
      if (whole == *declared.default_value || !suits(declared, whole)) continue;
      made_up.parameters.add(declared.name, whole);
      made_up.say("parameter", declared.name, "the members that its default lacks");
      doubtful.push_back(declared.name);
    } else if (is_needed) {
      const Value value = invented(declared, wish, inventor_);
      made_up.parameters.add(declared.name, value);
      made_up.say("parameter", declared.name, to_json(value));
    }
  }
  return doubtful;
}

}  // namespace weir::authoring
