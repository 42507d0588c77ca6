// Which activities may run again after a crash caught them in flight. In doubt, none does.

#include "activities/conventions.hpp"
#include "connectors/databases/sql_effects.hpp"
#include "connectors/stores/selection.hpp"
#include "core/json.hpp"

namespace weir::activities {
namespace {

using connectors::mentions;

bool only_reads(const Properties& source) {
  for (const char* key : {"sqlReaderQuery", "query", "oracleReaderQuery"}) {
    if (source.has(key) && !connectors::only_reads(source.text(key))) return false;
  }
  const Properties store = source.child("storeSettings");
  return !source.has("sqlReaderStoredProcedureName") && !store.flag("deleteFilesAfterCompletion") &&
         iequals(source.text("requestMethod", store.text("requestMethod", "GET")), "GET");
}

// Whether a dataset, or its service, may point somewhere else each time that it is used.
bool wanders(Context& context, const connectors::Dataset& dataset) {
  const Value& sources = context.program().sources;
  return mentions(to_json(Array{sources["dataset"][dataset.name],
                                sources["linked service"][dataset.service.name]}),
                  "UTCNOW GUID RAND GETPASTTIME GETFUTURETIME");
}

bool is_repeatable_copy(Context& context) {
  const Properties& settings = context.settings();
  if (settings.children("inputs").size() != 1 || settings.children("outputs").size() != 1)
    return false;
  const connectors::Endpoint source = connectors::modernised(
      {dataset_of(context, settings.children("inputs")[0]), settings.child("source")}, false);
  const connectors::Endpoint sink = connectors::modernised(
      {dataset_of(context, settings.children("outputs")[0]), settings.child("sink")}, true);
  if (!only_reads(source.settings) || wanders(context, sink.dataset) || sink.is_rest())
    return false;
  if (sink.is_table()) {
    return sink.settings.has("preCopyScript")
               ? connectors::only_empties(sink.settings.text("preCopyScript"), sink.table())
               : iequals(sink.settings.text("writeBehavior"), "upsert");
  }
  // A file with a name of its own is replaced. One with a generated name would be there twice.
  const std::string behaviour =
      sink.settings.child("storeSettings").text("copyBehavior", "PreserveHierarchy");
  if (iequals(behaviour, "FlattenHierarchy") ||
      sink.settings.child("formatSettings").has("maxRowsPerFile"))
    return false;
  return !connectors::FileLocation(sink.dataset).file.empty() ||
         (iequals(behaviour, "PreserveHierarchy") && source.is_files() &&
          !iequals(source.dataset.service.type, "HttpServer"));
}

}  // namespace

bool is_repeatable(Context& context) {
  const std::string& type = context.activity().type;
  const Properties& settings = context.settings();
  if (iequals(type, "Copy")) return is_repeatable_copy(context);
  if (iequals(type, "Lookup")) return only_reads(settings.child("source"));
  if (iequals(type, "WebActivity")) return iequals(settings.text("method"), "GET");
  return iequals(type, "GetMetadata");
}

}  // namespace weir::activities
