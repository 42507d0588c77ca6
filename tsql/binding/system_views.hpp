#pragma once

#include <span>
#include <string_view>

#include <functional>
#include "tsql/context.hpp"

namespace weir::tsql {

std::int64_t database_id_of(const Context& context, const OpenDatabase& database);

// A row of sys.objects: an object, or one of a table's constraints.
struct ListedObject {
  ObjectPointer object;
  const Constraint* rule = nullptr;

  [[nodiscard]] std::int64_t id() const {
    return rule ? rule->id : object->temporary ? -object->id : object->id;
  }
  [[nodiscard]] const std::string& name() const { return rule ? rule->name : object->name; }
  [[nodiscard]] std::string code() const;
  // Of a module, a check or a default.
  [[nodiscard]] std::string definition() const;
};

std::vector<ListedObject> listed_objects(Context& context, bool temporary = false);
inline std::int64_t user_type_id(const CatalogObject& type) { return type.id + 256; }

// Gathers the rows of a view of the catalog.
struct ViewRows {
  // An integer, a flag or a text, or none.
  struct Field : Datum {
    Field(const char* text) : Datum(text) {}
    Field(std::string text) : Datum(std::move(text)) {}
    Field(Datum value) : Datum(std::move(value)) {}
    template <std::integral Number>
    Field(Number number) : Datum(static_cast<std::int64_t>(number)) {}
  };

  void add(std::initializer_list<Field> fields) { rows.emplace_back(fields.begin(), fields.end()); }
  // Adds to the last row.
  void extend(std::initializer_list<Field> fields) {
    rows.back().insert(rows.back().end(), fields.begin(), fields.end());
  }
  // With the codes in `kinds`.
  [[nodiscard]] std::vector<ListedObject> objects(std::string_view kinds) const;

  // Starts a row for each with the columns of sys.objects, and has `more` add the rest.
  void list(std::string_view kinds,
            const std::function<void(const ListedObject&, const CatalogObject&)>& more = {});
  [[nodiscard]] std::vector<ObjectPointer> registered(std::string_view kind) const;

  Context& context;
  bool temporary = false;  // The view is tempdb's.
  std::vector<Row> rows;
};

inline Datum number_if(bool present, std::int64_t number) {
  return present ? Datum(number) : Datum();
}
inline Datum text_if(bool present, std::string_view text) {
  return present ? Datum(std::string(text)) : Datum();
}

struct SystemView {
  std::string_view names;
  // Text, unless it starts with a mark: # int, % bigint, ? bit, @ datetime, * long text, ~
  // sql_variant.
  std::string_view columns;
  void (*fill)(ViewRows&);
  bool lists_objects = false;  // Its columns come after those of sys.objects.
};

std::vector<ResultColumn> described_columns(std::string_view marked);
std::int64_t schema_id_of(Context& context, const CatalogObject& object);
std::int64_t column_id(const CatalogObject& table, const std::string& name);
// A clustered index is 1. Without one, 0 is the heap.
std::int64_t index_id(const CatalogObject& table, const Constraint& rule);

std::span<const SystemView> sys_views();
std::span<const SystemView> index_views();
std::span<const SystemView> database_views();
std::span<const SystemView> information_schema_views();

}  // namespace weir::tsql
