#include "connectors/delta/transaction.hpp"

#include <algorithm>

#include "connectors/delta/column_mapping.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir::connectors::delta {

Transaction::Transaction(const Table& table, Snapshot read, Ticks now)
    : table_(table),
      snapshot_(std::move(read)),
      milliseconds_((now - unix_epoch) / ticks_per_millisecond) {}

Transaction::~Transaction() {
  try {
    for (const std::string& path : written_) table_.store.remove(path);
  } catch (const std::exception&) {
    return;  // No reader sees them, and a vacuum will find them.
  }
}

Array Transaction::define(Array fields, const std::vector<std::string>& partition_columns) {
  constexpr const char* last_id_key = "delta.columnMapping.maxColumnId";
  std::int64_t last_id = parse_integer(snapshot_.setting(last_id_key)).value_or(0);
  if (maps_columns(snapshot_)) fields = with_mapping(fields, last_id);
  if (snapshot_.version >= 0 && Value(fields) == Value(snapshot_.fields()) &&
      partition_columns == snapshot_.partition_columns())
    return fields;

  Object metadata = snapshot_.metadata.object();
  if (snapshot_.version < 0) {
    const bool maps = maps_columns(snapshot_);
    actions_.emplace_back(Object{{"protocol", Object{{"minReaderVersion", maps ? 2 : 1},
                                                     {"minWriterVersion", maps ? 5 : 2}}}});
    metadata = {{"id", new_guid()},
                {"format", Object{{"provider", "parquet"}, {"options", Object()}}},
                {"configuration", Object()},
                {"createdTime", milliseconds_}};
  }
  metadata.set("schemaString", to_json(Object{{"type", "struct"}, {"fields", fields}}));
  metadata.set("partitionColumns", Array(partition_columns.begin(), partition_columns.end()));
  if (maps_columns(snapshot_)) {
    Object settings = snapshot_.metadata["configuration"].object();
    settings.set(last_id_key, cat(last_id));
    metadata.set("configuration", std::move(settings));
  }
  actions_.emplace_back(Object{{"metaData", metadata}});
  return fields;
}

std::string Transaction::store(const MadeFile& parquet, const std::string& folder,
                               const Object& partition, std::string_view codec) {
  std::vector<std::string> parts;
  if (!folder.empty()) parts.push_back(folder);
  for (const auto& [name, value] : partition) {
    // The folder's name is only a convention, so a long one can be cut.
    const std::string text =
        value.is_null() ? "__HIVE_DEFAULT_PARTITION__" : percent_encode(value.string());
    parts.push_back(cat(percent_encode(name), "=", text).substr(0, 250));
  }
  parts.push_back(cat("part-00000-", new_guid(), "-c000", codec == "none" ? "" : ".",
                      codec == "none" ? "" : codec, ".parquet"));
  const std::string relative = join(parts, "/");
  const auto output =
      table_.store.create(written_.emplace_back(join_path({table_.root, relative})));
  parquet.deliver(*output);
  output->seal();
  output->commit();
  return replace_all(relative, "%", "%25");
}

void Transaction::add_changes(const MadeFile& parquet, const Object& partition,
                              std::string_view codec) {
  actions_.emplace_back(
      Object{{"cdc", Object{{"path", store(parquet, "_change_data", partition, codec)},
                            {"partitionValues", partition},
                            {"size", parquet.size},
                            {"dataChange", false}}}});
}

void Transaction::add(const MadeFile& parquet, const Object& partition, std::string_view codec) {
  const Value statistics = file_statistics(parquet.footer());
  if (statistics["numRecords"].integer() == 0) return;
  actions_.emplace_back(Object{{"add", Object{{"path", store(parquet, "", partition, codec)},
                                              {"partitionValues", partition},
                                              {"size", parquet.size},
                                              {"modificationTime", milliseconds_},
                                              {"dataChange", changes_data},
                                              {"stats", to_json(statistics)}}}});
}

void Transaction::remove(const Value& file) {
  reads_rows = true;
  Object removal{{"deletionTimestamp", milliseconds_},
                 {"dataChange", changes_data},
                 {"extendedFileMetadata", true}};
  for (const char* key : {"path", "partitionValues", "size", "deletionVector", "baseRowId",
                          "defaultRowCommitVersion"}) {
    if (!file[key].is_null()) removal.add(key, file[key]);
  }
  actions_.emplace_back(Object{{"remove", std::move(removal)}});
}

void Transaction::leave_receipt(const std::string& application, std::int64_t number) {
  actions_.emplace_back(Object{
      {"txn",
       Object{{"appId", application}, {"version", number}, {"lastUpdated", milliseconds_}}}});
}

bool Transaction::conflicts_with(const Value& action) const {
  const auto has = [&](std::string_view kind) { return !action[kind].is_null(); };
  return has("protocol") || has("metaData") || (reads_rows && (has("remove") || has("add")));
}

// With row tracking, each new file takes the next numbers of the table for its rows.
void Transaction::number_rows(std::vector<Value>& actions) const {
  constexpr const char* domain = "delta.rowTracking";
  const auto known = snapshot_.domains.find(domain);
  const std::int64_t first =
      known == snapshot_.domains.end()
          ? 0
          : parse_json(known->second["configuration"].string())["rowIdHighWaterMark"].integer() + 1;

  std::int64_t next = first;
  for (Value& action : actions) {
    if (action["add"].is_null()) continue;
    Object file = action["add"].object();
    file.set("baseRowId", next);
    file.set("defaultRowCommitVersion", snapshot_.version + 1);
    next += parse_json(action["add"]["stats"].string())["numRecords"].integer();
    action = Object{{"add", std::move(file)}};
  }
  if (next == first) return;
  const std::string state = to_json(Object{{"rowIdHighWaterMark", next - 1}});
  actions.emplace_back(
      Object{{"domainMetadata",
              Object{{"domain", domain}, {"configuration", state}, {"removed", false}}}});
}

std::vector<Value> Transaction::next_commit(std::string_view operation,
                                            const Object& parameters) const {
  Object information{{"timestamp", milliseconds_},
                     {"operation", operation},
                     {"operationParameters", parameters},
                     {"isBlindAppend", !reads_rows},
                     {"engineInfo", "weir"}};
  if (snapshot_.version >= 0) information.add("readVersion", snapshot_.version);
  if (snapshot_.is_on("delta.enableInCommitTimestamps")) {
    const std::int64_t last = table_.commit_time(snapshot_.version).value_or(0);
    information.add("inCommitTimestamp", std::max(milliseconds_, last + 1));
  }

  std::vector<Value> actions = {Object{{"commitInfo", information}}};
  actions.append_range(actions_);
  if (snapshot_.has_feature("rowTracking")) number_rows(actions);
  return actions;
}

bool Transaction::commit(std::string_view operation, const Object& parameters,
                         const Reporter& reporter) {
  if (actions_.empty()) return true;
  table_.store.flush();
  std::vector<Value> committed;
  while (true) {
    committed = next_commit(operation, parameters);
    std::string text;
    for (const Value& action : committed) text += to_json(action) + "\n";
    const auto output = table_.store.create(table_.commit_file(++snapshot_.version));
    output->write(text);
    output->seal();
    // A failure from here on may leave it unknown whether the commit stands, so its files must
    // stay.
    std::vector<std::string> files = std::exchange(written_, {});
    if (output->commit_if_absent()) break;
    written_ = std::move(files);
    for (const Value& action : table_.read_commit(snapshot_.version)) {
      if (conflicts_with(action)) return false;
      snapshot_.apply(action);
    }
  }
  table_.store.flush();
  for (const Value& action : committed) snapshot_.apply(action);
  const std::int64_t interval = std::max<std::int64_t>(
      1, parse_integer(snapshot_.setting("delta.checkpointInterval")).value_or(10));
  try {
    if (snapshot_.version > 0 && snapshot_.version % interval == 0)
      write_checkpoint(table_, snapshot_);
  } catch (const Error& error) {
    reporter.warn(Notice::DeltaUpkeepFailed,
                  cat("Version ", snapshot_.version, " of '", table_.root,
                      "' was committed, but its checkpoint could not be written: ", error.message));
  }
  return true;
}

}  // namespace weir::connectors::delta
