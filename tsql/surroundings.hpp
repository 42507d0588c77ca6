#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "core/files.hpp"
#include "tsql/results.hpp"

namespace weir::tsql {

// The files that BULK INSERT, COPY INTO, OPENROWSET or an external table reads.
struct FileRequest {
  enum class Format : std::uint8_t { Delimited, Parquet, Whole };

  // A store's address with a path, which may be a folder's or have wildcards; or else a local file.
  std::string address;
  Path local_file;

  Format format = Format::Delimited;
  bool is_gzip = false;
  std::string field_end = ",";
  std::string row_end;  // Empty for any line break.
  std::optional<char> quote;
  std::string encoding;
  std::int64_t skipped_rows = 0;
  bool has_header = false;
  std::size_t fields = 0;  // Of each row, where the text is as bcp writes it.
};

// What lies outside a database, for the statements that reach there. Either may be unset.
struct Surroundings {
  // The file of another embedded database, which is created if need be.
  std::function<std::optional<Path>(std::string_view name)> find_database;
  // Each file is a result set. Delimited text gives text, with NULL for an empty field, and a whole
  // file gives its bytes.
  std::function<void(const FileRequest& request, Results& rows)> read_files;
};

}  // namespace weir::tsql
