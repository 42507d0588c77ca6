#include <algorithm>
#include <ranges>

#include "tsql/binding/binder.hpp"
#include "tsql/binding/limits.hpp"
#include "tsql/syntax/parser.hpp"
#include "tsql/values/collation.hpp"

namespace weir::tsql {
namespace {

using ast::TableSource;

void add_source(Scope& scope, Source source, const TableSource& written) {
  if (!written.alias.empty()) source.schema.clear();
  source.name = written.alias.empty() ? written.name.object : written.alias;
  source.written = written.name.object;
  for (NamedValue& column : source.columns) column.qualifier = source.name;
  for (const Source& other : scope.sources) {
    if (!same_name(other.name, source.name)) continue;
    if (other.schema.empty() || source.schema.empty() || same_name(other.schema, source.schema)) {
      raise(written.alias.empty() ? 1013 : 1011,
            cat("The correlation name '", source.name,
                "' is specified multiple times in a FROM clause."));
    }
  }
  scope.sources.push_back(std::move(source));
}

// `from` has the relation's columns, as c0, c1, ….
FromClause add_relation(Binder& binder, Scope& scope, const Relation& relation,
                        const std::string& from, const TableSource& written) {
  Source source{.schema = written.name.schema.empty() ? "dbo" : written.name.schema,
                .sql_alias = binder.new_alias()};
  const std::vector<ResultColumn> described = relation.result_columns();
  for (std::size_t i = 0; i < described.size(); ++i) {
    NamedValue column = relation.columns[i];
    column.value = {.sql = cat(source.sql_alias, ".c", i),
                    .type = described[i].type,
                    .collating = column.value.collating.as_column(),
                    .is_json = column.value.is_json,
                    .access = relation.is_transparent ? column.value.access : Access::Computed};
    if (relation.bases.empty() || (column.origin && column.origin->hidden)) column.origin = nullptr;
    source.columns.push_back(std::move(column));
  }
  for (const BaseRow& base : relation.bases)
    source.bases.push_back(
        {base.table, cat(source.sql_alias, ".r", source.bases.size()), base.checks, base.views});
  add_source(scope, std::move(source), written);
  return {.rows = from,
          .alias = scope.sources.back().sql_alias,
          .columns = described.size(),
          .bases = relation.bases.size()};
}

FromClause add_subquery(Binder& binder, Scope& scope, const Relation& relation,
                        const TableSource& written) {
  std::string sql = relation.sql(true);
  // An OFFSET stops SQLite from merging it into the outer query, which would call NEWID() at each
  // use.
  // Merging a long chain of queries can double the expressions at each link, so that is stopped
  // too.
  const bool apart = sql.contains("weir_volatile(") || relation.depth >= 6;
  if (apart)
    sql = cat("SELECT * FROM (", sql, relation.ordered ? "" : " LIMIT -1 OFFSET 0",
              ") LIMIT -1 OFFSET 0");
  if (sql.size() > longest_sql) raise_too_complex();
  FromClause from = add_relation(binder, scope, relation, cat("(", sql, ")"), written);
  from.kind = FromClause::Rows::Query;
  Source& source = scope.sources.back();
  source.depth = apart ? 0 : relation.depth;
  for (NamedValue& column : source.columns) {
    if (apart) column.value.access = Access::Computed;
  }
  for (std::size_t i = 0;
       i < relation.columns.size() && !apart && !relation.ordered && !relation.distinct; ++i) {
    if (relation.columns[i].value.sql == streamed_row_number)
      source.row_number = source.columns[i].value.sql;
  }
  return from;
}

// A trigger's `inserted` or `deleted`.
Relation changed_rows(Binder& binder, const Firing& firing, bool inserted) {
  std::vector<ResultColumn> columns;
  for (const Column& column : firing.table->columns) columns.push_back({column.name, column.type});
  const Relation stored =
      wrapped(binder, bind_rows(binder, {columns, inserted ? firing.inserted : firing.deleted}));
  const Source source = table_source(binder, firing.table,
                                     [&](std::size_t i) { return stored.columns[i].value.sql; });
  return {source.columns, stored.tail};
}

Access access_to(const CatalogObject& table, const Column& column) {
  Access best = column.is_stored() ? Access::Column : Access::Computed;
  for (const Constraint& rule : table.constraints) {
    if (!rule.is_indexed() || rule.columns[0] != column.name ||
        (rule.is_unique() && !rule.expression.empty()))
      continue;
    const auto is_stored = [&](const std::string& name) {
      return table.columns[table.column_index(name)].is_stored();
    };
    if (!std::ranges::all_of(rule.columns, is_stored)) continue;
    best = std::max(
        best, rule.is_unique() && rule.columns.size() == 1 ? Access::Unique : Access::Indexed);
  }
  return best;
}

FromClause add_table(Binder& binder, const ObjectPointer& table, const TableSource& from,
                     Scope& scope) {
  if (const Constraint* index = table->clustered_index(); index && !index->enabled)
    raise(8655, cat("The query processor is unable to produce a plan because the index '",
                    index->name, "' on table '", table->name, "' is disabled."));
  const bool reads_past = !from.period.empty() || (binder.period && table->parent_id != 0);

  const std::string alias = binder.new_alias();
  Source source = table_source(
      binder, table, [&](std::size_t i) { return cat(alias, ".", table->columns[i].sql()); });
  const std::string filter = bind_policy(binder, *table, "FILTER", [&] { return source; });
  source.sql_alias = alias;
  source.object = table;
  source.bases = {{table, alias + ".rowid"}};
  for (NamedValue& column : source.columns) {
    // On the empty side of an outer join, a computed column is NULL whatever its formula gives.
    if (!column.origin->is_stored()) {
      column.value = {
          .sql = cat("CASE WHEN ", alias, ".rowid NOTNULL THEN ", column.value.sql, " END"),
          .type = column.value.type,
          .collating = column.value.collating};
    }
    column.value.access =
        reads_past || !filter.empty() ? Access::Computed : access_to(*table, *column.origin);
  }
  add_source(scope, std::move(source), from);

  const std::string rows = reads_past ? bind_period(binder, *table, *binder.period) : table->sql();
  if (!filter.empty())
    return {.rows = cat("(SELECT ", reads_past ? "" : "rowid AS rowid, ", "* FROM ", rows, " AS ",
                        alias, " WHERE ", filter, ")"),
            .alias = alias};
  if (reads_past) return {.rows = rows, .alias = alias};
  return {FromClause::Rows::Table, rows, alias};
}

FromClause add_object(Binder& binder, const TableSource& from, Scope& scope) {
  std::optional<Binder::Period> period = binder.period;
  if (!from.period.empty()) {
    period = {from.period};
    Scope outer{scope.outer};
    for (const Typed& time : binder.values(from.arguments, outer))
      period->times.push_back(binder.converted(time, Type::of(TypeId::DateTime2)).sql);
  }
  const Override in_period(binder.period, std::move(period));

  const ObjectPointer object = binder.context.relation(from.name);
  if (object->kind == "TABLE" && !object->is_external())
    return add_table(binder, object, from, scope);
  FromClause rows = add_subquery(
      binder, scope,
      object->is_external() ? bind_external_table(binder, *object) : bind_view(binder, *object),
      from);
  scope.sources.back().object = object;
  return rows;
}

FromClause bind_named(Binder& binder, const TableSource& from, Scope& scope) {
  for (Binder::CommonTable& common : binder.common_tables | std::views::reverse) {
    if (!from.name.schema.empty() || !same_name(common.name, from.name.object)) continue;
    if (common.recursive_name.empty()) return add_subquery(binder, scope, common.relation, from);
    FromClause rows = add_relation(binder, scope, common.relation, common.recursive_name, from);
    common.recursive_alias = rows.alias;
    return rows;
  }

  if (const Firing* firing = binder.context.frame().firing;
      firing && is_one_of(from.name.text(), "inserted deleted"))
    return add_subquery(binder, scope,
                        changed_rows(binder, *firing, iequals(from.name.object, "inserted")), from);
  if (const auto view = bind_system_view(binder, from.name)) {
    FromClause rows = add_subquery(binder, scope, *view, from);
    scope.sources.back().is_system_view = true;
    return rows;
  }
  return add_object(binder, from, scope);
}

// The right side of an APPLY, which sees the columns that are in `scope` already.
FromClause bind_applied(Binder& binder, const TableSource& from, Scope& scope) {
  Scope inner{&scope};
  const std::string sql = bind_from(binder, from, inner).sql();
  if (inner.sources.size() != 1) refuse("APPLY of a join");
  const Relation rows{inner.sources[0].columns, " FROM " + sql};
  if (free_aliases(sql).empty() && !sql.contains("weir_volatile("))
    return add_subquery(binder, scope, rows, from);

  FromClause applied =
      add_relation(binder, scope, rows, cat("weir_rows(", rows.packed(), ")"), from);
  applied.kind = FromClause::Rows::Lateral;
  return applied;
}

Relation bind_unnamed(Binder& binder, const TableSource& from, Scope* outer) {
  Scope arguments{outer};
  switch (from.kind) {
    case TableSource::Kind::Derived: return bind_query(binder, *from.query, outer);
    case TableSource::Kind::Function: return bind_table_function(binder, from, arguments);
    case TableSource::Kind::Nodes: return bind_nodes(binder, from, arguments);
    case TableSource::Kind::Files: return bind_open_rowset(binder, from);
    case TableSource::Kind::Changes:
    case TableSource::Kind::Version: return bind_change_table(binder, from, arguments);
    default: return bind_pivot(binder, from, outer);
  }
}

FromClause bind_join(Binder& binder, const TableSource& from, Scope& scope) {
  FromClause left = bind_from(binder, from.sides[0], scope);
  FromClause right = (from.applies ? bind_applied : bind_from)(binder, from.sides[1], scope);
  const auto is_small_view = [](const Source& source) {
    return source.is_system_view &&
           is_one_of(source.written, "objects columns sysobjects syscolumns");
  };
  if (from.join == "CROSS" && scope.sources.size() == 2 &&
      std::ranges::all_of(scope.sources, is_small_view) &&
      same_name(scope.sources[0].written, scope.sources[1].written)) {
    binder.context.warn(Notice::SqlCatalogShort,
                        cat("sys.", scope.sources[0].written,
                            " has fewer rows here than on a server. To count rows off, use "
                            "GENERATE_SERIES or sys.all_objects."));
  }
  return FromClause::joined(from.join == "CROSS" ? "INNER" : from.join, std::move(left),
                            std::move(right),
                            from.on ? bind_terms(binder, *from.on, scope) : std::vector<Term>());
}

}  // namespace

bool is_named(const Source& source, const ast::Name& qualifier) {
  return same_name(source.name, qualifier.object) &&
         (qualifier.schema.empty() || same_name(source.schema, qualifier.schema));
}

FromClause bind_from(Binder& binder, const TableSource& from, Scope& scope) {
  try {
    if (from.kind == TableSource::Kind::Named) return bind_named(binder, from, scope);
    if (from.kind == TableSource::Kind::Join) return bind_join(binder, from, scope);
    Relation relation = bind_unnamed(binder, from, scope.outer);
    name_columns(relation, from.column_aliases, from.alias);
    return add_subquery(binder, scope, relation, from);
  } catch (const Error&) {
    if (!binder.fault_offset) binder.fault_offset = from.offset;
    throw;
  }
}

Source table_source(Binder& binder, const ObjectPointer& table,
                    const std::function<std::string(std::size_t)>& column_sql) {
  binder.tables.push_back(table);
  const Override home(binder.context.database, &binder.context.database_of(*table));
  Scope stored;
  stored.sources.push_back({.name = table->name, .schema = table->schema});
  for (std::size_t i = 0; i < table->columns.size(); ++i) {
    const Column& column = table->columns[i];
    if (column.is_stored())
      stored.sources[0].columns.push_back({column.name,
                                           {.sql = column_sql(i),
                                            .type = column.type,
                                            .collating = Collating::of_column(column.collation)},
                                           &column});
  }
  Source source = stored.sources[0];
  for (std::size_t i = 0; i < table->columns.size(); ++i) {
    const Column& column = table->columns[i];
    if (column.is_stored()) continue;
    source.columns.insert(
        source.columns.begin() + static_cast<std::ptrdiff_t>(i),
        {column.name, binder.value(parse_value(column.computed), stored), &column});
  }
  return source;
}

void name_columns(Relation& relation, const std::vector<std::string>& names,
                  std::string_view owner) {
  auto& columns = relation.columns;
  if (!names.empty() && names.size() != columns.size()) {
    const bool more = columns.size() > names.size();
    raise(more ? 8158 : 8159, cat("'", owner, "' has ", more ? "more" : "fewer",
                                  " columns than were specified in the column list."));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!names.empty()) columns[i].name = names[i];
    if (columns[i].name.empty()) {
      raise(8155, cat("No column name was specified for column ", i + 1, " of '", owner, "'."));
    }
    for (std::size_t before = 0; before < i; ++before) {
      if (same_name(columns[before].name, columns[i].name)) {
        raise(8156, cat("The column '", columns[i].name, "' was specified multiple times for '",
                        owner, "'."));
      }
    }
  }
}

}  // namespace weir::tsql
