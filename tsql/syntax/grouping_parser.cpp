#include <algorithm>
#include <utility>

#include "tsql/error.hpp"
#include "tsql/syntax/cursor.hpp"

// GROUP BY, with ROLLUP, CUBE and GROUPING SETS worked out into a list of groupings.
namespace weir::tsql {
namespace {

using Grouping = std::vector<std::size_t>;
using Groupings = std::vector<Grouping>;

void check_count(std::size_t count) {
  if (count > 4096) raise(10703, "Too many grouping sets. The maximum number is 4096.");
}

// Each of the first joined with each of the second.
Groupings product(const Groupings& first, const Groupings& second) {
  check_count(first.size() * second.size());
  Groupings all;
  for (const Grouping& left : first) {
    for (const Grouping& right : second) all.emplace_back(left).append_range(right);
  }
  return all;
}

Groupings rolled_up(const Groupings& parts) {
  check_count(parts.size());
  Groupings all = {{}};
  for (const Grouping& part : parts) {
    Grouping longer = all.back();
    longer.append_range(part);
    all.push_back(std::move(longer));
  }
  std::ranges::reverse(all);
  return all;
}

Groupings cubed(const Groupings& parts) {
  Groupings all = {{}};
  for (const Grouping& part : parts) all = product(all, {part, {}});
  return all;
}

class GroupingParser {
public:
  GroupingParser(Cursor& cursor, ast::Query& query) : cursor_(cursor), query_(query) {}

  void parse() {
    Groupings all = {{}};
    do {
      all = product(all, element());
    } while (cursor_.accept(","));

    if (const bool cubes = cursor_.accept("WITH CUBE"); cubes || cursor_.accept("WITH ROLLUP")) {
      Groupings parts;
      for (const std::size_t key : all[0]) parts.push_back({key});
      all = cubes ? cubed(parts) : rolled_up(parts);
    }
    if (all.size() > 1 || all[0].empty()) query_.groupings = std::move(all);
  }

private:
  // Whether the brackets here hold a list, and are not just a part of an expression.
  [[nodiscard]] bool at_list() const {
    if (!cursor_.at("(") || cursor_.at("SELECT", 1)) return false;
    int depth = 0;
    for (std::size_t at = 1; depth >= 0 && cursor_.peek(at).kind != Token::Kind::End; ++at) {
      if (depth == 0 && cursor_.at(",", at)) return true;
      if (cursor_.at_any("( )", at)) depth += cursor_.at("(", at) ? 1 : -1;
    }
    return false;
  }

  Grouping keys() {
    if (cursor_.accept("( )")) return {};
    const bool is_list = at_list() && cursor_.accept("(");
    Grouping places;
    do {
      places.push_back(query_.group_by.size());
      query_.group_by.push_back(parse_value(cursor_));
    } while (is_list && cursor_.accept(","));
    if (is_list) cursor_.expect(")");
    return places;
  }

  Groupings element() {
    const Cursor::Nesting nesting(cursor_);
    const bool lists_sets = cursor_.accept("GROUPING SETS (");
    const bool rolls_up = !lists_sets && cursor_.accept("ROLLUP (");
    if (!lists_sets && !rolls_up && !cursor_.accept("CUBE (")) return {keys()};

    Groupings parts;
    do {
      parts.append_range(lists_sets ? element() : Groupings{keys()});
      check_count(parts.size());
    } while (cursor_.accept(","));
    cursor_.expect(")");
    if (lists_sets) return parts;
    return rolls_up ? rolled_up(parts) : cubed(parts);
  }

  Cursor& cursor_;
  ast::Query& query_;
};

}  // namespace

void parse_group_by(Cursor& cursor, ast::Query& query) {
  if (cursor.at("ALL")) cursor.postpone("GROUP BY ALL");
  cursor.accept("ALL");
  GroupingParser(cursor, query).parse();
}

}  // namespace weir::tsql
