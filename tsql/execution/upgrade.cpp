#include <algorithm>

#include "tsql/execution/statements.hpp"
#include "tsql/values/storage.hpp"

// Format 2 differs from format 1 in how values compare: bytes are stored as text, under a collation
// that passes over trailing zeros, and letters such as ß and ł have their proper places.
namespace weir::tsql {
namespace {

// Copies a table's rows, with their rowids, into a draft, which then takes its place.
void replace_by_draft(Context& context, const std::string& table,
                      const std::vector<const Column*>& columns, const std::string& others) {
  std::string names = "rowid" + others;
  std::string values = names;
  for (const Column* column : columns) {
    names += ", " + column->sql();
    values += ", " +
              (column->type.is_binary() ? cat("CAST(", column->sql(), " AS TEXT)") : column->sql());
  }
  context.connection.execute(cat("INSERT INTO main.draft (", names, ") SELECT ", values, " FROM ",
                                 table, " NOT INDEXED; DROP TABLE ", table,
                                 "; ALTER TABLE main.draft RENAME TO ",
                                 table.substr(table.find('.') + 1)));
}

void upgrade_rows(Context& context, CatalogObject& table) {
  bool changes = false;
  std::vector<const Column*> stored;
  std::vector<std::string> definitions;
  for (Column& column : table.columns) {
    // A column of a type that format 1 lacked holds only NULL.
    if (is_one_of(column.declared, "xml json sql_variant hierarchyid geography geometry"))
      column.type = Type::named(std::exchange(column.declared, {}), {}, 1);
    changes = changes || column.type.is_binary() || column.type.id >= TypeId::Json;
    if (column.is_stored()) definitions.push_back(stored.emplace_back(&column)->definition());
  }
  if (changes) {
    context.connection.execute(
        cat("CREATE TABLE main.draft (", join(definitions, ", "), ") STRICT"));
    replace_by_draft(context, table.sql(), stored, "");
  }
  if (table.tracking == Tracking::Off) return;

  std::vector<const Column*> key;
  for (const std::size_t index : table.column_indexes(table.primary_key()->columns))
    key.push_back(&table.columns[index]);
  ChangeLog::create(context, table, "main.draft");
  replace_by_draft(context, ChangeLog::table_sql(table), key, ", version, operation, columns");
  ChangeLog::add_indexes(context, table);
}

// Rows whose keys differed, and now do not, are all kept. A unique index cannot hold them, so
// triggers keep any further duplicate out.
void guard_by_triggers(Binder& binder, const CatalogObject& table, const Constraint& key) {
  Constraint plain = key;
  plain.kind = Constraint::Kind::Index;
  drop_index(binder.context, table, key);
  create_index(binder, table, plain);

  const std::string name = table.sql().substr(table.store.size());
  std::string same_key = index_filter(binder, table, key);
  std::string is_unchanged = key.expression.empty() ? "1" : "0";
  for (const std::size_t index : table.column_indexes(key.columns)) {
    const std::string column = table.columns[index].sql();
    same_key += cat(" AND ", column, " IS NEW.", column);
    is_unchanged += cat(" AND OLD.", column, " IS NEW.", column);
  }
  for (const std::string event : {"INSERT", "UPDATE"}) {
    binder.context.connection.execute(
        cat("CREATE TRIGGER main.u", key.id, event, " AFTER ", event, " ON ", name, " WHEN ",
            event == "UPDATE" ? cat("NOT (", is_unchanged, ") AND ") : "",
            "(SELECT count(*) > 1 AND max(rowid = NEW.rowid) FROM ", name, " WHERE ", same_key,
            ") BEGIN SELECT RAISE(ABORT, 'duplicate'); END"));
  }
}

void reindex(Binder& binder, const CatalogObject& table) {
  for (const Constraint& index : table.constraints) {
    if (!index.is_indexed()) continue;
    drop_index(binder.context, table, index);
    try {
      create_index(binder, table, index);
    } catch (const SqlError& error) {
      if (error.number != 1505) throw;
      guard_by_triggers(binder, table, index);
    }
  }
  if (table.tracking != Tracking::Off)
    binder.context.connection.execute("REINDEX " + ChangeLog::table_sql(table));
}

}  // namespace

void upgrade(Context& context) {
  Catalog& catalog = context.catalog();
  const auto is_old_format = [&] {
    return context.connection.query_integer("PRAGMA user_version") < Catalog::format_version;
  };
  const auto is_due = [&] {
    const std::string collator = catalog.database()->option("COLLATOR");
    return is_old_format() || (!collator.empty() && collator != Collation::library_version());
  };
  if (!is_due()) return;
  Atomic atomic(context, true);
  if (!is_due()) return;  // Another session has just done it.

  CatalogObject database = *catalog.database();
  database.options.erase("COLLATOR");
  catalog.save(database);

  Binder binder(context);
  for (const ObjectPointer& object : catalog.all()) {
    CatalogObject upgraded = *object;
    if (object->kind == "TABLE") {
      if (is_old_format()) upgrade_rows(context, upgraded);
      reindex(binder, upgraded);
    }
    if (object->kind != "DATABASE") catalog.save(upgraded);
  }
  context.connection.execute(cat("PRAGMA user_version = ", Catalog::format_version));
  atomic.commit();
}

}  // namespace weir::tsql
