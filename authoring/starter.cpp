#include "authoring/starter.hpp"

#include <algorithm>

#include "authoring/embedded.hpp"
#include "authoring/guess.hpp"
#include "authoring/init_scripts.hpp"
#include "core/json.hpp"
#include "datasets/services/stand_ins.hpp"
#include "pipelines/fabric/loader.hpp"

namespace weir::authoring {
namespace {

std::string yaml_text(const std::string& text) {
  const bool is_plain =
      !text.empty() && is_letter(text[0]) && !is_one_of(text, "true false null yes no on off") &&
      std::ranges::all_of(text, [](char c) {
        return is_letter(c) || is_digit(c) || std::string_view("_-./").contains(c);
      });
  return is_plain ? text : to_json(text);
}

std::string variable_for(std::string name) {
  std::ranges::replace_if(name, [](char c) { return !is_letter(c) && !is_digit(c); }, '_');
  return upper(is_digit(name[0]) ? "_" + name : name);
}

// Where a linked service's data is to be. Services that reach the same account or database get the
// same place, as they do when unbound.
struct Place {
  std::string name;
  std::string type;
  std::string kind;  // Empty if it has no local form.
  Path path;
  std::string parameter;     // The first, if it has any.
  bool has_project = false;  // It is one of Fabric's items, which needs no init.
  bool lacks_address = false;
};

Place place_of(activities::Workspace& workspace, const datasets::Connections& unbound,
               const pipelines::Definition& definition) {
  const Value properties = definition.properties.value_or(Value());
  const Object& parameters = properties["parameters"].object();
  Place place{.name = definition.name,
              .type = replace_all(properties["type"].string(), "\n", " "),
              .parameter = parameters.empty() ? "" : parameters.begin()->first};

  try {
    const datasets::Service service =
        GuessResolver(workspace.factory(), unbound.config()).service({definition.name});
    place.has_project = service.properties.has("folder");
    place.lacks_address =
        service.properties.text("url").ends_with(pipelines::fabric::unknown_host_ending);
    const std::string_view database = datasets::default_database(service);
    place.path = database.empty() ? Path(unbound.store(service)->describe("")).filename()
                                  : unbound.database_file(service).lexically_relative("databases");
    place.kind = database.empty() ? "folder" : database;
  } catch (const Error&) {
    place.kind.clear();
  }
  return place;
}

std::string binding_line(const Place& place, const InitScripts& scripts) {
  const std::string name = yaml_text(place.name);
  if (place.lacks_address) return cat("  # ", name, ": { url: \"https://example.com\" }\n");
  if (place.kind.empty()) {
    std::string_view advice =
        "has no local form. If it holds files or tables, bind it with folder, tsql or duckdb.";
    if (place.type == "AzureKeyVault") advice = "needs nothing: see secrets.";
    if (is_one_of(place.type, "RestService HttpServer AzureFunction"))
      advice = "needs nothing: see network.";
    return cat("  # ", name, " (", place.type, ") ", advice, "\n");
  }

  std::vector<std::string> entries;
  std::ranges::transform(scripts.entries, std::back_inserter(entries), yaml_text);
  const std::string between = entries.size() > 3 ? ",\n    " : ", ";
  std::string init = place.kind == "folder" || place.has_project
                         ? ""
                         : cat(", init: [", join(entries, between), "]");

  std::string text;
  for (const std::string& script : scripts.left_out)
    text += cat("  # Left out of init, since it does not build here: ", script, "\n");
  if (place.parameter.empty()) {
    return cat(text, "  ", name, ": { ", place.kind, ": ", yaml_text("data/" + place.path.string()),
               init, " }  # ", place.type, "\n");
  }

  return cat(
      text, "  # ", name, " (", place.type,
      ") has parameters, so it gets a place under .weir/ for each address. To bind it:\n  # ", name,
      ": { ", place.kind, ": \"data/@{linkedService().", place.parameter, "}",
      place.kind == "folder" ? "" : place.path.extension().string(), "\"",
      entries.empty() ? "" : replace_all(init, "\n", "\n  #"), " }\n");
}

// The tables and procedures that the pipelines name, through any service of one database.
std::vector<std::string> names_used_in(const Path& database, const std::vector<Place>& places,
                                       const Verdict& all) {
  std::vector<std::string> names;
  for (const Place& place : places) {
    if (place.kind != "tsql" || place.path != database) continue;
    for (const auto* accesses : {&all.reads, &all.writes}) {
      for (const auto& [service, name, is_procedure] : *accesses) {
        if (iequals(service, place.name)) names.push_back(name);
      }
    }
  }
  return names;
}

// A connection of Fabric's has no name, so only its use says what it is.
std::string users_line(const pipelines::Factory& factory, const Place& place) {
  if (factory.items().all().empty() || place.has_project) return {};

  std::set<std::string> users;
  for (const auto kind :
       {pipelines::Kind::Dataset, pipelines::Kind::Pipeline, pipelines::Kind::LinkedService}) {
    for (const pipelines::Definition& definition : factory.all(kind)) {
      const std::string text = to_json(definition.properties.value_or(Value()));
      if (definition.name != place.name && text.contains(to_json(place.name)))
        users.insert(replace_all(definition.name, "\n", " "));
    }
  }
  return cat("  # Used by ", abbreviate(join({users.begin(), users.end()}, ", "), 300), "\n");
}

std::string binding_lines(activities::Workspace& workspace, const Verdict& all) {
  const datasets::Connections unbound({}, {}, {}, workspace.redactor());
  std::vector<Place> places;
  std::set<Path> databases;
  for (const auto& definition : workspace.factory().all(pipelines::Kind::LinkedService)) {
    if (definition.properties.value_or(Value())["type"] ==
        Value(pipelines::fabric::chosen_at_run_time))
      continue;
    const Place& place = places.emplace_back(place_of(workspace, unbound, definition));
    if (place.kind == "tsql" && !place.has_project) databases.insert(place.path);
  }

  // The first service of each database lists its scripts.
  const SchemaScripts scripts(workspace.factory().root());
  const bool has_only_one = databases.size() == 1;
  std::string text;
  for (const Place& place : places) {
    InitScripts chosen;
    if (place.kind == "tsql" && databases.erase(place.path) > 0) {
      chosen = choose_init_scripts(scripts, workspace.connections().config().folder,
                                   names_used_in(place.path, places, all), has_only_one);
    }
    text += users_line(workspace.factory(), place) + binding_line(place, chosen);
  }
  return text;
}

}  // namespace

std::string draft_configuration(activities::Workspace& workspace, const Report& report) {
  Verdict all;
  for (const Verdict& verdict : report.pipelines) {
    all.hosts.insert_range(verdict.hosts);
    all.secrets.insert_range(verdict.secrets);
    all.stand_ins.insert_range(verdict.stand_ins);
    all.reads.insert_range(verdict.reads);
    all.writes.insert_range(verdict.writes);
  }

  std::erase_if(all.hosts, [](const std::string& host) {
    return host.ends_with(pipelines::fabric::unknown_host_ending);
  });

  std::string text =
      "# How weir runs this factory here. ADF does not read this file. Paths start at its "
      "folder.\n\n"
      "# A folder stands for a storage account: data/NAME/<container>/<folder>/<file>.\n"
      "# An embedded database stands for a server. The scripts that make its tables go under "
      "init.\n"
      "linkedServices:\n";
  text += binding_lines(workspace, all);
  if (!all.secrets.empty())
    text +=
        "\n# Key Vault secrets by name. Each is read from the environment when it is first "
        "used.\nsecrets:\n";
  for (const std::string& name : all.secrets)
    text += cat("  ", yaml_text(name), ": \"${", variable_for(name), "}\"\n");
  if (!all.hosts.empty())
    text += "\n# No request leaves this machine until its host is allowed.\nnetwork:\n  allow:\n";
  for (const std::string& host : all.hosts) text += cat("    # - ", yaml_text(host), "\n");
  if (!all.stand_ins.empty())
    text +=
        "\n# weir does not run these types. A stand-in gives an output in their place, and does "
        "none of their\n"
        "# work; or it runs a program: { command: [python, job.py] }.\nactivities:\n";
  for (const std::string& type : all.stand_ins)
    text += cat("  # ", yaml_text(type), ": { output: {} }\n");
  return text;
}

std::map<std::string, std::string_view> starter_factory() {
  constexpr std::string_view folder = "authoring/starter/";
  std::map<std::string, std::string_view> files;
  for (const auto& [path, content] : embedded_files()) {
    if (path.starts_with(folder)) files.emplace(path.substr(folder.size()), content);
  }
  return files;
}

}  // namespace weir::authoring
