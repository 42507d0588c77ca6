#include "connectors/projects/project_set.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include "connectors/projects/windows_paths.hpp"

namespace weir::connectors {
namespace {

namespace fs = std::filesystem;

// Goes by the look of each line, since the variables that sqlcmd would need may not be known.
void add_with_includes(const Path& file, std::vector<Path>& files) {
  if (std::ranges::contains(files, file) || !fs::is_regular_file(file)) return;
  files.push_back(file);

  for (const std::string& line : split(read_text_file(file), "\n")) {
    const std::string_view command = trim(line);
    if (!istarts_with(command, ":r ") && !istarts_with(command, ":r\t")) continue;

    const std::string_view written = trim(command.substr(2, command.find(" --") - 2));
    add_with_includes(find_path(file.parent_path(), replace_all(written, "\"", "")), files);
  }
}

void check_same_database(const Project& project, const std::vector<Path>& files) {
  for (const Path& other : project.other_databases) {
    if (!std::ranges::contains(files, other)) continue;

    throw Error("InvalidProject",
                cat("It refers to ", other.filename().string(),
                    " as another database, but one entry of init takes them both."),
                "name the .sqlproj of this database under init", {project.file.string()});
  }
}

}  // namespace

const Project& ProjectSet::read(const Path& file) {
  const Path key = fs::weakly_canonical(file);
  if (const auto known = projects_.find(key); known != projects_.end()) return known->second;
  return projects_.emplace(key, read_project(file)).first->second;
}

std::vector<const Project*> ProjectSet::with_parts(const Path& file) {
  std::vector<const Project*> found = {&read(file)};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const Path& part : found[next]->parts) {
      const Project* project = &read(part);
      if (!std::ranges::contains(found, project)) found.push_back(project);
    }
  }
  return found;
}

std::vector<Path> ProjectSet::outermost(const std::vector<Path>& files) {
  const auto leads_to = [&](const Path& from, const Path& to) {
    return std::ranges::contains(with_parts(from), &read(to));
  };

  std::vector<Path> chosen;
  for (const Path& file : files) {
    check_same_database(read(file), files);

    // In a circle, none is further out than the rest.
    const auto is_further_out = [&](const Path& other) {
      return leads_to(other, file) && !leads_to(file, other);
    };
    if (std::ranges::none_of(files, is_further_out)) chosen.push_back(file);
  }
  return chosen;
}

bool governs(const Project& project, const Path& script) {
  const auto is_in = [&](const std::vector<ProjectScript>& scripts) {
    return std::ranges::contains(scripts, script, &ProjectScript::file);
  };
  return is_below(script, project.file.parent_path()) ||
         std::ranges::contains(project.left_aside, script) || is_in(project.objects) ||
         is_in(project.pre_deployment) || is_in(project.post_deployment);
}

std::vector<Path> files_run_by(const Project& project) {
  std::vector<Path> files;
  for (const ProjectScript& script : project.pre_deployment) add_with_includes(script.file, files);
  for (const ProjectScript& script : project.post_deployment) add_with_includes(script.file, files);
  for (const ProjectScript& script : project.objects) files.push_back(script.file);
  return files;
}

}  // namespace weir::connectors
