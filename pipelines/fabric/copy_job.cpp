#include "core/properties.hpp"
#include "pipelines/fabric/loader.hpp"

namespace weir::pipelines::fabric {
namespace {

// A job says once where its tables are, and each of its activities says which table.
Value with_dataset(const Value& side, const Value& shared) {
  Value dataset = Object{{"type", shared["type"]},
                         {"typeProperties", without(side["datasetSettings"], "querySettings")},
                         {"connectionSettings", shared["connectionSettings"]}};
  dataset.set_line(side.line());

  Value end = with(side, "datasetSettings", dataset);
  if (const Value& query = side["datasetSettings"]["querySettings"]["query"]; !query.is_null())
    end = with(end, "sqlReaderQuery", query);
  // A pipeline has a REST source's settings beside the others.
  for (const auto& [key, value] : side["protocolSettings"].object()) end = with(end, key, value);
  return without(end, "protocolSettings changeDataSettings");
}

Value sink_of(const Value& destination, const Value& shared) {
  const std::string& type = shared["type"].string();
  const std::string behaviour = Properties(destination, "destination")
                                    .choice("writeBehavior", "Append Overwrite Upsert Merge");
  const bool upserts = is_one_of(behaviour, "Upsert Merge");
  Value sink = without(with_dataset(destination, shared), "writeBehavior");

  if (iequals(type, "LakehouseTable"))
    return with(sink, "tableActionOption", upserts ? "Upsert" : behaviour);
  if (!type.ends_with("Table")) return sink;
  return with(
      with(with(sink, "tableOption", "autoCreate"), "writeBehavior", upserts ? "upsert" : "insert"),
      "emptiesTable", behaviour == "Overwrite");
}

Value translator_of(const Value& own) {
  Value translator = own["translator"];
  if (translator["mappings"].is_array()) {
    Array mappings = translator["mappings"].array();
    for (Value& mapping : mappings)
      mapping = with(without(mapping, "destination"), "sink", mapping["destination"]);
    translator = with(translator, "mappings", mappings);
  }
  translator = with(translator, "columnFlattenSettings", own["columnFlattenSettings"]);
  return with(translator, "typeConversionSettings",
              own["typeConversionSettings"]["typeConversion"]);
}

// Its activities have ids, and no names.
std::string name_of(const Value& own) {
  for (const char* side : {"source", "destination"}) {
    const Value& dataset = own[side]["datasetSettings"];
    for (const Value& name : {dataset["table"], dataset["querySettings"]["queryName"],
                              dataset["location"]["fileName"], dataset["location"]["folderPath"]}) {
      if (!name.string().empty()) return replace_all(name.string(), "/", " ");
    }
  }
  return "Copy";
}

}  // namespace

Value pipeline_of_copy_job(const Value& job, const Item& item) {
  const Value& whole = job["properties"];
  const Properties settings(whole);
  const bool is_incremental = settings.choice("jobMode", "Batch CDC") == "CDC";
  const bool truncates = settings.choice("fullLoadBehavior", "None Truncate") == "Truncate";

  Array activities;
  NameMap<int> uses;
  for (const Value& entry : job["activities"].array()) {
    const Value& own = entry["properties"];
    std::string name = name_of(own);
    if (++uses[name] > 1) name += cat(" ", uses[name]);

    Value copy = without(own, "destination typeConversionSettings columnFlattenSettings");
    copy = with(copy, "source", with_dataset(own["source"], whole["source"]));
    copy = with(copy, "sink", sink_of(own["destination"], whole["destination"]));
    copy = with(copy, "translator", translator_of(own));

    // The key outlasts a change of the job's name, after which no row must come twice.
    const std::string key =
        cat(item.object_id(), "/", entry["id"].string().empty() ? name : entry["id"].string());
    const Value& changes = own["source"]["changeDataSettings"];
    copy = with(copy, "copyJob",
                Object{{"key", key},
                       {"isIncremental", is_incremental},
                       {"truncatesFirst", truncates},
                       {"changeDataSettings", is_incremental ? changes : Value()}});

    Value activity = Object{{"name", on_line(name, entry.line())},
                            {"type", "Copy"},
                            {"policy", whole["policy"]},
                            {"typeProperties", copy}};
    activity.set_line(entry.line());
    activities.push_back(std::move(activity));
  }

  Value pipeline = Object{{"activities", activities}};
  pipeline.set_line(whole.line());
  return pipeline;
}

}  // namespace weir::pipelines::fabric
