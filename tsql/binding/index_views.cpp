#include <algorithm>

#include "tsql/binding/partitions.hpp"
#include "tsql/binding/system_views.hpp"

// The views in the schema sys that describe indexes and partitions.
namespace weir::tsql {
namespace {

using Kind = Constraint::Kind;

std::int64_t data_space_of(ViewRows& view, const CatalogObject& table) {
  const ObjectPointer scheme = table.placement ? view.context.catalog().find_registered(
                                                     partition_scheme, table.placement->scheme)
                                               : nullptr;
  return scheme ? scheme->id : 1;
}

void indexes(ViewRows& view) {
  for (const ListedObject& listed : view.objects("U V")) {
    const CatalogObject& table = *listed.object;
    const std::int64_t space = data_space_of(view, table);
    if (table.code == "U" && !table.clustered_index())
      view.add({listed.id(), Datum(), 0, 0, "HEAP", false, false, false, false, false, Datum(),
                false, false, space});

    for (const Constraint& rule : table.constraints) {
      if (rule.kind > Kind::Index) continue;
      const bool is_clustered = &rule == table.clustered_index();
      view.add(
          {listed.id(), rule.name, index_id(table, rule),
           (is_clustered ? 1 : 2) + (rule.columnstore ? 4 : 0),
           cat(is_clustered ? "CLUSTERED" : "NONCLUSTERED", rule.columnstore ? " COLUMNSTORE" : ""),
           rule.is_unique(), rule.kind == Kind::PrimaryKey, rule.kind == Kind::Unique,
           !rule.enabled, !rule.expression.empty(),
           text_if(!rule.expression.empty(), rule.expression), rule.ignores_duplicates, false,
           space});
    }
  }
}

void index_columns(ViewRows& view) {
  for (const ListedObject& listed : view.objects("U V")) {
    const CatalogObject& table = *listed.object;
    for (const Constraint& rule : table.constraints) {
      if (rule.kind > Kind::Index) continue;
      std::vector<std::string> names = rule.columns;
      names.append_range(rule.columnstore && rule.included.empty() ? names_of(table.columns)
                                                                   : rule.included);

      for (std::size_t i = 0; i < names.size(); ++i) {
        const bool is_key = i < rule.columns.size();
        const bool partitions = table.placement && same_name(table.placement->column, names[i]);
        view.add({listed.id(), index_id(table, rule), i + 1, column_id(table, names[i]),
                  is_key ? i + 1 : 0, !is_key, std::ranges::contains(rule.descending, names[i]),
                  partitions});
      }
    }
  }
}

void partitions(ViewRows& view) {
  Binder binder(view.context);
  for (const ListedObject& listed : view.objects("U")) {
    const ObjectPointer& table = listed.object;
    std::vector<std::int64_t> counts(
        table->placement
            ? partition_function_of(view.context, *table)->partitions.boundaries.size() + 1
            : 1);
    sqlite::Statement found(view.context.connection,
                            cat("SELECT ", partition_sql(binder, table), ", count(*) FROM ",
                                table->sql(), table->placement ? " GROUP BY 1" : ""));
    while (found.step()) counts[static_cast<std::size_t>(found.integer(0) - 1)] = found.integer(1);

    for (std::size_t i = 0; i < counts.size(); ++i)
      view.add({listed.id(), table->clustered_index() ? 1 : 0, i + 1, counts[i], counts[i]});
  }
}

void partition_functions(ViewRows& view) {
  for (const ObjectPointer& function : view.registered(partition_function))
    view.add({function->name, function->id, "R ", "RANGE",
              function->partitions.boundaries.size() + 1, function->partitions.right});
}

void range_values(ViewRows& view) {
  for (const ObjectPointer& function : view.registered(partition_function)) {
    for (int number = 0; const std::string& boundary : function->partitions.boundaries)
      view.add({function->id, ++number, 1, boundary});
  }
}

void partition_schemes(ViewRows& view) {
  for (const ObjectPointer& scheme : view.registered(partition_scheme))
    view.add({scheme->name, scheme->id, "PS",
              partition_function_named(view.context, scheme->option("FUNCTION"))->id});
}

constexpr SystemView views[] = {
    {"indexes",
     "#object_id name #index_id #type type_desc ?is_unique ?is_primary_key ?is_unique_constraint "
     "?is_disabled ?has_filter *filter_definition ?ignore_dup_key ?is_hypothetical #data_space_id",
     indexes},
    {"index_columns",
     "#object_id #index_id #index_column_id #column_id #key_ordinal ?is_included_column "
     "?is_descending_key #partition_ordinal",
     index_columns},
    {"partitions dm_db_partition_stats", "#object_id #index_id #partition_number %rows %row_count",
     partitions},
    {"partition_functions", "name #function_id type type_desc #fanout ?boundary_value_on_right",
     partition_functions},
    {"partition_range_values", "#function_id #boundary_id #parameter_id ~value", range_values},
    {"partition_schemes", "name #data_space_id type #function_id", partition_schemes},
    {"filegroups", "name #data_space_id type",
     [](ViewRows& view) { view.add({"PRIMARY", 1, "FG"}); }},
};

}  // namespace

std::int64_t index_id(const CatalogObject& table, const Constraint& rule) {
  const Constraint* clustered = table.clustered_index();
  if (&rule == clustered) return 1;
  return 2 + std::count_if(table.constraints.data(), &rule, [&](const Constraint& other) {
           return &other != clustered && other.kind <= Kind::Index;
         });
}

std::span<const SystemView> index_views() { return views; }

}  // namespace weir::tsql
