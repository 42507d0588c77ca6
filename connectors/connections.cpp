#include "connectors/connections.hpp"

#include <algorithm>

#include "connectors/connection_string.hpp"
#include "connectors/http/callbacks.hpp"
#include "connectors/live.hpp"
#include "connectors/parameter_guard.hpp"
#include "connectors/servers/pool.hpp"
#include "connectors/stores/azure_store.hpp"
#include "connectors/stores/folder_store.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"

namespace weir::connectors {
namespace {

constexpr std::string_view storage_types =
    "AzureBlobFS AzureBlobStorage AzureStorage AzureDataLakeStore AzureFileStorage FileServer "
    "AmazonS3 "
    "AmazonS3Compatible GoogleCloudStorage OracleCloudStorage Hdfs Sftp FtpServer Lakehouse";
constexpr std::string_view database_kinds = "tsql sqlite postgres odbc";

std::vector<std::string> secrets_in(std::string_view kind, const std::string& address) {
  return kind == "postgres" ? postgres_secrets(address)
         : kind == "azure"  ? azure_secrets(address)
                            : ConnectionString(address).secrets();
}

std::string file_name_for(std::string_view key) {
  std::string name = percent_encode(key);
  if (name.starts_with('.')) name.replace(0, 1, "%2E");
  return name.size() <= 120 ? name : cat(name.substr(0, 100), "-", sha256_hex(key).substr(0, 12));
}

// For a service whose address is not known. Other parameters may well mean another address.
std::string key_by_name(const Service& service) {
  if (service.parameters.object().empty()) return file_name_for(service.name);
  return file_name_for(
      cat(service.name, "-", sha256_hex(to_json(service.parameters)).substr(0, 12)));
}

// The blob and dfs endpoints of one account hold the same files.
std::string account_of(std::string address) {
  if (const std::size_t scheme = address.find("://"); scheme != address.npos) {
    address = address.substr(scheme + 3, address.find_first_of("/?", scheme + 3) - scheme - 3);
  }
  return lower(address.contains(".core.") ? address.substr(0, address.find('.')) : address);
}

std::string server_of(std::string_view address) {
  if (istarts_with(address, "tcp:")) address.remove_prefix(4);
  if (address.ends_with(",1433")) address.remove_suffix(5);
  return lower(address);
}

[[noreturn]] void needs_binding(const Service& service, std::string_view example) {
  throw Error(
      "Unsupported",
      cat("The linked service '", service.name, "' is of type ", service.type,
          ", which weir has no local stand-in for here."),
      cat("bind it in weir.yaml, as in linkedServices: { ", service.name, ": { ", example, " } }"));
}

}  // namespace

Connections::Connections(pipelines::Config config, Path state, Clock clock, Redactor& redactor)
    : config_(std::move(config)),
      state_(std::move(state)),
      clock_(clock),
      redactor_(redactor),
      callbacks_(std::make_shared<Callbacks>()),
      pool_(std::make_shared<Pool>()) {
  for (const auto& [name, binding] : config_.linked_services) {
    try {
      if (!is_one_of(binding.kind, "postgres odbc azure")) continue;
      for (const std::string& secret :
           secrets_in(binding.kind, pipelines::expand_environment(binding.target)))
        redactor_.add(secret);
    } catch (const Error&) {
      continue;  // As below.
    }
  }
  for (const auto& [name, text] : config_.secrets) {
    try {
      redactor_.add(pipelines::expand_environment(text));
    } catch (const Error&) {
      continue;  // An unset variable is a fault only if the secret is used.
    }
  }
}

void Connections::check_bindings(const pipelines::Program& program) const {
  for (const auto& [name, binding] : config_.linked_services) {
    try {
      if (program.linked_services.contains(name)) pipelines::expand_environment(binding.target);
    } catch (const Error& error) {
      throw error.at(binding.where);
    }
  }
}

std::string Connections::secret(const Properties& owner, std::string_view key) const {
  std::string text;
  if (!owner[key].is_object()) {
    text = owner.text(key);
  } else if (const Properties entry = owner.child(key);
             !iequals(entry.text("type"), "AzureKeyVaultSecret")) {
    text = entry.text("value");
  } else {
    const std::string name = entry.required_text("secretName");
    const auto found = config_.secrets.find(name);
    if (found == config_.secrets.end()) {
      throw Error("SecretNotFound", cat("The Key Vault secret '", name, "' has no value here."),
                  cat("add to weir.yaml: secrets: { ", name, ": \"${AN_ENVIRONMENT_VARIABLE}\" }"));
    }
    text = pipelines::expand_environment(found->second);
  }
  redactor_.add(text);
  return text;
}

std::string Connections::address_part(const Service& service, std::string_view setting,
                                      std::string_view keys) const {
  const auto plain = [&](std::string_view key) {
    const Value& value = service.properties[key];
    if (!value.is_object()) return to_text(value);
    const bool known =
        !value["secretName"].is_string() || config_.secrets.contains(value["secretName"].string());
    return known ? secret(service.properties, key) : "";
  };
  for (const std::string& key : split(setting, " ")) {
    if (std::string found = plain(key); !found.empty()) return found;
  }
  return ConnectionString(plain("connectionString")).find(keys);
}

const pipelines::Binding* Connections::binding_of(const Service& service,
                                                  std::string_view kinds) const {
  const pipelines::Binding* binding = config_.binding(service.name);
  if (!binding || is_one_of(kind_of(service), kinds)) return binding;
  throw Error("InvalidConfiguration",
              cat("'", service.name, "' is bound with ", binding->kind,
                  ", but is used as something that needs ", replace_all(kinds, " ", " or "), "."),
              {}, binding->where);
}

std::string Connections::kind_of(const Service& service) const {
  const pipelines::Binding* binding = config_.binding(service.name);
  try {
    return !binding ? "" : binding->kind == "live" ? live_kind(service) : binding->kind;
  } catch (const Error& error) {
    throw error.at(binding->where);
  }
}

std::string Connections::address_of(const Service& service) const {
  const pipelines::Binding& binding = *config_.binding(service.name);
  const auto fill_in = [&](std::string_view part) {
    if (!part.contains("@{")) return std::string(part);
    const auto is_plain = [](char c) {
      return is_letter(c) || is_digit(c) || c == '.' || c == '_' || c == '-';
    };
    guard_parameters(service, "only letters, digits, dots, hyphens and underscores",
                     [&](const std::string& name, const Value& value) {
                       return lower(part).contains(lower(name)) &&
                              !std::ranges::all_of(to_text(value), is_plain);
                     });
    return interpolate_for(service, "@{''}" + std::string(part), now());
  };
  try {
    std::string address = binding.kind == "live"
                              ? live_address(*this, service)
                              : pipelines::expand_environment(binding.target, fill_in);
    // libpq would take it for the defaults of this machine.
    if (trim(address).empty())
      throw Error("InvalidConfiguration", cat("The address of '", service.name, "' is empty."));
    for (const std::string& secret : secrets_in(kind_of(service), address)) redactor_.add(secret);
    return address;
  } catch (const Error& error) {
    throw error.at(binding.where);
  }
}

void Connections::check_store(const Service& service) const {
  if (kind_of(service) != "azure") std::ignore = store(service);
}

void Connections::check_database(const Service& service) const {
  std::ignore = binding_of(service, database_kinds);
  if (!is_one_of(kind_of(service), "postgres odbc")) std::ignore = database_file(service);
}

std::string Connections::try_server(const Service& service, const std::stop_token& stop) const {
  const auto connect = kind_of(service) == "postgres" ? connect_postgres : connect_odbc;
  return connect(address_of(service), {stop, [](const std::string&) {}})->product();
}

Path Connections::bound_path(const Service& service, const pipelines::Binding& binding,
                             const std::string& text) const {
  try {
    const Path path = pipelines::expand_environment(
        text, [&](std::string_view part) { return interpolate_for(service, part, now()); });
    const Path written = pipelines::expand_environment(text);
    if (path.is_absolute() != written.is_absolute() ||
        std::ranges::count(path, "..") > std::ranges::count(written, "..")) {
      throw Error("PathOutsideStore", cat("A parameter of '", service.name,
                                          "' leads its path outside: ", path.string()));
    }
    return (config_.folder / path).lexically_normal();
  } catch (const Error& error) {
    throw error.at(binding.where);
  }
}

std::string Connections::account(const Service& service) const {
  return account_of(
      address_part(service, "url serviceEndpoint sasUri dataLakeStoreUri host", "AccountName"));
}

std::unique_ptr<Store> Connections::store(const Service& service,
                                          const std::stop_token& stop) const {
  if (!service.folder.empty()) return open_folder_store(service.folder);
  if (const auto* binding = binding_of(service, "folder azure")) {
    if (binding->kind == "folder")
      return open_folder_store(bound_path(service, *binding, binding->target));
    try {
      return open_azure_store(address_of(service), stop);
    } catch (const Error& error) {
      throw error.at(binding->where);
    }
  }
  if (!is_one_of(service.type, storage_types)) needs_binding(service, "folder: data/files");
  std::string account = this->account(service);
  // A file share is apart from the account's blobs.
  if (!account.empty() && iequals(service.type, "AzureFileStorage"))
    account += "+" + service.properties.text("fileShare");
  return open_folder_store(state_ / "storage" /
                           (account.empty() ? key_by_name(service) : file_name_for(account)));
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
                                                const Warn& warn) const {
  const pipelines::Binding* binding = binding_of(service, "tsql sqlite");
  if (!binding && !is_one_of(service.type, sql_server_types))
    needs_binding(service, "tsql: data/local.db");
  EmbeddedSettings settings{
      {}, address_part(service, "database", "InitialCatalog Database"), clock_, stop, warn};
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
                                                  const Warn& warn) const {
  const EmbeddedSettings settings = embedded_settings(service, stop, warn);
  const bool existed = std::filesystem::exists(settings.file);
  create_database(service, settings, true);
  return existed ? std::optional(sqlite::previous_of(settings.file)) : std::nullopt;
}

std::unique_ptr<Database> Connections::database(const Service& service, const std::stop_token& stop,
                                                const Warn& warn) {
  const pipelines::Binding* binding = binding_of(service, database_kinds);
  if (const std::string kind = kind_of(service); binding && is_one_of(kind, "postgres odbc"))
    return open_server_database(
        pool_->lend({service.name, binding->max_connections, address_of(service),
                     kind == "postgres" ? connect_postgres : connect_odbc},
                    {stop, warn}));
  const bool is_plain = binding && binding->kind == "sqlite";
  const EmbeddedSettings settings = embedded_settings(service, stop, warn);
  create_database(service, settings, false);
  auto database = (is_plain ? open_sqlite : open_tsql)(settings, false);
  const std::scoped_lock lock(mutex_);
  const auto [kept, is_first] = kept_open_.try_emplace(settings.file);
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
    warn(cat("The database of '", service.name, "' does not match its init scripts (",
             join(changes, ", "),
             "), and was left as it is. To make it again, without its rows: weir sql ",
             service.name.contains(' ') ? enclose(service.name, '"', '"') : service.name,
             " --rebuild"));
  }
  return database;
}

}  // namespace weir::connectors
