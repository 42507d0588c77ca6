#pragma once

#include <string>
#include <vector>

#include "tsql/execution/table_writer.hpp"
#include "tsql/results.hpp"

// The statements that touch the database. Each runs inside an Atomic.
namespace weir::tsql {

// selects.cpp. Each returns the number of rows.
std::int64_t run_select(Binder& binder, const ast::Query& query, Results& results);
// Calls `take` with each row, until it returns false. With `snapshot`, all rows are found before
// the first is handed over, so that `take` may change the tables.
std::int64_t for_each_row(Context& context, const std::string& sql,
                          const std::vector<ResultColumn>& columns, bool snapshot,
                          const std::function<bool(Row&)>& take);

ResultSet read_all(Context& context, const Relation& relation);
void set_variable(Context& context, const std::string& name, const Datum& value, const Type& type);
bool reads_variable(const ast::Expression& expression, const std::string& name);

// plans.cpp. SQLite's plan, in the user's names.
void show_plan(Binder& binder, const ast::Query& query, Results& results);

// cursors.cpp
void run_cursor_command(Binder& binder, const ast::CursorCommand& command, Results& results);

// The rowid of a table's row that a cursor is on.
std::int64_t current_rowid(Context& context, const std::string& cursor, const CatalogObject& table);

// file_loads.cpp
std::int64_t run_load(Binder& binder, const ast::LoadFiles& load);

// changes.cpp. `rows` is what the EXEC of an INSERT … EXEC returned.
std::int64_t run_change(Binder& binder, const ast::Change& change,
                        const std::vector<ResultSet>& rows, Results& results);

// Makes the database that a name points into the current one, and takes its lock.
class InDatabase : Override<OpenDatabase*> {
public:
  InDatabase(Context& context, const ast::Name& name)
      : Override(context.database, &context.database_of(name)) {
    if (!name.is_temporary()) context.lock(*context.database);
  }
};

// tables.cpp
void define(Binder& binder, const ast::DefineTable& definition);
// For a table whose catalog entry is complete.
void create_storage(Binder& binder, const CatalogObject& table);
// Raises if the rows that are there break the rule.
void check_rows(Binder& binder, CatalogObject table, const Constraint& rule);
// Saves a changed table. Raises if one of its formulas no longer binds.
void save_table(Binder& binder, const CatalogObject& table);

// indexes.cpp
void create_index(Binder& binder, const CatalogObject& table, const Constraint& index);
void drop_index(Context& context, const CatalogObject& table, const Constraint& index);
// A unique index's condition, as SQL on the table's own columns; "1" if it has none.
std::string index_filter(Binder& binder, const CatalogObject& table, const Constraint& index);
// ALTER INDEX … DISABLE and REBUILD.
void switch_indexes(Binder& binder, CatalogObject& table, const ast::AlterTable& alteration);

// indexed_views.cpp
void index_view(Binder& binder, CatalogObject view, const ast::Constraint& written);
// The modules WITH SCHEMABINDING that use it.
std::vector<ObjectPointer> modules_bound_to(Context& context, const CatalogObject& object);

// partitioning.cpp
void define(Binder& binder, const ast::DefinePartitions& definition);
void define(Binder& binder, const ast::Switch& move);
void truncate_partitions(Binder& binder, const ObjectPointer& table, const ast::Truncate& truncate);

// database_options.cpp
void define(Binder& binder, const ast::DefineDatabase& definition);
void define(Binder& binder, const ast::Register& definition);
// Lets an init script call the database by a name of its own. False if it has one already.
bool adopt_name(Context& context, const std::string& name);

// capture_procedures.cpp
void drop_captures(Binder& binder, const CatalogObject& table);

// definition_events.cpp. What triggers ON DATABASE hear of.
struct DefinitionEvent {
  [[nodiscard]] bool is_among(const std::vector<std::string>& events_and_groups) const;

  std::string verb;
  std::string kind;
  std::string data;  // As EVENTDATA() gives it.
};
// Before the statement runs. `text` is its own.
std::vector<DefinitionEvent> events_of(Context& context, const ast::Statement& statement,
                                       std::string_view text);
// Refuses one that weir never raises.
void check_event_name(const std::string& name);

// upgrade.cpp. Brings the session's database to this version's format and collations.
void upgrade(Context& context);

// alterations.cpp
void define(Binder& binder, const ast::AlterTable& alteration);
void define(Binder& binder, const ast::Truncate& truncate);
CatalogObject table_to_alter(Context& context, const ast::Name& name, bool takes_views = false);
void reseed(Context& context, const ast::Name& name, std::optional<std::int64_t> value);

// versioning.cpp
// The system-versioned table whose history this is, or null.
ObjectPointer versioned_by(Context& context, const CatalogObject& history);
// Raises if it is system-versioned, or is the history of a table that is.
void check_not_versioned(Context& context, const CatalogObject& table, int number,
                         std::string_view operation);
void start_versioning(Binder& binder, CatalogObject table, ast::Name history);
void set_period(CatalogObject& table, const std::vector<std::string>& columns);
// Gives the history the columns that its table has just been given.
void extend_history(Binder& binder, const CatalogObject& table, const ast::DefineTable& added);

// objects.cpp
void define(Binder& binder, const ast::DefineObject& definition);
void define(Binder& binder, const ast::DefineSequence& definition);
void define(Binder& binder, const ast::Rename& rename);
void define(Binder& binder, const ast::Drop& drop);
// Those of a view that has this query.
std::vector<Column> columns_of(Binder& binder, const Relation& relation);
// weir runs all SQL as if ANSI_NULLS and QUOTED_IDENTIFIER were on. Refuses what depends on that.
void check_options(const Settings& settings, const ast::Batch& body, std::string_view source,
                   bool is_module = false);
// An object with its place settled. It has an id only if the name is taken.
CatalogObject new_object(Context& context, std::string kind, const ast::Name& name);
[[noreturn]] void already_exists(std::string_view name);
void drop_object(Context& context, const CatalogObject& object);
// Whether another table has a foreign key to it.
bool is_referenced(Context& context, const CatalogObject& table);

}  // namespace weir::tsql
