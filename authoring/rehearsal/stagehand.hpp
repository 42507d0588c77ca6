#pragma once

#include <mutex>

#include "authoring/rehearsal/judge.hpp"
#include "authoring/rehearsal/pipeline_wishes.hpp"

namespace weir::authoring {

// Whether it is work that is done outside the factory, such as a notebook, and that weir cannot
// run.
bool is_outside_compute(std::string_view type);
// Whether it is such work, and is a notebook that the user has let run.
bool runs_as_notebook(std::string_view type, const pipelines::Config& config);

// Steps in before each activity of one take, to give it what it lacks, and after each failure, to
// have that judged.
class Stagehand final : public engine::Interceptor {
public:
  struct Setting {
    Sandbox& sandbox;
    const pipelines::Program& program;
    const FactoryWishes& wishes;
    const SchemaScripts& scripts;
    const Inventor& inventor;
    Ledger& ledger;
    const pipelines::Config& users_config;
  };

  explicit Stagehand(const Setting& setting)
      : on_(setting),
        supplier_(setting.sandbox, setting.scripts, setting.inventor, setting.ledger) {}

  std::optional<Result<Value>> before(const engine::Pause& pause) override;
  std::optional<Value> after_failure(const engine::Pause& pause, const Value& error) override;
  std::string secret(const std::string& name);

  Judge judge;
  std::function<void()> give_up;      // It is called when a loop does not end.
  std::optional<Error> endless_loop;  // And then this says which.

private:
  void watch_for_endless_loop(const Step& step, const engine::Pause& pause);
  std::optional<Value> prepare(const Step& step, const engine::Pause& pause, const Wish& output,
                               Supplied& supplied);
  [[nodiscard]] bool never_binds(const Step& step, const engine::Pause& pause,
                                 const Error& found) const;
  [[nodiscard]] bool has_wrong_script(const Step& step) const;
  Value stand_in(const engine::Pause& pause, Wish output);
  void make_secret(const std::string& name, Wish wish);

  Setting on_;
  Supplier supplier_;
  std::recursive_mutex mutex_;
  std::int64_t attempts_ = 0;
};

}  // namespace weir::authoring
