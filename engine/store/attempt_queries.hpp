#pragma once

#include "core/sqlite.hpp"
#include "engine/records.hpp"

namespace weir::engine {

// An attempt at an activity, without its input and output, which may be large.
struct AttemptSummary {
  std::int64_t ordinal = 0;
  std::string path;
  std::string name;
  std::string type;
  Status status = Status::InProgress;
  Ticks start = 0;
  std::optional<Ticks> end;
  std::int64_t attempt = 0;
  std::optional<std::int64_t> iteration;
  bool stand_in = false;
  bool reused = false;            // A rerun took it over from an earlier run.
  std::optional<Ticks> retry_at;  // It failed, and the next attempt was then due.
  std::string message;            // Of its error.
};

struct FailedAttempt {
  std::string path;
  std::string name;
  std::string message;
};

// Questions about the attempts of one run. History gives attempts in full.
class AttemptQueries {
public:
  AttemptQueries(sqlite::Connection& store, std::string run_id)
      : store_(store), run_id_(std::move(run_id)) {}

  // Calls `visit` with each attempt whose path starts so, in start order.
  void scan(const std::string& path_prefix,
            const std::function<void(const AttemptSummary&)>& visit);
  Value output_of(std::int64_t ordinal);
  // Of the attempts at the activity in that place.
  Array ordinals_at(const std::string& path);
  // The earliest failures, without the containers that only echo one inside them.
  std::vector<FailedAttempt> root_failures(std::int64_t limit);

private:
  sqlite::Connection& store_;
  std::string run_id_;
};

}  // namespace weir::engine
