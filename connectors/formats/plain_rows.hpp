#pragma once

#include "connectors/formats/delimited.hpp"

namespace weir::connectors {

// The quick way through delimited text. Most rows are plain: one line, with as many fields as the
// first, and no escape. This finds a run of those, and leaves every other row to DelimitedScanner,
// which must read a plain one in the same way.
class PlainRows {
public:
  // Whether the dialect is simple enough.
  static bool suits(const Dialect& dialect);

  // A row that ends as `header` does is not plain.
  PlainRows(const Dialect& dialect, std::size_t width, std::string_view header);

  // Those at the start of the text, which must have `TextRows::slack` more bytes after its end that
  // can be read. What it gives lasts until the next call.
  const TextRows& scan(std::string_view text, std::int64_t most);
  // The bytes that they take.
  [[nodiscard]] std::size_t size() const { return size_; }

private:
  class Marks;

  // Gives where the next row starts, or nothing if this one is not plain.
  std::optional<std::size_t> scan_row(std::string_view text, std::size_t start, Marks& marks,
                                      TextRows::Field* fields) const;
  [[nodiscard]] bool holds_data(std::string_view row, const TextRows::Field* fields) const;
  void mark_nulls();

  const Dialect& dialect_;
  std::size_t width_;
  std::string_view header_;
  char delimiter_;
  // The delimiter stands for one of these that the dialect lacks.
  char quote_;
  char escape_;
  bool takes_lf_;
  bool takes_crlf_;

  std::vector<TextRows::Field> fields_;
  TextRows rows_;
  std::size_t size_ = 0;
};

}  // namespace weir::connectors
