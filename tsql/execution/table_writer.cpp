#include "tsql/execution/table_writer.hpp"

#include <sqlite3.h>

#include <algorithm>

#include "tsql/execution/key_lookup.hpp"
#include "tsql/syntax/parser.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/storage.hpp"
#include "tsql/values/temporal.hpp"

namespace weir::tsql {

struct TableWriter::Check {
  const Constraint* rule;
  sqlite::Statement violated;
};

// A foreign key, from either end.
struct TableWriter::Link {
  const Constraint* rule;
  KeyLookup child;
  KeyLookup parent;
  std::vector<Row> unmet;  // Keys that written rows refer to, and that no parent had yet.
  std::vector<std::pair<Row, std::optional<Row>>>
      released;  // Parent keys deleted, or changed to another.
};

namespace {

std::vector<std::size_t> columns_of(const Assignments& assignments) {
  std::vector<std::size_t> columns;
  for (const Assignment& assignment : assignments) columns.push_back(assignment.column);
  return columns;
}

}  // namespace

// A key that rows from an older format break is kept by a trigger: see upgrade.cpp.
bool is_duplicate(const sqlite::Failure& failure) {
  return failure.result == SQLITE_CONSTRAINT_UNIQUE || failure.result == SQLITE_CONSTRAINT_TRIGGER;
}

TableWriter::TableWriter(Binder& binder, ObjectPointer table, std::string verb, LoadRules rules)
    : binder_(binder),
      context_(binder.context),
      table_(std::move(table)),
      name_(table_->full_name()),
      verb_(std::move(verb)),
      rules_(rules),
      defaults_(table_->columns.size()) {
  if (table_->is_external()) raise(46519, "DML operations are not supported with external tables.");
  if (!table_->temporary) {
    if (context_.function_depth > 0)
      raise(443, cat("Invalid use of a side-effecting operator '", verb_, "' within a function."));
    context_.lock(context_.database_of(*table_));
  }
  const Override home(context_.database, &context_.database_of(*table_));
  if (table_->identity()) identity_ = context_.catalog_of(*table_).counter(table_->id);
  recorder_.emplace(binder, table_, rules.fires_triggers);

  std::vector<std::string> names;
  std::vector<std::string> parameters;
  for (std::size_t i = 0; i < table_->columns.size(); ++i) {
    if (!table_->columns[i].is_stored()) continue;
    stored_.push_back(i);
    names.push_back(table_->columns[i].sql());
    parameters.push_back(cat("?", i + 1));
  }
  if (table_->kind == "VIEW") return;

  const std::string columns = join(names, ", ");
  const std::string values = join(parameters, ", ");
  StatementCache& statements = context_.statements;
  insert_ =
      statements.lend(cat("INSERT INTO ", table_->sql(), " (", columns, ") VALUES (", values, ")"));
  if (verb_ != "INSERT") {
    select_ = statements.lend(cat("SELECT ", columns, " FROM ", table_->sql(), " WHERE rowid = ?"));
    update_ = statements.lend(cat("UPDATE ", table_->sql(), " SET (", columns, ") = (", values,
                                  ") WHERE rowid = ?", table_->columns.size() + 1));
    delete_ = statements.lend(cat("DELETE FROM ", table_->sql(), " WHERE rowid = ?"));
  }
  prepare_formulas();
  prepare_policies();
  if (rules.checks) prepare_constraints();
}

// A computed column is needed for a key, and for the history, which stores it.
void TableWriter::prepare_formulas() {
  std::vector<std::string> formulas;
  for (std::size_t i = 0; i < table_->columns.size(); ++i) {
    const Column& column = table_->columns[i];
    if (!column.is_kept && !(column.is_computed() && table_->parent_id != 0)) continue;
    computed_.push_back(i);
    formulas.push_back(bind_formula(binder_, *table_, i, [](std::size_t other) {
                         return cat("?", other + 1);
                       }).sql);
  }
  if (!formulas.empty()) formulas_.emplace(context_.connection, "SELECT " + join(formulas, ", "));
}

void TableWriter::prepare_policies() {
  for (const char* moment : {"AFTER INSERT", "AFTER UPDATE", "BEFORE UPDATE", "BEFORE DELETE"}) {
    const std::string condition =
        bind_policy(binder_, *table_, moment, [&] { return parameter_source(binder_, table_, 1); });
    if (!condition.empty())
      blocks_.try_emplace(moment, context_.connection, "SELECT 1 WHERE " + condition);
  }
}

void TableWriter::check_policy(std::string_view moment, const Row& row) {
  const auto block = blocks_.find(moment);
  if (block == blocks_.end()) return;
  sqlite::Statement& allowed = block->second;
  allowed.reset();
  bind_row(allowed, *table_, row, 1);
  if (!allowed.step())
    raise(33504, cat("The attempted operation failed because the target object '", name_,
                     "' has a block predicate that conflicts with this operation."));
  allowed.reset();
}

void TableWriter::compute(Row& row) {
  if (!formulas_) return;
  formulas_->reset();
  bind_row(*formulas_, *table_, row, 1);
  formulas_->step();
  for (std::size_t i = 0; i < computed_.size(); ++i)
    row[computed_[i]] = read_datum(*formulas_, i, table_->columns[computed_[i]].type);
  formulas_->reset();
}

std::int64_t TableWriter::offer(Row row) {
  offered_.push_back(std::move(row));
  return std::ssize(offered_) - 1;
}

TableWriter::~TableWriter() {
  if (inserted_identity_ && identity_) context_.used_identities[table_] = *identity_;
}

void TableWriter::prepare_constraints() {
  Scope scope;
  for (const Constraint& rule : table_->constraints) {
    if (!rule.enabled) continue;
    if (rule.kind == Constraint::Kind::Check) {
      if (scope.sources.empty()) scope.sources.push_back(parameter_source(binder_, table_, 1));
      checks_.push_back(
          {&rule,
           {context_.connection,
            "SELECT 1 WHERE NOT " + binder_.condition(parse_condition(rule.expression), scope)}});
    } else if (rule.kind == Constraint::Kind::ForeignKey) {
      parents_.push_back(
          {&rule,
           {context_, table_, rule.columns},
           {context_, context_.catalog().find(rule.parent_id), rule.parent_columns}});
    }
  }
  if (verb_ == "INSERT") return;
  for (const auto& [child, rule] : context_.catalog().references_to(*table_)) {
    if (!rule->enabled) continue;
    children_.push_back(
        {rule, {context_, child, rule->columns}, {context_, table_, rule->parent_columns}});
  }
}

void TableWriter::read(std::int64_t rowid) {
  context_.check_stop();
  if (!select_) {
    before = offered_[static_cast<std::size_t>(rowid)];
    return;
  }

  sqlite::Statement& query = **select_;
  before.assign(table_->columns.size(), {});
  query.with(rowid).step();
  for (std::size_t i = 0; i < stored_.size(); ++i)
    before[stored_[i]] = read_datum(query, i, table_->columns[stored_[i]].type);
  query.reset();
  if (table_->parent_id != 0) compute(before);
}

void TableWriter::assign(const Assignments& assignments, const Row& values) {
  for (std::size_t i = 0; i < assignments.size(); ++i) {
    const Column& column = table_->columns[assignments[i].column];
    after[assignments[i].column] =
        stored_value(context_.settings, name_, column, values[i], assignments[i].from);
  }
  for (const std::size_t index : stored_) {
    const Type& type = table_->columns[index].type;
    if (const auto generated = table_->columns[index].generated; generated != ast::Generated::No)
      after[index] =
          fit_temporal(
              {generated == ast::Generated::RowStart ? context_.transaction_time : max_ticks}, type)
              .value();
    if (type.id != TypeId::RowVersion) continue;
    after[index] =
        convert(context_.catalog_of(*table_).next_row_version(), Type::of(TypeId::BigInt), type);
  }
}

Datum TableWriter::next_identity(const Column& column) {
  const Int128 next =
      identity_ ? Int128{*identity_} + column.identity->step : column.identity->seed;
  const Type bigint = Type::of(TypeId::BigInt);
  if (column.type.is_integer()) return fit_integer(next, column.type, "IDENTITY");
  return convert(fit_integer(next, bigint, "IDENTITY"), bigint, column.type);
}

void TableWriter::note_identity(const Column& column, const Datum& given) {
  const std::int64_t value =
      column.type.is_integer() ? as_integer(given)
                               : as_integer(convert(given, column.type, Type::of(TypeId::BigInt)));
  inserted_identity_ = value;
  const auto [seed, step] = *column.identity;
  const std::int64_t reached = identity_.value_or(seed);
  if (step > 0 ? value >= reached : value <= reached) identity_ = value;
}

bool TableWriter::insert(const Assignments& assignments, const Row& values) {
  context_.check_stop();
  before.assign(table_->columns.size(), {});
  after = before;
  assign(assignments, values);

  const bool is_replaced = recorder_->is_replaced(ast::Action::Kind::Insert);
  for (const std::size_t index : stored_) {
    const Column& column = table_->columns[index];
    const bool given =
        !is_null(after[index]) ||
        (rules_.keeps_nulls && std::ranges::contains(assignments, index, &Assignment::column));
    if (!given && column.identity) {
      after[index] = is_replaced ? convert(std::int64_t{0}, Type::of(TypeId::Int), column.type)
                                 : next_identity(column);
    } else if (!given) {
      std::optional<Typed>& fallback = defaults_[index];
      if (!fallback) fallback = bind_default(binder_, *table_, column);
      after[index] = stored_value(context_.settings, name_, column, binder_.evaluate(*fallback),
                                  fallback->type);
    }
    if (column.identity && !is_null(after[index]) && !is_replaced)
      note_identity(column, after[index]);
  }
  compute(after);

  bool written = true;
  if (!is_replaced) {
    check_policy("AFTER INSERT", after);
    validate();
    written = try_write(**insert_, after);
  }
  if (!written && verb_.starts_with("INSERT")) {
    const Constraint* key = broken_key(after);
    if (!key || !key->ignores_duplicates) report_duplicate(after);
    has_ignored_ = true;
    return false;
  }
  record(ast::Action::Kind::Insert, assignments, written);
  return true;
}

std::optional<std::int64_t> TableWriter::insert_all(const Assignments& assignments,
                                                    const Relation& rows) {
  if (!checks_.empty() || !blocks_.empty() || !parents_.empty() || recorder_->follows_inserts() ||
      !views_.empty() || !rules_.keeps_nulls)
    return std::nullopt;
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (const std::size_t index : stored_) {
    const Column& column = table_->columns[index];
    const auto given = std::ranges::find(assignments, index, &Assignment::column);
    const bool is_given = given != assignments.end();
    if (!column.is_writable() || column.is_opaque() || (column.identity && is_given))
      return std::nullopt;
    const Typed value = is_given ? Typed{cat("s.c", given - assignments.begin()), given->from}
                        : column.identity
                            ? binder_.apply_for_each_row(column.type,
                                                         [this, &column] {
                                                           Datum next = next_identity(column);
                                                           note_identity(column, next);
                                                           return next;
                                                         })
                            : bind_default(binder_, *table_, column);
    std::string sql = bind_stored(binder_, *table_, column, value);
    if (!column.nullable)
      sql = cat(
          "ifnull(", sql, ", ",
          binder_
              .apply_for_each_row(column.type, [this, &column]() -> Datum { report_null(column); })
              .sql,
          ")");
    names.push_back(column.sql());
    values.push_back(std::move(sql));
  }
  // SQLite guards against reading the rows that it inserts, but cannot see into a lookup.
  if (binder_.calls_modules || binder_.looked_up.contains(table_->sql() + " ")) return std::nullopt;
  // Merged into the outer query, a sort would come after the identities were given out.
  const bool apart = rows.ordered || rows.sql().contains("weir_volatile(");
  const auto identities = std::pair(identity_, inserted_identity_);
  try {
    context_.connection.execute(
        cat("INSERT INTO ", table_->sql(), " (", join(names, ", "), ") SELECT ", join(values, ", "),
            " FROM (",
            apart ? cat("SELECT * FROM (", rows.sql(), rows.ordered ? "" : " LIMIT -1 OFFSET 0",
                        ") LIMIT -1 OFFSET 0")
                  : rows.sql(),
            ") AS s"));
  } catch (const sqlite::Failure& failure) {
    if (!is_duplicate(failure)) throw;
    std::tie(identity_, inserted_identity_) = identities;
    return std::nullopt;  // One by one, the row at fault is found.
  }
  has_inserted_ = true;
  return sqlite3_changes64(context_.connection.handle());
}

void TableWriter::announce(ast::Action::Kind event, const Assignments& assignments) {
  recorder_->announce(event, columns_of(assignments));
}

void TableWriter::record(ast::Action::Kind event, const Assignments& assignments, bool written) {
  if (!written) held_back_.push_back(after);
  (event == ast::Action::Kind::Insert ? has_inserted_ : has_changed_) = true;
  const bool is_followed = recorder_->follows_inserts();
  recorder_->record(event, before, after,
                    is_followed ? columns_of(assignments) : std::vector<std::size_t>(), written);
}

void TableWriter::update(std::int64_t rowid, const Assignments& assignments, const Row& values) {
  read(rowid);
  after = before;
  assign(assignments, values);
  compute(after);
  if (recorder_->is_replaced(ast::Action::Kind::Update))
    return record(ast::Action::Kind::Update, assignments, true);

  check_policy("BEFORE UPDATE", before);
  check_policy("AFTER UPDATE", after);
  validate();
  release_keys(false);
  sqlite::Statement& statement = **update_;
  statement.reset();
  statement.bind(static_cast<int>(after.size() + 1), rowid);
  const bool written = try_write(statement, after, rowid);
  if (!written) erase(rowid);
  record(ast::Action::Kind::Update, assignments, written);
}

void TableWriter::remove(std::int64_t rowid) {
  read(rowid);
  after.assign(before.size(), {});
  record(ast::Action::Kind::Delete, {}, true);
  if (recorder_->is_replaced(ast::Action::Kind::Delete)) return;
  check_policy("BEFORE DELETE", before);
  release_keys(true);
  erase(rowid);
}

void TableWriter::erase(std::int64_t rowid) { (*delete_)->with(rowid).run(); }

void TableWriter::check_all() {
  sqlite::Statement rows(context_.connection, "SELECT rowid FROM " + table_->sql());
  while (rows.step()) {
    read(rows.integer(0));
    after = before;
    validate();
  }
}

void TableWriter::validate() {
  for (const std::size_t index : stored_) {
    const Column& column = table_->columns[index];
    if (is_null(after[index]) && !column.nullable) report_null(column);
    if (!is_null(after[index]) && column.is_opaque())
      refuse(cat("values of the type ", column.declared, " (", name_, ".", column.name, ")"));
  }
  for (Check& check : checks_) {
    check.violated.reset();
    bind_row(check.violated, *table_, after, 1);
    if (check.violated.step()) report_conflict("CHECK", *check.rule, *table_);
  }
  for (Link& link : parents_) {
    Row key = link.child.key_of(after);
    if (std::ranges::none_of(key, is_null) && link.parent.find(key).empty())
      link.unmet.push_back(std::move(key));
  }
}

bool TableWriter::try_write(sqlite::Statement& statement, const Row& row,
                            std::optional<std::int64_t> rowid) {
  statement.reset();
  bind_row(statement, *table_, row, 1);
  try {
    statement.run();
    if (!views_.empty())
      written_.push_back(rowid.value_or(sqlite3_last_insert_rowid(context_.connection.handle())));
    return true;
  } catch (const sqlite::Failure& failure) {
    if (!is_duplicate(failure)) throw;
    return false;
  }
}

void TableWriter::release_keys(bool deleted) {
  for (Link& link : children_) {
    Row key = link.parent.key_of(before);
    if (std::ranges::any_of(key, is_null) || (!deleted && key == link.parent.key_of(after)))
      continue;
    link.released.emplace_back(std::move(key),
                               deleted ? std::nullopt : std::optional(link.parent.key_of(after)));
  }
}

// Deals with the rows that referred to keys which are gone.
void TableWriter::settle(Link& link) {
  if (link.released.empty()) return;
  const CatalogObject& child = *link.child.table;
  // All are found before any is changed, since a changed key may be another's old one.
  std::vector<std::vector<std::int64_t>> orphans;
  orphans.reserve(link.released.size());
  for (const auto& entry : link.released) orphans.push_back(link.child.find(entry.first));
  const Override home(context_.database, &context_.database_of(child));
  TableWriter writer(binder_, link.child.table, verb_);
  for (std::size_t i = 0; i < orphans.size(); ++i) {
    const auto& [key, new_key] = link.released[i];
    const std::string& action = new_key ? link.rule->on_update : link.rule->on_delete;
    if (orphans[i].empty() || (action.empty() && !link.parent.find(key).empty())) continue;
    if (action.empty()) report_conflict("REFERENCE", *link.rule, child);
    Assignments assignments;
    Row values;
    for (std::size_t k = 0; k < key.size(); ++k) {
      const Column& column = child.columns[link.child.columns[k]];
      const Typed value =
          action == "SET DEFAULT"
              ? bind_default(binder_, child, column)
              : binder_.constant(table_->columns[link.parent.columns[k]].type,
                                 action == "CASCADE" && new_key ? (*new_key)[k] : Datum());
      assignments.push_back({link.child.columns[k], value.type});
      values.push_back(binder_.evaluate(value));
    }
    for (const std::int64_t rowid : orphans[i]) {
      action == "CASCADE" && !new_key ? writer.remove(rowid)
                                      : writer.update(rowid, assignments, values);
    }
  }
  writer.finish();
}

void TableWriter::finish() {
  for (const Row& row : held_back_) {
    if (!try_write(**insert_, row)) report_duplicate(row);
    recorder_->log(nullptr, &row, {});
  }
  for (Link& link : parents_) {
    for (const Row& key : link.unmet) {
      if (link.parent.find(key).empty())
        report_conflict("FOREIGN KEY", *link.rule, *link.parent.table);
    }
  }
  for (Link& link : children_) settle(link);
  check_views();
  recorder_->finish();

  if (has_ignored_) context_.print("Duplicate key was ignored.");
  if (has_inserted_ || has_changed_) {
    Context::Writes& writes = context_.writes[table_->sql()];
    ++writes.changes;
    if (has_inserted_ || !held_back_.empty()) ++writes.inserts;
    if (!table_->temporary) check_indexed_views(binder_, *table_);
  }
  if (!inserted_identity_) return;
  context_.catalog_of(*table_).set_counter(table_->id, identity_);
  context_.last_identity = context_.frame().scope_identity = inserted_identity_;
}

void TableWriter::report_null(const Column& column) const {
  raise(515, cat("Cannot insert the value NULL into column '", column.name, "', table '", name_,
                 "'; column does not allow nulls. ",
                 verb_.starts_with("INSERT") ? "INSERT" : "UPDATE", " fails."));
}

void TableWriter::check_views() {
  for (const std::string& view : views_) {
    sqlite::Statement finds(context_.connection, view);
    for (const std::int64_t rowid : written_) {
      if (!finds.with(rowid).step()) {
        raise(
            550,
            "The attempted insert or update failed because the target view specifies WITH CHECK "
            "OPTION, or spans "
            "a view that does, and one or more rows resulting from the operation did not qualify.");
      }
    }
  }
}

const Constraint* TableWriter::broken_key(const Row& row) {
  const Constraint* broken = nullptr;
  for (const Constraint& rule : table_->constraints) {
    if (!rule.is_unique() || !rule.enabled) continue;
    KeyLookup lookup(context_, table_, rule.columns);
    if (lookup.find(lookup.key_of(row)).empty()) continue;
    if (!broken || (broken->ignores_duplicates && rule.expression.empty())) broken = &rule;
  }
  return broken;
}

void TableWriter::report_duplicate(const Row& row) {
  const Constraint* rule = broken_key(row);
  if (!rule) raise(2627, cat("Cannot insert duplicate key in object '", name_, "'."));

  std::vector<std::string> parts;
  for (const std::size_t column : table_->column_indexes(rule->columns))
    parts.push_back(display(row[column], table_->columns[column].type));
  const std::string value = cat(". The duplicate key value is (", join(parts, ", "), ").");
  if (rule->kind == Constraint::Kind::UniqueIndex)
    raise(2601, cat("Cannot insert duplicate key row in object '", name_, "' with unique index '",
                    rule->name, "'", value));
  raise(2627,
        cat("Violation of ", rule->kind == Constraint::Kind::Unique ? "UNIQUE KEY" : "PRIMARY KEY",
            " constraint '", rule->name, "'. Cannot insert duplicate key in object '", name_, "'",
            value));
}

void TableWriter::report_conflict(std::string_view kind, const Constraint& rule,
                                  const CatalogObject& table) const {
  raise(547, cat("The ", verb_, " statement conflicted with the ", kind, " constraint \"",
                 rule.name, "\". The conflict occurred in database \"", context_.database->name,
                 "\", table \"", table.full_name(), "\"."));
}

}  // namespace weir::tsql
