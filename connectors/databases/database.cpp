#include "connectors/databases/database.hpp"

#include "connectors/rows/cells.hpp"
#include "core/text.hpp"

namespace weir::connectors {

bool is_sql_state(std::string_view code) {
  // SQL Server's numbers of five digits start with 1, or are a user's own from 50,000 on.
  return code.size() == 5 && upper(code) == code &&
         (!parse_integer(code) || (code[0] != '1' && code[0] < '5'));
}

Cause open_transaction() {
  return {"The SQL begins a transaction and does not commit it.", "add a COMMIT"};
}

Error transaction_ended() {
  return {"TransactionEnded",
          "The script ended the transaction in which it runs together with the rows.",
          "take out its ROLLBACK, or any COMMIT that has no BEGIN, or run it in a Script activity"};
}

void KeyFaults::report(const Reporter& reporter) const {
  const std::string key = cat("(", join(names, ", "), ")");
  if (!repeated.empty()) {
    const std::string sample = cat("(", abbreviate(join(repeated, ", "), 200), ")");
    reporter.lose(
        Loss::RepeatedKey,
        {cat("More than one row has the key ", key, " = ", sample, "."),
         "keep one row for each key, or name the columns that tell them apart as keys", sample});
  }
  if (null_keys > 0) {
    reporter.lose(Loss::NullKey,
                  {cat("The key ", key, " holds NULL in ", counted(null_keys, "row"),
                       ", and NULL matches nothing."),
                   "give such rows a value in its place, or leave that column out of the keys"});
  }
}

bool FirstRow::write(const Batch& batch) {
  if (!values.empty() || batch.rows == 0) return false;
  for (const Batch::Values& column : batch.columns)
    values.push_back(cell_text(column[0], column.kind));
  return false;
}

std::vector<Path> Database::initialise(const std::vector<SqlScript>& scripts) {
  for (const SqlScript& script : scripts) {
    if (script.project.empty()) continue;
    throw Error("InvalidProject", "A .sqlproj or a .dacpac goes only with a tsql binding.",
                "bind the service to tsql, or give init a pattern such as db/**/*.sql",
                {script.project.string()});
  }

  for (const SqlScript& script : scripts) {
    try {
      IgnoredResults ignored;
      execute_script(script, ignored);
    } catch (Error& error) {
      error.where.file = script.file.string();
      throw;
    }
  }
  return {};
}

}  // namespace weir::connectors
