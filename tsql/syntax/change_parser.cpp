#include "core/override.hpp"
#include "core/text.hpp"
#include "tsql/error.hpp"
#include "tsql/syntax/cursor.hpp"

namespace weir::tsql {
namespace {

using ast::Action;
using ast::Change;

void parse_output(Cursor& cursor, Change& change) {
  while (cursor.accept("OUTPUT")) {
    ast::Output& output = change.outputs.emplace_back(parse_select_items(cursor));
    if (!cursor.accept("INTO")) return;
    output.into = parse_target(cursor, false).name;
    if (cursor.at("(") && cursor.at_name(1)) output.columns = cursor.column_list();
  }
}

void parse_column_assignment(Cursor& cursor, Action& action) {
  const std::size_t offset = cursor.peek().start;
  const ast::Name name = cursor.name();
  if (cursor.at("(") && !name.schema.empty()) {
    const ast::Expression column{
        .kind = ast::Expression::Kind::Column, .offset = offset, .text = name.schema, .flag = true};
    action.columns.push_back(name.schema);
    action.values.push_back(parse_method(cursor, column, name.object));
    return;
  }
  action.columns.push_back(name.object);
  action.values.push_back(parse_assigned(cursor, {.kind = ast::Expression::Kind::Column,
                                                  .offset = offset,
                                                  .text = name.object,
                                                  .qualifier = {"", name.database, name.schema},
                                                  .flag = true}));
}

Action parse_set(Cursor& cursor) {
  Action action{Action::Kind::Update};
  cursor.expect("SET");
  do {
    if (!cursor.at_variable()) {
      parse_column_assignment(cursor, action);
      continue;
    }
    const ast::Expression variable{ast::Expression::Kind::Variable, cursor.peek().start,
                                   cursor.variable()};
    const bool and_column = cursor.at_name(1) && cursor.at_any("= += -=", 2) && cursor.accept("=");
    if (and_column) parse_column_assignment(cursor, action);
    action.variables.push_back(
        {.value = and_column ? action.values.back() : parse_assigned(cursor, variable),
         .alias = and_column ? action.columns.back() : "",
         .variable = variable.text});
  } while (cursor.accept(","));
  return action;
}

Action parse_insert_columns(Cursor& cursor) {
  Action action{Action::Kind::Insert};
  if (!cursor.at("(") || !cursor.at_name(1)) return action;
  cursor.take();
  do {
    action.columns.push_back(cursor.name().object);
  } while (cursor.accept(","));
  cursor.expect(")");
  return action;
}

void parse_insert(Cursor& cursor, Change& change) {
  Action& action = change.actions.emplace_back(parse_insert_columns(cursor));
  parse_output(cursor, change);
  if (cursor.accept("DEFAULT VALUES")) {
    action.default_values = true;
  } else if (cursor.at_any("EXEC EXECUTE")) {
    change.execute = parse_execute(cursor);
  } else {
    const Override inserting(cursor.inserting, &change);
    change.rows = std::make_shared<ast::Query>(cursor.accept("VALUES") ? parse_values(cursor)
                                                                       : parse_query(cursor));
  }
}

Action parse_when(Cursor& cursor) {
  Action::When when = Action::When::Matched;
  if (cursor.accept("NOT MATCHED BY SOURCE")) {
    when = Action::When::NotMatchedBySource;
  } else if (cursor.accept("NOT MATCHED BY TARGET") || cursor.accept("NOT MATCHED")) {
    when = Action::When::NotMatchedByTarget;
  } else {
    cursor.expect("MATCHED");
  }
  std::optional<ast::Expression> condition;
  if (cursor.accept("AND")) condition = parse_condition(cursor);
  cursor.expect("THEN");
  Action action{Action::Kind::Delete};
  if (when == Action::When::NotMatchedByTarget) {
    cursor.expect("INSERT");
    action = parse_insert_columns(cursor);
    action.default_values = cursor.accept("DEFAULT");
    cursor.expect("VALUES");
    if (!action.default_values) {
      auto rows = parse_values(cursor).rows;
      if (rows.size() > 1) cursor.unexpected();
      action.values = std::move(rows[0]);
    }
  } else if (!cursor.accept("DELETE")) {
    cursor.expect("UPDATE");
    action = parse_set(cursor);
  }
  action.when = when;
  action.condition = std::move(condition);
  return action;
}

void parse_merge(Cursor& cursor, Change& change) {
  cursor.expect("USING");
  change.from = parse_from(cursor);
  cursor.expect("ON");
  change.where = parse_condition(cursor);
  do {
    cursor.expect("WHEN");
    change.actions.push_back(parse_when(cursor));
  } while (cursor.at("WHEN"));
  parse_output(cursor, change);
  if (!cursor.at_any("; OPTION )"))
    raise(10713, "A MERGE statement must be terminated by a semi-colon (;).");
}

}  // namespace

Change parse_change(Cursor& cursor) {
  const std::string verb = cursor.accept_any("INSERT UPDATE DELETE MERGE");
  if (verb.empty()) cursor.unexpected();
  Change change{.merge = verb == "MERGE"};
  if (cursor.accept("TOP (")) {
    change.top = parse_value(cursor);
    cursor.expect(")");
    change.top_percent = cursor.accept("PERCENT");
  }
  if (verb != "UPDATE") cursor.accept(verb == "DELETE" ? "FROM" : "INTO");
  change.target = parse_target(cursor, change.merge);
  if (verb == "INSERT") {
    parse_insert(cursor, change);
  } else if (change.merge) {
    parse_merge(cursor, change);
  } else {
    change.actions.push_back(verb == "UPDATE" ? parse_set(cursor) : Action{Action::Kind::Delete});
    parse_output(cursor, change);
    if (cursor.accept("FROM")) change.from = parse_from(cursor);
    if (cursor.accept("WHERE CURRENT OF")) {
      if (cursor.at_name(1)) cursor.accept("GLOBAL");
      change.current_of = cursor.take().text;
    }
    if (cursor.accept("WHERE")) change.where = parse_condition(cursor);
  }
  return change;
}

}  // namespace weir::tsql
