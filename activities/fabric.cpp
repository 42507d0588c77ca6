// Fabric's activities that move no rows in weir: those that are only recorded, and one that is
// refused.

#include "activities/activities.hpp"

namespace weir::activities {
namespace {

// The history keeps its input, with every expression evaluated, which is all that there is to do.
class Recorded final : public Plan {
public:
  Task<Value> run(Context& /*context*/, Connections& /*connections*/) const override {
    co_return Object();
  }
};

}  // namespace

PlanPointer bind_recorded(const Binding& binding) {
  std::ignore = binding.settings.members();
  return std::make_unique<Recorded>();
}

PlanPointer bind_refresh_dataflow(const Binding& binding) {
  throw unsupported("Dataflow Gen2, which is written in Power Query",
                    cat("give it a stand-in in weir.yaml: activities: { ", binding.activity.type,
                        ": { output: {} } }"))
      .needing(Need::StandIn);
}

}  // namespace weir::activities
