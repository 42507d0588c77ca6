#include "copy/file_source.hpp"

#include <algorithm>

#include "connectors/formats/archive.hpp"
#include "copy/additional_columns.hpp"
#include "copy/rest.hpp"

namespace weir::copy {
namespace {

// Stops when the transfer does, and tells it how far the reading has come.
class WatchedInput final : public Input {
public:
  WatchedInput(Transfer& transfer, std::unique_ptr<Input> input, bool counts)
      : transfer_(transfer), input_(std::move(input)), counts_(counts) {}

  std::size_t read(char* buffer, std::size_t size) override {
    transfer_.check_stop();
    const std::size_t count = input_->read(buffer, size);
    if (counts_) transfer_.work_done += static_cast<std::int64_t>(count);
    transfer_.on_progress();
    return count;
  }

  File as_file() override { return input_->as_file(); }

private:
  Transfer& transfer_;
  std::unique_ptr<Input> input_;
  bool counts_;
};

// Says which file each batch and each fault is from, and remembers when no more is wanted.
class FromFile final : public RowSink {
public:
  explicit FromFile(RowSink& next) : next_(next) {}

  void begin(const Schema& schema) override {
    is_empty = schema.empty();
    next_.begin(schema);
  }
  bool write(const Batch& batch) override {
    Batch stamped = batch;
    stamped.file = path;
    return wanted = next_.write(stamped);
  }
  void reject(const Error& fault, std::string_view row) override {
    next_.reject(in_file(fault, path), row);
  }
  [[nodiscard]] std::int64_t row_limit() const override { return next_.row_limit(); }

  std::string path;
  bool wanted = true;
  bool is_empty = false;  // It has not even a first row.

private:
  RowSink& next_;
};

// Gives the first columns the names that their dataset has for them.
class Renaming final : public RowSink {
public:
  Renaming(const std::vector<std::string>& names, RowSink& next) : names_(names), next_(next) {}

  void begin(const Schema& schema) override {
    Schema named = schema;
    for (std::size_t i = 0; i < std::min(named.size(), names_.size()); ++i) {
      if (!names_[i].empty()) named[i].name = names_[i];
    }
    next_.begin(named);
  }
  bool write(const Batch& batch) override { return next_.write(batch); }
  void reject(const Error& fault, std::string_view row) override { next_.reject(fault, row); }
  [[nodiscard]] std::int64_t row_limit() const override { return next_.row_limit(); }

private:
  const std::vector<std::string>& names_;
  RowSink& next_;
};

template <class Work>
auto about(const SelectedFile& file, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    throw in_file(error, file.path);
  }
}

}  // namespace

FileSource::FileSource(Transfer& transfer, const Endpoint& endpoint,
                       std::optional<Selection> chosen)
    : transfer_(transfer), endpoint_(endpoint) {
  if (place_.download) {
    // A file that is copied or unpacked is to arrive as it is stored, even if its server calls its
    // gzip an encoding.
    const bool decodes = place_.format && place_.format->has_rows() && place_.compression.is_none();
    selection_ = {{download(transfer, *place_.download, decodes)}, true};
    return;
  }

  store_ = transfer.connections.store(endpoint.service, transfer.stop);
  selection_ = chosen ? std::move(*chosen) : select_files(*store_, place_.location, place_.filter);
  if (transfer.takes_file) std::erase_if(selection_.files, std::not_fn(transfer.takes_file));
}

void FileSource::expect_passes(std::int64_t passes) {
  for (const SelectedFile& file : files())
    transfer_.work_total += file.size * (place_.compression.is_archive() ? 1 : passes);
}

std::unique_ptr<Input> FileSource::open(const SelectedFile& file) {
  return file.open ? file.open()
                   : std::make_unique<WatchedInput>(transfer_, store_->open(file.path), true);
}

std::vector<SelectedFile> FileSource::unpacked(const SelectedFile& file) {
  const auto decompressed = [this, file] {
    return decompressing(open(file), place_.compression, file.size);
  };
  SelectedFile plain = file;
  if (!place_.compression.is_archive()) {
    const std::string extension = place_.compression.extension();
    if (iends_with(plain.relative, extension))
      plain.relative.resize(plain.relative.size() - extension.size());
    plain.open = decompressed;
    return {plain};
  }

  const std::string folder =
      place_.unpacks_into_folder ? file.relative : Path(file.relative).parent_path().string();
  std::vector<SelectedFile> entries;
  for (ArchiveEntry& entry : about(file, [&] {
         return unpack(*decompressed(), place_.compression.archive, file.size,
                       [&] { transfer_.check_stop(); });
       })) {
    plain.path = cat(file.path, "/", entry.name);
    plain.relative = join_path({folder, entry.name});
    plain.open = [this, open_entry = std::move(entry.open)] {
      return std::make_unique<WatchedInput>(transfer_, open_entry(), false);
    };
    entries.push_back(plain);
  }
  return entries;
}

void FileSource::read(const Shape& shape, RowSink& sink) {
  std::vector<SelectedFile> all;
  for (const SelectedFile& file : files()) all.append_range(unpacked(file));
  read(all, shape, sink);
}

void FileSource::read(std::span<const SelectedFile> files, const Shape& shape, RowSink& sink) {
  FromFile stamped(sink);
  AdditionalColumns widened(endpoint_.added_columns, stamped);
  const auto each_file = [&](const std::function<void(Input&)>& use) {
    for (auto file = files.begin(); file != files.end() && stamped.wanted; ++file) {
      stamped.path = file->path;
      widened.set_file(file->relative, file->partitions);
      about(*file, [&] {
        const auto input = open(*file);
        input->name = file->path;
        use(*input);
      });
    }
  };
  if (!has_documents()) {
    return each_file([&](Input& input) {
      Renaming named(place_.column_names, widened);
      place_.format->read_rows(input, named, transfer_.reporter);
      if (stamped.is_empty && place_.format->has_header()) report_empty(input.name);
    });
  }

  Shape own = shape;
  own.nesting_separator = place_.nesting_separator;
  const auto read_documents =
      shape.prefers_text ? &Format::read_documents_as_text : &Format::read_documents;
  tabulate(
      [&](const TakeDocument& take, const std::function<void()>& end_of_file) {
        each_file([&](Input& input) {
          (*place_.format.*read_documents)(
              input, [&](const Value& document) { return take(widened.added_to(document)); },
              transfer_.reporter);
          end_of_file();
        });
      },
      own, transfer_.reporter, stamped);
}

// An export that fails often leaves such a file, and a full load of it would empty its table. Among
// others that are not empty it is more often a part with no rows, or a mark such as _SUCCESS.
void FileSource::report_empty(const std::string& path) {
  if (!are_all_empty_)
    are_all_empty_ = std::ranges::all_of(files(), [](const Entry& file) { return file.size == 0; });
  const bool may_be_a_mark = !Path(path).has_extension();
  const Reporter reporter = transfer_.reporter.about_file(path);
  if (!place_.compression.is_archive() &&
      (is_one_named_file() || (*are_all_empty_ && !may_be_a_mark))) {
    reporter.lose(Loss::EmptyFile,
                  {"The file is empty, although its dataset says that it has a header.",
                   "export it again; a file with only its header is the way to say that there "
                   "are no rows"});
  } else if (!may_be_a_mark) {
    reporter.warn(Notice::FileWithoutRows, "The file is empty, and gave no rows.");
  }
}

void FileSource::copy_bytes(const SelectedFile& file, Output& output) {
  about(file,
        [&] { for_each_chunk(*open(file), [&](std::string_view chunk) { output.write(chunk); }); });
}

}  // namespace weir::copy
