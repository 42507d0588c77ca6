#pragma once

#include "copy/transfer.hpp"
#include "datasets/bind.hpp"

// Mapping data flows, as the rest of weir uses them.
namespace weir::dataflow {

// A data flow, and what an activity passes to it.
struct Invocation {
  // Whether it passes a value for that parameter of the flow's.
  [[nodiscard]] bool gives(const std::string& parameter) const;

  std::string flow;
  Value parameters;  // Each is an expression of the flow's own language.
  // These two have the parameters for each source or sink, under its name.
  Value dataset_parameters;
  Value service_parameters;
};

struct Request {
  const pipelines::Program& program;
  Invocation call;
  Ticks now = 0;
  bool first_row_only = false;             // Of a cache sink's output.
  std::optional<std::string> application;  // Its name on Spark, if it is to be run there.
  const expressions::Scope* caller = nullptr;
  std::string checkpoint_key;  // Under which its incremental sources keep their marks.
};

// Computes the rows of every sink, and only then writes them. Gives the `runStatus`.
Object run(const Request& request, copy::Transfer& transfer);

// A source or a sink, as a run would bind it.
struct BoundStep {
  std::string name;
  bool is_sink = false;
  datasets::Endpoint place;
  Properties options;
};

// Reads and writes no data.
std::vector<BoundStep> bind_steps(const Request& request, copy::Transfer& transfer);

struct Preview {
  std::vector<std::pair<std::string, std::string>> columns;  // With their types.
  Array rows;
};

// The first rows that come out of a step. Nothing is written.
Preview preview(const Request& request, const std::string& step, std::int64_t rows,
                copy::Transfer& transfer);
// The first rows of a Delta table, as it is or as it was at a version.
Preview preview_delta(const datasets::Endpoint& table, std::optional<std::int64_t> version,
                      std::int64_t rows, copy::Transfer& transfer);

struct Session;

// Checks flows without any data. One engine, started when it is first needed, serves for them all.
class Checker {
public:
  struct Findings {
    std::vector<datasets::Endpoint> sources;
    std::vector<datasets::Endpoint> sinks;
    std::vector<std::pair<Loss, Cause>> losses;  // Those that the definition makes certain.
    std::vector<Cause> weak_hashes;              // That different rows may share.
  };
  // The activity that runs a flow.
  struct Caller {
    const datasets::Binder& binder;
    const Invocation& call;
  };

  explicit Checker(datasets::Connections& connections);
  ~Checker();

  // Compiles a flow against its sources' projections alone, and has the engine accept the SQL of
  // each sink. Throws what a run would. A parameter with no value is taken to be NULL. With a
  // caller, it also binds the sources and sinks.
  Findings check(const pipelines::Program& program, const pipelines::DataFlow& flow,
                 const Caller* caller = nullptr, bool on_spark = false);

private:
  copy::Transfer transfer_;
  std::unique_ptr<Session> session_;
};

}  // namespace weir::dataflow
