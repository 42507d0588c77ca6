#pragma once

#include "connectors/delta/transaction.hpp"
#include "dataflow/run/sinks.hpp"

namespace weir::dataflow {

// One attempt to change a Delta table, from one snapshot. Queries here give the table's fields as
// v0, v1, …, in their order.
class DeltaWrite {
public:
  DeltaWrite(Session& session, const connectors::delta::Table& table,
             connectors::delta::Snapshot snapshot, std::string codec);

  // Has the table's fields and partitioning be these from now on.
  void define(Array fields, std::vector<std::string> partition_columns);
  // With `in_order`, the rows also have a `place`, by which they are written.
  void append(const std::string& rows, bool in_order = false);
  void remove_all();
  // `rows` is a kept table of the fields and then a mark. An update sets only the `given` fields.
  // Files that `is_candidate` turns down are not looked in.
  void merge(const std::string& rows, const RowPolicy& policy, const std::vector<std::size_t>& keys,
             const std::vector<bool>& given, const std::function<bool(const Value&)>& is_candidate);
  // Rewrites the small files as large ones, if there are enough of them.
  void compact();
  // Its rows were computed from the table's, so it cannot follow another writer's change to those.
  void depend_on_rows() { transaction_.reads_rows = true; }
  void leave_receipt(const datasets::Receipt& receipt) {
    transaction_.leave_receipt(receipt.owner, receipt.number);
  }
  [[nodiscard]] std::int64_t version() const { return transaction_.version(); }
  bool commit(std::string_view operation, const Object& parameters);

private:
  // The fields, then the file's place in `files`, then the row's in the file.
  std::string read(const std::vector<Value>& files);
  void check_not_null(const std::string& rows);
  // Rows of the change feed have their `change` after the fields.
  enum class Content : std::uint8_t { Rows, RowsInOrder, Changes };
  void write(std::string rows, Content content);

  Session& session_;
  const connectors::delta::Table& table_;
  connectors::delta::Snapshot snapshot_;
  connectors::delta::Transaction transaction_;
  std::string codec_;
  Array fields_;
  std::vector<std::string> partition_columns_;
};

}  // namespace weir::dataflow
