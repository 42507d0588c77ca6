#pragma once

#include <list>
#include <stop_token>

#include "core/files.hpp"
#include "core/value.hpp"

namespace weir::dataflow {

// How far each incremental source of one activity has read. Each mark is a file of JSON.
class Checkpoints {
public:
  // With no folder or no key, as in a preview, no mark is read or kept.
  Checkpoints(Path folder, std::string key, std::stop_token stop)
      : folder_(std::move(folder)), key_(std::move(key)), stop_(std::move(stop)) {}

  struct Mark {
    Value last;  // Null before the source's first run.
    Value next;

    Object owner;
    Path file;
    File lock;
  };
  // Waits for any other run that has the same mark.
  Mark& open(const std::string& source, const std::string& place);
  [[nodiscard]] bool are_kept() const { return !folder_.empty() && !key_.empty(); }

  // The sinks and the marks cannot commit as one. Between these two steps a crash leaves it unknown
  // whether the rows were written, and the next run then asks, unless it can do no harm to write
  // them again.
  void prepare(bool is_repeatable);
  void commit();
  // After `prepare`, if it is certain that no sink has changed.
  void abandon();

private:
  Path folder_;
  std::string key_;
  std::stop_token stop_;
  std::list<Mark> marks_;
  std::vector<std::pair<Path, Path>> drafts_;  // With the file that each is to become.
};

}  // namespace weir::dataflow
