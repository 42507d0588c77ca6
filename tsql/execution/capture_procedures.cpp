#include <algorithm>
#include <variant>

#include <set>
#include "core/encoding.hpp"
#include "tsql/binding/type_facts.hpp"
#include "tsql/execution/statements.hpp"
#include "tsql/execution/system_procedures.hpp"

// The procedures that switch change data capture on and off. As on a server, what they make are
// tables and functions like any other, in the schema cdc. CaptureLog fills the tables.
namespace weir::tsql {
namespace {

std::string bracketed(std::string_view name) { return enclose(name, '[', ']'); }
std::string literal(std::string_view text) { return "N" + enclose(text, '\'', '\''); }

// Definitions and changes, as a part of the procedure's own statement.
void run(Binder& binder, const std::string& sql) {
  const Override unlimited(binder.context.settings.row_limit, std::int64_t{-1});
  for (const ast::Statement& statement : parse_batch(sql, binder.context.user_types()).statements) {
    Binder own(binder.context);
    Results ignored;
    if (const auto* table = std::get_if<ast::DefineTable>(&statement.body)) define(own, *table);
    if (const auto* object = std::get_if<ast::DefineObject>(&statement.body)) define(own, *object);
    if (const auto* drop = std::get_if<ast::Drop>(&statement.body)) define(own, *drop);
    if (const auto* change = std::get_if<ast::Change>(&statement.body))
      run_change(own, *change, {}, ignored);
  }
}

// Scripts that list a database's own tables go by is_ms_shipped.
void mark_shipped(Catalog& catalog) {
  for (const ObjectPointer& object : catalog.all()) {
    CatalogObject marked = *object;
    if (object->schema == "cdc" && marked.options.try_emplace("SHIPPED").second)
      catalog.save(marked);
  }
}

bool is_enabled(Context& context) { return context.catalog().database()->options.contains("CDC"); }

void check_enabled(Context& context) {
  if (!is_enabled(context))
    raise(
        22901,
        cat("The database '", context.database->name, "' is not enabled for Change Data Capture."),
        "run EXEC sys.sp_cdc_enable_db");
}

void enable_database(SystemCall& call) {
  Catalog& catalog = call.context.catalog();
  if (is_enabled(call.context)) return;
  if (catalog.find("", "cdc"))
    raise(22906,
          "The database cannot be enabled for Change Data Capture because a schema named 'cdc' "
          "already exists.");

  run(call.binder, "CREATE SCHEMA cdc");
  run(call.binder, R"(
    CREATE TABLE cdc.change_tables (
      object_id int NOT NULL PRIMARY KEY, version int, source_object_id int, capture_instance sysname, start_lsn binary(10),
      end_lsn binary(10), supports_net_changes bit, has_drop_pending bit, role_name sysname NULL, index_name sysname NULL,
      filegroup_name sysname NULL, create_date datetime, partition_switch bit)
    CREATE TABLE cdc.captured_columns (
      object_id int NOT NULL, column_name sysname, column_id int, column_type sysname, column_ordinal int NOT NULL, is_computed bit)
    CREATE TABLE cdc.index_columns (object_id int NOT NULL, column_name sysname, index_ordinal tinyint NOT NULL, column_id int NOT NULL)
    CREATE TABLE cdc.lsn_time_mapping (
      start_lsn binary(10) NOT NULL PRIMARY KEY, tran_begin_time datetime, tran_end_time datetime, tran_id varbinary(10),
      tran_begin_lsn binary(10), INDEX lsn_time_mapping_nonclustered_idx (tran_end_time)))");
  mark_shipped(catalog);

  CatalogObject database = *catalog.database();
  database.options["CDC"] = "";
  catalog.save(database);
}

void drop_capture(Binder& binder, const Capture& capture) {
  run(binder,
      cat("DROP FUNCTION IF EXISTS cdc.", bracketed("fn_cdc_get_all_changes_" + capture.instance),
          ", cdc.", bracketed("fn_cdc_get_net_changes_" + capture.instance),
          "; DROP TABLE IF EXISTS cdc.", bracketed(capture.instance + "_CT")));
  for (const char* table : {"change_tables", "captured_columns", "index_columns"})
    run(binder, cat("DELETE cdc.", table, " WHERE object_id = ", capture.changes_id));
}

void disable_database(SystemCall& call) {
  Catalog& catalog = call.context.catalog();
  if (!is_enabled(call.context)) return;
  for (const ObjectPointer& object : catalog.all()) {
    CatalogObject changed = *object;
    drop_captures(call.binder, changed);
    changed.captures.clear();
    changed.options.erase("CDC");
    if (!object->captures.empty() || object->id == database_entry) catalog.save(changed);
  }
  run(call.binder,
      "DROP TABLE cdc.change_tables, cdc.captured_columns, cdc.index_columns, "
      "cdc.lsn_time_mapping; DROP SCHEMA cdc");
}

CatalogObject source_table(const SystemCall& call) {
  check_enabled(call.context);
  const ObjectPointer table =
      call.context.catalog().find(call.text("@source_schema"), call.text("@source_name"));
  if (!table || table->kind != "TABLE" || table->is_external())
    raise(22931, cat("Source table '", call.text("@source_schema"), ".", call.text("@source_name"),
                     "' does not exist in the current database."));
  return *table;
}

// In the table's order.
std::vector<Column> captured_columns(const CatalogObject& table, const std::string& list) {
  std::set<std::size_t> chosen;
  for (const Token& token : tokenize(list)) {
    if (token.kind <= Token::Kind::QuotedName) chosen.insert(table.column_index(token.text));
  }
  std::vector<Column> columns;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (chosen.empty() || chosen.contains(i)) columns.push_back(table.columns[i]);
  }
  return columns;
}

const Constraint* key_of(const CatalogObject& table, const std::string& index) {
  if (index.empty()) return table.primary_key();
  const auto found = std::ranges::find_if(table.constraints, [&](const Constraint& rule) {
    return rule.is_unique() && same_name(rule.name, index);
  });
  if (found == table.constraints.end())
    raise(22934,
          cat("The index '", index, "' is not a unique index of '", table.full_name(), "'."));
  return &*found;
}

void create_change_table(Binder& binder, const std::string& name,
                         const std::vector<Column>& columns) {
  std::string list;
  for (const Column& column : columns) {
    const std::string type =
        column.type.id == TypeId::RowVersion ? "binary(8)" : column.type.text();
    list += cat(bracketed(column.name), " ", type,
                column.type.is_text() ? " COLLATE " + column.collation.name() : "", " NULL, ");
  }
  run(binder, cat("CREATE TABLE cdc.", bracketed(name),
                  " (__$start_lsn binary(10) NOT NULL, __$end_lsn binary(10), __$seqval binary(10) "
                  "NOT NULL, ",
                  "__$operation int NOT NULL, __$update_mask varbinary(128), ", list,
                  "__$command_id int, INDEX ", bracketed(name + "_clustered_idx"),
                  " CLUSTERED (__$start_lsn, __$seqval, __$operation))"));
}

// `key` is empty where there are no net changes.
void create_functions(Binder& binder, const Capture& capture, const std::vector<std::string>& key) {
  const auto list_of = [](std::vector<std::string> names) {
    std::ranges::transform(names, names.begin(), bracketed);
    return join(names, ", ");
  };
  const auto head = [&](std::string_view kind) {
    return cat("CREATE FUNCTION cdc.",
               bracketed(cat("fn_cdc_get_", kind, "_changes_", capture.instance)),
               " (@from_lsn binary(10), @to_lsn binary(10), @row_filter_option nvarchar(30)) "
               "RETURNS TABLE RETURN ");
  };
  const auto rows = [&](std::string_view options) {
    return cat(" FROM cdc.", bracketed(capture.instance + "_CT"),
               " WHERE sys.fn_cdc_check_parameters(", literal(capture.instance),
               ", @from_lsn, @to_lsn, IIF(@row_filter_option IN (", options,
               "), 1, 0)) = 1 AND __$start_lsn BETWEEN @from_lsn AND @to_lsn");
  };

  run(binder, cat(head("all"), "SELECT __$start_lsn, __$seqval, __$operation, __$update_mask, ",
                  list_of(capture.columns), rows("'all', 'all update old'"),
                  " AND (__$operation <> 3 OR @row_filter_option = 'all update old')"));
  if (key.empty()) return;

  // A key's last change gives its values, and its first says whether it is new.
  run(binder, cat(head("net"), R"(SELECT __$start_lsn,
      CASE WHEN __$operation = 1 THEN 1 WHEN @row_filter_option = 'all with merge' THEN 5 WHEN __$first = 2 THEN 2 ELSE 4 END AS __$operation,
      IIF(@row_filter_option = 'all with mask' AND __$operation <> 1 AND __$first <> 2, __$masks, NULL) AS __$update_mask, )",
                  list_of(capture.columns), R"(
    FROM (SELECT *, ROW_NUMBER() OVER in_order AS __$place, FIRST_VALUE(__$operation) OVER in_order AS __$first,
        COUNT(*) OVER of_key AS __$count, fn_cdc_merge_masks(__$update_mask) OVER of_key AS __$masks)",
                  rows("'all', 'all with mask', 'all with merge'"),
                  " WINDOW of_key AS (PARTITION BY ", list_of(key), R"(),
        in_order AS (of_key ORDER BY __$start_lsn, __$seqval, __$operation)) AS changes
    WHERE __$place = __$count AND NOT (__$operation = 1 AND __$first = 2))"));
}

void list_capture(SystemCall& call, const CatalogObject& table, const Capture& capture,
                  const Constraint* key, bool has_net_changes) {
  const std::string start = CaptureLog::enter_transaction(call.context, *call.context.database);
  const std::string role = call.text("@role_name");
  run(call.binder, cat("INSERT cdc.change_tables VALUES (", capture.changes_id, ", 0, ", table.id,
                       ", ", literal(capture.instance), ", 0x", to_hex(start), ", NULL, ",
                       has_net_changes ? 1 : 0, ", NULL, ", role.empty() ? "NULL" : literal(role),
                       ", ", key ? literal(key->name) : "NULL", ", NULL, GETDATE(), 1)"));

  for (int ordinal = 0; const std::size_t index : table.column_indexes(capture.columns)) {
    const Column& column = table.columns[index];
    run(call.binder, cat("INSERT cdc.captured_columns VALUES (", capture.changes_id, ", ",
                         literal(column.name), ", ", index + 1, ", ", literal(type_name(column)),
                         ", ", ++ordinal, ", ", column.is_computed() ? 1 : 0, ")"));
  }
  for (int ordinal = 0; const std::string& name : key ? key->columns : std::vector<std::string>())
    run(call.binder, cat("INSERT cdc.index_columns VALUES (", capture.changes_id, ", ",
                         literal(name), ", ", ++ordinal, ", ", table.column_index(name) + 1, ")"));
}

void enable_table(SystemCall& call) {
  Catalog& catalog = call.context.catalog();
  CatalogObject table = source_table(call);
  const std::vector<Column> columns = captured_columns(table, call.text("@captured_column_list"));
  Capture capture{call.text("@capture_instance"), 0, names_of(columns)};
  if (capture.instance.empty()) capture.instance = cat(table.schema, "_", table.name);
  if (catalog.find("cdc", capture.instance + "_CT"))
    raise(22926, cat("Could not create a capture instance because the capture instance name '",
                     capture.instance, "' already exists in the current database."));
  if (table.captures.size() == 2)
    raise(22962,
          cat("Two capture instances already exist for source table '", table.full_name(), "'."));

  const Constraint* key = key_of(table, call.text("@index_name"));
  const bool has_net_changes = is_null(call.value("@supports_net_changes"))
                                   ? key != nullptr
                                   : call.is_set("@supports_net_changes");
  const auto is_captured = [&](const std::string& name) {
    return std::ranges::contains(capture.columns, name) &&
           !table.columns[table.column_index(name)].is_computed();
  };
  if (has_net_changes && (!key || !std::ranges::all_of(key->columns, is_captured)))
    raise(22939,
          "The parameter @supports_net_changes is set to 1, but the source table has no primary "
          "key or unique index whose columns are all captured.");

  create_change_table(call.binder, capture.instance + "_CT", columns);
  CatalogObject changes = *catalog.find("cdc", capture.instance + "_CT");
  if (key) changes.options["INDEX"] = key->name;
  catalog.save(changes);
  capture.changes_id = changes.id;

  create_functions(call.binder, capture,
                   has_net_changes ? key->columns : std::vector<std::string>());
  list_capture(call, table, capture, key, has_net_changes);
  mark_shipped(catalog);
  table.captures.push_back(std::move(capture));
  catalog.save(table);
}

void disable_table(SystemCall& call) {
  CatalogObject table = source_table(call);
  const std::string instance = call.text("@capture_instance");
  const auto dropped = std::erase_if(table.captures, [&](const Capture& capture) {
    if (!iequals(instance, "all") && !same_name(instance, capture.instance)) return false;
    drop_capture(call.binder, capture);
    return true;
  });
  if (dropped == 0)
    raise(22960, cat("Change data capture instance '", instance,
                     "' has not been enabled for the source table '", table.full_name(), "'."));
  call.context.catalog().save(table);
}

void clean_up(SystemCall& call) {
  check_enabled(call.context);
  const std::string instance = call.text("@capture_instance");
  const std::string where = " WHERE capture_instance = " + literal(instance);
  if (!call.context.catalog().find("cdc", instance + "_CT"))
    raise(22960, cat("Change data capture instance '", instance, "' has not been enabled."));

  if (const Datum& mark = call.value("@low_water_mark"); !is_null(mark)) {
    const std::string number = "0x" + to_hex(as_string(mark));
    if (call.binder
            .evaluate(parse_value(
                cat("(SELECT COUNT(*) FROM cdc.lsn_time_mapping WHERE start_lsn = ", number, ")")))
            .value == Datum(std::int64_t{0}))
      raise(22964, cat("LSN ", number,
                       ", specified as the new low end point, must be a start_lsn of "
                       "cdc.lsn_time_mapping."));
    run(call.binder, cat("UPDATE cdc.change_tables SET start_lsn = ", number, where,
                         " AND start_lsn < ", number));
  }
  run(call.binder,
      cat("DELETE cdc.", bracketed(instance + "_CT"),
          " WHERE __$start_lsn < (SELECT start_lsn FROM cdc.change_tables", where, ")"));
}

constexpr SystemProcedure procedures[] = {
    {"sp_cdc_enable_db", "", enable_database},
    {"sp_cdc_disable_db", "", disable_database},
    {"sp_cdc_enable_table",
     "@source_schema sysname, @source_name sysname, @capture_instance sysname = NULL, "
     "@supports_net_changes bit = NULL, @role_name sysname, "
     "@index_name sysname = NULL, @captured_column_list nvarchar(max) = NULL, @filegroup_name "
     "sysname = NULL, @allow_partition_switch bit = 1",
     enable_table},
    {"sp_cdc_disable_table",
     "@source_schema sysname, @source_name sysname, @capture_instance sysname", disable_table},
    {"sp_cdc_cleanup_change_table",
     "@capture_instance sysname, @low_water_mark binary(10), @threshold bigint = NULL", clean_up},
    {.names = "sp_cdc_help_change_data_capture",
     .parameters = "@source_schema sysname = NULL, @source_name sysname = NULL",
     .body = R"(
       SELECT OBJECT_SCHEMA_NAME(source_object_id) AS source_schema, OBJECT_NAME(source_object_id) AS source_table, capture_instance,
         object_id, source_object_id, start_lsn, end_lsn, supports_net_changes, has_drop_pending, role_name, index_name, filegroup_name, create_date,
         (SELECT STRING_AGG(CAST(QUOTENAME(column_name) AS nvarchar(max)), ', ') WITHIN GROUP (ORDER BY index_ordinal)
          FROM cdc.index_columns c WHERE c.object_id = t.object_id) AS index_column_list,
         (SELECT STRING_AGG(CAST(QUOTENAME(column_name) AS nvarchar(max)), ', ') WITHIN GROUP (ORDER BY column_ordinal)
          FROM cdc.captured_columns c WHERE c.object_id = t.object_id) AS captured_column_list
       FROM cdc.change_tables t
       WHERE @source_name IS NULL OR source_object_id = OBJECT_ID(QUOTENAME(@source_schema) + '.' + QUOTENAME(@source_name))
       ORDER BY source_schema, source_table, capture_instance)"},
};

}  // namespace

void drop_captures(Binder& binder, const CatalogObject& table) {
  for (const Capture& capture : table.captures) drop_capture(binder, capture);
}

std::span<const SystemProcedure> capture_procedures() { return procedures; }

}  // namespace weir::tsql
