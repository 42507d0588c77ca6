#include "tsql/execution/stored_values.hpp"

#include <sqlite3.h>

#include "tsql/values/convert.hpp"
#include "tsql/values/storage.hpp"

namespace weir::tsql {
namespace {

bool counts_bytes(const Column& column) {
  return column.type.between(TypeId::Char, TypeId::VarChar) && column.type.size != max_length &&
         column.collation.is_utf8();
}

}  // namespace

Datum stored_value(const Settings& settings, std::string_view table, const Column& column,
                   const Datum& value, const Type& from) {
  const Type& type = column.type;
  Datum stored = settings.ansi_warnings ? convert_for_column(value, from, type, table, column.name,
                                                             settings.date_order)
                                        : convert(value, from, type, {}, settings.date_order);
  auto* text = std::get_if<std::string>(&stored);
  if (!text) return stored;

  if (counts_bytes(column)) {
    const bool is_too_long = std::ssize(trim_trailing_spaces(*text)) > type.size;
    *text = fit_utf8(std::move(*text), type);
    if (is_too_long && settings.ansi_warnings) raise_truncation(table, column.name, *text);
  }
  if (column.trims && !text->empty()) {
    const std::size_t last = text->find_last_not_of(type.is_text() ? ' ' : '\0');
    text->resize(last == text->npos ? 1 : last + 1);
  }
  return stored;
}

std::string bind_stored(Binder& binder, const CatalogObject& table, const Column& column,
                        const Typed& value) {
  const Type& type = column.type;
  const bool has_own_rules = counts_bytes(column) || column.trims;
  if (binder.cast({value.sql, value.type}, type).sql == value.sql && !has_own_rules)
    return value.sql;

  const Typed stored = binder.apply(
      cat("store in ", table.store, column.id), type, {value},
      [&settings = binder.context.settings, from = value.type, column, name = table.full_name()](
          Arguments a) { return stored_value(settings, name, column, a[0], from); });
  const bool is_varying = type.id == TypeId::VarChar || type.id == TypeId::NVarChar;
  if (!value.type.is_text() || !is_varying || column.trims) return stored.sql;
  return cat("iif(octet_length(", value.sql, ") <= ", type.size, ", ", value.sql, ", ", stored.sql,
             ")");
}

Typed bind_default(Binder& binder, const CatalogObject& table, const Column& column) {
  const Constraint* rule = table.default_of(column);
  if (!rule) return binder.constant(Type(), {});
  const Override home(binder.context.database, &binder.context.database_of(table));
  Scope nothing;
  return binder.value(parse_value(rule->expression), nothing);
}

Typed bind_formula(Binder& binder, CatalogObject table, std::size_t column,
                   const std::function<std::string(std::size_t)>& column_sql) {
  for (Column& each : table.columns) each.is_kept = false;
  return table_source(binder, std::make_shared<CatalogObject>(std::move(table)), column_sql)
      .columns[column]
      .value;
}

Source parameter_source(Binder& binder, const ObjectPointer& table, std::size_t first) {
  return table_source(binder, table, [&](std::size_t column) { return cat("?", first + column); });
}

void bind_row(sqlite::Statement& statement, const CatalogObject& table, const Row& row,
              std::size_t first) {
  const auto count = static_cast<std::size_t>(sqlite3_bind_parameter_count(statement.handle()));
  for (std::size_t i = 0; i < row.size() && first + i <= count; ++i)
    bind_datum(statement, static_cast<int>(first + i), row[i], table.columns[i].type);
}

}  // namespace weir::tsql
