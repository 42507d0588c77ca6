#include "notebooks/run.hpp"

#include <fcntl.h>

#include <array>
#include <thread>

#include "core/json.hpp"
#include "core/process.hpp"
#include "notebooks/databases.hpp"
#include "notebooks/lake.hpp"
#include "notebooks/requests.hpp"
#include "notebooks/switchboard.hpp"
#include "notebooks/transcript.hpp"
#include "pipelines/fabric/variables.hpp"
#include "spark/application.hpp"
#include "spark/client.hpp"
#include "spark/installation.hpp"
#include "spark/settings.hpp"

namespace weir::notebooks {
namespace {

constexpr int deepest = 16;
constexpr std::size_t most_kept_bytes = 1 << 20;

Value describe(const Notebook& notebook) {
  static constexpr std::array kinds = {"python", "sql", "shell", "files", "run", "configure"};
  Array cells;
  for (const Cell& cell : notebook.cells) {
    cells.emplace_back(Object{{"kind", kinds.at(static_cast<std::size_t>(cell.kind))},
                              {"text", cell.text},
                              {"number", cell.number},
                              {"line", cell.line},
                              {"title", cell.title},
                              {"holds_parameters", cell.holds_parameters},
                              {"target", cell.target},
                              {"arguments", cell.arguments}});
  }
  return Object{{"name", notebook.name}, {"file", notebook.file.string()}, {"cells", cells}};
}

// Databricks names a secret by a scope and a key. weir.yaml may have both, or the key alone.
std::string reveal(const datasets::Connections& connections, const Value& request) {
  const std::string scoped = cat(request["scope"].string(), "/", request["key"].string());
  const bool has_scope = connections.config().secrets.contains(scoped);
  return connections.reveal({.vault_name = has_scope ? scoped : request["key"].string()});
}

Path place_among(const pipelines::fabric::Items& items, const Notebook& notebook) {
  return notebook.file.lexically_relative(std::filesystem::weakly_canonical(items.root()));
}

// The name of the linked service that is its default lakehouse. Empty if it has none.
std::string lakehouse_of(const Notebook& notebook, const Call& call,
                         const pipelines::fabric::Items& items) {
  Value chosen = notebook.lakehouse;
  for (const Cell& cell : notebook.cells) {
    if (!cell.lakehouse.is_null()) chosen = cell.lakehouse;
  }
  const auto text_of = [&](const Value& setting) {
    if (!setting["variableName"].is_null())
      throw unsupported("a default lakehouse that a variable library chooses");
    const Value* passed = call.parameters.find(setting["parameterName"].string());
    return to_text(passed ? *passed : setting.is_object() ? setting["defaultValue"] : setting);
  };

  const std::string id = text_of(chosen["id"]);
  std::string name = text_of(chosen["name"]);
  if (const auto* item = items.resolve("Lakehouse", id, name, place_among(items, notebook)))
    return item->name;
  if (!name.empty()) return name;
  return id.empty() ? call.lakehouse : lower(id);
}

Value library_named(const datasets::Connections& connections, const std::string& name,
                    const Notebook& asker) {
  const pipelines::fabric::Items& items = connections.factory()->items();
  const auto* item = items.resolve("VariableLibrary", name, name, place_among(items, asker));
  if (!item) throw Error("DefinitionNotFound", cat("No variable library is named '", name, "'."));
  return pipelines::fabric::library_values(items, *item, connections.config());
}

Call with_published_properties(Call call, const pipelines::Config& config) {
  const Path file =
      config.folder / "sparkConfiguration" / Path(call.configuration + ".json").filename();
  if (!std::filesystem::exists(file)) return call;

  const Value published = parse_json(read_text_file(file));
  for (const auto& [key, value] : published["properties"]["configs"].object()) {
    if (!call.conf.find(key)) call.conf.add(key, value);
  }
  return call;
}

}  // namespace

// One notebook's process, from its start to its end.
class Runner::Session {
public:
  Session(Runner& runner, const Call& call, Notebook notebook, int depth)
      : runner_(runner), call_(call), notebook_(std::move(notebook)), depth_(depth) {}

  // A deadline of 0 is none.
  Outcome run(const std::stop_token& stop, Ticks deadline = 0) {
    try {
      perform(stop, deadline);
    } catch (...) {
      runner_.keep(transcript_.cells(runner_.secrets_));
      throw;
    }
    runner_.keep(transcript_.cells(runner_.secrets_));
    return *outcome_;
  }

private:
  // Its parts end in the reverse order: the process, then its jobs, then what it was served by.
  void perform(const std::stop_token& stop, Ticks deadline) {
    Databases databases(runner_.connections_, runner_.reporter_);
    const Switchboard switchboard(scratch_.path(), [&](const Value& request, const auto& own_stop) {
      return answer(request, databases, own_stop);
    });
    std::optional<spark::Client> client;
    if (notebook_.has_spark) {
      client.emplace(runner_.connections_, spark::Work::Notebook, notebook_.name, stop);
      gateway_ = client->ask("open", {{"switchboard", switchboard.address()},
                                      {"platform", platform()},
                                      {"lakehouse", lakehouse_}});
    } else {
      spark::write_carried_files(scratch_.path() / "scripts");
    }
    const Path scripts = client ? client->scripts() : scratch_.path() / "scripts";

    // The process reads this pipe only to learn that weir has gone.
    const File lifeline = spark::make_pipe(scratch_.path() / "lifeline");
    const spark::Installation installation;
    std::vector<std::string> command = {"env"};
    command.append_range(installation.environment());
    command.append_range(std::array<std::string, 5>{installation.python(), "-u", "-P",
                                                    scripts / "notebooks/weir_notebooks",
                                                    switchboard.address()});
    const Process python(command, scratch_.path(), File(scratch_.path() / "lifeline", O_RDONLY),
                         transcript_.file(), transcript_.file());

    while (!python.status()) {
      sleep_thread(10 * ticks_per_millisecond, stop);
      if (deadline != 0 && monotonic_now() > deadline)
        throw Error("NotebookTimedOut", cat("The notebook '", notebook_.name, "' timed out."));
    }
    python.kill();  // Whatever it left running.

    if (client && (!outcome_ || !outcome_->error.is_null())) client->check_alive();
    if (!outcome_) throw lost(*python.status());
  }

  [[nodiscard]] Error lost(int status) const {
    const Value cell = transcript_.current();
    const std::string place =
        cell.is_null() ? cat("'", notebook_.name, "'")
                       : cat("'", cell["notebook"].string(), "', cell ", cell["cell"].integer());
    const std::string cause = runner_.secrets_.redact(spark::last_words(log_));
    return {"NotebookProcessLost",
            cat("In ", place, ": Python ", spark::describe_status(status),
                cause.empty() ? "." : ". Its last words: ", abbreviate(cause, 500))};
  }

  Value answer(const Value& request, Databases& databases, const std::stop_token& stop) {
    const std::string& verb = request["do"].string();
    const datasets::Connections& connections = runner_.connections_;
    if (verb == "begin") return briefing();
    if (verb == "secret") return reveal(connections, request);
    if (verb == "secrets") return Array(std::from_range, keys_of(connections.config().secrets));
    if (verb == "account")
      return configured_service(connections, request["service"].string()).properties.text("url");
    if (verb == "library") return library_named(connections, request["name"].string(), notebook_);
    if (verb == "http") return forward_request(connections, request, stop);
    if (verb == "open") return describe(runner_.library_.open(named(request), caller_of(request)));
    if (verb == "run") return run_child(request, stop);
    if (verb == "database")
      return databases.reach(request["server"].string(), request["database"].string());

    if (verb == "cell") transcript_.begin(request["about"].object());
    if (verb == "tunnel") check_tunnel(connections, request["address"].string());
    if (verb == "end") outcome_ = {request["exit_value"], request["error"]};
    return {};
  }

  [[nodiscard]] const char* platform() const {
    static constexpr std::array names = {"databricks", "synapse", "fabric"};
    return names.at(static_cast<std::size_t>(call_.name.platform));
  }

  [[nodiscard]] Value briefing() const {
    Object about = runner_.about_;
    about.add("notebook", notebook_.display_name);
    return Object{
        {"notebook", describe(notebook_)},
        {"path", call_.name.path},
        {"platform", platform()},
        {"lakehouse", lakehouse_},
        {"lake_file", (spark::notebook_folder(runner_.connections_) / "lake.json").string()},
        {"is_script", call_.name.is_script},
        {"parameters", call_.parameters},
        {"arguments", Array(call_.arguments.begin(), call_.arguments.end())},
        {"conf", call_.conf},
        {"environment", call_.environment},
        {"repository", runner_.connections_.config().repository.string()},
        {"about", about},
        {"gateway", gateway_}};
  }

  [[nodiscard]] Name named(const Value& request) const {
    return {call_.name.platform, request["path"].string()};
  }
  static Path caller_of(const Value& request) { return request["caller"].string(); }

  Value run_child(const Value& request, const std::stop_token& stop) {
    if (depth_ >= deepest)
      throw Error("NotebookTooDeep", cat("Notebooks run one another ", deepest, " deep."));

    Call call{named(request), request["parameters"].object(), {}, call_.conf, call_.environment};
    call.lakehouse = lakehouse_;
    const std::int64_t seconds =
        std::clamp<std::int64_t>(request["seconds"].integer(), 0, INT32_MAX);
    Session child(runner_, call, runner_.library_.check(call.name, caller_of(request)), depth_ + 1);
    const Outcome outcome =
        child.run(stop, seconds == 0 ? 0 : monotonic_now() + (seconds * ticks_per_second));
    return Object{{"exit_value", outcome.exit_value}, {"error", outcome.error}};
  }

  Runner& runner_;
  const Call& call_;
  Notebook notebook_;
  int depth_;
  std::string lakehouse_ = lakehouse_of(notebook_, call_, runner_.connections_.factory()->items());
  ScratchFolder scratch_{runner_.connections_.state() / "scratch"};
  Path log_ = scratch_.path() / "output";
  Transcript transcript_{log_};
  Value gateway_;
  std::optional<Outcome> outcome_;
};

Runner::Runner(datasets::Connections& connections, const Redactor& secrets, Reporter reporter,
               Object about)
    : connections_(connections),
      secrets_(secrets),
      reporter_(std::move(reporter)),
      about_(std::move(about)),
      library_(connections.config(), connections.factory()->items()) {}

Outcome Runner::run(const Call& call, const std::stop_token& stop) {
  Notebook notebook = library_.check(call.name);
  if (!connections_.config().allows_commands) {
    throw Error("Unsupported",
                cat("'", notebook.name, "' is the repository's own code, so it runs only with ",
                    "--allow-commands."),
                spark::Installation().is_complete()
                    ? "pass that flag if you trust this repository"
                    : "run weir setup spark once, and pass that flag if you trust this repository")
        .needing(Need::Setting);
  }

  spark::Installation().require("A notebook");
  publish_lake(connections_, library_);
  const Call whole = with_published_properties(call, connections_.config());
  return Session(*this, whole, std::move(notebook), 0).run(stop);
}

// The latest cells say most about a failure, so it is the earliest that go.
void Runner::keep(const Array& cells) {
  const std::scoped_lock lock(mutex_);
  for (const Value& cell : cells) {
    kept_bytes_ += cell["output"].string().size();
    cells_.push_back(cell);
  }
  for (auto cell = cells_.begin(); kept_bytes_ > most_kept_bytes && cell != cells_.end(); ++cell) {
    constexpr std::string_view note = "[Left out, to keep the history small.]\n";
    if ((*cell)["output"].string().size() <= note.size()) continue;
    kept_bytes_ -= (*cell)["output"].string().size() - note.size();
    Object shortened = cell->object();
    shortened.set("output", note);
    *cell = std::move(shortened);
  }
}

Array Runner::cells() const {
  const std::scoped_lock lock(mutex_);
  return cells_;
}

}  // namespace weir::notebooks
