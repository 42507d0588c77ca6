#pragma once

#include "connectors/copy/file_source.hpp"
#include "connectors/copy/sink.hpp"
#include "dataflow/run/stored.hpp"
#include "dataflow/spark/cluster.hpp"

namespace weir::dataflow {

// Delimited text on Spark. Its own CSV code cannot tell "" from NULL, and guesses at what is
// malformed. So lines are taken apart and put together in SQL, by the rules of the connectors.

struct StoredText {
  Stored stored;
  std::vector<std::size_t> origins;  // Of the chosen files, those that have rows or a header.
  std::vector<connectors::Schema> schemas;  // Of each of those.
};

// Nothing unless the files are uncompressed UTF-8 whose rows are all well formed and equally wide.
// The connectors must then read them, to say what is amiss.
std::optional<StoredText> open_delimited(Session& session, connectors::FileSource& source,
                                         std::span<const connectors::SelectedFile> files);

// The columns of a file, from its start or its footer.
connectors::Schema columns_of(connectors::FileSource& source, const connectors::SelectedFile& file);

bool cluster_can_write(const connectors::FileSink& sink);
// What follows SELECT, for a kept table whose first columns are the texts of `schema`.
std::string line_of(Session& session, const connectors::FileSink& sink,
                    const connectors::Schema& schema, const std::string& table,
                    const std::string& keys);
Layout layout_of(const connectors::FileSink& sink, const connectors::Schema& schema);
// A file that has no rows.
std::string empty_file(const connectors::FileSink& sink, const connectors::Schema& schema);

}  // namespace weir::dataflow
