#pragma once

#include "copy/file_sink.hpp"
#include "dataflow/run/sinks.hpp"

namespace weir::dataflow {

// The rows that a table turns away while its sink goes on past errors.
class RejectedRows {
public:
  // `folder` is where they are written, if anywhere.
  RejectedRows(Session& session, const Sink& sink, const std::optional<datasets::Endpoint>& folder);

  // `row` is a local query of that one row, laid out as `schema`.
  void add(const std::string& row, const connectors::Schema& schema, Mark mark, const Error& fault);
  // Puts their file in its place. Then it throws if there are any, unless the sink is to succeed
  // all the same.
  void report();
  [[nodiscard]] std::int64_t count() const { return count_; }

private:
  Session& session_;
  const Sink& sink_;
  std::optional<copy::FileSink> files_;
  std::string name_;
  std::unique_ptr<connectors::RowWriter> writer_;
  std::optional<Error> first_;
  std::int64_t count_ = 0;
};

}  // namespace weir::dataflow
