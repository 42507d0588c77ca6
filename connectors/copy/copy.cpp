#include "connectors/copy/copy.hpp"

#include <algorithm>

#include "connectors/copy/file_source.hpp"
#include "connectors/copy/mapping.hpp"
#include "connectors/copy/pump.hpp"
#include "connectors/copy/rest.hpp"
#include "connectors/copy/script_order.hpp"
#include "connectors/copy/sink.hpp"
#include "connectors/copy/table_sink.hpp"
#include "core/encoding.hpp"
#include "core/time_parser.hpp"

namespace weir::connectors {
namespace {

using Files = std::span<const SelectedFile>;

template <class Work>
auto on_side(std::string_view side, Work work) {
  try {
    return work();
  } catch (const CopyFailure&) {
    throw;
  } catch (...) {
    throw CopyFailure(current_error(), side);
  }
}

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

class Copier {
public:
  Copier(Transfer& transfer, const Endpoint& from, const Endpoint& to, const Properties& activity,
         const std::stop_source& stop)
      : transfer_(transfer),
        from_(modernised(from, !to.is_files())),
        to_(modernised(to, !from.is_files())),
        activity_(activity),
        translator_(activity),
        stop_(stop),
        moves_files_(from_.settings.child("storeSettings").flag("deleteFilesAfterCompletion")) {
    for (const Value& column : from_.settings["additionalColumns"].array()) {
      const auto time = parse_timestamp(column["value"].string());
      if (time && std::abs(time->ticks - transfer.connections.now()) <= ticks_per_day)
        transfer.stamps.push_back(time->ticks);
    }
    if (!translator_.asks_for_truncation()) return;
    for (const Loss loss : {Loss::DigitsCut, Loss::TimeCut, Loss::OffsetDropped, Loss::TextChanged})
      transfer.reporter = transfer.reporter.allowing(loss);
  }

  CopyOutcome run(const Offload& offload) {
    std::optional<FileSink> sink;
    if (to_.is_files()) on_side("Sink", [&] { sink.emplace(transfer_, to_); });
    source_ = on_side("Source", [&] { return open_source(transfer_, from_); });
    files_ = dynamic_cast<FileSource*>(source_.get());
    on_side("Sink", [&] {
      outcome_.parsed = !files_ || !sink || !copies_bytes(*sink);
      if (moves_files_ && (outcome_.parsed || !files_->store())) {
        throw Error(
            "InvalidSetting",
            "deleteFilesAfterCompletion works only when files in a store are copied as bytes.",
            "use Binary datasets, or a Delete activity after the Copy");
      }
      if (files_)
        files_->expect_passes(outcome_.parsed && source_->has_documents() &&
                                      !shape_for(sink && sink->format().has_documents()).whole
                                  ? 2
                                  : 1);
      if (offload && hand_over(offload, sink)) return;
      if (sink) return to_files(*sink);
      to_.is_table() ? to_table() : to_rest();
      if (files_) count_read(files_->files());
    });
    return outcome_;
  }

private:
  [[nodiscard]] Shape shape_for(bool takes_documents) const {
    return source_->has_documents() ? translator_.shape(takes_documents) : Shape();
  }

  [[nodiscard]] std::string behaviour() const {
    return to_.settings.child("storeSettings")
        .choice("copyBehavior", "PreserveHierarchy FlattenHierarchy MergeFiles");
  }

  // Files that were each written under one fixed name would replace one another.
  [[nodiscard]] bool merges(const FileSink& sink) const {
    const bool several = files_->files().size() > 1 || files_->compression().is_archive();
    return behaviour() == "MergeFiles" ||
           (several && !sink.fixed_name().empty() && !sink.compression().is_archive());
  }

  [[nodiscard]] bool copies_bytes(const FileSink& sink) const {
    const Format& from = files_->format();
    const Format& to = sink.format();
    if (from.name() == "Binary" || to.name() == "Binary") {
      if (from.name() != to.name() && !(from.name() == "Binary" ? from_ : to_).is_legacy) {
        throw Error("FormatNotSupported",
                    "A Binary dataset copies only to and from another Binary dataset.");
      }
      if (behaviour() == "MergeFiles")
        throw Error("InvalidSetting",
                    "Binary files cannot be merged: copyBehavior cannot be MergeFiles.");
      return true;
    }
    return !from.signature().empty() && from.signature() == to.signature() && !merges(sink) &&
           !sink.splits_files() && translator_.mappings.empty() && translator_.collection.empty() &&
           !from_.settings.has("additionalColumns") &&
           !from_.settings.child("storeSettings").flag("enablePartitionDiscovery");
  }

  void count_read(Files files) {
    for (const SelectedFile& file : files) transfer_.bytes_read += file.size;
    transfer_.files_read += std::ssize(files);
  }

  // Hands the source's rows to a sink: all of them, or those of some files.
  using Reader = std::function<void(RowSink&)>;
  [[nodiscard]] Reader reader(Shape shape, bool prefers_text, std::optional<Files> files = {}) {
    shape.prefers_text = prefers_text;
    return [this, shape = std::move(shape), files](RowSink& sink) {
      on_side("Source",
              [&] { files ? files_->read(*files, shape, sink) : source_->read(shape, sink); });
    };
  }

  void map_rows(const Reader& read, const Target& target, RowSink& next) {
    on_side("Source", [&] {
      Mapper mapper(transfer_, translator_, source_->has_documents(), target, next);
      read(mapper);
      mapper.finish();
    });
  }

  void move_rows(const Reader& read, const Target& target, RowWriter& writer) {
    Counting counted(transfer_, writer);
    pump([&](RowSink& channel) { map_rows(read, target, channel); }, counted, stop_);
    writer.commit();
  }

  void move_rows(FileSink& sink, const std::string& name, std::optional<Files> files) {
    const Target target{sink.format().has_documents(), sink.format().name() == "DelimitedText"};
    move_rows(reader(shape_for(target.takes_documents), target.is_text, files), target,
              *sink.write_rows(name, !files_));
    if (files_ && !files) count_read(files_->files());
  }

  // What has been sent cannot be taken back, so nothing is until every row is known to be sound.
  void to_rest() {
    const auto writer = open_rest_sink(transfer_, to_);
    Spool rows(transfer_);
    map_rows(reader(shape_for(true), false), {.takes_documents = true}, rows);
    Counting counted(transfer_, *writer);
    rows.replay(counted);
    writer->commit();
  }

  void to_table() {
    TableSink sink(transfer_, to_);
    const Reader read = reader(shape_for(false), !sink.creates_table());
    if (!sink.has_script() && !sink.creates_table()) {
      sink.prepare();
      return move_rows(read, {.columns = sink.existing_columns()}, sink);
    }

    // The source is read to its end first, so that no lock is held while a slow one is waited for.
    const bool follows =
        on_side("Source", [&] { return follows_script(transfer_.connections, from_, to_); });
    Spool rows(transfer_);
    if (follows) {
      sink.prepare();
      source_ = open_table_source(transfer_, from_, false, &sink.database());
    }
    read(rows);
    if (follows) {
      // Running nothing checks that the source's SQL has not ended the transaction.
      on_side("Source", [&] { sink.database().execute_in_transaction(""); });
    } else {
      sink.prepare();
    }
    move_rows([&](RowSink& next) { rows.replay(next); }, {.columns = sink.existing_columns()},
              sink);
  }

  // What rows are written as. Under a fixed name it matters only inside an archive.
  static std::string name_for(const FileSink& sink, const std::string& stem) {
    if (sink.fixed_name().empty())
      return (stem.empty() ? sink.generated_stem() : stem) + sink.format().extension();
    std::string name = Path(sink.fixed_name()).filename().string();
    if (iends_with(name, sink.compression().extension()))
      name.resize(name.size() - sink.compression().extension().size());
    return name;
  }

  [[nodiscard]] std::string name_for(const FileSink& sink, const SelectedFile& file) const {
    Path name = behaviour() == "FlattenHierarchy" ? cat(sink.generated_stem(), "_", new_guid(),
                                                        Path(file.relative).extension().string())
                                                  : file.relative;
    if (outcome_.parsed && sink.fixed_name().empty())
      name.replace_extension(sink.format().extension());
    return name.string();
  }

  bool hand_over(const Offload& offload, std::optional<FileSink>& sink) {
    if (!files_ || !sink || !files_->store())
      throw unsupported("a Copy on Spark whose source or sink is not files in a store",
                        "take its engine out of weir.yaml");
    if (!outcome_.parsed) {
      transfer_.reporter.warn(
          "Its files need no parsing, so they were copied as bytes, and not on Spark.");
      return false;
    }
    const Files files = files_->files();
    if (files.empty()) return false;
    FileWork work{from_, to_, translator_, *files_, *sink};
    if (merges(*sink)) work.targets.push_back({name_for(*sink, source_->file_stem()), files});
    for (const SelectedFile& file : merges(*sink) ? Files() : files)
      work.targets.push_back({name_for(*sink, file), {&file, 1}});
    if (!offload(work)) return false;
    count_read(files);
    sink->commit();
    return true;
  }

  void to_files(FileSink& sink) {
    if (files_ && (!outcome_.parsed || !merges(sink))) {
      file_by_file(sink);
    } else if (!files_ || !files_->files().empty()) {
      move_rows(sink, name_for(sink, source_->file_stem()), std::nullopt);
    }
    sink.commit();
  }

  void file_by_file(FileSink& sink) {
    const Files files = files_->files();
    // A move commits as it goes, and an archive keeps its entries in order.
    const bool serial = moves_files_ || sink.is_one_archive();
    const std::int64_t wanted =
        serial ? 1 : activity_.integer("parallelCopies", outcome_.parsed ? 2 : 8, 0, 1000);
    outcome_.threads = std::clamp<std::size_t>(
        std::min(static_cast<std::size_t>(wanted), files.size()), 1, outcome_.parsed ? 4 : 32);
    const bool skips_missing = !outcome_.parsed && !files_->is_one_named_file() &&
                               activity_.child("skipErrorFile").flag("fileMissing", true);
    // Where one file may land on another that is still to be moved, all are read first.
    const bool commits_at_end =
        sink.is_one_archive() ||
        (moves_files_ && std::ranges::any_of(files, [&](const SelectedFile& file) {
           return sink.may_write(files_->store()->describe(file.path));
         }));
    std::vector<const SelectedFile*> moved;
    in_parallel(files.size(), outcome_.threads, stop_, [&](std::size_t index) {
      const SelectedFile& file = files[index];
      if (skips_missing && !files_->store()->find(file.path)) {
        ++transfer_.files_skipped;
        return transfer_.reporter.warn(
            cat("The file '", file.path, "' was gone when its turn came, and was skipped."));
      }
      copy_file(sink, file);
      count_read({&file, 1});
      if (!moves_files_) return;
      moved.push_back(&file);
      if (!commits_at_end) finish_moves(sink, moved);
    });
    finish_moves(sink, moved);
  }

  void finish_moves(FileSink& sink, std::vector<const SelectedFile*>& moved) {
    if (moved.empty()) return;
    sink.commit();
    Store& store = *files_->store();
    for (const SelectedFile* file : std::exchange(moved, {})) {
      // A file that was copied onto itself is the copy now.
      if (!sink.has_written(store.describe(file->path)))
        on_side("Source", [&] { store.remove(file->path); });
    }
    store.flush();
  }

  void copy_file(FileSink& sink, const SelectedFile& file) {
    const bool as_stored = !outcome_.parsed && files_->compression().same_as(sink.compression()) &&
                           !(sink.is_one_archive() && files_->files().size() > 1);
    for (const SelectedFile& part : as_stored ? std::vector{file} : on_side("Source", [&] {
           return files_->unpacked(file);
         })) {
      if (outcome_.parsed) {
        move_rows(sink, name_for(sink, part), Files(&part, 1));
      } else {
        sink.write_bytes(name_for(sink, part), !as_stored,
                         [&](Output& output) { files_->copy_bytes(part, output); });
      }
    }
  }

  Transfer& transfer_;
  Endpoint from_;
  Endpoint to_;
  const Properties& activity_;
  Translator translator_;
  const std::stop_source& stop_;
  bool moves_files_;
  std::unique_ptr<Source> source_;
  FileSource* files_ = nullptr;
  CopyOutcome outcome_;
};

}  // namespace

CopyOutcome copy(Transfer& transfer, const Endpoint& from, const Endpoint& to,
                 const Properties& activity, const std::stop_source& stop, const Offload& offload) {
  return on_side("Source", [&] { return Copier(transfer, from, to, activity, stop).run(offload); });
}

}  // namespace weir::connectors
