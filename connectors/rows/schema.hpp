#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/decimal.hpp"
#include "core/reporter.hpp"
#include "core/timestamp.hpp"

namespace weir::connectors {

// ADF's interim types, which every source reads into and every sink writes from.
enum class Kind : std::uint8_t {
  Boolean,
  Int16,
  Int32,
  Int64,
  Single,
  Double,
  Decimal,
  DateTime,
  DateTimeOffset,
  TimeSpan,
  String,
  Guid,
  Bytes,
  Json,  // Any JSON value, as its text: a nested part of a document, or a column of mixed types.
};

std::string_view kind_name(Kind kind);
// Takes ADF's names, in any case. Throws for others.
Kind parse_kind(std::string_view name);

constexpr bool is_integer(Kind kind) { return kind >= Kind::Int16 && kind <= Kind::Int64; }
constexpr bool is_float(Kind kind) { return kind == Kind::Single || kind == Kind::Double; }
constexpr bool is_temporal(Kind kind) { return kind >= Kind::DateTime && kind <= Kind::TimeSpan; }
constexpr bool is_textual(Kind kind) { return kind == Kind::String || kind == Kind::Json; }

struct Column {
  std::string name;
  Kind kind = Kind::String;
  int precision = max_decimal_digits;  // Of a Decimal.
  int scale = 18;
  std::string sql_type;           // As the source database declared it, if it was one.
  std::vector<std::string> path;  // Where a JSON sink nests it, if not under its name.
  bool bare = false;  // Text that was made from a number or a time, and so needs no quotes.

  // Of text in a database: the most characters that it holds, or 0 for any number, and whether
  // shorter text is filled up with spaces.
  int length = 0;
  bool is_padded = false;
  bool has_own_numbers = false;  // Text, some of which was a number in a workbook.
  bool quotes_name = false;      // In a header.
  bool is_day = false;           // A DateTime that a mapping calls a Date.

  // A Json column with no name holds each record whole.
  [[nodiscard]] bool is_whole_record() const { return kind == Kind::Json && name.empty(); }
  [[nodiscard]] std::string type_text() const;
};
using Schema = std::vector<Column>;

// One value. Integers and a TimeSpan's ticks are std::int64_t; text, GUIDs, bytes and JSON are
// views.
using Cell =
    std::variant<std::monostate, bool, std::int64_t, double, Decimal, Timestamp, std::string_view>;

inline bool is_null(const Cell& cell) { return cell.index() == 0; }

}  // namespace weir::connectors
