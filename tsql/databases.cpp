#include <sqlite3.h>

#include <algorithm>
#include <filesystem>

#include "tsql/capture_log.hpp"
#include "tsql/context.hpp"

// The part of the context that opens databases and takes their locks.
namespace weir::tsql {
namespace {

bool is_locked(const sqlite::Connection& connection, const OpenDatabase& database) {
  const std::string& store = database.catalog.store();
  return sqlite3_txn_state(connection.handle(), store.substr(0, store.size() - 1).c_str()) ==
         SQLITE_TXN_WRITE;
}

}  // namespace

bool OpenDatabase::answers_to(std::string_view wanted) {
  return same_name(wanted, name) || same_name(wanted, file.stem().string()) ||
         same_name(wanted, catalog.database()->source);
}

Collation OpenDatabase::collation() {
  const std::string chosen = catalog.database()->option("COLLATION");
  return chosen.empty() ? Collation() : Collation::named(chosen).value();
}

OpenDatabase* Context::find_database(std::string_view name) {
  if (name.empty() || database->answers_to(name)) return database;
  for (OpenDatabase& open : databases) {
    if (open.answers_to(name)) return &open;
  }

  const auto file = surroundings.find_database ? surroundings.find_database(name) : std::nullopt;
  if (!file) return nullptr;
  for (OpenDatabase& open : databases) {
    // While a database is built, its file has another name.
    std::error_code missing;
    if (std::filesystem::equivalent(open.file, *file, missing)) return &open;
  }
  return &attach(name, *file);
}

OpenDatabase& Context::attach(std::string_view name, const Path& file) {
  constexpr std::size_t most_databases = 9;
  if (databases.size() >= most_databases) refuse("more than nine databases in one session");
  const std::string schema = cat("d", databases.size());
  sqlite::Statement(connection, "ATTACH ? AS " + schema)
      .with(std::filesystem::absolute(file).string())
      .run();
  return databases.emplace_back(connection, std::string(name), file, schema + ".");
}

OpenDatabase& Context::database_of(const ast::Name& name) {
  if (name.is_global()) return databases[0];
  if (OpenDatabase* found = name.is_temporary() ? database : find_database(name.database))
    return *found;
  refuse(cat("reaching into another database (", name.text(), ")"),
         cat("this one is named '", database->name,
             "'; to reach another, bind a linked service to it with tsql:, and name its file ",
             name.database, ".db"));
}

OpenDatabase& Context::database_of(const CatalogObject& object) {
  for (OpenDatabase& open : databases) {
    if (open.catalog.store() == object.store) return open;
  }
  return *database;
}

void Context::begin(OpenDatabase* locked) {
  // IMMEDIATE would lock every database that is attached.
  const bool is_alone = databases.size() == 1;
  statements.run(locked && is_alone ? "BEGIN IMMEDIATE" : "BEGIN");
  try {
    if (locked) lock(*locked);
  } catch (...) {
    connection.undo("ROLLBACK");
    throw;
  }
}

void Context::lock(OpenDatabase& wanted) {
  has_written = true;
  if (is_locked(connection, wanted)) return;

  // In any circle of sessions that wait for each other, one holds a file that sorts after the one
  // it wants. So only such a wait has a limit.
  const bool may_deadlock = std::ranges::any_of(databases, [&](const OpenDatabase& held) {
    return is_locked(connection, held) && std::filesystem::weakly_canonical(held.file) >
                                              std::filesystem::weakly_canonical(wanted.file);
  });
  constexpr int half_a_minute = 3000;
  connection.limit_waits(may_deadlock ? std::optional(half_a_minute) : std::nullopt);
  try {
    statements.run(cat("UPDATE ", wanted.catalog.store(), "weir_state SET stamp = stamp WHERE 0"));
    connection.limit_waits(std::nullopt);
  } catch (const sqlite::Failure& failure) {
    connection.limit_waits(std::nullopt);
    if ((failure.result & 0xFF) != SQLITE_BUSY) throw;
    raise(1205, cat("Transaction was deadlocked on the database '", wanted.name,
                    "' with another process and has been chosen as the deadlock victim. Rerun the "
                    "transaction."));
  }
}

void Context::commit() {
  for (OpenDatabase& open : databases) {
    if (open.capture_number) CaptureLog::note_commit(*this, open);
  }
  statements.run("COMMIT");
  for (OpenDatabase& open : databases) open.capture_number.reset();
}

}  // namespace weir::tsql
