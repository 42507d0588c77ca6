#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "core/files.hpp"

struct sqlite3;
struct sqlite3_stmt;

// A thin owner of SQLite's handles, for the run store and both embedded databases.
namespace weir::sqlite {

struct Failure : Error {
  Failure(int result_code, std::string text)
      : Error("SqliteError", std::move(text)), result(result_code) {}
  int result;  // SQLite's extended result code.
};

class Connection;

class Statement {
public:
  // Prepares the first statement of `sql`, and points `rest` at what follows it.
  Statement(Connection& connection, std::string_view sql, std::string_view* rest = nullptr);

  // Null when the text held only space and comments.
  [[nodiscard]] sqlite3_stmt* handle() const { return handle_.get(); }

  // Starts again with these parameters.
  template <class... Values>
  Statement& with(const Values&... values) {
    reset();
    [[maybe_unused]] int index = 0;
    (bind(++index, values), ...);
    return *this;
  }
  void bind(int index, std::int64_t number);
  void bind(int index, std::string_view text);
  template <class T>
  void bind(int index, const std::optional<T>& value) {
    value ? bind(index, *value) : bind_null(index);
  }
  void bind_null(int index);
  void bind_real(int index, double number);
  void bind_blob(int index, std::string_view bytes);

  // Whether there is a row.
  bool step();
  // Steps to the end.
  void run();
  void reset();

  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::string text(int column) const;

private:
  struct Finalize {
    void operator()(sqlite3_stmt* handle) const;
  };
  Connection* connection_;
  std::unique_ptr<sqlite3_stmt, Finalize> handle_;
};

// For one thread at a time. Waits for other writers for as long as they take, so "database is
// locked" never shows; `stop` interrupts that wait, and any running statement.
class Connection {
public:
  // With no file, a private database that spills to disk and ends with the connection.
  explicit Connection(const Path& file, std::stop_token stop = {});
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  [[nodiscard]] sqlite3* handle() const { return handle_; }
  void execute(std::string_view sql);
  // The first column of the first row; 0 without one.
  std::int64_t query_integer(std::string_view sql);
  [[nodiscard]] bool in_transaction() const;
  // Runs `sql` even though `stop` has fired, if a transaction is open: for rolling back.
  void undo(const char* sql) noexcept;

  // For a connection that outlasts an interrupted piece of work.
  void set_stop(std::stop_token stop) { stop_ = std::move(stop); }
  // From now on a wait for another writer fails, as busy, after about this many hundredths of a
  // second. Nothing stands for no limit.
  void limit_waits(std::optional<int> hundredths) { wait_limit_ = hundredths; }

  // A registered function hands over what it threw, for the statement that called it to throw.
  void defer(std::exception_ptr thrown) { deferred_ = std::move(thrown); }
  [[noreturn]] void fail(int result);

private:
  sqlite3* handle_ = nullptr;
  Path file_;
  std::stop_token stop_;
  bool undoing_ = false;
  std::optional<int> wait_limit_;
  std::exception_ptr deferred_;
};

// Holds the write lock from its start, and rolls back unless committed.
class Transaction {
public:
  explicit Transaction(Connection& connection);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { connection_.undo("ROLLBACK"); }

  void commit() { connection_.execute("COMMIT"); }

private:
  Connection& connection_;
};

// Unless `file` exists, has `fill` build it under another name and then puts it in place, in WAL
// mode. Others wait meanwhile, so no one sees half a database, and a failure leaves none.
// With `replace`, a file that exists is moved aside once the new one is whole.
void create_database(const Path& file, const std::stop_token& stop,
                     const std::function<void(const Path&)>& fill, bool replace = false);
Path previous_of(const Path& file);

}  // namespace weir::sqlite
