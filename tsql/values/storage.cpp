#include "tsql/values/storage.hpp"

#include <array>

#include <sqlite3.h>

#include "core/encoding.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/latin_order.hpp"
#include "tsql/values/variant.hpp"

namespace weir::tsql {
namespace {

using Unsigned128 = unsigned __int128;
constexpr Unsigned128 sign_bit = Unsigned128{1} << 127U;
constexpr std::size_t instant_digits = 19;

bool is_wide_decimal(const Type& type) { return type.id == TypeId::Decimal && type.size > 18; }

// Hands `value` to the member of `sink` that takes its storage class.
template <class Sink>
auto store(const Datum& value, const Type& type, const Sink& sink) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return sink.integer(*integer);
  if (const auto* real = std::get_if<double>(&value)) return sink.real(*real);
  if (const auto* bytes = std::get_if<std::string>(&value)) return sink.text(*bytes);
  if (is_null(value)) return sink.null();
  const Int128 wide = std::get<Int128>(value);
  if (type.id == TypeId::DateTimeOffset) {
    return sink.text(zero_padded(static_cast<std::int64_t>(wide / 10'000), instant_digits) +
                     zero_padded(static_cast<std::int64_t>(wide % 10'000), 4));
  }
  return is_wide_decimal(type) ? sink.blob(ordered_bytes(wide))
                               : sink.integer(static_cast<std::int64_t>(wide));
}

struct LiteralSink {
  static std::string null() { return "NULL"; }
  static std::string integer(std::int64_t number) {
    return cat(number < 0 ? "(" : "", number, number < 0 ? ")" : "");
  }
  static std::string real(double /*number*/) { throw std::logic_error("a float has no literal"); }
  static std::string blob(const std::string& bytes) { return cat("x'", to_hex(bytes), "'"); }
  static std::string text(const std::string& text) {
    const bool is_plain = !text.contains('\0') && find_invalid_utf8(text) == text.npos;
    return !is_plain ? cat("CAST(", blob(text), " AS TEXT)") : enclose(text, '\'', '\'');
  }
};

struct StoredSink {
  static Stored null() { return {}; }
  static Stored integer(std::int64_t number) { return number; }
  static Stored real(double number) { return number; }
  static Stored blob(const std::string& bytes) { return bytes; }
  static Stored text(const std::string& text) { return Text{text}; }
};

struct BindSink {
  sqlite::Statement& statement;
  int index;
  void null() const { statement.bind_null(index); }
  void integer(std::int64_t number) const { statement.bind(index, number); }
  void real(double number) const { statement.bind_real(index, number); }
  void blob(const std::string& bytes) const { statement.bind_blob(index, bytes); }
  void text(const std::string& text) const { statement.bind(index, text); }
};

struct ResultSink {
  sqlite3_context* call;
  void null() const { sqlite3_result_null(call); }
  void integer(std::int64_t number) const { sqlite3_result_int64(call, number); }
  void real(double number) const { sqlite3_result_double(call, number); }
  void blob(const std::string& bytes) const {
    sqlite3_result_blob64(call, bytes.data(), bytes.size(), SQLITE_TRANSIENT);
  }
  void text(const std::string& text) const {
    sqlite3_result_text64(call, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }
};

std::string_view bytes_of(sqlite3_value* stored) {
  const auto* start = static_cast<const char*>(sqlite3_value_blob(stored));
  return {start, static_cast<std::size_t>(sqlite3_value_bytes(stored))};
}

int compare_instants(std::string_view a, std::string_view b) {
  return a.substr(0, instant_digits).compare(b.substr(0, instant_digits));
}

std::string_view without_trailing_zeros(std::string_view bytes) {
  return bytes.substr(0, bytes.find_last_not_of('\0') + 1);
}

std::string_view view_of(const void* start, int size) {
  return {static_cast<const char*>(start), static_cast<std::size_t>(size)};
}

template <int (*Compare)(std::string_view, std::string_view)>
void add_collation(sqlite::Connection& connection, const char* name) {
  sqlite3_create_collation(connection.handle(), name, SQLITE_UTF8, nullptr,
                           [](void*, int a_size, const void* a, int b_size, const void* b) {
                             return Compare(view_of(a, a_size), view_of(b, b_size));
                           });
}

template <bool ToCase>
int compare_texts(std::string_view a, std::string_view b) {
  return compare_latin(trim_trailing_spaces(a), trim_trailing_spaces(b), {.to_case = ToCase});
}

int compare_under(void* collation, int a_size, const void* a, int b_size, const void* b) {
  return static_cast<Collation*>(collation)->compare(view_of(a, a_size), view_of(b, b_size));
}

// Those of SQL Server's collations that have no short name here go by their own.
void add_named_collation(void* /*data*/, sqlite3* connection, int /*encoding*/, const char* name) {
  const auto collation = Collation::named(name);
  if (!collation) return;
  sqlite3_create_collation_v2(connection, name, SQLITE_UTF8, new Collation(*collation),
                              compare_under,
                              [](void* held) { delete static_cast<Collation*>(held); });
}

std::string sqlite_name_of(const Collation& collation) {
  if (collation.is_binary()) return "RTRIM";
  if (collation.uses_library() || collation.ignores_accents()) return collation.name();
  return collation.ignores_case() ? "weir_ci" : "weir_cs";
}

}  // namespace

std::string_view storage_class(const Type& type) {
  if (is_wide_decimal(type)) return "BLOB";
  if (type.is_float()) return "REAL";
  return collate_clause(type).empty() ? "INTEGER" : "TEXT";
}

std::string collate_clause(const Type& type, const std::optional<Collation>& collation) {
  if (type.is_text())
    return " COLLATE " + (collation ? sqlite_name_of(*collation) : "weir_database");
  if (type.is_binary() || type.is_clr()) return " COLLATE weir_bytes";
  if (type.is_document()) return " COLLATE BINARY";
  if (type.id == TypeId::Variant) return " COLLATE weir_variant";
  if (type.id == TypeId::UniqueIdentifier) return " COLLATE weir_guid";
  return type.id == TypeId::DateTimeOffset ? " COLLATE weir_instant" : "";
}

bool stored_alike(const Type& a, const Type& b) {
  const auto both = [&](bool (Type::*test)() const) { return (a.*test)() && (b.*test)(); };
  const auto dated = [](const Type& type) { return type.between(TypeId::Date, TypeId::DateTime2); };
  if (both(&Type::is_decimal))
    return a.scale == b.scale && is_wide_decimal(a) == is_wide_decimal(b);
  return a.id == b.id || both(&Type::is_integer) || both(&Type::is_float) || both(&Type::is_text) ||
         both(&Type::is_binary) || (dated(a) && dated(b));
}

int compare_bytes(std::string_view a, std::string_view b) {
  return without_trailing_zeros(a).compare(without_trailing_zeros(b));
}

// SQL Server orders GUIDs by their last group first, and the first three byte by byte backwards.
int compare_guids(std::string_view a, std::string_view b) {
  if (a.size() != 36 || b.size() != 36) return a.compare(b);
  for (const std::size_t at :
       {24U, 26U, 28U, 30U, 32U, 34U, 19U, 21U, 16U, 14U, 11U, 9U, 6U, 4U, 2U, 0U}) {
    if (const int order = a.substr(at, 2).compare(b.substr(at, 2))) return order;
  }
  return 0;
}

std::string equality_key(const Datum& value, const Type& type, const Collation& collation) {
  if (const auto* integer = std::get_if<std::int64_t>(&value))
    return {reinterpret_cast<const char*>(integer), sizeof *integer};
  if (const auto* real = std::get_if<double>(&value))
    return *real == 0 ? "0" : format_double(*real);
  if (const auto* wide = std::get_if<Int128>(&value))
    return ordered_bytes(type.id == TypeId::DateTimeOffset ? *wide / 10'000 : *wide);

  if (type.is_text()) return collation.key(as_string(value));
  if (type.id == TypeId::Variant) return variant_key(as_string(value));
  return std::string(without_trailing_zeros(as_string(value)));
}

void register_collations(sqlite::Connection& connection, Collation& of_database) {
  sqlite3_create_collation(connection.handle(), "weir_database", SQLITE_UTF8, &of_database,
                           compare_under);
  sqlite3_collation_needed(connection.handle(), nullptr, add_named_collation);
  add_collation<compare_texts<false>>(connection, "weir_ci");
  add_collation<compare_texts<true>>(connection, "weir_cs");
  add_collation<compare_bytes>(connection, "weir_bytes");
  add_collation<compare_variants>(connection, "weir_variant");
  add_collation<compare_guids>(connection, "weir_guid");
  add_collation<compare_instants>(connection, "weir_instant");
}

std::string ordered_bytes(Int128 number) {
  Unsigned128 bits = static_cast<Unsigned128>(number) ^ sign_bit;
  std::string bytes(16, '\0');
  for (std::size_t i = 16; i-- > 0; bits >>= 8U) bytes[i] = static_cast<char>(bits & 0xFFU);
  return bytes;
}

Stored to_stored(const Datum& value, const Type& type) { return store(value, type, StoredSink()); }

std::string literal_sql(const Datum& value, const Type& type) {
  return store(value, type, LiteralSink());
}

void bind_datum(sqlite::Statement& statement, int index, const Datum& value, const Type& type) {
  store(value, type, BindSink{statement, index});
}

void return_datum(sqlite3_context* call, const Datum& value, const Type& type) {
  store(value, type, ResultSink{call});
}

Datum read_datum(sqlite3_value* stored, const Type& type) {
  const int storage = sqlite3_value_type(stored);
  if (storage == SQLITE_NULL) return {};
  if (type.is_float()) return sqlite3_value_double(stored);
  if (storage == SQLITE_INTEGER) {
    const std::int64_t number = sqlite3_value_int64(stored);
    return type.is_decimal() ? Datum(Int128{number}) : Datum(number);
  }
  return read_bytes(bytes_of(stored), type);
}

Datum read_bytes(std::string_view bytes, const Type& type) {
  if (type.id == TypeId::DateTimeOffset) return Decimal::parse(bytes).value().units;
  if (!type.is_decimal()) return std::string(bytes);
  Unsigned128 bits = 0;
  for (const char byte : bytes) bits = (bits << 8U) | static_cast<unsigned char>(byte);
  return static_cast<Int128>(bits ^ sign_bit);
}

// A connection belongs to one thread, so its column values need no protection.
Datum read_datum(const sqlite::Statement& row, std::size_t column, const Type& type) {
  return read_datum(sqlite3_column_value(row.handle(), static_cast<int>(column)), type);
}

void read_row(const sqlite::Statement& query, const std::vector<ResultColumn>& columns, Row& row) {
  row.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) row[i] = read_datum(query, i, columns[i].type);
}

std::optional<std::string_view> view_bytes(const sqlite::Statement& row, std::size_t column) {
  sqlite3_value* stored = sqlite3_column_value(row.handle(), static_cast<int>(column));
  const int storage = sqlite3_value_type(stored);
  if (storage != SQLITE_TEXT && storage != SQLITE_BLOB) return std::nullopt;
  return bytes_of(stored);
}

}  // namespace weir::tsql
