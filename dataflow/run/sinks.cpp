#include "dataflow/run/sinks.hpp"

#include <arrow/record_batch.h>

#include <algorithm>

namespace weir::dataflow {
namespace {

constexpr std::array<std::string_view, 4> policy_names = {"deletable", "updateable", "upsertable",
                                                          "insertable"};

}  // namespace

RowPolicy::RowPolicy(const Sink& sink) : name(sink.name), allowed{} {
  for (std::size_t i = 0; i < allowed.size(); ++i)
    allowed[i] = sink.options.flag(policy_names[i], i + 1 == allowed.size());
  if (only_inserts() && !allows(Mark::Insert))
    invalid("It allows no row to be inserted, updated, upserted or deleted.");
  if (only_inserts()) return;
  if (!sink.stream.mark)
    invalid("It allows updates, upserts or deletes, but no alterRow before it marks the rows.");
  const auto& columns = sink.stream.columns;
  for (const std::string& key : sink.list("keys"))
    keys.push_back(static_cast<std::size_t>(
        std::ranges::find_if(columns,
                             [&](const Column& column) { return iequals(column.name, key); }) -
        columns.begin()));
  if (keys.empty()) invalid("It allows updates, upserts or deletes, so it needs keys.");
}

std::int64_t RowPolicy::count_allowed(Session& session, Engine& engine, const std::string& table,
                                      const std::string& column) const {
  static constexpr std::array verbs = {"delete", "update", "upsert", "insert"};
  std::int64_t count = 0;
  for (const Array& row :
       engine.rows(cat("SELECT ", column, ", count(*) FROM ", table, " GROUP BY 1 ORDER BY 1"))) {
    const auto mark = static_cast<std::size_t>(row[0].integer());
    if (allowed[mark]) {
      count += row[1].integer();
    } else {
      session.transfer.warn(cat("The sink '", name, "' dropped ", counted(row[1].integer(), "row"),
                                " marked for ", verbs[mark], ", since it is not ",
                                policy_names[mark], "."));
    }
  }
  return count;
}

Expr for_parquet(const Expr& value) { return operation("cast", in_files(value.type), {value}); }

std::string named_values(const Dialect& dialect, const std::vector<std::string>& names) {
  std::vector<std::string> items;
  for (const std::string& name : names)
    items.push_back(cat("v", items.size(), " AS ", dialect.identifier(name)));
  return join(items, ", ");
}

void send_rows(Session& session, const std::string& sql, const connectors::Schema& schema,
               connectors::RowSink& sink) {
  session.local->query(sql, [&](const arrow::RecordBatch& rows) {
    connectors::Batch batch{.rows = rows.num_rows()};
    for (const connectors::Column& column : schema)
      batch.columns.push_back(
          {column.kind, column.scale, rows.column(static_cast<int>(batch.columns.size()))});
    if (batch.rows > 0) sink.write(batch);
  });
}

}  // namespace weir::dataflow
