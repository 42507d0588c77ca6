#include <algorithm>
#include <limits>

#include <unistd.h>
#include "tsql/binding/system_views.hpp"
#include "tsql/execution/statements.hpp"
#include "tsql/values/collation.hpp"

// Creating, renaming and dropping what has a name.
namespace weir::tsql {
namespace {

void describe_module(Binder& binder, const ast::Module& module, CatalogObject& object) {
  check_options(binder.context.settings, module.body, object.source, /*is_module=*/true);
  object.code = module.code;
  if (module.is_schema_bound) object.options["SCHEMABINDING"] = "";
  const Override describing(binder.only_describes, true);
  std::vector<ast::Refusal> refusals = refusals_in(module.body);
  if (module.refusal) refusals.insert(refusals.begin(), *module.refusal);
  try {
    if (object.kind == "VIEW" && refusals.empty()) {
      object.columns = columns_of(binder, bind_view(binder, object));
    }
  } catch (const Refused& refused) {
    refusals.push_back({0, refused.feature});
  }
  if (refusals.empty()) return;
  std::vector<std::string> places;
  for (const auto& [offset, feature] : refusals) {
    const std::string place =
        offset == 0 ? feature
                    : cat(feature, " (line ",
                          std::ranges::count(object.source.substr(0, offset), '\n') + 1, ")");
    if (places.size() < 3) places.push_back(place);
  }
  binder.context.warn(
      Notice::SqlModuleLimited,
      cat("The ", lower(object.kind), " ", object.full_name(),
          " was created, but will fail where it reaches what the embedded database does not "
          "support: ",
          join(places, "; "), refusals.size() > places.size() ? "; and more." : "."));
}

std::pair<std::int64_t, std::int64_t> range_of(const Type& type) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (!type.between(TypeId::TinyInt, TypeId::Decimal) || type.scale != 0)
    raise(11702,
          "The sequence object must be of data type int, bigint, smallint, tinyint, or decimal or "
          "numeric with a scale of 0.");
  if (type.id == TypeId::TinyInt) return {0, 255};
  if (type.size > 18) return {Limits::min(), Limits::max()};
  const auto most =
      static_cast<std::int64_t>(type.is_integer() ? (Int128{1} << ((type.byte_size() * 8) - 1)) - 1
                                                  : power_of_ten(type.size) - 1);
  return {type.is_integer() ? -most - 1 : -most, most};
}

void rename_column(Binder& binder, CatalogObject table, std::size_t index,
                   const std::string& name) {
  if (table.find_column(name).value_or(index) != index)
    raise(15335, cat("The new name '", name,
                     "' is already in use as a COLUMN name and would cause a duplicate that is not "
                     "permitted."));
  if (!table.captures.empty())
    raise(4928, "Cannot rename a column of a table that is enabled for Change Data Capture.");
  const std::string old = std::exchange(table.columns[index].name, name);
  if (table.placement && table.placement->column == old) table.placement->column = name;
  for (Property& property : table.properties) {
    if (property.part_kind == "COLUMN" && property.part == old) property.part = name;
  }
  if (table.kind == "TABLE" && table.parent_id != 0)
    rename_column(binder, *binder.context.catalog().find(table.parent_id), index, name);

  Catalog& catalog = binder.context.catalog();
  const auto repoint = [&](CatalogObject& child) {
    for (Constraint& rule : child.constraints) {
      if (rule.parent_id == table.id) std::ranges::replace(rule.parent_columns, old, name);
    }
  };
  for (const auto& reference : catalog.references_to(table)) {
    CatalogObject child = *reference.first;
    repoint(child);
    catalog.save(child);
  }
  repoint(table);
  for (Constraint& rule : table.constraints) {
    for (auto* names : {&rule.columns, &rule.included, &rule.descending})
      std::ranges::replace(*names, old, name);
  }
  save_table(binder, table);
}

[[noreturn]] void nothing_to_rename() {
  raise(15248, "Either the parameter @objname is ambiguous or the claimed @objtype is wrong.");
}

void rename_part(Binder& binder, CatalogObject table, const ast::Rename& rename) {
  if (const auto index = table.find_column(rename.part); index && !rename.is_index)
    return rename_column(binder, table, *index, rename.to.object);
  const auto rule = std::ranges::find_if(table.constraints, [&](const Constraint& known) {
    return same_name(known.name, rename.part);
  });
  if (rule == table.constraints.end()) nothing_to_rename();
  for (Property& property : table.properties) {
    if (property.part_kind != "COLUMN" && property.part == rule->name)
      property.part = rename.to.object;
  }
  rule->name = rename.to.object;
  save_table(binder, table);
}

}  // namespace

std::vector<Column> columns_of(Binder& binder, const Relation& relation) {
  std::vector<Column> columns;
  for (const auto& [name, type] : relation.result_columns())
    columns.push_back({.name = name,
                       .type = type,
                       .collation = binder.collation_for_column(
                           relation.columns[columns.size()].value.collating)});
  return columns;
}

void check_options(const Settings& settings, const ast::Batch& body, std::string_view source,
                   bool is_module) {
  const bool quotes_names =
      settings.quoted_identifier && (is_module || !body.ends_quoted_identifier);
  const bool has_ansi_nulls = settings.ansi_nulls && (is_module || !body.ends_ansi_nulls);

  if (!quotes_names && body.double_quote)
    refuse({*body.double_quote, "double quotes under SET QUOTED_IDENTIFIER OFF"}, source);
  if (!has_ansi_nulls && body.null_comparison)
    refuse({*body.null_comparison, "comparing with NULL or a variable under SET ANSI_NULLS OFF"},
           source);
}

void already_exists(std::string_view name) {
  raise(2714, cat("There is already an object named '", name, "' in the database."));
}

CatalogObject new_object(Context& context, std::string kind, const ast::Name& name) {
  if (name.is_global() && kind != "TABLE") refuse("global temporary procedures");
  CatalogObject object{.kind = std::move(kind),
                       .name = name.object,
                       .temporary = name.is_temporary(),
                       .created = context.transaction_time,
                       .modified = context.transaction_time};
  object.code = object.kind == "TABLE"      ? "U"
                : object.kind == "SEQUENCE" ? "SO"
                : object.kind == "SYNONYM"  ? "SN"
                                            : "";
  Catalog& catalog = context.catalog_of(object);
  object.store = catalog.store();
  if (object.temporary) {
    object.schema = cat(context.frame().id);
  } else if (name.is_global()) {
    object.schema = global_temporaries;
    object.options["PROCESS"] = cat(::getpid());
    const ObjectPointer left = catalog.find(object.schema, object.name);
    if (left && !context.find(name)) drop_object(context, *left);
    object.options["SESSION"] = context.session_id;
    context.has_global_tables = true;
  } else if (name.schema == ast::database_triggers) {
    object.schema = name.schema;
  } else if (object.kind != "SCHEMA") {
    const ObjectPointer schema = catalog.find("", name.schema.empty() ? "dbo" : name.schema);
    if (!schema) {
      raise(2760,
            cat("The specified schema name \"", name.schema,
                "\" either does not exist or you do not have permission to use it."),
            cat("run CREATE SCHEMA ", enclose(name.schema, '[', ']'), " first"));
    }
    object.schema = schema->name;
  }
  const ObjectPointer existing = object.kind == "TYPE"
                                     ? catalog.find_type(object.schema, object.name)
                                     : catalog.find(object.schema, object.name);
  object.id = existing ? existing->id : 0;
  if (existing) {
    object.created = existing->created;
    object.properties = existing->properties;
  }
  return object;
}

bool is_referenced(Context& context, const CatalogObject& table) {
  return std::ranges::any_of(context.catalog().references_to(table), [&](const auto& reference) {
    return reference.first->id != table.id;
  });
}

void drop_object(Context& context, const CatalogObject& object) {
  if (object.kind == "TABLE") context.connection.execute("DROP TABLE " + object.sql());
  if (object.tracking != Tracking::Off) ChangeLog::drop(context, object);
  for (const ObjectPointer& trigger : context.catalog_of(object).triggers()) {
    if (trigger->parent_id == object.id) drop_object(context, *trigger);
  }
  context.catalog_of(object).remove(object);
}

void define(Binder& binder, const ast::DefineObject& definition) {
  Context& context = binder.context;
  const InDatabase there(context, definition.name);
  const bool is_module = is_one_of(definition.kind, "VIEW PROCEDURE FUNCTION TRIGGER");
  const ast::Module* module = is_module ? &context.module({.source = definition.source}) : nullptr;
  ast::Name name = definition.name;
  ObjectPointer table;
  if (module && !module->definition_events.empty()) {
    for (const std::string& event : module->definition_events) check_event_name(event);
    table = context.catalog().database();
    name.schema = ast::database_triggers;
  } else if (definition.kind == "TRIGGER") {
    if (module->table.object.empty()) refuse(*module->refusal, definition.source);
    table = context.find(module->table);
    if (!table || table->temporary)
      raise(8197, cat("The object '", module->table.text(),
                      "' does not exist or is invalid for this operation."));
    if (table->kind == "VIEW" && !module->runs_instead)
      raise(8197, cat("The view '", table->name, "' can have only INSTEAD OF triggers."));
    for (const ast::Action::Kind event :
         module->runs_instead ? module->events : std::vector<ast::Action::Kind>()) {
      const ObjectPointer other = trigger_instead_of(context, *table, event);
      if (other && !same_name(other->name, name.object))
        raise(2111, cat("Cannot create trigger '", name.object,
                        "' because an INSTEAD OF trigger already exists on '", table->name, "'."));
    }
    name.schema = table->schema;
  }
  CatalogObject object = new_object(context, definition.kind, name);
  Catalog& catalog = context.catalog_of(object);
  if (object.id == 0 && !definition.may_create)
    raise(208, cat("Invalid object name '", name.text(), "'."));
  if (object.id != 0 && (!definition.may_replace || catalog.find(object.id)->kind != object.kind))
    already_exists(object.name);
  if (object.id == 0) object.id = catalog.new_id();
  object.source = definition.source;
  object.parent_id = table ? table->id : 0;
  if (object.kind == "VIEW") object.horizon = catalog.new_id();
  if (module) describe_module(binder, *module, object);
  catalog.save(object);
}

void define(Binder& binder, const ast::DefineSequence& definition) {
  Context& context = binder.context;
  const InDatabase there(context, definition.name);
  CatalogObject object = new_object(context, "SEQUENCE", definition.name);
  if (definition.creates) {
    if (object.id != 0) already_exists(object.name);
    object.id = context.catalog().new_id();
    object.columns = {{.type = definition.type}};
    object.sequence = {0, 1, std::numeric_limits<std::int64_t>::min(),
                       std::numeric_limits<std::int64_t>::max()};
  } else if (const ObjectPointer old = context.find(definition.name);
             old && old->kind == "SEQUENCE") {
    object = *old;
  } else {
    raise(15151, cat("Cannot alter the sequence '", definition.name.text(),
                     "', because it does not exist or you do not have permission."));
  }
  const auto [lowest, highest] = range_of(object.columns[0].type);
  auto& [start, step, least, most, cycles] = object.sequence;
  step = definition.step.value_or(step);
  least = std::max(lowest, definition.least.value_or(least));
  most = std::min(highest, definition.most.value_or(most));
  cycles = definition.cycles.value_or(cycles);
  start = definition.start.value_or(!definition.creates ? start : step > 0 ? least : most);
  if (step == 0)
    raise(11700, cat("The increment for sequence object '", object.name, "' cannot be zero."));
  if (start < least || start > most)
    raise(11703, cat("The start value for sequence object '", object.name,
                     "' must be between the minimum and maximum value of the sequence object."));
  if (definition.restarts) {
    context.catalog().set_counter(object.id, std::nullopt);
    std::erase_if(context.used_identities,
                  [&](const auto& used) { return used.first->sql() == object.sql(); });
  }
  context.catalog().save(object);
}

void define(Binder& binder, const ast::Rename& rename) {
  Context& context = binder.context;
  const InDatabase there(context, rename.from);
  const ObjectPointer found = context.find(rename.from);
  if (found && found->temporary) nothing_to_rename();
  if (found && !rename.part.empty()) return rename_part(binder, *found, rename);
  if (!found) {
    for (const auto& [table, rule] : listed_objects(context)) {
      if (rule && rename.part.empty() && same_name(rule->name, rename.from.object) &&
          !rename.to.object.empty())
        return rename_part(binder, *table, {{}, rename.to, rule->name, true});
    }
    nothing_to_rename();
  }
  if (!modules_bound_to(context, *found).empty())
    raise(15336,
          cat("Object '", found->name,
              "' cannot be renamed because the object participates in enforced dependencies."));
  const CatalogObject place =
      new_object(context, found->kind,
                 {"", rename.to.schema.empty() ? found->schema : rename.to.schema,
                  rename.to.object.empty() ? found->name : rename.to.object});
  if (place.id != 0 && place.id != found->id) already_exists(place.name);
  for (const ObjectPointer& trigger : context.catalog().triggers()) {
    CatalogObject moved = *trigger;
    moved.schema = place.schema;
    if (trigger->parent_id == found->id) context.catalog().save(moved);
  }
  CatalogObject object = *found;
  object.schema = place.schema;
  object.name = place.name;
  context.catalog().save(object);
}

void define(Binder& binder, const ast::Drop& drop) {
  Context& context = binder.context;
  for (const ast::Name& name : drop.names) {
    const InDatabase there(context, name);
    const bool schema = drop.kind == "SCHEMA";
    const ObjectPointer object = schema                ? context.catalog().find("", name.object)
                                 : drop.kind == "TYPE" ? context.find_type(name)
                                                       : context.find(name);
    if (!object && drop.if_exists) continue;
    if (!object || object->kind != drop.kind) {
      raise(3701, cat("Cannot drop the ", lower(drop.kind), " '", name.text(),
                      "', because it does not exist or you do not have permission."));
    }
    if (is_referenced(context, *object))
      raise(3726, cat("Could not drop object '", name.text(),
                      "' because it is referenced by a FOREIGN KEY constraint."));
    if (schema &&
        (object->name == "dbo" ||
         std::ranges::contains(context.catalog().all(), object->name, &CatalogObject::schema)))
      raise(3729, cat("Cannot drop schema '", object->name, "' because it is being referenced."));
    if (object->kind == "TABLE") check_not_versioned(context, *object, 13552, "Drop table");
    for (const ObjectPointer& module : modules_bound_to(context, *object))
      raise(3729, cat("Cannot DROP ", drop.kind, " '", name.text(),
                      "' because it is being referenced by object '", module->name, "'."));
    drop_captures(binder, *object);
    drop_object(context, *object);
  }
}

}  // namespace weir::tsql
