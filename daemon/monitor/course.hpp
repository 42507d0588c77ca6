#pragma once

#include <unordered_map>

#include "daemon/monitor/views.hpp"

namespace weir::daemon {

// The pipeline as it was when the run began, with its secrets masked. It is not fit to run.
pipelines::Pipeline pipeline_of(const Ask& ask, const engine::RunRecord& run);

const pipelines::Activity* find_activity(const pipelines::Block& block, const std::string& path);

// What an activity that has not ended, or that waits for a retry, comes to. That follows its run.
engine::Status status_of_unended(const engine::RunRecord& run);

// What came of the parts of a run. Only activities are recorded, so it judges each list of them as
// the engine did: a failure that a later activity handled does not count.
class Course {
public:
  // One pass through a list of activities.
  struct Pass {
    engine::Status status = engine::Status::Succeeded;
    std::optional<Ticks> start;  // Nothing if it never began.
    std::optional<Ticks> end;
    const pipelines::Activity* failed = nullptr;  // The one that decided it.
  };

  // It knows only the activities whose paths start with `prefix`.
  Course(const Ask& ask, const engine::RunRecord& run, const std::string& prefix);

  // Those that have begun, in their order.
  [[nodiscard]] std::vector<Pass> iterations(const std::string& loop_path) const;
  // The innermost activity whose failure made the run fail.
  [[nodiscard]] std::optional<engine::FailedAttempt> cause() const;

private:
  [[nodiscard]] const engine::AttemptSummary* last_attempt(
      const std::string& level, const pipelines::Activity& activity) const;
  [[nodiscard]] Pass judge(const pipelines::Block& block, const std::string& level) const;
  [[nodiscard]] const pipelines::Activity* behind(const pipelines::Activity& failed,
                                                  const pipelines::Block& block,
                                                  const std::string& level) const;
  [[nodiscard]] std::optional<engine::FailedAttempt> cause_in(const pipelines::Block& block,
                                                              const std::string& level) const;

  pipelines::Pipeline pipeline_;
  engine::Status unended_;
  // The last at each path, with the start of the first.
  std::unordered_map<std::string, engine::AttemptSummary> attempts_;
};

}  // namespace weir::daemon
