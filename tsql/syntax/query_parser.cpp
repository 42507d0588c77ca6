#include <algorithm>

#include "core/text.hpp"
#include "tsql/error.hpp"
#include "tsql/syntax/cursor.hpp"

namespace weir::tsql {
namespace {

using ast::Expression;
using ast::Query;

std::optional<Expression> parse_star(Cursor& cursor) {
  std::size_t ahead = 0;
  while (cursor.at_name(ahead) && cursor.at(".", ahead + 1)) ahead += 2;
  if (!cursor.at("*", ahead)) return std::nullopt;
  Expression star{Expression::Kind::Star, cursor.peek().start};
  for (; !cursor.accept("*"); cursor.expect(".")) {
    star.qualifier = {star.qualifier.schema, star.qualifier.object, cursor.identifier()};
  }
  return star;
}

ast::SelectItem parse_select_item(Cursor& cursor) {
  if (auto star = parse_star(cursor)) return {std::move(*star)};
  if (cursor.peek().kind == Token::Kind::Variable &&
      cursor.at_any("= += -= *= /= %= &= |= ^= ||=", 1)) {
    const Expression target{Expression::Kind::Variable, cursor.peek().start, cursor.variable()};
    return {.value = parse_assigned(cursor, target), .variable = target.text};
  }
  if ((cursor.at_name() || cursor.at_text()) && cursor.at("=", 1)) {
    std::string alias = cursor.take().text;
    cursor.take();
    return {parse_value(cursor), std::move(alias)};
  }
  ast::SelectItem item{parse_value(cursor)};
  if (cursor.accept("AS") || at_alias(cursor) || cursor.at_text()) {
    item.alias = cursor.at_text() ? cursor.take().text : cursor.identifier();
  }
  return item;
}

void parse_top(Cursor& cursor, Query& query) {
  if (cursor.peek().kind == Token::Kind::Number) {
    query.limit = Expression{.offset = cursor.peek().start,
                             .literal = {Type::of(TypeId::BigInt), cursor.integer()}};
  } else {
    const bool is_query = cursor.at("( SELECT");
    if (!is_query) cursor.expect("(");
    query.limit =
        is_query ? Expression{.kind = Expression::Kind::Subquery, .query = parse_subquery(cursor)}
                 : parse_value(cursor);
    if (!is_query) cursor.expect(")");
  }
  query.percent = cursor.accept("PERCENT");
  query.with_ties = cursor.accept("WITH TIES");
  if (query.percent && query.limit->literal.value == Datum(std::int64_t{100})) {
    query.limit.reset();
    query.top_100_percent = true;
    query.percent = query.with_ties = false;
  }
}

void parse_named_windows(Cursor& cursor, Query& query) {
  do {
    const std::string name = cursor.identifier();
    cursor.expect("AS");
    query.windows[name] = parse_window(cursor);
  } while (cursor.accept(","));
}

// Each becomes a declaration that the statement's XQuery starts with.
void parse_xml_namespaces(Cursor& cursor) {
  do {
    const bool is_default = cursor.accept("DEFAULT");
    const std::string address =
        replace_all(replace_all(cursor.text(), "&", "&amp;"), "\"", "&quot;");
    if (!is_default) cursor.expect("AS");
    cursor.xml_namespaces += cat(is_default ? "declare default element namespace "
                                            : cat("declare namespace ", cursor.identifier(), "="),
                                 "\"", address, "\";");
  } while (cursor.accept(","));
  cursor.expect(")");
}

ast::Rendering parse_rendering(Cursor& cursor) {
  ast::Rendering rendering{.json = cursor.accept_any("JSON XML") == "JSON"};
  const auto name_or = [&](std::string name) {
    if (!cursor.accept("(")) return name;
    name = cursor.text();
    cursor.expect(")");
    return name;
  };
  if (cursor.at("EXPLICIT")) cursor.postpone("FOR XML EXPLICIT");
  if (!rendering.json && !cursor.xml_namespaces.empty())
    cursor.postpone("FOR XML under WITH XMLNAMESPACES");
  rendering.raw = cursor.at("RAW");
  if (!cursor.at_any("PATH AUTO RAW EXPLICIT")) cursor.unexpected();
  rendering.automatic = cursor.accept_any("PATH AUTO RAW EXPLICIT") == "AUTO";
  rendering.element = name_or("row");
  while (cursor.accept(",")) {
    const std::string option = upper(cursor.identifier());
    if (option == "ROOT") {
      rendering.root = name_or("root");
    } else if (option == "INCLUDE_NULL_VALUES") {
      rendering.include_nulls = true;
    } else if (option == "WITHOUT_ARRAY_WRAPPER") {
      rendering.without_wrapper = true;
    } else if (option == "TYPE") {
      rendering.typed = true;
    } else if (option == "ELEMENTS" && !cursor.at("XSINIL")) {
      rendering.as_elements = true;
      cursor.accept("ABSENT");
    } else if (option != "BINARY" || !cursor.accept("BASE64")) {
      cursor.postpone(cat("the option ", cursor.accept("XSINIL") ? "XSINIL" : option,
                          " of FOR XML or FOR JSON"));
    }
  }
  if (rendering.root && rendering.without_wrapper)
    raise(13620,
          "ROOT option and WITHOUT_ARRAY_WRAPPER option cannot be used together in FOR JSON.");
  return rendering;
}

Query parse_select(Cursor& cursor) {
  const Cursor::Nesting nesting(cursor);
  if (cursor.at("(")) return *parse_subquery(cursor);
  Query query{.offset = cursor.peek().start};
  cursor.expect("SELECT");
  query.distinct = cursor.accept_any("ALL DISTINCT") == "DISTINCT";
  if (cursor.accept("TOP")) parse_top(cursor, query);
  query.items = parse_select_items(cursor);
  if (cursor.accept("INTO")) query.into = cursor.name();
  if (cursor.accept("FROM")) query.from = parse_from(cursor);
  if (cursor.accept("WHERE")) query.where = parse_condition(cursor);
  if (cursor.accept("GROUP BY")) parse_group_by(cursor, query);
  if (cursor.accept("HAVING")) query.having = parse_condition(cursor);
  if (cursor.at("AS", 2) && cursor.accept("WINDOW")) parse_named_windows(cursor, query);
  return query;
}

// INTERSECT binds tighter than UNION and EXCEPT. A run of one operation becomes one node.
Query parse_set_operations(Cursor& cursor, bool intersections) {
  const auto operand = [&] {
    return intersections ? parse_select(cursor) : parse_set_operations(cursor, true);
  };
  Query left = operand();
  Cursor::Nesting nesting(cursor, 0);
  for (std::string last; cursor.at_any(intersections ? "INTERSECT" : "UNION EXCEPT");) {
    const std::string operation =
        cursor.accept("UNION ALL") ? "UNION ALL" : upper(cursor.take().text);
    if (std::exchange(last, operation) != operation) {
      nesting.add(15);
      Query combined{.kind = Query::Kind::SetOperation,
                     .offset = left.offset,
                     .into = std::exchange(left.into, std::nullopt),
                     .operation = operation};
      combined.operands.push_back(std::move(left));
      left = std::move(combined);
    }
    left.operands.push_back(operand());
  }
  return left;
}

void parse_order_by(Cursor& cursor, Query& query) {
  query.order_by = parse_orderings(cursor);
  if (!cursor.accept("OFFSET")) return;
  const auto row_count = [&] {
    Expression count = parse_value(cursor);
    if (cursor.accept_any("ROW ROWS").empty()) cursor.unexpected();
    return count;
  };
  if (query.limit)
    raise(10741, "A TOP can not be used in the same query or sub-query as a OFFSET.");
  query.skip = row_count();
  if (cursor.accept("FETCH NEXT") || cursor.accept("FETCH FIRST")) {
    query.limit = row_count();
    cursor.expect("ONLY");
  }
}

}  // namespace

Query parse_query(Cursor& cursor) {
  Query query = parse_set_operations(cursor, false);
  if (query.order_by.empty() && cursor.accept("ORDER BY")) parse_order_by(cursor, query);
  if (query.with_ties && query.order_by.empty())
    raise(1062,
          "The TOP N WITH TIES clause is not allowed without a corresponding ORDER BY clause.");
  if (cursor.at_any("JSON XML", 1) && cursor.accept("FOR"))
    query.rendering = parse_rendering(cursor);
  return query;
}

Query parse_whole_query(Cursor& cursor) {
  auto with = parse_with(cursor);
  Query query = parse_query(cursor);
  query.with = std::move(with);
  return query;
}

void check_inner_query(const Cursor& cursor, const Query& query) {
  if (query.into) cursor.unexpected();
  if (!query.order_by.empty() && !query.limit && !query.skip && !query.top_100_percent &&
      !query.rendering) {
    raise(1033,
          "The ORDER BY clause is invalid in views, inline functions, derived tables, subqueries, "
          "and common table expressions, unless TOP, OFFSET or FOR XML is also specified.");
  }
}

ast::QueryPointer parse_subquery(Cursor& cursor) {
  cursor.expect("(");
  auto query = std::make_shared<Query>(parse_query(cursor));
  check_inner_query(cursor, *query);
  cursor.expect(")");
  return query;
}

Query parse_values(Cursor& cursor) {
  Query query{Query::Kind::Values, cursor.peek().start};
  do {
    auto& row = query.rows.emplace_back();
    cursor.expect("(");
    do {
      row.push_back(parse_value_or_default(cursor));
    } while (cursor.accept(","));
    cursor.expect(")");
    if (row.size() != query.rows[0].size()) {
      raise(10709,
            "The number of columns for each row in a table value constructor must be the same.");
    }
  } while (cursor.accept(","));
  return query;
}

std::vector<ast::CommonTable> parse_with(Cursor& cursor) {
  std::vector<ast::CommonTable> tables;
  if (!cursor.accept("WITH") && !cursor.accept(",")) return tables;
  do {
    if (cursor.accept("XMLNAMESPACES (")) {
      parse_xml_namespaces(cursor);
      continue;
    }
    ast::CommonTable& table = tables.emplace_back(cursor.identifier());
    if (cursor.at("(")) table.columns = cursor.column_list();
    cursor.expect("AS");
    table.query = parse_subquery(cursor);
  } while (cursor.accept(","));
  return tables;
}

std::vector<ast::SelectItem> parse_select_items(Cursor& cursor) {
  std::vector<ast::SelectItem> items;
  do {
    items.push_back(parse_select_item(cursor));
    if (items.back().variable.empty() != items.front().variable.empty()) {
      raise(141,
            "A SELECT statement that assigns a value to a variable must not be combined with "
            "data-retrieval operations.");
    }
  } while (cursor.accept(","));
  return items;
}

}  // namespace weir::tsql
