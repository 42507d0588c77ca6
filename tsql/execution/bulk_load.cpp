#include "tsql/execution/bulk_load.hpp"

#include <algorithm>

#include "core/terms.hpp"
#include "tsql/execution/statements.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/storage.hpp"

namespace weir::tsql {

namespace {

// A sql_variant takes no type of unbounded length.
Type given_type(const Type& type, const Column& column) {
  if (column.type.id != TypeId::Variant || type.size != max_length || type.id > TypeId::NVarChar)
    return type;
  return {type.id, type.is_unicode() ? 4000 : 8000};
}

// A load never cuts a value, whatever the session's options are.
Datum staged_value(std::string_view table, const Column& column, const Datum& value,
                   const Type& type) {
  const Type bounded = given_type(type, column);
  if (bounded == type) return stored_value({}, table, column, value, type);
  return stored_value({}, table, column,
                      convert_for_column(value, type, bounded, table, column.name), bounded);
}

}  // namespace

StagedLoad::StagedLoad(Context& context, Interpreter& interpreter, const ast::Name& table,
                       const std::vector<ResultColumn>& columns,
                       const std::optional<std::vector<std::string>>& upsert_keys, LoadRules rules)
    : context_(context),
      interpreter_(interpreter),
      table_(context.table(table)),
      name_(table_->full_name()),
      rules_(rules) {
  std::vector<std::string> definitions;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::size_t index = table_->column_index(columns[i].name);
    const Column& column = table_->columns[index];
    if (std::ranges::contains(assignments_, index, &Assignment::column)) {
      raise(264, cat("The column name '", column.name, "' is specified more than once."));
    }
    if (!column.is_writable()) continue;  // The database works these out itself.
    check_conversion(given_type(columns[i].type, column), column.type, true);
    inputs_.push_back(i);
    input_types_.push_back(columns[i].type);
    assignments_.push_back({index, column.type});
    definitions.push_back(column.definition());
  }
  if (definitions.empty()) raise(271, cat("None of the columns can be written to '", name_, "'."));
  if (upsert_keys) choose_keys(*upsert_keys);
  context.connection.execute(cat("DROP TABLE IF EXISTS temp.stage; CREATE TABLE temp.stage (",
                                 join(definitions, ", "), ")"));
  stage_.emplace(context.connection,
                 cat("INSERT INTO temp.stage VALUES (",
                     join(std::vector<std::string>(definitions.size(), "?"), ", "), ")"));
  staging_.emplace(context, false);
}

void StagedLoad::choose_keys(const std::vector<std::string>& names) {
  if (names.empty() && !table_->primary_key()) {
    throw Error("UpsertKeysMissing",
                cat("The table '", name_, "' has no primary key to upsert on."),
                cat("name the key columns in ", term::upsert_keys));
  }
  for (const std::size_t index :
       table_->column_indexes(names.empty() ? table_->primary_key()->columns : names)) {
    const auto key = std::ranges::find(assignments_, index, &Assignment::column);
    if (key == assignments_.end()) {
      throw Error("UpsertKeysMissing",
                  cat("The rows lack the key column '", table_->columns[index].name, "'."));
    }
    keys_.push_back(static_cast<std::size_t>(key - assignments_.begin()));
  }
}

void StagedLoad::add(const Row& row) {
  stage_->reset();
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const Column& column = table_->columns[assignments_[i].column];
    const Datum& value = row[inputs_[i]];
    if (input_types_[i] == column.type && !column.collation.is_utf8()) {
      bind_datum(*stage_, static_cast<int>(i + 1), value, column.type);
      continue;
    }
    try {
      bind_datum(*stage_, static_cast<int>(i + 1),
                 staged_value(name_, column, value, input_types_[i]), column.type);
    } catch (SqlError& error) {
      const std::string quoted =
          cat(sample_of(display(value, input_types_[i])), ". ", error.message);
      error.message = cat("Column '", column.name, "' cannot take the value ", quoted);
      error.samples = {quoted};
      throw;
    }
  }
  stage_->run();
}

// Each staged row, after the rowid of the row that it is to update.
std::string StagedLoad::staged_rows() const {
  if (keys_.empty()) return "SELECT NULL, * FROM temp.stage";
  std::string sql =
      cat("SELECT t.rowid, s.* FROM temp.stage s LEFT JOIN ", table_->sql(), " t ON 1");
  for (const std::size_t key : keys_) {
    const std::string column = table_->columns[assignments_[key].column].sql();
    sql += cat(" AND t.", column, " = s.", column);
  }
  return sql;
}

BulkLoad::KeyFaults StagedLoad::key_faults() {
  KeyFaults faults;
  if (keys_.empty()) return faults;
  std::vector<ResultColumn> columns;
  std::vector<std::string> keys;
  std::string allowed_null = "0";  // Any other NULL breaks a rule of the table.
  for (const std::size_t key : keys_) {
    const Column& column = table_->columns[assignments_[key].column];
    columns.push_back({column.name, column.type});
    keys.push_back(column.sql());
    faults.names.push_back(column.name);
    if (column.nullable) allowed_null += cat(" OR ", column.sql(), " ISNULL");
  }

  const std::string has_null = cat("(", join(keys, " ISNULL OR "), " ISNULL)");
  faults.null_keys =
      context_.connection.query_integer("SELECT count(*) FROM temp.stage WHERE " + allowed_null);
  for_each_row(context_,
               cat("SELECT ", join(keys, ", "), " FROM temp.stage WHERE NOT ", has_null,
                   " GROUP BY ", join(keys, ", "), " HAVING count(*) > 1 LIMIT 1"),
               columns, false, [&](Row& row) {
                 for (std::size_t i = 0; i < row.size(); ++i)
                   faults.repeated.push_back(display(row[i], columns[i].type));
                 return true;
               });
  return faults;
}

void StagedLoad::commit(const Skip& skip) {
  staging_->commit();
  std::vector<ResultColumn> columns = {{"", Type::of(TypeId::BigInt)}};
  Assignments updates;
  for (std::size_t i = 0; i < assignments_.size(); ++i) {
    const Column& column = table_->columns[assignments_[i].column];
    columns.push_back({column.name, column.type});
    if (!std::ranges::contains(keys_, i) && !column.identity) updates.push_back(assignments_[i]);
  }
  interpreter_.run_load(*table_,
                        [&](Binder& binder) { move_rows(binder, columns, updates, skip); });
}

void StagedLoad::move_rows(Binder& binder, const std::vector<ResultColumn>& columns,
                           const Assignments& updates, const Skip& skip) {
  const ObjectPointer current = context_.catalog_of(*table_).find(table_->id);
  if (!current ||
      !std::ranges::equal(current->columns, table_->columns, [](const Column& a, const Column& b) {
        return a.id == b.id && a.type == b.type;
      })) {
    raise(4891,
          cat("Insert bulk failed due to a schema change of the target table '", name_, "'."));
  }
  TableWriter writer(binder, current, keys_.empty() ? "INSERT" : "INSERT BULK", rules_);
  Relation staged{.tail = " FROM temp.stage"};
  for (const Assignment& assignment : assignments_)
    staged.columns.push_back({"", {table_->columns[assignment.column].sql(), assignment.from}});
  if (keys_.empty() && !skip && writer.insert_all(assignments_, staged)) return writer.finish();
  const auto write = [&](const Datum& rowid, const Row& row) {
    if (is_null(rowid)) return static_cast<void>(writer.insert(assignments_, row));
    Row values;
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (values.size() < updates.size() && updates[values.size()].column == assignments_[i].column)
        values.push_back(row[i]);
    }
    writer.update(as_integer(rowid), updates, values);
  };
  for_each_row(context_, staged_rows(), columns, !keys_.empty(), [&](Row& row) {
    const Datum rowid = std::move(row[0]);
    row.erase(row.begin());
    try {
      write(rowid, row);
    } catch (const SqlError& fault) {
      if (!skip) throw;
      std::vector<std::string> texts;
      for (std::size_t i = 0; i < row.size(); ++i)
        texts.push_back(enclose(display(row[i], assignments_[i].from), '"', '"'));
      skip(fault, join(texts, ","));
    }
    return true;
  });
  writer.finish();
}

}  // namespace weir::tsql
