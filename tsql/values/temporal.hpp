#pragma once

#include <optional>
#include <string>

#include "core/time_parser.hpp"
#include "tsql/values/type.hpp"

// Conversions to and from the date and time types.
namespace weir::tsql {

// Rounds to what `to` can hold: datetime to 1/300 of a second. Nothing if it is out of range.
std::optional<Datum> fit_temporal(Timestamp stamp, const Type& to);

Datum to_temporal(const Datum& value, const Type& from, const Type& to, std::optional<int> style,
                  DateOrder order);
std::string temporal_to_text(const Datum& value, const Type& from, std::optional<int> given);

// The value as a client or a text shows it: a datetime's .1266667 is .127.
Timestamp shown_timestamp(const Datum& value, const Type& type);

}  // namespace weir::tsql
