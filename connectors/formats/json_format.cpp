#include <algorithm>

#include "connectors/formats/format.hpp"
#include "connectors/formats/text_encoding.hpp"
#include "connectors/rows/json_rows.hpp"
#include "core/json.hpp"
#include "core/terms.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"

namespace weir::connectors {
namespace {

// Cuts a stream into its records, so that only one is in memory at a time: values one after
// another, or the elements of top-level arrays.
class RecordSplitter {
public:
  RecordSplitter(Input& text, Reporter reporter, bool is_loose)
      : input_(text), reporter_(std::move(reporter)), is_loose_(is_loose) {}

  std::optional<Value> next() {
    while (const auto c = peek_past_space()) {
      if (state_ == State::Outside && *c == '[') {
        state_ = State::AtStart;
      } else if (*c == ']' && (state_ == State::AtStart || state_ == State::AfterElement)) {
        state_ = State::Outside;
      } else if (state_ == State::AfterElement) {
        if (*c != ',') fail("expected ',' or ']'");
        state_ = State::AfterComma;
      } else {
        if (state_ != State::Outside) state_ = State::AfterElement;
        return parse(cut_value());
      }
      ++at_;
    }
    if (state_ != State::Outside) fail("the file ends inside an array");
    return std::nullopt;
  }

private:
  enum class State : std::uint8_t { Outside, AtStart, AfterElement, AfterComma };

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error("JsonInvalidDataFormat", cat("The JSON is not valid: ", cause, "."), {},
                {.line = line_});
  }

  // Whether there is a byte `ahead` of the position, reading more if need be.
  bool has(std::size_t ahead) {
    if (at_ + ahead < buffer_.size()) return true;
    if (ahead > max_record_bytes) fail(cat("a record is over ", max_record_bytes >> 20U, " MB"));
    buffer_.erase(0, std::exchange(at_, 0));
    const std::size_t size = buffer_.size();
    buffer_.resize(size + (256 << 10));
    buffer_.resize(size + input_.read(buffer_.data() + size, buffer_.size() - size));
    return ahead < buffer_.size();
  }

  // If a comment starts there, it becomes spaces.
  void blank_comment(std::size_t ahead) {
    if (!is_loose_ || buffer_[at_ + ahead] != '/' || !has(ahead + 1)) return;
    const char kind = buffer_[at_ + ahead + 1];
    if (kind != '*' && kind != '/') return;

    const std::string_view ending = kind == '*' ? "*/" : "\n";
    std::size_t end = ahead + 2;
    while (has(end + ending.size() - 1) && buffer_.compare(at_ + end, ending.size(), ending) != 0)
      ++end;
    if (kind == '*' && !has(end + 1)) fail("the file ends inside a comment");
    for (end += kind == '*' ? 2 : 0; ahead < end; ++ahead) {
      if (buffer_[at_ + ahead] != '\n') buffer_[at_ + ahead] = ' ';
    }
  }

  std::optional<char> peek_past_space() {
    for (; has(0); ++at_) {
      blank_comment(0);
      if (!is_space(buffer_[at_])) return buffer_[at_];
      if (buffer_[at_] == '\n') ++line_;
    }
    return std::nullopt;
  }

  std::string_view cut_value() {
    std::size_t size = 0;
    int depth = 0;
    bool quoted = false;
    char quote = '"';
    for (bool ended = false; !ended && has(size);) {
      if (!quoted) blank_comment(size);
      const char c = buffer_[at_ + size];
      if (!quoted && depth == 0 && size > 0 && (is_space(c) || c == ',' || c == ']')) break;
      size += quoted && c == '\\' && has(size + 1) ? 2U : 1U;
      if (!quoted) quote = is_loose_ && c == '\'' ? c : '"';
      if (c == quote) quoted = !quoted;
      if (!quoted) depth += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
      // No string goes past the end of its line, so a stray quote cannot swallow the file.
      ended = quoted ? c == '\n' : depth <= 0 && (c == '}' || c == ']' || c == quote);
    }
    at_ += size;
    return std::string_view(buffer_).substr(at_ - size, size);
  }

  [[nodiscard]] Value record_of(std::string_view text) const {
    try {
      return parse_record(text, reporter_);
    } catch (const Error& error) {
      if (!is_loose_ || error.code == data_loss) throw;
      return parse_loose_json(text);
    }
  }

  Value parse(std::string_view text) {
    try {
      Value record = record_of(text);
      record.set_line(line_);
      line_ += static_cast<std::uint32_t>(std::ranges::count(text, '\n'));
      return record;
    } catch (Error& error) {
      error.where.line += line_ - 1;
      if (error.code == data_loss) throw;
      error.code = "JsonInvalidDataFormat";
      if (find_invalid_utf8(text) != text.npos || text.contains('\0'))
        error.hint = cat("set the dataset's ", term::encoding);
      throw;
    }
  }

  Input& input_;
  Reporter reporter_;
  bool is_loose_;
  std::string buffer_;
  std::size_t at_ = 0;
  std::uint32_t line_ = 1;
  State state_ = State::Outside;
};

class JsonWriter final : public RowWriter {
public:
  JsonWriter(Output& output, const std::string& encoding, bool as_array)
      : out_(output, encoding, true), as_array_(as_array) {}

  void begin(const Schema& schema) override {
    schema_ = schema;
    if (as_array_) out_.text += '[';
  }

  bool write(const Batch& batch) override {
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      if (as_array_ && !std::exchange(first_, false)) out_.text += ',';
      out_.text.append(to_json(row_json(schema_, batch, row))).append("\r\n");
      out_.flush_if_full();
    }
    return true;
  }

  void commit() override {
    if (as_array_) out_.text += ']';
    out_.flush();
  }

private:
  TextOutput out_;
  bool as_array_;
  bool first_ = true;
  Schema schema_;
};

class JsonFormat final : public Format {
public:
  explicit JsonFormat(JsonOptions options) : options_(std::move(options)) {}

  [[nodiscard]] std::string signature() const override {
    if (options_.layout != JsonOptions::Layout::AsFound) return {};
    return "json " + lower(options_.encoding);
  }
  [[nodiscard]] bool has_documents() const override { return true; }

  void read_documents(Input& input, const TakeDocument& take,
                      const Reporter& reporter) const override {
    const auto text = decoding(input, options_.encoding, reporter);
    RecordSplitter records(*text, reporter.about_file(input.name), options_.is_loose);
    while (const auto record = records.next()) {
      if (!take(*record)) return;
    }
  }

  [[nodiscard]] std::unique_ptr<RowWriter> write_to(Output& output,
                                                    const Reporter& /*reporter*/) const override {
    return std::make_unique<JsonWriter>(output, options_.encoding,
                                        options_.layout == JsonOptions::Layout::Array);
  }

private:
  JsonOptions options_;
};

}  // namespace

FormatPointer json_format(JsonOptions options) {
  return std::make_shared<JsonFormat>(std::move(options));
}

}  // namespace weir::connectors
