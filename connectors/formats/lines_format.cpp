#include "connectors/formats/lines_format.hpp"

#include <optional>
#include <utility>

#include "connectors/formats/lines.hpp"
#include "connectors/formats/text_encoding.hpp"
#include "connectors/rows/cells.hpp"
#include "core/terms.hpp"
#include "core/unicode.hpp"

namespace weir::connectors {
namespace {

// A row's values are written end to end.
class LinesWriter final : public RowWriter {
public:
  LinesWriter(Output& output, const Dialect& dialect, std::string row_end, Reporter reporter)
      : dialect_(dialect),
        row_end_(std::move(row_end)),
        out_(output, dialect.encoding, !dialect.encoding.empty()),
        reporter_(std::move(reporter)) {}

  void begin(const Schema& schema) override {
    for (const std::string& line : dialect_.title_lines) out_.text += line + row_end_;
    if (dialect_.has_header) out_.text += join(names_of(schema), "") + row_end_;
  }

  bool write(const Batch& batch) override {
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      std::string line;
      for (const Batch::Values& column : batch.columns)
        line += is_null(column[row]) ? dialect_.null_text : cell_text(column[row], column.kind);
      if (!row_end_.empty() && line.contains(row_end_) && !std::exchange(has_lost_, true)) {
        const std::string sample = sample_of(line);
        reporter_.lose(Loss::UnreadableText,
                       {cat("The row ", sample, " has a line break, so it would read back as two."),
                        "replace the line break, or give the sink another row delimiter", sample});
      }
      out_.text += line + row_end_;
      out_.flush_if_full();
    }
    return true;
  }

  void commit() override { out_.flush(); }

private:
  const Dialect& dialect_;
  std::string row_end_;
  TextOutput out_;
  Reporter reporter_;
  bool has_lost_ = false;
};

class LinesFormat final : public Format {
public:
  LinesFormat(Dialect dialect, bool is_one_value)
      : dialect_(std::move(dialect)), is_one_value_(is_one_value) {}

  [[nodiscard]] std::string signature() const override { return {}; }
  [[nodiscard]] bool has_header() const override { return dialect_.has_header; }
  [[nodiscard]] bool names_columns() const override { return dialect_.has_header; }

  void read_rows(Input& input, RowSink& sink, const Reporter& reporter) const override {
    const auto text = decoding(input, dialect_.encoding, reporter);
    if (is_one_value_) {
      Batcher batcher(text_columns({std::nullopt}, false), sink);
      add(read_all(*text, max_record_bytes), 1, batcher);
      batcher.flush();
      return;
    }

    std::optional<Batcher> batcher;
    for (Lines lines(*text, dialect_.row_delimiter); auto line = lines.next();) {
      if (lines.terminator() == "\n" && line->ends_with('\r')) line->pop_back();
      if (lines.number <= dialect_.skipped_lines || line->empty()) continue;
      if (!batcher) {
        batcher.emplace(text_columns({repair_utf8(*line)}, dialect_.has_header), sink);
        if (dialect_.has_header) continue;
      }
      if (!add(*line, lines.number, *batcher)) return;
    }
    batcher ? void(batcher->flush()) : sink.begin({});
  }

  [[nodiscard]] std::unique_ptr<RowWriter> write_to(Output& output,
                                                    const Reporter& reporter) const override {
    return std::make_unique<LinesWriter>(output, dialect_,
                                         is_one_value_ ? "" : dialect_.written_row_end(), reporter);
  }

private:
  bool add(std::string_view value, std::uint32_t line, Batcher& batcher) const {
    if (find_invalid_utf8(value) != value.npos) {
      throw Error("InvalidEncoding", "It is not UTF-8.", cat("set the dataset's ", term::encoding),
                  {.line = line});
    }
    batcher.add(dialect_.spells_null(value) ? Cell() : Cell(value));
    return batcher.end_row(line);
  }

  Dialect dialect_;
  bool is_one_value_;
};

}  // namespace

FormatPointer lines_format(Dialect dialect, bool is_one_value) {
  return std::make_shared<LinesFormat>(std::move(dialect), is_one_value);
}

}  // namespace weir::connectors
