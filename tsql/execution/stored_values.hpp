#pragma once

#include <string>

#include "tsql/binding/binder.hpp"

// What a column holds, given a value or none.
namespace weir::tsql {

// `table` is its name, for messages.
Datum stored_value(const Settings& settings, std::string_view table, const Column& column,
                   const Datum& value, const Type& from);
// The same, as SQL.
std::string bind_stored(Binder& binder, const CatalogObject& table, const Column& column,
                        const Typed& value);
// The column's default, or NULL.
Typed bind_default(Binder& binder, const CatalogObject& table, const Column& column);
// What a computed column's formula gives, for other columns that `column_sql` stands for.
Typed bind_formula(Binder& binder, CatalogObject table, std::size_t column,
                   const std::function<std::string(std::size_t)>& column_sql);

// A scope source whose columns are the parameters from ?`first` on, and the binding of a row to
// them.
Source parameter_source(Binder& binder, const ObjectPointer& table, std::size_t first);
void bind_row(sqlite::Statement& statement, const CatalogObject& table, const Row& row,
              std::size_t first);

}  // namespace weir::tsql
