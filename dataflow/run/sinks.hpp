#pragma once

#include <array>

#include "dataflow/run/session.hpp"

namespace weir::dataflow {

// Making one checks its options and computes its rows. Nothing outside changes until `write`.
class SinkWriter {
public:
  virtual ~SinkWriter() = default;
  // Gives the number of rows.
  virtual std::int64_t write() = 0;
};

std::unique_ptr<SinkWriter> prepare_file_sink(Session& session, const Sink& sink,
                                              const Place& place);
std::unique_ptr<SinkWriter> prepare_table_sink(Session& session, const Sink& sink,
                                               const Place& place);
std::unique_ptr<SinkWriter> prepare_delta_sink(Session& session, const Sink& sink,
                                               const Place& place);

// What a table's options let a row do.
struct RowPolicy {
  explicit RowPolicy(const Sink& sink);

  [[nodiscard]] bool allows(Mark mark) const { return allowed[static_cast<std::size_t>(mark)]; }
  [[nodiscard]] bool only_inserts() const {
    return !allows(Mark::Delete) && !allows(Mark::Update) && !allows(Mark::Upsert);
  }
  // Of the rows kept in `table`, with their marks in `column`, counts those that it allows. Warns
  // of the rest.
  std::int64_t count_allowed(Session& session, Engine& engine, const std::string& table,
                             const std::string& column) const;

  static constexpr std::string_view options = "insertable updateable upsertable deletable keys";
  std::string name;
  std::array<bool, 4> allowed;
  std::vector<std::size_t> keys;  // Places among the sink's columns.
};

// A value as a Parquet file is to hold it.
Expr for_parquet(const Expr& value);
// v0 AS "first", v1 AS "second", ….
std::string named_values(const Dialect& dialect, const std::vector<std::string>& names);
// Streams a local query's rows to a connector. Its columns must be laid out as `schema`'s are in a
// batch.
void send_rows(Session& session, const std::string& sql, const connectors::Schema& schema,
               connectors::RowSink& sink);

}  // namespace weir::dataflow
