#include <algorithm>
#include <set>

#include "tsql/execution/statements.hpp"

namespace weir::tsql {
namespace {

using Model = RowCursor::Model;

// The cursor's query, with the variables that it was declared with, and a rowid for each table.
class CursorQuery {
public:
  CursorQuery(Context& context, const RowCursor& cursor)
      : binder(context), declared_(context.frame().variables, cursor.variables) {
    binder.tracks_rows = true;
    relation = bind_query(binder, *cursor.query);
  }

  // Adds to `rows` and `rowids`: all, or the one with that rowid in the first table.
  void read(std::vector<Row>& rows, std::vector<Row>& rowids, const Datum& only = {}) {
    std::vector<ResultColumn> columns = relation.result_columns();
    const auto width = std::ssize(columns);
    columns.resize(columns.size() + relation.bases.size(), {"", Type::of(TypeId::BigInt)});

    const std::string sql = is_null(only) ? relation.sql(true)
                                          : cat("SELECT * FROM (", relation.sql(true),
                                                ") WHERE r0 = ", as_integer(only));
    for_each_row(binder.context, sql, columns, false, [&](Row& row) {
      rows.emplace_back(row.begin(), row.begin() + width);
      rowids.emplace_back(row.begin() + width, row.end());
      return true;
    });
  }

  Binder binder;
  Relation relation;

private:
  Override<NameMap<TypedDatum>> declared_;
};

// A server falls back in the same way, where it would have to sort or has no key to go by.
Model model_for(const RowCursor& cursor, const CursorQuery& bound) {
  const ast::Query& query = *cursor.query;
  const Relation& rows = bound.relation;
  if (cursor.declared_model == "STATIC" || rows.bases.size() != 1 || !rows.bases[0].views.empty() ||
      query.limit || query.skip || rows.tail.contains("(SELECT") || rows.sql().contains(" OVER ("))
    return Model::Static;

  const std::vector<Constraint>& rules = rows.bases[0].table->constraints;
  const bool needs_no_sort =
      query.order_by.empty() || std::ranges::any_of(rules, [&](const Constraint& rule) {
        return rule.kind <= Constraint::Kind::Index && rule.is_indexed() &&
               same_name(rule.columns[0], query.order_by[0].value.text);
      });
  if (needs_no_sort && cursor.declared_model != "KEYSET") return Model::Dynamic;
  const bool has_key = std::ranges::any_of(rules, &Constraint::is_unique);
  return has_key && cursor.declared_model != "FAST_FORWARD" ? Model::Keyset : Model::Static;
}

void note_writes(Context& context, RowCursor& cursor) {
  if (cursor.tables.empty()) return;
  const Context::Writes& writes = context.writes[cursor.tables[0]->sql()];
  cursor.changes_seen = writes.changes;
  cursor.inserts_seen = writes.inserts;
}

void open(Context& context, RowCursor& cursor) {
  CursorQuery query(context, cursor);
  ResultSet set{query.relation.result_columns()};
  cursor.rowids.clear();
  query.read(set.rows, cursor.rowids);

  cursor.rows = std::move(set);
  cursor.model = model_for(cursor, query);
  cursor.tables.clear();
  for (const BaseRow& base : query.relation.bases) cursor.tables.push_back(base.table);
  cursor.position = 0;
  cursor.is_on_row = false;
  note_writes(context, cursor);
  context.cursor_rows = std::ssize(cursor.rows->rows);
}

// A dynamic cursor whose table has new rows reads it again, and goes on after the last row that it
// had passed.
void take_in_new_rows(Context& context, RowCursor& cursor) {
  const std::set<Row> passed(
      cursor.rowids.begin(),
      cursor.rowids.begin() + std::min(cursor.position, std::ssize(cursor.rowids)));
  cursor.rows->rows.clear();
  cursor.rowids.clear();
  CursorQuery(context, cursor).read(cursor.rows->rows, cursor.rowids);

  cursor.position = std::ssize(cursor.rowids);
  while (cursor.position > 0 &&
         !passed.contains(cursor.rowids[static_cast<std::size_t>(cursor.position - 1)]))
    --cursor.position;
  note_writes(context, cursor);
}

// Whether the row that the cursor is at is still there.
bool refresh(Context& context, RowCursor& cursor) {
  if (cursor.model == Model::Static ||
      context.writes[cursor.tables[0]->sql()].changes == cursor.changes_seen)
    return true;
  const auto at = static_cast<std::size_t>(cursor.position - 1);

  // Sorted, the query would be run whole for one row. A keyset's rows stay in it, even once they no
  // longer meet its condition.
  auto query = std::make_shared<ast::Query>(*cursor.query);
  query->order_by.clear();
  if (cursor.model == Model::Keyset) query->where.reset();
  RowCursor reread{query, cursor.variables};
  std::vector<Row> rows;
  CursorQuery(context, reread).read(rows, reread.rowids, cursor.rowids[at][0]);
  if (!rows.empty()) cursor.rows->rows[at] = std::move(rows[0]);
  return !rows.empty();
}

void move(Binder& binder, const ast::CursorCommand& command, RowCursor& cursor) {
  Context& context = binder.context;
  if (cursor.model == Model::Dynamic &&
      context.writes[cursor.tables[0]->sql()].inserts != cursor.inserts_seen)
    take_in_new_rows(context, cursor);

  std::int64_t distance = is_one_of(command.direction, "PRIOR LAST") ? -1 : 1;
  if (command.distance) {
    Scope nothing;
    const Datum given = binder.evaluate(
        binder.converted(binder.value(*command.distance, nothing), Type::of(TypeId::Int)));
    distance = is_null(given) ? 0 : as_integer(given);
  }
  const std::int64_t past_end = std::ssize(cursor.rows->rows) + 1;
  if (is_one_of(command.direction, "FIRST LAST ABSOLUTE"))
    cursor.position = distance < 0 ? past_end : 0;
  cursor.position = std::clamp<std::int64_t>(cursor.position + distance, 0, past_end);

  // A dynamic cursor passes over a row that has gone. A keyset reports it.
  const auto is_within = [&] { return cursor.position > 0 && cursor.position < past_end; };
  cursor.is_on_row = false;
  while (is_within() && !(cursor.is_on_row = refresh(context, cursor)) &&
         cursor.model == Model::Dynamic && distance != 0)
    cursor.position += distance > 0 ? 1 : -1;
  context.fetch_status = 0;
  if (!cursor.is_on_row) context.fetch_status = is_within() ? -2 : -1;
}

void fetch(Binder& binder, const ast::CursorCommand& command, RowCursor& cursor, Results& results) {
  const std::vector<ResultColumn>& columns = cursor.rows->columns;
  if (!command.variables.empty() && command.variables.size() != columns.size())
    raise(16924,
          "Cursorfetch: The number of variables declared in the INTO list must match that of "
          "selected columns.");
  move(binder, command, cursor);

  const Row* row = cursor.is_on_row
                       ? &cursor.rows->rows[static_cast<std::size_t>(cursor.position - 1)]
                       : nullptr;
  if (command.variables.empty()) {
    results.begin(columns);
    if (row) results.row(*row);
    results.end();
  }
  for (std::size_t i = 0; row && i < command.variables.size(); ++i)
    set_variable(binder.context, command.variables[i], (*row)[i], columns[i].type);
}

NameMap<RowCursor>& cursors_with(Context& context, const std::string& name) {
  NameMap<RowCursor>* cursors = context.cursors_with(name);
  if (!cursors) raise(16916, cat("A cursor with the name '", name, "' does not exist."));
  return *cursors;
}

}  // namespace

std::int64_t current_rowid(Context& context, const std::string& name, const CatalogObject& table) {
  const RowCursor& cursor = cursors_with(context, name).at(name);
  if (!cursor.rows) raise(16917, "Cursor is not open.");
  if (cursor.declared_model == "STATIC" || cursor.declared_model == "FAST_FORWARD" ||
      cursor.tables.empty())
    raise(16929, "The cursor is READ ONLY.");
  if (!cursor.is_on_row) raise(16931, "There are no rows in the current fetch buffer.");

  for (std::size_t i = 0; i < cursor.tables.size(); ++i) {
    const Datum& rowid = cursor.rowids[static_cast<std::size_t>(cursor.position - 1)][i];
    if (cursor.tables[i]->sql() == table.sql() && !is_null(rowid)) return as_integer(rowid);
  }
  raise(16933,
        "The cursor does not include the table being modified or the table is not updatable "
        "through the cursor.");
}

void run_cursor_command(Binder& binder, const ast::CursorCommand& command, Results& results) {
  using enum ast::CursorCommand::Kind;
  Context& context = binder.context;
  if (command.kind == Declare) {
    const bool is_local =
        command.local.value_or(context.catalog().database()->options.contains("CURSOR_DEFAULT"));
    auto& cursors =
        is_local || context.function_depth > 0 ? context.frame().cursors : context.global_cursors;
    if (cursors.contains(command.name) && !command.name.starts_with('@'))
      raise(16915, cat("A cursor with the name '", command.name, "' already exists."));
    cursors[command.name] = {command.query, context.frame().variables, command.model};
    return;
  }

  NameMap<RowCursor>& cursors = cursors_with(context, command.name);
  RowCursor& cursor = cursors.at(command.name);
  if (command.kind == Deallocate) {
    cursors.erase(command.name);
  } else if (command.kind == Open) {
    if (cursor.rows) raise(16905, "The cursor is already open.");
    open(context, cursor);
  } else if (!cursor.rows) {
    raise(16917, "Cursor is not open.");
  } else if (command.kind == Close) {
    cursor.rows.reset();
  } else {
    fetch(binder, command, cursor, results);
  }
}

}  // namespace weir::tsql
