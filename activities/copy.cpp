#include "activities/activities.hpp"
#include "activities/conventions.hpp"
#include "activities/footprint.hpp"
#include "copy/copier.hpp"
#include "copy/increment.hpp"
#include "copy/log_file.hpp"
#include "core/redactor.hpp"
#include "core/time_format.hpp"
#include "dataflow/spark/spark.hpp"

namespace weir::activities {
namespace {

using copy::CopyPlan;
using copy::Transfer;

// Counts the rows that are skipped, and writes the log that the activity asks for.
class SessionLog {
public:
  SessionLog(const CopyPlan& plan, Context& context, Transfer& transfer)
      : context_(context), transfer_(transfer), redirects_(plan.redirects_rows) {
    if (plan.log) {
      path = connectors::join_path({plan.log->folder, context.activity_run_id()}) + "/";
      file_.emplace(transfer.connections.store(plan.log->service), path,
                    redirects_ ? "" : "Timestamp,Level,OperationName,OperationItem,Message");
    }
    if (plan.skips_bad_rows)
      transfer.skip_row = [this](const Error& fault, std::string_view row) { skip(fault, row); };
  }

  void add_written(const std::string& file) {
    add("Info", "FileWrite", file, "Complete writing file. File is successfully copied.");
  }

  void finish() {
    if (file_) file_->finish();
    if (transfer_.rows_skipped == 0) return;

    const std::string kept =
        file_ ? ", and logged in " + path : ", with no log; set logSettings to keep such rows";
    transfer_.reporter.warn(Notice::RowsSkipped,
                            cat(counted(transfer_.rows_skipped, "incompatible row"), " skipped",
                                kept, ". The first: ", first_fault_));
  }

  std::string path;  // Empty if there is no log.

private:
  void add(const char* level, const char* operation, std::string_view item,
           const std::string& message) {
    if (!file_ || redirects_) return;
    const std::string time = format_timestamp({context_.now()}, "yyyy-MM-dd HH:mm:ss.fffffff");
    file_->add({time, level, operation, std::string(item), message});
  }

  void skip(const Error& fault, std::string_view row) {
    if (transfer_.rows_skipped++ == 0)
      first_fault_ =
          is_secure(context_) ? without_samples(fault.quoting_unknown()).message : fault.message;
    add("Warning", "TabularRowSkip", row, fault.message);
    if (file_ && redirects_) file_->add({fault.code, fault.message}, row);
  }

  Context& context_;
  Transfer& transfer_;
  bool redirects_;
  std::optional<copy::LogFile> file_;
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

// One attempt at a Copy, and what its output says of it.
struct CopyRun {
  void perform(const std::stop_source& stop, const std::optional<std::string>& application) {
    SessionLog log(plan, context, transfer);
    log_path = log.path;
    transfer.on_progress = [this] { context.report(progress_of(transfer)); };

    try {
      std::optional<copy::Increment> increment;
      if (plan.increment) increment.emplace(plan, transfer);
      copy::Copier copier(increment ? increment->plan() : plan, transfer, stop);
      if (increment) increment->start();
      parsed = copier.parses();
      if (application) {
        cluster = dataflow::copy_on_spark(copier, transfer, *application);
      } else {
        copier.run();
      }

      if (increment) increment->finish();
      threads = copier.threads();
      if (plan.logs_files) {
        for (const std::string& file : copier.written_files()) log.add_written(file);
      }
    } catch (const Error&) {
      transfer.rows_written = transfer.rows_committed.load();
      log.finish();
      throw;
    }
    log.finish();
  }

  [[nodiscard]] Object counts() const {
    Object described{{"dataRead", transfer.bytes_read.load()},
                     {"dataWritten", transfer.bytes_written.load()}};
    if (plan.from.files()) described.add("filesRead", transfer.files_read.load());
    if (plan.to.files()) described.add("filesWritten", transfer.files_written.load());

    if (parsed) {
      described.add("rowsRead", transfer.rows_read.load());
      described.add("rowsCopied", transfer.rows_written.load());
      if (plan.skips_bad_rows) described.add("rowsSkipped", transfer.rows_skipped.load());
    }
    if (transfer.files_skipped > 0 || (!parsed && plan.reports_skipped_files))
      described.add("filesSkipped", transfer.files_skipped.load());
    return described;
  }

  [[nodiscard]] Value output(Array errors) const {
    Object described = counts();
    if (!log_path.empty()) described.add("logFilePath", log_path);
    if (plan.redirects_rows && !log_path.empty()) described.add("redirectRowPath", log_path);
    for (const char* key : {"sourcePeakConnections", "sinkPeakConnections", "usedParallelCopies"})
      described.add(key, threads);
    for (const auto& [key, value] : cluster) described.add(key, value);
    if (plan.verifies && errors.empty())
      described.add("dataConsistencyVerification",
                    Object{{"VerificationResult", "Verified"}, {"InconsistentData", "None"}});

    const Ticks elapsed = context.now() - started;
    const Ticks bytes_per_second =
        transfer.bytes_read * 1000 / std::max<Ticks>(1, elapsed / ticks_per_millisecond);
    described.add("usedDataIntegrationUnits", 1);
    described.add("copyDuration", elapsed / ticks_per_second);
    described.add("throughput", static_cast<double>(bytes_per_second) / 1000);
    const Object durations{{"queuingDuration", 0},
                           {"timeToFirstByte", 0},
                           {"transferDuration", elapsed / ticks_per_second}};
    described.add("executionDetails",
                  Array{Object{{"source", Object{{"type", plan.from.service.type}}},
                               {"sink", Object{{"type", plan.to.service.type}}},
                               {"status", errors.empty() ? "Succeeded" : "Failed"},
                               {"start", format_utc(started)},
                               {"duration", elapsed / ticks_per_second},
                               {"usedDataIntegrationUnits", 1},
                               {"usedParallelCopies", threads},
                               {"detailedDurations", durations}}});
    described.add("errors", std::move(errors));
    return with_runtime_details(std::move(described), context, started);
  }

  // Call inside a catch block. Pipelines read the output of a Copy that has failed, so it is kept.
  [[nodiscard]] Error failure() const {
    copy::Side side = copy::Side::Source;
    try {
      throw;
    } catch (const copy::CopyFailure& sided) {
      side = sided.side;
    } catch (const Error&) {
      side = copy::Side::Source;
    }

    const Error cause = current_error();
    Error error = data_failure(cause, "2200", side == copy::Side::Source ? "Source" : "Sink");
    const std::string message = is_secure(context) ? without_samples(error).message : error.message;
    context.set_output(output({Object{{"Code", 2200}, {"Message", message}}}));
    return error;
  }

  const CopyPlan& plan;
  Context& context;
  Transfer transfer;
  Ticks started = context.now();

  bool parsed = true;
  std::size_t threads = 1;
  std::string log_path;
  Object cluster;  // What the output says of Spark.
};

class Copy final : public Plan {
public:
  explicit Copy(const Binding& binding)
      : plan_(copy::bind_copy(binding.binder, binding.activity.name, binding.settings)),
        application_(binding.spark_application()) {
    if (application_) dataflow::check_copy_on_spark(plan_, binding.binder.connections.config());
  }

  Task<Value> run(Context& context, Connections& connections) const override {
    const std::stop_source stop;
    const std::stop_callback forward(context.stop(), [&stop] { stop.request_stop(); });
    CopyRun attempt{plan_,
                    context,
                    {connections, stop.get_token(), reporter_for(context, connections),
                     context.activity_run_id()}};

    try {
      co_await context.blocking([&] { attempt.perform(stop, application_); });
    } catch (const copy::CopyFailure&) {
      throw attempt.failure();
    }
    remember_written(context, attempt.transfer.written);
    co_return attempt.output({});
  }

  [[nodiscard]] bool is_repeatable() const override { return plan_.is_repeatable(); }

  void describe(Footprint& footprint) const override {
    footprint.add_source(plan_.from, Statement::Role::CopySource);
    footprint.add_sink(plan_.to);
    footprint.translator = plan_.translator;
    if (plan_.increment) footprint.watermark = plan_.increment->column;
    footprint.copies_bytes = plan_.may_copy_bytes();
  }

private:
  CopyPlan plan_;
  std::optional<std::string> application_;
};

}  // namespace

PlanPointer bind_copy(const Binding& binding) { return std::make_unique<Copy>(binding); }

Error as_copy_failure(Context& context, Connections& connections) {
  return CopyRun{CopyPlan(), context, {connections}}.failure();
}

}  // namespace weir::activities
