#pragma once

#include <functional>
#include <map>

#include "dataflow/plan/plan.hpp"

namespace weir::dataflow {

// All that differs between the SQL of one engine and another.
class Dialect {
public:
  virtual ~Dialect() = default;

  [[nodiscard]] virtual std::string type(const Type& type) const = 0;
  [[nodiscard]] virtual std::string quote(std::string_view text) const = 0;
  [[nodiscard]] virtual std::string identifier(std::string_view name) const = 0;
  // Given the SQL of its arguments.
  [[nodiscard]] virtual std::string operation(const Expr& call,
                                              const std::vector<std::string>& arguments) const = 0;
  // For a call that the dialect must take apart itself; nothing for any other.
  using Render = std::function<std::string(const Expr&)>;
  [[nodiscard]] virtual std::optional<std::string> rewritten(const Expr& /*call*/,
                                                             const Render& /*render*/) const {
    return std::nullopt;
  }

  // Patterns for fill().
  struct Clauses {
    std::string_view stream;  // Names the query {1} as {0}, after WITH.
    std::string_view unroll;  // The rows of {0}, with each item of {1} as {2} and its place as {3}.
  };
  [[nodiscard]] virtual Clauses clauses() const = 0;
};

const Dialect& duckdb_dialect();
// Statements that define what the DuckDB dialect's SQL calls.
std::vector<std::string> duckdb_macros(std::string_view sql);
// Whether the SQL calls a macro that writes out its arguments several times.
bool calls_repeating_macro(std::string_view sql);

std::string to_sql(const Dialect& dialect, const Expr& expression);
// The values, as v0, v1, …, for each of the rows, in the order of any sort keys.
std::string to_sql(const Dialect& dialect, const NodePointer& rows, const std::vector<Expr>& values,
                   const std::vector<Expr>& order = {});

// The pattern of each operation. A name may end in /N for the form with N arguments, or in :decimal
// or :date for the form whose first argument is of that type.
using Patterns = std::map<std::string_view, std::string_view>;
const Patterns& duckdb_patterns();
// Empty if there is none.
std::string_view pattern_for(const Patterns& patterns, const Expr& call);

// Puts arguments into a pattern: {0} is the first, {1*} all from the second on, and {T} the type.
std::string fill(std::string_view pattern, const std::vector<std::string>& arguments,
                 const std::string& type = {});

}  // namespace weir::dataflow
