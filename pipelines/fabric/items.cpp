#include "pipelines/fabric/items.hpp"

#include <unistd.h>

#include <algorithm>
#include <functional>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir::pipelines::fabric {
namespace {

namespace fs = std::filesystem;

// Names are unique only within a type. These types meet under one name in weir, where the earlier
// keeps its own.
constexpr std::string_view name_groups[] = {"DataPipeline CopyJob Notebook", store_types};

bool is_there(const Path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

// A copy of a repository may have lost its hidden files, so the folder's name counts too.
std::string type_by_name(const Path& folder) {
  const std::string ending = folder.extension().string();
  const std::vector<std::string> known =
      split(cat(name_groups[0], " ", store_types, " VariableLibrary"), " ");
  return ending.size() > 1 && std::ranges::contains(known, ending.substr(1)) ? ending.substr(1)
                                                                             : "";
}

Value read_if_sound(const Path& file) try {
  return is_there(file) ? parse_json(read_text_file(file)) : Value();
} catch (const Error&) {
  return {};
}

Item read_item(const Path& root, const Path& folder) {
  const Value platform = read_if_sound(folder / ".platform");
  const bool is_old = platform.is_null();
  const Value about = is_old ? read_if_sound(folder / "item.metadata.json") : platform["metadata"];
  const Value config = is_old ? read_if_sound(folder / "item.config.json") : platform["config"];

  Item item{.type = about["type"].string(),
            .display_name = about["displayName"].string(),
            .logical_id = lower(config["logicalId"].string()),
            .folder = folder.lexically_relative(root)};
  if (item.type.empty()) item.type = type_by_name(folder);
  if (item.display_name.empty()) item.display_name = folder.stem().string();
  if (item.logical_id == zero_id || item.logical_id.size() != zero_id.size())
    item.logical_id.clear();
  item.name = item.display_name;
  return item;
}

std::ptrdiff_t shared_start(const Path& a, const Path& b) {
  return std::distance(a.begin(), std::ranges::mismatch(a, b).in1);
}

}  // namespace

bool is_item(const Path& folder) {
  return is_there(folder / ".platform") || is_there(folder / "item.metadata.json") ||
         !type_by_name(folder).empty();
}

// Fabric makes an item's id in git from its own, by reversing the order of the groups.
std::string Item::object_id() const {
  const std::string& id = logical_id;
  if (id.empty()) return display_name;
  return cat(id.substr(28), "-", id.substr(24, 4), "-", id.substr(19, 4), "-", id.substr(14, 4),
             "-", id.substr(9, 4), id.substr(0, 8));
}

Items::Items(Path root, int depth) : root_(std::move(root)) {
  scan(root_, depth);
  std::ranges::sort(items_, {}, &Item::folder);
  tell_namesakes_apart();
}

void Items::scan(const Path& folder, int depth) {
  // A lakehouse's data may be vast.
  const bool is_data = fs::is_directory(folder / "Tables") && !is_there(folder / "weir.yaml");
  if (depth < 0 || (is_data && folder != root_)) return;

  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string name = entry.path().filename().string();
    if (!entry.is_directory(unreadable) || entry.is_symlink() || name.starts_with('.') ||
        is_one_of(name, "node_modules site-packages _delta_log"))
      continue;
    if (is_item(entry.path())) {
      items_.push_back(read_item(root_, entry.path()));
    } else if (::access(entry.path().c_str(), R_OK | X_OK) == 0) {
      scan(entry.path(), depth - 1);
    }
  }
}

void Items::tell_namesakes_apart() {
  NameMap<std::vector<const Item*>> by_name;
  for (const Item& item : items_) by_name[item.display_name].push_back(&item);

  for (Item& item : items_) {
    const auto* group = std::ranges::find_if(
        name_groups, [&](std::string_view types) { return is_one_of(item.type, types); });
    if (group == std::end(name_groups)) continue;

    bool has_twin = false;
    bool has_twin_beside = false;
    bool gives_way = false;
    for (const Item* other : by_name[item.display_name]) {
      if (other == &item || !is_one_of(other->type, *group)) continue;
      const bool is_twin = other->type == item.type;
      has_twin |= is_twin;
      has_twin_beside |= is_twin && other->folder.parent_path() == item.folder.parent_path();
      gives_way |= group->find(other->type) < group->find(item.type);
    }

    std::vector<std::string> notes;
    const Path place = has_twin_beside ? item.folder : item.folder.parent_path();
    if (has_twin && !place.empty()) notes.push_back(replace_all(place.string(), "/", " "));
    if (gives_way) notes.push_back(item.type);
    if (!notes.empty()) item.name += cat(" (", join(notes, " "), ")");
  }
}

const Item* Items::resolve(std::string_view types, std::string_view id, std::string_view name,
                           const Path& from) const {
  const std::function<bool(const Item&)> steps[] = {
      [&](const Item& item) { return !id.empty() && iequals(item.logical_id, id); },
      // A SQL database also goes by its name, a hyphen and its id.
      [&](const Item& item) {
        return !item.logical_id.empty() && iends_with(id, item.object_id());
      },
      [&](const Item& item) { return iequals(item.display_name, id); },
      [&](const Item& item) { return iequals(item.display_name, name); }};

  for (const auto& matches : steps) {
    const Item* nearest = nullptr;
    for (const Item& item : items_) {
      if (is_one_of(item.type, types) && matches(item) &&
          (!nearest || shared_start(item.folder, from) > shared_start(nearest->folder, from)))
        nearest = &item;
    }
    if (nearest) return nearest;
  }
  return nullptr;
}

Object Items::names_by_id(std::string_view types, const Path& from) const {
  Object names;
  for (const Item& item : items_) {
    if (!is_one_of(item.type, types)) continue;
    for (const std::string& id : {item.logical_id, item.object_id(), item.display_name,
                                  cat(item.display_name, "-", item.object_id())}) {
      if (const Item* found = resolve(types, id, {}, from)) names.set(id, found->name);
    }
  }
  return names;
}

Value Items::read(const Item& item, const Path& file) const try {
  const Path whole = root_ / item.folder / file;
  return is_there(whole) ? parse_json(read_text_file(whole)) : Value();
} catch (const Error& error) {
  throw error.at({(item.folder / file).string()});
}

}  // namespace weir::pipelines::fabric
