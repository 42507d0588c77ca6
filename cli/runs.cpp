#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/run_report.hpp"
#include "cli/run_tree.hpp"
#include "core/json.hpp"
#include "core/time_format.hpp"

namespace weir::cli {
namespace {

using engine::History;
using engine::RunRecord;

std::string format_start(const RunRecord& run) { return format_timestamp({run.start}, "u"); }

void grow_tree(History& history, const RunRecord& run, RunTree& tree) {
  tree.add(run);
  for (const engine::ActivityRecord& activity : history.activities(run)) tree.add(activity);
  for (const RunRecord& child : history.children(run)) grow_tree(history, child, tree);
}

// What notebooks printed.
std::string cell_output(History& history, const RunRecord& run) {
  std::string text;
  for (const engine::ActivityRecord& activity : history.activities(run)) {
    for (const Value& cell : activity.checkpoint["cells"].array()) {
      if (cell["isTrace"].boolean()) continue;
      const std::string title = cat(activity.path.substr(1), ": ", cell["notebook"].string(),
                                    ", cell ", cell["cell"].integer());
      text += cat("\n", out().paint(title, Colour::Bold), "\n",
                  indented(printable(trim(cell["output"].string())), "  "), "\n");
    }
  }
  return text;
}

void print_run(History& history, const RunRecord& run) {
  std::string text = summarise(run, out());
  text +=
      cat("  started ", format_start(run), run.parent_id ? ", by run " + *run.parent_id : "", "\n");
  for (const auto& [label, values] :
       {std::pair{"parameter", run.parameters}, {"variable", run.variables}}) {
    for (const auto& [name, value] : values.object())
      text += cat("  ", label, " ", one_line(cat(name, " = ", to_json(value)), 200), "\n");
  }
  RunTree tree;
  grow_tree(history, run, tree);
  text += "\n";
  for (const std::string& line : tree.lines(out(), Clock().now(), std::string::npos))
    text += line + "\n";
  text += cell_output(history, run);
  for (const std::string& warning : run.warnings)
    text += cat(out().paint("warning: ", Colour::Yellow), printable(warning), "\n");
  out().write(text + explain_failure(history, run, out()));
}

}  // namespace

int list_runs_command(const Arguments& arguments, Redactor& /*redactor*/) {
  const auto history = open_history(arguments);
  const std::int64_t limit = arguments.limit > 0 ? arguments.limit : arguments.json ? -1 : 20;
  const std::vector<RunRecord> runs =
      history ? history->list(limit, arguments.pipeline) : std::vector<RunRecord>();
  if (arguments.json) {
    Array described;
    for (const RunRecord& run : runs) described.emplace_back(engine::describe(run));
    print_json(Object{{"runs", std::move(described)}});
    return 0;
  }
  std::vector<std::vector<std::string>> rows = {
      {"RUN", "PIPELINE", "STATUS", "STARTED", "TIME", "STARTED BY", "WARNINGS"}};
  for (const RunRecord& run : runs) {
    rows.push_back({run.id.substr(0, 8), run.pipeline, std::string(engine::status_name(run.status)),
                    format_start(run), run.end ? format_duration(*run.end - run.start) : "",
                    run.parent_id ? run.parent_id->substr(0, 8) : run.invoked_by["name"].string(),
                    run.warnings.empty() ? "" : cat(run.warnings.size())});
  }
  out().write(runs.empty() ? "No runs yet.\n" : format_table(rows));
  return 0;
}

int show_run_command(const Arguments& arguments, Redactor& /*redactor*/) {
  const auto history = history_with(arguments, arguments.subject);
  const RunRecord run = history->find(arguments.subject);
  arguments.json ? print_json(describe_in_full(*history, run)) : print_run(*history, run);
  return 0;
}

int cancel_run_command(const Arguments& arguments, Redactor& /*redactor*/) {
  const auto history = history_with(arguments, arguments.subject);
  RunRecord run = history->find(arguments.subject);
  const auto is_going = [&] { return run.status <= engine::Status::Canceling; };
  if (!is_going() && run.status != engine::Status::Cancelled) {
    report_error({"RunHasEnded", cat("The run ", run.id, " has ended already, as ",
                                     engine::status_name(run.status), ".")},
                 arguments.json);
    return exit_failed;
  }

  history->request_cancel(run.id);
  for (const Ticks deadline = monotonic_now() + (30 * ticks_per_second);
       is_going() && monotonic_now() < deadline;) {
    sleep_thread(20 * ticks_per_millisecond, {});
    run = history->find(run.id);
    if (run.interruption == engine::Interruption::AwaitsDaemon) {
      report_warning("No daemon is running. The run is cancelled when weir serve starts again.");
      break;
    }
  }

  arguments.json ? print_json(describe_in_full(*history, run)) : out().write(summarise(run, out()));
  return 0;
}

}  // namespace weir::cli
