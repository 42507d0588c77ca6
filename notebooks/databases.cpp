#include "notebooks/databases.hpp"

#include <algorithm>
#include <thread>

#include "connectors/tds/listener.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"
#include "datasets/services/live.hpp"
#include "notebooks/lake.hpp"
#include "tsql/wire/conversation.hpp"

namespace weir::notebooks {

using datasets::Service;

struct Databases::Served {
  Served(datasets::Connections& connections, const Service& service, const Reporter& reporter)
      : listener({.host = "127.0.0.1", .port = "0", .password = password, .service = service.name}),
        settings(connections.prepared_database(service, stop.get_token(), reporter)),
        thread([this] { listener.serve(settings, [](const Error&) {}); }) {}
  Served(const Served&) = delete;
  Served& operator=(const Served&) = delete;
  ~Served() { stop.request_stop(); }

  std::string password = replace_all(new_guid(), "-", "");
  std::stop_source stop;
  connectors::TdsListener listener;
  connectors::EmbeddedSettings settings;
  std::jthread thread;
};

Databases::Databases(datasets::Connections& connections, Reporter reporter)
    : connections_(connections), reporter_(std::move(reporter)) {}

Databases::~Databases() = default;

Service Databases::find(const std::string& server, const std::string& database) const {
  const NameMap<std::string>& chosen = connections_.config().notebooks.databases;
  if (const auto entry = chosen.find(database); entry != chosen.end())
    return configured_service(connections_, entry->second);

  std::vector<std::string> all;
  std::vector<Service> found;
  connections_.for_each_service([&](const Service& service) {
    if (!is_one_of(service.type, datasets::sql_server_types)) return;
    all.push_back(service.name);
    if (iequals(connections_.database_name(service), database)) found.push_back(service);
  });

  // A server's name is often a secret, which has another value here, so it only settles a tie.
  const auto prefer = [&](const auto& test) {
    if (std::ranges::any_of(found, test)) std::erase_if(found, std::not_fn(test));
  };
  prefer([&](const Service& one) { return iequals(connections_.server_name(one), server); });
  prefer([&](const Service& one) { return connections_.config().binding(one.name) != nullptr; });

  const auto differs = [&](const Service& other) {
    return connections_.database_key(other) != connections_.database_key(found[0]);
  };
  if (!found.empty() && std::ranges::none_of(found, differs)) return found[0];

  if (!found.empty()) all = names_of(found);
  throw Error(
      "DatabaseNotFound",
      cat(found.empty() ? "No linked service names" : "Several linked services name",
          " the database '", database, "'. Say which is meant in weir.yaml: notebooks: { ",
          "databases: { ", to_json(database), ": ", all.empty() ? "SERVICE" : all[0], " } }"));
}

Object Databases::reach(const std::string& server, const std::string& database) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Served>& served = served_[{lower(server), lower(database)}];
  if (!served) {
    const Service service = find(server, database);
    if (!connections_.is_local(service) || connections_.embedded_kind(service).name != "tsql") {
      throw unsupported(cat("JDBC from a notebook to '", service.name, "', which is bound with ",
                            connections_.kind_of(service)),
                        "bind it with tsql: in weir.yaml");
    }
    served = std::make_unique<Served>(connections_, service, reporter_);
  }
  return {{"address", served->listener.address()},
          {"user", tsql::wire::user_name},
          {"password", served->password}};
}

}  // namespace weir::notebooks
