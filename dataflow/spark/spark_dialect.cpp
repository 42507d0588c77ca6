#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "dataflow/plan/conversions.hpp"
#include "dataflow/spark/spark.hpp"
#include "dataflow/spark/spark_parts.hpp"

namespace weir::dataflow {
namespace {

// Spark counts the items of an array from 0.
void count_from_one(Expr& body, const Expr& index) {
  if (body == index) {
    body = operation("+", long_type, {index, number(1)});
  } else {
    for (Expr& argument : body.arguments) count_from_one(argument, index);
  }
}

bool subquery_reads(const Expr& body, const Expr& variable, bool in_subquery = false) {
  return (in_subquery && body == variable) ||
         std::ranges::any_of(body.arguments, [&](const Expr& part) {
           return subquery_reads(part, variable, in_subquery || body.rows);
         });
}

// Spark would match the fields of two structs by position.
Expr cast_by_name(const Expr& value, const Type& to) {
  const Type& from = value.type;
  if (from.is(TypeId::Null)) return literal(to);
  if (!to.is_nested() || from.id != to.id) return operation("cast", to, {value});
  const Expr item = new_column(from.parts.back());
  const auto converted = [&] { return cast_by_name(item, to.parts.back()); };
  if (to.is(TypeId::Array)) return operation("map", to, {value, lambda({item}, converted())});
  if (to.is(TypeId::Map))
    return operation("map each value", to,
                     {value, lambda({new_column(from.parts[0]), item}, converted())});
  std::vector<Expr> fields;
  for (std::size_t i = 0; i < to.parts.size(); ++i)
    fields.push_back(
        cast_by_name(from.field(to.names[i]) ? field_of(value, to.names[i]) : Expr(), to.parts[i]));
  return when(test("is not null", {value}), make_struct(to.names, std::move(fields)));
}

// Spark chooses the scale of a quotient. It is 36 for a DECIMAL(38, 36) over a DECIMAL(38, 0), so
// the points are moved until the last place that is wanted lies there.
std::string divide_exactly(const Expr& call, const std::vector<std::string>& arguments) {
  const auto shifted = [](const std::string& value, int places, std::string_view type) {
    return cat("CAST(concat(CAST(", value, " AS STRING), 'e", places, "') AS ", type, ")");
  };
  const int scale = call.type.scale;
  const int whole = std::max(call.arguments[1].type.scale, call.arguments[0].type.scale - scale);
  return shifted(cat("try_divide(", shifted(arguments[0], scale + whole - 36, "DECIMAL(38, 36)"),
                     ", ", shifted(arguments[1], whole, "DECIMAL(38, 0)"), ")"),
                 36 - scale, call.type.text());
}

// Spark comes with the Java library that has these.
std::string escape_call(const Expr& call, const std::string& text) {
  static const NameMap<std::string> formats = {{"json", "Json"},
                                               {"java", "Java"},
                                               {"ecmascript", "EcmaScript"},
                                               {"html", "Html4"},
                                               {"xml", "Xml"}};
  std::string method = *call.text + formats.at(*call.arguments[1].text);
  if (method == "escapeXml") method += "10";
  return fill(
      "CASE WHEN {0} IS NOT NULL THEN "
      "reflect('org.apache.commons.text.StringEscapeUtils', '{1}', {0}) END",
      {text, method});
}

class SparkDialect final : public Dialect {
public:
  [[nodiscard]] std::string type(const Type& given) const override {
    // In the order of TypeId.
    static constexpr std::array names = {
        "STRING", "BOOLEAN", "TINYINT", "SMALLINT",      "INT",    "BIGINT", "",    "FLOAT",
        "DOUBLE", "STRING",  "DATE",    "TIMESTAMP_NTZ", "BINARY", "ARRAY",  "MAP", "STRUCT"};
    if (given.is(TypeId::Decimal)) return upper(given.text());
    if (given.is(TypeId::Timestamp) && given.precision == in_utc) return "TIMESTAMP";
    std::vector<std::string> parts;
    for (const Type& part : given.parts)
      parts.push_back(
          cat(given.names.empty() ? "" : identifier(given.names[parts.size()]) + ": ", type(part)));
    return cat(names[static_cast<std::size_t>(given.id)],
               parts.empty() ? "" : cat("<", join(parts, ", "), ">"));
  }

  [[nodiscard]] std::string quote(std::string_view text) const override {
    std::string quoted = "'";
    for (const char c : text) {
      if (c == '\'' || c == '\\') quoted += '\\';
      quoted += c == '\0' ? "\\u0000" : cat(c);
    }
    return quoted + "'";
  }

  [[nodiscard]] std::string identifier(std::string_view name) const override {
    return enclose(name.empty() ? " " : name, '`', '`');
  }

  [[nodiscard]] std::string operation(const Expr& call,
                                      const std::vector<std::string>& arguments) const override {
    if (call.is("try cast") && call.type.is(TypeId::Float) &&
        call.arguments[0].type.is(TypeId::Double))
      return fill(
          "CASE WHEN abs({0}) NOT BETWEEN 3.4028235677973366e38 AND 1.7976931348623157e308 THEN "
          "{0} END",
          arguments);
    if (const std::string_view pattern = pattern_for(spark_patterns(), call); !pattern.empty())
      return fill(pattern, arguments, type(call.type));
    if (call.is("lambda"))
      return fill(arguments.size() == 2 ? "{0} -> {1}" : "({0}, {1}) -> {2}", arguments);
    if (call.is("stored")) return "stored." + identifier(*call.arguments[0].text);
    if (call.is("field")) return cat("(", arguments[0], ").", identifier(*call.arguments[1].text));
    if (call.is("from json")) return spark_from_json(arguments[0], call.type);
    if (call.is("to json") || call.is("json line")) return spark_json(call, arguments[0]);
    if (call.is("format time") || call.is("parse time")) return spark_times(call, arguments[0]);
    if (call.is("escape") || call.is("unescape")) return escape_call(call, arguments[0]);
    if (call.is("xml as json")) refuse("parse of XML on Spark");
    if (call.is("divide exactly")) return divide_exactly(call, arguments);
    if (!call.is("struct")) refuse(cat("the operation '", *call.text, "' on Spark"));
    std::vector<std::string> fields;
    for (const std::string& name : call.type.names)
      fields.push_back(cat(quote(name), ", ", arguments[fields.size()]));
    return cat("named_struct(", join(fields, ", "), ")");
  }

  [[nodiscard]] std::optional<std::string> rewritten(const Expr& call,
                                                     const Render& render) const override {
    for (std::size_t i = 0; call.is("lambda") && i + 1 < call.arguments.size(); ++i) {
      if (subquery_reads(call.arguments.back(), call.arguments[i]))
        refuse("looking up an array's items in a cache, on Spark");
    }
    if (call.is("cast") && call.type.is_nested() &&
        call.arguments[0].type.text() != call.type.text())
      return render(cast_by_name(call.arguments[0], call.type));
    if ((call.is("map") || call.is("filter")) && call.arguments[1].arguments.size() == 3) {
      Expr each = call.arguments[1];
      count_from_one(each.arguments[2], each.arguments[1]);
      return operation(call, {render(call.arguments[0]), render(each)});
    }
    return spark_aggregates(call, render);
  }

  [[nodiscard]] Clauses clauses() const override {
    return {"{0} AS ({1})", "SELECT * FROM {0} LATERAL VIEW posexplode({1}) AS {3}, {2}"};
  }
};

}  // namespace

const Dialect& spark_dialect() {
  static const SparkDialect dialect;
  return dialect;
}

}  // namespace weir::dataflow
