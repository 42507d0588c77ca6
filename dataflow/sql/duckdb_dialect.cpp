#include <algorithm>
#include <array>
#include <utility>

#include "core/json.hpp"
#include "core/text.hpp"
#include "dataflow/sql/dialect.hpp"

#include "dataflow/sql/java_patterns.hpp"

namespace weir::dataflow {
namespace {

std::string literal_text(std::string_view text) {
  return replace_all(enclose(text, '\'', '\''), {"\0", 1}, "' || chr(0) || '");
}

// A part of a date pattern as strftime has it.
std::string time_code(const TimePart& part, bool reading) {
  const auto digits = [&](char code) {
    return cat("%", part.count == 1 && !reading ? "-" : "", code);
  };
  switch (part.letter) {
    case 'y': return part.count == 2 ? "%y" : "%Y";
    case 'M': return part.count < 3 ? digits('m') : part.count == 3 ? "%b" : "%B";
    case 'd': return digits('d');
    case 'D': return part.count < 3 && !reading ? "%-j" : "%j";
    case 'E': return part.count < 4 ? "%a" : "%A";
    case 'H': return digits('H');
    case 'h': return digits('I');
    case 'a': return "%p";
    case 'm': return digits('M');
    case 's': return digits('S');
    case 'S': return part.count <= 3 ? "%g" : reading ? "%n" : "%f";
    case 'Z':
    case 'X':
    case 'z': return reading ? "%z" : part.fixed_text();
    default: return replace_all(part.text, "%", "%%");
  }
}

// As in Java, text after what the pattern reads is passed over.
std::string time_operation(const Expr& call, const std::string& value) {
  const bool reading = call.is("parse time");
  std::string format;
  std::string expression;
  for (const TimePart& part : time_parts(*call.arguments[1].text)) {
    format += time_code(part, reading);
    expression += part.expression();
  }
  if (!reading) return cat("strftime(", value, ", ", literal_text(format), ")");
  std::string text = cat("regexp_extract(trim(", value, "), ",
                         literal_text(cat("^(", expression, R"()(?:\D|$))")), ", 1)");
  if (format.contains("%z")) text = cat("regexp_replace(", text, ", '(Z|UTC|GMT)$', '+00')");
  return cat("try_strptime(", text, ", ", literal_text(format), ")");
}

// Halves go to the even digit, as in Java.
std::string rounded_digits(const Expr& call, const std::string& size) {
  const std::string& places = *call.arguments[1].text;
  const Type& type = call.arguments[0].type;
  if (!type.is(TypeId::Decimal)) return cat("printf('%.", places, "f', ", size, ")");
  return cat("CAST(round_even(CAST(", size, " AS DECIMAL(38, ",
             std::max(std::stoi(places), type.scale), ")), ", places, ") AS DECIMAL(38, ", places,
             "))");
}

// DuckDB divides decimals as doubles, so their digits are divided as integers.
std::string divide_exactly(const Expr& call, const std::vector<std::string>& arguments) {
  const int shift = call.type.scale - call.arguments[0].type.scale + call.arguments[1].type.scale;
  const auto units = [&](std::size_t side, int zeros) {
    return cat("CAST(replace(CAST(", arguments[side], " AS VARCHAR), '.', '') || '",
               std::string(static_cast<std::size_t>(std::max(zeros, 0)), '0'), "' AS HUGEINT)");
  };
  const std::string tenths =
      cat("(", units(0, shift + 1), " // nullif(", units(1, -shift - 1), ", 0))");
  const std::string unit =
      call.type.scale == 0
          ? "1"
          : cat("0.", std::string(static_cast<std::size_t>(call.type.scale - 1), '0'), "1");
  return cat("CAST(list_transform([", tenths,
             "], lambda q: (q + 5 * sign(q)) // 10)[1] AS DECIMAL(38, 0)) * ", unit);
}

// DuckDB writes .5 for a decimal with no whole digits. And it rounds 5e-9 by its first digit, to
// 0.01.
std::string mended(const Expr& call, std::string sql, const std::vector<std::string>& arguments) {
  const Type from = call.arguments.empty() ? Type() : call.arguments[0].type;
  if (call.is("cast") && call.type.is(TypeId::String) && from.is(TypeId::Decimal) &&
      from.precision == from.scale)
    return cat("replace(CAST(", sql, " AS VARCHAR), '.', '0.')");
  if ((call.is("try cast") || call.is("text to real")) && call.type.is(TypeId::Decimal) &&
      from.is(TypeId::String))
    return cat("CASE WHEN contains(lower(", arguments[0], "), 'e-') AND abs(TRY_CAST(",
               arguments[0], " AS DOUBLE)) < 1e-", call.type.scale + 1, " THEN CAST(0 AS ",
               call.type.text(), ") ELSE ", sql, " END");
  return sql;
}

// Whether the pattern writes out that argument more than once, itself or in a macro.
bool repeats(std::string_view pattern, std::size_t argument) {
  const std::string mark = cat("{", argument, "}");
  const std::size_t first = pattern.find(mark);
  if (first == pattern.npos) return false;
  return first != pattern.rfind(mark) || pattern.contains("{0*}") ||
         calls_repeating_macro(pattern.substr(0, first));
}

// Calls that repeat their arguments would multiply in size as they nest. So where a large argument
// would be repeated, all are computed once and then named.
std::string filled_once(const Expr& call, std::string_view pattern,
                        std::vector<std::string> arguments, const std::string& type) {
  constexpr std::size_t large = 500;
  bool multiplies = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    multiplies |= call.arguments[i].kind != Expr::Kind::Literal && repeats(pattern, i) &&
                  (arguments[i].size() > large || calls_repeating_macro(arguments[i]));
  }
  if (!multiplies) return mended(call, fill(pattern, arguments, type), arguments);

  std::vector<std::string> fields;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (call.arguments[i].kind == Expr::Kind::Literal) continue;
    fields.push_back(cat("'a", i, "': ", std::exchange(arguments[i], cat("given.a", i))));
  }
  return cat("list_transform([{", join(fields, ", "),
             "}], lambda given: ", mended(call, fill(pattern, arguments, type), arguments), ")[1]");
}

class DuckDbDialect final : public Dialect {
public:
  [[nodiscard]] std::string type(const Type& given) const override {
    // In the order of TypeId.
    static constexpr std::array names = {"VARCHAR", "BOOLEAN",   "TINYINT", "SMALLINT", "INTEGER",
                                         "BIGINT",  "",          "FLOAT",   "DOUBLE",   "VARCHAR",
                                         "DATE",    "TIMESTAMP", "BLOB"};
    std::vector<std::string> parts;
    for (const Type& part : given.parts)
      parts.push_back(
          cat(given.names.empty() ? "" : identifier(given.names[parts.size()]) + " ", type(part)));
    if (given.is(TypeId::Array)) return parts[0] + "[]";
    if (given.is_nested())
      return cat(given.is(TypeId::Map) ? "MAP(" : "STRUCT(", join(parts, ", "), ")");
    if (given.is(TypeId::Timestamp) && given.precision == in_utc) return "TIMESTAMPTZ";
    return given.is(TypeId::Decimal) ? upper(given.text())
                                     : names[static_cast<std::size_t>(given.id)];
  }

  [[nodiscard]] std::string quote(std::string_view text) const override {
    return cat("(", literal_text(text), ")");
  }
  [[nodiscard]] std::string identifier(std::string_view name) const override {
    return enclose(name.empty() ? " " : name, '"', '"');
  }

  [[nodiscard]] std::string operation(const Expr& call,
                                      const std::vector<std::string>& arguments) const override {
    if (const std::string_view pattern = pattern_for(duckdb_patterns(), call); !pattern.empty())
      return filled_once(call, pattern, arguments, type(call.type));
    if (call.is("concat")) return cat("(", join(arguments, " || "), ")");
    if (call.is("lambda"))
      return cat("lambda ", join({arguments.begin(), arguments.end() - 1}, ", "), ": ",
                 arguments.back());
    if (call.is("stored")) return "stored." + identifier(*call.arguments[0].text);
    // TRY would be shorter, but cannot see a lambda's variable.
    if (call.is("from json"))
      return cat("from_json(CASE WHEN json_valid(", arguments[0], ") THEN ", arguments[0], " END, ",
                 literal_text(to_json(type(call.type))), ")");
    if (call.is("format time") || call.is("parse time")) return time_operation(call, arguments[0]);
    if (call.is("rounded digits")) return rounded_digits(call, arguments[0]);
    if (call.is("divide exactly")) return divide_exactly(call, arguments);
    if (!call.is("struct")) refuse(cat("the operation '", *call.text, "' on DuckDB"));
    std::vector<std::string> fields;
    for (const std::string& name : call.type.names)
      fields.push_back(cat(identifier(name), " := ", arguments[fields.size()]));
    return cat("struct_pack(", join(fields, ", "), ")");
  }

  // Keeping a shared stream whole would compute the columns that neither reader wants.
  [[nodiscard]] Clauses clauses() const override {
    return {"{0} AS NOT MATERIALIZED ({1})",
            "SELECT *, unnest({1}) AS {2}, generate_subscripts({1}, 1) AS {3} FROM {0}"};
  }
};

}  // namespace

const Dialect& duckdb_dialect() {
  static const DuckDbDialect dialect;
  return dialect;
}

}  // namespace weir::dataflow
