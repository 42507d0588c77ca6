#include "tsql/execution/transactions.hpp"

#include <algorithm>

#include "tsql/execution/statements.hpp"

namespace weir::tsql {
namespace {

// Table variables take no part in transactions, so they are read out before a rollback and put
// back after it.
class TableVariables {
public:
  explicit TableVariables(Context& context) : context_(context) {
    if (!context.has_temporaries()) return;
    for (const ObjectPointer& table : context.catalog(true).all()) {
      if (!table->name.starts_with('@')) continue;
      Saved saved{table, context.catalog(true).counter(table->id)};
      std::vector<std::string> names;
      std::vector<ResultColumn> columns;
      for (std::size_t i = 0; i < table->columns.size(); ++i) {
        const Column& column = table->columns[i];
        if (!column.is_stored()) continue;
        names.push_back(column.sql());
        columns.push_back({column.name, column.type});
        saved.assignments.push_back({i, column.type});
      }
      for_each_row(context, cat("SELECT ", join(names, ", "), " FROM ", table->sql()), columns,
                   false, [&](Row& row) {
                     saved.rows.push_back(row);
                     return true;
                   });
      saved_.push_back(std::move(saved));
    }
  }

  void restore() {
    for (const Saved& saved : saved_) {
      Catalog& catalog = context_.catalog(true);
      if (const ObjectPointer stale = catalog.find(saved.table->schema, saved.table->name))
        drop_object(context_, *stale);
      CatalogObject table = *saved.table;
      table.id = catalog.new_id();
      for (Constraint& rule : table.constraints) rule.id = catalog.new_id();
      Binder binder(context_);
      create_storage(binder, table);
      TableWriter writer(binder, catalog.find(table.id), "INSERT");
      for (const Row& row : saved.rows) writer.insert(saved.assignments, row);
      writer.finish();
      catalog.set_counter(table.id, saved.identity);
    }
  }

private:
  struct Saved {
    ObjectPointer table;
    std::optional<std::int64_t> identity;
    Assignments assignments;
    std::vector<Row> rows;
  };

  Context& context_;
  std::vector<Saved> saved_;
};

}  // namespace

void Transactions::begin(const std::string& name) {
  if (context_.transaction_count == 0) {
    name_ = name;
    savepoints_.clear();
    is_engaged_ = false;
    if (!context_.defers_locks) engage();
  }
  ++context_.transaction_count;
}

void Transactions::engage() {
  if (is_engaged_) return;
  context_.builds ? context_.statements.run("SAVEPOINT user0") : context_.begin(context_.database);
  context_.start_work();
  is_engaged_ = true;
}

void Transactions::note_if_lost() {
  if (context_.transaction_count > 0 && is_engaged_ && !context_.connection.in_transaction())
    context_.doomed = true;
}

void Transactions::end() {
  context_.transaction_count = 0;
  context_.doomed = false;
  if (!context_.settings.closes_cursors) return;
  for (auto* cursors : {&context_.global_cursors, &context_.frame().cursors}) {
    for (auto& [name, cursor] : *cursors) {
      if (cursor.declared_model != "STATIC") cursor.rows.reset();
    }
  }
}

void Transactions::commit() {
  if (context_.transaction_count == 0)
    raise(3902, "The COMMIT TRANSACTION request has no corresponding BEGIN TRANSACTION.");
  context_.check_not_doomed();
  if (context_.transaction_count > 1) {
    --context_.transaction_count;
    return;
  }
  if (is_engaged_) context_.builds ? context_.statements.run("RELEASE user0") : context_.commit();
  end();
}

void Transactions::save(const std::string& name) {
  if (context_.transaction_count == 0)
    raise(628, "Cannot issue SAVE TRANSACTION when there is no active transaction.");
  engage();
  savepoints_.push_back(name);
  context_.connection.execute(cat("SAVEPOINT user", savepoints_.size()));
}

void Transactions::roll_back(const std::string& name) {
  if (context_.transaction_count == 0)
    raise(3903, "The ROLLBACK TRANSACTION request has no corresponding BEGIN TRANSACTION.");
  const auto savepoint = std::ranges::find(savepoints_.rbegin(), savepoints_.rend(), name).base();
  const bool partly = !name.empty() && savepoint != savepoints_.begin();
  if (!partly && !name.empty() && name != name_) {
    raise(6401,
          cat("Cannot roll back ", name, ". No transaction or savepoint of that name was found."));
  }
  if (partly) context_.check_not_doomed();
  TableVariables variables(context_);
  if (partly) {
    savepoints_.erase(savepoint, savepoints_.end());
    context_.connection.execute(cat("ROLLBACK TO user", savepoints_.size()));
  } else {
    context_.connection.undo(context_.builds ? "ROLLBACK TO user0; RELEASE user0" : "ROLLBACK");
    end();
  }
  for (auto& [table, writes] : context_.writes) writes = {writes.changes + 1, writes.inserts + 1};
  variables.restore();
  keep_identity_gaps();
}

void Transactions::keep_identity_gaps() {
  if (context_.doomed) return;
  for (const auto& [table, used] : context_.used_identities) {
    Atomic atomic(context_, table->temporary ? nullptr : &context_.database_of(*table));
    Catalog& catalog = context_.catalog_of(*table);
    const ObjectPointer current = catalog.find(table->id);
    if (!current || current->name != table->name) continue;
    const std::int64_t step =
        table->identity() ? table->identity()->identity->step : table->sequence.step;
    const auto last = catalog.counter(table->id);
    if (!last || (used > *last) == (step > 0)) catalog.set_counter(table->id, used);
    atomic.commit();
  }
}

}  // namespace weir::tsql
