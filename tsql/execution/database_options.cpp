#include <algorithm>

#include "tsql/binding/partitions.hpp"
#include "tsql/execution/statements.hpp"

// The database's own entry in its catalog, and the objects that belong to no schema.
namespace weir::tsql {
namespace {

void check_unused(Catalog& catalog, const CatalogObject& object) {
  for (const ObjectPointer& other : catalog.all()) {
    const bool lies_on_it = object.kind == partition_scheme && other->placement &&
                            same_name(other->placement->scheme, object.name);
    const bool maps_by_it =
        object.kind == partition_function && same_name(other->option("FUNCTION"), object.name);
    if (lies_on_it || maps_by_it)
      raise(7717, cat("The ", lower(object.kind), " '", object.name, "' is being used by '",
                      other->name, "'."));
  }
}

}  // namespace

bool adopt_name(Context& context, const std::string& name) {
  CatalogObject database = *context.catalog().database();
  if (!database.source.empty()) return same_name(database.source, name);
  context.database->name = database.source = name;  // The script may check that it took.
  context.catalog().save(database);
  return true;
}

void define(Binder& binder, const ast::DefineDatabase& definition) {
  Context& context = binder.context;
  if (definition.creates && !context.database->answers_to(definition.name)) {
    if (context.builds && !adopt_name(context, definition.name)) return;
    if (!context.builds)
      return context.warn(Notice::SqlUsePassedOver,
                          cat("CREATE DATABASE ", definition.name,
                              " was passed over: weir makes a database for each binding."));
  }

  // A script's name for its database need not be weir's, so one that is unknown means this one.
  OpenDatabase* named = context.builds ? nullptr : context.find_database(definition.name);
  const Override there(context.database, named ? named : context.database);
  context.lock(*context.database);
  Catalog& catalog = context.catalog();
  CatalogObject database = *catalog.database();

  if (definition.collation) {
    database.options["COLLATION"] = definition.collation->name();
    context.collation = *definition.collation;
  }
  for (const auto& [option, on] : definition.options) {
    database.options.erase(option);
    if (on) database.options[option] = "";
  }
  if (definition.tracks_changes)
    database.tracking = *definition.tracks_changes ? Tracking::Rows : Tracking::Off;
  for (const ObjectPointer& table : catalog.all()) {
    if (database.tracking == Tracking::Off && table->kind == "TABLE" &&
        table->tracking != Tracking::Off)
      raise(22115, cat("Change tracking is enabled for the table '", table->name,
                       "'. Disable it on each table before disabling it for the database."));
  }
  catalog.save(database);
}

void define(Binder& binder, const ast::Register& definition) {
  if (definition.kind == "SECURITY POLICY") return define_policy(binder, definition);
  Catalog& catalog = binder.context.catalog();
  const ObjectPointer existing = catalog.find_registered(definition.kind, definition.name);
  // Users, keys and the like are only listed, and a script may count on a server's own.
  const bool has_effect =
      definition.kind.starts_with("PARTITION") || definition.kind.starts_with("EXTERNAL");

  if (definition.drops) {
    if (!existing && has_effect)
      raise(15151, cat("Cannot drop the ", lower(definition.kind), " '", definition.name,
                       "', because it does not exist."));
    if (existing) check_unused(catalog, *existing);
    if (existing) catalog.remove(*existing);
    return;
  }

  if (existing && has_effect) already_exists(definition.name);
  if (definition.kind == partition_scheme)
    partition_function_named(binder.context, definition.options.at("FUNCTION"));
  if (!existing)
    catalog.save({.id = catalog.new_id(),
                  .kind = definition.kind,
                  .schema = shelf_for(definition.kind),
                  .name = definition.name,
                  .options = definition.options});
}

}  // namespace weir::tsql
