#include "dataflow/run/delta_table.hpp"

#include <algorithm>
#include <ranges>

#include "connectors/delta/column_mapping.hpp"
#include "connectors/delta/deletion_vector.hpp"
#include "core/time_parser.hpp"
#include "dataflow/plan/conversions.hpp"
#include "dataflow/run/staging.hpp"

namespace weir::dataflow {

namespace delta = connectors::delta;

namespace {

Type decimal_of(const std::string& name) {
  const std::vector<std::string> digits = split(name.substr(8, name.size() - 9), ",");
  const auto precision = parse_integer(trim(digits[0]));
  const auto scale = parse_integer(trim(digits.back()));
  if (digits.size() != 2 || !name.ends_with(')') || precision < 1 || precision > 38 || scale < 0 ||
      scale > precision)
    refuse("the Delta type " + name);
  return Type::decimal(static_cast<int>(*precision), static_cast<int>(*scale));
}

// In the mode `id` the number decides, though writers give the stored name as well.
void check_field_ids(const delta::Table& table, const delta::Snapshot& snapshot,
                     const Stored& data) {
  if (!delta::maps_columns(snapshot) ||
      !iequals(snapshot.setting("delta.columnMapping.mode"), "id"))
    return;
  for (const Value& field : snapshot.fields()) {
    const auto [first, last] = data.names_by_id.equal_range(delta::field_id(field));
    for (const auto& entry : std::ranges::subrange(first, last)) {
      if (entry.second == delta::stored_name(snapshot, field)) continue;
      table.fail("Unsupported", cat("has files that give '", field["name"].string(),
                                    "' only by its number, which weir does not support"));
    }
  }
}

// Takes out the rows that deletion vectors list, and counts them.
std::int64_t drop_deleted_rows(Session& session, const delta::Table& table,
                               const std::vector<Value>& files, Stream& stream) {
  const auto has_vector = [](const Value& file) { return !file["deletionVector"].is_null(); };
  if (std::ranges::none_of(files, has_vector)) return 0;

  Stage stage(session, false);
  connectors::Batcher places({{"file", connectors::Kind::Int64}, {"row", connectors::Kind::Int64}},
                             stage);
  for (std::int64_t number = 0; const Value& file : files) {
    delta::for_each_deleted_row(table, file, [&](std::int64_t row) {
      places.add(number);
      places.add(row);
      places.end_row();
    });
    ++number;
  }
  places.flush();

  const Stream deleted = stage.finish().stream;
  const auto is_same = [&](std::size_t i) {
    return test("==", {stream.order[i].arguments[0], deleted.columns[i].value});
  };
  stream.node = std::make_shared<Node>(Node{.kind = Node::Kind::Join,
                                            .inputs = {stream.node, deleted.node},
                                            .condition = test("&&", {is_same(0), is_same(1)}),
                                            .join = "ANTI"});
  stream.is_in_order = false;
  return stage.rows;
}

}  // namespace

Expr renamed(const Expr& value, const Type& to) {
  const Type& from = value.type;
  if (from == to) return value;
  if (to.is(TypeId::Struct)) {
    std::vector<Expr> fields;
    for (const std::string& name : from.names)
      fields.push_back(renamed(field_of(value, name), to.parts[fields.size()]));
    return when(test("is not null", {value}), make_struct(to.names, std::move(fields)));
  }
  if (to.is(TypeId::Array)) {
    const Expr item = new_column(from.parts[0]);
    return operation("map", to, {value, lambda({item}, renamed(item, to.parts[0]))});
  }
  const auto side = [&](const char* name, std::size_t i) {
    return renamed(operation(name, Type::array_of(from.parts[i]), {value}),
                   Type::array_of(to.parts[i]));
  };
  return when(test("is not null", {value}),
              operation("keyValues", to, {side("map keys", 0), side("map values", 1)}));
}

Type type_of_delta(const Value& type, bool stored) {
  const std::string& name = type.is_string() ? type.string() : type["type"].string();
  if (name == "array") return Type::array_of(type_of_delta(type["elementType"], stored));
  if (name == "map")
    return {.id = TypeId::Map,
            .parts = {type_of_delta(type["keyType"], stored),
                      type_of_delta(type["valueType"], stored)}};
  if (name == "timestamp" || name == "timestamp_ntz")
    return {TypeId::Timestamp, stored && name == "timestamp" ? in_utc : 0};
  if (name == "void") return string_type;  // It holds only NULL.
  if (name.starts_with("decimal(")) return decimal_of(name);
  if (name != "struct") {
    const auto simple = Type::named(name);
    if (!simple) refuse("the Delta type " + name);
    return *simple;
  }
  Type record{TypeId::Struct};
  for (const Value& field : type["fields"].array()) {
    record.names.push_back(field["name"].string());
    record.parts.push_back(type_of_delta(field["type"], stored));
  }
  return record;
}

Value delta_type_of(const Type& type) {
  if (type.is(TypeId::Array))
    return Object{
        {"type", "array"}, {"elementType", delta_type_of(type.parts[0])}, {"containsNull", true}};
  if (type.is(TypeId::Map))
    return Object{{"type", "map"},
                  {"keyType", delta_type_of(type.parts[0])},
                  {"valueType", delta_type_of(type.parts[1])},
                  {"valueContainsNull", true}};
  if (!type.is(TypeId::Struct)) return type.is(TypeId::Null) ? "string" : type.text();
  Array fields;
  for (const std::string& name : type.names)
    fields.emplace_back(Object{{"name", name},
                               {"type", delta_type_of(type.parts[fields.size()])},
                               {"nullable", true},
                               {"metadata", Object()}});
  return Object{{"type", "struct"}, {"fields", fields}};
}

Opened scan_delta(Session& session, const delta::Table& table, const delta::Snapshot& snapshot,
                  const std::vector<Value>& files) {
  std::vector<connectors::Entry> entries;
  for (const Value& file : files) {
    const auto entry = table.store.find(table.data_file(file));
    if (!entry)
      table.fail("DeltaFileMissing",
                 cat("lacks its file '", file["path"].string(), "' at version ", snapshot.version),
                 "a vacuum removes the files of old versions");
    entries.push_back(*entry);
  }
  const Stored data = open_parquet(session, table.store, entries);
  const std::vector<Field>& present = data.fields;
  if (data.is_staged) session.note_staged(table.root);
  const std::vector<std::string> partition_columns = snapshot.partition_columns();
  check_field_ids(table, snapshot, data);
  const Array fields = snapshot.fields();
  const Array stored_fields = delta::as_stored(snapshot, fields);
  std::vector<Field> wanted;
  for (const Value& field : stored_fields) {
    const auto stored = std::ranges::find_if(
        present, [&](const Field& known) { return iequals(known.name, field["name"].string()); });
    wanted.push_back({stored == present.end() ? "" : stored->name, type_of_delta(field["type"])});
  }
  Stream stream = scan_files(data, wanted);
  const std::int64_t deleted = drop_deleted_rows(session, table, files, stream);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    Column& column = stream.columns[i];
    column.name = fields[i]["name"].string();
    column.value = stream.add(renamed(column.value, type_of_delta(fields[i]["type"])));
    if (std::ranges::none_of(partition_columns,
                             [&](const std::string& name) { return iequals(name, column.name); }))
      continue;
    std::vector<std::optional<std::string>> values;
    for (const Value& file : files) {
      const std::string& text = file["partitionValues"][stored_fields[i]["name"].string()].string();
      values.push_back(text.empty() ? std::nullopt : std::optional(text));
    }
    const Type& type = wanted[i].type;
    const Expr text = by_file(stream, values);
    column.value = stream.add(
        type.is(TypeId::Binary) ? convert(text, type)
        : type.is(TypeId::Timestamp)
            ? operation("cast", type, {operation("cast", {TypeId::Timestamp, in_utc}, {text})})
            : operation("cast", type, {text}));
  }
  return {{std::move(stream)}, data.rows - deleted};
}

Opened open_delta_source(Session& session, const Terminal& source,
                         const datasets::Endpoint& place) {
  const Properties& options = source.options;
  delta::AsOf as_of;
  if (options.has("versionAsOf")) as_of.version = options.integer("versionAsOf", 0, 0, INT64_MAX);
  if (options.has("timestampAsOf")) {
    const auto moment = parse_timestamp(options.text("timestampAsOf"));
    if (!moment || as_of.version)
      options.reject("timestampAsOf", "a timestamp, given without versionAsOf");
    as_of.milliseconds = (moment->utc() - unix_epoch) / ticks_per_millisecond;
  }
  return open_delta_table(session, place, as_of, options.flag("ignoreNoFilesFound"));
}

Opened open_delta_table(Session& session, const datasets::Endpoint& place, const delta::AsOf& as_of,
                        bool may_be_missing) {
  const auto store = session.transfer.connections.store(place.service, session.transfer.stop);
  const delta::Table table{*store, place.location().folder_path()};

  const delta::Snapshot snapshot = delta::read_snapshot(table, as_of);
  if (snapshot.version < 0 && !may_be_missing)
    table.fail("PathNotFound", "does not exist",
               cat("it was sought in ", store->describe(table.root)));
  if (!as_of.version && !as_of.milliseconds)
    session.delta_versions.try_emplace(store->describe(table.root), snapshot.version);
  std::vector<Value> files;
  for (const auto& entry : snapshot.files) files.push_back(entry.second);
  std::ranges::stable_sort(files, {},
                           [](const Value& file) { return file["modificationTime"].integer(); });
  return scan_delta(session, table, snapshot, files);
}

}  // namespace weir::dataflow
