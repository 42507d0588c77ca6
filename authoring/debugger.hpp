#pragma once

#include <mutex>

#include "core/redactor.hpp"
#include "engine/interceptor.hpp"
#include "pipelines/program.hpp"

namespace weir::authoring {

// Holds a run at the activities that it is told to, and takes commands there. While it does, no
// other activity starts.
class Debugger final : public engine::Interceptor {
public:
  // All that it needs of a terminal.
  struct Console {
    std::function<std::optional<std::string>()> read;  // Nothing at the end of the input.
    std::function<void(const std::string&)> write;
    std::function<void(const std::string& service, const std::string& sql, const Redactor& secrets)>
        query;
    std::function<void()> quit;
  };

  Debugger(const pipelines::Program& program, Console console)
      : program_(program), console_(std::move(console)) {}

  // "ACTIVITY", "PIPELINE/ACTIVITY", either with " if EXPRESSION", or "failure". With none, it
  // stops before the first activity.
  void add_breakpoint(std::string_view text);

  std::optional<Result<Value>> before(const engine::Pause& pause) override;
  std::optional<Value> after_failure(const engine::Pause& pause, const Value& error) override;

private:
  struct Breakpoint {
    std::string text;
    std::string activity;
    std::optional<expressions::Template> condition;
  };

  bool stops_at(const engine::Pause& pause);
  std::optional<Value> converse(const engine::Pause& pause, const std::string& heading);
  // Whether the run is to go on.
  bool obey(const engine::Pause& pause, const std::string& line, std::optional<Value>& output);
  void show(const engine::Pause& pause, const Value& value) const;

  const pipelines::Program& program_;
  Console console_;
  std::mutex mutex_;
  std::vector<Breakpoint> breakpoints_;
  bool stops_on_failure_ = false;
  bool is_stepping_ = true;
  bool is_detached_ = false;
};

}  // namespace weir::authoring
