#include "core/override.hpp"
#include "core/time_format.hpp"
#include "dataflow/plan/functions.hpp"

namespace weir::dataflow {
namespace {

// The sign that a function such as `add` is another name for.
std::string sign_of(const Call& call) {
  static const NameMap<std::string> signs = {{"add", "+"},
                                             {"minus", "-"},
                                             {"multiply", "*"},
                                             {"divide", "/"},
                                             {"mod", "%"},
                                             {"equals", "=="},
                                             {"notEquals", "!="},
                                             {"greater", ">"},
                                             {"greaterOrEqual", ">="},
                                             {"lesser", "<"},
                                             {"lesserOrEqual", "<="},
                                             {"equalsIgnoreCase", "<=>"},
                                             {"and", "&&"},
                                             {"or", "||"},
                                             {"xor", "^"},
                                             {"bitwiseAnd", "&"},
                                             {"bitwiseOr", "|"},
                                             {"bitwiseXor", "^"}};
  const auto found = signs.find(call.name);
  return found == signs.end() ? std::string(call.name) : found->second;
}

Expr calculate(const Call& call) {
  return arithmetic(sign_of(call)[0], call.value(0), call.value(1));
}

Expr compare(const Call& call) {
  const std::string sign = sign_of(call);
  if (sign == "<=>") return test(sign, {call.as('s', 0), call.as('s', 1)});
  std::vector<Expr> sides = call.values();
  make_comparable(sides);
  return test(sign, std::move(sides));
}

Expr logic(const Call& call) {
  const std::string sign = sign_of(call);
  const Expr left = call.as('b', 0);
  const Expr right =
      call.binder.bind_if(sign == "&&" ? left : test("is not true", {left}), call.items[1]);
  if (!right.type.is(TypeId::Boolean) && !right.type.is(TypeId::Null))
    invalid(cat("Both sides of ", sign, " must be conditions."));
  return test(sign, {left, convert(right, boolean_type)});
}

Expr bitwise(const Call& call) {
  std::vector<Expr> sides = call.values();
  const Type type = unify(sides);
  const std::string sign = sign_of(call);
  if (type.is(TypeId::Boolean)) return test(sign == "^" ? "!=" : sign + sign, sides);
  if (!type.is_whole())
    invalid(
        cat("The operator ", sign, " takes whole numbers or conditions, not ", type.text(), "."));
  return operation(sign, type, sides);
}

Expr choose(const Call& call) {
  std::vector<Expr> conditions;
  std::vector<Expr> results;
  Expr none_held = truth(true);
  for (std::size_t i = 0; call.has(i + 1); i += 2) {
    conditions.push_back(call.as('b', i));
    results.push_back(
        call.binder.bind_if(test("&&", {none_held, conditions.back()}), call.items[i + 1]));
    none_held = test("&&", {none_held, test("is not true", {conditions.back()})});
  }
  results.push_back(call.items.size() % 2 == 1 ? call.binder.bind_if(none_held, call.items.back())
                                               : Expr());
  unify(results);
  Expr chosen = results.back();
  for (std::size_t i = conditions.size(); i-- > 0;)
    chosen = when(conditions[i], results[i], std::move(chosen));
  return chosen;
}

// A NULL that is looked for is not a loss.
Expr quietly(const Call& call, std::size_t index) {
  const Override quiet(call.binder.counts_losses, false);
  return call.value(index);
}

Expr first_not_null(const Call& call) {
  std::vector<Expr> values;
  for (std::size_t i = 0; call.has(i + 1); ++i) values.push_back(quietly(call, i));
  Expr all_null = truth(true);
  for (const Expr& value : values) all_null = test("&&", {all_null, test("is null", {value})});
  values.push_back(call.binder.bind_if(all_null, call.items.back()));
  const Type type = unify(values);
  return operation("coalesce", type, std::move(values));
}

Expr extreme(const Call& call) {
  std::vector<Expr> values = call.values();
  const Type type = unify(values);
  return operation(std::string(call.name), type, std::move(values));
}

Expr conversion(const Call& call) {
  const bool tests = call.name.starts_with("is");
  Type type = Type::named(call.name.substr(2)).value();
  std::size_t format = 1;
  if (type.is(TypeId::Decimal) && !tests) {
    type = {TypeId::Decimal, static_cast<int>(call.integer(1, 10)),
            static_cast<int>(call.integer(2, 2))};
    if (type.precision < 1 || type.precision > 38 || type.scale < 0 || type.scale > type.precision)
      invalid("A decimal has 1 to 38 digits, and no more of them after the point.");
    format = 3;
  }
  // After the format, a timestamp has its zone, and anything else its locale.
  const std::string locale = type.is(TypeId::Timestamp) ? "" : call.text(format + 1);
  if (tests)
    return test("is not null",
                {convert(quietly(call, 0), type.is(TypeId::Decimal) ? Type::decimal(38, 10) : type,
                         call.text(1), locale)});

  const Expr value = bind_single(call.binder, call.items[0], type);
  // A byte may be written by its bits, as 0xFF is for -1.
  if (type.is(TypeId::Byte) && value.kind == Expr::Kind::Literal && value.type.is_whole()) {
    const std::int64_t bits = parse_integer(value.text.value_or("")).value_or(0);
    if (bits > INT8_MAX && bits <= UINT8_MAX) return literal(type, cat(bits - UINT8_MAX - 1));
  }
  Expr result = call.binder.converted(value, type, call.text(format), locale);
  if (!type.is(TypeId::Timestamp) || !call.has(2)) return result;
  return operation("toUTC", type, {std::move(result), call.as('s', 2)});
}

constexpr int half_up = 5;

Expr rounded_to(const Expr& value, const Expr& places, std::int64_t mode) {
  const Expr shifted = operation("shift point", double_type, {value, places});
  return operation("shift point", double_type,
                   {operation(cat("round ", mode), double_type, {shifted}),
                    operation("negate", integer_type, {places})});
}

Expr now(const Call& call) {
  Expr moment = literal(
      timestamp_type, format_timestamp({call.binder.surroundings.now}, "yyyy-MM-dd HH:mm:ss.fff"));
  if (call.has(0))
    moment = operation(call.is("currentDate") ? "fromUTC" : "toUTC", timestamp_type,
                       {moment, call.as('s', 0)});
  return call.is("currentDate") ? convert(moment, date_type) : moment;
}

// A date stays a date.
Expr shift(const Call& call) {
  Expr moment = call.value(0);
  if (!moment.type.is_time()) moment = call.binder.converted(moment, date_type);
  const Expr count = call.as('i', 1);
  return operation(
      cat("add", call.name.substr(3)), moment.type,
      {moment, call.name.starts_with("sub") ? operation("negate", integer_type, {count}) : count});
}

// A time has no zone of its own, so it shows the same clock in any.
Expr clock_part(const Call& call) {
  if (call.has(1)) (void)call.as('s', 1);
  return operation(std::string(call.name), integer_type, {call.as('t', 0)});
}

Expr months_between(const Call& call) {
  const Expr months = operation("monthsBetween", double_type, {call.as('t', 0), call.as('t', 1)});
  const Expr rounded = rounded_to(months, number(8), half_up);
  return call.has(2) ? when(test("is not true", {call.as('b', 2)}), months, rounded) : rounded;
}

Expr duration(const Call& call) {
  static const NameMap<std::int64_t> lengths = {{"milliseconds", 1},  {"seconds", 1000},
                                                {"minutes", 60'000},  {"hours", 3'600'000},
                                                {"days", 86'400'000}, {"weeks", 604'800'000}};
  return arithmetic('*', call.as('l', 0), number(lengths.find(call.name)->second));
}

Expr round_to(const Call& call) {
  constexpr int unnecessary = 8;
  const std::int64_t mode = call.integer(2, half_up);
  if (mode < 1 || mode > unnecessary) invalid(cat("There is no rounding mode ", mode, "."));
  const Expr value = call.as('f', 0);
  const Expr places = call.has(1) ? call.as('i', 1) : number(0);
  if (mode != unnecessary) return rounded_to(value, places, mode);

  const Expr problem = operation(
      "concat", string_type,
      {convert(value, string_type), text_literal(" needs rounding, which the mode 8 forbids")});
  return when(test("!=", {rounded_to(value, places, half_up), value}),
              operation("fail", double_type, {problem}), value);
}

Expr whole(const Call& call) {
  Expr value = call.as('n', 0);
  if (value.type.is_whole()) return value;
  return operation(std::string(call.name),
                   value.type.is(TypeId::Decimal)
                       ? Type::decimal(value.type.precision - value.type.scale + 1, 0)
                       : long_type,
                   {value});
}

Expr positive_remainder(const Call& call) {
  const Expr divisor = call.as('n', 1);
  const Expr rest = arithmetic('%', call.as('n', 0), divisor);
  return when(test("<", {rest, number(0)}),
              convert(arithmetic('+', rest, operation("abs", divisor.type, {divisor})), rest.type),
              rest);
}

constexpr Function table[] = {
    {"+ - * / % add minus multiply divide mod", "__", 0, calculate},
    {"== != === <=> < <= > >= equals notEquals equalsIgnoreCase greater greaterOrEqual lesser "
     "lesserOrEqual",
     "__", 0, compare},
    {"between", "___", 0, compare},
    {"&& || and or", "bb", 0, logic},
    {"& | ^ xor bitwiseAnd bitwiseOr bitwiseXor", "__", 0, bitwise},
    {"not", "b", 'b'},
    {"true false", "", 0, [](const Call& call) { return truth(call.is("true")); }},
    {"null", "", 0, [](const Call&) { return Expr(); }},
    {"iif", "b_?_", 0, choose},
    {"case", "b_+", 0, choose},
    {"coalesce iifNull", "_+", 0, first_not_null},
    {"isNull", "_", 0, [](const Call& call) { return test("is null", {quietly(call, 0)}); }},
    {"greatest least", "_+", 0, extreme},
    {.names = "compare", .takes = "__", .body = "case(i1 < i2, -1, i1 > i2, 1, i1 == i2, 0)"},

    {"toString toByte toShort toInteger toLong toFloat toDouble toDate toTimestamp", "_?ss", 0,
     conversion},
    {"isByte isShort isInteger isLong isFloat isDouble isDecimal isDate isTimestamp", "_?ss", 0,
     conversion},
    {"toBoolean isBoolean toBinary", "_", 0, conversion},
    {"toDecimal", "_?iiss", 0, conversion},

    {"abs negate", "n", '='},
    {"ceil floor", "n", 0, whole},
    {"sqrt cbrt exp log10 sin cos tan degrees radians", "f", 'f'},
    {"asin acos atan sinh cosh tanh", "f", 'f'},
    {.names = "factorial",
     .takes = "i",
     .body = "iif(between(i1, 0, 20), reduce(mapLoop(least(i1, 20), #index), 1L, #acc * #item, "
             "#result))"},
    {"log", "f?f", 'f'},
    {"power atan2", "ff", 'f'},
    {"isNan", "f", 'b'},
    {"round", "f?ii", 0, round_to},
    {"pMod", "nn", 0, positive_remainder},

    {"currentDate currentUTC", "?s", 0, now},
    {"currentTimestamp", "", 0, now},
    {"fromUTC toUTC", "t?s", 't'},
    {"year month dayOfMonth dayOfWeek dayOfYear weekOfYear", "t", 'i'},
    {"hour minute second millisecond", "t?s", 0, clock_part},
    {"addDays subDays", "_i", 0, shift},
    {"addMonths subMonths", "_i?s", 0, shift},
    {"lastDayOfMonth", "d", 'd'},
    {"monthsBetween", "tt?bs", 0, months_between},
    {"milliseconds seconds minutes hours days weeks", "l", 0, duration},
};

}  // namespace

std::span<const Function> scalar_functions() { return table; }

}  // namespace weir::dataflow
