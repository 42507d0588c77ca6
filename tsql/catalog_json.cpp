#include "tsql/catalog_json.hpp"

#include <algorithm>
#include <array>

#include "core/encoding.hpp"
#include "tsql/syntax/parser.hpp"

namespace weir::tsql {
namespace {

// In the order of Constraint::Kind.
constexpr std::array<std::string_view, 7> constraint_kinds = {
    "primary key", "unique", "unique index", "index", "foreign key", "check", "default"};

Array to_array(const std::vector<std::string>& texts) { return {texts.begin(), texts.end()}; }

template <class Item, class Encode>
Array to_array(const std::vector<Item>& items, Encode encode_item) {
  Array array;
  for (const Item& item : items) array.emplace_back(encode_item(item));
  return array;
}

template <class Decode>
auto from_array(const Value& array, Decode decode_item) {
  std::vector<decltype(decode_item(array))> items;
  for (const Value& item : array.array()) items.push_back(decode_item(item));
  return items;
}

std::vector<std::string> to_texts(const Value& array) {
  return from_array(array, [](const Value& item) { return item.string(); });
}

Value encode_column(const Column& column) {
  const auto& identity = column.identity;
  return Object{{"id", column.id},
                {"name", column.name},
                {"type", column.type.text()},
                {"nullable", column.nullable},
                {"computed", column.computed},
                {"collation", column.collation.name()},
                {"declared", column.declared},
                {"generated", static_cast<int>(column.generated)},
                {"hidden", column.hidden},
                {"kept", column.is_kept},
                {"trims", column.trims},
                {"identity", identity ? Array{identity->seed, identity->step} : Value()}};
}

// Format 1 had three, by number.
Collation decode_collation(const Value& stored) {
  static constexpr std::array numbered = {"SQL_Latin1_General_CP1_CI_AS",
                                          "SQL_Latin1_General_CP1_CS_AS", "Latin1_General_BIN2"};
  const std::string& name = stored.string();
  return Collation::named(name.empty() ? numbered.at(static_cast<std::size_t>(stored.integer()))
                                       : name)
      .value();
}

Column decode_column(const Value& json) {
  Column column{.id = json["id"].integer(),
                .name = json["name"].string(),
                .type = parse_type(json["type"].string()),
                .nullable = json["nullable"].boolean(),
                .computed = json["computed"].string(),
                .collation = decode_collation(json["collation"]),
                .declared = json["declared"].string(),
                .generated = static_cast<ast::Generated>(json["generated"].integer()),
                .hidden = json["hidden"].boolean(),
                .is_kept = json["kept"].boolean(),
                .trims = json["trims"].boolean()};
  if (const Array& identity = json["identity"].array(); !identity.empty())
    column.identity = {identity.at(0).integer(), identity.at(1).integer()};
  return column;
}

Value encode_constraint(const Constraint& rule) {
  return Object{{"id", rule.id},
                {"kind", constraint_kinds[static_cast<std::size_t>(rule.kind)]},
                {"name", rule.name},
                {"columns", to_array(rule.columns)},
                {"expression", rule.expression},
                {"enabled", rule.enabled},
                {"parent", rule.parent_id},
                {"parentColumns", to_array(rule.parent_columns)},
                {"onDelete", rule.on_delete},
                {"onUpdate", rule.on_update},
                {"ignoresDuplicates", rule.ignores_duplicates},
                {"clustered", rule.clustered ? Value(*rule.clustered) : Value()},
                {"columnstore", rule.columnstore},
                {"included", to_array(rule.included)},
                {"descending", to_array(rule.descending)}};
}

Constraint decode_constraint(const Value& json) {
  const auto kind =
      std::ranges::find(constraint_kinds, json["kind"].string()) - constraint_kinds.begin();
  Constraint rule{{.kind = static_cast<Constraint::Kind>(kind),
                   .name = json["name"].string(),
                   .columns = to_texts(json["columns"]),
                   .expression = json["expression"].string(),
                   .parent_columns = to_texts(json["parentColumns"]),
                   .on_delete = json["onDelete"].string(),
                   .on_update = json["onUpdate"].string(),
                   .ignores_duplicates = json["ignoresDuplicates"].boolean(),
                   .columnstore = json["columnstore"].boolean(),
                   .included = to_texts(json["included"]),
                   .descending = to_texts(json["descending"])},
                  json["id"].integer(),
                  json["parent"].integer(),
                  json["enabled"].boolean()};
  if (!json["clustered"].is_null()) rule.clustered = json["clustered"].boolean();
  return rule;
}

Value encode_property(const Property& property) {
  return Array{property.part_kind, property.part, property.name,
               is_null(property.value) ? Value() : Value(to_base64(as_string(property.value)))};
}

std::string decode_bytes(const Value& json) { return from_base64(json.string()).value(); }

Property decode_property(const Value& json) {
  const Array& parts = json.array();
  return {parts.at(0).string(), parts.at(1).string(), parts.at(2).string(),
          parts.at(3).is_null() ? Datum() : decode_bytes(parts[3])};
}

Value encode_capture(const Capture& capture) {
  return Object{{"instance", capture.instance},
                {"changes", capture.changes_id},
                {"columns", to_array(capture.columns)}};
}

Capture decode_capture(const Value& json) {
  return {json["instance"].string(), json["changes"].integer(), to_texts(json["columns"])};
}

}  // namespace

Value encode(const CatalogObject& object) {
  Object options;
  for (const auto& [name, value] : object.options) options.add(name, value);
  const auto& [start, step, least, most, cycles] = object.sequence;
  const auto& placement = object.placement;

  return Object{{"kind", object.kind},
                {"schema", object.schema},
                {"name", object.name},
                {"source", object.source},
                {"columns", to_array(object.columns, encode_column)},
                {"constraints", to_array(object.constraints, encode_constraint)},
                {"code", object.code},
                {"created", object.created},
                {"modified", object.modified},
                {"horizon", object.horizon},
                {"parent", object.parent_id},
                {"enabled", object.enabled},
                {"tracking", static_cast<int>(object.tracking)},
                {"sequence", Array{start, step, least, most, cycles}},
                {"rangeRight", object.partitions.right},
                {"boundaries", to_array(object.partitions.boundaries, to_base64)},
                {"placement", placement ? Array{placement->scheme, placement->column} : Value()},
                {"options", options},
                {"properties", to_array(object.properties, encode_property)},
                {"captures", to_array(object.captures, encode_capture)}};
}

CatalogObject decode(std::int64_t id, const Value& json) {
  CatalogObject object{
      .id = id,
      .kind = json["kind"].string(),
      .schema = json["schema"].string(),
      .name = json["name"].string(),
      .source = json["source"].string(),
      .columns = from_array(json["columns"], decode_column),
      .constraints = from_array(json["constraints"], decode_constraint),
      .code = json["code"].string(),
      .created = json["created"].integer(),
      .modified = json["modified"].integer(),
      .parent_id = json["parent"].integer(),
      .enabled = json["enabled"].boolean(),
      .horizon = json["horizon"].integer(),
      .tracking = static_cast<Tracking>(json["tracking"].integer()),
      .partitions = {json["rangeRight"].boolean(), from_array(json["boundaries"], decode_bytes)},
      .properties = from_array(json["properties"], decode_property),
      .captures = from_array(json["captures"], decode_capture)};

  if (const Array& parts = json["sequence"].array(); parts.size() == 5)
    object.sequence = {parts[0].integer(), parts[1].integer(), parts[2].integer(),
                       parts[3].integer(), parts[4].boolean()};
  if (const Array& parts = json["placement"].array(); parts.size() == 2)
    object.placement = {parts[0].string(), parts[1].string()};
  for (const auto& [name, value] : json["options"].object()) object.options[name] = value.string();
  return object;
}

}  // namespace weir::tsql
