#include "dataflow/run/checkpoints.hpp"

#include <fcntl.h>

#include <filesystem>

#include "connectors/stores/store.hpp"
#include "core/clock.hpp"
#include "core/encoding.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir::dataflow {

namespace fs = std::filesystem;

namespace {

Path with_extension(Path file, const char* extension) { return file.replace_extension(extension); }

Value read_mark(const Path& file) {
  try {
    const auto input = connectors::read_file(File(file, O_RDONLY));
    const Value stored = parse_json(connectors::read_all(*input, std::size_t{1} << 31U));
    if (!stored["mark"].is_object()) throw Error("", "It has no mark.");
    return stored["mark"];
  } catch (const Error& error) {
    throw Error("CheckpointDamaged",
                cat("The checkpoint '", file.string(), "' cannot be read. ", error.message),
                "restore it, or delete it to read the source from its start");
  }
}

}  // namespace

Checkpoints::Mark& Checkpoints::open(const std::string& source, const std::string& place) {
  Mark& mark = marks_.emplace_back();
  if (!are_kept()) return mark;

  // A loop may pass one source many tables, and each needs a mark of its own.
  mark.owner = {{"key", key_}, {"source", source}, {"place", place}};
  mark.file = folder_ / (sha256_hex(to_json(mark.owner)).substr(0, 24) + ".json");
  fs::create_directories(folder_);
  mark.lock = File(with_extension(mark.file, ".lock"), O_RDWR | O_CREAT);
  while (!mark.lock.try_lock()) sleep_thread(20 * ticks_per_millisecond, stop_);

  if (const Path pending = with_extension(mark.file, ".pending"); fs::exists(pending)) {
    throw Error(
        "CheckpointInDoubt",
        "An earlier run ended while it was committing, so its rows may or may not be in the "
        "sinks.",
        cat("look there; if they are, rename '", pending.string(),
            "' to end in .json, and if they are not, delete it"));
  }
  if (fs::exists(mark.file)) mark.last = read_mark(mark.file);
  return mark;
}

void Checkpoints::prepare(bool is_repeatable) {
  for (const Mark& mark : marks_) {
    if (mark.file.empty() || mark.next.is_null() || mark.next == mark.last) continue;
    Object stored = mark.owner;
    stored.add("mark", mark.next);

    const Path draft = with_extension(mark.file, ".draft");
    File file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    file.write(to_indented_json(std::move(stored)) + "\n");
    file.sync();
    drafts_.emplace_back(is_repeatable ? draft : with_extension(draft, ".pending"), mark.file);
    fs::rename(draft, drafts_.back().first);
  }
  if (!drafts_.empty()) sync_folder(folder_);
}

void Checkpoints::commit() {
  for (const auto& [draft, file] : drafts_) fs::rename(draft, file);
  if (!std::exchange(drafts_, {}).empty()) sync_folder(folder_);
}

void Checkpoints::abandon() {
  for (const auto& entry : std::exchange(drafts_, {})) fs::remove(entry.first);
}

}  // namespace weir::dataflow
