#pragma once

#include <map>
#include <vector>

#include "connectors/projects/project.hpp"

namespace weir::connectors {

// Projects and how they refer to each other. Each is read once, by whatever path it is reached.
class ProjectSet {
public:
  const Project& read(const Path& file);

  // A project, then all those of the same database that it leads to, each once.
  std::vector<const Project*> with_parts(const Path& file);

  // Which of the projects that were found together to deploy: those that are no part of another.
  // Throws if they say that they are of different databases.
  std::vector<Path> outermost(const std::vector<Path>& files);

private:
  std::map<Path, Project> projects_;
};

// Whether it is for the project to say if a script runs: it is in its folder, or on its lists.
bool governs(const Project& project, const Path& script);

// The files that a deployment of the project alone would run, with those that they include.
std::vector<Path> files_run_by(const Project& project);

}  // namespace weir::connectors
