#pragma once

#include <optional>
#include <variant>

#include "connectors/databases/database.hpp"
#include "connectors/formats/compression.hpp"
#include "connectors/formats/format.hpp"
#include "connectors/stores/selection.hpp"
#include "datasets/definitions.hpp"
#include "datasets/web/call.hpp"
#include "datasets/web/pagination.hpp"

namespace weir::datasets {

// How the files that a Copy reads become the files that it writes.
enum class Layout : std::uint8_t { KeepFolders, Flatten, Merge };

struct FileEndpoint {
  // Whether the files are packed into one archive, under the dataset's file name.
  [[nodiscard]] bool is_one_archive() const {
    return compression.is_archive() && !location.file.empty();
  }

  FileLocation location;
  std::string format_name;  // The dataset's type, such as DelimitedText.
  FormatPointer format;     // Null where only the place matters.
  Compression compression;
  bool is_legacy = false;  // Its dataset is of an older type, such as AzureBlob.
  // False in `validate` if the format, or the file's name, hangs on what only a run can know.
  bool is_format_known = true;

  // Of a source.
  FileFilter filter;
  std::optional<WebCall> download;  // In place of a store.
  bool unpacks_into_folder = true;  // One that is named after the archive.
  bool deletes_after = false;
  std::vector<std::string> column_names;  // For files that have none of their own.
  std::string nesting_separator;  // If set, the members of objects are columns, named with it.

  // Of a sink.
  Layout layout = Layout::KeepFolders;
  std::string extension;  // With its point, for a file whose name is generated.
  std::int64_t max_rows = 0;
  std::string name_prefix;
  // Why it can take files only as they are, and no rows.
  std::optional<Error> refusal_of_rows;
};

// What a sink commits with its rows, so that it can be told after a crash whether they arrived.
struct Receipt {
  std::string owner;  // Empty for none.
  std::int64_t number = 0;
};

struct TableEndpoint {
  [[nodiscard]] bool reads_whole_table() const { return query.empty() && procedure.empty(); }

  TableName name;  // Empty if the dataset has none.
  SqlLanguage language = SqlLanguage::TSql;

  // A source's query comes before a procedure, and that before the table.
  std::string query;
  std::string procedure;
  std::vector<SqlParameter> parameters;
  std::uint32_t sql_line = 0;  // Of the query, or of a sink's script, in its definition.

  // Of a sink.
  std::string script;      // It runs first, and takes effect with the rows.
  std::string table_type;  // In which its procedure takes the rows, as `table_parameter`.
  std::string table_parameter;
  bool creates_missing = false;
  bool empties = false;
  Receipt receipt;
  std::optional<std::vector<std::string>> upsert_keys;  // Empty stands for the primary key.
  bool refuses_null = false;  // ADF would put its type's default in its place.
};

struct RestEndpoint {
  WebCall call;
  Ticks pause = 0;  // Between requests.
  Paginator pages;
  std::int64_t rows_per_request = 0;
};

// A data flow has options of its own in place of all but the location.
struct DeltaEndpoint {
  FileLocation location;
  bool is_in_lakehouse = false;

  // Of a source that is to be read as it was.
  std::optional<std::int64_t> version;
  std::optional<Ticks> moment;

  // Of a sink.
  bool replaces = false;  // The rows and the columns.
  std::vector<std::string> upsert_keys;
  std::vector<std::string> partition_columns;
  Receipt receipt;
};

using Place = std::variant<FileEndpoint, TableEndpoint, RestEndpoint, DeltaEndpoint>;

// A column that a source adds to each of its rows.
struct AddedColumn {
  enum class From : std::uint8_t { Text, Null, FilePath, Column };

  std::string name;
  From from = From::Text;
  std::string text;  // The value, or the name of the column that is copied.
};

// Where rows or files are read or written, and how: all that a linked service, its binding, a
// dataset and an activity's settings say between them. Nothing past this point reads those.
struct Endpoint {
  // Each is null unless it is of that kind.
  [[nodiscard]] const FileEndpoint* files() const { return std::get_if<FileEndpoint>(&place); }
  [[nodiscard]] const TableEndpoint* table() const { return std::get_if<TableEndpoint>(&place); }
  [[nodiscard]] const RestEndpoint* rest() const { return std::get_if<RestEndpoint>(&place); }
  [[nodiscard]] const DeltaEndpoint* delta() const { return std::get_if<DeltaEndpoint>(&place); }

  // Of files or of a Delta table.
  [[nodiscard]] const FileLocation& location() const;
  // Null unless it is reached over HTTP.
  [[nodiscard]] const WebCall* web_call() const;
  // Its path, its table or its address within its service, as people would name it.
  [[nodiscard]] std::string describe() const;
  // Whether reading it again would surely change nothing.
  [[nodiscard]] bool only_reads() const;

  std::string name;  // Of its dataset.
  Service service;
  Place place;
  std::vector<AddedColumn> added_columns;
  bool varies = false;  // It may point somewhere else each time that it is bound.

  // Its dataset as that was evaluated, for a run's history and for making up data.
  struct Origin {
    std::string type;
    Value properties;
    bool is_inline = false;
    Value columns;  // What it declares: a list of columns, or the schema of a document.
  } origin;
};

// The same table's service, asked for other rows.
Endpoint with_query(Endpoint table, std::string query);

// As in dbo.Orders.
std::string qualified_name(const TableName& name);

}  // namespace weir::datasets
