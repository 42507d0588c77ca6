#include <utility>
#include "tsql/binding/binder.hpp"
#include "tsql/syntax/parser.hpp"

// Row-level security. A policy keeps each predicate under its moment and its table's id.
namespace weir::tsql {
namespace {

// An option of each table that has ever been under a policy, so that no other has to look for one.
constexpr const char* guarded = "GUARDED";

std::string bind_predicate(Binder& binder, const std::string& predicate, Source source) {
  const Override unfiltered(binder.in_policy, true);
  Scope scope;
  scope.sources.push_back(std::move(source));
  return binder.condition(parse_condition(predicate), scope);
}

// Gives the table's id.
std::int64_t guard(Binder& binder, const std::string& table_name, const std::string& predicate) {
  const ObjectPointer table = binder.context.table(parse_name(table_name));
  if (!predicate.empty())
    bind_predicate(binder, predicate,
                   table_source(binder, table, [](std::size_t) { return "NULL"; }));

  CatalogObject marked = *table;
  marked.options[guarded] = "";
  binder.context.catalog().save(marked);
  return table->id;
}

}  // namespace

std::string bind_policy(Binder& binder, const CatalogObject& table, std::string_view moment,
                        const std::function<Source()>& source) {
  if (binder.in_policy || !table.options.contains(guarded)) return {};
  const Override home(binder.context.database, &binder.context.database_of(table));

  std::vector<std::string> conditions;
  for (const ObjectPointer& policy : binder.context.catalog().all()) {
    if (policy->kind != "SECURITY POLICY" || policy->option("STATE") == "OFF") continue;
    if (const std::string predicate = policy->option(cat(moment, ":", table.id));
        !predicate.empty())
      conditions.push_back(bind_predicate(binder, predicate, source()));
  }
  return join(conditions, " AND ");
}

void define_policy(Binder& binder, const ast::Register& definition) {
  Catalog& catalog = binder.context.catalog();
  const ObjectPointer existing = catalog.find_registered(definition.kind, definition.name);
  if (!existing && definition.if_exists) return;
  if (!existing && (definition.drops || definition.alters))
    raise(33268, cat("Cannot find the security policy '", definition.name, "'."));
  if (definition.drops) return catalog.remove(*existing);
  if (existing && !definition.alters)
    raise(2714, cat("There is already an object named '", definition.name, "' in the database."));

  CatalogObject policy = existing ? *existing
                                  : CatalogObject{.id = catalog.new_id(),
                                                  .kind = definition.kind,
                                                  .schema = shelf_for(definition.kind),
                                                  .name = definition.name};
  for (const auto& [key, value] : definition.options) {
    const std::size_t colon = key.find(':');
    policy.options[colon == key.npos ? key
                                     : cat(key.substr(0, colon + 1),
                                           guard(binder, key.substr(colon + 1), value))] = value;
  }
  catalog.save(policy);
}

}  // namespace weir::tsql
