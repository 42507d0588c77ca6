#pragma once

#include <mutex>

#include "datasets/services/connections.hpp"
#include "notebooks/library.hpp"

namespace weir::notebooks {

// A notebook, and what it is given.
struct Call {
  Name name;
  Object parameters;
  std::vector<std::string> arguments;  // Of a script.
  Object conf;                         // Spark's properties for its session.
  Object environment;
  std::string configuration;  // Names one of the sets of properties that Synapse publishes.
  std::string lakehouse;      // In Fabric, the default one of the notebook that runs it.
};

// How a notebook ended.
struct Outcome {
  Value exit_value;  // Text, if it called exit.
  // If it raised an exception: its `ename`, `evalue` and `traceback`, and a `message` that says
  // where.
  Value error;
};

// Runs one activity's notebook, and those that it starts, each in a Python process of its own.
class Runner {
public:
  // `about` is what a notebook may ask of its run, such as `runId`.
  Runner(datasets::Connections& connections, const Redactor& secrets, Reporter reporter,
         Object about);

  // Throws if the notebook cannot start, or its process is lost or stopped.
  Outcome run(const Call& call, const std::stop_token& stop);
  // What the cells printed, also after a failure.
  [[nodiscard]] Array cells() const;

private:
  class Session;
  void keep(const Array& cells);

  datasets::Connections& connections_;
  const Redactor& secrets_;
  Reporter reporter_;
  Object about_;
  Library library_;

  mutable std::mutex mutex_;
  Array cells_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace weir::notebooks
