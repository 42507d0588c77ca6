#include "dataflow/plan/conversions.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "dataflow/plan/formats.hpp"

namespace weir::dataflow {
namespace {

using enum TypeId;

Expr to_text(Expr value, const std::string& format, const std::string& locale) {
  const Type from = value.type;
  if (!format.empty() && from.is_time()) return format_time(value, format, locale);
  if (!format.empty() && from.is_number()) return format_number(value, format);
  const char* name = from.is_nested()                    ? "to json"
                     : from.is(Binary)                   ? "bytes to text"
                     : from.is(Double) || from.is(Float) ? "real to text"
                                                         : "cast";
  return operation(name, string_type, {std::move(value)});
}

Expr from_text(Expr text, const Type& to, const std::string& format, const std::string& locale) {
  if (to.is_nested()) return from_json(std::move(text), to);
  if (to.is_time() && !format.empty()) return parse_time(std::move(text), to, format, locale);
  if (to.is_number()) return parse_number(text, to, format, locale);
  return operation("text to " + to.text(), to, {std::move(text)});
}

// A number has its highest byte first. A date counts days from 1970, and a timestamp microseconds.
Expr to_bytes(const Expr& value) {
  const Type& from = value.type;
  if (from.is(Array) && from.parts[0].is_whole()) {
    const Expr item = new_column(from.parts[0]);
    const Expr digits =
        operation("hex", string_type, {to_bytes(operation("cast", {Byte}, {item}))});
    const Expr all = operation("map", Type::array_of(string_type), {value, lambda({item}, digits)});
    return operation("unhex", {Binary}, {operation("join", string_type, {all})});
  }
  if (from.is_nested()) invalid(cat("A value of type ", from.text(), " cannot become bytes."));
  if (from.is(Decimal)) return convert(convert(value, string_type), {Binary});
  if (from.is(Boolean)) return to_bytes(convert(value, {Byte}));
  if (from.is(Date)) return to_bytes(arithmetic('-', value, literal(date_type, "1970-01-01")));
  if (from.is(Timestamp)) return to_bytes(operation("to microseconds", long_type, {value}));
  return operation(cat("bytes of ", from.text()), {Binary}, {value});
}

Expr convert_parts(const Expr& value, const Type& to) {
  if (to.is(Map)) return operation("try cast", to, {value});
  if (to.is(Array)) {
    const Expr item = new_column(value.type.parts[0]);
    return operation("map", to, {value, lambda({item}, convert(item, to.parts[0]))});
  }
  std::vector<Expr> fields;
  for (std::size_t i = 0; i < to.parts.size(); ++i)
    fields.push_back(value.type.field(to.names[i])
                         ? convert(field_of(value, to.names[i]), to.parts[i])
                         : literal(to.parts[i]));
  return when(test("is not null", {value}), make_struct(to.names, std::move(fields)));
}

Expr decimal_arithmetic(char sign, const Expr& left, const Expr& right) {
  const auto digits = [](const Expr& value) {
    return value.kind == Expr::Kind::Literal && value.text && value.type.is_whole()
               ? Type::decimal(static_cast<int>(value.text->size()), 0)
               : value.type.as_decimal();
  };
  const Type a = digits(left);
  const Type b = digits(right);
  const int scale = std::max(a.scale, b.scale);
  const int places = std::max(6, a.scale + b.precision + 1);
  const Type result =
      sign == '*' ? Type::decimal(a.precision + b.precision + 1, a.scale + b.scale)
      : sign == '/'
          ? Type::decimal(a.precision - a.scale + b.scale + places, places)
          : Type::decimal(std::max(a.precision - a.scale, b.precision - b.scale) + scale + 1,
                          scale);
  const auto wide = [](const Expr& value, int kept) {
    return operation("cast", Type::decimal(38, kept), {value});
  };
  if (sign == '/')
    return operation("divide exactly", result, {wide(left, a.scale), wide(right, b.scale)});
  const bool narrow = sign == '*' && result.precision <= 18;
  return operation(cat(sign), result,
                   {narrow ? operation("cast", a, {left}) : wide(left, a.scale),
                    narrow ? operation("cast", b, {right}) : wide(right, b.scale)});
}

}  // namespace

Expr convert(Expr value, const Type& to, const std::string& format, const std::string& locale) {
  const Type from = value.type;
  if (from == to || to.is(Null)) return value;
  if (from.is(Null)) return literal(to);
  if (to.is(String)) return to_text(std::move(value), format, locale);
  if (from.is(String)) return from_text(std::move(value), to, format, locale);
  if (to.is(Binary)) return to_bytes(value);
  if (from.is_nested() && from.id == to.id) return convert_parts(value, to);
  if (from.is_time() && to.is_time()) return operation("cast", to, {value});
  if (from.is_number() && to.is(Boolean)) return test("!=", {value, number(0)});
  if (from.is_number() && to.is_time())
    return convert(operation("from milliseconds", timestamp_type, {convert(value, long_type)}), to);
  if (from.is(Timestamp) && to.is(Long)) return operation("to milliseconds", to, {value});
  if ((!from.is_number() && !from.is(Boolean)) || !to.is_number())
    invalid(cat("A value of type ", from.text(), " cannot become one of type ", to.text(), "."));
  if (to.is_whole() && from.id > Long) value = operation("truncate", from, {value});
  // A real number is taken at its shortest digits, as it is shown.
  if (from.id >= Float && to.is(Decimal)) value = operation("cast", string_type, {value});
  return operation(may_lose(from, to) ? "try cast" : "cast", to, {std::move(value)});
}

bool may_lose(const Type& from, const Type& to) {
  if (from == to || from.is(Null) || to.is(Null) || to.is(String) || to.is(Binary)) return false;
  if (from.is(String)) return true;
  if (!from.is_number() || !to.is_number() || to.is(Double)) return false;
  const Type held = from.as_decimal();
  return to.is(Decimal) && held.is(Decimal)
             ? held.precision - held.scale + (held.scale > to.scale ? 1 : 0) >
                   to.precision - to.scale
             : from.id > to.id;
}

Type unify(std::vector<Expr>& values) {
  Type type;
  for (const Expr& value : values) {
    const auto common = common_type(type, value.type);
    if (!common)
      invalid(cat("The types ", type.text(), " and ", value.type.text(), " do not go together."));
    type = *common;
  }
  for (Expr& value : values) {
    // Past 38 digits no decimal holds both sides, and a value that does not fit is an error.
    const bool may_overflow = type.is(Decimal) && may_lose(value.type, type);
    value = may_overflow ? operation("cast", type, {value}) : convert(std::move(value), type);
  }
  return type;
}

void make_comparable(std::vector<Expr>& values) {
  const auto typed = std::ranges::find_if(
      values, [](const Expr& value) { return !value.type.is(String) && !value.type.is(Null); });
  for (Expr& value : values) {
    if (typed == values.end() || !value.type.is(String) || typed->type.is_nested()) continue;
    // As a decimal, text keeps all that a long or another decimal could equal.
    value = convert(value, typed->type.is_time()       ? timestamp_type
                           : !typed->type.is_number()  ? typed->type
                           : typed->type.id <= Decimal ? Type::decimal(38, 18)
                                                       : double_type);
  }
  unify(values);
}

Expr was_lost(const Expr& from, const Expr& to) {
  return test("&&", {test("is null", {to}),
                     test(from.type.is(String) ? "is not blank" : "is not null", {from})});
}

Expr arithmetic(char sign, Expr left, Expr right) {
  const Type a = left.type;
  const Type b = right.type;
  const auto either = [&](TypeId id) {
    return (a.is(id) && (b.is(id) || b.is(Null))) || (a.is(Null) && b.is(id));
  };
  if (sign == '+' && (either(String) || either(Array))) {
    std::vector<Expr> sides = {std::move(left), std::move(right)};
    const Type type = unify(sides);
    return operation(type.is(Array) ? "concat arrays" : "concat", type, std::move(sides));
  }
  if (sign == '+' && b.is_time() && a.is_number())
    return arithmetic(sign, std::move(right), std::move(left));
  if (a.is_time() && b.is_time() && sign == '-') {
    if (a.is(Date) && b.is(Date)) return operation("-", integer_type, {left, right});
    return operation("milliseconds between", long_type,
                     {convert(left, timestamp_type), convert(right, timestamp_type)});
  }
  if (a.is_time() && (b.is_number() || b.is(Null)) && (sign == '+' || sign == '-')) {
    const Expr count = convert(right, a.is(Date) ? integer_type : long_type);
    return operation(a.is(Date) ? "addDays" : "add milliseconds", a,
                     {left, sign == '-' ? operation("negate", count.type, {count}) : count});
  }
  if ((!a.is_number() && !a.is(Null)) || (!b.is_number() && !b.is(Null))) {
    invalid(cat("The operator ", sign, " does not take ", a.text(), " and ", b.text(), "."),
            "convert one side, as with toString() or toInteger()");
  }
  Type type = common_type(a, b).value();
  if (a.is(Null) || b.is(Null)) return literal(type);
  if (type.is(Decimal)) return decimal_arithmetic(sign, left, right);
  type = sign == '/' ? double_type : type.id < Integer ? integer_type : type;
  return operation(cat(sign), type,
                   {convert(std::move(left), type), convert(std::move(right), type)});
}

// Of an array, it is that field of each element.
Expr field_of(const Expr& owner, std::string_view name) {
  const Type& type = owner.type;
  if (type.is(Array)) {
    const Expr item = new_column(type.parts[0]);
    const Expr field = field_of(item, name);
    return operation("map", Type::array_of(field.type), {owner, lambda({item}, field)});
  }
  if (type.is(Map)) return operation("map value", type.parts[1], {owner, text_literal(name)});
  const auto place = type.field(name);
  if (!place)
    invalid(cat("A value of type ", abbreviate(type.text()), " has no field '", name, "'."),
            did_you_mean(name, type.names));
  return operation("field", type.parts[*place], {owner, text_literal(type.names[*place])});
}

Expr make_struct(std::vector<std::string> names, std::vector<Expr> values) {
  Type type{.id = Struct, .names = std::move(names)};
  for (const Expr& value : values) type.parts.push_back(value.type);
  return operation("struct", std::move(type), std::move(values));
}

Expr lambda(std::vector<Expr> variables, Expr body) {
  variables.push_back(std::move(body));
  return operation("lambda", {}, std::move(variables));
}

Type as_text(Type type) {
  if (!type.is_nested()) return string_type;
  for (Type& part : type.parts) part = as_text(part);
  return type;
}

Expr from_json(Expr text, const Type& type) {
  return convert(operation("from json", as_text(type), {std::move(text)}), type);
}

}  // namespace weir::dataflow
