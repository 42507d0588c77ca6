#pragma once

#include <string>
#include <vector>

#include <optional>
#include "core/diagnostics.hpp"
#include "core/reporter.hpp"
#include "tsql/error.hpp"
#include "tsql/values/type.hpp"

namespace weir::sqlite {
class Statement;
}  // namespace weir::sqlite

namespace weir::tsql {

// Receives what a batch produces, as it is produced. This base drops it all.
class Results {
public:
  virtual ~Results() = default;

  virtual void begin(const std::vector<ResultColumn>& /*columns*/) {}
  // False when no more rows of this result set are wanted.
  virtual bool row(const Row& /*values*/) { return true; }
  // The same for the row that a query has stepped to, which a receiver may read where it lies.
  virtual bool stored_row(const sqlite::Statement& query, const std::vector<ResultColumn>& columns);
  // After the last row of a result set, unless the statement failed.
  virtual void end() {}
  virtual void affected(std::int64_t /*rows*/) {}
  virtual void print(const std::string& /*message*/) {}
  // Each error that nothing catches, as it arises. The first is also thrown when the batch ends.
  virtual void fail(const SqlError& /*error*/) {}
  // From weir, not from the batch.
  virtual void warn(Notice /*notice*/, const std::string& /*message*/) {}
  // The result is about to lack rows without a word from SQL Server. This may throw.
  virtual void lose(Loss /*loss*/, const Cause& /*cause*/) {}
};

// Passes messages on, and leaves rows to a subclass.
class Relay : public Results {
public:
  explicit Relay(Results& outer) : outer_(outer) {}

  void print(const std::string& message) override { outer_.print(message); }
  void fail(const SqlError& error) override { outer_.fail(error); }
  void warn(Notice notice, const std::string& message) override { outer_.warn(notice, message); }
  void lose(Loss loss, const Cause& cause) override { outer_.lose(loss, cause); }

protected:
  Results& outer_;
};

// Keeps result sets.
class Collector final : public Relay {
public:
  using Relay::Relay;
  void begin(const std::vector<ResultColumn>& columns) override { sets.push_back({columns}); }
  bool row(const Row& values) override {
    sets.back().rows.push_back(values);
    return true;
  }

  std::vector<ResultSet> sets;
};

// A value that a client passes to a batch or a procedure. An output gets its new value.
struct Parameter {
  std::string name;  // With its @.
  TypedDatum value;
  bool output = false;
  bool is_default = false;         // It stands for the word DEFAULT.
  std::optional<ResultSet> table;  // In place of a value.
};

// Which of a table's rules a bulk load heeds.
struct LoadRules {
  bool checks = true;  // Its CHECK constraints and foreign keys.
  bool fires_triggers = true;
  bool keeps_nulls = true;  // If not, a NULL gets the column's default.
};

}  // namespace weir::tsql
