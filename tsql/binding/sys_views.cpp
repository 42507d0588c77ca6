#include <algorithm>

#include "tsql/binding/system_views.hpp"
#include "tsql/binding/type_facts.hpp"
#include "tsql/effects.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/temporal.hpp"

// The views in the schema sys that list objects and their columns.
namespace weir::tsql {
namespace {

constexpr std::string_view every_kind = "U V P FN IF TF TR SO SN PK UQ F C D";
// Scripts count rows off sys.all_objects and sys.all_columns, which a server fills with its own.
constexpr int system_objects = 2'000;
constexpr int system_columns = 10'000;

void all_objects(ViewRows& view) {
  view.list(every_kind);
  for (int i = 1; i <= system_objects; ++i)
    view.add({cat("system_", i), -1'000'000 - i, 4, 0, "S ", "SYSTEM_TABLE", Datum(), Datum(), true,
              Datum()});
}

void tables(ViewRows& view) {
  const std::vector<ListedObject> all = view.objects("U");
  view.list("U", [&](const ListedObject&, const CatalogObject& table) {
    const bool is_history = std::ranges::any_of(
        all, [&](const ListedObject& other) { return other.object->parent_id == table.id; });
    view.extend({table.parent_id != 0 ? 2
                 : is_history         ? 1
                                      : 0,
                 number_if(table.parent_id != 0, table.parent_id), table.is_external(), false,
                 !table.captures.empty(), false, false});
  });
}

template <class More>
void list_columns(ViewRows& view, More more) {
  for (const ListedObject& listed : view.objects("U V")) {
    for (const Column& column : listed.object->columns)
      more(listed, column, column_id(*listed.object, column.name));
  }
}

constexpr std::string_view column_columns =
    "#object_id name #column_id #system_type_id #user_type_id #max_length #precision #scale "
    "collation_name ?is_nullable ?is_identity ?is_computed #default_object_id "
    "#generated_always_type ?is_hidden #encryption_type ?is_column_set ?is_ansi_padded";

void columns(ViewRows& view) {
  list_columns(view, [&](const ListedObject& owner, const Column& column, std::int64_t id) {
    const Constraint* fallback = owner.object->default_of(column);
    view.add({owner.id(), column.name, id, type_id(column), type_id(column),
              column.type.byte_size(), type_precision(column.type), column.type.scale,
              text_if(column.type.is_text(), column.collation.name()), column.nullable,
              column.identity.has_value(), column.is_computed(), fallback ? fallback->id : 0,
              static_cast<int>(column.generated), column.hidden, Datum(), false,
              column.type.id <= TypeId::NVarChar && !column.trims});
  });
}

void all_columns(ViewRows& view) {
  columns(view);
  for (int i = 0; i < system_columns; ++i) {
    view.add({-1'000'001 - (i % system_objects), cat("system_", i), (i / system_objects) + 1, 56,
              56, 4, 10, 0, Datum(), false, false, false, 0, 0, false, Datum(), false, false});
  }
}

void identity_columns(ViewRows& view) {
  list_columns(view, [&](const ListedObject& owner, const Column& column, std::int64_t id) {
    if (!column.identity) return;
    const auto last = view.context.catalog(view.temporary).counter(owner.object->id);
    view.add({owner.id(), column.name, id, column.identity->seed, column.identity->step,
              number_if(last.has_value(), last.value_or(0)), true});
  });
}

void computed_columns(ViewRows& view) {
  list_columns(view, [&](const ListedObject& owner, const Column& column, std::int64_t id) {
    if (column.is_computed())
      view.add({owner.id(), column.name, id, cat("(", column.computed, ")"), true});
  });
}

void types(ViewRows& view) {
  constexpr std::int64_t table_type_id = 243;
  const auto add = [&](std::string_view name, std::int64_t id, std::int64_t own_id,
                       std::int64_t schema, const Type& type) {
    view.add({std::string(name), id, own_id, schema, own_id > 256, id == table_type_id,
              type.byte_size(), type_precision(type), type.scale});
  };
  for (const auto& [name, id] : system_types()) {
    if (Type::is_built_in(name))
      add(name, id, id, 4, Type::named(name, {}, name.starts_with('n') ? 4000 : 8000));
  }
  add("sysname", 231, 256, 4, text_type(true, 128));

  for (const ObjectPointer& type : view.registered("TYPE")) {
    const bool is_table = istarts_with(type->source, "AS");
    const Type base = is_table ? Type()
                               : parse_parameters(cat("@v ", enclose(type->schema, '[', ']'), ".",
                                                      enclose(type->name, '[', ']')),
                                                  view.context.user_types())[0]
                                     .type;
    add(type->name, is_table ? table_type_id : type_id({.type = base}), user_type_id(*type),
        schema_id_of(view.context, *type), base);
  }
}

void periods(ViewRows& view) {
  for (const auto& [table, rule] : view.objects("U")) {
    const auto id_of = [&](ast::Generated end) {
      return std::ranges::find(table->columns, end, &Column::generated) - table->columns.begin() +
             1;
    };
    if (id_of(ast::Generated::RowStart) <= std::ssize(table->columns))
      view.add({"SYSTEM_TIME", 1, table->id, id_of(ast::Generated::RowStart),
                id_of(ast::Generated::RowEnd)});
  }
}

void triggers(ViewRows& view) {
  view.list("TR", [&](const ListedObject&, const CatalogObject& object) {
    view.extend({object.parent_id, !object.enabled, view.context.module(object).runs_instead, 1,
                 "OBJECT_OR_COLUMN"});
  });
  for (const ObjectPointer& trigger : view.registered("TRIGGER")) {
    if (trigger->parent_id == database_entry)
      view.add({trigger->name, trigger->id, Datum(), 0, "TR", "SQL_TRIGGER", Datum(), Datum(),
                false, Datum(), 0, !trigger->enabled, false, 0, "DATABASE"});
  }
}

void dependencies(ViewRows& view) {
  for (const auto& [object, rule] : view.objects("V P FN IF TF TR")) {
    const ast::Module& module = view.context.module(*object);
    for (const ast::Name& name : names_used_by(module)) {
      const ObjectPointer target = name.database.empty() ? view.context.find(name) : nullptr;
      view.add({object->id, 0, 1, "OBJECT_OR_COLUMN", module.is_schema_bound, 1, "OBJECT_OR_COLUMN",
                Datum(), text_if(!name.database.empty(), name.database),
                text_if(!name.schema.empty(), name.schema), name.object,
                target ? Datum(target->id) : Datum(), 0});
    }
  }
}

void old_objects(ViewRows& view) {
  // The low four bits of sysstat.
  static const NameMap<int> kinds = {{"V", 2},  {"U", 3},  {"P", 4},  {"D", 6}, {"TR", 8},
                                     {"PK", 9}, {"UQ", 9}, {"C", 10}, {"F", 11}};
  for (const ListedObject& listed : view.objects(every_kind)) {
    const auto kind = kinds.find(listed.code());
    view.add({listed.name(), listed.id(), listed.code(), listed.code(),
              schema_id_of(view.context, *listed.object), listed.rule ? listed.object->id : 0,
              kind == kinds.end() ? 0 : kind->second, 0});
  }
}

void foreign_keys(ViewRows& view) {
  const auto action = [](const std::string& written) {
    return written.empty() ? "NO_ACTION" : replace_all(written, " ", "_");
  };
  view.list("F", [&](const ListedObject& key, const CatalogObject&) {
    view.extend({key.rule->parent_id, !key.rule->enabled, action(key.rule->on_delete),
                 action(key.rule->on_update)});
  });
}

void foreign_key_columns(ViewRows& view) {
  for (const auto& [table, key] : view.objects("F")) {
    const ObjectPointer parent = view.context.catalog().find(key->parent_id);
    for (std::size_t i = 0; i < key->columns.size(); ++i)
      view.add({key->id, i + 1, table->id, column_id(*table, key->columns[i]), parent->id,
                column_id(*parent, key->parent_columns[i])});
  }
}

void formulas(ViewRows& view, std::string_view kind) {
  view.list(kind, [&](const ListedObject& listed, const CatalogObject& table) {
    const Constraint& rule = *listed.rule;
    view.extend({rule.columns.empty() ? 0 : column_id(table, rule.columns[0]), listed.definition(),
                 !rule.enabled});
  });
}

void parameters(ViewRows& view) {
  for (const ListedObject& listed : view.objects("P FN IF TF")) {
    int position = 0;
    for (const ast::Variable& parameter : view.context.module(*listed.object).body.parameters) {
      const std::int64_t type = type_id({.type = parameter.type});
      view.add({listed.id(), parameter.name, ++position, type, type, parameter.type.byte_size(),
                type_precision(parameter.type), parameter.type.scale, parameter.output});
    }
  }
}

void sequences(ViewRows& view) {
  view.list("SO", [&](const ListedObject&, const CatalogObject& object) {
    const auto& [start, step, least, most, cycles] = object.sequence;
    view.extend({start, step, least, most, cycles,
                 view.context.catalog().counter(object.id).value_or(start)});
  });
}

constexpr SystemView views[] = {
    {"objects",
     "name #object_id #schema_id #parent_object_id type type_desc @create_date @modify_date "
     "?is_ms_shipped #principal_id",
     [](ViewRows& view) { view.list(every_kind); }},
    {"all_objects", "", all_objects, true},
    {"tables",
     "#temporal_type #history_table_id ?is_external ?is_memory_optimized ?is_tracked_by_cdc "
     "?is_filetable ?is_replicated",
     tables, true},
    {"views", "", [](ViewRows& view) { view.list("V"); }, true},
    {"procedures", "", [](ViewRows& view) { view.list("P"); }, true},
    {"external_tables", "*location",
     [](ViewRows& view) {
       view.list("U", [&](const ListedObject&, const CatalogObject& table) {
         table.is_external() ? view.extend({table.option("LOCATION")}) : view.rows.pop_back();
       });
     },
     true},
    {"periods", "name #period_type #object_id #start_column_id #end_column_id", periods},
    {"sql_expression_dependencies",
     "#referencing_id #referencing_minor_id #referencing_class referencing_class_desc "
     "?is_schema_bound_reference "
     "#referenced_class referenced_class_desc referenced_server_name referenced_database_name "
     "referenced_schema_name "
     "referenced_entity_name #referenced_id #referenced_minor_id",
     dependencies},
    {"synonyms", "base_object_name",
     [](ViewRows& view) {
       view.list("SN", [&](const ListedObject&, const CatalogObject& object) {
         view.extend({object.source});
       });
     },
     true},
    {"triggers", "#parent_id ?is_disabled ?is_instead_of_trigger #parent_class parent_class_desc",
     triggers, true},
    {"sequences",
     "%start_value %increment %minimum_value %maximum_value ?is_cycling %current_value", sequences,
     true},
    {"key_constraints", "#unique_index_id",
     [](ViewRows& view) {
       view.list("PK UQ", [&](const ListedObject& key, const CatalogObject& table) {
         view.extend({index_id(table, *key.rule)});
       });
     },
     true},
    {"foreign_keys",
     "#referenced_object_id ?is_disabled delete_referential_action_desc "
     "update_referential_action_desc",
     foreign_keys, true},
    {"check_constraints", "#parent_column_id *definition ?is_disabled",
     [](ViewRows& view) { formulas(view, "C"); }, true},
    {"default_constraints", "#parent_column_id *definition ?is_disabled",
     [](ViewRows& view) { formulas(view, "D"); }, true},
    {"foreign_key_columns",
     "#constraint_object_id #constraint_column_id #parent_object_id #parent_column_id "
     "#referenced_object_id #referenced_column_id",
     foreign_key_columns},
    {"columns", column_columns, columns},
    {"all_columns", column_columns, all_columns},
    {"identity_columns",
     "#object_id name #column_id %seed_value %increment_value %last_value ?is_identity",
     identity_columns},
    {"computed_columns", "#object_id name #column_id *definition ?is_computed", computed_columns},
    {"types",
     "name #system_type_id #user_type_id #schema_id ?is_user_defined ?is_table_type #max_length "
     "#precision #scale",
     types},
    {"table_types", "name #user_type_id #schema_id",
     [](ViewRows& view) {
       for (const ObjectPointer& type : view.registered("TYPE")) {
         if (istarts_with(type->source, "AS"))
           view.add({type->name, user_type_id(*type), schema_id_of(view.context, *type)});
       }
     }},
    {"parameters",
     "#object_id name #parameter_id #system_type_id #user_type_id #max_length #precision #scale "
     "?is_output",
     parameters},
    {"sql_modules", "#object_id *definition",
     [](ViewRows& view) {
       for (const ListedObject& module : view.objects("V P FN IF TF TR"))
         view.add({module.id(), module.definition()});
     }},
    {"schemas", "name #schema_id #principal_id",
     [](ViewRows& view) {
       for (const ObjectPointer& object : view.context.catalog().all()) {
         if (object->kind == "SCHEMA") view.add({object->name, object->id, 1});
       }
     }},
    {"sysobjects", "name #id xtype type #uid #parent_obj #sysstat #category", old_objects},
    {"syscolumns", "name #id #colid #xtype #length #isnullable",
     [](ViewRows& view) {
       list_columns(view, [&](const ListedObject& owner, const Column& column, std::int64_t id) {
         view.add({column.name, owner.id(), id, type_id(column), column.type.byte_size(),
                   column.nullable});
       });
     }},
    {"spt_values", "name #number type",
     [](ViewRows& view) {
       for (int i = 0; i < 2048; ++i) view.add({Datum(), i, "P"});
     }},
};

}  // namespace

std::span<const SystemView> sys_views() { return views; }

}  // namespace weir::tsql
