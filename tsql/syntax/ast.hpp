#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/text.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/type.hpp"

// T-SQL as it was written: no name in here has been looked up. Offsets are into the source text.
namespace weir::tsql::ast {

struct Query;
struct Expression;
struct Ordering;
using QueryPointer = std::shared_ptr<const Query>;

struct Name {
  std::string database;
  std::string schema;
  std::string object;

  // As the user wrote it, less the quotes.
  [[nodiscard]] std::string text() const;
  // A ##table, which other sessions see too.
  [[nodiscard]] bool is_global() const { return object.starts_with("##"); }
  // A #table or a @table.
  [[nodiscard]] bool is_temporary() const {
    return !is_global() && (object.starts_with('#') || object.starts_with('@'));
  }
};

// Stands for the schema of triggers ON DATABASE, which have none.
constexpr std::string_view database_triggers = "(database)";

// Valid T-SQL that weir does not run.
struct Refusal {
  std::size_t offset = 0;
  std::string feature;
};

struct Window {
  std::vector<Expression> partition;
  std::vector<Ordering> order;
  std::string frame;  // Rebuilt from checked keywords and numbers.
  std::string base;   // A window of the WINDOW clause, which this one adds to.
};

struct Expression {
  enum class Kind : std::uint8_t {
    Literal,
    Column,    // `text` is the column, `qualifier` its table; `flag` marks the target of SET
    Star,      // of `qualifier`, or of every table
    Variable,  // `text`; `flag` marks a table
    Default,   // the keyword
    Operator,  // `text`, on one or two arguments
    Call,      // `text`; `flag` is DISTINCT
    Cast,      // to `literal.type`, with a style as second argument; `flag` is TRY_
    Case,      // condition, result, …, and the ELSE
    Collate,   // `text`
    Subquery,
    Function,   // the user's, named by `qualifier`
    NextValue,  // of the sequence in `qualifier`
    Method,  // `text`, of the first argument; or of the type in `qualifier`, as in geography::Point
    // From here on, conditions.
    Comparison,  // `text`
    And,
    Or,
    Not,
    IsNull,
    Like,  // value, pattern, and any escape
    In,    // the value, then a list or `query`
    Exists,
    Quantified,  // `text` compares the value with `query`; `flag` is ALL
    Updated,     // a trigger's UPDATE(`text`)
  };

  Kind kind = Kind::Literal;
  std::size_t offset = 0;
  std::string text;
  std::vector<Expression> arguments;
  Name qualifier;
  TypedDatum literal;
  bool flag = false;
  QueryPointer query;
  std::shared_ptr<const Window> over;
  std::shared_ptr<const Window> within_group;
  bool ignores_nulls = false;

  [[nodiscard]] bool is_condition() const { return kind >= Kind::Comparison; }
};

struct Ordering {
  Expression value;
  bool descending = false;
};

// In the WITH of OPENJSON or OPENROWSET.
struct ShapeColumn {
  std::string name;
  Type type;
  std::string path;
  bool as_json = false;
  std::int64_t field = 0;  // Its place in a file's row, from 1, if that is given.
  std::optional<Collation> collation;
};

// Such as FIRSTROW = 2. One with no value, such as TABLOCK, has an empty text.
using Options = NameMap<std::string>;

struct TableSource {
  enum class Kind : std::uint8_t {
    Named,
    Derived,
    Function,
    Join,
    Changes,  // CHANGETABLE(CHANGES `name`, `arguments`)
    Version,  // CHANGETABLE(VERSION `name`, (`listed`), (`arguments`))
    Pivot,    // of `sides`: (`arguments[0]` FOR `arguments[1]` IN (`listed`))
    Unpivot,  // likewise
    Nodes,    // `arguments[0]`.nodes(`arguments[1]`)
    Files,    // OPENROWSET(BULK `listed`, `options`)
  };

  Kind kind = Kind::Named;
  std::size_t offset = 0;
  Name name;
  std::string alias;
  std::vector<std::string> column_aliases;
  QueryPointer query;
  std::vector<Expression> arguments;
  std::string join;      // INNER, LEFT, RIGHT, FULL or CROSS.
  bool applies = false;  // The right side sees the left's columns.
  std::vector<TableSource> sides;
  std::optional<Expression> on;
  std::vector<std::string> listed;
  std::vector<ShapeColumn> shape;
  std::string period;  // After FOR SYSTEM_TIME: ALL, AS, FROM, BETWEEN or CONTAINED.
  Options options;
};

struct SelectItem {
  Expression value;
  std::string alias;
  std::string variable;  // The one that it is assigned to, if any.
};

struct CommonTable {
  std::string name;
  std::vector<std::string> columns;
  QueryPointer query;
};

// FOR JSON or FOR XML.
struct Rendering {
  bool json = false;
  bool automatic = false;
  bool raw = false;
  bool as_elements = false;  // Under RAW and AUTO, columns are otherwise attributes.
  std::optional<std::string> root;
  std::string element = "row";
  bool include_nulls = false;
  bool without_wrapper = false;
  bool typed = false;
  bool as_text = false;  // The XML's text content, by .value('.', …).
};

struct Query {
  enum class Kind : std::uint8_t { Select, Values, SetOperation };

  Kind kind = Kind::Select;
  std::size_t offset = 0;
  std::vector<CommonTable> with;

  bool distinct = false;
  std::vector<SelectItem> items;
  std::optional<Name> into;
  std::optional<TableSource> from;
  std::optional<Expression> where;
  std::vector<Expression> group_by;
  // With ROLLUP, CUBE or GROUPING SETS: each grouping, as places in `group_by`.
  std::vector<std::vector<std::size_t>> groupings;
  std::optional<Expression> having;
  NameMap<Window> windows;

  std::vector<std::vector<Expression>> rows;

  std::string operation;  // UNION, UNION ALL, EXCEPT or INTERSECT.
  std::vector<Query> operands;

  std::vector<Ordering> order_by;
  std::optional<Expression> limit;  // TOP or FETCH.
  std::optional<Expression> skip;
  bool top_100_percent = false;
  bool percent = false;
  bool with_ties = false;
  std::optional<Rendering> rendering;
};

struct Argument {
  std::string parameter;  // Empty when passed by position.
  Expression value;
  bool output = false;
};

struct Execute {
  Name procedure;
  std::optional<Expression> name_or_text;  // EXEC @name, or EXEC (text).
  bool is_text = false;
  std::vector<Argument> arguments;
  std::string result_variable;
  std::vector<std::vector<ResultColumn>> result_sets;  // WITH RESULT SETS
};

// What happens to a row: the whole of an INSERT, UPDATE or DELETE, or one WHEN of a MERGE.
struct Action {
  enum class Kind : std::uint8_t { Insert, Update, Delete };
  enum class When : std::uint8_t { Matched, NotMatchedByTarget, NotMatchedBySource };

  Kind kind = Kind::Insert;
  When when = When::Matched;
  std::optional<Expression> condition;
  std::vector<std::string> columns;
  std::vector<Expression> values;
  bool default_values = false;
  std::vector<SelectItem>
      variables;  // SET @v = …; the alias is any column that gets the value too.
};

struct Output {
  std::vector<SelectItem> items;
  std::optional<Name> into;
  std::vector<std::string> columns;
};

// INSERT, UPDATE, DELETE or MERGE.
struct Change {
  bool merge = false;
  std::vector<CommonTable> with;
  TableSource target;
  std::optional<Expression> top;
  bool top_percent = false;
  std::string current_of;  // A cursor.
  std::optional<Expression> tracking_context;
  std::vector<Action> actions;
  std::vector<Output> outputs;
  std::optional<TableSource> from;  // Also MERGE's USING.
  std::optional<Expression> where;  // Also MERGE's ON.
  QueryPointer rows;                // What INSERT inserts, unless it is the result of `execute`.
  std::optional<Execute> execute;
  // The statement in INSERT … SELECT … FROM (MERGE … OUTPUT …), and the name of its rows.
  std::shared_ptr<const Change> inner;
  CommonTable inner_name;
};

struct Identity {
  std::int64_t seed = 1;
  std::int64_t step = 1;
};

enum class Generated : std::uint8_t { No, RowStart, RowEnd };

struct ColumnDefinition {
  std::string name;
  Type type;
  std::optional<bool> nullable;
  std::optional<Identity> identity;
  std::string computed;  // Source text.
  std::optional<Collation> collation;
  std::string declared;  // The type's name where `type` only stands for it, as for text or xml.
  Generated generated = {};
  bool hidden = false;
  bool has_xml_schema = false;
};

// ON scheme (column)
struct Placement {
  std::string scheme;
  std::string column;
};

struct Constraint {
  enum class Kind : std::uint8_t {
    PrimaryKey,
    Unique,
    UniqueIndex,
    Index,
    ForeignKey,
    Check,
    Default
  };

  Kind kind = Kind::Check;
  std::string name;
  std::vector<std::string> columns;
  std::string expression;  // Source text: the check, the default, or an index's filter.
  Name parent;
  std::vector<std::string> parent_columns;
  std::string on_delete;  // CASCADE, SET NULL, SET DEFAULT, or empty.
  std::string on_update;
  bool with_values = false;
  bool replaces = false;  // DROP_EXISTING
  bool ignores_duplicates = false;

  // These only tell the system views what was declared.
  std::optional<bool> clustered;
  bool columnstore = false;
  std::vector<std::string> included;
  std::vector<std::string> descending;
};

// CREATE TABLE, DECLARE @t TABLE, ALTER TABLE … ADD, and CREATE INDEX.
struct DefineTable {
  Name name;
  bool creates = true;
  bool check_existing = true;
  std::vector<ColumnDefinition> columns;
  std::vector<Constraint> constraints;
  std::optional<Name> history;  // With SYSTEM_VERSIONING; empty if it is to be named for the table.
  std::vector<std::string> period;
  std::optional<Placement> placement;
  Options external;  // Of an external table.
};

struct AlterTable {
  enum class Kind : std::uint8_t {
    DropColumn,
    DropConstraint,
    Constraints,  // Each of these four is switched `on` or off.
    Triggers,
    Tracking,
    Versioning,
    AlterColumn,
    Indexes,  // Rebuilt, or with `on` false disabled.
    Hidden,
    DropPeriod,
  };

  Kind kind = Kind::DropColumn;
  Name table;
  std::vector<std::string> names;  // None stands for ALL.
  bool if_exists = false;
  bool check_existing = false;
  bool on = false;
  bool tracks_columns = false;
  Name history;
  ColumnDefinition column;
};

// A schema, synonym, type, view, procedure, function or trigger.
struct DefineObject {
  std::string kind;
  Name name;
  bool may_create = true;
  bool may_replace = false;
  std::string source;  // Of a synonym, its target; of a type, what follows its name.
};

struct DefineSequence {
  Name name;
  bool creates = true;
  Type type = Type::of(TypeId::BigInt);
  bool restarts = false;
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> step;
  // NO MINVALUE and NO MAXVALUE are the ends of bigint.
  std::optional<std::int64_t> least;
  std::optional<std::int64_t> most;
  std::optional<bool> cycles;
};

// To another name or schema. With a `part`, it is that column or index of the table which moves.
struct Rename {
  Name from;
  Name to;
  std::string part;
  bool is_index = false;
};

// CREATE DATABASE or ALTER DATABASE, as far as it changes results.
struct DefineDatabase {
  std::string name;  // Empty for CURRENT.
  bool creates = false;
  std::optional<Collation> collation;
  std::optional<bool> tracks_changes;
  NameMap<bool> options;  // RECURSIVE_TRIGGERS, and CURSOR_DEFAULT for LOCAL.
};

struct Drop {
  std::string kind;
  std::vector<Name> names;
  bool if_exists = false;
};

struct Truncate {
  Name table;
  std::vector<std::pair<Expression, Expression>> partitions;  // Each a first and a last.
};

// ALTER TABLE … SWITCH
struct Switch {
  Name from;
  Name to;
  std::optional<Expression> from_partition;
  std::optional<Expression> to_partition;
  bool empties_target = false;
};

struct DefinePartitions {
  enum class Kind : std::uint8_t { Create, Split, Merge };
  Kind kind = Kind::Create;
  std::string function;
  Type type;
  bool right = false;  // A boundary belongs to the partition on its right.
  std::vector<Expression> boundaries;
};

// What belongs to no schema, and is little more than a name: a user, a role, a data source.
struct Register {
  std::string kind;  // The words after CREATE.
  std::string name;
  Options options;
  bool drops = false;
  bool if_exists = false;
  bool alters = false;
};

// BULK INSERT or COPY INTO.
struct LoadFiles {
  struct Column {
    std::string name;
    std::optional<Expression> fallback;
    std::int64_t field = 0;  // As in ShapeColumn.
  };
  bool is_copy = false;
  Name table;
  std::vector<Column> columns;
  std::vector<std::string> paths;
  Options options;
};

struct Statement;
using Statements = std::vector<Statement>;

struct Select {
  Query query;
};

struct Assign {
  std::string variable;
  Expression value;
};

struct Block {
  Statements body;
  bool is_atomic = false;  // All of it takes effect, or none.
};

struct If {
  Expression condition;
  Statements then;
  Statements otherwise;
};

struct While {
  Expression condition;
  Statements body;
};

struct Try {
  Statements body;
  Statements handler;
};

// A statement that is a keyword and some values.
struct Command {
  enum class Kind : std::uint8_t {
    Break,
    Continue,
    Return,
    Print,
    Throw,
    RaiseError,
    WaitFor,
    Begin,
    Commit,
    Rollback,
    Save,
    Switch,  // SET `name` ON or OFF
    IdentityInsert,
    Use,
    DropDatabase,
    RowCount,
    TextSize,
    Language,
    ContextInfo,
    Isolation,  // `on` for a level that holds its locks
    DateFirst,
    DateFormat,
    Label,
    GoTo,
    Reseed,
  };

  Kind kind = Kind::Print;
  std::vector<Expression> arguments;
  Name name;
  bool on = false;
};

struct CursorCommand {
  enum class Kind : std::uint8_t { Declare, Open, Fetch, Close, Deallocate };

  Kind kind = Kind::Open;
  std::string name;  // With its @, if it is a variable.
  std::optional<bool> local;
  std::string model;  // STATIC, KEYSET, DYNAMIC, FAST_FORWARD, or empty.
  QueryPointer query;
  std::string direction;  // NEXT, PRIOR, FIRST, LAST, ABSOLUTE or RELATIVE.
  std::optional<Expression> distance;
  std::vector<std::string> variables;
};

struct Statement {
  std::size_t offset = 0;
  std::variant<Block, Select, Change, Assign, If, While, Try, Command, CursorCommand, Execute,
               Refusal, DefineTable, AlterTable, DefineObject, DefineSequence, Rename,
               DefineDatabase, Drop, Truncate, Switch, DefinePartitions, Register, LoadFiles>
      body;
  std::int64_t max_recursion = 100;
  bool draws_from_sequence = false;
  bool asks_for_locks = false;  // By a hint such as UPDLOCK.
  std::size_t end = 0;
};

struct Variable {
  std::string name;
  Type type;
  std::optional<Expression> default_value;
  bool output = false;
  std::optional<DefineTable> table;  // Of a table-valued parameter.
};

// A built-in function or a system view, by name: the parser does not know which there are.
struct Use {
  std::size_t offset = 0;
  Name name;
  bool is_function = false;
};

// A batch, or the body of a module. A variable exists from its start, wherever it is declared.
struct Batch {
  std::vector<Variable> parameters;
  std::vector<Variable> variables;
  Statements statements;
  std::vector<Refusal> refusals;
  std::vector<Use> uses;
  // The first places that would mean something else with QUOTED_IDENTIFIER or ANSI_NULLS off.
  std::optional<std::size_t> double_quote;
  std::optional<std::size_t> null_comparison;
  // Whether it has a SET that turns either off. A server ignores those in a module.
  bool ends_quoted_identifier = false;
  bool ends_ansi_nulls = false;
};

// A view, procedure, function or trigger.
struct Module {
  std::string code;  // As in sys.objects: V, P, FN, IF, TF or TR.
  Batch body;
  std::optional<Refusal> refusal;  // Of the whole, not of one statement in it.

  std::vector<std::string> columns;  // Of a view.
  Query query;                       // Of a view or an inline function.
  bool checks_changes = false;
  bool is_schema_bound = false;

  Type returns;
  bool null_on_null = false;
  DefineTable result;  // Of a function that fills a table.

  Name table;  // Of a trigger.
  std::vector<Action::Kind> events;
  bool runs_instead = false;
  std::vector<std::string> definition_events;  // Of a trigger ON DATABASE.
};

}  // namespace weir::tsql::ast
