#include <algorithm>

#include "core/text.hpp"
#include "tsql/syntax/cursor.hpp"

// An option is accepted if weir follows it, if it changes no result, or if it is set to what weir
// does anyway.
namespace weir::tsql {
namespace {

using ast::Command;
using enum Command::Kind;

constexpr std::string_view followed =
    "XACT_ABORT NOCOUNT NOEXEC SHOWPLAN_TEXT ANSI_NULLS QUOTED_IDENTIFIER ANSI_WARNINGS ARITHABORT "
    "ANSI_PADDING FMTONLY IMPLICIT_TRANSACTIONS CURSOR_CLOSE_ON_COMMIT";

bool changes_nothing(const std::string& option, bool on) {
  if (is_one_of(option, "RESULT_SET_CACHING NO_BROWSETABLE")) return true;
  return is_one_of(
      option,
      on ? "ANSI_NULL_DFLT_ON CONCAT_NULL_YIELDS_NULL"
         : "NUMERIC_ROUNDABORT ARITHIGNORE PARSEONLY ANSI_NULL_DFLT_OFF SHOWPLAN_ALL SHOWPLAN_XML");
}

ast::Block parse_switches(Cursor& cursor) {
  std::vector<std::string> options;
  do {
    options.push_back(upper(cursor.identifier()));
  } while (cursor.accept(","));
  if (!cursor.at_any("ON OFF")) {
    cursor.postpone("SET " + options[0]);
    cursor.skip_statement();
    return {};
  }

  const bool on = cursor.at("ON");
  ast::Block commands;
  for (const std::string& option : options) {
    if (!on && option == "QUOTED_IDENTIFIER") cursor.batch.ends_quoted_identifier = true;
    if (!on && option == "ANSI_NULLS") cursor.batch.ends_ansi_nulls = true;
    if (is_one_of(option, followed)) {
      commands.body.push_back(
          {.body = Command{.kind = Switch, .name = {.object = option}, .on = on}});
    } else if (!changes_nothing(option, on)) {
      cursor.postpone(cat("SET ", option, on ? " ON" : " OFF"));
    }
  }
  cursor.take();
  return commands;
}

}  // namespace

ast::Statement parse_option(Cursor& cursor) {
  static constexpr std::pair<std::string_view, Command::Kind> with_values[] = {
      {"DATEFIRST", DateFirst}, {"DATEFORMAT", DateFormat}, {"LANGUAGE", Language},
      {"ROWCOUNT", RowCount},   {"TEXTSIZE", TextSize},     {"CONTEXT_INFO", ContextInfo}};
  for (const auto& [word, kind] : with_values) {
    if (!cursor.accept(word)) continue;
    if (!cursor.at_name()) return {.body = Command{kind, {parse_value(cursor)}}};
    return {.body = Command{kind, {{.literal = {text_type(false), cursor.identifier()}}}}};
  }

  if (cursor.accept("IDENTITY_INSERT"))
    return {.body =
                Command{.kind = IdentityInsert, .name = cursor.name(), .on = cursor.on_or_off()}};
  if (cursor.accept("TRANSACTION ISOLATION LEVEL") || cursor.accept("TRAN ISOLATION LEVEL")) {
    const bool holds_locks = !cursor.at("READ");
    cursor.skip_statement();
    return {.body = Command{.kind = Isolation, .on = holds_locks}};
  }
  if (cursor.at_any("LOCK_TIMEOUT DEADLOCK_PRIORITY STATISTICS")) {
    cursor.skip_statement();
    return {};
  }
  return {.body = parse_switches(cursor)};
}

}  // namespace weir::tsql
