#pragma once

#include "dataflow/run/session.hpp"

namespace weir::dataflow {

// Making one checks its options and computes its rows. The steps below are each taken for all of a
// flow's sinks before the next is for any, so that one which fails leaves the others as they were.
class SinkWriter {
public:
  virtual ~SinkWriter() = default;

  // Does all the writing that can fail, where no reader sees it yet.
  virtual void stage() {}
  virtual void commit() {}
  // Removes what the new rows have replaced.
  virtual void tidy() {}
  [[nodiscard]] virtual std::int64_t rows() const = 0;
};

// The databases that a flow writes to. All the sinks in one share a transaction.
class Transactions {
public:
  explicit Transactions(copy::Transfer& transfer) : transfer_(transfer) {}

  void enlist(const datasets::Service& service);
  void begin();
  // Between begin and commit.
  connectors::Database& database(const datasets::Service& service);
  void commit();

private:
  struct Member {
    datasets::Service service;
    std::unique_ptr<connectors::Database> database;
  };

  copy::Transfer& transfer_;
  // In the order of their keys, so that two flows cannot each wait for the other.
  std::map<std::string, Member> members_;
};

std::unique_ptr<SinkWriter> prepare_file_sink(Session& session, const Sink& sink,
                                              const datasets::Endpoint& place);
std::unique_ptr<SinkWriter> prepare_table_sink(Session& session, const Sink& sink,
                                               const datasets::Endpoint& place,
                                               const std::optional<datasets::Endpoint>& rejects,
                                               Transactions& transactions);
std::unique_ptr<SinkWriter> prepare_delta_sink(Session& session, const Sink& sink,
                                               const datasets::Endpoint& place);

// Whether a Delta sink removes the table's rows before it writes its own.
bool empties_delta_table(const Sink& sink);
// What a Delta sink throws if its table has changed since the flow read it.
constexpr std::string_view stale_delta_read = "DeltaConcurrentChange";
constexpr int most_delta_attempts = 100;
// For a random moment, so that writers who met do not meet again.
void pause_after_conflict(int attempt, const std::stop_token& stop);

// What a table's options let a row do. Its checks are on a kept table, of the sink's columns as v0,
// v1 and so on, and then the mark.
class RowPolicy {
public:
  explicit RowPolicy(const Sink& sink);

  [[nodiscard]] bool allows(Mark mark) const { return sink_.allows(mark); }
  [[nodiscard]] bool only_inserts() const {
    return !allows(Mark::Delete) && !allows(Mark::Update) && !allows(Mark::Upsert);
  }
  // Counts the rows that it allows. The rest are a loss, unless the flow means them to be dropped.
  std::int64_t count_allowed(const Reporter& reporter, Engine& engine,
                             const std::string& table) const;
  // Throws if the rows would leave a key in the table twice, unless that loss is allowed.
  void check_keys(const Reporter& reporter, Engine& engine, const std::string& table) const;

  static constexpr std::string_view options = "insertable updateable upsertable deletable keys";
  std::vector<std::size_t> keys;  // Places among the sink's columns.

private:
  const Sink& sink_;
};

// How many rows of such a table have each mark.
std::map<Mark, std::int64_t> count_marks(const Sink& sink, Engine& engine,
                                         const std::string& table);
// `rows` says how many, or which.
Cause mark_ignored(const Sink& sink, Mark mark, const std::string& rows);
// For a sink that holds only what is written now, where to delete a row is not to write it. Warns,
// and gives whether these are to be left out.
bool leaves_out_deleted(const Sink& sink, std::int64_t rows, const Reporter& reporter);
Cause empty_partition(const std::string& column, std::int64_t rows);

// A column as a database is to have it, and its value as a batch holds that.
std::pair<connectors::Column, Expr> for_table(const Column& column);
// A value as a Parquet file is to hold it.
Expr for_parquet(const Expr& value);
// v0 AS "first", v1 AS "second", ….
std::string named_values(const Dialect& dialect, const std::vector<std::string>& names);
// Streams a local query's rows to a connector. Its columns must be laid out as `schema`'s are in a
// batch.
void send_rows(Session& session, const std::string& sql, const connectors::Schema& schema,
               connectors::RowSink& sink);

}  // namespace weir::dataflow
