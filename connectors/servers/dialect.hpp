#pragma once

#include "connectors/databases/database.hpp"

namespace weir::connectors {

// The SQL that weir itself sends to a server. Every name in it is quoted.
struct Dialect {
  enum class Family : std::uint8_t { Postgres, SqlServer, Standard };

  Family family = Family::Standard;
  char quote_mark = '"';
  bool sizes_long_values_as_max = false;  // Microsoft's driver would send them as ntext or image.

  [[nodiscard]] bool is_sql_server() const { return family == Family::SqlServer; }
  [[nodiscard]] std::string identifier(std::string_view name) const;
  [[nodiscard]] std::string table(const TableName& name) const;
  // With commas between them, and `prefix` before each.
  [[nodiscard]] std::string list(const std::vector<std::string>& names,
                                 std::string_view prefix = {}) const;
  [[nodiscard]] std::string type_of(const Column& column) const;
  [[nodiscard]] std::string create_table(const TableName& name, const Schema& schema) const;

  [[nodiscard]] TableName scratch_name(std::int64_t number) const;
  // An empty table with some columns of another, and none of its rules. `numbered` adds row_number.
  [[nodiscard]] std::string create_scratch(const TableName& scratch, const TableName& like,
                                           const std::vector<std::string>& columns,
                                           bool numbered) const;
  static constexpr const char* row_number = "weir_row";

  struct Upsert {
    std::string repeated_keys;  // Gives those that several rows have.
    std::string null_keys;      // Gives a count, as `n`.
    std::vector<std::string> changes;
  };
  // From a numbered scratch table. The `identity` column of a row that is there stays as it is.
  [[nodiscard]] Upsert upsert(const TableName& target, const TableName& scratch,
                              const std::vector<std::string>& columns,
                              const std::vector<std::string>& keys,
                              const std::string& identity = {}) const;

  // For SQL Server, where a Copy keeps the identity values of its rows. The query takes the quoted
  // table.
  static constexpr const char* identity_query =
      "SELECT name FROM sys.identity_columns WHERE object_id = OBJECT_ID(?)";
  [[nodiscard]] std::string identity_insert(const TableName& name, bool is_on) const;

  [[nodiscard]] const char* savepoint() const;
  [[nodiscard]] const char* back_to_savepoint() const;

  // For SQL Server. Output parameters come back as a last result set, whose first column is
  // `outputs_mark`, since FreeTDS cannot bind them by name.
  struct Call {
    std::string sql;
    std::vector<SqlParameter> values;  // One for each ?.
  };
  [[nodiscard]] Call batch_call(const std::string& batch,
                                const std::vector<SqlParameter>& parameters) const;
  [[nodiscard]] Call procedure_call(const std::string& procedure,
                                    const std::vector<SqlParameter>& parameters) const;
  static constexpr const char* outputs_mark = "weir_outputs";
};

// The parts of a name that may be written with dots, brackets and quotes.
std::vector<std::string> name_parts(std::string_view name);

}  // namespace weir::connectors
