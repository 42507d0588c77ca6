#include "pipelines/config.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>

#include "connectors/kinds.hpp"
#include "core/json.hpp"
#include "core/properties.hpp"
#include "pipelines/document.hpp"

namespace weir::pipelines {
namespace {

constexpr std::string_view section_keys =
    "linkedServices network secrets globalParameters activities dataFlows serve triggers alerts "
    "validate allowLoss http notebooks valueSet libraryVariables";

// With spaces between them.
std::string binding_kinds() {
  std::vector<std::string> kinds = names_of(connectors::store_kinds());
  kinds.append_range(names_of(connectors::database_kinds()));
  return join(kinds, " ") + " live url";
}

[[noreturn]] void reject(const Value& json, std::string message, std::string hint = {}) {
  throw Error("InvalidConfiguration", std::move(message), std::move(hint), {.line = json.line()});
}

Binding read_binding(const std::string& name, const Properties& entry, const std::string& file) {
  check_keys(entry, cat(binding_kinds(), " init variables maxConnections"));
  Binding binding{.init = read_list(entry, "init"), .where = {file, entry.value().line()}};
  for (const auto& member : entry.value().object()) {
    if (is_one_of(member.first, "init variables maxConnections")) continue;
    if (!binding.kind.empty()) {
      reject(entry.value(),
             cat("'", name, "' has both ", binding.kind, " and ", member.first, "."));
    }
    binding.kind = member.first;
  }
  if (binding.kind.empty()) {
    reject(entry.value(), cat("'", name, "' is bound to nothing."),
           "give it one of " + replace_all(binding_kinds(), " ", ", "));
  }
  if (binding.kind == "live" && !entry.flag("live")) entry.reject("live", "true");

  const connectors::DatabaseKind* database = connectors::find_database_kind(binding.kind);
  if (!binding.init.empty() && !(database && database->is_embedded())) {
    reject(entry["init"], "'init' goes only with tsql, sqlite or duckdb.");
  }
  if (entry.has("variables") && binding.kind != "tsql")
    reject(entry["variables"], "'variables' goes only with tsql.");
  if (entry.has("variables") && !entry["variables"].is_object())
    entry.reject("variables", "names with their values");
  for (const auto& [variable, value] : entry["variables"].object())
    binding.variables[variable] = value.is_string() ? value.string()
                                  : value.is_null() ? ""
                                                    : to_json(value);

  const bool may_be_a_server = binding.kind == "live" || (database && !database->is_embedded());
  if (entry.has("maxConnections") && !may_be_a_server)
    reject(entry["maxConnections"], "'maxConnections' goes only with postgres, odbc or live.");
  binding.max_connections = entry.integer("maxConnections", binding.max_connections, 1, 1000);
  binding.target = entry.required_text(binding.kind);
  return binding;
}

StandIn read_stand_in(const std::string& name, const Properties& entry) {
  check_keys(entry, "output command");
  StandIn stand_in{entry["output"].is_null() ? Object() : entry["output"],
                   read_list(entry, "command")};
  if (entry.has("command") && !entry["command"].is_array()) {
    entry.reject("command", "a list of the program and its arguments");
  }
  if (entry.has("command") && entry.has("output")) {
    reject(entry.value(), cat("'", name, "' has both output and command."));
  }
  return stand_in;
}

void apply_network(const Properties& network, Config& config) {
  check_keys(network, "allow rewrite");
  if (network.value().object().find("allow")) config.allowed_hosts = read_list(network, "allow");
  if (!network.value().object().find("rewrite")) return;
  const Properties rewrites = network.child("rewrite");
  config.rewrites.clear();
  for (const std::string& from : keys_of(rewrites.value().object())) {
    config.rewrites.emplace_back(from, rewrites.required_text(from));
  }
}

AlertChannel read_alert_channel(const std::string& name, const Properties& entry,
                                const std::string& file) {
  if (entry.has("webhook") == entry.has("smtp"))
    reject(entry.value(), cat("The alert '", name, "' needs either webhook or smtp."));
  check_keys(entry, entry.has("webhook") ? "webhook headers" : "smtp from to user password");
  AlertChannel channel{entry.text("webhook"),  entry.child("headers").value().object(),
                       entry.text("smtp"),     entry.text("from"),
                       read_list(entry, "to"), entry.text("user"),
                       entry.text("password"), {file, entry.value().line()}};
  if (entry.has("smtp") && (channel.from.empty() || channel.to.empty()))
    reject(entry.value(), cat("The alert '", name, "' needs from and to."));
  return channel;
}

void apply_daemon(const Properties& layer, Config& config) {
  constexpr std::string_view missed_choices = "record latest all";
  const Properties section = layer.child("serve");
  ServeSettings& serve = config.serve;
  check_keys(section, "missedSlots lateSeconds settleSeconds drainSeconds keepDays hosts url");
  if (section.has("missedSlots"))
    serve.missed_slots = section.choice("missedSlots", missed_choices);
  serve.late_seconds = section.integer("lateSeconds", serve.late_seconds, 2, 86'400);
  serve.settle_seconds = section.integer("settleSeconds", serve.settle_seconds, 0, 86'400);
  serve.drain_seconds = section.integer("drainSeconds", serve.drain_seconds, 0, 86'400);
  serve.keep_days = section.integer("keepDays", serve.keep_days, 0, 36'500);
  if (section.has("hosts")) serve.hosts = read_list(section, "hosts");
  serve.url = section.text("url", serve.url);
  for (const std::string& name : keys_of(layer.child("triggers").value().object())) {
    const Properties entry = layer.child("triggers").child(name);
    check_keys(entry, "missedSlots linkedService");
    config.triggers[name] = {
        entry.has("missedSlots") ? entry.choice("missedSlots", missed_choices) : "",
        entry.text("linkedService")};
  }
  for (const std::string& name : keys_of(layer.child("alerts").value().object()))
    config.alerts[name] = read_alert_channel(name, layer.child("alerts").child(name), config.file);
}

void apply_allowed_losses(const Properties& section, Config& config) {
  for (const auto& [name, entry] : section.value().object()) {
    if (!name.contains('/') && !name.contains('*')) {
      reject(entry, cat("'", name, "' under allowLoss names no activity."),
             cat("write Pipeline/Activity, or \"", name, "/*\" for all of a pipeline's"));
    }
    LossSet allowed;
    for (const std::string& code : read_list(section, name)) {
      const auto loss = find_loss(code);
      if (!loss)
        reject(entry, cat("No loss has the code '", code, "'."),
               suggest(code, codes_of(kinds_of<Loss>())));
      allowed.add(*loss);
    }
    config.allowed_losses[name] = allowed;
  }
}

void apply_notebooks(const Properties& section, NotebookSettings& settings) {
  check_keys(section, "folders mounts accounts databases");
  for (const auto& [key, entries] : {std::pair{"folders", &settings.folders},
                                     {"mounts", &settings.mounts},
                                     {"accounts", &settings.accounts},
                                     {"databases", &settings.databases}}) {
    const Properties given = section.child(key);
    for (const std::string& name : keys_of(given.value().object()))
      (*entries)[name] = given.required_text(name);
  }
}

// Each entry that `layer` names replaces the one in `config`.
void apply(const Properties& layer, Config& config) {
  const Properties services = layer.child("linkedServices");
  for (const std::string& name : keys_of(services.value().object())) {
    config.linked_services[name] = read_binding(name, services.child(name), config.file);
  }
  const Properties secrets = layer.child("secrets");
  for (const auto& [name, secret] : secrets.value().object()) {
    if (secret.is_array() || secret.is_object() || secret.is_null()) {
      reject(secret, cat("The secret '", name, "' must be text."));
    }
    config.secrets[name] = secrets.text(name);
  }
  const Properties activities = layer.child("activities");
  for (const std::string& name : keys_of(activities.value().object())) {
    const Properties entry = activities.child(name);
    config.stand_ins.erase(name);
    config.engines.erase(name);
    if (entry.has("engine")) {
      check_keys(entry, "engine");
      config.engines[name] = entry.choice("engine", "embedded spark");
    } else {
      config.stand_ins[name] = read_stand_in(name, entry);
    }
  }
  const Properties globals = layer.child("globalParameters");
  for (const auto& [name, value] : globals.value().object())
    config.global_parameters.set(name, value);
  config.value_set = layer.text("valueSet", config.value_set);
  for (const auto& [name, value] : layer.child("libraryVariables").value().object()) {
    if (!name.contains('/'))
      reject(value, cat("'", name, "' names no library."), "write Library/variable");
    config.library_variables.set(name, value);
  }
  apply_network(layer.child("network"), config);
  if (layer.value().object().find("http")) config.replies = read_replies(layer, config.folder);
  apply_daemon(layer, config);
  apply_notebooks(layer.child("notebooks"), config.notebooks);
  apply_allowed_losses(layer.child("allowLoss"), config);
  check_keys(layer.child("validate"), "ignore");
  if (layer["validate"].object().find("ignore"))
    config.ignored_warnings = read_list(layer.child("validate"), "ignore");
  const Properties flows = layer.child("dataFlows");
  check_keys(flows, "engine master conf submit staging memoryLimit");
  for (const auto& [key, value] : flows.value().object()) config.spark.set(key, value);
  if (flows.has("engine")) config.flow_engine = flows.choice("engine", "embedded spark");
  if (!flows.has("memoryLimit")) return;
  const std::string& limit = config.flow_memory_limit = flows.text("memoryLimit");
  const std::size_t unit = std::min(limit.find_first_not_of("0123456789."), limit.size());
  if (parse_double(limit.substr(0, unit)).value_or(0) <= 0 ||
      !is_one_of(trim(limit.substr(unit)), "MB GB TB"))
    flows.reject("memoryLimit", "a size such as 500MB or 2GB");
}

bool is_among(const std::vector<std::string>& names, std::string_view wanted) {
  return std::ranges::any_of(names, [&](const std::string& name) { return iequals(name, wanted); });
}

template <class T>
const T* entry_for(const NameMap<T>& entries, std::string_view pipeline, std::string_view activity,
                   std::string_view type) {
  if (entries.empty()) return nullptr;
  auto found = entries.find(cat(pipeline, "/", activity));
  if (found == entries.end()) found = entries.find(type);
  return found == entries.end() ? nullptr : &found->second;
}

}  // namespace

void check_keys(const Properties& section, std::string_view keys) {
  const std::vector<std::string> known = split(keys, " ");
  for (const auto& [key, value] : section.value().object()) {
    if (!std::ranges::contains(known, key)) {
      reject(value, cat("The key '", key, "' is not known here."), suggest(key, known));
    }
  }
}

std::vector<std::string> read_list(const Properties& section, std::string_view key) {
  if (!section.has(key)) return {};
  if (!section[key].is_array()) return {section.text(key)};
  std::vector<std::string> items;
  for (const Value& item : section.array(key)) {
    if (item.is_array() || item.is_object() || item.is_null())
      section.reject(key, "a list of texts");
    items.push_back(item.is_string() ? item.string() : to_json(item));
  }
  return items;
}

std::vector<Reply> read_replies(const Properties& section, const Path& folder) {
  std::vector<Reply> replies;
  for (const Properties& entry : section.children("http")) {
    check_keys(entry, "method url status headers body from times callback");
    const Value& body = entry["body"];
    if (entry.has("from") && !body.is_null()) entry.reject("from", "left out beside body");
    // It would match nothing, and the request would go out.
    if (entry.text("url").contains("${"))
      entry.reject("url", "written with * in place of a variable");

    Reply& reply = replies.emplace_back(
        Reply{.method = entry.text("method"),
              .url = entry.required_text("url"),
              .status = static_cast<int>(entry.integer("status", 200, 200, 599)),
              .headers = entry.child("headers").members(),
              .body = body.is_string() || body.is_null() ? body.string() : to_json(body),
              .callback = entry["callback"]});
    if (entry.has("from")) reply.from = folder / entry.text("from");
    if (entry.has("times")) reply.times = entry.integer("times", 1, 1, INT64_MAX);
  }
  return replies;
}

const Binding* Config::binding(std::string_view linked_service) const {
  const auto found = linked_services.find(linked_service);
  return found == linked_services.end() ? nullptr : &found->second;
}

const StandIn* Config::stand_in(std::string_view pipeline, std::string_view activity,
                                std::string_view type) const {
  return entry_for(stand_ins, pipeline, activity, type);
}

bool Config::runs_on_spark(std::string_view pipeline, std::string_view activity,
                           std::string_view type) const {
  const std::string* own = entry_for(engines, pipeline, activity, type);
  return own ? *own == "spark" : flow_engine == "spark" && iequals(type, "ExecuteDataFlow");
}

LossSet Config::losses_allowed(std::string_view pipeline, std::string_view activity) const {
  LossSet allowed;
  for (const auto& [pattern, losses] : allowed_losses) {
    // Only * is a wildcard.
    std::string escaped = pattern;
    for (const char* special : {"\\", "?", "["})
      escaped = replace_all(escaped, special, cat("\\", special));
    if (::fnmatch(escaped.c_str(), cat(pipeline, "/", activity).c_str(), FNM_CASEFOLD) == 0)
      allowed.add(losses);
  }
  return allowed;
}

Config default_config(const Path& folder, const std::string& profile,
                      const std::vector<std::string>& value_sets) {
  const bool is_value_set = is_among(value_sets, profile);
  if (!is_value_set && !profile.empty() && profile != "default") {
    throw Error("InvalidConfiguration",
                cat("No profile is named '", profile, "': the factory has no weir.yaml."),
                value_sets.empty() ? "" : suggest(profile, value_sets));
  }
  return {.folder = std::filesystem::absolute(folder),
          .file = "weir.yaml",
          .value_set = is_value_set ? profile : ""};
}

Config read_config(const Path& file, const std::string& label, const std::string& profile,
                   const std::vector<std::string>& value_sets) {
  try {
    const Properties root(read_document(file));
    if (!root.value().is_null() && !root.value().is_object()) {
      reject(root.value(), "The configuration must be a map of sections.");
    }
    check_keys(root, cat(section_keys, " profiles"));
    Config base{std::filesystem::absolute(file).parent_path(), label};
    apply(root, base);
    const bool is_value_set = is_among(value_sets, profile);
    if (is_value_set) base.value_set = profile;
    std::optional<Config> chosen;
    const Properties profiles = root.child("profiles");
    const std::vector<std::string> names = keys_of(profiles.value().object());
    for (const std::string& name : names) {
      Config layered = base;
      check_keys(profiles.child(name), section_keys);
      apply(profiles.child(name), layered);
      if (name == profile) chosen = std::move(layered);
    }
    if (!chosen && !is_value_set && !profile.empty() && profile != "default") {
      reject(profiles.value(), cat("No profile is named '", profile, "'."),
             suggest(profile, names));
    }
    Config config = chosen.value_or(base);
    if (!config.value_set.empty() && !is_among(value_sets, config.value_set)) {
      reject(root.value(), cat("No variable library has the value set '", config.value_set, "'."),
             suggest(config.value_set, value_sets));
    }
    return config;
  } catch (const Error& error) {
    throw error.at({label});
  }
}

std::string expand_environment(std::string_view text,
                               const std::function<std::string(std::string_view)>& literal) {
  std::string out;
  const auto copy = [&](std::string_view part) {
    out += literal ? literal(part) : std::string(part);
  };
  for (std::size_t open = 0; (open = text.find("${")) != text.npos;) {
    const std::size_t close = text.find('}', open);
    if (close == text.npos) break;
    copy(text.substr(0, open));
    if (open > 0 && text[open - 1] == '$') {
      out += text.substr(open + 1, close - open);
    } else {
      const std::string name(text.substr(open + 2, close - open - 2));
      const char* value = std::getenv(name.c_str());
      if (!value) {
        throw Error(
            "InvalidConfiguration",
            cat("The configuration reads the environment variable ", name, ", which is not set."),
            cat("export ", name, "=…"))
            .needing(Need::Variable);
      }
      out += value;
    }
    text.remove_prefix(close + 1);
  }
  copy(text);
  return out;
}

Value expand_environment_in(const Value& value) {
  if (value.is_string()) return expand_environment(value.string());
  Array items;
  Object members;
  for (const Value& item : value.array()) items.push_back(expand_environment_in(item));
  for (const auto& [key, member] : value.object()) members.add(key, expand_environment_in(member));
  if (value.is_array()) return items;
  return value.is_object() ? Value(std::move(members)) : value;
}

}  // namespace weir::pipelines
