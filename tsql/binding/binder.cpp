#include "tsql/binding/binder.hpp"

#include <algorithm>

#include "tsql/binding/limits.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/storage.hpp"

namespace weir::tsql {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

std::string call_sql(std::string_view function, std::int64_t kernel,
                     const std::vector<Typed>& arguments) {
  std::string sql = cat(function, "(", kernel);
  for (const Typed& argument : arguments) sql += ", " + argument.sql;
  return sql + ")";
}

// Whether every value of `from` is already a value of `to`, stored the same way.
bool needs_no_conversion(const Type& from, const Type& to) {
  if (from == to || from.is_null()) return true;
  if (!stored_alike(from, to)) return false;
  const bool roomy = to.size == max_length || (from.size != max_length && from.size <= to.size);
  if (from.is_text() || from.is_binary()) return to.name().contains("var") && roomy;
  if (from.is_temporal()) return to.id == TypeId::DateTime2 && to.scale == 7;
  return from.id <= to.id && roomy && !to.is_money();
}

Typed with_collation(Typed value, const std::string& written) {
  if (!value.type.is_text() && !value.type.is_null()) {
    raise(447, cat("Expression type ", value.type.name(), " is invalid for COLLATE clause."));
  }
  const auto rule = find_collation(written);
  if (!rule) refuse("the collation " + written);
  value.collating = {true, *rule};
  return value;
}

Relation single_column(Binder& binder, const ast::Query& query, Scope& scope) {
  Relation relation = bind_query(binder, query, &scope);
  if (relation.columns.size() != 1) {
    raise(116,
          "Only one expression can be specified in the select list when the subquery is not "
          "introduced with EXISTS.");
  }
  return wrapped(binder, relation);
}

}  // namespace

std::string Typed::collated() const { return cat(sql, collate_clause(type, collating.rule)); }

Collating collating_of(const std::vector<Typed>& values) {
  Collating strongest;
  for (const Typed& value : values) strongest = std::max(strongest, value.collating);
  return strongest;
}

Binder::Binder(Context& session, std::int64_t recursion_limit)
    : context(session), max_recursion(recursion_limit), now(session.clock.now()) {}

Binder::~Binder() {
  for (const auto& entry : kernels_) context.kernels.remove(entry.second);
}

std::int64_t Binder::kernel(std::string_view name, Kernel kernel) {
  std::string key = cat(name, ":", kernel.result.text());
  for (const Type& type : kernel.arguments) key += type.text();
  std::int64_t& id = kernels_[key];
  if (id == 0) id = context.kernels.add(std::move(kernel));
  return id;
}

Typed Binder::constant(const Type& type, Datum value) {
  if (!std::holds_alternative<double>(value)) {
    std::string sql = literal_sql(value, type);
    literal_bytes += sql.size();
    return {std::move(sql), type, std::move(value)};
  }
  const Kernel fixed{{}, type, [value](Arguments) { return value; }};
  return {call_sql("weir", kernel(format_double(as_double(value)), fixed), {}), type,
          std::move(value)};
}

Typed Binder::apply(std::string_view name, const Type& result, const std::vector<Typed>& arguments,
                    Compute compute, Nulls nulls) {
  Kernel made{{}, result, std::move(compute), nulls == Nulls::AreSeen};
  Row constants;

  for (const Typed& argument : arguments) {
    made.arguments.push_back(argument.type);
    if (argument.constant) constants.push_back(*argument.constant);
  }
  std::optional<Typed> folded;
  if (constants.size() == arguments.size()) {
    try {
      const bool gives_null = !made.takes_null && std::ranges::any_of(constants, is_null);
      folded = constant(result, gives_null ? Datum() : made.compute(constants));
    } catch (const SqlError&) {
      folded.reset();  // It is a fault only if a row reaches it.
    }
  }
  Typed call = folded ? std::move(*folded)
                      : Typed{call_sql("weir", kernel(name, std::move(made)), arguments), result};
  call.collating = collating_of(arguments);
  return call;
}

Typed Binder::apply_later(std::string_view name, const Type& result,
                          const std::vector<Typed>& arguments, Compute compute) {
  Kernel made{{}, result, std::move(compute), true};
  for (const Typed& argument : arguments) made.arguments.push_back(argument.type);
  return {call_sql("weir", kernel(name, std::move(made)), arguments), result};
}

Typed Binder::apply_for_each_row(const Type& result, std::function<Datum()> compute) {
  const Kernel made{{}, result, [compute = std::move(compute)](Arguments) { return compute(); }};
  return {call_sql("weir_volatile", kernel(new_alias(), made), {}), result};
}

Typed Binder::converted(const Typed& value, const Type& to) {
  check_conversion(value.type, to, false);
  return cast(value, to);
}

Typed Binder::cast(const Typed& value, const Type& to, std::optional<int> style, bool or_null) {
  check_conversion(value.type, to, true);
  if (needs_no_conversion(value.type, to))
    return {value.sql, to, value.constant, false, value.collating};
  return apply(cat("cast", style.value_or(-1), or_null ? "?" : ""), to, {value},
               [from = value.type, to, style, or_null](Arguments arguments) -> Datum {
                 try {
                   return convert(arguments[0], from, to, style);
                 } catch (const SqlError&) {
                   if (or_null) return {};
                   throw;
                 }
               });
}

Type Binder::unify(std::vector<Typed>& values) {
  const bool decimal =
      std::ranges::any_of(values, [](const Typed& v) { return v.type.id == TypeId::Decimal; });
  Type type;
  for (const Typed& value : values)
    type = common_type(type, decimal ? decimal_view(value) : value.type);
  for (Typed& value : values) value = converted(value, type);
  return type;
}

Datum Binder::evaluate(const Typed& value) {
  if (value.constant) return *value.constant;
  sqlite::Statement query(context.connection, "SELECT " + value.sql);
  query.step();
  return read_datum(query, 0, value.type);
}

TypedDatum Binder::evaluate(const Expression& expression) {
  Scope scope;
  const Typed bound = expression.is_condition()
                          ? Typed{condition(expression, scope), Type::of(TypeId::Bit)}
                          : value(expression, scope);
  return {bound.type, evaluate(bound)};
}

Typed Binder::value(const Expression& expression, Scope& scope) {
  try {
    const std::size_t seen = scope.ungrouped.size();
    Typed bound = bind_value(expression, scope);
    if (bound.sql.size() > (longest_sql / 4) + (8 * literal_bytes)) raise_too_complex();
    if (std::ranges::contains(scope.group_keys, bound.sql)) scope.ungrouped.resize(seen);
    return bound;
  } catch (const Error&) {
    if (!fault_offset) fault_offset = expression.offset;
    throw;
  }
}

Typed Binder::bind_value(const Expression& expression, Scope& scope) {
  const auto argument = [&](std::size_t index) {
    return value(expression.arguments[index], scope);
  };
  switch (expression.kind) {
    case Kind::Literal: {
      Typed literal = constant(expression.literal.type, expression.literal.value);
      literal.literal = true;
      return literal;
    }
    case Kind::Variable: {
      if (parameters) return parameters->at(expression.text);
      const auto found = context.frame().variables.find(expression.text);
      if (found == context.frame().variables.end())
        raise(137, cat("Must declare the scalar variable \"", expression.text, "\"."));
      const TypedDatum& variable = found->second;
      Typed bound = constant(variable.type, variable.value);
      bound.from_client = variable.from_client;
      return bound;
    }
    case Kind::Column: return column(expression, scope);
    case Kind::Operator:
      if (expression.arguments.size() == 1)
        return bind_operator(*this, expression.text, {argument(0)});
      return bind_operator(*this, expression.text, {argument(0), argument(1)});
    case Kind::Call:
      if (is_aggregate(expression) || expression.over)
        return bind_aggregate(*this, expression, scope);
      return bind_function(*this, expression, scope);
    case Kind::Cast: {
      std::optional<int> style;
      if (expression.arguments.size() > 1) {
        const Typed given = converted(argument(1), Type::of(TypeId::Int));
        if (!given.constant) refuse("a CONVERT style that differs from row to row");
        if (is_null(*given.constant)) return constant(expression.literal.type, {});
        style = static_cast<int>(as_integer(*given.constant));
      }
      return cast(argument(0), expression.literal.type, style, expression.flag);
    }
    case Kind::Case: return case_of(expression, scope);
    case Kind::Collate: return with_collation(argument(0), expression.text);
    case Kind::Subquery: return subquery(*expression.query, scope);
    case Kind::Function: return bind_user_function(*this, expression, scope);
    case Kind::NextValue: return bind_next_value(*this, expression.qualifier);
    default:
      raise(102,
            cat("Incorrect syntax near '", expression.kind == Kind::Star ? "*" : "DEFAULT", "'."));
  }
}

Typed Binder::subquery(const ast::Query& query, Scope& scope) {
  if (query.rendering && query.rendering->typed && !query.rendering->as_text)
    refuse("the type xml (FOR XML …, TYPE)");
  const Relation rows = single_column(*this, query, scope);
  const Typed& only = rows.columns[0].value;
  return {.sql = cat("(SELECT weir_single(", only.sql, ")", rows.tail, ")"),
          .type = only.type,
          .collating = only.collating,
          .is_json = only.is_json};
}

Typed Binder::column(const Expression& reference, Scope& scope) {
  const bool qualified = !reference.qualifier.object.empty();
  std::vector<std::string> candidates;
  bool system_view = false;
  for (Scope* level = &scope; level; level = level->outer) {
    const NamedValue* found = nullptr;
    for (const Source& source : level->sources) {
      if (qualified && !is_named(source, reference.qualifier)) continue;
      system_view = system_view || source.is_system_view;
      for (const NamedValue& candidate : source.columns) {
        candidates.push_back(candidate.name);
        if (!same_name(candidate.name, reference.text)) continue;
        if (found) raise(209, cat("Ambiguous column name '", reference.text, "'."));
        found = &candidate;
      }
    }
    if (found) {
      if (level->may_aggregate && !level->in_aggregate &&
          !std::ranges::contains(level->group_keys, found->value.sql)) {
        level->ungrouped.push_back(cat(found->qualifier, ".", found->name));
      }
      return found->value;
    }
    if (qualified && !candidates.empty()) break;
  }
  if (qualified && candidates.empty()) {
    raise(4104, cat("The multi-part identifier \"", reference.qualifier.text(), ".", reference.text,
                    "\" could not be bound."));
  }
  if (system_view)
    refuse(cat("the column ", reference.text, " of a system view"),
           did_you_mean(reference.text, candidates));
  raise(207, cat("Invalid column name '", reference.text, "'."),
        did_you_mean(reference.text, candidates));
}

Typed Binder::case_of(const Expression& expression, Scope& scope) {
  const auto& parts = expression.arguments;
  std::vector<std::string> conditions;
  std::vector<Typed> results;
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
    conditions.push_back(condition(parts[i], scope));
    results.push_back(value(parts[i + 1], scope));
  }
  results.push_back(value(parts.back(), scope));
  const Type type = unify(results);
  if (type.is_null()) {
    raise(8133,
          "At least one of the result expressions in a CASE specification must be an expression "
          "other than the NULL constant.");
  }
  std::string sql = "CASE";
  for (std::size_t i = 0; i < conditions.size(); ++i)
    sql += cat(" WHEN ", conditions[i], " THEN ", results[i].sql);
  return {.sql = cat(sql, " ELSE ", results.back().sql, " END"),
          .type = type,
          .collating = collating_of(results),
          .is_json = std::ranges::all_of(results, [](const Typed& result) {
            return result.is_json || (result.constant && is_null(*result.constant));
          })};
}

std::string Binder::condition(const Expression& expression, Scope& scope) {
  try {
    return cat("(", bind_condition(expression, scope), ")");
  } catch (const Error&) {
    if (!fault_offset) fault_offset = expression.offset;
    throw;
  }
}

std::string Binder::bind_condition(const Expression& expression, Scope& scope) {
  const auto& arguments = expression.arguments;
  switch (expression.kind) {
    case Kind::Comparison: {
      Typed left = value(arguments[0], scope);
      return bind_comparison(*this, expression.text, std::move(left), value(arguments[1], scope));
    }
    case Kind::Not: return "NOT " + condition(arguments[0], scope);
    case Kind::IsNull: return value(arguments[0], scope).sql + " IS NULL";
    case Kind::Like: return bind_like(*this, values(arguments, scope)).sql;
    case Kind::In: return in_list(expression, scope);
    case Kind::Quantified: return quantified(expression, scope);
    case Kind::Updated: {
      const Firing* firing = context.frame().firing;
      if (!firing) raise(140, "Can only use IF UPDATE within a CREATE TRIGGER statement.");
      return std::ranges::contains(firing->assigned, firing->table->column_index(expression.text))
                 ? "1"
                 : "0";
    }
    case Kind::Exists:
      if (const auto as_set = bind_exists_as_set(*this, *expression.query, scope)) return *as_set;
      return cat("EXISTS (", bind_query(*this, *expression.query, &scope).sql(), ")");
    default: {
      std::vector<std::string> terms;
      terms.reserve(arguments.size());
      for (const Expression& term : arguments) terms.push_back(condition(term, scope));
      return join(terms, expression.kind == Kind::And ? " AND " : " OR ");
    }
  }
}

std::vector<Typed> Binder::values(const std::vector<Expression>& expressions, Scope& scope) {
  std::vector<Typed> bound;
  bound.reserve(expressions.size());
  for (const Expression& expression : expressions) bound.push_back(value(expression, scope));
  return bound;
}

std::string Binder::in_list(const Expression& expression, Scope& scope) {
  std::vector<Typed> all = values(expression.arguments, scope);
  if (expression.query) {
    const Relation rows = single_column(*this, *expression.query, scope);
    all.push_back(rows.columns[0].value);
    make_comparable(*this, all);
    return cat(all[0].collated(), " IN (SELECT ", all[1].collated(), rows.tail, ")");
  }
  make_comparable(*this, all);
  std::vector<std::string> list;
  for (std::size_t i = 1; i < all.size(); ++i) list.push_back(all[i].sql);
  return cat(all[0].collated(), " IN (", join(list, ", "), ")");
}

// One row that decides settles it. Failing that, one unknown makes it unknown.
std::string Binder::quantified(const Expression& expression, Scope& scope) {
  Typed left = value(expression.arguments[0], scope);
  const Relation rows = single_column(*this, *expression.query, scope);
  const std::string test =
      bind_comparison(*this, expression.text, std::move(left), rows.columns[0].value);
  const auto any_row_is = [&](std::string_view outcome) {
    return cat("EXISTS (SELECT 1", rows.tail, " WHERE (", test, ") IS ", outcome, ")");
  };
  const std::string_view decisive = expression.flag ? "0" : "1";
  return cat("CASE WHEN ", any_row_is(decisive), " THEN ", decisive, " WHEN NOT ",
             any_row_is("NULL"), " THEN NOT ", decisive, " END");
}

}  // namespace weir::tsql
