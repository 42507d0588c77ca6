#include <utility>

#include "tsql/syntax/cursor.hpp"

// BULK INSERT, COPY INTO, OPENROWSET, and external tables with their sources and formats.
namespace weir::tsql {
namespace {

using ast::Options;
using ast::Statement;

// Up to the closing bracket, which it takes. Options within options count as the others do.
void parse_options(Cursor& cursor, Options& options) {
  const Cursor::Nesting nesting(cursor);
  while (!cursor.accept(")")) {
    if (cursor.accept(",")) continue;
    const std::string name = upper(cursor.take().text);
    const bool has_value = cursor.accept("=");

    if (name.ends_with("CREDENTIAL")) {  // A store's binding says how to sign in.
      cursor.at("(") ? cursor.skip_brackets() : cursor.take().text;
    } else if (cursor.accept("(")) {
      Options ignored;
      parse_options(cursor, name == "ORDER" ? ignored : options);
    } else if (has_value) {
      const Token& value = cursor.take();
      options[name] = value.kind == Token::Kind::Bytes ? "0x" + value.text : value.text;
    } else {
      options[name] = "";
    }
  }
}

Options parse_with_options(Cursor& cursor) {
  Options options;
  if (cursor.accept("WITH (")) parse_options(cursor, options);
  return options;
}

std::vector<std::string> parse_paths(Cursor& cursor) {
  std::vector<std::string> paths = {cursor.text()};
  while (cursor.at_text(1) && cursor.accept(",")) paths.push_back(cursor.text());
  return paths;
}

ast::LoadFiles parse_load(Cursor& cursor, bool is_copy) {
  ast::LoadFiles load{is_copy, cursor.name()};
  if (is_copy && cursor.accept("(")) {
    do {
      ast::LoadFiles::Column& column = load.columns.emplace_back(cursor.identifier());
      if (cursor.accept("DEFAULT")) column.fallback = parse_value(cursor);
      if (cursor.peek().kind == Token::Kind::Number) column.field = cursor.integer();
    } while (cursor.accept(","));
    cursor.expect(")");
  }
  cursor.expect("FROM");
  load.paths = parse_paths(cursor);
  load.options = parse_with_options(cursor);
  return load;
}

Statement parse_external_table(Cursor& cursor) {
  ast::DefineTable table{cursor.name()};
  if (cursor.accept("(")) {
    do {
      const std::string name = cursor.identifier();
      if (cursor.at_any(", )")) continue;  // Only a query can give it a type.
      ast::ColumnDefinition& column = table.columns.emplace_back(cursor.column_type(1));
      column.name = name;
      if (cursor.accept("COLLATE")) column.collation = cursor.collation();
      if (!cursor.accept("NOT NULL")) cursor.accept("NULL");
    } while (cursor.accept(","));
    cursor.expect(")");
  }
  table.external = parse_with_options(cursor);
  if (cursor.at("AS")) cursor.postpone("CREATE EXTERNAL TABLE AS SELECT");
  if (cursor.accept("AS")) parse_whole_query(cursor);
  if (!table.external.contains("FILE_FORMAT"))
    cursor.postpone("external tables that are not files");
  return {.body = std::move(table)};
}

}  // namespace

std::optional<Statement> parse_file_statement(Cursor& cursor) {
  if (cursor.accept("BULK INSERT")) return Statement{.body = parse_load(cursor, false)};
  if (cursor.accept("COPY INTO")) return Statement{.body = parse_load(cursor, true)};
  if (cursor.accept("CREATE EXTERNAL TABLE")) return parse_external_table(cursor);
  if (cursor.accept("DROP EXTERNAL TABLE")) {
    const bool if_exists = cursor.accept("IF EXISTS");
    return Statement{.body = ast::Drop{"TABLE", {cursor.name()}, if_exists}};
  }

  for (const char* kind : {"EXTERNAL DATA SOURCE", "EXTERNAL FILE FORMAT"}) {
    if (!cursor.at_any("CREATE DROP") || !cursor.at(kind, 1)) continue;
    const bool drops = cursor.accept_any("CREATE DROP") == "DROP";
    cursor.expect(kind);
    return Statement{
        .body = ast::Register{kind, cursor.identifier(), parse_with_options(cursor), drops}};
  }
  return std::nullopt;
}

void parse_open_rowset(Cursor& cursor, ast::TableSource& source) {
  source.kind = ast::TableSource::Kind::Files;
  cursor.expect("( BULK");
  const bool is_list = cursor.accept("(");
  source.listed = parse_paths(cursor);
  if (is_list) cursor.expect(")");
  parse_options(cursor, source.options);
  if (cursor.accept("WITH (")) source.shape = parse_shape(cursor);
}

}  // namespace weir::tsql
