#include "daemon/scheduling/file_watcher.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <algorithm>
#include <csignal>

#include "core/encoding.hpp"
#include "core/unicode.hpp"
#include "daemon/alerts.hpp"

namespace weir::daemon {
namespace {

using connectors::Store;

template <class Files>
void list_matches(Store& store, const BlobEvents& events, const std::string& folder,
                  const Files& known, Files& into) {
  for (const connectors::Entry& entry : store.list(folder)) {
    if (!entry.is_folder && events.matches(entry.path))
      into[entry.path] = {entry.size, entry.modified};
    if (!entry.is_folder || entry.is_link || !events.may_hold_matches(entry.path)) continue;
    try {
      list_matches(store, events, entry.path, known, into);
    } catch (const std::filesystem::filesystem_error& fault) {
      if (fault.code() == std::errc::no_such_file_or_directory) continue;
      if (fault.code() != std::errc::permission_denied) throw;
      // Such as lost+found. What it was last seen to hold is taken to be there still.
      into.insert(known.lower_bound(entry.path + "/"), known.lower_bound(entry.path + "0"));
    }
  }
}

// A file that is moved in keeps its time of change, but not its ctime.
Ticks arrival_of(const Store& store, const std::string& path, Ticks modified) {
  struct stat found{};
  const auto local = store.local_file(path);
  if (!local || ::stat(local->c_str(), &found) != 0) return modified;
  return unix_epoch + (found.st_ctim.tv_sec * ticks_per_second) + (found.st_ctim.tv_nsec / 100);
}

// Linux grants a read lease only if no process has the file open for writing. Where it grants
// none at all, as on another user's file, this cannot tell.
bool is_being_written(const Path& path) {
  const File file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), path);
  ::fcntl(file.descriptor(), F_SETSIG, SIGURG);  // Which is ignored, should a writer come just now.
  return ::fcntl(file.descriptor(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
}

}  // namespace

std::unique_ptr<Store> watched_store(const Site& site, const pipelines::Factory& factory,
                                     const Trigger& trigger) {
  datasets::Connections& connections = site.workspace.connections();
  const auto resolve = [&](const std::string& name) {
    const pipelines::Program program =
        site.workspace.link(factory, pipelines::Kind::LinkedService, name);
    return datasets::ProgramResolver(program, connections.now()).service({name});
  };
  if (const std::string named = site.settings_of(trigger).linked_service; !named.empty())
    return connections.store(resolve(named));
  using ByFolder = std::map<std::string, std::unique_ptr<Store>>;
  ByFolder all;
  ByFolder matching;
  for (const pipelines::Definition& definition : factory.all(pipelines::Kind::LinkedService)) {
    try {
      const datasets::Service service = resolve(definition.name);
      if (!is_one_of(service.type, "AzureBlobFS AzureBlobStorage AzureStorage")) continue;
      auto store = connections.store(service);
      const std::string folder = store->describe("");
      (connections.account(service) == trigger.blobs.value().account ? matching : all)[folder] =
          std::move(store);
    } catch (const Error&) {
      continue;  // One that needs parameters, or is broken, has no folder to watch.
    }
  }
  ByFolder& chosen = matching.empty() ? all : matching;
  if (chosen.size() == 1) return std::move(chosen.begin()->second);
  throw Error(
      "InvalidConfiguration",
      cat("It is not clear which linked service holds its files. Add to weir.yaml: triggers: { ",
          trigger.name, ": { linkedService: NAME } }"));
}

bool FileWatcher::scan() {
  const std::scoped_lock lock(mutex_);
  if (auto current = site_.catalog.current(); current != definitions_) {
    definitions_ = std::move(current);
    watches_.clear();
    for (const auto& [name, entry] : definitions_->triggers) {
      if (entry.good && entry.good->blobs) watches_[name].trigger = entry.good;
    }
  }
  if (watches_.empty()) return false;
  bool found = false;
  NameMap<TriggerState> states = ledger_.triggers().all();
  for (auto& [name, watch] : watches_) {
    if (!site_.activation.is_started(*watch.trigger, states[name])) continue;
    // A storage account charges for each listing.
    if (watch.store && !watch.store->local_file("")) {
      if (monotonic_now() < watch.next_look) continue;
      watch.next_look = monotonic_now() + (10 * ticks_per_second);
    }
    try {
      found = scan(watch, states[name]) || found;
      site_.watch_problems.set(name, "");
    } catch (const sqlite::Failure&) {
      throw;
    } catch (...) {
      const std::string problem = current_error().located_message();
      if (!site_.watch_problems.set(name, problem)) continue;
      const Event event{Level::Error,
                        "triggerFailed",
                        cat("The trigger '", name, "' does not fire. ", problem),
                        {{"trigger", name}}};
      site_.log(event);
      queue_alert(ledger_, site_, event);
    }
  }
  return found;
}

bool FileWatcher::scan(Watch& watch, TriggerState state) {
  const Trigger& trigger = *watch.trigger;
  const BlobEvents& events = trigger.blobs.value();
  if (!watch.store) watch.store = watched_store(site_, definitions_->factory, trigger);

  // Not the folder's own path: a factory that is moved has missed nothing.
  const std::string pattern = cat("files ", site_.settings_of(trigger).linked_service, " ",
                                  events.account, " ", events.begins_with, "*", events.ends_with);
  const bool is_new = state.pattern != pattern;
  if (is_new) watch.known.emplace();
  if (!watch.known) watch.known = ledger_.watched_files().seen_by(trigger.name);

  std::map<std::string, Stamp>& known = *watch.known;
  std::map<std::string, Stamp> files;
  if (watch.store->find("")) {
    list_matches(*watch.store, events, "", known, files);
  } else if (!known.empty()) {
    throw Error("PathNotFound", cat("Its folder '", watch.store->describe(""),
                                    "' is gone. It may not be mounted."));
  }

  // What came after it was started by hand is news, even if this is its first look.
  if (is_new && state.pattern.empty() && state.seen_until > 0)
    std::erase_if(files, [&](const auto& file) {
      return arrival_of(*watch.store, file.first, file.second.modified) >= state.seen_until;
    });

  std::vector<std::pair<std::string, std::optional<Stamp>>> changes;
  for (const auto& [path, stamp] : files) {
    const auto before = known.find(path);
    if ((before == known.end() || before->second != stamp) &&
        (is_new || has_settled(watch, path, stamp)))
      changes.emplace_back(path, stamp);
  }
  for (const auto& entry : known) {
    if (!files.contains(entry.first) && has_settled(watch, entry.first, std::nullopt))
      changes.emplace_back(entry.first, std::nullopt);
  }
  std::erase_if(watch.settling, [&](const auto& entry) {
    const auto now = files.find(entry.first);
    return entry.second.first != (now == files.end() ? std::nullopt : std::optional(now->second));
  });
  if (changes.empty() && !is_new) return false;

  std::ranges::stable_sort(
      changes, {}, [](const auto& change) { return change.second.value_or(Stamp()).modified; });
  sqlite::Transaction transaction(ledger_.store());
  if (is_new) {
    ledger_.watched_files().forget_all(trigger.name);
    state.pattern = pattern;
    ledger_.triggers().save(trigger.name, state);
  }
  bool found = false;
  for (const auto& [path, stamp] : changes) found = record(trigger, path, stamp, !is_new) || found;
  transaction.commit();

  for (const auto& [path, stamp] : changes) {
    watch.settling.erase(path);
    if (stamp)
      known[path] = *stamp;
    else
      known.erase(path);
  }
  if (is_new)
    site_.log({Level::Info,
               "triggerWatching",
               cat("'", trigger.name, "' watches ", watch.store->describe(""), ". The ",
                   counted(std::ssize(files), "matching file"), " there now will not fire it."),
               {{"trigger", trigger.name}}});
  return found;
}

bool FileWatcher::has_settled(Watch& watch, const std::string& path,
                              std::optional<Stamp> stamp) const {
  auto& [seen, since] = watch.settling.try_emplace(path, stamp, monotonic_now()).first->second;
  if (std::exchange(seen, stamp) != stamp) since = monotonic_now();
  if (monotonic_now() - since < site_.config().serve.settle_seconds * ticks_per_second)
    return false;
  const auto local = stamp ? watch.store->local_file(path) : std::nullopt;
  return !local || !is_being_written(*local);
}

// What was seen and the firing for it are stored together, so each change fires once.
bool FileWatcher::record(const Trigger& trigger, const std::string& path,
                         std::optional<Stamp> stamp, bool fires) {
  if (stamp) {
    ledger_.watched_files().remember(trigger.name, path, *stamp);
  } else {
    ledger_.watched_files().forget(trigger.name, path);
  }

  const BlobEvents& events = trigger.blobs.value();
  const bool is_ignored_as_empty = stamp && stamp->size <= 0 && events.ignores_empty;
  const bool is_subscribed = stamp ? events.on_created : events.on_deleted;
  if (!fires || !is_subscribed || is_ignored_as_empty) return false;

  const std::string name = repair_utf8(path);
  const std::size_t slash = name.rfind('/');
  const Ticks now = site_.workspace.clock().now();
  const Object body{
      {"fileName", name.substr(slash + 1)},
      {"folderPath", name.substr(0, slash)},
      {"eventType", stamp ? "Microsoft.Storage.BlobCreated" : "Microsoft.Storage.BlobDeleted"}};
  Firing firing{.trigger = trigger.name,
                .key = cat(name, " ", new_guid()),
                .type = trigger.type,
                .scheduled = now,
                .outputs = Object{{"body", body}}};
  return ledger_.firings().add(firing, now);
}

}  // namespace weir::daemon
