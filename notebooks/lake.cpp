#include "notebooks/lake.hpp"

#include <fcntl.h>
#include <algorithm>

#include <set>

#include "core/encoding.hpp"
#include "core/json.hpp"
#include "spark/settings.hpp"

namespace weir::notebooks {
namespace {

using datasets::Connections;
using datasets::Service;

constexpr std::string_view lake_types =
    "AzureBlobFS AzureBlobStorage AzureStorage AzureDataLakeStore";

Object refusal(std::string why) { return {{"refusal", std::move(why)}}; }

// Its folder, or why a notebook cannot reach it.
Object place_of(const Connections& connections, const Service& service, const std::string& path) {
  if (!connections.is_local(service)) {
    return refusal(cat("The linked service '", service.name, "' is bound with ",
                       connections.kind_of(service),
                       ", and weir does not support that in a notebook. Bind it to a folder."));
  }
  const auto folder = connections.store(service)->local_file(path);
  if (folder) return {{"folder", folder->string()}};
  return refusal(cat("The shortcut '", path, "' of '", service.name, "' leads to a real store, ",
                     "and weir does not support that in a notebook. Bind it to a folder."));
}

Object describe_lakehouse(const Connections& connections, const Service& service) {
  const Properties& own = service.properties;
  Object shortcuts;
  for (const Value& shortcut : own["shortcuts"].array()) {
    const std::string path = connectors::join_path({shortcut["path"].string()});
    shortcuts.set(path, place_of(connections, service, path));
  }

  Object lakehouse = place_of(connections, service, "");
  lakehouse.add("name", service.name);
  lakehouse.add("displayName", own.text("database", service.name));
  lakehouse.add("id", own.text("id", service.name));
  lakehouse.add("schema", own.text("defaultSchema"));
  lakehouse.add("shortcuts", shortcuts);
  return lakehouse;
}

// Each under all that it goes by, in lower case.
Object lakehouses_of(const Connections& connections, const Declarations& declared) {
  Object all;
  for (const auto& [name, binding] : connections.config().linked_services) {
    const bool is_only_bound = !connections.factory()->has(pipelines::Kind::LinkedService, name);
    if (is_only_bound && binding.kind == "folder")
      all.set(lower(name), describe_lakehouse(connections, {name, "Lakehouse"}));
  }

  std::map<std::string, std::vector<Object>> by_other_names;
  connections.for_each_service([&](const Service& service) {
    if (!iequals(service.type, "Lakehouse")) return;
    const Object lakehouse = describe_lakehouse(connections, service);
    all.set(lower(service.name), lakehouse);
    for (const char* key : {"database", "id", "logicalId"})
      by_other_names[lower(service.properties.text(key))].push_back(lakehouse);
  });
  for (auto& [name, found] : by_other_names) {
    if (name.empty() || all.find_exact(name)) continue;
    if (found.size() > 1) {
      found[0] = refusal(
          cat("Several lakehouses go by '", name, "'. Pass -C with one workspace's folder."));
      for (const char* key : {"name", "displayName", "id"}) found[0].add(key, name);
    }
    all.add(name, found[0]);
  }

  for (const auto& [id, name] : declared.lakehouses) {
    if (all.find(id)) continue;
    if (!all.find(name)) all.add(lower(name), describe_lakehouse(connections, {name, "Lakehouse"}));
    all.add(lower(id), Value(*all.find(name)));
  }
  return all;
}

class Accounts {
public:
  explicit Accounts(const Connections& connections) : connections_(connections) {
    connections.for_each_service([&](const Service& service) { add(service); });
    for (const auto& [account, name] : connections.config().notebooks.accounts) {
      const Service service = configured_service(connections, name);
      known_[lower(account)] = {{service.name, place_of(connections, service, "")}};
      named_.insert(service.name);
    }
  }

  [[nodiscard]] Object known() const {
    Object all;
    for (const auto& [account, places] : known_) {
      const auto differs = [&](const auto& other) {
        return Value(other.second) != Value(places.begin()->second);
      };
      all.add(account, std::ranges::none_of(places, differs)
                           ? places.begin()->second
                           : refusal(cat("The account '", account, "' is bound to several places. ",
                                         advice(account, keys_of(places)))));
    }
    return all;
  }

  // An account that no service names has a folder of its own, as an unbound service's has. But it
  // may be that of a service whose address is a secret or a parameter.
  [[nodiscard]] Object others() const {
    std::vector<std::string> nameless;
    for (const auto& definition : connections_.factory()->all(pipelines::Kind::LinkedService)) {
      const bool is_lake =
          definition.properties && is_one_of((*definition.properties)["type"].string(), lake_types);
      // Unbound, one with parameters is in the folder of whichever account they come to.
      const bool follows_address = !connections_.config().binding(definition.name) &&
                                   !addressless_.contains(definition.name);
      if (is_lake && !named_.contains(definition.name) && !follows_address)
        nameless.push_back(definition.name);
    }
    if (nameless.empty()) return {{"folder", (connections_.state() / "storage").string()}};
    return refusal(
        cat("No linked service names the account '{account}', though it may be that of '",
            join(nameless, "' or '"), "'. ", advice("{account}", nameless)));
  }

private:
  void add(const Service& service) {
    if (!is_one_of(service.type, lake_types)) return;
    const std::string whole = connections_.account(service);
    const std::string account = whole.substr(0, whole.find('.'));
    if (account.empty()) return void(addressless_.insert(service.name));
    named_.insert(service.name);

    // A binding counts for more than the folder that stands in for want of one.
    const bool is_bound = connections_.config().binding(service.name) != nullptr;
    if (is_bound && bound_.insert(account).second) known_[account].clear();
    if (is_bound || !bound_.contains(account))
      known_[account][service.name] = place_of(connections_, service, "");
  }

  static std::string advice(const std::string& account, const std::vector<std::string>& services) {
    return cat("Say which in weir.yaml: notebooks: { accounts: { ", account, ": ", services[0],
               " } }");
  }

  const Connections& connections_;
  std::map<std::string, std::map<std::string, Object>> known_;  // By account, and then by service.
  std::set<std::string> bound_;
  std::set<std::string, IgnoreCase> named_;
  std::set<std::string, IgnoreCase> addressless_;
};

}  // namespace

Service configured_service(const Connections& connections, const std::string& name) {
  std::optional<Service> found;
  connections.for_each_service([&](const Service& service) {
    if (iequals(service.name, name)) found = service;
  });
  if (found) return *found;
  if (connections.config().binding(name)) return {name};

  throw Error("InvalidConfiguration",
              cat("'", name, "' under notebooks is no linked service that is bound, or whose ",
                  "parameters all have defaults."),
              suggest(name, names_of(connections.factory()->all(pipelines::Kind::LinkedService))),
              {connections.config().file});
}

void publish_lake(const Connections& connections, const Library& library) {
  Object mounts;
  for (const auto& [point, target] : connections.config().notebooks.mounts) {
    const std::size_t slash = std::min(target.find('/'), target.size());
    Object place = place_of(connections, configured_service(connections, target.substr(0, slash)),
                            connectors::join_path({target.substr(slash)}));
    place.add("source", target);
    mounts.add("/" + connectors::join_path({replace_all(point, "dbfs:", "")}), place);
  }

  // Where notebooks disagree, none of them is believed.
  const Declarations declarations = library.declarations();
  Object declared;
  for (const auto& [point, sources] : declarations.mounts) {
    if (sources.size() == 1) declared.add(point, *sources.begin());
  }
  Object schemas;
  for (const auto& [name, places] : declarations.schemas)
    schemas.add(name, places.size() == 1 ? *places.begin() : "");

  const Accounts accounts(connections);
  const Object lake{{"accounts", accounts.known()},
                    {"others", accounts.others()},
                    {"mounts", mounts},
                    {"declared", declared},
                    {"schemas", schemas},
                    {"lakehouses", lakehouses_of(connections, declarations)},
                    {"storage", (connections.state() / "storage").string()}};

  // Other notebooks are reading it.
  const Path folder = spark::notebook_folder(connections);
  std::filesystem::create_directories(folder / "dbfs");
  const Path draft = folder / cat(".", new_guid());
  File(draft, O_WRONLY | O_CREAT).write(to_indented_json(lake));
  std::filesystem::rename(draft, folder / "lake.json");
}

}  // namespace weir::notebooks
