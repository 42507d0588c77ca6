#include <algorithm>

#include "core/text.hpp"
#include "tsql/error.hpp"
#include "tsql/syntax/cursor.hpp"

// What follows FROM.
namespace weir::tsql {
namespace {

using ast::Query;
using ast::TableSource;
using Kind = TableSource::Kind;

void parse_alias(Cursor& cursor, TableSource& source) {
  if (cursor.accept("AS") || at_alias(cursor)) source.alias = cursor.identifier();
}

bool at_old_hint(const Cursor& cursor) {
  return cursor.at("(") &&
         cursor.at_any("NOLOCK READUNCOMMITTED UPDLOCK ROWLOCK TABLOCK TABLOCKX READPAST XLOCK", 1);
}

// Writers take turns, so all that a hint can change is when a transaction takes its turn.
void skip_hints(Cursor& cursor) {
  if (!at_old_hint(cursor) && !(cursor.at("WITH (") && cursor.accept("WITH"))) return;
  for (const std::string& hint : split(cursor.skip_brackets(), " ")) {
    if (is_one_of(hint, "UPDLOCK XLOCK TABLOCKX HOLDLOCK SERIALIZABLE REPEATABLEREAD"))
      cursor.asks_for_locks = true;
  }
}

void parse_column_aliases(Cursor& cursor, TableSource& source) {
  if (cursor.at("(") && cursor.at_name(1) && !at_old_hint(cursor))
    source.column_aliases = cursor.column_list();
}

ast::Name parse_table_name(Cursor& cursor) {
  if (!cursor.at_variable()) return cursor.name();
  if (!cursor.at_table_variable())
    raise(1087, cat("Must declare the table variable \"", cursor.peek().text, "\"."));
  return {.object = cursor.take().text};
}

TableSource parse_joins(Cursor& cursor);

TableSource parse_derived(Cursor& cursor) {
  TableSource source{Kind::Derived, cursor.peek().start};
  if (cursor.accept("( VALUES")) {
    source.query = std::make_shared<Query>(parse_values(cursor));
    cursor.expect(")");
  } else {
    source.query = parse_subquery(cursor);
  }
  cursor.accept("AS");
  source.alias = cursor.identifier();
  parse_column_aliases(cursor, source);
  return source;
}

// The INSERT runs it first, and reads its OUTPUT as a common table.
TableSource parse_inner_change(Cursor& cursor) {
  ast::Change* outer = std::exchange(cursor.inserting, nullptr);
  TableSource source{.offset = cursor.take().start};
  if (!outer) cursor.unexpected();
  outer->inner = std::make_shared<ast::Change>(parse_change(cursor));
  if (std::ranges::all_of(outer->inner->outputs,
                          [](const ast::Output& output) { return output.into.has_value(); }))
    raise(10716, "A nested INSERT, UPDATE, DELETE, or MERGE statement must have an OUTPUT clause.");
  cursor.expect(")");
  cursor.accept("AS");
  source.name.object = cursor.identifier();
  parse_column_aliases(cursor, source);
  outer->inner_name = {source.name.object, std::exchange(source.column_aliases, {})};
  return source;
}

// `xml` is the variable or the column, and the bracket after nodes comes next.
TableSource parse_nodes(Cursor& cursor, const ast::Expression& xml) {
  TableSource source{.kind = Kind::Nodes,
                     .offset = xml.offset,
                     .arguments = parse_method(cursor, xml, "nodes").arguments};
  cursor.accept("AS");
  source.alias = cursor.identifier();
  source.column_aliases = cursor.column_list();
  return source;
}

void parse_change_table(Cursor& cursor, TableSource& source) {
  cursor.expect("(");
  source.kind = cursor.accept("VERSION") ? Kind::Version : Kind::Changes;
  if (source.kind == Kind::Changes) cursor.expect("CHANGES");
  source.name = cursor.name();
  cursor.expect(",");
  if (source.kind == Kind::Version) {
    source.listed = cursor.column_list();
    cursor.expect(",");
    source.arguments = parse_arguments(cursor);
  } else {
    source.arguments.push_back(parse_value(cursor));
  }
  cursor.accept(", FORCESEEK");
  cursor.expect(")");
  if (!cursor.at("AS") && !at_alias(cursor))
    raise(22104, "A table returned by the CHANGETABLE function must be aliased.");
}

void parse_function(Cursor& cursor, TableSource& source) {
  const std::string name = upper(source.name.text());
  source.kind = Kind::Function;
  if (name == "CHANGETABLE") {
    parse_change_table(cursor, source);
  } else if (name == "OPENROWSET" && cursor.at("( BULK")) {
    parse_open_rowset(cursor, source);
  } else if (is_one_of(name,
                       "OPENROWSET OPENQUERY OPENXML OPENDATASOURCE CONTAINSTABLE FREETEXTTABLE "
                       "PREDICT")) {
    if (!cursor.refused)
      cursor.refused = {source.offset, "the table function " + source.name.object};
    cursor.skip_brackets();
    skip_hints(cursor);
  } else {
    source.arguments = parse_arguments(cursor);
    if (name == "OPENJSON" && cursor.accept("WITH (")) source.shape = parse_shape(cursor);
  }
  parse_alias(cursor, source);
  parse_column_aliases(cursor, source);
}

void parse_period(Cursor& cursor, TableSource& source) {
  source.period = cursor.accept_any("ALL AS FROM BETWEEN CONTAINED");
  if (source.period.empty()) cursor.unexpected();
  if (source.period == "ALL") return;
  if (source.period == "CONTAINED") {
    cursor.expect("IN");
    source.arguments = parse_arguments(cursor);
    if (source.arguments.size() != 2) cursor.unexpected();
    return;
  }
  if (source.period == "AS") cursor.expect("OF");
  source.arguments.push_back(parse_value(cursor));
  if (source.period == "AS") return;
  cursor.expect(source.period == "FROM" ? "TO" : "AND");
  source.arguments.push_back(parse_value(cursor));
}

// Whether the brackets here hold a query, and not joins that start with a derived table.
bool at_derived(const Cursor& cursor) {
  std::size_t at = 0;
  while (cursor.at("(", at)) ++at;
  if (at == 0 || !cursor.at_any("SELECT VALUES", at)) return false;
  for (std::size_t depth = at, open = at; cursor.peek(at).kind != Token::Kind::End; ++at) {
    if (cursor.at("(", at)) ++depth;
    if (!cursor.at(")", at)) continue;
    if (--depth == 0) break;
    if (depth < open && !cursor.at_any(") UNION EXCEPT INTERSECT ORDER", at + 1)) return false;
    open = std::min(open, depth);
  }
  return true;
}

TableSource parse_table(Cursor& cursor) {
  const Cursor::Nesting nesting(cursor);
  if (at_derived(cursor)) return parse_derived(cursor);
  if (cursor.at("(") && cursor.at_any("INSERT UPDATE DELETE MERGE", 1))
    return parse_inner_change(cursor);
  if (cursor.accept("(")) {
    TableSource inner = parse_joins(cursor);
    cursor.expect(")");
    return inner;
  }
  using Value = ast::Expression::Kind;
  if (cursor.at_variable() && cursor.at(". nodes (", 1)) {
    const ast::Expression xml{Value::Variable, cursor.peek().start, cursor.variable()};
    cursor.expect(". nodes");
    return parse_nodes(cursor, xml);
  }

  cursor.accept("::");  // How system functions were once named.
  TableSource source{.offset = cursor.peek().start, .name = parse_table_name(cursor)};
  if (source.name.object == "nodes" && !source.name.schema.empty() && cursor.at("(") &&
      cursor.at_text(1))
    return parse_nodes(
        cursor,
        {Value::Column, source.offset, source.name.schema, {}, {.object = source.name.database}});
  if (is_one_of(source.name.schema, "sys INFORMATION_SCHEMA"))
    cursor.batch.uses.push_back({source.offset, source.name});
  if (cursor.at("(") && !at_old_hint(cursor) && !cursor.at("( SELECT")) {
    parse_function(cursor, source);
    return source;
  }
  if (cursor.accept("FOR SYSTEM_TIME")) parse_period(cursor, source);
  parse_alias(cursor, source);
  if (cursor.at("TABLESAMPLE")) {
    cursor.postpone("TABLESAMPLE");
    while (!cursor.at("(")) cursor.take();
    cursor.skip_brackets();
  }
  skip_hints(cursor);
  return source;
}

TableSource joined(std::string kind, TableSource left, TableSource right) {
  TableSource join{.kind = Kind::Join, .offset = right.offset, .join = std::move(kind)};
  join.sides.push_back(std::move(left));
  join.sides.push_back(std::move(right));
  return join;
}

TableSource parse_pivot(Cursor& cursor, TableSource rows) {
  TableSource pivot{cursor.at("PIVOT") ? Kind::Pivot : Kind::Unpivot, cursor.take().start};
  pivot.sides.push_back(std::move(rows));
  cursor.expect("(");
  pivot.arguments.push_back(parse_value(cursor));
  cursor.expect("FOR");
  pivot.arguments.push_back(parse_value(cursor));
  cursor.expect("IN");
  pivot.listed = cursor.column_list();
  cursor.expect(")");
  cursor.accept("AS");
  pivot.alias = cursor.identifier();
  return pivot;
}

TableSource parse_joins(Cursor& cursor) {
  TableSource left = parse_table(cursor);
  for (Cursor::Nesting nesting(cursor);; nesting.add()) {
    if (cursor.at_any("PIVOT UNPIVOT")) {
      left = parse_pivot(cursor, std::move(left));
    } else if (cursor.at_any("CROSS OUTER") && cursor.at_any("JOIN APPLY", 1)) {
      const bool outer = cursor.accept_any("CROSS OUTER") == "OUTER";
      const bool applies = cursor.accept("APPLY");
      if (!applies) cursor.expect(outer ? "APPLY" : "JOIN");
      left = joined(outer ? "LEFT" : "CROSS", std::move(left), parse_table(cursor));
      left.applies = applies;
    } else if (cursor.at_any("JOIN INNER LEFT RIGHT FULL")) {
      const std::string kind = cursor.accept_any("INNER LEFT RIGHT FULL");
      cursor.accept("OUTER");
      cursor.accept_any("HASH LOOP MERGE REMOTE REPLICATE REDISTRIBUTE");
      cursor.expect("JOIN");
      left = joined(kind.empty() ? "INNER" : kind, std::move(left), parse_joins(cursor));
      cursor.expect("ON");
      left.on = parse_condition(cursor);
    } else {
      return left;
    }
  }
}

}  // namespace

// These are not reserved, but where an alias may stand they start the next clause.
bool at_alias(const Cursor& cursor) {
  return cursor.at_name() && !cursor.at_any("USING OUTPUT") && !cursor.at_soft_keyword();
}

std::vector<ast::ShapeColumn> parse_shape(Cursor& cursor) {
  std::vector<ast::ShapeColumn> shape;
  do {
    ast::ShapeColumn& column = shape.emplace_back(cursor.identifier());
    column.type = cursor.type(1);
    if (cursor.accept("COLLATE")) column.collation = cursor.collation();
    if (cursor.at_text()) column.path = cursor.text();
    if (cursor.peek().kind == Token::Kind::Number) column.field = cursor.integer();
    column.as_json = cursor.accept("AS JSON");
  } while (cursor.accept(","));
  cursor.expect(")");
  return shape;
}

TableSource parse_from(Cursor& cursor) {
  TableSource left = parse_joins(cursor);
  for (Cursor::Nesting nesting(cursor, 0); cursor.accept(","); nesting.add()) {
    left = joined("CROSS", std::move(left), parse_joins(cursor));
  }
  return left;
}

TableSource parse_target(Cursor& cursor, bool may_have_alias) {
  TableSource target{.offset = cursor.peek().start, .name = parse_table_name(cursor)};
  skip_hints(cursor);
  if (may_have_alias) parse_alias(cursor, target);
  return target;
}

}  // namespace weir::tsql
