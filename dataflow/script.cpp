#include "dataflow/script.hpp"

#include <algorithm>
#include <charconv>

#include "core/encoding.hpp"
#include "core/override.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"

namespace weir::dataflow {
namespace {

using Kind = Syntax::Kind;

bool in_word(char c) { return is_letter(c) || is_digit(c) || c == '_' || !is_ascii(c); }

// Nothing is reserved, so it reads characters and not tokens.
class Parser {
public:
  explicit Parser(std::string_view text) : text_(text) {}

  template <class Parse>
  auto whole(Parse parse) {
    try {
      auto parsed = (this->*parse)();
      if (peek() != 0) fail("the end");
      return parsed;
    } catch (Error& error) {
      locate(error, text_, at_);
      throw;
    }
  }

  Script script() {
    Script parsed;
    const std::size_t start = at_;
    if (accept_word("parameters") && accept("{")) {
      for (bool more = peek() != '}'; more; more = accept(","))
        parsed.parameters.push_back(argument());
      expect("}");
    } else {
      at_ = start;
    }
    while (peek() != 0) parsed.steps.push_back(step());
    return parsed;
  }

  Syntax expression() {
    Syntax value = binary(0);
    if (!accept("?")) return value;
    return {Kind::Typed, value.offset, "", {value}, type()};
  }

  std::vector<UserFunction> library() {
    std::vector<UserFunction> functions;
    while (peek() != 0) {
      UserFunction& function = functions.emplace_back(name());
      expect("(");
      for (bool more = peek() != ')'; more; more = accept(","))
        function.parameters.push_back(type_or_family());
      expect(")");
      if (!accept_word("as")) fail("'as' and a type");
      function.result = type_or_family();
      expect("=");
      function.body = expression();
      accept(",");
    }
    return functions;
  }

private:
  Type type_or_family() {
    for (const char* family : {"any", "number", "integral", "fractional"}) {
      if (!accept_word(family)) continue;
      while (accept("[]")) {
      }
      return {};
    }
    return type();
  }

  char peek() {
    while (at_ < text_.size()) {
      if (is_space(text_[at_])) {
        ++at_;
      } else if (rest().starts_with("//")) {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (rest().starts_with("/*") && rest().contains("*/")) {
        at_ = text_.find("*/", at_) + 2;
      } else {
        return text_[at_];
      }
    }
    return 0;
  }

  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }
  bool at(std::string_view symbol) { return peek() != 0 && rest().starts_with(symbol); }

  bool accept(std::string_view symbol) {
    if (!at(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  bool accept_word(std::string_view wanted) {
    return at(wanted) && (rest().size() == wanted.size() || !in_word(rest()[wanted.size()])) &&
           accept(wanted);
  }

  void expect(std::string_view symbol) {
    if (!accept(symbol)) fail(cat("'", symbol, "'"));
  }

  [[noreturn]] static void fail(std::string_view wanted) {
    invalid(cat("The script has a syntax error: ", wanted, " was expected here."));
  }

  std::string word() {
    if (!in_word(peek())) fail("a name");
    const std::size_t start = at_;
    while (at_ < text_.size() && in_word(text_[at_])) ++at_;
    return std::string(text_.substr(start, at_ - start));
  }

  std::string until(char close) {
    const std::size_t end = text_.find(close, at_);
    if (end == text_.npos) fail(cat("a closing ", close));
    std::string inside(text_.substr(at_, end - at_));
    at_ = end + 1;
    return inside;
  }

  std::string name() { return accept("{") ? until('}') : word(); }

  Step step() {
    Step parsed;
    for (peek(), parsed.call.offset = at_, parsed.call.text = word(); !accept("(");
         parsed.call.offset = at_, parsed.call.text = word()) {
      parsed.inputs.push_back(accept("@") ? cat(parsed.call.text, "@", word()) : parsed.call.text);
      accept(",");
      peek();
    }
    parsed.call.kind = Kind::Call;
    parsed.call.items = arguments();
    parsed.end = at_;
    expect("~>");
    parsed.name = word();
    if (!accept("@(")) return parsed;
    for (bool more = peek() != ')'; more; more = accept(",")) parsed.branches.push_back(word());
    expect(")");
    return parsed;
  }

  // After the opening bracket.
  std::vector<Syntax> arguments() {
    std::vector<Syntax> items;
    for (bool more = true; more && peek() != ')'; more = accept(",")) items.push_back(argument());
    expect(")");
    return items;
  }

  Syntax argument() {
    const char first = peek();
    const std::size_t start = at_;
    if (first == '{' || (in_word(first) && !is_digit(first))) {
      const std::string label = name();
      if (!at(":=") && accept(":")) return {Kind::Option, start, label, {expression()}};
      if (accept_word("as")) return declaration(start, label);
      at_ = start;
    }
    Syntax value = expression();
    const std::string sign = accept(":=") ? ":=" : accept("=") ? "=" : "";
    return sign.empty() ? value : Syntax{Kind::Assignment, start, sign, {value, expression()}};
  }

  Syntax declaration(std::size_t start, const std::string& label) {
    Syntax declared{Kind::Declaration, start, label, {}, type()};
    while (peek() == '\'' || peek() == '"' || peek() == '(' || peek() == '[')
      declared.items.push_back(atom());
    return declared;
  }

  Type type() {
    const Override nesting(depth_, deeper());
    Type parsed;
    if (accept("(")) {
      parsed.id = TypeId::Struct;
      for (const Syntax& field : arguments()) {
        if (field.kind != Kind::Declaration) fail("a field, as in (a as string)");
        parsed.names.push_back(field.text);
        parsed.parts.push_back(field.type);
      }
    } else if (accept("[")) {
      parsed = {.id = TypeId::Map, .parts = {type()}};
      expect(",");
      parsed.parts.push_back(type());
      expect("]");
    } else {
      const std::string label = word();
      const auto known = Type::named(label);
      if (!known) refuse(cat("the type '", label, "'"));
      parsed = *known;
      if (parsed.is(TypeId::Decimal)) read_digits(parsed);
    }
    for (; accept("[]"); depth_ = deeper()) parsed = Type::array_of(parsed);
    return parsed;
  }

  // What is in brackets after a parameter's `decimal` may be its default.
  void read_digits(Type& decimal) {
    if (peek() != '(' || !rest().substr(0, rest().find(')')).contains(',') ||
        !is_digit(trim(rest().substr(1))[0]))
      return;
    expect("(");
    decimal.precision = static_cast<int>(parse_integer(word()).value_or(0));
    expect(",");
    decimal.scale = static_cast<int>(parse_integer(word()).value_or(-1));
    if (decimal.precision < 1 || decimal.precision > 38 || decimal.scale < 0 ||
        decimal.scale > decimal.precision)
      invalid("A decimal has 1 to 38 digits, and no more of them after the point.");
    expect(")");
  }

  [[nodiscard]] int deeper() const {
    if (depth_ > 400) invalid("The expression is nested too deeply.");
    return depth_ + 1;
  }

  // `level` is the loosest that it may take.
  Syntax binary(int level) {
    static constexpr std::pair<std::string_view, int> operators[] = {
        {"||", 0}, {"&&", 1}, {"|", 2},   {"^", 3},  {"&", 4},  {"===", 5},
        {"==", 5}, {"!=", 5}, {"<=>", 5}, {"<=", 6}, {">=", 6}, {"<", 6},
        {">", 6},  {"+", 7},  {"-", 7},   {"*", 8},  {"/", 8},  {"%", 8}};
    const Override nesting(depth_, deeper());
    Syntax left = unary();
    while (!at("->")) {
      const auto* found =
          std::ranges::find_if(operators, [&](const auto& known) { return at(known.first); });
      if (found == std::end(operators) || found->second < level) break;
      depth_ = deeper();
      Syntax joined{Kind::Call, at_, std::string(found->first)};
      accept(found->first);
      joined.items.push_back(std::move(left));
      joined.items.push_back(binary(found->second + 1));
      left = std::move(joined);
    }
    return left;
  }

  Syntax unary() {
    const Override nesting(depth_, deeper());
    const char sign = peek();
    const std::size_t start = at_;
    if (accept("!") || accept("-"))
      return {Kind::Call, start, sign == '!' ? "not" : "negate", {unary()}};
    for (Syntax value = atom();; depth_ = deeper()) {
      if (accept(".")) {
        value = Syntax{Kind::Member, at_, name(), {value}};
      } else if (accept("[")) {
        value = Syntax{Kind::Call, at_, "at", {value, expression()}};
        expect("]");
      } else {
        return value;
      }
    }
  }

  Syntax atom() {
    const char first = peek();
    const std::size_t start = at_;
    if (is_digit(first) || (first == '.' && rest().size() > 1 && is_digit(rest()[1])))
      return number();
    if (accept("'") || accept("\"")) return quoted(first);
    if (accept("`")) return {Kind::Literal, start, until('`'), {}, string_type};
    if (accept("@(")) return {Kind::Struct, start, "", arguments()};
    if (accept("[")) return collection(start);
    if (accept("$$")) return {Kind::Variable, start, "$$"};
    if (accept("$#")) return {Kind::Variable, start, "$0"};
    if (accept("$") || accept("#") || accept(":")) return {Kind::Variable, start, first + name()};
    if (accept("(")) {
      Syntax inner = expression();
      expect(")");
      return inner;
    }
    if (first != '{' && !in_word(first)) fail("a value");
    Syntax named{Kind::Name, start, name()};
    while (first != '{' &&
           (rest().starts_with('#') || (rest().starts_with('@') && !rest().starts_with("@(")))) {
      named.owner += cat(named.owner.empty() ? "" : "@", named.text);
      ++at_;
      named.text = name();
    }
    if (first != '{' && accept("(")) {
      named.kind = Kind::Call;
      named.items = arguments();
    } else if (first != '{' && named.owner.empty() && named.text == lower(named.text) &&
               is_one_of(named.text, "true false null")) {
      named.kind = Kind::Call;
    }
    return named;
  }

  Syntax collection(std::size_t start) {
    Syntax list{Kind::Array, start};
    for (bool more = peek() != ']'; more; more = accept(",")) {
      list.items.push_back(expression());
      if (list.kind == Kind::Map || (list.items.size() == 1 && at("->"))) {
        expect("->");
        list.kind = Kind::Map;
        list.items.push_back(expression());
      }
    }
    expect("]");
    return list;
  }

  Syntax number() {
    Syntax literal{Kind::Literal, at_};
    if (istarts_with(rest(), "0x")) {
      const std::string digits = word().substr(2);
      std::int64_t value = 0;
      if (std::from_chars(digits.data(), digits.data() + digits.size(), value, 16).ptr !=
          digits.data() + digits.size())
        fail("a number");
      literal.text = cat(value);
    } else {
      double ignored = 0;
      at_ = static_cast<std::size_t>(
          std::from_chars(rest().data(), text_.data() + text_.size(), ignored).ptr - text_.data());
      literal.text = text_.substr(literal.offset, at_ - literal.offset);
    }
    const auto whole = parse_integer(literal.text);
    const std::string suffix = !rest().empty() && in_word(rest()[0]) ? lower(word()) : "";
    if (!suffix.empty() && !is_one_of(suffix, whole ? "l f d s" : "f d")) fail("a number");
    literal.type.id = suffix == "f"                         ? TypeId::Float
                      : !whole || suffix == "d"             ? TypeId::Double
                      : suffix == "l" || *whole > INT32_MAX ? TypeId::Long
                                                            : TypeId::Integer;
    if (!whole && suffix.empty() && std::ranges::all_of(literal.text, is_digit) &&
        literal.text.size() <= 38)
      literal.type = Type::decimal(38, 0);
    return literal;
  }

  // Between double quotes, {…} is an expression.
  Syntax quoted(char quote) {
    Syntax joined{Kind::Call, at_ - 1, "concat", {{Kind::Literal, at_ - 1, "", {}, string_type}}};
    while (!rest().starts_with(quote)) {
      if (rest().empty()) fail(cat("a closing ", quote));
      const char c = text_[at_++];
      if (c == '{' && quote == '"') {
        joined.items.push_back({Kind::Call, at_, "toString", {expression()}});
        expect("}");
        joined.items.push_back({Kind::Literal, at_, "", {}, string_type});
      } else {
        joined.items.back().text += c == '\\' && !rest().empty() ? escaped() : std::string(1, c);
      }
    }
    ++at_;
    return joined.items.size() == 1 ? joined.items[0] : joined;
  }

  // An escape that means nothing keeps its backslash, as a regular expression needs.
  std::string escaped() {
    const char c = text_[at_++];
    if (const std::size_t known = std::string_view("ntr\\'\"{}").find(c);
        known != std::string_view::npos)
      return {"\n\t\r\\'\"{}"[known]};
    if (c != 'u' || rest().size() < 4 || !from_hex(rest().substr(0, 4))) return cat('\\', c);
    at_ += 4;
    return to_utf8(std::u16string(
        1, static_cast<char16_t>(std::stoi(std::string(text_.substr(at_ - 4, 4)), nullptr, 16))));
  }

  std::string_view text_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

}  // namespace

bool Syntax::is_call(std::string_view names) const {
  return kind == Kind::Call && owner.empty() && is_one_of(text, names);
}

Script parse_script(std::string_view text) { return Parser(text).whole(&Parser::script); }

Syntax parse_expression(std::string_view text) { return Parser(text).whole(&Parser::expression); }

std::vector<UserFunction> parse_library(std::string_view text) {
  return Parser(text).whole(&Parser::library);
}

std::uint32_t line_at(std::string_view text, std::size_t offset) {
  return static_cast<std::uint32_t>(std::ranges::count(text.substr(0, offset), '\n') + 1);
}

void locate(Error& error, std::string_view text, std::size_t offset) {
  if (!error.excerpt.empty()) return;
  error.script_line = line_at(text, offset);
  error.message += cat(" (line ", error.script_line, " of the script)");
  error.excerpt = caret_excerpt(text, std::min(offset, text.size()));
}

}  // namespace weir::dataflow
