#pragma once

#include <functional>

#include "core/diagnostics.hpp"
#include "core/text.hpp"
#include "core/timestamp.hpp"
#include "core/value.hpp"
#include "dataflow/plan/conversions.hpp"
#include "dataflow/script.hpp"

namespace weir::dataflow {

// What the expressions of one flow share.
struct Surroundings {
  // Works out an expression that reads no row.
  std::function<Value(const Expr&)> evaluate;
  std::function<void(Notice, const std::string&)> warn;
  // The rows of a cache sink, and its keys.
  std::function<std::pair<Stream, std::vector<std::string>>(const std::string&)> cache;
  Ticks now = 0;
  NameMap<Expr> parameters;
  NameMap<UserFunction> user_functions;
  // Notes a hash that different rows may share. It may be unset.
  std::function<void(std::string_view function)> note_collision;
  std::optional<Expr> row_number;           // From 1, while a step that needs it is compiled.
  int expansions = 0;                       // Of user functions and of expr(), in one step.
  std::optional<std::size_t> fault_offset;  // Of the innermost part that could not be bound.
};

// Looks names up in a stream, and gives expressions their types.
class Binder {
public:
  Binder(Surroundings& flow, const Stream& rows) : surroundings(flow), stream(rows) {}

  Expr bind(const Syntax& syntax);
  Expr condition(const Syntax& syntax);
  // Of an expression that must read no row.
  Value constant(const Syntax& syntax);
  Value constant(const Expr& expression);
  // Binds it as computed only for the rows where `guard` holds.
  Expr bind_if(const Expr& guard, const Syntax& syntax);
  // Converts, and has the values that are lost counted.
  Expr converted(const Expr& value, const Type& to, const std::string& format = {},
                 const std::string& locale = {});
  // Drifted columns are found only if `late`.
  [[nodiscard]] const Column* find(std::string_view name, std::string_view owner, bool late) const;

  Surroundings& surroundings;
  const Stream& stream;
  NameMap<Expr> variables;  // With their signs; and name, type and the rest of a match.
  std::vector<std::pair<Expr, Expr>> unrolled;  // Arrays, and the element that each stands for.
  NameMap<const Syntax*> locals;                // Of this step, that are not bound yet.
  int lambda_depth = 0;
  int call_depth = 0;  // Of user functions and of expr().
  // Set where `unfold` is allowed, to gather each array and the column that stands for its items.
  std::optional<std::vector<Output>> unfolded;

  struct Loss {
    Expr condition;
    Expr value;
    Type type;
  };
  std::vector<Loss> losses;        // On the stream's rows,
  std::vector<Loss> later_losses;  // and on those that have the groups' results.
  bool counts_losses = true;

  // Calls of aggregate and window functions are taken out, and a column stands for each.
  enum class Grouping : std::uint8_t { None, Aggregate, Window };
  Grouping grouping = Grouping::None;
  std::vector<Output> extracted;
  bool in_aggregate = false;
  std::optional<Expr> aggregate_filter;

private:
  Expr bind_unplaced(const Syntax& syntax);
  [[nodiscard]] Expr name(const Syntax& syntax) const;
  [[nodiscard]] Expr element_or(const Expr& value) const;
  Expr structure(const Syntax& syntax);
  Expr variable(const Syntax& syntax);
  Expr cached(const Syntax& call);

  std::optional<Expr> guard_;
};

// Whether it reads any of these columns.
bool reads_any(const Expr& expression, const std::vector<Output>& outputs);

}  // namespace weir::dataflow
