#include "tsql/session.hpp"

#include <fcntl.h>

#include "tsql/execution/bulk_load.hpp"
#include "tsql/execution/interpreter.hpp"
#include "tsql/scripts/build.hpp"
#include "tsql/syntax/parser.hpp"

namespace weir::tsql {

struct Session::State {
  State(const Path& file, std::string name, Clock clock, std::stop_token stop)
      : context(file, std::move(name), clock, std::move(stop)) {}

  Context context;
  Interpreter interpreter{context};
};

void Session::format(const Path& file) {
  sqlite::Connection connection(file);
  sqlite::Transaction transaction(connection);
  Catalog::create(connection, false);
  transaction.commit();
}

Session::Session(const Path& file, std::string name, Clock clock, std::stop_token stop,
                 Surroundings surroundings)
    : state_(std::make_unique<State>(file, std::move(name), clock, std::move(stop))) {
  state_->context.surroundings = std::move(surroundings);
  upgrade(state_->context);
}

Session::~Session() {
  Context& context = state_->context;
  if (!context.has_global_tables) return;
  try {
    set_stop({});
    context.connection.undo("ROLLBACK");
    context.database = &context.databases[0];
    context.begin(context.database);
    for (const ObjectPointer& table : context.catalog().all()) {
      if (table->option("SESSION") == context.session_id) drop_object(context, *table);
    }
    context.commit();
  } catch (const Error&) {
    context.connection.undo("ROLLBACK");  // They count as gone once this process has.
  }
}

void Session::defer_locks() { state_->context.defers_locks = true; }

void Session::set_stop(const std::stop_token& stop) {
  state_->context.stop = stop;
  state_->context.connection.set_stop(stop);
}

const std::string& Session::database_name() const { return state_->context.database->name; }

bool Session::answers_to(std::string_view database) const {
  return state_->context.database->answers_to(database);
}

void Session::execute(std::string_view batch, std::vector<Parameter>& parameters,
                      Results& results) {
  state_->interpreter.run_batch(batch, parameters, results);
}

void Session::execute_script(const Script& script, Results& results) {
  const Override in_script(state_->context.runs_script, true);
  std::vector<Parameter> none;
  for (const std::string_view batch : split_batches(script.text)) {
    const Override beside(state_->context.script_folder, script.folder_of(batch));
    try {
      execute(batch, none, results);
    } catch (Error& error) {
      script.place(error, batch);
      throw;
    }
  }
}

void Session::build(std::span<const Script> scripts, Results& results) {
  tsql::build(state_->context, state_->interpreter, scripts, results);
}

std::int64_t Session::call(std::string_view procedure, std::vector<Parameter>& parameters,
                           Results& results) {
  return state_->interpreter.run_procedure(parse_name(procedure), parameters, results);
}

std::vector<ResultColumn> Session::columns_of(std::string_view name) {
  std::vector<ResultColumn> columns;
  if (const ObjectPointer object = state_->context.resolve(parse_name(name))) {
    for (const Column& column : object->columns) columns.push_back({column.name, column.type});
  }
  return columns;
}

std::unique_ptr<BulkLoad> Session::load(std::string_view table,
                                        const std::vector<ResultColumn>& columns,
                                        const std::optional<std::vector<std::string>>& upsert_keys,
                                        LoadRules rules) {
  return std::make_unique<StagedLoad>(state_->context, state_->interpreter, parse_name(table),
                                      columns, upsert_keys, rules);
}

std::int64_t Session::open_transactions() const { return state_->context.transaction_count; }

bool Session::counts_rows() const { return !state_->context.settings.no_count; }

bool Session::settle() {
  Context& context = state_->context;
  const bool open = std::exchange(context.transaction_count, 0) > 0;
  context.connection.undo("ROLLBACK");
  sync();
  return open;
}

void Session::sync() {
  Context& context = state_->context;
  if (!context.has_written || context.connection.in_transaction()) return;
  for (const OpenDatabase& database : context.databases) {
    const Path log = std::filesystem::canonical(database.file).string() + "-wal";
    if (!std::filesystem::exists(log)) continue;
    File(log, O_RDONLY).sync();
    sync_folder(log.parent_path());
  }
  context.has_written = false;
}

}  // namespace weir::tsql
