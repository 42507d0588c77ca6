#pragma once

#include "copy/translator.hpp"
#include "datasets/bind.hpp"

namespace weir::copy {

// A fault, with the side that it arose on.
struct CopyFailure : Error {
  enum class Side : std::uint8_t { Source, Sink };

  CopyFailure(const Error& cause, Side which) : Error(cause), side(which) {}

  Side side;
};
using Side = CopyFailure::Side;

// Gives whatever `work` throws that side, unless it has one.
template <class Work>
auto on_side(Side side, Work work) {
  try {
    return work();
  } catch (const CopyFailure&) {
    throw;
  } catch (...) {
    throw CopyFailure(current_error(), side);
  }
}

// Where a Copy or a Delete says what it did.
struct LogPlace {
  // From {"linkedServiceName": …, "path": …}.
  static LogPlace read(const Binder& binder, const Properties& written);

  Service service;
  std::string folder;  // The log goes below it, into a folder named for the activity run.
};

// Of a Copy job's table that takes only what is new.
struct IncrementRules {
  std::string key;     // Of its mark.
  std::string column;  // With none, it goes by files' times, or by change data capture.
  bool truncates_first = false;
};

// All that a Copy is to do.
struct CopyPlan {
  // Whether files go across as they are, unless several must become one. If not, rows are read
  // out of them.
  [[nodiscard]] bool may_copy_bytes() const;
  // Whether a second attempt leaves the same rows as a single one would.
  [[nodiscard]] bool is_repeatable() const;
  // Has a sink that is a table lose its rows as it gets the new ones.
  void empty_sink_first();

  Endpoint from;
  Endpoint to;
  Translator translator;
  std::optional<IncrementRules> increment;
  std::vector<std::string> change_keys;  // If the rows are changes, what they are applied by.

  bool skips_bad_rows = false;
  bool skips_missing_files = true;
  bool reports_skipped_files = false;
  bool verifies = false;  // It checks that all which it read has arrived.
  std::optional<std::int64_t> files_at_once;

  std::optional<LogPlace> log;
  bool redirects_rows = false;  // The log is in its oldest form: the skipped rows themselves.
  bool logs_files = false;      // Each that is written, and not just what is skipped.
};

// `name` and `settings` are the activity's. Throws CopyFailure.
CopyPlan bind_copy(const Binder& binder, const std::string& name, const Properties& settings);

// For deleteFilesAfterCompletion on files that are not copied as they are.
Error cannot_move();

}  // namespace weir::copy
