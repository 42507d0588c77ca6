#include <algorithm>
#include <deque>
#include <unordered_set>

#include "tsql/execution/statements.hpp"
#include "tsql/values/collation.hpp"

#include <cmath>
#include "tsql/execution/assignments.hpp"
#include "tsql/execution/output_clause.hpp"

// INSERT, UPDATE, DELETE and MERGE all work alike: one query finds what is to happen to which row,
// and a TableWriter then makes it happen.
namespace weir::tsql {
namespace {

using ast::Action;
using ast::Expression;

class ChangeRunner {
public:
  ChangeRunner(Binder& binder, const ast::Change& change, Results& results)
      : binder_(binder),
        context_(binder.context),
        change_(change),
        results_(results),
        actions_(change.actions) {}

  std::int64_t run(const std::vector<ResultSet>& executed) {
    const Override tracking(binder_.tracks_rows, true);
    bind_common_tables(binder_, change_.with);
    if (change_.inner) run_inner();
    if (context_.function_depth == 0) limit_ = context_.settings.row_limit;
    if (change_.top && !change_.top_percent) narrow_limit(bind_row_count(binder_, *change_.top));
    const Override tracked(context_.tracking_context,
                           change_.tracking_context
                               ? evaluated(*change_.tracking_context, {TypeId::VarBinary, 128})
                               : Datum());

    if (change_.merge) {
      merge();
    } else if (change_.actions[0].kind == Action::Kind::Insert) {
      insert(executed);
    } else {
      update_or_delete();
    }
    for (OutputClause& output : outputs_) output.finish();
    writer_->finish();
    return count_;
  }

private:
  // An action, with the place of its values in the rows of the query.
  struct Step {
    Action::Kind kind;
    Assignments assignments;
    std::size_t first = 0;
    std::vector<Typed> values;  // For the columns, and then for any variables.
    const Action* action = nullptr;
  };

  Datum evaluated(const Expression& expression, const Type& type) {
    Scope nothing;
    return binder_.evaluate(binder_.converted(binder_.value(expression, nothing), type));
  }

  void narrow_limit(std::int64_t most) { limit_ = limit_ < 0 ? most : std::min(limit_, most); }

  // For TOP … PERCENT, of the rows that `sql` gives.
  void limit_by_share(const std::string& sql) {
    if (!change_.top_percent) return;
    const Datum share = evaluated(*change_.top, Type::of(TypeId::Float));
    if (is_null(share) || as_double(share) < 0 || as_double(share) > 100)
      raise(1031, "Percent values must be between 0 and 100.");
    const auto count = static_cast<double>(
        context_.connection.query_integer(cat("SELECT count(*) FROM (", sql, ")")));
    narrow_limit(static_cast<std::int64_t>(std::ceil(count * as_double(share) / 100)));
  }

  void run_inner() {
    Collector output(results_);
    ChangeRunner(binder_, *change_.inner, output).run({});
    Relation rows = bind_rows(binder_, output.sets.back());
    name_columns(rows, change_.inner_name.columns, change_.inner_name.name);
    binder_.common_tables.push_back({change_.inner_name.name, std::move(rows)});
  }

  // Through a view or a common table, a change is to the one table that has the columns it names.
  // From here on the actions call them what that table does.
  std::size_t trace_target(const Source& target) {
    if (target.bases.empty()) {
      refuse(
          cat("changing rows through ", target.name),
          "weir changes rows through a plain SELECT, without groups, UNION or an external table");
    }
    const auto several = [&] {
      raise(4405, cat("View or function '", target.name,
                      "' is not updatable because the modification affects multiple base tables."));
    };
    std::optional<std::size_t> base;
    for (Action& action : actions_) {
      if (action.kind == Action::Kind::Delete && target.bases.size() > 1) several();
      if (action.kind == Action::Kind::Insert && action.columns.empty() && !action.default_values &&
          !is_table(target)) {
        for (const NamedValue& column : target.columns) {
          if (!column.origin || (column.origin->is_writable() && !column.origin->identity))
            action.columns.push_back(column.name);
        }
      }
      for (std::string& name : action.columns) {
        const auto column = std::ranges::find_if(
            target.columns, [&](const NamedValue& known) { return same_name(known.name, name); });
        if (column == target.columns.end())
          raise(207, cat("Invalid column name '", name, "'."),
                suggest(name, names_of(target.columns)));
        if (!column->origin)
          raise(4406, cat("Update or insert of view or function '", target.name,
                          "' failed because it contains a derived or constant field."));
        if (base && base != column->base) several();
        base = column->base;
        name = column->origin->name;
      }
    }
    return base.value_or(0);
  }

  static bool is_table(const Source& source) {
    return source.object && source.object->kind == "TABLE";
  }

  [[nodiscard]] bool has_instead_trigger(const ObjectPointer& view) const {
    return view && view->kind == "VIEW" && std::ranges::any_of(actions_, [&](const Action& action) {
             return trigger_instead_of(context_, *view, action.kind) != nullptr;
           });
  }

  // The rows of a view with an INSTEAD OF trigger go to that trigger, and to no table.
  std::string open_view(const Source& target, std::string verb) {
    if (change_.merge || !change_.outputs.empty())
      refuse("MERGE or OUTPUT on a view with an INSTEAD OF trigger");
    auto view = std::make_shared<CatalogObject>(*target.object);
    view->columns = columns_of(binder_, {target.columns});
    table_ = view;
    writer_.emplace(binder_, table_, std::move(verb));

    std::vector<Typed> row;
    for (const NamedValue& column : target.columns) row.push_back(column.value);
    return binder_
        .apply_for_each_row(
            Type::of(TypeId::BigInt), row,
            [this](Arguments values) { return writer_->offer({values.begin(), values.end()}); })
        .sql;
  }

  // Gives the SQL for the rowid of the row that changes.
  std::string open(const Source& target, std::string verb, const std::vector<Source>& others) {
    if (has_instead_trigger(target.object)) return open_view(target, std::move(verb));
    const std::size_t base = trace_target(target);
    table_ = target.bases[base].table;
    for (const std::int64_t view : target.bases[base].views) {
      if (has_instead_trigger(context_.catalog_of(*table_).find(view)))
        refuse("changing a view with an INSTEAD OF trigger through another query");
    }
    writer_.emplace(binder_, table_, std::move(verb));
    writer_->keep_within(target.bases[base].checks);

    const bool returns_rows = std::ranges::any_of(
        change_.outputs, [](const ast::Output& output) { return !output.into; });
    if (returns_rows && std::ranges::any_of(actions_, [&](const Action& action) {
          return writer_->has_trigger(action.kind);
        })) {
      raise(334, cat("The target table '", table_->name,
                     "' of the DML statement cannot have any enabled triggers if the statement "
                     "contains an OUTPUT clause without INTO clause."));
    }
    for (const ast::Output& output : change_.outputs) {
      for (const Typed& value :
           outputs_.emplace_back(binder_, output, target, base, others, results_).wanted()) {
        shown_.push_back(value.sql);
        columns_.push_back({"", value.type});
      }
    }
    return target.bases[base].rowid;
  }

  bool apply(Action::Kind kind, std::int64_t rowid, const Assignments& assignments,
             const Row& values, std::span<const Datum> shown = {}) {
    if (count_ == limit_) return false;
    if (kind == Action::Kind::Insert && !writer_->insert(assignments, values)) return true;
    if (kind == Action::Kind::Update) writer_->update(rowid, assignments, values);
    if (kind == Action::Kind::Delete) writer_->remove(rowid);
    for (OutputClause& output : outputs_) {
      output.emit(kind, *writer_, shown);
      shown = shown.subspan(output.wanted().size());
    }
    ++count_;
    return true;
  }

  std::vector<Typed> bind_values_for(const std::vector<std::size_t>& columns,
                                     const std::vector<Expression>& values, Scope& scope) {
    std::vector<Typed> bound;
    bound.reserve(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Column& column = table_->columns[columns[i]];
      bound.push_back(values[i].kind == Expression::Kind::Default
                          ? bind_default(binder_, *table_, column)
                          : binder_.value(values[i], scope));
    }
    return bound;
  }

  // A rowversion or a period column may be given DEFAULT, or NULL, which asks for what it gets
  // anyway.
  void drop_generated(std::vector<std::string>& names,
                      std::vector<std::vector<Expression>>& rows) const {
    std::vector<std::string> listed = names;
    for (const Column& column : names.empty() ? table_->columns : std::vector<Column>()) {
      if (!column.is_computed() && !column.identity && !column.hidden)
        listed.push_back(column.name);
    }
    for (std::size_t i = listed.size(); listed.size() == rows[0].size() && i-- > 0;) {
      const Column& column = table_->columns[table_->column_index(listed[i])];
      const auto is_given = [&](const auto& row) {
        return row[i].kind != Expression::Kind::Default &&
               !(row[i].kind == Expression::Kind::Literal && row[i].literal.type.is_null());
      };
      if (column.is_writable() || column.is_computed() || listed.size() == 1 ||
          std::ranges::any_of(rows, is_given))
        continue;
      listed.erase(listed.begin() + static_cast<std::ptrdiff_t>(i));
      for (auto& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(i));
      names = listed;
    }
  }

  // One row of values that are known already, as in most loops, needs no query.
  bool insert_constants(const std::vector<std::size_t>& columns,
                        const std::vector<std::vector<Typed>>& rows) {
    if (rows.size() > 1 || change_.top_percent) return false;
    Row values;
    std::vector<ResultColumn> types;
    for (const Typed& value : rows[0]) {
      if (!value.constant) return false;
      values.push_back(*value.constant);
      types.push_back({"", value.type});
    }
    apply(Action::Kind::Insert, 0, assignments_to(*table_, columns, types), values);
    return true;
  }

  void insert(const std::vector<ResultSet>& executed) {
    Scope target;
    bind_from(binder_, change_.target, target);
    open(target.sources[0], "INSERT", {});
    const Action& action = actions_[0];
    writer_->announce(action.kind, {});
    const auto columns_for = [&](std::size_t count) {
      return inserted_columns(context_, *table_, action.columns, count);
    };
    if (action.default_values) apply(action.kind, 0, {}, {});
    for (const auto& [columns, rows] : executed) {
      const Assignments assignments = assignments_to(*table_, columns_for(columns.size()), columns);
      for (const Row& row : rows) apply(action.kind, 0, assignments, row);
    }
    if (!change_.rows) return;

    Relation relation;
    if (change_.rows->kind == ast::Query::Kind::Values) {
      auto given = change_.rows->rows;
      drop_generated(actions_[0].columns, given);
      const std::vector<std::size_t> columns = columns_for(given[0].size());
      Scope nothing;
      std::vector<std::vector<Typed>> rows;
      for (const auto& row : given) rows.push_back(bind_values_for(columns, row, nothing));
      if (insert_constants(columns, rows)) return;
      relation = bind_values(binder_, std::move(rows));
    } else {
      relation = bind_query(binder_, *change_.rows);
    }
    const std::vector<ResultColumn> columns = raw_columns(relation.columns);
    const Assignments assignments = assignments_to(*table_, columns_for(columns.size()), columns);
    limit_by_share(relation.sql());
    if (outputs_.empty() && limit_ < 0 && change_.rows->kind != ast::Query::Kind::Values) {
      if (const auto count = writer_->insert_all(assignments, relation)) {
        count_ = *count;
        return;
      }
    }
    const std::string sql = relation.sql();
    for_each_row(context_, sql, columns,
                 !outputs_.empty() || binder_.calls_modules || table_->parent_id != 0 ||
                     (sql + binder_.looked_up).contains(table_->sql() + " ") ||
                     !table_->captures.empty(),
                 [&](Row& row) { return apply(action.kind, 0, assignments, row); });
  }

  static bool builds_on_variables(const Action& action) {
    return std::ranges::any_of(action.variables, [&](const ast::SelectItem& item) {
      const auto reads_it = [&](const Expression& value) {
        return reads_variable(value, item.variable);
      };
      return std::ranges::any_of(action.values, reads_it) ||
             std::ranges::any_of(action.variables, reads_it, &ast::SelectItem::value);
    });
  }

  // As in SET @n = number = @n + 1, each row sees what the one before it assigned. So the query
  // itself assigns the variables, ahead of the columns. It gives the same values as any other.
  std::vector<Typed> bind_running_values(const std::vector<std::size_t>& columns, Action action,
                                         Scope& scope) {
    if (change_.merge || change_.top)
      refuse("building on a variable in a MERGE, or in an UPDATE with TOP");
    std::vector<Typed> variables;
    for (const ast::SelectItem& item : action.variables)
      binder_.changing_variables.insert(item.variable);
    for (const ast::SelectItem& item : action.variables) {
      const Typed value = binder_.value(item.value, scope);
      assigned_first_.push_back(
          binder_
              .apply_for_each_row(Type(), {value},
                                  [this, name = item.variable, type = value.type](Arguments a) {
                                    set_variable(context_, name, a[0], type);
                                    return Datum();
                                  })
              .sql);

      const Expression variable{.kind = Expression::Kind::Variable, .text = item.variable};
      variables.push_back(binder_.value(variable, scope));
      for (std::size_t i = 0; i < columns.size(); ++i) {
        if (same_name(change_.actions[0].columns[i], item.alias)) action.values[i] = variable;
      }
    }
    std::vector<Typed> values = bind_values_for(columns, action.values, scope);
    values.append_range(variables);
    binder_.changing_variables.clear();
    return values;
  }

  void add_step(const Action& action, Scope& scope) {
    std::vector<std::size_t> columns;
    if (action.kind == Action::Kind::Insert && !action.default_values) {
      columns = inserted_columns(context_, *table_, action.columns, action.values.size());
    } else if (action.kind == Action::Kind::Update) {
      columns = written_columns(*table_, action.columns);
      for (const std::size_t index : columns) {
        if (table_->columns[index].identity)
          raise(8102, cat("Cannot update identity column '", table_->columns[index].name, "'."));
      }
    }
    Step step{action.kind, {}, columns_.size(), {}, &action};
    if (builds_on_variables(action)) {
      step.values = bind_running_values(columns, action, scope);
    } else {
      step.values = bind_values_for(columns, action.values, scope);
      for (const ast::SelectItem& item : action.variables)
        step.values.push_back(binder_.value(item.value, scope));
    }

    std::vector<ResultColumn> types;
    types.reserve(step.values.size());
    for (const Typed& value : step.values) types.push_back({"", value.type});
    step.assignments = assignments_to(*table_, columns, types);
    writer_->announce(action.kind, step.assignments);
    columns_.append_range(types);
    steps_.push_back(std::move(step));
  }

  // The query gives the step's number, the rowid, what OUTPUT shows, and the values of every step.
  void apply_steps(const std::string& sql, bool may_repeat) {
    std::unordered_set<std::int64_t> touched;
    for_each_row(context_, sql, columns_, true, [&](Row& row) {
      const Step& step = steps_[static_cast<std::size_t>(as_integer(row[0]))];
      const bool inserts = step.kind == Action::Kind::Insert;
      const std::int64_t rowid = inserts ? 0 : as_integer(row[1]);
      if (may_repeat && !inserts && !touched.insert(rowid).second) {
        if (!change_.merge || step.kind == Action::Kind::Delete) return true;
        raise(8672,
              "The MERGE statement attempted to UPDATE or DELETE the same row more than once. This "
              "happens when a target row matches more than one source row.");
      }
      const Row shown(row.begin() + 2, row.begin() + 2 + std::ssize(shown_));
      row.erase(row.begin(), row.begin() + static_cast<std::ptrdiff_t>(step.first));
      std::size_t at = step.assignments.size();
      for (const ast::SelectItem& item : step.action->variables) {
        set_variable(context_, item.variable, row[at], step.values[at].type);
        ++at;
      }
      return apply(step.kind, rowid, step.assignments, row, shown);
    });
  }

  // The source in FROM that the target names, by alias or as the same table.
  std::optional<std::size_t> find_target(const Scope& scope) {
    const auto& sources = scope.sources;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (is_named(sources[i], change_.target.name)) return i;
    }
    const ObjectPointer table = context_.resolve(change_.target.name);
    std::optional<std::size_t> found;
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const ObjectPointer& object = sources[i].object;
      if (object ? !table || object->sql() != table->sql()
                 : !same_name(sources[i].written, change_.target.name.text()))
        continue;
      if (found) raise(8154, cat("The table '", change_.target.name.text(), "' is ambiguous."));
      found = i;
    }
    return found;
  }

  void update_or_delete() {
    Scope scope;
    FromClause from = bind_from(binder_, change_.from ? *change_.from : change_.target, scope);
    const std::size_t index = change_.from ? find_target(scope).value_or(scope.sources.size()) : 0;
    if (index == scope.sources.size())
      from =
          FromClause::joined("INNER", std::move(from), bind_from(binder_, change_.target, scope));
    const Source target = scope.sources[index];
    std::vector<Source> others = scope.sources;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(index));
    Action& action = actions_[0];
    const std::string rowid =
        open(target, action.kind == Action::Kind::Update ? "UPDATE" : "DELETE", others);
    qualify_targets(action, target);
    add_step(action, scope);
    std::vector<Term> where =
        change_.where ? bind_terms(binder_, *change_.where, scope) : std::vector<Term>();
    if (from.is_join()) plan_joins(binder_, from, where);
    if (table_->kind == "TABLE") where.push_back({rowid + " NOTNULL"});
    if (!change_.current_of.empty())
      where.push_back({cat(rowid, " = ", current_rowid(context_, change_.current_of, *table_))});
    const std::string rows = cat(" FROM ", from.sql(), " WHERE ", conjunction(where));
    limit_by_share(cat("SELECT DISTINCT ", rowid, rows));

    // Each assignment gives NULL, so the step's number is 0 all the same.
    std::string sql =
        cat("SELECT ",
            assigned_first_.empty() ? "0" : cat("coalesce(", join(assigned_first_, ", "), ", 0)"),
            ", ", rowid);
    for (const std::string& value : shown_) sql += ", " + value;
    for (const Typed& value : steps_[0].values) sql += ", " + value.sql;
    sql += rows;

    const bool may_repeat = change_.from || !is_table(target);
    if (limit_ >= 0 && !may_repeat) sql += cat(" LIMIT ", limit_);
    apply_steps(sql, may_repeat);
  }

  // In `SET n += 1`, n is the target's, whatever else in FROM has that name.
  static void qualify_targets(Action& action, const Source& target) {
    for (Expression& value : action.values) {
      if (value.arguments.empty()) continue;
      Expression& left = value.arguments[0];
      if (left.kind == Expression::Kind::Column && left.flag)
        left.qualifier = {.object = target.name};
    }
  }

  // Selects, from `from`, the rows that one of the actions numbered in `chosen` applies to.
  [[nodiscard]] std::string merge_query(const std::string& chosen, const std::string& rowid,
                                        const std::string& from, bool by_source) const {
    std::string sql = cat("SELECT ", chosen, ", ", rowid);
    for (const std::string& value : shown_) sql += ", " + (by_source ? "NULL" : value);
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const bool here = (change_.actions[i].when == Action::When::NotMatchedBySource) == by_source;
      for (const Typed& value : steps_[i].values) {
        sql += here ? cat(", CASE WHEN ", chosen, " = ", i, " THEN ", value.sql, " END") : ", NULL";
      }
    }
    return cat(sql, " FROM ", from, " WHERE ", chosen, " NOTNULL");
  }

  void merge() {
    Scope sources;
    const FromClause source = bind_from(binder_, *change_.from, sources);
    Scope both = sources;
    const FromClause target = bind_from(binder_, change_.target, both);
    Scope target_alone{.sources = {both.sources.back()}};
    const std::string rowid = open(both.sources.back(), "MERGE", sources.sources);
    const std::vector<Term> on = bind_terms(binder_, *change_.where, both);
    const auto joined = [&](const char* kind) {
      FromClause clause = FromClause::joined(kind, source, target, on);
      std::vector<Term> none;
      plan_joins(binder_, clause, none);
      return clause.sql();
    };

    std::string with_source;
    std::string without_source;
    for (Action& action : actions_) {
      const bool by_source = action.when == Action::When::NotMatchedBySource;
      const bool unmatched = action.when == Action::When::NotMatchedByTarget;
      Scope& scope = by_source ? target_alone : unmatched ? sources : both;
      (by_source ? without_source : with_source) +=
          cat(" WHEN ", rowid, unmatched ? " ISNULL" : " NOTNULL",
              action.condition ? " AND " + binder_.condition(*action.condition, scope) : "",
              " THEN ", steps_.size());
      qualify_targets(action, target_alone.sources[0]);
      add_step(action, scope);
    }
    std::vector<std::string> parts;
    if (!with_source.empty()) {
      parts.push_back(merge_query(cat("CASE", with_source, " END"), rowid, joined("LEFT"), false));
    }
    if (!without_source.empty()) {
      parts.push_back(
          cat(merge_query(cat("CASE", without_source, " END"), rowid, target.sql(), true), " AND ",
              rowid, " NOT IN (SELECT ", rowid, " FROM ", joined("INNER"), ")"));
    }
    limit_by_share(join(parts, " UNION ALL "));
    apply_steps(join(parts, " UNION ALL "), true);
  }

  Binder& binder_;
  Context& context_;
  const ast::Change& change_;
  Results& results_;
  std::vector<Action> actions_;
  ObjectPointer table_;
  std::optional<TableWriter> writer_;
  std::deque<OutputClause> outputs_;
  std::vector<std::string> shown_;  // The columns of other tables that they want.
  std::vector<Step> steps_;
  std::vector<std::string> assigned_first_;
  std::vector<ResultColumn> columns_{2, {"", Type::of(TypeId::BigInt)}};
  std::int64_t limit_ = -1;
  std::int64_t count_ = 0;
};

}  // namespace

std::int64_t run_change(Binder& binder, const ast::Change& change,
                        const std::vector<ResultSet>& rows, Results& results) {
  return ChangeRunner(binder, change, results).run(rows);
}

}  // namespace weir::tsql
