#pragma once

#include "copy/transfer.hpp"

namespace weir::copy {

// The table that a Copy writes to. The rows, the `preCopyScript` and the making of a missing table
// take effect together on commit, or not at all.
class TableSink final : public RowWriter {
public:
  TableSink(Transfer& transfer, const Endpoint& endpoint);

  [[nodiscard]] bool has_script() const { return !table_.script.empty(); }
  [[nodiscard]] bool creates_table() const { return creates_table_; }
  // Whether it has more to do than to write rows.
  [[nodiscard]] bool needs_transaction() const {
    return has_script() || creates_table_ || !table_.procedure.empty() || table_.empties ||
           !table_.receipt.owner.empty();
  }
  [[nodiscard]] Database& database() const { return *database_; }
  // Comes before all that follows. If it needs a transaction, it begins one, which
  // keeps other writers waiting from then on.
  void prepare();

  Schema existing_columns() override { return rows_->existing_columns(); }
  void begin(const Schema& schema) override;
  bool write(const Batch& batch) override;
  void commit() override;

private:
  void leave_receipt();
  void refuse_null(const Batch& batch) const;

  Transfer& transfer_;
  const Endpoint& endpoint_;
  const TableEndpoint& table_ = *endpoint_.table();
  TableWrite how_;
  Schema schema_;
  bool creates_table_ = false;
  std::unique_ptr<Database> database_;
  std::unique_ptr<RowWriter> rows_;
};

// The number of the last receipt that its database has from this owner.
std::optional<std::int64_t> receipt_in(Transfer& transfer, const Endpoint& sink,
                                       const std::string& owner);

}  // namespace weir::copy
