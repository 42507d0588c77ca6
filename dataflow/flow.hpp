#pragma once

#include "connectors/copy/copy.hpp"
#include "pipelines/program.hpp"

// Mapping data flows, as the rest of weir uses them.
namespace weir::dataflow {

struct Request {
  const pipelines::Program& program;
  // {referenceName, parameters, datasetParameters}, evaluated already.
  Properties reference;
  Ticks now = 0;
  bool first_row_only = false;             // Of a cache sink's output.
  std::optional<std::string> application;  // Its name on Spark, if it is to be run there.
};

// Computes the rows of every sink, and only then writes them. Gives the `runStatus`.
Object run(const Request& request, connectors::Transfer& transfer);

// Has Spark move the rows of a Copy, and says so in `output`. As an Offload, it may decline.
bool copy_on_spark(const connectors::FileWork& work, connectors::Transfer& transfer,
                   const std::string& application, Object& output);

struct Preview {
  std::vector<std::pair<std::string, std::string>> columns;  // With their types.
  Array rows;
};
// The first rows that come out of a step. Nothing is written.
Preview preview(const Request& request, const std::string& step, std::int64_t rows,
                connectors::Transfer& transfer);
// `options` may have a versionAsOf.
Preview preview_delta(const connectors::Dataset& table, const Properties& options,
                      std::int64_t rows, connectors::Transfer& transfer);
Preview preview_delta(const Path& folder, const Properties& options, std::int64_t rows,
                      connectors::Transfer& transfer);

struct Session;

// Checks flows without any data. One engine, started when it is first needed, serves for them all.
class Checker {
public:
  explicit Checker(connectors::Connections& connections);
  ~Checker();

  // Compiles a flow against its sources' projections alone, and has the engine accept the SQL of
  // each sink. Throws what a run would. A parameter with no value is taken to be NULL. With an
  // activity's `reference`, it also checks where the sources and sinks are.
  // Gives the losses that the definition makes certain.
  std::vector<std::pair<Loss, Cause>> check(const pipelines::Program& program,
                                            const pipelines::DataFlow& flow,
                                            const std::optional<Properties>& reference = {},
                                            bool on_spark = false);

private:
  connectors::Transfer transfer_;
  std::unique_ptr<Session> session_;
};

}  // namespace weir::dataflow
