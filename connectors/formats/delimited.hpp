#pragma once

#include <optional>
#include <string>

#include "connectors/formats/format.hpp"

// Delimited text. The reader is our own: Arrow's takes one character as a delimiter, applies its
// escape outside quotes too, and can neither pad a short row nor name a fault's line and column.
namespace weir::connectors {

struct Dialect {
  std::string delimiter = ",";
  std::string row_delimiter;  // Empty reads any line break, and writes CRLF.
  std::optional<char> quote;
  std::optional<char> escape;
  bool has_header = false;
  std::string null_text;
  std::string other_null_text;  // If set, it too is read as NULL.
  bool empty_is_null = false;   // As well as those.
  std::string encoding;
  std::int64_t skipped_lines = 0;
  std::string skip_setting;                // What users know `skipped_lines` as, for hints.
  bool has_space_after_delimiter = false;  // Not a setting: a header shows it.
  std::vector<std::string> title_lines;    // Written first, as they are.

  // Whether a field that has no quotes spells NULL.
  [[nodiscard]] bool spells_null(std::string_view text) const {
    return text == null_text || (!text.empty() && text == other_null_text);
  }
  [[nodiscard]] std::string written_row_end() const {
    return row_delimiter.empty() ? "\r\n" : row_delimiter;
  }
};

// For a row that would be written as a blank line, or as bare delimiters at the end of its file.
Cause row_of_nothing();

// The starts of a delimiter that, at the end of a value, would have it found too early: | for ||.
std::vector<std::string_view> false_starts(std::string_view delimiter);

void read_delimited(Input& bytes, const Dialect& dialect, RowSink& sink, const Reporter& reporter);
std::unique_ptr<RowWriter> make_delimited_writer(Output& output, const Dialect& dialect,
                                                 Reporter reporter);

}  // namespace weir::connectors
