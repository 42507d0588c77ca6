#include <algorithm>
#include <cmath>
#include <optional>

#include <bit>
#include <ranges>
#include <utility>
#include "core/text.hpp"
#include "core/unicode.hpp"
#include "tsql/error.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/temporal.hpp"
#include "tsql/values/variant.hpp"
#include "tsql/wire/wire_types.hpp"

namespace weir::tsql::wire {
namespace {

[[noreturn]] void invalid(const Type& type) {
  raise(8023, cat("The incoming tabular data stream is incorrect: the supplied value is not a "
                  "valid instance of data type ",
                  type.name(), "."));
}

std::optional<TypeId> fixed_type(Code code) {
  static constexpr std::pair<Code, TypeId> types[] = {
      {Code::Null, TypeId::Null},         {Code::TinyInt, TypeId::TinyInt},
      {Code::Bit, TypeId::Bit},           {Code::SmallInt, TypeId::SmallInt},
      {Code::Int, TypeId::Int},           {Code::BigInt, TypeId::BigInt},
      {Code::Real, TypeId::Real},         {Code::Float, TypeId::Float},
      {Code::Money, TypeId::Money},       {Code::SmallMoney, TypeId::SmallMoney},
      {Code::DateTime, TypeId::DateTime}, {Code::SmallDateTime, TypeId::SmallDateTime}};
  for (const auto& [known, id] : types) {
    if (known == code) return id;
  }
  return std::nullopt;
}

std::optional<TypeId> text_or_bytes(Code code) {
  switch (code) {
    case Code::Binary: return TypeId::Binary;
    case Code::Char: return TypeId::Char;
    case Code::NChar: return TypeId::NChar;
    case Code::VarBinary:
    case Code::Image: return TypeId::VarBinary;
    case Code::VarChar:
    case Code::Text: return TypeId::VarChar;
    case Code::NVarChar:
    case Code::NText: return TypeId::NVarChar;
    default: return std::nullopt;
  }
}

Int128 unsigned_in(std::string_view bytes) {
  unsigned __int128 number = 0;
  for (const char byte : bytes | std::views::reverse)
    number = (number << 8U) | static_cast<unsigned char>(byte);
  return static_cast<Int128>(number);
}

// Of at most eight bytes.
std::int64_t signed_in(std::string_view bytes) {
  const Int128 limit = Int128{1} << (8 * bytes.size());
  const Int128 number = unsigned_in(bytes);
  return static_cast<std::int64_t>(number >= limit / 2 ? number - limit : number);
}

Datum decode_number(std::string_view bytes, const Type& type) {
  if (type.id == TypeId::Decimal) {
    if (bytes.size() < 2 || bytes.size() > 17) invalid(type);
    const Int128 units = unsigned_in(bytes.substr(1));
    if (units < 0 || !Decimal{units}.fits(type.size)) invalid(type);
    return bytes[0] == 0 ? -units : units;
  }
  if (std::ssize(bytes) != type.byte_size()) invalid(type);

  if (type.is_float()) {
    const Int128 bits = unsigned_in(bytes);
    const double number = type.id == TypeId::Real
                              ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                              : std::bit_cast<double>(static_cast<std::uint64_t>(bits));
    if (!std::isfinite(number)) invalid(type);
    return number;
  }
  // Money has its more significant half first.
  if (type.id == TypeId::Money) return Int128{signed_in(cat(bytes.substr(4), bytes.substr(0, 4)))};
  if (type.id == TypeId::SmallMoney) return Int128{signed_in(bytes)};
  if (type.id == TypeId::Bit) return std::int64_t{bytes[0] != 0};
  return type.id == TypeId::TinyInt ? static_cast<std::int64_t>(unsigned_in(bytes))
                                    : signed_in(bytes);
}

Datum decode_time(std::string_view bytes, const Type& type) {
  if (std::ssize(bytes) != type.byte_size()) invalid(type);
  Int128 days = 0;
  Int128 time = 0;
  std::int64_t offset = 0;
  if (type.id == TypeId::DateTime) {
    days = signed_in(bytes.substr(0, 4)) + (year_1900 / ticks_per_day);
    time = ((unsigned_in(bytes.substr(4)) * 100'000) + 1) / 3;
  } else if (type.id == TypeId::SmallDateTime) {
    days = unsigned_in(bytes.substr(0, 2)) + (year_1900 / ticks_per_day);
    time = unsigned_in(bytes.substr(2)) * ticks_per_minute;
  } else {
    // The time, the date and the offset, as far as the type has them.
    const auto time_size = static_cast<std::size_t>(
        type.id == TypeId::Date ? 0 : Type{TypeId::Time, 0, type.scale}.byte_size());
    time = unsigned_in(bytes.substr(0, time_size)) * power_of_ten(7 - type.scale);
    days = unsigned_in(bytes.substr(time_size, 3));
    if (type.id == TypeId::DateTimeOffset) offset = signed_in(bytes.substr(time_size + 3));
  }

  const Int128 ticks = (days * ticks_per_day) + time + (offset * ticks_per_minute);
  if (time > ticks_per_day || std::abs(offset) > 840 || ticks < 0 || ticks > max_ticks)
    invalid(type);
  const auto fitted = fit_temporal(
      {static_cast<Ticks>(ticks), Timestamp::Zone::Offset, static_cast<int>(offset)}, type);
  if (!fitted) invalid(type);
  return *fitted;
}

std::optional<std::string> read_chunks(Incoming& in) {
  if (in.number<std::int64_t>() == -1) return std::nullopt;
  std::string all;
  while (const auto size = in.number<std::uint32_t>()) all += in.take(size);
  return all;
}

}  // namespace

GivenType::GivenType(Incoming& in, bool is_column) {
  const auto code = in.number<Code>();
  if (const auto id = fixed_type(code)) {
    type = Type::of(*id);
  } else if (code == Code::Image || code == Code::Text || code == Code::NText) {
    in.take(4);
    describe_text(in, code, in_chunks);
    length_ = is_column ? Length::AfterPointer : Length::FourBytes;
    if (is_column) in.text<std::uint16_t>();  // Its table.
  } else if (text_or_bytes(code)) {
    const auto size = in.number<std::uint16_t>();
    describe_text(in, code, size);
    length_ = size == in_chunks ? Length::Chunks : Length::TwoBytes;
  } else if (code == Code::Variant) {
    in.take(4);
    type = Type::of(TypeId::Variant);
    length_ = Length::FourBytes;
  } else if (code == Code::Xml || code == Code::Clr) {
    // Neither a schema collection nor the name of a .NET type matters here.
    const bool has_names = code == Code::Clr || in.byte() != 0;
    if (code == Code::Clr && is_column) in.take(2);
    for (int i = has_names ? (code == Code::Clr ? 3 : 2) : 0; i > 0; --i) in.text<std::uint8_t>();
    if (has_names && (code == Code::Xml || is_column)) in.text<std::uint16_t>();
    type = Type::of(code == Code::Xml ? TypeId::Xml : TypeId::VarBinary);
    length_ = Length::Chunks;
  } else {
    describe_number(in, code);
    length_ = Length::OneByte;
  }
}

void GivenType::describe_text(Incoming& in, Code code, std::size_t size) {
  type = Type::of(text_or_bytes(code).value());
  if (type.is_text() && (in.take(usual_collation.size())[3] & 0x04) != 0) encoding_ = "UTF-8";
  if (size > 8000 &&
      (type.id == TypeId::Binary || type.id == TypeId::Char || type.id == TypeId::NChar))
    throw Hangup();
  if (size <= 8000) type.size = std::max(static_cast<int>(type.is_unicode() ? size / 2 : size), 1);
}

void GivenType::describe_number(Incoming& in, Code code) {
  const auto by_size = [&](TypeId small, TypeId large) {
    type = Type::of(in.byte() == 4 ? small : large);
  };
  switch (code) {
    case Code::Guid: return by_size(TypeId::UniqueIdentifier, TypeId::UniqueIdentifier);
    case Code::AnyBit: return by_size(TypeId::Bit, TypeId::Bit);
    case Code::AnyFloat: return by_size(TypeId::Real, TypeId::Float);
    case Code::AnyMoney: return by_size(TypeId::SmallMoney, TypeId::Money);
    case Code::AnyDateTime: return by_size(TypeId::SmallDateTime, TypeId::DateTime);
    case Code::Date: type = Type::of(TypeId::Date); return;
    case Code::Time: type = {TypeId::Time, 0, in.byte()}; break;
    case Code::DateTime2: type = {TypeId::DateTime2, 0, in.byte()}; break;
    case Code::DateTimeOffset: type = {TypeId::DateTimeOffset, 0, in.byte()}; break;
    case Code::AnyInt:
      type = Type::of(in.peek() == 1 ? TypeId::TinyInt : TypeId::SmallInt);
      return in.peek() > 2 ? by_size(TypeId::Int, TypeId::BigInt) : static_cast<void>(in.byte());
    case Code::Decimal:
    case Code::Numeric:
      in.byte();
      type = {TypeId::Decimal, in.byte(), in.byte()};
      if (type.size < 1 || type.size > max_decimal_digits || type.scale > type.size) invalid(type);
      return;
    default:
      raise(8009, cat("The incoming tabular data stream is incorrect: the data type ",
                      static_cast<int>(code), " is unknown."));
  }
  if (type.scale > 7) invalid(type);
}

Datum GivenType::read(Incoming& in) const {
  std::size_t size = 0;
  switch (length_) {
    case Length::Fixed:
      return type.is_null() ? Datum() : decode(in.take(static_cast<std::size_t>(type.byte_size())));
    case Length::OneByte: return (size = in.byte()) == 0 ? Datum() : decode(in.take(size));
    case Length::TwoBytes:
      return (size = in.number<std::uint16_t>()) == in_chunks ? Datum() : decode(in.take(size));
    case Length::Chunks: {
      const auto bytes = read_chunks(in);
      return bytes ? decode(*bytes) : Datum();
    }
    case Length::AfterPointer:
      if ((size = in.byte()) == 0) return {};
      in.take(size + 8);
      break;
    case Length::FourBytes: break;
  }
  size = in.number<std::uint32_t>();
  return size == UINT32_MAX || (size == 0 && type.id == TypeId::Variant) ? Datum()
                                                                         : decode(in.take(size));
}

Datum GivenType::decode(std::string_view bytes) const {
  if (type.is_number()) return decode_number(bytes, type);
  if (type.is_temporal()) return decode_time(bytes, type);
  if (type.id == TypeId::Variant) return decode_variant(bytes);
  if (type.id == TypeId::UniqueIdentifier) {
    if (bytes.size() != 16) invalid(type);
    return convert(std::string(bytes), {TypeId::Binary, 16}, type);
  }
  if (type.id == TypeId::Xml) return convert(weir::decode_text(bytes), text_type(true), type);

  std::string value(bytes);
  if (type.is_text())
    value = type.is_unicode() ? Incoming::from_utf16(bytes) : decode_text(value, encoding_);
  if (type.size != max_length &&
      std::cmp_greater(type.is_text() ? utf16_length(value) : value.size(), type.size))
    invalid(type);
  return value;
}

// A type's code, a count of bytes that say more of it, those bytes, and the value.
Datum GivenType::decode_variant(std::string_view bytes) {
  GivenType held;
  if (bytes.size() < 2 || bytes.size() < 2U + static_cast<unsigned char>(bytes[1]))
    invalid(Type::of(TypeId::Variant));
  const auto code = static_cast<Code>(bytes[0]);
  const std::string_view details = bytes.substr(2, static_cast<unsigned char>(bytes[1]));
  const std::string_view content = bytes.substr(2 + details.size());
  const auto detail = [&](std::size_t at) {
    return at < details.size() ? static_cast<unsigned char>(details[at]) : 0;
  };

  Type& type = held.type;
  if (const auto id = fixed_type(code).or_else([&] { return text_or_bytes(code); }))
    type = Type::of(*id);
  if (type.size == max_length) {
    const int size =
        std::clamp(detail(details.size() - 2) + (256 * detail(details.size() - 1)), 2, 8000);
    type.size = type.is_unicode() ? size / 2 : size;
  }
  if (code == Code::Guid) type = Type::of(TypeId::UniqueIdentifier);
  if (code == Code::Date) type = Type::of(TypeId::Date);
  if (code == Code::Time) type = {TypeId::Time, 0, detail(0)};
  if (code == Code::DateTime2) type = {TypeId::DateTime2, 0, detail(0)};
  if (code == Code::DateTimeOffset) type = {TypeId::DateTimeOffset, 0, detail(0)};
  if (code == Code::Decimal || code == Code::Numeric)
    type = {TypeId::Decimal, detail(0), detail(1)};

  const bool is_valid =
      type.id == TypeId::Decimal
          ? type.size >= 1 && type.size <= max_decimal_digits && type.scale <= type.size
          : type.scale <= 7;
  if (type.is_null() || !is_valid) invalid(Type::of(TypeId::Variant));
  return pack_variant(held.decode(content), type);
}

}  // namespace weir::tsql::wire
