#include <algorithm>

#include "tsql/execution/assignments.hpp"
#include "tsql/execution/statements.hpp"
#include "tsql/file_source.hpp"

// BULK INSERT and COPY INTO.
namespace weir::tsql {

std::int64_t run_load(Binder& binder, const ast::LoadFiles& load) {
  Context& context = binder.context;
  const ObjectPointer table = context.table(load.table);
  FileSource files(
      context, load.is_copy ? FileSource::Statement::CopyInto : FileSource::Statement::BulkInsert,
      load.paths, load.options);
  const auto has = [&](const char* option) {
    return load.options.contains(option) && !iequals(load.options.at(option), "OFF");
  };
  const bool keeps_identity = has("KEEPIDENTITY") || has("IDENTITY_INSERT");

  // BULK INSERT takes a field for every column, and passes over those that the table works out.
  std::vector<ast::LoadFiles::Column> listed = load.columns;
  for (const Column& column : load.columns.empty() ? table->columns : std::vector<Column>()) {
    const bool is_given = column.is_writable() && (!column.identity || keeps_identity);
    if (is_given || (!load.is_copy && !column.hidden)) listed.push_back({column.name});
  }

  std::vector<FileSource::Field> fields;
  std::vector<std::size_t> used;
  Assignments assignments;
  Row fallbacks;
  for (const auto& [name, fallback, field] : listed) {
    const std::size_t index = table->column_index(name);
    const Column& column = table->columns[index];
    const bool is_given = column.is_writable() && (!column.identity || keeps_identity);
    fields.push_back({column.name, is_given ? column.type : Type(), field});
    if (!is_given) continue;

    used.push_back(fields.size() - 1);
    assignments.push_back({index, column.type});
    Scope nothing;
    fallbacks.push_back(
        fallback ? binder.evaluate(binder.converted(binder.value(*fallback, nothing), column.type))
                 : Datum());
  }

  const LoadRules rules{.checks = load.is_copy || has("CHECK_CONSTRAINTS"),
                        .fires_triggers = has("FIRE_TRIGGERS"),
                        .keeps_nulls = has("KEEPNULLS")};
  TableWriter writer(binder, table, "INSERT", rules);
  writer.announce(ast::Action::Kind::Insert, {});
  std::int64_t count = 0;
  Row values(used.size());
  files.read(fields, table->full_name(), [&](const Row& row) {
    for (std::size_t i = 0; i < used.size(); ++i)
      values[i] = is_null(row[used[i]]) ? fallbacks[i] : row[used[i]];
    if (writer.insert(assignments, values)) ++count;
  });
  writer.finish();
  return count;
}

}  // namespace weir::tsql
