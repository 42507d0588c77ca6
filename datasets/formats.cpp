#include "datasets/formats.hpp"

#include <algorithm>

#include "connectors/formats/batch_format.hpp"
#include "connectors/formats/excel_format.hpp"
#include "connectors/formats/lines_format.hpp"
#include "core/json.hpp"

namespace weir::datasets {
namespace {

Error invalid_text(std::string message, std::string hint = {}) {
  return {"DelimitedTextInvalidSettings", std::move(message), std::move(hint)};
}

std::optional<char> read_character(const Layers& dataset, std::string_view key,
                                   std::optional<char> fallback) {
  const Properties& owner = dataset.with(key);
  if (owner[key].is_null() || !owner.is_known(key)) return fallback;

  const std::string text = owner.text(key);
  if (text.size() > 1)
    throw owner.placed(invalid_text(cat("'", key, "' must be one ASCII character, or empty.")),
                       key);
  if (text.empty() || text[0] == '\0') return std::nullopt;
  return text[0];
}

// The editor shows a tab as \t, and a parameter passes it on so.
std::string unescaped(std::string text) {
  if (!is_one_of(text, "\\t \\n \\r \\r\\n")) return text;
  return parse_json(cat('"', text, '"')).string();
}

bool has_header(const FormatSettings& settings) {
  if (settings.is_inline && settings.dataset.has("columnNamesAsHeader"))
    return settings.dataset.flag("columnNamesAsHeader");
  return settings.dataset.flag("firstRowAsHeader", settings.text.has_header);
}

Dialect read_dialect(const FormatSettings& settings) {
  const Layers& dataset = settings.dataset;
  Dialect text = settings.text;
  text.delimiter = unescaped(dataset.text("columnDelimiter", text.delimiter));
  if (dataset.has("rowDelimiter")) text.row_delimiter = unescaped(dataset.text("rowDelimiter"));
  text.quote = read_character(dataset, "quoteChar", text.quote);
  // Where a format has no escape of its own, a quote is doubled.
  text.escape = read_character(dataset, "escapeChar", text.escape ? text.escape : text.quote);

  text.has_header = has_header(settings);
  text.null_text = dataset.text("nullValue", text.null_text);
  text.empty_is_null = dataset.flag("treatEmptyAsNull", text.empty_is_null);
  text.encoding = dataset.text("encodingName");
  text.skipped_lines =
      settings.activity.integer("skipLineCount", text.skipped_lines, 0, 1'000'000'000);
  if (!settings.flow) return text;

  text.skipped_lines = settings.flow->skipped_lines.value_or(text.skipped_lines);
  text.title_lines = settings.flow->title_lines;
  return text;
}

void bind_delimited(const FormatSettings& settings, FileEndpoint& files) {
  const Dialect text = read_dialect(settings);
  const auto reject = [&](std::string_view key, std::string message) {
    throw settings.dataset.with(key).placed(invalid_text(std::move(message)), key);
  };
  if (text.delimiter.empty() && settings.flow) {
    const bool is_one_value = settings.dataset.with("rowDelimiter")["rowDelimiter"] == Value("");
    files.format = lines_format(text, is_one_value);
    return;
  }
  if (text.delimiter.empty()) reject("columnDelimiter", "'columnDelimiter' is empty.");
  if (text.quote && !text.escape && settings.dataset.with("quoteChar").is_known("quoteChar"))
    reject("escapeChar", "'escapeChar' can be empty only if 'quoteChar' is too.");
  files.format = delimited_format(text);

  // Text has no extension of its own, so ADF wants to be told one.
  files.extension = settings.activity.text("fileExtension", files.is_legacy ? ".txt" : "");
  if (!files.extension.empty() && !files.extension.starts_with('.')) files.extension.insert(0, ".");

  const bool has_quotes = text.quote && settings.dataset.with("quoteChar").is_known("quoteChar");
  if (!settings.activity.flag("quoteAllText", true) && has_quotes) {
    files.refusal_of_rows = invalid_text("'quoteAllText' cannot be false.",
                                         "for text without quotes, set quoteChar to \"\"");
  }
}

void bind_json(const FormatSettings& settings, FileEndpoint& files) {
  JsonOptions options{.encoding = settings.dataset.text("encodingName"),
                      .is_loose = settings.flow && settings.flow->has_loose_json};
  if (settings.activity.has("filePattern")) {
    const bool is_array =
        settings.activity.choice("filePattern", "setOfObjects arrayOfObjects") == "arrayOfObjects";
    options.layout = is_array ? JsonOptions::Layout::Array : JsonOptions::Layout::Lines;
  }
  files.format = json_format(options);
}

// Such a file says itself how it is compressed, so the codec matters only to a writer.
void bind_codec(const FormatSettings& settings, FileEndpoint& files, const char* key,
                std::string_view codecs, FormatPointer (*format)(std::string)) {
  for (const char* flow_key : {"compressionCodec", "compressionType"}) {
    if (settings.is_inline && settings.dataset.has(flow_key)) key = flow_key;
  }
  try {
    files.format = format(settings.dataset.choice(key, codecs));
  } catch (const Error& error) {
    files.format = format(lower(settings.dataset.text(key)));
    files.refusal_of_rows = error;
  }
}

void bind_parquet(const FormatSettings& settings, FileEndpoint& files) {
  bind_codec(settings, files, "compressionCodec", "snappy gzip none", parquet_format);
}

void bind_avro(const FormatSettings& settings, FileEndpoint& files) {
  bind_codec(settings, files, "avroCompressionCodec", "none deflate snappy bzip2 xz", avro_format);
}

void bind_orc(const FormatSettings& settings, FileEndpoint& files) {
  bind_codec(settings, files, "orcCompressionCodec", "none zlib snappy", orc_format);
}

void bind_excel(const FormatSettings& settings, FileEndpoint& files) {
  const Layers& dataset = settings.dataset;
  ExcelOptions options{
      .sheet_name = dataset.text("sheetName"),
      .sheet_index = static_cast<std::size_t>(dataset.integer("sheetIndex", 0, 0, 1'000'000)),
      .has_header = has_header(settings),
      .null_text = dataset.text("nullValue")};

  const Properties& owner = dataset.with("range");
  if (owner.has("range") && owner.is_known("range")) {
    for (const std::string& corner : split(owner.text("range"), ":")) {
      const auto address = parse_cell_address(corner);
      if (!address || options.last)
        owner.reject("range", "a cell such as B2, or a range such as B2:D9");
      (options.first ? options.last : options.first) = address;
    }
  }
  files.format = excel_format(options);
}

void bind_xml(const FormatSettings& settings, FileEndpoint& files) {
  const Layers& activity = settings.activity;
  if (activity.choice("validationMode", "none xsd dtd") != "none")
    activity.with("validationMode").refuse("validationMode");

  XmlOptions options{.encoding = settings.dataset.text("encodingName"),
                     .null_text = settings.dataset.text("nullValue"),
                     .keeps_namespaces = activity.flag(
                         "namespaces", !settings.flow || settings.flow->keeps_namespaces),
                     .prefixes = activity.with("namespacePrefixes")["namespacePrefixes"]};
  if (activity.has("detectDataType")) options.detects_types = activity.flag("detectDataType");
  files.format = xml_format(options);
}

void bind_binary(const FormatSettings& /*settings*/, FileEndpoint& files) {
  files.format = binary_format();
}

constexpr FormatKind kinds[] = {
    {"DelimitedText", "delimited", ".csv .tsv .txt", bind_delimited},
    {"Json", "json", ".json .jsonl .ndjson", bind_json},
    {"Parquet", "parquet", ".parquet", bind_parquet},
    {"Avro", "avro", ".avro", bind_avro},
    {"Orc", "orc", ".orc", bind_orc},
    {"Excel", "excel", ".xlsx .xls", bind_excel, false},
    {"Xml", "xml", ".xml", bind_xml, false},
    {"Binary", "", "", bind_binary, false},
};

}  // namespace

Dialect FormatSettings::modern_text() {
  return {
      .quote = '"', .escape = '\\', .skip_setting = "skipLineCount in the source's formatSettings"};
}

std::span<const FormatKind> format_kinds() { return kinds; }

const FormatKind* find_format(std::string_view type) {
  const auto* found =
      std::ranges::find_if(kinds, [&](const FormatKind& kind) { return iequals(kind.type, type); });
  return found == std::end(kinds) ? nullptr : found;
}

void bind_format(const FormatKind& kind, const FormatSettings& settings, FileEndpoint& files) {
  files.format_name = kind.type;
  files.extension = kind.extensions.substr(0, kind.extensions.find(' '));
  if (!kind.is_writable)
    files.refusal_of_rows = unsupported(cat("writing rows to a dataset of type ", kind.type));
  kind.bind(settings, files);
}

}  // namespace weir::datasets
