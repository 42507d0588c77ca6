#include "authoring/init_scripts.hpp"

#include <algorithm>

#include "authoring/testing/sandbox.hpp"
#include "connectors/databases/init.hpp"
#include "datasets/sql.hpp"

namespace weir::authoring {
namespace {

namespace fs = std::filesystem;

constexpr Ticks longest_trial = 30 * ticks_per_second;

// Those that are used, and all that they name in turn.
std::vector<const ScriptedObject*> objects_needed(const SchemaScripts& scripts,
                                                  const std::vector<std::string>& used) {
  std::vector<const ScriptedObject*> needed;
  const auto add = [&](const ScriptedObject* object) {
    if (!std::ranges::contains(needed, object)) needed.push_back(object);
  };
  for (const std::string& name : used) {
    const auto found = scripts.find(datasets::parse_table_name("", name));
    if (!found.empty()) add(found[0]);
  }

  for (std::size_t next = 0; next < needed.size();) {
    const ScriptedObject& object = *needed[next++];
    std::ranges::for_each(scripts.named_in(object.definition + join(object.changes, "\n")), add);
    for (const ScriptedObject& schema : scripts.all()) {
      if (schema.kind == "SCHEMA" && iequals(schema.name.table, object.name.schema)) add(&schema);
    }
  }
  return needed;
}

std::vector<Path> files_of(const SchemaScripts& scripts, const std::vector<std::string>& used,
                           bool takes_all) {
  std::set<Path> wanted;
  const auto add = [&](const ScriptedObject& object) {
    wanted.insert(object.file);
    wanted.insert_range(object.other_files);
  };
  for (const ScriptedObject* object : objects_needed(scripts, used)) add(*object);
  for (const ScriptedObject& object : scripts.all()) {
    if (takes_all && !object.kind.empty()) add(object);
  }

  std::vector<Path> in_order = connectors::scripts_under(scripts.root());
  std::erase_if(in_order, [&](const Path& file) { return !wanted.contains(file); });
  return in_order;
}

// Nothing if they build.
std::optional<Error> try_building(const Path& folder, const std::vector<Path>& files) try {
  const TemporaryFolder scratch;
  const Path file = scratch.path / "trial.db";
  sqlite::create_database(file, {}, [&](const Path& draft) {
    connectors::Init{folder, files}.run(*connectors::open_tsql({draft, "trial"}, true), file);
  });
  return std::nullopt;
} catch (const Error& error) {
  return error;
}

// A folder stands for its scripts, if they are all there.
std::vector<Path> in_brief(const std::vector<Path>& files, const Path& root, bool takes_projects) {
  const auto is_whole = [&](const Path& folder) {
    if (!takes_projects && !connectors::projects_under(folder).empty()) return false;
    return std::ranges::all_of(connectors::scripts_under(folder), [&](const Path& file) {
      return std::ranges::contains(files, file);
    });
  };

  std::vector<Path> entries;
  std::map<Path, bool> known;
  for (Path entry : files) {
    while (entry.parent_path() != root) {
      const auto [parent, is_new] = known.try_emplace(entry.parent_path());
      if (is_new) parent->second = is_whole(parent->first);
      if (!parent->second) break;
      entry = parent->first;
    }
    if (!std::ranges::contains(entries, entry)) entries.push_back(entry);
  }
  return entries;
}

}  // namespace

InitScripts choose_init_scripts(const SchemaScripts& scripts, const Path& folder,
                                const std::vector<std::string>& used, bool takes_all) {
  InitScripts chosen;
  const Path base = fs::weakly_canonical(fs::absolute(folder));
  std::vector<Path> files = files_of(scripts, used, takes_all);

  for (const Ticks deadline = monotonic_now() + longest_trial; !files.empty();) {
    const std::optional<Error> fault = try_building(base, files);
    if (!fault) break;

    const std::string reason =
        cat(fault->where.text(), ": ", abbreviate(split(fault->message, "\n")[0], 120));
    chosen.left_out.push_back(reason);
    if (std::erase(files, (base / fault->where.file).lexically_normal()) == 0 ||
        monotonic_now() > deadline) {
      chosen.left_out.push_back("and the rest of the scripts under " +
                                scripts.root().lexically_proximate(base).string());
      files.clear();
    }
  }

  // A folder with a project in it is built by that project, which is not what was tried.
  std::vector<Path> entries = in_brief(files, scripts.root(), true);
  const auto holds_project = [](const Path& entry) {
    return !connectors::projects_under(entry).empty();
  };
  if (std::ranges::any_of(entries, holds_project) && try_building(base, entries))
    entries = in_brief(files, scripts.root(), false);

  for (const Path& entry : entries)
    chosen.entries.push_back(entry.lexically_proximate(base).string());
  return chosen;
}

}  // namespace weir::authoring
