#include "connectors/copy/copy.hpp"
#include "activities/conventions.hpp"
#include "connectors/copy/log_file.hpp"
#include "core/time_format.hpp"
#include "dataflow/flow.hpp"

namespace weir::activities {
namespace {

using connectors::Endpoint;
using connectors::Transfer;

Endpoint endpoint_of(Context& context, std::string_view datasets, std::string_view settings) {
  const std::vector<Properties> references = context.settings().children(datasets);
  if (references.size() != 1)
    context.settings().reject(datasets, "an array of exactly one dataset");
  return {dataset_of(context, references[0]), context.settings().child(settings)};
}

// Counts the rows that are skipped, and logs them where the activity asks for that.
class FaultTolerance {
public:
  FaultTolerance(Context& context, Transfer& transfer) : context_(context), transfer_(transfer) {
    const Properties& settings = context.settings();
    const Properties modern = settings.child("logSettings");
    Properties place = modern.flag("enableCopyActivityLog", true)
                           ? modern.child("logLocationSettings")
                           : Properties();
    if (!place.has("linkedServiceName")) place = settings.child("logStorageSettings");
    std::string below = cat("copyactivity-logs/", context.activity().name);
    if (!place.has("linkedServiceName")) {
      place = settings.child("redirectIncompatibleRowSettings");
      below.clear();
    }
    if (place.has("linkedServiceName")) {
      log_path =
          connectors::join_path({place.text("path"), below, context.activity_run_id()}) + "/";
      log_.emplace(
          transfer.connections.store(service_of(context, place.child("linkedServiceName"))),
          log_path, "Timestamp,Level,OperationName,OperationItem,Message");
    }
    if (settings.flag("enableSkipIncompatibleRow")) {
      transfer.skip_row = [this](const Error& fault, std::string_view row) { skip(fault, row); };
    }
  }

  void finish() {
    if (log_) log_->finish();
    if (transfer_.rows_skipped == 0) return;
    context_.warn(cat(
        counted(transfer_.rows_skipped, "incompatible row"), " skipped",
        log_ ? ", and logged in " + log_path : ", with no log; set logSettings to keep such rows",
        ". The first: ", first_fault_));
  }

  std::string log_path;

private:
  void skip(const Error& fault, std::string_view row) {
    const bool is_secure = context_.activity().secure_input || context_.activity().secure_output;
    if (transfer_.rows_skipped++ == 0)
      first_fault_ = is_secure ? without_samples(fault.quoting_unknown()).message : fault.message;
    if (!log_) return;
    log_->add({format_timestamp({context_.now()}, "yyyy-MM-dd HH:mm:ss.fffffff"), "Warning",
               "TabularRowSkip", std::string(row), fault.message});
  }

  Context& context_;
  Transfer& transfer_;
  std::optional<connectors::LogFile> log_;
  std::string first_fault_;
};

engine::Progress progress_of(const Transfer& transfer) {
  engine::Progress progress{transfer.rows_written,
                            std::max(transfer.bytes_read.load(), transfer.work_done.load())};
  if (transfer.work_total > 0 && transfer.work_done > 0) {
    progress.fraction =
        static_cast<double>(transfer.work_done) / static_cast<double>(transfer.work_total);
  }
  return progress;
}

struct CopyRun {
  Context& context;
  Endpoint from;
  Endpoint to;
  Transfer transfer;
  Ticks started = context.now();
  connectors::CopyOutcome outcome;
  std::string log_path;
  Object cluster;  // What the output says of Spark.

  void perform(const std::stop_source& stop) {
    FaultTolerance tolerance(context, transfer);
    log_path = tolerance.log_path;
    transfer.on_progress = [this] { context.report(progress_of(transfer)); };
    connectors::Offload offload;
    if (const auto application = spark_application(context, transfer.connections))
      offload = [this, application](const connectors::FileWork& work) {
        return dataflow::copy_on_spark(work, transfer, *application, cluster);
      };
    try {
      outcome = connectors::copy(transfer, from, to, context.settings(), stop, offload);
    } catch (const Error&) {
      transfer.rows_written = transfer.rows_committed.load();
      tolerance.finish();
      throw;
    }
    tolerance.finish();
  }

  [[nodiscard]] Value output(Array errors) const {
    const Ticks elapsed = context.now() - started;
    const Ticks bytes_per_second =
        transfer.bytes_read * 1000 / std::max<Ticks>(1, elapsed / ticks_per_millisecond);
    Object described{{"dataRead", transfer.bytes_read.load()},
                     {"dataWritten", transfer.bytes_written.load()}};
    const auto add_if = [&](bool applies, const char* key, const Value& value) {
      if (applies) described.add(key, value);
    };
    add_if(from.is_files(), "filesRead", transfer.files_read.load());
    add_if(to.is_files(), "filesWritten", transfer.files_written.load());
    add_if(outcome.parsed, "rowsRead", transfer.rows_read.load());
    add_if(outcome.parsed, "rowsCopied", transfer.rows_written.load());
    add_if(outcome.parsed && transfer.skip_row, "rowsSkipped", transfer.rows_skipped.load());
    add_if(
        transfer.files_skipped > 0 || (!outcome.parsed && context.settings().has("skipErrorFile")),
        "filesSkipped", transfer.files_skipped.load());
    add_if(!log_path.empty(), "logFilePath", log_path);
    for (const char* key : {"sourcePeakConnections", "sinkPeakConnections", "usedParallelCopies"})
      described.add(key, outcome.threads);
    for (const auto& [key, value] : cluster) described.add(key, value);
    described.add("usedDataIntegrationUnits", 1);
    described.add("copyDuration", elapsed / ticks_per_second);
    described.add("throughput", static_cast<double>(bytes_per_second) / 1000);
    described.add("executionDetails",
                  Array{Object{{"source", Object{{"type", from.dataset.service.type}}},
                               {"sink", Object{{"type", to.dataset.service.type}}},
                               {"status", errors.empty() ? "Succeeded" : "Failed"},
                               {"start", format_utc(started)},
                               {"duration", elapsed / ticks_per_second}}});
    described.add("errors", std::move(errors));
    return with_runtime_details(std::move(described), context, started);
  }
};

}  // namespace

Task<Value> run_copy(Context& context, Connections& connections) {
  const std::stop_source stop;
  const std::stop_callback forward(context.stop(), [&stop] { stop.request_stop(); });
  CopyRun run{context,
              endpoint_of(context, "inputs", "source"),
              endpoint_of(context, "outputs", "sink"),
              {connections, stop.get_token(), reporter_for(context, connections),
               context.activity_run_id()}};
  try {
    co_await context.blocking([&] { run.perform(stop); });
  } catch (const connectors::CopyFailure& failure) {
    const Error error = data_failure(failure, "2200", failure.side);
    const bool is_secure = context.activity().secure_input || context.activity().secure_output;
    const std::string message = is_secure ? without_samples(error).message : error.message;
    context.set_output(run.output({Object{{"Code", failure.code}, {"Message", message}}}));
    throw Error(error);
  }
  remember_written(context, run.transfer.written);
  co_return run.output({});
}

}  // namespace weir::activities
