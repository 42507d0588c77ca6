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

Session::Session(const Path& file, std::string name, Clock clock, std::stop_token stop)
    : state_(std::make_unique<State>(file, std::move(name), clock, std::move(stop))) {}

Session::~Session() = default;

void Session::execute(std::string_view batch, std::vector<Parameter>& parameters,
                      Results& results) {
  state_->interpreter.run_batch(batch, parameters, results);
}

void Session::execute_script(const Script& script, Results& results) {
  const Override in_script(state_->context.runs_script, true);
  std::vector<Parameter> none;
  for (const std::string_view batch : split_batches(script.text)) {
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

void Session::call(std::string_view procedure, std::vector<Parameter>& parameters,
                   Results& results) {
  state_->interpreter.run_procedure(parse_name(procedure), parameters, results);
}

std::vector<ResultColumn> Session::columns_of(std::string_view name) {
  std::vector<ResultColumn> columns;
  if (const ObjectPointer object = state_->context.resolve(parse_name(name))) {
    for (const Column& column : object->columns) columns.push_back({column.name, column.type});
  }
  return columns;
}

std::unique_ptr<BulkLoad> Session::load(
    std::string_view table, const std::vector<ResultColumn>& columns,
    const std::optional<std::vector<std::string>>& upsert_keys) {
  return std::make_unique<StagedLoad>(state_->context, state_->interpreter, parse_name(table),
                                      columns, upsert_keys);
}

std::int64_t Session::open_transactions() const { return state_->context.transaction_count; }

bool Session::settle() {
  Context& context = state_->context;
  const bool open = std::exchange(context.transaction_count, 0) > 0;
  context.connection.undo("ROLLBACK");
  const Path log = std::filesystem::canonical(context.file).string() + "-wal";
  if (std::exchange(context.has_written, false) && std::filesystem::exists(log)) {
    File(log, O_RDONLY).sync();
    sync_folder(log.parent_path());
  }
  return open;
}

}  // namespace weir::tsql
