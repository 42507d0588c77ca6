#include "copy/copier.hpp"

#include "copy/pump.hpp"
#include "copy/rest.hpp"
#include "copy/script_order.hpp"
#include "copy/spool.hpp"
#include "copy/table_engine.hpp"
#include "copy/table_sink.hpp"
#include "core/time_parser.hpp"

namespace weir::copy {
namespace {

class Counting final : public RowSink {
public:
  Counting(Transfer& transfer, RowSink& next) : transfer_(transfer), next_(next) {}

  void begin(const Schema& schema) override { next_.begin(schema); }
  bool write(const Batch& batch) override {
    transfer_.check_stop();
    next_.write(batch);
    transfer_.rows_written += batch.rows;
    transfer_.on_progress();
    return true;
  }

private:
  Transfer& transfer_;
  RowSink& next_;
};

// A time of today in an added column is the load's own stamp, which a table may round.
std::vector<Ticks> stamps_of(const Endpoint& source, Ticks now) {
  std::vector<Ticks> stamps;
  for (const AddedColumn& column : source.added_columns) {
    const auto time = parse_timestamp(column.text);
    if (time && std::abs(time->ticks - now) <= ticks_per_day) stamps.push_back(time->ticks);
  }
  return stamps;
}

}  // namespace

Copier::Copier(const CopyPlan& plan, Transfer& transfer, const std::stop_source& stop)
    : plan_(plan), transfer_(transfer), stop_(stop) {
  transfer.stamps = stamps_of(plan.from, transfer.connections.now());
  if (plan.translator.conversion.allows_truncation.value_or(false)) {
    for (const Loss loss : {Loss::DigitsCut, Loss::TimeCut, Loss::OffsetDropped, Loss::TextChanged})
      transfer.reporter = transfer.reporter.allowing(loss);
  }

  if (plan.to.files()) on_side(Side::Sink, [&] { sink_.emplace(transfer, plan.to); });
  source_ = on_side(Side::Source, [&] { return open_source(transfer, plan.from); });
  files_ = dynamic_cast<FileSource*>(source_.get());
  if (!files_) return;

  const bool has_rows = files_->format().has_rows() && (!sink_ || sink_->format().has_rows());
  parses_ = !plan.may_copy_bytes() || (has_rows && merges());
  if (parses_ && plan.from.files()->deletes_after) throw CopyFailure(cannot_move(), Side::Sink);

  // Documents that become columns are read once for their types, and once for their values.
  const bool is_read_twice = parses_ && files_->has_documents() &&
                             !shape_for(sink_ && sink_->format().has_documents()).whole;
  files_->expect_passes(is_read_twice ? 2 : 1);
}

void Copier::run() {
  on_side(Side::Sink, [&] {
    if (sink_) return to_files();

    if (plan_.to.delta() || !plan_.change_keys.empty()) {
      to_engine();
    } else {
      plan_.to.table() ? to_table() : to_rest();
    }
    if (files_) count_read(files_->files());
  });
}

std::vector<std::string> Copier::written_files() const {
  return sink_ ? sink_->paths() : std::vector<std::string>();
}

Shape Copier::shape_for(bool takes_documents) const {
  return source_->has_documents() ? plan_.translator.shape(takes_documents) : Shape();
}

void Copier::count_read(Files files) {
  for (const SelectedFile& file : files) transfer_.bytes_read += file.size;
  transfer_.files_read += std::ssize(files);
}

Copier::Reader Copier::reader(Shape shape, bool prefers_text, std::optional<Files> files) {
  shape.prefers_text = prefers_text;
  return [this, shape = std::move(shape), files](RowSink& sink) {
    const Reader read = [&](RowSink& next) {
      files ? files_->read(*files, shape, next) : source_->read(shape, next);
    };
    on_side(Side::Source, [&] { transfer_.sift ? transfer_.sift(read, sink) : read(sink); });
  };
}

void Copier::map_rows(const Reader& read, const Target& target, RowSink& next) {
  on_side(Side::Source, [&] {
    Mapper mapper(transfer_, plan_.translator, source_->has_documents(), target, next);
    read(mapper);
    mapper.finish();
  });
}

void Copier::move_rows(const Reader& read, const Target& target, RowWriter& writer) {
  Counting counted(transfer_, writer);
  pump([&](RowSink& channel) { map_rows(read, target, channel); }, counted, stop_);
  // Files are checked once they are all ready.
  if (!sink_) verify_rows();
  writer.commit();
}

void Copier::verify_rows() const {
  const std::int64_t arrived = transfer_.rows_written + transfer_.rows_skipped;
  if (!plan_.verifies || arrived == transfer_.rows_read) return;
  throw Error("DataConsistencyFailed", cat(counted(transfer_.rows_read, "row"), " were read, and ",
                                           arrived, " written or skipped."));
}

// What has been sent cannot be taken back, so nothing is until every row is known to be sound.
void Copier::to_rest() {
  const auto writer = open_rest_sink(transfer_, plan_.to);
  Spool rows(transfer_);
  map_rows(reader(shape_for(true), false), {.takes_documents = true}, rows);

  Counting counted(transfer_, *writer);
  rows.replay(counted);
  verify_rows();
  writer->commit();
}

void Copier::to_engine() {
  const auto writer =
      transfer_.connections.kept<TableEngine>().open_sink(transfer_, plan_.to, plan_.change_keys);
  const Target target{.columns = writer->existing_columns()};
  move_rows(reader(shape_for(false), !target.columns.empty()), target, *writer);
}

void Copier::to_table() {
  TableSink sink(transfer_, plan_.to);
  const Reader read = reader(shape_for(false), !sink.creates_table());
  if (!sink.needs_transaction()) {
    sink.prepare();
    return move_rows(read, {.columns = sink.existing_columns()}, sink);
  }

  // The source is read to its end first, so that no lock is held while a slow one is waited for.
  const bool follows = on_side(
      Side::Source, [&] { return follows_script(transfer_.connections, plan_.from, plan_.to); });
  Spool rows(transfer_);
  if (follows) {
    sink.prepare();
    source_ = open_table_source(transfer_, plan_.from, false, &sink.database());
    read(rows);
    // Running nothing checks that the source's SQL has not ended the transaction.
    on_side(Side::Source, [&] { sink.database().execute_in_transaction(""); });
  } else {
    read(rows);
    sink.prepare();
  }

  move_rows([&](RowSink& next) { rows.replay(next); }, {.columns = sink.existing_columns()}, sink);
}

}  // namespace weir::copy
