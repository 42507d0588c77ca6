#include <algorithm>
#include <array>

#include "activities/conventions.hpp"
#include "connectors/copy/log_file.hpp"
#include "connectors/stores/selection.hpp"

namespace weir::activities {
namespace {

using connectors::Entry;
using connectors::Store;

// Everything in a folder, each thing before the folder that holds it. A link is not followed.
void list_tree(Store& store, const std::string& folder, std::vector<Entry>& into) {
  for (const Entry& entry : store.list(folder)) {
    if (entry.is_folder && !entry.is_link) list_tree(store, entry.path, into);
    into.push_back(entry);
  }
}

constexpr std::array name_filters{"wildcardFileName", "wildcardFolderPath", "prefix",
                                  "fileListPath"};

bool is_blank(const Value& value) {
  return value.is_null() || (value.is_string() && trim(value.string()).empty());
}

bool is_computed(const Value& written) { return !expressions::Template(written).is_constant(); }

bool chooses_by_name(const Properties& filters) {
  return std::ranges::any_of(name_filters, [&](const char* key) { return filters.has(key); });
}

// A parameter that was never given a value is empty or null, and ADF takes that for no filter at
// all. Only a null that is written out says so on purpose.
void check_filters(const Context& context, const connectors::Endpoint& endpoint,
                   const Reporter& reporter) {
  const Value& written = context.activity().json["typeProperties"];
  const Properties filters = endpoint.settings.child("storeSettings");
  const bool names_a_file = !connectors::FileLocation(endpoint.dataset).file.empty();
  for (const auto& [key, value] : filters.value().object()) {
    const auto is_this = [&](const char* filter) { return iequals(filter, key); };
    const bool narrows = istarts_with(key, "modifiedDatetime") ||
                         (!names_a_file && std::ranges::any_of(name_filters, is_this));
    const bool is_meant = value.is_null() && !is_computed(written["storeSettings"][key]);
    if (narrows && is_blank(value) && !is_meant)
      reporter.lose(Loss::EmptyFilter, empty_filter(key));
  }

  if (names_a_file || chooses_by_name(filters)) return;
  for (const auto& [name, value] : context.settings()["dataset"]["parameters"].object()) {
    if (!is_blank(value) || !is_computed(written["dataset"]["parameters"][name])) continue;
    reporter.lose(Loss::EmptyFilter,
                  {cat("The dataset's parameter '", name,
                       "' came out empty, and the Delete would take a whole folder."),
                   "give it a value; if the folder is meant, write the empty text itself in place "
                   "of the expression"});
  }
}

// All is listed before anything goes, so a path that is refused costs no file.
std::vector<Entry> find_doomed(Store& store, const connectors::Endpoint& endpoint) {
  const connectors::FileLocation location(endpoint.dataset);
  Object options = endpoint.settings.child("storeSettings").value().object();
  const Properties given(options);
  const bool recursive = given.flag("recursive", endpoint.settings.flag("recursive"));
  options.set("recursive", recursive);
  const bool chosen = chooses_by_name(given);
  const bool filtered = chosen || connectors::TimeWindow(given).is_set();
  const std::string path = location.path();
  if (path.empty() && !filtered) {
    throw Error("InvalidSetting",
                cat("The dataset '", endpoint.dataset.name,
                    "' has an empty path, which would delete all of the bound folder."),
                "give it a container or a folder");
  }
  const auto target = chosen ? std::nullopt : store.find(path);
  if (!chosen && !target) return {};
  std::vector<Entry> doomed;
  if (target && target->is_link) return {*target};
  if (target && target->is_folder && recursive && !filtered) {
    list_tree(store, path, doomed);
    // A container stays. A legacy dataset names it as the first part of its path.
    if (endpoint.is_legacy ? path.contains('/') : path != location.container)
      doomed.push_back(*target);
    return doomed;
  }
  for (const connectors::SelectedFile& file :
       select_files(store, location, Properties(options)).files)
    doomed.push_back(file);
  return doomed;
}

Object delete_all(Context& context, Connections& connections) {
  const Properties& settings = context.settings();
  const connectors::Endpoint endpoint =
      connectors::modernised({dataset_of(context, settings.child("dataset")), settings}, false);
  const auto store = connections.store(endpoint.dataset.service, context.stop());
  check_filters(context, endpoint, reporter_for(context, connections));
  const std::vector<Entry> doomed = find_doomed(*store, endpoint);
  Object output{{"datasetName", endpoint.dataset.name}};
  std::optional<connectors::LogFile> log;
  if (settings.flag("enableLogging")) {
    const Properties place = settings.child("logStorageSettings");
    const std::string folder =
        connectors::join_path({place.text("path"), context.activity_run_id()});
    log.emplace(connections.store(service_of(context, place.child("linkedServiceName"))), folder,
                "Name,Category,Status,Error");
    output.add("logPath", folder);
  }
  std::int64_t files = 0;
  std::optional<Error> fault;
  for (const Entry& entry : doomed) {
    try {
      if (context.stop().stop_requested()) throw interrupted();
      store->remove(entry.path);
      files += entry.is_folder ? 0 : 1;
    } catch (...) {
      fault = current_error();
    }
    if (log)
      log->add({entry.path, entry.is_folder ? "Folder" : "File", fault ? "Failed" : "Deleted",
                fault ? fault->message : ""});
    if (fault) break;
  }
  // The log tells what went even when the rest did not.
  store->flush();
  if (log) log->finish();
  if (fault) throw Error(*fault);
  output.add("filesDeleted", files);
  return output;
}

}  // namespace

Cause empty_filter(std::string_view key) {
  return {cat("The Delete's ", key, " is empty, so it would keep no file back."),
          "give it a value; for no filter, leave it out"};
}

Task<Value> run_delete(Context& context, Connections& connections) {
  const Ticks started = context.now();
  Object output;
  try {
    co_await context.blocking([&] { output = delete_all(context, connections); });
  } catch (...) {
    throw data_failure(current_error(), "2703", "");
  }
  co_return with_runtime_details(std::move(output), context, started);
}

}  // namespace weir::activities
