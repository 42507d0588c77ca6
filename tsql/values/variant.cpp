#include "tsql/values/variant.hpp"

#include <compare>
#include <cstdint>
#include <vector>

#include "core/text.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/storage.hpp"

namespace weir::tsql {
namespace {

// In rising order.
enum class Family : std::uint8_t { Guid, Bytes, Text, Exact, Approximate, Time };

Family family_of(const Type& type) {
  if (type.is_temporal()) return Family::Time;
  if (type.is_float()) return Family::Approximate;
  if (type.is_number()) return Family::Exact;
  if (type.is_text()) return Family::Text;
  return type.is_binary() ? Family::Bytes : Family::Guid;
}

int sign_of(std::partial_ordering order) {
  if (std::is_lt(order)) return -1;
  return std::is_gt(order) ? 1 : 0;
}

}  // namespace

// Stored as the type's name, size and scale, and then the value, with a space after each part.
std::string pack_variant(const Datum& value, const Type& type) {
  const std::string head = cat(type.name(), " ", type.size, " ", type.scale, " ");
  if (const auto* bytes = std::get_if<std::string>(&value)) return head + *bytes;
  if (const auto* wide = std::get_if<Int128>(&value)) return head + Decimal{*wide}.text();
  return type.is_float() ? head + format_double(as_double(value)) : cat(head, as_integer(value));
}

TypedDatum unpack_variant(std::string_view packed) {
  const auto take_word = [&] {
    const std::string_view word = packed.substr(0, packed.find(' '));
    packed.remove_prefix(word.size() + 1);
    return word;
  };
  Type type = Type::named(take_word(), {}, 1);
  type.size = static_cast<int>(parse_integer(take_word()).value());
  type.scale = static_cast<int>(parse_integer(take_word()).value());

  if (type.is_float()) return {type, parse_double(packed).value()};
  if (type.is_decimal() || type.id == TypeId::DateTimeOffset)
    return {type, Decimal::parse(packed).value().units};
  if (type.is_integer() || type.is_temporal()) return {type, parse_integer(packed).value()};
  return {type, std::string(packed)};
}

int compare_variants(std::string_view a, std::string_view b) {
  const TypedDatum left = unpack_variant(a);
  const TypedDatum right = unpack_variant(b);
  const Family family = family_of(left.type);
  if (family != family_of(right.type)) return sign_of(family <=> family_of(right.type));

  switch (family) {
    case Family::Time:
      return sign_of(as_timestamp(left.value, left.type).utc() <=>
                     as_timestamp(right.value, right.type).utc());
    case Family::Approximate: return sign_of(as_double(left.value) <=> as_double(right.value));
    case Family::Exact:
      return sign_of(as_decimal(left.value, left.type) <=> as_decimal(right.value, right.type));
    case Family::Text: return Collation().compare(as_string(left.value), as_string(right.value));
    case Family::Bytes: return compare_bytes(as_string(left.value), as_string(right.value));
    default: return compare_guids(as_string(left.value), as_string(right.value));
  }
}

std::string variant_key(std::string_view packed) {
  const TypedDatum held = unpack_variant(packed);
  if (held.type.is_temporal()) return cat(as_timestamp(held.value, held.type).utc());
  if (family_of(held.type) != Family::Exact) return equality_key(held.value, held.type, {});

  Decimal number = as_decimal(held.value, held.type);
  while (number.scale > 0 && number.units % 10 == 0) number = {number.units / 10, number.scale - 1};
  return number.text();
}

}  // namespace weir::tsql
