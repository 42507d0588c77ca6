// Checks a data flow without any data.

#include <algorithm>

#include "dataflow/flow.hpp"
#include "dataflow/run/delivery.hpp"
#include "dataflow/run/environment.hpp"
#include "dataflow/run/places.hpp"
#include "dataflow/run/sources.hpp"
#include "dataflow/spark/spark.hpp"

namespace weir::dataflow {
namespace {

using datasets::Endpoint;

// Its sources are taken to be empty.
class CheckEnvironment final : public SessionEnvironment {
public:
  CheckEnvironment(const pipelines::Program& all, Session& shared, const Checker::Caller* caller)
      : SessionEnvironment(all, shared), caller_(caller) {}

  [[nodiscard]] bool sees_data() const override { return false; }

  [[nodiscard]] bool may_be_given(const std::string& parameter) const override {
    return !caller_ || caller_->call.gives(parameter);
  }

  Scanned scan(const Terminal& source) override {
    if (auto place = place_of(source, bind_source)) sources.push_back(std::move(*place));

    Scanned scanned{scan_files({}, {})};
    if (source.options.has("rowUrlColumn"))
      add_file_column(scanned, source.options.text("rowUrlColumn"), literal(string_type));
    if (source.options.flag("enableNativeCdc"))
      mark_by_change(scanned.stream, literal(integer_type));
    return scanned;
  }

  void note_collision(const std::string& step, std::string_view function) override {
    const Cause cause{
        cat("At '", step, "', ", function,
            " takes its values end to end and passes over NULL, as ADF does. So ('ab', 'c') and "
            "('a', 'bc') have one hash, and such a change is missed."),
        "put a separator between the values, unless the hash must equal those already stored"};
    if (!std::ranges::contains(weak_hashes, cause.message, &Cause::message))
      weak_hashes.push_back(cause);
  }

  // Nothing if that cannot be known before a run.
  std::optional<Endpoint> place_of(const Terminal& step, decltype(&bind_source) bind) const {
    if (!caller_) {
      check_inline_format(step);
      return std::nullopt;
    }

    try {
      return bind(caller_->binder, step, caller_->call);
    } catch (const Error& error) {
      // An inline dataset may be at fault only because the flow's parameters are NULL here.
      const bool is_inline =
          step.binding["dataset"].is_null() && !step.binding["linkedService"].is_null();
      if (is_inline && !error.need()) return std::nullopt;
      throw;
    }
  }

  std::vector<Endpoint> sources;
  std::vector<Cause> weak_hashes;

private:
  const Checker::Caller* caller_;
};

// Whether every row that its alterRow marks goes on to the sink.
bool gets_all_marked_rows(const Sink& sink) {
  for (const Node* node = sink.stream.node.get(); node->kind == Node::Kind::Extend;
       node = node->inputs[0].get()) {
    if (std::ranges::contains(node->outputs, sink.stream.mark, &Output::column)) return true;
  }
  return false;
}

using Losses = std::vector<std::pair<Loss, Cause>>;

void find_ignored_marks(const Sink& sink, const Endpoint& place, Losses& losses) {
  const bool starts_empty = place.delta() && empties_delta_table(sink);
  if (place.files() || starts_empty || !gets_all_marked_rows(sink)) return;

  for (const Mark mark : sink.stream.ruled) {
    if (!sink.allows(mark) && !sink.taken_by_others.contains(mark))
      losses.emplace_back(Loss::MarkIgnored, mark_ignored(sink, mark, "the rows that are"));
  }
}

void check_sql(Session& session, const Sink& sink, bool on_spark) {
  std::vector<Expr> values = values_of(sink.stream);
  values.push_back(sink.stream.mark.value_or(number(0)));
  if (on_spark) {
    to_sql(spark_dialect(), sink.stream.node, values);
  } else {
    session.local->check(session.select(sink.stream, values, true));
  }
}

}  // namespace

Checker::Checker(datasets::Connections& connections) : transfer_{connections, {}, Reporter()} {}

Checker::~Checker() = default;

Checker::Findings Checker::check(const pipelines::Program& program, const pipelines::DataFlow& flow,
                                 const Caller* caller, bool on_spark) {
  if (!session_) session_ = std::make_unique<Session>(transfer_, unix_epoch);
  CheckEnvironment environment(program, *session_, caller);
  const std::vector<Sink> sinks =
      Compiler(environment, flow, std::nullopt, session_->now, environment.audits).sinks();
  if (sinks.empty() && caller)
    throw Error("DataFlowInvalid", "The data flow has no sink.", {}, flow.where);

  Findings findings{.sources = std::move(environment.sources),
                    .weak_hashes = std::move(environment.weak_hashes)};
  std::vector<const Sink*> placed;
  for (const Sink& sink : sinks) {
    const std::optional<Endpoint> place = at_sink(sink, [&] {
      auto found = sink.is_cache() ? std::nullopt : environment.place_of(sink, bind_sink);
      if (sink.rejects) environment.place_of(*sink.rejects, bind_sink);
      check_sql(*session_, sink, on_spark);
      return found;
    });
    if (!place) continue;

    find_ignored_marks(sink, *place, findings.losses);
    for (std::size_t i = 0; i < placed.size(); ++i) {
      if (auto cause = find_overwrite(*placed[i], findings.sinks[i], sink, *place))
        findings.losses.emplace_back(Loss::SinkOverwritten, std::move(*cause));
    }
    placed.push_back(&sink);
    findings.sinks.push_back(*place);
  }
  return findings;
}

}  // namespace weir::dataflow
