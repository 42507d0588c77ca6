#include <algorithm>

#include "core/json.hpp"
#include "pipelines/fabric/loader.hpp"

namespace weir::pipelines::fabric {
namespace {

constexpr std::string_view item_service_types = "Lakehouse DataWarehouse FabricSqlDatabase";

std::string service_type_of(const Item& item) {
  if (item.type == "Warehouse") return "DataWarehouse";
  return item.type == "SQLDatabase" ? "FabricSqlDatabase" : item.type;
}

Value reference_to(const std::string& name, Object parameters, std::uint32_t line) {
  Object reference{{"referenceName", on_line(name, line)}, {"type", "LinkedServiceReference"}};
  if (!parameters.empty()) reference.add("parameters", std::move(parameters));
  Value whole = std::move(reference);
  whole.set_line(line);
  return whole;
}

Object text_parameter(const Value& by_default = "") {
  return {{"type", "String"}, {"defaultValue", by_default}};
}

// Beside an id that is an expression, the editor writes a made-up name.
bool is_like_an_id(std::string_view name) {
  return name.size() == zero_id.size() &&
         name.find_first_not_of("0123456789abcdefABCDEF-_") == name.npos;
}

}  // namespace

bool takes_database(std::string_view type) {
  constexpr std::string_view others =
      "RestService HttpServer AzureBlobFS AzureBlobStorage AzureFileStorage AmazonS3 "
      "AmazonS3Compatible GoogleCloudStorage OracleCloudStorage FileServer Sftp FtpServer Hdfs";
  return !is_one_of(type, others) && !is_one_of(type, item_service_types);
}

Object properties_of_unknown(std::string_view type, const std::string& id, const Value& database) {
  if (is_one_of(type, "RestService HttpServer"))
    return {{"url", cat("https://", lower(id), unknown_host_ending)}};
  return takes_database(type) ? Object{{"server", id}, {"database", database}} : Object();
}

Services::Services(const Items& items) : items_(items) {
  for (const Item& item : items.all()) {
    if (!is_one_of(item.type, store_types)) continue;
    Definition definition{item.name, (item.folder / ".platform").string()};
    try {
      definition.properties = on_line(
          Object{{"type", service_type_of(item)}, {"typeProperties", item_properties(item)}}, 1);
    } catch (const Error& error) {
      definition.properties = std::unexpected(error);
    }
    known_[item.name] = std::move(definition);
  }
}

Object Services::item_properties(const Item& item) {
  Object properties{{"database", item.display_name},
                    {"id", item.object_id()},
                    {"logicalId", item.logical_id},
                    {"folder", item.folder.string()}};
  if (item.type == "Lakehouse") {
    properties.add("defaultSchema", items_.read(item, "lakehouse.metadata.json")["defaultSchema"]);
    properties.add("shortcuts", shortcuts_of(item));
  }
  return properties;
}

// Each says where it stands, and which service and path it leads to.
Array Services::shortcuts_of(const Item& item) {
  const std::string file = (item.folder / "shortcuts.metadata.json").string();
  const Value written = items_.read(item, "shortcuts.metadata.json");

  Array shortcuts;
  for (const Value& shortcut : written.array()) {
    const std::string& kind = shortcut["target"]["type"].string();
    const Value& target = shortcut["target"][kind];
    const bool is_inner = iequals(kind, "OneLake");
    const std::string& id = target[is_inner ? "itemId" : "connectionId"].string();
    if (id.empty()) continue;

    const Item* found = is_inner ? items_.resolve("Lakehouse", id, {}, item.folder) : nullptr;
    // Dataverse and the like show their tables as files, which a Copy through them does not read.
    const bool has_files = is_one_of(
        kind, "OneLake AdlsGen2 AzureBlobStorage AmazonS3 S3Compatible GoogleCloudStorage");
    const std::string service = found ? found->name : has_files ? id : id + "-files";
    if (!found) named(service, is_inner ? "Lakehouse" : "AzureBlobFS", {}, {file, shortcut.line()});
    shortcuts.emplace_back(Object{
        {"path", cat(shortcut["path"].string(), "/", shortcut["name"].string())},
        {"service", service},
        {"target",
         cat(target["path"].string(), target["subpath"].string(), target["tableName"].string())}});
  }
  return shortcuts;
}

Value Services::named(const std::string& name, const std::string& type, const Value& database,
                      const Location& where) {
  // A Script says nothing of its server. A dataset that comes later does.
  const std::string chosen_type = type.empty() ? "AzureSqlDatabase" : type;
  const bool has_database = !database.is_null() && database != Value("");
  const bool is_new = !known_.contains(name);
  if (is_new || (is_type_guessed_[name] && !type.empty())) {
    is_type_guessed_[name] = type.empty();
    const Value before = is_new ? Value() : *known_[name].properties;
    const Object properties{
        {"type", chosen_type},
        {"parameters", before["parameters"]},
        {"typeProperties", properties_of_unknown(chosen_type, name, "@linkedService().database")}};
    known_[name] = {name, where.file, on_line(properties, where.line)};
  }

  Result<Value>& properties = known_[name].properties;
  if (!properties || !takes_database((*properties)["type"].string()))
    return reference_to(name, {}, where.line);

  // What names no database gets the first that is named.
  if ((*properties)["parameters"]["database"]["defaultValue"].string().empty()) {
    const Value first = has_database && !is_expression(database) ? database : "";
    properties = with(*properties, "parameters", Object{{"database", text_parameter(first)}});
  }
  return reference_to(name, has_database ? Object{{"database", database}} : Object(), where.line);
}

Value Services::chosen(Object parameters, const Location& where) {
  const Object names = items_.names_by_id(store_types, where.file);
  const auto [entry, is_new] = choosers_.try_emplace(to_json(names));
  if (is_new) {
    entry->second =
        cat("chosen at run time", choosers_.size() > 1 ? cat(" ", choosers_.size()) : "");
    Object services;
    for (const auto& [id, name] : names)
      services.set(name.string(), known_[name.string()].properties.value_or(Value()));
    Object declared;
    for (const char* key : {"id", "name", "kind", "database"}) declared.add(key, text_parameter());

    const Object properties{{"type", chosen_at_run_time},
                            {"parameters", declared},
                            {"typeProperties", Object{{"names", names}, {"services", services}}}};
    known_[entry->second] = {entry->second, where.file, on_line(properties, where.line)};
  }
  return reference_to(entry->second, std::move(parameters), where.line);
}

Value Services::item_reference(const Value& settings, const std::string& file) {
  // A Copy job has no level of `properties`.
  const Value& own = settings["properties"].is_object() ? settings["properties"] : settings;
  const std::string& type = own["type"].string();
  const Value& id = own["typeProperties"]["artifactId"];
  const std::string name =
      is_like_an_id(settings["name"].string()) ? "" : settings["name"].string();
  const Location where{file, settings.line()};

  if (is_expression(id)) {
    // Beside an id that changes within a run, one name would merge what is meant to be apart.
    const bool is_fixed = trim(id.string()).starts_with("@pipeline().libraryVariables");
    return chosen({{"id", id}, {"name", is_fixed ? name : ""}, {"kind", type}}, where);
  }
  if (const Item* item = items_.resolve(store_types, id.string(), name, file))
    return reference_to(item->name, {}, where.line);
  if (name.empty() && id.string().empty()) return {};
  return named(name.empty() ? id.string() : name, type, {}, where);
}

Value Services::connection_of(const Value& owner, const std::string& implied, const Value& database,
                              const std::string& file) {
  const Value& settings =
      owner[owner["connectionSettings"].is_object() ? "connectionSettings" : "linkedService"];
  const Value& own = settings["properties"].is_object() ? settings["properties"] : settings;
  const std::string& stated = own["type"].string();
  if (is_one_of(stated, item_service_types)) return item_reference(settings, file);

  const Value& id = (own.is_null() ? owner : own)["externalReferences"]["connection"];
  const Value& wanted = database.is_null() ? own["typeProperties"]["database"] : database;
  const Location where{file, id.is_null() ? settings.line() : id.line()};
  if (is_expression(id)) {
    const std::string kind = implied.empty() ? "AzureSqlDatabase" : implied;
    return chosen({{"id", id}, {"kind", kind}, {"database", wanted}}, where);
  }
  if (!id.string().empty()) return named(id.string(), implied, wanted, where);

  // Microsoft's sample data has an address, and no connection.
  const std::vector<std::string> parts = split(own["typeProperties"]["containerUri"].string(), "/");
  if (parts.size() < 3) return {};
  return named(parts[2].substr(0, parts[2].find('.')), stated, {}, where);
}

std::vector<Definition> Services::definitions() const {
  std::vector<Definition> all;
  for (const auto& [name, definition] : known_) all.push_back(definition);
  return all;
}

}  // namespace weir::pipelines::fabric
