#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "connectors/rows/batch.hpp"
#include "core/clock.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/value.hpp"

namespace weir::connectors {

class Store;

// What SQL gives back. Each result set starts with `begin`.
class SqlResults : public RowSink {
public:
  virtual void affected(std::int64_t /*rows*/) {}
  virtual void print(const std::string& /*message*/) {}
};

struct SqlParameter {
  std::string name;  // Without an @.
  Column type;
  Value value;  // An output gets its new one.
  bool output = false;
};

struct SqlScript {
  std::string text;
  Path file;                       // Empty if it is from none.
  NameMap<std::string> variables;  // For sqlcmd's $(name).

  // The rest is for init scripts.
  std::size_t stage = 0;     // Scripts may wait for others of their stage. Lower stages come first.
  Path project;              // The .sqlproj or .dacpac that it is run for, if any.
  bool always_runs = false;  // Even if another script includes it.
};

struct TableName {
  std::string schema;
  std::string table;
};

struct TableWrite {
  bool create_missing = false;
  // Present for an upsert; empty stands for the primary key.
  std::optional<std::vector<std::string>> keys;
  // If set, a row that the table will not take is handed to this, and the rest go on.
  std::function<void(const Error& fault, std::string_view row)> skip;
  // Times that the load itself stamps rows with. They are no data, so a column may round them.
  std::vector<Ticks> stamps;
};

// One connection. A fault in the SQL is an Error whose code is the database's own for it.
class Database {
public:
  virtual ~Database() = default;

  virtual void execute(const std::string& sql, std::vector<SqlParameter>& parameters,
                       SqlResults& results) = 0;
  // As the database's own command-line client would run it.
  virtual void execute_script(const SqlScript& script, SqlResults& results) = 0;
  // Runs the scripts that make a new database. Gives any other files that they read.
  virtual std::vector<Path> initialise(const std::vector<SqlScript>& scripts);
  virtual void call(const std::string& procedure, std::vector<SqlParameter>& parameters,
                    SqlResults& results) = 0;
  [[nodiscard]] virtual std::string quote(const TableName& name) const = 0;
  [[nodiscard]] virtual std::string quote_column(const std::string& name) const {
    return quote({"", name});
  }
  virtual bool has_table(const TableName& name) = 0;
  // It must not outlive the connection.
  virtual std::unique_ptr<RowWriter> write_to(const TableName& name, const TableWrite& how) = 0;
  // An empty table for this connection alone, with some columns of another and none of its rules.
  virtual TableName scratch_like(const TableName& name,
                                 const std::vector<std::string>& columns) = 0;
  // The statement that empties a table.
  [[nodiscard]] virtual std::string truncation(const TableName& name) const {
    return "TRUNCATE TABLE " + quote(name);
  }

  // Makes all that follows one transaction, the work of its writers included. A connection that is
  // closed before the commit leaves none of it.
  virtual void begin_transaction() = 0;
  // Runs a script of the user's as a part of it, whatever BEGIN and COMMIT that has of its own.
  // Throws if the script has ended it all the same.
  virtual void execute_in_transaction(const std::string& sql) = 0;
  virtual void commit_transaction() = 0;
  // Ends a unit of work and makes it durable. A transaction that is left open is rolled back, which
  // is a loss.
  virtual void settle() = 0;
};

// For SQL that is run for its effect.
class IgnoredResults : public SqlResults {
public:
  void begin(const Schema& /*schema*/) override {}
  bool write(const Batch& /*batch*/) override { return true; }
};

// Keeps the first row of a query, as text.
class FirstRow final : public SqlResults {
public:
  void begin(const Schema& /*schema*/) override {}
  bool write(const Batch& batch) override;
  [[nodiscard]] std::int64_t row_limit() const override { return 1; }

  std::vector<std::string> values;
};

// Which of Microsoft's services an embedded T-SQL database stands for.
enum class Edition : std::uint8_t { AzureSql, Warehouse, Lakehouse };

struct EmbeddedSettings {
  Path file;
  std::string name;
  Clock clock;
  std::stop_token stop;
  Reporter reporter;
  Edition edition = Edition::AzureSql;
  NameMap<std::string> unmade_views;  // Why each of its project's is missing.

  // For T-SQL that reaches outside its database. Either may be unset.
  std::function<std::optional<Path>(std::string_view database)> find_database;
  std::function<std::unique_ptr<Store>(const std::string& account)> open_store;
};

// `fresh` is for a file that has just been made, with nothing in it.
std::unique_ptr<Database> open_tsql(const EmbeddedSettings& settings, bool fresh);
std::unique_ptr<Database> open_sqlite(const EmbeddedSettings& settings, bool fresh);
std::unique_ptr<Database> open_duckdb(const EmbeddedSettings& settings, bool fresh);

Cause open_transaction();
Error transaction_ended();
// Whether an error's code is one of the standard's, as PostgreSQL and ODBC give them.
bool is_sql_state(std::string_view code);

// The rows of an upsert that cannot be matched one to one.
struct KeyFaults {
  std::vector<std::string> names;     // Of the key's columns.
  std::vector<std::string> repeated;  // The values of a key that several rows have.
  std::int64_t null_keys = 0;         // Rows with a NULL in their key.

  // Throws if there are any, unless the loss is allowed.
  void report(const Reporter& reporter) const;
};

}  // namespace weir::connectors
