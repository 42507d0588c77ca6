#include <algorithm>
#include <array>

#include "core/time_format.hpp"
#include "core/time_zone.hpp"
#include "tsql/binding/functions.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/temporal.hpp"

namespace weir::tsql {
namespace {

const Type int_type = Type::of(TypeId::Int);
const Type date_type = Type::of(TypeId::Date);

struct Part {
  std::string_view name;
  std::string_view abbreviations;
  int months = 0;    // Its length, for a part that is whole months,
  Ticks ticks = 0;   // and for one that is not.
  Ticks within = 0;  // What a part of the time of day counts up to.
};

constexpr Part parts[] = {
    {"year", "yy yyyy", 12},
    {"quarter", "qq q", 3},
    {"month", "mm m", 1},
    {"week", "wk ww", 0, 7 * ticks_per_day},
    {"iso_week", "isowk isoww"},
    {"day", "dd d", 0, ticks_per_day},
    {"dayofyear", "dy y", 0, ticks_per_day},
    {"weekday", "dw w", 0, ticks_per_day},
    {"hour", "hh", 0, ticks_per_hour, ticks_per_day},
    {"minute", "mi n", 0, ticks_per_minute, ticks_per_hour},
    {"second", "ss s", 0, ticks_per_second, ticks_per_minute},
    {"millisecond", "ms", 0, ticks_per_millisecond, ticks_per_second},
    {"microsecond", "mcs", 0, 10, ticks_per_second},
    {"nanosecond", "ns", 0, 1, ticks_per_second},
    {"tzoffset", "tz"},
};

// Takes the first argument off the call. YEAR, MONTH and DAY are their own.
const Part& take_part(FunctionCall& call) {
  std::string word = call.name;
  if (call.name.starts_with("DATE")) {
    word = as_string(*call.arguments[0].constant);
    call.arguments.erase(call.arguments.begin());
  }
  for (const Part& part : parts) {
    if (iequals(word, part.name) || is_one_of(word, part.abbreviations)) return part;
  }
  raise(155, cat("'", word, "' is not a recognized ", lower(call.name), " option."));
}

// Text is read as `for_text`, and a number as a datetime.
Type take_time(FunctionCall& call, std::size_t index, TypeId for_text) {
  if (!call.type(index).is_temporal()) {
    const Type type = Type::of(call.type(index).is_text() ? for_text : TypeId::DateTime);
    call.arguments[index] = call.binder.converted(call.arguments[index], type);
  }
  return call.type(index);
}

void check_part(const FunctionCall& call, const Part& part, const Type& type, bool needs_length) {
  const bool of_time = part.within != 0;
  const bool too_fine =
      needs_length && type.is_legacy_datetime() && of_time && part.ticks < ticks_per_millisecond;
  if ((of_time ? type.id == TypeId::Date : type.id == TypeId::Time) || too_fine ||
      (needs_length && part.months == 0 && part.ticks == 0)) {
    raise(9810, cat("The datepart ", part.name, " is not supported by date function ",
                    lower(call.name), " for data type ", type.name(), "."));
  }
}

Datum fitted(std::optional<Ticks> ticks, int offset_minutes, const Type& type) {
  auto value =
      ticks ? fit_temporal({*ticks, Timestamp::Zone::Offset, offset_minutes}, type) : std::nullopt;
  if (!value) raise(517, cat("Adding a value to a '", type.name(), "' column caused an overflow."));
  return std::move(*value);
}

// The server's time zone is UTC, as Azure SQL's is.
Typed current_time(FunctionCall& call) {
  const Type type = Type::of(call.name == "SYSDATETIMEOFFSET" ? TypeId::DateTimeOffset
                             : call.name.starts_with("SYS")   ? TypeId::DateTime2
                                                              : TypeId::DateTime);
  return call.binder.constant(type, fitted(call.binder.now, 0, type));
}

Typed current_date(FunctionCall& call) {
  return call.binder.constant(date_type, fitted(call.binder.now, 0, date_type));
}

Typed date_add(FunctionCall& call) {
  const Part& part = take_part(call);
  const Type type = take_time(call, 1, TypeId::DateTime);
  check_part(call, part, type, true);
  call.arguments[0] = call.binder.converted(call.arguments[0], int_type);
  return call.gives(
      type,
      [&part, type](Arguments a) {
        const Timestamp from = as_timestamp(a[1], type);
        std::int64_t count = as_integer(a[0]);
        if (part.ticks == 1) count = (count + (count < 0 ? -50 : 50)) / 100;
        return fitted(part.months != 0 ? add_months(from.ticks, count * part.months)
                                       : add_units(from.ticks, count, part.ticks),
                      from.offset_minutes, type);
      },
      part.name);
}

// How many of the part's boundaries lie before the moment. Weeks start on Sunday.
Int128 boundaries(const Part& part, Ticks moment) {
  if (part.months != 0) {
    const Date date = date_of(moment);
    return ((date.year * 12) + date.month - 1) / part.months;
  }
  if (part.ticks == 1) return Int128{moment} * 100;
  return (moment + (part.name == "week" ? ticks_per_day : 0)) / part.ticks;
}

Typed date_diff(FunctionCall& call) {
  const Part& part = take_part(call);
  check_part(call, part, Type::of(TypeId::DateTime2), true);
  const Type from = take_time(call, 0, TypeId::DateTimeOffset);
  const Type to = take_time(call, 1, TypeId::DateTimeOffset);
  const Type result = Type::of(call.name == "DATEDIFF" ? TypeId::Int : TypeId::BigInt);
  return call.gives(
      result,
      [&part, from, to, result](Arguments a) {
        try {
          return fit_integer(boundaries(part, as_timestamp(a[1], to).utc()) -
                                 boundaries(part, as_timestamp(a[0], from).utc()),
                             result);
        } catch (const SqlError&) {
          raise(535,
                "The datediff function resulted in an overflow. The number of dateparts separating "
                "two "
                "date/time instances is too large. Try to use datediff with a less precise "
                "datepart.");
        }
      },
      part.name);
}

// From 0, in a week that starts on `first_weekday`.
int place_in_week(Ticks moment, int first_weekday) {
  return (day_of_week(moment) + 7 - first_weekday) % 7;
}

std::int64_t part_of(const Part& part, const Timestamp& stamp, int first_weekday) {
  const Ticks moment = stamp.ticks;
  if (part.within != 0) return moment % part.within / part.ticks * (part.ticks == 1 ? 100 : 1);
  const Date date = date_of(moment);
  if (part.name == "year") return date.year;
  if (part.months != 0) return ((date.month - 1) / part.months) + 1;
  if (part.name == "day") return date.day;
  if (part.name == "dayofyear") return day_of_year(moment);
  if (part.name == "weekday") return place_in_week(moment, first_weekday) + 1;
  if (part.name == "week")
    return ((day_of_year(moment) - 1 +
             place_in_week(to_ticks({date.year}).value(), first_weekday)) /
            7) +
           1;
  if (part.name == "tzoffset") return stamp.offset_minutes;
  // An ISO week belongs to the year of its Thursday.
  const Ticks thursday = moment + ((3 - ((day_of_week(moment) + 6) % 7)) * ticks_per_day);
  return ((day_of_year(thursday) - 1) / 7) + 1;
}

Typed date_part(FunctionCall& call) {
  const Part& part = take_part(call);
  const Type type = take_time(call, 0, TypeId::DateTimeOffset);
  check_part(call, part, type, false);
  const bool named = call.name == "DATENAME";
  return call.gives(
      named ? text_type(true, 30) : int_type,
      [&part, type, named,
       first = call.binder.context.settings.first_weekday](Arguments a) -> Datum {
        const Timestamp stamp = shown_timestamp(a[0], type);
        if (!named) return part_of(part, stamp, first);
        if (is_one_of(part.name, "month weekday tzoffset")) {
          return format_timestamp(stamp, part.months != 0  ? "MMMM"
                                         : part.ticks != 0 ? "dddd"
                                                           : "zzz");
        }
        return cat(part_of(part, stamp, first));
      },
      part.name);
}

void reject_parts(const FunctionCall& call, const Part& part, std::string_view rejected) {
  if (is_one_of(part.name, rejected))
    raise(9810, cat("The datepart ", part.name, " is not supported by date function ",
                    lower(call.name), "."));
}

Typed date_trunc(FunctionCall& call) {
  const Part& given = take_part(call);
  reject_parts(call, given, "weekday nanosecond");
  // An ISO week is a week that starts on Monday.
  const bool is_iso = given.name == "iso_week";
  const Part& part = is_iso ? *std::ranges::find(parts, "week", &Part::name) : given;
  const int first = is_iso ? 1 : call.binder.context.settings.first_weekday;

  const Type type = take_time(call, 0, TypeId::DateTime2);
  check_part(call, part, type, true);
  return call.gives(
      type,
      [&part, type, first](Arguments a) {
        const Timestamp stamp = shown_timestamp(a[0], type);
        const Date date = date_of(stamp.ticks);
        const Ticks shift = part.name == "week" ? (8 - first) * ticks_per_day : 0;
        return fitted(part.months != 0
                          ? to_ticks({date.year, date.month - ((date.month - 1) % part.months)})
                          : stamp.ticks - ((stamp.ticks + shift) % part.ticks),
                      stamp.offset_minutes, type);
      },
      given.name);
}

Typed end_of_month(FunctionCall& call) {
  call.arguments[0] = call.binder.converted(call.arguments[0], date_type);
  if (call.has(1)) call.arguments[1] = call.binder.converted(call.arguments[1], int_type);
  return call.gives(date_type, [](Arguments a) {
    const Date date = date_of(as_integer(a[0]));
    const std::int64_t months = date.month - 1 + (a.size() > 1 ? as_integer(a[1]) : 0);
    return fitted(add_months(to_ticks({date.year, 1, 31}).value(), months), 0, date_type);
  });
}

Typed from_parts(FunctionCall& call) {
  Type type = Type::named(call.name.substr(0, call.name.find("FROMPARTS")), {}, 0);
  for (Typed& argument : call.arguments) argument = call.binder.converted(argument, int_type);
  if (type.has_fraction_scale()) {
    const auto& scale = call.arguments.back().constant;
    if (!scale || is_null(*scale) || as_integer(*scale) < 0 || as_integer(*scale) > 7)
      raise(10760,
            "Scale argument is not valid. Valid expressions for the scale are integer constants "
            "from 0 to 7.");
    type.scale = static_cast<int>(as_integer(*scale));
    call.arguments.pop_back();
  }
  return call.gives(type, [type](Arguments a) {
    const auto field = [&](std::size_t index) { return static_cast<int>(as_integer(a[index])); };
    const std::size_t first = type.id == TypeId::Time ? 0 : 3;
    auto ticks = first == 0 ? year_1900 : to_ticks({field(0), field(1), field(2)});
    const std::array units = {ticks_per_day, ticks_per_hour, ticks_per_minute, ticks_per_second,
                              static_cast<Ticks>(power_of_ten(7 - type.scale))};
    for (std::size_t i = 0; i < 4 && first + i < a.size() && ticks; ++i) {
      const int count = field(first + i);
      ticks = count >= 0 && count < units[i] / units[i + 1]
                  ? std::optional(*ticks + (count * units[i + 1]))
                  : std::nullopt;
    }
    const std::int64_t offset = a.size() > 7 ? (as_integer(a[7]) * 60) + field(8) : 0;
    const auto value =
        ticks && std::abs(offset) <= 840
            ? fit_temporal({*ticks, Timestamp::Zone::Offset, static_cast<int>(offset)}, type)
            : std::nullopt;
    if (!value) {
      raise(289, cat("Cannot construct data type ", type.name(),
                     ", some of the arguments have values which are not valid."));
    }
    return *value;
  });
}

Typed at_time_zone(FunctionCall& call) {
  const Type from = call.type(0);
  if (!from.between(TypeId::SmallDateTime, TypeId::DateTimeOffset)) call.reject(0);
  const Type result{TypeId::DateTimeOffset, 0, from.scale};
  return call.takes("_t").gives(result, [from, result](Arguments a) {
    std::optional<TimeZone> zone;
    try {
      zone.emplace(as_string(a[1]));
    } catch (const Error& unknown) {
      raise(9820,
            cat("The time zone parameter '", as_string(a[1]),
                "' provided to AT TIME ZONE clause is invalid."),
            unknown.hint);
    }
    Ticks utc = as_timestamp(a[0], from).utc();
    if (from.id != TypeId::DateTimeOffset) {
      // A time that the clocks skip or repeat is read with the offset from before the change.
      const Ticks before = zone->offset_at(utc - ticks_per_day);
      utc = zone->offset_at(utc - before) == before ? utc - before
                                                    : zone->to_utc(utc).value_or(utc - before);
    }
    const Ticks offset = zone->offset_at(utc);
    return fitted(utc + offset, static_cast<int>(offset / ticks_per_minute), result);
  });
}

Typed with_offset(FunctionCall& call) {
  const Type from = take_time(call, 0, TypeId::DateTimeOffset);
  const Type result{TypeId::DateTimeOffset, 0, from.scale};
  if (!call.type(1).is_text()) call.takes("_i");
  return call.gives(
      result, [from, result, keeps_instant = call.name == "SWITCHOFFSET"](Arguments a) {
        const auto* text = std::get_if<std::string>(&a[1]);
        const std::int64_t minutes =
            text ? as_timestamp(convert("00:00 " + *text, text_type(true), result), result)
                       .offset_minutes
                 : as_integer(a[1]);
        if (minutes < -840 || minutes > 840)
          raise(9812, "The timezone provided to builtin function is invalid.");
        const Timestamp stamp = as_timestamp(a[0], from);
        return fitted(keeps_instant ? stamp.utc() + (minutes * ticks_per_minute) : stamp.ticks,
                      static_cast<int>(minutes), result);
      });
}

Typed date_bucket(FunctionCall& call) {
  const Part& part = take_part(call);
  reject_parts(call, part, "dayofyear weekday microsecond nanosecond");
  const Type type = take_time(call, 1, TypeId::DateTime2);
  check_part(call, part, type, true);
  if (call.has(2)) call.arguments[2] = call.binder.converted(call.arguments[2], type);
  return call.takes("i").gives(
      type,
      [&part, type](Arguments a) {
        const std::int64_t width = as_integer(a[0]);
        if (width <= 0)
          raise(9834,
                "Invalid bucket width value passed to date_bucket function. Only positive values "
                "are allowed.");
        const Timestamp stamp = as_timestamp(a[1], type);
        const Ticks origin = a.size() > 2 ? as_timestamp(a[2], type).utc() : year_1900;
        const auto start_of = [&](std::int64_t bucket) {
          return part.months != 0 ? add_months(origin, bucket * width * part.months)
                                  : add_units(origin, bucket * width, part.ticks);
        };
        auto bucket = static_cast<std::int64_t>(
                          (boundaries(part, stamp.utc()) - boundaries(part, origin)) / width) +
                      1;
        while (bucket > 0 && !start_of(bucket)) --bucket;
        while (start_of(bucket) > stamp.utc()) --bucket;
        return fitted(start_of(bucket).transform(
                          [&](Ticks utc) { return utc + (stamp.ticks - stamp.utc()); }),
                      stamp.offset_minutes, type);
      },
      part.name);
}

Typed is_date(FunctionCall& call) {
  const Typed read =
      call.binder.cast(call.takes("t").arguments[0], Type::of(TypeId::DateTime), {}, true);
  return {cat("(", read.sql, " NOTNULL AND trim(", call.arguments[0].sql, ") <> '')"), int_type};
}

constexpr Builtin table[] = {
    {"AT_TIME_ZONE", 2, 2, at_time_zone},
    {"CURRENT_DATE", 0, 0, current_date},
    {"DATEADD", 3, 3, date_add},
    {"DATEDIFF DATEDIFF_BIG", 3, 3, date_diff},
    {"DATEFROMPARTS", 3, 3, from_parts},
    {"DATEPART DATENAME", 2, 2, date_part},
    {"DATETIMEFROMPARTS", 7, 7, from_parts},
    {"DATETIME2FROMPARTS", 8, 8, from_parts},
    {"DATETIMEOFFSETFROMPARTS", 10, 10, from_parts},
    {"SMALLDATETIMEFROMPARTS TIMEFROMPARTS", 5, 5, from_parts},
    {"DATE_BUCKET", 3, 4, date_bucket},
    {"DATETRUNC", 2, 2, date_trunc},
    {"EOMONTH", 1, 2, end_of_month},

    {"GETDATE GETUTCDATE CURRENT_TIMESTAMP SYSDATETIME SYSUTCDATETIME SYSDATETIMEOFFSET", 0, 0,
     current_time},
    {"ISDATE", 1, 1, is_date},
    {"SWITCHOFFSET TODATETIMEOFFSET", 2, 2, with_offset},
    {"YEAR MONTH DAY", 1, 1, date_part},
};

}  // namespace

std::span<const Builtin> date_builtins() { return table; }

}  // namespace weir::tsql
