#include "connectors/databases/init.hpp"

#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <set>
#include <span>
#include <utility>

#include "connectors/databases/late_views.hpp"
#include "connectors/projects/build_plan.hpp"
#include "connectors/projects/windows_paths.hpp"
#include "connectors/stores/store.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"
#include "core/terms.hpp"

namespace weir::connectors {
namespace {

namespace fs = std::filesystem;

// Hidden files and a project's build output are passed over.
void find_scripts(const Path& base, std::span<const Path> pattern, std::vector<Path>& found) {
  if (pattern.empty()) {
    const std::array<Path, 2> all = {"**", "*.sql"};
    if (fs::is_directory(base)) find_scripts(base, all, found);
    if (fs::is_regular_file(base)) found.push_back(base);
    return;
  }
  const std::string part = pattern[0].string();
  if (part.find_first_of("*?") == part.npos)
    return find_scripts(base / part, pattern.subspan(1), found);
  if (part == "**") find_scripts(base, pattern.subspan(1), found);
  if (!fs::is_directory(base) || (part == "**" && pattern.size() == 1)) return;
  for (const fs::directory_entry& entry :
       fs::directory_iterator(base, fs::directory_options::skip_permission_denied)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.') || (entry.is_directory() && is_one_of(name, "bin obj node_modules")))
      continue;
    if (part == "**") {
      if (entry.is_directory() && !entry.is_symlink()) find_scripts(entry.path(), pattern, found);
    } else if (::fnmatch(part.c_str(), name.c_str(), FNM_CASEFOLD) == 0 &&
               (entry.is_directory() || iends_with(name, ".sql") || part.contains('.'))) {
      find_scripts(entry.path(), pattern.subspan(1), found);
    }
  }
}

std::vector<Path> find_in_order(const Path& base, std::span<const Path> pattern) {
  std::vector<Path> found;
  find_scripts(base, pattern, found);
  std::ranges::sort(found, is_path_before);
  return found;
}

// The scripts and projects that an entry stands for.
std::vector<Path> files_of(const Path& entry, const Init& init) {
  const Path whole =
      fs::absolute(fs::exists(entry) ? entry : Path(replace_all(entry.string(), "\\", "/")))
          .lexically_normal();
  const Path relative = whole.relative_path();
  std::vector<Path> found =
      find_in_order(whole.root_path(), std::vector<Path>(relative.begin(), relative.end()));
  if (fs::is_directory(whole)) found.append_range(projects_under(whole));

  if (found.empty()) {
    throw Error(
        "InitScriptMissing",
        cat("There is no SQL file at '", entry.lexically_proximate(init.folder).string(), "'."),
        cat("init: takes files, folders, projects and patterns such as sql/**/*.sql, relative to ",
            term::configuration));
  }
  for (Path& file : found) file = file.lexically_normal();
  return found;
}

BuildPlan plan_of(const Init& init) {
  BuildPlan plan(init.variables);
  ProjectSet known;
  for (const Path& entry : init.entries) {
    std::vector<Path> scripts;
    std::vector<Path> projects;
    for (const Path& file : files_of(entry, init))
      (is_project(file) ? projects : scripts).push_back(file);

    for (const Path& project : known.outermost(projects))
      plan.add_deployment(known.with_parts(project));

    for (const Path& script : scripts) {
      const auto decides = [&](const Path& project) {
        return governs(known.read(project), script);
      };
      if (std::ranges::none_of(projects, decides)) plan.add_script(script);
    }
  }
  return plan;
}

Path record_of(const Path& file) {
  return file.parent_path() / cat(".", file.filename().string(), ".init");
}

std::string shown(const Init& init, const Path& file) {
  return file.lexically_proximate(fs::absolute(init.folder)).string();
}

// The same whichever line ends git gave the file.
std::string fingerprint(const Path& file) {
  if (iends_with(file.string(), ".dacpac"))
    return sha256_hex(read_all(*read_file(File(file, O_RDONLY)), fs::file_size(file)));
  return sha256_hex(replace_all(read_text_file(file), "\r", ""));
}

std::string fingerprint(const NameMap<std::string>& variables) {
  Object values;
  for (const auto& [name, value] : variables) values.add(name, value);
  return sha256_hex(to_json(values));
}

}  // namespace

std::vector<Path> projects_under(const Path& folder) {
  const std::array<Path, 2> pattern = {"**", "*.sqlproj"};
  std::vector<Path> found = find_in_order(folder, pattern);

  // A folder with such a name gives its scripts.
  std::erase_if(found, [](const Path& file) { return !is_project(file); });
  return found;
}

std::vector<Path> scripts_under(const Path& folder) {
  const auto in_full = [](const Path& file) { return fs::absolute(file).lexically_normal(); };

  std::vector<Project> projects;
  std::set<Path> run;
  for (const Path& file : projects_under(folder)) {
    try {
      Project project = read_project(in_full(file));
      run.insert_range(files_run_by(project));
      projects.push_back(std::move(project));
    } catch (const Error&) {
      continue;  // What cannot be read excludes nothing. It is for `init` to say what is wrong.
    }
  }

  std::vector<Path> found = find_in_order(folder, {});
  std::erase_if(found, [&](const Path& script) {
    const Path file = in_full(script);
    const auto decides = [&](const Project& project) { return governs(project, file); };
    return !run.contains(file) && std::ranges::any_of(projects, decides);
  });
  return found;
}

void Init::run(Database& database, const Path& file) const {
  Object fingerprints;
  try {
    const BuildPlan plan = plan_of(*this);
    std::vector<SqlScript> scripts = plan.read_scripts();
    if (has_late_views) set_late_views_aside(scripts, file);
    for (const Path& source : plan.files())
      fingerprints.set(shown(*this, source), fingerprint(source));

    Object others;
    for (const Path& script : database.initialise(scripts))
      others.set(shown(*this, script), fingerprint(script));
    database.settle();
    const Value record = Object{
        {"scripts", fingerprints}, {"included", others}, {"variables", fingerprint(variables)}};
    if (!plan.files().empty() || fs::exists(record_of(file)))
      File(record_of(file), O_WRONLY | O_CREAT | O_TRUNC).write(to_json(record));
  } catch (Error& error) {
    if (!error.where.file.empty()) error.where.file = shown(*this, error.where.file);
    throw;
  }
}

std::vector<std::string> Init::changes(const Path& file) const try {
  if (entries.empty()) return {};
  if (!fs::exists(record_of(file))) return {"it was not made from them"};
  const Value record = parse_json(read_text_file(record_of(file)));
  std::vector<std::string> phrases;
  std::vector<std::string> names;
  const BuildPlan plan = plan_of(*this);
  for (const Path& script : plan.files()) {
    if (!record["scripts"].object().find_exact(names.emplace_back(shown(*this, script))))
      phrases.push_back(names.back() + " is new");
  }
  for (const char* group : {"scripts", "included"}) {
    for (const auto& [name, before] : record[group].object()) {
      const bool listed = std::ranges::contains(names, name);
      const bool included = std::strcmp(group, "included") == 0;
      if (included && listed) continue;
      if (!listed && !(included && fs::exists(folder / name))) {
        phrases.push_back(name + " is gone");
      } else if (fingerprint(folder / name) != before.string()) {
        phrases.push_back(name + " has changed");
      }
    }
  }
  if (record["variables"].string() != fingerprint(variables))
    phrases.emplace_back("its variables have changed");
  return phrases;
} catch (const Error& error) {
  return {error.message.substr(0, error.message.find_last_not_of('.') + 1)};
}

}  // namespace weir::connectors
