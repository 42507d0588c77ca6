#include "connectors/delta/column_mapping.hpp"

#include "core/encoding.hpp"
#include "core/text.hpp"

namespace weir::connectors::delta {
namespace {

constexpr const char* name_key = "delta.columnMapping.physicalName";
constexpr const char* id_key = "delta.columnMapping.id";

using Change = std::function<void(Object& field)>;

Array changed_fields(const Array& fields, const Change& change);

Value changed_type(const Value& type, const Change& change) {
  if (!type.is_object()) return type;
  Object changed = type.object();
  for (const char* part : {"elementType", "keyType", "valueType"}) {
    if (!type[part].is_null()) changed.set(part, changed_type(type[part], change));
  }
  if (type["fields"].is_array())
    changed.set("fields", changed_fields(type["fields"].array(), change));
  return changed;
}

Array changed_fields(const Array& fields, const Change& change) {
  Array all;
  for (const Value& field : fields) {
    Object changed = field.object();
    change(changed);
    changed.set("type", changed_type(field["type"], change));
    all.emplace_back(std::move(changed));
  }
  return all;
}

}  // namespace

bool maps_columns(const Snapshot& snapshot) {
  // The setting counts only where the protocol has the feature.
  const Value& protocol = snapshot.protocol;
  const bool is_allowed =
      protocol["minReaderVersion"].integer() == 2 || snapshot.has_feature("columnMapping");
  return is_allowed && is_one_of(snapshot.setting("delta.columnMapping.mode"), "name id");
}

std::string stored_name(const Snapshot& snapshot, const Value& field) {
  const Value& mapped = field["metadata"][name_key];
  return (mapped.is_string() && maps_columns(snapshot) ? mapped : field["name"]).string();
}

std::int64_t field_id(const Value& field) { return field["metadata"][id_key].integer(); }

Array as_stored(const Snapshot& snapshot, const Array& fields) {
  return changed_fields(fields,
                        [&](Object& field) { field.set("name", stored_name(snapshot, field)); });
}

Array with_mapping(const Array& fields, std::int64_t& last_id) {
  return changed_fields(fields, [&](Object& field) {
    Object notes = Value(field)["metadata"].object();
    if (notes.find(name_key)) return;
    notes.set(id_key, ++last_id);
    notes.set(name_key, "col-" + new_guid());
    field.set("metadata", std::move(notes));
  });
}

}  // namespace weir::connectors::delta
