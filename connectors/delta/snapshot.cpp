#include "connectors/delta/snapshot.hpp"

#include <algorithm>
#include <ranges>

#include "core/encoding.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir::connectors::delta {
namespace {

struct Listing {
  std::map<std::int64_t, Ticks> commits;                         // With the times of their files.
  std::map<std::int64_t, std::vector<std::string>> checkpoints;  // Those that are whole.
  bool has_any_checkpoint = false;
};

// _last_checkpoint may be stale or missing, so the folder itself is read.
Listing list_log(const Table& table) {
  Listing listing;
  if (!table.store.find(table.log_file(""))) return listing;
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<std::string>> parts;
  for (const Entry& entry : table.store.list(table.log_file(""))) {
    const std::vector<std::string> words = split(entry.name(), ".");
    const auto version = words[0].size() == 20 ? parse_integer(words[0]) : std::nullopt;
    if (!version || words.size() < 2) continue;
    if (words.size() == 2 && words[1] == "json") listing.commits[*version] = entry.modified;
    if (words[1] != "checkpoint") continue;
    listing.has_any_checkpoint = true;
    if (entry.size == 0 || !is_one_of(words.back(), "parquet json")) continue;
    // Only a checkpoint in parts has five words. One of version 2 may have a UUID as its third.
    if (words.size() == 3 || words.size() == 4) listing.checkpoints[*version] = {entry.name()};
    const auto count = words.size() == 5 ? parse_integer(words[3]) : std::nullopt;
    if (!count) continue;
    auto& found = parts[{*version, *count}];
    found.push_back(entry.name());
    if (std::ssize(found) == *count) listing.checkpoints[*version] = found;
  }
  return listing;
}

// A commit's own record of its time is preferred, since copying a table changes those of its files.
std::int64_t version_at(const Table& table, const Listing& listing, std::int64_t milliseconds) {
  for (const auto& [version, modified] : listing.commits | std::views::reverse) {
    const std::int64_t time =
        table.commit_time(version).value_or((modified - unix_epoch) / ticks_per_millisecond);
    if (time <= milliseconds) return version;
  }
  table.fail("DeltaVersionNotFound", "has no version from that time or before");
}

std::string identity_of(const Value& file) {
  const Value& vector = file["deletionVector"];
  if (vector.is_null()) return percent_decode(file["path"].string());
  return cat(percent_decode(file["path"].string()), '\0', vector["storageType"].string(),
             vector["pathOrInlineDv"].string(), "@", vector["offset"].integer());
}

}  // namespace

std::string Table::commit_file(std::int64_t version) const {
  return log_file(zero_padded(version, 20) + ".json");
}

std::string Table::data_file(const Value& action) const {
  const std::string& written = action["path"].string();
  std::string path = percent_decode(written);
  if (written.starts_with('/') || written.starts_with("file:") || written.contains("://")) {
    const std::string folder = store.describe(root) + "/";
    const std::size_t start = path.find(folder);
    if (start == path.npos)
      fail("Unsupported",
           cat("has a file outside its own folder (", path, "), which weir does not support"));
    path.erase(0, start + folder.size());
  }
  return join_path({root, path});
}

std::vector<Value> Table::read_commit(std::int64_t version) const {
  return read_actions(commit_file(version), cat("commit, ", version));
}

std::optional<std::int64_t> Table::commit_time(std::int64_t version) const {
  for (const Value& action : read_commit(version)) {
    for (const char* key : {"inCommitTimestamp", "timestamp"}) {
      if (action["commitInfo"][key].is_integer()) return action["commitInfo"][key].integer();
    }
  }
  return std::nullopt;
}

std::vector<Value> Table::read_actions(const std::string& path, const std::string& label) const {
  std::vector<Value> actions;
  for (const std::string& line : split(read_all(*store.open(path), std::size_t{1} << 31U), "\n")) {
    try {
      if (!trim(line).empty()) actions.push_back(parse_json(line));
    } catch (const Error& error) {
      fail("DeltaLogDamaged", cat("has a damaged ", label, " (", error.message, ")"));
    }
  }
  const auto is_sound = [](const Value& action) {
    const Value& file = action["add"].is_null() ? action["remove"] : action["add"];
    return action.is_object() && (file.is_null() || !file["path"].string().empty());
  };
  if (!std::ranges::all_of(actions, is_sound))
    fail("DeltaLogDamaged", cat("has a damaged ", label, " (a line is no action)"));
  if (actions.empty()) fail("DeltaLogDamaged", "has an empty " + label);
  return actions;
}

void Table::fail(std::string code, std::string_view problem, std::string hint) const {
  throw Error(std::move(code), cat("The Delta table '", root, "' ", problem, "."), std::move(hint));
}

void Snapshot::apply(const Value& action) {
  for (const auto& [kind, body] : action.object()) {
    if (body.is_null()) continue;
    if (kind == "protocol") protocol = body;
    if (kind == "metaData") metadata = body;
    if (kind == "txn") transactions[body["appId"].string()] = body;
    if (kind == "domainMetadata") domains[body["domain"].string()] = body;
    if (kind == "domainMetadata" && body["removed"].boolean())
      domains.erase(body["domain"].string());
    if (kind != "add" && kind != "remove") continue;
    const std::string identity = identity_of(body);
    (kind == "add" ? tombstones : files).erase(identity);
    (kind == "add" ? files : tombstones)[identity] = body;
  }
}

Array Snapshot::fields() const {
  return version < 0 ? Array() : parse_json(metadata["schemaString"].string())["fields"].array();
}

std::vector<std::string> Snapshot::partition_columns() const {
  std::vector<std::string> names;
  for (const Value& name : metadata["partitionColumns"].array()) names.push_back(name.string());
  return names;
}

std::string Snapshot::setting(std::string_view key) const {
  return metadata["configuration"][key].string();
}

bool Snapshot::is_on(std::string_view key) const { return iequals(setting(key), "true"); }

bool Snapshot::has_feature(std::string_view name) const {
  return std::ranges::contains(protocol["writerFeatures"].array(), Value(name));
}

Snapshot read_snapshot(const Table& table, const AsOf& as_of) {
  const Listing listing = list_log(table);
  Snapshot snapshot;
  const std::int64_t newest =
      std::max(listing.commits.empty() ? -1 : listing.commits.rbegin()->first,
               listing.checkpoints.empty() ? -1 : listing.checkpoints.rbegin()->first);
  if (newest < 0 && !listing.has_any_checkpoint) return snapshot;
  if (newest < 0)
    table.fail("DeltaLogDamaged", "has no commit in its log, and only a part of a checkpoint");
  const std::int64_t wanted = as_of.milliseconds
                                  ? version_at(table, listing, *as_of.milliseconds)
                                  : as_of.version.value_or(std::max<std::int64_t>(newest, 0));
  if (as_of.version && (wanted < 0 || wanted > newest))
    table.fail("DeltaVersionNotFound", cat("has no version ", wanted, "; its newest is ", newest));
  if (auto checkpoint = listing.checkpoints.upper_bound(wanted);
      checkpoint != listing.checkpoints.begin()) {
    snapshot.version = (--checkpoint)->first;
    for (const std::string& name : checkpoint->second) read_checkpoint(table, name, snapshot);
  }
  while (snapshot.version < wanted) {
    // A listing made while another writer commits may show a later file and not an earlier one.
    if (!listing.commits.contains(++snapshot.version) &&
        !table.store.find(table.commit_file(snapshot.version))) {
      table.fail(wanted < newest ? "DeltaVersionNotFound" : "DeltaLogDamaged",
                 cat("cannot be read at version ", wanted, ", because commit ", snapshot.version,
                     " is not in its log"));
    }
    for (const Value& action : table.read_commit(snapshot.version)) snapshot.apply(action);
  }
  if (snapshot.protocol.is_null() || snapshot.metadata.is_null())
    table.fail("DeltaLogDamaged", "has no protocol or no schema in its log");
  check_readable(table, snapshot);
  return snapshot;
}

}  // namespace weir::connectors::delta
