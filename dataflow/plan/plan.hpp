#pragma once

#include <memory>
#include <set>

#include "core/reporter.hpp"
#include "dataflow/type.hpp"

// What a flow computes, with every name resolved and every type known. A dialect turns it into SQL.
namespace weir::dataflow {

struct Node;
using NodePointer = std::shared_ptr<const Node>;

struct Expr {
  enum class Kind : std::uint8_t { Literal, Column, Operation };

  Kind kind = Kind::Literal;
  Type type;
  // An operation's name, or a literal's text. A literal with none is NULL.
  std::optional<std::string> text;
  std::vector<Expr> arguments;
  int id = 0;        // Of a column or a lambda's variable. No two have the same.
  NodePointer rows;  // That a subquery reads.

  // Whether it reads no row.
  [[nodiscard]] bool is_constant() const;
  [[nodiscard]] bool is_column() const { return kind == Kind::Column; }
  [[nodiscard]] bool is(std::string_view operation) const {
    return kind == Kind::Operation && text == operation;
  }
  bool operator==(const Expr&) const = default;
};

inline Expr literal(Type type, std::optional<std::string> text = {}) {
  return {Expr::Kind::Literal, std::move(type), std::move(text)};
}
inline Expr text_literal(std::string_view text) { return literal(string_type, std::string(text)); }
inline Expr truth(bool value) { return literal(boolean_type, value ? "true" : "false"); }
Expr number(std::int64_t value);
Expr new_column(Type type);
inline Expr operation(std::string name, Type type, std::vector<Expr> arguments = {}) {
  return {Expr::Kind::Operation, std::move(type), std::move(name), std::move(arguments)};
}
// A value that is given in the SQL of its engine, such as a column of a kept table.
inline Expr sql_value(Type type, std::string_view sql) {
  return operation("sql", std::move(type), {text_literal(sql)});
}
// An operation that gives a Boolean.
inline Expr test(std::string name, std::vector<Expr> arguments) {
  return operation(std::move(name), boolean_type, std::move(arguments));
}
// `otherwise` is NULL if it is not given.
Expr when(Expr condition, Expr value, std::optional<Expr> otherwise = {});
Expr sort_key(Expr value, bool descending = false, bool nulls_first = true);
// An aggregate or a ranking function, over a window.
Expr over(Expr call, std::vector<Expr> partition, std::vector<Expr> order, std::string frame = {});

struct Output {
  Expr column;
  Expr value;
};

struct Node {
  enum class Kind : std::uint8_t {
    Scan,     // `outputs`, from `stored`
    Unroll,   // a row for each item of the first output's value; the second is its place
    Extend,   // the input's columns, and `outputs`
    Project,  // only `outputs`
    Filter,
    Aggregate,  // the first `keys` outputs are the groups
    Join,
    Union,  // by position
  };

  Kind kind = Kind::Scan;
  std::vector<NodePointer> inputs;
  std::vector<Output> outputs;
  std::optional<Expr> condition;
  std::string join;  // INNER, LEFT, RIGHT, FULL, SEMI or ANTI.
  std::size_t keys = 0;
  std::string stored;     // What follows FROM, in the SQL of its engine. Empty for no rows.
  NodePointer kept_from;  // Of a Scan that reads rows which were computed from these, and kept.
};

// In the order in which a table takes them.
enum class Mark : std::uint8_t { Delete, Update, Upsert, Insert };

struct Column {
  std::string name;
  Expr value;
  std::string stream;             // That made it, or last changed it.
  std::vector<std::string> path;  // Every stream that it has been in.
  bool drifted = false;
};

// The rows that come out of a step.
struct Stream {
  NodePointer node;
  std::vector<Column> columns;
  // Sort keys: a sort's, and then those that keep rows as their sources had them.
  std::vector<Expr> order;
  bool is_in_order = true;  // An engine that keeps order has no need to sort by them.
  bool is_sorted = false;   // The user asked for the order.
  std::optional<Expr> mark;
  std::set<Mark> ruled;           // The marks that a rule of its alterRow gives.
  bool has_every_change = false;  // Of a table, so that one key may have several rows in turn.
  std::optional<Expr> failures;   // The ids and descriptions of the asserts that a row failed.
  std::optional<Expr> matched;    // By the last lookup.
  std::vector<std::string> sources;

  // Has the rows compute it, and gives the column that then holds it.
  Expr add(const Expr& value);
  void extend(std::vector<Output> outputs);
  void filter(Expr condition);
  // Gives each row once for each of its items, in their order, and the column that holds the item.
  Expr unroll(const Expr& items);
  // Gives every column a new id, so that the stream can meet another from the same source.
  void renumber();
  // Each column that it holds, seen or hidden.
  std::vector<Expr*> held();
};

// Rows that deserve a warning, or a failure. They are counted before anything is written.
struct Audit {
  NodePointer rows;
  Expr condition;
  std::string step;
  std::string noun;  // What is counted: "row" or "value".
  std::string fate;  // What follows the count.
  std::optional<Expr> example;
  bool is_fatal = false;

  // If it is set, the rows are a loss, provided that `column` has a part in what is written.
  std::optional<Loss> loss;
  std::optional<Expr> column;
  std::string hint;
  // Of a source: the number of a row's file and its place there, and those in words.
  std::vector<Expr> position;
  std::function<std::string(std::int64_t file, std::int64_t row)> describe_position;
};

// A loss that takes no query to find. Like an Audit, it counts only if its column is used.
struct Suspicion {
  Loss loss;
  Expr column;
  std::function<std::optional<Cause>()> find;
  std::string step;
};

}  // namespace weir::dataflow
