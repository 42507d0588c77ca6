#pragma once

#include "copy/copier.hpp"
#include "dataflow/run/stored.hpp"
#include "dataflow/sql/engine.hpp"

// All that the rest of weir sees of Spark. The build lets no other header out of this folder.
namespace weir::dataflow {

// Delimited files, as a cluster reads them.
struct StoredText {
  Stored stored;
  std::vector<std::size_t> origins;  // Of the chosen files, those that have rows or a header.
  std::vector<connectors::Schema> schemas;  // Of each of those.
};

// How rows are laid out in a file, beyond what Files says.
struct Layout {
  std::string line_end;  // If there is one, the file is text, and its one column is a line.
  std::string header;    // What each such file starts with.
  bool has_int96 = false;
};

// An engine on other machines, which reads and writes the stores by itself.
class Cluster : public Engine {
public:
  // Gives a table of the files' rows, with their `file_index` and `file_row_number`.
  virtual std::string read_parquet(const std::vector<std::string>& urls,
                                   const std::vector<Field>& fields) = 0;
  // The same for lines of text, each of which is `value`.
  virtual std::string read_lines(const std::vector<std::string>& urls,
                                 const std::string& line_end) = 0;
  // Nothing unless the files are uncompressed UTF-8 whose rows are all well formed and equally
  // wide. The connectors must then read them, to say what is amiss.
  virtual std::optional<StoredText> read_delimited(
      Session& session, copy::FileSource& source,
      std::span<const connectors::SelectedFile> files) = 0;
  // The query's rows, as a kept table of the local engine.
  virtual std::string fetch(const std::string& sql) = 0;

  [[nodiscard]] virtual bool can_write(const datasets::FileEndpoint& sink) const = 0;
  // A part that has no rows gives no file.
  virtual void write(const Files& files, const Layout& layout, const TakeFile& take) = 0;
  // The same, from a kept table whose first columns are the texts of `schema`.
  virtual void write_delimited(Session& session, const copy::FileSink& sink,
                               const connectors::Schema& schema, Files files,
                               const TakeFile& take) = 0;

  // What an activity's output says of the engine.
  virtual void describe(Object& output) const = 0;

  std::vector<std::string> staged;  // The sources and sinks whose rows passed through weir.
};

// Spark is first needed by the first query, and shows its jobs under `name`. The executors see
// `shared` as weir does.
std::unique_ptr<Cluster> open_cluster(copy::Transfer& transfer, LocalEngine& local, Path shared,
                                      std::string name);
const Dialect& spark_dialect();

// Throws for a Copy that Spark cannot do. Does no I/O.
void check_copy_on_spark(const copy::CopyPlan& plan, const pipelines::Config& config);
// Runs a Copy, on Spark where its files allow that. Gives what its output says of the engine.
Object copy_on_spark(copy::Copier& copier, copy::Transfer& transfer,
                     const std::string& application);

// Copies the end of a Parquet file to `copy`, which can then be asked about all but the rows.
void save_footer(connectors::Store& store, const connectors::Entry& file, const Path& copy);

}  // namespace weir::dataflow
