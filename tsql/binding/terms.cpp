#include <algorithm>
#include <utility>

#include "tsql/binding/binder.hpp"

// Conditions, taken apart for the joins that they decide.
namespace weir::tsql {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

Term equality_term(Binder& binder, std::vector<Typed> sides, bool matches_null) {
  make_comparable(binder, sides);
  std::string sql = cat("(", sides[0].collated(), matches_null ? " IS " : " = ", sides[1].sql, ")");
  return {std::move(sql), Term::Equality{std::move(sides), matches_null}};
}

bool is_same_column(const Expression& a, const Expression& b) {
  return a.kind == Kind::Column && b.kind == Kind::Column && same_name(a.text, b.text) &&
         same_name(a.qualifier.text(), b.qualifier.text());
}

// The a = b of: a = b OR (a IS NULL AND b IS NULL).
const Expression* equal_or_both_null(const Expression& either) {
  if (either.kind != Kind::Or || either.arguments.size() != 2) return nullptr;
  const bool nulls_first = either.arguments[0].kind == Kind::And;
  const Expression& equal = either.arguments[nulls_first ? 1 : 0];
  const Expression& nulls = either.arguments[nulls_first ? 0 : 1];
  if (equal.kind != Kind::Comparison || equal.text != "=" || nulls.kind != Kind::And ||
      nulls.arguments.size() != 2 || is_same_column(equal.arguments[0], equal.arguments[1]))
    return nullptr;

  const auto is_tested = [&](const Expression& side) {
    return std::ranges::any_of(nulls.arguments, [&](const Expression& test) {
      return test.kind == Kind::IsNull && is_same_column(test.arguments[0], side);
    });
  };
  return std::ranges::all_of(equal.arguments, is_tested) ? &equal : nullptr;
}

// The query of EXISTS (SELECT a, b INTERSECT SELECT c, d), or of NOT EXISTS with EXCEPT.
const ast::Query* compared_rows(const Expression& test) {
  const bool is_negated = test.kind == Kind::Not;
  const Expression& exists = is_negated ? test.arguments[0] : test;
  if (exists.kind != Kind::Exists) return nullptr;
  const ast::Query& query = *exists.query;
  if (query.operation != (is_negated ? "EXCEPT" : "INTERSECT") || query.operands.size() != 2 ||
      query.skip)
    return nullptr;

  const auto is_one_row = [&](const ast::Query& row) {
    const auto is_value = [](const ast::SelectItem& item) {
      return is_plain(item.value) && item.value.kind != Kind::Star;
    };
    return row.kind == ast::Query::Kind::Select && !row.from && !row.where && !row.having &&
           !row.limit && row.items.size() == query.operands[0].items.size() &&
           std::ranges::all_of(row.items, is_value);
  };
  return std::ranges::all_of(query.operands, is_one_row) ? &query : nullptr;
}

void add_terms(Binder& binder, const Expression& condition, Scope& scope,
               std::vector<Term>& terms) try {
  if (condition.kind == Kind::And) {
    for (const Expression& part : condition.arguments) add_terms(binder, part, scope, terms);
  } else if (condition.kind == Kind::Comparison &&
             (condition.text == "=" || condition.text == "IS")) {
    terms.push_back(
        equality_term(binder, binder.values(condition.arguments, scope), condition.text == "IS"));
  } else if (const Expression* equal = equal_or_both_null(condition)) {
    terms.push_back(equality_term(binder, binder.values(equal->arguments, scope), true));
  } else if (const ast::Query* rows = compared_rows(condition)) {
    for (std::size_t i = 0; i < rows->operands[0].items.size(); ++i) {
      const std::vector<Expression> pair = {rows->operands[0].items[i].value,
                                            rows->operands[1].items[i].value};
      std::vector<Typed> sides = binder.values(pair, scope);
      // A set operator compares after it has given both rows the same types.
      if (sides[0].type != sides[1].type) binder.unify(sides);
      terms.push_back(equality_term(binder, std::move(sides), true));
    }
  } else if (condition.kind == Kind::Or) {
    Term either;
    for (const Expression& part : condition.arguments) {
      const bool is_first = either.alternatives.empty();
      either.sql +=
          cat(is_first ? "(" : " OR ",
              conjunction(either.alternatives.emplace_back(bind_terms(binder, part, scope))));
    }
    either.sql += ")";
    terms.push_back(std::move(either));
  } else {
    terms.push_back({binder.condition(condition, scope)});
  }
} catch (const Error&) {
  if (!binder.fault_offset) binder.fault_offset = condition.offset;
  throw;
}

}  // namespace

bool is_plain(const Expression& expression) {
  return !expression.query && !expression.over && !is_aggregate(expression) &&
         std::ranges::all_of(expression.arguments, is_plain);
}

std::vector<Term> bind_terms(Binder& binder, const Expression& condition, Scope& scope) {
  std::vector<Term> terms;
  add_terms(binder, condition, scope, terms);
  return terms;
}

}  // namespace weir::tsql
