#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "tsql/binding/functions.hpp"
#include "tsql/values/convert.hpp"

namespace weir::tsql {
namespace {

const Type float_type = Type::of(TypeId::Float);

// These functions give the type of their argument, with the small ones widened.
Type take_number(FunctionCall& call) {
  const Type& given = call.type(0);
  Type type = float_type;
  if (given.id == TypeId::Decimal) type = given;
  if (given.is_money()) type = Type::of(TypeId::Money);
  if (given.is_null() || given.between(TypeId::TinyInt, TypeId::BigInt))
    type = Type::of(std::max(given.id, TypeId::Int));
  call.arguments[0] = call.binder.converted(call.arguments[0], type);
  return type;
}

Datum fit_exact(const std::optional<Decimal>& number, const Type& type) {
  if (type.is_decimal() || !number)
    return fit_decimal(number ? number->rescaled(type.scale) : number, type);
  return fit_integer(number->units, type);
}

Typed sign_or_size(FunctionCall& call) {
  const Type type = take_number(call);
  const bool sign = call.name == "SIGN";
  const Type result =
      sign && type.id == TypeId::Decimal ? decimal_type(type.size + 1, type.scale) : type;
  return call.gives(result, [type, result, sign](Arguments a) -> Datum {
    const auto sign_of = [](auto number) { return number > 0 ? 1 : number < 0 ? -1 : 0; };
    if (type.is_float()) return sign ? sign_of(as_double(a[0])) : std::abs(as_double(a[0]));
    const Decimal number = as_decimal(a[0], type);
    return fit_exact(sign ? Decimal{sign_of(number.units)}
                          : Decimal{number.units * sign_of(number.units), number.scale},
                     result);
  });
}

Typed whole_number(FunctionCall& call) {
  const Type type = take_number(call);
  const Type result = type.id == TypeId::Decimal ? decimal_type(type.size, 0) : type;
  return call.gives(result, [type, result, up = call.name == "CEILING"](Arguments a) -> Datum {
    if (type.is_float()) return up ? std::ceil(as_double(a[0])) : std::floor(as_double(a[0]));
    const Decimal number = as_decimal(a[0], type);
    Decimal whole = number.rescaled(0, Rounding::TowardZero).value();
    if (up ? whole < number : whole > number) whole.units += up ? 1 : -1;
    return fit_exact(whole, result);
  });
}

Typed round_to(FunctionCall& call) {
  const Type type = take_number(call);
  return call.takes("_ii").gives(type, [type](Arguments a) -> Datum {
    const bool cuts = a.size() > 2 && as_integer(a[2]) != 0;
    const int places = static_cast<int>(std::clamp<std::int64_t>(as_integer(a[1]), -400, 400));
    if (type.is_float()) {
      const long double unit = std::pow(10.0L, places);
      const long double scaled = as_double(a[0]) * unit;
      // Cutting goes by the digits as they print, or 0.29 would become 0.28.
      const long double whole =
          cuts ? std::trunc(static_cast<double>(scaled * (1 + 0x1p-53L))) : std::round(scaled);
      return places > 17 ? a[0] : fit_float(static_cast<double>(whole / unit), type);
    }
    const Decimal number = as_decimal(a[0], type);
    const int dropped = number.scale - places;
    if (dropped <= 0) return a[0];
    if (dropped > max_decimal_digits) return fit_exact(Decimal(), type);
    const Decimal kept = Decimal{number.units, dropped}
                             .rescaled(0, cuts ? Rounding::TowardZero : Rounding::HalfAway)
                             .value();
    return fit_exact(kept.rescaled(dropped).transform(
                         [&](const Decimal& d) { return Decimal{d.units, number.scale}; }),
                     type);
  });
}

Datum real_result(double number) {
  if (std::isnan(number)) raise(3623, "An invalid floating point operation occurred.");
  return fit_float(number, float_type);
}

Typed power(FunctionCall& call) {
  Type type = take_number(call);
  if (type.id == TypeId::Decimal) type.size = max_decimal_digits;
  return call.takes("ff").gives(type, [type](Arguments a) {
    return convert(real_result(std::pow(as_double(a[0]), as_double(a[1]))), float_type, type);
  });
}

Typed real_function(FunctionCall& call) {
  return call.takes("ff").gives(float_type, [name = call.name](Arguments a) {
    const double x = as_double(a[0]);
    if (name == "SQRT") return real_result(std::sqrt(x));
    if (name == "SQUARE") return real_result(x * x);
    if (name == "EXP") return real_result(std::exp(x));
    if (name == "ATN2") return real_result(std::atan2(x, as_double(a[1])));
    if (name == "COT") return real_result(1 / std::tan(x));
    if (name.ends_with("SIN")) return real_result(name == "SIN" ? std::sin(x) : std::asin(x));
    if (name.ends_with("COS")) return real_result(name == "COS" ? std::cos(x) : std::acos(x));
    if (name.ends_with("TAN")) return real_result(name == "TAN" ? std::tan(x) : std::atan(x));
    if (x <= 0) return real_result(NAN);
    if (name == "LOG10") return real_result(std::log10(x));
    return real_result(std::log(x) / (a.size() > 1 ? std::log(as_double(a[1])) : 1));
  });
}

Typed angle(FunctionCall& call) {
  Type type = take_number(call);
  if (type.id == TypeId::Decimal) type = decimal_type(max_decimal_digits, 18);
  const double factor = call.name == "DEGREES" ? 180 / std::numbers::pi : std::numbers::pi / 180;
  return call.takes("f").gives(type, [type, factor](Arguments a) {
    return convert(as_double(a[0]) * factor, float_type, type);
  });
}

// SQL Server's generator, which is L'Ecuyer's of 1988, so that a seed gives the same numbers.
double next_random(Context& context) {
  constexpr std::int64_t first_modulus = 2'147'483'563;
  constexpr std::int64_t second_modulus = 2'147'483'399;
  if (!context.random_state) {
    std::random_device entropy;
    context.random_state = {1 + (entropy() % (first_modulus - 1)),
                            1 + (entropy() % (second_modulus - 1))};
  }
  auto& [first, second] = *context.random_state;
  first = first * 40'014 % first_modulus;
  second = second * 40'692 % second_modulus;
  return static_cast<double>(first - second + (first > second ? 0 : first_modulus - 1)) *
         4.656613e-10;
}

// RAND() has one value for the whole statement.
Typed random_number(FunctionCall& call) {
  Context& context = call.binder.context;
  if (!call.has(0)) return call.binder.constant(float_type, next_random(context));

  call.arguments[0] = call.binder.converted(call.arguments[0], Type::of(TypeId::Int));
  return call.gives(float_type, [&context](Arguments a) {
    const std::int64_t seed = std::abs(as_integer(a[0]));
    context.random_state = {seed == 0 || seed >= 2'147'483'563 ? 12'345 : seed, 67'890};
    return next_random(context);
  });
}

Typed is_numeric(FunctionCall& call) {
  const Typed& text = call.takes("t").arguments[0];
  const auto reads_as = [&](TypeId id) {
    return call.binder.cast(text, Type::of(id), {}, true).sql + " NOTNULL";
  };
  return {cat("((", reads_as(TypeId::Float), " OR ", reads_as(TypeId::Money), ") AND trim(",
              text.sql, ") <> '')"),
          Type::of(TypeId::Int)};
}

constexpr Builtin table[] = {
    {"ABS SIGN", 1, 1, sign_or_size},
    {"CEILING FLOOR", 1, 1, whole_number},
    {"ISNUMERIC", 1, 1, is_numeric},
    {"LOG", 1, 2, real_function},
    {"PI", 0, 0,
     [](FunctionCall& call) { return call.binder.constant(float_type, std::numbers::pi); }},
    {"POWER", 2, 2, power},
    {"RAND", 0, 1, random_number},
    {"ROUND", 2, 3, round_to},
    {"SQRT SQUARE EXP LOG10 SIN COS TAN COT ASIN ACOS ATAN", 1, 1, real_function},
    {"ATN2", 2, 2, real_function},
    {"DEGREES RADIANS", 1, 1, angle},
};

}  // namespace

std::span<const Builtin> number_builtins() { return table; }

}  // namespace weir::tsql
