#include "connectors/stores/shortcut_store.hpp"

#include <algorithm>
#include <mutex>

#include "core/text.hpp"

namespace weir::connectors {
namespace {

bool is_within(const std::string& path, const std::string& folder) {
  return folder.empty() || path == folder || path.starts_with(folder + "/");
}

class ShortcutStore final : public Store {
public:
  ShortcutStore(std::unique_ptr<Store> own, std::vector<Shortcut> shortcuts)
      : own_(std::move(own)), shortcuts_(std::move(shortcuts)), targets_(shortcuts_.size()) {}

  std::optional<Entry> find(const std::string& path) override {
    const auto [store, inner] = route(path);
    std::optional<Entry> entry = store.find(inner);
    if (!entry && !below(path).empty()) entry = Entry{.is_folder = true};
    if (entry) entry->path = path;
    return entry;
  }

  std::vector<Entry> list(const std::string& folder) override {
    const auto [store, inner] = route(folder);
    std::vector<std::string> added = below(folder);
    std::vector<Entry> entries;
    if (added.empty() || store.find(inner)) entries = store.list(inner);
    for (Entry& entry : entries)
      entry.path = folder.empty() ? entry.name() : cat(folder, "/", entry.name());

    for (const std::string& path : added) {
      if (std::ranges::contains(entries, path, &Entry::path)) continue;
      if (auto entry = find(path)) entries.push_back(std::move(*entry));
    }
    std::ranges::sort(entries, {}, &Entry::path);
    return entries;
  }

  std::unique_ptr<Input> open(const std::string& path) override {
    const auto [store, inner] = route(path);
    return store.open(inner);
  }

  std::unique_ptr<Output> create(const std::string& path) override {
    const auto [store, inner] = route(path);
    return store.create(inner);
  }

  void remove(const std::string& path) override {
    const auto [store, inner] = route(path);
    store.remove(inner);
  }

  void flush() override {
    own_->flush();
    const std::scoped_lock lock(mutex_);
    for (const auto& target : targets_) {
      if (target) target->flush();
    }
  }

  [[nodiscard]] std::optional<Path> local_file(const std::string& path) const override {
    const auto [store, inner] = route(path);
    return store.local_file(inner);
  }

  [[nodiscard]] std::string url(const std::string& path) const override {
    const auto [store, inner] = route(path);
    return store.url(inner);
  }

  [[nodiscard]] std::string describe(const std::string& path) const override {
    const auto [store, inner] = route(path);
    return store.describe(inner);
  }

private:
  [[nodiscard]] std::pair<Store&, std::string> route(const std::string& path) const {
    for (std::size_t i = 0; i < shortcuts_.size(); ++i) {
      const Shortcut& shortcut = shortcuts_[i];
      if (!is_within(path, shortcut.path)) continue;

      const std::scoped_lock lock(mutex_);
      if (!targets_[i]) targets_[i] = shortcut.open_target();
      return {*targets_[i], join_path({shortcut.target_path, path.substr(shortcut.path.size())})};
    }
    return {*own_, path};
  }

  // What the folder holds directly on the way to a shortcut.
  [[nodiscard]] std::vector<std::string> below(const std::string& folder) const {
    std::vector<std::string> paths;
    for (const Shortcut& shortcut : shortcuts_) {
      if (shortcut.path != folder && is_within(shortcut.path, folder))
        paths.push_back(shortcut.path.substr(0, shortcut.path.find('/', folder.size() + 1)));
    }
    return paths;
  }

  std::unique_ptr<Store> own_;
  std::vector<Shortcut> shortcuts_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Store>> targets_;
};

}  // namespace

std::unique_ptr<Store> with_shortcuts(std::unique_ptr<Store> own, std::vector<Shortcut> shortcuts) {
  if (shortcuts.empty()) return own;
  return std::make_unique<ShortcutStore>(std::move(own), std::move(shortcuts));
}

}  // namespace weir::connectors
