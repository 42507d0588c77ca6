#include "pipelines/fabric/loader.hpp"

#include <algorithm>

#include "pipelines/fabric/variables.hpp"

namespace weir::pipelines::fabric {
namespace {

// A notebook with a schedule of its own runs as a pipeline of one activity.
Value pipeline_of_notebook(const Item& item) {
  const Object activity{{"name", item.display_name},
                        {"type", "TridentNotebook"},
                        {"typeProperties", Object{{"notebookId", item.object_id()}}}};
  return on_line(Object{{"activities", Array{activity}}}, 1);
}

Path content_of(const Item& item) {
  if (item.type == "DataPipeline") return "pipeline-content.json";
  return item.type == "CopyJob" ? "copyjob-content.json" : ".schedules";
}

Value written_pipeline(const Items& items, const Item& item) {
  if (item.type == "Notebook") return pipeline_of_notebook(item);

  const Value content = items.read(item, content_of(item));
  if (!content["properties"].is_object()) {
    throw Error("InvalidDefinition",
                content.is_null() ? cat("The item '", item.name, "' lacks this file.")
                                  : "It must be an object with 'properties'.",
                {}, {.line = std::max(content.line(), 1U)});
  }
  return item.type == "CopyJob" ? pipeline_of_copy_job(content, item) : content["properties"];
}

}  // namespace

Value with(const Value& object, std::string_view key, Value value) {
  Object members = without(object, key).object();
  members.add(std::string(key), std::move(value));
  Value changed = std::move(members);
  changed.set_line(object.line());
  return changed;
}

Value without(const Value& object, std::string_view keys) {
  Object members;
  for (const auto& [key, member] : object.object()) {
    if (!is_one_of(key, keys)) members.add(key, member);
  }
  Value changed = std::move(members);
  changed.set_line(object.line());
  return changed;
}

bool is_expression(const Value& value) {
  const std::string& text = value.string();
  return iequals(value["type"].string(), "Expression") || text.starts_with('@') ||
         text.contains("@{");
}

std::vector<std::pair<Kind, Definition>> read_workspace(const Items& items) {
  std::vector<std::pair<Kind, Definition>> all;
  std::vector<Definition> datasets;
  Services services(items);

  for (const Item& item : items.all()) {
    if (!is_one_of(item.type, "DataPipeline CopyJob Notebook")) continue;
    std::vector<Definition> triggers = triggers_of(items, item);
    if (item.type == "Notebook" && triggers.empty()) continue;
    for (Definition& trigger : triggers) all.emplace_back(Kind::Trigger, std::move(trigger));

    Definition pipeline{item.name, (item.folder / content_of(item)).string()};
    try {
      Value properties = with_item_details(written_pipeline(items, item), items, item);
      if (properties["activities"].is_array()) {
        properties =
            with(properties, "activities",
                 convert_activities(properties["activities"], items, services, pipeline, datasets));
      }
      pipeline.properties = properties;
    } catch (const Error& error) {
      pipeline.properties = std::unexpected(error.at({pipeline.file}));
    }
    all.emplace_back(Kind::Pipeline, std::move(pipeline));
  }

  for (Definition& dataset : datasets) all.emplace_back(Kind::Dataset, std::move(dataset));
  for (Definition& service : services.definitions())
    all.emplace_back(Kind::LinkedService, std::move(service));
  return all;
}

}  // namespace weir::pipelines::fabric
