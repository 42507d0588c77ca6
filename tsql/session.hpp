#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/clock.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "tsql/results.hpp"
#include "tsql/scripts/script.hpp"
#include "tsql/surroundings.hpp"

// The embedded T-SQL database, as the rest of weir uses it.
namespace weir::tsql {

// Rows on their way into one table. Unless committed, none of them arrives.
class BulkLoad {
public:
  // The rows of an upsert that cannot be matched one to one.
  struct KeyFaults {
    std::vector<std::string> names;     // Of the key's columns.
    std::vector<std::string> repeated;  // The values of a key that several rows have.
    std::int64_t null_keys = 0;         // Rows with a NULL in their key.
  };

  virtual ~BulkLoad() = default;
  virtual void add(const Row& row) = 0;
  // After the last row.
  virtual KeyFaults key_faults() = 0;
  // With `skip`, a row that breaks a key, a NOT NULL or a check is handed to it and left out.
  using Skip = std::function<void(const Error& fault, const std::string& row)>;
  virtual void commit(const Skip& skip) = 0;
};

// One connection, for one thread at a time. Faults are SqlErrors; what is not built is an Error
// with the code Unsupported.
class Session {
public:
  // Lays out a new, empty database in a file that has nothing in it.
  static void format(const Path& file);

  // `name` is what DB_NAME() gives. `stop` interrupts whatever is running or waiting.
  Session(const Path& file, std::string name, Clock clock, std::stop_token stop,
          Surroundings surroundings = {});
  ~Session();

  // For a client of the wire protocol: a transaction takes its lock only when it needs it.
  void defer_locks();
  // In place of the token that it had, for the next piece of work.
  void set_stop(const std::stop_token& stop);
  [[nodiscard]] const std::string& database_name() const;
  [[nodiscard]] bool answers_to(std::string_view database) const;

  // One batch, as a client sends it.
  void execute(std::string_view batch, std::vector<Parameter>& parameters, Results& results);
  // Batches with GO between them, up to the first that fails.
  void execute_script(const Script& script, Results& results);
  // A new database's scripts, in an order that works.
  void build(std::span<const Script> scripts, Results& results);
  // Gives what it returns.
  std::int64_t call(std::string_view procedure, std::vector<Parameter>& parameters,
                    Results& results);

  // Of a table or a view; none if there is no such thing.
  std::vector<ResultColumn> columns_of(std::string_view name);
  // With `upsert_keys`, rows that match on them are updated; no keys means the primary key.
  std::unique_ptr<BulkLoad> load(std::string_view table, const std::vector<ResultColumn>& columns,
                                 const std::optional<std::vector<std::string>>& upsert_keys,
                                 LoadRules rules = {});

  // As @@TRANCOUNT gives it.
  [[nodiscard]] std::int64_t open_transactions() const;
  // False under SET NOCOUNT ON.
  [[nodiscard]] bool counts_rows() const;
  // Makes what was committed survive a power cut.
  void sync();
  // The same, at the end of a piece of work. Returns whether it had to roll back a transaction that
  // was still open.
  bool settle();

private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace weir::tsql
