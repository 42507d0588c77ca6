#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <stop_token>

#include <array>
#include <set>
#include "core/clock.hpp"
#include "core/diagnostics.hpp"
#include "core/override.hpp"
#include "core/reporter.hpp"
#include "core/text.hpp"
#include "core/time_parser.hpp"
#include "tsql/catalog.hpp"
#include "tsql/error.hpp"
#include "tsql/kernels.hpp"
#include "tsql/lookups.hpp"
#include "tsql/surroundings.hpp"
#include "tsql/syntax/parser.hpp"

namespace weir::tsql {

// What one kind of change did to a table, for its triggers.
struct Firing {
  ObjectPointer table;
  ast::Action::Kind event;
  std::vector<std::size_t> assigned;
  std::vector<Row> deleted;
  std::vector<Row> inserted;
  bool is_instead = false;  // Nothing was changed: that is left to an INSTEAD OF trigger.
};

// A cursor. Its rows are read when it opens, and one that is not static reads a row again if its
// table has changed since.
struct RowCursor {
  enum class Model : std::uint8_t { Static, Keyset, Dynamic };

  ast::QueryPointer query;
  NameMap<TypedDatum> variables;  // As they were when it was declared.
  std::string declared_model;

  Model model = Model::Static;
  std::optional<ResultSet> rows;
  std::vector<ObjectPointer> tables;  // Those that the rows come from,
  std::vector<Row> rowids;            // and where each row is in them.
  std::int64_t position = 0;          // From 1.
  bool is_on_row = false;
  std::int64_t changes_seen = 0;
  std::int64_t inserts_seen = 0;
};

// A batch, a call of a module, or a piece of dynamic SQL.
struct Frame {
  std::int64_t id = 0;  // Its temporary tables are filed under this.
  ObjectPointer procedure;
  NameMap<TypedDatum> variables;
  std::optional<std::int64_t> scope_identity;
  NameMap<std::pair<std::int64_t, std::string>> passed_tables;  // By their frames and names there.
  NameMap<RowCursor> cursors;
  const Firing* firing = nullptr;
  const std::string* event_data = nullptr;  // In a trigger ON DATABASE.
};

// What SET changes. A procedure's changes end with it.
struct Settings {
  bool xact_abort = false;
  bool no_count = false;
  bool no_exec = false;
  bool show_plan = false;
  bool ansi_nulls = true;
  bool quoted_identifier = true;
  bool ansi_warnings = true;
  bool arith_abort = true;
  bool ansi_padding = true;
  bool format_only = false;
  bool implicit_transactions = false;
  bool closes_cursors = false;
  bool holds_read_locks = false;  // The isolation level is above READ COMMITTED.
  std::int64_t row_limit = -1;
  std::int64_t text_size = -1;
  bool is_british = false;
  DateOrder date_order = DateOrder::MonthDayYear;
  int first_weekday = 7;  // Monday is 1.
  ObjectPointer identity_insert;
};

// The session's own database, or another that it has named.
struct OpenDatabase {
  OpenDatabase(sqlite::Connection& connection, std::string database_name, Path path,
               std::string store)
      : name(std::move(database_name)),
        file(std::move(path)),
        catalog(connection, std::move(store)) {}

  bool answers_to(std::string_view wanted);
  Collation collation();

  std::string name;
  Path file;
  Catalog catalog;

  // Of this transaction, once it changes a row that is tracked, or one that is captured.
  std::optional<std::int64_t> change_version;
  std::optional<std::int64_t> capture_number;
  std::uint32_t captured_rows = 0;
};

// The state of a session that statements read and change.
class Context {
public:
  Context(const Path& path, std::string name, Clock time, std::stop_token token);

  // Null if there is no such object. A name without a schema is sought in that of the running
  // procedure, then in dbo; a #table in every frame; a @table in this one.
  ObjectPointer find(const ast::Name& name);
  // The same, through any synonym.
  ObjectPointer resolve(const ast::Name& name);
  // Raises 208 unless it is a table or a view.
  ObjectPointer relation(const ast::Name& name);
  ObjectPointer table(const ast::Name& name);
  ObjectPointer find_type(const ast::Name& name);
  UserTypes user_types();
  // The parsed source of a view, procedure, function or trigger. It lasts as long as the session.
  const ast::Module& module(const CatalogObject& object);
  // Of the current database, or of the session's temporary tables.
  Catalog& catalog(bool temporary = false);
  Catalog& catalog_of(const CatalogObject& object);
  [[nodiscard]] bool has_temporaries() const { return temporaries_.has_value(); }

  // The current one for an empty name; null if none has the name.
  OpenDatabase* find_database(std::string_view name);
  // The one that a name points into. Refuses one that is not there.
  OpenDatabase& database_of(const ast::Name& name);
  OpenDatabase& database_of(const CatalogObject& object);
  // Starts a transaction of SQLite's, which holds the write lock of `locked` if that is not null.
  void begin(OpenDatabase* locked);
  // Within one, takes another database's lock too.
  void lock(OpenDatabase& wanted);
  void commit();
  void check_stop() const;
  void check_not_doomed() const;

  // Called as a transaction starts, or a statement outside any.
  void start_work();

  Frame& frame() { return frames.back(); }
  NameMap<RowCursor>* cursors_with(const std::string& name);

  Clock clock;
  std::stop_token stop;
  sqlite::Connection connection;
  StatementCache statements;
  Kernels kernels;
  Lookups lookups;
  Surroundings surroundings;
  std::deque<OpenDatabase> databases;  // The first is the session's own.
  OpenDatabase* database = nullptr;    // Where names without a database are sought.
  Collation collation;                 // Of text that has none of its own.

  std::deque<Frame> frames;
  std::vector<SqlError> caught;  // By the CATCH blocks that are running.
  std::int64_t row_count = 0;
  int last_error = 0;
  std::optional<std::int64_t> last_identity;
  Settings settings;
  int fetch_status = 0;
  std::int64_t cursor_rows = 0;
  NameMap<RowCursor> global_cursors;
  // How many statements have changed each table, and how many have added to it.
  struct Writes {
    std::int64_t changes = 0;
    std::int64_t inserts = 0;
  };
  std::map<std::string, Writes> writes;
  std::map<std::string, Datum> session_values;  // Each a sql_variant.
  std::set<std::string> fixed_session_values;
  Datum context_info;
  std::optional<std::array<std::int64_t, 2>> random_state;
  // Values that a rollback must not give out again: the last, by table or sequence.
  std::map<ObjectPointer, std::int64_t> used_identities;

  std::int64_t transaction_count = 0;
  bool doomed = false;
  bool has_written = false;
  Ticks transaction_time = 0;
  Datum tracking_context;  // Of the statement that is running.
  // A client may sit in an open transaction for hours, so its lock is taken only when it is needed.
  bool defers_locks = false;
  std::string session_id;  // Marks the ##tables that end with this session.
  bool has_global_tables = false;
  std::vector<Firing> firings;  // Of the statement that is running.

  bool runs_script = false;
  Path script_folder;            // Of the script that is running, if it is a file's.
  bool skipped_a_table = false;  // Under NOEXEC.
  bool builds = false;           // The database is being made by its init scripts.
  // If set, foreign keys to tables that are not there yet are put here, to be added later.
  std::vector<ast::DefineTable>* waiting_keys = nullptr;

  // The interpreter fills these in. A scalar function gives one row of one value.
  std::function<std::vector<Row>(const ObjectPointer& function, const Row& arguments)>
      call_function;
  std::function<void(Notice, const std::string&)> warn = [](Notice, const std::string&) {};
  std::function<void(Loss, const Cause&)> lose = [](Loss, const Cause&) {};
  std::function<void(const std::string&)> print = [](const std::string&) {};
  int function_depth = 0;

private:
  OpenDatabase& attach(std::string_view name, const Path& file);

  std::optional<Catalog> temporaries_;
  std::map<std::string, ast::Module> modules_;
};

// Makes one statement all or nothing, and gives it one view of the database.
class Atomic {
public:
  // One that `writes` to the current database queues behind other writers first.
  Atomic(Context& context, bool writes) : Atomic(context, writes ? context.database : nullptr) {}
  Atomic(Context& context, OpenDatabase* written);
  Atomic(const Atomic&) = delete;
  Atomic& operator=(const Atomic&) = delete;
  ~Atomic();

  void commit();

private:
  Context& context_;
  bool nested_;
  bool finished_;
};

}  // namespace weir::tsql
