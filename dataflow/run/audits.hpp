#pragma once

#include "dataflow/plan/usage.hpp"
#include "dataflow/run/session.hpp"

namespace weir::dataflow {

// Looks for what the flow would lose or has been told to watch for, before anything is written.
// Throws for a loss that is not allowed, and for an assert that aborts.
void run_audits(Session& session, std::vector<Audit> audits,
                const std::vector<Suspicion>& suspicions, const Usage& usage);

}  // namespace weir::dataflow
