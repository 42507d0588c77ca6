#include <algorithm>

#include "core/time_format.hpp"
#include "core/time_zone.hpp"
#include "tsql/binding/system_views.hpp"

// The views in the schema sys that describe the database as a whole, and what is only registered.
namespace weir::tsql {
namespace {

void databases(ViewRows& view) {
  for (OpenDatabase& open : view.context.databases) {
    const std::int64_t id = database_id_of(view.context, open);
    const ObjectPointer entry = open.catalog.database();
    view.add({open.name, id, id, open.collation().name(), 160, 0, "ONLINE", 1, true,
              entry->options.contains("CDC"), entry->options.contains("RECURSIVE_TRIGGERS"),
              false});
  }
}

void tracked_databases(ViewRows& view) {
  if (view.context.catalog().database()->tracking != Tracking::Off)
    view.add({database_id_of(view.context, *view.context.database), false});
}

void tracked_tables(ViewRows& view) {
  for (const auto& [table, rule] : view.objects("U")) {
    const std::int64_t least = view.context.catalog().counter(-table->id).value_or(0);
    if (table->tracking != Tracking::Off)
      view.add({table->id, table->tracking == Tracking::Columns, least, least});
  }
}

void principals(ViewRows& view) {
  view.add({"dbo", 1, "S", "SQL_USER"});
  for (const ObjectPointer& user : view.registered("USER"))
    view.add({user->name, user->id, "S", "SQL_USER"});
  for (const ObjectPointer& role : view.registered("ROLE"))
    view.add({role->name, role->id, "R", "DATABASE_ROLE"});
}

void add_names(ViewRows& view, std::string_view kind, const char* option = "") {
  for (const ObjectPointer& object : view.registered(kind))
    view.add({object->name, object->id, object->option(option)});
}

void add_property(ViewRows& view, const CatalogObject& object, const Property& property) {
  const auto add = [&](int kind, const char* description, std::int64_t major, std::int64_t minor) {
    view.add({kind, description, major, minor, property.name, property.value});
  };
  const auto rule = std::ranges::find(object.constraints, property.part, &Constraint::name);
  if (object.kind == "DATABASE") return add(0, "DATABASE", 0, 0);
  if (object.kind == "SCHEMA") return add(3, "SCHEMA", object.id, 0);
  if (object.kind == "TYPE") return add(6, "TYPE", user_type_id(object), 0);
  if (property.part_kind == "INDEX") return add(7, "INDEX", object.id, index_id(object, *rule));
  if (property.part_kind == "CONSTRAINT") return add(1, "OBJECT_OR_COLUMN", rule->id, 0);
  if (property.part_kind == "PARAMETER") {
    const std::vector<std::string> names = names_of(view.context.module(object).body.parameters);
    return add(2, "PARAMETER", object.id,
               std::ranges::find(names, property.part) - names.begin() + 1);
  }
  add(1, "OBJECT_OR_COLUMN", object.id,
      property.part.empty() ? 0 : column_id(object, property.part));
}

// One whose column or index has gone is no longer listed.
template <class Add>
void for_each_property(ViewRows& view, Add add) {
  for (const ObjectPointer& object : view.context.catalog().all()) {
    for (const Property& property : object->properties) {
      const bool is_of_rule = is_one_of(property.part_kind, "INDEX CONSTRAINT");
      if (is_of_rule &&
          !std::ranges::contains(object->constraints, property.part, &Constraint::name))
        continue;
      if (property.part_kind != "COLUMN" || object->find_column(property.part))
        add(view, *object, property);
    }
  }
}

// Not a server's view: the properties by the levels that name them, for fn_listextendedproperty.
void add_levels(ViewRows& view, const CatalogObject& object, const Property& property) {
  std::vector<std::string> levels;
  const bool is_trigger = object.kind == "TRIGGER" && object.has_schema();
  if (object.kind == "SCHEMA") {
    levels = {"SCHEMA", object.name};
  } else if (is_trigger) {
    const ObjectPointer table = view.context.catalog().find(object.parent_id);
    levels = {"SCHEMA", object.schema, table->kind, table->name, "TRIGGER", object.name};
  } else if (object.kind != "DATABASE") {
    levels = {object.kind, object.name};
    if (object.has_schema())
      levels = {"SCHEMA",    object.schema,      object.kind,
                object.name, property.part_kind, property.part};
  }
  levels.resize(6);

  view.add({property.name, property.value});
  for (const std::string& level : levels) view.extend({text_if(!level.empty(), level)});
}

void time_zones(ViewRows& view) {
  const Ticks now = view.context.clock.now();
  constexpr Ticks half_a_year = 182 * ticks_per_day;
  for (const std::string& id : TimeZone::ids()) {
    const TimeZone zone(id);
    const Ticks offset = zone.offset_at(now);
    const Ticks least =
        std::min({zone.offset_at(now - half_a_year), zone.offset_at(now - (half_a_year / 2)),
                  zone.offset_at(now + (half_a_year / 2))});
    view.add(
        {id,
         format_timestamp(
             {now, Timestamp::Zone::Offset, static_cast<int>(offset / ticks_per_minute)}, "zzz"),
         offset > least});
  }
}

void languages(ViewRows& view) {
  constexpr std::string_view aliases =
      "English,German,French,Japanese,Danish,Spanish,Italian,Dutch,Norwegian,Portuguese,Finnish,"
      "Swedish,Czech,Hungarian,Polish,Romanian,Croatian,Slovak,Slovenian,Greek,Bulgarian,Russian,"
      "Turkish,British English,Estonian,Latvian,Lithuanian,Brazilian,Traditional "
      "Chinese,Korean,Simplified Chinese,Arabic,Thai,Bokmål";
  for (std::int64_t id = 0; const std::string& alias : split(aliases, ",")) view.add({id++, alias});
}

constexpr SystemView views[] = {
    {"databases sysdatabases",
     "name #database_id #dbid collation_name #compatibility_level #state state_desc "
     "#snapshot_isolation_state "
     "?is_read_committed_snapshot_on ?is_cdc_enabled ?is_recursive_triggers_on ?is_read_only",
     databases},
    {"change_tracking_databases", "#database_id ?is_auto_cleanup_on", tracked_databases},
    {"change_tracking_tables",
     "#object_id ?is_track_columns_updated_on %min_valid_version %begin_version", tracked_tables},
    {"database_principals", "name #principal_id type type_desc", principals},
    {"database_role_members", "#role_principal_id #member_principal_id", [](ViewRows&) {}},
    {"server_principals sql_logins", "name #principal_id type",
     [](ViewRows& view) { add_names(view, "LOGIN"); }},
    {"symmetric_keys", "name #symmetric_key_id key_algorithm",
     [](ViewRows& view) { add_names(view, "SYMMETRIC KEY"); }},
    {"security_policies", "name #object_id",
     [](ViewRows& view) { add_names(view, "SECURITY POLICY"); }},
    {"syslanguages", "#langid alias", languages},
    {"certificates", "name #certificate_id subject",
     [](ViewRows& view) { add_names(view, "CERTIFICATE"); }},
    {"database_scoped_credentials database_credentials", "name #credential_id credential_identity",
     [](ViewRows& view) { add_names(view, "DATABASE SCOPED CREDENTIAL"); }},
    {"external_data_sources", "name #data_source_id *location",
     [](ViewRows& view) { add_names(view, "EXTERNAL DATA SOURCE", "LOCATION"); }},
    {"external_file_formats", "name #file_format_id format_type",
     [](ViewRows& view) { add_names(view, "EXTERNAL FILE FORMAT", "FORMAT_TYPE"); }},
    {"extended_properties", "#class class_desc #major_id #minor_id name ~value",
     [](ViewRows& view) { for_each_property(view, add_property); }},
    {"extended_property_levels",
     "name ~value level0_type level0_name level1_type level1_name level2_type level2_name",
     [](ViewRows& view) { for_each_property(view, add_levels); }},
    {"time_zone_info", "name current_utc_offset ?is_currently_dst", time_zones},
};

}  // namespace

std::span<const SystemView> database_views() { return views; }

}  // namespace weir::tsql
