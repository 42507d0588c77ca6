#include "datasets/services/connections.hpp"

#include <algorithm>

#include "connectors/connection_string.hpp"
#include "connectors/http/callbacks.hpp"
#include "connectors/servers/pool.hpp"
#include "core/json.hpp"
#include "datasets/services/live.hpp"
#include "datasets/services/parameter_guard.hpp"
#include "datasets/web/canned_replies.hpp"

namespace weir::datasets {
namespace {

std::vector<std::string> secrets_in(std::string_view kind, const std::string& address) {
  if (const StoreKind* store = find_store_kind(kind); store && store->secrets)
    return store->secrets(address);
  if (const DatabaseKind* database = find_database_kind(kind); database && database->secrets)
    return database->secrets(address);
  return {};
}

}  // namespace

Connections::Connections(pipelines::Config config, Path state, Clock clock, Redactor& redactor)
    : shared_(std::make_shared<Shared>(std::move(config))),
      state_(std::move(state)),
      clock_(clock),
      redactor_(redactor),
      callbacks_(std::make_shared<Callbacks>()),
      pool_(std::make_shared<Pool>()),
      replies_(std::make_shared<CannedReplies>(config_.replies)) {
  for (const auto& [name, binding] : config_.linked_services) {
    try {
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

Connections::Connections(const Connections& outer, Redactor& redactor)
    : shared_(outer.shared_),
      state_(outer.state_),
      clock_(outer.clock_),
      redactor_(redactor),
      callbacks_(outer.callbacks_),
      pool_(outer.pool_),
      replies_(outer.replies_) {}

Connections Connections::for_setting_up() const {
  Connections same(*this, redactor_);
  same.is_setting_up_ = true;
  return same;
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

std::string Connections::reveal(const Secret& secret) const {
  std::string text = secret.text;
  if (const std::string& name = secret.vault_name; !name.empty()) {
    const auto found = config_.secrets.find(name);
    if (found != config_.secrets.end()) {
      text = pipelines::expand_environment(found->second);
    } else if (config_.make_up_secret) {
      text = config_.make_up_secret(name);
    } else {
      throw Error("SecretNotFound", cat("The Key Vault secret '", name, "' has no value here."),
                  cat("add to weir.yaml: secrets: { ", name, ": \"${AN_ENVIRONMENT_VARIABLE}\" }"));
    }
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
    return known ? reveal(Secret::read(service.properties, key)) : "";
  };
  for (const std::string& key : split(setting, " ")) {
    if (std::string found = plain(key); !found.empty()) return found;
  }
  return ConnectionString(plain("connectionString")).find(keys);
}

void Connections::reject_binding(const Service& service,
                                 const std::vector<std::string>& kinds) const {
  const pipelines::Binding& binding = *config_.binding(service.name);
  throw Error("InvalidConfiguration",
              cat("'", service.name, "' is bound with ", binding.kind,
                  ", but is used as something that needs ", join(kinds, " or "), "."),
              {}, binding.where)
      .needing(Need::Binding);
}

bool Connections::is_local(const Service& service) const {
  const std::string kind = kind_of(service);
  if (const StoreKind* store = find_store_kind(kind)) return store->is_local();
  if (const DatabaseKind* database = find_database_kind(kind)) return database->is_embedded();
  return true;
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

}  // namespace weir::datasets
