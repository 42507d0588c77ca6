#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <memory>
#include <set>
#include "tsql/binding/from_clause.hpp"
#include "tsql/context.hpp"
#include "tsql/syntax/ast.hpp"

// Looks names up, works out types as SQL Server would, and writes SQLite SQL that means the same.
namespace weir::tsql {

// The row of a table that a source's row comes from, which is what a change through it changes.
struct BaseRow {
  ObjectPointer table;
  std::string rowid;
  // For each view WITH CHECK OPTION on the way: SQL that finds the rowid ?1 in that view.
  std::vector<std::string> checks;
  std::vector<std::int64_t> views;  // All on the way, outermost last.
};

struct NamedValue {
  std::string name;
  Typed value;
  const Column* origin = nullptr;  // The table's column, if it is nothing more than that.
  std::string qualifier;
  std::size_t base = 0;  // With an origin, which of the base rows it is in.
};

// Something in a FROM clause.
struct Source {
  std::string name;    // Its alias, or else the table's name.
  std::string schema;  // Empty under an alias.
  std::string sql_alias;
  std::vector<NamedValue> columns;
  std::vector<BaseRow> bases;
  ObjectPointer object;  // The table or view, if it is one.
  std::string written;   // Its name, whatever its alias.
  bool is_system_view = false;
  int depth = 0;           // As in Relation.
  std::string row_number;  // The SQL of a column that only numbers its rows from 1.
};

// The names that one level of a query can see.
struct Scope {
  Scope* outer = nullptr;
  std::vector<Source> sources;

  // While the select list, HAVING and ORDER BY are bound:
  bool may_aggregate = false;
  bool may_window = false;
  bool in_aggregate = false;
  bool has_aggregate = false;
  std::vector<std::string> group_keys;
  std::vector<std::string> ungrouped;  // Columns seen outside any aggregate or key.
  // With several groupings: for each key, the condition that the row's grouping has it.
  std::map<std::string, std::string> key_presence;
  const NameMap<ast::Window>* windows = nullptr;
  std::string presorted;  // An ORDER BY that the rows come in already.
};

// A bound query. Its columns are c0, c1, … in the SQL that it renders.
struct Relation {
  std::vector<NamedValue> columns;
  std::string tail;  // From " FROM" on.
  bool distinct = false;
  bool ordered = false;  // It sorts or limits, so it cannot be a term of a compound as it is.

  std::vector<BaseRow> bases;

  int depth = 0;  // How many queries with computed columns SQLite would merge into this one.
  bool is_transparent = false;  // A condition on its columns reaches the indexes of its tables.

  // `with_bases` adds their rowids, as r0, r1, ….
  [[nodiscard]] std::string sql(bool with_bases = false) const;
  // SQL for all its rows, packed.
  [[nodiscard]] std::string packed() const;
  [[nodiscard]] std::vector<ResultColumn> result_columns() const;
};

class XmlDocuments;

// For one statement. The kernels in its SQL last as long as it does.
class Binder {
public:
  explicit Binder(Context& session, std::int64_t recursion_limit = 100);
  Binder(const Binder&) = delete;
  Binder& operator=(const Binder&) = delete;
  ~Binder();

  Typed value(const ast::Expression& expression, Scope& scope);
  std::vector<Typed> values(const std::vector<ast::Expression>& expressions, Scope& scope);
  std::string condition(const ast::Expression& expression, Scope& scope);
  // Null if no source in reach has it.
  const NamedValue* find_column(const ast::Expression& reference, Scope& scope) const;
  // As `value`, but it may also be a column of nodes().
  Typed value_or_node(const ast::Expression& expression, Scope& scope);
  // Of an expression that reads no table's row.
  TypedDatum evaluate(const ast::Expression& expression);
  Datum evaluate(const Typed& value);

  Typed constant(const Type& type, Datum value);
  Typed converted(const Typed& value, const Type& to);
  Typed cast(const Typed& value, const Type& to, std::optional<int> style = {},
             bool or_null = false);
  // The collation to compare by. Raises 468 for a conflict.
  [[nodiscard]] Collation collation_of(const Collating& collating) const;
  // The same for a new column, which takes either of two that conflict.
  [[nodiscard]] Collation collation_for_column(const Collating& collating) const;
  // Converts them all to their common type.
  Type unify(std::vector<Typed>& values);

  enum class Nulls : std::uint8_t { GiveNull, AreSeen };
  // `name` must tell this computation from any other on arguments of the same types. With constant
  // arguments it is done at once.
  Typed apply(std::string_view name, const Type& result, const std::vector<Typed>& arguments,
              Compute compute, Nulls nulls = Nulls::GiveNull);
  // The same, but never before a row needs it.
  Typed apply_later(std::string_view name, const Type& result, const std::vector<Typed>& arguments,
                    Compute compute);
  Typed apply_for_each_row(const Type& result, std::function<Datum()> compute);
  Typed apply_for_each_row(const Type& result, const std::vector<Typed>& arguments,
                           Compute compute);
  std::int64_t kernel(std::string_view name, Kernel kernel);
  std::int64_t lookup(Lookup lookup);
  // The name of a table, not yet made, that is dropped when the statement ends.
  std::string scratch_table();

  std::string new_alias() { return cat("s", ++aliases_); }

  // The common table expressions in reach, innermost last.
  struct CommonTable {
    std::string name;
    Relation relation;
    std::string recursive_name;  // Set while its own recursive part is bound.
    std::string recursive_alias;
  };
  std::vector<CommonTable> common_tables;
  std::vector<ObjectPointer> tables;  // Keeps `origin` pointers alive.
  int view_depth = 0;
  std::size_t literal_bytes = 0;  // Of the constants, which SQL must hold however long they are.
  bool tracks_rows = false;       // Whether relations keep their `bases`.
  bool calls_modules = false;   // Whether a kernel runs the user's code, or draws from a sequence.
  bool in_policy = false;       // A security policy's predicate sees every row.
  bool only_describes = false;  // No row will be read.
  std::string looked_up;  // The SQL that its lookups run, which is not in the statement's own.
  std::set<std::string, IgnoreCase> changing_variables;  // They are read anew for each row.
  std::shared_ptr<XmlDocuments> documents;
  // FOR SYSTEM_TIME, while a view that has it is bound.
  struct Period {
    std::string kind;
    std::vector<std::string> times;
  };
  std::optional<Period> period;
  const NameMap<Typed>* parameters = nullptr;  // Of the inline function that is being bound.

  Context& context;
  const std::int64_t max_recursion;
  const Ticks now;                          // The same for the whole statement.
  std::optional<std::size_t> fault_offset;  // Of the innermost part that could not be bound.

private:
  Typed bind_value(const ast::Expression& expression, Scope& scope);
  std::string bind_condition(const ast::Expression& expression, Scope& scope);
  Typed column(const ast::Expression& reference, Scope& scope);
  Typed case_of(const ast::Expression& expression, Scope& scope);
  Typed variable(const ast::Expression& reference);
  Typed explicit_cast(const ast::Expression& expression, Scope& scope);
  std::optional<Typed> recoded(const Typed& value, const Type& to);
  Typed subquery(const ast::Query& query, Scope& scope);
  std::string in_list(const ast::Expression& expression, Scope& scope);
  std::string quantified(const ast::Expression& expression, Scope& scope);

  std::map<std::string, std::int64_t> kernels_;
  std::vector<std::int64_t> lookups_;
  std::vector<std::string> scratch_tables_;
  int aliases_ = 0;
};

// operators.cpp
// The type that a value has when it meets a decimal.
Type decimal_view(const Typed& value);
Typed bind_operator(Binder& binder, const std::string& symbol, std::vector<Typed> operands);
// Converts values so that SQLite compares them as SQL Server would. Where it can, it converts
// constants to the other side's type, so that an index on a column still serves.
void make_comparable(Binder& binder, std::vector<Typed>& values);
std::string bind_comparison(Binder& binder, std::string_view symbol, Typed left, Typed right);
Typed bind_like(Binder& binder, std::vector<Typed> arguments);

// aggregates.cpp
bool is_aggregate(const ast::Expression& call);
// (SELECT NULL) and the like, which stand in ORDER BY for no order at all.
bool is_unordered(const ast::Expression& key);
// With what it takes from the WINDOW clause.
ast::Window whole_window(const ast::Window& window, const Scope& scope);
std::string over_clause(Binder& binder, const ast::Window& window, Scope& scope);
Typed bind_aggregate(Binder& binder, const ast::Expression& call, Scope& scope);
std::string bind_orderings(Binder& binder, const std::vector<ast::Ordering>& orderings,
                           Scope& scope);

// window_functions.cpp. Those that are no aggregates.
bool is_window_function(std::string_view name);
Typed bind_window_function(Binder& binder, const ast::Expression& call, Scope& scope);
// An aggregate of the values that are not NULL, in the order of any window.
Typed among(Binder& binder, const Typed& value, const Type& result, const std::string& over,
            Compute compute);
void check_count(const ast::Expression& call, std::size_t least, std::size_t most);

// groupings.cpp
// Adds to `from`, which is empty or starts with " FROM", and gives the GROUP BY clause.
std::string bind_group_by(Binder& binder, const ast::Query& query, Scope& scope, std::string& from);
// A key as it stands outside aggregates: NULL in the groupings that lack it.
Typed as_grouped(const Typed& value, const Scope& scope);
// GROUPING and GROUPING_ID.
Typed bind_grouping(Binder& binder, const ast::Expression& call, Scope& scope);

// terms.cpp
std::vector<Term> bind_terms(Binder& binder, const ast::Expression& condition, Scope& scope);
// Whether it has no subquery, aggregate or window.
bool is_plain(const ast::Expression& expression);

// joins.cpp. Gives a lookup to each source that needs one, and says whether any did.
bool plan_joins(Binder& binder, FromClause& from, std::vector<Term>& where);

// methods.cpp
Typed bind_method(Binder& binder, const ast::Expression& call, Scope& scope);
// What looks like a function or a column, as in Node.GetLevel() or Place.Lat. Nothing if it is one.
std::optional<Typed> bind_as_method(Binder& binder, const ast::Expression& reference, Scope& scope);

// xml_methods.cpp
// The type of a column of nodes(). Its values point into the binder's documents.
constexpr Type xml_node_type{TypeId::Xml, max_length, 1};
Typed bind_xml_method(Binder& binder, const ast::Expression& call, const Typed& xml, Scope& scope);
Relation bind_nodes(Binder& binder, const ast::TableSource& from, Scope& outer);

// file_sources.cpp
Relation bind_open_rowset(Binder& binder, const ast::TableSource& from);
Relation bind_external_table(Binder& binder, const CatalogObject& table);

// system_functions.cpp. Those of SQL Server's functions that are queries. Null if it is none.
ObjectPointer find_system_function(std::string_view name);
bool is_system_table_function(std::string_view name);

// descriptions.cpp. The rows of sys.dm_exec_describe_first_result_set.
ResultSet describe_first_result(Context& context, const std::string& batch,
                                const std::string& parameters);

// functions.cpp
Typed bind_function(Binder& binder, const ast::Expression& call, Scope& scope);

// Whether there is such a built-in function, of any kind.
bool is_builtin(std::string_view name);

// queries.cpp
Relation bind_query(Binder& binder, const ast::Query& query, Scope* outer = nullptr);
Relation bind_values(Binder& binder, std::vector<std::vector<Typed>> rows);
std::vector<NamedValue> bind_select_items(Binder& binder, const std::vector<ast::SelectItem>& items,
                                          Scope& scope);
std::int64_t bind_row_count(Binder& binder, const ast::Expression& count);
// `from` has `model`'s columns, as c0, c1, ….
Relation selecting_from(Binder& binder, const Relation& model, const std::string& from);
// The same rows, selected from it as a subquery.
Relation wrapped(Binder& binder, const Relation& relation);
// Converts each column to its common type across them.
std::vector<Relation> aligned(Binder& binder, std::vector<Relation> terms);

// shortcuts.cpp. Where SQLite, left to itself, would take far longer than SQL Server.
// Has a numbered source stop at the last number that `where` lets through.
void limit_numbered_sources(Binder& binder, const ast::Expression& where, Scope& scope,
                            FromClause& from);
// Lets ROW_NUMBER count off a cross join as it is made, and not after all of it is sorted.
void stream_row_numbers(Binder& binder, const ast::Query& query, Scope& scope, FromClause& from);
constexpr std::string_view streamed_row_number = "ROW_NUMBER() OVER ( )";

// common_tables.cpp
void bind_common_tables(Binder& binder, const std::vector<ast::CommonTable>& tables);

// sources.cpp
// Adds its sources to `scope`.
FromClause bind_from(Binder& binder, const ast::TableSource& from, Scope& scope);
// A table whose stored columns are given by `column_sql`.
Source table_source(Binder& binder, const ObjectPointer& table,
                    const std::function<std::string(std::size_t)>& column_sql);
// Gives a derived table its column names, and raises unless each has one of its own.
void name_columns(Relation& relation, const std::vector<std::string>& names,
                  std::string_view owner);
bool is_named(const Source& source, const ast::Name& qualifier);

// table_functions.cpp
Relation unpacked(Binder& binder, const std::vector<ResultColumn>& columns,
                  const std::string& packed);
Relation bind_rows(Binder& binder, const ResultSet& rows);
// The rows that a function of the arguments gives. A NULL argument gives none.
Relation generated(Binder& binder, const std::vector<ResultColumn>& columns,
                   const std::vector<Typed>& arguments,
                   std::function<std::vector<Row>(Arguments)> generate);
Relation bind_table_function(Binder& binder, const ast::TableSource& from, Scope& outer);

// policies.cpp
// What row-level security asks of a row of `source`, as SQL; empty if nothing. `moment` is FILTER,
// AFTER INSERT or the like.
std::string bind_policy(Binder& binder, const CatalogObject& table, std::string_view moment,
                        const std::function<Source()>& source);
void define_policy(Binder& binder, const ast::Register& definition);

// pivots.cpp
Relation bind_pivot(Binder& binder, const ast::TableSource& from, Scope* outer);

// modules.cpp
Relation bind_view(Binder& binder, const CatalogObject& view);
Typed bind_user_function(Binder& binder, const ast::Expression& call, Scope& scope);
Relation bind_user_table_function(Binder& binder, const ast::TableSource& from, Scope& outer);
// Of a function that is one query.
Relation bind_inline_call(Binder& binder, const CatalogObject& function,
                          const std::vector<ast::Expression>& arguments, Scope& outer);
Typed bind_next_value(Binder& binder, const ast::Expression& next, Scope& scope);
// Makes a table that was passed to a function known to its frame.
void pass_table(Frame& frame, const std::string& parameter, const Datum& argument);
// All that weir can tell, without running it, that it will refuse in a batch. In order of place.
std::vector<ast::Refusal> refusals_in(const ast::Batch& batch);

// histories.cpp
Relation bind_change_table(Binder& binder, const ast::TableSource& from, Scope& outer);
// SQL for the rows of a system-versioned table in a period.
std::string bind_period(Binder& binder, const CatalogObject& table, const Binder::Period& period);

// renderings.cpp
// The one row, if there is any, that holds the text of FOR JSON or FOR XML.
Relation bind_rendering(Binder& binder, const Relation& relation, const ast::Rendering& rendering);
// A value as FOR JSON and FOR XML write it, before any quoting.
std::string plain_text(const Datum& value, const Type& type);
// auto_renderings.cpp: the modes RAW and AUTO.
std::string render_by_source(const std::vector<NamedValue>& columns,
                             const ast::Rendering& rendering, const std::vector<Row>& rows);
// A value as it stands in JSON.
std::string json_of(const Datum& value, const Typed& described);

// system_views.cpp
std::optional<Relation> bind_system_view(Binder& binder, const ast::Name& name);
bool is_system_view(const ast::Name& name);

}  // namespace weir::tsql
