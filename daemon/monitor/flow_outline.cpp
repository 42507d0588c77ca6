#include <algorithm>

#include "core/json.hpp"
#include "daemon/monitor/views.hpp"
#include "dataflow/script.hpp"

namespace weir::daemon {
namespace {

using dataflow::Step;
using dataflow::Syntax;
using pipelines::Kind;

// An operator's own place is after that of its left side.
std::size_t start_of(const Syntax& syntax) {
  std::size_t start = syntax.offset;
  for (const Syntax& item : syntax.items) start = std::min(start, start_of(item));
  return start;
}

// As it is written, with any brackets around it.
std::string argument_text(std::string_view script, const Step& step, std::size_t index) {
  const std::vector<Syntax>& arguments = step.call.items;
  const auto comma_before = [&](std::size_t at) {
    return script.rfind(',', start_of(arguments[at]));
  };

  const std::size_t before = index == 0 ? script.find('(', step.call.offset) : comma_before(index);
  const std::size_t end =
      index + 1 < arguments.size() ? comma_before(index + 1) : script.rfind(')', step.end - 1);
  return std::string(trim(script.substr(before + 1, end - before - 1)));
}

// A split has a condition for each branch, or for all but the last, which takes the other rows.
Array branches_of(std::string_view script, const Step& step) {
  std::vector<std::string> conditions;
  for (std::size_t i = 0; i < step.call.items.size() && step.call.is_call("split"); ++i) {
    const Syntax& argument = step.call.items[i];
    if (argument.kind != Syntax::Kind::Option && !argument.is_call("partitionBy"))
      conditions.push_back(argument_text(script, step, i));
  }

  Array branches;
  for (std::size_t i = 0; i < step.branches.size(); ++i) {
    branches.emplace_back(Object{{"name", step.branches[i]},
                                 {"condition", i < conditions.size() ? conditions[i] : Value()}});
  }
  return branches;
}

// What the flow's JSON says of a step, apart from its script.
Value entry_of(const Value& flow, const std::string& step) {
  for (const char* list : {"sources", "sinks", "transformations"}) {
    for (const Value& entry : flow["typeProperties"][list].array()) {
      if (iequals(entry["name"].string(), step)) return entry;
    }
  }
  return {};
}

Value dataset_of(const pipelines::Factory& factory, const Value& entry) {
  for (const pipelines::Definition& dataset : factory.all(Kind::Dataset)) {
    if (iequals(dataset.name, entry["dataset"]["referenceName"].string()))
      return dataset.properties.value_or(Value());
  }
  return {};
}

std::string written_text(const Value& value) {
  return to_text(value.is_object() ? value["value"] : value);
}

// The table or the path, which a dataset or the step's own options give.
Object place_of(std::string_view script, const Step& step, const Value& dataset) {
  NameMap<std::string> parts;
  for (const Value& settings : {dataset["typeProperties"], dataset["typeProperties"]["location"]}) {
    for (const auto& [key, value] : settings.object()) parts[key] = written_text(value);
  }
  for (std::size_t i = 0; i < step.call.items.size(); ++i) {
    const Syntax& option = step.call.items[i];
    if (option.kind != Syntax::Kind::Option) continue;
    const std::string text = argument_text(script, step, i);
    const bool is_literal = option.items[0].kind == Syntax::Kind::Literal;
    parts[option.text] = is_literal ? option.items[0].text : trim(text.substr(text.find(':') + 1));
  }

  const auto joined = [&](std::initializer_list<const char*> keys, std::string_view separator) {
    std::vector<std::string> given;
    for (const char* key : keys) {
      if (!parts[key].empty()) given.push_back(parts[key]);
    }
    return join(given, separator);
  };
  return {
      {"table", joined({"schema", "schemaName", "table", "tableName"}, ".")},
      {"path", joined({"fileSystem", "container", "bucketName", "folderPath", "fileName"}, "/")}};
}

Object describe(std::string_view script, const Step& step, const Value& entry,
                const Value& dataset) {
  Array inputs;
  for (const std::string& input : step.inputs) {
    const std::vector<std::string> parts = split(input, "@");
    inputs.emplace_back(
        Object{{"step", parts[0]}, {"branch", parts.size() > 1 ? parts[1] : Value()}});
  }
  const Value& service =
      dataset.is_object() ? dataset["linkedServiceName"] : entry["linkedService"];

  Object described = place_of(script, step, dataset);
  described.add("name", step.name);
  described.add("type", step.call.text);
  described.add("description", to_text(entry["description"]));
  described.add("dataset", to_text(entry["dataset"]["referenceName"]));
  described.add("linkedService", to_text(service["referenceName"]));
  described.add("inputs", inputs);
  described.add("branches", branches_of(script, step));
  described.add("script", trim(script.substr(step.call.offset, step.end - step.call.offset)));
  return described;
}

// The names are those that a preview takes.
Array parameters_of(std::string_view script, const dataflow::Script& parsed) {
  Array parameters;
  for (std::size_t i = 0; i < parsed.parameters.size(); ++i) {
    const Syntax& declared = parsed.parameters[i];
    const bool is_last = i + 1 == parsed.parameters.size();
    const std::size_t next_step =
        parsed.steps.empty() ? script.size() : parsed.steps[0].call.offset;
    const std::size_t end =
        is_last ? script.rfind('}', next_step) : script.rfind(',', parsed.parameters[i + 1].offset);

    Value default_value;
    if (!declared.items.empty()) {
      const std::size_t start = script.rfind('(', start_of(declared.items[0]));
      if (start > declared.offset && start < end)
        default_value = trim(script.substr(start + 1, script.rfind(')', end) - start - 1));
    }
    parameters.emplace_back(Object{
        {"name", declared.text}, {"type", declared.type.text()}, {"defaultValue", default_value}});
  }
  return parameters;
}

}  // namespace

Object outline_of_flow(const pipelines::Factory& factory, const pipelines::Definition& flow) {
  std::string script;
  dataflow::Script parsed;
  try {
    if (flow.properties) script = pipelines::read_data_flow(flow).script();
    parsed = dataflow::parse_script(script);
  } catch (const Error&) {
    parsed = {};  // The findings say why.
  }

  Array steps;
  Array dataset_parameters;
  for (const Step& step : parsed.steps) {
    const Value entry = entry_of(*flow.properties, step.name);
    const Value dataset = dataset_of(factory, entry);
    steps.emplace_back(describe(script, step, entry, dataset));
    if (!step.call.is_call("source")) continue;

    for (const auto& [name, declared] : dataset["parameters"].object()) {
      const bool is_shown = !iequals(declared["type"].string(), "SecureString") &&
                            !declared["defaultValue"].is_null();
      dataset_parameters.emplace_back(
          Object{{"name", cat(step.name, ".", name)},
                 {"type", to_text(declared["type"])},
                 {"defaultValue", is_shown ? to_text(declared["defaultValue"]) : Value()}});
    }
  }
  return {{"steps", steps},
          {"parameters", parameters_of(script, parsed)},
          {"datasetParameters", dataset_parameters}};
}

}  // namespace weir::daemon
