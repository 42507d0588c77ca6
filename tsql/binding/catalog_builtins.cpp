#include <algorithm>

#include "tsql/binding/functions.hpp"
#include "tsql/binding/system_views.hpp"
#include "tsql/binding/type_facts.hpp"
#include "tsql/values/collation.hpp"

// Functions that describe the database and the server.
namespace weir::tsql {
namespace {

const Type int_type = Type::of(TypeId::Int);
const Type name_type = text_type(true, 128);

Datum truth(bool holds) { return std::int64_t{holds}; }

std::optional<ast::Name> name_in(const Datum& text) {
  try {
    return parse_name(as_string(text));
  } catch (const SqlError&) {
    return std::nullopt;
  }
}

ObjectPointer object_named(Context& context, const Datum& text) {
  const auto name = name_in(text);
  if (!name) return nullptr;
  const bool is_in_tempdb = name->is_temporary() || name->is_global();
  if (is_in_tempdb ? name->database.empty() : !context.find_database(name->database))
    return nullptr;
  return context.find(*name);
}

// Temporary tables have ids below 0.
ObjectPointer object_numbered(Context& context, const Datum& id) {
  const ObjectPointer object = context.catalog(as_integer(id) < 0).find(std::abs(as_integer(id)));
  return object && !object->code.empty() ? object : nullptr;
}

std::optional<ListedObject> listed_with_id(Context& context, const Datum& id) {
  if (const ObjectPointer object = object_numbered(context, id)) return ListedObject{object};
  for (ListedObject& listed : listed_objects(context)) {
    if (listed.id() == as_integer(id)) return std::move(listed);
  }
  return std::nullopt;
}

template <Datum (*Body)(Context&, Arguments)>
Typed lookup(FunctionCall& call, std::string_view kinds, const Type& result) {
  return call.takes(kinds).gives(
      result, [&context = call.binder.context](Arguments a) { return Body(context, a); });
}

Datum object_id(Context& context, Arguments a) {
  const auto has_code = [&](const std::string& code) {
    return a.size() < 2 || same_name(as_string(a[1]), code);
  };
  if (const ObjectPointer object = object_named(context, a[0]))
    return has_code(object->code) ? Datum(ListedObject{object}.id()) : Datum();
  const auto name = name_in(a[0]);
  if (!name || name->is_temporary() || !name->database.empty()) return {};
  for (const ListedObject& listed : listed_objects(context)) {
    if (same_name(listed.name(), name->object) &&
        same_name(listed.object->schema, name->schema.empty() ? "dbo" : name->schema) &&
        has_code(listed.code()))
      return listed.id();
  }
  return {};
}

Datum object_name(Context& context, Arguments a) {
  const auto listed = listed_with_id(context, a[0]);
  return listed ? Datum(listed->name()) : Datum();
}

Datum object_schema_name(Context& context, Arguments a) {
  const auto listed = listed_with_id(context, a[0]);
  return listed ? Datum(listed->object->schema) : Datum();
}

Datum object_definition(Context& context, Arguments a) {
  const auto listed = listed_with_id(context, a[0]);
  if (!listed || listed->definition().empty()) return {};
  return listed->definition();
}

Datum object_property(Context& context, Arguments a) {
  static constexpr std::pair<std::string_view, std::string_view> kinds[] = {
      {"IsUserTable IsTable", "U"},
      {"IsView", "V"},
      {"IsProcedure", "P"},
      {"IsScalarFunction", "FN"},
      {"IsTableFunction", "IF TF"},
      {"IsInlineFunction", "IF"},
      {"IsTrigger", "TR"},
      {"IsPrimaryKey", "PK"},
      {"IsForeignKey", "F"},
      {"IsCheckCnst", "C"},
      {"IsDefaultCnst", "D"},
      {"IsUniqueCnst", "UQ"},
      {"IsConstraint", "PK F C D UQ"},
      {"IsMSShipped IsSystemTable", "S"}};
  const auto listed = listed_with_id(context, a[0]);
  if (!listed) return {};
  const std::string& property = as_string(a[1]);
  for (const auto& [names, codes] : kinds) {
    if (is_one_of(property, names)) return truth(is_one_of(listed->code(), codes));
  }
  if (iequals(property, "TableTemporalType") && listed->object->parent_id != 0)
    return std::int64_t{2};
  if (iequals(property, "TableHasClustIndex")) return truth(listed->object->clustered_index());
  if (iequals(property, "TableHasIdentity")) return truth(listed->object->identity());
  if (iequals(property, "TableHasPrimaryKey")) return truth(listed->object->primary_key());
  refuse("the object property " + property);
}

Datum column_property(Context& context, Arguments a) {
  const ObjectPointer object = object_numbered(context, a[0]);
  const auto index = object ? object->find_column(as_string(a[1])) : std::nullopt;
  if (!index) return {};
  const Column& column = object->columns[*index];
  const std::string property = lower(as_string(a[2]));
  if (property == "columnid") return static_cast<std::int64_t>(*index + 1);
  if (property == "isidentity") return truth(column.identity.has_value());
  if (property == "iscomputed") return truth(column.is_computed());
  if (property == "allowsnull") return truth(column.nullable);
  if (property == "ishidden") return truth(column.hidden);
  if (property == "generatedalwaystype") return static_cast<std::int64_t>(column.generated);
  if (property == "scale") return std::int64_t{column.type.scale};
  if (property == "precision")
    return column.type.id <= TypeId::NVarChar ? column.type.size : type_precision(column.type);
  refuse("the column property " + as_string(a[2]));
}

Datum column_length(Context& context, Arguments a) {
  const ObjectPointer object = object_named(context, a[0]);
  const auto index = object ? object->find_column(as_string(a[1])) : std::nullopt;
  return index ? Datum(std::int64_t{object->columns[*index].type.byte_size()}) : Datum();
}

Datum column_name(Context& context, Arguments a) {
  const ObjectPointer object = object_numbered(context, a[0]);
  if (!object || as_integer(a[1]) < 1 || as_integer(a[1]) > std::ssize(object->columns)) return {};
  return object->columns[static_cast<std::size_t>(as_integer(a[1]) - 1)].name;
}

Datum schema_id(Context& context, Arguments a) {
  const ObjectPointer schema = context.catalog().find("", a.empty() ? "dbo" : as_string(a[0]));
  return schema && schema->kind == "SCHEMA" ? Datum(schema->id) : Datum();
}

Datum schema_name(Context& context, Arguments a) {
  const ObjectPointer schema = context.catalog().find(a.empty() ? 1 : as_integer(a[0]));
  return schema && schema->kind == "SCHEMA" ? Datum(schema->name) : Datum();
}

Datum id_of_type(Context& context, Arguments a) {
  const auto name = name_in(a[0]);
  if (!name) return {};
  if (const ObjectPointer type = context.find_type(*name)) return user_type_id(*type);
  const auto found = std::ranges::find(system_types(), lower(name->object), &SystemType::name);
  return found == system_types().end() ? Datum() : Datum(found->id);
}

Datum name_of_type(Context& context, Arguments a) {
  for (const ObjectPointer& type : context.catalog().all()) {
    if (type->kind == "TYPE" && user_type_id(*type) == as_integer(a[0])) return type->name;
  }
  const auto found = std::ranges::find(system_types(), as_integer(a[0]), &SystemType::id);
  return found == system_types().end() ? Datum() : Datum(std::string(found->name));
}

Datum database_id(Context& context, Arguments a) {
  const OpenDatabase* found = a.empty() ? context.database : context.find_database(as_string(a[0]));
  return found ? Datum(database_id_of(context, *found)) : Datum();
}

Datum database_name(Context& context, Arguments a) {
  if (a.empty()) return context.database->name;
  for (const OpenDatabase& open : context.databases) {
    if (database_id_of(context, open) == as_integer(a[0])) return open.name;
  }
  return {};
}

Datum user_id(Context& context, Arguments a) {
  if (a.empty() || iequals(as_string(a[0]), "dbo")) return std::int64_t{1};
  for (const char* kind : {"USER", "ROLE"}) {
    if (const ObjectPointer found = context.catalog().find_registered(kind, as_string(a[0])))
      return found->id;
  }
  return {};
}

// The one user is the owner, and a member of nothing else.
Datum is_member(Context& context, Arguments a) {
  if (a.size() > 1 && !iequals(as_string(a[1]), "dbo"))
    refuse("asking for the roles of another user");
  if (is_one_of(as_string(a[0]), "db_owner public sysadmin")) return truth(true);
  return istarts_with(as_string(a[0]), "db_") || !is_null(user_id(context, a.first(1)))
             ? truth(false)
             : Datum();
}

Datum user_name(Context& /*context*/, Arguments a) {
  return a.empty() || as_integer(a[0]) == 1 ? Datum("dbo") : Datum();
}

Datum name_part(Context& /*context*/, Arguments a) {
  std::vector<std::string> parts(1);
  const std::string& text = as_string(a[0]);
  char closer = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (closer == 0 && c == '.') {
      parts.emplace_back();
    } else if (closer == 0 && (c == '[' || c == '"')) {
      closer = c == '[' ? ']' : c;
    } else if (c == closer && text[i + 1] != closer) {
      closer = 0;
    } else {
      parts.back() += text[c == closer ? ++i : i];
    }
  }
  const std::int64_t wanted = as_integer(a[1]);
  if (closer != 0 || parts.size() > 4 || wanted < 1 || wanted > std::ssize(parts) ||
      parts.end()[-wanted].empty())
    return {};
  return parts.end()[-wanted];
}

Typed identity_fact(FunctionCall& call) {
  return call.takes("t").gives(
      decimal_type(max_decimal_digits, 0),
      [&context = call.binder.context, function = call.name](Arguments a) -> Datum {
        const auto name = name_in(a[0]);
        const ObjectPointer table = name ? context.find(*name) : nullptr;
        if (!table || !table->identity()) return {};
        const auto [seed, step] = *table->identity()->identity;
        if (function == "IDENT_CURRENT")
          return Int128{context.catalog_of(*table).counter(table->id).value_or(seed)};
        return Int128{function == "IDENT_SEED" ? seed : step};
      });
}

// The server answers as Azure SQL Database does.
Typed server_property(FunctionCall& call) {
  const auto& wanted = call.arguments.back().constant;
  const std::string property = wanted && call.arguments.back().type.is_text() && !is_null(*wanted)
                                   ? lower(as_string(*wanted))
                                   : "";
  if (property == "collation")
    return call.binder.constant(name_type,
                                (call.has(1) ? call.binder.context.collation : Collation()).name());
  if (property == "edition" && !call.has(1)) return call.binder.constant(name_type, "SQL Azure");

  static const std::vector<std::pair<std::string_view, Datum>> fixed = {
      {"EngineEdition", std::int64_t{5}},
      {"LCID", std::int64_t{1033}},
      {"IsFullTextInstalled IsHadrEnabled IsClustered IsXTPSupported IsPolyBaseInstalled IsLocalDB "
       "IsSingleUser IsIntegratedSecurityOnly IsAutoClose IsAutoShrink IsInStandBy",
       std::int64_t{0}},
      {"ServerName MachineName", "weir"},
      {"ProductVersion", "12.0.2000.8"},
      {"ProductMajorVersion", "12"},
      {"ProductMinorVersion", "0"},
      {"ProductBuild", "2000"},
      {"ProductLevel", "RTM"},
      {"ResourceVersion", "12.00.2000"},
      {"ResourceLastUpdateDateTime", "2014-02-20"},
      {"InstanceName ProductUpdateLevel ComputerNamePhysicalNetBIOS InstanceDefaultDataPath "
       "InstanceDefaultLogPath",
       {}},
      {"Updateability", "READ_WRITE"},
      {"UserAccess", "MULTI_USER"},
      {"Recovery", "FULL"},
      {"Status", "ONLINE"}};
  for (const auto& [names, value] : fixed) {
    if (is_one_of(property, names))
      return call.binder.constant(
          std::holds_alternative<std::int64_t>(value) ? int_type : name_type, value);
  }
  refuse(cat("the property '", property, "' of ", call.name));
}

Typed fixed_text(FunctionCall& call) {
  if (call.name == "@@LANGUAGE" && call.binder.context.settings.is_british)
    return call.binder.constant(name_type, "British");
  const bool of_server = is_one_of(call.name, "@@SERVERNAME HOST_NAME APP_NAME");
  return call.binder.constant(name_type, call.name == "@@VERSION"    ? "weir embedded T-SQL"
                                         : call.name == "@@LANGUAGE" ? "us_english"
                                         : of_server                 ? "weir"
                                                                     : "dbo");
}

constexpr Builtin table[] = {
    {"@@LANGUAGE @@SERVERNAME @@VERSION APP_NAME HOST_NAME CURRENT_USER SESSION_USER SYSTEM_USER "
     "USER SUSER_NAME SUSER_SNAME ORIGINAL_LOGIN",
     0, 0, fixed_text},
    {"COL_LENGTH", 2, 2,
     [](FunctionCall& call) { return lookup<column_length>(call, "tt", int_type); }},
    {"COL_NAME", 2, 2,
     [](FunctionCall& call) { return lookup<column_name>(call, "ii", name_type); }},
    {"COLUMNPROPERTY", 3, 3,
     [](FunctionCall& call) { return lookup<column_property>(call, "itt", int_type); }},
    {"DATABASE_PRINCIPAL_ID USER_ID", 0, 1,
     [](FunctionCall& call) { return lookup<user_id>(call, "t", int_type); }},
    {"DATABASEPROPERTYEX", 2, 2, server_property},
    {"DB_ID", 0, 1, [](FunctionCall& call) { return lookup<database_id>(call, "t", int_type); }},
    {"DB_NAME", 0, 1,
     [](FunctionCall& call) { return lookup<database_name>(call, "i", name_type); }},
    {"IDENT_CURRENT IDENT_INCR IDENT_SEED", 1, 1, identity_fact},
    {"IS_MEMBER IS_ROLEMEMBER IS_SRVROLEMEMBER", 1, 2,
     [](FunctionCall& call) { return lookup<is_member>(call, "tt", int_type); }},
    {"OBJECT_DEFINITION", 1, 1,
     [](FunctionCall& call) { return lookup<object_definition>(call, "i", text_type(true)); }},
    {"OBJECT_ID", 1, 2, [](FunctionCall& call) { return lookup<object_id>(call, "tt", int_type); }},
    {"OBJECT_NAME", 1, 2,
     [](FunctionCall& call) { return lookup<object_name>(call, "i", name_type); }},
    {"OBJECT_SCHEMA_NAME", 1, 2,
     [](FunctionCall& call) { return lookup<object_schema_name>(call, "i", name_type); }},
    {"OBJECTPROPERTY OBJECTPROPERTYEX", 2, 2,
     [](FunctionCall& call) { return lookup<object_property>(call, "it", int_type); }},
    {"PARSENAME", 2, 2,
     [](FunctionCall& call) { return lookup<name_part>(call, "ti", name_type); }},
    {"SCHEMA_ID", 0, 1, [](FunctionCall& call) { return lookup<schema_id>(call, "t", int_type); }},
    {"SCHEMA_NAME", 0, 1,
     [](FunctionCall& call) { return lookup<schema_name>(call, "i", name_type); }},
    {"SERVERPROPERTY", 1, 1, server_property},
    {"USER_NAME", 0, 1, [](FunctionCall& call) { return lookup<user_name>(call, "i", name_type); }},
    {"TYPE_ID", 1, 1, [](FunctionCall& call) { return lookup<id_of_type>(call, "t", int_type); }},
    {"TYPE_NAME", 1, 1,
     [](FunctionCall& call) { return lookup<name_of_type>(call, "i", name_type); }},
};

}  // namespace

std::span<const Builtin> catalog_builtins() { return table; }

}  // namespace weir::tsql
