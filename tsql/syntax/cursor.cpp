#include "tsql/syntax/cursor.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "tsql/error.hpp"

namespace weir::tsql {

using Kind = Token::Kind;

std::string ast::Name::text() const {
  if (!database.empty()) return cat(database, ".", schema, ".", object);
  return schema.empty() ? object : cat(schema, ".", object);
}

Cursor::Cursor(std::string_view text, UserTypes types)
    : source(text), types_(std::move(types)), tokens_(tokenize(text)) {
  const auto quoted = std::ranges::find_if(tokens_, [&](const Token& token) {
    return token.kind == Kind::QuotedName && source[token.start] == '"';
  });
  if (quoted != tokens_.end()) batch.double_quote = quoted->start;
}

const Token& Cursor::peek(std::size_t ahead) const {
  return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
}

const Token& Cursor::take() {
  if (peek().kind == Kind::End || peek().kind == Kind::Unclosed) unexpected();
  return tokens_[at_++];
}

bool Cursor::at_any(std::string_view choices, std::size_t ahead) const {
  const Token& token = peek(ahead);
  return (token.kind == Kind::Word || token.kind == Kind::Symbol) && is_one_of(token.text, choices);
}

bool Cursor::at(std::string_view words, std::size_t ahead) const {
  const std::size_t space = words.find(' ');
  return at_any(words.substr(0, space), ahead) &&
         (space == words.npos || at(words.substr(space + 1), ahead + 1));
}

bool Cursor::at_name(std::size_t ahead) const {
  const Token& token = peek(ahead);
  return token.kind == Kind::QuotedName || (token.kind == Kind::Word && !is_reserved(token.text));
}

bool Cursor::at_text(std::size_t ahead) const {
  return peek(ahead).kind == Kind::Text || peek(ahead).kind == Kind::UnicodeText;
}

bool Cursor::at_variable(std::size_t ahead) const { return peek(ahead).kind == Kind::Variable; }

bool Cursor::at_label() const { return at_name() && at(":", 1); }

bool Cursor::at_soft_keyword() const {
  return at_label() || at("COPY INTO") || at("RENAME OBJECT") || (at("WINDOW") && at("AS (", 2)) ||
         (at_any("ENABLE DISABLE") && at("TRIGGER", 1)) ||
         (at("THROW") && (peek(1).kind == Kind::Number || at_variable(1)));
}

bool Cursor::at_batch_end() const { return peek().kind == Kind::End; }

bool Cursor::accept(std::string_view words) {
  if (!at(words)) return false;
  at_ += static_cast<std::size_t>(std::ranges::count(words, ' ')) + 1;
  return true;
}

std::string Cursor::accept_any(std::string_view choices) {
  return at_any(choices) ? upper(take().text) : "";
}

void Cursor::expect(std::string_view words) {
  for (const std::string& word : split(words, " ")) {
    if (!accept(word)) unexpected();
  }
}

std::string Cursor::identifier() {
  if (!at_name()) unexpected();
  if (peek().text.empty()) raise(1038, "An object or column name is missing or empty.");
  return take().text;
}

ast::Name Cursor::name() {
  ast::Name name{.object = identifier()};
  for (int parts = 1; accept("."); ++parts) {
    if (parts == 3) postpone("linked servers (names of four parts)");
    name = {name.schema, name.object, at(".") ? "" : identifier()};
  }
  return name;
}

std::vector<std::string> Cursor::column_list(std::vector<std::string>* descending) {
  std::vector<std::string> columns;
  expect("(");
  do {
    columns.push_back(identifier());
    if (accept_any("ASC DESC") == "DESC" && descending) descending->push_back(columns.back());
  } while (accept(","));
  expect(")");
  return columns;
}

std::int64_t Cursor::integer() {
  const bool negative = accept_any("+ -") == "-";
  const auto number = parse_integer(cat(negative ? "-" : "", peek().text));
  if (peek().kind != Kind::Number || !number) unexpected();
  take();
  return *number;
}

std::string Cursor::text() {
  if (!at_text()) unexpected();
  return take().text;
}

bool Cursor::on_or_off() {
  if (!at_any("ON OFF")) unexpected();
  return accept_any("ON OFF") == "ON";
}

std::pair<std::string, std::size_t> Cursor::user_type() const {
  const bool qualified = at(".", 1);
  if (!types_ || !at_name() || (!qualified && Type::is_built_in(peek().text))) return {};
  return {types_({"", qualified ? peek().text : "", peek(qualified ? 2 : 0).text}),
          qualified ? 3 : 1};
}

std::optional<ast::DefineTable> Cursor::table_type() {
  const auto [definition, length] = user_type();
  Cursor inner(definition, types_);
  if (!inner.accept("AS TABLE")) return std::nullopt;
  at_ += length;
  return parse_table_body(inner, {});
}

ast::ColumnDefinition Cursor::column_type(int default_length) {
  const auto [definition, length] = user_type();
  if (Cursor inner(definition, {}); inner.accept("FROM")) {
    at_ += length;
    ast::ColumnDefinition column = inner.column_type(1);
    if (inner.at_any("NOT NULL")) column.nullable = inner.at("NULL");
    return column;
  }
  const bool national = accept("NATIONAL");
  const ast::Name written = name();
  if (!written.schema.empty() && !iequals(written.schema, "sys"))
    raise(2715, cat("Cannot find data type ", written.text(), "."));
  if (iequals(written.object, "vector")) {
    if (at("(")) skip_brackets();
    return {.type = text_type(true), .declared = "vector"};
  }
  if (iequals(written.object, "xml") && at("(")) {
    skip_brackets();
    return {.type = Type::of(TypeId::Xml), .has_xml_schema = true};
  }
  if (iequals(written.object, "sysname")) return {.type = text_type(true, 128), .nullable = false};
  if (iequals(written.object, "double")) expect("PRECISION");
  std::string word = written.object;
  if (accept("VARYING")) word = iequals(word, "binary") ? "varbinary" : "varchar";
  if (national) word = iequals(word, "character") ? "nchar" : "n" + word;
  std::vector<int> arguments;
  if (accept("(")) {
    do {
      arguments.push_back(
          accept("MAX") ? max_length
                        : static_cast<int>(std::clamp<std::int64_t>(integer(), 0, 1'000'000)));
    } while (accept(","));
    expect(")");
  }
  return {.type = Type::named(word, arguments, default_length),
          .declared = is_one_of(word, "numeric text ntext image") ? lower(word) : ""};
}

Type Cursor::type(int default_length) {
  const std::size_t start = peek().start;
  const ast::ColumnDefinition column = column_type(default_length);
  if (!column.declared.empty() && !Type::is_built_in(column.declared) && !refused)
    refused = {start, "the type " + column.declared};
  return column.type;
}

std::optional<Collation> Cursor::collation() {
  const auto found = Collation::named(peek().text);
  if (!found && !is_one_of(peek().text, "DATABASE_DEFAULT CATALOG_DEFAULT"))
    postpone("the collation " + peek().text);
  identifier();
  return found;
}

bool Cursor::at_table_variable() const {
  const auto is_here = [&](const std::string& known) { return iequals(known, peek().text); };
  return at_variable() && std::ranges::any_of(table_variables, is_here);
}

std::string Cursor::variable() {
  if (peek().kind != Kind::Variable) unexpected();
  const std::string& wanted = peek().text;
  const auto is_wanted = [&](const ast::Variable& known) { return iequals(known.name, wanted); };
  if (std::ranges::none_of(batch.parameters, is_wanted) &&
      std::ranges::none_of(batch.variables, is_wanted)) {
    raise(137, cat("Must declare the scalar variable \"", wanted, "\"."));
  }
  return take().text;
}

std::string Cursor::skip_brackets() {
  std::string words;
  expect("(");
  for (int depth = 1; depth > 0;) {
    depth += at("(") ? 1 : at(")") ? -1 : 0;
    words += upper(take().text) + " ";
  }
  return words;
}

std::string Cursor::skip_statement() {
  std::string words;
  while (!at_batch_end()) {
    const bool belongs = (at("IF EXISTS") && !at("(", 2)) || at("DROP MEMBER") ||
                         (at("ROLLBACK") && words.ends_with("WITH "));
    if (!belongs &&
        (at_soft_keyword() ||
         at_any(
             "; SELECT INSERT UPDATE DELETE MERGE CREATE ALTER DROP EXEC EXECUTE DECLARE SET IF "
             "ELSE WHILE BEGIN END PRINT RAISERROR THROW RETURN COMMIT ROLLBACK SAVE TRUNCATE USE "
             "GRANT DENY REVOKE OPEN CLOSE FETCH DEALLOCATE GOTO BREAK CONTINUE WAITFOR DBCC BULK "
             "BACKUP RESTORE REVERT CHECKPOINT RECONFIGURE"))) {
      break;
    }
    if (peek().kind == Kind::Go) unexpected();
    words += at("(") ? skip_brackets() : upper(take().text) + " ";
  }
  return words;
}

void Cursor::postpone(std::string feature) {
  if (!refused) refused = {peek().start, std::move(feature)};
}

std::string Cursor::text_since(std::size_t start) const {
  return std::string(source.substr(start, tokens_[at_ - 1].end - start));
}

void Cursor::unexpected() const {
  const Token& token = peek().kind == Kind::End && at_ > 0 ? tokens_[at_ - 1] : peek();
  if (token.kind == Kind::Unclosed) {
    if (source.substr(token.start).starts_with("/*")) raise(113, "Missing end comment mark '*/'.");
    raise(105,
          cat("Unclosed quotation mark after the character string '", abbreviate(token.text), "'."),
          "an apostrophe inside text is written twice; pass free text as a parameter");
  }
  const bool keyword =
      token.kind == Kind::Word && is_reserved(token.text) && peek().kind != Kind::End;
  const bool after_text = at_ > 0 && tokens_[at_ - 1].end == token.start &&
                          token.kind == Kind::Word && source[token.start - 1] == '\'';
  raise(keyword ? 156 : 102,
        cat("Incorrect syntax near ", keyword ? "the keyword " : "", "'", abbreviate(token.text),
            "'."),
        token.kind == Kind::Go
            ? "GO belongs to SQL Server's tools; the server itself does not take it"
        : after_text ? "an apostrophe inside text is written twice; pass free text as a parameter"
                     : "");
}

void Cursor::Nesting::add(int cost) {
  constexpr int limit = 2000;
  if ((cursor_.depth_ += cost) > limit) {
    raise(191,
          "Some part of your SQL statement is nested too deeply. Rewrite the query or break it up "
          "into smaller queries.");
  }
}

}  // namespace weir::tsql
