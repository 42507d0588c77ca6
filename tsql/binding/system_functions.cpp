#include <memory>

#include "tsql/binding/binder.hpp"

// Those of SQL Server's functions that are best said as a query. One that gives a value is a query
// of one column.
namespace weir::tsql {
namespace {

struct SystemFunction {
  std::string_view name;
  std::string_view parameters;
  std::string_view query;
};

constexpr SystemFunction functions[] = {
    {"fn_cdc_get_max_lsn", "", "SELECT MAX(start_lsn) AS lsn FROM cdc.lsn_time_mapping"},

    {"fn_cdc_get_min_lsn", "@instance sysname", R"(
      SELECT ISNULL(MIN(start_lsn), 0x00) AS lsn FROM cdc.change_tables WHERE capture_instance = @instance)"},

    {"fn_cdc_map_lsn_to_time", "@lsn binary(10)",
     "SELECT tran_end_time FROM cdc.lsn_time_mapping WHERE start_lsn = @lsn"},

    // An idle server still makes an entry every five minutes. The number after the last stands in
    // for those, so that a window in which nothing changed is empty and no error.
    {"fn_cdc_map_time_to_lsn", "@relation nvarchar(30), @time datetime", R"(
      SELECT CASE
        WHEN @relation = 'largest less than' THEN
          (SELECT TOP 1 start_lsn FROM cdc.lsn_time_mapping WHERE tran_end_time < @time ORDER BY start_lsn DESC)
        WHEN @relation = 'largest less than or equal' THEN
          (SELECT TOP 1 start_lsn FROM cdc.lsn_time_mapping WHERE tran_end_time <= @time ORDER BY start_lsn DESC)
        WHEN @relation IN ('smallest greater than', 'smallest greater than or equal') THEN ISNULL(
          (SELECT MIN(start_lsn) FROM cdc.lsn_time_mapping
           WHERE tran_end_time > @time OR (tran_end_time = @time AND @relation LIKE '%equal')),
          IIF(@time <= GETDATE(), sys.fn_cdc_increment_lsn(sys.fn_cdc_get_max_lsn()), NULL))
      END AS lsn)"},

    {"fn_cdc_get_column_ordinal", "@instance sysname, @column sysname", R"(
      SELECT c.column_ordinal FROM cdc.captured_columns c JOIN cdc.change_tables t ON t.object_id = c.object_id
      WHERE t.capture_instance = @instance AND c.column_name = @column)"},

    {"fn_cdc_has_column_changed", "@instance sysname, @column sysname, @mask varbinary(128)",
     "SELECT sys.fn_cdc_is_bit_set(sys.fn_cdc_get_column_ordinal(@instance, @column), @mask) AS "
     "changed"},

    // 1, unless a change function is asked for what its table no longer has, or does not have yet.
    {"fn_cdc_check_parameters",
     "@instance sysname, @from binary(10), @to binary(10), @is_known_option bit", R"(
      SELECT sys.fn_cdc_require(IIF(
        @is_known_option = 1 AND @from >= sys.fn_cdc_get_min_lsn(@instance) AND @to <= sys.fn_cdc_get_max_lsn()
        AND @from <= sys.fn_cdc_increment_lsn(sys.fn_cdc_get_max_lsn())
        AND NOT EXISTS (SELECT 1 FROM cdc.lsn_time_mapping WHERE start_lsn > @to AND start_lsn < @from), 1, 0)) AS valid)"},

    {"fn_listextendedproperty",
     "@name sysname = NULL, @type0 varchar(128) = NULL, @name0 sysname = NULL, @type1 varchar(128) "
     "= NULL, "
     "@name1 sysname = NULL, @type2 varchar(128) = NULL, @name2 sysname = NULL",
     R"(
      SELECT COALESCE(level2_type, level1_type, level0_type) AS objtype,
        COALESCE(level2_name, level1_name, level0_name) AS objname, name, value
      FROM sys.extended_property_levels
      WHERE name = ISNULL(NULLIF(@name, 'default'), name)
        AND level0_type IS NOT DISTINCT FROM NULLIF(NULLIF(IIF(@type0 = 'USER', 'SCHEMA', @type0), 'default'), '')
        AND level1_type IS NOT DISTINCT FROM NULLIF(NULLIF(@type1, 'default'), '')
        AND level2_type IS NOT DISTINCT FROM NULLIF(NULLIF(@type2, 'default'), '')
        AND (NULLIF(@name0, 'default') IS NULL OR level0_name = @name0)
        AND (NULLIF(@name1, 'default') IS NULL OR level1_name = @name1)
        AND (NULLIF(@name2, 'default') IS NULL OR level2_name = @name2))"},
};

}  // namespace

ObjectPointer find_system_function(std::string_view name) {
  for (const SystemFunction& function : functions) {
    if (!iequals(function.name, name)) continue;
    return std::make_shared<CatalogObject>(
        CatalogObject{.kind = "FUNCTION",
                      .schema = "sys",
                      .name = std::string(function.name),
                      .source = cat("CREATE FUNCTION f (", function.parameters,
                                    ") RETURNS TABLE RETURN ", function.query),
                      .store = ""});  // It reads whichever database is the current one.
  }
  return nullptr;
}

bool is_system_table_function(std::string_view name) {
  return is_one_of(name, "fn_listextendedproperty dm_exec_describe_first_result_set");
}

}  // namespace weir::tsql
