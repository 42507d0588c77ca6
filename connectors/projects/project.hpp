#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace weir::connectors {

struct ProjectScript {
  Path file;                        // For a part of a dacpac, only what messages call it.
  std::optional<std::string> text;  // Present for a part of a dacpac.
  std::string preamble;             // Batches that run before it.
};

// What a .sqlproj or a .dacpac says of a database.
struct Project {
  Path file;
  std::vector<Path> sources;  // Itself and what it imports.

  std::string collation;  // Empty if it names none.
  bool tracks_changes = false;
  NameMap<std::string> variables;  // Those that have a default.

  std::vector<ProjectScript> pre_deployment;
  std::vector<ProjectScript> objects;
  std::vector<ProjectScript> post_deployment;
  std::vector<Path> left_aside;  // Listed, but not for building.

  std::vector<Path> parts;            // Projects and dacpacs that are of the same database.
  std::vector<Path> other_databases;  // Those that are not.

  // Files that it needs and that are not there. They matter only once it is built.
  std::vector<Error> faults;
};

// By its name.
bool is_project(const Path& file);

// Throws unless it is a plain word, since T-SQL has no way to quote a collation.
void check_collation(const std::string& name);

// `file` is absolute. Errors point at it.
Project read_project(const Path& file);

}  // namespace weir::connectors
