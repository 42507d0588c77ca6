#include "connectors/formats/delimited_scanner.hpp"

#include <algorithm>
#include <cstring>

#include "core/json.hpp"
#include "core/terms.hpp"
#include "core/unicode.hpp"

namespace weir::connectors {

std::string_view other_delimiter(std::string_view text, const Dialect& dialect) {
  for (const std::string_view other : {";", "\t", "|", ","}) {
    if (!dialect.delimiter.contains(other) && text.contains(other)) return other;
  }
  return {};
}

std::string delimiter_hint(std::string_view other) {
  return cat("if its columns are separated by ", to_json(other), ", set the dataset's ",
             term::delimiter, " to that");
}

DelimitedScanner::DelimitedScanner(Input& text, const Dialect& dialect)
    : input_(text),
      dialect_(dialect),
      lookahead_(std::max(dialect.delimiter.size(), dialect.row_delimiter.size()) + 2) {
  mark_special_bytes();
}

void DelimitedScanner::mark_special_bytes() {
  const std::string& ending = dialect_.row_delimiter;
  std::string starts =
      cat(dialect_.delimiter[0], ending.empty() || ending == "\n" ? "\r\n" : ending.substr(0, 1));
  if (!dialect_.quote && dialect_.escape) starts += *dialect_.escape;
  for (const char c : starts) special_[static_cast<unsigned char>(c)] = true;
}

void DelimitedScanner::read_again() {
  data_ = {raw.data(), data_.data() + data_.size()};
  next_line_ = line;
  mark_special_bytes();
  next();
}

// The row so far is scanned again from its start, so the buffer doubles to keep that linear.
void DelimitedScanner::refill() {
  const std::size_t kept = data_.size();
  if (kept > max_record_bytes) {
    throw Error("DelimitedTextRowTooLarge",
                cat("The row is over the limit of ", max_record_bytes >> 20U, " MB."),
                cat("look for a quote that is not closed, and check ", term::row_end),
                {.line = next_line_});
  }
  if (kept > 0) std::memmove(buffer_.data(), data_.data(), kept);
  capacity_ =
      std::clamp<std::size_t>(std::max(kept * 2, capacity_), 256 << 10, max_record_bytes + 1024);
  buffer_.resize(capacity_ + TextRows::slack);
  const std::size_t count = input_.read(buffer_.data() + kept, capacity_ - kept);
  ended_ = kept + count < capacity_;
  data_ = {buffer_.data(), kept + count};
}

void DelimitedScanner::advance(std::size_t to) {
  const char mark = to > 0 && data_[to - 1] == '\r' ? '\r' : '\n';
  // Searching is quicker than counting, since a row seldom has a second line break.
  const std::string_view row = data_.substr(0, to);
  std::uint32_t breaks = 0;
  for (std::size_t at = row.find(mark); at != row.npos; at = row.find(mark, at + 1)) ++breaks;
  next_line_ += std::max(breaks, 1U);
  data_.remove_prefix(to);
}

bool DelimitedScanner::at_delimiter(std::size_t at) const {
  const std::string& delimiter = dialect_.delimiter;
  return at < data_.size() && data_[at] == delimiter[0] &&
         (delimiter.size() == 1 || data_.substr(at).starts_with(delimiter));
}

std::size_t DelimitedScanner::row_end_size(std::size_t at) const {
  const std::string_view rest = data_.substr(at);
  const std::string& ending = dialect_.row_delimiter;
  if (ending.empty())
    return rest.starts_with("\r\n") ? 2 : rest.starts_with('\n') || rest.starts_with('\r') ? 1 : 0;
  // Half of a CRLF is no part of a value.
  if (rest.starts_with("\r\n") && (ending == "\n" || ending == "\r")) return 2;
  return rest.starts_with(ending) ? ending.size() : 0;
}

void DelimitedScanner::skip_lines(std::int64_t count) {
  for (std::size_t at = 0; count > 0 && !(ended_ && data_.empty());) {
    if (!can_see(at)) {
      refill();
    } else if (const std::size_t end = row_end_size(at); end > 0 || at == data_.size()) {
      count -= at > 0 ? 1 : 0;
      advance(std::exchange(at, 0) + end);
    } else {
      ++at;
    }
  }
}

void DelimitedScanner::note_fault(std::string_view cause, std::string hint) {
  if (!fault)
    fault = in_column(
        {"DelimitedTextBadDataDetected", std::string(cause), std::move(hint), {.line = next_line_}},
        fields.size());
}

std::optional<std::size_t> DelimitedScanner::scan_plain(std::size_t at, Field& field) {
  std::string* copy = nullptr;
  for (std::size_t start = at;; ++at) {
    while (at < data_.size() && !special_[static_cast<unsigned char>(data_[at])]) ++at;
    if (!can_see(at)) return std::nullopt;
    if (at == data_.size() || at_delimiter(at) || row_end_size(at) > 0) {
      field.text = data_.substr(start, at - start);
      if (copy) field.text = copy->append(field.text);
      return at;
    }
    if (dialect_.quote || data_[at] != dialect_.escape || at + 1 == data_.size()) continue;
    const std::size_t escaped = at_delimiter(at + 1)         ? dialect_.delimiter.size()
                                : data_[at + 1] == data_[at] ? 1
                                                             : row_end_size(at + 1);
    if (escaped == 0) continue;
    if (!copy) copy = &unescaped_.emplace_back();
    copy->append(data_.substr(start, at - start));
    start = at + 1;
    at += escaped;
    field.quoted = true;
  }
}

std::optional<std::size_t> DelimitedScanner::scan_quoted(std::size_t at, Field& field) {
  const char quote = *dialect_.quote;
  const char escape = *dialect_.escape;
  const auto escape_hint = [&] {
    return escape == quote ? cat("if its quotes are escaped with a backslash, set the dataset's ",
                                 term::escape, " to that")
                           : cat("if the file doubles its quotes, or has backslashes in its "
                                 "values, set the dataset's ",
                                 term::escape, " to the quote");
  };
  std::string* copy = nullptr;
  std::size_t start = ++at;
  for (;; ++at) {
    while (at < data_.size() && data_[at] != quote && data_[at] != escape) ++at;
    if (!can_see(at + 1)) return std::nullopt;
    if (at == data_.size()) {
      // The row has taken the rest of the file with it, so it cannot merely be skipped.
      note_fault("A quote is not closed.", escape_hint());
      throw Error(*fault);
    }
    if (data_[at] == escape && at + 1 < data_.size() &&
        (data_[at + 1] == quote || data_[at + 1] == escape)) {
      if (!copy) copy = &unescaped_.emplace_back();
      copy->append(data_.substr(start, at - start));
      start = ++at;
    } else if (data_[at] == quote) {
      break;
    }
  }
  field = {data_.substr(start, at - start), true};
  if (copy) field.text = copy->append(field.text);
  if (++at == data_.size() || at_delimiter(at) || row_end_size(at) > 0) return at;
  std::string hint = escape_hint();
  if (data_[at] == '\r' || data_[at] == '\n') hint = cat("leave out the dataset's ", term::row_end);
  if (const auto other = other_delimiter(data_.substr(at, 1), dialect_); !other.empty())
    hint = delimiter_hint(other);
  note_fault("Text follows the closing quote.", std::move(hint));
  // A stray quote that closes on a later line has taken good rows with it.
  if (field.text.find_first_of("\r\n") != field.text.npos) throw Error(*fault);
  Field rest;
  return scan_plain(at, rest);
}

std::optional<std::size_t> DelimitedScanner::scan_row() {
  fields.clear();
  fault.reset();
  if (!unescaped_.empty()) unescaped_.clear();
  for (std::size_t at = 0; can_see(at); at += dialect_.delimiter.size()) {
    if (fields.size() == 100'000)
      throw Error("DelimitedTextRowTooLarge", "The row has more than 100,000 columns.",
                  cat("check ", term::row_end), {.line = next_line_});
    if (dialect_.has_space_after_delimiter && at > 0 && data_.substr(at).starts_with(' ')) ++at;
    Field& field = fields.emplace_back();
    const auto end = at < data_.size() && data_[at] == dialect_.quote ? scan_quoted(at, field)
                                                                      : scan_plain(at, field);
    if (!end || !at_delimiter(*end)) return end;
    at = *end;
  }
  return std::nullopt;
}

bool DelimitedScanner::next() {
  while (!(ended_ && data_.empty())) {
    const auto end = scan_row();
    if (!end) {
      refill();
      continue;
    }
    line = next_line_;
    raw = data_.substr(0, *end);
    row_end = data_.substr(*end, row_end_size(*end));
    advance(*end + row_end.size());
    if (raw.empty()) {
      ++blank_lines;
      continue;
    }
    if (find_invalid_utf8(raw) == raw.npos) return true;
    const auto bad = std::ranges::find_if(fields, [](const Field& field) {
      return find_invalid_utf8(field.text) != field.text.npos;
    });
    const Error error("InvalidEncoding", "The file has bytes that are not UTF-8.",
                      cat("set the dataset's ", term::encoding,
                          " to the encoding that it was saved in, such as WINDOWS-1252"),
                      {.line = line});
    throw in_column(error, static_cast<std::size_t>(bad - fields.begin()) + 1);
  }
  return false;
}

}  // namespace weir::connectors
