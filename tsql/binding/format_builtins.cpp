#include <algorithm>

#include <unicode/udat.h>
#include <array>
#include "core/number_format.hpp"
#include "core/time_format.hpp"
#include "core/unicode.hpp"
#include "tsql/binding/functions.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/message_format.hpp"
#include "tsql/values/temporal.hpp"

// Values as text in a given form, and back.
namespace weir::tsql {
namespace {

Culture culture_of(Arguments a, std::size_t index) {
  if (index >= a.size()) return Culture::named("en-US");
  try {
    return Culture::named(as_string(a[index]));
  } catch (const Error&) {
    raise(9818, cat("The culture parameter '", as_string(a[index]),
                    "' provided in the function call is not supported."));
  }
}

std::string local_name(const Culture& culture, UDateFormatSymbolType kind, int index) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUDateFormatPointer dates(udat_open(UDAT_NONE, UDAT_FULL,
                                                     replace_all(culture.name, "-", "_").c_str(),
                                                     u"UTC", -1, nullptr, 0, &status));
  std::array<UChar, 64> name{};
  const std::int32_t size =
      udat_getSymbols(dates.getAlias(), kind, index, name.data(), 64, &status);
  return to_utf8({name.data(), U_SUCCESS(status) ? static_cast<std::size_t>(size) : 0});
}

// Puts the culture's full names of the month and the weekday into a format, as quoted text.
std::string with_local_names(const std::string& format, const Culture& culture, Ticks moment) {
  // Beside the day's number, some languages decline the month.
  const bool has_day = replace_all(format, "dddd", "").contains('d');
  std::string out;
  char quote = 0;
  for (std::string_view rest = format; !rest.empty();) {
    const std::size_t width = rest[0] == '\\' ? 2 : rest.find_first_not_of(rest[0]);
    const bool is_quote = rest[0] == '\'' || rest[0] == '"';
    const std::string_view run = rest.substr(0, is_quote ? 1 : width);
    rest.remove_prefix(run.size());
    if (is_quote && (quote == 0 || quote == run[0])) quote = quote == 0 ? run[0] : '\0';

    if (quote == 0 && run.starts_with("MMMM")) {
      out += cat("\"",
                 local_name(culture, has_day ? UDAT_MONTHS : UDAT_STANDALONE_MONTHS,
                            date_of(moment).month - 1),
                 "\"");
    } else if (quote == 0 && run.starts_with("dddd")) {
      out += cat("\"", local_name(culture, UDAT_WEEKDAYS, day_of_week(moment) + 1), "\"");
    } else {
      out += run;
    }
  }
  return out;
}

// weir knows any culture's separators in numbers, but only American abbreviations and layouts.
void check_culture(const Culture& culture, const Type& type, const std::string& format) {
  const auto has = [&](std::string_view part) { return format.contains(part); };
  const bool british = iequals(culture.name, "en-GB");
  const bool local = type.is_number() ? format.size() < 4 && is_one_of(format.substr(0, 1), "c p")
                                      : format.size() < 2 || has("t") ||
                                            (!british && (has("MMM") || has("ddd") || has("/")));
  if (local && !iequals(culture.name, "en-US"))
    refuse(cat("the format '", format, "' in the culture ", culture.name));
}

// Unlike a date's, the format of a time must escape or quote all that is not a field.
Datum format_time(const Timestamp& stamp, const std::string& format) {
  if (format.size() == 1) refuse("FORMAT of a time with a standard format");
  std::string pattern;
  bool quoted = false;
  for (std::size_t i = 0; i < format.size(); ++i) {
    const char c = format[i];
    quoted = quoted != (c == '\'');
    if (!quoted && !std::string_view("hmsfF'\\%").contains(c)) return {};
    pattern += !quoted && c == 'h' ? 'H' : c;
    if (c == '\\' && ++i < format.size()) pattern += format[i];
  }
  return format_timestamp(stamp, pattern);
}

Typed format(FunctionCall& call) {
  const Type type = call.type(0);
  if ((!type.is_temporal() && !type.is_number()) || type.id == TypeId::Bit) call.reject(0);
  return call.takes("_tt").gives(text_type(true, 4000), [type](Arguments a) -> Datum {
    std::string pattern = as_string(a[1]);
    const Culture culture = a.size() > 2 ? culture_of(a, 2) : Culture{"en-US"};
    check_culture(culture, type, replace_all(replace_all(pattern, "MMMM", "MM"), "dddd", "dd"));
    if (type.between(TypeId::Date, TypeId::DateTimeOffset) && !istarts_with(culture.name, "en"))
      pattern = with_local_names(pattern, culture, shown_timestamp(a[0], type).ticks);

    if (type.is_number()) {
      const auto number =
          type.is_float() ? Decimal::parse(format_double(as_double(a[0]))) : as_decimal(a[0], type);
      const auto text = number ? format_number(*number, pattern, culture) : std::nullopt;
      if (!text) refuse(cat("FORMAT of ", display(a[0], type), " as '", pattern, "'"));
      return *text;
    }
    if (type.id == TypeId::Time) return format_time(shown_timestamp(a[0], type), pattern);
    try {
      return format_timestamp(shown_timestamp(a[0], type), pattern);
    } catch (const Error&) {
      return {};
    }
  });
}

Typed parse(FunctionCall& call) {
  const Type type = call.type(1);
  if (!type.is_number() && !type.is_temporal()) call.reject(1);
  call.arguments.erase(call.arguments.begin() + 1);
  return call.takes("tt").gives(type, [type, or_null = call.name != "PARSE"](Arguments a) -> Datum {
    const Culture culture = culture_of(a, 1);
    std::string text(trim(as_string(a[0])));
    if (type.is_number())
      text = replace_all(replace_all(text, culture.group_separator, ""), culture.decimal_separator,
                         ".");
    try {
      if (text.empty()) raise(9819, "");
      if (type.is_number()) return convert(text, text_type(true), type);
      const Type widest = Type::of(TypeId::DateTimeOffset);
      const DateOrder order = culture.date_order == DateOrder::DayMonthYear
                                  ? culture.date_order
                                  : DateOrder::MonthDayYear;
      return convert(convert(text, text_type(true), widest, {}, order), widest, type, 1);
    } catch (const SqlError&) {
      // A server could read a month's name here, or a weekday, that weir cannot.
      if (type.is_temporal() && !culture.name.starts_with("en") &&
          std::ranges::any_of(text, is_letter))
        refuse("PARSE of a date in words, in the culture " + culture.name);
      if (or_null) return {};
      raise(9819, cat("Error converting string value '", as_string(a[0]), "' into data type ",
                      type.name(), " using culture '", a.size() > 1 ? culture.name : "", "'."));
    }
  });
}

Typed str(FunctionCall& call) {
  return call.takes("fii").gives(text_type(false, 8000), [](Arguments a) -> Datum {
    const std::int64_t length = a.size() > 1 ? as_integer(a[1]) : 10;
    std::int64_t places = std::min<std::int64_t>(a.size() > 2 ? as_integer(a[2]) : 0, 16);
    if (length < 1 || length > 8000 || places < 0) return {};
    const auto width = static_cast<std::size_t>(length);
    for (; places >= 0; --places) {
      const auto number = Decimal::from_double(as_double(a[0]), static_cast<int>(places));
      const std::string text = number ? number->text() : "";
      if (number && text.size() <= width) return std::string(width - text.size(), ' ') + text;
    }
    return std::string(width, '*');
  });
}

Typed format_message_builtin(FunctionCall& call) {
  if (call.type(0).is_number()) refuse("FORMATMESSAGE with a message number");
  return call.binder.apply(
      call.name, text_type(true, 2048), call.takes("t").arguments,
      [arguments = call.arguments](Arguments a) -> Datum {
        if (is_null(a[0])) return {};
        std::vector<TypedDatum> values;
        for (std::size_t i = 1; i < a.size(); ++i) values.push_back({arguments[i].type, a[i]});
        return format_message(as_string(a[0]), values);
      },
      Binder::Nulls::AreSeen);
}

constexpr Builtin table[] = {
    {"FORMAT", 2, 3, format},
    {"FORMATMESSAGE", 1, 21, format_message_builtin},
    {"PARSE TRY_PARSE", 2, 3, parse},
    {"STR", 1, 3, str},
};

}  // namespace

std::span<const Builtin> format_builtins() { return table; }

}  // namespace weir::tsql
