#include "connectors/projects/dacpac.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "connectors/formats/archive.hpp"
#include "connectors/projects/model_scripts.hpp"
#include "connectors/projects/windows_paths.hpp"
#include "core/unicode.hpp"

namespace weir::connectors {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_part = 256U << 20U;

std::optional<std::string> read_part(const std::vector<ArchiveEntry>& parts,
                                     std::string_view name) {
  const auto found = std::ranges::find_if(
      parts, [&](const ArchiveEntry& part) { return iequals(part.name, name); });
  if (found == parts.end()) return std::nullopt;
  return decode_text(read_all(*found->open(), largest_part));
}

// What messages call a part or an element.
Path label(const Path& dacpac, std::string_view name) {
  return cat(dacpac.string(), "(", name, ")");
}

// The path in a reference is of the machine that built it. SqlPackage too looks beside the dacpac.
void add_reference(NameMap<std::string> reference, Project& project) {
  std::string written = reference["LogicalName"];
  if (written.empty()) written = reference["FileName"];
  const std::string name = Path(replace_all(written, "\\", "/")).filename().string();
  if (!is_project(name) || is_one_of(name, "master.dacpac msdb.dacpac")) return;

  const Path file = find_path(project.file.parent_path(), name);
  if (!reference["ExternalParts"].empty()) {
    project.other_databases.push_back(file);
  } else if (fs::is_regular_file(file)) {
    project.parts.push_back(file);
  } else {
    project.faults.emplace_back("InitScriptMissing",
                                cat("It refers to '", name, "', which is not beside it."), "",
                                Location{project.file.string()});
  }
}

void read_header(const XmlNode& header, Project& project) {
  for (const XmlNode& data : header.children) {
    NameMap<std::string> values;
    for (const XmlNode& value : data.children)
      values[value.attribute("Name")] = value.attribute("Value");

    const std::string category = data.attribute("Category");
    if (category == "Reference" && data.attribute("Type") == "SqlSchema")
      add_reference(values, project);
    if (category == "SqlCmdVariables") {
      std::erase_if(values, [](const auto& variable) { return variable.second.empty(); });
      project.variables.merge(values);
    }
  }
}

void read_model(const Model& model, Project& project) {
  for (const ModelElement& element : model.elements()) {
    if (element.type() != "SqlDatabaseOptions") continue;
    project.collation = element.property("Collation");
    project.tracks_changes = element.is("IsChangeTrackingOn");
  }

  for (const ModelElement& element : in_building_order(model)) {
    const Path name = label(project.file, element.title());
    try {
      std::string text = script_for(element, model);
      if (!text.empty()) project.objects.push_back({name, std::move(text)});
    } catch (const Error& error) {
      throw error.at({name.string()});
    }
  }
}

}  // namespace

Project read_dacpac(const Path& file) {
  const auto size = static_cast<std::int64_t>(fs::file_size(file));
  const std::vector<ArchiveEntry> parts =
      unpack(*read_file(File(file, O_RDONLY)), "zip", size, [] {});

  const std::optional<std::string> xml = read_part(parts, "model.xml");
  if (!xml) throw Error("InvalidProject", "It is not a dacpac: it has no model.xml.");
  const XmlNode root = parse_xml_tree(*xml);
  const XmlNode* model = root.child("Model");
  if (!model) throw Error("InvalidProject", "Its model.xml has no <Model> element.");

  Project project{.file = file, .sources = {file}};
  if (const XmlNode* header = root.child("Header")) read_header(*header, project);
  read_model(Model(*model), project);

  if (auto text = read_part(parts, "predeploy.sql"))
    project.pre_deployment.push_back({label(file, "predeploy.sql"), std::move(text)});
  if (auto text = read_part(parts, "postdeploy.sql"))
    project.post_deployment.push_back({label(file, "postdeploy.sql"), std::move(text)});
  return project;
}

}  // namespace weir::connectors
