#include <algorithm>
#include <set>

#include "connectors/formats/delimited_scanner.hpp"
#include "connectors/formats/plain_rows.hpp"
#include "connectors/formats/text_encoding.hpp"
#include "core/terms.hpp"

namespace weir::connectors {
namespace {

using Field = DelimitedScanner::Field;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool is_empty(const Field& field) { return !field.quoted && field.text.empty(); }
bool is_blank(const Field& field) { return !field.quoted && trim(field.text).empty(); }
bool has_line_break(const Field& field) {
  return !field.quoted && field.text.find_first_of("\r\n") != field.text.npos;
}

// Turns scanned rows into a table. What people and spreadsheets leave in a file beside its data is
// passed over where it can be nothing else, and is a loss where it might be data.
class DelimitedReader {
public:
  DelimitedReader(Input& text, Dialect dialect, RowSink& sink, Reporter reporter)
      : dialect_(std::move(dialect)),
        rows_(text, dialect_),
        sink_(sink),
        reporter_(std::move(reporter)) {}

  void read() {
    rows_.skip_lines(dialect_.skipped_lines);
    bool more = rows_.next();
    bool follows_delimiters = false;
    while (more && dialect_.has_header && std::ranges::all_of(rows_.fields, is_blank)) {
      follows_delimiters = follows_delimiters || rows_.fields.size() > 1;
      more = rows_.next();
    }
    if (!more) return sink_.begin({});
    if (follows_delimiters) check_late_header();

    const Schema schema = read_first_row();
    rows_.blank_lines = 0;
    more = !dialect_.has_header || rows_.next();
    if (width_ == 1) check_single_column(more);

    Batcher batcher(schema, sink_);
    std::optional<PlainRows> plain;
    if (width_ > 1 && spare_ == 0 && PlainRows::suits(dialect_))
      plain.emplace(dialect_, width_, header_);
    for (; more; more = rows_.next()) {
      if (!take_row(batcher) || (plain && !take_plain_rows(*plain, batcher))) return;
    }
    if (!dialect_.has_header && !other_delimiter_.empty()) lose_to_delimiter();
    batcher.flush();

    if (empty_rows_ > 0) {
      reporter_.warn(
          Notice::EmptyRows,
          {.message = cat("Passed over ", counted(empty_rows_, "row"),
                          " of bare delimiters at its end, which ADF would load as NULL."),
           .line = first_empty_line_});
    }
  }

private:
  [[nodiscard]] std::string title_hint() const {
    return "if a title stands above the header, set " + dialect_.skip_setting;
  }

  // Each of these is said once for a file.
  void warn_once(Notice notice, std::string message) {
    if (said_.insert(message).second)
      reporter_.warn(notice, {.message = std::move(message), .line = rows_.line});
  }
  void lose_once(Loss loss, Cause cause) {
    cause.line = rows_.line;
    if (said_.emplace(kind_of(loss).code).second) reporter_.lose(loss, cause);
  }

  // Bare delimiters above may be an empty row of a spreadsheet, or else a header with no names.
  void check_late_header() {
    const auto is_number = [](const Field& field) {
      return parse_double(trim(field.text)).has_value();
    };
    if (std::ranges::any_of(rows_.fields, is_number)) {
      throw Error(
          "DelimitedTextColumnNameNotAllowNull",
          "The file starts with bare delimiters, and the row after them has a number, so it "
          "may be no header.",
          "give the file a header; if this row is one, set " + dialect_.skip_setting,
          {.line = rows_.line});
    }
    warn_once(Notice::TitlePassedOver,
              "The rows of bare delimiters above this header were passed over. ADF would fail.");
  }

  Schema read_first_row() {
    adapt_to_line_breaks();
    if (dialect_.has_header) adapt_to_spaces();
    if (rows_.fault) throw Error(*rows_.fault);

    std::vector<std::optional<std::string>> names =
        dialect_.has_header ? read_header() : decltype(names)(rows_.fields.size());
    width_ = names.size();
    if (width_ == 1 && !rows_.fields[0].quoted) {
      other_delimiter_ = other_delimiter(rows_.raw, dialect_);
      other_delimiters_ = count_other_delimiters();
    }
    try {
      return text_columns(names, dialect_.has_header);
    } catch (Error& error) {
      error.where.line = rows_.line;
      error.hint = title_hint();
      throw;
    }
  }

  [[nodiscard]] bool names_a_line_break() const {
    const std::string& ending = dialect_.row_delimiter;
    return ending == "\n" || ending == "\r" || ending == "\r\n";
  }

  // A value may hold a line break that is not the row delimiter. But a header does not, and a file
  // that never has its row delimiter is not one long row.
  void adapt_to_line_breaks() {
    if (!names_a_line_break() || std::ranges::none_of(rows_.fields, has_line_break)) return;
    if (!dialect_.has_header && !rows_.row_end.empty()) return;
    dialect_.row_delimiter.clear();
    rows_.read_again();
    warn_of_line_breaks();
  }

  void warn_of_line_breaks() {
    warn_once(Notice::LineBreaksDiffer,
              cat("Rows end in another line break than the dataset's ", term::row_end,
                  ". ADF would take it for a part of a value: leave ", term::row_end, " out."));
  }

  void adapt_to_spaces() {
    const auto later = std::span(rows_.fields).subspan(1);
    const auto starts_with_space = [](const Field& field) {
      return !field.quoted && field.text.starts_with(' ');
    };
    const auto is_spaced = [&](const Field& field) {
      return starts_with_space(field) || is_empty(field);
    };
    if (std::ranges::none_of(later, starts_with_space) || !std::ranges::all_of(later, is_spaced))
      return;
    dialect_.has_space_after_delimiter = true;
    rows_.read_again();
    warn_once(
        Notice::HeaderTidied,
        "A space follows each delimiter, and was passed over. ADF would keep it in the names and "
        "the values.");
  }

  std::vector<std::optional<std::string>> read_header() {
    header_ = rows_.raw;
    std::span<const Field> fields = rows_.fields;
    for (; fields.size() > 1 && is_blank(fields.back()); ++spare_)
      fields = fields.first(fields.size() - 1);
    if (spare_ > 0)
      warn_once(Notice::HeaderTidied,
                "The header ends with a delimiter, which was passed over. ADF would fail on it.");

    std::vector<std::optional<std::string>> written;
    std::vector<std::optional<std::string>> trimmed;
    for (const auto& [text, quoted] : fields) {
      written.emplace_back(text);
      trimmed.emplace_back(quoted ? text : trim(text));
    }
    if (trimmed == written || std::set(trimmed.begin(), trimmed.end()).size() < trimmed.size())
      return written;
    warn_once(Notice::HeaderTidied,
              "The spaces around the header's names were passed over. ADF would keep them.");
    return trimmed;
  }

  // Before the sink can complain of the columns, see whether they are wrong.
  void check_single_column(bool has_row) {
    if (has_row && is_too_wide() && !std::ranges::all_of(rows_.fields, is_blank)) throw too_wide();
    // A name may hold anything, so the first row must bear the header out.
    if (dialect_.has_header && has_row && count_other_delimiters() == 0) other_delimiter_ = {};
    if (dialect_.has_header && !other_delimiter_.empty()) lose_to_delimiter();
    // With no header, a delimiter that no text holds is the usual way to read whole lines.
    if (!is_one_of(dialect_.delimiter, ", ; \t |")) other_delimiter_ = {};
  }

  [[nodiscard]] std::int64_t count_other_delimiters() const {
    return other_delimiter_.empty() ? 0 : std::ranges::count(rows_.raw, other_delimiter_[0]);
  }

  void lose_to_delimiter() {
    reporter_.lose(Loss::WrongDelimiter,
                   {"The file reads as a single column, and seems to have another delimiter.",
                    delimiter_hint(other_delimiter_)});
  }

  [[nodiscard]] bool is_too_wide() const {
    const std::span<const Field> fields = rows_.fields;
    if (fields.size() <= width_) return false;
    return fields.size() > width_ + spare_ ||
           !std::ranges::all_of(fields.subspan(width_), is_blank);
  }

  [[nodiscard]] Error too_wide() const {
    std::string hint = cat("a value that holds the delimiter needs quotes; ", term::skipping_rows,
                           " skips such rows");
    if (!has_added_ || width_ == 1) hint = title_hint();
    if (!other_delimiter_.empty()) hint = delimiter_hint(other_delimiter_);
    return in_column(
        {"DelimitedTextMoreColumnsThanDefined",
         cat("The row has ", rows_.fields.size(), " columns, and the first row has ", width_, "."),
         hint,
         {.line = rows_.line}},
        width_ + 1);
  }

  // As where two exports were joined. In one column, only a byte order mark tells it from a value.
  [[nodiscard]] bool repeats_header() const {
    if (header_.empty() || !rows_.raw.ends_with(header_)) return false;
    const std::string_view before = rows_.raw.substr(0, rows_.raw.size() - header_.size());
    return before.empty() ? width_ > 1 : before == byte_order_mark;
  }

  // False when no more rows are wanted.
  bool take_row(Batcher& batcher) {
    const std::vector<Field>& fields = rows_.fields;
    if (repeats_header()) {
      warn_once(Notice::HeaderRepeated,
                "The header comes again, and was passed over. ADF would load it as a row.");
      return true;
    }
    if (std::ranges::all_of(fields, is_blank)) {
      // A line of spaces, or of too few or too many delimiters, is no row of this table.
      if (fields.size() < width_ || fields.size() > width_ + spare_) return true;
      if (std::ranges::all_of(fields, is_empty)) {
        if (empty_rows_++ == 0) first_empty_line_ = rows_.line;
        return true;
      }
    }
    if (empty_rows_ > 0 && !add_empty_rows(batcher)) return false;

    if (width_ == 1) check_single_value();
    if (!dialect_.row_delimiter.empty()) check_row_end();
    if (const auto fault = fault_of_row()) {
      sink_.reject(*fault, rows_.raw);
      return true;
    }

    for (std::size_t i = 0; i < width_; ++i)
      batcher.add(i < fields.size() ? cell_of(fields[i]) : Cell());
    has_added_ = true;
    return batcher.end_row(rows_.line);
  }

  bool take_plain_rows(PlainRows& plain, Batcher& batcher) {
    // Rows of bare delimiters wait for the next one that has anything.
    while (empty_rows_ == 0) {
      const TextRows& found = plain.scan(rows_.ahead(), batcher.room());
      if (found.count == 0) break;
      has_added_ = true;
      if (!batcher.add_rows(found, rows_.next_line())) return false;
      rows_.pass(plain.size(), found.count);
    }
    return true;
  }

  [[nodiscard]] Cell cell_of(const Field& field) const {
    const bool is_null = !field.quoted && (dialect_.spells_null(field.text) ||
                                           (field.text.empty() && dialect_.empty_is_null));
    return is_null ? Cell() : Cell(field.text);
  }

  // Rows of bare delimiters that others follow are not what a spreadsheet leaves at the end.
  bool add_empty_rows(Batcher& batcher) {
    if (said_.emplace("empty rows").second)
      reporter_.warn(Notice::EmptyRows,
                     {.message = "A row of bare delimiters was loaded as a row of NULL.",
                      .line = first_empty_line_});
    for (std::uint32_t line = first_empty_line_; empty_rows_ > 0; --empty_rows_) {
      for (std::size_t i = 0; i < width_; ++i) batcher.add(cell_of({}));
      if (!batcher.end_row(line++)) return false;
    }
    return true;
  }

  void check_single_value() {
    if (count_other_delimiters() != other_delimiters_) other_delimiter_ = {};
    if (rows_.blank_lines == 0 || !dialect_.null_text.empty()) return;
    lose_once(
        Loss::BlankLine,
        {"The file has one column and a blank line before this row, which may stand for NULL.",
         cat("write NULL as some text and name that in the dataset's ", term::null_text,
             "; with a ", term::null_text, ", blank lines are passed over")});
  }

  void check_row_end() {
    if (!names_a_line_break()) return;
    if (rows_.row_end.size() > dialect_.row_delimiter.size() && !has_other_row_ends_) {
      has_other_row_ends_ = true;
      warn_of_line_breaks();
    }
    const Field& last = rows_.fields.back();
    if (last.quoted || (!last.text.ends_with('\n') && !last.text.ends_with('\r'))) return;
    lose_once(Loss::StrayLineBreak,
              {cat("The row ends in another line break than the dataset's ", term::row_end, "."),
               cat("leave ", term::row_end, " out, to take any")});
  }

  std::optional<Error> fault_of_row() {
    if (rows_.fault) return rows_.fault;
    if (is_too_wide()) return too_wide();
    if (rows_.fields.size() >= width_) return std::nullopt;

    const Cause cause{
        .message = cat("The row has fewer columns than the first: ", rows_.fields.size(), ", not ",
                       width_, "."),
        .hint = cat("the file may be cut off, or a value with a line break may lack its quotes; ",
                    term::skipping_rows, " skips such rows"),
        .line = rows_.line};
    if (!reporter_.allows(Loss::ShortRow)) return reporter_.refusal(Loss::ShortRow, cause);
    lose_once(Loss::ShortRow, cause);
    return std::nullopt;
  }

  Dialect dialect_;
  DelimitedScanner rows_;
  RowSink& sink_;
  Reporter reporter_;
  std::set<std::string> said_;
  std::string header_;
  std::size_t width_ = 0;
  std::size_t spare_ = 0;  // The empty fields that end the header, and so may end any row.
  // One that a file of a single column has in every row so far, and how often.
  std::string_view other_delimiter_;
  std::int64_t other_delimiters_ = 0;
  bool has_added_ = false;
  bool has_other_row_ends_ = false;
  std::int64_t empty_rows_ = 0;  // Since the last row that held anything.
  std::uint32_t first_empty_line_ = 0;
};

}  // namespace

void read_delimited(Input& bytes, const Dialect& dialect, RowSink& sink, const Reporter& reporter) {
  const auto text = decoding(bytes, dialect.encoding, reporter);
  DelimitedReader(*text, dialect, sink, reporter.about_file(bytes.name)).read();
}

}  // namespace weir::connectors
