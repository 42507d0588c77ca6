#include "tsql/execution/system_procedures.hpp"

#include "core/unicode.hpp"
#include "tsql/check.hpp"
#include "tsql/execution/interpreter.hpp"

namespace weir::tsql {
namespace {

// They are about permissions, upkeep, or a capture job that weir does not need.
constexpr std::string_view ignored_procedures =
    "sp_addrolemember sp_droprolemember sp_changedbowner sp_recompile sp_updatestats "
    "sp_fulltext_database "
    "sp_db_vardecimal_storage_format sp_tableoption sp_releaseapplock sp_cdc_scan sp_cdc_start_job "
    "sp_cdc_stop_job "
    "sp_cdc_add_job sp_cdc_change_job sp_cdc_drop_job";

void refresh_view(SystemCall& call) {
  const ast::Name wanted =
      parse_name(call.text(call.name == "sp_refreshview" ? "@viewname" : "@name"));
  const ObjectPointer object = call.context.find(wanted);
  if (!object)
    raise(15165, cat("Could not find object '", wanted.text(), "' or you do not have permission."));
  if (object->kind == "VIEW" && object->constraints.empty())
    define(call.binder, ast::DefineObject{object->kind, wanted, false, true, object->source});
}

// A transaction holds the database's one write lock, so it has any other for the asking.
void take_lock(SystemCall& call) {
  if (call.context.transaction_count == 0 || iequals(call.text("@LockOwner"), "Session"))
    refuse("sp_getapplock for other than a transaction");
}

void add_type(SystemCall& call) {
  const std::string source = cat("FROM ", parse_type(call.text("@phystype")).text(),
                                 iequals(call.text("@nulltype"), "NOT NULL") ? " NOT NULL" : "");
  define(call.binder,
         ast::DefineObject{
             .kind = "TYPE", .name = {.object = call.text("@typename")}, .source = source});
}

void rename(SystemCall& call) {
  if (call.text("@objname").empty())
    raise(15223, "Error: The input parameter 'OldName' is not allowed to be null.");
  const std::string kind = call.text("@objtype");
  ast::Rename change{parse_name(call.text("@objname")),
                     {.object = call.text("@newname")},
                     "",
                     iequals(kind, "INDEX")};
  if (change.to.object.empty())
    raise(15223, "Error: The input parameter 'NewName' is not allowed to be null.");

  const ast::Name whole = change.from;
  const bool is_object = whole.schema.empty() ||
                         (whole.database.empty() && call.context.catalog().find("", whole.schema));
  if (is_one_of(kind, "COLUMN INDEX") || (kind.empty() && !is_object)) {
    change.from = {"", whole.database, whole.schema};
    change.part = whole.object;
  }
  define(call.binder, change);
}

void set_session_value(SystemCall& call) {
  const std::string key = unicode_lower(call.text("@key"));
  if (call.context.fixed_session_values.contains(key))
    raise(15664,
          cat("Cannot set key '", call.text("@key"),
              "' in the session context. The key has been set as read_only for this session."));
  call.context.session_values[key] = call.value("@value");
  if (call.is_set("@read_only")) call.context.fixed_session_values.insert(key);
}

constexpr SystemProcedure procedures[] = {
    {"sp_addtype",
     "@typename sysname, @phystype sysname, @nulltype varchar(8) = NULL, @owner sysname = NULL",
     add_type},
    {"sp_getapplock",
     "@Resource nvarchar(255), @LockMode varchar(32), @LockOwner varchar(32) = NULL, @LockTimeout "
     "int = NULL, @DbPrincipal sysname = NULL",
     take_lock},
    {"sp_refreshsqlmodule", "@name nvarchar(776), @namespace nvarchar(20) = NULL", refresh_view},
    {"sp_refreshview", "@viewname nvarchar(776)", refresh_view},
    {"sp_rename", "@objname nvarchar(1035), @newname sysname = NULL, @objtype varchar(13) = NULL",
     rename},
    {"sp_set_session_context", "@key sysname, @value sql_variant, @read_only bit = 0",
     set_session_value, false},
};

const SystemProcedure* find_procedure(std::string_view name) {
  for (const auto group : {std::span<const SystemProcedure>(procedures), capture_procedures(),
                           property_procedures(), catalog_procedures()}) {
    for (const SystemProcedure& procedure : group) {
      if (is_one_of(name, procedure.names)) return &procedure;
    }
  }
  return nullptr;
}

}  // namespace

std::string SystemCall::text(const std::string& parameter) const {
  return is_null(value(parameter)) ? "" : as_string(value(parameter));
}

bool is_refused_procedure(const ast::Name& name) {
  const std::string procedure = lower(name.object);
  if (procedure == "sp_executesql" || is_one_of(procedure, ignored_procedures) ||
      find_procedure(procedure))
    return false;
  return iequals(name.schema, "sys") || is_one_of(name.database, "master msdb") ||
         procedure.starts_with("xp_") || procedure.starts_with("sp_cdc_") ||
         procedure.starts_with("sp_help") ||
         is_one_of(procedure,
                   "sp_MSforeachtable sp_MSforeachdb sp_spaceused sp_who sp_who2 sp_configure "
                   "sp_describe_undeclared_parameters "
                   "sp_invoke_external_rest_endpoint sp_execute_remote sp_settriggerorder "
                   "sp_bindefault sp_bindrule "
                   "sp_xml_preparedocument sp_dboption");
}

bool Interpreter::call_system_procedure(const ast::Name& name,
                                        const std::vector<Argument>& arguments) {
  if (is_one_of(name.object, ignored_procedures)) return true;
  if (is_refused_procedure(name)) refuse("the system procedure " + name.object);
  const SystemProcedure* known = find_procedure(name.object);
  if (!known) return false;

  const auto procedure = std::make_shared<CatalogObject>(
      CatalogObject{.kind = "PROCEDURE",
                    .schema = "sys",
                    .name = lower(name.object),
                    .source = cat("CREATE PROCEDURE p ", known->parameters, " AS ", known->body),
                    .store = ""});
  const ast::Batch& batch = context_.module(*procedure).body;
  if (!known->run) {
    call(batch, procedure->source, procedure, arguments);
    return true;
  }

  std::vector<const Argument*> matched;
  const Frame frame = frame_for(batch, procedure, arguments, matched);
  atomically(known->writes ? context_.database : nullptr, [&](Binder& binder) {
    SystemCall given{binder, context_, procedure->name, frame.variables, *results_};
    known->run(given);
  });
  return true;
}

}  // namespace weir::tsql
