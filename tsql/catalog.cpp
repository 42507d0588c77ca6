#include "tsql/catalog.hpp"

#include <algorithm>
#include <deque>
#include <mutex>

#include "core/json.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"
#include "tsql/catalog_json.hpp"
#include "tsql/error.hpp"
#include "tsql/syntax/parser.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/storage.hpp"

namespace weir::tsql {
namespace {

constexpr std::int64_t application_id = 0x77656972;  // "weir"

std::string name_key(std::string_view schema, std::string_view name, bool of_type = false) {
  return unicode_lower(
      cat(trim_trailing_spaces(schema), of_type ? '\1' : '\0', trim_trailing_spaces(name)));
}

std::string name_key(const CatalogObject& object) {
  return name_key(object.schema, object.name, object.kind == "TYPE");
}

}  // namespace

std::string Column::sql() const { return cat("c", id); }

std::string Column::definition() const {
  return cat(sql(), " ", storage_class(type), collate_clause(type, collation));
}

const Column* CatalogObject::identity() const {
  const auto found = std::ranges::find_if(
      columns, [](const Column& column) { return column.identity.has_value(); });
  return found == columns.end() ? nullptr : &*found;
}

std::string CatalogObject::full_name() const {
  return has_schema() ? cat(schema, ".", name) : name;
}

std::string CatalogObject::option(std::string_view wanted) const {
  const auto found = options.find(wanted);
  return found == options.end() ? "" : found->second;
}

std::string CatalogObject::sql() const { return cat(store, temporary ? "x" : "t", id); }

std::optional<std::size_t> CatalogObject::find_column(std::string_view wanted) const {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (same_name(columns[i].name, wanted)) return i;
  }
  return std::nullopt;
}

std::size_t CatalogObject::column_index(std::string_view wanted) const {
  if (const auto index = find_column(wanted)) return *index;
  raise(207, cat("Invalid column name '", wanted, "'."), suggest(wanted, names_of(columns)));
}

std::vector<std::size_t> CatalogObject::column_indexes(
    const std::vector<std::string>& names) const {
  std::vector<std::size_t> indexes;
  indexes.reserve(names.size());
  for (const std::string& wanted : names) indexes.push_back(column_index(wanted));
  return indexes;
}

const Constraint* CatalogObject::primary_key() const {
  const auto found =
      std::ranges::find(constraints, Constraint::Kind::PrimaryKey, &Constraint::kind);
  return found == constraints.end() ? nullptr : &*found;
}

const Constraint* CatalogObject::clustered_index() const {
  for (const Constraint& rule : constraints) {
    if (rule.clustered == true) return &rule;
  }
  const Constraint* key = primary_key();
  return key && !key->clustered ? key : nullptr;
}

const Constraint* CatalogObject::default_of(const Column& column) const {
  const auto found = std::ranges::find_if(constraints, [&](const Constraint& rule) {
    return rule.kind == Constraint::Kind::Default && rule.columns[0] == column.name;
  });
  return found == constraints.end() ? nullptr : &*found;
}

// Every change gives the catalog a new random stamp, so an equal stamp means equal content, in
// whichever session or process it was read.
struct Catalog::Snapshot {
  std::int64_t stamp = 0;
  std::string store;
  std::map<std::int64_t, ObjectPointer> by_id;
  std::map<std::string, ObjectPointer> by_name;
  std::map<std::int64_t, ObjectPointer> triggers;
  std::map<std::int64_t, ObjectPointer> indexed_views;

  void add(const ObjectPointer& object) {
    by_id[object->id] = by_name[name_key(*object)] = object;
    if (object->kind == "TRIGGER") triggers[object->id] = object;
    if (object->kind == "VIEW" && !object->constraints.empty()) indexed_views[object->id] = object;
  }
};

void Catalog::create(sqlite::Connection& connection, bool temporary) {
  const std::string_view prefix = temporary ? temporary_store : "main.";
  connection.execute(cat(
      "CREATE TABLE ", prefix, "weir_objects (id INTEGER PRIMARY KEY, definition TEXT NOT NULL);",
      "CREATE TABLE ", prefix, "weir_counters (object INTEGER PRIMARY KEY, last INTEGER);",
      "CREATE TABLE ", prefix, "weir_state (stamp INTEGER, last_id INTEGER, row_version INTEGER);",
      "INSERT INTO ", prefix, "weir_state VALUES (0, 100, 2000);"));
  if (temporary) return;
  connection.execute(
      cat("PRAGMA application_id = ", application_id, "; PRAGMA user_version = ", format_version));
  Catalog catalog(connection);
  catalog.save({.id = 1, .kind = "SCHEMA", .name = "dbo"});
  catalog.save({.id = database_entry, .kind = "DATABASE"});
}

std::int64_t Catalog::format_of(sqlite::Connection& connection, const Path& file,
                                const std::string& store) {
  if (connection.query_integer(cat("PRAGMA ", store, "application_id")) != application_id) {
    throw Error("InvalidDatabase", cat("'", file.string(), "' is not an embedded T-SQL database."),
                "bind a plain SQLite file with sqlite: in place of tsql:");
  }
  const std::int64_t version = connection.query_integer(cat("PRAGMA ", store, "user_version"));
  if (version < 1 || version > format_version) {
    throw Error("InvalidDatabase",
                cat("'", file.string(), "' has format ", version, ", and this weir reads format ",
                    format_version, "."),
                "upgrade weir");
  }
  return version;
}

Catalog::Catalog(sqlite::Connection& connection, std::string store)
    : connection_(connection),
      store_(std::move(store)),
      statements_(connection),
      read_stamp_(connection, cat("SELECT stamp FROM ", store_, "weir_state")) {}

const Catalog::Snapshot& Catalog::current() {
  read_stamp_.with().step();
  const std::int64_t stamp = read_stamp_.integer(0);
  read_stamp_.reset();
  if (snapshot_ && snapshot_->stamp == stamp) return *snapshot_;

  // Each activity opens a session of its own, so recent snapshots are shared.
  static std::mutex mutex;
  static std::deque<std::shared_ptr<const Snapshot>> recent;
  std::unique_lock lock(mutex);
  const auto known = std::ranges::find_if(
      recent, [&](const auto& one) { return one->stamp == stamp && one->store == store_; });
  if (known != recent.end()) return *(snapshot_ = *known);
  lock.unlock();

  auto loaded = std::make_shared<Snapshot>(stamp, store_);
  sqlite::Statement rows(connection_, cat("SELECT id, definition, stamp FROM ", store_,
                                          "weir_objects, ", store_, "weir_state"));
  while (rows.step()) {
    auto object =
        std::make_shared<CatalogObject>(decode(rows.integer(0), parse_json(rows.text(1))));
    object->store = store_;
    object->temporary = store_ == temporary_store;
    loaded->add(object);
    loaded->stamp = rows.integer(2);
  }
  lock.lock();
  recent.push_front(loaded);
  if (recent.size() > 16) recent.pop_back();
  return *(snapshot_ = loaded);
}

ObjectPointer Catalog::find(std::string_view schema, std::string_view name) {
  const auto& objects = current().by_name;
  const auto found = objects.find(name_key(schema, name));
  return found == objects.end() ? nullptr : found->second;
}

ObjectPointer Catalog::find(std::int64_t id) {
  const auto& objects = current().by_id;
  const auto found = objects.find(id);
  return found == objects.end() ? nullptr : found->second;
}

ObjectPointer Catalog::find_type(std::string_view schema, std::string_view name) {
  const auto& objects = current().by_name;
  const auto found = objects.find(name_key(schema, name, true));
  return found == objects.end() ? nullptr : found->second;
}

std::vector<ObjectPointer> Catalog::triggers() {
  std::vector<ObjectPointer> objects;
  for (const auto& entry : current().triggers) objects.push_back(entry.second);
  return objects;
}

std::vector<ObjectPointer> Catalog::indexed_views() {
  std::vector<ObjectPointer> objects;
  for (const auto& entry : current().indexed_views) objects.push_back(entry.second);
  return objects;
}

std::vector<ObjectPointer> Catalog::all() {
  std::vector<ObjectPointer> objects;
  for (const auto& entry : current().by_id) objects.push_back(entry.second);
  return objects;
}

std::vector<std::pair<ObjectPointer, const Constraint*>> Catalog::references_to(
    const CatalogObject& table) {
  std::vector<std::pair<ObjectPointer, const Constraint*>> references;
  if (table.temporary) return references;
  for (const auto& [id, child] : current().by_id) {
    for (const Constraint& rule : child->constraints) {
      if (rule.parent_id == table.id) references.emplace_back(child, &rule);
    }
  }
  return references;
}

std::int64_t Catalog::new_id() {
  return statements_.integer(
      cat("UPDATE ", store_, "weir_state SET last_id = last_id + 1 RETURNING last_id"));
}

std::int64_t Catalog::row_version() {
  return statements_.integer(cat("SELECT row_version FROM ", store_, "weir_state"));
}

std::int64_t Catalog::next_row_version() {
  return statements_.integer(
      cat("UPDATE ", store_, "weir_state SET row_version = row_version + 1 RETURNING row_version"));
}

void Catalog::save(const CatalogObject& object) {
  current();
  sqlite::Statement(connection_,
                    cat("INSERT OR REPLACE INTO ", store_, "weir_objects VALUES (?, ?)"))
      .with(object.id, to_json(encode(object)))
      .run();
  auto saved = std::make_shared<CatalogObject>(object);
  saved->store = store_;
  replace(object.id, saved);
}

void Catalog::remove(const CatalogObject& object) {
  current();
  connection_.execute(cat("DELETE FROM ", store_, "weir_objects WHERE id = ", object.id,
                          "; DELETE FROM ", store_,
                          "weir_counters WHERE abs(object) = ", object.id));
  replace(object.id, nullptr);
}

void Catalog::replace(std::int64_t id, const ObjectPointer& object) {
  auto changed = std::make_shared<Snapshot>(*snapshot_);
  if (const auto old = changed->by_id.extract(id)) {
    changed->by_name.erase(name_key(*old.mapped()));
    changed->triggers.erase(id);
    changed->indexed_views.erase(id);
  }
  if (object) changed->add(object);
  changed->stamp = statements_.integer(
      cat("UPDATE ", store_, "weir_state SET stamp = random() RETURNING stamp"));
  snapshot_ = std::move(changed);
}

std::optional<std::int64_t> Catalog::counter(std::int64_t key) {
  const auto query =
      statements_.lend(cat("SELECT last FROM ", store_, "weir_counters WHERE object = ?"));
  return query->with(key).step() && !query->is_null(0) ? std::optional(query->integer(0))
                                                       : std::nullopt;
}

void Catalog::set_counter(std::int64_t key, std::optional<std::int64_t> value) {
  statements_.lend(cat("INSERT OR REPLACE INTO ", store_, "weir_counters VALUES (?, ?)"))
      ->with(key, value)
      .run();
}

}  // namespace weir::tsql
