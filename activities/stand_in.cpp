#include "activities/activities.hpp"
#include "core/json.hpp"
#include "core/process.hpp"
#include "core/unicode.hpp"

namespace weir::activities {

Task<Value> run_stand_in(Context& context, const pipelines::Config& config,
                         const pipelines::StandIn& stand_in) {
  if (stand_in.command.empty()) co_return pipelines::expand_environment_in(stand_in.output);
  const std::string& program = stand_in.command[0];
  if (!config.allows_commands) {
    throw Error("Unsupported",
                cat("The stand-in runs the command '", program, "', which needs --allow-commands."),
                "pass that flag if you trust this factory's weir.yaml");
  }
  std::vector<std::string> command;
  command.reserve(stand_in.command.size());
  for (const std::string& word : stand_in.command)
    command.push_back(pipelines::expand_environment(word));
  Finished finished;
  co_await context.blocking([&] {
    finished =
        run_program(command, config.folder, to_json(context.settings().value()), context.stop());
  });
  if (finished.status != 0) {
    const std::string_view said = trim(finished.err);
    throw Error(
        "CommandFailed",
        cat("The command '", program, "' ended with status ", finished.status,
            said.empty() ? "." : ": ",
            repair_utf8(said.substr(said.size() - std::min<std::size_t>(said.size(), 2000)))));
  }
  try {
    co_return trim(finished.out).empty() ? Value(Object()) : parse_json(finished.out);
  } catch (const Error& error) {
    throw Error("CommandFailed",
                cat("The command '", program, "' must print its output as JSON. ", error.message),
                "send anything else to standard error");
  }
}

}  // namespace weir::activities
