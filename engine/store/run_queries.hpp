#pragma once

#include "core/sqlite.hpp"
#include "engine/records.hpp"

namespace weir::engine {

// A run in brief, as its row has it. Only History knows whether an unended one is still alive.
struct RunSummary {
  std::int64_t sequence = 0;  // Grows with each run.
  std::string id;
  std::string pipeline;
  Status status = Status::InProgress;
  std::string message;
  Value invoked_by;
  std::optional<std::string> parent_id;
  Ticks start = 0;
  std::optional<Ticks> end;
  std::int64_t warning_count = 0;
  bool handled_failure = false;  // It succeeded, although one of its activities failed.
};

// Which runs to list. A run must meet every part that is set.
struct RunFilter {
  std::optional<std::string> id;
  std::optional<std::string> group_id;
  std::optional<std::string> pipeline;
  std::optional<std::string> trigger;
  // Those that ended with the status of this name, and all that have not ended.
  std::optional<std::string> possible_status;
  std::optional<Ticks> started_from;
  std::optional<Ticks> started_until;
  std::optional<std::int64_t> before_sequence;
  std::optional<std::int64_t> among_latest;  // This many runs.
  bool unended = false;
  bool failed = false;
  bool handled_failure = false;
  bool top_level = false;
  bool unawaited = false;  // No parent waits for it, and so none fails with it.
  // No rerun has followed it but one that was cancelled, and no later run has made up for its
  // window.
  bool not_rerun = false;
};

// A run whose end a daemon has yet to act on.
struct EndedRun {
  std::string id;
  std::string pipeline;
  Status status = Status::Succeeded;
  std::string message;
  std::optional<std::string> firing_id;
  std::string invoked_by;  // Its name.
  Interruption interruption = Interruption::None;
};

// Questions about many runs at once. History gives single runs in full.
class RunQueries {
public:
  explicit RunQueries(sqlite::Connection& store) : store_(store) {}

  // Calls `visit` with each run, newest first, for as long as it returns true.
  void scan(const RunFilter& filter, const std::function<bool(const RunSummary&)>& visit);
  // Of every pipeline that has a run.
  std::vector<std::string> pipeline_names();
  bool is_latest(const std::string& run_id);
  // A sequence number before which every rerun has ended.
  std::int64_t first_open_rerun();

  // Gives each ended run once, provided that the caller's transaction commits.
  std::vector<EndedRun> take_unreported();

private:
  sqlite::Connection& store_;
};

}  // namespace weir::engine
