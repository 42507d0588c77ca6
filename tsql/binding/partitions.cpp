#include "tsql/binding/partitions.hpp"

#include <algorithm>

#include "tsql/values/variant.hpp"

namespace weir::tsql {

ObjectPointer partition_function_named(Context& context, std::string_view name) {
  ObjectPointer function = context.catalog().find_registered(partition_function, name);
  if (!function)
    raise(208, cat("Invalid object name '", name, "'."), "there is no such partition function");
  return function;
}

ObjectPointer partition_function_of(Context& context, const CatalogObject& table) {
  if (!table.placement)
    raise(7729, cat("Cannot specify a partition number, as the table '", table.name,
                    "' is not partitioned."));
  const ObjectPointer scheme =
      context.catalog().find_registered(partition_scheme, table.placement->scheme);
  if (!scheme)
    raise(1921, cat("Invalid partition scheme '", table.placement->scheme, "' specified."));
  return partition_function_named(context, scheme->option("FUNCTION"));
}

Typed bind_partition_number(Binder& binder, std::string_view function, const Typed& value) {
  const ObjectPointer found = partition_function_named(binder.context, function);
  const Type type = found->columns[0].type;
  const auto number = [found, type](Arguments a) -> Datum {
    if (is_null(a[0])) return std::int64_t{1};
    const auto& [right, boundaries] = found->partitions;
    const std::string given = pack_variant(a[0], type);
    const auto own = std::ranges::partition_point(boundaries, [&](const std::string& boundary) {
      const int order = compare_variants(boundary, given);
      return order < 0 || (order == 0 && right);
    });
    return std::int64_t{own - boundaries.begin() + 1};
  };
  return binder.apply(cat("partition ", found->id), Type::of(TypeId::Int),
                      {binder.converted(value, type)}, number, Binder::Nulls::AreSeen);
}

std::string partition_sql(Binder& binder, const ObjectPointer& table) {
  if (!table->placement) return "1";
  const Source source =
      table_source(binder, table, [&](std::size_t i) { return table->columns[i].sql(); });
  const Typed& value = source.columns[table->column_index(table->placement->column)].value;
  return bind_partition_number(binder, partition_function_of(binder.context, *table)->name, value)
      .sql;
}

}  // namespace weir::tsql
