#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tsql/values/collation.hpp"
#include "tsql/values/type.hpp"

namespace weir::tsql {

// The collation of a text, and where it has that from.
struct Collating {
  // Where two meet, the later decides. Two that differ and are from the same source conflict.
  enum class Source : std::uint8_t { Database, Column, Conflict, Clause };

  static Collating of_column(const Collation& rule) { return {Source::Column, rule}; }
  // As a column of a derived table has it.
  [[nodiscard]] Collating as_column() const {
    return source == Source::Clause ? of_column(rule) : *this;
  }

  Source source = Source::Database;
  Collation rule;
  Collation rival;  // In a conflict.
};

// How readily SQLite finds the rows in which an expression has a given value.
enum class Access : std::uint8_t { Computed, Column, Indexed, Unique };

// A bound expression. Two that compute the same thing have the same `sql`.
struct Typed {
  std::string sql;
  Type type;
  std::optional<Datum> constant;
  bool literal = false;  // An integer literal meets a decimal with only the digits that it has.
  Collating collating;
  bool from_client = false;  // As in TypedDatum.
  bool is_json = false;      // Put into other JSON, it is not quoted.
  Access access = Access::Computed;

  // For wherever SQLite compares, sorts or groups it.
  [[nodiscard]] std::string collated() const;
};

// Of the texts among them.
Collating collating_of(const std::vector<Typed>& values);

}  // namespace weir::tsql
