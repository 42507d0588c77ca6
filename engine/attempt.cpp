#include "engine/attempt.hpp"

#include <limits>
#include <map>

#include "core/credentials.hpp"
#include "core/json.hpp"
#include "engine/interceptor.hpp"
#include "engine/policy.hpp"

namespace weir::engine {
namespace {

// What an error message might quote of a secure input: its longer texts, and the literals in them.
void add_texts(const Value& value, Redactor& redactor) {
  if (value.string().size() >= 8) redactor.add(value.string());
  const std::vector<std::string> pieces = split(value.string(), "'");
  for (std::size_t i = 1; i < pieces.size(); i += 2) redactor.add(pieces[i]);
  for (const Value& item : value.array()) add_texts(item, redactor);
  for (const auto& [key, member] : value.object()) {
    if (!is_one_of(key, "type referenceName")) add_texts(member, redactor);
  }
}

// Finds a ForEach's items among those of the runs that it repeats. They are matched by value, since
// the list need not be what it was.
class EarlierItems {
public:
  EarlierItems(const Precedent& precedent, const std::string& setting) : precedent_(precedent) {
    for (const ActivityRecord* record : precedent.records) {
      Places& places = places_.emplace_back();
      if (!record) continue;
      for (const Value& item : record->input[setting].array())
        places.emplace(to_json(item), std::ssize(places));
    }
  }

  Frame::Earlier match(const Value& item) {
    Frame::Earlier pass{.stands = precedent_.stands};
    const std::string text = places_.empty() ? "" : to_json(item);
    for (Places& places : places_) {
      const ActivityRecord* record = precedent_.records[pass.paths.size()];
      auto& path = pass.paths.emplace_back();
      const auto found = places.lower_bound(text);
      if (found != places.end() && found->first == text)
        path = iteration_path(record->path, places.extract(found).mapped());
    }
    return pass;
  }

private:
  using Places = std::multimap<std::string, std::int64_t>;

  const Precedent& precedent_;
  std::vector<Places> places_;
};

class Attempt final : public Context {
public:
  Attempt(Frame& frame, const pipelines::Activity& activity, const ActivityType& type,
          ActivityRecord record, Precedent precedent)
      : frame_(frame),
        run_(*frame.owner()),
        runtime_(run_.runtime()),
        activity_(activity),
        type_(type),
        record_(std::move(record)),
        precedent_(std::move(precedent)),
        secrets_(&run_.secrets()),
        on_cancel_(frame.stop(), stop_) {}

  // A fault in an expression would only recur, so it allows no retry.
  Task<Ending> perform() {
    if (precedent_.stands && activity_.blocks.empty()) co_return take_over(*precedent_.earlier);
    Policy policy;
    Ending ending;
    bool prepared = false;
    try {
      std::optional<Result<Value>> substitute;
      if (runtime_.interceptor) substitute = co_await consult_interceptor();
      prepare(policy, substitute.has_value() || (cue_ && cue_->outcome));
      prepared = true;
      if (precedent_.own && type_.external && !is_repeatable()) {
        throw Error("Interrupted",
                    "Interrupted: the process ended while this activity ran, so it may or may not "
                    "have taken effect.",
                    "check what it writes to, and then rerun; with a retry policy it is tried "
                    "again by itself");
      }
      publish();
      // Results before this one were queued earlier, so they are durable too.
      if (type_.external || runtime_.journal.is_behind())
        co_await runtime_.durable_when_room(stop());
      if (stop_.stop_requested()) throw interrupted();
      if (policy.timeout > 0 && !cue_) start_timer(policy.timeout);
      if (substitute && !*substitute) throw Error(substitute->error());
      if (substitute) {
        ending.output = **substitute;
      } else if (cue_ && cue_->outcome) {
        ending = co_await act_out(*cue_->outcome, cue_->end);
      } else {
        ending.output = co_await type_.run(*this);
      }
    } catch (const Timeout& timeout) {
      ending = failure(Status::TimedOut, timeout);
    } catch (...) {
      const Error error = current_error();
      if (!prepared || error.code == "InvalidTemplate" || error.code == "Unsupported")
        policy.retries = 0;
      if (error.is_in_doubt && !is_repeatable()) policy.retries = 0;
      ending = frame_.stop().stop_requested() ? failure(Status::Cancelled, interrupted())
               : stop_.stop_requested()
                   ? failure(Status::TimedOut, Timeout(cat("The activity timed out after ",
                                                           format_timespan(policy.timeout), ".")))
                   : failure(Status::Failed, error);
    }
    stop_.request_stop();  // Ends the timer.
    if (is_failure(ending.status) && runtime_.interceptor) {
      std::optional<Value> output;
      co_await runtime_.executor.blocking(
          [&] { output = runtime_.interceptor->after_failure(pause(), ending.error); });
      if (output) ending = {Status::Succeeded, *output};
      record_.stand_in = record_.stand_in || output;
    }
    if (runtime_.skips_retry_intervals) policy.retry_interval = 0;
    if (is_failure(ending.status) && record_.attempt < policy.retries) {
      Object decided{{"retryAt", now() + policy.retry_interval}};
      if (const Value& cells = record_.checkpoint["cells"]; cells.is_array())
        decided.add("cells", cells);
      record_.checkpoint = std::move(decided);
    }
    finish(ending);
    co_return ending;
  }

  [[nodiscard]] const pipelines::Program& program() const override { return *run_.program(); }
  [[nodiscard]] const std::string& pipeline_name() const override { return run_.pipeline().name; }
  [[nodiscard]] const pipelines::Activity& activity() const override { return activity_; }
  [[nodiscard]] const std::string& activity_run_id() const override { return record_.id; }
  [[nodiscard]] const Properties& settings() const override { return settings_; }
  [[nodiscard]] const expressions::Scope& scope() const override { return frame_; }
  [[nodiscard]] std::stop_token stop() const override { return stop_.get_token(); }
  [[nodiscard]] Ticks now() const override { return frame_.now(); }

  [[nodiscard]] Value evaluate(std::string_view setting,
                               const std::optional<Value>& item) const override {
    const expressions::Template* source = activity_.setting(setting);
    if (!source) settings_.reject(setting, "given");
    const Frame& scope = inner_ ? *inner_ : frame_;
    return item ? source->evaluate(expressions::ItemScope(scope, *item)) : source->evaluate(scope);
  }

  Redactor& secrets() override { return secrets_; }

  void warn(const Diagnostic& given) override {
    Diagnostic warning = given;
    warning.activity = activity_.name;
    warning.message = cat("'", activity_.name, "': ", secrets_.redact(given.message));

    // What one attempt says twice has happened once.
    const std::scoped_lock lock(warnings_mutex_);
    if (said_.insert(std::hash<std::string>()(warning.message)).second)
      run_.warn(std::move(warning));
  }
  void report(const Progress& progress) override {
    runtime_.observer.on_progress(record_, progress);
  }
  void set_output(Value output) override { partial_output_ = std::move(output); }
  void set_return_value(Value value) override {
    hidden_.set("returns", value);
    run_.set_return_value(std::move(value));
  }
  [[nodiscard]] const Value& last_checkpoint() const override { return record_.checkpoint; }

  void checkpoint(Value decision) override {
    record_.checkpoint = secrets_.redact(decision);
    runtime_.journal.update(record_);
  }

  void write_variable(std::string_view name, const Value& value, bool append) override {
    const bool secure = activity_.secure_input || activity_.secure_output;
    record_.variable_write = run_.variables().write(name, value, append, secure);
    VariableWrite& shown = *record_.variable_write;
    shown.value = secrets_.redact(shown.value);
    if (shown.secure || shown.value != value)
      hidden_.set("write", Object{{"value", value}, {"append", append}, {"secure", secure}});
  }

  Task<> sleep(Ticks span) override { return runtime_.executor.sleep(span, stop()); }

  Task<> blocking(std::function<void()> work) override {
    return runtime_.executor.blocking([this, work = std::move(work)] {
      if (stop_.stop_requested()) throw interrupted();
      work();
    });
  }

  Task<BlockResult> run_block(std::string label, std::optional<std::int64_t> iteration) override {
    if (stop_.stop_requested()) throw interrupted();
    const pipelines::Block* block = activity_.block(label);
    if (!block) co_return std::nullopt;
    inner_ =
        std::make_unique<Frame>(frame_, record_, iteration, std::nullopt, earlier_pass(iteration));
    co_return co_await inner_->run(*block);
  }

  Task<BlockResult> run_block_for_each(std::string label, std::string setting,
                                       std::size_t at_once) override {
    const Value items = settings_[setting];
    EarlierItems earlier_items(precedent_, setting);
    const pipelines::Block* block = activity_.block(label);
    const std::size_t count = block ? items.array().size() : 0;
    TaskGroup<Iteration> running(runtime_.executor);
    Iteration earliest{count};
    bool cut_short = false;
    for (std::size_t next = 0; running.size() > 0 || (next < count && !cut_short);) {
      if (next < count && !cut_short && running.size() < at_once) {
        running.start(
            iterate(*block, next, items.array()[next], earlier_items.match(items.array()[next])));
        ++next;
        continue;
      }
      Iteration ended = co_await running.next();
      cut_short = cut_short || ended.cut_short;
      if (ended.failure && ended.index < earliest.index) earliest = std::move(ended);
    }
    if (cut_short) throw interrupted();
    co_return earliest.failure;
  }

  Task<ChildRun> run_child(std::string pipeline, Object arguments, bool wait) override {
    const Run::Parent parent{frame_.owner(), record_, activity_.secure_input, wait};
    Start start{run_.program(), std::move(pipeline), std::move(arguments), child_key(record_)};
    std::shared_ptr<Run> child;
    if (auto begun = precedent_.own ? runtime_.history.started_under(*start.key) : std::nullopt) {
      if (!wait) co_return ChildRun{begun->id};
      if (begun->end)
        co_return ChildRun{begun->id, begun->status, begun->message,
                           Past(runtime_.history, runtime_.vault, secrets_, *begun).return_value()};
      child = std::make_shared<Run>(runtime_, run_.program(), std::move(*begun), &parent);
    } else {
      start.rerun = earlier_child();
      child = std::make_shared<Run>(runtime_, start, &parent);
    }
    child->enrol();
    if (!wait && co_await child->enter_queue()) {
      Run::detach(child);
      co_return ChildRun{child->id()};
    }
    const StopLink cancel_child(stop(), child->stop());
    ChildRun ended = co_await Run::execute(child);
    secrets_.adopt(child->secrets(), Array{ended.message, ended.return_value});
    co_return ended;
  }

private:
  Task<std::optional<Result<Value>>> consult_interceptor() {
    Interceptor& interceptor = *runtime_.interceptor;
    std::optional<Result<Value>> substitute;
    co_await blocking([&] {
      substitute = interceptor.before(pause());
      cue_ = interceptor.cue(pause());
    });

    while (cue_) {
      co_await sleep(cue_->start - now());
      record_.start = now();
      if (!cue_->asks_again) break;
      co_await blocking([&] { cue_ = interceptor.cue(pause()); });
    }
    co_return substitute;
  }

  Task<Ending> act_out(Cue::Outcome outcome, Ticks end) {
    co_await sleep(end - now());
    if (outcome.status == Status::Cancelled) std::stop_source(run_.stop()).request_stop();
    co_return Ending{outcome.status, std::move(outcome.output), std::move(outcome.error)};
  }

  bool is_repeatable() { return type_.is_repeatable && type_.is_repeatable(*this); }

  struct Iteration {
    std::size_t index = 0;
    BlockResult failure;
    bool cut_short = false;
  };

  Task<Iteration> iterate(const pipelines::Block& block, std::size_t index, Value item,
                          Frame::Earlier earlier) {
    Iteration iteration{index};
    try {
      if (stop_.stop_requested()) throw interrupted();
      Frame frame(frame_, record_, static_cast<std::int64_t>(index), std::move(item),
                  std::move(earlier));
      iteration.failure = co_await frame.run(block);
    } catch (...) {
      iteration.cut_short = true;
    }
    co_return iteration;
  }

  [[nodiscard]] Frame::Earlier earlier_pass(std::optional<std::int64_t> iteration) const {
    Frame::Earlier pass{.stands = precedent_.stands};
    for (const ActivityRecord* record : precedent_.records) {
      pass.paths.push_back(record ? std::optional(iteration_path(record->path, iteration))
                                  : std::nullopt);
    }
    return pass;
  }

  // With other arguments, nothing that an earlier child did can stand for this one. But one that
  // was told another ID of its parent's run, and has since been made to succeed, has done the work.
  [[nodiscard]] std::optional<Start::Rerun> earlier_child() const {
    for (const ActivityRecord* record : precedent_.records) {
      const auto child = record ? runtime_.history.started_under(child_key(*record)) : std::nullopt;
      if (!child) continue;
      const bool differs_by_id = replace_all(to_json(record->input), record->run_id,
                                             record_.run_id) == to_json(settings_.value());
      if (record->input == settings_.value() ||
          (differs_by_id && runtime_.history.latest_in_group(*child).status == Status::Succeeded))
        return Start::Rerun{child->id};
    }
    return std::nullopt;
  }

  [[nodiscard]] Pause pause() const {
    return {run_.pipeline(),
            activity_,
            record_,
            frame_,
            secrets_,
            [this] { return resolve_input(); },
            [this] { return run_.variables().shown(); },
            [this](std::string_view name, const Value& value) {
              run_.variables().write(name, value, false, false);
            },
            cause_ ? &*cause_ : nullptr};
  }

  [[nodiscard]] Value resolve_input() const {
    Object input;
    for (const auto& [key, source] : activity_.settings) {
      if (!iequals(key, type_.deferred)) input.add(key, source.evaluate(frame_));
    }
    return input;
  }

  void prepare(Policy& policy, bool is_substituted) {
    record_.stand_in = type_.stand_in || is_substituted;
    if (activity_.secure_input) record_.input = masked;
    if (type_.external || type_.stand_in)
      policy = read_policy(Properties(activity_.policy.evaluate(frame_), "policy"));
    // What was decided once is not decided again: variables and the clock have moved on.
    if (precedent_.own) return use_input(precedent_.own->input);
    if (cue_ && !cue_->input.is_null()) return use_input(cue_->input);
    if (precedent_.stands) {
      record_.checkpoint = Object{{"earlier", precedent_.earlier->checkpoint}};
      return use_input(precedent_.earlier->input);
    }
    try {
      use_input(resolve_input());
    } catch (const Error&) {
      if (!is_substituted) throw;
    }
  }

  void use_input(const Value& input) {
    settings_ = Properties(input);
    if (type_.find_secrets) type_.find_secrets(*this);
    record_.input = show("input", input, activity_.secure_input);
  }

  Ending take_over(const ActivityRecord& earlier) {
    Ending ending{earlier.status, earlier.output, earlier.error};
    use_input(earlier.input);
    record_.stand_in = earlier.stand_in;
    Object inherited{{"reusedFrom", earlier.run_id}};
    if (const Value& written = earlier.checkpoint["written"]; written.is_array())
      inherited.add("written", written);
    record_.checkpoint = std::move(inherited);
    try {
      if (const auto& write = earlier.variable_write)
        write_variable(write->name, write->value, write->append);
      for (const auto& past : run_.earlier()) {
        if (past->sets_return_value(earlier)) set_return_value(past->return_value());
      }
    } catch (const Error& error) {
      ending = failure(Status::Failed, error);
    }
    finish(ending);
    return ending;
  }

  // The value as the history may show it. If that is not the value, the value is kept aside.
  Value show(const char* key, const Value& value, bool secure) {
    Value shown = secure ? Value(masked) : secrets_.redact(value);
    if (shown != value) hidden_.set(key, value);
    return shown;
  }

  void publish() {
    if (!hidden_.empty()) record_.sealed = runtime_.vault.seal(hidden_);
    frame_.publish(record_);
  }

  void start_timer(Ticks timeout) {
    runtime_.executor.after(timeout, stop(), [source = stop_](bool elapsed) {
      if (elapsed) source.request_stop();
    });
  }

  [[nodiscard]] Ending failure(Status status, const Error& cause) {
    Error error = cause.at({activity_.where.file, activity_.where.line});
    if (activity_.secure_input || activity_.secure_output) {
      error = without_samples(error);
      if (error.code != "InvalidTemplate") error.excerpt.clear();
    }
    if (activity_.secure_input) {
      Redactor input;
      add_texts(settings_.value(), input);
      error = input.redact(error);
    }
    cause_ = error;

    // The message is ADF's, for pipelines to log; what weir adds for people goes in the details.
    std::vector<std::string> details = {"at " + error.where.text()};
    if (!error.excerpt.empty()) details.push_back(error.excerpt);
    if (!error.hint.empty()) details.push_back("hint: " + error.hint);
    return {status, partial_output_,
            describe_error(error.code, error.message, activity_.name, join(details, "\n"))};
  }

  void finish(Ending& ending) {
    if (inner_) frame_.adopt_endings(*inner_);
    record_.status = ending.status;
    record_.end = ending.end = now();
    ending.id = record_.id;
    ending.start = record_.start;
    run_.secrets().adopt(secrets_, ending.output);
    run_.secrets().adopt(secrets_, ending.error);
    if (activity_.secure_output) learn_credentials(ending.output, run_.secrets());
    for (const std::string_view token : oauth_tokens_in(ending.output)) run_.secrets().add(token);
    record_.output = show("output", ending.output, activity_.secure_output);
    record_.error = show("error", ending.error, false);
    publish();
  }

  Frame& frame_;
  Run& run_;
  Runtime& runtime_;
  const pipelines::Activity& activity_;
  const ActivityType& type_;
  ActivityRecord record_;
  Precedent precedent_;
  Redactor secrets_;
  Object hidden_;
  std::stop_source stop_;
  StopLink on_cancel_;
  Properties settings_;
  Value partial_output_;
  std::optional<Error> cause_;
  std::optional<Cue> cue_;
  std::mutex warnings_mutex_;
  std::set<std::size_t> said_;  // The hashes of its warnings.
  std::unique_ptr<Frame> inner_;
};

// Counts an external activity as in flight. While the engine drains, it never lets one begin.
Task<> begin_effect(Runtime& runtime) {
  std::unique_lock lock(runtime.mutex);
  const bool held = runtime.holding;
  if (!held) ++runtime.effects;
  lock.unlock();
  if (held) co_await std::suspend_always();
}

void end_effect(Runtime& runtime) {
  const std::scoped_lock lock(runtime.mutex);
  if (--runtime.effects == 0) runtime.idle.notify_all();
}

}  // namespace

Task<Ending> run_activity(Frame& frame, const pipelines::Activity& activity, ActivityRecord record,
                          Precedent precedent) {
  Run& run = *frame.owner();
  Runtime& runtime = run.runtime();
  const ActivityType type = runtime.resolve(run.pipeline(), activity);
  for (std::int64_t number = record.attempt + 1;; ++number) {
    const bool had_ended = record.end.has_value();
    Ending ending{record.status, record.output, record.error,
                  record.id,     record.start,  record.end.value_or(record.start)};
    Value retry_at = record.checkpoint["retryAt"];
    if (!had_ended) {
      if (type.external) co_await begin_effect(runtime);
      Attempt attempt(frame, activity, type, std::move(record), precedent);
      ending = co_await attempt.perform();
      retry_at = attempt.last_checkpoint()["retryAt"];
      if (type.external) end_effect(runtime);
    }
    try {
      if (type.external && !had_ended) co_await runtime.durable_when_room(frame.stop());
      if (!retry_at.is_null())
        co_await runtime.executor.sleep(retry_at.integer() - frame.now(), frame.stop());
    } catch (...) {
      // A store that has failed lets no later effect start, and is reported as the run ends.
      if (frame.stop().stop_requested()) ending.status = Status::Cancelled;
      co_return ending;
    }
    if (retry_at.is_null()) {
      if (is_failure(ending.status) && !had_ended) run.note_failure(activity.name, ending.error);
      co_return ending;
    }
    precedent.own = nullptr;
    record = frame.new_record(activity);
    record.attempt = number;
  }
}

}  // namespace weir::engine
