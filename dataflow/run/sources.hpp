#pragma once

#include "connectors/stores/selection.hpp"
#include "dataflow/run/session.hpp"
#include "dataflow/run/stored.hpp"

namespace weir::dataflow {

// Rows that an engine can read, and how many.
struct Opened {
  Scanned scanned;
  std::int64_t rows = 0;
  // Purges or moves its files, once every sink is written.
  std::function<void()> finish = [] {};
};

Opened open_source(Session& session, const Terminal& source, const datasets::Endpoint& place);
Opened open_table_source(Session& session, const Terminal& source, const datasets::Endpoint& place);
Opened open_delta_source(Session& session, const Terminal& source, const datasets::Endpoint& place);

// For a source that reads only what is new. `way` is how it tells that.
Checkpoints::Mark& open_mark(Session& session, const Terminal& source,
                             const datasets::Endpoint& place, const std::string& way);
bool skips_initial_load(const Session& session, const Terminal& source,
                        const Checkpoints::Mark& mark);
// Marks each row by the number that change data capture gives its change.
void mark_by_change(Stream& stream, const Expr& change);

// The files that a source's dataset and options choose.
std::vector<connectors::SelectedFile> choose_files(connectors::Store& store,
                                                   const connectors::FileLocation& location,
                                                   const Properties& options,
                                                   const Reporter& reporter);

// `columns` have stored names, and the types that they are to have. One with no name is NULL.
Stream scan_files(const Stored& stored, const std::vector<Field>& columns);
// Adds a column that the files' paths give, such as the one that `rowUrlColumn` names.
void add_file_column(Scanned& scanned, const std::string& name, const Expr& given);
// A column that has one value, or none, for each file of such a stream.
Expr by_file(const Stream& stream, const std::vector<std::optional<std::string>>& values);

}  // namespace weir::dataflow
