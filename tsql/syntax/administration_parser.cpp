#include <algorithm>

#include "core/text.hpp"
#include "tsql/syntax/cursor.hpp"
#include "tsql/values/collation.hpp"

// Statements about permissions, storage and upkeep. Most mean nothing to a database with one user.
namespace weir::tsql {
namespace {

using ast::Command;
using ast::Statement;

Statement skipped(Cursor& cursor, int words) {
  for (int i = 0; i < words; ++i) cursor.take();
  cursor.skip_statement();
  return {};
}

Statement refused(Cursor& cursor, int words) {
  cursor.postpone(
      upper(words == 1 ? cursor.peek().text : cat(cursor.peek().text, " ", cursor.peek(1).text)));
  return skipped(cursor, words);
}

Statement parse_permission(Cursor& cursor) {
  while (cursor.accept_any("TO FROM").empty()) cursor.take();
  do {
    cursor.take();
  } while (cursor.accept(","));
  cursor.accept("WITH GRANT OPTION");
  cursor.accept("CASCADE");
  if (cursor.accept("AS")) cursor.take();
  return {};
}

Statement parse_database_options(Cursor& cursor) {
  cursor.expect("ALTER DATABASE");
  if (cursor.accept("SCOPED CONFIGURATION")) {
    cursor.accept("FOR SECONDARY");
    cursor.accept("SET");
    return skipped(cursor, 0);
  }

  ast::DefineDatabase change{cursor.accept("CURRENT") ? "" : cursor.take().text};
  if (cursor.accept("COLLATE")) change.collation = cursor.collation();
  const bool sets = cursor.accept("SET");
  if (sets && cursor.at("READ_ONLY")) cursor.postpone("a READ_ONLY database");
  const std::string options = cursor.skip_statement();
  if (options.starts_with("MODIFY NAME")) cursor.postpone("renaming a database");

  if (options.contains("CHANGE_TRACKING = "))
    change.tracks_changes = options.contains("CHANGE_TRACKING = ON");
  for (const auto& [option, on] :
       {std::pair{"RECURSIVE_TRIGGERS", " ON"}, {"CURSOR_DEFAULT", " LOCAL"}}) {
    if (options.contains(option)) change.options[option] = options.contains(cat(option, on));
  }
  if (!change.collation && !change.tracks_changes && change.options.empty()) return {};
  return {.body = std::move(change)};
}

Statement parse_create_database(Cursor& cursor) {
  ast::DefineDatabase database{cursor.identifier(), true};
  const std::vector<std::string> words = split(cursor.skip_statement(), " ");
  if (const auto clause = std::ranges::find(words, "COLLATE"); clause != words.end()) {
    database.collation = Collation::named(clause[1]);
    if (!database.collation) cursor.postpone("the collation " + clause[1]);
  }
  return {.body = std::move(database)};
}

Statement parse_alter_index(Cursor& cursor) {
  ast::AlterTable alter{ast::AlterTable::Kind::Indexes};
  if (!cursor.accept("ALL")) alter.names = {cursor.identifier()};
  cursor.expect("ON");
  alter.table = cursor.name();
  alter.on = cursor.at("REBUILD");
  const bool switches = cursor.at_any("REBUILD DISABLE");

  cursor.take();
  if (cursor.skip_statement().contains("IGNORE_DUP_KEY = ON"))
    cursor.postpone("changing IGNORE_DUP_KEY");
  return switches ? Statement{.body = std::move(alter)} : Statement();
}

// These only have to be listed, for scripts that look before they create.
std::optional<Statement> parse_listed_object(Cursor& cursor) {
  for (const char* kind : {"USER", "ROLE", "LOGIN", "DATABASE SCOPED CREDENTIAL", "SYMMETRIC KEY",
                           "CERTIFICATE", "MASTER KEY"}) {
    if (!cursor.at_any("CREATE DROP") || !cursor.at(kind, 1)) continue;
    ast::Register object{.kind = kind, .drops = cursor.accept_any("CREATE DROP") == "DROP"};
    cursor.expect(kind);
    object.if_exists = cursor.accept("IF EXISTS");
    if (object.kind == "MASTER KEY") {
      object.kind = "SYMMETRIC KEY";
      object.name = "##MS_DatabaseMasterKey##";
    } else {
      object.name = cursor.take().text;
    }
    cursor.skip_statement();
    return Statement{.body = std::move(object)};
  }
  return std::nullopt;
}

Statement parse_check_identity(Cursor& cursor) {
  Command reseed{Command::Kind::Reseed};
  reseed.name = cursor.at_text()       ? parse_name(cursor.text())
                : cursor.at_variable() ? ast::Name()
                                       : cursor.name();
  reseed.arguments.push_back(cursor.at_variable() ? parse_value(cursor) : ast::Expression());
  const bool only_reports = cursor.accept(", NORESEED");
  if (cursor.accept(", RESEED") && cursor.accept(","))
    reseed.arguments.push_back(parse_value(cursor));
  cursor.expect(")");
  cursor.accept("WITH NO_INFOMSGS");
  return only_reports ? Statement() : Statement{.body = std::move(reseed)};
}

Statement parse_trigger_switch(Cursor& cursor) {
  ast::AlterTable alter{.kind = ast::AlterTable::Kind::Triggers, .on = cursor.at("ENABLE")};
  cursor.take();
  cursor.expect("TRIGGER");
  for (bool more = !cursor.accept("ALL"); more; more = cursor.accept(","))
    alter.names.push_back(cursor.name().object);
  cursor.expect("ON");
  if (cursor.accept("ALL SERVER")) return {};
  if (!cursor.accept("DATABASE")) alter.table = cursor.name();
  return {.body = std::move(alter)};
}

std::optional<Statement> parse_server_object(Cursor& cursor) {
  if (auto listed = parse_listed_object(cursor)) return listed;
  if (cursor.at_any(
          "USER ROLE LOGIN STATISTICS MASTER CREDENTIAL CERTIFICATE SYMMETRIC ASYMMETRIC PARTITION "
          "AUTHORIZATION APPLICATION WORKLOAD FULLTEXT SERVER",
          1) ||
      cursor.at("DATABASE SCOPED CREDENTIAL", 1) || cursor.at("XML SCHEMA COLLECTION", 1) ||
      cursor.at_any("XML SPATIAL", 1) || cursor.at("PRIMARY XML", 1)) {
    return skipped(cursor, 2);
  }
  if (cursor.at("DATABASE AUDIT SPECIFICATION", 1)) return skipped(cursor, 4);
  if (cursor.accept("ALTER INDEX")) return parse_alter_index(cursor);
  if (cursor.at("ALTER DATABASE")) return parse_database_options(cursor);
  if (cursor.accept("CREATE DATABASE")) return parse_create_database(cursor);
  if (cursor.accept("DROP DATABASE")) {
    cursor.skip_statement();
    return Statement{.body = Command{Command::Kind::DropDatabase}};
  }
  if (cursor.at_any("EXTERNAL ASSEMBLY AGGREGATE RULE DEFAULT QUEUE SERVICE EVENT COLUMN "
                    "MATERIALIZED",
                    1)) {
    const bool holds_query = cursor.at("MATERIALIZED", 1);
    refused(cursor, 2);
    if (holds_query && cursor.at("SELECT") && trim(cursor.text_since(0)).ends_with("AS"))
      parse_query(cursor);
    return Statement();
  }
  return std::nullopt;
}

}  // namespace

std::optional<Statement> parse_administration(Cursor& cursor) {
  if (cursor.at_any("CREATE ALTER DROP")) return parse_server_object(cursor);
  if (cursor.at_any("GRANT DENY REVOKE")) return parse_permission(cursor);
  if (cursor.at_any("ENABLE DISABLE") && cursor.at("TRIGGER", 1))
    return parse_trigger_switch(cursor);
  if (cursor.accept("DBCC CHECKIDENT (")) return parse_check_identity(cursor);
  if (cursor.accept("RENAME OBJECT")) {
    cursor.accept("::");
    ast::Rename rename{cursor.name()};
    cursor.expect("TO");
    rename.to.object = cursor.identifier();
    return Statement{.body = std::move(rename)};
  }
  // Permissions and masks would apply to another user, and weir has neither.
  if (cursor.at_any("EXEC EXECUTE") && cursor.at("AS", 1) && !cursor.at("CALLER", 2) &&
      cursor.peek(4).text != "dbo")
    cursor.postpone("EXECUTE AS another user");
  if (cursor.at("UPDATE STATISTICS") || cursor.at_any("CHECKPOINT REVERT RECONFIGURE") ||
      (cursor.at_any("EXEC EXECUTE") && cursor.at("AS", 1)) ||
      (cursor.at("DBCC") &&
       cursor.at_any(
           "FREEPROCCACHE DROPCLEANBUFFERS SHRINKFILE SHRINKDATABASE UPDATEUSAGE DBREINDEX", 1))) {
    return skipped(cursor, 1);
  }
  if (cursor.at_any("DBCC BACKUP RESTORE") || cursor.at("WAITFOR TIME") ||
      (cursor.at_any("OPEN CLOSE") && cursor.at("KEY", 2))) {
    return refused(cursor, 2);
  }
  return cursor.at("KILL") ? std::optional(refused(cursor, 1)) : std::nullopt;
}

}  // namespace weir::tsql
