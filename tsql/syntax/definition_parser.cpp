#include <limits>

#include "core/text.hpp"
#include "tsql/error.hpp"
#include "tsql/syntax/cursor.hpp"

// CREATE, ALTER and DROP of everything but tables.
namespace weir::tsql {
namespace {

ast::Statement parse_drop(Cursor& cursor) {
  ast::Drop drop{cursor.accept_any(
      "TABLE VIEW PROC PROCEDURE SCHEMA INDEX FUNCTION TRIGGER SEQUENCE SYNONYM TYPE")};
  if (drop.kind.empty()) cursor.unexpected();
  if (drop.kind == "PROC") drop.kind = "PROCEDURE";
  drop.if_exists = cursor.accept("IF EXISTS");
  ast::Block indexes;
  do {
    const std::size_t offset = cursor.peek().start;
    const ast::Name& name = drop.names.emplace_back(cursor.name());
    if (drop.kind != "INDEX") continue;
    const ast::Name table =
        cursor.accept("ON") ? cursor.name() : ast::Name{"", name.database, name.schema};
    if (cursor.at("WITH (") && cursor.accept("WITH")) cursor.skip_brackets();
    indexes.body.push_back(
        {offset, ast::AlterTable{
                     ast::AlterTable::Kind::DropConstraint, table, {name.object}, drop.if_exists}});
  } while (cursor.accept(","));
  if (cursor.accept("ON DATABASE")) {
    for (ast::Name& name : drop.names) name.schema = ast::database_triggers;
  }
  if (drop.kind == "INDEX") return {.body = std::move(indexes)};
  return {.body = std::move(drop)};
}

ast::DefineSequence parse_sequence(Cursor& cursor, bool creates) {
  using Limits = std::numeric_limits<std::int64_t>;
  ast::DefineSequence sequence{cursor.name(), creates};
  if (cursor.accept("AS")) sequence.type = cursor.type(1);
  while (true) {
    if (cursor.accept("START WITH")) {
      sequence.start = cursor.integer();
    } else if (cursor.accept("RESTART")) {
      sequence.restarts = true;
      if (cursor.accept("WITH")) sequence.start = cursor.integer();
    } else if (cursor.accept("INCREMENT BY")) {
      sequence.step = cursor.integer();
    } else if (cursor.at("MINVALUE") || cursor.at("NO MINVALUE")) {
      sequence.least =
          cursor.accept("NO MINVALUE") ? Limits::min() : (cursor.take(), cursor.integer());
    } else if (cursor.at("MAXVALUE") || cursor.at("NO MAXVALUE")) {
      sequence.most =
          cursor.accept("NO MAXVALUE") ? Limits::max() : (cursor.take(), cursor.integer());
    } else if (const bool cycles = cursor.accept("CYCLE"); cycles || cursor.accept("NO CYCLE")) {
      sequence.cycles = cycles;
    } else if (cursor.accept("CACHE")) {
      if (cursor.peek().kind == Token::Kind::Number) cursor.take();
    } else if (!cursor.accept("NO CACHE")) {
      return sequence;
    }
  }
}

void parse_type_definition(Cursor& cursor) {
  if (cursor.accept("AS TABLE")) {
    parse_table_body(cursor, {});
    return;
  }
  if (cursor.accept("EXTERNAL NAME")) {
    cursor.postpone("CLR types");
    cursor.name();
    return;
  }
  cursor.expect("FROM");
  cursor.column_type(1);
  if (!cursor.accept("NOT NULL")) cursor.accept("NULL");
}

void parse_module_options(Cursor& cursor, ast::Module& module) {
  for (bool more = cursor.accept("WITH"); more; more = cursor.accept(",")) {
    if (cursor.accept("RETURNS NULL ON NULL INPUT")) {
      module.null_on_null = true;
    } else if (!cursor.accept("CALLED ON NULL INPUT")) {
      if (!cursor.accept("EXECUTE AS") && !cursor.accept("EXEC AS")) cursor.accept("INLINE =");
      if (cursor.at_text() && cursor.peek().text != "dbo")
        cursor.postpone("EXECUTE AS another user");
      if (cursor.at("SCHEMABINDING")) module.is_schema_bound = true;
      cursor.take();
    }
  }
}

void parse_module_query(Cursor& cursor, ast::Module& module) {
  const bool bracketed = cursor.at("( WITH") && cursor.accept("(");
  module.query = parse_whole_query(cursor);
  if (bracketed) cursor.expect(")");
  check_inner_query(cursor, module.query);
  module.checks_changes = cursor.accept("WITH CHECK OPTION");
  while (cursor.accept(";")) {
  }
  if (!cursor.at_batch_end()) cursor.unexpected();
}

void parse_view(Cursor& cursor, ast::Module& module) {
  if (cursor.at("(")) module.columns = cursor.column_list();
  parse_module_options(cursor, module);
  cursor.expect("AS");
  parse_module_query(cursor, module);
}

void parse_procedure(Cursor& cursor, ast::Module& module) {
  const bool bracketed = cursor.accept("(");
  parse_parameters(cursor);
  if (bracketed) cursor.expect(")");
  parse_module_options(cursor, module);
  cursor.expect("AS");
  if (cursor.at("EXTERNAL NAME")) refuse("CLR modules");
  parse_statements(cursor);
}

void parse_function(Cursor& cursor, ast::Module& module) {
  cursor.expect("(");
  parse_parameters(cursor);
  cursor.expect(") RETURNS");
  if (cursor.at_variable()) {
    module.code = "TF";
    const std::string name = cursor.table_variables.emplace_back(cursor.take().text);
    cursor.expect("TABLE");
    module.result = parse_table_body(cursor, {.object = name});
  } else if (cursor.accept("TABLE")) {
    module.code = "IF";
  } else {
    module.returns = cursor.type(1);
  }
  parse_module_options(cursor, module);
  cursor.accept("AS");
  if (cursor.at("EXTERNAL NAME") || cursor.at("(")) refuse("CLR modules");
  if (module.code != "IF") return parse_statements(cursor);
  cursor.expect("RETURN");
  parse_module_query(cursor, module);
}

void parse_trigger(Cursor& cursor, ast::Module& module) {
  using enum ast::Action::Kind;
  cursor.expect("ON");
  if (cursor.at("ALL")) refuse("triggers ON ALL SERVER");
  const bool of_database = cursor.accept("DATABASE");
  if (!of_database) module.table = cursor.name();
  parse_module_options(cursor, module);
  module.runs_instead = cursor.accept("INSTEAD OF");
  if (!module.runs_instead && !cursor.accept("FOR")) cursor.expect("AFTER");
  do {
    if (of_database) {
      module.definition_events.push_back(upper(cursor.identifier()));
      continue;
    }
    const std::string event = cursor.accept_any("INSERT UPDATE DELETE");
    if (event.empty()) cursor.unexpected();
    module.events.push_back(event == "INSERT" ? Insert : event == "UPDATE" ? Update : Delete);
  } while (cursor.accept(","));
  cursor.accept("NOT FOR REPLICATION");
  cursor.expect("AS");
  if (cursor.at("EXTERNAL NAME")) refuse("CLR modules");
  parse_statements(cursor);
}

}  // namespace

ast::Module parse_module_body(Cursor& cursor, std::string_view kind) {
  ast::Module module{kind == "VIEW"       ? "V"
                     : kind == "FUNCTION" ? "FN"
                     : kind == "TRIGGER"  ? "TR"
                                          : "P"};
  try {
    if (module.code == "V") parse_view(cursor, module);
    if (module.code == "P") parse_procedure(cursor, module);
    if (module.code == "TR") parse_trigger(cursor, module);
    if (module.code == "FN") parse_function(cursor, module);
  } catch (const Refused& refused) {
    cursor.postpone(refused.feature);
    while (!cursor.at_batch_end()) cursor.take();
  }
  module.refusal = std::exchange(cursor.refused, {});
  module.body = std::exchange(cursor.batch, {});
  return module;
}

ast::Statement parse_definition(Cursor& cursor, bool first_in_batch) {
  if (cursor.accept("DROP")) return parse_drop(cursor);
  if (cursor.accept("CREATE TABLE")) return parse_create_table(cursor);
  if (cursor.accept("ALTER TABLE")) return parse_alter_table(cursor);
  if (cursor.accept("ALTER SCHEMA")) {
    const ast::Name to{.schema = cursor.identifier()};
    cursor.expect("TRANSFER");
    cursor.accept("OBJECT ::");
    return {.body = ast::Rename{cursor.name(), to}};
  }
  ast::DefineObject object{.may_create = cursor.accept("CREATE")};
  object.may_replace = cursor.accept("OR ALTER") || cursor.accept("ALTER");
  if (!object.may_replace && cursor.at_any("UNIQUE CLUSTERED NONCLUSTERED COLUMNSTORE INDEX"))
    return parse_create_index(cursor);
  if (cursor.accept("SEQUENCE")) return {.body = parse_sequence(cursor, object.may_create)};
  object.kind = cursor.accept_any(cat("VIEW PROC PROCEDURE FUNCTION TRIGGER",
                                      object.may_replace ? "" : " SCHEMA SYNONYM TYPE"));
  if (object.kind.empty()) cursor.unexpected();
  if (object.kind == "PROC") object.kind = "PROCEDURE";
  object.name = cursor.name();
  if (object.kind == "SCHEMA") {
    if (cursor.accept("AUTHORIZATION")) cursor.identifier();
    if (first_in_batch) cursor.new_schema = object.name.object;
  } else if (object.kind == "SYNONYM") {
    cursor.expect("FOR");
    const std::size_t start = cursor.peek().start;
    cursor.name();
    cursor.refused.reset();  // Its target matters only once it is used.
    object.source = cursor.text_since(start);
  } else if (object.kind == "TYPE") {
    const std::size_t start = cursor.peek().start;
    parse_type_definition(cursor);
    object.source = cursor.text_since(start);
  } else if (first_in_batch) {
    // The body is parsed now to find its faults, and again from the source when it is used.
    parse_module_body(cursor, object.kind);
    object.source = cursor.source.substr(cursor.source.find_first_not_of("\r\n"));
  } else {
    raise(111,
          cat("'CREATE/ALTER ", object.kind, "' must be the first statement in a query batch."),
          "put GO on a line before it");
  }
  return {.body = std::move(object)};
}

}  // namespace weir::tsql
