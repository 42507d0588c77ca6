#pragma once

#include "dataflow/plan/plan.hpp"

namespace weir::dataflow {

// Which columns have a part in what a flow writes, as values or by choosing its rows. A fault in
// any other loses nothing.
class Usage {
public:
  explicit Usage(const std::vector<const Stream*>& written);

  [[nodiscard]] bool matters(const Expr& column, Loss loss) const;

private:
  std::set<int> used_;
  // Without those times of which the flow takes only a date, a whole number or a stated format.
  std::set<int> used_in_full_;
};

// Whether the rows of `node` are made, one input at a time, from those of `earlier`.
bool descends_from(const NodePointer& node, const NodePointer& earlier);

}  // namespace weir::dataflow
