#include "tsql/values/type.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "tsql/error.hpp"

namespace weir::tsql {
namespace {

struct TypeInfo {
  std::string_view name;
  int size = 0;
  int scale = 0;
};

// In the order of TypeId.
constexpr std::array<TypeInfo, 31> type_infos = {{
    {"int", 10},
    {"binary", max_length},
    {"varbinary", max_length},
    {"char", max_length},
    {"varchar", max_length},
    {"nchar", max_length},
    {"nvarchar", max_length},
    {"uniqueidentifier"},
    {"timestamp", 8},
    {"bit", 1},
    {"tinyint", 3},
    {"smallint", 5},
    {"int", 10},
    {"bigint", 19},
    {"smallmoney", 10, 4},
    {"money", 19, 4},
    {"decimal", 18},
    {"real"},
    {"float"},
    {"time", 0, 7},
    {"date"},
    {"smalldatetime"},
    {"datetime", 0, 3},
    {"datetime2", 0, 7},
    {"datetimeoffset", 0, 7},
    {"json", max_length},
    {"xml", max_length},
    {"sql_variant", 8016},
    {"hierarchyid", 892},
    {"geography", max_length},
    {"geometry", max_length},
}};

constexpr int offset_bias = 2048;

bool has_length(const Type& type) { return type.between(TypeId::Binary, TypeId::NVarChar); }

int length_limit(const Type& type) { return type.is_unicode() ? 4000 : 8000; }

TypeId find_type(std::string_view name) {
  static constexpr std::pair<std::string_view, TypeId> synonyms[] = {
      {"integer", TypeId::Int},  {"numeric", TypeId::Decimal},
      {"dec", TypeId::Decimal},  {"character", TypeId::Char},
      {"double", TypeId::Float}, {"rowversion", TypeId::RowVersion}};
  for (const auto& [synonym, id] : synonyms) {
    if (iequals(name, synonym)) return id;
  }
  for (std::size_t i = 1; i < type_infos.size(); ++i) {
    if (iequals(name, type_infos[i].name)) return static_cast<TypeId>(i);
  }

  raise(2715, cat("Cannot find data type ", name, "."), did_you_mean(name, names_of(type_infos)));
}

}  // namespace

Type Type::of(TypeId id) {
  const TypeInfo& info = type_infos[static_cast<std::size_t>(id)];
  return {id, info.size, info.scale};
}

bool Type::is_built_in(std::string_view name) {
  return is_one_of(name,
                   "sysname text ntext image integer numeric dec character double rowversion") ||
         std::ranges::any_of(type_infos,
                             [&](const TypeInfo& info) { return iequals(info.name, name); });
}

Type Type::named(std::string_view name, const std::vector<int>& arguments, int default_length) {
  if (iequals(name, "sysname")) return text_type(true, 128);
  if (is_one_of(name, "text ntext")) return text_type(name.size() == 5);
  if (iequals(name, "image")) return of(TypeId::VarBinary);
  Type type = of(find_type(name));
  const auto argument = [&](std::size_t index, int fallback) {
    return index < arguments.size() ? arguments[index] : fallback;
  };
  std::size_t allowed = 1;
  if (has_length(type)) {
    type.size = argument(0, default_length);
    const bool varying = type.name().contains("var");
    if (type.size == 0 || type.size > length_limit(type) || (type.size < 0 && !varying)) {
      raise(131, cat("The size given to the type '", type.name(), "' must be from 1 to ",
                     length_limit(type), "."));
    }
  } else if (type.id == TypeId::Decimal) {
    allowed = 2;
    type = {type.id, argument(0, 18), argument(1, 0)};
    if (type.size < 1 || type.size > max_decimal_digits) {
      raise(2750,
            cat("Specified column precision ", type.size, " is outside the range of 1 to 38."));
    }
    if (type.scale < 0 || type.scale > type.size) {
      raise(192, "The scale must be less than or equal to the precision.");
    }
  } else if (type.has_fraction_scale()) {
    type.scale = argument(0, 7);
    if (type.scale < 0 || type.scale > 7)
      raise(1002, cat("Specified scale ", type.scale, " is invalid."));
  } else if (type.id == TypeId::Float) {
    if (argument(0, 53) <= 24) type.id = TypeId::Real;
  } else {
    allowed = 0;
  }
  if (arguments.size() > allowed)
    raise(2716, cat("Cannot specify a column width on data type ", name, "."));
  return type;
}

int Type::byte_size() const {
  if (id >= TypeId::Json) return size;

  const int for_time = scale < 3 ? 3 : scale < 5 ? 4 : 5;
  switch (id) {
    case TypeId::Bit:
    case TypeId::TinyInt: return 1;
    case TypeId::SmallInt: return 2;
    case TypeId::Date: return 3;
    case TypeId::Null:
    case TypeId::Int:
    case TypeId::SmallMoney:
    case TypeId::Real:
    case TypeId::SmallDateTime: return 4;
    case TypeId::UniqueIdentifier: return 16;
    case TypeId::Decimal: return size < 10 ? 5 : size < 20 ? 9 : size < 29 ? 13 : 17;
    case TypeId::Time: return for_time;
    case TypeId::DateTime2: return for_time + 3;
    case TypeId::DateTimeOffset: return for_time + 5;
    default: return !has_length(*this) ? 8 : is_unicode() && size > 0 ? 2 * size : size;
  }
}

std::string_view Type::name() const { return type_infos[static_cast<std::size_t>(id)].name; }

std::string Type::text() const {
  if (has_length(*this)) return cat(name(), "(", size == max_length ? "max" : cat(size), ")");
  if (id == TypeId::Decimal) return cat("decimal(", size, ",", scale, ")");
  return has_fraction_scale() ? cat(name(), "(", scale, ")") : std::string(name());
}

Type text_type(bool unicode, std::int64_t length) {
  Type type = Type::of(unicode ? TypeId::NVarChar : TypeId::VarChar);
  if (length >= 0 && length <= length_limit(type))
    type.size = std::max(1, static_cast<int>(length));
  return type;
}

Type decimal_type(int precision, int scale, int least_scale) {
  if (precision <= max_decimal_digits) return {TypeId::Decimal, precision, scale};
  const int room = max_decimal_digits - (precision - scale);
  return {TypeId::Decimal, max_decimal_digits, std::max(room, std::min(scale, least_scale))};
}

Type common_type(const Type& a, const Type& b) {
  if (a.id < b.id) return common_type(b, a);
  Type type = a;
  if (has_length(a) && has_length(b)) {
    const bool unbounded = a.size == max_length || b.size == max_length;
    type.size = unbounded ? max_length : std::max(a.size, b.size);
    if (type.size == max_length || type.size > length_limit(type)) {
      type = a.is_text() ? text_type(a.is_unicode()) : Type::of(TypeId::VarBinary);
    }
  } else if (a.id == TypeId::Decimal && b.is_number()) {
    const int scale = std::max(a.scale, b.scale);
    type = decimal_type(std::max(a.size - a.scale, b.size - b.scale) + scale, scale);
  } else if (a.has_fraction_scale() && b.is_temporal()) {
    type.scale = std::max(a.scale, b.scale);
  }
  return type;
}

Decimal as_decimal(const Datum& value, const Type& type) {
  return type.is_decimal() ? Decimal{std::get<Int128>(value), type.scale}
                           : Decimal{as_integer(value)};
}

Timestamp as_timestamp(const Datum& value, const Type& type) {
  if (type.id != TypeId::DateTimeOffset) {
    return {as_integer(value) + (type.id == TypeId::Time ? year_1900 : 0)};
  }
  const Int128 packed = std::get<Int128>(value);
  const int offset = static_cast<int>(packed % 10'000) - offset_bias;
  return {static_cast<Ticks>(packed / 10'000) + (offset * ticks_per_minute),
          Timestamp::Zone::Offset, offset};
}

// In decimal, the UTC ticks and then four digits of offset.
Datum pack_datetimeoffset(const Timestamp& stamp) {
  return (Int128{stamp.utc()} * 10'000) + stamp.offset_minutes + offset_bias;
}

}  // namespace weir::tsql
