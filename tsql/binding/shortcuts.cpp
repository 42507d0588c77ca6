#include <algorithm>

#include "tsql/binding/binder.hpp"

namespace weir::tsql {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

void add_conjuncts(const Expression& condition, std::vector<const Expression*>& into) {
  if (condition.kind != Kind::And) return into.push_back(&condition);
  for (const Expression& term : condition.arguments) add_conjuncts(term, into);
}

// False unless it is nothing but cross joins.
bool list_crossed(const FromClause& from, std::vector<FromClause>& sources) {
  if (!from.is_join()) {
    sources.push_back(from);
    return from.kind <= FromClause::Rows::Query;
  }
  return from.join == "INNER" && from.on.empty() && list_crossed(from.sides[0], sources) &&
         list_crossed(from.sides[1], sources);
}

void find_windows(const Expression& expression, std::vector<const Expression*>& calls) {
  if (expression.over || is_aggregate(expression)) calls.push_back(&expression);
  for (const Expression& part : expression.arguments) find_windows(part, calls);
}

}  // namespace

void stream_row_numbers(Binder& binder, const ast::Query& query, Scope& scope, FromClause& from) {
  if (!from.is_join() || query.where || !query.group_by.empty() || query.having || query.distinct)
    return;
  std::vector<const Expression*> calls;
  for (const ast::SelectItem& item : query.items) find_windows(item.value, calls);
  for (const ast::Ordering& term : query.order_by) find_windows(term.value, calls);
  if (calls.size() != 1 || calls[0]->text != "ROW_NUMBER" || !calls[0]->over ||
      !calls[0]->over->partition.empty())
    return;

  std::vector<FromClause> sources;
  const std::vector<ast::Ordering>& order = calls[0]->over->order;
  if (!std::ranges::all_of(order, is_plain, &ast::Ordering::value) || !list_crossed(from, sources))
    return;
  const std::string order_by = bind_orderings(binder, order, scope);
  const Aliases read = free_aliases(order_by);
  if (read.size() != 1 || order_by.contains("weir_volatile(")) return;
  const auto leading = std::ranges::find(sources, *read.begin(), &FromClause::alias);
  if (leading == sources.end()) return;

  // That source is sorted alone, and made the outermost loop.
  const char* rowid = leading->kind == FromClause::Rows::Table ? "rowid AS rowid, " : "";
  from = {.rows = cat("(SELECT ", rowid, "* FROM ", leading->sql(), order_by, " LIMIT -1)"),
          .alias = leading->alias};
  sources.erase(leading);
  for (FromClause& source : sources)
    from = FromClause::joined("CROSS", std::move(from), std::move(source));
  scope.presorted = order_by;
}

// A table of numbers is commonly billions of joined rows, of which WHERE keeps the first few.
void limit_numbered_sources(Binder& binder, const Expression& where, Scope& scope,
                            FromClause& from) {
  if (scope.sources.size() != 1 || scope.sources[0].row_number.empty()) return;
  const Source& source = scope.sources[0];
  std::vector<const Expression*> terms;
  add_conjuncts(where, terms);
  for (const Expression* term : terms) {
    if (term->kind != Kind::Comparison || !is_one_of(term->text, "< <=") || !is_plain(*term) ||
        binder.value(term->arguments[0], scope).sql != source.row_number)
      continue;
    const Typed last = binder.value(term->arguments[1], scope);
    if (!last.constant || !last.type.is_integer() || is_null(*last.constant)) continue;
    from.rows.insert(from.rows.size() - 1,
                     cat(" LIMIT ", std::max<std::int64_t>(0, as_integer(*last.constant))));
    return;
  }
}

}  // namespace weir::tsql
