#include "activities/activities.hpp"
#include "activities/conventions.hpp"
#include "activities/footprint.hpp"
#include "datasets/sql.hpp"

namespace weir::activities {
namespace {

class StoredProcedure final : public Plan {
public:
  explicit StoredProcedure(const Binding& binding)
      : service_(binding.binder.service(binding.settings.child("linkedServiceName"))),
        name_(binding.settings.required_text("storedProcedureName")),
        parameters_(
            datasets::read_procedure_parameters(binding.settings, binding.binder.reporter)) {
    binding.binder.require_database(service_);
  }

  Task<Value> run(Context& context, Connections& connections) const override {
    const Ticks started = context.now();
    try {
      co_await context.blocking([&] {
        const auto database =
            connections.database(service_, context.stop(), reporter_for(context, connections));
        std::vector<connectors::SqlParameter> parameters = parameters_;
        connectors::IgnoredResults ignored;
        database->call(name_, parameters, ignored);
        database->settle();
      });
    } catch (const Error& error) {
      throw sql_failure(error, "2402");
    }
    co_return with_runtime_details({}, context, started);
  }

  void describe(Footprint& footprint) const override {
    footprint.writes.insert({service_.name, name_, true});
    footprint.procedure = {service_, name_, parameters_};
  }

private:
  datasets::Service service_;
  std::string name_;
  std::vector<connectors::SqlParameter> parameters_;
};

}  // namespace

PlanPointer bind_stored_procedure(const Binding& binding) {
  return std::make_unique<StoredProcedure>(binding);
}

}  // namespace weir::activities
