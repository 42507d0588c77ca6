#pragma once

#include "datasets/services/connections.hpp"
#include "notebooks/library.hpp"

namespace weir::notebooks {

// Writes lake.json, which tells Spark the folder of each storage account and mount point. Its
// reader is notebooks/java/weir/Lake.java.
void publish_lake(const datasets::Connections& connections, const Library& library);

// The linked service that an entry under `notebooks` in weir.yaml names.
datasets::Service configured_service(const datasets::Connections& connections,
                                     const std::string& name);

}  // namespace weir::notebooks
