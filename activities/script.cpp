#include "activities/conventions.hpp"
#include "connectors/databases/parameters.hpp"
#include "connectors/databases/script_output.hpp"

namespace weir::activities {
namespace {

void run_blocks(Context& context, connectors::Database& database, const Reporter& reporter,
                connectors::ScriptOutput& output) {
  for (const Properties& block : context.settings().children("scripts")) {
    const bool query = block.choice("type", "Query NonQuery") == "Query";
    std::vector<connectors::SqlParameter> parameters;
    for (const Properties& entry : block.children("parameters")) {
      parameters.push_back(connectors::read_parameter(entry.text("name"), entry, reporter));
    }
    output.expect(query, !query);
    database.execute(block.required_text("text"), parameters, output);
    database.settle();
    output.add_outputs(parameters);
  }
}

}  // namespace

Task<Value> run_script(Context& context, Connections& connections) {
  const Ticks started = context.now();
  const Properties& settings = context.settings();
  if (!settings.has("scripts")) settings.reject("scripts", "an array of at least one script");
  const Properties logging = settings.child("logSettings");
  if (logging.choice("logDestination", "ActivityOutput ExternalStore") == "ExternalStore") {
    context.warn(
        "weir keeps a Script's logs in its output, and writes none to the external store.");
  }
  const Reporter reporter = reporter_for(context, connections);
  connectors::ScriptOutput output({max_output_rows, max_output_bytes}, [&] {
    reporter.lose(Loss::LookupCut,
                  too_many_rows("Script", with_commas(max_output_rows) + " rows or 4 MB"));
  });
  try {
    co_await context.blocking(
        [&] { run_blocks(context, *open_database(context, connections), reporter, output); });
  } catch (const Error& error) {
    throw sql_failure(error, "2011");
  }
  co_return with_runtime_details(output.finish(true), context, started);
}

}  // namespace weir::activities
