#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tsql/syntax/lexer.hpp"
#include "tsql/syntax/parser.hpp"

namespace weir::tsql {

// The parser's place in the tokens, and what it has learnt of the batch so far.
// `words` below is a keyword or symbol, or several in a row with spaces between.
class Cursor {
public:
  Cursor(std::string_view text, UserTypes types);

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  const Token& take();
  [[nodiscard]] bool at(std::string_view words, std::size_t ahead = 0) const;
  // Whether the token is any one of `choices`.
  [[nodiscard]] bool at_any(std::string_view choices, std::size_t ahead = 0) const;
  [[nodiscard]] bool at_name(std::size_t ahead = 0) const;
  [[nodiscard]] bool at_text(std::size_t ahead = 0) const;
  [[nodiscard]] bool at_variable(std::size_t ahead = 0) const;
  [[nodiscard]] bool at_label() const;
  // Whether a word that is not reserved starts the next statement all the same.
  [[nodiscard]] bool at_soft_keyword() const;
  [[nodiscard]] bool at_batch_end() const;
  bool accept(std::string_view words);
  // The choice that was there, in upper case; empty if none was.
  std::string accept_any(std::string_view choices);
  void expect(std::string_view words);

  std::string identifier();
  ast::Name name();
  // (a, b DESC)
  std::vector<std::string> column_list(std::vector<std::string>* descending = nullptr);
  std::int64_t integer();
  // Quoted text.
  std::string text();
  bool on_or_off();
  Type type(int default_length);
  // After COLLATE. Nothing stands for the database's.
  std::optional<Collation> collation();
  // The same as `type`, with what else a column's type says. One that weir lacks is left to the
  // caller.
  ast::ColumnDefinition column_type(int default_length);
  // Takes the name of a table type, if one is here, and gives its columns.
  std::optional<ast::DefineTable> table_type();
  // Takes a variable, which must have been declared.
  std::string variable();
  // Passes over a bracketed list, and returns the words in it.
  std::string skip_brackets();
  // Passes over the rest of a statement that has no other inside it, and returns the words in it.
  std::string skip_statement();
  // Has the statement at hand refused when it is reached. The caller reads on past the feature.
  void postpone(std::string feature);
  [[nodiscard]] std::size_t taken_end() const { return tokens_[at_ - 1].end; }
  [[nodiscard]] bool at_table_variable() const;
  // From `start` to the end of the last token taken.
  [[nodiscard]] std::string text_since(std::size_t start) const;

  // Raises the syntax error for the token at hand.
  [[noreturn]] void unexpected() const;

  // Bounds the depth of the tree, and so of every recursion over it. A chain such as a + b + c
  // deepens the tree by a little for each link, and a bracket by a lot.
  class Nesting {
  public:
    explicit Nesting(Cursor& cursor, int cost = 15) : cursor_(cursor), before_(cursor.depth_) {
      add(cost);
    }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { cursor_.depth_ = before_; }
    void add(int cost = 1);

  private:
    Cursor& cursor_;
    int before_;
  };

  std::string_view source;
  ast::Batch batch;
  std::vector<std::string> table_variables;
  int loops = 0;
  int catch_blocks = 0;
  std::optional<ast::Refusal> refused;
  bool draws_from_sequence = false;
  bool asks_for_locks = false;
  std::string xml_namespaces;  // Those of WITH XMLNAMESPACES, as XQuery declares them.
  std::string new_schema;      // Until a semicolon, tables after CREATE SCHEMA are part of it.
  ast::Change* inserting = nullptr;  // While the SELECT of an INSERT is read.

private:
  // The definition of the user's type whose name is here, and the number of tokens in that name.
  [[nodiscard]] std::pair<std::string, std::size_t> user_type() const;

  UserTypes types_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

// The grammar, a file for each part.
ast::Expression parse_value(Cursor& cursor);
std::vector<ast::Expression> parse_value_list(Cursor& cursor);
ast::Expression parse_value_or_default(Cursor& cursor);
ast::Expression parse_condition(Cursor& cursor);
// Reads `= value`, or `+= value` and the like as an operation on `target`.
ast::Expression parse_assigned(Cursor& cursor, ast::Expression target);
std::vector<ast::Ordering> parse_orderings(Cursor& cursor);
// Of a built-in function, or of the user's once its name has been read.
ast::Expression parse_call(Cursor& cursor);
std::vector<ast::Expression> parse_arguments(Cursor& cursor);

// Its name has been read, and so has `target`'s dot.
ast::Expression parse_method(Cursor& cursor, ast::Expression target, std::string name);
// After OVER, or after AS in a WINDOW clause.
ast::Window parse_window(Cursor& cursor);

ast::Query parse_query(Cursor& cursor);
// After GROUP BY.
void parse_group_by(Cursor& cursor, ast::Query& query);
// With any common tables before it.
ast::Query parse_whole_query(Cursor& cursor);
ast::QueryPointer parse_subquery(Cursor& cursor);
// Raises for the clauses that only a whole statement may have.
void check_inner_query(const Cursor& cursor, const ast::Query& query);
ast::Query parse_values(Cursor& cursor);
std::vector<ast::CommonTable> parse_with(Cursor& cursor);
std::vector<ast::SelectItem> parse_select_items(Cursor& cursor);

bool at_alias(const Cursor& cursor);
ast::TableSource parse_from(Cursor& cursor);
ast::TableSource parse_target(Cursor& cursor, bool may_have_alias);

ast::Change parse_change(Cursor& cursor);

// Whether a value follows, where one is optional and statements need no semicolon between them.
bool at_value(const Cursor& cursor);
ast::Execute parse_execute(Cursor& cursor);
void parse_parameters(Cursor& cursor);

// After DECLARE name or SET @name =.
ast::CursorCommand parse_cursor_declaration(Cursor& cursor, std::string name);
ast::CursorCommand parse_cursor_command(Cursor& cursor);

// After SET.
ast::Statement parse_option(Cursor& cursor);
// Permissions, storage and upkeep. Nothing if the statement is of another kind.
std::optional<ast::Statement> parse_administration(Cursor& cursor);

// Statements that read files or describe them. Nothing if the statement is of another kind.
std::optional<ast::Statement> parse_file_statement(Cursor& cursor);
// After the name.
void parse_open_rowset(Cursor& cursor, ast::TableSource& source);
// After WITH (.
std::vector<ast::ShapeColumn> parse_shape(Cursor& cursor);
// Partition functions and schemes. Nothing if the statement is of another kind.
std::optional<ast::Statement> parse_security_policy(Cursor& cursor);
std::optional<ast::Statement> parse_partitioning(Cursor& cursor);
// After TRUNCATE TABLE.
ast::Truncate parse_truncate(Cursor& cursor);
// After ALTER TABLE name SWITCH.
ast::Switch parse_table_switch(Cursor& cursor, ast::Name from);

// (columns and constraints), with any storage options.
ast::DefineTable parse_table_body(Cursor& cursor, ast::Name name);
// Each starts after the words in its name.
ast::Statement parse_create_table(Cursor& cursor);
ast::Statement parse_alter_table(Cursor& cursor);
ast::Statement parse_create_index(Cursor& cursor);

// CREATE, ALTER or DROP.
ast::Statement parse_definition(Cursor& cursor, bool first_in_batch);
// From after its name to the end of the batch.
ast::Module parse_module_body(Cursor& cursor, std::string_view kind);
// Up to the end of the batch, into `cursor.batch`.
void parse_statements(Cursor& cursor);

}  // namespace weir::tsql
