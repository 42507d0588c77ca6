#include <algorithm>

#include "tsql/binding/binder.hpp"
#include "tsql/binding/limits.hpp"
#include "tsql/values/collation.hpp"

namespace weir::tsql {
namespace {

using ast::Query;

bool reads(const ast::TableSource& source, std::string_view name) {
  if (source.kind == ast::TableSource::Kind::Named)
    return source.name.schema.empty() && same_name(source.name.object, name);
  return std::ranges::any_of(source.sides, [&](const auto& side) { return reads(side, name); });
}

// A hidden last column counts the levels, to enforce MAXRECURSION.
std::string bind_recursive_term(Binder& binder, const Query& query, const std::string& name) {
  Relation term = bind_query(binder, query);
  const Binder::CommonTable& self = binder.common_tables.back();
  if (term.distinct || term.ordered)
    raise(460, cat("DISTINCT and TOP are not allowed in the recursive part of '", name, "'."));
  if (term.columns.size() != self.relation.columns.size()) aligned(binder, {self.relation, term});
  for (std::size_t i = 0; i < term.columns.size(); ++i) {
    const NamedValue& anchor = self.relation.columns[i];
    if (term.columns[i].value.type != anchor.value.type) {
      raise(240, cat("Types don't match between the anchor and the recursive part in column \"",
                     anchor.name, "\" of recursive query \"", name, "\"."));
    }
  }
  const Type bigint = Type::of(TypeId::BigInt);
  const Typed level{cat(self.recursive_alias, ".c", term.columns.size()), bigint};
  term.columns.push_back(
      {"", binder.apply(
               "next level", bigint, {level}, [limit = binder.max_recursion](Arguments values) {
                 if (limit > 0 && as_integer(values[0]) >= limit) {
                   raise(530, cat("The statement terminated. The maximum recursion ", limit,
                                  " has been exhausted before statement completion."));
                 }
                 return as_integer(values[0]) + 1;
               })});
  return term.sql();
}

Relation bind_common_table(Binder& binder, const ast::CommonTable& table) {
  const Query& query = *table.query;
  const auto recursive = [&](const Query& term) {
    return term.from && reads(*term.from, table.name);
  };
  if (query.operation != "UNION ALL" || std::ranges::none_of(query.operands, recursive)) {
    if (recursive(query) || std::ranges::any_of(query.operands, recursive)) {
      raise(252, cat("Recursive common table expression '", table.name,
                     "' does not contain a top-level UNION ALL operator."));
    }
    Relation relation = bind_query(binder, query);
    name_columns(relation, table.columns, table.name);
    return relation;
  }
  Query anchors{.kind = Query::Kind::SetOperation, .operation = query.operation};
  std::ranges::remove_copy_if(query.operands, std::back_inserter(anchors.operands), recursive);
  if (anchors.operands.empty())
    raise(246, cat("No anchor member was specified for recursive query \"", table.name, "\"."));
  Relation anchor = bind_query(binder, anchors);
  name_columns(anchor, table.columns, table.name);
  anchor.is_transparent = false;
  const std::string name = binder.new_alias();
  binder.common_tables.push_back({table.name, anchor, name});
  Relation seed = anchor;
  seed.columns.push_back({"", binder.constant(Type::of(TypeId::BigInt), std::int64_t{0})});
  std::string sql = seed.sql();
  for (const Query& term : query.operands) {
    if (recursive(term)) sql += " UNION ALL " + bind_recursive_term(binder, term, table.name);
  }
  binder.common_tables.pop_back();
  return selecting_from(binder, anchor,
                        cat("(WITH RECURSIVE ", name, " AS (", sql, ") SELECT * FROM ", name, ")"));
}

}  // namespace

void bind_common_tables(Binder& binder, const std::vector<ast::CommonTable>& tables) {
  for (std::size_t written = 0; const ast::CommonTable& table : tables) {
    Relation relation = bind_common_table(binder, table);
    if ((written += relation.tail.size()) > longest_sql) raise_too_complex();
    binder.common_tables.push_back({table.name, std::move(relation)});
  }
}

}  // namespace weir::tsql
