#include "connectors/connections.hpp"

#include <algorithm>

#include "connectors/connection_string.hpp"
#include "connectors/http/callbacks.hpp"
#include "connectors/live.hpp"
#include "connectors/parameter_guard.hpp"
#include "connectors/servers/pool.hpp"
#include "connectors/stores/azure_store.hpp"
#include "core/json.hpp"

namespace weir::connectors {
namespace {

std::vector<std::string> secrets_in(std::string_view kind, const std::string& address) {
  return kind == "postgres" ? postgres_secrets(address)
         : kind == "azure"  ? azure_secrets(address)
                            : ConnectionString(address).secrets();
}

}  // namespace

Connections::Connections(pipelines::Config config, Path state, Clock clock, Redactor& redactor)
    : shared_(std::make_shared<Shared>(std::move(config))),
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

Connections::Connections(const Connections& outer, Redactor& redactor)
    : shared_(outer.shared_),
      state_(outer.state_),
      clock_(outer.clock_),
      redactor_(redactor),
      callbacks_(outer.callbacks_),
      pool_(outer.pool_) {}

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

}  // namespace weir::connectors
