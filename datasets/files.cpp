// Binds datasets of files, of today's types and of the legacy ones.

#include <algorithm>

#include "datasets/formats.hpp"
#include "datasets/parts.hpp"
#include "datasets/tuning.hpp"

namespace weir::datasets {
namespace {

// What a dataset says of its files' content, in any format. It is nothing to an activity that
// reads no rows.
constexpr std::string_view content_keys =
    "columnDelimiter rowDelimiter quoteChar escapeChar firstRowAsHeader nullValue encodingName "
    "compression compressionCodec compressionLevel sheetName sheetIndex range format "
    "avroCompressionCodec avroCompressionLevel orcCompressionCodec";

std::string legacy_type(const Dataset& dataset, Content content) {
  const Properties format = dataset.properties.child("format");
  format.refuse("jsonNodeReference jsonPathDefinition");
  pass_over_tuning(format, Owner::LegacyFormat);

  if (!format.is_known("type")) return "DelimitedText";
  const std::string type =
      format.text("type", content == Content::Rows ? "TextFormat" : "BinaryFormat");
  return iequals(type, "TextFormat") ? "DelimitedText" : replace_all(type, "Format", "");
}

const FormatKind& format_of(const Dataset& dataset, Content content) {
  const std::string type = is_legacy(dataset) ? legacy_type(dataset, content) : dataset.type;
  const FormatKind* kind = find_format(type);
  if (!kind) throw unsupported(cat("the dataset type ", type, ", which '", dataset.name, "' has"));
  return *kind;
}

FormatSettings format_settings(const Dataset& dataset, const FormatKind& kind,
                               const Properties& settings) {
  const Properties own = settings.child("formatSettings");
  if (!is_legacy(dataset))
    return {.dataset = {dataset.properties}, .activity = {own}, .is_inline = dataset.is_inline};

  const Properties format = dataset.properties.child("format");
  if (kind.type != "DelimitedText") {
    pass_over_tuning(settings, Owner::LegacyEnd);
    return {{format}, {format, own}};
  }

  // A legacy source or sink may say some of this itself, under other names.
  const Dialect text{.has_header = settings.flag("blobWriterAddHeader"),
                     .null_text = "\\N",
                     .other_null_text = format["nullValue"].is_null() ? "NULL" : "",
                     .empty_is_null = settings.flag("treatEmptyAsNull", true),
                     .skipped_lines = settings.integer("skipHeaderLineCount", 0, 0, 1'000'000'000),
                     .skip_setting = "skipLineCount in the dataset's format"};
  return {{format}, {format, own}, text};
}

Compression read_compression(const Dataset& dataset, const FormatKind& kind) {
  const Properties& outer = dataset.properties;
  const Properties nested = outer.child("compression");
  std::string type = nested.text("type");
  std::string level = nested.choice("level", "Optimal Fastest");

  // The codec of these is for the blocks inside a file.
  if (!outer.has("compression") && !is_one_of(kind.type, "Parquet Avro Orc")) {
    const bool has_flow_key = dataset.is_inline && outer.has("compressionType");
    type = outer.text(has_flow_key ? "compressionType" : "compressionCodec");
    level = outer.choice("compressionLevel", "Optimal Fastest");
  }
  type = lower(type);

  Compression compression{.fastest = level == "Fastest"};
  if (is_one_of(type, "gzip bzip2 deflate")) compression.codec = type;
  if (type == "targzip") compression.codec = "gzip";
  if (is_one_of(type, "zipdeflate tar targzip")) compression.archive = type.substr(0, 3);

  const bool is_known = nested.is_known("type") && outer.is_known("compressionCodec");
  if (compression.is_none() && !type.empty() && type != "none" && is_known)
    throw unsupported("the compression " + type);
  return compression;
}

bool is_format_known(const Dataset& dataset, const Properties& settings) {
  const auto is_known = [&](const std::string& key) { return dataset.properties.is_known(key); };
  return std::ranges::all_of(split(content_keys, " "), is_known) &&
         settings.is_known("formatSettings");
}

FileEndpoint bind_content(const Dataset& dataset, const FormatKind& kind,
                          const FormatSettings& settings) {
  FileEndpoint files{.location = read_location(dataset), .is_legacy = is_legacy(dataset)};
  bind_format(kind, settings, files);
  files.compression = read_compression(dataset, kind);

  const Properties& own = dataset.properties;
  pass_over_tuning(files.is_legacy ? own.child("format") : own, Owner::Content);
  return files;
}

FileEndpoint bind_content(const Dataset& dataset, const Properties& settings, Content content) {
  const FormatKind& kind = format_of(dataset, content);
  FileEndpoint files = bind_content(dataset, kind, format_settings(dataset, kind, settings));
  files.is_format_known = is_format_known(dataset, settings);
  return files;
}

void require_rows(const Dataset& dataset, const FileEndpoint& files) {
  if (files.format->has_rows()) return;
  throw Error("FormatNotSupported", cat("'", dataset.name,
                                        "' has no rows to read. A Binary dataset copies only to "
                                        "and from another Binary dataset."));
}

void read_unpacking(const Properties& settings, FileEndpoint& files) {
  const Properties options = settings.child("formatSettings").child("compressionProperties");
  files.unpacks_into_folder = options.flag(
      "preserveZipFileNameAsFolder", options.flag("preserveCompressionFileNameAsFolder", true));
}

Layout read_layout(const Layers& store) {
  const std::string chosen =
      store.choice("copyBehavior", "PreserveHierarchy FlattenHierarchy MergeFiles");
  if (chosen == "FlattenHierarchy") return Layout::Flatten;
  return chosen == "MergeFiles" ? Layout::Merge : Layout::KeepFolders;
}

// What a legacy dataset says for its readers is nothing to one who writes, or only looks.
void pass_over_reading(const Dataset& dataset) {
  if (!is_legacy(dataset)) return;
  dataset.properties.pass_over(
      "modifiedDatetimeStart modifiedDatetimeEnd prefix requestMethod requestBody "
      "additionalHeaders");
}

}  // namespace

FileEndpoint bind_file_source(const Binder& binder, const Dataset& dataset,
                              const Properties& settings, Content content) {
  const Service& service = dataset.service;
  const bool is_on_web = iequals(service.type, "HttpServer");
  const bool is_downloaded = is_on_web && !binder.connections.config().binding(service.name);
  if (!is_downloaded) binder.require_store(service);

  FileEndpoint files = bind_content(dataset, settings, content);
  if (content == Content::Rows) require_rows(dataset, files);
  if (files.is_legacy && files.format_name == "Json")
    files.nesting_separator = dataset.properties.child("format").text("nestingSeparator", ".");
  read_unpacking(settings, files);
  pass_over_tuning(settings.child("formatSettings"), Owner::ReadSettings);
  pass_over_tuning(settings, Owner::FileSource);
  // The editor leaves this one behind when it moves the setting to its newer place.
  if (settings.child("storeSettings").has("recursive")) settings.pass_over("recursive");

  const Layers store = store_settings(dataset, settings);
  files.filter = read_filter(dataset, settings, true);
  files.filter.finds_partitions = store.flag("enablePartitionDiscovery");
  files.filter.partition_root = store.text("partitionRootPath");
  files.deletes_after = store.flag("deleteFilesAfterCompletion");

  if (!is_on_web) return files;

  // The editor keeps a REST source's settings when its dataset is changed to a file on the web.
  const Layers request{settings.child("storeSettings"), settings, dataset.properties};
  settings.pass_over("requestInterval");
  if (is_downloaded) {
    files.download = bind_call(binder, service, files.location.file, request, "GET POST");
    if (!files.is_legacy && files.filter.narrows())
      throw unsupported("choosing among files over HTTP", "take the filters out of storeSettings");
  } else {
    // The folder that stands in for the server is sent no request.
    for (const char* key : {"requestMethod", "requestBody", "additionalHeaders", "requestTimeout",
                            "httpRequestTimeout"})
      std::ignore = request.with(key);
  }
  return files;
}

FileEndpoint bind_file_sink(const Binder& binder, const Dataset& dataset,
                            const Properties& settings, Content content) {
  binder.require_store(dataset.service);
  FileEndpoint files = bind_content(dataset, settings, content);
  pass_over_reading(dataset);

  files.layout = read_layout(store_settings(dataset, settings));
  if (binder.connections.is_local(dataset.service)) {
    pass_over_tuning(settings.child("storeSettings"), Owner::FolderSink);
    pass_over_tuning(settings, Owner::FolderSink);
  }

  const Properties own = settings.child("formatSettings");
  const std::string& file = files.location.file;
  files.max_rows = own.integer("maxRowsPerFile", 0, 1, std::int64_t{1} << 60U);
  files.name_prefix = own.text("fileNamePrefix");
  pass_over_tuning(own, Owner::WriteSettings);

  if (files.location.path().contains('*')) {
    throw Error("WildcardPathSinkNotSupported",
                cat("The sink's path '", files.location.path(), "' has a wildcard in it."));
  }
  const bool may_be_unnamed =
      file.empty() || (binder.resolver.has_unknowns() && file == unknown_text);
  if (files.max_rows > 0 && !may_be_unnamed) {
    throw Error("InvalidSetting",
                "With maxRowsPerFile, the sink's dataset cannot have a file name.",
                "use fileNamePrefix in its place");
  }
  if (file.empty() && files.extension.empty() && !files.refusal_of_rows &&
      own.is_known("fileExtension") && dataset.properties.child("location").is_known("fileName")) {
    files.refusal_of_rows = Error("DelimitedTextInvalidSettings",
                                  "The sink has no file name, so it needs a 'fileExtension'.",
                                  "set it in the sink's formatSettings");
  }
  return files;
}

FileEndpoint bind_file_place(const Dataset& dataset, const Properties& settings, Errand errand) {
  FileEndpoint files{.location = read_location(dataset), .is_legacy = is_legacy(dataset)};
  if (errand == Errand::Measure) {
    files = bind_content(dataset, settings, Content::Rows);
    require_rows(dataset, files);
    read_unpacking(settings, files);
  } else {
    dataset.properties.pass_over(content_keys);
    settings.pass_over("formatSettings");
  }

  const Layers store = store_settings(dataset, settings);
  if (errand == Errand::Delete) {
    files.filter = read_filter(dataset, settings, settings.flag("recursive"));
    // ADF takes every file of a list, whenever it was changed.
    if (!files.filter.list_path.empty() && files.filter.window.is_set() &&
        settings.is_known("storeSettings"))
      throw unsupported("a time window beside fileListPath in a Delete", "leave one of them out");
  } else if (errand != Errand::Find) {
    files.filter.window = read_window(dataset, settings);
  }
  if (errand == Errand::Measure) {
    files.filter.is_recursive = store.flag("recursive", true);
    if (files.is_legacy) files.filter = read_filter(dataset, settings, true);
  }

  pass_over_tuning(settings.child("storeSettings"), Owner::Listing);
  pass_over_reading(dataset);
  return files;
}

FileEndpoint bind_flow_files(const Dataset& dataset, FlowUse use) {
  const FormatKind* kind =
      is_legacy(dataset) ? &format_of(dataset, Content::Rows) : find_format(dataset.type);
  if (!kind || kind->flow_name.empty())
    throw unsupported(cat("datasets of the type ", dataset.type, " in a data flow"));

  FormatSettings settings = format_settings(dataset, *kind, {});
  settings.flow = use;
  settings.text.has_header = use.has_header;
  settings.text.skip_setting = "skipLines in the source";
  // Spark ends lines so, where a Copy would write CRLF.
  if (use.is_sink) settings.text.row_delimiter = "\n";

  FileEndpoint files = bind_content(dataset, *kind, settings);
  if (use.is_sink && kind->is_writable && files.refusal_of_rows)
    throw Error(*files.refusal_of_rows);
  return files;
}

}  // namespace weir::datasets
