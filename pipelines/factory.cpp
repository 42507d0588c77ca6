#include "pipelines/factory.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <functional>

#include "core/unicode.hpp"
#include "pipelines/arm_template.hpp"
#include "pipelines/document.hpp"
#include "pipelines/fabric/loader.hpp"

namespace weir::pipelines {
namespace {

namespace fs = std::filesystem;

// Takes `linkedService`, `LinkedService` and `linked_services` alike.
std::optional<Kind> kind_of_folder(const Path& folder) {
  std::string name = lower(folder.filename().string());
  std::erase_if(name, [](char c) { return c == '_' || c == '-' || c == ' '; });
  for (const Kind kind : all_kinds) {
    const std::string singular = replace_all(kind_name(kind), " ", "");
    if (name == singular || name == singular + "s")
      return fabric::is_item(folder) ? std::nullopt : std::optional(kind);
  }
  return std::nullopt;
}

// Sorted, and without hidden entries. A folder that cannot be listed has none.
std::vector<Path> entries_of(const Path& folder) {
  std::vector<Path> entries;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry.path());
  }
  std::ranges::sort(entries);
  return entries;
}

bool is_real_folder(const Path& path) { return fs::is_directory(fs::symlink_status(path)); }

bool is_definition_file(const Path& path) {
  return is_one_of(path.extension().string(), ".json .yaml .yml") && fs::is_regular_file(path);
}

Definition read_definition(const Path& root, const Path& path, Kind kind) {
  Definition definition{path.stem().string(), path.lexically_relative(root).string()};
  try {
    const Value json = read_document(path);
    if (!json["name"].string().empty()) definition.name = json["name"].string();
    const Value& properties = json.object().find("properties") ? json["properties"] : json;
    if (!properties.is_object() && !(kind == Kind::Factory && json.is_object())) {
      throw Error("InvalidDefinition",
                  cat("A ", kind_name(kind), " must be an object with 'name' and 'properties'."),
                  {}, {.line = std::max(properties.line(), 1U)});
    }
    definition.properties = properties;
  } catch (const Error& error) {
    definition.properties = std::unexpected(error.at({definition.file}));
  }
  return definition;
}

void read_folder(const Path& root, const Path& folder, Kind kind, std::vector<Definition>& into) {
  for (const Path& entry : entries_of(folder)) {
    if (is_real_folder(entry) && !fabric::is_item(entry)) read_folder(root, entry, kind, into);
    if (is_definition_file(entry)) into.push_back(read_definition(root, entry, kind));
  }
}

void add_stamp(const Path& file, std::string& into) {
  struct stat found{};
  if (::stat(file.c_str(), &found) != 0 || S_ISDIR(found.st_mode)) return;
  into += cat(file.filename().string(), " ", found.st_size, " ", found.st_ctim.tv_sec, ".",
              found.st_ctim.tv_nsec, "\n");
}

void add_stamps(const Path& folder, std::string& into, bool descends) {
  for (const Path& entry : entries_of(folder)) {
    if (descends && is_real_folder(entry)) add_stamps(entry, into, true);
    add_stamp(entry, into);
  }
}

// Repositories have many a folder named factory or pipelines; ours hold definitions.
bool has_definitions(const Path& folder) {
  return std::ranges::any_of(entries_of(folder), [](const Path& entry) {
    const auto kind = kind_of_folder(entry);
    if (!kind || *kind == Kind::Factory || !fs::is_directory(entry)) return false;
    const std::vector<Path> inside = entries_of(entry);
    return std::ranges::none_of(inside, fabric::is_item) &&
           (entry.filename() == "pipeline" || std::ranges::any_of(inside, is_definition_file));
  });
}

// Items may lie anywhere. A factory's folder is spared most of that search, unless it has some.
fabric::Items items_in(const Path& folder) {
  const bool is_only_factory = has_definitions(folder) && fabric::Items(folder, 1).all().empty();
  return is_only_factory ? fabric::Items() : fabric::Items(folder);
}

using Matches = std::vector<const Definition*>;

// Keeps those that pass the test, if any does.
template <class Test>
void prefer(Matches& matches, Test test) {
  if (std::ranges::any_of(matches, test)) std::erase_if(matches, std::not_fn(test));
}

Matches named(const std::vector<Definition>& definitions, std::string_view name) {
  const std::string wanted = unicode_lower(name);
  const bool is_plain = std::ranges::all_of(name, is_ascii);
  Matches matches;
  for (const Definition& definition : definitions) {
    if (is_plain ? iequals(definition.name, wanted) : unicode_lower(definition.name) == wanted)
      matches.push_back(&definition);
  }
  if (matches.size() < 2) return matches;
  prefer(matches, [&](const Definition* match) { return match->name == name; });
  prefer(matches, [](const Definition* match) { return Path(match->file).stem() == match->name; });
  return matches;
}

std::string hint_for_missing(const std::vector<Definition>& definitions, std::string_view name) {
  for (const Definition& definition : definitions) {
    if (iequals(Path(definition.file).stem().string(), name)) {
      return cat(definition.file, " gives its name as '", definition.name, "'");
    }
  }
  const std::vector<std::string> names = names_of(definitions);
  const auto broken = std::ranges::find_if(definitions, [](auto& d) { return !d.properties; });
  if (broken != definitions.end() && did_you_mean(name, names).empty()) {
    return "it may be the one in " + broken->properties.error().located_message();
  }
  return suggest(name, names);
}

void collect_factories(const Path& folder, int depth, std::vector<std::string>& found) {
  if (is_factory(folder)) return found.push_back(folder.string());
  if (depth == 0 || folder.filename() == "node_modules" || fabric::is_item(folder)) return;
  for (const Path& entry : entries_of(folder)) {
    if (is_real_folder(entry)) collect_factories(entry, depth - 1, found);
  }
}

}  // namespace

std::string_view kind_name(Kind kind) {
  static constexpr std::array names = {"pipeline", "dataset",   "linked service",
                                       "trigger",  "data flow", "factory"};
  return names[static_cast<std::size_t>(kind)];
}

Path factory_root(const Path& source) {
  return fs::is_regular_file(source) ? fs::absolute(source).parent_path() : source;
}

Factory::Factory(const Path& source) : root_(factory_root(source)) {
  if (root_ == source) {
    for (const Path& folder : entries_of(root_)) {
      const auto kind = kind_of_folder(folder);
      if (kind) read_folder(root_, folder, *kind, definitions_[static_cast<std::size_t>(*kind)]);
    }
  }
  if (root_ == source) items_ = items_in(root_);

  if (!items_.all().empty()) {
    // A workspace's folder of that name holds no definitions.
    if (!has_definitions(root_)) definitions_ = {};
  } else if (root_ != source) {
    template_ = source;
  } else if (all(Kind::Pipeline).empty() && all(Kind::Dataset).empty()) {
    template_ = template_in(root_).value_or("");
  }
  for (auto& [kind, definition] :
       template_.empty() ? fabric::read_workspace(items_) : read_template(template_))
    definitions_[static_cast<std::size_t>(kind)].push_back(std::move(definition));
}

Factory::Factory(Path root, const Value& sources) : root_(std::move(root)) {
  for (const Kind kind : all_kinds) {
    for (const auto& [name, properties] : sources[kind_name(kind)].object())
      definitions_[static_cast<std::size_t>(kind)].push_back(
          {name, cat("the stored ", kind_name(kind), " ", name), properties});
  }
}

std::string fingerprint(const Path& source) {
  std::string text;
  if (fs::is_regular_file(source)) add_stamps(factory_root(source), text, false);
  for (const Path& folder : entries_of(source)) {
    if (kind_of_folder(folder)) add_stamps(folder, text, true);
  }

  for (const fabric::Items items = items_in(source); const fabric::Item& item : items.all()) {
    if (!is_one_of(item.type, "DataPipeline CopyJob VariableLibrary Lakehouse Notebook")) continue;
    text += cat(item.folder.string(), item.name, item.logical_id);
    add_stamps(source / item.folder, text, true);
    add_stamp(source / item.folder / ".schedules", text);
  }
  return text;
}

const std::vector<Definition>& Factory::all(Kind kind) const {
  return definitions_[static_cast<std::size_t>(kind)];
}

void Factory::put(Kind kind, Definition definition) {
  std::vector<Definition>& all = definitions_[static_cast<std::size_t>(kind)];
  std::erase_if(all, [&](const Definition& old) { return iequals(old.name, definition.name); });
  all.push_back(std::move(definition));
}

const Definition* Factory::settings() const {
  const auto& files = all(Kind::Factory);
  const auto with_globals = std::ranges::find_if(files, [](const Definition& file) {
    return !file.properties || (*file.properties)["globalParameters"].is_object();
  });
  if (with_globals != files.end()) return &*with_globals;
  return files.empty() ? nullptr : files.data();
}

std::string Factory::name() const {
  return settings() ? settings()->name : fs::weakly_canonical(root_).filename().string();
}

bool Factory::has(Kind kind, std::string_view name) const {
  return !named(all(kind), name).empty();
}

const Definition& Factory::find(Kind kind, std::string_view name, const Location& referrer) const {
  const Matches matches = named(all(kind), name);
  if (matches.empty()) {
    throw Error("DefinitionNotFound", cat("No ", kind_name(kind), " is named '", name, "'."),
                hint_for_missing(all(kind), name), referrer);
  }
  const Definition& first = *matches.front();
  if (!first.properties) throw Error(first.properties.error());
  for (const Definition* other : matches) {
    if (other == &first || (other->properties && *other->properties == *first.properties)) continue;
    throw Error("AmbiguousDefinition",
                cat("Both ", first.file, " and ", other->file, " define the ", kind_name(kind),
                    " '", name, "'."),
                "remove or rename one of them", referrer);
  }
  return first;
}

bool is_factory(const Path& folder) {
  std::error_code unreadable;
  return fs::exists(folder / "weir.yaml", unreadable) || has_definitions(folder);
}

std::optional<Path> enclosing_factory(const Path& folder) {
  for (Path at = fs::absolute(folder);; at = at.parent_path()) {
    if (is_factory(at)) return at;
    std::error_code unreadable;
    if (fs::exists(at / ".git", unreadable) && fabric::is_item(fs::absolute(folder))) return at;
    if (at == at.parent_path()) return std::nullopt;
  }
}

Path factory_within(const Path& folder) {
  if (fs::is_regular_file(folder) || is_factory(folder) || template_in(folder)) return folder;
  if (!fs::is_directory(folder)) {
    throw Error("FactoryNotFound", cat("There is no folder '", folder.string(), "'."));
  }
  std::vector<std::string> found;
  collect_factories(folder, 4, found);

  // Nothing marks a workspace's root. Its items may refer to those of any other.
  if (const fabric::Items items(folder); !items.all().empty()) {
    const auto holds_all = [&](const std::string& inner) {
      return fabric::Items(inner).all().size() == items.all().size();
    };
    const auto configured = std::ranges::find_if(found, holds_all);
    if (configured != found.end()) return *configured;
    if (found.size() != 1 || !has_definitions(found[0])) return folder;
  }
  if (found.size() == 1) return found[0];
  throw Error("FactoryNotFound",
              cat("'", folder.string(), "' holds ",
                  found.empty() ? "no factory" : "several factories", "."),
              found.empty() ? "pass -C with the folder that holds pipeline/, or Fabric's items"
                            : "pass -C with one of " + abbreviate(join(found, ", "), 400));
}

}  // namespace weir::pipelines
