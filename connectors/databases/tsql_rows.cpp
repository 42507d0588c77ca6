#include "connectors/databases/tsql_rows.hpp"

#include <array>
#include <cmath>

#include "connectors/rows/cells.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/temporal.hpp"
#include "tsql/values/variant.hpp"

namespace weir::connectors {

using tsql::Datum;
using tsql::Type;
using tsql::TypeId;

Kind kind_of(const Type& type) {
  // Copy passes these on as their text, which the same type reads back.
  if (type.is_text() || type.id >= TypeId::Json) return Kind::String;
  if (type.is_binary()) return Kind::Bytes;
  if (type.is_decimal()) return Kind::Decimal;
  switch (type.id) {
    case TypeId::UniqueIdentifier: return Kind::Guid;
    case TypeId::Bit: return Kind::Boolean;
    case TypeId::TinyInt:
    case TypeId::SmallInt: return Kind::Int16;
    case TypeId::BigInt: return Kind::Int64;
    case TypeId::Real: return Kind::Single;
    case TypeId::Float: return Kind::Double;
    case TypeId::Time: return Kind::TimeSpan;
    case TypeId::DateTimeOffset: return Kind::DateTimeOffset;
    default: return type.is_temporal() ? Kind::DateTime : Kind::Int32;
  }
}

Type type_of(const Column& column) {
  // In the order of Kind.
  static constexpr std::array ids = {TypeId::Bit,       TypeId::SmallInt,  TypeId::Int,
                                     TypeId::BigInt,    TypeId::Real,      TypeId::Float,
                                     TypeId::Decimal,   TypeId::DateTime2, TypeId::DateTimeOffset,
                                     TypeId::Time,      TypeId::NVarChar,  TypeId::UniqueIdentifier,
                                     TypeId::VarBinary, TypeId::NVarChar};
  if (column.kind == Kind::Decimal) return tsql::decimal_type(column.precision, column.scale);
  return Type::of(ids[static_cast<std::size_t>(column.kind)]);
}

Schema schema_of(const std::vector<tsql::ResultColumn>& columns) {
  Schema schema;
  for (const auto& [name, type] : columns) {
    schema.push_back({name, kind_of(type), type.size, type.scale,
                      type.id == TypeId::RowVersion ? "binary(8)" : type.text()});
    schema.back().is_padded = type.id == TypeId::Char || type.id == TypeId::NChar;
    if (type.is_text()) schema.back().length = std::max(type.size, 0);
  }
  return schema;
}

Cell to_cell(const Datum& value, const Type& type, Kind kind, std::string& storage) {
  if (tsql::is_null(value)) return {};
  if (type.id == TypeId::Variant) {
    const tsql::TypedDatum held = tsql::unpack_variant(tsql::as_string(value));
    // These styles keep every digit.
    const int style = held.type.is_binary() ? 1 : 126;
    if (held.type.is_float())
      return std::string_view(storage = format_double(tsql::as_double(held.value)));
    return std::string_view(storage = tsql::as_string(tsql::convert(held.value, held.type,
                                                                    tsql::text_type(true), style)));
  }
  if (type.is_clr()) return std::string_view(storage = tsql::display(value, type));
  if (kind == Kind::Guid) return std::string_view(storage = lower(tsql::as_string(value)));
  if (kind >= Kind::String) return std::string_view(tsql::as_string(value));
  if (kind == Kind::Decimal) return tsql::as_decimal(value, type);
  if (is_float(kind)) return tsql::as_double(value);
  if (kind == Kind::Boolean) return tsql::as_integer(value) != 0;
  if (kind == Kind::DateTime || kind == Kind::DateTimeOffset)
    return tsql::shown_timestamp(value, type);
  return tsql::as_integer(value);
}

Datum to_datum(const Cell& cell, const Column& column) {
  if (is_null(cell)) return {};
  const auto out_of_range = [&] {
    const std::string sample = sample_of(cell_text(cell, column.kind));
    return Error("TypeConversionFailure",
                 cat("SQL Server has no value for ", sample, ", in '", column.name, "'."))
        .quoting(sample);
  };
  switch (column.kind) {
    case Kind::Boolean: return std::int64_t{std::get<bool>(cell)};
    case Kind::Decimal: return std::get<Decimal>(cell).units;
    case Kind::DateTime: return std::get<Timestamp>(cell).ticks;
    case Kind::DateTimeOffset: return tsql::pack_datetimeoffset(std::get<Timestamp>(cell));
    case Kind::Guid: return upper(std::get<std::string_view>(cell));
    case Kind::Json: return cell_text(cell, column.kind);
    case Kind::String:
    case Kind::Bytes: return std::string(std::get<std::string_view>(cell));
    case Kind::Single:
    case Kind::Double:
      if (!std::isfinite(std::get<double>(cell))) throw out_of_range();
      return std::get<double>(cell);
    default: break;
  }
  const std::int64_t number = std::get<std::int64_t>(cell);
  if (column.kind == Kind::TimeSpan && (number < 0 || number >= ticks_per_day))
    throw out_of_range();
  return number;
}

}  // namespace weir::connectors
