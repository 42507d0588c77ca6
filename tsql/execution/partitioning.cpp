#include <algorithm>

#include "tsql/binding/partitions.hpp"
#include "tsql/execution/statements.hpp"
#include "tsql/values/variant.hpp"

// Partition functions, and the statements that empty or move whole partitions.
namespace weir::tsql {
namespace {

std::int64_t partition_numbered(Binder& binder, const CatalogObject& table,
                                const ast::Expression& given) {
  const auto count =
      std::ssize(partition_function_of(binder.context, table)->partitions.boundaries) + 1;
  Scope nothing;
  const Datum number =
      binder.evaluate(binder.converted(binder.value(given, nothing), Type::of(TypeId::BigInt)));
  if (is_null(number) || as_integer(number) < 1 || as_integer(number) > count)
    raise(7722, cat("Invalid partition number specified for table '", table.name,
                    "', partition number can range from 1 to ", count, "."));
  return as_integer(number);
}

// SQL that holds for the rows of one side of a SWITCH.
std::string rows_of(Binder& binder, const ObjectPointer& table,
                    const std::optional<ast::Expression>& partition) {
  check_not_versioned(binder.context, *table, 13546, "Switch");
  if (table->tracking != Tracking::Off || !table->captures.empty())
    raise(4900, cat("The ALTER TABLE SWITCH statement failed for table '", table->name,
                    "', because its changes are tracked or captured."));
  if (table->placement && !partition)
    raise(4911, cat("Cannot specify a partitioned table without partition number in ALTER TABLE "
                    "SWITCH statement. The table '",
                    table->name, "' is partitioned."));

  ++binder.context.writes[table->sql()].changes;
  if (!partition) return "1";
  return cat(partition_sql(binder, table), " = ", partition_numbered(binder, *table, *partition));
}

}  // namespace

void define(Binder& binder, const ast::DefinePartitions& definition) {
  using enum ast::DefinePartitions::Kind;
  Catalog& catalog = binder.context.catalog();
  CatalogObject function;
  if (definition.kind != Create) {
    function = *partition_function_named(binder.context, definition.function);
  } else if (catalog.find_registered(partition_function, definition.function)) {
    already_exists(definition.function);
  } else {
    function = {.id = catalog.new_id(),
                .kind = std::string(partition_function),
                .schema = shelf_for(partition_function),
                .name = definition.function,
                .columns = {{.type = definition.type}},
                .partitions = {definition.right}};
  }

  std::vector<std::string>& boundaries = function.partitions.boundaries;
  const Type& type = function.columns[0].type;
  for (const ast::Expression& written : definition.boundaries) {
    Scope nothing;
    const Datum value = binder.evaluate(binder.converted(binder.value(written, nothing), type));
    if (is_null(value)) refuse("NULL as the boundary of a partition");
    const std::string boundary = pack_variant(value, type);
    const auto place = std::ranges::partition_point(boundaries, [&](const std::string& other) {
      return compare_variants(other, boundary) < 0;
    });

    const bool is_there = place != boundaries.end() && compare_variants(*place, boundary) == 0;
    if (is_there && definition.kind != Merge)
      raise(7708,
            "Duplicate range boundary values are not allowed in partition function boundary values "
            "list.");
    if (!is_there && definition.kind == Merge)
      raise(7715, "The specified partition range value could not be found.");
    is_there ? boundaries.erase(place) : boundaries.insert(place, boundary);
  }
  catalog.save(function);
}

void truncate_partitions(Binder& binder, const ObjectPointer& table,
                         const ast::Truncate& truncate) {
  if (table->tracking != Tracking::Off)
    refuse("truncating partitions of a table whose changes are tracked");
  for (const auto& [first, last] : truncate.partitions) {
    binder.context.connection.execute(cat("DELETE FROM ", table->sql(), " WHERE ",
                                          partition_sql(binder, table), " BETWEEN ",
                                          partition_numbered(binder, *table, first), " AND ",
                                          partition_numbered(binder, *table, last)));
  }
}

void define(Binder& binder, const ast::Switch& move) {
  Context& context = binder.context;
  const InDatabase there(context, move.from);
  const auto from = std::make_shared<CatalogObject>(table_to_alter(context, move.from));
  const auto to = std::make_shared<CatalogObject>(table_to_alter(context, move.to));
  const auto is_alike = [](const Column& a, const Column& b) {
    return same_name(a.name, b.name) && a.type == b.type && a.nullable == b.nullable &&
           a.is_computed() == b.is_computed();
  };
  if (from->store != to->store || from->id == to->id ||
      !std::ranges::equal(from->columns, to->columns, is_alike))
    raise(4944,
          cat("ALTER TABLE SWITCH statement failed because '", from->full_name(), "' and '",
              to->full_name(), "' are not two tables of one database with the same columns."));
  if (is_referenced(context, *from) || (move.empties_target && is_referenced(context, *to)))
    raise(4967, cat("ALTER TABLE SWITCH statement failed, because a foreign key refers to '",
                    from->full_name(), "'."));

  const std::string moved = rows_of(binder, from, move.from_partition);
  const std::string replaced = rows_of(binder, to, move.to_partition);
  const auto count = [&] {
    return context.connection.query_integer(
        cat("SELECT count(*) FROM ", to->sql(), " WHERE ", replaced));
  };
  if (move.empties_target)
    context.connection.execute(cat("DELETE FROM ", to->sql(), " WHERE ", replaced));
  if (count() > 0)
    raise(4905, cat("ALTER TABLE SWITCH statement failed. The target table '", to->full_name(),
                    "' must be empty."));

  // No trigger fires, and the target's identity stays where it was.
  const auto identity = context.catalog_of(*to).counter(to->id);
  TableWriter writer(binder, to, "INSERT", {.fires_triggers = false});
  Assignments assignments;
  std::vector<std::string> names;
  std::vector<ResultColumn> columns;
  for (std::size_t i = 0; i < from->columns.size(); ++i) {
    if (from->columns[i].is_computed()) continue;
    assignments.push_back({i, from->columns[i].type});
    names.push_back(from->columns[i].sql());
    columns.push_back({"", from->columns[i].type});
  }
  const std::int64_t rows = for_each_row(
      context, cat("SELECT ", join(names, ", "), " FROM ", from->sql(), " WHERE ", moved), columns,
      false, [&](Row& row) { return writer.insert(assignments, row); });
  context.connection.execute(cat("DELETE FROM ", from->sql(), " WHERE ", moved));
  writer.finish();
  context.catalog_of(*to).set_counter(to->id, identity);

  if (count() != rows)
    raise(4982, cat("ALTER TABLE SWITCH statement failed. '", from->full_name(),
                    "' has rows that the target partition does not allow."));
}

}  // namespace weir::tsql
