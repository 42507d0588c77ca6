#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tsql/context.hpp"

namespace weir::tsql {

// Writes a table's changes to its change table, for change data capture. A server's capture job
// does this some seconds after the commit. Here it is a part of the transaction.
class CaptureLog {
public:
  // The change table has this many columns before those that it captures.
  static constexpr std::size_t leading_columns = 5;

  // The log sequence number of the running transaction, which is entered in cdc.lsn_time_mapping.
  static std::string enter_transaction(Context& context, OpenDatabase& database);
  // A reader that asks by time must not miss a transaction that began before its window ended.
  static void note_commit(Context& context, OpenDatabase& database);

  CaptureLog(Context& context, const ObjectPointer& table, const Capture& capture);

  // `before` is null for an insert, and `after` for a delete.
  void record(const Row* before, const Row* after);

private:
  enum Operation : std::uint8_t { Deleted = 1, Inserted, BeforeUpdate, AfterUpdate };

  // A bit for each column: for all, or for those that differ.
  [[nodiscard]] std::string mask(const Row* before, const Row* after) const;
  void add(Operation operation, const Row& row, const std::string& changed);

  Context& context_;
  OpenDatabase& database_;
  ObjectPointer changes_;
  std::vector<std::optional<std::size_t>> sources_;  // None for a column that was dropped.
  std::vector<std::size_t> key_;
  StatementCache::Loan insert_;
  std::string sequence_number_;
};

}  // namespace weir::tsql
