#include <algorithm>

#include <array>
#include "tsql/execution/statements.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/storage.hpp"

// What can be done to a table that exists, other than adding to it.
namespace weir::tsql {
namespace {

using Kind = Constraint::Kind;

bool names_column(const std::string& source, const Column& column) {
  return std::ranges::any_of(tokenize(source), [&](const Token& token) {
    return token.kind <= Token::Kind::QuotedName && same_name(token.text, column.name);
  });
}

// By the words of what might read it.
void check_not_bound(Context& context, const CatalogObject& table, const Column& column) {
  std::vector<std::string> users;
  for (const ObjectPointer& module : modules_bound_to(context, table)) {
    if (names_column(module->source, column)) users.push_back(module->name);
  }
  for (const Column& other : table.columns) {
    if (other.is_kept && other.name != column.name && names_column(other.computed, column))
      users.push_back(other.name);
  }
  if (!users.empty())
    raise(5074, cat("The object '", users[0], "' is dependent on column '", column.name, "'."));
}

void drop_column(Binder& binder, CatalogObject& table, std::size_t index) {
  const Column column = table.columns[index];
  const auto in_use = [&](std::string_view user) {
    raise(5074, cat("The object '", user, "' is dependent on column '", column.name, "'."));
  };
  for (const Constraint& rule : table.constraints) {
    if (std::ranges::contains(rule.columns, column.name) ||
        std::ranges::contains(rule.included, column.name))
      in_use(rule.name);
  }
  if (table.placement && table.placement->column == column.name) in_use(table.name);
  check_not_bound(binder.context, table, column);

  for (Capture& capture : table.captures) std::erase(capture.columns, column.name);
  std::erase_if(table.properties, [&](const Property& one) {
    return one.part_kind == "COLUMN" && one.part == column.name;
  });
  table.columns.erase(table.columns.begin() + static_cast<std::ptrdiff_t>(index));
  if (table.columns.empty())
    raise(4923, cat("'", column.name, "' is the only data column in table '", table.name, "'."));
  // Raises if a check or a computed column reads it.
  save_table(binder, table);
  if (column.is_stored())
    binder.context.connection.execute(cat("ALTER TABLE ", table.sql(), " DROP ", column.sql()));
}

void drop_constraint(Context& context, CatalogObject& table, const Constraint& rule) {
  for (const auto& [child, key] : context.catalog().references_to(table)) {
    if (!rule.is_unique() || !std::ranges::is_permutation(rule.columns, key->parent_columns))
      continue;
    raise(3725, cat("The constraint '", rule.name, "' is being referenced by table '", child->name,
                    "', foreign key constraint '", key->name, "'."));
  }
  if (rule.is_unique() && !table.captures.empty())
    raise(3723, cat("The key '", rule.name,
                    "' cannot be dropped while change data capture is enabled for its table."));
  if (rule.kind == Kind::PrimaryKey && table.tracking != Tracking::Off)
    raise(3735, cat("The primary key constraint '", rule.name, "' on table '", table.name,
                    "' cannot be dropped because change tracking is enabled on the table."));
  drop_index(context, table, rule);
  std::erase_if(table.constraints,
                [id = rule.id](const Constraint& other) { return other.id == id; });
}

// A column that must be converted is copied to a new one.
void alter_column(Binder& binder, CatalogObject& table, const ast::ColumnDefinition& wanted) {
  Context& context = binder.context;
  Column& column = table.columns[table.column_index(wanted.name)];
  const Column old = column;
  if (!old.is_writable())
    raise(4928, cat("Cannot alter column '", old.name, "' because it is computed or generated."));
  check_conversion(old.type, wanted.type, false);
  check_not_bound(context, table, old);
  column.type = wanted.type;
  column.declared = wanted.declared;
  column.collation = wanted.collation.value_or(context.database->collation());
  column.nullable = wanted.nullable.value_or(!old.identity);
  const std::string value = bind_stored(binder, table, column, {old.sql(), old.type});
  const bool converts = value != old.sql() || collate_clause(column.type, column.collation) !=
                                                  collate_clause(old.type, old.collation);
  if (!column.nullable &&
      context.connection.query_integer(cat("SELECT EXISTS (SELECT 1 FROM ", table.sql(), " WHERE ",
                                           old.sql(), " ISNULL)")) != 0) {
    raise(515, cat("Cannot insert the value NULL into column '", old.name, "', table '",
                   table.full_name(), "'; column does not allow nulls. UPDATE fails."));
  }
  for (const Constraint& rule : table.constraints) {
    if (!rule.is_indexed() || !std::ranges::contains(rule.columns, old.name)) continue;
    if (converts || (rule.kind == Kind::PrimaryKey && column.nullable))
      raise(5074, cat("The object '", rule.name, "' is dependent on column '", old.name, "'."));
    drop_index(context, table, rule);
    create_index(binder, table, rule);
  }
  if (converts) {
    column.id = context.catalog_of(table).new_id();
    context.connection.execute(cat("ALTER TABLE ", table.sql(), " ADD ", column.definition(),
                                   "; UPDATE ", table.sql(), " SET ", column.sql(), " = ", value,
                                   "; ALTER TABLE ", table.sql(), " DROP ", old.sql()));
  }
  save_table(binder, table);
}

// The history and the change tables follow. A change table keeps a column that was dropped.
void change_column(Binder& binder, CatalogObject& table, const ast::AlterTable& alteration) {
  Context& context = binder.context;
  const bool drops = alteration.kind == ast::AlterTable::Kind::DropColumn;
  const std::string& name = drops ? alteration.names[0] : alteration.column.name;
  if (drops && alteration.if_exists && !table.find_column(name)) return;
  if (versioned_by(context, table))
    check_not_versioned(context, table, drops ? 13551 : 13548,
                        drops ? "Drop column" : "Alter column");

  const Column column = table.columns[table.column_index(name)];
  if (column.generated != ast::Generated::No)
    raise(13588, cat("Column '", name, "' cannot be changed, because it is a part of a period."));
  drops ? drop_column(binder, table, table.column_index(name))
        : alter_column(binder, table, alteration.column);

  if (table.parent_id != 0) {
    CatalogObject history = *context.catalog().find(table.parent_id);
    drops ? drop_column(binder, history, history.column_index(name))
          : alter_column(binder, history, alteration.column);
  }
  for (const Capture& capture : table.captures) {
    if (!std::ranges::contains(capture.columns, column.name)) continue;
    CatalogObject changes = *context.catalog().find(capture.changes_id);
    ast::ColumnDefinition nullable = alteration.column;
    nullable.nullable = true;
    alter_column(binder, changes, nullable);
  }
}

void alter_constraints(Binder& binder, CatalogObject& table, const ast::AlterTable& alteration) {
  for (const std::string& name :
       alteration.names.empty() ? names_of(table.constraints) : alteration.names) {
    const auto rule = std::ranges::find_if(
        table.constraints, [&](auto& known) { return same_name(known.name, name); });
    if (rule == table.constraints.end()) {
      if (!alteration.if_exists)
        raise(3728, cat("'", name, "' is not a constraint."),
              suggest(name, names_of(table.constraints)));
    } else if (alteration.kind == ast::AlterTable::Kind::DropConstraint) {
      drop_constraint(binder.context, table, *rule);
    } else if (rule->kind == Kind::Check || rule->kind == Kind::ForeignKey) {
      rule->enabled = alteration.on;
      if (alteration.check_existing) check_rows(binder, table, *rule);
    }
  }
}

void switch_triggers(Context& context, const CatalogObject& table,
                     const ast::AlterTable& alteration) {
  std::size_t found = 0;
  for (const ObjectPointer& known : context.catalog().triggers()) {
    const auto is_it = [&](const std::string& name) { return same_name(name, known->name); };
    if (known->parent_id != table.id ||
        (!alteration.names.empty() && std::ranges::none_of(alteration.names, is_it)))
      continue;
    CatalogObject trigger = *known;
    trigger.enabled = alteration.on;
    context.catalog().save(trigger);
    ++found;
  }
  if (found < alteration.names.size())
    raise(4920, cat("ALTER TABLE failed because trigger '", join(alteration.names, "', '"),
                    "' on table '", table.name, "' does not exist."));
}

void switch_tracking(Context& context, CatalogObject& table, const ast::AlterTable& alteration) {
  if (alteration.on == (table.tracking != Tracking::Off))
    raise(alteration.on ? 4996 : 4998, cat("Change tracking is ", alteration.on ? "already" : "not",
                                           " enabled for table '", table.name, "'."));
  table.tracking = !alteration.on              ? Tracking::Off
                   : alteration.tracks_columns ? Tracking::Columns
                                               : Tracking::Rows;
  if (!alteration.on) return ChangeLog::drop(context, table);
  if (table.temporary || context.catalog().database()->tracking == Tracking::Off) {
    raise(1718,
          cat("Change tracking must be enabled on database '", context.database->name,
              "' before it can be enabled on table '", table.name, "'."),
          "run ALTER DATABASE CURRENT SET CHANGE_TRACKING = ON");
  }
  if (!table.primary_key())
    raise(4997, cat("Cannot enable change tracking on table '", table.name,
                    "'. Change tracking requires a primary key on the table."));
  ChangeLog::start(context, table);
}

void set_identity(Context& context, const CatalogObject& table, std::optional<std::int64_t> last) {
  context.catalog_of(table).set_counter(table.id, last);
  std::erase_if(context.used_identities,
                [&](const auto& used) { return used.first->sql() == table.sql(); });
}

}  // namespace

CatalogObject table_to_alter(Context& context, const ast::Name& name, bool takes_views) {
  const ObjectPointer table = context.find(name);
  if (!table || (table->kind != "TABLE" && !(takes_views && table->kind == "VIEW"))) {
    raise(4902, cat("Cannot find the object \"", name.text(),
                    "\" because it does not exist or you do not have permissions."));
  }
  CatalogObject altered = *table;
  altered.modified = context.transaction_time;
  return altered;
}

void define(Binder& binder, const ast::AlterTable& alteration) {
  using Alter = ast::AlterTable::Kind;
  Context& context = binder.context;
  if (alteration.table.object.empty())
    return switch_triggers(context, *context.catalog().database(), alteration);
  const InDatabase there(context, alteration.table);
  const bool suits_views = std::ranges::contains(
      std::array{Alter::DropConstraint, Alter::Triggers, Alter::Indexes}, alteration.kind);
  CatalogObject table = table_to_alter(context, alteration.table, suits_views);

  switch (alteration.kind) {
    case Alter::DropColumn:
    case Alter::AlterColumn: return change_column(binder, table, alteration);
    case Alter::Indexes: switch_indexes(binder, table, alteration); break;
    case Alter::Hidden:
      table.columns[table.column_index(alteration.names[0])].hidden = alteration.on;
      break;
    case Alter::DropPeriod:
      check_not_versioned(context, table, 13592, "Drop period");
      for (Column& column : table.columns) {
        column.generated = ast::Generated::No;
        column.hidden = false;
      }
      break;
    case Alter::Triggers: return switch_triggers(context, table, alteration);
    case Alter::Tracking: switch_tracking(context, table, alteration); break;
    case Alter::Versioning:
      if (alteration.on) return start_versioning(binder, table, alteration.history);
      table.parent_id = 0;
      break;
    default: alter_constraints(binder, table, alteration);
  }
  context.catalog_of(table).save(table);
}

void define(Binder& binder, const ast::Truncate& truncate) {
  Context& context = binder.context;
  const InDatabase there(context, truncate.table);
  const ObjectPointer table = context.find(truncate.table);
  if (!table || table->kind != "TABLE" || table->is_external())
    raise(4701, cat("Cannot find the object \"", truncate.table.object,
                    "\" because it does not exist or you do not have permissions."));
  if (is_referenced(context, *table))
    raise(4712, cat("Cannot truncate table '", truncate.table.text(),
                    "' because it is being referenced by a FOREIGN KEY constraint."));
  check_not_versioned(context, *table, 13545, "Truncate");
  if (!table->captures.empty())
    raise(4711,
          cat("Cannot truncate table '", table->name,
              "' because it is published for replication or enabled for Change Data Capture."));

  ++context.writes[table->sql()].changes;
  if (!truncate.partitions.empty()) return truncate_partitions(binder, table, truncate);
  context.connection.execute("DELETE FROM " + table->sql());
  set_identity(context, *table, std::nullopt);
  if (table->tracking == Tracking::Off) return;
  // No reader's version from before this may pass for valid, since these deletes are not logged.
  const std::int64_t version =
      *(context.database->change_version = ChangeLog::current_version(*context.database) + 1);
  ChangeLog::start(context, *table);
  context.catalog().set_counter(0, version);
  context.catalog().set_counter(-table->id, version);
}

// A table that has never had a row starts at the value itself, and any other after it.
void reseed(Context& context, const ast::Name& name, std::optional<std::int64_t> value) {
  const InDatabase there(context, name);
  const ObjectPointer table = context.find(name);
  if (!table)
    raise(2501, cat("Cannot find a table or object with the name \"", name.text(),
                    "\". Check the system catalog."));
  if (!table->identity())
    raise(7997, cat("'", table->name, "' does not contain an identity column."));
  const auto last = context.catalog_of(*table).counter(table->id);
  const std::int64_t step = table->identity()->identity->step;
  if (value) return set_identity(context, *table, last ? *value : *value - step);
  const std::int64_t greatest = context.connection.query_integer(
      cat("SELECT max(", table->identity()->sql(), ") FROM ", table->sql()));
  if (last && step > 0 && greatest > *last) set_identity(context, *table, greatest);
}

}  // namespace weir::tsql
