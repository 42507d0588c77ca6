#pragma once

#include <stop_token>

#include "core/files.hpp"
#include "core/value.hpp"

namespace weir::copy {

// How far a Copy job has read one table, as a file of JSON in the state folder. Whoever holds one
// keeps other runs of that table waiting.
class Mark {
public:
  // `key` tells the table from all others.
  Mark(const Path& state, const std::string& key, const std::stop_token& stop);

  // Makes the members below durable, all or none.
  void save() const;
  // The pending mark's rows are in the sink.
  void advance();
  // Has the next load take every row.
  void reset();
  // Its name in the sink's receipts.
  [[nodiscard]] std::string id() const { return file_.stem(); }

  std::string
      source;     // What was read, and by what. The mark holds only for that. Empty if it is new.
  Value reached;  // Null before the first load.
  std::int64_t loads = 0;  // How often it has moved. A reset keeps this.
  // What it will be once the rows that are on their way have arrived, and the number that the sink
  // commits with those.
  Value pending;
  std::int64_t receipt = 0;

private:
  Path file_;
  File lock_;
};

}  // namespace weir::copy
