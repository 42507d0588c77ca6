#pragma once

#include "dataflow/run/session.hpp"

namespace arrow {
class Schema;
}

namespace weir::dataflow {

// Takes a connector's rows into Parquet files that an engine can read. Each `begin` starts another
// source file, and those with the same columns share one. Columns are stored by number, so that any
// name will do.
class Stage final : public connectors::RowSink {
public:
  // With `has_headers`, a later file that calls its columns by other names is a loss. `holder` is
  // what messages say that the rows go into.
  Stage(Session& session, bool has_headers, std::string_view holder = "a data flow");
  ~Stage() override;

  void begin(const connectors::Schema& schema) override;
  bool write(const connectors::Batch& batch) override;
  // Every column in it is drifted.
  Scanned finish();

  [[nodiscard]] std::size_t file_count() const { return file_count_; }
  std::int64_t rows = 0;

private:
  struct Writer;
  class Lines;

  // Where each of a file's columns is among all. New ones are added.
  std::vector<std::size_t> place_columns(const connectors::Schema& schema);
  void open_writer(const std::shared_ptr<arrow::Schema>& stored);
  void look_at_times(const connectors::Batch& batch, std::size_t column);
  void note(const connectors::Batch& batch, connectors::Flaw flaw);

  Session& session_;
  bool has_headers_;
  std::string_view holder_;
  connectors::Schema columns_;
  std::vector<std::string> files_;
  std::size_t file_count_ = 0;  // Of the source.
  std::unique_ptr<Writer> writer_;
  std::map<std::pair<std::size_t, Loss>, Cause> flaws_;  // The first of each kind in each column.
  std::shared_ptr<Lines> lines_;
};

// Documents are read twice, to learn their members and then to store them: each as its text.
class DocumentStage final : public connectors::RowSink {
public:
  void begin(const connectors::Schema& /*schema*/) override {}
  bool write(const connectors::Batch& batch) override;
  // Ends the documents of one file.
  void end_file() { counts_.push_back(0); }
  // Gives `stage` a file for each, and the types that the values have.
  NameMap<Type> copy_to(Stage& stage);

private:
  File spool_ = scratch_file();
  Type members_{TypeId::Struct};
  std::vector<std::int64_t> counts_ = {0};
};

}  // namespace weir::dataflow
