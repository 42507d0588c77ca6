#include "connectors/databases/rounding.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace weir::connectors {
namespace {

// The ticks that a column's times are a multiple of.
Ticks resolution_of(const Column& column) {
  if (iequals(column.sql_type, "date")) return ticks_per_day;
  if (iequals(column.sql_type, "smalldatetime")) return ticks_per_minute;
  return static_cast<Ticks>(power_of_ten(7 - std::clamp(column.scale, 0, 7)));
}

bool is_rounded(const Cell& cell, const Column& column) {
  if (const auto* number = std::get_if<Decimal>(&cell); number && column.kind == Kind::Decimal)
    return number->scale > column.scale && number->rescaled(column.scale) != *number;
  if (!is_temporal(column.kind)) return false;
  const auto* time = std::get_if<Timestamp>(&cell);
  const auto* span = std::get_if<std::int64_t>(&cell);
  const Ticks ticks = time ? time->ticks : span ? *span : 0;
  // It counts in 300ths of a second, which read as .000, .003 and .007.
  if (const Ticks last = ticks / ticks_per_millisecond % 10;
      column.sql_type == "datetime" && last != 0 && last != 3 && last != 7)
    return true;
  return ticks % resolution_of(column) != 0;
}

}  // namespace

void RoundingWatch::watch(std::size_t place, const Column& target) {
  if (is_temporal(target.kind) || target.kind == Kind::Decimal)
    watched_.emplace_back(place, target);
}

void RoundingWatch::look_at(const Batch& batch, const Warn& warn) {
  std::erase_if(watched_, [&](const auto& entry) {
    const auto& [place, target] = entry;
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      if (!is_rounded(batch.columns[place][row], target)) continue;
      warn(cat(
          "The column '", target.name, "' is of type ", target.sql_type,
          iequals(target.sql_type, "date")
              ? ", so some values lost their time of day."
              : ", which cannot hold all the digits of some values. They were rounded or cut."));
      return true;
    }
    return false;
  });
}

}  // namespace weir::connectors
