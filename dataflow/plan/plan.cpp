#include "dataflow/plan/plan.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/text.hpp"

namespace weir::dataflow {
namespace {

bool reads_only(const Expr& expression, std::vector<int> variables) {
  if (expression.rows) return false;
  if (expression.is_column()) return std::ranges::contains(variables, expression.id);
  for (std::size_t i = 0; expression.is("lambda") && i + 1 < expression.arguments.size(); ++i)
    variables.push_back(expression.arguments[i].id);
  return std::ranges::all_of(expression.arguments,
                             [&](const Expr& argument) { return reads_only(argument, variables); });
}

}  // namespace

bool Expr::is_constant() const { return reads_only(*this, {}); }

Expr number(std::int64_t value) {
  return literal(value > INT32_MAX || value < INT32_MIN ? long_type : integer_type, cat(value));
}

Expr new_column(Type type) {
  static std::atomic<int> last_id = 0;
  return {.kind = Expr::Kind::Column, .type = std::move(type), .id = ++last_id};
}

Expr when(Expr condition, Expr value, std::optional<Expr> otherwise) {
  const Type type = value.type;
  return operation("if", type,
                   {std::move(condition), std::move(value), otherwise.value_or(literal(type))});
}

Expr sort_key(Expr value, bool descending, bool nulls_first) {
  return operation(cat(descending ? "descending" : "ascending", nulls_first ? "" : " nulls last"),
                   {}, {std::move(value)});
}

Expr over(Expr call, std::vector<Expr> partition, std::vector<Expr> order, std::string frame) {
  const Type type = std::exchange(call.type, {});
  return operation("over", type,
                   {std::move(call), operation("list", {}, std::move(partition)),
                    operation("list", {}, std::move(order)), text_literal(frame)});
}

Expr Stream::add(const Expr& value) {
  if (value.is_column()) return value;
  Expr column = new_column(value.type);
  extend({{column, value}});
  return column;
}

void Stream::extend(std::vector<Output> outputs) {
  if (!outputs.empty())
    node = std::make_shared<Node>(Node::Kind::Extend, std::vector{node}, std::move(outputs));
}

void Stream::filter(Expr condition) {
  node = std::make_shared<Node>(
      Node{.kind = Node::Kind::Filter, .inputs = {node}, .condition = std::move(condition)});
}

Expr Stream::unroll(const Expr& items) {
  const Output element{new_column(items.type.parts[0]), items};
  const Output place{new_column(long_type)};
  node = std::make_shared<Node>(Node::Kind::Unroll, std::vector{node}, std::vector{element, place});
  order.push_back(sort_key(place.column));
  return element.column;
}

std::vector<Expr*> Stream::held() {
  std::vector<Expr*> all;
  for (Column& column : columns) all.push_back(&column.value);
  for (Expr& key : order) all.push_back(key.arguments.data());
  for (std::optional<Expr>* hidden : {&mark, &failures, &matched}) {
    if (*hidden) all.push_back(&**hidden);
  }
  return all;
}

void Stream::renumber() {
  Node renumbered{Node::Kind::Project, {node}};
  for (Expr* value : held())
    *value = renumbered.outputs.emplace_back(new_column(value->type), *value).column;
  node = std::make_shared<Node>(std::move(renumbered));
}

}  // namespace weir::dataflow
