#include <ranges>

#include "copy/file_sink.hpp"
#include "core/encoding.hpp"
#include "datasets/written.hpp"

namespace weir::copy {
namespace {

class CountedOutput final : public Output {
public:
  CountedOutput(Transfer& transfer, std::unique_ptr<Output> output)
      : transfer_(transfer), output_(std::move(output)) {}

  void write(std::string_view bytes) override {
    transfer_.check_stop();
    output_->write(bytes);
    transfer_.bytes_written += std::ssize(bytes);
  }
  void adopt(const std::string& from, std::int64_t size) override {
    transfer_.check_stop();
    output_->adopt(from, size);
    transfer_.bytes_written += size;
  }
  void seal() override { output_->seal(); }
  void commit() override {
    output_->commit();
    ++transfer_.files_written;
  }

private:
  Transfer& transfer_;
  std::unique_ptr<Output> output_;
};

}  // namespace

// One file on its way into the sink. An archive must know its size first, so there it waits in a
// scratch file.
class FileSink::Entry final : public Output {
public:
  Entry(FileSink& sink, std::string name, bool packs) : sink_(sink), name_(std::move(name)) {
    if (packs && sink.place_.compression.is_archive()) {
      scratch_ = scratch_file();
    } else {
      output_ = sink.create(sink.path_of(name_, packs), packs);
    }
  }

  void write(std::string_view bytes) override {
    output_ ? output_->write(bytes) : scratch_.write(bytes);
  }
  void adopt(const std::string& from, std::int64_t size) override {
    output_ ? output_->adopt(from, size) : Output::adopt(from, size);
  }
  void seal() override {
    output_ ? sink_.add_ready(std::move(output_))
            : sink_.add_to_archive(name_, std::move(scratch_));
  }
  void commit() override { sink_.commit(); }

private:
  FileSink& sink_;
  std::string name_;
  std::unique_ptr<Output> output_;
  File scratch_;
};

// Writes one file, or with maxRowsPerFile a numbered series of them.
class FileSink::Rows final : public RowWriter {
public:
  Rows(FileSink& sink, std::string name) : sink_(sink), name_(std::move(name)) {}

  void begin(const Schema& schema) override {
    schema_ = schema;
    start_file();
  }

  bool write(const Batch& batch) override {
    if (!sink_.splits_files()) return rows_->write(batch);
    for (std::int64_t done = 0; done < batch.rows;) {
      if (room_ == 0) {
        end_file();
        start_file();
      }
      const std::int64_t count = std::min(room_, batch.rows - done);
      rows_->write(batch.slice(done, count));
      room_ -= count;
      done += count;
    }
    return true;
  }

  void commit() override {
    end_file();
    while (sink_.splits_files() && sink_.retire(next_name())) continue;
  }

private:
  std::string next_name() {
    Path name = name_;
    if (sink_.splits_files())
      name.replace_filename(
          cat(name.stem().string(), "_", zero_padded(number_++, 5), name.extension().string()));
    return name.string();
  }

  void end_file() {
    rows_->commit();
    rows_.reset();
    output_->seal();
  }

  void start_file() {
    output_ = sink_.open(next_name(), true);
    rows_ = sink_.place_.format->write_to(*output_, sink_.reporter());
    rows_->begin(schema_);
    room_ = sink_.place_.max_rows;
  }

  FileSink& sink_;
  std::string name_;
  Schema schema_;
  std::unique_ptr<Output> output_;
  std::unique_ptr<RowWriter> rows_;
  std::int64_t number_ = 0;
  std::int64_t room_ = 0;
};

FileSink::FileSink(Transfer& transfer, Endpoint endpoint)
    : transfer_(transfer),
      endpoint_(std::move(endpoint)),
      store_(transfer.connections.store(endpoint_.service, transfer.stop)) {}

std::string FileSink::generated_stem() const {
  return place_.is_legacy ? "Data." + transfer_.activity_run_id
                          : cat("data_", transfer_.activity_run_id, "_", new_guid());
}

bool FileSink::may_write(const std::string& place) const {
  return place.starts_with(store_->describe(place_.location.folder_path()) + "/");
}

std::string FileSink::path_of(const std::string& name, bool packs) const {
  const std::string extension = packs && !iends_with(name, place_.compression.extension())
                                    ? place_.compression.extension()
                                    : "";
  return join_path(
      {place_.location.folder_path(), fixed_name().empty() ? name + extension : fixed_name()});
}

std::vector<std::string> FileSink::paths() const {
  return std::ranges::to<std::vector>(std::views::values(paths_));
}

std::unique_ptr<Output> FileSink::create(const std::string& path, bool packs) {
  {
    const std::scoped_lock lock(mutex_);
    if (first_paths_.size() < datasets::most_files_described) first_paths_.push_back(path);
    if (!paths_.emplace(store_->describe(path), path).second) {
      throw Error("UserErrorDuplicateSinkFile",
                  cat("Two files would both be written as '", path, "'."),
                  "leave the sink's file name empty, or set copyBehavior to MergeFiles or "
                  "FlattenHierarchy");
    }
  }
  return compressing(std::make_unique<CountedOutput>(transfer_, store_->create_in_set(path)),
                     packs ? place_.compression : Compression());
}

std::unique_ptr<Output> FileSink::open(const std::string& name, bool packs) {
  return std::make_unique<Entry>(*this, name, packs);
}

void FileSink::add_ready(std::unique_ptr<Output> output) {
  output->seal();
  const std::scoped_lock lock(mutex_);
  ready_.push_back(std::move(output));
}

void FileSink::add_to_archive(const std::string& name, File content) {
  if (fixed_name().empty()) {
    auto output = create(path_of(name, true), true);
    ArchiveWriter archive(*output, place_.compression);
    archive.add(Path(name).filename().string(), std::move(content));
    archive.finish();
    return add_ready(std::move(output));
  }
  const std::scoped_lock lock(archive_mutex_);
  if (!archive_) {
    archive_output_ = create(path_of(name, true), true);
    archive_ = std::make_unique<ArchiveWriter>(*archive_output_, place_.compression);
  }
  archive_->add(name, std::move(content));
}

void FileSink::write_bytes(const std::string& name, bool packs,
                           const std::function<void(Output&)>& fill) {
  const auto output = open(name, packs);
  fill(*output);
  output->seal();
}

std::unique_ptr<RowWriter> FileSink::write_rows(const std::string& name, bool takes_prefix) {
  if (place_.refusal_of_rows) throw Error(*place_.refusal_of_rows);

  const bool prefixed = takes_prefix && splits_files() && !place_.name_prefix.empty();
  return std::make_unique<Rows>(*this, prefixed ? place_.name_prefix + extension() : name);
}

bool FileSink::retire(const std::string& name) {
  std::string path = path_of(name, true);
  const auto found = store_->find(path);
  if (!found || found->is_folder) return false;
  const std::scoped_lock lock(mutex_);
  retired_.push_back(std::move(path));
  return true;
}

// The last goes first, so that a crash leaves no gap in the series to hide the rest behind.
void FileSink::remove_retired() {
  std::vector<std::string> paths = std::exchange(retired_, {});
  std::erase_if(paths, [&](const std::string& path) {
    return has_written(store_->describe(path)) || !store_->find(path);
  });
  if (paths.empty()) return;
  for (const std::string& path : paths | std::views::reverse) store_->remove(path);
  store_->flush();
  transfer_.reporter.warn(
      Notice::PartsRemoved,
      cat("Removed ", counted(std::ssize(paths), "older part"), ", from '", paths[0],
          "' on, that would have held rows twice. ADF leaves such parts."));
}

void FileSink::commit() {
  if (const auto archive = std::move(archive_)) {
    archive->finish();
    add_ready(std::move(archive_output_));
  }
  transfer_.check_stop();
  for (const auto& output : std::exchange(ready_, {})) output->commit();
  store_->flush();
  remove_retired();
  const std::scoped_lock lock(mutex_);
  if (first_paths_.empty() || !format().has_rows()) return;
  if (!report_) {
    report_ = transfer_.written.size();
    transfer_.written.emplace_back();
  }
  transfer_.written.at(*report_) = describe_written(endpoint_, first_paths_);
}

}  // namespace weir::copy
