#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/stores/store.hpp"
#include "core/error.hpp"
#include "core/value.hpp"

// The log of a Delta table. It says which files hold the rows; reading and writing those files is
// for the caller. Actions are kept as the JSON that the log has.
namespace weir::connectors::delta {

struct Table {
  Store& store;
  std::string root;

  [[nodiscard]] std::string log_file(const std::string& name) const {
    return join_path({root, "_delta_log", name});
  }
  [[nodiscard]] std::string commit_file(std::int64_t version) const;
  // In the store, of an `add` or a `remove`.
  [[nodiscard]] std::string data_file(const Value& action) const;
  // The actions of one commit, each as {"add": …} or the like.
  [[nodiscard]] std::vector<Value> read_commit(std::int64_t version) const;
  // The same for any file of JSON in the log. `label` names it in a message.
  [[nodiscard]] std::vector<Value> read_actions(const std::string& path,
                                                const std::string& label) const;
  // When that version was committed, in milliseconds, if its commit says.
  [[nodiscard]] std::optional<std::int64_t> commit_time(std::int64_t version) const;
  [[noreturn]] void fail(std::string code, std::string_view problem, std::string hint = {}) const;
};

struct Snapshot {
  std::int64_t version = -1;  // Of a table that does not exist yet.
  Value protocol;
  Value metadata;
  // By their paths and deletion vectors. One commit may add a file again with a new vector, and
  // remove it with the old.
  std::map<std::string, Value> files;
  std::map<std::string, Value> tombstones;
  std::map<std::string, Value> transactions;
  std::map<std::string, Value> domains;  // What features keep about the table, by their names.

  void apply(const Value& action);
  // The fields of its schema.
  [[nodiscard]] Array fields() const;
  [[nodiscard]] std::vector<std::string> partition_columns() const;
  [[nodiscard]] std::string setting(std::string_view key) const;
  [[nodiscard]] bool is_on(std::string_view setting) const;
  // Whether its protocol lists that feature for writers.
  [[nodiscard]] bool has_feature(std::string_view name) const;
};

struct AsOf {
  std::optional<std::int64_t> version;
  std::optional<std::int64_t> milliseconds;
};

// Throws for a log that is damaged, or that needs a feature which weir lacks.
Snapshot read_snapshot(const Table& table, const AsOf& as_of = {});

// protocol.cpp. Each refuses by the feature's name.
void check_readable(const Table& table, const Snapshot& snapshot);
void check_writable(const Table& table, const Snapshot& snapshot, bool removes_rows);

// checkpoint.cpp
// With any sidecar files that it names.
void read_checkpoint(const Table& table, const std::string& name, Snapshot& into);
void write_checkpoint(const Table& table, const Snapshot& snapshot);

}  // namespace weir::connectors::delta
