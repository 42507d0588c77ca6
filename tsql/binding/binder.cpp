#include "tsql/binding/binder.hpp"

#include <algorithm>

#include "core/encoding.hpp"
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
  if (!stored_alike(from, to) || from.id >= TypeId::Json) return false;
  const bool roomy = to.size == max_length || (from.size != max_length && from.size <= to.size);
  if (from.is_text() || from.is_binary()) return to.name().contains("var") && roomy;
  if (from.is_temporal()) return to.id == TypeId::DateTime2 && to.scale == 7;
  return from.id <= to.id && roomy && !to.is_money();
}

Typed with_collation(const Context& context, Typed value, const std::string& written) {
  if (!value.type.is_text() && !value.type.is_null()) {
    raise(447, cat("Expression type ", value.type.name(), " is invalid for COLLATE clause."));
  }
  const auto rule = is_one_of(written, "DATABASE_DEFAULT CATALOG_DEFAULT")
                        ? context.collation
                        : Collation::named(written);
  if (!rule) refuse("the collation " + written);
  if (*rule != value.collating.rule) value.access = Access::Computed;
  value.collating = {Collating::Source::Clause, *rule};
  return value;
}

bool is_integer_constant(const Typed& value) {
  return value.type.is_integer() && value.constant && !is_null(*value.constant);
}

// `symbol` is one of = <> < <= > >=.
bool compares(std::int64_t left, std::string_view symbol, std::int64_t right) {
  if (left == right) return symbol.contains('=');
  return symbol.contains(left < right ? '<' : '>');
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

Binder::Binder(Context& session, std::int64_t recursion_limit)
    : context(session), max_recursion(recursion_limit), now(session.clock.now()) {}

Binder::~Binder() {
  for (const auto& entry : kernels_) context.kernels.remove(entry.second);
  for (const std::int64_t id : lookups_) context.lookups.remove(id);
  // A rollback may have taken it already. Within a function it cannot be dropped, only emptied.
  for (const std::string& table : scratch_tables_)
    context.connection.undo(cat("DELETE FROM ", table, "; DROP TABLE ", table).c_str());
}

std::int64_t Binder::lookup(Lookup lookup) {
  looked_up += lookup.rows;
  return lookups_.emplace_back(context.lookups.add(std::move(lookup)));
}

std::string Binder::scratch_table() {
  return scratch_tables_.emplace_back(
      cat(Catalog::temporary_store, "f", replace_all(new_guid(), "-", "")));
}

Collation Binder::collation_of(const Collating& collating) const {
  if (collating.source == Collating::Source::Conflict) {
    raise(468,
          cat("Cannot resolve the collation conflict between \"", collating.rival.name(),
              "\" and \"", collating.rule.name(), "\"."),
          "add COLLATE DATABASE_DEFAULT to one side");
  }
  return collation_for_column(collating);
}

Collation Binder::collation_for_column(const Collating& collating) const {
  return collating.source == Collating::Source::Database ? context.collation : collating.rule;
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
  return apply_for_each_row(result, {},
                            [compute = std::move(compute)](Arguments) { return compute(); });
}

Typed Binder::apply_for_each_row(const Type& result, const std::vector<Typed>& arguments,
                                 Compute compute) {
  Kernel made{{}, result, std::move(compute), true};
  for (const Typed& argument : arguments) made.arguments.push_back(argument.type);
  return {call_sql("weir_volatile", kernel(new_alias(), std::move(made)), arguments), result};
}

Typed Binder::converted(const Typed& value, const Type& to) {
  check_conversion(value.type, to, false);
  return cast(value, to);
}

// What a varchar's collation has to say of its bytes. Nothing if it is the usual.
std::optional<Typed> Binder::recoded(const Typed& value, const Type& to) {
  static const std::string usual = Collation().encoding();
  const auto is_narrow = [](const Type& type) { return type.is_text() && !type.is_unicode(); };
  if (!is_narrow(value.type) && !is_narrow(to)) return std::nullopt;
  const std::string encoding = collation_for_column(collating_of({value})).encoding();
  if (encoding == usual) return std::nullopt;

  const Type bytes = Type::of(TypeId::VarBinary);
  if (to.is_binary()) {
    return apply("bytes in " + encoding, to, {value}, [=](Arguments a) {
      return convert(encode_text(as_string(a[0]), encoding), bytes, to);
    });
  }
  if (value.type.is_binary()) {
    return apply("text in " + encoding, to, {value}, [=](Arguments a) {
      return convert(decode_text(as_string(a[0]), encoding), text_type(true), to);
    });
  }
  if (encoding != "UTF-8" || !value.type.is_text() || !is_narrow(to) || to.size == max_length ||
      value.type == to)
    return std::nullopt;
  // A function's result is sized in characters, so a type that is no narrower must cut nothing.
  if (is_narrow(value.type) && to.id == TypeId::VarChar && value.type.size != max_length &&
      value.type.size <= to.size)
    return std::nullopt;
  return apply("fit UTF-8", to, {value},
               [to](Arguments a) { return fit_utf8(as_string(a[0]), to); });
}

Typed Binder::cast(const Typed& value, const Type& to, std::optional<int> style, bool or_null) {
  check_conversion(value.type, to, true);
  if (auto special = style.value_or(0) == 0 ? recoded(value, to) : std::nullopt)
    return std::move(*special);
  if (needs_no_conversion(value.type, to))
    return {.sql = value.sql,
            .type = to,
            .constant = value.constant,
            .collating = value.collating,
            .access = value.access};

  const DateOrder order = context.settings.date_order;
  return apply(cat("cast", style.value_or(-1), or_null ? "?" : ""), to, {value},
               [from = value.type, to, style, or_null, order](Arguments arguments) -> Datum {
                 try {
                   return convert(arguments[0], from, to, style, order);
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
  // A loop's condition is mostly one comparison of integers, which needs no query.
  if (expression.kind == Kind::Comparison && is_plain(expression) &&
      !expression.text.starts_with("IS")) {
    const std::vector<Typed> sides = values(expression.arguments, scope);
    if (std::ranges::all_of(sides, is_integer_constant)) {
      const bool holds =
          compares(as_integer(*sides[0].constant), expression.text, as_integer(*sides[1].constant));
      return {Type::of(TypeId::Bit), std::int64_t{holds}};
    }
  }

  const Typed bound = expression.is_condition()
                          ? Typed{condition(expression, scope), Type::of(TypeId::Bit)}
                          : value(expression, scope);
  return {bound.type, evaluate(bound)};
}

Typed Binder::value(const Expression& expression, Scope& scope) {
  Typed bound = value_or_node(expression, scope);
  if (bound.type == xml_node_type)
    raise(493,
          cat("The column '", expression.text,
              "' that was returned from the nodes() method cannot be used directly."),
          "call value(), query(), exist() or nodes() on it");
  return bound;
}

Typed Binder::value_or_node(const Expression& expression, Scope& scope) {
  try {
    // A key may have other keys within it, so it has to be known before they are masked.
    if (!scope.key_presence.empty() && !scope.in_aggregate && is_plain(expression)) {
      auto presence = std::exchange(scope.key_presence, {});
      const Typed unmasked = value_or_node(expression, scope);
      scope.key_presence = std::move(presence);
      if (scope.key_presence.contains(unmasked.sql)) return as_grouped(unmasked, scope);
    }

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
      // In UTF-8, the size of a varchar is in bytes.
      if (literal.type.id == TypeId::VarChar && literal.type.size != max_length &&
          collation_for_column(collating_of({literal})).is_utf8()) {
        const auto bytes = std::ssize(as_string(expression.literal.value));
        literal.type.size = bytes > 8000 ? max_length : std::max(static_cast<int>(bytes), 1);
      }
      return literal;
    }
    case Kind::Variable: return variable(expression);
    case Kind::Column: return column(expression, scope);
    case Kind::Operator:
      if (expression.arguments.size() == 1)
        return bind_operator(*this, expression.text, {argument(0)});
      return bind_operator(*this, expression.text, {argument(0), argument(1)});
    case Kind::Call:
      if (is_aggregate(expression) || expression.over)
        return bind_aggregate(*this, expression, scope);
      return bind_function(*this, expression, scope);
    case Kind::Cast: return explicit_cast(expression, scope);
    case Kind::Method: return bind_method(*this, expression, scope);
    case Kind::Case: return case_of(expression, scope);
    case Kind::Collate: return with_collation(context, argument(0), expression.text);
    case Kind::Subquery: return subquery(*expression.query, scope);
    case Kind::Function: return bind_user_function(*this, expression, scope);
    case Kind::NextValue: return bind_next_value(*this, expression, scope);
    default:
      raise(102,
            cat("Incorrect syntax near '", expression.kind == Kind::Star ? "*" : "DEFAULT", "'."));
  }
}

Typed Binder::variable(const Expression& reference) {
  if (reference.flag) raise(137, cat("Must declare the scalar variable \"", reference.text, "\"."));
  if (parameters) return parameters->at(reference.text);
  const auto found = context.frame().variables.find(reference.text);
  if (found == context.frame().variables.end())
    raise(137, cat("Must declare the scalar variable \"", reference.text, "\"."));

  const TypedDatum& held = found->second;
  if (changing_variables.contains(reference.text))
    return apply_for_each_row(held.type, [&held] { return held.value; });
  Typed bound = constant(held.type, held.value);
  bound.from_client = held.from_client;
  return bound;
}

Typed Binder::explicit_cast(const Expression& expression, Scope& scope) {
  const Type& to = expression.literal.type;
  const Typed given = value(expression.arguments[0], scope);
  if (expression.arguments.size() == 1) return cast(given, to, {}, expression.flag);

  const Typed style = converted(value(expression.arguments[1], scope), Type::of(TypeId::Int));
  if (style.constant && is_null(*style.constant)) return constant(to, {});
  if (style.constant)
    return cast(given, to, static_cast<int>(as_integer(*style.constant)), expression.flag);

  check_conversion(given.type, to, true);
  return apply(expression.text, to, {given, style},
               [from = given.type, to, or_null = expression.flag](Arguments a) -> Datum {
                 try {
                   return convert(a[0], from, to, static_cast<int>(as_integer(a[1])));
                 } catch (const SqlError&) {
                   if (or_null) return {};
                   throw;
                 }
               });
}

const NamedValue* Binder::find_column(const Expression& reference, Scope& scope) const {
  for (const Scope* level = &scope; level; level = level->outer) {
    for (const Source& source : level->sources) {
      if (!reference.qualifier.object.empty() && !is_named(source, reference.qualifier)) continue;
      for (const NamedValue& column : source.columns) {
        if (same_name(column.name, reference.text)) return &column;
      }
    }
  }
  return nullptr;
}

Typed Binder::subquery(const ast::Query& query, Scope& scope) {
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
      return level == &scope || level->in_aggregate ? found->value
                                                    : as_grouped(found->value, *level);
    }
    if (qualified && !candidates.empty()) break;
  }
  if (qualified && candidates.empty()) {
    if (auto property = bind_as_method(*this, reference, scope)) return std::move(*property);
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
    case Kind::IsNull: return value_or_node(arguments[0], scope).sql + " IS NULL";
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
  if (expression.text == (expression.flag ? "<>" : "="))
    return cat(expression.flag ? "NOT " : "", in_list(expression, scope));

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
