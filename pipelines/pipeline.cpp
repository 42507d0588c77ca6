#include "pipelines/pipeline.hpp"

#include <algorithm>

#include "core/json.hpp"
#include "core/properties.hpp"
#include "pipelines/graph.hpp"

namespace weir::pipelines {
namespace {

constexpr std::string_view block_keys =
    "activities ifTrueActivities ifFalseActivities defaultActivities";

[[noreturn]] void reject(const Value& json, std::string message, std::string hint = {}) {
  throw Error("InvalidDefinition", std::move(message), std::move(hint), {.line = json.line()});
}

// Such a key would otherwise pass for one that was left out.
void reject_misspelt(const Properties& json, const std::vector<std::string>& known) {
  for (const auto& [key, value] : json.value().object()) {
    const auto is_key = [&](const std::string& name) { return iequals(name, key); };
    if (std::ranges::any_of(known, is_key)) continue;

    if (const std::string near = did_you_mean(key, known); !near.empty())
      throw json.placed({"UnknownSetting", cat("There is no setting '", key, "'."), near}, key);
  }
}

// `json` is the reference at `key`, or something that may hold one. Key Vault references are left
// out, since weir.yaml supplies secrets by their name alone.
void collect_references(std::string_view key, const Value& json, const std::string& file,
                        std::vector<Reference>& into) {
  static constexpr std::pair<std::string_view, Kind> keys[] = {
      {"pipeline", Kind::Pipeline},
      {"dataset datasets inputs outputs", Kind::Dataset},
      {"linkedServiceName linkedService linkedServices", Kind::LinkedService},
      {"dataflow flowlet", Kind::DataFlow}};
  for (const Value& item : json.array()) collect_references(key, item, file, into);
  if (is_one_of(
          key,
          "logSettings logLocationSettings logStorageSettings redirectIncompatibleRowSettings")) {
    for (const auto& [inner, member] : json.object()) collect_references(inner, member, file, into);
  }
  if (key == "pipelinesById") {
    for (const auto& [id, callee] : json.object())
      into.push_back({Kind::Pipeline, callee.string(), {file}, true});
  }
  const Value& name = json["referenceName"];
  for (const auto& [names, kind] : keys) {
    if (name.is_string() && is_one_of(key, names)) {
      into.push_back({kind, name.string(), {file, name.line()}});
    }
  }
}

std::vector<Outcome> read_conditions(const Properties& entry) {
  std::vector<Outcome> met_by;
  if (!entry.has("dependencyConditions")) return {Outcome::Succeeded};
  for (const Value& condition : entry.array("dependencyConditions")) {
    const std::string& text = condition.string();
    if (!is_one_of(text, "Succeeded Failed Completed Skipped")) {
      reject(condition, cat("'", text, "' is not a dependency condition."),
             suggest(text, {"Succeeded", "Failed", "Completed", "Skipped"}));
    }
    if (is_one_of(text, "Succeeded Completed")) met_by.push_back(Outcome::Succeeded);
    if (is_one_of(text, "Failed Completed")) met_by.push_back(Outcome::Failed);
    if (iequals(text, "Skipped")) met_by.push_back(Outcome::Skipped);
  }
  return met_by;
}

// Of a dataset or a linked service: all but what only the editor uses, or is read as it stands.
Object evaluated_part(const Properties& json) {
  Object part{{"linkedServiceName", json[json.has("sqlPool") ? "sqlPool" : "linkedServiceName"]}};
  for (const auto& [key, value] : json.members()) {
    if (!is_one_of(key,
                   "linkedServiceName sqlPool type parameters description annotations folder "
                   "schema connectVia name"))
      part.add(key, value);
  }
  return part;
}

// The texts that make up a data flow's script, in their order.
Array script_pieces(const Value& properties) {
  const Value& lines = properties["scriptLines"];
  if (!lines.array().empty()) return lines.array();
  if (properties["script"].is_string()) return {properties["script"]};
  if (!lines.is_null()) return {};

  // The oldest form has a piece of the script in each step.
  Array pieces;
  for (const char* group : {"sources", "transformations", "sinks"}) {
    for (const Value& step : properties[group].array()) pieces.push_back(step["script"]);
  }
  return pieces;
}

class PipelineReader {
public:
  PipelineReader(const std::string& file, std::vector<Error>& faults)
      : file_(file), faults_(faults) {}

  Block read_block(std::string label, const Properties& owner, std::string_view key,
                   std::size_t depth) const {
    if (depth > max_container_depth) {
      reject(owner.value(), cat("Containers are nested more than ", max_container_depth, " deep."),
             "move the inner ones to a pipeline of their own");
    }
    const std::vector<Properties> entries = owner.children(key);
    Block block{std::move(label)};
    NameMap<std::size_t> places;
    for (const Properties& entry : entries) {
      Activity& added = block.activities.emplace_back();
      attempt(entry.value(), [&] { read_activity(entry, depth, added); });
      if (!places.emplace(added.name, block.activities.size() - 1).second && !added.name.empty())
        attempt(entry.value(), [&] {
          reject(entry["name"], cat("Two activities are named '", added.name, "'."));
        });
    }
    for (std::size_t i = 0; i < entries.size(); ++i) {
      attempt(entries[i].value(), [&] {
        for (const Properties& entry : entries[i].children("dependsOn"))
          attempt(entry.value(), [&] { add_dependency(entry, places, block.activities[i]); });
      });
    }
    attempt(owner.value(), [&] { reject_cycle(block); });
    return block;
  }

private:
  template <class Work>
  void attempt(const Value& near, Work work) const {
    try {
      work();
    } catch (const Error& error) {
      faults_.push_back(error.at({file_, near.line()}));
    }
  }

  static void add_dependency(const Properties& entry, const NameMap<std::size_t>& places,
                             Activity& activity) {
    reject_misspelt(entry, {"activity", "dependencyConditions"});
    const std::string name = entry.required_text("activity");
    const auto place = places.find(name);
    if (place == places.end()) {
      reject(entry["activity"],
             cat("'", activity.name, "' depends on '", name,
                 "', but no activity beside it has that name."),
             suggest(name, keys_of(places)));
    }
    activity.depends_on.push_back({place->second, read_conditions(entry)});
  }

  void read_activity(const Properties& json, std::size_t depth, Activity& activity) const {
    activity.json = json.value();
    activity.where = {file_, json["name"].line()};
    activity.name = json.required_text("name");
    activity.type = json.required_text("type");
    if (json.choice("state", "Active Inactive") == "Inactive") {
      const std::string mark = json.choice("onInactiveMarkAs", "Succeeded Failed Skipped");
      activity.inactive_as = mark == "Succeeded" ? Outcome::Succeeded
                             : mark == "Failed"  ? Outcome::Failed
                                                 : Outcome::Skipped;
      return;
    }
    attempt(json.value(), [&] {
      const Properties policy = json.child("policy");
      activity.secure_input = policy.flag("secureInput");
      activity.secure_output = policy.flag("secureOutput");
      activity.policy = expressions::Template(policy.value());
    });
    read_settings(json, activity, depth);
  }

  void read_settings(const Properties& json, Activity& activity, std::size_t depth) const {
    const auto add_setting = [&](const std::string& key, const Value& value) {
      attempt(json.value(),
              [&] { activity.settings.emplace_back(key, expressions::Template(value)); });
      collect_references(key, value, file_, activity.references);
    };
    const Properties settings(json.child("typeProperties").value(), "typeProperties");
    for (const auto& [key, value] : settings.value().object()) {
      if (is_one_of(key, block_keys)) {
        activity.blocks.push_back(read_block(lower(key), settings, key, depth + 1));
      } else if (iequals(key, "cases")) {
        for (const Properties& entry : settings.children(key)) {
          reject_misspelt(entry, {"value", "activities"});
          const std::string label = "case:" + entry.text("value");
          if (activity.block(label)) {
            reject(entry.value(), cat("Two cases have the value '", entry.text("value"), "'."));
          }
          activity.blocks.push_back(read_block(label, entry, "activities", depth + 1));
        }
      } else {
        add_setting(key, value);
      }
    }
    for (const char* key : {"linkedServiceName", "inputs", "outputs"}) {
      if (json.has(key) && !activity.setting(key)) add_setting(key, json[key]);
    }
    if (json.has("sqlPool") && !json.has("linkedServiceName"))
      activity.settings.emplace_back("linkedServiceName", expressions::Template(json["sqlPool"]));
  }

  const std::string& file_;
  std::vector<Error>& faults_;
};

}  // namespace

const expressions::Template* Activity::setting(std::string_view key) const {
  const auto found =
      std::ranges::find_if(settings, [&](const auto& entry) { return iequals(entry.first, key); });
  return found == settings.end() ? nullptr : &found->second;
}

const Block* Activity::block(std::string_view label) const {
  const std::string wanted = label.starts_with("case:") ? std::string(label) : lower(label);
  const auto found = std::ranges::find(blocks, wanted, &Block::label);
  return found == blocks.end() ? nullptr : &*found;
}

Pipeline read_pipeline(const Definition& definition) {
  std::vector<Error> faults;
  Pipeline pipeline;
  try {
    pipeline = read_pipeline(definition, faults);
  } catch (const Error& error) {
    faults.push_back(error);
  }
  if (!faults.empty()) throw Error(faults[0]);
  return pipeline;
}

Pipeline read_pipeline(const Definition& definition, std::vector<Error>& faults) {
  const Properties json(definition.properties.value());
  try {
    // The editor writes no list for an empty pipeline, but a misspelt one must not pass as that.
    const std::string misspelt = did_you_mean("activities", keys_of(json.value().object()));
    if (!json.value().object().find("activities") && !misspelt.empty()) {
      json.reject("activities", "an array");
    }
    reject_misspelt(json, {"concurrency"});

    Pipeline pipeline{definition.name, read_declarations(json["parameters"]),
                      read_declarations(json["variables"])};
    if (json.has("concurrency"))
      pipeline.concurrency = json.integer("concurrency", 1, 1, 1'000'000);
    pipeline.body =
        PipelineReader(definition.file, faults).read_block("activities", json, "activities", 0);
    return pipeline;
  } catch (const Error& error) {
    throw error.at({definition.file, json.value().line()});
  }
}

Resource read_resource(const Definition& definition) {
  const Properties json(definition.properties.value());
  const Location where{definition.file, json.value().line()};
  try {
    const Object evaluated = evaluated_part(json);
    Resource resource{definition.name,
                      json.required_text("type"),
                      where,
                      read_declarations(json["parameters"]),
                      expressions::Template(evaluated),
                      evaluated,
                      json["schema"]};
    collect_references("linkedServiceName", json["linkedServiceName"], definition.file,
                       resource.references);
    return resource;
  } catch (const Error& error) {
    throw error.at(where);
  }
}

std::vector<std::string> Block::names() const {
  std::vector<std::string> found;
  for (const Activity& activity : activities) {
    found.push_back(activity.name);
    for (const Block& inner : activity.blocks) found.append_range(inner.names());
  }
  return found;
}

bool Block::contains(std::string_view name) const {
  return std::ranges::any_of(names(),
                             [&](const std::string& known) { return iequals(known, name); });
}

std::string DataFlow::script() const {
  if (const Value& kind = properties["unsupported"]; !kind.is_null())
    throw unsupported(cat("data flows of the type ", to_text(kind)));

  std::vector<std::string> lines;
  for (const Value& piece : script_pieces(properties)) lines.push_back(piece.string());
  return join(lines, "\n");
}

Location DataFlow::place_of(std::uint32_t script_line) const {
  std::int64_t lines_left = script_line;
  for (const Value& piece : script_pieces(properties)) {
    lines_left -= std::ranges::count(piece.string(), '\n') + 1;
    if (script_line > 0 && lines_left <= 0 && piece.line() > 0) return {where.file, piece.line()};
  }
  return where;
}

DataFlow read_data_flow(const Definition& definition) {
  const Value& json = definition.properties.value();
  DataFlow flow{definition.name, {definition.file, json.line()}, json["typeProperties"]};
  if (!is_one_of(json["type"].string(), "MappingDataFlow Flowlet UDFLibrary"))
    flow.properties = Object{{"unsupported", json["type"]}};
  for (const char* group : {"sources", "transformations", "sinks"}) {
    for (const Value& step : flow.properties[group].array()) {
      for (const char* key : {"dataset", "linkedService", "flowlet"})
        collect_references(key, step[key], definition.file, flow.references);
      collect_references("linkedService", step["rejectedDataLinkedService"], definition.file,
                         flow.references);
    }
  }
  collect_references("dataflow", flow.properties["udfLibraries"], definition.file, flow.references);
  return flow;
}

}  // namespace weir::pipelines
