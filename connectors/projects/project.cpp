#include "connectors/projects/project.hpp"

#include <algorithm>

#include "connectors/projects/dacpac.hpp"
#include "connectors/projects/sqlproj.hpp"

namespace weir::connectors {

bool is_project(const Path& file) {
  return iends_with(file.string(), ".sqlproj") || iends_with(file.string(), ".dacpac");
}

void check_collation(const std::string& name) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  if (!std::ranges::all_of(name, is_plain))
    throw Error("InvalidProject", cat(sample_of(name), " is not the name of a collation."));
}

Project read_project(const Path& file) try {
  Project project = iends_with(file.string(), ".dacpac") ? read_dacpac(file) : read_sqlproj(file);
  check_collation(project.collation);
  return project;
} catch (const Error& error) {
  throw error.at({file.string()});
}

}  // namespace weir::connectors
