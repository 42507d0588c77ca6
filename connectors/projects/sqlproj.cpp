#include "connectors/projects/sqlproj.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/projects/msbuild.hpp"
#include "connectors/projects/windows_paths.hpp"
#include "core/encoding.hpp"

namespace weir::connectors {
namespace {

namespace fs = std::filesystem;

// A file, and the line that lists it: none if the SDK's own pattern does.
struct Listed {
  Path file;
  const MsBuildItem* item = nullptr;
};

bool is_reference(std::string_view type) {
  return is_one_of(type, "ProjectReference ArtifactReference");
}

bool is_wanted(std::string_view type) {
  return is_reference(type) ||
         is_one_of(type, "Build Content None PreDeploy PostDeploy SqlCmdVariable");
}

Error missing(const MsBuildItem& item, const Path& file, const Path& folder) {
  return {"InitScriptMissing",
          cat("The project lists '", file.lexically_proximate(folder).string(), "' as ", item.type,
              ", but there is no such file."),
          "", item.where};
}

class Lists {
public:
  Lists(const MsBuildProject& build, const Path& folder) : folder_(folder) {
    // MSBuild.Sdk.SqlProj calls Content what the others call Build.
    const bool builds_content = lower(build.sdk).contains("msbuild.sdk.sqlproj");
    const bool has_defaults = !build.sdk.empty() &&
                              !iequals(build.property("EnableDefaultItems"), "false") &&
                              !iequals(build.property("EnableDefaultSqlItems"), "false");
    if (has_defaults) {
      for (const Path& file : match_paths(folder, "**/*.sql")) lists_["Build"].push_back({file});
      remove("Build", matches("bin/**;obj/**;" + build.property("DefaultItemExcludes")));
      if (builds_content) remove("Build", matches("Pre-Deployment/**;Post-Deployment/**"));
    }

    for (const MsBuildItem& item : build.items) {
      if (is_reference(item.type) || iequals(item.type, "SqlCmdVariable")) continue;
      apply(item, builds_content && iequals(item.type, "Content") ? "Build" : item.type);
    }

    // What has another part to play is no object, though a pattern took it.
    remove("Build", matches("@(PreDeploy);@(PostDeploy)"));
    const std::vector<Path> aside = matches("@(None)");
    std::erase_if(lists_["Build"], [&](const Listed& listed) {
      return !listed.item && std::ranges::contains(aside, listed.file);
    });
  }

  const std::vector<Listed>& of(const std::string& type) { return lists_[type]; }

private:
  void apply(const MsBuildItem& item, const std::string& type) try {
    remove(type, matches(item.value("Remove")));

    const std::vector<Path> excluded = matches(item.value("Exclude"));
    for (const Path& file : matches(item.value("Include"))) {
      if (!std::ranges::contains(excluded, file)) lists_[type].push_back({file, &item});
    }
  } catch (const Error& error) {
    throw error.at(item.where);
  }

  void remove(const std::string& type, const std::vector<Path>& files) {
    const std::set<Path> unwanted(files.begin(), files.end());
    std::erase_if(lists_[type],
                  [&](const Listed& listed) { return unwanted.contains(listed.file); });
  }

  std::vector<Path> matches(std::string_view specification) {
    std::vector<Path> files;
    for (const std::string& part : split(specification, ";")) {
      const std::string_view written = trim(part);
      if (written.contains("$(") || written.contains("->"))
        throw unsupported(cat("the MSBuild expression '", written, "'"));

      if (written.starts_with("@(") && written.ends_with(')')) {
        for (const Listed& listed : of(std::string(written.substr(2, written.size() - 3))))
          files.push_back(listed.file);
      } else if (!written.empty()) {
        files.append_range(match_paths(folder_, percent_decode(written)));
      }
    }
    return files;
  }

  Path folder_;
  NameMap<std::vector<Listed>> lists_;
};

// A file's own settings, from its properties in Visual Studio.
std::string preamble_of(const MsBuildItem& item) {
  std::string preamble;
  if (iequals(item.value("AnsiNulls"), "Off")) preamble += "SET ANSI_NULLS OFF\nGO\n";
  if (iequals(item.value("QuotedIdentifier"), "Off")) preamble += "SET QUOTED_IDENTIFIER OFF\nGO\n";
  return preamble;
}

std::vector<ProjectScript> scripts_of(const std::vector<Listed>& list, Project& project) {
  std::vector<ProjectScript> scripts;
  for (const auto& [file, item] : list) {
    if (iends_with(file.string(), ".xsd")) continue;

    if (item && !fs::is_regular_file(file)) {
      project.faults.push_back(missing(*item, file, project.file.parent_path()));
    } else {
      scripts.push_back({.file = file, .preamble = item ? preamble_of(*item) : ""});
    }
  }
  return scripts;
}

void add_variable(const MsBuildItem& item, Project& project) {
  // Visual Studio's Value names a property of the developer's own .user file, and so is empty.
  std::string value = item.value("DefaultValue");
  if (value.empty()) value = item.value("Value");
  if (!value.empty()) project.variables[item.value("Include")] = percent_decode(value);
}

void add_reference(const MsBuildItem& item, Project& project) {
  const Path folder = project.file.parent_path();
  Path file = find_path(folder, percent_decode(item.value("Include")));
  if (!fs::exists(file) && !item.value("HintPath").empty())
    file = find_path(folder, percent_decode(item.value("HintPath")));

  // The rest are .NET projects and the system's databases.
  if (!is_project(file) || is_one_of(file.filename().string(), "master.dacpac msdb.dacpac")) return;

  const std::string variable = item.value("DatabaseSqlCmdVariable");
  if (!variable.empty()) project.variables.emplace(variable, file.stem().string());

  if (!variable.empty() || !item.value("DatabaseVariableLiteralValue").empty()) {
    project.other_databases.push_back(file);
  } else if (fs::is_regular_file(file)) {
    project.parts.push_back(file);
  } else {
    project.faults.push_back(missing(item, file, folder));
  }
}

}  // namespace

Project read_sqlproj(const Path& file) {
  const MsBuildProject build = evaluate_msbuild(file, is_wanted);
  Project project{.file = file,
                  .sources = build.files,
                  .collation = build.property("DefaultCollation"),
                  .tracks_changes = iequals(build.property("IsChangeTrackingOn"), "true")};

  Lists lists(build, file.parent_path());
  project.pre_deployment = scripts_of(lists.of("PreDeploy"), project);
  project.objects = scripts_of(lists.of("Build"), project);
  project.post_deployment = scripts_of(lists.of("PostDeploy"), project);
  for (const Listed& listed : lists.of("None")) project.left_aside.push_back(listed.file);

  for (const MsBuildItem& item : build.items) {
    if (item.value("Include").empty()) continue;
    if (iequals(item.type, "SqlCmdVariable")) add_variable(item, project);
    if (is_reference(item.type)) add_reference(item, project);
  }
  return project;
}

}  // namespace weir::connectors
