#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/sqlite.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/type.hpp"

struct sqlite3_context;
struct sqlite3_value;

// How each type is held in SQLite, so that SQLite's own comparisons and indexes order it rightly:
//   integers, dates and times      INTEGER
//   decimals of up to 18 digits    INTEGER, scaled; money too
//   longer decimals                a 16-byte BLOB that sorts by value
//   datetimeoffset                 TEXT, under a collation that compares only the instant
//   text, GUIDs and sql_variant    TEXT, under a collation of their own
//   bytes                          TEXT too, since trailing zeros do not count, and SQLite
//                                  applies no collation to a BLOB
// Databases on disk depend on all of this.
namespace weir::tsql {

std::string_view storage_class(const Type& type);
// " COLLATE …", or nothing for a type that compares as it is stored.
// Text with no collation of its own has the database's.
std::string collate_clause(const Type& type, const std::optional<Collation>& collation = {});
// Whether a value of one type is stored exactly as the same value of the other.
bool stored_alike(const Type& a, const Type& b);
// `of_database` must last as long as the connection, and may change between statements.
void register_collations(sqlite::Connection& connection, Collation& of_database);
int compare_bytes(std::string_view a, std::string_view b);
int compare_guids(std::string_view a, std::string_view b);
// Bytes that are the same for just those values of the type that compare as equal.
std::string equality_key(const Datum& value, const Type& type, const Collation& collation);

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
