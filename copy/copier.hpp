#pragma once

#include <span>

#include "copy/file_sink.hpp"
#include "copy/file_source.hpp"
#include "copy/mapping.hpp"
#include "copy/plan.hpp"

namespace weir::copy {

// Carries out one CopyPlan. All of it blocks, and throws CopyFailure.
class Copier {
public:
  using Files = std::span<const SelectedFile>;

  // A file of the sink, and the files of the source whose rows it gets.
  struct Part {
    std::string name;
    Files files;
  };

  // Opens both ends, and chooses the files. `stop` must be the source of the transfer's token: a
  // thread that fails uses it to interrupt the others.
  Copier(const CopyPlan& plan, Transfer& transfer, const std::stop_source& stop);

  void run();

  // In place of `run`, another engine may make the parts of a Copy from files to files ready in the
  // sink, and then have them committed.
  [[nodiscard]] std::vector<Part> parts() const;
  [[nodiscard]] FileSource& file_source() const { return *files_; }
  [[nodiscard]] FileSink& file_sink() { return sink_.value(); }
  void commit_parts();

  [[nodiscard]] const CopyPlan& plan() const { return plan_; }
  // Whether rows are read, or else bytes copied.
  [[nodiscard]] bool parses() const { return parses_; }
  [[nodiscard]] std::size_t threads() const { return threads_; }
  // By their paths within their store.
  [[nodiscard]] std::vector<std::string> written_files() const;

private:
  // Hands the source's rows to a sink: all of them, or those of some files.
  using Reader = Transfer::Read;

  // copier.cpp
  [[nodiscard]] Shape shape_for(bool takes_documents) const;
  [[nodiscard]] Reader reader(Shape shape, bool prefers_text, std::optional<Files> files = {});
  void map_rows(const Reader& read, const Target& target, RowSink& next);
  void move_rows(const Reader& read, const Target& target, RowWriter& writer);
  void verify_rows() const;
  void count_read(Files files);
  void to_rest();
  void to_table();
  void to_engine();

  // copier_to_files.cpp
  [[nodiscard]] bool merges() const;
  [[nodiscard]] std::string name_for_all() const;
  [[nodiscard]] std::string name_for(const SelectedFile& file) const;
  void to_files();
  void write_rows(const std::string& name, std::optional<Files> files);
  void file_by_file();
  void copy_file(const SelectedFile& file);
  void verify_unchanged(const SelectedFile& file) const;
  void finish_moves(std::vector<const SelectedFile*>& moved);

  const CopyPlan& plan_;
  Transfer& transfer_;
  const std::stop_source& stop_;

  std::optional<FileSink> sink_;  // If it is of files.
  std::unique_ptr<Source> source_;
  FileSource* files_ = nullptr;  // The source, if it is of files.
  bool parses_ = true;
  std::size_t threads_ = 1;
};

}  // namespace weir::copy
