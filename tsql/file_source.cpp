#include "tsql/file_source.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/encoding.hpp"
#include "tsql/scripts/script.hpp"

// How a statement's options describe its files. file_rows.cpp reads them.
namespace weir::tsql {
namespace {

using Format = FileRequest::Format;

constexpr std::string_view known_options =
    "FORMAT FILE_TYPE FORMAT_TYPE SINGLE_BLOB SINGLE_CLOB SINGLE_NCLOB DATA_SOURCE FILE_FORMAT "
    "LOCATION "
    "FIELDTERMINATOR FIELD_TERMINATOR ROWTERMINATOR FIELDQUOTE STRING_DELIMITER FIRSTROW FIRST_ROW "
    "LASTROW HEADER_ROW "
    "CODEPAGE ENCODING DATAFILETYPE COMPRESSION DATA_COMPRESSION DATEFORMAT USE_TYPE_DEFAULT "
    "AUTO_CREATE_TABLE "
    "KEEPIDENTITY IDENTITY_INSERT KEEPNULLS CHECK_CONSTRAINTS FIRE_TRIGGERS "
    // These tune a load, or say what to do with rows that weir never drops.
    "TABLOCK BATCHSIZE ROWS_PER_BATCH KILOBYTES_PER_BATCH PARSER_VERSION ROWSET_OPTIONS "
    "TABLE_OPTIONS MATCH_COLUMN_COUNT "
    "MAXERRORS ERRORFILE ERRORFILE_DATA_SOURCE ERRORFILE_LOCATION REJECT_TYPE REJECT_VALUE "
    "REJECT_SAMPLE_VALUE REJECTED_ROW_LOCATION";

// Written as it is, with \t and the like, or as 0x0a.
std::string terminator(const std::string& written) {
  if (const auto bytes = istarts_with(written, "0x") ? from_hex(written.substr(2)) : std::nullopt)
    return *bytes;
  std::string text = written;
  for (const auto& [escape, character] : {std::pair{"\\t", "\t"}, {"\\n", "\n"}, {"\\r", "\r"}})
    text = replace_all(text, escape, character);
  return text;
}

std::string encoding_for(const std::string& code_page) {
  if (is_one_of(code_page, "65001 UTF8")) return "UTF-8";
  if (is_one_of(code_page, "1200 UTF16")) return "UTF-16";
  if (is_one_of(code_page, "ACP RAW")) return "windows-1252";
  return iequals(code_page, "OEM") ? "cp437" : "cp" + code_page;
}

// A script names its data by where that lay on its author's machine. So the longest end of the
// path is taken that leads to a file from the script's folder, and nothing outside it is read.
Path beside_script(const Path& folder, const std::string& written) {
  std::vector<std::string> parts = split(replace_all(written, "\\", "/"), "/");
  std::erase_if(parts, [](const std::string& part) { return part.empty() || part == ".."; });
  for (; !parts.empty(); parts.erase(parts.begin())) {
    Path file = find_included(folder, join(parts, "/"));
    if (std::filesystem::is_regular_file(file)) return file;
  }
  raise(4860, cat("Cannot bulk load. The file \"", written, "\" does not exist."),
        cat("put it in '", folder.string(), "', or below"));
}

}  // namespace

FileSource::FileSource(Context& context, Statement statement, const std::vector<std::string>& paths,
                       ast::Options options)
    : context_(context), statement_(statement), options_(std::move(options)) {
  if (const auto name = option("FILE_FORMAT")) {
    const ObjectPointer shared = context.catalog().find_registered("EXTERNAL FILE FORMAT", *name);
    if (!shared) raise(46501, cat("External file format '", *name, "' cannot be found."));
    options_.insert(shared->options.begin(), shared->options.end());
  }
  for (const auto& [name, value] : options_) {
    const bool is_switch = is_one_of(name, "USE_TYPE_DEFAULT AUTO_CREATE_TABLE");
    if (!is_one_of(name, known_options) || (is_switch && is_one_of(value, "TRUE ON")))
      refuse(cat("the option ", name, " for reading files"));
  }

  for (const std::string& path : paths) {
    FileRequest& request = requests_.emplace_back();
    locate(request, path);
    read_format(request);
    read_dialect(request);
  }
}

std::optional<std::string> FileSource::option(std::string_view names) const {
  for (const std::string& name : split(names, " ")) {
    if (const auto found = options_.find(name); found != options_.end()) return found->second;
  }
  return std::nullopt;
}

void FileSource::locate(FileRequest& request, const std::string& path) const {
  if (const auto name = option("DATA_SOURCE")) {
    const ObjectPointer source = context_.catalog().find_registered("EXTERNAL DATA SOURCE", *name);
    if (!source) raise(12703, cat("Referenced external data source \"", *name, "\" not found."));
    request.address = cat(source->option("LOCATION"), "/", path);
  } else if (path.contains("://")) {
    request.address = path;
  } else if (context_.script_folder.empty()) {
    refuse(cat("reading the local file '", path, "' from other than a script file"),
           "name a DATA_SOURCE, or give the file's address in its store");
  } else {
    request.local_file = beside_script(context_.script_folder, path);
  }
}

void FileSource::read_format(FileRequest& request) const {
  const bool goes_by_name =
      statement_ == Statement::OpenRowset && iends_with(request.address, ".parquet");
  const std::string format =
      option("FORMAT FILE_TYPE FORMAT_TYPE").value_or(goes_by_name ? "PARQUET" : "CSV");
  if (!is_one_of(format, "CSV DELIMITEDTEXT PARQUET"))
    refuse("reading files of the format " + format);
  if (iequals(format, "PARQUET")) request.format = Format::Parquet;
  if (option("SINGLE_BLOB SINGLE_CLOB SINGLE_NCLOB")) request.format = Format::Whole;
  if (request.format != Format::Delimited) return;

  const std::string compression = lower(option("COMPRESSION DATA_COMPRESSION").value_or(""));
  if (!compression.empty() && !compression.contains("gzip"))
    refuse("text that is compressed with " + compression);
  request.is_gzip = !compression.empty() || iends_with(request.address, ".gz");
}

void FileSource::read_dialect(FileRequest& request) const {
  const bool is_csv =
      option("FORMAT") || statement_ == Statement::CopyInto || statement_ == Statement::OpenRowset;
  const char* usual_field_end = statement_ == Statement::ExternalTable ? "|" : "\t";
  request.field_end = terminator(
      option("FIELDTERMINATOR FIELD_TERMINATOR").value_or(is_csv ? "," : usual_field_end));
  request.row_end = terminator(option("ROWTERMINATOR").value_or(""));

  const std::string quote =
      terminator(option("FIELDQUOTE STRING_DELIMITER").value_or(is_csv ? "\"" : ""));
  if (quote.size() > 1 || request.field_end.empty())
    refuse("an empty field terminator, or a quote of several characters");
  if (!quote.empty()) request.quote = quote[0];

  const std::string kind = option("DATAFILETYPE").value_or("char");
  if (!is_one_of(kind, "char widechar")) refuse("data files in SQL Server's native format");
  if (const auto code_page = option("CODEPAGE ENCODING"))
    request.encoding = encoding_for(*code_page);
  if (iequals(kind, "widechar")) request.encoding = "UTF-16";

  request.has_header = iequals(option("HEADER_ROW").value_or(""), "TRUE");
  const std::int64_t first_row =
      parse_integer(option("FIRSTROW FIRST_ROW").value_or("1")).value_or(1);
  request.skipped_rows = std::max<std::int64_t>(first_row - 1, 0);
  if (request.has_header && first_row == 2)
    request.skipped_rows = 0;  // The header is the row before.
  if (request.has_header && first_row > 2) refuse("HEADER_ROW with a FIRSTROW after 2");
}

}  // namespace weir::tsql
