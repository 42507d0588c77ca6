#pragma once

#include "connectors/delta/snapshot.hpp"
#include "connectors/rows/schema.hpp"

namespace weir::connectors::delta {

// One commit in the making. Unless it is committed, the files that it added are taken away again.
class Transaction {
public:
  Transaction(const Table& table, Snapshot read, Ticks now);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  // Makes the table, or changes its definition if this differs from it. Gives the fields as the
  // table is to have them, with any column mapping.
  Array define(Array fields, const std::vector<std::string>& partition_columns);
  // Takes in a Parquet file. `partition` has text or null for each partition column.
  void add(const MadeFile& parquet, const Object& partition, std::string_view codec);
  // The same for a file of the change feed. Once there is one, the feed has only such files' rows.
  void add_changes(const MadeFile& parquet, const Object& partition, std::string_view codec);
  void remove(const Value& file);
  // Has the log keep a number for an application, which can then tell that this commit was made.
  void leave_receipt(const std::string& application, std::int64_t number);

  // False if another writer has meanwhile done something that this depends on. The work must then
  // be done again from a new snapshot.
  bool commit(std::string_view operation, const Object& parameters, const Reporter& reporter);

  // That it was read at, or after a commit its own.
  [[nodiscard]] std::int64_t version() const { return snapshot_.version; }

  // If not, it only appends, and can follow any commit that leaves the definition alone.
  bool reads_rows = false;
  bool changes_data = true;

private:
  // Gives its path as the log has it.
  std::string store(const MadeFile& parquet, const std::string& folder, const Object& partition,
                    std::string_view codec);
  [[nodiscard]] bool conflicts_with(const Value& action) const;
  // The actions of the commit that follows `snapshot_`. Some depend on which commit that is.
  [[nodiscard]] std::vector<Value> next_commit(std::string_view operation,
                                               const Object& parameters) const;
  void number_rows(std::vector<Value>& actions) const;

  const Table& table_;
  Snapshot snapshot_;
  std::int64_t milliseconds_;
  std::vector<Value> actions_;
  std::vector<std::string> written_;
};

// The `stats` of a Parquet file, from its footer. A bound that might not hold is left out.
Value file_statistics(const Path& parquet);

// Deletes the data files that have been out of use for longer than `retention`, and counts them.
std::int64_t vacuum(const Table& table, Ticks retention, Ticks now);

}  // namespace weir::connectors::delta
