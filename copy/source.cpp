#include "copy/source.hpp"

#include "connectors/rows/json_rows.hpp"
#include "copy/file_source.hpp"
#include "copy/rest.hpp"
#include "copy/table_engine.hpp"

namespace weir::copy {
namespace {

class FirstRows final : public RowSink {
public:
  FirstRows(std::int64_t count, const Reporter& reporter) : count_(count), reporter_(reporter) {}

  void begin(const Schema& schema) override {
    current_ = schema;
    if (sample.schema.empty()) sample.schema = schema;
  }
  bool write(const Batch& batch) override {
    batch.report_flaws(reporter_);
    for (std::int64_t row = 0; row < batch.rows && std::ssize(sample.rows) < count_; ++row)
      sample.rows.push_back(row_json(current_, batch, row));
    return std::ssize(sample.rows) < count_;
  }
  [[nodiscard]] std::int64_t row_limit() const override {
    return std::max<std::int64_t>(count_, 1);
  }

  Sample sample;

private:
  std::int64_t count_;
  const Reporter& reporter_;
  Schema current_;
};

}  // namespace

std::unique_ptr<Source> open_source(Transfer& transfer, const Endpoint& endpoint) {
  if (endpoint.table()) return open_table_source(transfer, endpoint, false);
  if (endpoint.delta())
    return transfer.connections.kept<TableEngine>().open_source(transfer, endpoint);
  if (endpoint.rest()) return open_rest_source(transfer, endpoint);
  return std::make_unique<FileSource>(transfer, endpoint);
}

Sample read_sample(Transfer& transfer, const Endpoint& endpoint, std::int64_t rows) {
  FirstRows first(rows, transfer.reporter);
  open_source(transfer, endpoint)->read({}, first);
  return std::move(first.sample);
}

}  // namespace weir::copy
