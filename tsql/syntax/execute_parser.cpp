#include <algorithm>

#include "core/text.hpp"
#include "tsql/error.hpp"
#include "tsql/syntax/cursor.hpp"

// EXEC, and the parameters that it passes values to.
namespace weir::tsql {
namespace {

using ast::Expression;

Expression parse_argument_value(Cursor& cursor) {
  const std::size_t offset = cursor.peek().start;
  if (cursor.at_name() && !cursor.at("(", 1)) {
    return {.offset = offset, .literal = {text_type(true, 128), cursor.identifier()}};
  }
  if (cursor.at_table_variable())
    return {.kind = Expression::Kind::Variable,
            .offset = offset,
            .text = cursor.take().text,
            .flag = true};
  return parse_value_or_default(cursor);
}

void parse_execute_options(Cursor& cursor, ast::Execute& call) {
  if (!cursor.at_any("RECOMPILE RESULT", 1) || !cursor.accept("WITH")) return;
  do {
    if (cursor.accept("RECOMPILE") || cursor.accept("RESULT SETS UNDEFINED") ||
        cursor.accept("RESULT SETS NONE"))
      continue;
    cursor.expect("RESULT SETS (");
    do {
      if (cursor.at("AS")) refuse("WITH RESULT SETS (AS …)");
      auto& columns = call.result_sets.emplace_back();
      for (const ast::ColumnDefinition& column : parse_table_body(cursor, {}).columns)
        columns.push_back({column.name, column.type});
    } while (cursor.accept(","));
    cursor.expect(")");
  } while (cursor.accept(","));
}

}  // namespace

ast::Execute parse_execute(Cursor& cursor) {
  ast::Execute call;
  cursor.accept_any("EXEC EXECUTE");
  if (cursor.accept("(")) {
    call.name_or_text = parse_value_list(cursor)[0];
    call.is_text = true;
    cursor.expect(")");
    if (cursor.at_any("AT AS")) {
      cursor.postpone("EXEC (…) " + upper(cursor.peek().text));
      cursor.skip_statement();
    }
    parse_execute_options(cursor, call);
    return call;
  }
  if (cursor.at_variable() && cursor.at("=", 1)) {
    call.result_variable = cursor.variable();
    cursor.take();
  }
  if (cursor.at_variable()) {
    call.name_or_text =
        Expression{Expression::Kind::Variable, cursor.peek().start, cursor.variable()};
  } else {
    call.procedure = cursor.name();
  }
  for (bool more = at_value(cursor) && !cursor.at("("); more; more = cursor.accept(",")) {
    ast::Argument argument;
    if (cursor.at_variable() && cursor.at("=", 1)) {
      argument.parameter = cursor.take().text;
      cursor.take();
    }
    argument.value = parse_argument_value(cursor);
    argument.output = !cursor.accept_any("OUT OUTPUT").empty();
    if (argument.output &&
        (argument.value.kind != Expression::Kind::Variable || argument.value.flag)) {
      raise(179, "Cannot use the OUTPUT option when passing a constant to a stored procedure.");
    }
    call.arguments.push_back(std::move(argument));
  }
  parse_execute_options(cursor, call);
  return call;
}

void parse_parameters(Cursor& cursor) {
  for (bool more = cursor.at_variable(); more; more = cursor.accept(",")) {
    if (!cursor.at_variable()) cursor.unexpected();
    ast::Variable parameter{cursor.take().text};
    cursor.accept("AS");
    if (cursor.at("CURSOR")) refuse("cursor parameters");
    parameter.table = cursor.table_type();
    if (parameter.table) {
      cursor.expect("READONLY");
      parameter.table->name.object = cursor.table_variables.emplace_back(parameter.name);
    } else {
      parameter.type = cursor.type(1);
    }
    if (!cursor.accept("NOT NULL")) cursor.accept("NULL");
    if (cursor.accept("=")) parameter.default_value = parse_argument_value(cursor);
    parameter.output = !cursor.accept_any("OUT OUTPUT").empty();
    cursor.batch.parameters.push_back(std::move(parameter));
  }
}

}  // namespace weir::tsql
