#include "connectors/projects/model_properties.hpp"

#include <optional>
#include <string_view>
#include <vector>

#include "connectors/projects/model_scripts.hpp"
#include "core/error.hpp"

namespace weir::connectors {
namespace {

// One step on the way to what a property describes, as sp_addextendedproperty takes it.
struct Level {
  std::string_view type;
  std::string name;
};

std::string literal(std::string_view text) { return "N" + enclose(text, '\'', '\''); }

std::string_view level_type(std::string_view element_type) {
  if (element_type == "SqlView") return "VIEW";
  if (element_type == "SqlProcedure") return "PROCEDURE";
  if (element_type == "SqlSequence") return "SEQUENCE";
  if (element_type == "SqlSynonym") return "SYNONYM";
  if (element_type == "SqlAggregate") return "AGGREGATE";
  if (element_type == "SqlXmlSchemaCollection") return "XML SCHEMA COLLECTION";
  if (element_type.ends_with("Function")) return "FUNCTION";
  if (element_type.ends_with("Type")) return "TYPE";
  return "TABLE";
}

// The schema and the object that a name starts with. `kind` is for one that is in another dacpac.
std::vector<Level> object_levels(const ModelName& name, std::string_view kind, const Model& model) {
  if (name.parts.size() < 2) throw unsupported(cat("an extended property of a ", kind));

  const std::optional<ModelElement> object = model.find({{name.parts[0], name.parts[1]}});
  return {{"SCHEMA", name.parts[0]},
          {level_type(object ? object->type() : std::string(kind)), name.parts[1]}};
}

std::vector<Level> levels_of(const ModelName& host, std::string_view kind, const Model& model) {
  const std::string& name = host.parts.back();
  if (kind == "SqlSchema") return {{"SCHEMA", name}};
  if (kind == "SqlDatabaseDdlTrigger") return {{"TRIGGER", name}};
  if (kind == "SqlPartitionFunction") return {{"PARTITION FUNCTION", name}};
  if (kind == "SqlPartitionScheme") return {{"PARTITION SCHEME", name}};

  // The name of a constraint or a trigger does not hold its table's.
  if (kind == "SqlConstraint" || kind == "SqlDmlTrigger") {
    const std::optional<ModelElement> part = model.find(host);
    if (!part) throw unsupported(cat("an extended property of a ", kind, " in another dacpac"));

    const bool is_trigger = kind == "SqlDmlTrigger";
    std::vector<Level> levels =
        object_levels(part->reference(is_trigger ? "Parent" : "DefiningTable"), "SqlTable", model);
    levels.push_back({is_trigger ? "TRIGGER" : "CONSTRAINT", name});
    return levels;
  }

  std::vector<Level> levels = object_levels(host, kind, model);
  if (host.parts.size() == 2) return levels;

  std::string_view type = "COLUMN";
  if (kind.contains("Index")) type = "INDEX";
  if (kind.contains("Parameter")) type = "PARAMETER";
  levels.push_back({type, name});
  return levels;
}

}  // namespace

std::string extended_property_script(const ModelElement& property, const Model& model) {
  // Its name is the kind of its host, the host's name, and its own.
  const ModelName name = property.name();
  const std::string& kind = name.parts.front();
  if (is_passed_over(kind)) return "";

  std::vector<Level> levels;
  if (kind != "SqlDatabaseOptions") {
    const ModelName host = property.reference("Host");
    const std::optional<ModelElement> element = model.find(host);
    if (element && (is_passed_over(element->type()) ||
                    (element->type() == "SqlIndex" && element->is("IsDisabled"))))
      return "";
    levels = levels_of(host, kind, model);
  }

  const std::string value = property.property("Value").empty() ? "NULL" : property.script("Value");
  std::string text = cat("EXEC sp_addextendedproperty ", literal(name.parts.back()), ", ", value);
  for (const Level& level : levels)
    text += cat(", ", literal(level.type), ", ", literal(level.name));
  return text;
}

}  // namespace weir::connectors
