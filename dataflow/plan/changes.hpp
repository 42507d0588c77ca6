#pragma once

#include <map>

#include "dataflow/plan/plan.hpp"

// Conversions that a flow does not ask for, as when a projection or a table has another type than
// the data. They are judged value by value.
namespace weir::dataflow {

// As `convert`, but it also takes true for 1, 1.0 for true, and 1e3 for a whole number.
Expr convert_by_value(const Expr& value, const Type& to);

// For each loss that the conversion may be, the condition under which it is.
using Changes = std::map<Loss, Expr>;
// `after` is what `before` has become. A stated format says which parts of a time are wanted.
Changes changes_between(const Expr& before, const Expr& after, bool has_format = false);

// What follows a count of such values, in a message.
std::string fate_of(Loss loss, const std::string& column, const Type& to);

}  // namespace weir::dataflow
