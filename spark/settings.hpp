#pragma once

#include "datasets/services/connections.hpp"

// How to start Spark, from `dataFlows` in weir.yaml.
namespace weir::spark {

enum class Work : std::uint8_t { Flow, Notebook };

struct Launch {
  // weir's own Spark, with the lake and Delta added. Otherwise it is plain, and only for flows.
  bool serves_notebooks = false;
  std::string master;
  std::vector<std::string> submit;  // The command, before its arguments.
  std::string properties;           // As the text of Java's file of them.
};

// Whether that work goes to the Spark that serves notebooks.
bool shares_with_notebooks(const datasets::Connections& connections, Work work);
Launch plan_launch(const datasets::Connections& connections, Work work,
                   const std::stop_token& stop);

// Throws if the settings cannot work. Does no I/O.
void check_settings(const pipelines::Config& config, Work work);
// The folder that weir.yaml has it share with the executors, if there is one.
std::optional<Path> staging_folder(const pipelines::Config& config);
// What notebooks keep: their catalog, their mounts, and the files of dbfs:/.
Path notebook_folder(const datasets::Connections& connections);
// Has the secrets among the settings masked.
void mask_settings(const datasets::Connections& connections);

}  // namespace weir::spark
