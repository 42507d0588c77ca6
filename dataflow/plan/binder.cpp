#include "dataflow/plan/binder.hpp"

#include <algorithm>

#include "core/override.hpp"
#include "dataflow/plan/functions.hpp"

namespace weir::dataflow {

using Kind = Syntax::Kind;

bool reads_any(const Expr& expression, const std::vector<Output>& outputs) {
  if (expression.is_column()) return std::ranges::contains(outputs, expression, &Output::column);
  return std::ranges::any_of(expression.arguments,
                             [&](const Expr& argument) { return reads_any(argument, outputs); });
}

Expr Binder::bind(const Syntax& syntax) {
  try {
    return bind_unplaced(syntax);
  } catch (const Error&) {
    if (!surroundings.fault_offset) surroundings.fault_offset = syntax.offset;
    throw;
  }
}

Expr Binder::condition(const Syntax& syntax) {
  const Expr value = bind(syntax);
  if (!value.type.is(TypeId::Boolean) && !value.type.is(TypeId::Null)) {
    surroundings.fault_offset = syntax.offset;
    invalid(cat("A condition is needed here, not a value of type ", value.type.text(), "."));
  }
  return convert(value, boolean_type);
}

Value Binder::constant(const Syntax& syntax) { return constant(bind(syntax)); }

Value Binder::constant(const Expr& expression) {
  // Where there are no columns, any that it reads are a cache's.
  if (!expression.is_constant() && !stream.columns.empty())
    invalid_here("This must be the same for every row, so it cannot read a column.");
  if (expression.kind == Expr::Kind::Literal && !expression.text) return {};
  if (expression.kind == Expr::Kind::Literal && expression.type.is(TypeId::String))
    return *expression.text;
  if (expression.kind == Expr::Kind::Literal && expression.type.is(TypeId::Boolean))
    return expression.text == "true";
  if (expression.kind == Expr::Kind::Literal && expression.type.is_whole())
    return parse_integer(*expression.text).value();
  if (!expression.is("array")) return surroundings.evaluate(expression);
  Array items;
  for (const Expr& item : expression.arguments) items.push_back(constant(item));
  return items;
}

Expr Binder::bind_if(const Expr& guard, const Syntax& syntax) {
  const Override guarded(guard_, std::optional(guard_ ? test("&&", {*guard_, guard}) : guard));
  return bind(syntax);
}

Expr Binder::converted(const Expr& value, const Type& to, const std::string& format,
                       const std::string& locale) {
  Expr result = convert(value, to, format, locale);
  if (counts_losses && lambda_depth == 0 && may_lose(value.type, to)) {
    const Expr lost =
        guard_ ? test("&&", {*guard_, was_lost(value, result)}) : was_lost(value, result);
    (reads_any(lost, extracted) ? later_losses : losses).push_back({lost, value, to});
  }
  return result;
}

// A stream's name picks the column that it made, or else the one that has passed through it.
const Column* Binder::find(std::string_view name, std::string_view owner, bool late) const {
  std::vector<const Column*> found;
  for (const Column& column : stream.columns) {
    const auto is_owner = [&](const std::string& passed) { return iequals(passed, owner); };
    if (iequals(column.name, name) && (late || !column.drifted) &&
        (owner.empty() || std::ranges::any_of(column.path, is_owner)))
      found.push_back(&column);
  }
  const auto narrow = [&](auto is_better) {
    if (std::ranges::any_of(found, is_better)) std::erase_if(found, std::not_fn(is_better));
  };
  narrow([&](const Column* column) { return iequals(column->stream, owner); });
  narrow([&](const Column* column) { return column->name == name; });
  if (found.size() > 1 && !late) {
    // Only a bare name that two sources share is sure to be ambiguous in ADF too.
    const auto is_from_source = [&](const Column* column) {
      return std::ranges::contains(stream.sources, column->stream);
    };
    const bool is_certain = owner.empty() && std::ranges::all_of(found, is_from_source);
    (is_certain ? invalid : invalid_here)(cat("More than one column is named '", name, "'."),
                                          cat("say which, as in ", found[0]->stream, "@", name));
  }
  return found.empty() ? nullptr : found[0];
}

Expr Binder::name(const Syntax& syntax) const {
  if (const auto known = variables.find(syntax.text);
      known != variables.end() && syntax.owner.empty())
    return known->second;
  if (const Column* column = find(syntax.text, syntax.owner, false)) return column->value;
  if (find(syntax.text, syntax.owner, true)) {
    invalid(cat("The column '", syntax.text, "' is drifted, so it cannot be named directly."),
            cat("add it to the source's projection, or write byName('", syntax.text, "')"));
  }
  invalid(cat("There is no column '", syntax.owner, syntax.owner.empty() ? "" : "@", syntax.text,
              "' here."),
          suggest(syntax.text, names_of(stream.columns)));
}

Expr Binder::element_or(const Expr& value) const {
  const auto found = std::ranges::find(unrolled, value, &std::pair<Expr, Expr>::first);
  return found == unrolled.end() ? value : found->second;
}

Expr Binder::structure(const Syntax& syntax) {
  std::vector<std::string> names;
  std::vector<Expr> values;
  for (const Syntax& item : syntax.items) {
    if (item.is_call("each")) refuse("a column pattern inside a structure");
    const Syntax& label = item.kind == Kind::Assignment ? item.items[0] : item;
    if (label.kind != Kind::Name && label.kind != Kind::Member)
      invalid("A structure is written as @(name = value, …).");
    names.push_back(label.text);
    values.push_back(bind(item.kind == Kind::Assignment ? item.items[1] : item));
  }
  return make_struct(std::move(names), std::move(values));
}

Expr Binder::variable(const Syntax& syntax) {
  if (const auto known = variables.find(syntax.text); known != variables.end())
    return known->second;
  // The designer writes a step's locals after the columns that use them.
  if (const auto local = locals.find(syntax.text); local != locals.end()) {
    if (!local->second) invalid(cat("The local '", syntax.text, "' is made from itself."));
    const Syntax* const value = local->second;
    const Override binding(local->second, static_cast<const Syntax*>(nullptr));
    return bind(*value);
  }
  const auto given = surroundings.parameters.find(syntax.text.substr(1));
  if (given != surroundings.parameters.end() && syntax.text[0] == '$') return given->second;

  const std::string message = cat("'", syntax.text, "' has no value here.");
  if (syntax.text[0] != '$') invalid(message);
  invalid(message, did_you_mean(syntax.text.substr(1), keys_of(surroundings.parameters)));
}

Expr Binder::cached(const Syntax& call) {
  auto [rows, keys] = surroundings.cache(call.owner);
  const bool by_key = is_one_of(call.text, "lookup mlookup");
  if (!by_key && !is_one_of(call.text, "output outputs"))
    refuse(cat("the function ", call.owner, "#", call.text));
  if (by_key == keys.empty() || call.items.size() != keys.size())
    invalid(cat("The cache '", call.owner, "' has ", counted(std::ssize(keys), "key"), "."),
            "lookup and mlookup take a value for each key; output and outputs are for a cache with "
            "none");
  rows.renumber();
  Expr matches = truth(true);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    std::vector<Expr> sides = {Binder(surroundings, rows).find(keys[i], "", true)->value,
                               bind(call.items[i])};
    make_comparable(sides);
    matches = test("&&", {matches, test("==", sides)});
  }
  std::vector<Expr> values;
  for (const Column& column : rows.columns) values.push_back(column.value);
  std::vector<Expr> arguments = {make_struct(names_of(rows.columns), values)};
  const bool all = is_one_of(call.text, "mlookup outputs");
  const Type type = all ? Type::array_of(arguments[0].type) : arguments[0].type;
  arguments.append_range(rows.order);
  Expr query =
      operation("subquery", type, {operation(all ? "collect" : "first", {}, arguments), matches});
  query.rows = rows.node;
  return query;
}

Expr Binder::bind_unplaced(const Syntax& syntax) {
  std::vector<Expr> items;
  std::vector<Expr> keys;
  switch (syntax.kind) {
    case Kind::Literal: return literal(syntax.type, syntax.text);
    case Kind::Name: return element_or(name(syntax));
    case Kind::Member: return element_or(field_of(bind(syntax.items[0]), syntax.text));
    case Kind::Call: return syntax.owner.empty() ? bind_call(*this, syntax) : cached(syntax);
    case Kind::Struct: return structure(syntax);
    case Kind::Typed:
      return converted(bind_single(*this, syntax.items[0], syntax.type), syntax.type);
    case Kind::Variable: return variable(syntax);
    case Kind::Array:
    case Kind::Map: {
      for (std::size_t i = 0; i < syntax.items.size(); ++i)
        (syntax.kind == Kind::Map && i % 2 == 0 ? keys : items).push_back(bind(syntax.items[i]));
      const Type type = Type::array_of(unify(items));
      if (syntax.kind == Kind::Array) return operation("array", type, std::move(items));
      const Type key = unify(keys);
      return operation(
          "keyValues", {.id = TypeId::Map, .parts = {key, type.parts[0]}},
          {operation("array", Type::array_of(key), keys), operation("array", type, items)});
    }
    default: invalid("A value is needed here.");
  }
}

}  // namespace weir::dataflow
