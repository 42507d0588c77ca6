#pragma once

#include "core/text.hpp"
#include "engine/store/history.hpp"
#include "expressions/scope.hpp"

namespace weir::engine {

// What expressions would see at the end of a recorded run, or of one of its iterations. Secure
// values read as masked, and an activity that ran several times gives its last result.
class RecordedScope final : public expressions::Scope {
public:
  // An iteration of a loop, or the inside of another container.
  struct Within {
    std::string path;
    Value first_variables;  // As the run began. Its record has only their last values.
  };

  // `pipeline` has what the record lacks, such as the global parameters.
  RecordedScope(History& history, const RunRecord& run, Object pipeline, std::optional<Ticks> now,
                const Within& within = {});

  [[nodiscard]] Ticks now() const override { return now_; }
  [[nodiscard]] Value pipeline() const override { return pipeline_; }
  [[nodiscard]] Value trigger() const override {
    return trigger_.is_null() ? Scope::trigger() : trigger_;
  }
  [[nodiscard]] Value variable(std::string_view name) const override;
  [[nodiscard]] Value activity(std::string_view name) const override;

  [[nodiscard]] Value item() const override { return item_ ? *item_ : Scope::item(); }

private:
  Ticks now_;
  Value pipeline_;
  Value trigger_;
  Value variables_;
  std::optional<Value> item_;
  NameMap<Value> activities_;
};

}  // namespace weir::engine
