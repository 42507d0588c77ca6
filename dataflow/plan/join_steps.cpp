#include <algorithm>

#include "dataflow/plan/changes.hpp"
#include "dataflow/plan/steps.hpp"

// Transformations of several streams.
namespace weir::dataflow {
namespace {

void add_sources(Stream& stream, const Stream& other) {
  stream.has_every_change = stream.has_every_change || other.has_every_change;
  for (const std::string& source : other.sources) {
    if (!std::ranges::contains(stream.sources, source)) stream.sources.push_back(source);
  }
}

Stream side_by_side(Stream left, const Stream& right) {
  left.columns.append_range(right.columns);
  left.order.append_range(right.order);
  left.is_in_order = false;
  add_sources(left, right);
  return left;
}

// In `a == b`, a name that both streams have means the left's on the left, and the right's on the
// right.
Expr bind_condition(const StepCall& call, const Stream& left, const Stream& right,
                    const Syntax& syntax) {
  if (syntax.is_call("&& ||"))
    return test(syntax.text, {bind_condition(call, left, right, syntax.items[0]),
                              bind_condition(call, left, right, syntax.items[1])});
  const Stream both = side_by_side(left, right);
  if (syntax.is_call("== != === <=> < <= > >=")) {
    for (const bool swapped : {false, true}) {
      try {
        Binder binder = call.binder(both);
        Binder first = call.binder(swapped ? right : left);
        Binder second = call.binder(swapped ? left : right);
        binder.variables = {{":left", first.bind(syntax.items[0])},
                            {":right", second.bind(syntax.items[1])}};
        const auto is_absent = [](const auto& side) { return side.second.type.is(TypeId::Null); };
        if (std::ranges::any_of(binder.variables, is_absent)) continue;
        call.audit(first);
        call.audit(second);
        return binder.bind(
            {Syntax::Kind::Call,
             syntax.offset,
             syntax.text,
             {{Syntax::Kind::Variable, 0, ":left"}, {Syntax::Kind::Variable, 0, ":right"}}});
      } catch (const Error&) {
        call.compiler.surroundings.fault_offset
            .reset();  // Bound against both, it shows its real fault.
      }
    }
  }
  return call.binder(both).condition(syntax);
}

// `right` must have been renumbered.
Stream joined(const StepCall& call, const Stream& left, const Stream& right,
              const std::string& kind) {
  const auto terms = call.terms("asc desc");
  if (terms.size() != 1) invalid("It takes one condition.");
  Stream stream = kind == "SEMI" || kind == "ANTI" ? left : side_by_side(left, right);
  add_sources(stream, right);
  stream.is_in_order = false;
  stream.node =
      std::make_shared<Node>(Node{.kind = Node::Kind::Join,
                                  .inputs = {left.node, right.node},
                                  .condition = bind_condition(call, left, right, *terms[0]),
                                  .join = kind});
  return stream;
}

Stream right_of(const StepCall& call) {
  Stream right = call.inputs[1];
  right.renumber();
  return right;
}

// The value that a branch gives for each column of a union; NULL where it has none.
using Slots = std::vector<std::vector<Expr>>;

void place_columns(const Stream& branch, std::size_t index, bool by_name,
                   std::vector<Column>& columns, Slots& slots, std::size_t branches) {
  std::vector<bool> taken(columns.size());
  for (std::size_t i = 0; i < branch.columns.size(); ++i) {
    const Column& column = branch.columns[i];
    std::size_t place = by_name ? 0 : i;
    while (by_name && place < taken.size() &&
           (taken[place] || !iequals(columns[place].name, column.name)))
      ++place;
    if (place >= taken.size()) {
      place = columns.size();
      columns.push_back(column);
      slots.emplace_back(branches);
    } else {
      taken[place] = true;
      columns[place].drifted = columns[place].drifted && column.drifted;
      std::vector<std::string>& path = columns[place].path;
      const std::set<std::string> known(path.begin(), path.end());
      std::ranges::copy_if(column.path, std::back_inserter(path),
                           [&](const std::string& name) { return !known.contains(name); });
    }
    slots[place][index] = column.value;
  }
}

// The common type of two kinds of number may not hold them all, as a double does not every long.
// `values` has one for each of the union's streams.
void audit_widening(const StepCall& call, const std::vector<Expr>& values, const Column& merged) {
  const Type& type = merged.value.type;
  for (std::size_t i = 0; type.is_number() && i < values.size(); ++i) {
    if (!values[i].type.is_number()) continue;
    for (const auto& [loss, condition] : changes_between(values[i], convert(values[i], type))) {
      call.compiler.audits.push_back({.rows = call.inputs[i].node,
                                      .condition = condition,
                                      .step = call.step.name,
                                      .noun = "value",
                                      .fate = fate_of(loss, merged.name, type),
                                      .example = values[i],
                                      .loss = loss,
                                      .column = merged.value,
                                      .hint = "cast the column to one type in each stream"});
    }
  }
}

}  // namespace

Expr has_match(const StepCall& call, const Stream& left, Stream right, const Syntax& condition) {
  right.renumber();
  Expr matches = operation(
      "subquery", long_type,
      {operation("count", {}, {number(1)}), bind_condition(call, left, right, condition)});
  matches.rows = right.node;
  return test(">", {matches, number(0)});
}

Streams join_step(const StepCall& call) {
  // Its options ignoreSpaces and scoreColumn belong to those.
  if (call.settings.options.text("matchType", "exact") != "exact") refuse("fuzzy joins");
  const std::string kind = call.settings.options.choice(
      "joinType", "inner left right outer cross left_outer right_outer");
  Stream stream = joined(call, call.inputs[0], right_of(call),
                         kind == "outer"   ? "FULL"
                         : kind == "cross" ? "INNER"
                                           : upper(kind.substr(0, kind.find('_'))));
  if (stream.mark)
    stream.mark = stream.add(operation("coalesce", integer_type,
                                       {*stream.mark, number(static_cast<int>(Mark::Insert))}));
  return {stream};
}

Streams lookup_step(const StepCall& call) {
  const Properties& options = call.settings.options;
  const Stream& left = call.inputs[0];
  Stream right = right_of(call);
  // Scripts from before `multiple` have every match.
  const bool picks = !options.flag("multiple", !options.has("pickup"));

  const Expr found = right.add(truth(true));
  std::vector<Expr> order;
  try {
    order = bind_sort_keys(call, right);
  } catch (const Error&) {
    call.compiler.surroundings.fault_offset.reset();
    Stream unused = left;  // The same for all of a row's matches, so it decides nothing.
    bind_sort_keys(call, unused);
  }
  Stream stream = joined(call, left, right, "LEFT");
  stream.matched = found;
  if (!picks) return {stream};
  order.append_range(right.order);
  if (options.choice("pickup", "any first last") == "last") {
    for (Expr& key : order)
      key = sort_key(key.arguments[0], !key.text->starts_with("descending"),
                     key.text->ends_with("last"));
  }
  std::vector<Expr> row;  // No two rows of a stream have the same sort keys.
  for (const Expr& key : left.order) row.push_back(key.arguments[0]);
  stream.filter(
      test("==", {stream.add(over(operation("rowNumber", long_type), row, order)), number(1)}));
  stream.order = left.order;
  return {stream};
}

Streams exists_step(const StepCall& call) {
  return {joined(call, call.inputs[0], right_of(call),
                 call.settings.options.flag("negate") ? "ANTI" : "SEMI")};
}

Streams union_step(const StepCall& call) {
  const Streams& branches = call.inputs;
  Stream stream{.is_in_order = false};
  Slots slots;
  for (std::size_t i = 0; i < branches.size(); ++i) {
    place_columns(branches[i], i, call.settings.options.flag("byName", true), stream.columns, slots,
                  branches.size());
    add_sources(stream, branches[i]);
    stream.ruled.insert_range(branches[i].ruled);
  }
  std::vector<Node> sides;
  for (const Stream& branch : branches) sides.push_back({Node::Kind::Project, {branch.node}});
  const auto merge = [&](std::vector<Expr> values) {
    Expr column = new_column(unify(values));
    for (std::size_t i = 0; i < sides.size(); ++i) sides[i].outputs.push_back({column, values[i]});
    return column;
  };
  const auto merge_each = [&](auto value_for) {
    std::vector<Expr> values;
    for (const Stream& branch : branches) values.push_back(value_for(branch));
    return merge(std::move(values));
  };
  for (std::size_t i = 0; i < slots.size(); ++i) {
    stream.columns[i].value = merge(slots[i]);
    stream.columns[i].stream = call.step.name;
    audit_widening(call, slots[i], stream.columns[i]);
  }
  stream.order.push_back(sort_key(
      merge_each([&](const Stream& branch) { return number(&branch - branches.data()); })));
  for (const Stream& owner : branches) {
    for (Expr key : owner.order) {
      key.arguments[0] = merge_each(
          [&](const Stream& branch) { return &branch == &owner ? key.arguments[0] : Expr(); });
      stream.order.push_back(std::move(key));
    }
  }
  if (std::ranges::any_of(branches, [](const Stream& branch) { return branch.mark.has_value(); }))
    stream.mark = merge_each([](const Stream& branch) {
      return branch.mark.value_or(number(static_cast<int>(Mark::Insert)));
    });
  for (const Stream& other : branches) {
    if (other.failures && !stream.failures)
      stream.failures = merge_each([&](const Stream& branch) {
        return branch.failures.value_or(operation("array", other.failures->type));
      });
  }
  Node all{Node::Kind::Union};
  for (Node& side : sides) all.inputs.push_back(std::make_shared<Node>(std::move(side)));
  stream.node = std::make_shared<Node>(std::move(all));
  return {stream};
}

}  // namespace weir::dataflow
