#include "connectors/connections.hpp"
#include "connectors/live.hpp"
#include "connectors/servers/pool.hpp"
#include "connectors/stand_ins.hpp"

namespace weir::connectors {
namespace {

constexpr std::string_view database_kinds = "tsql sqlite postgres odbc";

std::string server_of(std::string_view address) {
  if (istarts_with(address, "tcp:")) address.remove_prefix(4);
  if (address.ends_with(",1433")) address.remove_suffix(5);
  return lower(address);
}

}  // namespace

void Connections::check_database(const Service& service) const {
  std::ignore = binding_of(service, database_kinds);
  if (!is_one_of(kind_of(service), "postgres odbc")) std::ignore = database_file(service);
}

std::string Connections::try_server(const Service& service, const std::stop_token& stop) const {
  const auto connect = kind_of(service) == "postgres" ? connect_postgres : connect_odbc;
  return connect(address_of(service), {stop, Reporter()})->product();
}

NameMap<std::string> Connections::script_variables(const Service& service) const {
  NameMap<std::string> variables;
  if (const pipelines::Binding* binding = binding_of(service, database_kinds)) {
    for (const auto& [name, text] : binding->variables)
      variables[name] = pipelines::expand_environment(text);
  }
  return variables;
}

Init Connections::init_of(const Service& service, const pipelines::Binding& binding) const {
  Init init{config_.folder, {}, script_variables(service)};
  for (const std::string& entry : binding.init)
    init.entries.push_back(bound_path(service, binding, entry));
  return init;
}

EmbeddedSettings Connections::embedded_settings(const Service& service, const std::stop_token& stop,
                                                const Reporter& reporter) const {
  const pipelines::Binding* binding = binding_of(service, "tsql sqlite");
  if (!binding && !is_one_of(service.type, sql_server_types))
    needs_binding(service, "tsql: data/local.db");
  EmbeddedSettings settings{
      {}, address_part(service, "database", "InitialCatalog Database"), clock_, stop, reporter};
  if (binding) {
    settings.file = bound_path(service, *binding, binding->target);
  } else {
    const std::string server =
        server_of(address_part(service, "server", "DataSource Server Address"));
    const std::string key =
        server.empty() || settings.name.empty()
            ? key_by_name(service)
            : cat(file_name_for(server), "/", file_name_for(lower(settings.name)));
    settings.file = state_ / "databases" / (key + ".db");
  }
  if (settings.name.empty()) settings.name = settings.file.stem().string();

  return settings;
}

Path Connections::database_file(const Service& service) const {
  return embedded_settings(service, {}, {}).file;
}

std::string Connections::database_key(const Service& service) const {
  if (is_one_of(kind_of(service), "postgres odbc")) return address_of(service);
  return std::filesystem::weakly_canonical(database_file(service)).string();
}

void Connections::create_database(const Service& service, const EmbeddedSettings& settings,
                                  bool replace) const {
  const pipelines::Binding* binding = binding_of(service, "tsql sqlite");
  const auto fill = [&](const Path& draft) {
    EmbeddedSettings drafted = settings;
    drafted.file = draft;
    const auto fresh =
        (binding && binding->kind == "sqlite" ? open_sqlite : open_tsql)(drafted, true);
    try {
      if (binding) init_of(service, *binding).run(*fresh, settings.file);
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
  create_database(service, settings, true);
  return existed ? std::optional(sqlite::previous_of(settings.file)) : std::nullopt;
}

std::unique_ptr<Database> Connections::database(const Service& service, const std::stop_token& stop,
                                                const Reporter& reporter) {
  const pipelines::Binding* binding = binding_of(service, database_kinds);
  if (const std::string kind = kind_of(service); binding && is_one_of(kind, "postgres odbc"))
    return open_server_database(
        pool_->lend({service.name, binding->max_connections, address_of(service),
                     kind == "postgres" ? connect_postgres : connect_odbc},
                    {stop, reporter}));
  const bool is_plain = binding && binding->kind == "sqlite";
  const EmbeddedSettings settings = embedded_settings(service, stop, reporter);
  create_database(service, settings, false);
  auto database = (is_plain ? open_sqlite : open_tsql)(settings, false);
  const std::scoped_lock lock(shared_->mutex);
  const auto [kept, is_first] = shared_->kept_open.try_emplace(settings.file);
  if (!is_first) return database;
  if (!is_plain) {
    kept->second = std::make_unique<sqlite::Connection>(settings.file);
    kept->second->query_integer("PRAGMA user_version");
  }
  std::vector<std::string> changes =
      binding ? init_of(service, *binding).changes(settings.file) : std::vector<std::string>();
  if (changes.size() > 3)
    changes = {changes[0], changes[1], cat("and ", changes.size() - 2, " more")};
  if (!changes.empty()) {
    reporter.warn(cat("The database of '", service.name, "' does not match its init scripts (",
                      join(changes, ", "),
                      "), and was left as it is. To make it again, without its rows: weir sql ",
                      service.name.contains(' ') ? enclose(service.name, '"', '"') : service.name,
                      " --rebuild"));
  }
  return database;
}

}  // namespace weir::connectors
