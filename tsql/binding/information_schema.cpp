#include <algorithm>

#include "tsql/binding/system_views.hpp"
#include "tsql/binding/type_facts.hpp"
#include "tsql/values/collation.hpp"

namespace weir::tsql {
namespace {

// Starts a row with a name's three parts.
void start(ViewRows& view, const ListedObject& listed) {
  view.add({view.context.database->name, listed.object->schema, listed.name()});
}

void add_table(ViewRows& view, const CatalogObject& table) {
  view.extend({view.context.database->name, table.schema, table.name});
}

void add_type(ViewRows& view, const Column& column) {
  const Type& type = column.type;
  const bool exact = type.is_number() && !type.is_float() && type.id != TypeId::Bit;
  const bool has_length = type.between(TypeId::Binary, TypeId::NVarChar) || type.id >= TypeId::Json;
  const bool old_lob = is_one_of(column.declared, "text ntext image");
  const std::int64_t lob_size = type.is_unicode() ? 2'147'483'646 : 2'147'483'647;
  view.extend({type_name(column),
               number_if(has_length, old_lob ? lob_size / (type.is_unicode() ? 2 : 1) : type.size),
               number_if(has_length, old_lob ? lob_size : type.byte_size()),
               number_if(exact || type.is_float(), type_precision(type)),
               number_if(exact || type.is_float(), exact ? 10 : 2), number_if(exact, type.scale),
               number_if(type.is_temporal(), type.scale)});
}

void tables(ViewRows& view) {
  for (const ListedObject& listed : view.objects("U V")) {
    start(view, listed);
    view.extend({listed.code() == "V" ? "VIEW" : "BASE TABLE"});
  }
}

void columns(ViewRows& view) {
  for (const ListedObject& listed : view.objects("U V")) {
    int position = 0;
    for (const Column& column : listed.object->columns) {
      const Constraint* fallback = listed.object->default_of(column);
      const bool text = column.type.is_text();
      start(view, listed);
      view.extend({column.name, ++position,
                   text_if(fallback, ListedObject{listed.object, fallback}.definition()),
                   column.nullable ? "YES" : "NO"});
      add_type(view, column);
      view.extend({text_if(text, column.type.is_unicode() ? "UNICODE" : "iso_1"),
                   text_if(text, column.collation.name()), Datum()});
    }
  }
}

void view_definitions(ViewRows& view) {
  for (const ListedObject& listed : view.objects("V")) {
    start(view, listed);
    view.extend({listed.definition()});
  }
}

void routines(ViewRows& view) {
  for (const ListedObject& listed : view.objects("P FN IF TF")) {
    const std::string code = listed.code();
    start(view, listed);
    add_table(view, *listed.object);
    view.extend(
        {code == "P" ? "PROCEDURE" : "FUNCTION",
         text_if(code != "P",
                 code == "FN" ? view.context.module(*listed.object).returns.name() : "TABLE"),
         listed.definition()});
  }
}

void parameters(ViewRows& view) {
  for (const ListedObject& listed : view.objects("P FN IF TF")) {
    int position = 0;
    for (const ast::Variable& parameter : view.context.module(*listed.object).body.parameters) {
      start(view, listed);
      view.extend({++position, parameter.output ? "INOUT" : "IN", parameter.name});
      add_type(view, {.type = parameter.type});
    }
  }
}

void schemata(ViewRows& view) {
  for (const ObjectPointer& object : view.context.catalog().all()) {
    if (object->kind == "SCHEMA") view.add({view.context.database->name, object->name, "dbo"});
  }
}

void table_constraints(ViewRows& view) {
  for (const ListedObject& listed : view.objects("PK UQ F C")) {
    const std::string code = listed.code();
    start(view, listed);
    add_table(view, *listed.object);
    view.extend({code == "PK"   ? "PRIMARY KEY"
                 : code == "UQ" ? "UNIQUE"
                 : code == "F"  ? "FOREIGN KEY"
                                : "CHECK"});
  }
}

void column_usage(ViewRows& view, std::string_view kinds) {
  for (const ListedObject& listed : view.objects(kinds)) {
    for (std::size_t i = 0; i < listed.rule->columns.size(); ++i) {
      start(view, listed);
      add_table(view, *listed.object);
      view.extend({listed.rule->columns[i], i + 1});
    }
  }
}

void referential_constraints(ViewRows& view) {
  const auto action = [](const std::string& written) {
    return written.empty() ? "NO ACTION" : written;
  };
  for (const ListedObject& listed : view.objects("F")) {
    const ObjectPointer parent = view.context.catalog().find(listed.rule->parent_id);
    const auto key = std::ranges::find_if(parent->constraints, [&](const Constraint& rule) {
      return rule.is_unique() &&
             std::ranges::is_permutation(rule.columns, listed.rule->parent_columns);
    });
    start(view, listed);
    view.extend({view.context.database->name, parent->schema, key->name,
                 action(listed.rule->on_update), action(listed.rule->on_delete)});
  }
}

void check_constraints(ViewRows& view) {
  for (const ListedObject& listed : view.objects("C")) {
    start(view, listed);
    view.extend({listed.definition()});
  }
}

#define TABLE_NAMES "TABLE_CATALOG TABLE_SCHEMA TABLE_NAME "
#define CONSTRAINT_NAMES "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME "
#define SPECIFIC_NAMES "SPECIFIC_CATALOG SPECIFIC_SCHEMA SPECIFIC_NAME "
#define TYPE_FACTS                                                                  \
  "DATA_TYPE #CHARACTER_MAXIMUM_LENGTH #CHARACTER_OCTET_LENGTH #NUMERIC_PRECISION " \
  "#NUMERIC_PRECISION_RADIX #NUMERIC_SCALE #DATETIME_PRECISION"

constexpr SystemView views[] = {
    {"TABLES", TABLE_NAMES "TABLE_TYPE", tables},
    {"COLUMNS",
     TABLE_NAMES "COLUMN_NAME #ORDINAL_POSITION *COLUMN_DEFAULT IS_NULLABLE " TYPE_FACTS
                 " CHARACTER_SET_NAME COLLATION_NAME DOMAIN_NAME",
     columns},
    {"VIEWS", TABLE_NAMES "*VIEW_DEFINITION", view_definitions},
    {"ROUTINES",
     SPECIFIC_NAMES
     "ROUTINE_CATALOG ROUTINE_SCHEMA ROUTINE_NAME ROUTINE_TYPE DATA_TYPE *ROUTINE_DEFINITION",
     routines},
    {"PARAMETERS", SPECIFIC_NAMES "#ORDINAL_POSITION PARAMETER_MODE PARAMETER_NAME " TYPE_FACTS,
     parameters},
    {"SCHEMATA", "CATALOG_NAME SCHEMA_NAME SCHEMA_OWNER", schemata},
    {"TABLE_CONSTRAINTS", CONSTRAINT_NAMES TABLE_NAMES "CONSTRAINT_TYPE", table_constraints},
    {"KEY_COLUMN_USAGE", CONSTRAINT_NAMES TABLE_NAMES "COLUMN_NAME #ORDINAL_POSITION",
     [](ViewRows& view) { column_usage(view, "PK UQ F"); }},
    {"CONSTRAINT_COLUMN_USAGE", CONSTRAINT_NAMES TABLE_NAMES "COLUMN_NAME",
     [](ViewRows& view) { column_usage(view, "PK UQ F C"); }},
    {"REFERENTIAL_CONSTRAINTS",
     CONSTRAINT_NAMES "UNIQUE_CONSTRAINT_CATALOG UNIQUE_CONSTRAINT_SCHEMA UNIQUE_CONSTRAINT_NAME "
                      "UPDATE_RULE DELETE_RULE",
     referential_constraints},
    {"CHECK_CONSTRAINTS", CONSTRAINT_NAMES "*CHECK_CLAUSE", check_constraints},
};

}  // namespace

std::span<const SystemView> information_schema_views() { return views; }

}  // namespace weir::tsql
