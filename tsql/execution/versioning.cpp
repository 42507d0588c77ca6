#include <algorithm>

#include "tsql/execution/statements.hpp"
#include "tsql/values/storage.hpp"

// System-versioned tables and their history tables.
namespace weir::tsql {
namespace {

ast::ColumnDefinition as_history(const Column& column) {
  return {.name = column.name,
          .type = column.type.id == TypeId::RowVersion ? Type{TypeId::Binary, 8} : column.type,
          .nullable = column.nullable || column.is_computed(),
          .collation = column.collation,
          .declared = column.declared};
}

}  // namespace

ObjectPointer versioned_by(Context& context, const CatalogObject& history) {
  if (history.temporary) return nullptr;
  for (const ObjectPointer& table : context.catalog_of(history).all()) {
    if (table->kind == "TABLE" && table->parent_id == history.id) return table;
  }
  return nullptr;
}

void check_not_versioned(Context& context, const CatalogObject& table, int number,
                         std::string_view operation) {
  if (table.parent_id == 0 && !versioned_by(context, table)) return;
  raise(number,
        cat(operation, " operation failed on table '", table.full_name(),
            "' because it is not a supported operation on system-versioned temporal tables."),
        "SET (SYSTEM_VERSIONING = OFF) first");
}

void set_period(CatalogObject& table, const std::vector<std::string>& columns) {
  for (const std::size_t index : table.column_indexes(columns)) {
    Column& column = table.columns[index];
    if (column.type.id != TypeId::DateTime2 || column.nullable)
      raise(13501, cat("Temporal generated always column '", column.name,
                       "' must be a datetime2 that is NOT NULL."));
    column.generated =
        same_name(column.name, columns[0]) ? ast::Generated::RowStart : ast::Generated::RowEnd;
  }
}

void start_versioning(Binder& binder, CatalogObject table, ast::Name history) {
  Context& context = binder.context;
  if (std::ranges::count(table.columns, ast::Generated::No, &Column::generated) + 2 !=
      std::ssize(table.columns))
    raise(13510, "Cannot set SYSTEM_VERSIONING to ON when SYSTEM_TIME period is not defined.");
  if (history.object.empty())
    history = {"", table.schema, cat("MSSQL_TemporalHistoryFor_", table.id)};

  if (!context.find(history)) {
    ast::DefineTable definition{history};
    for (const Column& column : table.columns) definition.columns.push_back(as_history(column));
    define(binder, definition);
    CatalogObject made = *context.find(history);
    made.options["MADE_AS_HISTORY"] = "";
    context.catalog().save(made);
  }

  const CatalogObject past = table_to_alter(context, history);
  const auto is_alike = [](const Column& a, const Column& b) {
    return same_name(a.name, b.name) && stored_alike(a.type, b.type);
  };
  if (!std::ranges::equal(table.columns, past.columns, is_alike))
    raise(13523, cat("Setting SYSTEM_VERSIONING to ON failed because the columns of '",
                     table.full_name(), "' and '", past.full_name(), "' differ."));
  table.parent_id = past.id;
  save_table(binder, table);
}

void extend_history(Binder& binder, const CatalogObject& table, const ast::DefineTable& added) {
  Catalog& catalog = binder.context.catalog();
  const ObjectPointer extended = catalog.find(table.id);
  const ObjectPointer history = catalog.find(table.parent_id);

  // Old versions get a new column's default too, but the history keeps no rule.
  ast::DefineTable same{.name = {"", history->schema, history->name}, .creates = false};
  for (const ast::ColumnDefinition& written : added.columns) {
    const Column& column = extended->columns[extended->column_index(written.name)];
    if (column.identity || column.is_computed())
      raise(13724,
            "System-versioned table schema modification failed because adding a computed or "
            "identity column while system-versioning is ON is not supported.");
    same.columns.push_back(as_history(column));
    if (const Constraint* fallback = extended->default_of(column))
      same.constraints.emplace_back(*fallback).name.clear();
  }

  CatalogObject detached = *extended;
  detached.parent_id = 0;
  catalog.save(detached);
  define(binder, same);
  catalog.save(*extended);

  CatalogObject past = *catalog.find(table.parent_id);
  past.constraints = history->constraints;
  catalog.save(past);
}

}  // namespace weir::tsql
