#include "pipelines/fabric/variables.hpp"

#include <algorithm>

#include "core/json.hpp"
#include "pipelines/fabric/loader.hpp"
#include "pipelines/parameters.hpp"

namespace weir::pipelines::fabric {
namespace {

// What each of a library's value sets overrules, by the set's name.
NameMap<Value> sets_of(const Items& items, const Item& library) {
  NameMap<Value> sets;
  std::error_code absent;
  for (const auto& entry :
       std::filesystem::directory_iterator(items.root() / library.folder / "valueSets", absent)) {
    if (!iequals(entry.path().extension().string(), ".json")) continue;
    const Value set = items.read(library, "valueSets" / entry.path().filename());
    const std::string& name = set["name"].string();
    sets[name.empty() ? entry.path().stem().string() : name] = set["variableOverrides"];
  }
  return sets;
}

// By each variable's name: its `default`, and its values by `sets`.
Object read_library(const Items& items, const Item& library) {
  const NameMap<Value> sets = sets_of(items, library);
  const Value written = items.read(library, "variables.json");

  Object variables;
  for (const Value& variable : written["variables"].array()) {
    const std::string& name = variable["name"].string();
    Object by_set;
    for (const auto& [set, overrides] : sets) {
      for (const Value& entry : overrides.array()) {
        if (iequals(entry["name"].string(), name)) by_set.set(set, entry["value"]);
      }
    }
    variables.set(name, Object{{"default", variable["value"]}, {"sets", by_set}});
  }
  return variables;
}

Value chosen_value(const std::string& key, const Value& values, const Config& config) {
  if (const Value* own = config.library_variables.find(key)) return expand_environment_in(*own);
  const Value* of_set = values["sets"].object().find(config.value_set);
  return of_set ? *of_set : values["default"];
}

// The editor leaves empty text in a variable of any type.
Value as_declared(const std::string& alias, const Value& type, const Value& value) {
  if (value == Value("") || !is_one_of(type.string(), "Int Integer Bool Boolean")) return value;
  const Declarations declared = read_declarations(Object{{alias, Object{{"type", type}}}});
  return convert_argument(declared[0], value, Caller::User);
}

}  // namespace

std::vector<std::string> value_sets(const Items& items) {
  std::vector<std::string> names;
  for (const Item& item : items.all()) {
    try {
      if (item.type == "VariableLibrary") names.append_range(keys_of(sets_of(items, item)));
    } catch (const Error&) {
      continue;  // It stops the pipelines that read it.
    }
  }
  return names;
}

Object library_values(const Items& items, const Item& library, const Config& config) {
  Object values;
  for (const auto& [name, known] : read_library(items, library))
    values.add(name, chosen_value(cat(library.display_name, "/", name), known, config));
  return values;
}

Value with_item_details(const Value& properties, const Items& items, const Item& pipeline) {
  NameMap<Value> libraries;
  Object declared;
  for (const auto& [alias, entry] : properties["libraryVariables"].object()) {
    const std::string& name = entry["libraryName"].string();
    const Item* library = items.resolve("VariableLibrary", name, name, pipeline.folder);
    if (library && !libraries.contains(name)) libraries[name] = read_library(items, *library);
    declared.add(alias, with(entry, "values",
                             library ? libraries[name][entry["variableName"].string()] : Value()));
  }
  return with(with(properties, "libraryVariables", declared), "fabricItem",
              Object{{"id", pipeline.object_id()}, {"displayName", pipeline.display_name}});
}

bool is_of_fabric(const Value& properties) { return properties["fabricItem"].is_object(); }

Object system_variables(const Definition& pipeline, const Config& config) {
  const Value& properties = pipeline.properties.value();
  if (!is_of_fabric(properties)) return {};
  const std::string text = lower(to_json(properties["activities"]));

  Object variables;
  for (const auto& [alias, entry] : properties["libraryVariables"].object()) {
    const std::string key = cat(entry["libraryName"].string(), "/", entry["variableName"].string());
    const bool has_value = !entry["values"].is_null() || config.library_variables.find(key);
    if (has_value) {
      variables.add(alias,
                    as_declared(alias, entry["type"], chosen_value(key, entry["values"], config)));
    } else if (text.contains(lower(alias))) {
      throw Error(
          "LibraryVariableNotFound",
          cat("'", pipeline.name, "' reads the variable ", key, ", which the repository does not ",
              "hold. Add to weir.yaml: libraryVariables: { ", to_json(key), ": VALUE }"),
          {}, {pipeline.file, entry.line()})
          .needing(Need::Value);
    }
  }
  return {{"DataFactory", zero_id},
          {"Pipeline", properties["fabricItem"]["id"]},
          {"PipelineName", properties["fabricItem"]["displayName"]},
          {"TriggerEvent", nullptr},
          {"libraryVariables", variables}};
}

}  // namespace weir::pipelines::fabric
