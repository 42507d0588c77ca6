#include "dataflow/plan/usage.hpp"

#include <map>

namespace weir::dataflow {
namespace {

// Where each column comes from, and the expressions that count whichever columns are wanted.
struct Definitions {
  std::multimap<int, const Expr*> values;
  std::vector<const Expr*> roots;

  void add(const Stream& stream) {
    for (const Column& column : stream.columns) roots.push_back(&column.value);
    for (const Expr& key : stream.order) roots.push_back(&key);
    if (stream.mark) roots.push_back(&*stream.mark);
    for (pending_.push_back(stream.node.get()); !pending_.empty();) {
      const Node* node = pending_.back();
      pending_.pop_back();
      if (node && seen_.insert(node).second) add(*node);
    }
  }

private:
  void add(const Node& node) {
    for (const NodePointer& input : node.inputs) pending_.push_back(input.get());
    pending_.push_back(node.kept_from.get());
    if (node.condition) {
      roots.push_back(&*node.condition);
      add_subqueries(*node.condition);
    }
    for (std::size_t i = 0; const auto& [column, value] : node.outputs) {
      values.emplace(column.id, &value);
      add_subqueries(value);
      const bool chooses_rows = i++ < node.keys || node.kind == Node::Kind::Unroll;
      if (chooses_rows) roots.push_back(&value);
    }
  }

  void add_subqueries(const Expr& value) {
    if (value.rows) pending_.push_back(value.rows.get());
    for (const Expr& argument : value.arguments) add_subqueries(argument);
  }

  std::vector<const Node*> pending_;
  std::set<const Node*> seen_;
};

bool takes_a_part_of_a_time(const Expr& value) {
  if (value.arguments.empty() || !value.arguments[0].type.is_time()) return false;
  const bool keeps_dates = value.arguments[0].type.is(TypeId::Date);
  return value.is("format time") || value.type.is_whole() ||
         (value.type.is(TypeId::Date) && !keeps_dates);
}

std::set<int> columns_read(const Definitions& definitions, bool in_full) {
  std::set<int> read;
  for (std::vector<const Expr*> pending = definitions.roots; !pending.empty();) {
    const Expr& value = *pending.back();
    pending.pop_back();
    if (in_full && takes_a_part_of_a_time(value)) continue;
    for (const Expr& argument : value.arguments) pending.push_back(&argument);
    if (!value.is_column() || !read.insert(value.id).second) continue;
    for (auto [first, last] = definitions.values.equal_range(value.id); first != last; ++first)
      pending.push_back(first->second);
  }
  return read;
}

}  // namespace

Usage::Usage(const std::vector<const Stream*>& written) {
  Definitions definitions;
  for (const Stream* stream : written) definitions.add(*stream);
  used_ = columns_read(definitions, false);
  used_in_full_ = columns_read(definitions, true);
}

bool Usage::matters(const Expr& column, Loss loss) const {
  return (loss == Loss::TimeCut ? used_in_full_ : used_).contains(column.id);
}

bool descends_from(const NodePointer& node, const NodePointer& earlier) {
  for (const Node* at = node.get(); at;
       at = at->inputs.empty() ? at->kept_from.get() : at->inputs[0].get()) {
    if (at == earlier.get()) return true;
  }
  return false;
}

}  // namespace weir::dataflow
