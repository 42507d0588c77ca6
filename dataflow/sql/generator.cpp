#include <map>

#include "core/text.hpp"
#include "dataflow/sql/dialect.hpp"

// The SQL that all dialects share.
namespace weir::dataflow {
namespace {

// Each node is a common table expression, so one that several read is written once.
class Generator {
public:
  explicit Generator(const Dialect& dialect) : dialect_(dialect) {}

  std::string expression(const Expr& value) {
    if (value.is_column()) return cat("c", value.id);
    if (value.kind == Expr::Kind::Literal) {
      if (value.type.is(TypeId::Null)) return "NULL";
      if (value.text && value.type.is(TypeId::String)) return dialect_.quote(*value.text);
      if (value.text && value.type.is(TypeId::Integer)) return cat("(", *value.text, ")");
      return typed(value.text ? dialect_.quote(*value.text) : "NULL", value.type);
    }
    if (value.is("sql")) return *value.arguments[0].text;
    if (const auto own = dialect_.rewritten(value, std::bind_front(&Generator::expression, this)))
      return typed(*own, value.type);
    std::vector<std::string> arguments = list(value.arguments);
    if (value.rows)
      return cat("(SELECT ", arguments[0], " FROM ", name_of(value.rows), " WHERE ", arguments[1],
                 ")");
    if (value.is("list")) return join(arguments, ", ");
    if (value.is("over")) {
      return typed(cat(arguments[0], " OVER (", arguments[1].empty() ? "" : "PARTITION BY ",
                       arguments[1], arguments[2].empty() ? "" : " ORDER BY ", arguments[2], " ",
                       *value.arguments[3].text, ")"),
                   value.type);
    }
    return typed(dialect_.operation(value, arguments), value.type);
  }

  std::vector<std::string> list(const std::vector<Expr>& values) {
    std::vector<std::string> texts;
    for (const Expr& value : values) texts.push_back(expression(value));
    return texts;
  }

  std::string name_of(const NodePointer& node) {
    if (const auto known = names_.find(node.get()); known != names_.end()) return known->second;
    const std::string sql = query(*node);
    const std::string name = cat("n", definitions_.size());
    definitions_.push_back(fill(dialect_.clauses().stream, {name, sql}));
    return names_[node.get()] = name;
  }

  [[nodiscard]] std::string with() const {
    return definitions_.empty() ? "" : cat("WITH ", join(definitions_, ",\n"), "\n");
  }

private:
  // The engine's own idea of a result's type is never relied on.
  [[nodiscard]] std::string typed(const std::string& sql, const Type& type) const {
    return type.is(TypeId::Null) ? sql : cat("CAST(", sql, " AS ", dialect_.type(type), ")");
  }

  std::string query(const Node& node) {
    using enum Node::Kind;
    std::vector<std::string> inputs;
    for (const NodePointer& input : node.inputs) inputs.push_back(name_of(input));
    if (node.kind == Union) return "SELECT * FROM " + join(inputs, " UNION ALL SELECT * FROM ");
    if (node.kind == Unroll)
      return fill(dialect_.clauses().unroll,
                  {inputs[0], expression(node.outputs[0].value), expression(node.outputs[0].column),
                   expression(node.outputs[1].column)});
    if (node.kind == Filter)
      return cat("SELECT * FROM ", inputs[0], " WHERE ", expression(*node.condition));
    if (node.kind == Join)
      return cat("SELECT * FROM ", inputs[0], " ", node.join, " JOIN ", inputs[1], " ON ",
                 expression(*node.condition));
    std::vector<std::string> outputs;
    std::vector<std::string> keys;
    for (const auto& [column, value] : node.outputs) {
      outputs.push_back(cat(node.kind == Scan && node.stored.empty()
                                ? expression(literal(column.type))
                                : expression(value),
                            " AS c", column.id));
      if (keys.size() < node.keys) keys.push_back(cat(keys.size() + 1));
    }
    const std::string from = node.kind != Scan     ? " FROM " + inputs[0]
                             : node.stored.empty() ? " WHERE false"
                                                   : " FROM " + node.stored;
    return cat("SELECT ", node.kind == Extend ? "*, " : "", join(outputs, ", "), from,
               keys.empty() ? "" : " GROUP BY ", join(keys, ", "));
  }

  const Dialect& dialect_;
  std::map<const Node*, std::string> names_;
  std::vector<std::string> definitions_;
};

}  // namespace

std::string to_sql(const Dialect& dialect, const Expr& expression) {
  return Generator(dialect).expression(expression);
}

std::string to_sql(const Dialect& dialect, const NodePointer& rows, const std::vector<Expr>& values,
                   const std::vector<Expr>& order) {
  Generator generator(dialect);
  const std::string from = generator.name_of(rows);
  std::vector<std::string> outputs = generator.list(values);
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i] += cat(" AS v", i);
  const std::string keys = join(generator.list(order), ", ");
  return cat(generator.with(), "SELECT ", join(outputs, ", "), " FROM ", from,
             keys.empty() ? "" : " ORDER BY ", keys);
}

std::string_view pattern_for(const Patterns& patterns, const Expr& call) {
  const TypeId first = call.arguments.empty() ? TypeId::Null : call.arguments[0].type.id;
  for (const std::string& form : {std::string(first == TypeId::Decimal ? ":decimal"
                                              : first == TypeId::Date  ? ":date"
                                                                       : ":"),
                                  cat("/", call.arguments.size()), std::string()}) {
    if (const auto found = patterns.find(*call.text + form); found != patterns.end())
      return found->second;
  }
  return {};
}

std::string fill(std::string_view pattern, const std::vector<std::string>& arguments,
                 const std::string& type) {
  std::string sql;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const std::string_view rest = pattern.substr(i);
    const bool numbered = rest.size() > 2 && rest[0] == '{' && is_digit(rest[1]) &&
                          (rest[2] == '}' || rest[2] == '*');
    if (!numbered && !rest.starts_with("{T}")) {
      sql += rest[0];
      continue;
    }
    const auto first = static_cast<std::size_t>(rest[1] - '0');
    sql += !numbered        ? type
           : rest[2] == '}' ? arguments.at(first)
                            : join({arguments.begin() + (rest[1] - '0'), arguments.end()}, ", ");
    i += rest.find('}');
  }
  return sql;
}

}  // namespace weir::dataflow
