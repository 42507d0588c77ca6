#include <algorithm>
#include <cmath>

#include "tsql/binding/binder.hpp"
#include "tsql/binding/functions.hpp"
#include "tsql/binding/limits.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/like.hpp"
#include "tsql/values/storage.hpp"
#include "tsql/values/temporal.hpp"

namespace weir::tsql {
namespace {

[[noreturn]] void invalid_operand(const Type& type, char symbol) {
  const std::string_view symbols = "+-*/%";
  static constexpr std::array names = {"add", "subtract", "multiply", "divide", "modulo"};
  raise(8117, cat("Operand data type ", type.name(), " is invalid for ",
                  symbols.contains(symbol) ? names[symbols.find(symbol)] : cat("'", symbol, "'"),
                  " operator."));
}

void check_divisor(char symbol, bool is_zero) {
  if (is_zero && (symbol == '/' || symbol == '%')) raise(8134, "Divide by zero error encountered.");
}

template <class Number>
Number calculate(char symbol, Number a, Number b) {
  check_divisor(symbol, b == 0);
  if constexpr (!std::is_same_v<Number, double>) {
    if (symbol == '%') return a % b;
    if (symbol == '&') return a & b;
    if (symbol == '|') return a | b;
    if (symbol == '^') return a ^ b;
  }
  return symbol == '+' ? a + b : symbol == '-' ? a - b : symbol == '*' ? a * b : a / b;
}

Type decimal_result(char symbol, const Type& a, const Type& b) {
  const int scale = std::max(a.scale, b.scale);
  const int a_whole = a.size - a.scale;
  const int b_whole = b.size - b.scale;
  if (symbol == '*') return decimal_type(a.size + b.size + 1, a.scale + b.scale, 6);
  if (symbol == '%') return decimal_type(std::max(1, std::min(a_whole, b_whole) + scale), scale);
  if (symbol == '/') {
    const int places = std::max(6, a.scale + b.size + 1);
    return decimal_type(a_whole + b.scale + places, places, 6);
  }
  Type sum = decimal_type(std::max(a_whole, b_whole) + scale, scale);
  sum.size = std::min(sum.size + 1, max_decimal_digits);
  return sum;
}

Typed decimal_operation(Binder& binder, char symbol, const std::vector<Typed>& operands,
                        const Type& common) {
  const Type result = common.is_money() ? common
                                        : decimal_result(symbol, decimal_view(operands[0]),
                                                         decimal_view(operands[1]));
  return binder.apply(
      cat(symbol), result, operands,
      [symbol, result, left = operands[0].type, right = operands[1].type](Arguments values) {
        const Decimal a = as_decimal(values[0], left);
        const Decimal b = as_decimal(values[1], right);
        check_divisor(symbol, b.units == 0);
        return fit_decimal(
            symbol == '*'   ? multiply(a, b, result.scale)
            : symbol == '/' ? divide(a, b, result.scale)
            : symbol == '%' ? remainder(a, b, result.scale)
                            : add(a, {symbol == '-' ? -b.units : b.units, b.scale}, result.scale),
            result);
      });
}

Typed concatenation(Binder& binder, const std::vector<Typed>& operands, const Type& common) {
  const Type& a = operands[0].type;
  const Type& b = operands[1].type;
  if (a.is_binary() != b.is_binary() && !a.is_null() && !b.is_null()) {
    raise(402, cat("The data types ", a.name(), " and ", b.name(),
                   " are incompatible in the add operator."));
  }
  // Unless one side is max, SQL Server cuts the result at 8,000 bytes.
  const bool unbounded = a.size == max_length || b.size == max_length;
  Type result = text_type(
      common.is_unicode(),
      unbounded ? max_length : std::min(a.size + b.size, common.is_unicode() ? 4000 : 8000));
  if (common.is_binary()) result.id = TypeId::VarBinary;
  return binder.apply("concatenate", result, operands, [result](Arguments values) {
    check_growth(as_string(values[0]).size() + as_string(values[1]).size());
    return convert(as_string(values[0]) + as_string(values[1]), Type::of(result.id), result);
  });
}

// A datetime counts days from 1900-01-01.
Typed datetime_operation(Binder& binder, char symbol, std::vector<Typed> operands) {
  const Type type = binder.unify(operands);
  if (!type.is_legacy_datetime() || (symbol != '+' && symbol != '-')) invalid_operand(type, symbol);
  return binder.apply(cat(symbol), type, operands, [symbol, type](Arguments values) {
    const auto result = fit_temporal(
        {calculate(symbol, as_integer(values[0]), as_integer(values[1]) - year_1900)}, type);
    if (!result)
      raise(8115, "Arithmetic overflow error converting expression to data type datetime.");
    return *result;
  });
}

Typed unary_operation(Binder& binder, char symbol, const Typed& operand) {
  if (operand.type.is_null()) return operand;
  Type type = operand.type;
  if (symbol == '~' ? !type.is_integer() : (!type.is_number() || type.id == TypeId::Bit))
    invalid_operand(type, symbol);
  if (symbol == '-' && type.id == TypeId::TinyInt) type = Type::of(TypeId::SmallInt);
  Typed result = binder.apply(cat("unary", symbol), type, {operand},
                              [symbol, type](Arguments values) -> Datum {
                                if (type.is_float()) return -as_double(values[0]);
                                if (type.is_decimal())
                                  return fit_decimal(Decimal{-std::get<Int128>(values[0])}, type);
                                const std::int64_t number = as_integer(values[0]);
                                if (symbol == '-') return fit_integer(-Int128{number}, type);
                                return type.id == TypeId::Bit       ? 1 - number
                                       : type.id == TypeId::TinyInt ? 255 - number
                                                                    : ~number;
                              });
  result.literal = operand.literal;
  return result;
}

// Whether the constant is exactly a value of `to`.
bool fits_exactly(const Typed& value, const Type& to) {
  if (!value.constant || !(to.is_decimal() || to.is_integer())) return false;
  if (is_null(*value.constant)) return true;
  try {
    return as_decimal(convert(*value.constant, value.type, to), to) ==
           as_decimal(*value.constant, value.type);
  } catch (const SqlError&) {
    return false;
  }
}

void align_exact_numbers(Binder& binder, std::vector<Typed>& values) {
  const auto varying =
      std::ranges::find_if(values, [](const Typed& value) { return !value.constant; });
  const Type favoured = (varying == values.end() ? values[0] : *varying).type;
  int whole = 0;
  int scale = 0;
  for (Typed& value : values) {
    if (fits_exactly(value, favoured)) value = binder.cast(value, favoured);
    whole = std::max(whole, value.type.size - value.type.scale);
    scale = std::max(scale, value.type.scale);
  }
  if (std::ranges::all_of(values,
                          [&](const Typed& value) { return stored_alike(value.type, favoured); }))
    return;
  for (Typed& value : values) {
    if (whole + scale <= max_decimal_digits) {
      value = binder.cast(value, decimal_type(whole + scale, scale));
      continue;
    }
    // No decimal holds both, so the whole part and the fraction are compared in turn.
    value = binder.apply("sort key", Type::of(TypeId::VarBinary), {value},
                         [type = value.type](Arguments given) {
                           const Decimal number = as_decimal(given[0], type);
                           const Int128 one = power_of_ten(number.scale);
                           return ordered_bytes(number.units / one) +
                                  ordered_bytes(number.units % one *
                                                power_of_ten(max_decimal_digits - number.scale));
                         });
  }
}

}  // namespace

Type decimal_view(const Typed& value) {
  if (!value.literal || !value.type.is_integer() || !value.constant) return value.type;
  return decimal_type(Decimal{as_integer(*value.constant)}.digits(), 0);
}

Typed bind_operator(Binder& binder, const std::string& symbol, std::vector<Typed> operands) {
  const char sign = symbol[0];
  if (operands.size() == 1) return unary_operation(binder, sign, operands[0]);
  if (symbol == "<<" || symbol == ">>") return bind_shift(binder, symbol == "<<", operands);
  if (symbol == "||" && !(operands[0].type.is_binary() && operands[1].type.is_binary())) {
    // It joins as + does, but makes text of anything.
    for (Typed& operand : operands) {
      if (!operand.type.is_text())
        operand = binder.converted(
            operand, text_type(false, operand.type.is_binary() ? operand.type.size : 50));
    }
  }
  Type common = common_type(operands[0].type, operands[1].type);
  if (common.is_null()) common = Type::of(TypeId::Int);
  if ((sign == '+' || symbol == "||") && (common.is_text() || common.is_binary()))
    return concatenation(binder, operands, common);
  if (common.is_temporal()) return datetime_operation(binder, sign, std::move(operands));
  const bool bitwise = sign == '&' || sign == '|' || sign == '^';
  if (bitwise
          ? !common.is_integer()
          : !common.is_number() || common.id == TypeId::Bit || (sign == '%' && common.is_float())) {
    invalid_operand(common, sign);
  }
  for (Typed& operand : operands) {
    if (!operand.type.is_number() || !common.is_decimal())
      operand = binder.converted(operand, common);
  }
  if (common.is_decimal()) return decimal_operation(binder, sign, operands, common);
  return binder.apply(symbol, common, operands, [sign, common](Arguments values) {
    if (common.is_float())
      return fit_float(calculate(sign, as_double(values[0]), as_double(values[1])), common);
    return fit_integer(calculate<Int128>(sign, as_integer(values[0]), as_integer(values[1])),
                       common);
  });
}

void make_comparable(Binder& binder, std::vector<Typed>& values) {
  const bool has_datetime = std::ranges::any_of(
      values, [](const Typed& value) { return value.type.id == TypeId::DateTime; });
  for (Typed& value : values) {
    if (has_datetime && value.from_client) value = binder.cast(value, Type::of(TypeId::DateTime));
  }
  Type common;
  for (const Typed& value : values) common = common_type(common, value.type);
  if (!common.is_comparable())
    raise(305,
          cat("The ", common.name(),
              " data type cannot be compared or sorted, except when using the IS NULL operator."));
  // Text is read to the full precision of the kind, not rounded to a column's.
  if (common.has_fraction_scale()) common.scale = 7;
  const Collating collating = collating_of(values);
  const Collation collation = common.is_text() ? binder.collation_of(collating) : Collation();
  for (Typed& value : values) {
    const bool exact = common.is_decimal() && value.type.is_number();
    if (!exact && !stored_alike(value.type, common)) value = binder.converted(value, common);
    if (common.is_text() && value.collating.rule != collation) value.access = Access::Computed;
    value.collating = collating;
  }
  if (common.is_decimal()) align_exact_numbers(binder, values);
}

std::string bind_comparison(Binder& binder, std::string_view symbol, Typed left, Typed right) {
  std::vector<Typed> sides;
  sides.push_back(std::move(left));
  sides.push_back(std::move(right));
  make_comparable(binder, sides);
  return cat(sides[0].collated(), " ", symbol, " ", sides[1].sql);
}

Typed bind_like(Binder& binder, std::vector<Typed> arguments) {
  const Like like{
      binder.collation_of(collating_of(arguments)),
      std::ranges::any_of(arguments, [](const Typed& value) { return value.type.is_unicode(); })};
  for (Typed& argument : arguments) argument = binder.converted(argument, text_type(true));
  const std::string name =
      cat("like ", like.collation.name(), like.counts_trailing_spaces ? " whole" : "");
  return binder.apply(name, Type::of(TypeId::Bit), arguments, [like](Arguments values) {
    const std::string_view escape = values.size() > 2 ? std::string_view(as_string(values[2])) : "";
    return std::int64_t{like.matches(as_string(values[0]), as_string(values[1]), escape)};
  });
}

}  // namespace weir::tsql
