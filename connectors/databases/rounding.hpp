#pragma once

#include "connectors/rows/batch.hpp"

namespace weir::connectors {

// Finds the values that a table's columns would round or cut without a word.
class RoundingWatch {
public:
  // Whether a column of the table would keep a value, which is of this kind.
  using Keeps = std::function<bool(const Cell&, Kind)>;

  // Any column may round one of the `stamps`, which are as TableWrite has them.
  RoundingWatch(Reporter reporter, std::vector<Ticks> stamps)
      : reporter_(std::move(reporter)), stamps_(std::move(stamps)) {}

  // `place` is that of `source` in the batches, and `target` is the table's column.
  void watch(std::size_t place, const Column& source, const Column& target);
  void watch(std::size_t place, const Column& target, Loss loss, Keeps keeps);
  // Throws for a value that would change, unless that loss is allowed.
  void check(const Batch& batch, std::int64_t row);

private:
  struct Watched {
    std::size_t place;
    Column target;
    Loss loss;
    Keeps keeps;
  };

  Reporter reporter_;
  std::vector<Ticks> stamps_;
  std::vector<Watched> watched_;
};

}  // namespace weir::connectors
