#pragma once

#include <span>

#include "dataflow/plan/binder.hpp"

namespace weir::dataflow {

// A call of a function, with its arguments not yet bound.
struct Call {
  Binder& binder;
  std::string_view name;  // As the table spells it.
  const std::vector<Syntax>& items;

  [[nodiscard]] bool has(std::size_t index) const { return index < items.size(); }
  [[nodiscard]] Expr value(std::size_t index) const { return binder.bind(items[index]); }
  [[nodiscard]] std::vector<Expr> values(std::size_t first = 0) const;
  // As the type that this letter of a signature stands for.
  [[nodiscard]] Expr as(char letter, std::size_t index) const;
  // Of an argument that must be the same for every row; empty if it is not there.
  [[nodiscard]] std::string text(std::size_t index) const;
  [[nodiscard]] std::int64_t integer(std::size_t index, std::int64_t fallback) const;
  [[nodiscard]] bool is(std::string_view names) const { return is_one_of(name, names); }
};

struct Function {
  std::string_view names;  // Separated by spaces.
  // A letter for each argument: s string, i integer, l long, f double, n any number, b boolean,
  // d date, t timestamp, a array, m map, _ anything. Those after ? may be left out, and one before
  // + may be repeated.
  std::string_view takes;
  // Without `bind`, it is the operation of its own name, and gives this type; = is its first
  // argument's, and S an array of strings.
  char gives = 0;
  Expr (*bind)(const Call&) = nullptr;
  // Or else it is this expression of the flow's own language, in which i1 is the first argument.
  std::string_view body;
};

std::span<const Function> scalar_functions();
std::span<const Function> text_functions();
std::span<const Function> hash_functions();
std::span<const Function> collection_functions();
std::span<const Function> row_functions();
std::span<const Function> group_functions();

// columns() and its kin stand for several values, and so does a conversion of them. Nothing for any
// other syntax.
bool is_spread(const Syntax& syntax);
std::optional<std::vector<Expr>> spread(Binder& binder, const Syntax& syntax);
// What is to be converted to `wanted`. The one column that byNames() picks is its own value there.
Expr bind_single(Binder& binder, const Syntax& syntax, const Type& wanted);
// An array of them. Values of different types are listed as text.
Expr listed(std::vector<Expr> values);

Expr bind_call(Binder& binder, const Syntax& syntax);
// Binds text from elsewhere than the script in the place of a call, with only these variables.
Expr bind_body(Binder& binder, const Syntax& body, const NameMap<Expr>& variables);
std::vector<std::string> function_names();

}  // namespace weir::dataflow
