#include "connectors/duckdb/driver.hpp"

#include <arrow-adbc/adbc.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>

#include <condition_variable>
#include <thread>

#include "core/text.hpp"

namespace weir::connectors::duckdb {
namespace {

// An ADBC handle that is released with its owner.
template <class Handle, AdbcStatusCode (*Release)(Handle*, AdbcError*)>
struct Owned : Handle {
  Owned() : Handle{} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->private_data) Release(this, nullptr);
  }
};

// Turns what a call reports into an exception.
struct Checker {
  void operator()(AdbcStatusCode status) {
    if (status == ADBC_STATUS_OK) return;
    const std::string message = error.message ? error.message : "DuckDB gave no reason.";
    if (error.release) error.release(&error);
    fail(message);
  }

  void operator()(const arrow::Status& status) const {
    if (!status.ok()) fail(status.message());
  }

  // What follows a blank line quotes the SQL.
  [[noreturn]] void fail(const std::string& message) const {
    if (stop.stop_requested()) throw interrupted();
    throw Fault(std::string(trim(message.substr(0, message.find("\n\n")))));
  }

  std::stop_token stop;
  AdbcError error{};
};

}  // namespace

struct Instance::Handle {
  Owned<AdbcDatabase, AdbcDatabaseRelease> database;
};

Instance::Instance(const std::vector<std::pair<std::string, std::string>>& settings)
    : handle_(std::make_unique<Handle>()) {
  std::vector<std::pair<std::string, std::string>> options = {
      {"driver", "libduckdb.so"},
      {"entrypoint", "duckdb_adbc_init"},
      {"autoinstall_known_extensions", "false"},
      {"autoload_known_extensions", "false"}};
  options.append_range(settings);

  Checker check;
  AdbcDatabase* database = &handle_->database;
  check(AdbcDatabaseNew(database, &check.error));
  for (const auto& [key, value] : options)
    check(AdbcDatabaseSetOption(database, key.c_str(), value.c_str(), &check.error));
  check(AdbcDatabaseInit(database, &check.error));
}

Instance::~Instance() = default;

struct Connection::Handle {
  // An interrupt that comes between two statements is forgotten, so it is repeated.
  void watch(const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    for (std::condition_variable_any idle; !done.stop_requested();
         idle.wait_for(lock, done, std::chrono::milliseconds(50), [] { return false; })) {
      if (check.stop.stop_requested()) AdbcConnectionCancel(&connection, nullptr);
    }
  }

  Checker check;
  Owned<AdbcConnection, AdbcConnectionRelease> connection;
  std::jthread watcher;
};

Connection::Connection(std::shared_ptr<Instance> instance, std::stop_token stop)
    : instance_(std::move(instance)), handle_(std::make_unique<Handle>()) {
  Checker& check = handle_->check;
  check.stop = std::move(stop);
  check(AdbcConnectionNew(&handle_->connection, &check.error));
  check(AdbcConnectionInit(&handle_->connection, &instance_->handle_->database, &check.error));
  execute("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'");
  handle_->watcher = std::jthread([this](const std::stop_token& done) { handle_->watch(done); });
}

Connection::~Connection() { handle_->watcher = {}; }

void Connection::run(const std::string& sql,
                     const std::function<void(arrow::RecordBatchReader&)>& read) {
  Checker& check = handle_->check;
  if (check.stop.stop_requested()) throw interrupted();

  Owned<AdbcStatement, AdbcStatementRelease> statement;
  check(AdbcStatementNew(&handle_->connection, &statement, &check.error));
  check(AdbcStatementSetSqlQuery(&statement, sql.c_str(), &check.error));
  ArrowArrayStream stream{};
  check(AdbcStatementExecuteQuery(&statement, &stream, nullptr, &check.error));
  const auto reader = arrow::ImportRecordBatchReader(&stream);
  check(reader.status());
  read(**reader);

  // A result that was cut short by an interrupt may look whole.
  if (check.stop.stop_requested()) throw interrupted();
}

// ADBC has no call for this. What DuckDB's driver keeps for a connection starts with its C handle.
void Connection::define(const NativeFunction& function) {
  execute("SELECT 1");  // Ends a result that was left unread, whose rollback would undo this.
  define_function(*static_cast<void**>(handle_->connection.private_data), function);
}

void Connection::execute(const std::string& sql) {
  run(sql, [this](arrow::RecordBatchReader& reader) {
    while (next(reader)) {
    }
  });
}

std::shared_ptr<arrow::RecordBatch> Connection::next(arrow::RecordBatchReader& reader) const {
  std::shared_ptr<arrow::RecordBatch> batch;
  handle_->check(reader.ReadNext(&batch));
  return batch;
}

}  // namespace weir::connectors::duckdb
