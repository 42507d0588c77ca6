#include <algorithm>
#include <limits>

#include "core/encoding.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"
#include "tsql/error.hpp"
#include "tsql/syntax/cursor.hpp"
#include "tsql/values/convert.hpp"

namespace weir::tsql {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

template <class... Arguments>
Expression node(Kind kind, std::size_t offset, std::string text, Arguments... arguments) {
  Expression made{kind, offset, std::move(text)};
  (made.arguments.push_back(std::move(arguments)), ...);
  return made;
}

Expression literal(std::size_t offset, Type type, Datum value) {
  return {.offset = offset, .literal = {type, std::move(value)}};
}

Expression negated_if(bool negate, Expression condition) {
  const std::size_t offset = condition.offset;
  return negate ? node(Kind::Not, offset, "", std::move(condition)) : std::move(condition);
}

Expression number_literal(const Token& token) {
  if (token.text.starts_with('$')) {
    const Type money = Type::of(TypeId::Money);
    return literal(token.start, money, convert(token.text, text_type(false), money));
  }
  if (token.text.find_first_of("eE") != token.text.npos) {
    const auto number = parse_double(token.text);
    if (!number) raise(168, cat("The floating point value '", token.text, "' is out of range."));
    return literal(token.start, Type::of(TypeId::Float), *number);
  }
  const auto integer = parse_integer(token.text);
  if (integer && *integer <= std::numeric_limits<std::int32_t>::max()) {
    return literal(token.start, Type::of(TypeId::Int), *integer);
  }
  const auto number = Decimal::parse(token.text);
  if (!number) {
    raise(1007, cat("The number '", token.text,
                    "' is out of the range for numeric representation (maximum precision 38)."));
  }
  return literal(token.start,
                 decimal_type(std::max(number->digits(), number->scale), number->scale),
                 number->units);
}

Expression quoted_literal(const Token& token) {
  if (token.kind == Token::Kind::Bytes) {
    std::string bytes = from_hex((token.text.size() % 2 == 0 ? "" : "0") + token.text).value();
    const Type type{TypeId::VarBinary, text_type(false, std::ssize(bytes)).size};
    return literal(token.start, type, std::move(bytes));
  }
  const auto length = static_cast<std::int64_t>(utf16_length(token.text));
  return literal(token.start, text_type(token.kind == Token::Kind::UnicodeText, length),
                 token.text);
}

class ExpressionParser {
public:
  explicit ExpressionParser(Cursor& cursor) : cursor_(cursor) {}

  Expression value() { return checked_value(sum()); }
  Expression condition() { return checked_condition(chain(Kind::Or)); }

private:
  Expression checked_value(Expression expression) const {
    if (expression.is_condition()) cursor_.unexpected();
    return expression;
  }

  Expression checked_condition(Expression expression) const {
    if (expression.is_condition()) return expression;
    if (cursor_.peek().kind == Token::Kind::Unclosed) cursor_.unexpected();
    raise(4145, cat("An expression of non-boolean type specified in a context where a condition is "
                    "expected, near '",
                    cursor_.peek().text, "'."));
  }

  // A run of OR, or of AND, as one node.
  Expression chain(Kind kind) {
    const std::string_view word = kind == Kind::Or ? "OR" : "AND";
    const auto operand = [&] { return kind == Kind::Or ? chain(Kind::And) : negation(); };
    Expression first = operand();
    if (!cursor_.at(word)) return first;
    Expression all{kind, first.offset};
    all.arguments.push_back(checked_condition(std::move(first)));
    while (cursor_.accept(word)) all.arguments.push_back(checked_condition(operand()));
    return all;
  }

  Expression negation() {
    if (!cursor_.accept("NOT")) return predicate();
    const Cursor::Nesting nesting(cursor_);
    return negated_if(true, checked_condition(negation()));
  }

  Expression predicate() {
    const std::size_t start = cursor_.peek().start;
    if (cursor_.accept("EXISTS"))
      return {.kind = Kind::Exists, .offset = start, .query = parse_subquery(cursor_)};
    if (cursor_.accept("UPDATE (")) {
      Expression updated{Kind::Updated, start, cursor_.identifier()};
      cursor_.expect(")");
      return updated;
    }
    if (cursor_.at("CONTAINS (") || cursor_.at("FREETEXT (")) {
      cursor_.postpone("full-text search");
      cursor_.take();
      cursor_.skip_brackets();
      return {Kind::And};
    }
    Expression left = sum();
    if (left.is_condition()) return left;
    const std::size_t offset = cursor_.peek().start;
    if (const std::string symbol = cursor_.accept_any("= <> != < > <= >= !< !>"); !symbol.empty()) {
      const std::string plain = symbol == "!="   ? "<>"
                                : symbol == "!<" ? ">="
                                : symbol == "!>" ? "<="
                                                 : symbol;
      return comparison(offset, plain, std::move(left));
    }
    if (cursor_.accept("IS")) {
      const bool negate = cursor_.accept("NOT");
      if (cursor_.accept("DISTINCT FROM")) {
        return node(Kind::Comparison, offset, negate ? "IS" : "IS NOT", std::move(left), value());
      }
      cursor_.expect("NULL");
      return negated_if(negate, node(Kind::IsNull, offset, "", std::move(left)));
    }
    const bool negate =
        cursor_.at("NOT") && cursor_.at_any("BETWEEN IN LIKE", 1) && cursor_.accept("NOT");
    return cursor_.at_any("BETWEEN IN LIKE") ? negated_if(negate, membership(std::move(left)))
                                             : left;
  }

  // With ANSI_NULLS off, a test of equality treats NULL as a value, unless it is between columns.
  Expression noting_nulls(Expression test) {
    const bool is_affected =
        test.query || std::ranges::any_of(test.arguments, [](const Expression& side) {
          return side.kind == Kind::Variable ||
                 (side.kind == Kind::Literal && side.literal.type.is_null());
        });
    const bool is_equality = test.kind == Kind::In || is_one_of(test.text, "= <>");
    if (is_affected && is_equality && !cursor_.batch.null_comparison)
      cursor_.batch.null_comparison = test.offset;
    return test;
  }

  Expression comparison(std::size_t offset, const std::string& symbol, Expression left) {
    if (const std::string word = cursor_.accept_any("ALL ANY SOME"); !word.empty()) {
      Expression test = node(Kind::Quantified, offset, symbol, std::move(left));
      test.flag = word == "ALL";
      test.query = parse_subquery(cursor_);
      return noting_nulls(std::move(test));
    }
    return noting_nulls(node(Kind::Comparison, offset, symbol, std::move(left), value()));
  }

  Expression membership(Expression left) {
    const std::size_t offset = cursor_.peek().start;
    if (cursor_.accept("BETWEEN")) {
      Expression low = node(Kind::Comparison, offset, ">=", left, value());
      cursor_.expect("AND");
      return node(Kind::And, offset, "", std::move(low),
                  node(Kind::Comparison, offset, "<=", std::move(left), value()));
    }
    if (cursor_.accept("LIKE")) {
      Expression like = node(Kind::Like, offset, "", std::move(left), value());
      if (cursor_.accept("ESCAPE")) like.arguments.push_back(value());
      return like;
    }
    cursor_.expect("IN");
    Expression in = node(Kind::In, offset, "", std::move(left));
    if (cursor_.at("( SELECT")) {
      in.query = parse_subquery(cursor_);
      return noting_nulls(std::move(in));
    }
    cursor_.expect("(");
    in.arguments.append_range(parse_value_list(cursor_));
    cursor_.expect(")");
    if (in.arguments.size() == 2 && in.arguments[1].kind == Kind::Subquery) {
      in.query = in.arguments[1].query;  // Only in more brackets than it needs.
      in.arguments.pop_back();
    }
    return noting_nulls(std::move(in));
  }

  Expression binary(std::string_view symbols, Expression (ExpressionParser::*operand)()) {
    Cursor::Nesting nesting(cursor_, 0);
    Expression left = (this->*operand)();
    while (cursor_.at_any(symbols) && !left.is_condition()) {
      nesting.add();
      const Token& symbol = cursor_.take();
      left = node(Kind::Operator, symbol.start, symbol.text, std::move(left),
                  checked_value((this->*operand)()));
    }
    return left;
  }

  Expression sum() { return binary("+ - & | ^ || << >>", &ExpressionParser::product); }
  Expression product() { return binary("* / %", &ExpressionParser::unary); }

  Expression unary() {
    const Cursor::Nesting nesting(cursor_);
    if (cursor_.at_any("+ - ~")) {
      const Token& symbol = cursor_.take();
      Expression operand = checked_value(unary());
      return symbol.text == "+"
                 ? operand
                 : node(Kind::Operator, symbol.start, symbol.text, std::move(operand));
    }
    Expression operand = primary();
    for (Cursor::Nesting calls(cursor_, 0); cursor_.at_name(1) && cursor_.accept("."); calls.add())
      operand = parse_method(cursor_, std::move(operand), cursor_.identifier());
    const std::size_t offset = cursor_.peek().start;
    if (cursor_.accept("COLLATE"))
      operand = node(Kind::Collate, offset, cursor_.identifier(), std::move(operand));
    for (Cursor::Nesting zones(cursor_, 0); cursor_.accept("AT TIME ZONE"); zones.add()) {
      operand =
          node(Kind::Call, offset, "AT TIME ZONE", std::move(operand), checked_value(primary()));
    }
    return operand;
  }

  // Such as geography::Point(…).
  Expression static_method() {
    Expression call{Kind::Method, cursor_.peek().start};
    call.qualifier.object = cursor_.identifier();
    cursor_.expect("::");
    call.text = cursor_.identifier();
    call.arguments = parse_arguments(cursor_);
    return call;
  }

  // {d '2030-01-31'}, {ts '…'} or {fn NAME(…)}.
  Expression odbc_escape(std::size_t offset) {
    const std::string kind = cursor_.accept_any("D TS");
    if (kind.empty()) cursor_.postpone(cat("the ODBC escape {", cursor_.take().text, " …}"));
    Expression cast = node(Kind::Cast, offset, "", value());
    cast.literal.type = Type::of(TypeId::DateTime);
    cursor_.expect("}");
    return cast;
  }

  Expression next_value(std::size_t offset) {
    cursor_.draws_from_sequence = true;
    Expression next{.kind = Kind::NextValue, .offset = offset, .qualifier = cursor_.name()};
    if (cursor_.accept("OVER")) next.over = std::make_shared<ast::Window>(parse_window(cursor_));
    return next;
  }

  Expression primary() {
    const Token& token = cursor_.peek();
    switch (token.kind) {
      case Token::Kind::Number: return number_literal(cursor_.take());
      case Token::Kind::Text:
      case Token::Kind::UnicodeText:
      case Token::Kind::Bytes: return quoted_literal(cursor_.take());
      case Token::Kind::Variable:
        if (!token.text.starts_with("@@"))
          return node(Kind::Variable, token.start, cursor_.variable());
        cursor_.batch.uses.push_back({token.start, {.object = upper(token.text)}, true});
        return node(Kind::Call, token.start, upper(cursor_.take().text));
      default: break;
    }
    if (cursor_.at("( SELECT"))
      return {.kind = Kind::Subquery, .offset = token.start, .query = parse_subquery(cursor_)};
    if (cursor_.accept("(")) {
      Expression inner = chain(Kind::Or);
      cursor_.expect(")");
      return inner;
    }
    if (cursor_.accept("NULL")) return {.offset = token.start};
    if (cursor_.accept("CASE")) return case_expression(token.start);
    if (cursor_.accept("NEXT VALUE FOR")) return next_value(token.start);
    if (cursor_.accept("{")) return odbc_escape(token.start);
    if (cursor_.at_name() && cursor_.at("::", 1)) return static_method();
    if (cursor_.at_any(
            "CURRENT_TIMESTAMP CURRENT_DATE CURRENT_USER SESSION_USER SYSTEM_USER USER")) {
      return node(Kind::Call, token.start, upper(cursor_.take().text));
    }
    const bool callable = cursor_.at_name() ||
                          cursor_.at_any("COALESCE CONVERT TRY_CONVERT NULLIF LEFT RIGHT IDENTITY");
    return callable && cursor_.at("(", 1) ? parse_call(cursor_) : column();
  }

  Expression column() {
    Expression reference{Kind::Column, cursor_.peek().start};
    reference.text = cursor_.identifier();
    while (reference.qualifier.database.empty() && cursor_.accept(".")) {
      ast::Name& table = reference.qualifier;
      table = {table.schema, table.object, std::move(reference.text)};
      reference.text = cursor_.identifier();
    }
    if (!cursor_.at("(") || cursor_.at("( SELECT")) return reference;
    const ast::Name& owner = reference.qualifier;
    if (iequals(owner.object, "sys")) {
      cursor_.batch.uses.push_back({reference.offset, {.object = upper(reference.text)}, true});
      return {Kind::Call, reference.offset, upper(reference.text), parse_arguments(cursor_)};
    }
    // Any other method looks like a function here, and the binder tells them apart.
    if (reference.text == lower(reference.text) && is_one_of(reference.text, "value query exist")) {
      const Expression target{.kind = Kind::Column,
                              .offset = reference.offset,
                              .text = owner.object,
                              .qualifier = {"", owner.database, owner.schema}};
      return parse_method(cursor_, target, reference.text);
    }
    return {.kind = Kind::Function,
            .offset = reference.offset,
            .arguments = parse_arguments(cursor_),
            .qualifier = {owner.schema, owner.object, reference.text}};
  }

  static std::size_t size_of(const Expression& tree) {
    std::size_t size = 1;
    for (const Expression& part : tree.arguments) size += size_of(part);
    return size;
  }

  Expression case_expression(std::size_t offset) {
    Expression result{Kind::Case, offset};
    std::optional<Expression> subject;
    if (!cursor_.at("WHEN")) subject = value();
    // The subject is copied for each WHEN, so a CASE that is another's subject multiplies.
    const std::size_t size = subject ? size_of(*subject) : 0;
    do {
      if (size > 100 && size * result.arguments.size() > 200'000) raise_too_complex();
      cursor_.expect("WHEN");
      result.arguments.push_back(
          subject ? noting_nulls(node(Kind::Comparison, offset, "=", *subject, value()))
                  : condition());
      cursor_.expect("THEN");
      result.arguments.push_back(value());
    } while (cursor_.at("WHEN"));
    result.arguments.push_back(cursor_.accept("ELSE") ? value() : Expression{.offset = offset});
    cursor_.expect("END");
    return result;
  }

  Cursor& cursor_;
};

}  // namespace

Expression parse_value(Cursor& cursor) { return ExpressionParser(cursor).value(); }

std::vector<Expression> parse_value_list(Cursor& cursor) {
  std::vector<Expression> values;
  do {
    values.push_back(parse_value(cursor));
  } while (cursor.accept(","));
  return values;
}

Expression parse_value_or_default(Cursor& cursor) {
  return cursor.at("DEFAULT") ? Expression{Kind::Default, cursor.take().start}
                              : parse_value(cursor);
}

Expression parse_condition(Cursor& cursor) { return ExpressionParser(cursor).condition(); }

Expression parse_assigned(Cursor& cursor, Expression target) {
  if (cursor.accept("="))
    return target.kind == Kind::Column ? parse_value_or_default(cursor) : parse_value(cursor);
  if (!cursor.at_any("+= -= *= /= %= &= |= ^= ||=")) cursor.unexpected();
  const Token& symbol = cursor.take();
  return node(Kind::Operator, symbol.start, symbol.text.substr(0, symbol.text.size() - 1),
              std::move(target), parse_value(cursor));
}

std::vector<ast::Ordering> parse_orderings(Cursor& cursor) {
  std::vector<ast::Ordering> orderings;
  do {
    orderings.push_back({parse_value(cursor), cursor.accept_any("ASC DESC") == "DESC"});
  } while (cursor.accept(","));
  return orderings;
}

}  // namespace weir::tsql
