#include "tsql/binding/system_views.hpp"

#include <array>

#include "tsql/binding/binder.hpp"
#include "tsql/values/temporal.hpp"

namespace weir::tsql {
namespace {

const SystemView* find_view(const ast::Name& name) {
  const bool standard = iequals(name.schema, "INFORMATION_SCHEMA");
  const bool legacy = is_one_of(name.object, "sysobjects syscolumns sysdatabases spt_values");
  if (!standard && !legacy && !iequals(name.schema, "sys")) return nullptr;
  for (const auto group :
       {information_schema_views(), sys_views(), index_views(), database_views()}) {
    if (standard != (group.data() == information_schema_views().data())) continue;
    for (const SystemView& view : group) {
      if (is_one_of(name.object, view.names)) return &view;
    }
  }
  return nullptr;
}

std::string description(const std::string& code) {
  static const NameMap<std::string> descriptions = {{"U", "USER_TABLE"},
                                                    {"V", "VIEW"},
                                                    {"P", "SQL_STORED_PROCEDURE"},
                                                    {"FN", "SQL_SCALAR_FUNCTION"},
                                                    {"IF", "SQL_INLINE_TABLE_VALUED_FUNCTION"},
                                                    {"TF", "SQL_TABLE_VALUED_FUNCTION"},
                                                    {"TR", "SQL_TRIGGER"},
                                                    {"SO", "SEQUENCE_OBJECT"},
                                                    {"SN", "SYNONYM"},
                                                    {"PK", "PRIMARY_KEY_CONSTRAINT"},
                                                    {"UQ", "UNIQUE_CONSTRAINT"},
                                                    {"F", "FOREIGN_KEY_CONSTRAINT"},
                                                    {"C", "CHECK_CONSTRAINT"},
                                                    {"D", "DEFAULT_CONSTRAINT"}};
  return descriptions.at(code);
}

ResultColumn described(const std::string& marked) {
  static constexpr std::array ids = {TypeId::Int,      TypeId::BigInt,   TypeId::Bit,
                                     TypeId::DateTime, TypeId::NVarChar, TypeId::Variant};
  const std::size_t mark = std::string_view("#%?@*~").find(marked[0]);
  if (mark == std::string_view::npos) return {marked, text_type(true, 128)};
  return {marked.substr(1), Type::of(ids[mark])};
}

}  // namespace

std::vector<ResultColumn> described_columns(std::string_view marked) {
  std::vector<ResultColumn> columns;
  for (const std::string& name : split(trim(marked), " ")) columns.push_back(described(name));
  return columns;
}

std::int64_t database_id_of(const Context& context, const OpenDatabase& database) {
  std::int64_t id = 5;  // The first that a server gives to a user's.
  for (auto open = context.databases.begin(); &*open != &database; ++open) ++id;
  return id;
}

std::int64_t schema_id_of(Context& context, const CatalogObject& object) {
  return object.has_schema() ? context.catalog().find("", object.schema)->id : 1;
}

std::int64_t column_id(const CatalogObject& table, const std::string& name) {
  return static_cast<std::int64_t>(table.column_index(name)) + 1;
}

void ViewRows::list(std::string_view kinds,
                    const std::function<void(const ListedObject&, const CatalogObject&)>& more) {
  const auto as_datetime = [](Ticks moment) {
    return fit_temporal({moment}, Type::of(TypeId::DateTime)).value_or(Datum());
  };
  for (const ListedObject& listed : objects(kinds)) {
    const CatalogObject& object = *listed.object;
    const std::int64_t parent = object.code == "TR" ? object.parent_id : 0;
    add({listed.name(), listed.id(), schema_id_of(context, object),
         listed.rule ? object.id : parent, (listed.code() + " ").substr(0, 2),
         description(listed.code()), as_datetime(object.created), as_datetime(object.modified),
         object.options.contains("SHIPPED"), Datum()});
    if (more) more(listed, object);
  }
}

std::vector<ObjectPointer> ViewRows::registered(std::string_view kind) const {
  std::vector<ObjectPointer> all = context.catalog().all();
  std::erase_if(all, [&](const ObjectPointer& object) { return object->kind != kind; });
  return all;
}

std::string ListedObject::code() const {
  // In the order of Constraint::Kind.
  static constexpr std::array codes = {"PK", "UQ", "", "", "F", "C", "D"};
  return rule ? codes[static_cast<std::size_t>(rule->kind)] : object->code;
}

std::string ListedObject::definition() const {
  if (!rule) return object->kind == "SYNONYM" ? "" : object->source;
  return rule->kind >= Constraint::Kind::Check ? cat("(", rule->expression, ")") : "";
}

std::vector<ListedObject> listed_objects(Context& context, bool temporary) {
  std::vector<ListedObject> listed;
  std::vector<ObjectPointer> all = context.catalog(temporary).all();
  if (temporary) all.append_range(context.databases[0].catalog.all());
  for (const ObjectPointer& object : all) {
    const bool is_here = temporary ? object->name.starts_with('#') : object->has_schema();
    if (object->code.empty() || !is_here) continue;
    listed.push_back({object});
    for (const Constraint& rule : object->constraints) {
      if (const ListedObject part{object, &rule}; !part.code().empty()) listed.push_back(part);
    }
  }
  return listed;
}

std::vector<ListedObject> ViewRows::objects(std::string_view kinds) const {
  std::vector<ListedObject> listed = listed_objects(context, temporary);
  std::erase_if(listed, [&](const ListedObject& one) { return !is_one_of(one.code(), kinds); });
  return listed;
}

bool is_system_view(const ast::Name& name) { return find_view(name) != nullptr; }

std::optional<Relation> bind_system_view(Binder& binder, const ast::Name& name) {
  const SystemView* view = find_view(name);
  if (!view) {
    if (is_one_of(name.schema, "sys INFORMATION_SCHEMA") ||
        is_one_of(name.object, "sysindexes systypes sysusers sysprocesses"))
      refuse("the system view " + name.text());
    return std::nullopt;
  }
  ViewRows rows{binder.context, iequals(name.database, "tempdb")};
  const bool is_of_server = rows.temporary || iequals(name.database, "master");
  const Override home(binder.context.database,
                      is_of_server ? binder.context.database : &binder.context.database_of(name));
  view->fill(rows);
  return bind_rows(binder, {described_columns(cat(view->lists_objects ? sys_views()[0].columns : "",
                                                  " ", view->columns)),
                            std::move(rows.rows)});
}

}  // namespace weir::tsql
