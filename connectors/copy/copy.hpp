#pragma once

#include <span>

#include "connectors/copy/transfer.hpp"

namespace weir::connectors {

class FileSink;
class FileSource;
struct SelectedFile;
struct Translator;

// A fault, with the side that it arose on: "Source" or "Sink".
struct CopyFailure : Error {
  CopyFailure(const Error& cause, std::string_view which) : Error(cause), side(which) {}
  std::string_view side;
};

// Rows on their way from files to files, which something else than this process may move.
struct FileWork {
  struct Target {
    std::string name;  // In the sink.
    std::span<const SelectedFile> files;
  };

  const Endpoint& from;
  const Endpoint& to;
  const Translator& translator;
  FileSource& source;
  FileSink& sink;
  std::vector<Target> targets;  // Between them they have each of the source's files, in order.
};
// Makes the targets ready in the sink, or else does nothing and gives false.
using Offload = std::function<bool(const FileWork&)>;

struct CopyOutcome {
  bool parsed = true;

  std::size_t threads = 1;
};

// `activity` has the `translator` and the fault tolerance settings. `stop` must be the source of
// the transfer's token: a part that fails uses it to interrupt the others. Throws CopyFailure.
CopyOutcome copy(Transfer& transfer, const Endpoint& from, const Endpoint& to,
                 const Properties& activity, const std::stop_source& stop,
                 const Offload& offload = {});

}  // namespace weir::connectors
