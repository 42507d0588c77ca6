#include "connectors/servers/text_cells.hpp"

#include <cstdlib>
#include <utility>

#include "connectors/rows/cells.hpp"
#include "core/encoding.hpp"
#include "core/text.hpp"
#include "core/time_parser.hpp"

namespace weir::connectors {
namespace {

// 2030-01-31 02:00:00.5, and perhaps +01, +01:00 or +00:53:28, with or without a space.
std::optional<Timestamp> read_moment(std::string_view text, bool has_zone) {
  const std::size_t sign = text.size() > 10 ? text.find_first_of("+-", 10) : text.npos;
  if (text.size() < 10 || text[4] != '-' || text.ends_with("BC")) return std::nullopt;
  auto moment = parse_timestamp(trim(text.substr(0, sign)));
  if (!moment || !has_zone) return moment;
  Ticks offset = 0;
  Ticks unit = ticks_per_hour;
  for (const std::string& part : split(sign == text.npos ? "0" : text.substr(sign + 1), ":"))
    offset += parse_integer(part).value_or(0) * std::exchange(unit, unit / 60);
  if (sign != text.npos && text[sign] == '-') offset = -offset;
  return Timestamp{moment->ticks - (offset % ticks_per_minute), Timestamp::Zone::Offset,
                   static_cast<int>(offset / ticks_per_minute)};
}

}  // namespace

void TextCells::refuse(std::string_view text) const {
  const std::string sample = sample_of(text);
  throw Error("TypeConversionFailure",
              cat("The column '", column_.name, "' has the value ", sample, ", which ADF's ",
                  kind_name(column_.kind), " cannot hold."),
              "cast it to text in the query")
      .quoting(sample);
}

Decimal TextCells::decimal(std::string_view text) {
  const auto number = Decimal::parse(text, column_.scale);
  if (!number || !number->fits(column_.precision)) refuse(text);
  const std::size_t point = text.find('.');
  if (!has_warned_ && point != text.npos &&
      text.find_first_not_of('0', point + 1 + static_cast<std::size_t>(column_.scale)) !=
          text.npos) {
    const std::string sample = sample_of(text);
    reporter_.lose(
        Loss::DigitsCut,
        {cat("The column '", column_.name, "' has the value ", sample, ", and is read with only ",
             column_.scale, " digits after the point."),
         "in the query, round it, or cast it to text or to a numeric with a scale", sample});
    has_warned_ = true;
  }
  return *number;
}

Cell TextCells::operator()(std::string_view text) {
  const auto required = [&](const auto& value) {
    if (!value) refuse(text);
    return *value;
  };
  if (is_integer(column_.kind)) return required(parse_integer(text));
  switch (column_.kind) {
    case Kind::Boolean: return text == "t" || text == "1";
    case Kind::Single: return double{std::strtof(std::string(text).c_str(), nullptr)};
    case Kind::Double: return std::strtod(std::string(text).c_str(), nullptr);
    case Kind::Decimal: return decimal(text);
    case Kind::DateTime: return required(read_moment(text, false));
    case Kind::DateTimeOffset: return required(read_moment(text, true));
    case Kind::TimeSpan: return text == "24:00:00" ? ticks_per_day : required(parse_timespan(text));
    case Kind::Guid: return std::string_view(scratch_ = required(parse_guid(text)));
    case Kind::Bytes:
      return std::string_view(
          scratch_ = required(from_hex(text.substr(std::min<std::size_t>(2, text.size())))));
    default: return text;
  }
}

bool RowAssembler::reject(const Error& fault) {
  std::vector<std::string> values;
  for (std::size_t i = 0; i < cells_.size(); ++i)
    values.push_back(enclose(cell_text(cells_[i], schema_[i].kind), '"', '"'));
  sink_.reject(fault, join(values, ","));
  return true;
}

}  // namespace weir::connectors
