#pragma once

#include "dataflow/flow.hpp"

namespace weir::dataflow {

// A call of a flow with the values that someone has typed. NAME is a parameter of the flow, and
// STEP.NAME one of that step's dataset or linked service.
Invocation typed_call(const std::string& flow, const Object& given);

}  // namespace weir::dataflow
