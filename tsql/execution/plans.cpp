#include <algorithm>

#include "tsql/execution/statements.hpp"

namespace weir::tsql {

void show_plan(Binder& binder, const ast::Query& query, Results& results) {
  binder.only_describes = true;
  const std::string sql = bind_query(binder, query).sql();
  std::map<std::string, std::string> names;
  for (const ObjectPointer& table : binder.tables) {
    const std::string use = table->sql() + " AS ";
    for (std::size_t at = 0; (at = sql.find(use, at)) != sql.npos;) {
      at += use.size();
      names[sql.substr(at, sql.find_first_of(" )", at) - at)] = table->full_name();
    }
    for (const Column& column : table->columns) names[column.sql()] = column.name;
    for (const Constraint& rule : table->constraints)
      names[cat("i", rule.id)] = names[cat("u", rule.id)] = rule.name;
  }
  results.begin({{"StmtText", text_type(true)}});
  for (sqlite::Statement plan(binder.context.connection, "EXPLAIN QUERY PLAN " + sql);
       plan.step();) {
    const std::string step = plan.text(3);
    std::string text;
    for (std::size_t at = 0, end = 0; at < step.size(); at = end) {
      end = std::max(at + 1, std::min(step.find_first_of(" (),<=>?", at), step.size()));
      const auto name = names.find(step.substr(at, end - at));
      text += name == names.end() ? step.substr(at, end - at) : name->second;
    }
    results.row({text});
  }
  results.end();
}

}  // namespace weir::tsql
