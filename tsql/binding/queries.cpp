#include <algorithm>
#include <ranges>

#include <tuple>
#include "tsql/binding/binder.hpp"
#include "tsql/binding/limits.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/convert.hpp"

namespace weir::tsql {
namespace {

using ast::Expression;
using ast::Query;

// The position of the output column that an ORDER BY term names by number or by alias.
std::optional<std::size_t> output_position(const Expression& term, const Relation& relation) {
  const auto& columns = relation.columns;
  if (term.kind == Expression::Kind::Literal) {
    if (!term.literal.type.is_integer())
      raise(408, "A constant expression was encountered in the ORDER BY list.");
    const std::int64_t number = as_integer(term.literal.value);
    if (number < 1 || number > std::ssize(columns)) {
      raise(108, cat("The ORDER BY position number ", number,
                     " is out of range of the number of items in the select list."));
    }
    return static_cast<std::size_t>(number - 1);
  }
  if (term.kind != Expression::Kind::Column || !term.qualifier.object.empty()) return std::nullopt;
  std::optional<std::size_t> position;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!same_name(columns[i].name, term.text)) continue;
    if (position) raise(209, cat("Ambiguous column name '", term.text, "'."));
    position = i;
  }
  return position;
}

// A key is the position of an output column, or else a value.
struct SortKey {
  std::optional<std::size_t> position;
  Typed value;
  bool descending = false;
};

// Without a scope, as after a UNION, only output columns can be named.
std::vector<SortKey> bind_sort_keys(Binder& binder, const Query& query, Scope* scope,
                                    const Relation& relation) {
  std::vector<SortKey> keys;
  for (const auto& [term, descending] : query.order_by) {
    SortKey key{output_position(term, relation), {}, descending};
    if (!key.position && !scope)
      key.position = output_position({.kind = term.kind, .text = term.text}, relation);
    if (!key.position && !scope) {
      raise(104,
            "ORDER BY items must appear in the select list if the statement contains a UNION, "
            "INTERSECT or EXCEPT operator.");
    }
    key.value = key.position ? relation.columns[*key.position].value : binder.value(term, *scope);
    const auto is_key = [&](const NamedValue& column) { return column.value.sql == key.value.sql; };
    if (relation.distinct && std::ranges::none_of(relation.columns, is_key))
      raise(145, "ORDER BY items must appear in the select list if SELECT DISTINCT is specified.");
    if (!key.value.type.is_comparable())
      raise(305, cat("The ", key.value.type.name(), " data type cannot be compared or sorted."));
    if (!key.value.constant && !is_unordered(term)) keys.push_back(std::move(key));
  }
  return keys;
}

// For TOP … PERCENT, WITH TIES, and a TOP that reads an outer row: the rows are ranked, and then
// chosen by rank.
Relation ranked_top(Binder& binder, const Query& query, Relation relation,
                    const std::vector<SortKey>& keys, const Typed& limit) {
  const Relation shape = relation;
  std::vector<std::string> terms;
  for (const SortKey& key : keys) {
    terms.push_back(cat("c", relation.columns.size(), key.descending ? " DESC" : ""));
    relation.columns.push_back({"", key.value});
  }
  Relation top =
      selecting_from(binder, shape,
                     cat("(SELECT *, ", query.with_ties ? "rank" : "row_number", "() OVER (",
                         terms.empty() ? "" : "ORDER BY ", join(terms, ", "),
                         ") AS place, count(*) OVER () AS total FROM (", relation.sql(), "))"));
  const std::string amount =
      binder.converted(limit, Type::of(query.percent ? TypeId::Float : TypeId::BigInt)).sql;
  top.tail += cat(" WHERE ", query.percent ? "(place - 1) * 100 < total * " : "place <= ", amount,
                  " ORDER BY place LIMIT -1");
  top.ordered = true;
  return top;
}

// Rows that are numbered as they come are in the order of their numbers.
bool is_in_order(const std::vector<SortKey>& keys, const Relation& relation) {
  const auto has_other_window = [](const NamedValue& column) {
    return column.value.sql != streamed_row_number && column.value.sql.contains(" OVER (");
  };
  return keys.size() == 1 && keys[0].value.sql == streamed_row_number && !keys[0].descending &&
         !relation.distinct && std::ranges::none_of(relation.columns, has_other_window);
}

void bind_order_and_limit(Binder& binder, const Query& query, Scope* scope, Scope* outer,
                          Relation& relation) {
  std::vector<SortKey> keys = bind_sort_keys(binder, query, scope, relation);
  if (query.limit && !query.skip) {
    Scope around{outer};
    const Typed limit = binder.value(*query.limit, around);
    const bool varies = !free_aliases(limit.sql).empty();
    if (query.with_ties && !query.percent && !varies) bind_row_count(binder, *query.limit);
    if (query.percent || query.with_ties || varies) {
      relation = ranked_top(binder, query, relation, keys, limit);
      return;
    }
  }
  if (query.limit && is_in_order(keys, relation)) keys.clear();
  std::vector<std::string> terms;
  for (const SortKey& key : keys)
    terms.push_back(cat(key.position ? cat(*key.position + 1) : key.value.collated(),
                        key.descending ? " DESC" : ""));
  relation.ordered = !terms.empty() || query.limit || query.skip;
  if (!terms.empty()) relation.tail += " ORDER BY " + join(terms, ", ");
  // SQLite may drop the ORDER BY of a subquery that has no LIMIT.
  if (relation.ordered)
    relation.tail += cat(" LIMIT ", query.limit ? bind_row_count(binder, *query.limit) : -1);
  if (query.skip) relation.tail += cat(" OFFSET ", bind_row_count(binder, *query.skip));
}

// Gives each plain column its origin, and its place among the base rows of all the sources.
void trace_origins(std::vector<NamedValue>& columns, const Scope& scope) {
  std::size_t bases = 0;
  for (const Source& source : scope.sources) {
    for (const NamedValue& given : source.columns) {
      for (NamedValue& column : columns) {
        if (column.qualifier != source.name || column.value.sql != given.value.sql) continue;
        column.origin = given.origin;
        column.base = bases + given.base;
      }
    }
    bases += source.bases.size();
  }
}

bool keeps_right_side(const FromClause& from) {
  return from.join == "RIGHT" || from.join == "FULL" ||
         std::ranges::any_of(from.sides, keeps_right_side);
}

Relation bind_select(Binder& binder, const Query& query, Scope* outer) {
  Scope scope{outer};
  Relation relation{.distinct = query.distinct};
  scope.windows = &query.windows;
  FromClause from = query.from ? bind_from(binder, *query.from, scope) : FromClause();
  std::vector<Term> where =
      query.where ? bind_terms(binder, *query.where, scope) : std::vector<Term>();
  bool is_looked_up = false;
  if (query.from) {
    if (query.where) limit_numbered_sources(binder, *query.where, scope, from);
    stream_row_numbers(binder, query, scope, from);
    if (from.is_join() || outer || binder.parameters)
      is_looked_up = plan_joins(binder, from, where);
    relation.tail = " FROM " + from.sql();
  }

  const std::string keys = bind_group_by(binder, query, scope, relation.tail);
  relation.tail += cat(where.empty() ? "" : " WHERE " + conjunction(where), keys);

  scope.may_aggregate = scope.may_window = true;
  relation.columns = bind_select_items(binder, query.items, scope);
  const std::size_t in_select_list = scope.ungrouped.size();
  // To SQLite, only an aggregate in the select list makes a query without GROUP BY one group.
  const bool grouped = scope.has_aggregate || !keys.empty();
  if (query.having) {
    scope.may_window = false;
    const std::string having = binder.condition(*query.having, scope);
    scope.may_window = true;
    relation.tail = grouped ? cat(relation.tail, " HAVING ", having)
                            : cat(" FROM (SELECT count(*)", relation.tail, " HAVING ", having, ")");
  }
  trace_origins(relation.columns, scope);
  for (const Source& source : scope.sources)
    relation.depth = std::max(relation.depth, source.depth);
  if (std::ranges::any_of(relation.columns, [](const NamedValue& column) {
        return column.qualifier.empty() && !column.value.constant;
      }))
    ++relation.depth;
  if (binder.tracks_rows && !grouped && !query.having && !query.distinct) {
    for (const Source& source : scope.sources) relation.bases.append_range(source.bases);
  }
  const std::size_t before_order = scope.ungrouped.size();
  bind_order_and_limit(binder, query, &scope, outer, relation);
  const auto has_window = [](const NamedValue& column) {
    return column.value.sql.contains(" OVER (");
  };
  relation.is_transparent = !grouped && !query.having && !query.distinct && !relation.ordered &&
                            !is_looked_up && !keeps_right_side(from) &&
                            std::ranges::none_of(relation.columns, has_window);
  if (scope.has_aggregate && !grouped && !query.having && scope.ungrouped.empty())
    refuse("an aggregate that stands only in ORDER BY");
  if ((scope.has_aggregate || !keys.empty() || query.having) && !scope.ungrouped.empty()) {
    const auto [number, place] = in_select_list > 0 ? std::pair{8120, "select list"}
                                 : before_order > 0 ? std::pair{8121, "HAVING clause"}
                                                    : std::pair{8127, "ORDER BY clause"};
    raise(number, cat("Column '", scope.ungrouped[0], "' is invalid in the ", place,
                      " because it is not contained in either an aggregate function or the GROUP "
                      "BY clause."));
  }
  return relation;
}

Relation bind_set_operation(Binder& binder, const Query& query, Scope* outer) {
  constexpr std::size_t terms_at_once = 400;  // SQLite takes 500.
  std::vector<Relation> terms;
  terms.reserve(query.operands.size());
  for (const Query& operand : query.operands) terms.push_back(bind_query(binder, operand, outer));
  terms = aligned(binder, std::move(terms));
  for (const NamedValue& column : terms[0].columns) {
    if (query.operation != "UNION ALL" && column.value.type.is_text())
      std::ignore = binder.collation_of(column.value.collating);
  }
  if (query.operation == "EXCEPT" && terms.size() > 10 * terms_at_once) raise_too_complex();
  std::vector<std::string> parts;
  for (const Relation& term : terms) parts.push_back(term.sql());
  // EXCEPT has to be grouped from the left. The others are grouped side by side, which nests less.
  const std::string between = cat(" ", query.operation, " ");
  while (parts.size() > terms_at_once) {
    std::vector<std::string> groups;
    for (const auto group : parts | std::views::chunk(terms_at_once)) {
      if (query.operation == "EXCEPT" && !groups.empty()) {
        groups.append_range(group);
      } else {
        groups.push_back(cat("SELECT * FROM (", join({group.begin(), group.end()}, between), ")"));
      }
    }
    parts = std::move(groups);
  }
  const std::string sql = join(parts, between);
  Relation relation = selecting_from(binder, terms[0], cat("(", sql, ")"));
  bind_order_and_limit(binder, query, nullptr, outer, relation);
  return relation;
}

// A view has the columns that it was made with, until it is refreshed. One that was dropped and
// made again is known by its name.
bool is_beyond(const ObjectPointer& view, const Column& column,
               const std::vector<ast::SelectItem>& items) {
  const auto is_alias = [&](const ast::SelectItem& item) {
    return same_name(item.alias, column.name);
  };
  return view && view->horizon != 0 && column.id > view->horizon &&
         (!view->find_column(column.name) || std::ranges::any_of(items, is_alias));
}

void expand_star(Binder& binder, const std::vector<ast::SelectItem>& items, const Expression& star,
                 Scope& scope, std::vector<NamedValue>& into) {
  const std::size_t before = into.size();
  for (const Source& source : scope.sources) {
    if (!star.qualifier.object.empty() && !is_named(source, star.qualifier)) continue;
    for (const NamedValue& column : source.columns) {
      if (column.origin && (column.origin->hidden ||
                            is_beyond(binder.context.frame().procedure, *column.origin, items)))
        continue;
      if (column.value.type == xml_node_type)
        raise(493, cat("The column '", column.name,
                       "' that was returned from the nodes() method cannot be used directly."));
      into.push_back(column);
      into.back().value = as_grouped(column.value, scope);
      if (!std::ranges::contains(scope.group_keys, column.value.sql)) {
        scope.ungrouped.push_back(cat(source.name, ".", column.name));
      }
    }
  }
  if (into.size() > before) return;
  if (star.qualifier.object.empty()) raise(263, "Must specify table to select from.");
  raise(107, cat("The column prefix '", star.qualifier.text(),
                 "' does not match with a table name or alias name used in the query."));
}

// Of a plain column: the name of the source that has it.
std::string qualifier_of(const Typed& value, const Scope& scope) {
  for (const Source& source : scope.sources) {
    for (const NamedValue& column : source.columns) {
      if (column.value.sql == value.sql) return source.name;
    }
  }
  return {};
}

void find_sequences(const Expression& expression, std::vector<std::string>& names) {
  if (expression.kind == Expression::Kind::NextValue) {
    const std::string name = lower(expression.qualifier.object);
    if (std::ranges::contains(names, name)) refuse("drawing twice from one sequence in a row");
    names.push_back(name);
  }
  for (const Expression& inner : expression.arguments) find_sequences(inner, names);
}

Relation bind_rows_of(Binder& binder, const Query& query, Scope* outer) {
  if (query.kind == Query::Kind::Select) return bind_select(binder, query, outer);
  if (query.kind == Query::Kind::SetOperation) return bind_set_operation(binder, query, outer);
  Scope scope{outer};
  std::vector<std::vector<Typed>> rows;
  rows.reserve(query.rows.size());
  for (const auto& row : query.rows) rows.push_back(binder.values(row, scope));
  return bind_values(binder, std::move(rows));
}

}  // namespace

std::string Relation::sql(bool with_bases) const {
  std::string text = distinct ? "SELECT DISTINCT " : "SELECT ";
  for (std::size_t i = 0; i < columns.size(); ++i) {
    text += cat(i == 0 ? "" : ", ", columns[i].value.collated(), " AS c", i);
  }
  for (std::size_t i = 0; with_bases && i < bases.size(); ++i)
    text += cat(", ", bases[i].rowid, " AS r", i);
  return text + tail;
}

std::string Relation::packed() const {
  std::string list;
  for (std::size_t i = 0; i < columns.size(); ++i) list += cat(i == 0 ? "" : ", ", "packing.c", i);
  return cat("(SELECT weir_pack(", list, ") FROM (", sql(), ") AS packing)");
}

std::vector<ResultColumn> Relation::result_columns() const {
  std::vector<ResultColumn> described;
  described.reserve(columns.size());
  for (const NamedValue& column : columns) {
    described.push_back(
        {column.name, column.value.type.is_null() ? Type::of(TypeId::Int) : column.value.type});
  }
  return described;
}

Relation selecting_from(Binder& binder, const Relation& model, const std::string& from) {
  const std::string alias = binder.new_alias();
  Relation relation{.tail = cat(" FROM ", from, " AS ", alias)};
  for (const NamedValue& column : model.columns) {
    const Typed value{.sql = cat(alias, ".c", relation.columns.size()),
                      .type = column.value.type,
                      .collating = column.value.collating,
                      .is_json = column.value.is_json};
    relation.columns.push_back({column.name, value});
  }
  return relation;
}

std::vector<Relation> aligned(Binder& binder, std::vector<Relation> terms) {
  for (Relation& term : terms) {
    if (term.columns.size() != terms[0].columns.size()) {
      raise(205,
            "All queries combined using a UNION, INTERSECT or EXCEPT operator must have an equal "
            "number of expressions in their target lists.");
    }
    if (term.ordered || term.distinct) term = wrapped(binder, term);
  }
  for (std::size_t i = 0; i < terms[0].columns.size(); ++i) {
    std::vector<Typed> values;
    values.reserve(terms.size());
    for (const Relation& term : terms) values.push_back(term.columns[i].value);
    binder.unify(values);
    const Collating collating = collating_of(values);
    for (std::size_t t = 0; t < terms.size(); ++t) {
      values[t].collating = collating;
      terms[t].columns[i].value = std::move(values[t]);
    }
  }
  return terms;
}

Relation wrapped(Binder& binder, const Relation& relation) {
  return selecting_from(binder, relation, cat("(", relation.sql(), ")"));
}

Relation bind_query(Binder& binder, const Query& query, Scope* outer) {
  bind_common_tables(binder, query.with);
  if (!query.rendering) return bind_rows_of(binder, query, outer);
  if (query.rendering->automatic && !query.from)
    raise(13600, "FOR JSON AUTO and FOR XML AUTO require at least one table.");
  return bind_rendering(binder, bind_rows_of(binder, query, outer), *query.rendering);
}

Relation bind_values(Binder& binder, std::vector<std::vector<Typed>> rows) {
  const std::string alias = binder.new_alias();
  Relation relation;
  std::vector<std::string> tuples(rows.size());
  std::vector<std::string> names;
  const bool is_constant =
      std::ranges::all_of(rows[0], [](const Typed& value) { return value.constant.has_value(); });
  for (std::size_t i = 0; i < rows[0].size(); ++i) {
    std::vector<Typed> values;
    values.reserve(rows.size());
    for (auto& row : rows) values.push_back(std::move(row[i]));
    names.push_back(cat("NULL AS column", i + 1));
    relation.columns.push_back({"", {cat(alias, ".column", i + 1), binder.unify(values)}});
    relation.columns.back().value.collating = collating_of(values);
    for (std::size_t r = 0; r < rows.size(); ++r)
      tuples[r] += cat(i == 0 ? "" : ", ", values[r].sql);
  }
  // SQLite would name a column after the outer column that stands in its first row.
  const std::string first = cat("SELECT ", join(names, ", "), " WHERE 0 UNION ALL ");
  relation.tail =
      cat(" FROM (", is_constant ? "" : first, "VALUES (", join(tuples, "), ("), ")) AS ", alias);
  return relation;
}

std::vector<NamedValue> bind_select_items(Binder& binder, const std::vector<ast::SelectItem>& items,
                                          Scope& scope) {
  std::vector<NamedValue> columns;
  std::vector<std::string> sequences;
  for (const ast::SelectItem& item : items) {
    if (item.value.kind == Expression::Kind::Star) {
      expand_star(binder, items, item.value, scope, columns);
      continue;
    }
    const bool plain = item.value.kind == Expression::Kind::Column;
    const Typed value = binder.value(item.value, scope);
    columns.push_back({item.alias.empty() && plain ? item.value.text : item.alias, value, nullptr,
                       plain ? qualifier_of(value, scope) : ""});
    find_sequences(item.value, sequences);
  }
  return columns;
}

std::int64_t bind_row_count(Binder& binder, const Expression& count) {
  Scope nothing;
  const Typed bound = binder.value(count, nothing);
  if (!free_aliases(bound.sql).empty()) refuse("an OFFSET or a FETCH that differs from row to row");
  const Type& type = bound.type;
  const Datum value = binder.evaluate(bound);
  const Datum number = convert(value, type, Type::of(TypeId::BigInt));
  if (is_null(number) || as_integer(number) < 0)
    raise(1014, "A TOP or FETCH clause contains an invalid value.");
  return as_integer(number);
}

}  // namespace weir::tsql
