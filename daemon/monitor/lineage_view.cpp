#include "daemon/monitor/views.hpp"

namespace weir::daemon {
namespace {

// A table, a folder, a procedure or an address, with the pipelines that touch it.
struct Place {
  activities::Access access;
  std::set<std::string> readers;
  std::set<std::string> writers;
};

// One pipeline writes sales/after_*.parquet, and another reads sales/*.parquet. Their folder is
// what they share.
std::string without_file_pattern(const std::string& name) {
  std::string shown = replace_all(name, unknown_text, "*");
  const std::size_t slash = shown.rfind('/');
  if (slash != shown.npos &&
      (shown.ends_with('/') || shown.find_first_of("*?", slash) != shown.npos))
    shown.erase(slash);
  return shown;
}

// Null if it has never succeeded.
Value last_success(const Ask& ask, const std::string& pipeline) {
  Value found;
  ask.ledger.runs().scan({.pipeline = pipeline, .possible_status = "Succeeded"},
                         [&](const engine::RunSummary& run) {
                           // A replay moves no data.
                           if (run.end && run.invoked_by["invokedByType"] != Value("Replay"))
                             found = Object{{"runId", run.id}, {"time", time_of(run.end)}};
                           return found.is_null();
                         });
  return found;
}

}  // namespace

Value view_lineage(const Ask& ask, const authoring::Report& report) {
  NameMap<Place> places;
  const auto place_of = [&](activities::Access access) -> Place& {
    access.name = without_file_pattern(access.name);
    return places.try_emplace(cat(access.service, "\n", access.name), access).first->second;
  };

  Array pipelines;
  for (const authoring::Verdict& verdict : report.pipelines) {
    for (const activities::Access& access : verdict.reads)
      place_of(access).readers.insert(verdict.name);
    for (const activities::Access& access : verdict.writes)
      place_of(access).writers.insert(verdict.name);
    if (!verdict.reads.empty() || !verdict.writes.empty())
      pipelines.emplace_back(
          Object{{"name", verdict.name}, {"lastSuccess", last_success(ask, verdict.name)}});
  }

  Array described;
  for (const auto& [key, place] : places) {
    described.emplace_back(Object{{"linkedService", place.access.service},
                                  {"name", place.access.name},
                                  {"isProcedure", place.access.is_procedure},
                                  {"readers", Array(place.readers.begin(), place.readers.end())},
                                  {"writers", Array(place.writers.begin(), place.writers.end())}});
  }
  return Object{{"pipelines", pipelines},
                {"places", ask.site.workspace.redactor().redact_definition(Value(described))}};
}

}  // namespace weir::daemon
