#include "connectors/rows/arrow_values.hpp"

#include <arrow/array.h>
#include <arrow/scalar.h>

#include <cmath>

#include "connectors/rows/cells.hpp"
#include "core/encoding.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "core/time_format.hpp"

namespace weir::connectors {
namespace {

template <class Typed>
const Typed& as(const arrow::Array& array) {
  return static_cast<const Typed&>(array);
}

Value real(double number, Kind kind) {
  if (std::isfinite(number)) return shortest(number, kind);
  return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
}

// No format has a year outside these, and a wrapped one would look right.
Timestamp after_1970(Int128 ticks) {
  ticks += unix_epoch;
  if (ticks < 0 || ticks > max_ticks)
    throw Error("DateOutOfRange", "A date outside the years 1 to 9999 cannot be written as text.");
  return {static_cast<Ticks>(ticks)};
}

Value moment(const arrow::TimestampArray& array, std::int64_t row) {
  const auto unit = static_cast<const arrow::TimestampType&>(*array.type()).unit();
  const Int128 nanoseconds = power_of_ten(3 * (arrow::TimeUnit::NANO - unit)) * array.Value(row);
  const auto fraction =
      static_cast<std::int64_t>(((nanoseconds % 1'000'000'000) + 1'000'000'000) % 1'000'000'000);
  std::string digits = zero_padded(fraction, 9);
  while (digits.size() > 3 && digits.ends_with("000")) digits.resize(digits.size() - 3);
  return cat(format_timestamp(after_1970((nanoseconds - fraction) / 100), "yyyy-MM-ddTHH:mm:ss"),
             ".", digits, "Z");
}

template <class List>
Array items_of(const List& list, std::int64_t row, bool keeps_nulls) {
  Array items;
  for (std::int64_t i = 0; i < list.value_length(row); ++i)
    items.push_back(arrow_json(*list.values(), list.value_offset(row) + i, keeps_nulls));
  return items;
}

}  // namespace

Value arrow_json(const arrow::Array& array, std::int64_t row, bool keeps_nulls) {
  using arrow::Type;
  if (array.IsNull(row)) return {};
  Object members;
  switch (array.type_id()) {
    case Type::BOOL: return as<arrow::BooleanArray>(array).Value(row);
    case Type::INT8: return std::int64_t{as<arrow::Int8Array>(array).Value(row)};
    case Type::INT16: return as<arrow::Int16Array>(array).Value(row);
    case Type::INT32: return as<arrow::Int32Array>(array).Value(row);
    case Type::INT64: return as<arrow::Int64Array>(array).Value(row);
    case Type::FLOAT: return real(as<arrow::FloatArray>(array).Value(row), Kind::Single);
    case Type::DOUBLE: return real(as<arrow::DoubleArray>(array).Value(row), Kind::Double);
    case Type::DECIMAL128:
      return Value::exact_number(as<arrow::Decimal128Array>(array).FormatValue(row));
    case Type::STRING: return as<arrow::StringArray>(array).GetView(row);
    case Type::LARGE_STRING: return as<arrow::LargeStringArray>(array).GetView(row);
    case Type::STRING_VIEW: return as<arrow::StringViewArray>(array).GetView(row);
    case Type::BINARY: return to_base64(as<arrow::BinaryArray>(array).GetView(row));
    case Type::DATE32:
      return format_timestamp(
          after_1970(Int128{as<arrow::Date32Array>(array).Value(row)} * ticks_per_day),
          "yyyy-MM-dd");
    case Type::TIMESTAMP: return moment(as<arrow::TimestampArray>(array), row);
    case Type::LIST: return items_of(as<arrow::ListArray>(array), row, keeps_nulls);
    case Type::LARGE_LIST: return items_of(as<arrow::LargeListArray>(array), row, keeps_nulls);
    case Type::MAP:
      for (const Value& entry : items_of(as<arrow::MapArray>(array), row, keeps_nulls)) {
        const auto key = entry.object().begin();
        members.add(key->second.is_string() ? key->second.string() : to_json(key->second),
                    entry.object().size() > 1 ? key[1].second : Value());
      }
      return members;
    case Type::STRUCT:
      for (int i = 0; i < array.num_fields(); ++i) {
        Value value = arrow_json(*as<arrow::StructArray>(array).field(i), row, keeps_nulls);
        if (keeps_nulls || !value.is_null())
          members.add(array.type()->field(i)->name(), std::move(value));
      }
      return members;
    default: return array.GetScalar(row).ValueOrDie()->ToString();
  }
}

void check_arrow(const arrow::Status& status, const char* code) {
  if (!status.ok()) throw Error(code, status.message());
}

}  // namespace weir::connectors
