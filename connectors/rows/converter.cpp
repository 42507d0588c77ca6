#include "connectors/rows/converter.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

#include "connectors/rows/cells.hpp"
#include "connectors/rows/spelling.hpp"
#include "core/encoding.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/terms.hpp"
#include "core/text.hpp"
#include "core/time_format.hpp"

namespace weir::connectors {
namespace {

constexpr bool is_numeric(Kind kind) { return kind <= Kind::Decimal; }

std::string culture_hint() {
  return cat("if the comma is a decimal separator, set culture (de-DE, say) in ",
             term::conversions);
}

// Whether all that follows so many fraction digits is zeros.
bool ends_in_zeros(std::string_view number, int scale) {
  const std::size_t point = number.find('.');
  return point != number.npos && number.find_first_of("eE") == number.npos &&
         number.find_first_not_of('0', point + 1 + static_cast<std::size_t>(scale)) == number.npos;
}

// Binary fractions make 1.1 * 3 come out as 3.3000000000000003. Such a number, if it does not fit
// the scale, is taken for the much shorter one that its first 15 digits spell.
std::optional<Decimal> without_noise(double number, const std::optional<Decimal>& exact,
                                     int scale) {
  if (!exact || exact->scale <= scale || exact->digits() <= 15) return std::nullopt;
  const auto meant = Decimal::parse(std::format("{:.15g}", number));
  return meant && meant->digits() <= 12 && meant->scale <= scale ? meant : std::nullopt;
}

// Most numbers are just digits, with a sign or a point. This gives one in units of that scale, if
// it has no more digits than there is room for on each side of the point.
std::optional<std::int64_t> plain_units(std::string_view text, int precision, int scale) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.empty() || text.size() > 18 || text.front() == '.' || text.back() == '.')
    return std::nullopt;

  std::int64_t units = 0;
  int places = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (const auto digit = static_cast<unsigned char>(text[at] - '0'); digit < 10) {
      units = (units * 10) + digit;
    } else if (text[at] == '.' && places == 0) {
      places = static_cast<int>(text.size() - at - 1);
    } else {
      return std::nullopt;
    }
  }

  const int whole_digits = static_cast<int>(text.size()) - (places > 0 ? places + 1 : 0);
  if (places > scale || whole_digits > precision - scale) return std::nullopt;
  for (; places < scale; ++places) units *= 10;
  return is_negative ? -units : units;
}

// Most times are 2030-01-31, or that and 23:59:59.
std::optional<Ticks> plain_time(std::string_view text) {
  constexpr std::string_view form = "0000-00-00 00:00:00";
  if (text.size() != 10 && text.size() != form.size()) return std::nullopt;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool fits = form[at] == '0' ? is_digit(text[at]) : text[at] == form[at];
    if (!fits && (form[at] != ' ' || text[at] != 'T')) return std::nullopt;
  }

  const auto pair = [&](std::size_t at) {
    return at < text.size() ? ((text[at] - '0') * 10) + text[at + 1] - '0' : 0;
  };
  const auto day = to_ticks(Date{(pair(0) * 100) + pair(2), pair(5), pair(8)});
  if (!day || pair(11) > 23 || pair(14) > 59 || pair(17) > 59) return std::nullopt;
  return *day + (pair(11) * ticks_per_hour) + (pair(14) * ticks_per_minute) +
         (pair(17) * ticks_per_second);
}

// A tick is the seventh digit of a second.
bool is_finer_than_ticks(std::string_view time) {
  const std::size_t point = time.rfind('.');
  if (point == time.npos) return false;
  const std::string_view rest = time.substr(point + 1);
  const std::string_view fraction = rest.substr(0, rest.find_first_not_of("0123456789"));
  return fraction.find_first_not_of('0', 7) != fraction.npos;
}

}  // namespace

std::string truncation_hint() {
  return cat(
      "use a type that holds it, or ask for the change: with a cast or, in a Copy, by setting ",
      term::truncation, " to true in ", term::conversions);
}

bool converts(Kind from, Kind to) {
  const auto dated = [](Kind kind) {
    return kind == Kind::DateTime || kind == Kind::DateTimeOffset;
  };
  return from == to || is_textual(from) || is_textual(to) || (is_numeric(from) && is_numeric(to)) ||
         (dated(from) && dated(to));
}

bool same_type(const Column& a, const Column& b) {
  return a.kind == b.kind &&
         (a.kind != Kind::Decimal || (a.precision == b.precision && a.scale == b.scale));
}

Converter::Converter(Column from, Column to, Conventions conventions, Reporter reporter)
    : from_(std::move(from)),
      to_(std::move(to)),
      conventions_(std::move(conventions)),
      reporter_(std::move(reporter)) {
  if (!converts(from_.kind, to_.kind)) {
    throw Error("TypeConversionFailure",
                cat("The column '", from_.name, "' is of type ", kind_name(from_.kind),
                    ", which does not convert to ", kind_name(to_.kind), "."));
  }
}

void Converter::fail(std::string hint) const {
  const std::string sample = sample_of(cell_text(current_, from_.kind));
  throw Error("TypeConversionFailure",
              cat("The value ", sample, " of '", from_.name, "' cannot be converted from ",
                  kind_name(from_.kind), " to ", to_.type_text(), "."),
              std::move(hint))
      .quoting(sample);
}

void Converter::lose(Loss loss) {
  if (conventions_.forbids_truncation)
    fail(cat("part of it would be lost, and ", term::truncation, " is false"));
  if (reported_.has(loss)) return;
  const std::string sample = sample_of(cell_text(current_, from_.kind));
  const char* lack =
      loss == Loss::OffsetDropped ? " has no place for the offset of " : " cannot hold all of ";
  reporter_.lose(loss, {cat("The type ", to_.type_text(), lack, "the value ", sample, " of '",
                            from_.name, "'."),
                        truncation_hint(), sample});
  reported_.add(loss);
}

Cell Converter::operator()(const Cell& cell) {
  if (is_null(cell) || same_type(from_, to_)) return cell;
  current_ = cell;
  if (to_.kind == Kind::Json)
    return std::string_view(scratch_ = to_json(cell_json(cell, from_.kind)));
  if (to_.kind == Kind::String) return to_text(cell);
  if (from_.kind == Kind::String) return from_text(std::get<std::string_view>(cell));
  if (from_.kind == Kind::Json) {
    // JSON's own numbers are written in no culture.
    const Value value = cell_json(cell, from_.kind);
    const auto exact = value.is_number() && is_numeric(to_.kind)
                           ? Decimal::parse(weir::to_text(value))
                           : std::nullopt;
    return exact ? exact_number(*exact) : from_text(weir::to_text(value));
  }
  if (is_numeric(from_.kind)) return to_number(cell, from_.kind);
  const auto& stamp = std::get<Timestamp>(cell);
  if (to_.kind == Kind::DateTimeOffset) return stamp;
  if (stamp.offset_minutes != 0) lose(Loss::OffsetDropped);
  return Timestamp{stamp.ticks};
}

Cell Converter::to_text(const Cell& cell) {
  const Kind kind = from_.kind;
  if (kind == Kind::Boolean && conventions_.boolean_as_number)
    return std::string_view(std::get<bool>(cell) ? "1" : "0");
  if (is_temporal(kind) && !conventions_.format.empty()) {
    const Timestamp stamp = kind == Kind::TimeSpan ? Timestamp{std::get<std::int64_t>(cell)}
                                                   : std::get<Timestamp>(cell);
    // A TimeSpan's hh counts to 23.
    scratch_ =
        format_timestamp(stamp, kind == Kind::TimeSpan ? replace_all(conventions_.format, "h", "H")
                                                       : conventions_.format);
  } else {
    scratch_ = cell_text(cell, kind);
    if (is_numeric(kind))
      scratch_ = replace_all(scratch_, ".", conventions_.culture.decimal_separator);
  }
  return std::string_view(scratch_);
}

std::int64_t Converter::add_plain(const Batch::Values& column, std::int64_t first,
                                  std::int64_t rows, ColumnBuilder& into) const {
  if (from_.kind != Kind::String) return first;

  const auto add_while = [&](const auto& read) {
    const auto [bytes, offsets] = column.texts();
    std::array<std::int64_t, 512> numbers;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::size_t count = 0;
    for (; first < rows && count < numbers.size(); ++first) {
      const auto number =
          read(std::string_view(bytes + offsets[first], bytes + offsets[first + 1]));
      if (!number) break;
      numbers[count++] = *number;
    }
    into.add_numbers({numbers.data(), count});
    return first;
  };

  if (to_.kind == Kind::DateTime && conventions_.format.empty()) return add_while(plain_time);

  const bool has_point = conventions_.culture.decimal_separator == ".";
  const auto units = [](int precision, int scale) {
    return [=](std::string_view text) { return plain_units(text, std::min(precision, 18), scale); };
  };
  if (to_.kind == Kind::Decimal && has_point && !conventions_.keeps_scale)
    return add_while(units(to_.precision, to_.scale));
  if (to_.kind == Kind::Int64) return add_while(units(18, 0));
  if (to_.kind == Kind::Int32) return add_while(units(9, 0));
  return to_.kind == Kind::Int16 ? add_while(units(4, 0)) : first;
}

Cell Converter::from_text(std::string_view text) {
  text = trim(text);
  if (is_temporal(to_.kind)) return time_from_text(text);
  if (is_numeric(to_.kind)) return number_from_text(text);
  const auto parsed = to_.kind == Kind::Guid ? parse_guid(text) : from_base64(text);
  if (!parsed) fail();
  return std::string_view(scratch_ = *parsed);
}

Cell Converter::time_from_text(std::string_view text) {
  const std::string& format = conventions_.format;
  const bool span = to_.kind == Kind::TimeSpan;
  if (format.empty() && is_finer_than_ticks(text)) lose(Loss::TimeCut);
  std::optional<Timestamp> stamp;
  if (!format.empty()) {
    stamp =
        parse_exact(text, span && !format.contains('t') ? replace_all(format, "h", "H") : format);
    if (!stamp)
      fail(
          cat("it does not have the form ", format, "; correct the format or ", term::time_format));
  } else if (span) {
    if (const auto length = parse_timespan(text)) return *length;
    const auto fields = parse_time_fields(text);
    if (!fields || fields->date) fail(cat("set ", term::span_format, " in ", term::conversions));
    if (fields->offset_minutes != 0) lose(Loss::OffsetDropped);
    return fields->time.value_or(0);
  } else {
    stamp = parse_timestamp(text, conventions_.culture.date_order);
    if (!stamp) {
      const bool has_day_first = parse_timestamp(text, DateOrder::DayMonthYear).has_value();
      fail(has_day_first ? cat("its day comes first: set ", term::time_format,
                               " (dd/MM/yyyy, say) or culture in ", term::conversions)
                         : cat("set ", term::time_format, " in ", term::conversions));
    }
  }
  if (span) return stamp->ticks % ticks_per_day;
  if (to_.kind == Kind::DateTimeOffset) return *stamp;
  if (stamp->offset_minutes != 0) lose(Loss::OffsetDropped);
  return Timestamp{stamp->utc()};
}

// .NET drops a group separator wherever it stands, and so reads 1,5 as 15. Here groups are of
// three.
std::string Converter::without_groups(std::string_view text) {
  const Culture& culture = conventions_.culture;
  std::vector<std::string> halves = split(text, culture.decimal_separator);
  const bool spaced = !culture.group_separator.empty() && !is_ascii(culture.group_separator[0]);
  const std::string& group = culture.group_separator;
  const std::vector<std::string> groups =
      split(spaced ? replace_all(replace_all(halves[0], " ", group), "\xC2\xA0", group) : halves[0],
            group);
  const bool in_threes = std::all_of(groups.begin() + 1, groups.end(),
                                     [](const std::string& digits) { return digits.size() == 3; });
  const bool foreign_point = culture.decimal_separator != "." && join(groups, "").contains('.');
  if (!in_threes || foreign_point ||
      (groups.size() > 1 && parse_integer(groups[0]).value_or(0) == 0)) {
    fail(culture.name.empty()
             ? culture_hint()
             : cat("it is not written as the culture ", culture.name, " writes numbers"));
  }
  halves[0] = join(groups, "");
  return join(halves, ".");
}

// A workbook's numbers come with a decimal point, whatever the culture of its text.
bool Converter::is_own_number(std::string_view text) {
  if (!from_.has_own_numbers || conventions_.culture.decimal_separator == "." ||
      !parse_double(text))
    return false;
  Spelling spelling(Spelling::Subject::Numbers);
  spelling.observe(text);
  if (!spelling.has_read_point()) return true;

  if (!reported_.has(Loss::AmbiguousNumber)) {
    const std::string sample = sample_of(text);
    reporter_.lose(Loss::AmbiguousNumber,
                   {cat("The value ", sample, " of '", from_.name,
                        "' may be a cell's own number, or text with a point between thousands."),
                    "store the column as numbers in the workbook, and state no culture", sample});
    reported_.add(Loss::AmbiguousNumber);
  }
  return false;
}

Cell Converter::number_from_text(std::string_view text) {
  if (const auto flag = parse_boolean(text)) return exact_number({*flag ? 1 : 0});
  if (const auto whole = parse_integer(text)) return exact_number({*whole});
  if (is_float(to_.kind) && is_one_of(text, "NaN Infinity -Infinity"))
    return std::stod(std::string(text));
  const std::string plain = is_own_number(text) ? std::string(text) : without_groups(text);
  const auto nearest = parse_double(plain);
  if (!nearest) fail(text.contains(',') && conventions_.culture.name.empty() ? culture_hint() : "");
  if (is_float(to_.kind)) return approximate(*nearest, plain);
  auto exact = Decimal::parse(plain);
  if (!exact && to_.kind == Kind::Decimal && (exact = Decimal::parse(plain, to_.scale)) &&
      !ends_in_zeros(plain, to_.scale))
    lose(Loss::DigitsCut);
  if (!exact || (to_.kind != Kind::Decimal && exact->rescaled(0) != *exact)) fail();
  return exact_number(*exact);
}

Cell Converter::exact_number(const Decimal& number) {
  if (to_.kind == Kind::Boolean) {
    if (number.units != 0 && number != Decimal{1}) lose(Loss::DigitsCut);
    return number.units != 0;
  }
  if (is_float(to_.kind)) {
    const bool is_surely_held = to_.kind == Kind::Double && number.fits(15);
    return is_surely_held ? Cell(number.to_double())
                          : approximate(number.to_double(), number.text());
  }

  const auto fitted = to_.kind == Kind::Decimal ? number.rescaled(to_.scale)
                                                : number.rescaled(0, Rounding::TowardZero);
  if (to_.kind == Kind::Decimal && conventions_.keeps_scale) return number;
  if (!fitted) fail();
  if (to_.kind == Kind::Decimal && !fitted->fits(to_.precision)) fail();
  if (number.scale > fitted->scale && *fitted != number) lose(Loss::DigitsCut);
  if (to_.kind == Kind::Decimal) return *fitted;

  const Int128 limit = Int128{1} << (to_.kind == Kind::Int16   ? 15U
                                     : to_.kind == Kind::Int32 ? 31U
                                                               : 63U);
  if (fitted->units < -limit || fitted->units >= limit) fail();
  return static_cast<std::int64_t>(fitted->units);
}

// `number` is the double that is nearest to `digits`.
Cell Converter::approximate(double number, std::string_view digits) {
  if (to_.kind == Kind::Single) {
    if (std::abs(number) > shortest(std::numeric_limits<float>::max(), Kind::Single)) fail();
    number = static_cast<float>(number);
  }
  if (!holds_digits(number, to_.kind, digits)) lose(Loss::DigitsCut);
  return number;
}

Cell Converter::to_number(const Cell& cell, Kind kind) {
  if (kind == Kind::Boolean) return exact_number({std::get<bool>(cell) ? 1 : 0});
  if (kind == Kind::Decimal) return exact_number(std::get<Decimal>(cell));
  if (is_integer(kind)) return exact_number({std::get<std::int64_t>(cell)});
  const double number = shortest(std::get<double>(cell), kind);
  if (to_.kind == Kind::Double) return number;
  if (to_.kind == Kind::Single) {
    const bool is_single_already = !std::isfinite(number) || static_cast<float>(number) == number;
    return is_single_already ? Cell(number) : approximate(number, format_double(number));
  }
  auto exact = Decimal::parse(format_double(number));
  if (const auto meant = without_noise(number, exact, to_.kind == Kind::Decimal ? to_.scale : 0))
    return exact_number(*meant);
  if (!exact && (exact = Decimal::from_double(number, to_.kind == Kind::Decimal ? to_.scale : 0)))
    lose(Loss::DigitsCut);
  if (!exact) fail();
  return exact_number(*exact);
}

}  // namespace weir::connectors
