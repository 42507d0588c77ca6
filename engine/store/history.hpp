#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "core/sqlite.hpp"
#include "engine/records.hpp"

namespace weir::engine {

// Reads the run store, whichever process wrote it. Safe to share between threads.
// A run whose owner has died reads as Failed, or as Queued if a daemon will resume it, with its
// `interruption` set and a message that says so.
class History {
public:
  explicit History(Path state);
  static bool exists(const Path& state);

  // `reference` is an id, the start of exactly one, or "last" for the newest top-level run.
  RunRecord find(std::string_view reference);
  // Newest first. A negative limit, and an empty filter, take all.
  std::vector<RunRecord> list(std::int64_t limit, std::string_view pipeline = {});
  std::vector<RunRecord> children(const RunRecord& run);
  // The run, and the earlier ones of its group, newest first.
  std::vector<RunRecord> group_up_to(std::string_view run_id);
  RunRecord latest_in_group(const RunRecord& run);
  std::optional<RunRecord> started_under(std::string_view start_key);
  // In start order: all, or those with these ordinals.
  std::vector<ActivityRecord> activities(const RunRecord& run,
                                         const std::optional<Array>& ordinals = {});
  Origin origin(const RunRecord& run);
  // The `pipeline`, `trigger` and variables' `defaults` that it started with, with nothing masked.
  // Null if the key that they were sealed under is gone.
  Value began_with(const RunRecord& run);

  // Asks the run's owner to cancel it.
  void request_cancel(const std::string& run_id);
  std::vector<std::string> cancel_requests(const std::string& owner);
  // How many living runs of the same pipeline came before this one and have not ended.
  std::int64_t runs_ahead_of(const std::string& run_id);

private:
  std::vector<RunRecord> select(std::string_view clauses, std::string_view argument);
  void replay_variable_writes(RunRecord& run);

  Path state_;
  std::mutex mutex_;
  std::unique_ptr<sqlite::Connection> connection_;
};

}  // namespace weir::engine
