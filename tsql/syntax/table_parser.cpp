#include "core/text.hpp"
#include "tsql/error.hpp"
#include "tsql/syntax/cursor.hpp"
#include "tsql/values/collation.hpp"

// Tables, with their columns, constraints and indexes.
namespace weir::tsql {
namespace {

using ast::Constraint;
using ast::DefineTable;
using Alter = ast::AlterTable;
using Kind = Constraint::Kind;

// After SYSTEM_VERSIONING = ON.
ast::Name parse_history(Cursor& cursor) {
  ast::Name history;
  if (!cursor.accept("(")) return history;
  while (!cursor.accept(")")) {
    if (cursor.accept("HISTORY_TABLE =")) {
      history = cursor.name();
    } else {
      cursor.take();
    }
  }
  return history;
}

struct Options {
  bool drops_existing = false;
  bool ignores_duplicates = false;
  std::optional<ast::Placement> placement;
  std::optional<ast::Name> history;
};

// Where and how rows are stored is nothing to a query. Options that do change results are read.
Options parse_storage_options(Cursor& cursor) {
  Options options;
  while (true) {
    if (cursor.accept("WITH (")) {
      while (!cursor.accept(")")) {
        if (cursor.at("LEDGER = ON")) cursor.postpone("LEDGER");
        if (cursor.at("IGNORE_DUP_KEY") && !cursor.at("= OFF", 1))
          options.ignores_duplicates = true;
        options.drops_existing = options.drops_existing || cursor.at("DROP_EXISTING = ON");
        if (cursor.accept("SYSTEM_VERSIONING = ON")) {
          options.history = parse_history(cursor);
        } else if (cursor.at("(")) {
          cursor.skip_brackets();
        } else {
          cursor.take();
        }
      }
    } else if (cursor.accept("WITH IGNORE_DUP_KEY")) {
      options.ignores_duplicates = true;
    } else if (cursor.accept("WITH FILLFACTOR =") ||
               !cursor.accept_any("ON TEXTIMAGE_ON FILESTREAM_ON").empty()) {
      const std::string place = cursor.take().text;
      if (cursor.at("(") && cursor.at_name(1)) options.placement = {place, cursor.column_list()[0]};
    } else {
      return options;
    }
  }
}

std::string source_of(Cursor& cursor, ast::Expression (*parse)(Cursor&)) {
  const std::size_t start = cursor.peek().start;
  parse(cursor);
  return cursor.text_since(start);
}

void parse_references(Cursor& cursor, Constraint& key) {
  cursor.expect("REFERENCES");
  key.parent = cursor.name();
  if (cursor.at("(")) key.parent_columns = cursor.column_list();
  while (cursor.at("ON DELETE") || cursor.at("ON UPDATE")) {
    cursor.take();
    std::string& rule = iequals(cursor.take().text, "DELETE") ? key.on_delete : key.on_update;
    for (const char* choice : {"CASCADE", "SET NULL", "SET DEFAULT"}) {
      if (rule.empty() && cursor.accept(choice)) rule = choice;
    }
    if (rule.empty()) cursor.expect("NO ACTION");
  }
}

void parse_index_kind(Cursor& cursor, Constraint& index) {
  if (cursor.at_any("CLUSTERED NONCLUSTERED"))
    index.clustered = iequals(cursor.take().text, "CLUSTERED");
  cursor.accept("HASH");
  if (cursor.accept("COLUMNSTORE")) index.columnstore = true;
}

// Whether it is enforced. A columnstore index has no key, and includes its columns.
bool parse_index_columns(Cursor& cursor, Constraint& index, DefineTable& table) {
  parse_index_kind(cursor, index);
  if (cursor.at("(") || (index.columns.empty() && !index.columnstore))
    index.columns = cursor.column_list(&index.descending);
  if (index.columnstore) index.included = std::exchange(index.columns, {});
  if (cursor.accept("INCLUDE")) index.included = cursor.column_list();
  if (cursor.at("ORDER (") && cursor.accept("ORDER")) cursor.skip_brackets();
  if (cursor.accept("WHERE")) index.expression = source_of(cursor, parse_condition);
  const bool enforced = !cursor.accept("NOT ENFORCED");

  const Options options = parse_storage_options(cursor);
  index.replaces = options.drops_existing;
  index.ignores_duplicates = options.ignores_duplicates;
  // A table lies where its clustered index does.
  if (options.placement && index.clustered.value_or(index.kind == Kind::PrimaryKey))
    table.placement = options.placement;
  return enforced;
}

bool at_constraint(const Cursor& cursor) {
  return cursor.at_any("CONSTRAINT PRIMARY UNIQUE FOREIGN REFERENCES CHECK DEFAULT INDEX");
}

// `columns` is the column that it is written on, if any.
void parse_constraint(Cursor& cursor, std::vector<std::string> columns, DefineTable& table) {
  Constraint constraint{.columns = std::move(columns)};
  if (cursor.accept("CONSTRAINT")) constraint.name = cursor.identifier();
  if (!constraint.columns.empty() && (cursor.at("NOT NULL") || cursor.at("NULL"))) return;
  if (cursor.accept("INDEX")) {
    constraint.name = cursor.identifier();
    constraint.kind = cursor.accept("UNIQUE") ? Kind::UniqueIndex : Kind::Index;
    parse_index_columns(cursor, constraint, table);
  } else if (const bool unique = cursor.accept("UNIQUE"); unique || cursor.accept("PRIMARY KEY")) {
    constraint.kind = unique ? Kind::Unique : Kind::PrimaryKey;
    if (!parse_index_columns(cursor, constraint, table)) constraint.kind = Kind::Index;
  } else if (cursor.accept("CHECK")) {
    cursor.accept("NOT FOR REPLICATION");
    cursor.expect("(");
    constraint.expression = source_of(cursor, parse_condition);
    cursor.expect(")");
  } else if (cursor.accept("DEFAULT")) {
    constraint.kind = Kind::Default;
    constraint.expression = source_of(cursor, parse_value);
    if (constraint.columns.empty()) {
      cursor.expect("FOR");
      constraint.columns = {cursor.identifier()};
    }
    constraint.with_values = cursor.accept("WITH VALUES");
  } else {
    constraint.kind = Kind::ForeignKey;
    cursor.accept("FOREIGN KEY");
    if (cursor.at("(") || constraint.columns.empty()) constraint.columns = cursor.column_list();
    parse_references(cursor, constraint);
    cursor.accept("NOT FOR REPLICATION");
    if (cursor.accept("NOT ENFORCED")) return;
  }
  table.constraints.push_back(std::move(constraint));
}

ast::ColumnDefinition parse_column(Cursor& cursor, DefineTable& table) {
  const std::string name = cursor.identifier();
  ast::ColumnDefinition column;
  if (cursor.accept("AS")) {
    column.computed = source_of(cursor, parse_value);
  } else if (iequals(name, "timestamp") && cursor.at_any(", ) NOT NULL")) {
    column.type = Type::of(TypeId::RowVersion);
  } else {
    column = cursor.column_type(1);
  }
  column.name = name;
  while (true) {
    if (at_constraint(cursor)) {
      parse_constraint(cursor, {column.name}, table);
    } else if (const bool required = cursor.accept("NOT NULL"); required || cursor.accept("NULL")) {
      column.nullable = !required;
    } else if (cursor.accept("IDENTITY")) {
      column.identity = ast::Identity();
      if (!cursor.accept("(")) continue;
      column.identity->seed = cursor.integer();
      if (cursor.accept(",")) column.identity->step = cursor.integer();
      cursor.expect(")");
    } else if (cursor.accept("COLLATE")) {
      column.collation = cursor.collation();
    } else if (cursor.accept("GENERATED ALWAYS AS")) {
      if (!cursor.at("ROW")) cursor.postpone("ledger columns");
      cursor.take();
      column.generated =
          iequals(cursor.take().text, "START") ? ast::Generated::RowStart : ast::Generated::RowEnd;
    } else if (cursor.accept("HIDDEN")) {
      column.hidden = true;
    } else if (cursor.at_any("MASKED ENCRYPTED")) {  // A mask hides nothing from the owner.
      if (cursor.at("ENCRYPTED")) cursor.postpone("ENCRYPTED columns");
      cursor.take();
      cursor.expect("WITH");
      cursor.skip_brackets();
    } else if (!cursor.accept("NOT FOR REPLICATION") &&
               cursor.accept_any("PERSISTED ROWGUIDCOL SPARSE FILESTREAM").empty()) {
      return column;
    }
  }
}

void parse_table_elements(Cursor& cursor, DefineTable& table) {
  do {
    if (cursor.at(")") && table.creates && !table.columns.empty())
      return;  // A trailing comma is allowed.
    if (cursor.accept("PERIOD FOR SYSTEM_TIME")) {
      table.period = cursor.column_list();
      if (table.period.size() != 2) cursor.unexpected();
    } else if (at_constraint(cursor)) {
      parse_constraint(cursor, {}, table);
    } else {
      table.columns.push_back(parse_column(cursor, table));
    }
    // So is a constraint with no comma before it.
  } while (cursor.accept(",") || (table.creates && at_constraint(cursor)));
}

// What follows DROP may name columns and constraints in turn.
ast::Block parse_drops(Cursor& cursor, Alter alter) {
  ast::Block drops;
  alter.kind = Alter::Kind::DropConstraint;
  do {
    if (const std::string kind = cursor.accept_any("COLUMN CONSTRAINT"); !kind.empty()) {
      alter.kind = kind == "COLUMN" ? Alter::Kind::DropColumn : Alter::Kind::DropConstraint;
      alter.if_exists = cursor.accept("IF EXISTS");
    }
    const std::size_t offset = cursor.peek().start;
    alter.names = {cursor.identifier()};
    parse_storage_options(cursor);
    drops.body.push_back({offset, alter});
  } while (cursor.accept(","));
  return drops;
}

void parse_switch(Cursor& cursor, Alter& alter) {
  alter.on = cursor.at_any("CHECK ENABLE");
  cursor.take();
  if (cursor.accept("CHANGE_TRACKING")) {
    alter.kind = Alter::Kind::Tracking;
    alter.tracks_columns =
        cursor.at("WITH (") && cursor.accept("WITH") && cursor.skip_brackets().contains("= ON");
    return;
  }
  alter.kind = cursor.accept("TRIGGER") ? Alter::Kind::Triggers : Alter::Kind::Constraints;
  if (alter.kind == Alter::Kind::Constraints) cursor.expect("CONSTRAINT");
  for (bool more = !cursor.accept("ALL"); more; more = cursor.accept(","))
    alter.names.push_back(cursor.identifier());
}

}  // namespace

DefineTable parse_table_body(Cursor& cursor, ast::Name name) {
  DefineTable table{std::move(name)};
  cursor.expect("(");
  parse_table_elements(cursor, table);
  cursor.expect(")");
  const Options options = parse_storage_options(cursor);
  table.history = options.history;
  if (options.placement) table.placement = options.placement;
  return table;
}

ast::Statement parse_create_table(Cursor& cursor) {
  ast::Name name = cursor.name();
  if (name.schema.empty() && !name.is_temporary()) name.schema = cursor.new_schema;
  if (!cursor.at_any("AS WITH")) return {.body = parse_table_body(cursor, std::move(name))};
  parse_storage_options(cursor);
  cursor.expect("AS");
  ast::Select select{parse_whole_query(cursor)};
  select.query.into = std::move(name);
  return {.body = std::move(select)};
}

ast::Statement parse_create_index(Cursor& cursor) {
  Constraint index{cursor.accept("UNIQUE") ? Kind::UniqueIndex : Kind::Index};
  parse_index_kind(cursor, index);
  cursor.expect("INDEX");
  index.name = cursor.identifier();
  cursor.expect("ON");
  DefineTable table{.name = cursor.name(), .creates = false};
  parse_index_columns(cursor, index, table);
  table.constraints.push_back(std::move(index));
  return {.body = std::move(table)};
}

ast::Statement parse_alter_table(Cursor& cursor) {
  Alter alter{.table = cursor.name()};
  const std::string checking = cursor.accept("WITH") ? cursor.accept_any("CHECK NOCHECK") : "";
  alter.check_existing = checking == "CHECK";
  DefineTable added{.name = alter.table, .creates = false, .check_existing = checking != "NOCHECK"};
  if (cursor.accept("ADD")) {
    parse_table_elements(cursor, added);
    return {.body = std::move(added)};
  }
  if (cursor.accept("SWITCH")) return {.body = parse_table_switch(cursor, alter.table)};
  if (!cursor.at("DROP PERIOD") && cursor.accept("DROP"))
    return {.body = parse_drops(cursor, alter)};
  if (cursor.at_any("CHECK NOCHECK ENABLE DISABLE")) {
    parse_switch(cursor, alter);
  } else if (cursor.accept("DROP PERIOD FOR SYSTEM_TIME")) {
    alter.kind = Alter::Kind::DropPeriod;
  } else if (cursor.at("HIDDEN", 4) && cursor.accept("ALTER COLUMN")) {
    alter.kind = Alter::Kind::Hidden;
    alter.names = {cursor.identifier()};
    alter.on = cursor.accept_any("ADD DROP") == "ADD";
    cursor.expect("HIDDEN");
  } else if (cursor.accept("SET ( SYSTEM_VERSIONING =")) {
    alter.kind = Alter::Kind::Versioning;
    alter.on = cursor.on_or_off();
    alter.history = parse_history(cursor);
    cursor.expect(")");
  } else if (cursor.at("ALTER COLUMN") && !cursor.at_any("ADD DROP", 3)) {
    cursor.expect("ALTER COLUMN");
    alter.kind = Alter::Kind::AlterColumn;
    alter.column = parse_column(cursor, added);
    if (!added.constraints.empty() || alter.column.identity || !alter.column.computed.empty())
      cursor.unexpected();
    parse_storage_options(cursor);
  } else {
    if (cursor.at("ALTER COLUMN")) {
      for (int i = 0; i < 3; ++i) cursor.take();
    } else if (!cursor.at_any("REBUILD SET")) {
      cursor.postpone("ALTER TABLE … " + upper(cursor.peek().text));
    }
    cursor.take();
    cursor.skip_statement();
    return {};
  }
  return {.body = std::move(alter)};
}

}  // namespace weir::tsql
