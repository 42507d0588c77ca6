#include "dataflow/flow.hpp"

#include <algorithm>

#include "connectors/copy/check.hpp"
#include "core/json.hpp"
#include "dataflow/run/audits.hpp"
#include "dataflow/run/delivery.hpp"
#include "dataflow/run/sources.hpp"
#include "dataflow/spark/cluster.hpp"
#include "dataflow/spark/driver.hpp"

namespace weir::dataflow {
namespace {

class FlowEnvironment final : public Environment {
public:
  FlowEnvironment(const pipelines::Program& program, std::optional<Properties> reference,
                  Session& shared)
      : session(shared), program_(program), reference_(std::move(reference)) {}

  Scanned scan(const Terminal& source) override {
    if (only_checks) {
      check_place(source, false);
      return {scan_files({}, {})};
    }
    Opened opened = open_source(session, source, place_of(source, false));
    rows_read[source.name] = opened.rows;
    finishes.push_back(std::move(opened.finish));
    return std::move(opened.scanned);
  }

  const pipelines::DataFlow& flowlet(const std::string& name) override {
    return program_.data_flow(name);
  }
  [[nodiscard]] bool sees_data() const override { return !only_checks; }
  Engine& engine() override { return *session.engine; }
  void warn(const std::string& message) override { session.transfer.reporter.warn(message); }
  void suspect(Suspicion suspicion) override { suspicions.push_back(std::move(suspicion)); }

  Place place_of(const Terminal& terminal, bool is_sink) {
    Place place = locate(program_, terminal, *reference_, session);
    check_options(terminal, place, is_sink);
    return place;
  }

  // Gives the place, if that can be known before a run.
  std::optional<Place> check_place(const Terminal& terminal, bool is_sink) {
    if (!reference_) return std::nullopt;
    try {
      Place place = place_of(terminal, is_sink);
      const connectors::Connections& connections = session.transfer.connections;
      check_endpoint(connections, place.endpoint,
                     is_sink ? connectors::Use::Write : connectors::Use::Read);
      if (place.format == "table" && terminal.options.has("query"))
        check_sql(connections, place.endpoint.dataset.service, terminal.options.text("query"));
      return place;
    } catch (const Error& error) {
      // Any other fault may come only of a parameter whose value is not known yet.
      if (is_one_of(error.code, "Unsupported DefinitionNotFound InvalidConfiguration")) throw;
      return std::nullopt;
    }
  }

  std::unique_ptr<Compiler> compiler() {
    Surroundings caller{
        .evaluate = [this](const Expr& constant) { return engine().evaluate(constant); },
        .warn = [this](const std::string& message) { warn(message); },
        .now = session.now};
    return std::make_unique<Compiler>(
        *this, program_.data_flow(reference_->required_text("referenceName")),
        Compiler::bind_arguments((*reference_)["parameters"], caller), session.now, audits);
  }

  Session& session;
  bool only_checks = false;  // Then its sources are taken to be empty.
  std::vector<Audit> audits;
  std::vector<Suspicion> suspicions;
  NameMap<std::int64_t> rows_read;
  std::vector<std::function<void()>> finishes;

private:
  const pipelines::Program& program_;
  std::optional<Properties> reference_;
};

std::vector<Expr> values_of(const Stream& stream) {
  std::vector<Expr> values;
  for (const Column& column : stream.columns) values.push_back(column.value);
  return values;
}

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

template <class Work>
auto at_sink(const Sink& sink, Work work) {
  try {
    return work();
  } catch (...) {
    throw at_step(current_error(), "sink", sink.name);
  }
}

Usage usage_of(const std::vector<Sink>& sinks) {
  std::vector<const Stream*> streams;
  for (const Sink& sink : sinks) streams.push_back(&sink.stream);
  return Usage(streams);
}

// Whether every row that its alterRow marks goes on to the sink.
bool gets_all_marked_rows(const Sink& sink) {
  for (const Node* node = sink.stream.node.get(); node->kind == Node::Kind::Extend;
       node = node->inputs[0].get()) {
    if (std::ranges::contains(node->outputs, sink.stream.mark, &Output::column)) return true;
  }
  return false;
}

using Losses = std::vector<std::pair<Loss, Cause>>;

Losses certain_losses(const std::vector<Sink>& sinks,
                      const std::vector<std::optional<Place>>& places) {
  Losses losses;
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    if (!places[i]) continue;
    const Sink& sink = sinks[i];
    const bool starts_empty = places[i]->format == "delta" && empties_delta_table(sink);
    if (is_one_of(places[i]->format, "table delta") && !starts_empty &&
        gets_all_marked_rows(sink)) {
      for (const Mark mark : sink.stream.ruled) {
        if (!sink.allows(mark) && !sink.taken_by_others.contains(mark))
          losses.emplace_back(Loss::MarkIgnored, mark_ignored(sink, mark, "the rows that are"));
      }
    }
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (!places[earlier] || places[earlier]->format != places[i]->format) continue;
      if (auto cause = find_overwrite(sinks[earlier], *places[earlier], sink, *places[i]))
        losses.emplace_back(Loss::SinkOverwritten, std::move(*cause));
    }
  }
  return losses;
}

Object run_once(const Request& request, Session& session) {
  FlowEnvironment environment(request.program, request.reference, session);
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
      delivery.add(sink, at_sink(sink, [&] { return environment.place_of(sink, true); }));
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

Object run(const Request& request, connectors::Transfer& transfer) {
  for (int attempt = 1;; ++attempt) {
    Session session(transfer, request.now, request.application);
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

Preview preview(const Request& request, const std::string& step, std::int64_t rows,
                connectors::Transfer& transfer) {
  Session session(transfer, request.now);
  FlowEnvironment environment(request.program, request.reference, session);
  const Stream stream = environment.compiler()->stream(step);
  for (Audit& audit : environment.audits) audit.is_fatal = false;
  run_audits(session, environment.audits, environment.suspicions, Usage({&stream}));
  return first_rows(environment.session, stream, rows);
}

Preview preview_delta(const connectors::Dataset& table, const Properties& options,
                      std::int64_t rows, connectors::Transfer& transfer) {
  Session session(transfer, 0);
  return first_rows(
      session, open_delta_source(session, {.options = options}, {{table}}).scanned.stream, rows);
}

Preview preview_delta(const Path& folder, const Properties& options, std::int64_t rows,
                      connectors::Transfer& transfer) {
  const Path whole = std::filesystem::canonical(folder);
  const connectors::Dataset table{
      "",
      "Delta",
      Properties(Object{{"location", Object{{"folderPath", whole.filename().string()}}}}),
      {.folder = whole.parent_path()}};
  return preview_delta(table, options, rows, transfer);
}

Checker::Checker(connectors::Connections& connections) : transfer_{connections, {}, Reporter()} {}

Checker::~Checker() = default;

Losses Checker::check(const pipelines::Program& program, const pipelines::DataFlow& flow,
                      const std::optional<Properties>& reference, bool on_spark) {
  if (on_spark) check_spark_settings(transfer_.connections.config());
  if (!session_) session_ = std::make_unique<Session>(transfer_, unix_epoch);
  Session& session = *session_;
  FlowEnvironment environment(program, reference, session);
  environment.only_checks = true;

  const std::vector<Sink> sinks =
      Compiler(environment, flow, std::nullopt, session.now, environment.audits).sinks();
  if (sinks.empty() && reference) invalid("The data flow has no sink.");
  std::vector<std::optional<Place>> places;
  for (const Sink& sink : sinks) {
    std::vector<Expr> values = values_of(sink.stream);
    values.push_back(sink.stream.mark.value_or(number(0)));
    at_sink(sink, [&] {
      places.push_back(sink.is_cache() ? std::nullopt : environment.check_place(sink, true));
      if (on_spark) {
        to_sql(spark_dialect(), sink.stream.node, values);
      } else {
        session.local->check(session.select(sink.stream, values, true));
      }
    });
  }
  return certain_losses(sinks, places);
}

}  // namespace weir::dataflow
