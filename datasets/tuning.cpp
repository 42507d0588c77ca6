#include "datasets/tuning.hpp"

#include "core/json.hpp"
#include "core/text.hpp"

namespace weir::datasets {
namespace {

constexpr Tuning rows[] = {
    {Owner::Activity, "Any activity", "description userProperties annotations comment comments"},
    {Owner::Copy, "Copy",
     "enableStaging stagingSettings dataIntegrationUnits cloudDataMovementUnits"},
    {Owner::SkippedFiles, "`skipErrorFile`", "dataInconsistency fileForbidden invalidFileName",
     "false"},
    {Owner::Log, "Log settings", "enableReliableLogging"},
    {Owner::Mapping, "A side of a mapping", "physicalType length"},
    {Owner::Source, "Any source",
     "sourceRetryCount sourceRetryWait maxConcurrentConnections disableMetricsCollection "
     "distcpSettings"},
    {Owner::Sink, "Any sink",
     "sinkRetryCount sinkRetryWait maxConcurrentConnections disableMetricsCollection "
     "writeBatchSize writeBatchTimeout enableAdlsSingleFileParallel allowPolyBase "
     "allowCopyCommand"},
    {Owner::Sink, "Any sink", "blobWriterOverwriteFiles", "true"},
    {Owner::TableSource, "SQL source", "queryTimeout commandTimeout partitionOption packetSize"},
    {Owner::TableSource, "SQL source", "isolationLevel", "ReadCommitted ReadUncommitted"},
    {Owner::TableSource, "SQL source", "convertDecimalToInteger", "false"},
    {Owner::TableSource, "SQL source, whose numbers keep all their digits",
     "numberPrecision numberScale"},
    {Owner::TableLike, "A source or a sink whose service has no SQL, such as Salesforce",
     "includeDeletedObjects readBehavior httpRequestTimeout preferredRegions pageSize batchSize "
     "detectDatetime azureTableSourceIgnoreTableNotFound"},
    {Owner::TableLike, "A source or a sink whose service has no SQL, such as Salesforce",
     "ignoreNullValues", "false"},
    {Owner::Partitions, "`partitionSettings`, but for Oracle, Teradata and Netezza",
     "partitionColumnName partitionLowerBound partitionUpperBound"},
    {Owner::TableSink, "SQL sink", "sqlWriterUseTableLock"},
    {Owner::TableSink, "SQL sink that names no procedure",
     "sqlWriterTableType storedProcedureTableTypeParameterName storedProcedureParameters"},
    {Owner::Upsert, "`upsertSettings`", "useTempDB interimSchemaName"},
    {Owner::LakehouseSink, "A lakehouse's table as a sink", "applyVOrder"},
    {Owner::RestSink, "REST sink", "httpCompressionType compressionType", "none"},
    {Owner::RestSink, "REST sink", "wrapRequestJsonInAnObject", "false"},
    {Owner::FileSource, "A source of files, beside `storeSettings`", "recursive", "true"},
    {Owner::Store, "`storeSettings`",
     "maxConcurrentConnections disableMetricsCollection blockSizeInMB disableChunking "
     "useTempFileRename operationTimeout distcpSettings"},
    {Owner::Store, "`storeSettings`", "useBinaryTransfer", "true"},
    {Owner::ReadSettings, "A source's `formatSettings`, where its format has no such thing",
     "namespaces detectDataType"},
    {Owner::ReadSettings, "A source's `formatSettings`, where its format has no such thing",
     "validationMode", "none"},
    {Owner::WriteSettings, "A sink's `formatSettings`, where its format has no such thing",
     "quoteAllText fileExtension filePattern"},
    {Owner::WriteSettings, "A Parquet sink's `formatSettings`", "enableVertiParquet"},
    {Owner::FolderSink, "Copy or `storeSettings`, if the sink is a local folder",
     "metadata preserve preserveRules expiryDateTime"},
    {Owner::Listing, "`storeSettings` of GetMetadata", "recursive"},
    {Owner::Listing, "`storeSettings` of GetMetadata or Delete",
     "enablePartitionDiscovery deleteFilesAfterCompletion", "false"},
    {Owner::Dataset, "A dataset, beside `typeProperties`",
     "availability external published policy lastPublishTime linkedService version"},
    {Owner::DatasetSettings, "A dataset's `typeProperties`", "parameters enablePhysicalSchema"},
    {Owner::Content, "A dataset whose format has no such thing",
     "columnDelimiter rowDelimiter quoteChar escapeChar firstRowAsHeader nullValue encodingName "
     "sheetName sheetIndex"},
    {Owner::Content, "An Avro dataset", "avroCompressionLevel"},
    {Owner::LegacyDataset, "A legacy dataset", "useBinaryTransfer", "true"},
    {Owner::LegacyEnd, "A legacy source or sink that is not of text", "treatEmptyAsNull"},
    {Owner::LegacyEnd, "A legacy source or sink that is not of text",
     "skipHeaderLineCount blobWriterAddHeader", "0 false"},
    {Owner::LegacyFormat, "A legacy sink's `format`", "nestingSeparator", "."},
    {Owner::Structure, "A column in `structure`", "precision scale description"},
    {Owner::Web, "Web and WebHook", "connectVia"},
    {Owner::Item, "An activity that runs one of Fabric's items",
     "workspaceId capacityId sessionTag"},
    {Owner::DataFlow, "Execute Data Flow",
     "compute integrationRuntime staging traceLevel runConcurrently sourceStagingConcurrency "
     "continueOnError linkedService dataIntegrationUnits"},
    {Owner::Notebook, "A notebook or a Python file",
     "libraries sparkPool snapshot numExecutors executorSize driverSize configurationType "
     "authentication"},
    {Owner::Switch, "Switch", "value"},
    {Owner::Script, "Script", "scriptBlockExecutionTimeout"},
    {Owner::Parameter, "A Script's parameter", "size"},
};

}  // namespace

std::span<const Tuning> tuning_settings() { return rows; }

void pass_over_tuning(const Properties& settings, Owner owner) {
  if (settings.value().object().empty()) return;

  for (const Tuning& row : rows) {
    if (row.owner != owner) continue;
    for (const std::string& key : split(row.keys, " ")) {
      if (!settings.has(key)) continue;
      if (row.values.empty() || is_one_of(to_text(settings.value()[key]), row.values))
        settings.pass_over(key);
    }
  }
}

}  // namespace weir::datasets
