#include "connectors/projects/msbuild.hpp"

#include <algorithm>
#include <utility>

#include "connectors/projects/msbuild_condition.hpp"
#include "connectors/projects/windows_paths.hpp"
#include "connectors/projects/xml_tree.hpp"

namespace weir::connectors {
namespace {

namespace fs = std::filesystem;

// MSBuild settles every property before it looks at any item.
class Evaluator {
public:
  explicit Evaluator(const Path& file) : folder_(file.parent_path()) {
    project_.properties = {{"Configuration", "Debug"},
                           {"Platform", "AnyCPU"},
                           {"MSBuildProjectName", file.stem().string()},
                           {"MSBuildProjectDirectory", folder_.string()}};
    import_nearest("Directory.Build.props");
    import_file(file);
    import_nearest("Directory.Build.targets");
  }

  MsBuildProject finish(bool (*is_wanted)(std::string_view)) {
    for (const auto& [group, file] : item_groups_) {
      enter(file);
      for (const XmlNode& item : group.children) {
        if (is_wanted(item.name) && holds(group) && holds(item)) add_item(item);
      }
    }
    return std::move(project_);
  }

private:
  void enter(const Path& file) {
    file_ = file;
    project_.properties["MSBuildThisFileDirectory"] = file.parent_path().string() + "/";
  }

  void import_nearest(std::string_view name) {
    for (Path folder = folder_; folder != folder.root_path(); folder = folder.parent_path()) {
      if (fs::is_regular_file(folder / name)) return import_file(folder / name);
    }
  }

  void import_file(const Path& file) try {
    const auto is_same = [&](const Path& other) { return fs::equivalent(file, other); };
    if (std::ranges::any_of(project_.files, is_same)) return;
    project_.files.push_back(file);

    const XmlNode root = parse_xml_tree(read_text_file(file));
    if (root.name != "Project") throw Error("InvalidProject", "It has no <Project> element.");
    project_.sdk += root.attribute("Sdk");

    const Path outer = file_;
    enter(file);
    read_children(root);
    enter(outer);
  } catch (const Error& error) {
    throw error.at({file.string()});
  }

  void read_children(const XmlNode& parent) {
    for (const XmlNode& node : parent.children) {
      if (node.name == "Sdk") project_.sdk += node.attribute("Name");
      if (node.name == "PropertyGroup") read_properties(node);
      if (node.name == "ItemGroup") item_groups_.emplace_back(node, file_);
      if (node.name == "Import") read_import(node);
      if (node.name == "ImportGroup" && holds(node)) read_children(node);
      if (node.name == "Choose") read_choice(node);
    }
  }

  void read_properties(const XmlNode& group) {
    for (const XmlNode& property : group.children) {
      try {
        if (holds(group) && holds(property))
          project_.properties[property.name] = expanded(property.text);
      } catch (const Error& error) {
        if (error.code == "InvalidProject") throw;

        // Most properties are nothing to a database. This one is refused only where it is used.
        project_.properties[property.name] = cat("$(", property.name, ")");
      }
    }
  }

  void read_import(const XmlNode& node) {
    project_.sdk += node.attribute("Sdk");
    if (node.attributes.contains("Sdk")) return;

    const std::string written = node.attribute("Project");
    for (const Path& file : match_paths(file_.parent_path(), expanded(written))) {
      // Visual Studio's own targets are found by properties that only it sets.
      const bool exists = fs::is_regular_file(file);
      if ((!exists && written.contains("$(")) || !holds(node)) continue;

      if (!exists) {
        throw Error("InvalidProject", cat("It imports '", written, "', which is not there."), "",
                    {file_.string(), node.line});
      }
      import_file(file);
    }
  }

  // <Otherwise> has no condition, and so holds.
  void read_choice(const XmlNode& choice) {
    for (const XmlNode& branch : choice.children) {
      if (holds(branch)) return read_children(branch);
    }
  }

  void add_item(const XmlNode& node) {
    MsBuildItem item{.type = node.name, .where = {file_.string(), node.line}};
    for (const auto& [name, value] : node.attributes) item.values[name] = expanded(value);
    for (const XmlNode& child : node.children) {
      if (holds(child)) item.values[child.name] = expanded(child.text);
    }
    project_.items.push_back(std::move(item));
  }

  [[nodiscard]] std::string expanded(std::string_view text) const {
    return expand_properties(trim(text), project_.properties);
  }

  [[nodiscard]] bool holds(const XmlNode& node) const try {
    const Path folder = node.name.starts_with("Import") ? file_.parent_path() : folder_;
    return condition_holds(node.attribute("Condition"), project_.properties, folder);
  } catch (const Error& error) {
    throw error.at({file_.string(), node.line});
  }

  Path folder_;
  Path file_;  // The one that is being read.
  MsBuildProject project_;
  std::vector<std::pair<XmlNode, Path>> item_groups_;
};

}  // namespace

std::string MsBuildItem::value(std::string_view name) const {
  const auto found = values.find(name);
  return found == values.end() ? "" : found->second;
}

std::string MsBuildProject::property(std::string_view name) const {
  const auto found = properties.find(name);
  if (found == properties.end()) return "";
  if (found->second.contains("$("))
    throw unsupported(cat("the MSBuild function or condition that sets ", name));
  return found->second;
}

MsBuildProject evaluate_msbuild(const Path& file, bool (*is_wanted)(std::string_view item_type)) {
  return Evaluator(file).finish(is_wanted);
}

}  // namespace weir::connectors
