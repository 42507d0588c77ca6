#include <algorithm>
#include <utility>

#include "connectors/formats/delimited.hpp"
#include "connectors/formats/text_encoding.hpp"
#include "connectors/rows/cells.hpp"

namespace weir::connectors {
namespace {

class DelimitedWriter final : public RowWriter {
public:
  DelimitedWriter(Output& output, const Dialect& dialect, Warn warn)
      : dialect_(dialect),
        row_end_(dialect.written_row_end()),
        out_(output, dialect.encoding, !dialect.encoding.empty()),
        warn_(std::move(warn)),
        false_starts_(false_starts(dialect.delimiter)) {
    false_starts_.append_range(false_starts(row_end_));
  }

  void begin(const Schema& schema) override {
    schema_ = schema;
    if (!dialect_.has_header || schema.empty()) return;
    for (const Column& column : schema) {
      if (&column != schema.data()) out_.text += dialect_.delimiter;
      append(column.name, column.quotes_name, column);
    }
    out_.text += row_end_;
  }

  bool write(const Batch& batch) override {
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      const std::size_t start = out_.text.size();
      for (std::size_t i = 0; i < schema_.size(); ++i) {
        const Column& column = schema_[i];
        const Cell cell = batch.columns[i][row];
        if (i > 0) out_.text += dialect_.delimiter;
        if (is_null(cell)) {
          out_.text += dialect_.null_text;
        } else if (column.kind == Kind::String) {
          const std::string_view text = std::get<std::string_view>(cell);
          append(text, !column.bare || text == dialect_.null_text, column);
        } else {
          append(cell_text(cell, column.kind),
                 column.kind == Kind::Json || column.kind == Kind::Bytes, column);
        }
      }
      has_blank_row_ = has_blank_row_ || out_.text.size() == start;
      out_.text += row_end_;
      out_.flush_if_full();
    }
    return true;
  }

  void commit() override {
    out_.flush();
    if (has_blank_row_) warn_(std::string(blank_row_warning));
    if (!ambiguous_column_.empty()) {
      warn_(cat("Values of '", ambiguous_column_,
                "' will not read back as they were, since the sink has no quoteChar."));
    }
    if (out_.has_false_mark()) {
      warn_(
          "A file will not read back as it was written, since its first characters look like a "
          "byte order mark. Set the sink's encodingName to UTF-8.");
    }
  }

private:
  // The length of the delimiter or the row's end that `text` starts with. Without quotes, only what
  // the reader would stop at may be escaped, since it leaves any other escape in the value.
  [[nodiscard]] std::size_t special_size(std::string_view text) const {
    if (text.starts_with(dialect_.delimiter)) return dialect_.delimiter.size();
    if (text.starts_with(row_end_)) return row_end_.size();
    if (!dialect_.quote && !dialect_.row_delimiter.empty()) return 0;
    return text[0] == dialect_.quote || text[0] == '\r' || text[0] == '\n' ? 1 : 0;
  }

  // What ADF leaves bare is still quoted where it would otherwise split its row.
  void append(std::string_view text, bool is_text, const Column& column) {
    std::string& out = out_.text;
    bool quoted = is_text;
    for (std::size_t at = 0; !quoted && at < text.size(); ++at)
      quoted = special_size(text.substr(at)) > 0;
    // At the start of a file, either of these would be taken for a sign of its encoding.
    const bool looks_like_mark =
        std::exchange(is_first_, false) && (text.starts_with('\0') || text.starts_with("\uFEFF"));
    const bool misleads =
        looks_like_mark || std::ranges::any_of(false_starts_, [&](std::string_view start) {
          return text.ends_with(start);
        });
    quoted = quoted || misleads;
    if (dialect_.quote) {
      if (quoted) out += *dialect_.quote;
      for (const char c : text) {
        if (quoted && (c == dialect_.quote || c == dialect_.escape)) out += *dialect_.escape;
        out += c;
      }
      if (quoted) out += *dialect_.quote;
      return;
    }
    if (misleads || (is_text && text == dialect_.null_text)) ambiguous_column_ = column.name;
    while (!text.empty()) {
      const std::size_t special = text[0] == dialect_.escape ? 1 : special_size(text);
      // A reader that takes any line break would end the row here.
      if (special == 0 && (text[0] == '\r' || text[0] == '\n') &&
          row_end_.find_first_of("\r\n") != row_end_.npos)
        ambiguous_column_ = column.name;
      if (special > 0 && dialect_.escape) out += *dialect_.escape;
      if (special > 0 && !dialect_.escape) ambiguous_column_ = column.name;
      out += text.substr(0, std::max<std::size_t>(special, 1));
      text.remove_prefix(std::max<std::size_t>(special, 1));
    }
  }

  const Dialect& dialect_;
  std::string row_end_;
  TextOutput out_;
  Warn warn_;
  std::vector<std::string_view> false_starts_;
  Schema schema_;
  std::string ambiguous_column_;
  bool has_blank_row_ = false;
  bool is_first_ = true;
};

}  // namespace

std::unique_ptr<RowWriter> make_delimited_writer(Output& output, const Dialect& dialect,
                                                 Warn warn) {
  return std::make_unique<DelimitedWriter>(output, dialect, std::move(warn));
}

std::vector<std::string_view> false_starts(std::string_view delimiter) {
  std::vector<std::string_view> starts;
  for (std::size_t size = 1; size < delimiter.size(); ++size) {
    if (delimiter.starts_with(delimiter.substr(size))) starts.push_back(delimiter.substr(0, size));
  }
  return starts;
}

}  // namespace weir::connectors
