#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/sqlite.hpp"
#include "tsql/statement_cache.hpp"
#include "tsql/syntax/ast.hpp"

namespace weir::tsql {

struct Column {
  std::int64_t id = 0;
  std::string name;
  Type type;
  bool nullable = true;
  std::optional<ast::Identity> identity;
  std::string computed;  // T-SQL.

  Collation collation;
  std::string declared;  // As in ast::ColumnDefinition.
  ast::Generated generated = {};
  bool hidden = false;
  bool is_kept = false;  // It is computed, and stored too, for a key.
  bool trims = false;    // It was made under ANSI_PADDING OFF.

  // Of a type that weir lacks. It can hold only NULL.
  [[nodiscard]] bool is_opaque() const { return !declared.empty() && !Type::is_built_in(declared); }
  [[nodiscard]] bool is_computed() const { return !computed.empty(); }
  [[nodiscard]] bool is_stored() const { return !is_computed() || is_kept; }
  [[nodiscard]] bool is_writable() const {
    return !is_computed() && type.id != TypeId::RowVersion && generated == ast::Generated::No;
  }
  [[nodiscard]] std::string sql() const;
  // Its name, storage class and collation, for CREATE TABLE.
  [[nodiscard]] std::string definition() const;
};

// Its columns are spelled as the table spells them.
struct Constraint : ast::Constraint {
  std::int64_t id = 0;
  std::int64_t parent_id = 0;
  bool enabled = true;

  [[nodiscard]] bool is_unique() const { return kind <= Kind::UniqueIndex; }
  // Whether SQLite has an index for it. A foreign key has one even while it is switched off.
  [[nodiscard]] bool is_indexed() const {
    return kind == Kind::ForeignKey || (kind <= Kind::Index && enabled && !columns.empty());
  }
};

struct Sequence {
  std::int64_t start = 0;
  std::int64_t step = 0;
  std::int64_t least = 0;
  std::int64_t most = 0;
  bool cycles = false;
};

enum class Tracking : std::uint8_t { Off, Rows, Columns };

// An extended property of an object, or of a part of it.
struct Property {
  std::string part_kind;  // Such as COLUMN; empty for the whole.
  std::string part;
  std::string name;
  Datum value;  // A sql_variant.
};

// What change data capture keeps of a table.
struct Capture {
  std::string instance;
  std::int64_t changes_id = 0;  // The change table.
  std::vector<std::string> columns;
};

struct Partitions {
  bool right = false;                   // As in ast::DefinePartitions.
  std::vector<std::string> boundaries;  // In rising order, each a sql_variant.
};

// What belongs to no schema is filed under its kind, in brackets.
inline std::string shelf_for(std::string_view kind) { return cat("(", lower(kind), ")"); }
constexpr std::string_view global_temporaries = "(shared)";
constexpr std::int64_t database_entry = 2;

// Anything that has a name. In SQLite, tables and columns are named by their ids, so no user's name
// is ever part of a statement.
struct CatalogObject {
  std::int64_t id = 0;
  std::string kind;  // The word after CREATE.
  std::string schema;
  std::string name;
  std::string source;
  std::vector<Column> columns;
  std::vector<Constraint> constraints;
  bool temporary = false;
  std::string code;  // As in sys.objects: U, V, P and so on. Empty for what is not listed there.
  Ticks created = 0;
  Ticks modified = 0;
  std::int64_t parent_id = 0;  // A trigger's table, or a system-versioned table's history.
  bool enabled = true;         // Of a trigger.
  std::int64_t horizon = 0;    // A view's * leaves out the columns with later ids.
  Tracking tracking = {};      // Of a table, or of the database.
  Sequence sequence;           // Its type is that of its one column.
  Partitions partitions;       // Likewise, of a partition function.
  std::optional<ast::Placement> placement;
  ast::Options options;  // What only some kinds have, such as an external table's LOCATION.
  std::vector<Property> properties;
  std::vector<Capture> captures;
  std::string store = "main.";  // The SQLite database that holds it.

  [[nodiscard]] std::string full_name() const;
  [[nodiscard]] bool has_schema() const { return !temporary && !schema.starts_with('('); }
  [[nodiscard]] bool is_external() const { return options.contains("FILE_FORMAT"); }
  [[nodiscard]] std::string option(std::string_view wanted) const;
  [[nodiscard]] const Column* identity() const;
  [[nodiscard]] std::string sql() const;
  [[nodiscard]] std::optional<std::size_t> find_column(std::string_view wanted) const;
  // Raises 207 if there is none.
  [[nodiscard]] std::size_t column_index(std::string_view wanted) const;
  [[nodiscard]] std::vector<std::size_t> column_indexes(
      const std::vector<std::string>& names) const;
  [[nodiscard]] const Constraint* primary_key() const;
  // The index that orders its rows, as far as its declaration says.
  [[nodiscard]] const Constraint* clustered_index() const;
  [[nodiscard]] const Constraint* default_of(const Column& column) const;
};
using ObjectPointer = std::shared_ptr<const CatalogObject>;

// The objects of a database file, or of a session's temporary storage. It lives in tables beside
// the data, so it commits and rolls back with them.
class Catalog {
public:
  // Lays out an empty database, and marks it with the format version.
  static void create(sqlite::Connection& connection, bool temporary);
  // Throws unless the file is a T-SQL database that this version can read, or can upgrade.
  static std::int64_t format_of(sqlite::Connection& connection, const Path& file,
                                const std::string& store);

  static constexpr std::int64_t format_version = 2;
  static constexpr const char* temporary_store = "work.";

  // `store` is the SQLite database, with a dot.
  explicit Catalog(sqlite::Connection& connection, std::string store = "main.");

  [[nodiscard]] const std::string& store() const { return store_; }

  ObjectPointer find(std::string_view schema, std::string_view name);
  ObjectPointer find(std::int64_t id);
  // Types have names of their own.
  ObjectPointer find_type(std::string_view schema, std::string_view name);
  // The entry for the database itself. Its `source` is what its init scripts call it.
  ObjectPointer database() { return find(database_entry); }
  ObjectPointer find_registered(std::string_view kind, std::string_view name) {
    return find(shelf_for(kind), name);
  }
  std::vector<ObjectPointer> triggers();
  std::vector<ObjectPointer> indexed_views();
  std::vector<ObjectPointer> all();
  // Each foreign key that points at `table`, with the table that has it.
  std::vector<std::pair<ObjectPointer, const Constraint*>> references_to(
      const CatalogObject& table);

  std::int64_t new_id();
  void save(const CatalogObject& object);
  void remove(const CatalogObject& object);

  // The last value given out by a table's identity or by a sequence; none if it is yet to start.
  // Change tracking keeps its version under 0, and a table's least valid one under minus its id.
  // Change data capture counts its transactions under the database's id.
  std::optional<std::int64_t> counter(std::int64_t key);
  void set_counter(std::int64_t key, std::optional<std::int64_t> value);
  std::int64_t row_version();
  std::int64_t next_row_version();

private:
  struct Snapshot;
  const Snapshot& current();
  void replace(std::int64_t id, const ObjectPointer& object);

  sqlite::Connection& connection_;
  std::string store_;
  StatementCache statements_;
  sqlite::Statement read_stamp_;
  std::shared_ptr<const Snapshot> snapshot_;
};

}  // namespace weir::tsql
