#pragma once

#include <map>

#include "dataflow/plan/plan.hpp"

// Keeps the work on a long flow in proportion to its steps.
namespace weir::dataflow {

// Joins and unions add up their streams' sort keys. Once those are many, one stands for them all.
void shorten_order(Stream& stream);

// Says when a query has grown so far that its rows should be kept, and a new one begun.
class QuerySizes {
public:
  bool is_too_large(const NodePointer& node);
  // Whether unions give each row of a source more often than any flow can mean.
  bool repeats_too_often(const NodePointer& node);
  // `kept` has the rows of `node`.
  void note_kept(const NodePointer& node, const NodePointer& kept);

private:
  struct Size {
    // An engine plans a stream anew for each reader, and DuckDB goes twice through all that lies
    // under a window or an aggregate. This counts how often a source is then reached.
    std::int64_t visits = 0;
    // Each audit runs the steps before it again.
    std::int64_t length = 0;
    std::int64_t copies = 1;  // Of each row, through unions since the last step that drops any.
  };
  Size size_of(const NodePointer& node);

  std::map<NodePointer, Size> known_;
};

}  // namespace weir::dataflow
