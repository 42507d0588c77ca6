#include "connectors/databases/tsql_surroundings.hpp"

#include <fcntl.h>

#include <algorithm>
#include <span>

#include "connectors/databases/bcp_text.hpp"
#include "connectors/databases/tsql_rows.hpp"
#include "connectors/formats/compression.hpp"
#include "connectors/formats/delimited.hpp"
#include "connectors/formats/format.hpp"
#include "connectors/formats/text_encoding.hpp"
#include "connectors/stores/selection.hpp"
#include "connectors/stores/store.hpp"
#include "core/encoding.hpp"

namespace weir::connectors {
namespace {

using tsql::FileRequest;

struct Place {
  std::string account;
  std::vector<std::string> path;  // From the container on.
};

// https://account.blob.core.windows.net/container/path, or abfss://container@account.….net/path.
Place place_of(const std::string& address) {
  const std::size_t scheme = address.find("://");
  std::vector<std::string> parts =
      split(address.substr(scheme == address.npos ? 0 : scheme + 3), "/");
  std::erase_if(parts, [](const std::string& part) { return part.empty(); });
  if (scheme == address.npos || parts.empty() || !parts[0].contains(".core."))
    tsql::refuse(cat("reading files from '", address.substr(0, address.find('?')), "'"),
                 "the address must be that of an Azure storage account");

  const std::string host = parts[0];
  const std::size_t at = host.find('@');
  if (at == host.npos) {
    parts.erase(parts.begin());
  } else {
    parts[0] = host.substr(0, at);
  }
  for (std::string& part : parts) part = percent_decode(part.substr(0, part.find('?')));
  return {lower(split(host.substr(at + 1), ".")[0]), std::move(parts)};
}

// What a folder holds under names such as _SUCCESS is no data.
void find_files(Store& store, const std::string& path, std::span<const std::string> pattern,
                std::vector<Entry>& found) {
  if (!pattern.empty() && !pattern[0].contains('*'))
    return find_files(store, join_path({path, pattern[0]}), pattern.subspan(1), found);
  const auto entry = path.empty() ? Entry{.is_folder = true} : store.find(path);
  if (entry && !entry->is_folder && pattern.empty()) found.push_back(*entry);
  if (!entry || !entry->is_folder) return;

  const bool takes_all = pattern.empty() || pattern[0] == "**";
  if (takes_all && pattern.size() > 1) tsql::refuse("** before the end of a path");
  for (const Entry& child : store.list(path)) {
    if (child.name().starts_with('_') || child.name().starts_with('.')) continue;
    if (takes_all || matches_wildcard(child.name(), pattern[0]))
      find_files(store, child.path, takes_all ? pattern.first(0) : pattern.subspan(1), found);
  }
}

class RowAdapter final : public RowSink {
public:
  explicit RowAdapter(tsql::Results& rows) : rows_(rows) {}

  void begin(const Schema& schema) override {
    schema_ = schema;
    std::vector<tsql::ResultColumn> columns;
    for (const Column& column : schema) columns.push_back({column.name, type_of(column)});
    rows_.begin(columns);
  }

  bool write(const Batch& batch) override {
    tsql::Row values(schema_.size());
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = to_datum(batch.columns[i][row], schema_[i]);
      if (!rows_.row(values)) return false;
    }
    return true;
  }

private:
  tsql::Results& rows_;
  Schema schema_;
};

using Open = std::function<std::unique_ptr<Input>()>;

// A terminator such as |\n also stands for |\r\n, as it does on a server.
std::string row_end_in(const Open& open, const std::string& written) {
  if (written.size() < 2 || !written.ends_with('\n') || written.ends_with("\r\n")) return written;
  std::string start(1U << 20U, '\0');
  start.resize(open()->read(start.data(), start.size()));
  std::erase(start, '\0');  // It may be UTF-16.
  const std::string longer = written.substr(0, written.size() - 1) + "\r\n";
  return start.find(longer) < start.find(written) ? longer : written;
}

void read_one(const FileRequest& request, const std::string& name, const Open& open,
              tsql::Results& rows, const Reporter& reporter) try {
  constexpr std::size_t largest_value = 512 << 20;
  RowAdapter sink(rows);
  if (request.format == FileRequest::Format::Parquet)
    return parquet_format("snappy")->read_rows(*open(), sink, reporter);
  if (request.format == FileRequest::Format::Whole) {
    rows.begin({{"BulkColumn", tsql::Type::of(tsql::TypeId::VarBinary)}});
    rows.row({read_all(*open(), largest_value)});
    return;
  }

  if (request.fields > 0) {
    FileRequest exact = request;
    exact.row_end = row_end_in(open, request.row_end);
    const std::unique_ptr<Input> bytes = open();
    return read_bcp_text(*decoding(*bytes, request.encoding, reporter), exact, rows);
  }

  const Dialect dialect{.delimiter = request.field_end,
                        .row_delimiter = row_end_in(open, request.row_end),
                        .quote = request.quote,
                        .escape = request.quote,
                        .has_header = request.has_header,
                        .encoding = request.encoding,
                        .skipped_lines = request.skipped_rows,
                        .skip_setting = "FIRSTROW"};
  read_delimited(*open(), dialect, sink, reporter);
} catch (tsql::SqlError& error) {
  error.message = cat(name, ": ", error.message);
  throw;
} catch (const Error& error) {
  if (error.code == "Cancelled" || error.code == "Unsupported") throw;
  tsql::raise(
      4864, cat("Cannot bulk load ", name,
                error.where.line > 0 ? cat(", line ", error.where.line) : "", ": ", error.message));
}

void read_files(const EmbeddedSettings& settings, const FileRequest& request, tsql::Results& rows) {
  // Whatever the caller allows itself to lose, a statement loses none of a file's rows.
  const Reporter reporter([&](const Diagnostic& warning) { settings.reporter.warn(warning); }, {});
  const Compression compression{request.is_gzip ? "gzip" : ""};
  if (const Path& file = request.local_file; !file.empty()) {
    const auto size = static_cast<std::int64_t>(std::filesystem::file_size(file));
    return read_one(
        request, file.filename().string(),
        [&] { return decompressing(read_file(File(file, O_RDONLY)), compression, size); }, rows,
        reporter);
  }

  if (!settings.open_store) tsql::refuse("reading a store's files here");
  const Place place = place_of(request.address);
  const std::unique_ptr<Store> store = settings.open_store(place.account);
  std::vector<Entry> files;
  find_files(*store, "", place.path, files);
  if (files.empty())
    tsql::raise(4860, cat("Cannot bulk load. There is no file at ",
                          store->describe(join_path(place.path)), "."));
  for (const Entry& file : files)
    read_one(
        request, file.path,
        [&] { return decompressing(store->open(file.path), compression, file.size); }, rows,
        reporter);
}

}  // namespace

tsql::Surroundings surroundings_of(const EmbeddedSettings& settings) {
  return {settings.find_database, [settings](const FileRequest& request, tsql::Results& rows) {
            read_files(settings, request, rows);
          }};
}

}  // namespace weir::connectors
