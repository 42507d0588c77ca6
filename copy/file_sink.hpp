#pragma once

#include <map>
#include <mutex>
#include <set>

#include "connectors/formats/archive.hpp"
#include "connectors/formats/format.hpp"
#include "connectors/stores/selection.hpp"
#include "copy/transfer.hpp"

namespace weir::copy {

// A folder that files are written to, from any number of threads. None of them takes its place
// until commit, so a copy that fails leaves the folder as it was.
class FileSink {
public:
  FileSink(Transfer& transfer, Endpoint endpoint);

  [[nodiscard]] const Format& format() const { return *place_.format; }
  [[nodiscard]] const Compression& compression() const { return place_.compression; }
  [[nodiscard]] const std::string& extension() const { return place_.extension; }
  [[nodiscard]] const Reporter& reporter() const { return transfer_.reporter; }
  [[nodiscard]] Store& store() const { return *store_; }
  [[nodiscard]] std::string folder() const { return place_.location.folder_path(); }
  // The dataset's file name; empty if it has none.
  [[nodiscard]] const std::string& fixed_name() const { return place_.location.file; }
  [[nodiscard]] bool splits_files() const { return place_.max_rows > 0; }
  [[nodiscard]] bool is_one_archive() const { return place_.is_one_archive(); }
  // A name that no other copy will use, less the extension.
  [[nodiscard]] std::string generated_stem() const;
  // `place` is as a store describes it.
  [[nodiscard]] bool has_written(const std::string& place) const { return paths_.contains(place); }
  [[nodiscard]] bool may_write(const std::string& place) const;

  // `name` is relative to the dataset's folder, and gives way to a fixed name. Without `packs`, the
  // bytes are compressed already.
  void write_bytes(const std::string& name, bool packs, const std::function<void(Output&)>& fill);
  // Its commit makes the files ready for the sink's own.
  std::unique_ptr<RowWriter> write_rows(const std::string& name, bool takes_prefix);
  // For a file of a numbered series that an earlier run wrote and this one may not: left beside the
  // new ones, it would hold rows twice. Commit removes it. False if there is no such file.
  bool retire(const std::string& name);
  [[nodiscard]] std::string place_of(const std::string& name) const {
    return store_->describe(path_of(name, true));
  }
  // All that it has written, as a store describes them.
  [[nodiscard]] std::vector<std::string> places() const { return keys_of(paths_); }
  // The same, by their paths within the store.
  [[nodiscard]] std::vector<std::string> paths() const;
  // Puts the files that are ready in their places.
  void commit();

private:
  class Entry;
  class Rows;

  [[nodiscard]] std::string path_of(const std::string& name, bool packs) const;
  std::unique_ptr<Output> create(const std::string& path, bool packs);
  // An output whose seal makes it ready.
  std::unique_ptr<Output> open(const std::string& name, bool packs);
  void remove_retired();
  void add_ready(std::unique_ptr<Output> output);
  void add_to_archive(const std::string& name, File content);

  Transfer& transfer_;
  Endpoint endpoint_;
  const FileEndpoint& place_ = *endpoint_.files();
  std::unique_ptr<Store> store_;
  std::vector<std::string> first_paths_;
  std::optional<std::size_t> report_;  // Its place among what the transfer has written.

  std::mutex mutex_;
  std::map<std::string, std::string> paths_;  // Within the store, by their whole places.
  std::vector<std::string> retired_;
  std::vector<std::unique_ptr<Output>> ready_;
  // Under a fixed name, one archive takes every file.
  std::mutex archive_mutex_;
  std::unique_ptr<Output> archive_output_;
  std::unique_ptr<ArchiveWriter> archive_;
};

}  // namespace weir::copy
