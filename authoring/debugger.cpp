#include "authoring/debugger.hpp"

#include <algorithm>

#include "core/json.hpp"

namespace weir::authoring {
namespace {

constexpr std::string_view help =
    R"(step (s)                 run this activity, and stop before the next
continue (c)             run to the next breakpoint
break (b) NAME [if EXPR] stop before that activity; "break failure" stops where one fails
break                    list the breakpoints
delete [NAME]            remove that breakpoint, or all
input (i)                this activity's settings, resolved
eval (p) EXPR            evaluate an expression; the @ may be left out
vars                     the variables and the parameters
set NAME VALUE           give a variable a value: JSON, text, or an @expression
sql SERVICE TEXT         run SQL on a linked service
skip                     count this activity as succeeded, with no output
standin JSON             the same, with this output
quit (q)                 cancel the run
)";

// The first word, or what is in quotes, and the rest.
std::pair<std::string, std::string> split_word(std::string_view line) {
  line = trim(line);
  const bool quoted = line.starts_with('"');
  const std::size_t end = std::min(line.find(quoted ? '"' : ' ', 1), line.size());
  return {std::string(quoted ? line.substr(1, end - 1) : line.substr(0, end)),
          std::string(trim(line.substr(std::min(end + 1, line.size()))))};
}

expressions::Template expression_of(const std::string& text) {
  return expressions::Template(
      Value(text.starts_with('@') || text.contains("@{") ? text : "@" + text));
}

// What the activity sees, with what is secure as the history would show it.
class MaskedScope final : public expressions::Scope {
public:
  explicit MaskedScope(const engine::Pause& pause) : pause_(pause) {}

  [[nodiscard]] Ticks now() const override { return pause_.scope.now(); }
  [[nodiscard]] Value pipeline() const override { return pause_.scope.pipeline(); }
  [[nodiscard]] Value trigger() const override { return pause_.scope.trigger(); }
  [[nodiscard]] Value item() const override { return pause_.scope.item(); }
  [[nodiscard]] Value variable(std::string_view name) const override {
    const Value real = pause_.scope.variable(name);
    return pause_.variables()[name] == Value(masked) ? masked : real;
  }
  [[nodiscard]] Value activity(std::string_view name) const override {
    Object result = pause_.scope.activity(name).object();
    if (is_secure(pause_.pipeline.body, name)) result.set("output", masked);
    return result;
  }

private:
  static bool is_secure(const pipelines::Block& block, std::string_view name) {
    return std::ranges::any_of(block.activities, [&](const pipelines::Activity& activity) {
      return (activity.secure_output && iequals(activity.name, name)) ||
             std::ranges::any_of(activity.blocks, [&](const pipelines::Block& inner) {
               return is_secure(inner, name);
             });
    });
  }

  const engine::Pause& pause_;
};

Value value_for(const engine::Pause& pause, const std::string& name, const std::string& text) {
  if (text.starts_with('@')) return expression_of(text).evaluate(pause.scope);
  if (pause.scope.variable(name).is_string() && !text.starts_with('"')) return text;
  return parse_loose_json(text);
}

std::string place_of(const engine::Pause& pause) {
  const engine::ActivityRecord& record = pause.record;
  return cat(pause.pipeline.name, "/", record.name, " (", record.type,
             record.iteration ? cat(", iteration ", *record.iteration) : "",
             record.attempt > 0 ? cat(", retry ", record.attempt) : "", ") at ",
             pause.activity.where.text());
}

}  // namespace

void Debugger::add_breakpoint(std::string_view text) {
  text = trim(text);
  const std::size_t split_at = text.find(" if ");
  Breakpoint added{std::string(text), replace_all(trim(text.substr(0, split_at)), "\"", "")};
  std::vector<std::string> known;
  for (const auto& [owner, pipeline] : program_.pipelines) {
    for (const std::string& name : pipeline.body.names())
      known.insert(known.end(), {name, cat(owner, "/", name)});
  }
  const bool is_activity = std::ranges::any_of(
      known, [&](const std::string& name) { return iequals(name, added.activity); });
  if (!is_activity && text != "failure")
    throw Error("ActivityNotFound", cat("No activity is named '", added.activity, "'."),
                suggest(added.activity, known));
  if (split_at != text.npos)
    added.condition = expression_of(std::string(trim(text.substr(split_at + 4))));
  if (text == "failure")
    stops_on_failure_ = true;
  else
    breakpoints_.push_back(std::move(added));
  is_stepping_ = false;
}

bool Debugger::stops_at(const engine::Pause& pause) {
  return is_stepping_ || std::ranges::any_of(breakpoints_, [&](const Breakpoint& breakpoint) {
           if (!iequals(breakpoint.activity, pause.activity.name) &&
               !iequals(breakpoint.activity, cat(pause.pipeline.name, "/", pause.activity.name)))
             return false;
           try {
             const Value holds =
                 breakpoint.condition ? breakpoint.condition->evaluate(pause.scope) : true;
             if (!holds.is_boolean()) throw Error("InvalidTemplate", "It is not true or false.");
             return holds.boolean();
           } catch (const Error& error) {
             console_.write(cat(
                 "The breakpoint's condition failed: ", pause.secrets.redact(error.message), "\n"));
             return true;
           }
         });
}

std::optional<Result<Value>> Debugger::before(const engine::Pause& pause) {
  const std::scoped_lock lock(mutex_);
  if (is_detached_ || !stops_at(pause)) return std::nullopt;
  return converse(pause, "Before " + place_of(pause));
}

std::optional<Value> Debugger::after_failure(const engine::Pause& pause, const Value& error) {
  const std::scoped_lock lock(mutex_);
  // A container's failure only repeats one inside it.
  if (is_detached_ || !(stops_on_failure_ || is_stepping_) ||
      error["errorCode"] == Value("ActionFailed"))
    return std::nullopt;
  return converse(pause, cat("Failed: ", place_of(pause), "\n  ",
                             pause.secrets.redact(error["message"].string())));
}

std::optional<Value> Debugger::converse(const engine::Pause& pause, const std::string& heading) {
  console_.write(heading + "\n");
  std::optional<Value> output;
  while (true) {
    const std::optional<std::string> line = console_.read();
    if (!line) {
      is_detached_ = true;
      return output;
    }
    try {
      if (!trim(*line).empty() && !trim(*line).starts_with('#') && obey(pause, *line, output))
        return output;
    } catch (...) {
      Error error = pause.secrets.redact(current_error());
      error.where = {};
      console_.write(cat("error: ", error.describe(), "\n"));
    }
  }
}

bool Debugger::obey(const engine::Pause& pause, const std::string& line,
                    std::optional<Value>& output) {
  const auto [command, rest] = split_word(line);
  const auto [word, after] = split_word(rest);
  if (is_one_of(command, "step s next n continue c")) {
    is_stepping_ = !is_one_of(command, "continue c");
    return true;
  }
  if (is_one_of(command, "skip standin stand-in")) {
    output = iequals(command, "skip") ? Object() : parse_loose_json(rest);
    is_stepping_ = true;
    return true;
  }
  if (is_one_of(command, "quit q")) {
    is_detached_ = true;
    console_.quit();
    return true;
  }
  if (is_one_of(command, "break b") && !rest.empty()) {
    add_breakpoint(rest);
  } else if (is_one_of(command, "break b")) {
    for (const Breakpoint& breakpoint : breakpoints_) console_.write(breakpoint.text + "\n");
    console_.write(stops_on_failure_      ? "failure\n"
                   : breakpoints_.empty() ? "There is no breakpoint.\n"
                                          : "");
  } else if (iequals(command, "delete")) {
    const auto removed = std::erase_if(breakpoints_, [&](const Breakpoint& breakpoint) {
      return rest.empty() || iequals(breakpoint.activity, replace_all(rest, "\"", ""));
    });
    if (rest.empty() || rest == "failure")
      stops_on_failure_ = false;
    else if (removed == 0)
      throw Error("Usage", cat("There is no breakpoint at '", rest, "'."));
  } else if (is_one_of(command, "input i")) {
    show(pause, pause.activity.secure_input ? masked : pause.input());
  } else if (is_one_of(command, "eval p print")) {
    show(pause, expression_of(rest).evaluate(MaskedScope(pause)));
  } else if (iequals(command, "vars")) {
    show(pause, Object{{"variables", pause.variables()},
                       {"parameters", pause.scope.pipeline()["parameters"]}});
  } else if (iequals(command, "set")) {
    pause.set_variable(word,
                       value_for(pause, word, after.starts_with("= ") ? after.substr(2) : after));
  } else if (iequals(command, "sql")) {
    console_.query(word, after, pause.secrets);
  } else if (is_one_of(command, "help h ?")) {
    console_.write(std::string(help));
  } else {
    throw Error("Usage", cat("There is no command '", command, "'."), "type help");
  }
  return false;
}

void Debugger::show(const engine::Pause& pause, const Value& value) const {
  const Value safe = pause.secrets.redact(value);
  console_.write((safe.is_string() ? safe.string() : to_indented_json(safe)) + "\n");
}

}  // namespace weir::authoring
