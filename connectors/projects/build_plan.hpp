#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "connectors/databases/database.hpp"
#include "connectors/projects/project_set.hpp"

namespace weir::connectors {

// Puts plain scripts and projects in the order in which they make a database. No file is run twice.
class BuildPlan {
public:
  // These variables win over a project's defaults.
  explicit BuildPlan(NameMap<std::string> variables);

  void add_script(const Path& file);
  // A project and its parts, as ProjectSet::with_parts gives them.
  void add_deployment(const std::vector<const Project*>& projects);

  // The scripts and project files that it is made from.
  [[nodiscard]] const std::vector<Path>& files() const { return files_; }
  [[nodiscard]] std::vector<SqlScript> read_scripts() const;

private:
  struct Step {
    ProjectScript source;
    SqlScript script;  // All but its text and file.
  };

  void add_settings(const Project& project);
  void add_step(const ProjectScript& source, const SqlScript& script);
  void add_file(const Path& file);

  NameMap<std::string> variables_;
  std::vector<Step> steps_;
  std::vector<Path> files_;
  std::set<Path> taken_;
  std::set<const Project*> built_;
  std::set<const Project*> deployed_;
  std::size_t stage_;
  bool has_collation_ = false;
  bool tracks_changes_ = false;
};

}  // namespace weir::connectors
