#include "dataflow/run/places.hpp"

#include "core/json.hpp"
#include "dataflow/run/sinks.hpp"
#include "datasets/formats.hpp"
#include "datasets/sql.hpp"

namespace weir::dataflow {
namespace {

using datasets::Endpoint;

constexpr std::string_view inline_options =
    "format fileSystem container folderPath fileName schemaName tableName columnDelimiter "
    "rowDelimiter quoteChar escapeChar columnNamesAsHeader nullValue "
    "encodingName compressionCodec compressionType sheetName sheetIndex range firstRowAsHeader ";

constexpr std::string_view file_source_options =
    "wildcardPaths fileList partitionRootPath rowUrlColumn modifiedAfter modifiedBefore "
    "ignoreNoFilesFound purgeFiles moveFiles documentForm singleDocument multiLineRow skipLines "
    "namespaces ";
constexpr std::string_view loose_json_options = "singleQuoted unquotedColumnNames asComments";
constexpr std::string_view file_sink_options =
    "partitionFileNames filePattern rowUrlColumn rowFolderUrlColumn truncate quoteAll dateFormat "
    "timestampFormat ";

// Each list for a table ends in options of files. The designer leaves those behind when a step's
// dataset is changed, and they do nothing there.
std::string source_options(const Endpoint& place) {
  const std::string common =
      "inferDriftedColumnTypes preferredIntegralType preferredFractionalType useSchema limit ";
  if (place.delta()) return common + "versionAsOf timestampAsOf ignoreNoFilesFound";

  const std::string typed =
      cat(common, "dateFormats timestampFormats booleanFormat enableCdc skipInitialLoad ");
  if (!place.table()) return cat(typed, file_source_options, loose_json_options);
  return typed +
         "query procedureName inputs resultSet waterMarkColumn enableNativeCdc netChanges "
         "ignoreNoFilesFound purgeFiles multiLineRow documentForm";
}

std::string sink_options(const Endpoint& place) {
  const std::string common =
      "outputAssertFailedRows ignoreAssertFailedRows assertFailure_fileSystem "
      "assertFailure_container assertFailure_folderPath ";
  if (place.delta()) {
    return cat(common, RowPolicy::options,
               " mergeSchema autoCompact optimizedWrite vacuum truncate deltaTruncate overwrite "
               "pruneCondition");
  }
  if (place.table()) {
    return cat(
        common, RowPolicy::options,
        " truncate recreate preSQLs postSQLs skipKeyWrites useTempDB errorHandlingOption "
        "transactionCommit reportSuccessOnError outputRejectedData rejectedData_fileSystem "
        "rejectedData_container rejectedData_folderPath quoteAll partitionFileNames filePattern");
  }

  const datasets::FormatKind& format = *datasets::find_format(place.files()->format_name);
  if (!format.is_writable) refuse(cat("writing ", format.flow_name, " from a data flow"));
  return cat(common, file_sink_options, format.flow_name == "delimited" ? "header" : "");
}

// The type that a dataset would have, for what a script calls a format.
std::string inline_type(const std::string& format) {
  if (format == "delta") return "Delta";
  if (is_one_of(format, "table query procedure")) return "AzureSqlTable";
  for (const datasets::FormatKind& kind : datasets::format_kinds()) {
    if (kind.flow_name == format) return std::string(kind.type);
  }
  refuse(cat("the inline format '", format, "'"));
}

// The step's own reference, with what the activity passes for it laid over that.
datasets::Reference reference_of(const Value& written, const Value& passed) {
  if (written.object().empty()) invalid("It has neither a dataset nor a linked service.");

  datasets::Reference reference = datasets::Reference::read(Properties(written));
  for (const auto& [name, value] : passed.object()) reference.parameters.set(name, value);
  return reference;
}

datasets::Dataset dataset_of(const datasets::Resolver& resolver, const Terminal& step,
                             const Invocation& call) {
  if (const Value& named = step.binding["dataset"]; !named.is_null())
    return resolver.dataset(reference_of(named, call.dataset_parameters[step.name]));

  const Value& passed = call.service_parameters[step.name];
  const datasets::Service service = resolver.service(
      reference_of(step.binding["linkedService"],
                   passed["linkedService"].is_object() ? passed["linkedService"] : passed));
  return {.name = step.name,
          .type = inline_type(step.options.required_text("format")),
          .properties = Properties(step.options.value(), step.name),
          .service = service,
          .is_inline = true};
}

void read_query(const Properties& options, datasets::TableEndpoint& table) {
  table.query = options.text("query");
  if (!table.query.empty() || !options.has("procedureName")) return;

  table.procedure =
      datasets::qualified_name({options.text("schemaName"), options.text("procedureName")});
  for (const auto& [name, value] : options["inputs"].object())
    table.parameters.push_back(datasets::parameter_of(name, value));
}

}  // namespace

void check_inline_format(const Terminal& step) {
  if (step.binding["dataset"].is_null() && step.options.has("format"))
    inline_type(step.options.text("format"));
}

Endpoint bind_source(const datasets::Binder& binder, const Terminal& source,
                     const Invocation& call) {
  const Properties& options = source.options;
  datasets::FlowUse use;
  if (options.has("skipLines"))
    use.skipped_lines = options.integer("skipLines", 0, 0, 1'000'000'000);

  use.keeps_namespaces = options.flag("namespaces", true);
  for (const std::string& option : split(loose_json_options, " "))
    use.has_loose_json = use.has_loose_json || options.flag(option);

  Endpoint place = datasets::bind_for_flow(binder, dataset_of(binder.resolver, source, call), use);
  // The editor writes this where a table's changes could be read instead.
  const bool only_reads = options.text("mode") == "read";
  const bool skips_validation = options.text("validationMode") == "none";
  source.accept(cat(inline_options, only_reads ? "mode " : "",
                    skips_validation ? "validationMode " : "", source_options(place)));

  auto* table = std::get_if<datasets::TableEndpoint>(&place.place);
  if (!table) return place;
  read_query(options, *table);
  if (options.flag("enableCdc")) (void)options.required_text("waterMarkColumn");
  if (options.flag("enableNativeCdc") &&
      (table->language != connectors::SqlLanguage::TSql || !table->reads_whole_table()))
    refuse("native change data capture of other than a SQL Server table");
  return place;
}

Endpoint bind_sink(const datasets::Binder& binder, const Terminal& sink, const Invocation& call) {
  datasets::FlowUse use{.is_sink = true};
  for (const Value& line : sink.options["header"].array()) use.title_lines.push_back(to_text(line));
  Endpoint place = datasets::bind_for_flow(binder, dataset_of(binder.resolver, sink, call), use);
  sink.accept(cat(inline_options, sink_options(place)));
  (void)sink.options.choice("errorHandlingOption", "stopOnFirstError allErrors");
  return place;
}

}  // namespace weir::dataflow
