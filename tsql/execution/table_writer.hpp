#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <map>
#include "tsql/binding/binder.hpp"
#include "tsql/execution/recorder.hpp"
#include "tsql/execution/stored_values.hpp"

namespace weir::tsql {

// A column that is given a value, and the type that the value comes in.
struct Assignment {
  std::size_t column = 0;
  Type from;
};
using Assignments = std::vector<Assignment>;

// The one way that rows of a table change. It converts values, fills in defaults and identities,
// and enforces every constraint, with SQL Server's errors. Use it inside an Atomic.
class TableWriter {
public:
  // `verb` is the statement, for messages. It holds constraints to the statement's end, as SQL
  // Server does, so that `SET id = id + 1` works.
  TableWriter(Binder& binder, ObjectPointer table, std::string verb, LoadRules rules = {});
  ~TableWriter();

  // Each leaves the row as it was in `before`, and as it is in `after`.
  // An insert gives false for a duplicate that IGNORE_DUP_KEY leaves out.
  bool insert(const Assignments& assignments, const Row& values);
  void update(std::int64_t rowid, const Assignments& assignments, const Row& values);
  void remove(std::int64_t rowid);
  // Inserts a query's rows within SQLite, which is faster. Nothing if they must go one by one.
  std::optional<std::int64_t> insert_all(const Assignments& assignments, const Relation& rows);
  // A statement fires the triggers of each kind of change that it has, even if no row changes.
  void announce(ast::Action::Kind event, const Assignments& assignments);
  [[nodiscard]] bool has_trigger(ast::Action::Kind event) const {
    return recorder_->has_trigger(event);
  }
  // A view with an INSTEAD OF trigger stands here as a table. It has no rows to read, so each is
  // handed in first, for a rowid.
  std::int64_t offer(Row row);
  // Has `finish` raise 550 unless each of these queries finds each row that was written.
  void keep_within(std::vector<std::string> views) { views_ = std::move(views); }
  // Checks the rows that are already there.
  void check_all();
  void finish();

  Row before;
  Row after;

private:
  struct Check;
  struct Link;

  void prepare_constraints();
  void prepare_formulas();
  void prepare_policies();
  // Raises 33504 if a security policy blocks the row at this moment of a change.
  void check_policy(std::string_view moment, const Row& row);
  void compute(Row& row);
  void record(ast::Action::Kind event, const Assignments& assignments, bool written);
  void check_views();
  [[noreturn]] void report_null(const Column& column) const;
  void read(std::int64_t rowid);
  void assign(const Assignments& assignments, const Row& values);
  Datum next_identity(const Column& column);
  void note_identity(const Column& column, const Datum& given);
  void validate();
  // `rowid` is that of an update.
  bool try_write(sqlite::Statement& statement, const Row& row,
                 std::optional<std::int64_t> rowid = {});
  void erase(std::int64_t rowid);
  void release_keys(bool deleted);
  void settle(Link& link);
  // The unique rule that a row breaks, if that can be told.
  const Constraint* broken_key(const Row& row);
  [[noreturn]] void report_duplicate(const Row& row);
  [[noreturn]] void report_conflict(std::string_view kind, const Constraint& rule,
                                    const CatalogObject& table) const;

  Binder& binder_;
  Context& context_;
  ObjectPointer table_;
  std::string name_;
  std::string verb_;
  LoadRules rules_;
  std::vector<std::size_t> stored_;
  std::vector<std::size_t> computed_;  // Those that `formulas_` works out.
  std::optional<sqlite::Statement> formulas_;
  std::optional<StatementCache::Loan> insert_;
  std::optional<StatementCache::Loan> select_;
  std::optional<StatementCache::Loan> update_;
  std::optional<StatementCache::Loan> delete_;
  std::vector<std::optional<Typed>> defaults_;
  std::vector<Check> checks_;
  std::map<std::string_view, sqlite::Statement> blocks_;  // By their moments.
  std::vector<Link> parents_;
  std::vector<Link> children_;
  std::optional<std::int64_t> identity_;
  std::optional<std::int64_t> inserted_identity_;
  std::optional<Recorder> recorder_;
  std::vector<Row> offered_;
  std::vector<std::string> views_;
  std::vector<std::int64_t> written_;  // Kept only for `views_`.
  bool has_inserted_ = false;
  bool has_changed_ = false;
  bool has_ignored_ = false;
  std::vector<Row> held_back_;  // Rows whose key was taken when their turn came.
};

// Raises 2601 if a change to the table has given an indexed view two rows with one key.
void check_indexed_views(Binder& binder, const CatalogObject& table);
// Whether a write failed for a duplicate key.
bool is_duplicate(const sqlite::Failure& failure);

}  // namespace weir::tsql
