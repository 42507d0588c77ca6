#pragma once

#include "copy/transfer.hpp"
#include "core/scratch_folder.hpp"
#include "dataflow/plan/compiler.hpp"
#include "dataflow/run/checkpoints.hpp"

namespace weir::dataflow {

class Cluster;

// What the sources and sinks of one run share.
struct Session {
  // With a name for its application, it runs on Spark.
  Session(copy::Transfer& shared, Ticks start, const std::optional<std::string>& application = {},
          const std::string& checkpoint_key = {});
  ~Session();

  // A file of a store, under a name that the local engine can open.
  std::string readable(connectors::Store& store, const std::string& path);
  // The same for the cluster.
  std::string url_of(connectors::Store& store, const std::string& path);
  [[nodiscard]] std::string select(const Stream& stream, const std::vector<Expr>& values,
                                   bool in_order) const;
  // The rows of a sink that weir itself is to write, as a kept table of the local engine.
  std::string keep_locally(const std::string& sink, const Stream& stream,
                           const std::vector<Expr>& values) const;
  void note_staged(const std::string& name) const;

  copy::Transfer& transfer;
  Ticks now;
  ScratchFolder scratch;
  Checkpoints checkpoints;
  std::unique_ptr<LocalEngine> local;
  std::unique_ptr<Cluster> cluster;  // Null unless it runs on Spark.
  Engine* engine;                    // The one that computes.

  // By the place of each Delta table, the version that the flow's rows were computed from.
  std::map<std::string, std::int64_t> delta_versions;
  std::set<std::string> changed_delta_tables;
  std::set<std::string> written_files;  // By any sink, as their stores describe them.
  bool can_start_again = true;          // No source changes anything by being read.
};

}  // namespace weir::dataflow
