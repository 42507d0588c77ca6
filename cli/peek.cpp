#include <algorithm>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/interrupt.hpp"
#include "cli/terminal.hpp"
#include "connectors/stores/store.hpp"
#include "copy/source.hpp"
#include "core/json.hpp"
#include "dataflow/preview_call.hpp"
#include "datasets/local_file.hpp"

namespace weir::cli {
namespace {

datasets::Endpoint dataset_named(const Arguments& arguments, activities::Workspace& workspace) {
  const auto program = workspace.link(pipelines::Kind::Dataset, arguments.subject);
  const datasets::ProgramResolver resolver(*program, workspace.connections().now(),
                                           warning_printer());
  const datasets::Dataset dataset =
      resolver.dataset(given_reference(arguments, program->dataset(arguments.subject)));

  workspace.prepare_state();
  return datasets::bind_source({resolver, workspace.connections()}, dataset, {},
                               datasets::Content::Rows);
}

dataflow::Preview preview_of(const copy::Sample& sample, bool as_json) {
  dataflow::Preview preview{.rows = sample.rows};
  for (const connectors::Column& column : sample.schema)
    preview.columns.emplace_back(column.name,
                                 as_json ? connectors::kind_name(column.kind) : column.type_text());
  return preview;
}

void print_preview(const dataflow::Preview& sample, bool as_json, const Redactor& redactor) {
  const Value rows = redactor.redact_data(Value(sample.rows));
  Array columns;
  std::vector<std::vector<std::string>> schema = {{"COLUMN", "TYPE"}};
  for (const auto& [name, type] : sample.columns) {
    columns.emplace_back(Object{{"name", name}, {"type", type}});
    schema.push_back({name, type});
  }
  if (as_json) return print_json(Object{{"columns", columns}, {"rows", rows}});
  if (columns.empty()) return out().write("No columns and no rows.\n");
  std::vector<std::vector<std::string>> table = {keys_of(sample.columns)};
  for (const Value& row : rows.array()) {
    std::vector<std::string> cells;
    for (const std::string& name : table[0])
      cells.push_back(row[name].is_null() ? "NULL" : one_line(to_text(row[name]), 60));
    table.push_back(std::move(cells));
  }
  out().write(cat(format_table(schema), "\n", format_table(table), "(",
                  counted(std::ssize(sample.rows), "row"), " shown)\n"));
}

}  // namespace

int peek_command(const Arguments& arguments, Redactor& redactor) {
  // A file is sought from here, and then from the folder that -C names.
  const auto is_data = [](const Path& path) {
    return std::filesystem::is_regular_file(path) ||
           std::filesystem::is_directory(path / "_delta_log");
  };
  Path file = arguments.subject;
  if (!is_data(file)) file = Path(arguments.folder) / file;
  const bool is_file = is_data(file) && arguments.step.empty();
  const bool is_table = is_file && std::filesystem::is_directory(file);
  if (!is_file && arguments.subject.contains('/'))
    throw Error("FileNotFound", cat("There is no file or Delta table '", arguments.subject, "'."));
  if (arguments.as_of && !is_table) throw Error("Usage", "--as-of is for a Delta table's folder.");
  std::optional<activities::Workspace> workspace;
  if (!is_file) workspace.emplace(workspace_options(arguments), redactor);
  const auto has = [&](pipelines::Kind kind) {
    return workspace && workspace->factory().has(kind, arguments.subject);
  };
  if (arguments.step.empty() && has(pipelines::Kind::DataFlow) && !has(pipelines::Kind::Dataset))
    throw Error("Usage", cat("'", arguments.subject, "' is a data flow."),
                "name one of its steps with --step");
  const auto program = arguments.step.empty()
                           ? nullptr
                           : workspace->link(pipelines::Kind::DataFlow, arguments.subject);
  if (program) workspace->prepare_state();

  datasets::Endpoint endpoint;
  if (is_table) {
    endpoint = datasets::local_delta_table(file);
  } else if (is_file) {
    endpoint = datasets::local_file(file);
  } else if (!program) {
    endpoint = dataset_named(arguments, *workspace);
  }

  const Interrupt interrupt;
  datasets::Connections unbound({}, {}, {}, redactor);
  copy::Transfer transfer{is_file ? unbound : workspace->connections(), interrupt.token(),
                          Reporter([&](const Diagnostic& warning) {
                            report_warning(redactor.redact(warning.message));
                          })};
  const std::int64_t rows = arguments.limit > 0 ? arguments.limit : 10;
  const auto first_rows = [&] {
    if (program)
      return dataflow::preview(
          {*program, dataflow::typed_call(arguments.subject, given_parameters(arguments)),
           transfer.connections.now()},
          arguments.step, rows, transfer);
    if (is_table) return dataflow::preview_delta(endpoint, arguments.as_of, rows, transfer);
    return preview_of(copy::read_sample(transfer, endpoint, rows), arguments.json);
  };

  try {
    print_preview(first_rows(), arguments.json, redactor);
  } catch (const Error& error) {
    if (error.code == "Cancelled") throw;
    report_error(redactor.redact(error), arguments.json);
    return exit_failed;
  }
  return 0;
}

}  // namespace weir::cli
