#pragma once

#include "dataflow/plan/plan.hpp"

// Java's patterns for numbers and times, as operations that every engine has. An empty locale is
// US English.
namespace weir::dataflow {

Expr format_number(const Expr& value, const std::string& format);
Expr parse_number(const Expr& written, const Type& to, const std::string& format,
                  const std::string& locale);

Expr format_time(const Expr& value, const std::string& format, const std::string& locale);
Expr parse_time(Expr written, const Type& to, const std::string& format, const std::string& locale);

}  // namespace weir::dataflow
