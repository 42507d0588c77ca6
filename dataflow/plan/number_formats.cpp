#include "core/culture.hpp"
#include "core/text.hpp"
#include "dataflow/plan/conversions.hpp"
#include "dataflow/plan/formats.hpp"
#include "dataflow/sql/java_patterns.hpp"

namespace weir::dataflow {
namespace {

Expr text(const char* name, std::vector<Expr> arguments) {
  return operation(name, string_type, std::move(arguments));
}

Expr count(std::size_t digits) { return number(static_cast<std::int64_t>(digits)); }

// The digits of a number that is not negative.
Expr laid_out(const Expr& size, const NumberPattern& pattern) {
  const Expr zero = text_literal("0");
  const Expr point = text_literal(".");
  const Expr digits = new_column(string_type);
  const Expr halves =
      operation("split", Type::array_of(string_type), {text("concat", {digits, point}), point});
  const Expr bare = text("ltrim", {text("at", {halves, number(1)}), zero});
  Expr whole =
      when(test("<", {operation("length", integer_type, {bare}), count(pattern.least_whole)}),
           text("lpad", {bare, count(pattern.least_whole), zero}), bare);
  if (pattern.group > 0)
    whole = text("reverse", {text("regexReplace", {text("reverse", {whole}),
                                                   text_literal(cat("(.{", pattern.group, "})\\B")),
                                                   text_literal("$1,")})});
  const Expr places = text("at", {halves, number(2)});
  const Expr fraction = text(
      "concat", {point, text("left", {places, count(pattern.least_places)}),
                 text("rtrim", {text("dropLeft", {places, count(pattern.least_places)}), zero})});

  const Expr rounded = text("rounded digits", {size, count(pattern.most_places)});
  const Expr each =
      operation("map", Type::array_of(string_type),
                {operation("array", Type::array_of(string_type), {rounded}),
                 lambda({digits}, text("concat", {whole, text("rtrim", {fraction, point})}))});
  return text("at", {each, number(1)});
}

// With more # than 0 before the point, the exponent is a multiple of their count, as in 12.3E3.
Expr with_exponent(const Expr& size, NumberPattern pattern) {
  const bool is_engineering = pattern.most_whole > std::max<std::size_t>(pattern.least_whole, 1);
  const std::size_t digits = std::max<std::size_t>(pattern.most_whole + pattern.most_places, 1);
  const Expr printed = text("printf", {text_literal(cat("%.", digits - 1, "e")), size});
  const Expr rounded = convert(printed, double_type);
  const Expr power =
      convert(text("substringIndex", {printed, text_literal("e"), number(-1)}), integer_type);

  Expr exponent = arithmetic('-', power, arithmetic('-', count(pattern.least_whole), number(1)));
  if (is_engineering) {
    const Expr step = count(pattern.most_whole);
    exponent = arithmetic('*', operation("floor", long_type, {arithmetic('/', power, step)}), step);
    pattern.least_whole = 1;
    pattern.most_places = digits - 1;
  }
  exponent = when(test("==", {rounded, number(0)}), number(0), convert(exponent, integer_type));

  const Expr mantissa = operation("shift point", double_type,
                                  {rounded, operation("negate", integer_type, {exponent})});
  const Expr magnitude = text("printf", {text_literal(cat("%0", pattern.exponent_digits, "d")),
                                         operation("abs", integer_type, {exponent})});
  return text(
      "concat",
      {laid_out(mantissa, pattern), text_literal("E"),
       when(test("<", {exponent, number(0)}), text_literal("-"), text_literal("")), magnitude});
}

Expr replaced(const Expr& whole, const std::string& from, const std::string& to) {
  if (from.empty() || from == to) return whole;
  return text("replace", {whole, text_literal(from), text_literal(to)});
}

// What a pattern has before its digits, and after them.
std::pair<std::string, std::string> affixes_of(const std::string& pattern) {
  return {replace_all(pattern.substr(0, pattern.find_first_of("#0,.")), "'", ""),
          replace_all(pattern.substr(pattern.find_last_of("#0,.") + 1), "'", "")};
}

// A pattern's currency sign, unit and separators are taken out of the text.
Expr plain_number(Expr written, const std::string& format, const std::string& locale) {
  const Culture culture =
      locale.empty() ? Culture() : Culture::named(replace_all(locale, "_", "-"));
  const std::vector<std::string> forms = split(format, ";");
  if (forms.size() > 1) {
    const auto [before, after] = affixes_of(forms[1]);
    const std::string negative =
        cat("^\\s*", regex_quoted(before), "(.*)", regex_quoted(after), "\\s*$");
    if (affixes_of(forms[1]) != affixes_of(forms[0]))
      written = text("regexReplace", {written, text_literal(negative), text_literal("-$1")});
  }
  const auto [before, after] = affixes_of(forms[0]);
  written = replaced(replaced(written, before, ""), after, "");
  if (format.contains(',') || !locale.empty())
    written = replaced(written, culture.group_separator, "");
  return replaced(written, culture.decimal_separator, ".");
}

}  // namespace

Expr format_number(const Expr& value, const std::string& format) {
  const std::vector<std::string> forms = split(format, ";");
  const NumberPattern pattern(forms[0]);
  const bool is_real = value.type.id > TypeId::Decimal || pattern.exponent_digits > 0;
  const Type type = is_real ? double_type : Type::decimal(38, value.type.scale);
  Expr size = operation("abs", type, {operation("cast", type, {value})});
  if (pattern.percent) size = operation("*", type, {size, number(100)});

  // Of a pattern for negative numbers, only what stands around the digits counts.
  std::pair negative("-" + pattern.prefix, pattern.suffix);
  if (forms.size() > 1 && !forms[1].empty() && affixes_of(forms[1]) != affixes_of(forms[0]))
    negative = affixes_of(forms[1]);
  const auto by_sign = [&](const std::string& below_zero, const std::string& otherwise) {
    return when(test("<", {value, number(0)}), text_literal(below_zero), text_literal(otherwise));
  };
  return text("concat",
              {by_sign(negative.first, pattern.prefix),
               pattern.exponent_digits > 0 ? with_exponent(size, pattern) : laid_out(size, pattern),
               by_sign(negative.second, pattern.suffix)});
}

Expr parse_number(const Expr& written, const Type& to, const std::string& format,
                  const std::string& locale) {
  const Expr digits = plain_number(written, format, locale);
  if (!format.contains('%') || format.contains("'%'"))
    return operation(to.is_whole() ? "text to whole" : "text to real", to, {digits});

  // By moving the point, so that no digit changes.
  const Expr hundredths = text("concat", {text("trim", {digits}), text_literal("e-2")});
  return convert(operation("text to real", to.is_whole() ? double_type : to, {hundredths}), to);
}

}  // namespace weir::dataflow
