// Binds datasets that are tables, with the queries and the scripts that go with them.

#include <algorithm>
#include "core/json.hpp"
#include "datasets/parts.hpp"
#include "datasets/sql.hpp"
#include "datasets/tuning.hpp"

namespace weir::datasets {
namespace {

// Datasets of services that have no SQL, but whose objects are read as tables.
struct TableLike {
  std::string_view types;
  std::string_view name_key;
  std::string_view id;  // What an upsert matches on, if that is always the same.
};
constexpr TableLike table_likes[] = {
    {"SalesforceObject SalesforceV2Object SalesforceServiceCloudObject "
     "SalesforceServiceCloudV2Object",
     "objectApiName"},
    {"DynamicsEntity DynamicsCrmEntity CommonDataServiceForAppsEntity", "entityName"},
    {"ServiceNowObject ServiceNowV2Object JiraObject HubspotObject XeroObject QuickBooksObject "
     "ShopifyObject ZohoObject MarketoObject SapTableResource AzureTable "
     "AzureDatabricksDeltaLakeDataset GoogleBigQueryObject GoogleBigQueryV2Object HiveObject "
     "SparkObject ImpalaObject PrestoObject",
     "tableName"},
    {"CosmosDbSqlApiCollection", "collectionName", "id"},
    {"MongoDbAtlasCollection MongoDbV2Collection CosmosDbMongoDbApiCollection", "collection",
     "_id"},
    {"SharePointOnlineListResource", "listName"},
    {"ODataResource DynamicsAXResource", "path"},
    {"SapOpenHubTable", "openHubDestinationName"},
};

const TableLike* table_like(const Dataset& dataset) {
  const auto* found = std::ranges::find_if(
      table_likes, [&](const TableLike& row) { return is_one_of(dataset.type, row.types); });
  return found == std::end(table_likes) ? nullptr : found;
}

void read_query(const Properties& settings, TableEndpoint& source) {
  // Each family of databases has its own word for it.
  for (const char* key : {"sqlReaderQuery", "query", "oracleReaderQuery"}) {
    const std::string text = settings.text(key);
    if (!source.query.empty() || text.empty()) continue;
    source.query = text;
    source.sql_line = settings[key].line();
  }
  source.query = without_partition_hooks(source.query);
}

void pass_over_partitions(const Dataset& dataset, const Properties& settings) {
  if (iequals(settings.text("partitionOption", "None"), "None") ||
      !settings.is_known("partitionOption"))
    return settings.pass_over("partitionSettings");

  // For these, the bounds of the partitions also limit the rows.
  const Properties partitions = settings.child("partitionSettings");
  if (is_one_of(dataset.type, "OracleTable AmazonRdsForOracleTable TeradataTable NetezzaTable"))
    return partitions.pass_over("partitionColumnName");
  pass_over_tuning(partitions, Owner::Partitions);
}

std::optional<std::vector<std::string>> read_upsert(const Properties& settings) {
  const Properties upsert = settings.child("upsertSettings");
  pass_over_tuning(upsert, Owner::Upsert);
  std::vector<std::string> keys;
  if (upsert.has("keys")) {
    for (const Value& key : upsert.array("keys")) keys.push_back(key.string());
  }

  // PostgreSQL's sinks have a setting of their own for it.
  const std::string behaviour = settings.choice("writeBehavior", "insert upsert");
  const std::string method = settings.choice("writeMethod", "CopyCommand BulkInsert Upsert");
  if (behaviour != "upsert" && method != "Upsert") return std::nullopt;
  return keys;
}

void read_sink_procedure(const Binder& binder, const Properties& settings, TableEndpoint& sink) {
  sink.procedure = settings.text("sqlWriterStoredProcedureName");
  if (sink.procedure.empty()) return;
  if (sink.language != SqlLanguage::TSql)
    binder.require([&] { settings.refuse("sqlWriterStoredProcedureName"); });

  sink.table_type = settings.required_text("sqlWriterTableType");
  // In older definitions the dataset's table has the parameter's name.
  sink.table_parameter = settings.text("storedProcedureTableTypeParameterName", sink.name.table);
  if (sink.table_parameter.starts_with('@')) sink.table_parameter.erase(0, 1);
  if (sink.table_parameter.empty())
    settings.reject("storedProcedureTableTypeParameterName", "given");
  sink.parameters = read_procedure_parameters(settings, binder.reporter);
}

// Synapse may load through PolyBase or COPY, and each of those has ways to change the rows.
void read_bulk_loading(const Binder& binder, const Properties& settings, TableEndpoint& sink) {
  if (settings.flag("allowCopyCommand")) {
    const Properties copy = settings.child("copyCommandSettings");
    binder.require([&] { copy.refuse("defaultValues additionalOptions"); });
  } else {
    settings.pass_over("copyCommandSettings");
  }
  if (!settings.flag("allowPolyBase")) return settings.pass_over("polyBaseSettings");

  const Properties polybase = settings.child("polyBaseSettings");
  sink.refuses_null = polybase.flag("useTypeDefault");
  polybase.pass_over("rejectType rejectSampleValue");
  if (polybase.has("rejectValue") && to_text(polybase.value()["rejectValue"]) == "0")
    polybase.pass_over("rejectValue");
}

}  // namespace

bool is_table(const Dataset& dataset) {
  // That one is a table in a web page.
  return table_like(dataset) || (iends_with(dataset.type, "Table") && dataset.type != "WebTable");
}

TableEndpoint bind_table(const Binder& binder, const Dataset& dataset) {
  binder.require_database(dataset.service);

  // `tableName` is the older key, and the one that data flows use.
  const Properties& written = dataset.properties;
  const TableLike* object = table_like(dataset);
  const std::string older = written.text(object ? object->name_key : "tableName");
  const std::string table = written.has("table") ? written.text("table") : older;
  std::string schema = written.text(dataset.is_inline ? "schemaName" : "schema");
  // Some have another word for a schema.
  if (schema.empty() && is_one_of(dataset.type, "TeradataTable AzureDatabricksDeltaLakeDataset"))
    schema = written.text("database");
  if (istarts_with(dataset.type, "GoogleBigQuery")) schema = written.text("dataset");
  return {.name = parse_table_name(schema, table),
          .language = binder.connections.language_of(dataset.service)};
}

TableEndpoint bind_table_source(const Binder& binder, const Dataset& dataset,
                                const Properties& settings) {
  TableEndpoint source = bind_table(binder, dataset);
  read_query(settings, source);
  source.procedure = settings.text("sqlReaderStoredProcedureName");
  if (source.query.empty() && !source.procedure.empty()) {
    source.parameters = read_procedure_parameters(settings, binder.reporter);
  } else {
    settings.pass_over("storedProcedureParameters");
  }

  pass_over_partitions(dataset, settings);
  pass_over_tuning(settings, Owner::TableSource);
  if (table_like(dataset)) pass_over_tuning(settings, Owner::TableLike);
  // An embedded database runs one transaction at a time, which meets every level.
  if (binder.connections.is_local(dataset.service)) settings.pass_over("isolationLevel");
  // Snowflake's says how ADF unloads it. Only options inside it would change anything.
  std::ignore = settings.child("exportSettings");

  if (settings.is_known("sqlReaderQuery") && dataset.properties.is_known("table")) {
    // A query under a misspelt key is the likelier fault, and a run stops at the first.
    const bool has_nothing = source.reads_whole_table() && source.name.table.empty();
    if (has_nothing && !binder.note_need) settings.refuse_unread();
    binder.require([&] { require_something_to_read(dataset.name, source); });
  }
  return source;
}

TableEndpoint bind_table_sink(const Binder& binder, const Dataset& dataset,
                              const Properties& settings) {
  TableEndpoint sink = bind_table(binder, dataset);
  read_sink_procedure(binder, settings, sink);
  if (sink.name.table.empty() && sink.procedure.empty() && dataset.properties.is_known("table")) {
    binder.require([&] {
      throw Error("UserErrorInvalidTableName",
                  cat("The sink dataset '", dataset.name, "' names no table."))
          .needing(Need::Value);
    });
  }

  sink.script = settings.text("preCopyScript");
  sink.sql_line = settings["preCopyScript"].line();
  sink.creates_missing = settings.choice("tableOption", "none autoCreate") == "autoCreate";
  sink.empties = settings.flag("emptiesTable");
  sink.upsert_keys = read_upsert(settings);
  if (const TableLike* object = table_like(dataset)) {
    pass_over_tuning(settings, Owner::TableLike);
    const std::string id = settings.text("externalIdFieldName", object->id);
    if (sink.upsert_keys && !id.empty()) sink.upsert_keys = {id};
  }

  // The editor keeps these from a table's settings, and a procedure does as it likes.
  if (!sink.procedure.empty()) {
    sink.creates_missing = false;
    sink.upsert_keys.reset();
  }

  read_bulk_loading(binder, settings, sink);
  pass_over_tuning(settings, Owner::TableSink);
  std::ignore = settings.child("importSettings");
  return sink;
}

}  // namespace weir::datasets
