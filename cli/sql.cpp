#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/interrupt.hpp"
#include "cli/line_editor.hpp"
#include "cli/sql_listen.hpp"
#include "cli/terminal.hpp"
#include "connectors/rows/cells.hpp"
#include "core/unicode.hpp"
#include "datasets/script_output.hpp"
#include "tsql/syntax/lexer.hpp"

namespace weir::cli {
namespace {

using connectors::Database;

// Prints each result set as a table, once it is complete.
class TablePrinter final : public connectors::SqlResults {
public:
  explicit TablePrinter(const Redactor& redactor) : redactor_(redactor) {}

  void begin(const connectors::Schema& schema) override {
    flush();
    schema_ = schema;
    rows_.push_back(names_of(schema));
  }

  bool write(const connectors::Batch& batch) override {
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      auto& cells = rows_.emplace_back();
      for (std::size_t i = 0; i < schema_.size(); ++i) {
        const connectors::Cell cell = batch.columns[i][row];
        const bool is_date =
            schema_[i].kind == connectors::Kind::DateTime && schema_[i].sql_type == "date";
        const std::string text =
            connectors::is_null(cell) ? "NULL" : connectors::cell_text(cell, schema_[i].kind);
        cells.push_back(redactor_.redact_data(is_date ? text.substr(0, 10) : text).string());
      }
    }
    return true;
  }

  void affected(std::int64_t rows) override {
    out().write(cat("(", counted(rows, "row"), " affected)\n"));
  }
  void print(const std::string& message) override { report_note(redactor_.redact(message)); }

  void flush() {
    if (rows_.empty()) return;
    std::vector<bool> numeric;
    for (const connectors::Column& column : schema_)
      numeric.push_back(column.kind >= connectors::Kind::Int16 &&
                        column.kind <= connectors::Kind::Decimal);
    out().write(cat(out().is_live() ? draw_table(rows_, numeric) : format_table(rows_), "(",
                    counted(std::ssize(rows_) - 1, "row"), ")\n"));
    rows_.clear();
  }

private:
  const Redactor& redactor_;
  connectors::Schema schema_;
  std::vector<std::vector<std::string>> rows_;
};

int execute(Database& database, const connectors::SqlScript& script, const Arguments& arguments,
            const Redactor& redactor) {
  TablePrinter tables(redactor);
  datasets::ScriptOutput output({});
  try {
    database.execute_script(script,
                            arguments.json ? static_cast<connectors::SqlResults&>(output) : tables);
  } catch (const Error& cause) {
    if (cause.code == "Cancelled") throw;
    tables.flush();
    Error error = redactor.redact(cause).at({arguments.sql_file});
    if (!arguments.json && parse_integer(error.code))
      error.message = cat("Msg ", error.code, ": ", error.message);
    report_error(error, arguments.json);
    return exit_failed;
  }
  arguments.json ? print_json(redactor.redact_data(Value(output.finish(true)))) : tables.flush();
  return 0;
}

// GO runs what has been typed. So does a semicolon at the end of a line, unless it is inside a
// block or a module's body, or the batch declares variables, which would end with it.
bool is_complete(const std::string& typed) {
  const std::vector<tsql::Token> tokens = tsql::tokenize(typed);
  if (tokens.size() < 2) return false;
  const tsql::Token& last = tokens.end()[-2];
  if (std::ranges::contains(tokens, tsql::Token::Kind::Go, &tsql::Token::kind)) return true;
  const auto is = [&](std::size_t i, std::string_view words) {
    return tokens[i].kind == tsql::Token::Kind::Word && is_one_of(tokens[i].text, words);
  };
  int depth = 0;
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    if (is(i, "CREATE ALTER") && is(i + 1, "PROC PROCEDURE FUNCTION TRIGGER")) return false;
    if (is(i, "DECLARE") && typed.find('\n') == typed.size() - 1 &&
        std::ranges::count(tokens, ";", &tsql::Token::text) > 1)
      continue;
    if (is(i, "DECLARE")) return false;
    if (is(i, "CASE") ||
        (is(i, "BEGIN") && !is(i + 1, "TRAN TRANSACTION IMMEDIATE") && tokens[i + 1].text != ";"))
      ++depth;
    if (is(i, "END")) --depth;
  }
  return depth <= 0 && last.kind == tsql::Token::Kind::Symbol && last.text == ";";
}

// A connection has one stop token for life, so one that was interrupted is replaced.
class Prompt {
public:
  using Open = std::function<std::unique_ptr<Database>(const std::stop_token&)>;

  Prompt(Open open, const Path& history, NameMap<std::string> variables)
      : open_(std::move(open)),
        editor_(history),
        variables_(std::move(variables)),
        database_(open_(stop_.get_token())) {}

  void run(const Arguments& arguments, const Redactor& redactor) {
    err().write("End a statement with ; and a batch with GO. Leave with Ctrl-D.\n");
    for (std::string typed;;) {
      const auto [line, ended, abandoned] = editor_.read(typed.empty() ? "sql> " : "...> ");
      if (ended || abandoned) err().write("\n");
      if (typed.empty() && is_one_of(trim(line), "exit quit exit; quit;")) break;
      typed = abandoned || (typed.empty() && trim(line).empty()) ? "" : typed + line;
      if (!typed.empty() && (ended || is_complete(typed))) {
        editor_.remember(redactor.redact(std::string(trim(typed))));
        submit(std::exchange(typed, {}), arguments, redactor);
      }
      if (ended) break;
    }
    database_->settle();
  }

private:
  void submit(const std::string& text, const Arguments& arguments, const Redactor& redactor) {
    try {
      const Interrupt interrupt;
      const std::stop_callback forward(interrupt.token(), [&] { stop_.request_stop(); });
      execute(*database_, {text, {}, variables_}, arguments, redactor);
    } catch (const Error& error) {
      if (error.code != "Cancelled") throw;
    }
    if (!stop_.stop_requested()) return;
    database_.reset();
    stop_ = {};
    database_ = open_(stop_.get_token());
    err().write(
        "\nStopped. This is a new session: any open transaction and temporary tables are gone.\n");
  }

  Open open_;
  LineEditor editor_;
  NameMap<std::string> variables_;
  std::stop_source stop_;
  std::unique_ptr<Database> database_;
};

NameMap<std::string> given_variables(const Arguments& arguments, NameMap<std::string> variables) {
  for (const std::string& pair : arguments.variables) {
    const std::size_t equals = pair.find('=');
    if (equals == 0 || equals == pair.npos)
      throw Error("Usage", cat("-v takes NAME=VALUE, not '", pair, "'."));
    variables[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  return variables;
}

void rebuild(const datasets::Connections& connections, const datasets::Service& service,
             bool report_as_json) {
  const Interrupt interrupt;
  const auto previous = connections.rebuild_database(service, interrupt.token(), warning_printer());

  std::string note = cat("Built the database of '", service.name, "'.");
  if (previous)
    note += cat(" The old one is kept as ", std::filesystem::proximate(*previous).string(), ".");
  report_note(note);

  if (report_as_json)
    print_json(
        Object{{"rebuilt", true}, {"previous", previous ? Value(previous->string()) : Value()}});
}

}  // namespace

int sql_command(const Arguments& arguments, Redactor& redactor) {
  activities::Workspace workspace(workspace_options(arguments), redactor);
  const auto program = workspace.link(pipelines::Kind::LinkedService, arguments.subject);
  const datasets::Service service =
      datasets::ProgramResolver(*program, workspace.connections().now(), warning_printer())
          .service(given_reference(arguments, program->linked_service(arguments.subject)));

  std::optional<std::string> script = arguments.sql;
  try {
    if (!arguments.sql_file.empty()) script = read_text_file(arguments.sql_file);
  } catch (const Error& error) {
    throw error.at({arguments.sql_file});
  }
  datasets::Connections& connections = workspace.connections();
  const auto variables = given_variables(arguments, connections.script_variables(service));
  workspace.prepare_state();
  if (arguments.rebuild)
    rebuild(connections, service, arguments.json && !script && arguments.listen.empty());
  if (!arguments.listen.empty()) return listen_for_sql(arguments, connections, service);
  if (arguments.rebuild && !script) return 0;
  if (!script && (arguments.json || ::isatty(STDIN_FILENO) == 0))
    script = decode_text(std::string(std::istreambuf_iterator(std::cin), {}));

  // Someone at the prompt sees the warning. A script's caller sees only the exit status.
  LossSet allowed = LossSet::all();
  if (script) allowed.remove(Loss::OpenTransaction);
  const auto open = [&](const std::stop_token& stop) {
    return connections.database(service, stop, Reporter(report_diagnostic, {allowed}));
  };
  if (!script) {
    Prompt(open, connections.state() / "sql_history", variables).run(arguments, redactor);
    return 0;
  }
  const Interrupt interrupt;
  const auto database = open(interrupt.token());
  const int status =
      execute(*database, {*script, arguments.sql_file, variables}, arguments, redactor);
  try {
    database->settle();
  } catch (const Error& error) {
    if (error.code != data_loss) throw;
    // After a failure, that the rest was rolled back is no news.
    if (status == 0) report_error(error, false);
    return exit_failed;
  }
  return status;
}

}  // namespace weir::cli
