#include "dataflow/preview_call.hpp"

namespace weir::dataflow {
namespace {

// A flow takes its parameters as expressions of its own language.
Value as_expression(const Value& value) {
  if (!value.is_string()) return value;
  return cat("'", replace_all(replace_all(value.string(), "\\", "\\\\"), "'", "\\'"), "'");
}

}  // namespace

Invocation typed_call(const std::string& flow, const Object& given) {
  Object parameters;
  Object datasets;
  for (const auto& [name, value] : given) {
    const std::size_t dot = name.find('.');
    if (dot == name.npos) {
      parameters.add(name, as_expression(value));
      continue;
    }

    Object of_step = Value(datasets)[name.substr(0, dot)].object();
    of_step.set(name.substr(dot + 1), value);
    datasets.set(name.substr(0, dot), of_step);
  }
  return {flow, parameters, datasets, datasets};
}

}  // namespace weir::dataflow
