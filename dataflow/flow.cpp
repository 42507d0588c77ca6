#include "dataflow/flow.hpp"

#include <algorithm>
#include <ranges>

#include "connectors/copy/check.hpp"
#include "connectors/copy/written.hpp"
#include "core/json.hpp"
#include "dataflow/run/sinks.hpp"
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
  void warn(const std::string& message) override { session.transfer.warn(message); }

  Place place_of(const Terminal& terminal, bool is_sink) {
    Place place = locate(program_, terminal, *reference_, session);
    check_options(terminal, place, is_sink);
    return place;
  }

  void check_place(const Terminal& terminal, bool is_sink) {
    if (!reference_) return;
    try {
      const Place place = place_of(terminal, is_sink);
      const connectors::Connections& connections = session.transfer.connections;
      check_endpoint(connections, place.endpoint,
                     is_sink ? connectors::Use::Write : connectors::Use::Read);
      if (place.format == "table" && terminal.options.has("query"))
        check_sql(connections, place.endpoint.dataset.service, terminal.options.text("query"));
    } catch (const Error& error) {
      // Any other fault may come only of a parameter whose value is not known yet.
      if (is_one_of(error.code, "Unsupported DefinitionNotFound InvalidConfiguration")) throw;
    }
  }

  std::unique_ptr<Compiler> compiler() {
    Surroundings caller{
        .evaluate = [this](const Expr& constant) { return engine().evaluate(constant); },
        .warn = session.transfer.warn,
        .now = session.now};
    return std::make_unique<Compiler>(
        *this, program_.data_flow(reference_->required_text("referenceName")),
        Compiler::bind_arguments((*reference_)["parameters"], caller), session.now, audits);
  }

  Session& session;
  bool only_checks = false;  // Then its sources are taken to be empty.
  std::vector<Audit> audits;
  NameMap<std::int64_t> rows_read;
  std::vector<std::function<void()>> finishes;

private:
  const pipelines::Program& program_;
  std::optional<Properties> reference_;
};

// One query counts all that is to be counted on the same rows.
std::string audit_sql(Session& session, std::span<const Audit> audits) {
  Node counts{Node::Kind::Aggregate, {audits[0].rows}};
  std::vector<Expr> columns;
  for (const Audit& audit : audits) {
    for (const Expr& call :
         {operation("count", {}, {number(1)}),
          operation("min", {}, {convert(audit.example.value_or(Expr()), string_type)})}) {
      const Type& type = call.is("count") ? long_type : string_type;
      columns.push_back(counts.outputs
                            .emplace_back(new_column(type),
                                          operation("only where", type, {call, audit.condition}))
                            .column);
    }
  }
  return to_sql(session.engine->dialect(), std::make_shared<Node>(std::move(counts)), columns);
}

void run_audits(Session& session, const std::vector<Audit>& all) {
  for (const auto audits : all | std::views::chunk_by([](const Audit& a, const Audit& b) {
                             return a.rows == b.rows;
                           })) {
    try {
      const Array found = session.engine->rows(audit_sql(session, audits))[0];
      for (auto result = found.begin(); const Audit& audit : audits) {
        const std::int64_t count = (result++)->integer();
        const Value& example = *result++;
        const std::string text =
            cat(counted(count, audit.noun), " ", audit.fate,
                example.is_null() ? "" : cat(" (for example: ", abbreviate(example.string()), ")"),
                ".");
        if (count > 0 && audit.is_fatal) throw Error("DataFlowAssertFailed", text);
        if (count > 0) session.transfer.warn(cat("At '", audit.step, "', ", text));
      }
    } catch (const Error& error) {
      throw at_step(error, "step", audits[0].step);
    }
  }
}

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

  std::int64_t write() override { return count_; }

private:
  std::int64_t count_;
};

// Leaves one entry for the sink, under its name. Files have reported themselves, from `first` on.
void report_written(Array& written, std::size_t first, const std::string& sink,
                    const Place& place) {
  const bool is_table = is_one_of(place.format, "table delta");
  if (!is_table && written.size() == first) return;
  Object entry =
      is_table ? connectors::describe_written(place.endpoint.dataset) : written[first].object();
  entry.set("label", sink);
  if (place.format == "delta") entry.set("type", "Delta");
  written.resize(first);
  written.emplace_back(std::move(entry));
}

template <class Work>
auto at_sink(const Sink& sink, Work work) {
  try {
    return work();
  } catch (...) {
    throw at_step(current_error(), "sink", sink.name);
  }
}

}  // namespace

Object run(const Request& request, connectors::Transfer& transfer) {
  Session session(transfer, request.now, request.application);
  FlowEnvironment environment(request.program, request.reference, session);
  const std::vector<Sink> sinks = environment.compiler()->sinks();
  if (sinks.empty()) invalid("The data flow has no sink.");
  run_audits(session, environment.audits);
  Object outputs;
  std::vector<std::unique_ptr<SinkWriter>> writers;
  std::vector<Ticks> durations;
  NameMap<Place> places;
  const Clock clock;
  for (const Sink& sink : sinks) {
    const Ticks start = clock.now();
    writers.push_back(at_sink(sink, [&]() -> std::unique_ptr<SinkWriter> {
      if (sink.is_cache())
        return std::make_unique<CacheWriter>(session, sink, request.first_row_only, outputs);
      const Place& place =
          places.emplace(sink.name, environment.place_of(sink, true)).first->second;
      return (place.format == "table"   ? prepare_table_sink
              : place.format == "delta" ? prepare_delta_sink
                                        : prepare_file_sink)(session, sink, place);
    }));
    durations.push_back(clock.now() - start);
  }
  Object metrics;
  for (std::size_t i = 0; i < sinks.size(); ++i) {
    const Ticks start = clock.now();
    const std::size_t reported = transfer.written.size();
    const std::int64_t rows = at_sink(sinks[i], [&] { return writers[i]->write(); });
    if (const auto place = places.find(sinks[i].name); place != places.end())
      report_written(transfer.written, reported, place->first, place->second);
    Object sources;
    for (const std::string& name : sinks[i].stream.sources)
      sources.add(name, Object{{"rowsRead", environment.rows_read.at(name)}});
    if (rows > 0)
      metrics.add(sinks[i].name,
                  Object{{"rowsWritten", rows},
                         {"sinkProcessingTime",
                          (durations[i] + clock.now() - start) / ticks_per_millisecond},
                         {"sources", sources}});
  }
  for (const auto& finish : environment.finishes) finish();
  Object status{{"engine", "embedded"}, {"metrics", metrics}};
  if (session.cluster) session.cluster->describe(status);
  if (!outputs.empty()) status.add("output", outputs);
  return status;
}

Preview preview(const Request& request, const std::string& step, std::int64_t rows,
                connectors::Transfer& transfer) {
  Session session(transfer, request.now);
  FlowEnvironment environment(request.program, request.reference, session);
  const Stream stream = environment.compiler()->stream(step);
  for (Audit& audit : environment.audits) audit.is_fatal = false;
  run_audits(environment.session, environment.audits);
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

Checker::Checker(connectors::Connections& connections)
    : transfer_{connections, {}, [](const std::string&) {}} {}

Checker::~Checker() = default;

void Checker::check(const pipelines::Program& program, const pipelines::DataFlow& flow,
                    const std::optional<Properties>& reference, bool on_spark) {
  if (on_spark) check_spark_settings(transfer_.connections.config());
  if (!session_) session_ = std::make_unique<Session>(transfer_, unix_epoch);
  Session& session = *session_;
  FlowEnvironment environment(program, reference, session);
  environment.only_checks = true;

  const std::vector<Sink> sinks =
      Compiler(environment, flow, std::nullopt, session.now, environment.audits).sinks();
  if (sinks.empty() && reference) invalid("The data flow has no sink.");
  for (const Sink& sink : sinks) {
    std::vector<Expr> values = values_of(sink.stream);
    values.push_back(sink.stream.mark.value_or(number(0)));
    at_sink(sink, [&] {
      if (!sink.is_cache()) environment.check_place(sink, true);
      if (on_spark) {
        to_sql(spark_dialect(), sink.stream.node, values);
      } else {
        session.local->check(session.select(sink.stream, values, true));
      }
    });
  }
}

}  // namespace weir::dataflow
