#pragma once

#include "dataflow/run/session.hpp"

namespace weir::dataflow {

// Files, as the session's engine reads them.
struct Stored {
  std::string from;           // Empty if there are none.
  std::vector<Field> fields;  // Those that any of the files has.
  std::int64_t rows = 0;
  bool is_staged = false;  // Spark could not read them as they were.
  bool has_int96 = false;
  std::set<std::string> in_nanoseconds;  // The columns whose times are stored so.
  std::set<std::string> of_mixed_types;  // The columns that the files store in different ways.
  std::multimap<std::int64_t, std::string> names_by_id;  // Of the columns that have numbers.
  std::vector<std::string> local_files;  // Empty if only their footers are on this machine.
};

// Without `may_stage`, files that would have to be staged give only that fact.
Stored open_parquet(Session& session, connectors::Store& store,
                    const std::vector<connectors::Entry>& files, bool may_stage = true);

// A value that changes as a local Parquet file's column takes the type that all the files share.
std::optional<std::string> changed_by_merging(LocalEngine& engine, const std::string& file,
                                              const Field& merged);

// Whether a local Parquet file has a time in this column that is no whole number of microseconds.
bool has_nanoseconds(const std::string& file, const std::string& column);

}  // namespace weir::dataflow
