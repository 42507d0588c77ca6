#include "copy/marks.hpp"

#include <fcntl.h>

#include "connectors/stores/folder_store.hpp"
#include "core/clock.hpp"
#include "core/encoding.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir::copy {
namespace {

constexpr int format = 1;

Value read_mark(const Path& file) try {
  const auto input = connectors::read_file(File(file, O_RDONLY));
  Value stored = parse_json(connectors::read_all(*input, std::size_t{1} << 31U));
  if (stored["format"] != Value(format)) throw Error("", "It is of an unknown format.");
  return stored;
} catch (const Error& error) {
  throw Error("MarkDamaged", cat("The mark '", file.string(), "' cannot be read. ", error.message),
              "restore it, or delete it to copy the table from its start");
}

}  // namespace

Mark::Mark(const Path& state, const std::string& key, const std::stop_token& stop)
    : file_(state / "marks" / (sha256_hex(key).substr(0, 24) + ".json")) {
  std::filesystem::create_directories(file_.parent_path());
  lock_ = File(Path(file_).replace_extension(".lock"), O_RDWR | O_CREAT);
  while (!lock_.try_lock()) sleep_thread(20 * ticks_per_millisecond, stop);
  if (!std::filesystem::exists(file_)) return;

  const Value stored = read_mark(file_);
  source = stored["source"].string();
  reached = stored["reached"];
  loads = stored["loads"].integer();
  pending = stored["pending"];
  receipt = stored["receipt"].integer();
}

void Mark::save() const {
  const Object stored{{"format", format}, {"source", source},   {"reached", reached},
                      {"loads", loads},   {"pending", pending}, {"receipt", receipt}};
  const auto folder = connectors::open_folder_store(file_.parent_path());
  const auto output = folder->create(file_.filename());
  output->write(to_indented_json(stored) + "\n");
  output->seal();
  output->commit();
  folder->flush();
}

void Mark::reset() {
  source = "nothing";
  reached = pending = {};
  save();
}

void Mark::advance() {
  if (pending != reached) ++loads;
  reached = std::exchange(pending, {});
  save();
}

}  // namespace weir::copy
