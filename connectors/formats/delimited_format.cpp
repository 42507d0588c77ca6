#include "connectors/formats/delimited.hpp"
#include "core/json.hpp"

namespace weir::connectors {
namespace {

[[noreturn]] void invalid(std::string message, std::string hint = {}) {
  throw Error("DelimitedTextInvalidSettings", std::move(message), std::move(hint));
}

std::optional<char> read_character(const Properties& dataset, std::string_view key,
                                   std::string_view fallback) {
  const std::string text = dataset.text(key, fallback);
  if (text.size() > 1) invalid(cat("'", key, "' must be one ASCII character, or empty."));
  return text.empty() || text[0] == '\0' ? std::nullopt : std::optional(text[0]);
}

// The editor shows a tab as \t, and a parameter passes it on so.
std::string unescaped(std::string text) {
  if (!is_one_of(text, "\\t \\n \\r \\r\\n")) return text;
  return parse_json(cat('"', text, '"')).string();
}

class DelimitedFormat final : public Format {
public:
  DelimitedFormat(const Properties& dataset, const Properties& settings, Reporter reporter)
      : Format("DelimitedText"),
        dialect_{unescaped(dataset.text("columnDelimiter", ",")),
                 unescaped(dataset.text("rowDelimiter")),
                 read_character(dataset, "quoteChar", "\""),
                 read_character(dataset, "escapeChar", "\\"),
                 dataset.flag("firstRowAsHeader"),
                 dataset.text("nullValue"),
                 dataset.flag("treatEmptyAsNull"),
                 dataset.text("encodingName"),
                 settings.integer("skipLineCount", 0, 0, 1'000'000'000)},
        extension_(settings.text("fileExtension")),
        quotes_all_(settings.flag("quoteAllText", true)),
        reporter_(std::move(reporter)) {
    if (dialect_.delimiter.empty()) invalid("'columnDelimiter' is empty.");
    if (dialect_.quote && !dialect_.escape)
      invalid("'escapeChar' can be empty only if 'quoteChar' is too.");
  }

  [[nodiscard]] std::string extension() const override {
    if (extension_.empty())
      invalid("The sink has no file name, so it needs a 'fileExtension'.",
              "set it in the sink's formatSettings");
    return extension_.starts_with('.') ? extension_ : "." + extension_;
  }

  [[nodiscard]] std::string signature() const override {
    const Dialect& d = dialect_;
    if (d.skipped_lines > 0) return {};
    return to_json(Array{"delimited", d.delimiter, d.row_delimiter, int{d.quote.value_or(0)},
                         int{d.escape.value_or(0)}, d.has_header, d.null_text, lower(d.encoding)});
  }

  [[nodiscard]] bool has_header() const override { return dialect_.has_header; }
  [[nodiscard]] const Dialect* dialect() const override { return &dialect_; }

  void read_rows(Input& input, RowSink& sink) const override {
    read_delimited(input, dialect_, sink, reporter_);
  }

  [[nodiscard]] std::unique_ptr<RowWriter> write_to(Output& output) const override {
    if (!quotes_all_ && dialect_.quote)
      invalid("'quoteAllText' cannot be false.", "for text without quotes, set quoteChar to \"\"");
    return make_delimited_writer(output, dialect_, reporter_);
  }

private:
  Dialect dialect_;
  std::string extension_;
  bool quotes_all_;
  Reporter reporter_;
};

}  // namespace

std::unique_ptr<Format> make_delimited_format(const Properties& dataset, const Properties& settings,
                                              const Reporter& reporter) {
  return std::make_unique<DelimitedFormat>(dataset, settings, reporter);
}

}  // namespace weir::connectors
