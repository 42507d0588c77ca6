#pragma once

#include <string>
#include <vector>

#include "connectors/databases/database.hpp"

namespace weir::connectors {

// Every .sqlproj below a folder, by name.
std::vector<Path> projects_under(const Path& folder);

// Every SQL file below a folder, by name, less those that a project there would never run.
std::vector<Path> scripts_under(const Path& folder);

// The scripts that make an embedded database. What they were when they ran is recorded beside it.
struct Init {
  // Runs them on a new database that is to become `file`.
  void run(Database& database, const Path& file) const;
  // How they differ from those that made `file`, a phrase each.
  [[nodiscard]] std::vector<std::string> changes(const Path& file) const;

  Path folder;                // What paths in messages and in the record are relative to.
  std::vector<Path> entries;  // Files, folders, patterns and projects.
  NameMap<std::string> variables;
  bool has_late_views = false;  // As late_views.hpp has them.
};

}  // namespace weir::connectors
