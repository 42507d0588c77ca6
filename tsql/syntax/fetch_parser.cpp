#include "tsql/syntax/cursor.hpp"

// The statements of T-SQL's cursors.
namespace weir::tsql {

using ast::CursorCommand;
using enum CursorCommand::Kind;

CursorCommand parse_cursor_declaration(Cursor& cursor, std::string name) {
  CursorCommand command{Declare, std::move(name)};
  if (command.name.starts_with('@')) command.local = true;
  if (cursor.accept("INSENSITIVE")) command.model = "STATIC";
  if (cursor.accept("SCROLL") && command.model.empty()) command.model = "KEYSET";
  cursor.expect("CURSOR");
  while (!cursor.accept("FOR")) {
    const std::string option = cursor.accept_any(
        "LOCAL GLOBAL FORWARD_ONLY SCROLL STATIC KEYSET DYNAMIC FAST_FORWARD READ_ONLY "
        "SCROLL_LOCKS "
        "OPTIMISTIC TYPE_WARNING");
    if (option.empty()) cursor.unexpected();
    if (is_one_of(option, "LOCAL GLOBAL") && !command.local) command.local = option == "LOCAL";
    if (is_one_of(option, "STATIC KEYSET DYNAMIC FAST_FORWARD")) command.model = option;
    if (option == "SCROLL" && command.model.empty()) command.model = "KEYSET";
  }
  command.query = std::make_shared<ast::Query>(parse_whole_query(cursor));
  if (!cursor.accept("FOR READ ONLY") && cursor.accept("FOR UPDATE")) cursor.skip_statement();
  return command;
}

CursorCommand parse_cursor_command(Cursor& cursor) {
  const std::string verb = cursor.accept_any("OPEN FETCH CLOSE DEALLOCATE");
  CursorCommand command{verb == "OPEN"    ? Open
                        : verb == "FETCH" ? Fetch
                        : verb == "CLOSE" ? Close
                                          : Deallocate};
  if (command.kind == Fetch) {
    command.direction = cursor.accept_any("NEXT PRIOR FIRST LAST ABSOLUTE RELATIVE");
    if (command.direction == "ABSOLUTE" || command.direction == "RELATIVE")
      command.distance = parse_value(cursor);
    cursor.accept("FROM");
  }
  if (cursor.at_name(1)) cursor.accept("GLOBAL");
  command.name = cursor.at_variable() ? cursor.take().text : cursor.identifier();
  for (bool more = command.kind == Fetch && cursor.accept("INTO"); more; more = cursor.accept(","))
    command.variables.push_back(cursor.variable());
  return command;
}

}  // namespace weir::tsql
