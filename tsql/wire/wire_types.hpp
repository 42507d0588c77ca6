#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tsql/values/type.hpp"
#include "tsql/wire/packets.hpp"

// Types and values as the protocol spells them.
namespace weir::tsql::wire {

enum class Code : std::uint8_t {
  // Of a fixed size, and never NULL.
  Null = 0x1F,
  TinyInt = 0x30,
  Bit = 0x32,
  SmallInt = 0x34,
  Int = 0x38,
  SmallDateTime = 0x3A,
  Real = 0x3B,
  Money = 0x3C,
  DateTime = 0x3D,
  Float = 0x3E,
  SmallMoney = 0x7A,
  BigInt = 0x7F,
  // With a length of one byte.
  Guid = 0x24,
  AnyInt = 0x26,
  Date = 0x28,
  Time = 0x29,
  DateTime2 = 0x2A,
  DateTimeOffset = 0x2B,
  AnyBit = 0x68,
  Decimal = 0x6A,
  Numeric = 0x6C,
  AnyFloat = 0x6D,
  AnyMoney = 0x6E,
  AnyDateTime = 0x6F,
  // With a length of two bytes, or in chunks.
  VarBinary = 0xA5,
  VarChar = 0xA7,
  Binary = 0xAD,
  Char = 0xAF,
  NVarChar = 0xE7,
  NChar = 0xEF,
  Clr = 0xF0,
  Xml = 0xF1,
  // With a length of four.
  Image = 0x22,
  Text = 0x23,
  Variant = 0x62,
  NText = 0x63,
  Table = 0xF3,
};

// SQL_Latin1_General_CP1_CI_AS. Clients go by it only for the code page of a varchar.
constexpr std::string_view usual_collation("\x09\x04\xD0\x00\x34", 5);
constexpr std::uint16_t in_chunks = 0xFFFF;  // As a type's length. As a value's, it is NULL.

// A type that a client has described, with how to read its values.
class GivenType {
public:
  // A column of a bulk load is described a little differently from a parameter.
  GivenType(Incoming& in, bool is_column);

  [[nodiscard]] Datum read(Incoming& in) const;

  Type type;

private:
  enum class Length : std::uint8_t { Fixed, OneByte, TwoBytes, FourBytes, AfterPointer, Chunks };

  GivenType() = default;
  void describe_text(Incoming& in, Code code, std::size_t size);
  void describe_number(Incoming& in, Code code);
  [[nodiscard]] Datum decode(std::string_view bytes) const;
  static Datum decode_variant(std::string_view bytes);

  Length length_ = Length::Fixed;
  std::string encoding_ = "windows-1252";
};

// Whether a varchar's code page has every character of the text.
bool fits_code_page(const std::string& text);
// The type that a value of this one is sent as, where it does not.
Type widened(const Type& type);

void write_type(std::string& out, const Type& type);
void write_value(std::string& out, const Datum& value, const Type& type);

}  // namespace weir::tsql::wire
