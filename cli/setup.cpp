#include "cli/commands.hpp"
#include "cli/interrupt.hpp"
#include "cli/terminal.hpp"
#include "core/text.hpp"
#include "spark/installation.hpp"

namespace weir::cli {

int setup_spark_command(const Arguments& arguments, Redactor& /*redactor*/) {
  const Interrupt interrupt;
  spark::Installation::Request request{.packages = arguments.words,
                                       .say = [](const std::string& step) { report_note(step); },
                                       .stop = interrupt.token()};
  if (!arguments.from.empty()) request.channel = arguments.from;

  const spark::Installation installation;
  installation.install(request);
  const std::string path = installation.folder();
  arguments.json ? print_json(Object{{"path", path}})
                 : out().write(cat("Spark is ready, in ", path, "\n"));
  return 0;
}

}  // namespace weir::cli
