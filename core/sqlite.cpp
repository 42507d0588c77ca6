#include "core/sqlite.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/file.h>

#include <algorithm>
#include <thread>

#include <vector>
#include "core/clock.hpp"
#include "core/override.hpp"
#include "core/text.hpp"

namespace weir::sqlite {
namespace {

void remove_database(const Path& file) {
  // The last is DuckDB's.
  for (const char* suffix : {"", "-journal", "-wal", "-shm", ".wal"}) {
    std::filesystem::remove(file.string() + suffix);
  }
}

bool has_content(const Path& file) {
  std::error_code missing;
  return std::filesystem::file_size(file, missing) > 0 && !missing;
}

// The last connection to close takes the log into the file, so a log that stays is someone's.
void check_unused(const Path& file) {
  try {
    Connection(file).query_integer("PRAGMA user_version");
  } catch (const Failure&) {
    return;  // No one can be using a damaged file.
  }
  if (std::filesystem::exists(file.string() + "-wal"))
    throw Error("DatabaseInUse", cat("'", file.string(), "' is open in another process."),
                "stop that process first");
}

}  // namespace

Statement::Statement(Connection& connection, std::string_view sql, std::string_view* rest)
    : connection_(&connection) {
  sqlite3_stmt* prepared = nullptr;
  const char* tail = nullptr;
  const int result = sqlite3_prepare_v2(connection.handle(), sql.data(),
                                        static_cast<int>(sql.size()), &prepared, &tail);
  if (result != SQLITE_OK) connection.fail(result);
  handle_.reset(prepared);
  if (rest) *rest = sql.substr(static_cast<std::size_t>(tail - sql.data()));
}

void Statement::Finalize::operator()(sqlite3_stmt* handle) const { sqlite3_finalize(handle); }

void Statement::bind(int index, std::int64_t number) {
  sqlite3_bind_int64(handle(), index, number);
}

void Statement::bind(int index, std::string_view text) {
  const int result = sqlite3_bind_text64(handle(), index, text.empty() ? "" : text.data(),
                                         text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  if (result != SQLITE_OK) connection_->fail(result);
}

void Statement::bind_null(int index) { sqlite3_bind_null(handle(), index); }

void Statement::bind_real(int index, double number) {
  sqlite3_bind_double(handle(), index, number);
}

void Statement::bind_blob(int index, std::string_view bytes) {
  const int result = sqlite3_bind_blob64(handle(), index, bytes.empty() ? "" : bytes.data(),
                                         bytes.size(), SQLITE_TRANSIENT);
  if (result != SQLITE_OK) connection_->fail(result);
}

bool Statement::step() {
  const int result = sqlite3_step(handle());
  if (result != SQLITE_ROW && result != SQLITE_DONE) connection_->fail(result);
  return result == SQLITE_ROW;
}

void Statement::run() {
  while (step()) {
  }
}

void Statement::reset() { sqlite3_reset(handle()); }

bool Statement::is_null(int column) const {
  return sqlite3_column_type(handle(), column) == SQLITE_NULL;
}

std::int64_t Statement::integer(int column) const { return sqlite3_column_int64(handle(), column); }

std::string Statement::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(handle(), column));
  if (!bytes) return {};
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(handle(), column))};
}

Connection::Connection(const Path& file, std::stop_token stop)
    : file_(file), stop_(std::move(stop)) {
  // SQLite's memory statistics cost a global lock on every allocation.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  const int result = sqlite3_open_v2(
      file.empty() ? "" : std::filesystem::absolute(file).c_str(), &handle_,
      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE,
      nullptr);
  if (result != SQLITE_OK) {
    sqlite3_close(handle_);
    throw Failure(result,
                  cat("Could not open '", file.string(), "': ", sqlite3_errstr(result), "."));
  }
  sqlite3_busy_handler(
      handle_,
      [](void* self, int waits) {
        std::this_thread::sleep_for(std::chrono::microseconds(200 * std::min(waits + 1, 50)));
        const auto* connection = static_cast<Connection*>(self);
        const bool is_overdue = connection->wait_limit_ && waits >= *connection->wait_limit_;
        return connection->stop_.stop_requested() || is_overdue ? 0 : 1;
      },
      this);
  sqlite3_progress_handler(
      handle_, 2000,
      [](void* self) {
        const auto* connection = static_cast<Connection*>(self);
        return connection->stop_.stop_requested() && !connection->undoing_ ? 1 : 0;
      },
      this);
}

Connection::~Connection() { sqlite3_close_v2(handle_); }

void Connection::execute(std::string_view sql) {
  while (!sql.empty()) {
    Statement statement(*this, sql, &sql);
    if (!statement.handle()) break;
    statement.run();
  }
}

std::int64_t Connection::query_integer(std::string_view sql) {
  Statement statement(*this, sql);
  return statement.step() ? statement.integer(0) : 0;
}

bool Connection::in_transaction() const { return sqlite3_get_autocommit(handle_) == 0; }

void Connection::undo(const char* sql) noexcept {
  if (!in_transaction()) return;
  undoing_ = true;
  sqlite3_exec(handle_, sql, nullptr, nullptr, nullptr);
  undoing_ = false;
}

void Connection::fail(int result) {
  if (deferred_) std::rethrow_exception(std::exchange(deferred_, nullptr));
  if (stop_.stop_requested()) throw interrupted();
  const int family = result & 0xFF;
  const bool about_the_file = family == SQLITE_NOTADB || family == SQLITE_CORRUPT ||
                              family == SQLITE_IOERR || family == SQLITE_FULL ||
                              family == SQLITE_CANTOPEN || family == SQLITE_READONLY;
  throw Failure(result, cat(about_the_file ? file_.string() + ": " : "", sqlite3_errmsg(handle_)));
}

Transaction::Transaction(Connection& connection) : connection_(connection) {
  connection.execute("BEGIN IMMEDIATE");
}

Path previous_of(const Path& file) { return file.string() + ".previous"; }

void create_database(const Path& file, const std::stop_token& stop,
                     const std::function<void(const Path&)>& fill, bool replace) {
  if (has_content(file) && !replace) return;
  const Path folder = std::filesystem::absolute(file).parent_path();
  std::filesystem::create_directories(folder);
  // One database's scripts may need another, so this thread may hold the folder's lock already.
  thread_local std::vector<Path> being_made;
  const Path whole = std::filesystem::weakly_canonical(folder / file.filename());
  if (std::ranges::contains(being_made, whole))
    throw Error(
        "InvalidScript",
        cat("'", file.filename().string(), "' is needed to make a database that it needs itself."),
        "move one side's use of the other into a procedure");
  const bool is_held = std::ranges::contains(being_made, whole.parent_path(), &Path::parent_path);
  std::vector<Path> with_this = being_made;
  with_this.push_back(whole);
  const Override making(being_made, std::move(with_this));

  const File guard(folder, O_RDONLY | O_DIRECTORY);
  while (!is_held && ::flock(guard.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK && errno != EINTR) throw_file_error("lock", folder);
    sleep_thread(2 * ticks_per_millisecond, stop);
  }
  if (has_content(file) && !replace) return;
  const Path draft = folder / cat(".weir-", file.filename().string());
  if (has_content(file)) check_unused(file);
  remove_database(draft);
  try {
    Connection(draft).execute("PRAGMA journal_mode = WAL");
    fill(draft);
    if (has_content(file)) {
      check_unused(file);
      remove_database(previous_of(file));
      std::filesystem::rename(file, previous_of(file));
    }
    // A log left by a deleted database of this name must not be replayed into the new one.
    remove_database(file);
    std::filesystem::rename(draft, file);
  } catch (...) {
    remove_database(draft);
    throw;
  }
  sync_folder(folder);
}

}  // namespace weir::sqlite
