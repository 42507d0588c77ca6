#include "copy/increment.hpp"

#include <algorithm>
#include <random>

#include "connectors/delta/snapshot.hpp"
#include "copy/capture.hpp"
#include "copy/table_engine.hpp"
#include "copy/table_sink.hpp"
#include "copy/watermark.hpp"
#include "core/json.hpp"

namespace weir::copy {
namespace {

constexpr const char* restart_hint =
    "empty the destination, and have the job copy the table whole: weir marks JOB --reset";

// Leaves of change data capture's own columns just the last, which says what happened to the row.
class OnlyChange final : public RowSink {
public:
  explicit OnlyChange(RowSink& next) : next_(next) {}

  void begin(const Schema& schema) override {
    Schema kept;
    for (std::size_t i = 0; i < schema.size(); ++i) {
      if (schema[i].name.starts_with("__$") && i + 1 < schema.size()) continue;
      places_.push_back(i);
      kept.push_back(schema[i]);
    }
    kept.back().name = change_column;
    next_.begin(kept);
  }

  bool write(const Batch& batch) override {
    Batch kept{.rows = batch.rows};
    for (const std::size_t place : places_) kept.columns.push_back(batch.columns[place]);
    return next_.write(kept);
  }

private:
  RowSink& next_;
  std::vector<std::size_t> places_;
};

std::string name_in_sink(const Translator& translator, const std::string& column) {
  for (const auto& [source, sink] : translator.mappings) {
    if (source.path && sink.path && iequals(source.path->leaf(), column)) return sink.path->leaf();
  }
  return column;
}

// Whether each file of the source has one of the sink, which a change to it replaces.
bool replaces_files(const CopyPlan& plan) {
  const FileEndpoint* source = plan.from.files();
  const FileEndpoint& sink = *plan.to.files();
  if (!source || sink.layout != Layout::KeepFolders) return false;
  return sink.location.file.empty() ||
         (!source->location.file.empty() && !source->filter.narrows());
}

// A file of new rows must not replace the last one. An attempt that is repeated writes its own
// again.
std::string file_of_load(const CopyPlan& plan, std::int64_t number) {
  const FileEndpoint& sink = *plan.to.files();
  Path name = sink.location.file;
  if (name.empty()) name = Path(plan.from.describe()).filename() += sink.extension;
  if (number > 1)
    name.replace_filename(cat(name.stem().string(), "_", number, name.extension().string()));
  return name;
}

}  // namespace

Increment::Increment(const CopyPlan& whole, Transfer& transfer)
    : plan_(whole),
      transfer_(transfer),
      mark_(transfer.connections.state(), whole.increment.value().key, transfer.stop) {
  on_side(Side::Sink, [&] { settle(); });

  const std::string& column = whole.increment->column;
  const std::string source = cat(plan_.from.describe(), column.empty() ? "" : " by ", column);
  if (!iequals(std::exchange(mark_.source, source), source)) mark_.reached = {};

  on_side(Side::Source, [&] {
    if (plan_.from.files()) return take_changed_files();
    column.empty() ? take_captured_changes() : take_past_watermark();
  });
  prepare_sink();
}

Increment::~Increment() {
  transfer_.takes_file = nullptr;
  transfer_.sift = nullptr;
}

std::optional<std::int64_t> Increment::last_receipt() const {
  if (plan_.to.table()) return receipt_in(transfer_, plan_.to, mark_.id());
  if (!plan_.to.delta()) return std::nullopt;

  const auto store = transfer_.connections.store(plan_.to.service, transfer_.stop);
  const delta::Snapshot snapshot =
      delta::read_snapshot({*store, as_stored(transfer_, plan_.to).location().path()});
  const auto found = snapshot.transactions.find("weir-" + mark_.id());
  if (found == snapshot.transactions.end()) return std::nullopt;
  return found->second["version"].integer();
}

// The state folder may have been deleted, or may be another profile's.
void Increment::check_first_load() const {
  bool would_double = !plan_.increment->truncates_first && last_receipt();
  if (const FileEndpoint* files = plan_.to.files(); files && !replaces_files(plan_)) {
    const std::string second = join_path({files->location.folder_path(), file_of_load(plan_, 2)});
    would_double =
        transfer_.connections.store(plan_.to.service, transfer_.stop)->find(second).has_value();
  }
  if (!would_double) return;
  throw Error("MarkMissing",
              "The destination has rows from this Copy job, but the state folder has no mark for "
              "them, so they would be copied twice.",
              cat("restore the state folder; or ", restart_hint));
}

void Increment::settle() {
  if (mark_.source.empty()) check_first_load();
  if (!mark_.pending.is_null() && last_receipt() == mark_.receipt) mark_.advance();
  mark_.pending = {};

  std::random_device random;
  mark_.receipt = std::uniform_int_distribution<std::int64_t>(1, std::int64_t{1} << 52U)(random);
}

void Increment::prepare_sink() {
  if (mark_.reached.is_null() && plan_.increment->truncates_first) plan_.empty_sink_first();

  if (!plan_.change_keys.empty()) return;

  if (auto* table = std::get_if<TableEndpoint>(&plan_.to.place)) {
    if (!table->upsert_keys) table->receipt = {mark_.id(), mark_.receipt};
  } else if (auto* delta = std::get_if<DeltaEndpoint>(&plan_.to.place)) {
    if (delta->upsert_keys.empty()) delta->receipt = {"weir-" + mark_.id(), mark_.receipt};
  } else if (!replaces_files(plan_)) {
    std::get<FileEndpoint>(plan_.to.place).location.file = file_of_load(plan_, mark_.loads + 1);
  }
}

void Increment::take_changed_files() {
  std::map<std::string, Value> known(std::from_range, mark_.reached["files"].object());
  transfer_.takes_file = [this, known = std::move(known)](const SelectedFile& file) {
    const Value stamp = Array{file.modified, file.size};
    files_.add(file.path, stamp);
    const auto before = known.find(file.path);
    return before == known.end() || before->second != stamp;
  };
}

void Increment::take_past_watermark() {
  const Ticks now = transfer_.connections.now();
  const Watermark rules{.column = plan_.increment->column,
                        .last = mark_.reached,
                        .restart_hint = restart_hint,
                        .today = now - (now % ticks_per_day),
                        .text_is_time = true};
  if (plan_.from.table()) plan_.from = narrowed(transfer_, plan_.from, rules);

  transfer_.sift = [this, rules](const Transfer::Read& read, RowSink& sink) {
    WatermarkFilter filter(rules, sink);
    read(filter);
    promise(filter.finish(transfer_.reporter));
  };
}

void Increment::take_captured_changes() {
  const Endpoint table = plan_.from;
  const Capture capture(transfer_, table, restart_hint);
  const std::string newest = capture.newest();

  // Each change is applied by its key, so one that the first load has already does no harm.
  std::get<TableEndpoint>(plan_.from.place).query =
      mark_.reached.is_null()
          ? capture.whole("1 = 1")
          : capture.changes(Capture::stored_lsn(mark_.reached["lsn"]), newest, newest, true);
  next_ = Object{{"lsn", newest}};

  plan_.change_keys =
      plan_.to.table() ? plan_.to.table()->upsert_keys.value_or({}) : plan_.to.delta()->upsert_keys;
  if (plan_.change_keys.empty()) {
    for (const std::string& key : capture.primary_key())
      plan_.change_keys.push_back(name_in_sink(plan_.translator, key));
  }

  const JsonPath change{true, {std::string(change_column)}};
  if (!plan_.translator.mappings.empty()) plan_.translator.mappings.push_back({{change}, {change}});
  transfer_.sift = [](const Transfer::Read& read, RowSink& sink) {
    OnlyChange changes(sink);
    read(changes);
  };
}

void Increment::promise(Value next) {
  mark_.pending = std::move(next);
  mark_.save();
}

void Increment::start() {
  if (plan_.from.files()) next_ = Object{{"files", std::move(files_)}};
  if (!next_.is_null()) promise(next_);
}

void Increment::finish() { mark_.advance(); }

}  // namespace weir::copy
