#include "tsql/binding/from_clause.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"

namespace weir::tsql {

std::string conjunction(const std::vector<Term>& terms) {
  std::string sql;
  for (const Term& term : terms) sql += cat(sql.empty() ? "" : " AND ", term.sql);
  return sql.empty() ? "1" : sql;
}

FromClause FromClause::joined(std::string kind, FromClause left, FromClause right,
                              std::vector<Term> on) {
  FromClause both{.join = std::move(kind), .on = std::move(on)};
  both.sides.push_back(std::move(left));
  both.sides.push_back(std::move(right));
  return both;
}

std::string FromClause::sql() const {
  // With no index of its own to tempt it, SQLite has to use the lookup.
  if (!is_join())
    return cat(rows, " AS ", alias, is_looked_up && kind == Rows::Table ? " NOT INDEXED" : "");

  const std::string right = sides[1].is_join() ? cat("(", sides[1].sql(), ")") : sides[1].sql();
  return cat(sides[0].sql(), " ", join, " JOIN ", right,
             on.empty() ? "" : " ON " + conjunction(on));
}

Aliases free_aliases(std::string_view sql) {
  const auto in_word = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '?'; };
  Aliases used;
  Aliases defined;
  std::string_view previous;
  while (!sql.empty()) {
    auto length = static_cast<std::size_t>(std::ranges::find_if_not(sql, in_word) - sql.begin());
    const std::string_view word = sql.substr(0, length);
    if (word.empty()) length = sql[0] == '\'' ? sql.find('\'', 1) + 1 : 1;
    sql.remove_prefix(length);
    if (word.empty()) continue;

    // A parameter changes from one run of the SQL to the next, as an outer row does.
    if (word.size() > 1 && (word[0] == 's' || word[0] == '?') && is_digit(word[1]))
      (previous == "AS" || previous == "RECURSIVE" ? defined : used).emplace(word);
    previous = word;
  }
  std::erase_if(used, [&](const std::string& alias) { return defined.contains(alias); });
  return used;
}

}  // namespace weir::tsql
