#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include <ranges>
#include "tsql/binding/binder.hpp"
#include "tsql/values/storage.hpp"

// SQLite joins by nested loops, and is quick only where the inner loop has an index. Wherever an
// equality would leave it without one, the inner side is given a lookup: see lookups.hpp.
namespace weir::tsql {
namespace {

using Rows = FromClause::Rows;
using Terms = std::vector<Term>;

// An equality between the source that is looked up and rows that are known by then.
struct Key {
  const Typed* own;
  const Typed* probe;
  bool matches_null;
};

// What some conditions say of one source.
struct Match {
  std::vector<Key> keys;
  std::vector<std::string> filters;  // On that source alone.
  std::vector<std::string> guards;   // On the known rows alone.
};

bool is_repeatable(const std::string& sql) { return !sql.contains("weir_volatile("); }
bool is_simple(const std::string& sql) { return is_repeatable(sql) && !sql.contains("(SELECT"); }
bool may_fail(const std::string& sql) { return sql.contains("weir("); }

// SQL for eight bytes that are equal for equal keys, or for no bytes if nothing can equal them.
std::string hash_sql(Binder& binder, const Match& match, bool of_probe, std::size_t alternative) {
  std::vector<Typed> values;
  std::vector<Collation> collations;
  std::vector<bool> matches_null;
  for (const Key& key : match.keys) {
    values.push_back(of_probe ? *key.probe : *key.own);
    collations.push_back(binder.collation_of(key.own->collating));
    matches_null.push_back(key.matches_null);
  }

  const auto hash_of = [values, collations, matches_null, alternative](Arguments given) -> Datum {
    std::uint64_t hash = alternative;
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (is_null(given[i]) && !matches_null[i]) return std::string();
      const std::string key =
          is_null(given[i]) ? "" : equality_key(given[i], values[i].type, collations[i]);
      hash = (hash * 0x9E37'79B9'7F4A'7C15U) + std::hash<std::string>()(key);
    }
    return std::string(reinterpret_cast<const char*>(&hash), sizeof hash);
  };
  std::string sql =
      binder.apply_later(binder.new_alias(), Type::of(TypeId::VarBinary), values, hash_of).sql;

  // A key is worked out only for rows that the other conditions let through.
  const std::vector<std::string>& conditions = of_probe ? match.guards : match.filters;
  if (conditions.empty()) return sql;
  return cat("CASE WHEN ", join(conditions, " AND "), " THEN ", sql, " ELSE '' END");
}

class Planner {
public:
  explicit Planner(Binder& binder) : binder_(binder) {}

  // Sources that inner joins connect may be read in any order. Such a group is planned as one,
  // with the conditions of all its joins.
  void plan_group(FromClause& clause, Terms* where) {
    Group group;
    collect(clause, group);
    if (where) group.conditions.push_back(where);
    for (const Member& member : group.members) add_aliases(*member.clause, group.unknown);

    // Nothing moves past an outer join, so each run of inner sources is settled before it.
    for (auto start = group.members.begin(); start != group.members.end();) {
      const auto end =
          std::find_if(start, group.members.end(), [](const Member& one) { return one.is_fixed; });
      std::vector<FromClause*> run;
      for (const Member& member : std::span(start, end)) run.push_back(member.clause);
      plan_run(run, group);
      if (end == group.members.end()) break;
      mark_known(*end->clause, group);
      start = end + 1;
    }
  }

  bool has_lookups = false;

private:
  struct Member {
    FromClause* clause;
    bool is_fixed;  // Its own join has planned it.
  };

  struct Group {
    std::vector<Member> members;
    std::vector<Terms*> conditions;  // Each sees all the sources that those before it see.
    Aliases unknown;                 // The sources that are not yet placed in the order.
    Aliases reversible;              // Tables that SQLite is still free to read last.
    bool may_reverse = true;
  };

  static void add_aliases(const FromClause& clause, Aliases& into) {
    if (!clause.is_join()) into.insert(clause.alias);
    for (const FromClause& side : clause.sides) add_aliases(side, into);
  }

  static void mark_known(const FromClause& clause, Group& group) {
    group.unknown.erase(clause.alias);
    for (const FromClause& side : clause.sides) mark_known(side, group);
  }

  void collect(FromClause& clause, Group& group) {
    if (!clause.is_join()) return group.members.push_back({&clause, clause.kind == Rows::Lateral});
    FromClause& left = clause.sides[0];
    FromClause& right = clause.sides[1];

    const bool keeps_right = clause.join == "RIGHT" || clause.join == "FULL";
    if (keeps_right) {
      plan_group(left, nullptr);
      group.members.push_back({&left, true});
    } else {
      collect(left, group);
    }

    const bool is_inner = !keeps_right && clause.join != "LEFT";
    if (is_inner) group.conditions.push_back(&clause.on);
    if (right.is_join()) {
      plan_group(right, nullptr);
    } else if (!is_inner) {
      Group alone{.conditions = {&clause.on}, .unknown = {right.alias}, .may_reverse = false};
      place(right, alone, keeps_right);
    }
    group.members.push_back({&right, !is_inner || right.is_join() || right.kind == Rows::Lateral});
  }

  void plan_run(std::vector<FromClause*> run, Group& group) {
    // What cannot be looked up has to come first.
    std::ranges::stable_partition(run,
                                  [](const FromClause* source) { return !can_look_up(*source); });
    while (!run.empty()) {
      auto next = run.begin();
      while (can_look_up(*run[0]) && next != run.end() && !place(**next, group, false)) ++next;
      if (next == run.end()) next = run.begin();

      if (!(*next)->is_looked_up) group.reversible.insert((*next)->alias);
      mark_known(**next, group);
      run.erase(next);
    }
  }

  static bool can_look_up(const FromClause& source) {
    return source.kind == Rows::Table ||
           (source.kind == Rows::Query && source.columns <= Lookup::most_columns &&
            source.bases <= Lookup::most_bases);
  }

  static void add_to_match(const Term& term, const std::string& alias, const Group& group,
                           Match& match) {
    const auto is_own = [&](const std::string& sql) {
      return is_simple(sql) && free_aliases(sql) == Aliases{alias};
    };
    const auto is_known = [&](const std::string& sql) {
      const Aliases read = free_aliases(sql);
      return !read.empty() && is_repeatable(sql) &&
             std::ranges::none_of(
                 read, [&](const std::string& one) { return group.unknown.contains(one); });
    };

    if (term.equality) {
      const auto& [sides, matches_null] = *term.equality;
      for (const std::size_t own : {0U, 1U}) {
        if (is_own(sides[own].sql) && is_known(sides[1 - own].sql))
          return match.keys.push_back({&sides[own], &sides[1 - own], matches_null});
      }
    }
    if (is_own(term.sql)) match.filters.push_back(term.sql);
    if (is_simple(term.sql) && is_known(term.sql)) match.guards.push_back(term.sql);
  }

  // An OR serves if each of its alternatives has a key, or is that of two NULLs.
  static std::vector<Match> alternatives_in(const Term& term, const std::string& alias,
                                            const Group& group) {
    std::vector<Match> matches;
    for (const Terms& alternative : term.alternatives) {
      Match& match = matches.emplace_back();
      for (const Term& part : alternative) add_to_match(part, alias, group, match);
      if (match.keys.empty() && match.filters.empty() && match.guards.empty()) return {};
    }
    const bool has_key =
        std::ranges::any_of(matches, [](const Match& match) { return !match.keys.empty(); });
    return has_key ? matches : std::vector<Match>();
  }

  // Whether an index finds the rows that match, and few others.
  static bool is_indexed(const std::vector<Key>& keys, const Typed* Key::* side) {
    const auto access = [&](const Key& key) { return (key.*side)->access; };
    const auto [worst, best] = std::ranges::minmax(keys | std::views::transform(access));
    return best == Access::Unique || (best == Access::Indexed && worst != Access::Computed);
  }

  // Whether SQLite can read this source first, and find the others by an index of theirs.
  static bool reverses(const std::vector<Key>& keys, Group& group) {
    const auto is_reversible = [&](const Key& key) {
      return std::ranges::includes(group.reversible, free_aliases(key.probe->sql));
    };
    return std::exchange(group.may_reverse, false) && std::ranges::all_of(keys, is_reversible) &&
           is_indexed(keys, &Key::probe);
  }

  // False if no equality ties the source to those that are known.
  bool place(FromClause& source, Group& group, bool keeps_unmatched) {
    if (!can_look_up(source)) return false;
    Match all;
    std::vector<Match> alternatives;
    Terms* last_with_key = nullptr;
    std::vector<std::string> guards;
    for (Terms* terms : group.conditions) {
      const std::size_t keys_before = all.keys.size();
      for (const Term& term : *terms) add_to_match(term, source.alias, group, all);
      for (auto term = terms->begin();
           all.keys.empty() && alternatives.empty() && term != terms->end(); ++term) {
        alternatives = alternatives_in(*term, source.alias, group);
        if (!alternatives.empty()) last_with_key = terms;
      }
      if (all.keys.size() > keys_before) last_with_key = terms;
      if (last_with_key == terms) guards = all.guards;
    }
    if (!last_with_key) return false;

    if (!all.keys.empty()) {
      const bool may_use_index = source.kind == Rows::Table || !keeps_unmatched;
      if (may_use_index && is_indexed(all.keys, &Key::own)) {
        const auto is_outer = [&](const Key& key) {
          return !std::ranges::includes(group.reversible, free_aliases(key.probe->sql));
        };
        if (std::ranges::any_of(all.keys, is_outer)) group.may_reverse = false;
        return true;
      }
      if (reverses(all.keys, group)) return true;
      alternatives = {{all.keys}};
    }

    // A query that reads an outer row has other rows for each.
    if (source.kind == Rows::Query && !free_aliases(source.rows).empty()) return true;
    group.may_reverse = false;
    Term found_by{look_up(source, alternatives, all.filters, guards, keeps_unmatched)};
    last_with_key->push_back(std::move(found_by));
    return true;
  }

  // Gives the condition that finds the source's rows.
  std::string look_up(FromClause& source, std::vector<Match>& alternatives,
                      const std::vector<std::string>& filters,
                      const std::vector<std::string>& guards, bool keeps_unmatched) {
    // A filter that cannot fail keeps rows from being read at all.
    std::string rows = source.sql() + " WHERE 1";
    for (const std::string& filter : filters) {
      if (!may_fail(filter) && !keeps_unmatched) {
        rows += " AND " + filter;
      } else {
        for (Match& match : alternatives) match.filters.push_back(filter);
      }
    }

    std::vector<std::string> hashes;
    std::vector<std::string> probes;
    for (Match& match : alternatives) {
      if (std::ranges::any_of(match.keys, [](const Key& key) { return may_fail(key.probe->sql); }))
        match.guards.insert_range(match.guards.begin(), guards);
      hashes.push_back(hash_sql(binder_, match, false, probes.size()));
      probes.push_back(hash_sql(binder_, match, true, probes.size()));
    }

    has_lookups = source.is_looked_up = true;
    Lookup lookup{.alias = source.alias, .hashes = join(hashes, " || ")};
    const std::string probe = join(probes, " || ");
    if (source.kind == Rows::Table) {
      lookup.hashed_rows = std::move(rows);
      return cat(source.alias, ".rowid IN (SELECT found.c0 FROM weir_lookup(",
                 binder_.lookup(std::move(lookup)), ", ", probe, ") AS found)");
    }
    lookup.rows = std::move(rows);
    lookup.columns = source.columns;
    lookup.bases = source.bases;
    source.rows = cat("weir_lookup(", binder_.lookup(std::move(lookup)), ")");
    return cat(source.alias, ".probe = (", probe, ")");
  }

  Binder& binder_;
};

}  // namespace

bool plan_joins(Binder& binder, FromClause& from, std::vector<Term>& where) {
  Planner planner(binder);
  planner.plan_group(from, &where);
  return planner.has_lookups;
}

}  // namespace weir::tsql
