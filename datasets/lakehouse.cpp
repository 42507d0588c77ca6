// Binds a lakehouse's tables. Each is a Delta table under Tables/.

#include "core/json.hpp"
#include "datasets/parts.hpp"
#include "datasets/sql.hpp"
#include "datasets/tuning.hpp"

namespace weir::datasets {
namespace {

std::vector<std::string> read_names(const Properties& owner, std::string_view key) {
  std::vector<std::string> names;
  if (owner.has(key) && owner.is_known(key)) {
    for (const Value& name : owner.array(key)) names.push_back(to_text(name));
  }
  owner.pass_over(key);
  return names;
}

}  // namespace

bool is_lakehouse_table(const Dataset& dataset) { return iequals(dataset.type, "LakehouseTable"); }

DeltaEndpoint bind_lakehouse_table(const Binder& binder, const Dataset& dataset) {
  binder.require_store(dataset.service);
  const Properties& written = dataset.properties;
  const std::string table = written.required_text("table");
  std::string schema = written.text("schema");

  // Of a lakehouse that the repository holds, it is known whether it has schemas.
  const Properties& lakehouse = dataset.service.properties;
  if (schema.empty()) schema = lakehouse.text("defaultSchema");
  if (lakehouse.has("folder") && !lakehouse.has("defaultSchema") && iequals(schema, "dbo"))
    schema.clear();
  for (const char* key : {"table", "schema"}) {
    if (written.text(key).find_first_of("/\\") != std::string::npos)
      written.reject(key, "a name with no slash");
  }
  return {.location = {.container = "Tables", .folder = connectors::join_path({schema, table})},
          .is_in_lakehouse = true};
}

Place bind_lakehouse_source(const Binder& binder, const Dataset& dataset,
                            const Properties& settings) {
  if (settings.has("sqlReaderQuery")) return bind_table_source(binder, dataset, settings);

  DeltaEndpoint source = bind_lakehouse_table(binder, dataset);
  if (settings.has("versionAsOf"))
    source.version = settings.integer("versionAsOf", 0, 0, INT64_MAX);
  source.moment = read_moment(settings, "timestampAsOf");
  settings.pass_over("timestampAsOf");
  pass_over_tuning(settings, Owner::TableSource);
  return source;
}

DeltaEndpoint bind_lakehouse_sink(const Binder& binder, const Dataset& dataset,
                                  const Properties& settings) {
  DeltaEndpoint sink = bind_lakehouse_table(binder, dataset);
  const std::string action =
      settings.choice("tableActionOption", "Append None Overwrite OverwriteSchema Upsert");
  sink.replaces = action.starts_with("Overwrite");

  const Properties upsert = settings.child("upsertSettings");
  std::vector<std::string> keys = read_names(upsert, "keys");
  keys.append_range(read_names(upsert, "keyColumns"));
  if (action == "Upsert") {
    if (keys.empty() && settings.is_known("upsertSettings")) upsert.reject("keys", "given");
    sink.upsert_keys = std::move(keys);
  }

  std::vector<std::string> partitions = read_names(settings, "partitionNameList");
  if (settings.choice("partitionOption", "None PartitionByKey") == "PartitionByKey")
    sink.partition_columns = std::move(partitions);
  pass_over_tuning(settings, Owner::LakehouseSink);
  return sink;
}

}  // namespace weir::datasets
