#include "connectors/projects/build_plan.hpp"

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

namespace weir::connectors {
namespace {

constexpr std::size_t settings_stage = 0;
constexpr std::size_t first_stage = 1;
constexpr std::size_t last_stage = std::numeric_limits<std::size_t>::max();

}  // namespace

BuildPlan::BuildPlan(NameMap<std::string> variables)
    : variables_(std::move(variables)), stage_(first_stage + 1) {}

void BuildPlan::add_script(const Path& file) {
  // With no project to say which are the deployment scripts, their names do.
  std::string name = lower(file.filename().string());
  std::erase_if(name, [](char c) { return !is_letter(c); });

  std::size_t stage = stage_;
  if (name.contains("postdeploy")) stage = last_stage;
  if (name.contains("predeploy")) stage = first_stage;
  add_step({file}, {.variables = variables_, .stage = stage});
}

void BuildPlan::add_deployment(const std::vector<const Project*>& projects) {
  const Project& main = *projects.front();
  if (!deployed_.insert(&main).second) return;

  SqlScript script{.variables = variables_, .project = main.file};
  for (const Project* project : projects) {
    if (!project->faults.empty()) throw Error(project->faults.front());
    for (const Path& source : project->sources) add_file(source);
    script.variables.insert(project->variables.begin(), project->variables.end());
  }
  add_settings(main);

  const auto add_deployment_scripts = [&](const std::vector<ProjectScript>& sources) {
    script.always_runs = true;
    for (const ProjectScript& source : sources) {
      script.stage = ++stage_;
      add_step(source, script);
    }
    script.always_runs = false;
  };
  add_deployment_scripts(main.pre_deployment);

  // As with SqlPackage's IncludeCompositeObjects, a part gives its objects and nothing else.
  script.stage = ++stage_;
  for (const Project* project : projects | std::views::reverse) {
    if (!built_.insert(project).second) continue;
    for (const ProjectScript& source : project->objects) add_step(source, script);
  }

  add_deployment_scripts(main.post_deployment);
  ++stage_;
}

// A collation holds only for what is made after it, so the first that is named comes before all.
void BuildPlan::add_settings(const Project& project) {
  const auto add = [&](const std::string& setting) {
    add_step({project.file, "ALTER DATABASE CURRENT " + setting},
             {.stage = settings_stage, .project = project.file});
  };
  if (!project.collation.empty() && !std::exchange(has_collation_, true))
    add("COLLATE " + project.collation);
  if (project.tracks_changes && !std::exchange(tracks_changes_, true))
    add("SET CHANGE_TRACKING = ON");
}

void BuildPlan::add_step(const ProjectScript& source, const SqlScript& script) {
  if (!source.text) {
    if (!taken_.insert(source.file).second) return;
    files_.push_back(source.file);
  }
  steps_.push_back({source, script});
}

void BuildPlan::add_file(const Path& file) {
  if (!std::ranges::contains(files_, file)) files_.push_back(file);
}

std::vector<SqlScript> BuildPlan::read_scripts() const {
  std::vector<SqlScript> scripts;
  for (const auto& [source, settings] : steps_) {
    SqlScript& script = scripts.emplace_back(settings);
    script.file = source.file;
    try {
      script.text = source.preamble + (source.text ? *source.text : read_text_file(source.file));
    } catch (const Error& error) {
      throw error.at({source.file.string()});
    }
  }
  return scripts;
}

}  // namespace weir::connectors
