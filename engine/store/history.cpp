#include "engine/store/history.hpp"

#include "core/json.hpp"
#include "core/text.hpp"
#include "core/vault.hpp"
#include "engine/store/columns.hpp"
#include "engine/store/orphans.hpp"
#include "engine/store/schema.hpp"

namespace weir::engine {
namespace {

// For a run that has not ended, and whose process is gone.
void mark_interrupted(RunRecord& run, bool is_served) {
  if (is_served) {
    run.interruption = Interruption::AwaitsDaemon;
    run.status = Status::Queued;
    run.message = "Interrupted: it goes on when weir serve starts again.";
  } else {
    run.interruption = Interruption::Final;
    run.status = Status::Failed;
    run.message = abandoned_message;
  }
}

}  // namespace

History::History(Path state) : state_(std::move(state)), connection_(open_run_store(state_)) {}

bool History::exists(const Path& state) { return std::filesystem::exists(run_store_file(state)); }

std::vector<RunRecord> History::select(std::string_view clauses, std::string_view argument) {
  const std::scoped_lock lock(mutex_);
  // Owners are looked at first: one that ends its run and exits in between is then no casualty.
  NameMap<bool> dead;
  sqlite::Statement owners(*connection_, "SELECT DISTINCT owner FROM runs WHERE ended IS NULL");
  while (owners.step()) dead[owners.text(0)] = !is_locked(owner_lock_file(state_, owners.text(0)));

  sqlite::Statement query(*connection_, cat(R"(
      SELECT id, group_id, pipeline, status, message, parameters, invoked_by, parent_id, started,
             ended, variables, warnings, owner, served, cancel_requested FROM runs )",
                                            clauses));
  query.with(argument);

  std::vector<RunRecord> runs;
  while (query.step()) {
    Columns row(query);
    RunRecord run{row.text(),    row.text(),
                  row.text(),    parse_status(row.text()),
                  row.text(),    row.json(),
                  row.json(),    row.optional_text(),
                  row.integer(), row.optional_integer(),
                  row.json()};
    for (const Value& warning : row.json().array()) run.warnings.push_back(warning.string());
    const bool is_owner_dead = dead[row.text()];
    const bool is_served = row.flag();
    const bool is_cancel_requested = row.flag();

    if (run.end) {
      run.interruption = stored_interruption(run.message);
    } else {
      if (is_owner_dead) mark_interrupted(run, is_served);
      if (is_cancel_requested && run.status != Status::Failed) run.status = Status::Canceling;
    }

    // Only a run that reaches its own end saves its variables.
    if (!run.end || run.interruption == Interruption::Final) replay_variable_writes(run);
    runs.push_back(std::move(run));
  }
  return runs;
}

void History::replay_variable_writes(RunRecord& run) {
  NameMap<Value> values(run.variables.object().begin(), run.variables.object().end());
  sqlite::Statement query(*connection_, R"(
      SELECT variable_write FROM activity_runs
      WHERE run_id = ? AND variable_order IS NOT NULL ORDER BY variable_order)");
  for (query.with(run.id); query.step();) {
    const Value write = Columns(query).json();
    Value& variable = values[write["name"].string()];
    if (write["append"].boolean()) {
      variable.append(write["value"]);
    } else {
      variable = write["value"];
    }
  }

  Object variables;
  for (const auto& member : run.variables.object())
    variables.add(member.first, values[member.first]);
  run.variables = std::move(variables);
}

RunRecord History::find(std::string_view reference) {
  const bool last = reference == "last";
  std::vector<RunRecord> runs =
      select(last ? "WHERE parent_id IS NULL AND ?1 NOTNULL ORDER BY sequence DESC LIMIT 1"
                  : "WHERE ?1 <> '' AND id >= ?1 AND id < ?1 || '~' LIMIT 2",
             lower(reference));

  if (runs.size() > 1) {
    throw Error("AmbiguousRun", cat("Several run ids start with '", reference, "'."),
                "give more of the id");
  }
  if (runs.empty()) {
    throw Error(
        "RunNotFound",
        last ? "Nothing has run here yet." : cat("No run id starts with '", reference, "'."),
        "see weir runs list");
  }
  return std::move(runs[0]);
}

std::vector<RunRecord> History::list(std::int64_t limit, std::string_view pipeline) {
  return select(
      cat("WHERE ?1 = '' OR pipeline = ?1 COLLATE NOCASE ORDER BY sequence DESC LIMIT ", limit),
      pipeline);
}

std::vector<RunRecord> History::children(const RunRecord& run) {
  return select("WHERE start_key > ?1 AND start_key < ?1 || '~' ORDER BY sequence", run.id);
}

std::vector<RunRecord> History::group_up_to(std::string_view run_id) {
  return select(R"(
      WHERE group_id = (SELECT group_id FROM runs WHERE id = ?1)
        AND sequence <= (SELECT sequence FROM runs WHERE id = ?1) ORDER BY sequence DESC)",
                run_id);
}

RunRecord History::latest_in_group(const RunRecord& run) {
  const std::vector<RunRecord> runs =
      select("WHERE group_id = ?1 ORDER BY sequence DESC LIMIT 1", run.group_id);
  return runs.empty() ? run : runs[0];
}

std::optional<RunRecord> History::started_under(std::string_view start_key) {
  std::vector<RunRecord> runs = select("WHERE start_key = ?1", start_key);
  return runs.empty() ? std::nullopt : std::optional(std::move(runs[0]));
}

Origin History::origin(const RunRecord& run) {
  const std::scoped_lock lock(mutex_);
  sqlite::Statement query(*connection_, R"(
      SELECT hash, sources, definitions.sealed, start_key, awaited, served, firing_id, runs.sealed
      FROM runs JOIN definitions ON hash = definitions WHERE id = ?)");
  if (!query.with(run.id).step())
    throw Error("RunNotFound", cat("The run ", run.id, " is no longer in the history."));
  Columns row(query);
  return {std::make_shared<Origin::Definitions>(
              Origin::Definitions{row.text(), row.text(), row.text()}),
          row.optional_text(),
          row.flag(),
          row.flag(),
          row.optional_text(),
          row.text()};
}

Value History::began_with(const RunRecord& run) {
  const std::string sealed = origin(run).sealed;
  try {
    return Vault(run_key_file(state_)).open(sealed);
  } catch (const Error&) {
    return {};
  }
}

std::vector<ActivityRecord> History::activities(const RunRecord& run,
                                                const std::optional<Array>& ordinals) {
  const std::scoped_lock lock(mutex_);
  sqlite::Statement query(
      *connection_,
      cat(R"(
      SELECT ordinal, id, path, name, type, status, input, output, error, started, ended, attempt,
             iteration, parent_id, stand_in, checkpoint, sealed, variable_order, variable_write
      FROM activity_runs WHERE run_id = ?)",
          ordinals ? " AND ordinal IN (SELECT value FROM json_each(?))" : "", " ORDER BY ordinal"));
  query.with(run.id);
  if (ordinals) query.bind(2, to_json(*ordinals));

  std::vector<ActivityRecord> records;
  while (query.step()) {
    Columns row(query);
    ActivityRecord record{run.id,
                          row.integer(),
                          row.text(),
                          row.text(),
                          row.text(),
                          row.text(),
                          parse_status(row.text()),
                          row.json(),
                          row.json(),
                          row.json(),
                          row.integer(),
                          row.optional_integer(),
                          row.integer(),
                          row.optional_integer(),
                          row.optional_text(),
                          row.flag(),
                          row.json()};
    record.sealed = row.text();
    if (const auto order = row.optional_integer()) {
      const Value write = row.json();
      record.variable_write = {*order, write["name"].string(), write["value"],
                               write["append"].boolean()};
    }

    const bool has_run_ended = run.status > Status::Canceling;
    if (!record.end && has_run_ended) {
      record.status = run.status == Status::Cancelled ? Status::Cancelled : Status::Failed;
      record.error = describe_error("Interrupted", abandoned_message, record.name);
    }
    records.push_back(std::move(record));
  }
  return records;
}

void History::request_cancel(const std::string& run_id) {
  const std::scoped_lock lock(mutex_);
  sqlite::Statement(*connection_, "UPDATE runs SET cancel_requested = 1 WHERE id = ?")
      .with(run_id)
      .run();
}

std::vector<std::string> History::cancel_requests(const std::string& owner) {
  const std::scoped_lock lock(mutex_);
  sqlite::Statement query(
      *connection_, "SELECT id FROM runs WHERE ended IS NULL AND cancel_requested AND owner = ?");
  std::vector<std::string> ids;
  for (query.with(owner); query.step();) ids.push_back(query.text(0));
  return ids;
}

std::int64_t History::runs_ahead_of(const std::string& run_id) {
  const std::scoped_lock lock(mutex_);
  sqlite::Statement query(*connection_, R"(
      SELECT other.owner, count(*) FROM runs mine JOIN runs other
        ON other.pipeline = mine.pipeline AND other.sequence < mine.sequence AND other.ended IS NULL
      WHERE mine.id = ? GROUP BY other.owner)");
  std::int64_t ahead = 0;
  for (query.with(run_id); query.step();) {
    if (is_locked(owner_lock_file(state_, query.text(0)))) ahead += query.integer(1);
  }
  return ahead;
}

}  // namespace weir::engine
