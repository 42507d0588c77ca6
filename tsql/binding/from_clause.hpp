#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tsql/binding/typed.hpp"

namespace weir::tsql {

// One of the conditions that AND joins, with what a join could use of it.
struct Term {
  struct Equality {
    std::vector<Typed> sides;  // Two, made comparable.
    bool matches_null = false;
  };

  std::string sql;
  std::optional<Equality> equality;
  std::vector<std::vector<Term>> alternatives;  // If it is an OR.
};

// "1" for none.
std::string conjunction(const std::vector<Term>& terms);

// A bound FROM clause: one source of rows, or a join of two clauses.
struct FromClause {
  enum class Rows : std::uint8_t {
    Table,
    Query,    // It has `columns` and `bases`, as a Relation's SQL names them.
    Other,    // It can only be read as it stands.
    Lateral,  // It depends on the sources before it.
  };

  static FromClause joined(std::string kind, FromClause left, FromClause right,
                           std::vector<Term> on = {});

  [[nodiscard]] bool is_join() const { return !sides.empty(); }
  // What follows FROM.
  [[nodiscard]] std::string sql() const;

  Rows kind = Rows::Other;
  std::string rows;
  std::string alias;
  std::size_t columns = 0;
  std::size_t bases = 0;
  bool is_looked_up = false;

  std::string join;  // INNER, LEFT, RIGHT or FULL; or CROSS, which to SQLite also fixes the order.
  std::vector<FromClause> sides;
  std::vector<Term> on;
};

using Aliases = std::set<std::string, std::less<>>;
// The aliases that a piece of generated SQL reads and does not itself define.
Aliases free_aliases(std::string_view sql);

}  // namespace weir::tsql
