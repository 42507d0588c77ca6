#include <bit>
#include <cstdint>
#include <ranges>

#include "tsql/binding/functions.hpp"

// Functions on the bits of integers, and on the sequence numbers and masks of change data capture.
namespace weir::tsql {
namespace {

// Gives the type of the first argument, which must be an integer.
Type take_bits(FunctionCall& call) {
  if (call.type(0).is_binary()) refuse(call.name + " of bytes");
  if (!call.type(0).between(TypeId::TinyInt, TypeId::BigInt)) call.reject(0);
  return call.takes("_ii").type(0);
}

int width_of(const Type& type) { return type.byte_size() * 8; }

std::uint64_t bits_of(const Datum& value, const Type& type) {
  return static_cast<std::uint64_t>(as_integer(value)) &
         (~std::uint64_t{0} >> (64 - width_of(type)));
}

Datum from_bits(std::uint64_t bits, const Type& type) {
  if (type.id == TypeId::TinyInt) return static_cast<std::int64_t>(bits & 0xFFU);
  const int spare = 64 - width_of(type);
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

Typed shift(FunctionCall& call) {
  const Type type = take_bits(call);
  return call.gives(type, [type, to_left = call.name == "LEFT_SHIFT"](Arguments a) {
    const std::int64_t count = as_integer(a[1]);
    if (count <= -64 || count >= 64) return from_bits(0, type);
    const std::uint64_t bits = bits_of(a[0], type);
    return from_bits(to_left == (count >= 0) ? bits << std::abs(count) : bits >> std::abs(count),
                     type);
  });
}

Typed bit_count(FunctionCall& call) {
  const Type type = call.type(0).is_binary() ? call.type(0) : take_bits(call);
  return call.gives(Type::of(TypeId::BigInt), [type](Arguments a) {
    if (!type.is_binary()) return std::int64_t{std::popcount(bits_of(a[0], type))};
    std::int64_t count = 0;
    for (const char byte : as_string(a[0]))
      count += std::popcount(static_cast<unsigned char>(byte));
    return count;
  });
}

Typed one_bit(FunctionCall& call) {
  const Type type = take_bits(call);
  const bool gets = call.name == "GET_BIT";
  return call.gives(gets ? Type::of(TypeId::Bit) : type, [type, gets](Arguments a) -> Datum {
    if (as_integer(a[1]) < 0 || as_integer(a[1]) >= width_of(type))
      raise(9838, cat("Parameter 2 is out of range 0 to ", width_of(type) - 1, "."));
    const std::uint64_t bit = std::uint64_t{1} << as_integer(a[1]);
    const std::uint64_t bits = bits_of(a[0], type);
    if (gets) return std::int64_t{(bits & bit) != 0};
    return from_bits(a.size() < 3 || as_integer(a[2]) != 0 ? bits | bit : bits & ~bit, type);
  });
}

Typed step_sequence_number(FunctionCall& call) {
  const Type type{TypeId::Binary, 10};
  call.arguments[0] = call.binder.converted(call.arguments[0], type);
  return call.gives(type, [up = call.name.contains("INCREMENT")](Arguments a) {
    std::string bytes = as_string(a[0]);
    for (char& byte : bytes | std::views::reverse) {
      byte = static_cast<char>(byte + (up ? 1 : -1));
      if (byte != (up ? '\0' : '\xFF')) break;
    }
    return bytes;
  });
}

Typed is_bit_set(FunctionCall& call) {
  call.arguments[1] = call.binder.converted(call.arguments[1], Type::of(TypeId::VarBinary));
  return call.takes("i").gives(Type::of(TypeId::Bit), [](Arguments a) -> std::int64_t {
    const std::string& mask = as_string(a[1]);
    const std::int64_t place = as_integer(a[0]) - 1;
    if (place < 0 || place / 8 >= std::ssize(mask)) return 0;
    return (mask.rbegin()[place / 8] >> (place % 8)) & 1;
  });
}

// A server has no better way to fail within a function, so programs expect this very error.
Typed require_valid_range(FunctionCall& call) {
  return call.takes("i").gives(Type::of(TypeId::Int), [](Arguments a) {
    if (as_integer(a[0]) == 0) {
      raise(313,
            "An insufficient number of arguments were supplied for the procedure or function "
            "cdc.fn_cdc_get_all_changes_ ... .",
            "the range must lie from sys.fn_cdc_get_min_lsn to sys.fn_cdc_get_max_lsn, and the "
            "option must be one of the function's");
    }
    return a[0];
  });
}

constexpr Builtin table[] = {
    {"BIT_COUNT", 1, 1, bit_count},
    {"FN_CDC_INCREMENT_LSN FN_CDC_DECREMENT_LSN", 1, 1, step_sequence_number},
    {"FN_CDC_IS_BIT_SET", 2, 2, is_bit_set},
    {"FN_CDC_REQUIRE", 1, 1, require_valid_range},
    {"GET_BIT", 2, 2, one_bit},
    {"LEFT_SHIFT RIGHT_SHIFT", 2, 2, shift},
    {"SET_BIT", 2, 3, one_bit},
};

}  // namespace

Typed bind_shift(Binder& binder, bool to_left, const std::vector<Typed>& operands) {
  const std::string name = to_left ? "LEFT_SHIFT" : "RIGHT_SHIFT";
  FunctionCall call{binder, name, operands};
  return shift(call);
}

std::span<const Builtin> bit_builtins() { return table; }

}  // namespace weir::tsql
