#include <utility>

#include <algorithm>
#include "tsql/syntax/cursor.hpp"

// Row-level security. In a policy's options, each predicate stands under when it applies and the
// name of its table, as in "AFTER INSERT:dbo.t". One that is dropped is empty.
namespace weir::tsql {
namespace {

void parse_predicate(Cursor& cursor, ast::Options& options) {
  const bool drops = cursor.accept_any("ADD ALTER DROP") == "DROP";
  const bool filters = cursor.accept_any("FILTER BLOCK") == "FILTER";
  cursor.expect("PREDICATE");

  std::string condition;
  if (!drops) {
    const std::size_t start = cursor.peek().start;
    cursor.name();
    parse_arguments(cursor);
    condition = cat("EXISTS (SELECT 1 FROM ", cursor.text_since(start), ")");
  }
  cursor.expect("ON");
  const std::size_t start = cursor.peek().start;
  cursor.name();
  const std::string table = cursor.text_since(start);

  std::vector<std::string> moments = {"AFTER INSERT", "AFTER UPDATE", "BEFORE UPDATE",
                                      "BEFORE DELETE"};
  if (filters) moments = {"FILTER"};
  const auto stated = std::ranges::find_if(
      moments, [&](const std::string& moment) { return cursor.accept(moment); });
  if (stated != moments.end()) moments = {*stated};
  for (const std::string& moment : moments) options[cat(moment, ":", table)] = condition;
}

}  // namespace

std::optional<ast::Statement> parse_security_policy(Cursor& cursor) {
  if (!cursor.at_any("CREATE ALTER DROP") || !cursor.at("SECURITY POLICY", 1)) return std::nullopt;
  const std::string verb = cursor.accept_any("CREATE ALTER DROP");
  cursor.expect("SECURITY POLICY");
  ast::Register policy{
      .kind = "SECURITY POLICY", .drops = verb == "DROP", .alters = verb == "ALTER"};
  policy.if_exists = cursor.accept("IF EXISTS");
  policy.name = cursor.name().object;

  while (cursor.at("PREDICATE", 2)) {
    parse_predicate(cursor, policy.options);
    cursor.accept(",");
  }
  const std::string settings = !policy.drops && cursor.accept("WITH") ? cursor.skip_brackets() : "";
  if (settings.contains("STATE"))
    policy.options["STATE"] = settings.contains("STATE = ON") ? "ON" : "OFF";
  cursor.accept("NOT FOR REPLICATION");
  return ast::Statement{.body = std::move(policy)};
}

}  // namespace weir::tsql
