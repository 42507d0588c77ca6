#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

#include "connectors/databases/init.hpp"
#include "connectors/databases/sql_effects.hpp"
#include "connectors/kinds.hpp"
#include "connectors/stores/shortcut_store.hpp"
#include "core/redactor.hpp"
#include "core/sqlite.hpp"
#include "datasets/definitions.hpp"
#include "datasets/services/secret.hpp"

namespace weir::connectors {
class Callbacks;
class Pool;
}  // namespace weir::connectors

namespace weir::datasets {

class CannedReplies;
class Connections;

// Gives a lakehouse's SQL endpoint the rows of its tables. That takes a higher layer.
struct EndpointRefresher {
  std::function<void(Connections&, const Service&, const EmbeddedSettings&)> refresh;
};

// Of the database that stands for it.
Edition edition_of(const Service& service);

// Turns linked services into what weir.yaml binds them to, or else into local stand-ins under the
// state folder. Safe to share between threads.
class Connections {
public:
  Connections(pipelines::Config config, Path state, Clock clock, Redactor& redactor);
  // The same connections, whose secrets go to another redactor, and so last only as long as it
  // does.
  Connections(const Connections& outer, Redactor& redactor);

  // The same again, for putting a test's tables in place: a warehouse or a lakehouse takes any SQL.
  [[nodiscard]] Connections for_setting_up() const;

  [[nodiscard]] const pipelines::Config& config() const { return config_; }
  [[nodiscard]] const Path& state() const { return state_; }
  [[nodiscard]] Ticks now() const { return clock_.now(); }
  // Lets SQL find stores and other databases among the factory's linked services.
  void set_factory(std::shared_ptr<const pipelines::Factory> factory) {
    shared_->factory = std::move(factory);
  }

  [[nodiscard]] const pipelines::Factory* factory() const { return shared_->factory.get(); }
  // Each with its parameters' defaults. One that cannot do with those is left out.
  void for_each_service(const std::function<void(const Service&)>& visit) const;

  // What a higher layer keeps for as long as any of these connections last, one of each type.
  template <class Part>
  [[nodiscard]] Part& kept() const {
    const std::scoped_lock lock(shared_->mutex);
    std::shared_ptr<void>& part = shared_->parts[typeid(Part)];
    if (!part) part = std::make_shared<Part>();
    return *static_cast<Part*>(part.get());
  }

  // Throws now, before anything runs, for a binding that reads an environment variable which is not
  // set.
  void check_bindings(const pipelines::Program& program) const;

  [[nodiscard]] std::unique_ptr<Store> store(const Service& service,
                                             const std::stop_token& stop = {}) const;
  // The kind of its binding, with live taken for what it amounts to. Empty if it has none.
  [[nodiscard]] std::string kind_of(const Service& service) const;
  // Whether its data is on this machine, in a folder or in an embedded database.
  [[nodiscard]] bool is_local(const Service& service) const;
  [[nodiscard]] SqlLanguage language_of(const Service& service) const;
  // Each throws if it can have no store, or no database. Neither reads a secret or asks a server.
  void check_store(const Service& service) const;
  void check_database(const Service& service) const;
  // The name of its storage account, in lower case; empty if that is not known.
  [[nodiscard]] std::string account(const Service& service) const;
  // What its database is, bound or not. Throws for one that is bound to a server.
  [[nodiscard]] const DatabaseKind& embedded_kind(const Service& service) const;
  // As the linked service has it. Empty if it says none.
  [[nodiscard]] std::string database_name(const Service& service) const;
  // Its host, in lower case.
  [[nodiscard]] std::string server_name(const Service& service) const;
  // The file that its database is in, or would be. Throws if it can have none.
  [[nodiscard]] Path database_file(const Service& service) const;
  // Equal for two services that reach one database in the same way. It may hold a secret.
  [[nodiscard]] std::string database_key(const Service& service) const;
  // Creates the database, and runs its `init`, if it does not exist.
  std::unique_ptr<Database> database(const Service& service, const std::stop_token& stop,
                                     const Reporter& reporter);

  // What opens a session of its embedded database, which is created if need be.
  [[nodiscard]] EmbeddedSettings prepared_database(const Service& service,
                                                   const std::stop_token& stop,
                                                   const Reporter& reporter) const;
  // Connects to its server once, past the pool, and gives the product there.
  [[nodiscard]] std::string try_server(const Service& service, const std::stop_token& stop) const;

  // Makes it anew from its `init`. The old file is kept, and its new name returned.
  std::optional<Path> rebuild_database(const Service& service, const std::stop_token& stop,
                                       const Reporter& reporter) const;
  // Its sqlcmd variables.
  [[nodiscard]] NameMap<std::string> script_variables(const Service& service) const;

  // Its text, which from then on is masked wherever it shows.
  [[nodiscard]] std::string reveal(const Secret& secret) const;
  void mask(std::string_view text) const { redactor_.add(text); }

  [[nodiscard]] Callbacks& callbacks() const { return *callbacks_; }
  // Those of weir.yaml.
  [[nodiscard]] CannedReplies& replies() const { return *replies_; }

private:
  // A lakehouse's is of its folder, and so does not count.
  [[nodiscard]] const pipelines::Binding* database_binding(const Service& service) const;
  [[nodiscard]] std::unique_ptr<Store> own_store(const Service& service,
                                                 const std::stop_token& stop) const;
  [[nodiscard]] std::vector<Shortcut> shortcuts_of(const Service& service,
                                                   const std::stop_token& stop, int depth) const;
  // Each gives null for a service that is unbound, and throws for one that is bound to the other.
  [[nodiscard]] const StoreKind* store_kind(const Service& service) const;
  [[nodiscard]] const DatabaseKind* database_kind(const Service& service) const;
  [[nodiscard]] const DatabaseKind* server_kind(const Service& service) const;
  [[noreturn]] void reject_binding(const Service& service,
                                   const std::vector<std::string>& kinds) const;
  [[nodiscard]] Path bound_path(const Service& service, const pipelines::Binding& binding,
                                const std::string& text) const;
  // A setting of the service, or else one of the space-separated keys of its connection string.
  [[nodiscard]] std::string address_part(const Service& service, std::string_view setting,
                                         std::string_view keys) const;
  // Of a real system, with its secrets, which are masked from then on.
  [[nodiscard]] std::string address_of(const Service& service) const;
  // Of all the services that are bound to its file.
  [[nodiscard]] Init init_of(const Service& service) const;
  [[nodiscard]] EmbeddedSettings embedded_settings(const Service& service,
                                                   const std::stop_token& stop,
                                                   const Reporter& reporter) const;
  // Lets the database that is, or will be, `own_file` reach stores and other databases.
  void surround(EmbeddedSettings& settings, const Path& own_file) const;
  [[nodiscard]] std::optional<Path> database_named(std::string_view name,
                                                   const EmbeddedSettings& asking,
                                                   const Path& own_file) const;
  [[nodiscard]] std::unique_ptr<Store> store_of_account(const std::string& name,
                                                        const std::stop_token& stop) const;
  void create_database(const Service& service, const EmbeddedSettings& settings,
                       bool replace) const;

  struct Shared {
    pipelines::Config config;
    std::shared_ptr<const pipelines::Factory> factory;
    std::mutex mutex;
    // Closing the last connection to a database checkpoints it, so one stays open.
    std::map<Path, std::unique_ptr<sqlite::Connection>> kept_open;
    std::map<std::type_index, std::shared_ptr<void>> parts;
  };

  std::shared_ptr<Shared> shared_;
  const pipelines::Config& config_ = shared_->config;
  Path state_;
  Clock clock_;
  Redactor& redactor_;
  std::shared_ptr<Callbacks> callbacks_;
  std::shared_ptr<Pool> pool_;
  std::shared_ptr<CannedReplies> replies_;
  bool is_setting_up_ = false;
};

}  // namespace weir::datasets
