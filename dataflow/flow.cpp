#include "dataflow/flow.hpp"

#include <algorithm>

#include "core/json.hpp"
#include "dataflow/run/audits.hpp"
#include "dataflow/run/delivery.hpp"
#include "dataflow/run/delta_table.hpp"
#include "dataflow/run/environment.hpp"
#include "dataflow/run/places.hpp"
#include "dataflow/run/sources.hpp"
#include "dataflow/spark/spark.hpp"

namespace weir::dataflow {
namespace {

class RunEnvironment final : public SessionEnvironment {
public:
  RunEnvironment(const Request& request, Session& shared)
      : SessionEnvironment(request.program, shared), call_(request.call), caller_(request.caller) {}

  [[nodiscard]] bool sees_data() const override { return true; }

  Scanned scan(const Terminal& source) override {
    Opened opened = open_source(session, source, bind_source(binder_, source, call_));
    rows_read[source.name] = opened.rows;
    finishes.push_back(std::move(opened.finish));
    return std::move(opened.scanned);
  }

  [[nodiscard]] datasets::Endpoint place_of(const Sink& sink) const {
    return at_sink(sink, [&] { return bind_sink(binder_, sink, call_); });
  }

  [[nodiscard]] std::optional<datasets::Endpoint> rejects_of(const Sink& sink) const {
    if (!sink.rejects) return std::nullopt;
    return at_sink(sink, [&] { return bind_sink(binder_, *sink.rejects, {}); });
  }

  [[nodiscard]] BoundStep bind(const Terminal& step, bool is_sink) const {
    const auto place =
        is_sink ? bind_sink(binder_, step, call_) : bind_source(binder_, step, call_);
    return {step.name, is_sink, place, step.options};
  }

  std::unique_ptr<Compiler> compiler() {
    Surroundings caller{
        .evaluate = [this](const Expr& constant) { return engine().evaluate(constant); },
        .warn = [this](Notice notice, const std::string& message) { warn(notice, message); },
        .now = session.now};
    return std::make_unique<Compiler>(*this, program.data_flow(call_.flow),
                                      Compiler::bind_arguments(call_.parameters, caller),
                                      session.now, audits);
  }

  NameMap<std::int64_t> rows_read;
  std::vector<std::function<void()>> finishes;

private:
  const Invocation& call_;
  const expressions::Scope* caller_;
  datasets::ProgramResolver resolver_{program, session.now, session.transfer.reporter, caller_};
  datasets::Binder binder_{resolver_, session.transfer.connections, session.transfer.reporter};
};

Preview first_rows(Session& session, const Stream& stream, std::int64_t count) {
  Preview preview;
  for (const Column& column : stream.columns) {
    const bool is_repeated = std::ranges::count(stream.columns, column.name, &Column::name) > 1;
    preview.columns.emplace_back(is_repeated ? cat(column.stream, "@", column.name) : column.name,
                                 column.value.type.text());
  }
  if (stream.columns.empty()) return preview;
  for (const Array& values : session.engine->rows(
           cat(session.select(stream, values_of(stream), true), " LIMIT ", count))) {
    Object row;
    for (const Value& value : values) row.add(preview.columns[row.size()].first, value);
    preview.rows.emplace_back(std::move(row));
  }
  return preview;
}

// A cache is read where it is looked up, so there is only its output to give.
class CacheWriter final : public SinkWriter {
public:
  CacheWriter(Session& session, const Sink& sink, bool first_row_only, Object& outputs) {
    constexpr std::size_t most_bytes = 2 << 20;
    sink.accept("format keys output");
    count_ = session.engine->count(cat("(", session.select(sink.stream, {number(1)}, false), ")"));
    if (!sink.options.flag("output")) return;
    // A few rows are tried first, since all of them might not fit in memory.
    Value rows;
    for (const std::int64_t limit : {std::int64_t{first_row_only ? 1 : 1000}, std::int64_t{32'000},
                                     std::int64_t{most_bytes / 2}}) {
      rows = first_rows(session, sink.stream, limit).rows;
      if (to_json(rows).size() > most_bytes)
        throw Error("DataFlowOutputTooLarge", "Its output is larger than the 2 MB that ADF allows.",
                    "write the rows to a file or a table");
      if (first_row_only || limit >= count_) break;
    }
    outputs.add(sink.name, Object{{"value", rows}, {"count", rows.array().size()}});
  }

  [[nodiscard]] std::int64_t rows() const override { return count_; }

private:
  std::int64_t count_;
};

Usage usage_of(const std::vector<Sink>& sinks) {
  std::vector<const Stream*> streams;
  for (const Sink& sink : sinks) streams.push_back(&sink.stream);
  return Usage(streams);
}

Object run_once(const Request& request, Session& session) {
  RunEnvironment environment(request, session);
  const std::vector<Sink> sinks = environment.compiler()->sinks();
  if (sinks.empty()) invalid("The data flow has no sink.");
  run_audits(session, environment.audits, environment.suspicions, usage_of(sinks));

  Object outputs;
  Delivery delivery(session);
  for (const Sink& sink : sinks) {
    if (sink.is_cache()) {
      delivery.add_cache(sink, [&] {
        return std::make_unique<CacheWriter>(session, sink, request.first_row_only, outputs);
      });
    } else {
      delivery.add(sink, environment.place_of(sink), environment.rejects_of(sink));
    }
  }
  delivery.deliver();

  Object metrics;
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    const auto [rows, duration] = delivery.outcome_of(i);
    if (rows == 0) continue;
    Object sources;
    for (const std::string& name : sinks[i].stream.sources)
      sources.add(name, Object{{"rowsRead", environment.rows_read.at(name)}});
    metrics.add(sinks[i].name, Object{{"rowsWritten", rows},
                                      {"sinkProcessingTime", duration / ticks_per_millisecond},
                                      {"sources", sources}});
  }
  for (const auto& finish : environment.finishes) finish();
  Object status{{"engine", "embedded"}, {"metrics", metrics}};
  if (session.cluster) session.cluster->describe(status);
  if (!outputs.empty()) status.add("output", outputs);
  return status;
}

}  // namespace

bool Invocation::gives(const std::string& parameter) const {
  const bool is_unknown = parameters.string().contains(unknown_text);
  return is_unknown || !Compiler::argument_text(parameters[parameter]).empty();
}

Object run(const Request& request, copy::Transfer& transfer) {
  for (int attempt = 1;; ++attempt) {
    Session session(transfer, request.now, request.application, request.checkpoint_key);
    try {
      return run_once(request, session);
    } catch (const Error& error) {
      // Rows that came from an older version of a table would undo the other writer's change.
      if (error.code != stale_delta_read || !session.can_start_again ||
          !session.changed_delta_tables.empty() || attempt == most_delta_attempts)
        throw;
    }
    pause_after_conflict(attempt, transfer.stop);
  }
}

std::vector<BoundStep> bind_steps(const Request& request, copy::Transfer& transfer) {
  Session session(transfer, request.now);
  RunEnvironment environment(request, session);
  const std::unique_ptr<Compiler> compiler = environment.compiler();

  std::vector<BoundStep> bound;
  const Script script = parse_script(request.program.data_flow(request.call.flow).script());
  for (const Step& step : script.steps) {
    if (!step.call.is_call("source sink")) continue;
    const Terminal terminal = compiler->terminal(step);
    if (terminal.options.text("store") != "cache")
      bound.push_back(environment.bind(terminal, step.call.is_call("sink")));
  }
  return bound;
}

Preview preview(const Request& request, const std::string& step, std::int64_t rows,
                copy::Transfer& transfer) {
  Session session(transfer, request.now);
  RunEnvironment environment(request, session);
  const Stream stream = environment.compiler()->stream(step);
  for (Audit& audit : environment.audits) audit.is_fatal = false;
  run_audits(session, environment.audits, environment.suspicions, Usage({&stream}));
  return first_rows(environment.session, stream, rows);
}

Preview preview_delta(const datasets::Endpoint& table, std::optional<std::int64_t> version,
                      std::int64_t rows, copy::Transfer& transfer) {
  Session session(transfer, 0);
  const Opened opened = open_delta_table(session, table, {.version = version}, false);
  return first_rows(session, opened.scanned.stream, rows);
}

}  // namespace weir::dataflow
