#include <algorithm>

#include "tsql/execution/system_procedures.hpp"

// The procedures that add, update and drop extended properties.
namespace weir::tsql {
namespace {

[[noreturn]] void not_there(const SystemCall& call) {
  std::vector<std::string> names;
  for (const char* level : {"@level0name", "@level1name", "@level2name"}) {
    if (!call.text(level).empty()) names.push_back(call.text(level));
  }
  raise(15135, cat("Object is invalid. Extended properties are not permitted on '",
                   join(names, "."), "', or the object does not exist."));
}

// Null for what weir keeps no entry of, such as a filegroup.
ObjectPointer owner_of(const SystemCall& call) {
  Catalog& catalog = call.context.catalog();
  const std::string outer = call.text("@level0type");
  const std::string inner = call.text("@level1type");
  const std::string schema = call.text("@level0name");
  if (outer.empty()) return catalog.database();
  if (!inner.empty() &&
      !is_one_of(inner, "TABLE VIEW PROCEDURE FUNCTION SEQUENCE SYNONYM TYPE TABLE_TYPE"))
    return nullptr;
  if (inner.empty() && !is_one_of(outer, "SCHEMA TRIGGER")) return nullptr;

  ObjectPointer owner;
  if (inner.empty()) {
    owner = catalog.find(iequals(outer, "SCHEMA") ? "" : ast::database_triggers, schema);
  } else if (iends_with(inner, "TYPE")) {
    owner = catalog.find_type(schema, call.text("@level1name"));
  } else {
    owner = catalog.find(
        schema,
        call.text(iequals(call.text("@level2type"), "TRIGGER") ? "@level2name" : "@level1name"));
  }
  if (!owner) not_there(call);
  return owner;
}

// As the object spells it. Nothing for a part that weir keeps no entry of.
std::optional<std::string> part_of(const SystemCall& call, const CatalogObject& owner,
                                   const std::string& kind) {
  if (kind.empty()) return "";
  std::vector<std::string> names =
      kind == "COLUMN" ? names_of(owner.columns) : names_of(owner.constraints);
  if (kind == "PARAMETER") names = names_of(call.context.module(owner).body.parameters);

  const auto found = std::ranges::find_if(
      names, [&](const std::string& name) { return same_name(name, call.text("@level2name")); });
  if (found != names.end()) return *found;
  // Those of a function or a type are not listed; nor are XML and spatial indexes.
  if (owner.kind == "TABLE" && kind != "INDEX") not_there(call);
  return std::nullopt;
}

void change_property(SystemCall& call) {
  const ObjectPointer found = owner_of(call);
  const std::string kind =
      iequals(call.text("@level2type"), "TRIGGER") ? "" : upper(call.text("@level2type"));
  const auto part = found ? part_of(call, *found, kind) : std::nullopt;
  if (!part) return;

  CatalogObject owner = *found;
  const std::string name = call.text("@name");
  const auto old = std::ranges::find_if(owner.properties, [&](const Property& property) {
    return property.part_kind == kind && property.part == *part && same_name(property.name, name);
  });
  const bool adds = call.name == "sp_addextendedproperty";
  if (adds && old != owner.properties.end())
    raise(15233, cat("Property cannot be added. Property '", name, "' already exists for '",
                     owner.name, "'."));
  if (!adds && old == owner.properties.end())
    raise(15217, cat("Property cannot be updated or deleted. Property '", name,
                     "' does not exist for '", owner.name, "'."));

  if (!adds) owner.properties.erase(old);
  if (call.name != "sp_dropextendedproperty")
    owner.properties.push_back({kind, *part, name, call.value("@value")});
  call.context.catalog().save(owner);
}

#define LEVELS                                                                                     \
  "@level0type varchar(128) = NULL, @level0name sysname = NULL, @level1type varchar(128) = NULL, " \
  "@level1name sysname = NULL, @level2type varchar(128) = NULL, @level2name sysname = NULL"

constexpr SystemProcedure procedures[] = {
    {"sp_addextendedproperty sp_updateextendedproperty",
     "@name sysname, @value sql_variant = NULL, " LEVELS, change_property},
    {"sp_dropextendedproperty", "@name sysname, " LEVELS, change_property},
};

}  // namespace

std::span<const SystemProcedure> property_procedures() { return procedures; }

}  // namespace weir::tsql
