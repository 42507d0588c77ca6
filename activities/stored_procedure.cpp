#include "activities/conventions.hpp"
#include "connectors/databases/parameters.hpp"

namespace weir::activities {

Task<Value> run_stored_procedure(Context& context, Connections& connections) {
  const Ticks started = context.now();
  const std::string name = context.settings().required_text("storedProcedureName");
  std::vector<connectors::SqlParameter> parameters =
      connectors::read_procedure_parameters(context.settings(), reporter_for(context, connections));
  try {
    co_await context.blocking([&] {
      const auto database = open_database(context, connections);
      connectors::IgnoredResults ignored;
      database->call(name, parameters, ignored);
      database->settle();
    });
  } catch (const Error& error) {
    throw sql_failure(error, "2402");
  }
  co_return with_runtime_details({}, context, started);
}

}  // namespace weir::activities
