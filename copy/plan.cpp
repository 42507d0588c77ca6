#include "copy/plan.hpp"

#include <algorithm>

#include "datasets/tuning.hpp"

namespace weir::copy {
namespace {

Dataset only_dataset(const Binder& binder, const Properties& settings, std::string_view key) {
  const std::vector<Properties> references = settings.children(key);
  if (references.size() != 1) settings.reject(key, "an array of exactly one dataset");
  return binder.dataset(references[0]);
}

// ADF has had three ways to ask for a log. The newest comes first.
void read_log(const Binder& binder, const std::string& name, const Properties& settings,
              CopyPlan& plan) {
  const Properties newest = settings.child("logSettings");
  const Properties older = settings.child("logStorageSettings");
  const Properties oldest = settings.child("redirectIncompatibleRowSettings");
  const Properties place = newest.child("logLocationSettings");
  for (const Properties& unused : {place, older, oldest})
    unused.pass_over("linkedServiceName path");

  const Properties options = newest.child("copyActivityLogSettings");
  for (const Properties& owner : {options, older}) {
    pass_over_tuning(owner, Owner::Log);
    if (owner.choice("logLevel", "Warning Info") == "Info") plan.logs_files = true;
  }

  if (newest.flag("enableCopyActivityLog", true) && place.has("linkedServiceName")) {
    plan.log = LogPlace::read(binder, place);
  } else if (older.has("linkedServiceName")) {
    plan.log = LogPlace::read(binder, older);
  }

  if (plan.log) {
    plan.log->folder = join_path({plan.log->folder, "copyactivity-logs", name});
  } else if (oldest.has("linkedServiceName")) {
    plan.log = LogPlace::read(binder, oldest);
    plan.redirects_rows = true;
  }
}

void read_tolerance(const Properties& settings, CopyPlan& plan) {
  const Properties skipped = settings.child("skipErrorFile");
  pass_over_tuning(skipped, Owner::SkippedFiles);

  plan.skips_bad_rows = settings.flag("enableSkipIncompatibleRow");
  plan.skips_missing_files = skipped.flag("fileMissing", true);
  plan.reports_skipped_files = settings.has("skipErrorFile");
  plan.verifies = settings.flag("validateDataConsistency");
}

bool is_binary(const FileEndpoint* files) { return files && !files->format->has_rows(); }

void check_binary(const CopyPlan& plan) {
  const FileEndpoint* from = plan.from.files();
  const FileEndpoint* to = plan.to.files();

  // A legacy dataset with no format takes the bytes of any file.
  const FileEndpoint* binary = is_binary(from) ? from : to;
  const bool is_pair = from && to && (is_binary(from) == is_binary(to) || binary->is_legacy);
  if (!is_pair) {
    throw Error("FormatNotSupported",
                "A Binary dataset copies only to and from another Binary dataset.");
  }

  // ADF too passes over these between Binary datasets, but it may take a legacy one for text.
  const bool changes_rows = !plan.translator.mappings.empty() || !plan.from.added_columns.empty();
  if (binary->is_legacy && changes_rows) {
    throw Error("InvalidSetting",
                "A legacy dataset with no format is copied as bytes, so mappings and "
                "additionalColumns would have no effect.",
                "give both datasets a format");
  }
  if (to->layout == Layout::Merge) {
    throw Error("InvalidSetting",
                "Binary files cannot be merged: copyBehavior cannot be MergeFiles.");
  }
}

// What each end allows of the other.
void check_ends(const CopyPlan& plan) {
  const FileEndpoint* from = plan.from.files();
  const FileEndpoint* to = plan.to.files();
  if (is_binary(from) || is_binary(to)) check_binary(plan);

  const bool may_be_alike = from && to && from->format_name == to->format_name &&
                            (!from->is_format_known || !to->is_format_known);
  const bool is_parsed = !plan.may_copy_bytes() && !may_be_alike;
  if (from && from->deletes_after && (is_parsed || from->download)) throw cannot_move();
  if (to && to->refusal_of_rows && is_parsed) throw Error(*to->refusal_of_rows);
}

void check_mappings(const CopyPlan& plan) {
  const FileEndpoint* from = plan.from.files();
  const bool has_documents = plan.from.rest() || (from && from->format->has_documents());
  const auto reads_ordinal = [](const Translator::Mapping& mapping) {
    return !mapping.source.path && mapping.source.ordinal > 0;
  };
  if (has_documents && std::ranges::any_of(plan.translator.mappings, reads_ordinal)) {
    throw Error("InvalidSetting", "A mapping reads an ordinal, and JSON and XML have none.",
                "give it a name or a path");
  }
}

// Each of these would lose the rows of earlier runs, or could not tell which rows are new.
void check_increment(const CopyPlan& plan) {
  const bool has_column = !plan.increment->column.empty();
  const FileEndpoint* from = plan.from.files();
  const FileEndpoint* to = plan.to.files();
  const auto refuse_if = [](bool holds, std::string_view what) {
    if (holds) throw unsupported(cat("an incremental Copy job ", what));
  };

  refuse_if(plan.from.web_call() || plan.to.rest(), "from or to an address on the web");
  refuse_if(from && has_column, "that goes by a column of files");
  refuse_if(plan.from.delta() && !has_column, "from a lakehouse's table with no column to go by");
  refuse_if(!from && !has_column && to, "that writes captured changes to files");
  refuse_if(!from && !has_column && !plan.from.added_columns.empty(),
            "that adds columns to captured changes");
  refuse_if(to && (to->layout == Layout::Flatten || to->max_rows > 0),
            "whose files get generated names");
  refuse_if((plan.to.table() && plan.to.table()->empties) ||
                (plan.to.delta() && plan.to.delta()->replaces),
            "that overwrites its destination");
}

void read_job(const Properties& job, CopyPlan& plan) {
  const std::string key = job.text("key");
  const bool truncates = job.flag("truncatesFirst");
  if (!job.flag("isIncremental")) {
    if (truncates) plan.empty_sink_first();
    return;
  }

  const Properties changes = job.child("changeDataSettings");
  std::ignore = changes.choice("readMethod", "SnapshotPlusIncremental");
  const std::vector<Properties> columns = changes.children("columns");
  if (columns.size() > 1) changes.reject("columns", "at most one column");

  plan.increment = {key, columns.empty() ? "" : columns[0].required_text("name"), truncates};
  for (const Properties& column : columns) pass_over_tuning(column, Owner::Mapping);
  check_increment(plan);
}

bool is_repeatable(const TableEndpoint& sink) {
  if (!sink.procedure.empty()) return false;
  if (sink.empties && sink.script.empty()) return true;

  // An upsert lands on its own keys again.
  if (sink.script.empty()) return sink.upsert_keys.has_value();

  // A script could do anything twice, unless all that it does is to empty this very table.
  return effects_of(sink.script, sink.language).only_empties(sink.name);
}

// A file with a name of its own is replaced. One with a generated name would be there twice.
bool is_repeatable(const FileEndpoint& sink, const FileEndpoint* source) {
  if (sink.layout == Layout::Flatten || sink.max_rows > 0) return false;

  const bool keeps_names = sink.layout == Layout::KeepFolders && source && !source->download;
  return !sink.location.file.empty() || keeps_names;
}

}  // namespace

LogPlace LogPlace::read(const Binder& binder, const Properties& written) {
  // No reference is computed by itself, so all of this is then unknown.
  if (!written.child("linkedServiceName").is_known("referenceName")) return {};

  LogPlace place{binder.service(written.child("linkedServiceName")), written.text("path")};
  binder.require_store(place.service);
  return place;
}

bool CopyPlan::may_copy_bytes() const {
  const FileEndpoint* source = from.files();
  const FileEndpoint* sink = to.files();
  if (!source || !sink) return false;
  if (is_binary(source) || is_binary(sink)) return true;

  const std::string signature = source->format->signature();
  const bool are_alike = !signature.empty() && signature == sink->format->signature();
  const bool keeps_files = sink->layout != Layout::Merge && sink->max_rows == 0;
  const bool keeps_columns = translator.mappings.empty() && !translator.collection &&
                             from.added_columns.empty() && !source->filter.finds_partitions;
  return are_alike && keeps_files && keeps_columns;
}

bool CopyPlan::is_repeatable() const {
  if (!from.only_reads() || to.varies) return false;
  if (increment) return true;
  if (to.delta()) return to.delta()->replaces || !to.delta()->upsert_keys.empty();
  if (to.table()) return copy::is_repeatable(*to.table());
  return to.files() && copy::is_repeatable(*to.files(), from.files());
}

void CopyPlan::empty_sink_first() {
  if (auto* table = std::get_if<TableEndpoint>(&to.place)) table->empties = true;
  if (auto* delta = std::get_if<DeltaEndpoint>(&to.place)) delta->replaces = true;
}

CopyPlan bind_copy(const Binder& binder, const std::string& name, const Properties& settings) {
  const Dataset input = only_dataset(binder, settings, "inputs");
  const Dataset output = only_dataset(binder, settings, "outputs");
  const bool are_both_files = holds_files(input) && holds_files(output);
  const Content content = are_both_files ? Content::RowsOrBytes : Content::Rows;

  CopyPlan plan;
  on_side(Side::Source, [&] {
    plan.from = bind_source(binder, input, settings.child("source"), content);
    plan.translator = Translator::read(settings.child_or_json("translator"));
    check_mappings(plan);
  });

  on_side(Side::Sink, [&] {
    plan.to = bind_sink(binder, output, settings.child("sink"), content);
    // A misspelt key is the likelier cause of whatever else would be found amiss.
    settings.child("sink").refuse_unread();
    check_ends(plan);
    read_log(binder, name, settings, plan);
    if (settings.has("copyJob")) read_job(settings.child("copyJob"), plan);
  });

  read_tolerance(settings, plan);
  if (settings.has("parallelCopies"))
    plan.files_at_once = settings.integer("parallelCopies", 0, 0, 1000);
  pass_over_tuning(settings, Owner::Copy);
  if (binder.connections.is_local(plan.to.service)) pass_over_tuning(settings, Owner::FolderSink);
  return plan;
}

Error cannot_move() {
  return {"InvalidSetting",
          "deleteFilesAfterCompletion works only when files in a store are copied as bytes.",
          "use Binary datasets, or a Delete activity after the Copy"};
}

}  // namespace weir::copy
