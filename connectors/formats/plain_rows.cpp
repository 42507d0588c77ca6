#include "connectors/formats/plain_rows.hpp"

#include <immintrin.h>

#include <algorithm>
#include <array>
#include <bit>

#include "core/unicode.hpp"

namespace weir::connectors {
namespace {

using Field = TextRows::Field;
using Wanted = std::array<char, 5>;

constexpr std::size_t block = 64;
static_assert(block <= TextRows::slack);

// Each gives a bit for each byte of a block, which is set if it is one of those wanted.
// NOLINTBEGIN(portability-simd-intrinsics)
std::uint64_t find_with_sse2(const char* bytes, const Wanted& wanted) {
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < block; at += sizeof(__m128i)) {
    const __m128i text = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + at));
    __m128i found = _mm_setzero_si128();
    for (const char one : wanted)
      found = _mm_or_si128(found, _mm_cmpeq_epi8(text, _mm_set1_epi8(one)));
    bits |= static_cast<std::uint64_t>(static_cast<std::uint32_t>(_mm_movemask_epi8(found))) << at;
  }
  return bits;
}

[[gnu::target("avx2")]] std::uint64_t find_with_avx2(const char* bytes, const Wanted& wanted) {
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < block; at += sizeof(__m256i)) {
    const __m256i text = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(bytes + at));
    __m256i found = _mm256_setzero_si256();
    for (const char one : wanted)
      found = _mm256_or_si256(found, _mm256_cmpeq_epi8(text, _mm256_set1_epi8(one)));
    bits |= static_cast<std::uint64_t>(static_cast<std::uint32_t>(_mm256_movemask_epi8(found)))
            << at;
  }
  return bits;
}
// NOLINTEND(portability-simd-intrinsics)

}  // namespace

// The places of the bytes that mean something, in their order.
class PlainRows::Marks {
public:
  Marks(std::string_view text, Wanted wanted)
      : text_(text), wanted_(wanted), bits_(find_(text.data(), wanted_)) {}

  // At the end of the text, a place that is not within it.
  std::size_t next() {
    while (bits_ == 0) {
      if (start_ + block >= text_.size()) return text_.size();
      start_ += block;
      bits_ = find_(text_.data() + start_, wanted_);
    }
    const auto offset = static_cast<std::size_t>(std::countr_zero(bits_));
    bits_ &= bits_ - 1;
    return start_ + offset;
  }

private:
  decltype(&find_with_sse2) find_ =
      __builtin_cpu_supports("avx2") ? find_with_avx2 : find_with_sse2;
  std::string_view text_;
  Wanted wanted_;
  std::size_t start_ = 0;
  std::uint64_t bits_;
};

bool PlainRows::suits(const Dialect& dialect) {
  const std::string& ending = dialect.row_delimiter;
  if (dialect.delimiter.size() != 1 || dialect.has_space_after_delimiter) return false;

  const auto is_apart = [&](const std::optional<char>& mark) {
    return mark != dialect.delimiter[0] && mark != '\r' && mark != '\n';
  };
  return (ending.empty() || ending == "\n" || ending == "\r\n") &&
         !std::string_view("\r\n").contains(dialect.delimiter[0]) && is_apart(dialect.quote) &&
         is_apart(dialect.escape);
}

PlainRows::PlainRows(const Dialect& dialect, std::size_t width, std::string_view header)
    : dialect_(dialect),
      width_(width),
      header_(header),
      delimiter_(dialect.delimiter[0]),
      quote_(dialect.quote.value_or(delimiter_)),
      escape_(dialect.escape.value_or(delimiter_)),
      takes_lf_(dialect.row_delimiter != "\r\n"),
      takes_crlf_(dialect.row_delimiter != "\n") {}

inline std::optional<std::size_t> PlainRows::scan_row(std::string_view text, std::size_t start,
                                                      Marks& marks, Field* fields) const {
  const char* bytes = text.data();
  // One more byte must be there, to show what a carriage return is a part of.
  const std::size_t end = text.size() - 1;
  std::size_t at = start;

  for (std::size_t column = 0;; start = at + 1) {
    at = marks.next();
    if (at >= end) return std::nullopt;
    Field field{static_cast<std::uint32_t>(start), static_cast<std::int32_t>(at - start)};

    if (bytes[at] == quote_ && at == start && quote_ != delimiter_) {
      for (at = marks.next(); at < end && bytes[at] == delimiter_;) at = marks.next();
      if (at + 1 >= end || bytes[at] != quote_ || marks.next() != at + 1) return std::nullopt;
      field = {field.start + 1, static_cast<std::int32_t>(at++ - start - 1)};
    }
    fields[column++] = field;
    if (column == width_) break;
    if (bytes[at] != delimiter_) return std::nullopt;
  }

  if (bytes[at] == '\n' && takes_lf_) return at + 1;
  if (bytes[at] != '\r' || bytes[at + 1] != '\n' || !takes_crlf_) return std::nullopt;
  return marks.next() + 1;
}

inline bool PlainRows::holds_data(std::string_view row, const Field* fields) const {
  row.remove_suffix(row.ends_with("\r\n") ? 2 : 1);
  if (!header_.empty() && row.back() == header_.back() && row.ends_with(header_)) return false;
  return std::any_of(fields, fields + width_, [&](const Field& field) {
    return field.size > 0 && static_cast<unsigned char>(rows_.text[field.start]) > ' ';
  });
}

void PlainRows::mark_nulls() {
  const std::size_t longest = std::max(dialect_.null_text.size(), dialect_.other_null_text.size());
  for (Field& field : std::span(fields_).first(static_cast<std::size_t>(rows_.count) * width_)) {
    const auto size = static_cast<std::size_t>(field.size);
    if (size > longest) continue;

    const bool is_quoted =
        dialect_.quote && field.start > 0 && rows_.text[field.start - 1] == quote_;
    const bool spells_null = dialect_.spells_null({rows_.text + field.start, size}) ||
                             (size == 0 && dialect_.empty_is_null);
    if (spells_null && !is_quoted) field.size = Field::null;
  }
}

const TextRows& PlainRows::scan(std::string_view text, std::int64_t most) {
  constexpr std::size_t most_fields = 32'768;
  most = std::min(most, static_cast<std::int64_t>(std::max<std::size_t>(most_fields / width_, 1)));
  fields_.resize(std::max(fields_.size(), static_cast<std::size_t>(most) * width_));
  rows_ = {.text = text.data(), .fields = fields_.data()};
  size_ = 0;
  if (text.empty()) return rows_;

  Marks marks(text, {delimiter_, quote_, escape_, '\n', '\r'});
  for (Field* fields = fields_.data(); rows_.count < most; ++rows_.count, fields += width_) {
    const auto next = scan_row(text, size_, marks, fields);
    if (!next || !holds_data(text.substr(size_, *next - size_), fields)) break;
    size_ = *next;
  }

  // The scanner is to find the row that has bytes which are not UTF-8.
  if (const std::size_t bad = find_invalid_utf8(text.substr(0, size_)); bad != text.npos) {
    size_ = text.rfind('\n', bad) + 1;
    rows_.count = std::ranges::count(text.substr(0, size_), '\n');
  }
  mark_nulls();
  return rows_;
}

}  // namespace weir::connectors
