#pragma once

#include "connectors/databases/sql_effects.hpp"
#include "connectors/rows/batch.hpp"
#include "core/value.hpp"

namespace weir::dataflow {

// Passes on the rows whose value in one column is past a mark, and finds the next mark. It compares
// the database's own values, before a flow has rounded any.
class WatermarkFilter final : public connectors::RowSink {
public:
  // `last` is what `finish` gave in the last run, or null.
  WatermarkFilter(std::string column, Value last, bool passes_none, connectors::RowSink& next);

  // A literal that no new row is below, if the column's type has one.
  [[nodiscard]] std::optional<std::string> lower_bound(connectors::SqlLanguage language) const;
  void begin(const connectors::Schema& schema) override;
  bool write(const connectors::Batch& batch) override;
  Value finish(const Reporter& reporter);

private:
  // Times are ticks in UTC, and bytes are their hex digits.
  using Key = std::variant<Decimal, double, std::string>;

  [[nodiscard]] Key key_of(const connectors::Cell& cell) const;
  [[nodiscard]] std::optional<Key> stored_key() const;

  std::string column_;
  Value last_;
  bool passes_none_;
  connectors::RowSink& next_;
  connectors::Schema schema_;
  std::size_t place_ = 0;
  std::string family_;
  std::optional<Key> mark_;
  std::optional<Key> highest_;
  std::int64_t nulls_ = 0;
};

}  // namespace weir::dataflow
