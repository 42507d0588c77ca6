#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/diagnostics.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/properties.hpp"
#include "core/text.hpp"
#include "core/value.hpp"

namespace weir::pipelines {

// What stands in for a linked service.
struct Binding {
  std::string kind;    // The name of a kind of store or database, or live, or url.
  std::string target;  // As written, with ${…} and @{…} still in it.
  std::vector<std::string> init;
  NameMap<std::string> variables;  // For sqlcmd's $(name).
  Location where;
  std::int64_t max_connections = 20;
};

// What runs in place of an activity: a fixed output, or a command.
struct StandIn {
  Value output;
  std::vector<std::string> command;
};

// A canned answer to the requests that match it.
struct Reply {
  std::string method;  // Empty for any.
  std::string url;     // * is any text. One with no query takes any.
  int status = 200;
  Object headers;
  std::string body;
  Path from;                          // A file that is the body.
  std::optional<std::int64_t> times;  // After these, later replies answer.
  Value callback;                     // What a WebHook is then called back with.
};

// Where alerts go: to a webhook, or through a mail server.
struct AlertChannel {
  std::string webhook;
  Object headers;
  std::string smtp;
  std::string from;
  std::vector<std::string> to;
  std::string user;
  std::string password;
  Location where;
};

struct TriggerSettings {
  std::string missed_slots;    // Empty for what `serve` says.
  std::string linked_service;  // Whose folder a blob trigger watches.
};

struct ServeSettings {
  std::string missed_slots = "record";  // Or latest, or all.
  std::int64_t late_seconds = 30;
  std::int64_t settle_seconds = 2;
  std::int64_t drain_seconds = 60;
  std::int64_t keep_days = 45;
  std::vector<std::string> hosts;
  std::string url;
};

// What notebooks name in ways of their own, where the repository does not show what is meant.
struct NotebookSettings {
  NameMap<std::string> folders;    // A workspace's path, to a folder or a file.
  NameMap<std::string> mounts;     // A mount point, to SERVICE/PATH.
  NameMap<std::string> accounts;   // A storage account, to a linked service.
  NameMap<std::string> databases;  // A database in a JDBC address, to a linked service.
};

// weir.yaml, with a profile applied. `${NAME}` stays in the text until that text is used.
struct Config {
  Path folder;       // Relative paths start here.
  std::string file;  // For messages.
  NameMap<Binding> linked_services;
  std::vector<std::string> allowed_hosts;
  std::vector<std::pair<std::string, std::string>> rewrites;
  std::vector<Reply> replies;
  NameMap<std::string> secrets;
  // If it is set, it gives any secret that is not among those.
  std::function<std::string(const std::string& name)> make_up_secret;
  Object global_parameters;
  std::string value_set;     // Of Fabric's variable libraries. Empty for their defaults.
  Object library_variables;  // By Library/variable.
  NameMap<StandIn> stand_ins;
  std::string flow_engine = "embedded";
  NameMap<std::string> engines;   // Of single activities, named as stand-ins are.
  Object spark;                   // The rest of `dataFlows`, which is checked when it is used.
  std::string flow_memory_limit;  // Such as 2GB; empty for most of the machine's.

  NotebookSettings notebooks;
  // These two come from the command line.
  Path repository;  // What holds the factory and its notebooks.
  bool allows_commands = false;

  NameMap<LossSet> allowed_losses;  // By Pipeline/Activity, where * is a wildcard.
  std::vector<std::string> ignored_warnings;
  bool skips_pauses = false;  // Between requests: in a test, nothing real is at the other end.
  bool skips_waits = false;   // Wait activities, and the intervals between retries.
  ServeSettings serve;
  NameMap<TriggerSettings> triggers;
  NameMap<AlertChannel> alerts;

  [[nodiscard]] const Binding* binding(std::string_view linked_service) const;
  [[nodiscard]] const StandIn* stand_in(std::string_view pipeline, std::string_view activity,
                                        std::string_view type) const;
  [[nodiscard]] bool runs_on_spark(std::string_view pipeline, std::string_view activity,
                                   std::string_view type) const;
  // What all the entries of allowLoss that match the activity allow between them.
  [[nodiscard]] LossSet losses_allowed(std::string_view pipeline, std::string_view activity) const;
};

// For weir's own files, which take no unknown key. `keys` has spaces between them.
void check_keys(const Properties& section, std::string_view keys);
// One text will do for a list of one.
std::vector<std::string> read_list(const Properties& section, std::string_view key);

// The list under `http`. Its files are relative to `folder`.
std::vector<Reply> read_replies(const Properties& section, const Path& folder);

// Checks the whole file, every profile included. `label` is what messages call it. The name of a
// value set is a profile too, whether or not the file has it.
Config read_config(const Path& file, const std::string& label, const std::string& profile,
                   const std::vector<std::string>& value_sets = {});
// The same where there is no file.
Config default_config(const Path& folder, const std::string& profile,
                      const std::vector<std::string>& value_sets);

// Replaces each ${NAME}, and throws if one is not set. `$${` is a literal `${`. The text between
// goes through `literal`, so that neither side is ever read as the other's syntax.
std::string expand_environment(std::string_view text,
                               const std::function<std::string(std::string_view)>& literal = {});
Value expand_environment_in(const Value& value);

}  // namespace weir::pipelines
