#include <algorithm>

#include "pipelines/fabric/loader.hpp"

namespace weir::pipelines::fabric {
namespace {

constexpr std::string_view connection_keys = "externalReferences linkedService connectionSettings";

// The type of linked service that a dataset must be in.
std::string implied_service(const Value& dataset) {
  static constexpr std::pair<std::string_view, std::string_view> irregular[] = {
      {"AzureSqlTable", "AzureSqlDatabase"},
      {"AzureTable", "AzureTableStorage"},
      {"CosmosDbSqlApiCollection", "CosmosDb"},
      {"RestResource", "RestService"}};
  const std::string& place = dataset["typeProperties"]["location"]["type"].string();
  const std::string& type = place.empty() ? dataset["type"].string() : place;

  for (const auto& [own, service] : irregular) {
    if (iequals(type, own)) return std::string(service);
  }
  for (const std::string& ending :
       split("Location Table Object Entity Collection Resource Dataset", " ")) {
    if (type.ends_with(ending)) return type.substr(0, type.size() - ending.size());
  }
  return "AzureBlobFS";
}

// A mapping into a lakehouse's table may give only Delta's own name for a type.
Value with_delta_types(const Value& translator) {
  static const NameMap<std::string> kinds = {
      {"boolean", "Boolean"}, {"byte", "Int16"},         {"short", "Int16"},
      {"integer", "Int32"},   {"long", "Int64"},         {"float", "Single"},
      {"double", "Double"},   {"string", "String"},      {"date", "Date"},
      {"decimal", "Decimal"}, {"timestamp", "DateTime"}, {"binary", "Byte[]"}};
  if (!translator["mappings"].is_array()) return translator;

  Array mappings = translator["mappings"].array();
  for (Value& mapping : mappings) {
    const Value& sink = mapping["sink"];
    const auto kind = kinds.find(sink["physicalType"].string());
    if (kind == kinds.end()) continue;

    Value typed = with(sink, "type", kind->second);
    // Where it states no size, a decimal keeps that of its source.
    for (const char* key : {"precision", "scale"}) {
      if (typed[key].is_null() && !mapping["source"][key].is_null())
        typed = with(typed, key, mapping["source"][key]);
    }
    mapping = with(mapping, "sink", typed);
  }
  return with(translator, "mappings", mappings);
}

// A dataset has no use of activity(), so each expression in it becomes one of its parameters.
class Parameters {
public:
  Value lift(const std::string& key, const Value& json) {
    Value lifted = json;
    if (is_expression(json)) {
      std::string name = key;
      while (given.find(name)) name += "_";
      declared.add(name, Object{{"type", "String"}});
      given.add(name, json);
      lifted = cat("@dataset()['", replace_all(name, "'", "''"), "']");
    } else if (json.is_object()) {
      Object members;
      for (const auto& [inner, member] : json.object()) members.add(inner, lift(inner, member));
      lifted = std::move(members);
    }
    lifted.set_line(json.line());
    return lifted;
  }

  Object declared;
  Object given;
};

class Converter {
public:
  Converter(const Items& items, Services& services, const Definition& pipeline,
            std::vector<Definition>& datasets)
      : items_(items), services_(services), pipeline_(pipeline), datasets_(datasets) {}

  Value list(const Value& activities) {
    if (!activities.is_array()) return activities;
    Array all;
    for (const Value& one : activities.array())
      all.push_back(one.is_object() ? activity(one) : one);
    Value converted = std::move(all);
    converted.set_line(activities.line());
    return converted;
  }

private:
  Value activity(const Value& json) {
    Value frame = without(json, cat(connection_keys, " sessionTag"));
    Value settings = json["typeProperties"];
    if (!settings.is_object()) return frame;

    const std::string& type = json["type"].string();
    const std::string name = cat(pipeline_.name, ".", json["name"].string());
    settings = with_places_of_logs(with_inner_activities(settings));

    if (iequals(type, "Copy")) {
      take_ends(name, frame, settings);
    } else if (settings["datasetSettings"].is_object()) {
      settings = with(without(settings, "datasetSettings"), "dataset",
                      dataset(name, settings["datasetSettings"]));
    } else if (is_one_of(type, "Script SqlServerStoredProcedure")) {
      frame = connected(frame, json, "", settings["database"]);
      settings = without(settings, "database");
    } else if (is_one_of(type, "WebActivity WebHook") && settings["url"].is_null()) {
      frame = connected(frame, json, "RestService", {});
    } else if (is_one_of(type, "ExecutePipeline InvokePipeline InvokeCopyJob")) {
      settings = with_callee(json, settings);
    } else if (iequals(type, "TridentNotebook")) {
      if (const Item* item = namesake("Notebook", settings["notebookId"], json))
        settings = with(settings, "notebookId",
                        on_line(item->display_name, settings["notebookId"].line()));
    }
    return with(frame, "typeProperties", settings);
  }

  Value with_inner_activities(Value settings) {
    for (const char* key :
         {"activities", "ifTrueActivities", "ifFalseActivities", "defaultActivities"}) {
      if (settings[key].is_array()) settings = with(settings, key, list(settings[key]));
    }
    if (!settings["cases"].is_array()) return settings;

    Array cases = settings["cases"].array();
    for (Value& one : cases) one = with(one, "activities", list(one["activities"]));
    return with(settings, "cases", cases);
  }

  Value connected(const Value& target, const Value& owner, const std::string& implied,
                  const Value& database) {
    const Value service = services_.connection_of(owner, implied, database, pipeline_.file);
    const Value bare = without(target, connection_keys);
    return service.is_null() ? bare : with(bare, "linkedServiceName", service);
  }

  Value with_places_of_logs(Value owner) {
    for (const char* key : {"logSettings", "logLocationSettings", "logStorageSettings"}) {
      if (!owner[key].is_object()) continue;
      const Value inner = with_places_of_logs(owner[key]);
      owner = with(owner, key, connected(inner, inner, "AzureBlobStorage", {}));
    }
    return owner;
  }

  void take_ends(const std::string& name, Value& frame, Value& settings) {
    for (const auto& [side, list] : {std::pair{"source", "inputs"}, {"sink", "outputs"}}) {
      const Value written = settings[side]["datasetSettings"];
      if (!written.is_object()) continue;
      frame = with(frame, list, Array{dataset(cat(name, ".", side), written)});
      settings = with(settings, side, without(settings[side], "datasetSettings"));

      const bool is_into_table = list == std::string_view("outputs") &&
                                 iequals(written["type"].string(), "LakehouseTable");
      if (is_into_table && settings["translator"].is_object())
        settings = with(settings, "translator", with_delta_types(settings["translator"]));
    }
  }

  // Defines it, and gives a reference to it.
  Value dataset(std::string name, const Value& written) {
    Value own = written["typeProperties"];
    Value body = connected(written, written, implied_service(written), own["database"]);
    if (body["linkedServiceName"].is_null()) {
      throw Error("InvalidDefinition", "The dataset has no connection.",
                  "choose one for it in Fabric", {.line = written.line()});
    }

    own = without(own, "database");
    if (iequals(own["location"]["type"].string(), "LakehouseLocation"))
      own = with(own, "location", with(own["location"], "container", root_folder(written)));

    Parameters parameters;
    body = with(body, "typeProperties", parameters.lift("settings", own));
    body = with(body, "linkedServiceName", parameters.lift("service", body["linkedServiceName"]));
    body = with(body, "parameters", parameters.declared);

    const auto is_taken = [&](const Definition& other) { return iequals(other.name, name); };
    while (std::ranges::any_of(datasets_, is_taken)) name += "_";
    datasets_.push_back({name, pipeline_.file, body});

    Value reference = Object{{"referenceName", on_line(name, written.line())},
                             {"type", "DatasetReference"},
                             {"parameters", parameters.given}};
    reference.set_line(written.line());
    return reference;
  }

  static Value root_folder(const Value& dataset) {
    for (const char* key : {"linkedService", "connectionSettings"}) {
      for (const Value& own : {dataset[key]["properties"], dataset[key]}) {
        if (const Value& root = own["typeProperties"]["rootFolder"]; !root.is_null()) return root;
      }
    }
    return "Files";
  }

  // An item that was exported through the API has no id. An activity of its very name means it.
  [[nodiscard]] const Item* namesake(const char* type, const Value& id,
                                     const Value& activity) const {
    if (is_expression(id) || items_.resolve(type, id.string(), {}, pipeline_.file)) return nullptr;
    const Item* item = items_.resolve(type, {}, activity["name"].string(), pipeline_.file);
    return item && item->logical_id.empty() && item->name != pipeline_.name ? item : nullptr;
  }

  // What is not in the repository keeps only its id, and fails when it is reached.
  [[nodiscard]] Value with_callee(const Value& activity, const Value& written) const {
    const bool is_job = iequals(activity["type"].string(), "InvokeCopyJob");
    const char* key = is_job ? "copyJobId" : "pipelineId";
    const char* types = is_job ? "CopyJob" : "DataPipeline";
    const Value& id = written[key].is_null() ? written["pipeline"]["referenceName"] : written[key];
    if (id.is_null()) return written;

    Value settings = with(without(written, "pipeline"), key, id);
    if (is_expression(id))
      return with(settings, "pipelinesById", items_.names_by_id(types, pipeline_.file));

    const Item* callee = items_.resolve(types, id.string(), {}, pipeline_.file);
    if (!callee) callee = namesake(types, id, activity);
    if (!callee) return settings;
    return with(settings, "pipeline", on_line(Object{{"referenceName", callee->name}}, id.line()));
  }

  const Items& items_;
  Services& services_;
  const Definition& pipeline_;
  std::vector<Definition>& datasets_;
};

}  // namespace

Value convert_activities(const Value& activities, const Items& items, Services& services,
                         const Definition& pipeline, std::vector<Definition>& datasets) {
  return Converter(items, services, pipeline, datasets).list(activities);
}

}  // namespace weir::pipelines::fabric
