#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/sqlite.hpp"
#include "tsql/values/type.hpp"

struct sqlite3_context;
struct sqlite3_value;

// How each type is held in SQLite, so that SQLite's own comparisons and indexes order it rightly:
//   integers, dates and times      INTEGER
//   decimals of up to 18 digits    INTEGER, scaled; money too
//   longer decimals                a 16-byte BLOB that sorts by value
//   datetimeoffset                 TEXT, under a collation that compares only the instant
//   text and GUIDs                 TEXT, under a collation of their own
// Databases on disk depend on all of this.
namespace weir::tsql {

std::string_view storage_class(const Type& type);
// " COLLATE …", or nothing for a type that compares as it is stored.
std::string_view collate_clause(const Type& type, Collation collation = {});
// Whether a value of one type is stored exactly as the same value of the other.
bool stored_alike(const Type& a, const Type& b);
void register_collations(sqlite::Connection& connection);

// 16 bytes that sort as the number does.
std::string ordered_bytes(Int128 number);

struct Text {
  std::string bytes;
};
// A value as SQLite holds it; a plain string is a BLOB.
using Stored = std::variant<std::monostate, std::int64_t, double, Text, std::string>;
Stored to_stored(const Datum& value, const Type& type);

// SQL for a value. Not for floats, whose digits SQLite may not read back exactly.
std::string literal_sql(const Datum& value, const Type& type);
void bind_datum(sqlite::Statement& statement, int index, const Datum& value, const Type& type);
void return_datum(sqlite3_context* call, const Datum& value, const Type& type);
Datum read_datum(sqlite3_value* stored, const Type& type);
// Of a value that is stored as TEXT or a BLOB.
Datum read_bytes(std::string_view bytes, const Type& type);
Datum read_datum(const sqlite::Statement& row, std::size_t column, const Type& type);
void read_row(const sqlite::Statement& query, const std::vector<ResultColumn>& columns, Row& row);
// Nothing unless it is stored as TEXT or a BLOB. The view lasts until the next step.
std::optional<std::string_view> view_bytes(const sqlite::Statement& row, std::size_t column);

}  // namespace weir::tsql
