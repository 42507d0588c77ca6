#include <algorithm>

#include "tsql/binding/binder.hpp"

// GROUP BY. For several groupings, each row is repeated with the number of each, and is then
// grouped by that number and by those keys which that grouping has.
namespace weir::tsql {

std::string bind_group_by(Binder& binder, const ast::Query& query, Scope& scope,
                          std::string& from) {
  const std::vector<Typed> keys = binder.values(query.group_by, scope);
  for (const Typed& key : keys) {
    if (key.constant)
      raise(164,
            "Each GROUP BY expression must contain at least one column that is not an outer "
            "reference.");
    if (!key.type.is_comparable())
      raise(305, cat("The ", key.type.name(), " data type cannot be compared or sorted."));
    scope.group_keys.push_back(key.sql);
  }

  std::vector<std::string> terms;
  if (!query.groupings.empty()) {
    const std::string alias = binder.new_alias();
    std::map<std::string, std::vector<std::string>> groupings_with;
    std::vector<std::string> numbers;
    for (const std::vector<std::size_t>& grouping : query.groupings) {
      numbers.push_back(cat(numbers.size()));
      for (const std::size_t key : grouping)
        groupings_with[keys[key].sql].push_back(numbers.back());
    }
    for (const auto& [key, those] : groupings_with)
      scope.key_presence[key] = cat(alias, ".column1 IN (", join(those, ", "), ")");
    from += cat(from.empty() ? " FROM" : " CROSS JOIN", " (VALUES (", join(numbers, "), ("),
                ")) AS ", alias);
    terms.push_back(alias + ".column1");
  }

  for (const Typed& key : keys) terms.push_back(as_grouped(key, scope).collated());
  return terms.empty() ? "" : " GROUP BY " + join(terms, ", ");
}

Typed as_grouped(const Typed& value, const Scope& scope) {
  const auto presence = scope.key_presence.find(value.sql);
  if (presence == scope.key_presence.end()) return value;
  return {.sql = cat("CASE WHEN ", presence->second, " THEN ", value.sql, " END"),
          .type = value.type,
          .collating = value.collating};
}

Typed bind_grouping(Binder& binder, const ast::Expression& call, Scope& scope) {
  const bool is_one = call.text == "GROUPING";
  check_count(call, 1, is_one ? 1 : 31);

  std::string sql = "0";
  for (const Typed& key : binder.values(call.arguments, scope)) {
    if (!std::ranges::contains(scope.group_keys, key.sql))
      raise(8161, cat("An argument of the ", call.text,
                      " function does not match any of the expressions in the GROUP BY clause."));
    const auto presence = scope.key_presence.find(key.sql);
    sql = cat("(", sql, " * 2 + (NOT ",
              presence == scope.key_presence.end() ? "1" : presence->second, "))");
  }
  return {sql, Type::of(is_one ? TypeId::TinyInt : TypeId::Int)};
}

}  // namespace weir::tsql
