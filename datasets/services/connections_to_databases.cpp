#include "connectors/databases/late_views.hpp"
#include "connectors/servers/pool.hpp"
#include "datasets/services/connections.hpp"
#include "datasets/services/live.hpp"
#include "datasets/services/stand_ins.hpp"

namespace weir::datasets {
namespace {

std::string server_of(std::string_view address) {
  if (istarts_with(address, "tcp:")) address.remove_prefix(4);
  if (address.ends_with(",1433")) address.remove_suffix(5);
  return lower(address);
}

std::string_view unbound_kind(const Service& service) {
  return edition_of(service) == Edition::Lakehouse ? "tsql" : default_database(service);
}

}  // namespace

Edition edition_of(const Service& service) {
  if (iequals(service.type, "Lakehouse")) return Edition::Lakehouse;
  return iequals(service.type, "DataWarehouse") ? Edition::Warehouse : Edition::AzureSql;
}

const pipelines::Binding* Connections::database_binding(const Service& service) const {
  return edition_of(service) == Edition::Lakehouse ? nullptr : config_.binding(service.name);
}

const DatabaseKind* Connections::database_kind(const Service& service) const {
  if (!database_binding(service)) return nullptr;
  const DatabaseKind* kind = find_database_kind(kind_of(service));
  if (!kind) reject_binding(service, names_of(database_kinds()));
  return kind;
}

const DatabaseKind* Connections::server_kind(const Service& service) const {
  const DatabaseKind* kind = database_kind(service);
  return kind && !kind->is_embedded() ? kind : nullptr;
}

const DatabaseKind& Connections::embedded_kind(const Service& service) const {
  if (!database_binding(service)) {
    check_database(service);
    return *find_database_kind(unbound_kind(service));
  }

  const DatabaseKind* bound = find_database_kind(kind_of(service));
  if (bound && bound->is_embedded()) return *bound;
  std::vector<std::string> embedded;
  for (const DatabaseKind& kind : database_kinds()) {
    if (kind.is_embedded()) embedded.emplace_back(kind.name);
  }
  reject_binding(service, embedded);
}

void Connections::check_database(const Service& service) const {
  if (!database_kind(service) && unbound_kind(service).empty())
    needs_binding(service, "tsql: data/local.db");
}

SqlLanguage Connections::language_of(const Service& service) const {
  // Behind ODBC there may be anything, so the service's own type decides.
  const std::string kind =
      database_binding(service) ? kind_of(service) : std::string(unbound_kind(service));
  const bool is_sql_server = kind == "odbc" && is_one_of(service.type, sql_server_types);
  return kind.empty() || kind == "tsql" || is_sql_server ? SqlLanguage::TSql : SqlLanguage::Other;
}

std::string Connections::try_server(const Service& service, const std::stop_token& stop) const {
  return server_kind(service)->connect(address_of(service), {stop, Reporter()})->product();
}

NameMap<std::string> Connections::script_variables(const Service& service) const {
  NameMap<std::string> variables;
  if (database_kind(service)) {
    for (const auto& [name, text] : database_binding(service)->variables)
      variables[name] = pipelines::expand_environment(text);
  }
  return variables;
}

Init Connections::init_of(const Service& service) const {
  const pipelines::Binding* own = database_binding(service);
  // A warehouse or a SQL database of Fabric's has its own project.
  if (const std::string item = service.properties.text("folder");
      !item.empty() && factory() && (!own || own->init.empty())) {
    const Path folder = factory()->root() / item;
    if (!scripts_under(folder).empty() || !projects_under(folder).empty())
      return {config_.folder,
              {folder},
              script_variables(service),
              edition_of(service) == Edition::Warehouse};
  }
  if (!own) return {config_.folder};

  const auto file_of = [](const pipelines::Binding& binding) {
    return Path(binding.target).lexically_normal();
  };
  Init init{config_.folder};
  for (const auto& [name, binding] : config_.linked_services) {
    // A parameter may give each service a file of its own.
    const bool is_shared = file_of(binding) == file_of(*own) && !own->target.contains("@{");
    if (&binding != own && !is_shared) continue;

    for (const std::string& entry : binding.init)
      init.entries.push_back(bound_path(service, binding, entry));
    for (const auto& [variable, text] : binding.variables)
      init.variables.emplace(variable, pipelines::expand_environment(text));
  }
  return init;
}

std::string Connections::database_name(const Service& service) const {
  return address_part(service, "database", "InitialCatalog Database db");
}

std::string Connections::server_name(const Service& service) const {
  return server_of(address_part(service, "server", "DataSource Server Address"));
}

EmbeddedSettings Connections::embedded_settings(const Service& service, const std::stop_token& stop,
                                                const Reporter& reporter) const {
  std::ignore = embedded_kind(service);
  const pipelines::Binding* binding = database_binding(service);

  EmbeddedSettings settings{{},       database_name(service), clock_, stop,
                            reporter, edition_of(service)};
  if (binding) {
    settings.file = bound_path(service, *binding, binding->target);
  } else {
    const std::string server = server_name(service);
    const std::string key =
        server.empty() || settings.name.empty()
            ? key_by_name(service)
            : cat(file_name_for(server), "/", file_name_for(lower(settings.name)));
    settings.file = state_ / "databases" /
                    (key + (embedded_kind(service).name == "duckdb" ? ".duckdb" : ".db"));
  }
  if (settings.name.empty()) settings.name = settings.file.stem().string();

  return settings;
}

Path Connections::database_file(const Service& service) const {
  return embedded_settings(service, {}, {}).file;
}

std::string Connections::database_key(const Service& service) const {
  if (server_kind(service)) return address_of(service);
  return std::filesystem::weakly_canonical(database_file(service)).string();
}

void Connections::create_database(const Service& service, const EmbeddedSettings& settings,
                                  bool replace) const {
  const auto fill = [&](const Path& draft) {
    EmbeddedSettings drafted = settings;
    drafted.file = draft;
    surround(drafted, settings.file);
    const auto fresh = embedded_kind(service).open(drafted, true);
    try {
      init_of(service).run(*fresh, settings.file);
    } catch (Error& error) {
      if (error.code == "Cancelled") throw;
      error.message =
          cat("The database of '", service.name, "' was not ", replace ? "rebuilt" : "created",
              ", because ", error.where.file.empty() ? "its init" : error.where.text(),
              " failed: ", error.message);
      throw;
    }
  };
  sqlite::create_database(settings.file, settings.stop, fill, replace);
}

std::optional<Path> Connections::rebuild_database(const Service& service,
                                                  const std::stop_token& stop,
                                                  const Reporter& reporter) const {
  const EmbeddedSettings settings = embedded_settings(service, stop, reporter);
  const bool existed = std::filesystem::exists(settings.file);
  // Opening it waits until no other process has it, and closing it takes its log in.
  if (existed && embedded_kind(service).name == "duckdb") open_duckdb(settings, false);
  create_database(service, settings, true);
  return existed ? std::optional(sqlite::previous_of(settings.file)) : std::nullopt;
}

EmbeddedSettings Connections::prepared_database(const Service& service, const std::stop_token& stop,
                                                const Reporter& reporter) const {
  EmbeddedSettings settings = embedded_settings(service, stop, reporter);
  create_database(service, settings, false);
  if (const auto& refresh = kept<EndpointRefresher>().refresh;
      refresh && settings.edition == Edition::Lakehouse) {
    Connections own(*this, redactor_);
    refresh(own, service, settings);
  }
  surround(settings, settings.file);
  if (settings.edition == Edition::Warehouse) settings.unmade_views = make_late_views(settings);
  if (is_setting_up_) settings.edition = Edition::AzureSql;
  return settings;
}

std::unique_ptr<Database> Connections::database(const Service& service, const std::stop_token& stop,
                                                const Reporter& reporter) {
  const pipelines::Binding* binding = database_binding(service);
  if (const DatabaseKind* server = server_kind(service)) {
    return open_server_database(
        pool_->lend({service.name, binding->max_connections, address_of(service), server->connect},
                    {stop, reporter}));
  }

  const DatabaseKind& kind = embedded_kind(service);
  const EmbeddedSettings settings = prepared_database(service, stop, reporter);
  auto database = kind.open(settings, false);

  const std::scoped_lock lock(shared_->mutex);
  const auto [kept, is_first] = shared_->kept_open.try_emplace(settings.file);
  if (!is_first) return database;
  if (kind.name == "tsql") {
    kept->second = std::make_unique<sqlite::Connection>(settings.file);
    kept->second->query_integer("PRAGMA user_version");
  }

  std::vector<std::string> changes = init_of(service).changes(settings.file);
  if (changes.size() > 3)
    changes = {changes[0], changes[1], cat("and ", changes.size() - 2, " more")};
  if (!changes.empty()) {
    reporter.warn(Notice::InitChanged,
                  cat("The database of '", service.name, "' does not match its init scripts (",
                      join(changes, ", "),
                      "), and was left as it is. To make it again, without its rows: weir sql ",
                      service.name.contains(' ') ? enclose(service.name, '"', '"') : service.name,
                      " --rebuild"));
  }
  return database;
}

}  // namespace weir::datasets
