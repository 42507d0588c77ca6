#pragma once

#include "connectors/copy/transfer.hpp"
#include "dataflow/scratch_folder.hpp"
#include "dataflow/sql/engine.hpp"

namespace weir::dataflow {

class Driver;

// How rows are laid out, beyond what Files says.
struct Layout {
  std::string line_end;  // If there is one, the file is text, and its one column is a line.
  std::string header;    // What each such file starts with.
  bool has_int96 = false;
};

// Spark as an engine. Its application starts with the first query.
class Cluster final : public Engine {
public:
  // The executors see `shared` as weir does. `secluded` holds what only weir's user may read.
  Cluster(connectors::Transfer& transfer, LocalEngine& local, Path shared, Path secluded,
          std::string name);
  ~Cluster() override;

  [[nodiscard]] const Dialect& dialect() const override { return spark_dialect(); }
  std::vector<Array> rows(const std::string& sql) override;
  Value evaluate(const Expr& constant) override { return local_.evaluate(constant); }
  std::string keep(const std::string& sql) override;
  void write_parquet(const Files& files, const TakeFile& take) override { write(files, {}, take); }

  // Each gives a table of the files' rows, with their `file_index` and `file_row_number`. A line is
  // `value`.
  std::string read_parquet(const std::vector<std::string>& urls, const std::vector<Field>& fields);
  std::string read_lines(const std::vector<std::string>& urls, const std::string& line_end);
  // The query's rows, as a kept table of the local engine.
  std::string fetch(const std::string& sql);
  // A part that has no rows gives no file.
  void write(const Files& files, const Layout& layout, const TakeFile& take);

  // What an activity's output says of the engine.
  void describe(Object& output) const;
  std::vector<std::string> staged;  // The sources and sinks whose rows passed through weir.

private:
  Value ask(std::string_view method, Object arguments);
  std::string read(const std::vector<std::string>& urls, const std::string& schema,
                   const std::string& line_end);
  // Gives the names of its columns.
  Value keep_as(const std::string& view, const std::string& sql);
  std::string new_name() { return cat("weir", ++made_); }

  connectors::Transfer& transfer_;
  LocalEngine& local_;
  Path shared_;
  ScratchFolder own_;
  std::string name_;
  std::unique_ptr<Driver> driver_;
  int made_ = 0;
};

// Copies the end of a Parquet file to `copy`, which can then be asked about all but the rows.
void save_footer(connectors::Store& store, const connectors::Entry& file, const Path& copy);

}  // namespace weir::dataflow
