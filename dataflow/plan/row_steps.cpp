#include <ranges>

#include "core/json.hpp"
#include "dataflow/plan/steps.hpp"

// Transformations that choose, mark or order rows.
namespace weir::dataflow {
namespace {

// Whether the row is as an assert expects; NULL if its values are.
Expr expectation(const StepCall& call, Stream& stream, const Syntax& rule) {
  if (rule.is_call("expectExists")) {
    if (call.inputs.size() < 2) invalid("expectExists needs a second stream.");
    for (std::size_t i = 1;; ++i) {
      try {
        return has_match(call, stream, call.inputs[i], rule.items[0]);
      } catch (const Error&) {
        if (i + 1 == call.inputs.size()) throw;  // Else its columns may be another stream's.
        call.compiler.surroundings.fault_offset.reset();
      }
    }
  }
  Binder binder = call.binder(stream);
  if (rule.is_call("expectTrue")) return binder.condition(rule.items[0]);
  const Expr key = binder.bind(rule.items[0]);
  stream.is_in_order = false;
  const Expr is_alone = stream.add(
      test("==", {over(operation("count", long_type, {number(1)}), {key}, {}), number(1)}));
  const bool skips_nulls = rule.items.size() > 1 && binder.constant(rule.items[1]).boolean();
  return skips_nulls ? when(test("is not null", {key}), is_alone) : is_alone;
}

}  // namespace

Streams filter_step(const StepCall& call) {
  if (call.terms().size() != 1) invalid("It takes one condition.");
  Stream stream = call.inputs[0];
  Binder binder = call.binder(stream);
  const Expr condition = binder.condition(*call.terms()[0]);
  call.audit(binder);
  stream.filter(condition);
  return {stream};
}

Streams split_step(const StepCall& call) {
  const auto terms = call.terms();
  const std::size_t count = call.step.branches.size();
  if (count == 0 || (count != terms.size() && count != terms.size() + 1))
    invalid("It needs a branch for each condition, and may have one more for the rest.");
  Binder binder = call.binder(call.inputs[0]);
  Streams branches(count, call.inputs[0]);
  Expr none_held = truth(true);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr condition = binder.condition(*terms[i]);
    branches[i].filter(call.settings.options.flag("disjoint") ? condition
                                                              : test("&&", {none_held, condition}));
    none_held = test("&&", {none_held, test("is not true", {condition})});
  }
  call.audit(binder);
  if (count > terms.size()) branches.back().filter(none_held);
  return branches;
}

Streams alter_row_step(const StepCall& call) {
  Stream stream = call.inputs[0];
  Binder binder = call.binder(stream);
  Expr mark = number(static_cast<int>(Mark::Insert));
  const auto terms = call.terms();
  stream.ruled.clear();
  for (const Syntax* rule : terms | std::views::reverse) {
    if (!rule->is_call("deleteIf updateIf upsertIf insertIf") || rule->items.size() != 1)
      invalid("It takes insertIf, updateIf, upsertIf and deleteIf, each with one condition.");
    const Mark given = rule->is_call("deleteIf")   ? Mark::Delete
                       : rule->is_call("updateIf") ? Mark::Update
                       : rule->is_call("upsertIf") ? Mark::Upsert
                                                   : Mark::Insert;
    stream.ruled.insert(given);
    mark = when(binder.condition(rule->items[0]), number(static_cast<int>(given)), mark);
  }
  call.audit(binder);
  stream.mark = stream.add(mark);
  return {stream};
}

Streams sort_step(const StepCall& call) {
  Stream stream = call.inputs[0];
  const std::vector<Expr> keys = bind_sort_keys(call, stream);
  stream.order.insert(stream.order.begin(), keys.begin(), keys.end());
  stream.is_in_order = false;
  stream.is_sorted = true;
  return {stream};
}

void add_failures(Stream& stream, const std::vector<std::array<Expr, 3>>& checks) {
  for (const auto& [failed, id, description] : checks) {
    const Expr entry = make_struct({"id", "description"}, {id, description});
    const Expr none = operation("array", Type::array_of(entry.type));
    const Expr added = when(failed, operation("array", none.type, {entry}), none);
    stream.failures = stream.add(
        stream.failures ? operation("concat arrays", none.type, {*stream.failures, added}) : added);
  }
}

// Each is expect…(what, ignoreNulls, id, filter, description).
Streams assert_step(const StepCall& call) {
  Stream stream = call.inputs[0];
  std::vector<std::array<Expr, 3>> checks;
  for (const Syntax* rule : call.terms()) {
    if (!rule->is_call("expectTrue expectUnique expectExists") || rule->items.empty())
      invalid("It takes expectTrue, expectUnique and expectExists.");
    const Expr holds = expectation(call, stream, *rule);
    Binder binder = call.binder(stream);
    const auto given = [&](std::size_t index) {
      return index < rule->items.size() ? binder.bind(rule->items[index]) : Expr();
    };
    Expr failed = test(binder.constant(given(1)).boolean() ? "not" : "is not true", {holds});
    if (given(3) != Expr()) failed = test("&&", {convert(given(3), boolean_type), failed});
    const std::string id =
        given(2) == Expr() ? cat("assert", checks.size() + 1) : to_text(binder.constant(given(2)));
    checks.push_back({failed, text_literal(id),
                      given(4) == Expr() ? text_literal(cat("The assert ", id, " failed"))
                                         : convert(given(4), string_type)});
    call.compiler.audits.push_back(
        {stream.node, failed, call.step.name, "row", cat("failed the assert '", id, "'"),
         given(4) == Expr() ? std::nullopt : std::optional(checks.back()[2]),
         call.settings.options.flag("abort")});
  }
  add_failures(stream, checks);
  return {stream};
}

}  // namespace weir::dataflow
