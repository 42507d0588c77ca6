#include "core/text.hpp"
#include "tsql/error.hpp"
#include "tsql/syntax/cursor.hpp"

namespace weir::tsql {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

Expression word_literal(std::size_t offset, std::string word) {
  return {.offset = offset, .literal = {text_type(false), std::move(word)}};
}

std::string parse_frame_bound(Cursor& cursor) {
  if (cursor.accept("CURRENT ROW")) return "CURRENT ROW";
  const std::string reach = cursor.accept("UNBOUNDED") ? "UNBOUNDED" : cat(cursor.integer());
  if (!cursor.at_any("PRECEDING FOLLOWING")) cursor.unexpected();
  return cat(reach, " ", upper(cursor.take().text));
}

std::shared_ptr<const ast::Window> shared_window(Cursor& cursor) {
  return std::make_shared<ast::Window>(parse_window(cursor));
}

void parse_cast(Cursor& cursor, Expression& cast) {
  constexpr int default_length = 30;
  cast.kind = Kind::Cast;
  cast.flag = cast.text.starts_with("TRY_");
  if (cast.text.ends_with("CAST")) {
    cast.arguments.push_back(parse_value(cursor));
    cursor.expect("AS");
    cast.literal.type = cursor.type(default_length);
    return;
  }
  cast.literal.type = cursor.type(default_length);
  cursor.expect(",");
  cast.arguments.push_back(parse_value(cursor));
  if (cursor.accept(",")) cast.arguments.push_back(parse_value(cursor));
}

// The type goes in as a NULL of that type.
Expression parse_type_argument(Cursor& cursor) {
  return {.offset = cursor.peek().start, .literal = {cursor.type(1), {}}};
}

void parse_trim(Cursor& cursor, Expression& call) {
  const std::string side = cursor.at_text(1) || cursor.at_variable(1) || cursor.at("FROM", 1)
                               ? cursor.accept_any("LEADING TRAILING BOTH")
                               : "";
  if (side == "LEADING" || side == "TRAILING") call.text = side == "LEADING" ? "LTRIM" : "RTRIM";
  if (!cursor.at("FROM")) call.arguments.push_back(parse_value(cursor));
  if (cursor.accept("FROM")) call.arguments.insert(call.arguments.begin(), parse_value(cursor));
}

// Keys and values in turn, after a word for what becomes of NULLs.
void parse_json_constructor(Cursor& cursor, Expression& call) {
  const bool object = call.text.starts_with("JSON_OBJECT");
  for (bool more = !cursor.at(")") && !cursor.at("ON NULL", 1); more; more = cursor.accept(",")) {
    call.arguments.push_back(parse_value(cursor));
    if (!object) continue;
    cursor.expect(":");
    call.arguments.push_back(parse_value(cursor));
  }
  if (call.text == "JSON_ARRAYAGG" && cursor.accept("ORDER BY"))
    call.within_group =
        std::make_shared<ast::Window>(ast::Window{.order = parse_orderings(cursor)});
  const bool keeps = cursor.accept("NULL ON NULL") || (!cursor.accept("ABSENT ON NULL") && object);
  call.arguments.insert(call.arguments.begin(),
                        word_literal(call.offset, keeps ? "NULL" : "ABSENT"));
}

void parse_plain_arguments(Cursor& cursor, Expression& call) {
  if (cursor.accept("*")) {
    if (call.text.ends_with("CHECKSUM")) return call.arguments.push_back({Kind::Star, call.offset});
    if (!is_one_of(call.text, "COUNT COUNT_BIG")) cursor.postpone(call.text + "(*)");
    call.arguments.push_back(
        {.offset = call.offset, .literal = {Type::of(TypeId::Int), std::int64_t{1}}});
    return;
  }
  if (is_one_of(call.text,
                "DATEADD DATEDIFF DATEDIFF_BIG DATEPART DATENAME DATETRUNC DATE_BUCKET")) {
    call.arguments.push_back(word_literal(call.offset, cursor.identifier()));
    cursor.expect(",");
  }
  call.flag = cursor.accept_any("ALL DISTINCT") == "DISTINCT";
  call.arguments.append_range(parse_value_list(cursor));
}

}  // namespace

ast::Window parse_window(Cursor& cursor) {
  if (cursor.at_name()) return {.base = cursor.identifier()};
  ast::Window window;
  cursor.expect("(");
  if (cursor.at_name() && !cursor.at_any("PARTITION ROWS RANGE")) window.base = cursor.identifier();
  if (cursor.accept("PARTITION BY")) window.partition = parse_value_list(cursor);
  if (cursor.accept("ORDER BY")) window.order = parse_orderings(cursor);

  if (const std::string unit = cursor.accept_any("ROWS RANGE"); !unit.empty()) {
    const bool between = cursor.accept("BETWEEN");
    const std::string first = parse_frame_bound(cursor);
    if (between) cursor.expect("AND");
    window.frame =
        cat(unit, " BETWEEN ", first, " AND ", between ? parse_frame_bound(cursor) : "CURRENT ROW");
    if (unit == "RANGE" && window.frame.find_first_of("0123456789") != std::string::npos)
      raise(4194,
            "RANGE is only supported with UNBOUNDED and CURRENT ROW window frame delimiters.");
  }
  cursor.expect(")");
  return window;
}

Expression parse_method(Cursor& cursor, Expression target, std::string name) {
  Expression call{Kind::Method, target.offset, std::move(name)};
  call.arguments.push_back(std::move(target));
  if (cursor.at("(")) call.arguments.append_range(parse_arguments(cursor));

  const bool takes_xquery =
      is_one_of(call.text, "value query exist nodes modify") && call.arguments.size() > 1;
  if (auto* xquery =
          takes_xquery ? std::get_if<std::string>(&call.arguments[1].literal.value) : nullptr)
    xquery->insert(0, cursor.xml_namespaces);
  return call;
}

Expression parse_call(Cursor& cursor) {
  const Token& name = cursor.take();
  Expression call{Kind::Call, name.start, upper(name.text)};
  cursor.expect("(");
  if (is_one_of(call.text, "CAST TRY_CAST CONVERT TRY_CONVERT")) {
    parse_cast(cursor, call);
  } else if (call.text == "IIF") {
    call.kind = Kind::Case;
    call.arguments.push_back(parse_condition(cursor));
    for (int i = 0; i < 2; ++i) {
      cursor.expect(",");
      call.arguments.push_back(parse_value(cursor));
    }
  } else if (is_one_of(call.text, "PARSE TRY_PARSE")) {
    call.arguments.push_back(parse_value(cursor));
    cursor.expect("AS");
    call.arguments.push_back(parse_type_argument(cursor));
    if (cursor.accept("USING")) call.arguments.push_back(parse_value(cursor));
  } else if (call.text == "IDENTITY") {
    call.arguments.push_back(parse_type_argument(cursor));
    if (cursor.accept(",")) call.arguments.append_range(parse_value_list(cursor));
  } else if (call.text == "TRIM") {
    parse_trim(cursor, call);
  } else if (is_one_of(call.text, "JSON_OBJECT JSON_ARRAY JSON_OBJECTAGG JSON_ARRAYAGG")) {
    parse_json_constructor(cursor, call);
  } else if (call.text == "ISJSON") {
    call.arguments.push_back(parse_value(cursor));
    if (cursor.accept(","))
      call.arguments.push_back(word_literal(call.offset, upper(cursor.identifier())));
  } else if (!cursor.at(")")) {
    parse_plain_arguments(cursor, call);
  }
  cursor.expect(")");
  if (cursor.accept("WITHIN GROUP")) call.within_group = shared_window(cursor);
  cursor.accept("RESPECT NULLS");
  call.ignores_nulls = cursor.accept("IGNORE NULLS");
  if (cursor.accept("OVER")) call.over = shared_window(cursor);
  if (call.kind == Kind::Call)
    cursor.batch.uses.push_back({call.offset, {.object = call.text}, true});
  return call;
}

std::vector<Expression> parse_arguments(Cursor& cursor) {
  std::vector<Expression> arguments;
  cursor.expect("(");
  for (bool more = !cursor.at(")"); more; more = cursor.accept(",")) {
    if (cursor.at_table_variable()) {
      arguments.push_back({.kind = Kind::Variable,
                           .offset = cursor.peek().start,
                           .text = cursor.take().text,
                           .flag = true});
    } else {
      arguments.push_back(parse_value_or_default(cursor));
    }
  }
  cursor.expect(")");
  return arguments;
}

}  // namespace weir::tsql
