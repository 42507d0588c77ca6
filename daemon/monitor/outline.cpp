#include <algorithm>

#include "core/encoding.hpp"
#include "core/json.hpp"
#include "daemon/api/credentials.hpp"
#include "daemon/monitor/views.hpp"

namespace weir::daemon {
namespace {

constexpr std::string_view block_keys =
    "activities ifTrueActivities ifFalseActivities defaultActivities";

Array blocks_of(const Value& activity, const Redactor& redactor) {
  const Value& settings = activity["typeProperties"];
  const std::string& type = activity["type"].string();
  Array blocks;
  const auto add = [&](const std::string& label, const Value& activities) {
    blocks.emplace_back(Object{{"label", label}, {"activities", outline_of(activities, redactor)}});
  };
  if (is_one_of(type, "ForEach Until")) add("activities", settings["activities"]);
  if (iequals(type, "IfCondition")) {
    for (const char* key : {"ifTrueActivities", "ifFalseActivities"}) add(key, settings[key]);
  }
  if (iequals(type, "Switch")) {
    for (const Value& branch : settings["cases"].array())
      add("case:" + to_text(branch["value"]), branch["activities"]);
    add("defaultActivities", settings["defaultActivities"]);
  }
  return blocks;
}

Value settings_of(const Value& activity, const Redactor& redactor) {
  if (iequals(to_text(activity["policy"]["secureInput"]), "true")) return masked;
  Object settings;
  for (const auto& [key, value] : activity["typeProperties"].object()) {
    if (!is_one_of(key, block_keys) && !iequals(key, "cases")) settings.add(key, value);
  }
  for (const char* key : {"inputs", "outputs", "linkedServiceName", "policy"}) {
    if (!activity[key].is_null()) settings.set(key, activity[key]);
  }
  return redactor.redact_definition(without_credentials(settings));
}

}  // namespace

Array outline_of(const Value& activities, const Redactor& redactor) {
  Array nodes;
  for (const Value& activity : activities.array()) {
    Array dependencies;
    for (const Value& dependency : activity["dependsOn"].array()) {
      Array conditions;
      for (const char* known : {"Succeeded", "Failed", "Skipped", "Completed"}) {
        if (std::ranges::any_of(dependency["dependencyConditions"].array(),
                                [&](const Value& given) { return iequals(given.string(), known); }))
          conditions.emplace_back(known);
      }
      dependencies.emplace_back(
          Object{{"activity", to_text(dependency["activity"])}, {"conditions", conditions}});
    }
    const auto callee = [&](const char* key) {
      const Value& name = activity["typeProperties"][key]["referenceName"];
      return name.is_string() ? name : Value();
    };
    const std::string name = to_text(activity["name"]);
    nodes.emplace_back(
        Object{{"name", name},
               {"step", percent_encode(name)},
               {"type", to_text(activity["type"])},
               {"description", redactor.redact_definition(to_text(activity["description"]))},
               {"inactive", iequals(activity["state"].string(), "Inactive")},
               {"dependsOn", dependencies},
               {"blocks", blocks_of(activity, redactor)},
               {"pipeline", callee("pipeline")},
               {"dataFlow", callee("dataflow")},
               {"settings", settings_of(activity, redactor)}});
  }
  return nodes;
}

}  // namespace weir::daemon
