#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/decimal.hpp"
#include "core/timestamp.hpp"

namespace weir::tsql {

// In rising precedence: of two operands, the earlier converts to the later.
enum class TypeId : std::uint8_t {
  Null,  // A bare NULL, which takes whatever type it meets.
  Binary,
  VarBinary,
  Char,
  VarChar,
  NChar,
  NVarChar,
  UniqueIdentifier,
  RowVersion,
  Bit,
  TinyInt,
  SmallInt,
  Int,
  BigInt,
  SmallMoney,
  Money,
  Decimal,
  Real,
  Float,
  Time,
  Date,
  SmallDateTime,
  DateTime,
  DateTime2,
  DateTimeOffset,
  Json,
  Xml,
  Variant,
  HierarchyId,
  Geography,
  Geometry,
};

constexpr int max_length = -1;  // As in varchar(max).

struct Type {
  TypeId id = TypeId::Null;
  int size = 0;   // The length of text or bytes, or the precision of an exact number.
  int scale = 0;  // Digits after the point, of a number or of seconds.

  // With the size and scale that the name alone has; text and bytes are max.
  static Type of(TypeId id);
  static bool is_built_in(std::string_view name);
  // `arguments` are the numbers in brackets. `default_length` is 1 in a declaration, 30 in a CAST.
  static Type named(std::string_view name, const std::vector<int>& arguments, int default_length);

  [[nodiscard]] bool between(TypeId first, TypeId last) const { return id >= first && id <= last; }
  [[nodiscard]] bool is_null() const { return id == TypeId::Null; }
  [[nodiscard]] bool is_binary() const {
    return between(TypeId::Binary, TypeId::VarBinary) || id == TypeId::RowVersion;
  }
  [[nodiscard]] bool is_text() const { return between(TypeId::Char, TypeId::NVarChar); }
  [[nodiscard]] bool is_unicode() const { return between(TypeId::NChar, TypeId::NVarChar); }
  [[nodiscard]] bool is_integer() const { return between(TypeId::Bit, TypeId::BigInt); }
  [[nodiscard]] bool is_money() const { return between(TypeId::SmallMoney, TypeId::Money); }
  [[nodiscard]] bool is_decimal() const { return between(TypeId::SmallMoney, TypeId::Decimal); }
  [[nodiscard]] bool is_float() const { return between(TypeId::Real, TypeId::Float); }
  [[nodiscard]] bool is_number() const { return between(TypeId::Bit, TypeId::Float); }
  [[nodiscard]] bool is_temporal() const { return between(TypeId::Time, TypeId::DateTimeOffset); }
  [[nodiscard]] bool is_legacy_datetime() const {
    return between(TypeId::SmallDateTime, TypeId::DateTime);
  }

  [[nodiscard]] bool has_fraction_scale() const {
    return id == TypeId::Time || between(TypeId::DateTime2, TypeId::DateTimeOffset);
  }
  [[nodiscard]] bool is_document() const { return between(TypeId::Json, TypeId::Xml); }
  [[nodiscard]] bool is_spatial() const { return between(TypeId::Geography, TypeId::Geometry); }
  // The types that SQL Server defines in .NET. Their values are bytes.
  [[nodiscard]] bool is_clr() const { return between(TypeId::HierarchyId, TypeId::Geometry); }
  [[nodiscard]] bool is_comparable() const { return !is_document() && !is_spatial(); }
  // What SQL Server takes to store it, at most; -1 for max.
  [[nodiscard]] int byte_size() const;
  [[nodiscard]] std::string_view name() const;  // "varchar"
  [[nodiscard]] std::string text() const;       // "varchar(10)"
  bool operator==(const Type&) const = default;
};

// Text of this length, or max when that is past the type's limit.
Type text_type(bool unicode, std::int64_t length = max_length);
// Past 38 digits the scale gives way, though not below `least_scale`.
Type decimal_type(int precision, int scale, int least_scale = 0);
// The type of CASE, COALESCE and UNION over the two.
Type common_type(const Type& a, const Type& b);

// A value, which only its Type gives a meaning:
//   std::int64_t  integers; and ticks, for date and time types
//   Int128        the units of a decimal or of money; a datetimeoffset, packed
//   double        real and float
//   std::string   text, xml and json as UTF-8; bytes; a GUID in upper case; a sql_variant, packed
using Datum = std::variant<std::monostate, std::int64_t, Int128, double, std::string>;
using Row = std::vector<Datum>;

inline bool is_null(const Datum& value) { return value.index() == 0; }
inline std::int64_t as_integer(const Datum& value) { return std::get<std::int64_t>(value); }
inline double as_double(const Datum& value) { return std::get<double>(value); }
inline const std::string& as_string(const Datum& value) { return std::get<std::string>(value); }
// Of an integer, a decimal or money.
Decimal as_decimal(const Datum& value, const Type& type);
// Of any date or time type. A time is on 1900-01-01.
Timestamp as_timestamp(const Datum& value, const Type& type);
Datum pack_datetimeoffset(const Timestamp& stamp);

constexpr Ticks year_1900 = 693'595 * ticks_per_day;

struct TypedDatum {
  Type type;
  Datum value;
  // A time from a client, which has only milliseconds for a datetime's 1/300 s. Where it meets a
  // datetime it is rounded as one, so that a watermark equals the row that it was read from.
  bool from_client = false;
};

struct ResultColumn {
  std::string name;
  Type type;
};

struct ResultSet {
  std::vector<ResultColumn> columns;
  std::vector<Row> rows;
};

}  // namespace weir::tsql
