#include <algorithm>

#include "tsql/execution/statements.hpp"
#include "tsql/values/storage.hpp"

// SQLite's indexes for a table's keys, indexes and foreign keys.
namespace weir::tsql {
namespace {

// ICU's order may change from one version to the next, and the indexes are then made again.
void note_collator(Context& context, const CatalogObject& table) {
  if (table.temporary) return;
  Catalog& catalog = context.catalog_of(table);
  CatalogObject database = *catalog.database();
  if (database.options.try_emplace("COLLATOR", Collation::library_version()).second)
    catalog.save(database);
}

}  // namespace

std::string index_filter(Binder& binder, const CatalogObject& table, const Constraint& index) {
  if (index.expression.empty()) return "1";
  Scope scope;
  scope.sources.push_back(table_source(binder, std::make_shared<CatalogObject>(table),
                                       [&](std::size_t i) { return table.columns[i].sql(); }));
  std::string condition = binder.condition(parse_condition(index.expression), scope);
  if (condition.contains("weir(")) refuse("a unique index whose filter converts or computes");
  return condition;
}

void drop_index(Context& context, const CatalogObject& table, const Constraint& index) {
  for (const char* prefix : {"i", "u"})
    context.connection.execute(cat("DROP INDEX IF EXISTS ", table.store, prefix, index.id));
  for (const char* event : {"INSERT", "UPDATE"})
    context.connection.execute(cat("DROP TRIGGER IF EXISTS ", table.store, "u", index.id, event));
}

void create_index(Binder& binder, const CatalogObject& table, const Constraint& index) {
  std::vector<std::string> plain;
  std::vector<std::string> with_null_as_value;
  for (const std::size_t position : table.column_indexes(index.columns)) {
    const Column& column = table.columns[position];
    if (!column.is_stored()) return;  // It would only have made queries faster.
    if (column.type.is_text() && column.collation.uses_library())
      note_collator(binder.context, table);

    // To SQL Server, two NULLs are duplicates. The stand-in is of a class that the column never
    // holds.
    const char* stand_in = storage_class(column.type) == "BLOB" ? "0" : "x''";
    plain.push_back(column.sql());
    with_null_as_value.push_back(column.nullable
                                     ? cat("ifnull(", column.sql(), ", ", stand_in, ")",
                                           collate_clause(column.type, column.collation))
                                     : column.sql());
  }

  const auto create = [&](bool unique, const std::vector<std::string>& keys,
                          const std::string& filter) {
    binder.context.connection.execute(
        cat("CREATE ", unique ? "UNIQUE " : "", "INDEX ", table.store, unique ? "u" : "i", index.id,
            " ON ", table.sql().substr(table.store.size()), " (", join(keys, ", "), ")", filter));
  };
  if (!index.is_unique() || plain != with_null_as_value) create(false, plain, "");
  try {
    if (index.is_unique())
      create(true, with_null_as_value,
             index.expression.empty() ? "" : " WHERE " + index_filter(binder, table, index));
  } catch (const sqlite::Failure& failure) {
    if (!is_duplicate(failure)) throw;
    raise(1505, cat("The CREATE UNIQUE INDEX statement terminated because a duplicate key was "
                    "found for the object name '",
                    table.full_name(), "' and the index name '", index.name, "'."));
  }
}

void switch_indexes(Binder& binder, CatalogObject& table, const ast::AlterTable& alteration) {
  bool is_found = alteration.names.empty();
  for (Constraint& index : table.constraints) {
    if (index.kind > Constraint::Kind::Index ||
        (!alteration.names.empty() && !same_name(index.name, alteration.names[0])))
      continue;
    is_found = true;
    if (std::exchange(index.enabled, alteration.on) == alteration.on || table.kind == "VIEW")
      continue;

    const auto refers_to_it = [&](const auto& reference) {
      return reference.second->enabled && index.is_unique() &&
             std::ranges::is_permutation(index.columns, reference.second->parent_columns);
    };
    if (!alteration.on &&
        std::ranges::any_of(binder.context.catalog().references_to(table), refers_to_it))
      refuse(cat("disabling the index ", index.name, ", which a foreign key refers to"),
             "switch that off first, with NOCHECK CONSTRAINT");
    drop_index(binder.context, table, index);
    if (index.is_indexed()) create_index(binder, table, index);
  }

  if (table.kind == "VIEW" && alteration.on) {
    for (const Constraint& index : std::vector(table.constraints)) {
      ast::Constraint again = index;
      again.replaces = true;
      index_view(binder, table, again);
    }
  }
  if (!is_found)
    raise(2727, cat("Cannot find index '", alteration.names[0], "'."),
          suggest(alteration.names[0], names_of(table.constraints)));
}

}  // namespace weir::tsql
