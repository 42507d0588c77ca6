#include <algorithm>
#include <utility>

#include "connectors/formats/delimited.hpp"
#include "connectors/formats/text_encoding.hpp"
#include "connectors/rows/cells.hpp"
#include "core/terms.hpp"

namespace weir::connectors {
namespace {

class DelimitedWriter final : public RowWriter {
public:
  DelimitedWriter(Output& output, const Dialect& dialect, Reporter reporter)
      : dialect_(dialect),
        row_end_(dialect.written_row_end()),
        out_(output, dialect.encoding, !dialect.encoding.empty()),
        reporter_(std::move(reporter)),
        false_starts_(false_starts(dialect.delimiter)) {
    false_starts_.append_range(false_starts(row_end_));
  }

  void begin(const Schema& schema) override {
    schema_ = schema;
    for (const std::string& line : dialect_.title_lines) out_.text += line + row_end_;
    if (!dialect_.has_header || schema.empty()) return;
    for (const Column& column : schema) {
      if (&column != schema.data()) out_.text += dialect_.delimiter;
      append(column.name, column.quotes_name || trim(column.name) != column.name, column);
    }
    out_.text += row_end_;
  }

  bool write(const Batch& batch) override {
    find_plain_columns(batch);
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      const std::size_t start = out_.text.size();
      try {
        append_row(batch, row);
        const std::string_view line = std::string_view(out_.text).substr(start);
        // Only as the last row would bare delimiters be passed over, so that is judged at the end.
        ends_in_nothing_ = line.size() == (schema_.size() - 1) * dialect_.delimiter.size();
        if (line.empty()) lose_once(row_of_nothing());
      } catch (const Error& fault) {
        throw batch.placed(fault, row);
      }
      out_.text += row_end_;
      out_.flush_if_full();
    }
    return true;
  }

  void commit() override {
    out_.flush();
    if (ends_in_nothing_) lose_once(row_of_nothing());
    if (out_.has_false_mark()) {
      lose_once(
          {"The file's first characters look like a byte order mark, so it would not read "
           "back as it was written.",
           cat("set the sink's ", term::encoding, " to UTF-8")});
    }
  }

private:
  void lose_once(const Cause& cause) {
    if (!has_lost_) reporter_.lose(Loss::UnreadableText, cause);
    has_lost_ = true;
  }

  void lose_value(std::string_view text, const Column& column) {
    const std::string sample = sample_of(text);
    const bool reads_as_null = dialect_.spells_null(text);
    lose_once({cat("The value ", sample, " of '", column.name, "' would ",
                   reads_as_null ? "read back as NULL" : "not read back as it is",
                   ", since the sink has no ", term::quote, "."),
               reads_as_null ? cat("give the sink's dataset a ", term::quote, ", or another ",
                                   term::null_text)
                             : cat("give the sink's dataset a ", term::quote),
               sample});
  }

  // Those of text whose values all go between quotes as they are.
  void find_plain_columns(const Batch& batch) {
    plain_.assign(schema_.size(), {});
    for (std::size_t i = 0; i < schema_.size() && dialect_.quote && batch.rows > 0; ++i) {
      if (schema_[i].kind != Kind::String || schema_[i].bare) continue;
      const Batch::Values::Texts texts = batch.columns[i].texts();
      const std::string_view all(texts.bytes + texts.offsets[0],
                                 texts.bytes + texts.offsets[batch.rows]);
      if (!all.contains(*dialect_.quote) && !all.contains(*dialect_.escape)) plain_[i] = texts;
    }
  }

  // Gives the first column from `first` on that is not plain in this row. An empty value may be
  // NULL.
  std::size_t append_plain(std::size_t first, std::int64_t row) {
    const std::string_view delimiter = dialect_.delimiter;
    std::size_t last = first;
    std::size_t size = 0;
    for (; last < plain_.size() && plain_[last].offsets; ++last) {
      const std::int32_t length = plain_[last].offsets[row + 1] - plain_[last].offsets[row];
      if (length == 0) break;
      size += static_cast<std::size_t>(length) + 2 + (last > 0 ? delimiter.size() : 0);
    }
    if (last == first) return first;

    is_first_ = false;
    const char quote = *dialect_.quote;
    const std::size_t before = out_.text.size();
    out_.text.resize_and_overwrite(before + size, [&](char* text, std::size_t /*room*/) {
      text += before;
      for (std::size_t i = first; i < last; ++i) {
        const auto& [bytes, offsets] = plain_[i];
        for (const char c : i > 0 ? delimiter : "") *text++ = c;
        *text++ = quote;
        text = std::copy(bytes + offsets[row], bytes + offsets[row + 1], text);
        *text++ = quote;
      }
      return before + size;
    });
    return last;
  }

  void append_row(const Batch& batch, std::int64_t row) {
    for (std::size_t i = append_plain(0, row); i < schema_.size(); i = append_plain(i + 1, row)) {
      const Column& column = schema_[i];
      const Cell cell = batch.columns[i][row];
      if (i > 0) out_.text += dialect_.delimiter;
      if (is_null(cell)) {
        out_.text += dialect_.null_text;
      } else if (column.kind == Kind::String) {
        const std::string_view text = std::get<std::string_view>(cell);
        append(text, !column.bare || dialect_.spells_null(text), column);
      } else {
        const std::string text = cell_text(cell, column.kind);
        const bool is_text = column.kind == Kind::Json || column.kind == Kind::Bytes;
        append(text, is_text || dialect_.spells_null(text), column);
      }
    }
  }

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
    const std::string_view whole = text;
    if (misleads || (is_text && dialect_.spells_null(text))) lose_value(whole, column);
    while (!text.empty()) {
      const std::size_t special = text[0] == dialect_.escape ? 1 : special_size(text);
      // A reader that takes any line break would end the row here.
      if (special == 0 && (text[0] == '\r' || text[0] == '\n') &&
          row_end_.find_first_of("\r\n") != row_end_.npos)
        lose_value(whole, column);
      if (special > 0 && dialect_.escape) out += *dialect_.escape;
      if (special > 0 && !dialect_.escape) lose_value(whole, column);
      out += text.substr(0, std::max<std::size_t>(special, 1));
      text.remove_prefix(std::max<std::size_t>(special, 1));
    }
  }

  const Dialect& dialect_;
  std::string row_end_;
  TextOutput out_;
  Reporter reporter_;
  std::vector<std::string_view> false_starts_;
  Schema schema_;
  std::vector<Batch::Values::Texts> plain_;  // With no offsets for any other column.
  bool ends_in_nothing_ = false;
  bool has_lost_ = false;
  bool is_first_ = true;
};

}  // namespace

std::unique_ptr<RowWriter> make_delimited_writer(Output& output, const Dialect& dialect,
                                                 Reporter reporter) {
  return std::make_unique<DelimitedWriter>(output, dialect, std::move(reporter));
}

Cause row_of_nothing() {
  return {
      "A row that holds only NULL would be written as a blank line, or as bare delimiters at "
      "the end of the file, and readers pass over those.",
      cat("set the sink's ", term::null_text)};
}

std::vector<std::string_view> false_starts(std::string_view delimiter) {
  std::vector<std::string_view> starts;
  for (std::size_t size = 1; size < delimiter.size(); ++size) {
    if (delimiter.starts_with(delimiter.substr(size))) starts.push_back(delimiter.substr(0, size));
  }
  return starts;
}

}  // namespace weir::connectors
