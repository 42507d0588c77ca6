#include "dataflow/run/rejected_rows.hpp"

#include <array>

#include "core/encoding.hpp"

namespace weir::dataflow {
namespace {

// Adds the same texts to each row.
class Annotated final : public connectors::RowSink {
public:
  Annotated(connectors::RowSink& next, std::array<std::string, 3> texts)
      : next_(next), texts_(std::move(texts)) {}

  void begin(const connectors::Schema& /*schema*/) override {}
  bool write(const connectors::Batch& batch) override {
    connectors::Batch wider = batch;
    for (const std::string& text : texts_) {
      connectors::ColumnBuilder built({});
      for (std::int64_t row = 0; row < batch.rows; ++row) built.add_bytes(text);
      wider.columns.push_back(built.finish());
    }
    return next_.write(wider);
  }

private:
  connectors::RowSink& next_;
  std::array<std::string, 3> texts_;
};

}  // namespace

RejectedRows::RejectedRows(Session& session, const Sink& sink,
                           const std::optional<datasets::Endpoint>& folder)
    : session_(session), sink_(sink), name_(cat(sink.name, "-", new_guid(), ".csv")) {
  if (folder) files_.emplace(session.transfer, *folder);
}

void RejectedRows::add(const std::string& row, const connectors::Schema& schema, Mark mark,
                       const Error& fault) {
  if (count_++ == 0) first_ = fault;
  if (!files_) return;

  if (!writer_) {
    connectors::Schema columns = schema;
    for (const char* name : {"Operation", "ErrorCode", "ErrorMessage"}) columns.push_back({name});
    writer_ = files_->write_rows(name_, false);
    writer_->begin(columns);
  }
  Annotated annotated(*writer_, {upper(verb_of(mark)), fault.code, fault.message});
  send_rows(session_, row, schema, annotated);
}

void RejectedRows::report() {
  if (!first_) return;
  std::string where;
  if (writer_) {
    writer_->commit();
    files_->commit();
    where = cat(", which '", connectors::join_path({files_->folder(), name_}), "' lists");
  }

  const std::string fact = cat("table rejected ", counted(count_, "row"), where, ". The first: ");
  if (sink_.options.flag("reportSuccessOnError")) {
    const Cause cause{cat("At '", sink_.name, "', the ", fact, first_->message), "",
                      first_->samples.empty() ? "" : first_->samples.front()};
    return session_.transfer.reporter.warn(Notice::RowsSkipped, cause);
  }
  first_->message = cat("The ", fact, first_->message);
  first_->hint = "nothing was written; to load the other rows, set reportSuccessOnError";
  throw Error(*first_);
}

}  // namespace weir::dataflow
