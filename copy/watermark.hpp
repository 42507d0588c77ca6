#pragma once

#include "copy/transfer.hpp"

namespace weir::copy {

struct Watermark {
  std::string column;
  Value last;  // What `finish` gave in the last run, or null.
  std::string restart_hint;
  bool passes_none = false;
  // If it is set, a column of dates leaves the rows of this day on for when their day is over.
  std::optional<Ticks> today;
  bool text_is_time = false;
};

// A table's source that spares its database the rows which are surely old. The filter still
// decides.
Endpoint narrowed(Transfer& transfer, const Endpoint& table, const Watermark& rules);

// Passes on the rows whose value in one column is past a mark, and finds the next mark. It compares
// the database's own values, before a flow has rounded any.
class WatermarkFilter final : public RowSink {
public:
  WatermarkFilter(const Watermark& rules, RowSink& next);

  // A literal that no new row is below, if the column's type has one.
  [[nodiscard]] std::optional<std::string> lower_bound(SqlLanguage language) const;
  void begin(const Schema& schema) override;
  bool write(const Batch& batch) override;
  Value finish(const Reporter& reporter);

private:
  // Times are ticks in UTC, and bytes are their hex digits.
  using Key = std::variant<Decimal, double, std::string>;

  [[nodiscard]] Key key_of(const Cell& cell) const;
  [[nodiscard]] std::optional<Key> stored_key() const;

  Watermark rules_;
  std::string column_ = rules_.column;
  const Value& last_ = rules_.last;
  RowSink& next_;
  Schema schema_;
  std::size_t place_ = 0;
  std::string family_;
  std::optional<Key> held_back_from_;
  std::optional<Key> mark_;
  std::optional<Key> highest_;
  std::int64_t nulls_ = 0;
};

}  // namespace weir::copy
