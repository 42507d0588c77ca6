#pragma once

#include "cli/arguments.hpp"
#include "datasets/services/connections.hpp"

namespace weir::cli {

// weir sql --listen. Runs until it is interrupted.
int listen_for_sql(const Arguments& arguments, datasets::Connections& connections,
                   const datasets::Service& service);

}  // namespace weir::cli
