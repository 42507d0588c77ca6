#pragma once

#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/value.hpp"

// A Microsoft Fabric workspace is a folder of "items": pipelines, notebooks, lakehouses and so on,
// each in a folder of its own. They refer to one another by ids.
namespace weir::pipelines::fabric {

constexpr std::string_view store_types = "Lakehouse Warehouse SQLDatabase";
// Wherever a workspace's id is wanted, it means this workspace.
constexpr std::string_view zero_id = "00000000-0000-0000-0000-000000000000";

struct Item {
  // The id that the service is likely to know it by. For one with no id in git, that is its name.
  [[nodiscard]] std::string object_id() const;

  std::string type;
  std::string display_name;
  std::string name;        // The same, but told apart from any namesake.
  std::string logical_id;  // Its id in git. It may be empty.
  Path folder;             // From the root.
};

class Items {
public:
  Items() = default;
  // It looks so many folders down.
  explicit Items(Path root, int depth = 10);

  [[nodiscard]] const Path& root() const { return root_; }
  [[nodiscard]] const std::vector<Item>& all() const { return items_; }

  // The item of one of these types that has the id, or else the name. Of several, it is the nearest
  // to `from`, since a repository may hold copies of a workspace. Null if there is none.
  [[nodiscard]] const Item* resolve(std::string_view types, std::string_view id,
                                    std::string_view name, const Path& from) const;
  // Each text that `resolve` would take for an id, with the name of its item.
  [[nodiscard]] Object names_by_id(std::string_view types, const Path& from) const;

  // One of an item's files of JSON, or null if it is absent. An error names the file.
  [[nodiscard]] Value read(const Item& item, const Path& file) const;

private:
  void scan(const Path& folder, int depth);
  void tell_namesakes_apart();

  Path root_;
  std::vector<Item> items_;
};

bool is_item(const Path& folder);

}  // namespace weir::pipelines::fabric
