#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "core/text.hpp"

#ifndef WEIR_VERSION
#error "the build defines WEIR_VERSION"
#endif

namespace weir::cli {
namespace {

using Command = int (*)(const Arguments&, Redactor&);

class Grammar {
public:
  explicit Grammar(Arguments& arguments) : arguments_(arguments) {
    app.set_version_flag("--version", "weir " WEIR_VERSION);
    app.get_formatter()->enable_footer_formatting(false);
    app.footer(
        "Examples:\n"
        "  weir -C path/to/factory try\n"
        "  weir -C samples/watermark run LoadSales\n"
        "  weir runs show last\n"
        "  weir eval \"@addDays('2030-01-31', 1, 'yyyy-MM-dd')\"\n\n"
        "Exit status: 0 success, 1 it ran and failed, 2 nothing could run, 130 interrupted.\n");
    add_common_options(app);
    add_try();
    add_init();
    add_validate();
    add_run();
    add_test();
    add_debug();
    add_eval();
    add_sql();
    add_peek();
    add_connections();
    add_runs();
    add_rerun();
    add_replay();
    add_triggers();
    add_serve();
    add_ui();
    add_graph();
    add_marks();
    add_setup();
    add_editor_help();
  }

  CLI::App app{"Runs Azure Data Factory pipelines on this machine.", "weir"};

private:
  void add_common_options(CLI::App& command) {
    const auto add = [&](const char* name, std::string& value, const char* type,
                         const char* description) {
      return command.add_option(name, value, description)
          ->type_name(type)
          ->group("Common options")
          ->take_last();
    };
    add("-C", arguments_.folder, "DIR", "The factory; default: here, or the nearest parent");
    add("--config", arguments_.config, "FILE",
        "The configuration; default: weir.yaml in the factory");
    add("--profile", arguments_.profile, "NAME", "A profile of the configuration");
    add("--state", arguments_.state, "DIR",
        "History and unbound data; default: .weir/PROFILE in the factory");
    command.add_flag("--json", arguments_.json, "Print one JSON object")->group("Common options");
    add("--log-level", arguments_.log_level, "LEVEL",
        "How much to say on standard error; default: info")
        ->check(CLI::IsMember({"error", "warning", "info", "debug"}));
  }

  CLI::App& add(CLI::App& parent, const char* name, const char* description, Command command,
                const std::string& examples) {
    CLI::App& added = *parent.add_subcommand(name, description);
    added.footer("Examples:\n" + examples + "\n");
    if (command) added.callback([this, command] { arguments_.command = command; });
    add_common_options(added);
    return added;
  }

  void add_parameters(CLI::App& command, const char* now) {
    command.add_option("-p,--param", arguments_.parameters, "A parameter; overrides --params")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    command.add_option("--params", arguments_.parameter_file, "Parameters, as a JSON object")
        ->type_name("FILE");
    command.add_option("--now", arguments_.now, now)->type_name("TIME");
  }

  CLI::Option* add_certificate(CLI::App& command) {
    CLI::Option* certificate =
        command.add_option("--tls-cert", arguments_.certificate, "A certificate chain, as PEM")
            ->type_name("FILE");
    certificate->needs(command.add_option("--tls-key", arguments_.key, "Its private key, as PEM")
                           ->type_name("FILE")
                           ->needs(certificate));
    return certificate;
  }

  void add_run() {
    CLI::App& run = add(app, "run", "Run a pipeline and wait for it", run_command,
                        "  weir run Nightly\n"
                        "  weir run Nightly -p table=Orders -p days=3 --now 2030-01-31T02:00:00Z\n"
                        "  weir run Nightly --json > run.json");
    run.add_option("pipeline", arguments_.subject, "The pipeline's name")->required();
    add_parameters(run, "Where the clock starts");
    run.add_flag("--skip-waits", arguments_.skip_waits, "Pass Waits and retry intervals at once");
    add_command_switch(run);
  }

  void add_try() {
    CLI::App& rehearse =
        add(app, "try", "Run every pipeline in a sandbox, making up the data that it lacks",
            try_command, "  weir try\n  weir try Nightly -p table=Orders\n  weir try --save");
    rehearse.add_option("pipeline", arguments_.words, "Their names; default: all");
    add_parameters(rehearse, "Where the clock starts; default: noon today, in UTC");
    rehearse.add_option("--seed", arguments_.seed, "Another gives other made-up values");
    rehearse.add_option("--junit", arguments_.junit, "Write the results here, as JUnit XML")
        ->type_name("FILE");
    rehearse.add_flag("--save", arguments_.save,
                      "Keep what was made up, as a test case for each pipeline that passed");
    add_command_switch(rehearse);
  }

  void add_command_switch(CLI::App& command) {
    command.add_flag("--allow-commands", arguments_.allow_commands,
                     "Let the repository's notebooks, and its stand-ins' commands, run");
  }

  void add_init() {
    add(app, "init", "Write a weir.yaml for this factory; in an empty folder, make a small factory",
        init_command, "  weir init\n  weir -C path/to/factory init");
  }

  void add_validate() {
    CLI::App& validate = add(
        app, "validate", "Find errors and risks to data, and say which pipelines run here",
        validate_command, "  weir validate\n  weir validate --strict --format sarif > weir.sarif");
    validate.add_flag("--strict", arguments_.strict, "Fail on warnings too");
    validate.add_option("--format", arguments_.format, "Default: text")
        ->check(CLI::IsMember({"text", "json", "sarif"}));
  }

  void add_test() {
    CLI::App& test =
        add(app, "test", "Run the cases in tests/, each on data of its own", test_command,
            "  weir test\n  weir test tests/nightly.yaml --watch\n  weir test --junit results.xml "
            "--coverage");
    test.add_option("path", arguments_.words, "Files or folders; default: tests/ in the factory");
    test.add_option("--junit", arguments_.junit, "Write the results here, as JUnit XML")
        ->type_name("FILE");
    test.add_flag("--watch", arguments_.watch, "Run again whenever a file changes");
    test.add_flag("--coverage", arguments_.coverage,
                  "List the activities and branches that no case reaches");
    add_command_switch(test);
  }

  void add_debug() {
    CLI::App& debug =
        add(app, "debug", "Run a pipeline step by step; type help at its prompt", debug_command,
            "  weir debug Nightly\n  weir debug Nightly -b \"CopyTable if equals(item().name, "
            "'Orders')\" -b failure");
    debug.add_option("pipeline", arguments_.subject, "The pipeline's name")->required();
    add_breakpoints(debug, "; default: at the start");
    add_parameters(debug, "Where the clock starts");
    add_command_switch(debug);
  }

  void add_breakpoints(CLI::App& command, const std::string& more_help) {
    command
        .add_option("-b,--break", arguments_.words,
                    "Stop at ACTIVITY [if EXPRESSION], or at a 'failure'" + more_help)
        ->type_name("WHERE")
        ->allow_extra_args(false);
  }

  void add_replay() {
    CLI::App& replay = add(
        app, "replay", "Run today's definitions on a run exported from Azure, and say what differs",
        replay_command, "  weir replay last-night\n  weir replay last-night -b failure");
    replay.add_option("folder", arguments_.subject, "Holds the run's and its activity runs' JSON")
        ->required();
    add_breakpoints(replay, "");
    replay.add_flag("--save", arguments_.save, "Keep it as a test case");
    replay.add_flag("--without-children", arguments_.without_children,
                    "Take the recorded outcome of a child run that was not exported");
  }

  void add_graph() {
    CLI::App& graph =
        add(app, "graph", "Draw a pipeline", graph_command,
            "  weir graph Nightly\n  weir graph Nightly --format dot | dot -Tsvg > nightly.svg");
    graph.add_option("pipeline", arguments_.subject, "The pipeline's name")->required();
    graph.add_option("--format", arguments_.format, "Default: text")
        ->check(CLI::IsMember({"text", "mermaid", "dot"}));
  }

  void add_marks() {
    CLI::App& marks = add(app, "marks", "Show or reset how far Fabric's Copy jobs have read",
                          marks_command, "  weir marks\n  weir marks Orders --table Lines --reset");
    CLI::Option* job = marks.add_option("pipeline", arguments_.subject, "The job's name");
    marks.add_option("--table", arguments_.step, "Only this one")->type_name("NAME")->needs(job);
    marks.add_flag("--reset", arguments_.rebuild, "Have the next run copy every row")->needs(job);
  }

  void add_setup() {
    const std::string examples = "  weir setup spark\n  weir setup spark --pip pyyaml";
    CLI::App& setup = add(app, "setup", "Install what only some pipelines need", nullptr, examples);
    CLI::App& spark = add(setup, "spark", "Install Spark and Delta Lake, for notebooks",
                          setup_spark_command, examples);
    spark.add_option("--pip", arguments_.words, "Also install these Python packages")
        ->type_name("PACKAGE");
    spark.add_option("--channel", arguments_.from, "A mirror to use in place of conda-forge")
        ->type_name("URL");
  }

  void add_editor_help() {
    add(app, "schema", "Print a JSON Schema, for an editor to complete files by", schema_command,
        "  weir schema config > weir.schema.json")
        .add_option("kind", arguments_.subject, "Of which files")
        ->required()
        ->check(CLI::IsMember({"pipeline", "config", "test"}));
    add(app, "completion", "Print a script that has a shell complete weir's commands and names",
        completion_command, "  source <(weir completion bash)")
        .add_option("shell", arguments_.subject, "The shell")
        ->required()
        ->check(CLI::IsMember({"bash", "zsh", "fish"}));
  }

  void add_rerun() {
    CLI::App& rerun =
        add(app, "rerun",
            "Run again from where a run failed, with today's definitions and its parameters",
            rerun_command, "  weir rerun last\n  weir rerun 3f2a --from CopyOrders");
    rerun.add_option("run", arguments_.subject, "Its id, the start of its id, or 'last'")
        ->required();
    rerun
        .add_option("--from", arguments_.from,
                    "Run this activity again too, and all that follows it")
        ->type_name("ACTIVITY");
    rerun.add_option("--now", arguments_.now, "Where the clock starts")->type_name("TIME");
    add_command_switch(rerun);
  }

  void add_triggers() {
    const std::string next_example =
        "  weir triggers next Nightly --after 2030-03-09T00:00:00Z --count 3";
    CLI::App& triggers = add(app, "triggers", "List, start or stop triggers, or see when one fires",
                             nullptr, "  weir triggers list\n" + next_example);
    add(triggers, "list", "List triggers, with their state and their last and next firings",
        list_triggers_command, "  weir triggers list");
    CLI::App& next = add(triggers, "next", "Show when a trigger is due, started or not",
                         next_firings_command, next_example);
    next.add_option("--after", arguments_.after, "Default: now")->type_name("TIME");
    next.add_option("-n,--count", arguments_.limit, "This many times; default: 5")
        ->check(CLI::Range(1, 100'000));
    for (CLI::App* command :
         {&next,
          &add(triggers, "start", "Have weir serve fire a trigger, whatever its definition says",
               start_trigger_command, "  weir triggers start Nightly"),
          &add(triggers, "stop", "Have weir serve leave a trigger alone", stop_trigger_command,
               "  weir triggers stop Nightly")})
      command->add_option("trigger", arguments_.subject, "The trigger's name")->required();
  }

  void add_serve() {
    CLI::App& serve = add(
        app, "serve", "Fire triggers, and serve the monitor and ADF's management API",
        serve_command,
        "  weir serve\n  weir serve --start Hourly --backfill\n"
        "  weir serve --profile prod --listen 0.0.0.0:7171 --tls-cert cert.pem --tls-key key.pem");
    serve
        .add_option("--listen", arguments_.listen,
                    "Default: 127.0.0.1:7171; port 0 takes any that is free")
        ->type_name("HOST:PORT");
    serve.add_option("--start", arguments_.start, "Fire only the triggers so named")
        ->type_name("TRIGGER")
        ->allow_extra_args(false);
    serve.add_flag("--backfill", arguments_.backfill,
                   "Run the tumbling windows from before a trigger was first started");
    add_certificate(serve);
    serve.add_flag("--allow-http", arguments_.allow_http,
                   "Serve without TLS on an address that is not loopback");
    serve
        .add_option("--log-format", arguments_.log_format,
                    "Default: text on a terminal, and otherwise json")
        ->check(CLI::IsMember({"text", "json"}));
    serve
        .add_option("--log-file", arguments_.log_file,
                    "Append the log to this file too; it rotates")
        ->type_name("FILE");
    serve.add_option("--now", arguments_.now, "Where the clock starts")->type_name("TIME");
    add_command_switch(serve);
  }

  void add_ui() {
    CLI::App& ui = add(app, "ui", "Serve the monitor, and fire no trigger", ui_command,
                       "  weir ui\n  weir ui --profile prod --listen 127.0.0.1:8080");
    ui.add_option("--listen", arguments_.listen, "Default: 127.0.0.1:7171, or else any free port")
        ->type_name("HOST:PORT");
    ui.add_option("--now", arguments_.now, "Where the clock starts")->type_name("TIME");
    add_command_switch(ui);
  }

  void add_eval() {
    CLI::App& eval =
        add(app, "eval", "Evaluate one ADF string", eval_command,
            "  weir eval \"@toUpper('weir')\"\n"
            "  weir eval \"dt=@{utcNow('yyyyMMdd')}/@{pipeline().parameters.t}\" -p t=Orders");
    eval.add_option("text", arguments_.subject, "The string, as it would stand in a definition")
        ->required();
    add_parameters(eval, "Freeze the clock at this time");
    eval.add_option("--run", arguments_.run, "Read this run's parameters, variables and activities")
        ->type_name("ID");
  }

  void add_sql() {
    CLI::App& sql = add(
        app, "sql", "Run SQL on a linked service; with neither -c nor -f, at a prompt", sql_command,
        "  weir sql ls_sql -c \"SELECT TOP 5 * FROM dbo.Orders\"\n"
        "  weir sql ls_sql -f sql/new_rows.sql\n"
        "  weir sql ls_sql --listen 127.0.0.1:1433");
    sql.add_option("service", arguments_.subject, "The linked service's name")->required();
    CLI::Option* text = sql.add_option_function<std::string>(
        "-c,--command", [this](const std::string& given) { arguments_.sql = given; }, "The SQL");
    CLI::Option* file = sql.add_option("-f,--file", arguments_.sql_file, "A script")
                            ->type_name("FILE")
                            ->excludes(text);
    CLI::Option* listen = sql.add_option("--listen", arguments_.listen,
                                         "Serve the embedded database to SQL Server's clients")
                              ->type_name("HOST:PORT")
                              ->excludes(text)
                              ->excludes(file);
    add_certificate(sql)->needs(listen);
    sql.add_option("-v,--variable", arguments_.variables, "A value for sqlcmd's $(NAME)")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    sql.add_flag("--rebuild", arguments_.rebuild,
                 "Make the embedded database again from its init scripts");
    add_parameters(sql, "Where the clock starts");
  }

  void add_connections() {
    CLI::App& connections =
        add(app, "connections", "Try each binding of weir.yaml, and say what is wrong",
            connections_command,
            "  weir connections --profile prod\n  weir connections ls_sql -p database=shop");
    connections.add_option("service", arguments_.subject, "Only this linked service");
    add_parameters(connections, "Where the clock starts");
  }

  void add_peek() {
    CLI::App& peek = add(app, "peek",
                         "Show the columns and the first rows of a dataset, a file, a Delta table "
                         "or a step of a data flow",
                         peek_command,
                         "  weir peek ds_orders -p day=2030-01-31\n"
                         "  weir peek data/lake/sales/part.parquet -n 3\n"
                         "  weir peek data/lake/silver/orders --as-of 4\n"
                         "  weir peek df_orders --step Cleaned -p ReadOrders.day=2030-01-31");
    peek.add_option("source", arguments_.subject,
                    "A dataset, a data flow, a file, or a Delta table's folder")
        ->required();
    peek.add_option("--step", arguments_.step, "The step of a data flow, or STEP@BRANCH");
    peek.add_option_function<std::int64_t>(
            "--as-of", [this](std::int64_t version) { arguments_.as_of = version; },
            "This version of a Delta table")
        ->type_name("VERSION");
    peek.add_option("-n,--limit", arguments_.limit, "This many rows; default: 10")
        ->check(CLI::PositiveNumber);
    add_parameters(peek, "Where the clock starts");
  }

  void add_runs() {
    const std::string list_example = "  weir runs list --pipeline Nightly -n 5";
    const std::string show_example = "  weir runs show last\n  weir runs show 3f2a --json";
    const std::string cancel_example = "  weir runs cancel 3f2a";
    CLI::App& runs = add(app, "runs", "List, show or cancel runs", nullptr,
                         join({list_example, show_example, cancel_example}, "\n"));
    CLI::App& list = add(runs, "list", "List runs, newest first", list_runs_command, list_example);
    list.add_option("--pipeline", arguments_.pipeline, "Only this pipeline's")->type_name("NAME");
    list.add_option("-n,--limit", arguments_.limit,
                    "At most this many; default: 20, or all with --json")
        ->check(CLI::PositiveNumber);
    for (CLI::App* command :
         {&add(runs, "show", "Show a run and its activities", show_run_command, show_example),
          &add(runs, "cancel", "Cancel a run, and wait for it to end", cancel_run_command,
               cancel_example)}) {
      command->add_option("run", arguments_.subject, "Its id, the start of its id, or 'last'")
          ->required();
    }
  }

  Arguments& arguments_;
};

const CLI::App& deepest(const CLI::App& app) {
  return app.get_subcommands().empty() ? app : deepest(*app.get_subcommands()[0]);
}

// With the names of the commands that it is under, as in "runs list".
std::string full_name(const CLI::App& command) {
  const CLI::App* parent = command.get_parent();
  if (!parent || !parent->get_parent()) return command.get_name();
  return cat(full_name(*parent), " ", command.get_name());
}

std::string usage_hint(const CLI::App& app) {
  const CLI::App& command = deepest(app);
  std::vector<std::string> known;
  for (const CLI::App* inner : command.get_subcommands({})) known.push_back(inner->get_name());
  for (const CLI::Option* option : command.get_options()) known.push_back(option->get_name());
  const std::vector<std::string> left = command.remaining();
  const std::string near = left.empty() ? "" : did_you_mean(left[0], known);
  std::string path;
  for (const CLI::App* at = &command; at; at = at->get_parent())
    path = cat(at->get_name(), " ", path);
  return near.empty() ? cat("see ", path, "--help") : near;
}

}  // namespace

Continuations continuations(std::span<const std::string> words) {
  Arguments unused;
  Grammar grammar(unused);
  CLI::App* command = &grammar.app;
  const CLI::Option* awaiting = nullptr;
  bool has_subject = false;
  for (const std::string& word : words) {
    if (std::exchange(awaiting, nullptr)) continue;
    const CLI::Option* option =
        word.starts_with('-') ? command->get_option_no_throw(word) : nullptr;
    CLI::App* inner = command->get_subcommand_no_throw(word);
    if (option && option->get_items_expected_max() > 0) awaiting = option;
    has_subject = has_subject || (!inner && !word.starts_with('-'));
    if (inner) command = inner;
  }
  Continuations found;
  for (const CLI::App* inner : command->get_subcommands({}))
    found.words.push_back(inner->get_name());
  for (const CLI::Option* option : command->get_options()) {
    if (option->nonpositional())
      found.words.push_back(option->get_name());
    else if (!has_subject && !awaiting)
      found.value = cat(option->get_name(), " ", option->get_type_name());
  }
  return awaiting ? Continuations{{}, cat(awaiting->get_name(), " ", awaiting->get_type_name())}
                  : found;
}

std::string_view version() { return WEIR_VERSION; }

Arguments parse_arguments(std::span<const char* const> words) {
  // The completion scripts ask with a half-typed line, which would not parse.
  if (words.size() > 1 && std::string_view(words[1]) == "__complete")
    return {.command = complete_command, .words = {words.begin() + 2, words.end()}};
  Arguments arguments;
  Grammar grammar(arguments);
  try {
    grammar.app.require_subcommand(0, 1);
    grammar.app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::Success& request) {
    grammar.app.exit(request);
    return {};
  } catch (const CLI::ParseError& fault) {
    throw Error("Usage", fault.what(), usage_hint(grammar.app));
  }
  if (!arguments.command) throw Error("Usage", "A command is required.", usage_hint(grammar.app));

  arguments.command_name = full_name(deepest(grammar.app));
  return arguments;
}

}  // namespace weir::cli
