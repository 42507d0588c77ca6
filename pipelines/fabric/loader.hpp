#pragma once

#include <map>

#include "pipelines/fabric/items.hpp"
#include "pipelines/factory.hpp"

// Gives a workspace's items the shapes that a factory's definitions have, so that all else in weir
// runs both. Each part keeps its file and its line.
namespace weir::pipelines::fabric {

// The type of a linked service that stands for whichever item or connection an expression names.
constexpr std::string_view chosen_at_run_time = "ChosenAtRunTime";
// Git does not hold a connection's address, so until it is bound it has one that leads nowhere.
constexpr std::string_view unknown_host_ending = ".connection.invalid";

std::vector<std::pair<Kind, Definition>> read_workspace(const Items& items);

// The `typeProperties` of a connection, or of an item that the repository does not hold.
Object properties_of_unknown(std::string_view type, const std::string& id, const Value& database);
// Whether it is a connection to a server, which may have several databases.
bool takes_database(std::string_view type);

// The rest is shared by the loader's own files.

// A copy of an object, on the same line, with a member set or with some left out.
Value with(const Value& object, std::string_view key, Value value);
Value without(const Value& object, std::string_view keys);
bool is_expression(const Value& value);

// services.cpp: the linked services that lakehouses, warehouses and connections come to.
class Services {
public:
  explicit Services(const Items& items);

  // A reference to what `owner` connects to, or null. `implied` is the type that it must have,
  // if that shows.
  Value connection_of(const Value& owner, const std::string& implied, const Value& database,
                      const std::string& file);
  [[nodiscard]] std::vector<Definition> definitions() const;

private:
  [[nodiscard]] Object item_properties(const Item& item);
  [[nodiscard]] Array shortcuts_of(const Item& item);
  Value item_reference(const Value& settings, const std::string& file);
  Value named(const std::string& name, const std::string& type, const Value& database,
              const Location& where);
  Value chosen(Object parameters, const Location& where);

  const Items& items_;
  NameMap<Definition> known_;
  NameMap<bool> is_type_guessed_;
  std::map<std::string, std::string> choosers_;  // By the ids that each knows.
};

// activities.cpp: takes the datasets out of a pipeline, and resolves its references.
Value convert_activities(const Value& activities, const Items& items, Services& services,
                         const Definition& pipeline, std::vector<Definition>& datasets);

// copy_job.cpp: as a pipeline of Fabric's, with a Copy for each table.
Value pipeline_of_copy_job(const Value& job, const Item& item);

// schedules.cpp
std::vector<Definition> triggers_of(const Items& items, const Item& item);

}  // namespace weir::pipelines::fabric
