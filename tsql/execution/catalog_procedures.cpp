#include "tsql/execution/system_procedures.hpp"

// The procedures by which ODBC and JDBC drivers list what a database holds. Drivers go by the
// places of these columns, and by ODBC's numbers for types.
namespace weir::tsql {
namespace {

#define ODBC_TYPES                                                                                \
  "(VALUES ('datetimeoffset', -155, 34), ('time', -154, 16), ('xml', -152, 0), ('sql_variant', "  \
  "-150, 8000), "                                                                                 \
  "('hierarchyid', -151, 892), ('geography', -151, 0), ('geometry', -151, 0), ('json', -10, 0), " \
  "('uniqueidentifier', -11, 36), "                                                               \
  "('ntext', -10, 1073741823), ('nvarchar', -9, 4000), ('nchar', -8, 4000), ('bit', -7, 1), "     \
  "('tinyint', -6, 3), ('bigint', -5, 19), "                                                      \
  "('image', -4, 2147483647), ('varbinary', -3, 8000), ('binary', -2, 8000), ('timestamp', -2, "  \
  "8), ('text', -1, 2147483647), "                                                                \
  "('char', 1, 8000), ('numeric', 2, 38), ('decimal', 3, 38), ('money', 3, 19), ('smallmoney', "  \
  "3, 10), ('int', 4, 10), "                                                                      \
  "('smallint', 5, 5), ('float', 6, 53), ('real', 7, 24), ('varchar', 12, 8000), ('date', 91, "   \
  "10), ('datetime2', 93, 27), "                                                                  \
  "('datetime', 93, 23), ('smalldatetime', 93, 16)) AS odbc (name, number, size)"

constexpr SystemProcedure procedures[] = {
    {.names = "sp_databases",
     .body = "SELECT DB_NAME() AS DATABASE_NAME, 0 AS DATABASE_SIZE, CAST(NULL AS varchar(254)) AS "
             "REMARKS"},

    {.names = "sp_tables",
     .parameters = "@table_name nvarchar(384) = NULL, @table_owner nvarchar(384) = NULL, "
                   "@table_qualifier sysname = NULL, "
                   "@table_type varchar(100) = NULL, @fUsePattern bit = 1",
     .body = R"(
       SELECT DB_NAME() AS TABLE_QUALIFIER, TABLE_SCHEMA AS TABLE_OWNER, TABLE_NAME, kind AS TABLE_TYPE, CAST(NULL AS varchar(254)) AS REMARKS
       FROM INFORMATION_SCHEMA.TABLES CROSS APPLY (VALUES (IIF(TABLE_TYPE = 'VIEW', 'VIEW', 'TABLE'))) AS k (kind)
       WHERE (@table_name IS NULL OR TABLE_NAME = @table_name OR (@fUsePattern = 1 AND TABLE_NAME LIKE @table_name))
         AND (@table_owner IS NULL OR TABLE_SCHEMA = @table_owner OR (@fUsePattern = 1 AND TABLE_SCHEMA LIKE @table_owner))
         AND (@table_type IS NULL OR kind IN (SELECT TRIM(CHAR(39) + ' ' FROM value) FROM STRING_SPLIT(@table_type, ',')))
       ORDER BY 4, 2, 3)"},

    {.names = "sp_columns sp_columns_90 sp_columns_100",
     .parameters = "@table_name nvarchar(384) = NULL, @table_owner nvarchar(384) = NULL, "
                   "@table_qualifier sysname = NULL, "
                   "@column_name nvarchar(384) = NULL, @NameScope int = 0, @ODBCVer int = 2, "
                   "@fUsePattern bit = 1",
     .body = R"(
       SELECT DB_NAME() AS TABLE_QUALIFIER, i.TABLE_SCHEMA AS TABLE_OWNER, i.TABLE_NAME, i.COLUMN_NAME,
         CAST(odbc.number AS smallint) AS DATA_TYPE, i.DATA_TYPE + IIF(c.is_identity = 1, ' identity', '') AS TYPE_NAME,
         COALESCE(IIF(i.CHARACTER_MAXIMUM_LENGTH = -1, 0, i.CHARACTER_MAXIMUM_LENGTH), NULLIF(c.precision, 0), odbc.size) AS [PRECISION],
         IIF(c.max_length = -1, 0, c.max_length) AS LENGTH, CAST(ISNULL(i.NUMERIC_SCALE, i.DATETIME_PRECISION) AS smallint) AS SCALE,
         CAST(i.NUMERIC_PRECISION_RADIX AS smallint) AS RADIX, CAST(c.is_nullable AS smallint) AS NULLABLE,
         CAST(NULL AS varchar(254)) AS REMARKS, CAST(i.COLUMN_DEFAULT AS nvarchar(4000)) AS COLUMN_DEF,
         CAST(IIF(odbc.number > 90, 9, odbc.number) AS smallint) AS SQL_DATA_TYPE,
         CAST(IIF(odbc.number > 90, odbc.number - 90, NULL) AS smallint) AS SQL_DATETIME_SUB,
         IIF(i.CHARACTER_OCTET_LENGTH = -1, 0, i.CHARACTER_OCTET_LENGTH) AS CHAR_OCTET_LENGTH, i.ORDINAL_POSITION, i.IS_NULLABLE,
         CAST(0 AS smallint) AS SS_IS_SPARSE, CAST(0 AS smallint) AS SS_IS_COLUMN_SET,
         CAST(c.is_computed AS smallint) AS SS_IS_COMPUTED, CAST(c.is_identity AS smallint) AS SS_IS_IDENTITY,
         none AS SS_UDT_CATALOG_NAME, none AS SS_UDT_SCHEMA_NAME, none AS SS_UDT_ASSEMBLY_TYPE_NAME,
         none AS SS_XML_SCHEMACOLLECTION_CATALOG_NAME, none AS SS_XML_SCHEMACOLLECTION_SCHEMA_NAME, none AS SS_XML_SCHEMACOLLECTION_NAME,
         CAST(c.system_type_id AS tinyint) AS SS_DATA_TYPE
       FROM INFORMATION_SCHEMA.COLUMNS i
       JOIN sys.columns c ON c.object_id = OBJECT_ID(QUOTENAME(i.TABLE_SCHEMA) + '.' + QUOTENAME(i.TABLE_NAME)) AND c.column_id = i.ORDINAL_POSITION
       JOIN )" ODBC_TYPES R"( ON odbc.name = i.DATA_TYPE
       CROSS JOIN (VALUES (CAST(NULL AS sysname))) AS n (none)
       WHERE (@table_name IS NULL OR i.TABLE_NAME = @table_name OR (@fUsePattern = 1 AND i.TABLE_NAME LIKE @table_name))
         AND (@table_owner IS NULL OR i.TABLE_SCHEMA = @table_owner OR (@fUsePattern = 1 AND i.TABLE_SCHEMA LIKE @table_owner))
         AND (@column_name IS NULL OR i.COLUMN_NAME = @column_name OR (@fUsePattern = 1 AND i.COLUMN_NAME LIKE @column_name))
       ORDER BY 2, 3, i.ORDINAL_POSITION)"},

    {.names = "sp_pkeys",
     .parameters =
         "@table_name sysname, @table_owner sysname = NULL, @table_qualifier sysname = NULL",
     .body = R"(
       SELECT DB_NAME() AS TABLE_QUALIFIER, u.TABLE_SCHEMA AS TABLE_OWNER, u.TABLE_NAME, u.COLUMN_NAME,
         CAST(u.ORDINAL_POSITION AS smallint) AS KEY_SEQ, u.CONSTRAINT_NAME AS PK_NAME
       FROM INFORMATION_SCHEMA.KEY_COLUMN_USAGE u
       JOIN INFORMATION_SCHEMA.TABLE_CONSTRAINTS k
         ON k.TABLE_SCHEMA = u.TABLE_SCHEMA AND k.TABLE_NAME = u.TABLE_NAME AND k.CONSTRAINT_NAME = u.CONSTRAINT_NAME
       WHERE k.CONSTRAINT_TYPE = 'PRIMARY KEY' AND u.TABLE_NAME = @table_name AND u.TABLE_SCHEMA = ISNULL(@table_owner, u.TABLE_SCHEMA)
       ORDER BY 2, 5)"},

    {.names = "sp_stored_procedures",
     .parameters = "@sp_name nvarchar(390) = NULL, @sp_owner nvarchar(384) = NULL, @sp_qualifier "
                   "sysname = NULL, @fUsePattern bit = 1",
     .body = R"(
       SELECT DB_NAME() AS PROCEDURE_QUALIFIER, ROUTINE_SCHEMA AS PROCEDURE_OWNER,
         ROUTINE_NAME + IIF(ROUTINE_TYPE = 'PROCEDURE', ';1', ';0') AS PROCEDURE_NAME, -1 AS NUM_INPUT_PARAMS, -1 AS NUM_OUTPUT_PARAMS,
         -1 AS NUM_RESULT_SETS, CAST(NULL AS varchar(254)) AS REMARKS, CAST(2 AS smallint) AS PROCEDURE_TYPE
       FROM INFORMATION_SCHEMA.ROUTINES
       WHERE ROUTINE_NAME LIKE ISNULL(@sp_name, '%') AND ROUTINE_SCHEMA LIKE ISNULL(@sp_owner, '%')
       ORDER BY 2, 3)"},

    {.names = "sp_sproc_columns sp_sproc_columns_90 sp_sproc_columns_100",
     .parameters = "@procedure_name nvarchar(390) = '%', @procedure_owner nvarchar(384) = NULL, "
                   "@procedure_qualifier sysname = NULL, "
                   "@column_name nvarchar(384) = NULL, @ODBCVer int = 2, @fUsePattern bit = 1",
     .body = R"(
       SELECT DB_NAME() AS PROCEDURE_QUALIFIER, SPECIFIC_SCHEMA AS PROCEDURE_OWNER, SPECIFIC_NAME + ';1' AS PROCEDURE_NAME,
         PARAMETER_NAME AS COLUMN_NAME, CAST(CASE PARAMETER_MODE WHEN 'IN' THEN 1 WHEN 'INOUT' THEN 2 ELSE 5 END AS smallint) AS COLUMN_TYPE,
         CAST(odbc.number AS smallint) AS DATA_TYPE, odbc.name AS TYPE_NAME, GREATEST(ISNULL(size_given, odbc.size), 0) AS [PRECISION],
         GREATEST(ISNULL(size_given, odbc.size), 0) AS LENGTH, CAST(scale AS smallint) AS SCALE, CAST(NULL AS smallint) AS RADIX,
         CAST(1 AS smallint) AS NULLABLE, CAST(NULL AS varchar(254)) AS REMARKS, CAST(NULL AS nvarchar(4000)) AS COLUMN_DEF,
         CAST(IIF(odbc.number > 90, 9, odbc.number) AS smallint) AS SQL_DATA_TYPE, CAST(NULL AS smallint) AS SQL_DATETIME_SUB,
         CAST(NULL AS int) AS CHAR_OCTET_LENGTH, ORDINAL_POSITION, 'YES' AS IS_NULLABLE, CAST(0 AS tinyint) AS SS_DATA_TYPE
       FROM (SELECT SPECIFIC_SCHEMA, SPECIFIC_NAME, PARAMETER_NAME, PARAMETER_MODE, ORDINAL_POSITION, DATA_TYPE,
               ISNULL(CHARACTER_MAXIMUM_LENGTH, NUMERIC_PRECISION) AS size_given, ISNULL(NUMERIC_SCALE, DATETIME_PRECISION) AS scale
             FROM INFORMATION_SCHEMA.PARAMETERS
             UNION ALL
             SELECT SPECIFIC_SCHEMA, SPECIFIC_NAME, '@RETURN_VALUE', '', 0, ISNULL(NULLIF(DATA_TYPE, 'TABLE'), 'int'), NULL, NULL
             FROM INFORMATION_SCHEMA.ROUTINES) AS p
       JOIN )" ODBC_TYPES R"( ON odbc.name = p.DATA_TYPE
       WHERE (SPECIFIC_NAME = PARSENAME(@procedure_name, 1) OR (@fUsePattern = 1 AND SPECIFIC_NAME LIKE @procedure_name))
         AND (SPECIFIC_SCHEMA = PARSENAME(@procedure_owner, 1) OR SPECIFIC_SCHEMA LIKE ISNULL(@procedure_owner, '%'))
         AND PARAMETER_NAME LIKE ISNULL(@column_name, '%')
       ORDER BY 2, 3, ORDINAL_POSITION)"},

    {.names = "sp_datatype_info sp_datatype_info_90 sp_datatype_info_100",
     .parameters = "@data_type int = 0, @ODBCVer tinyint = 2",
     .body =
         R"(
       SELECT name AS TYPE_NAME, CAST(number AS smallint) AS DATA_TYPE, size AS [PRECISION],
         IIF(is_number = 1, NULL, CHAR(39)) AS LITERAL_PREFIX, IIF(is_number = 1, NULL, CHAR(39)) AS LITERAL_SUFFIX,
         CASE WHEN name IN ('decimal', 'numeric') THEN 'precision,scale' WHEN name LIKE '%char' OR name LIKE '%binary' THEN 'length' END AS CREATE_PARAMS,
         CAST(1 AS smallint) AS NULLABLE, CAST(0 AS smallint) AS CASE_SENSITIVE, CAST(3 AS smallint) AS SEARCHABLE,
         CAST(IIF(name = 'tinyint', 1, 0) AS smallint) AS UNSIGNED_ATTRIBUTE, CAST(IIF(name LIKE '%money', 1, 0) AS smallint) AS MONEY,
         CAST(0 AS smallint) AS AUTO_INCREMENT, name AS LOCAL_TYPE_NAME, CAST(0 AS smallint) AS MINIMUM_SCALE,
         CAST(CASE WHEN size = 38 THEN 38 WHEN name IN ('time', 'datetime2', 'datetimeoffset') THEN 7 WHEN name = 'datetime' THEN 3 ELSE 0 END AS smallint) AS MAXIMUM_SCALE,
         CAST(IIF(number > 90, 9, number) AS smallint) AS SQL_DATA_TYPE, CAST(IIF(number > 90, number - 90, NULL) AS smallint) AS SQL_DATETIME_SUB,
         IIF(is_number = 1, 10, NULL) AS NUM_PREC_RADIX, CAST(NULL AS smallint) AS INTERVAL_PRECISION, CAST(0 AS smallint) AS USERTYPE
       FROM )" ODBC_TYPES
         R"( CROSS APPLY (VALUES (IIF(number BETWEEN 2 AND 7 OR number BETWEEN -7 AND -5, 1, 0))) AS k (is_number)
       WHERE @data_type IN (0, number) AND number <> -151 AND name <> 'json'
       ORDER BY number, size DESC)"},

    {.names = "sp_describe_first_result_set",
     .parameters =
         "@tsql nvarchar(max), @params nvarchar(max) = NULL, @browse_information_mode tinyint = 0",
     .body = R"(
       SELECT is_hidden, column_ordinal, name, is_nullable, system_type_id, system_type_name, max_length, precision, scale, collation_name, is_identity_column
       FROM sys.dm_exec_describe_first_result_set(@tsql, @params, 0) ORDER BY column_ordinal)"},
};

}  // namespace

std::span<const SystemProcedure> catalog_procedures() { return procedures; }

}  // namespace weir::tsql
