#include <algorithm>

#include "core/override.hpp"
#include "core/text.hpp"
#include "tsql/error.hpp"
#include "tsql/syntax/cursor.hpp"

namespace weir::tsql {
namespace {

using ast::Command;
using ast::Expression;
using ast::Statement;
using ast::Statements;

class StatementParser {
public:
  explicit StatementParser(Cursor& cursor) : cursor_(cursor) {}

  Statements until(std::string_view end) {
    Statements statements;
    while (true) {
      while (cursor_.accept(";")) cursor_.new_schema.clear();
      if (end.empty() ? cursor_.at_batch_end() : cursor_.accept(end)) return statements;
      statements.push_back(statement());
    }
  }

private:
  Statement statement() {
    const Cursor::Nesting nesting(cursor_, 10);
    const std::size_t offset = cursor_.peek().start;
    const Override refused(cursor_.refused, {});
    const Override draws(cursor_.draws_from_sequence, false);
    const Override locks(cursor_.asks_for_locks, false);
    const Override namespaces(cursor_.xml_namespaces, {});
    Statement parsed = body(std::exchange(first_, false));
    parsed.offset = offset;
    parsed.draws_from_sequence = cursor_.draws_from_sequence;
    parsed.asks_for_locks = cursor_.asks_for_locks;
    parsed.end = cursor_.taken_end();
    if (cursor_.accept("OPTION")) {
      const std::vector<std::string> hints = split(cursor_.skip_brackets(), " ");
      const auto hint = std::ranges::find(hints, "MAXRECURSION");
      if (hint != hints.end()) parsed.max_recursion = parse_integer(hint[1]).value_or(100);
    }
    if (cursor_.refused) parsed.body = cursor_.batch.refusals.emplace_back(*cursor_.refused);
    return parsed;
  }

  Statements branch() {
    Statements statements;
    statements.push_back(statement());
    while (cursor_.accept(";")) {
    }
    return statements;
  }

  Statement body(bool first) {
    if (auto files = parse_file_statement(cursor_)) return std::move(*files);
    if (auto policy = parse_security_policy(cursor_)) return std::move(*policy);
    if (auto partitions = parse_partitioning(cursor_)) return std::move(*partitions);
    if (auto upkeep = parse_administration(cursor_)) return std::move(*upkeep);
    if (cursor_.at_any("WITH SELECT ( INSERT UPDATE DELETE MERGE")) return data_statement();
    if (cursor_.at_any("OPEN FETCH CLOSE DEALLOCATE"))
      return {.body = parse_cursor_command(cursor_)};
    if (cursor_.at_any("CREATE ALTER DROP")) return parse_definition(cursor_, first);
    if (cursor_.at_any("EXEC EXECUTE")) return {.body = parse_execute(cursor_)};
    if (cursor_.accept("TRUNCATE TABLE")) return {.body = parse_truncate(cursor_)};
    if (cursor_.accept("DECLARE")) return {.body = declare()};
    if (cursor_.accept("SET")) return set();
    if (cursor_.accept("IF")) {
      ast::If choice{parse_condition(cursor_), branch()};
      if (cursor_.accept("ELSE")) choice.otherwise = branch();
      return {.body = std::move(choice)};
    }
    if (cursor_.accept("WHILE")) {
      ++cursor_.loops;
      ast::While loop{parse_condition(cursor_), branch()};
      --cursor_.loops;
      return {.body = std::move(loop)};
    }
    if (cursor_.accept("BEGIN TRY")) return {.body = try_catch()};
    if (!cursor_.at_any("TRAN TRANSACTION DISTRIBUTED", 1) && cursor_.accept("BEGIN")) {
      const bool is_atomic = cursor_.accept("ATOMIC WITH");
      if (is_atomic) cursor_.skip_brackets();
      return {.body = ast::Block{until("END"), is_atomic}};
    }
    if (cursor_.accept("USE"))
      return {.body = Command{.kind = Command::Kind::Use, .name = cursor_.name()}};
    if (first && cursor_.at_name() && !cursor_.at("THROW") && !cursor_.at_label())
      return {.body = parse_execute(cursor_)};
    return {.body = command()};
  }

  Statement data_statement() {
    std::optional<Expression> tracking_context;
    if (cursor_.accept("WITH CHANGE_TRACKING_CONTEXT (")) {
      tracking_context = parse_value(cursor_);
      cursor_.expect(")");
    }
    auto with = parse_with(cursor_);
    if (cursor_.at_any("SELECT (")) {
      ast::Select select{parse_query(cursor_)};
      select.query.with = std::move(with);
      return {.body = std::move(select)};
    }
    ast::Change change = parse_change(cursor_);
    change.with = std::move(with);
    change.tracking_context = std::move(tracking_context);
    return {.body = std::move(change)};
  }

  ast::Try try_catch() {
    ast::Try guarded{until("END TRY")};
    cursor_.expect("BEGIN CATCH");
    ++cursor_.catch_blocks;
    guarded.handler = until("END CATCH");
    --cursor_.catch_blocks;
    return guarded;
  }

  ast::Block declare() {
    ast::Block initialisers;
    if (cursor_.at_name()) {
      initialisers.body.push_back(
          {cursor_.peek().start, parse_cursor_declaration(cursor_, cursor_.identifier())});
      return initialisers;
    }
    do {
      if (cursor_.peek().kind != Token::Kind::Variable) cursor_.unexpected();
      const Token& name = cursor_.take();
      const auto same = [&](const ast::Variable& known) { return iequals(known.name, name.text); };
      if (std::ranges::any_of(cursor_.batch.variables, same) ||
          std::ranges::any_of(cursor_.batch.parameters, same)) {
        raise(134, cat("The variable name '", name.text,
                       "' has already been declared. Variable names "
                       "must be unique within a query batch or stored procedure."));
      }
      cursor_.accept("AS");
      if (cursor_.accept("CURSOR")) continue;
      if (auto table =
              cursor_.accept("TABLE") ? parse_table_body(cursor_, {}) : cursor_.table_type()) {
        table->name.object = name.text;
        cursor_.table_variables.push_back(name.text);
        initialisers.body.push_back({name.start, std::move(*table)});
        continue;
      }
      cursor_.batch.variables.push_back({name.text, cursor_.type(1)});
      cursor_.accept("NOT NULL");  // In a natively compiled module.
      if (cursor_.accept("="))
        initialisers.body.push_back({name.start, ast::Assign{name.text, parse_value(cursor_)}});
    } while (cursor_.accept(","));
    return initialisers;
  }

  Statement set() {
    if (!cursor_.at_variable()) return parse_option(cursor_);
    if (cursor_.at("= CURSOR", 1)) {
      const std::string name = cursor_.take().text;
      cursor_.take();
      return {.body = parse_cursor_declaration(cursor_, name)};
    }
    const Expression target{Expression::Kind::Variable, cursor_.peek().start, cursor_.variable()};
    if (!cursor_.at("."))
      return {.body = ast::Assign{target.text, parse_assigned(cursor_, target)}};
    cursor_.take();
    return {.body = ast::Assign{target.text, parse_method(cursor_, target, cursor_.identifier())}};
  }

  Command transaction(const std::string& verb) {
    using enum Command::Kind;
    Command command{verb == "BEGIN"    ? Begin
                    : verb == "COMMIT" ? Commit
                    : verb == "SAVE"   ? Save
                                       : Rollback};
    if (cursor_.accept("DISTRIBUTED")) cursor_.postpone("distributed transactions");
    const bool may_name = cursor_.accept_any("TRAN TRANSACTION WORK").starts_with("TRAN");
    if (cursor_.at("WITH ( DELAYED_DURABILITY") && cursor_.accept("WITH")) cursor_.skip_brackets();
    if (!may_name) return command;
    if (cursor_.at_variable()) {
      command.arguments.push_back(
          {Expression::Kind::Variable, cursor_.peek().start, cursor_.variable()});
    } else if (at_value(cursor_) && cursor_.at_name()) {
      command.name.object = cursor_.identifier();
    }
    if (cursor_.accept("WITH MARK") && cursor_.at_text()) cursor_.take();
    return command;
  }

  Command command() {
    using enum Command::Kind;
    if (cursor_.at_any("BEGIN COMMIT ROLLBACK SAVE"))
      return transaction(upper(cursor_.take().text));
    if (cursor_.at_any("BREAK CONTINUE")) {
      if (cursor_.loops == 0)
        raise(135,
              "Cannot use a BREAK or CONTINUE statement outside the scope of a WHILE statement.");
      return {cursor_.accept_any("BREAK CONTINUE") == "BREAK" ? Break : Continue};
    }
    if (cursor_.accept("RETURN"))
      return at_value(cursor_) ? Command{Return, {parse_value(cursor_)}} : Command{Return};
    if (cursor_.accept("PRINT")) return {Print, {parse_value(cursor_)}};
    if (cursor_.accept("WAITFOR DELAY")) return {WaitFor, {parse_value(cursor_)}};
    if (cursor_.accept("THROW")) {
      Command thrown{Throw};
      if (at_value(cursor_)) thrown.arguments = parse_value_list(cursor_);
      if (thrown.arguments.empty() && cursor_.catch_blocks == 0) {
        raise(10704, "To rethrow an error, a THROW statement must be used inside a CATCH block.");
      }
      if (!thrown.arguments.empty() && thrown.arguments.size() != 3) cursor_.unexpected();
      return thrown;
    }
    if (cursor_.accept("RAISERROR (")) {
      Command raised{RaiseError, parse_value_list(cursor_)};
      if (raised.arguments.size() < 3) cursor_.unexpected();
      cursor_.expect(")");
      if (cursor_.at_any("NOWAIT LOG SETERROR", 1) && cursor_.accept("WITH")) {
        while (!cursor_.accept_any("NOWAIT LOG SETERROR ,").empty()) {
        }
      }
      return raised;
    }
    if (cursor_.at_label()) {
      Command label{.kind = Label, .name = {.object = cursor_.identifier()}};
      cursor_.take();
      return label;
    }
    if (cursor_.accept("GOTO")) return {.kind = GoTo, .name = {.object = cursor_.identifier()}};
    if (cursor_.at(":")) refuse("sqlcmd commands outside init scripts and weir sql");
    cursor_.unexpected();
  }

  Cursor& cursor_;
  bool first_ = true;
};

}  // namespace

bool at_value(const Cursor& cursor) {
  const Token::Kind kind = cursor.peek().kind;
  if (kind == Token::Kind::Word) {
    return (cursor.at_name() && !cursor.at("THROW") && !cursor.at_soft_keyword()) ||
           cursor.at_any(
               "NULL DEFAULT CASE COALESCE CONVERT TRY_CONVERT NULLIF LEFT RIGHT "
               "CURRENT_TIMESTAMP");
  }
  return kind == Token::Kind::Symbol ? cursor.at_any("- + ( ~") : kind < Token::Kind::Symbol;
}

void parse_statements(Cursor& cursor) {
  cursor.batch.statements = StatementParser(cursor).until("");
}

}  // namespace weir::tsql
