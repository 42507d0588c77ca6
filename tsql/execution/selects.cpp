#include <algorithm>

#include "core/unicode.hpp"
#include "tsql/execution/statements.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/storage.hpp"

namespace weir::tsql {
namespace {

using ast::Expression;

template <class Test>
bool contains(const Expression& expression, Test test) {
  return test(expression) ||
         std::ranges::any_of(expression.arguments,
                             [&](const Expression& inner) { return contains(inner, test); });
}

// Under SET ROWCOUNT.
Relation limited(Binder& binder, Relation relation) {
  const std::int64_t limit =
      binder.context.settings.format_only ? 0 : binder.context.settings.row_limit;
  if (limit < 0 || binder.context.function_depth > 0) return relation;
  Relation first = wrapped(binder, relation);
  for (std::size_t i = 0; i < first.columns.size(); ++i) {
    first.columns[i].origin = relation.columns[i].origin;
    first.columns[i].qualifier = relation.columns[i].qualifier;
  }
  first.tail += cat(" LIMIT ", limit);
  first.ordered = true;
  return first;
}

// Under SET TEXTSIZE, which counts bytes.
void cut_long_values(Binder& binder, Relation& relation) {
  const std::int64_t size = binder.context.settings.text_size;
  if (size < 0) return;
  relation = wrapped(binder, relation);
  for (NamedValue& column : relation.columns) {
    const Type type = column.value.type;
    if (type.size != max_length || type.id > TypeId::NVarChar) continue;
    column.value = binder.apply("text size", type, {column.value}, [type, size](Arguments a) {
      const auto length = static_cast<std::size_t>(type.is_unicode() ? size / 2 : size);
      return type.is_text() ? utf16_substring(as_string(a[0]), 0, length)
                            : as_string(a[0]).substr(0, length);
    });
  }
}

// SELECT @list += name FROM …: each row must see what the one before it assigned.
std::int64_t accumulate(Binder& binder, const ast::Query& query) {
  if (!query.group_by.empty() || query.distinct)
    refuse("a grouped SELECT that reads a variable which it assigns");
  ast::Query whole_rows = query;
  whole_rows.items = {{{query.from ? Expression::Kind::Star : Expression::Kind::Literal}}};
  const Relation relation = limited(binder, bind_query(binder, whole_rows));
  return for_each_row(
      binder.context, relation.sql(), relation.result_columns(), false, [&](Row& row) {
        Binder for_row(binder.context);
        Scope scope;
        for (std::size_t i = 0; i < row.size(); ++i) {
          const NamedValue& column = relation.columns[i];
          if (scope.sources.empty() || scope.sources.back().name != column.qualifier)
            scope.sources.push_back({column.qualifier});
          scope.sources.back().columns.push_back(
              {column.name, for_row.constant(column.value.type, row[i])});
        }
        for (const ast::SelectItem& item : query.items) {
          const Typed value = for_row.value(item.value, scope);
          set_variable(binder.context, item.variable, for_row.evaluate(value), value.type);
        }
        return true;
      });
}

std::int64_t assign_variables(Binder& binder, const ast::Query& query) {
  const auto any_item_has = [&](auto test) {
    return std::ranges::any_of(
        query.items, [&](const ast::SelectItem& item) { return contains(item.value, test); });
  };
  const auto is_assigned = [&](const Expression& part) {
    return part.kind == Expression::Kind::Variable &&
           std::ranges::any_of(query.items, [&](const ast::SelectItem& item) {
             return iequals(item.variable, part.text);
           });
  };
  const bool one_group = query.group_by.empty() && any_item_has(is_aggregate);
  if (any_item_has(is_assigned) && !one_group) return accumulate(binder, query);
  const Relation relation = limited(binder, bind_query(binder, query));
  return for_each_row(binder.context, relation.sql(), relation.result_columns(), false,
                      [&](Row& row) {
                        for (std::size_t i = 0; i < row.size(); ++i) {
                          set_variable(binder.context, query.items[i].variable, row[i],
                                       relation.columns[i].value.type);
                        }
                        return true;
                      });
}

// Takes IDENTITY(type, seed, step) out of the select list, as the column that it makes.
std::optional<ast::ColumnDefinition> take_identity(Binder& binder, ast::Query& query) {
  for (std::size_t i = 0; i < query.items.size(); ++i) {
    const auto [call, alias, variable] = query.items[i];
    if (call.kind != Expression::Kind::Call || call.text != "IDENTITY") continue;
    const auto number = [&](std::size_t at) {
      if (at >= call.arguments.size()) return std::int64_t{1};
      const TypedDatum given = binder.evaluate(call.arguments[at]);
      if (is_null(given.value)) raise(102, "Incorrect syntax near 'NULL'.");
      return as_integer(convert(given.value, given.type, Type::of(TypeId::BigInt)));
    };
    query.items[i].value = call.arguments[0];
    return {{alias, call.arguments[0].literal.type, false, ast::Identity{number(1), number(2)}}};
  }
  return std::nullopt;
}

std::int64_t select_into(Binder& binder, ast::Query query) {
  const auto numbered = take_identity(binder, query);
  Relation relation = limited(binder, bind_query(binder, query));
  const std::vector<ResultColumn> columns = relation.result_columns();
  const bool one_table =
      query.from && query.from->kind == ast::TableSource::Kind::Named && query.group_by.empty();
  ast::DefineTable definition{*query.into};
  Assignments assignments;
  bool has_identity = numbered.has_value();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].name.empty())
      raise(1038, "An object or column name is missing or empty.", "give each column an alias");
    if (numbered && columns[i].name == numbered->name) {
      definition.columns.push_back(*numbered);
      continue;
    }
    ast::ColumnDefinition column{
        .name = columns[i].name,
        .type = columns[i].type,
        .collation = binder.collation_for_column(relation.columns[i].value.collating)};
    if (column.type.id == TypeId::RowVersion) column.type.id = TypeId::Binary;
    if (const Column* origin = relation.columns[i].origin; origin && one_table) {
      column.nullable = origin->nullable;
      if (origin->identity && !std::exchange(has_identity, true))
        column.identity = origin->identity;
    }
    definition.columns.push_back(std::move(column));
    assignments.push_back({i, columns[i].type});
  }
  define(binder, definition);
  TableWriter writer(binder, binder.context.table(*query.into), "INSERT");
  if (numbered) {
    relation = wrapped(binder, relation);
    std::erase_if(relation.columns,
                  [&](const NamedValue& column) { return column.name == numbered->name; });
    relation.tail += " LIMIT -1";
    relation.ordered = true;
  }
  auto count = writer.insert_all(assignments, relation);
  if (!count) {
    count = for_each_row(binder.context, relation.sql(), relation.result_columns(), false,
                         [&](Row& row) {
                           writer.insert(assignments, row);
                           return true;
                         });
  }
  writer.finish();
  return *count;
}

// SQL Server sends the text of FOR JSON and FOR XML in rows of this many characters.
std::int64_t send_in_pieces(Binder& binder, const Relation& relation, Results& results) {
  constexpr std::size_t piece = 2033;
  const ResultSet whole = read_all(binder.context, relation);
  const std::u16string text = whole.rows.empty() ? u"" : to_utf16(as_string(whole.rows[0][0]));
  if (text.size() > piece) {
    results.warn(
        Notice::JsonInPieces,
        "The result of FOR JSON or FOR XML comes in several rows, as from SQL Server. For one "
        "value, write SELECT (SELECT … FOR JSON PATH) AS name.");
  }
  std::int64_t count = 0;
  for (std::size_t at = 0, size = 0; at < text.size(); at += size, ++count) {
    const bool splits_pair = at + piece < text.size() && (text[at + piece] & 0xFC00U) == 0xDC00U;
    size = piece - (splits_pair ? 1 : 0);
    if (!results.row({to_utf8(text.substr(at, size))})) break;
  }
  return count;
}

}  // namespace

void set_variable(Context& context, const std::string& name, const Datum& value, const Type& type) {
  TypedDatum& variable = context.frame().variables.at(name);
  check_conversion(type, variable.type, false);
  variable.value = convert(value, type, variable.type, {}, context.settings.date_order);
}

bool reads_variable(const Expression& expression, const std::string& name) {
  return contains(expression, [&](const Expression& part) {
    return part.kind == Expression::Kind::Variable && iequals(part.text, name);
  });
}

ResultSet read_all(Context& context, const Relation& relation) {
  ResultSet set{relation.result_columns()};
  for_each_row(context, relation.sql(), set.columns, false, [&](Row& row) {
    set.rows.push_back(row);
    return true;
  });
  return set;
}

std::int64_t for_each_row(Context& context, const std::string& sql,
                          const std::vector<ResultColumn>& columns, bool snapshot,
                          const std::function<bool(Row&)>& take) {
  sqlite::Statement query(
      context.connection,
      snapshot ? cat("WITH snapshot AS MATERIALIZED (", sql, ") SELECT * FROM snapshot") : sql);
  std::int64_t count = 0;
  Row row;
  for (bool wanted = true; wanted && query.step(); wanted = take(row), ++count)
    read_row(query, columns, row);
  return count;
}

std::int64_t run_select(Binder& binder, const ast::Query& query, Results& results) {
  if (query.into) return select_into(binder, query);
  if (!query.items.empty() && !query.items[0].variable.empty())
    return assign_variables(binder, query);
  Relation relation = limited(binder, bind_query(binder, query));
  const std::vector<ResultColumn> columns = relation.result_columns();
  std::int64_t count = 0;
  if (query.rendering && !query.rendering->typed) {
    results.begin(columns);
    count = send_in_pieces(binder, relation, results);
  } else {
    cut_long_values(binder, relation);
    sqlite::Statement rows(binder.context.connection, relation.sql());
    results.begin(columns);
    for (bool wanted = true; wanted && rows.step(); ++count)
      wanted = results.stored_row(rows, columns);
  }
  results.end();
  return count;
}

}  // namespace weir::tsql
