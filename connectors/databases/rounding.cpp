#include "connectors/databases/rounding.hpp"

#include <algorithm>
#include <array>

#include "connectors/rows/cells.hpp"
#include "connectors/rows/converter.hpp"
#include "core/text.hpp"

namespace weir::connectors {
namespace {

// The ticks that a column's times are a multiple of.
Ticks resolution_of(const Column& column) {
  if (iequals(column.sql_type, "date")) return ticks_per_day;
  if (iequals(column.sql_type, "smalldatetime")) return ticks_per_minute;
  return static_cast<Ticks>(power_of_ten(7 - std::clamp(column.scale, 0, 7)));
}

// SQL Server's datetime counts in 300ths of a second. They read as .003, or in full as .0033333.
bool fits_datetime(Ticks ticks) {
  const Ticks within_ten_ms = ticks % (10 * ticks_per_millisecond);
  return std::ranges::contains(std::array<Ticks, 5>{0, 30'000, 33'333, 66'667, 70'000},
                               within_ten_ms);
}

// What .NET, SQL Server and Parquet put before a time of day that has no date.
bool is_no_date(Ticks moment) {
  const Ticks day = moment - (moment % ticks_per_day);
  return day == 0 || day == unix_epoch || day == to_ticks({1900, 1, 1});
}

bool keeps_time(const Cell& cell, const Column& column, Ticks resolution) {
  const auto* moment = std::get_if<Timestamp>(&cell);
  const auto* span = std::get_if<std::int64_t>(&cell);
  if (moment && column.kind == Kind::TimeSpan &&
      (!is_no_date(moment->ticks) || moment->offset_minutes != 0))
    return false;
  const Ticks ticks = moment ? moment->ticks : span ? *span : 0;
  return column.sql_type == "datetime" ? fits_datetime(ticks) : ticks % resolution == 0;
}

}  // namespace

void RoundingWatch::watch(std::size_t place, const Column& target) {
  if (target.kind == Kind::Decimal) {
    watch(place, target, Loss::DigitsCut, [scale = target.scale](const Cell& cell, Kind) {
      const auto* number = std::get_if<Decimal>(&cell);
      return !number || number->scale <= scale || number->rescaled(scale) == *number;
    });
  } else if (is_temporal(target.kind)) {
    watch(place, target, Loss::TimeCut,
          [target, resolution = resolution_of(target)](const Cell& cell, Kind kind) {
            return !is_temporal(kind) || keeps_time(cell, target, resolution);
          });
  }
}

void RoundingWatch::watch(std::size_t place, const Column& target, Loss loss, Keeps keeps) {
  watched_.push_back({place, target, loss, std::move(keeps)});
}

void RoundingWatch::check(const Batch& batch, std::int64_t row) {
  for (auto column = watched_.begin(); column != watched_.end();) {
    const Batch::Values& values = batch.columns[column->place];
    const Cell cell = values[row];
    if (is_null(cell) || column->keeps(cell, values.kind)) {
      ++column;
      continue;
    }
    const std::string sample = sample_of(cell_text(cell, values.kind));
    reporter_.lose(column->loss, {cat("The column '", column->target.name, "' is of type ",
                                      column->target.sql_type,
                                      ", which cannot hold all of the value ", sample, "."),
                                  std::string(truncation_hint), sample});
    column = watched_.erase(column);  // It is allowed, and one warning will do.
  }
}

}  // namespace weir::connectors
