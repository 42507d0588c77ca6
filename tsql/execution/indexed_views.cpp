#include <algorithm>

#include "tsql/effects.hpp"
#include "tsql/execution/statements.hpp"
#include "tsql/values/convert.hpp"

// Modules WITH SCHEMABINDING, and indexes on views. Such an index stores nothing here. If it is
// unique, each statement that changes one of the view's tables looks for a duplicate.
namespace weir::tsql {
namespace {

bool depends_on(Context& context, const CatalogObject& module, const CatalogObject& object) {
  const Override home(context.database, &context.database_of(module));
  return std::ranges::any_of(names_used_by(context.module(module)), [&](const ast::Name& name) {
    const ObjectPointer used = name.database.empty() ? context.find(name) : nullptr;
    return used && used->sql() == object.sql();
  });
}

// The keys of a grouping cannot repeat.
bool holds_by_itself(const ast::Query& query, const CatalogObject& view, const Constraint& index) {
  const auto is_in_index = [&](const ast::Expression& key) {
    return std::ranges::any_of(view.column_indexes(index.columns), [&](std::size_t i) {
      if (i >= query.items.size()) return false;
      const ast::Expression& item = query.items[i].value;
      return key.kind == ast::Expression::Kind::Column && item.kind == key.kind &&
             same_name(item.text, key.text) &&
             same_name(item.qualifier.text(), key.qualifier.text());
    });
  };
  return !query.group_by.empty() && std::ranges::all_of(query.group_by, is_in_index);
}

// The values of a key that two rows have, for a message.
std::optional<std::string> repeated_key(Context& context, const CatalogObject& view,
                                        const Constraint& index) {
  if (!index.is_unique() || !index.enabled ||
      holds_by_itself(context.module(view).query, view, index))
    return std::nullopt;
  Binder binder(context);
  const Relation rows = wrapped(binder, bind_view(binder, view));
  Relation keys{.tail = rows.tail};
  std::vector<std::string> terms;
  for (const std::size_t column : view.column_indexes(index.columns))
    terms.push_back(keys.columns.emplace_back(rows.columns[column]).value.collated());
  keys.tail += cat(" GROUP BY ", join(terms, ", "), " HAVING count(*) > 1 LIMIT 1");

  const ResultSet found = read_all(context, keys);
  if (found.rows.empty()) return std::nullopt;
  std::vector<std::string> values;
  for (std::size_t i = 0; i < terms.size(); ++i)
    values.push_back(display(found.rows[0][i], found.columns[i].type));
  return join(values, ", ");
}

}  // namespace

void check_indexed_views(Binder& binder, const CatalogObject& table) {
  Context& context = binder.context;
  for (const ObjectPointer& view : context.catalog_of(table).indexed_views()) {
    if (!depends_on(context, *view, table)) continue;
    for (const Constraint& index : view->constraints) {
      if (const auto key = repeated_key(context, *view, index)) {
        raise(2601, cat("Cannot insert duplicate key row in object '", view->full_name(),
                        "' with unique index '", index.name, "'. The duplicate key value is (",
                        *key, ")."));
      }
    }
  }
}

void index_view(Binder& binder, CatalogObject view, const ast::Constraint& written) {
  Context& context = binder.context;
  const ast::Module& module = context.module(view);
  if (!module.is_schema_bound)
    raise(1939, cat("Cannot create index on view '", view.name,
                    "' because the view is not schema bound."));
  if (view.columns.empty())
    refuse(cat("an index on ", view.full_name(), ", whose query it cannot run"));

  const auto is_namesake = [&](const Constraint& other) {
    return same_name(other.name, written.name);
  };
  if (std::erase_if(view.constraints, is_namesake) > 0 && !written.replaces)
    raise(1913, cat("The operation failed because an index with name '", written.name,
                    "' already exists on view '", view.full_name(), "'."));
  Constraint& index = view.constraints.emplace_back(written, context.catalog().new_id());
  for (auto* names : {&index.columns, &index.included}) {
    for (std::string& name : *names) name = view.columns[view.column_index(name)].name;
  }

  if (const auto key = repeated_key(context, view, index)) {
    raise(1505, cat("The CREATE UNIQUE INDEX statement terminated because a duplicate key was "
                    "found for the object name '",
                    view.full_name(), "' and the index name '", index.name,
                    "'. The duplicate key value is (", *key, ")."));
  }
  context.catalog().save(view);
}

std::vector<ObjectPointer> modules_bound_to(Context& context, const CatalogObject& object) {
  std::vector<ObjectPointer> bound;
  if (object.temporary) return bound;
  for (const ObjectPointer& module : context.catalog_of(object).all()) {
    if (module->options.contains("SCHEMABINDING") && module->id != object.id &&
        depends_on(context, *module, object))
      bound.push_back(module);
  }
  return bound;
}

}  // namespace weir::tsql
