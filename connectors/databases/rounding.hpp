#pragma once

#include "connectors/rows/batch.hpp"

namespace weir::connectors {

// Warns, once for each column, of digits that a database will drop without a word.
class RoundingWatch {
public:
  // `place` is in the batches, and `target` is the table's column.
  void watch(std::size_t place, const Column& target);
  void look_at(const Batch& batch, const Warn& warn);

private:
  std::vector<std::pair<std::size_t, Column>> watched_;
};

}  // namespace weir::connectors
