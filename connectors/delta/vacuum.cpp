#include <algorithm>
#include <set>

#include "connectors/delta/transaction.hpp"
#include "core/clock.hpp"

namespace weir::connectors::delta {
namespace {

// A folder that is a table of its own, or a link, is left alone.
void find_data_files(Store& store, const std::string& folder, std::vector<Entry>& found) {
  for (Entry& entry : store.list(folder)) {
    const std::string name = entry.name();
    if (entry.is_link || ((name.starts_with('_') || name.starts_with('.')) &&
                          !(entry.is_folder && name.contains('='))))
      continue;
    if (!entry.is_folder && name.ends_with(".parquet")) found.push_back(entry);
    if (entry.is_folder && !store.find(entry.path + "/_delta_log"))
      find_data_files(store, entry.path, found);
  }
}

}  // namespace

std::int64_t vacuum(const Table& table, Ticks retention, Ticks now) {
  std::vector<Entry> files;
  find_data_files(table.store, table.root, files);
  const Snapshot snapshot = read_snapshot(table);
  std::set<std::string> live;
  std::map<std::string, Ticks> removed;
  for (const auto& entry : snapshot.files) live.insert(table.data_file(entry.second));
  for (const auto& entry : snapshot.tombstones) {
    const Value& time = entry.second["deletionTimestamp"];
    if (!time.is_integer()) continue;
    // A file is removed once for each deletion vector that it has had.
    Ticks& last = removed[table.data_file(entry.second)];
    last = std::max(last, unix_epoch + (time.integer() * ticks_per_millisecond));
  }
  std::int64_t count = 0;
  for (const Entry& file : files) {
    // A file that no commit names may be another writer's, so its age is by the real clock.
    const auto tombstone = removed.find(file.path);
    const Ticks age =
        tombstone == removed.end() ? Clock().now() - file.modified : now - tombstone->second;
    if (live.contains(file.path) || age <= retention) continue;
    table.store.remove(file.path);
    ++count;
  }
  table.store.flush();
  return count;
}

}  // namespace weir::connectors::delta
