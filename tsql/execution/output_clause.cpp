#include "tsql/execution/output_clause.hpp"

#include <algorithm>

#include "tsql/execution/assignments.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/storage.hpp"

namespace weir::tsql {
namespace {

bool mentions(const ast::Expression& expression, const Source& source, const std::string& column) {
  const bool is_it =
      expression.kind == ast::Expression::Kind::Star || same_name(expression.text, column);
  return (is_it && !expression.qualifier.object.empty() &&
          is_named(source, expression.qualifier)) ||
         std::ranges::any_of(expression.arguments,
                             [&](const auto& inner) { return mentions(inner, source, column); });
}

}  // namespace

// Its query has the action, the row before, the row after and the wanted values as parameters.
OutputClause::OutputClause(Binder& binder, const ast::Output& output, const Source& target,
                           std::size_t base, std::vector<Source> others, Results& results)
    : table_(target.bases[base].table), results_(results) {
  const auto is_shown = [&](const Source& source, const NamedValue& column) {
    return std::ranges::any_of(
        output.items, [&](const auto& item) { return mentions(item.value, source, column.name); });
  };
  const std::size_t width = table_->columns.size();
  Scope scope;
  for (const char* name : {"deleted", "inserted"}) {
    const Source row = parameter_source(binder, table_, 2 + (scope.sources.size() * width));
    Source& source = scope.sources.emplace_back(name);
    for (const NamedValue& column : target.columns) {
      if (column.origin && column.base == base) {
        source.columns.push_back(row.columns[table_->column_index(column.origin->name)]);
        source.columns.back().name = column.name;
      } else if (is_shown(source, column)) {
        refuse(cat("OUTPUT of ", column.name, ", which is not a column of the table that changes"));
      }
    }
  }
  for (Source& source : others) {
    if (is_one_of(source.name, "inserted deleted")) continue;
    std::erase_if(source.columns,
                  [&](const NamedValue& column) { return !is_shown(source, column); });
    for (NamedValue& column : source.columns) {
      wanted_.push_back(column.value);
      column.value = {cat("?", 1 + (2 * width) + wanted_.size()), column.value.type};
    }
    scope.sources.push_back(std::move(source));
  }
  scope.sources.push_back({.columns = {{"$action", {"?1", text_type(true, 10)}}}});
  const Relation relation{bind_select_items(binder, output.items, scope), " WHERE ?1 NOTNULL"};
  columns_ = relation.result_columns();
  query_.emplace(binder.context.connection, relation.sql());
  if (!output.into) {
    results.begin(columns_);
    return;
  }
  const ObjectPointer into = binder.context.table(*output.into);
  assignments_ = assignments_to(
      *into, inserted_columns(binder.context, *into, output.columns, columns_.size()),
      raw_columns(relation.columns));
  writer_.emplace(binder, into, "INSERT");
}

void OutputClause::emit(ast::Action::Kind kind, const TableWriter& changed,
                        std::span<const Datum> values) {
  using enum ast::Action::Kind;
  query_->with(kind == Insert ? "INSERT" : kind == Update ? "UPDATE" : "DELETE");
  const std::size_t width = changed.before.size();
  bind_row(*query_, *table_, changed.before, 2);
  bind_row(*query_, *table_, changed.after, 2 + width);
  for (std::size_t i = 0; i < wanted_.size(); ++i)
    bind_datum(*query_, static_cast<int>(2 + (2 * width) + i), values[i], wanted_[i].type);
  query_->step();
  Row row;
  for (const ResultColumn& column : columns_)
    row.push_back(read_datum(*query_, row.size(), column.type));
  query_->reset();
  if (writer_) {
    writer_->insert(assignments_, row);
  } else {
    is_read_ = is_read_ && results_.row(row);
  }
}

void OutputClause::finish() {
  if (writer_) writer_->finish();
}

}  // namespace weir::tsql
