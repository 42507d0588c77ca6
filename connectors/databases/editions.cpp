#include "connectors/databases/editions.hpp"

#include <algorithm>
#include <span>

#include "connectors/databases/sql_effects.hpp"
#include "tsql/syntax/lexer.hpp"

namespace weir::connectors {
namespace {

using tsql::Token;
using Tokens = std::span<const Token>;

bool is_word(const Token& token, std::string_view words) {
  return token.kind == Token::Kind::Word && is_one_of(token.text, words);
}

bool is_symbol(const Token& token, std::string_view symbol) {
  return token.kind == Token::Kind::Symbol && token.text == symbol;
}

// Each of `phrase` has the words that may stand in its place.
bool starts_with(Tokens tokens, const std::vector<std::string_view>& phrase) {
  return tokens.size() >= phrase.size() &&
         std::ranges::equal(tokens.first(phrase.size()), phrase, is_word);
}

class WarehouseCheck {
public:
  explicit WarehouseCheck(std::string_view sql) : sql_(sql) {}

  void check(Tokens tokens) const {
    for (; !tokens.empty(); tokens = tokens.subspan(1)) {
      if (!is_word(tokens[0], "CREATE ALTER SET FOR AS")) continue;
      check_statement(tokens);
      if (starts_with(tokens, {"CREATE ALTER", "TABLE"})) check_table(tokens.subspan(2));
    }
  }

private:
  [[nodiscard]] Error refusal(const Token& at, const std::string& what,
                              std::string hint = {}) const {
    const auto line = std::ranges::count(sql_.substr(0, at.start), '\n') + 1;
    return {"RefusedByWarehouse",
            cat("A Fabric warehouse does not support ", what, "."),
            std::move(hint),
            {.line = static_cast<std::uint32_t>(line)}};
  }

  void check_statement(Tokens tokens) const {
    static const std::pair<std::vector<std::string_view>, const char*> lacking[] = {
        {{"CREATE ALTER", "TRIGGER"}, "triggers"},
        {{"CREATE", "SEQUENCE"}, "sequences"},
        {{"CREATE", "SYNONYM"}, "synonyms"},
        {{"CREATE", "INDEX UNIQUE CLUSTERED NONCLUSTERED COLUMNSTORE"}, "indexes"},
        {{"SET", "ROWCOUNT"}, "SET ROWCOUNT"},
        {{"SET", "TRANSACTION", "ISOLATION"}, "SET TRANSACTION ISOLATION LEVEL"},
        {{"FOR", "XML"}, "FOR XML"}};
    for (const auto& [phrase, name] : lacking) {
      if (starts_with(tokens, phrase)) throw refusal(tokens[0], name);
    }
    if (starts_with(tokens, {"AS", "CLONE", "OF"}))
      throw unsupported("CREATE TABLE AS CLONE OF", "use CREATE TABLE … AS SELECT");
  }

  // From the table's name on.
  void check_table(Tokens tokens) const {
    std::size_t at = 1;
    while (at + 2 < tokens.size() && is_symbol(tokens[at], ".")) at += 2;
    if (at >= tokens.size() || tokens[at - 1].text.starts_with('#')) return;
    const bool is_list = is_symbol(tokens[at], "(");
    if (!is_list && !is_word(tokens[at], "ADD")) return;

    // Each part ends at a comma, and the last at the bracket or where the next statement starts.
    int depth = 0;
    for (std::size_t start = ++at; at < tokens.size(); ++at) {
      const Token& token = tokens[at];
      depth += (is_symbol(token, "(") ? 1 : 0) - (is_symbol(token, ")") ? 1 : 0);
      const bool ends =
          depth < 0 || is_symbol(token, ";") || token.kind >= Token::Kind::Go ||
          (!is_list && is_word(token, "ALTER CREATE DROP END EXEC IF INSERT SELECT UPDATE"));
      if (!ends && (depth > 0 || !is_symbol(token, ","))) continue;

      check_part(tokens.subspan(start, at - start));
      if (ends) return;
      start = at + 1;
    }
  }

  void check_part(Tokens part) const {
    const auto has = [&](std::string_view words) {
      return std::ranges::any_of(part, [&](const Token& token) { return is_word(token, words); });
    };
    if (part.size() < 2) return;
    if (has("PRIMARY UNIQUE REFERENCES") && !has("ENFORCED")) {
      throw refusal(part[0], "a key that is enforced",
                    "use ALTER TABLE … ADD CONSTRAINT … NONCLUSTERED (…) NOT ENFORCED");
    }
    if (has("DEFAULT")) throw refusal(part[0], "a column's default");
    if (is_word(part[1], "AS")) throw refusal(part[0], "computed columns");
    if (!is_word(part[0], "CONSTRAINT PRIMARY UNIQUE FOREIGN")) check_type(part);
  }

  void check_type(Tokens column) const {
    static const NameMap<const char*> instead = {{"nvarchar", "varchar"},
                                                 {"nchar", "char"},
                                                 {"text", "varchar"},
                                                 {"ntext", "varchar"},
                                                 {"xml", "varchar"},
                                                 {"image", "varbinary"},
                                                 {"tinyint", "smallint"},
                                                 {"money", "decimal"},
                                                 {"smallmoney", "decimal"},
                                                 {"datetime", "datetime2(6)"},
                                                 {"smalldatetime", "datetime2(6)"},
                                                 {"datetimeoffset", "datetime2(6)"}};
    const std::string type = lower(column[1].text);
    const std::string what = cat("the type ", type, " for the column '", column[0].text, "'");
    if (const auto found = instead.find(type); found != instead.end())
      throw refusal(column[0], what, cat("use ", found->second));

    const bool has_digits = column.size() > 3 && is_symbol(column[2], "(") && column[3].text != "7";
    if (is_one_of(type, "datetime2 time") && !has_digits)
      throw refusal(column[0], what + " with seven digits", cat("use ", type, "(6)"));
  }

  std::string_view sql_;
};

}  // namespace

Error read_only_endpoint() {
  return {"RefusedByWarehouse", "A lakehouse's SQL endpoint cannot make or change a table.",
          "write it with a Copy or a notebook, or use a warehouse"};
}

std::string mend_warehouse_script(std::string_view script) {
  const std::vector<Token> all = tsql::tokenize(script);
  std::string text;
  std::size_t copied = 0;
  for (Tokens rest = all; rest.size() > 3; rest = rest.subspan(1)) {
    if (is_word(rest[0], "varchar varbinary") && is_symbol(rest[2], "-") &&
        rest[2].start >= copied) {
      text += cat(script.substr(copied, rest[2].start - copied), "max");
      copied = rest[3].end;
    }
    if (!starts_with(rest, {"ADD", "CONSTRAINT"}) || !is_word(rest[3], "PRIMARY UNIQUE FOREIGN"))
      continue;

    // It ends with its list of columns, or with that of the table which it refers to.
    const auto is_close = [](const Token& token) { return is_symbol(token, ")"); };
    auto last = std::ranges::find_if(rest, is_close);
    if (last != rest.end() && is_word(last[1], "REFERENCES"))
      last = std::find_if(last + 1, rest.end(), is_close);
    if (last == rest.end() || is_word(last[1], "NOT") || last->end < copied) continue;

    text += cat(script.substr(copied, last->end - copied), " NOT ENFORCED");
    copied = last->end;
  }
  return cat(text, script.substr(copied));
}

void check_edition(std::string_view sql, Edition edition) {
  if (edition == Edition::AzureSql) return;
  // Fabric stores a procedure whatever it holds.
  const std::vector<Token> tokens = tsql::tokenize(sql);
  if (starts_with(tokens, {"CREATE", "PROC PROCEDURE"})) return;
  WarehouseCheck(sql).check(tokens);

  const bool may_be_of_modules =
      mentions(sql, "VIEW PROC PROCEDURE FUNCTION") && !mentions(sql, "TABLE");
  if (edition == Edition::Lakehouse && !may_be_of_modules &&
      !effects_of(sql, SqlLanguage::TSql).writes.empty())
    throw read_only_endpoint();
}

std::string warehouse_type(const Column& column, std::string_view length) {
  switch (column.kind) {
    case Kind::Boolean: return "bit";
    case Kind::Int16: return "smallint";
    case Kind::Int32: return "int";
    case Kind::Int64: return "bigint";
    case Kind::Single: return "real";
    case Kind::Double: return "float";
    case Kind::Decimal: return cat("decimal(", column.precision, ", ", column.scale, ")");
    case Kind::DateTime:
    case Kind::DateTimeOffset: return iequals(column.sql_type, "date") ? "date" : "datetime2(6)";
    case Kind::TimeSpan: return "time(6)";
    case Kind::Guid: return "uniqueidentifier";
    case Kind::Bytes: return cat("varbinary(", length, ")");
    default: return cat("varchar(", length, ")");
  }
}

}  // namespace weir::connectors
