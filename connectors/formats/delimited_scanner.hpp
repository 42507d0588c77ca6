#pragma once

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "connectors/formats/delimited.hpp"

namespace weir::connectors {

// Splits UTF-8 text into rows of fields, one row in memory at a time.
class DelimitedScanner {
public:
  struct Field {
    std::string_view text;
    bool quoted = false;
  };

  DelimitedScanner(Input& text, const Dialect& dialect);

  // Passes over lines that are not empty, whatever quotes they hold.
  void skip_lines(std::int64_t count);
  // Moves to the next row that is not blank; false at the end. What the members below hold lasts
  // until the next call.
  bool next();
  // Reads the same row once more, after a change to the dialect.
  void read_again();

  // For a quicker reader, which takes whole lines off the front of what has been read so far.
  // TextRows::slack more bytes follow that.
  [[nodiscard]] std::string_view ahead() const { return data_; }
  [[nodiscard]] std::uint32_t next_line() const { return next_line_; }
  void pass(std::size_t bytes, std::int64_t lines) {
    data_.remove_prefix(bytes);
    next_line_ += static_cast<std::uint32_t>(lines);
  }

  std::vector<Field> fields;
  std::string_view raw;
  std::uint32_t line = 1;      // Where the row starts.
  std::optional<Error> fault;  // Set if the row is malformed.
  std::int64_t blank_lines = 0;
  std::string_view row_end;  // What followed the row; empty at the end of the file.

private:
  // Each scan gives nothing if the buffer ends before it can tell.
  std::optional<std::size_t> scan_row();
  std::optional<std::size_t> scan_plain(std::size_t at, Field& field);
  std::optional<std::size_t> scan_quoted(std::size_t at, Field& field);
  [[nodiscard]] std::size_t row_end_size(std::size_t at) const;
  [[nodiscard]] bool at_delimiter(std::size_t at) const;
  [[nodiscard]] bool can_see(std::size_t at) const {
    return ended_ || at + lookahead_ <= data_.size();
  }
  void mark_special_bytes();
  void note_fault(std::string_view cause, std::string hint);
  void advance(std::size_t to);
  void refill();

  Input& input_;
  const Dialect& dialect_;
  std::array<bool, 256> special_{};  // Bytes that may end a field without quotes.
  std::size_t lookahead_;
  std::string buffer_;
  std::size_t capacity_ = 0;  // Of the buffer, less its slack.
  std::string_view data_;     // What has been read and not yet passed.
  bool ended_ = false;
  std::uint32_t next_line_ = 1;
  std::deque<std::string> unescaped_;
};

// One of the usual delimiters that the text holds, other than the dialect's; empty if there is
// none.
std::string_view other_delimiter(std::string_view text, const Dialect& dialect);
// The setting that would mend a file which has that one.
std::string delimiter_hint(std::string_view other);

}  // namespace weir::connectors
