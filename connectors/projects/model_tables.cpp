#include "connectors/projects/model_tables.hpp"

#include <optional>
#include <string_view>
#include <vector>

#include "connectors/projects/model_types.hpp"
#include "connectors/projects/project.hpp"
#include "core/error.hpp"

namespace weir::connectors {
namespace {

using Elements = std::vector<ModelElement>;

// A table type's parts are a table's, under names that start with SqlTableType.
bool is_a(const ModelElement& element, std::string_view kind) {
  return element.type() == cat("Sql", kind) || element.type() == cat("SqlTableType", kind);
}

[[noreturn]] void refuse(const ModelElement& element) {
  throw unsupported(cat("the dacpac element ", element.type()));
}

std::string column_list(const std::vector<ModelName>& columns) {
  std::vector<std::string> names;
  for (const ModelName& column : columns) names.push_back(column.last());
  return cat("(", join(names, ", "), ")");
}

std::string key_columns(const ModelElement& key) {
  std::vector<std::string> columns;
  for (const ModelElement& column : key.children("ColumnSpecifications")) {
    columns.push_back(
        cat(column.reference("Column").last(), column.is("IsAscending", true) ? "" : " DESC"));
  }
  return cat("(", join(columns, ", "), ")");
}

std::string key_options(const ModelElement& key) {
  const bool ignores = key.is("DoIgnoreDuplicateKey") || key.is("IgnoreDuplicateKey");
  return ignores ? " WITH (IGNORE_DUP_KEY = ON)" : "";
}

std::string name_clause(const ModelElement& constraint) {
  const bool may_be_named = !constraint.type().starts_with("SqlTableType");
  if (!may_be_named || !constraint.has_name()) return "";
  return cat("CONSTRAINT ", constraint.name().last(), " ");
}

std::string referential_action(const ModelElement& key, std::string_view property) {
  const std::string action = key.number(property, "0");
  if (action == "0") return "NO ACTION";
  if (action == "1") return "CASCADE";
  if (action == "2") return "SET NULL";
  if (action == "3") return "SET DEFAULT";
  throw unsupported(cat("a foreign key whose ", property, " is ", action));
}

std::string constraint_clause(const ModelElement& constraint) {
  const std::string name = name_clause(constraint);
  if (is_a(constraint, "CheckConstraint"))
    return cat(name, "CHECK (", constraint.script("CheckExpressionScript"), ")");

  if (is_a(constraint, "ForeignKeyConstraint")) {
    return cat(name, "FOREIGN KEY ", column_list(constraint.references("Columns")), " REFERENCES ",
               constraint.reference("ForeignTable").whole(), " ",
               column_list(constraint.references("ForeignColumns")), " ON DELETE ",
               referential_action(constraint, "OnDeleteAction"), " ON UPDATE ",
               referential_action(constraint, "OnUpdateAction"));
  }

  const bool is_primary = is_a(constraint, "PrimaryKeyConstraint");
  if (!is_primary && !is_a(constraint, "UniqueConstraint")) refuse(constraint);

  const bool is_clustered =
      constraint.is("IsClustered", constraint.type() == "SqlPrimaryKeyConstraint");
  return cat(name, is_primary ? "PRIMARY KEY " : "UNIQUE ",
             is_clustered ? "CLUSTERED " : "NONCLUSTERED ", key_columns(constraint),
             key_options(constraint));
}

// These may need other tables and functions, which may need this table in turn.
bool is_added_later(const ModelElement& constraint, const Model& model) {
  if (constraint.type() == "SqlForeignKeyConstraint") return true;
  if (constraint.type() != "SqlCheckConstraint") return false;

  const std::optional<ModelElement> owner = model.find(constraint.reference("DefiningTable"));
  return !owner || owner->type() == "SqlTable";
}

bool is_in_primary_key(const ModelElement& column, const Elements& constraints) {
  for (const ModelElement& key : constraints) {
    if (!is_a(key, "PrimaryKeyConstraint")) continue;
    for (const ModelElement& part : key.children("ColumnSpecifications")) {
      if (part.reference("Column").last() == column.name().last()) return true;
    }
  }
  return false;
}

std::string default_clause(const ModelElement& constraint) {
  return cat(name_clause(constraint), "DEFAULT ", constraint.script("DefaultExpressionScript"));
}

std::string computed_column(const ModelElement& column) {
  std::string text = cat(column.name().last(), " AS (", column.script("ExpressionScript"), ")");
  if (column.is("IsPersisted"))
    text += column.is("IsPersistedNullable", true) ? " PERSISTED" : " PERSISTED NOT NULL";
  return text;
}

std::string collation_clause(const ModelElement& column) {
  const std::string collation = column.property("Collation");
  if (collation.empty()) return "";

  check_collation(collation);
  return " COLLATE " + collation;
}

std::string generation_clause(const ModelElement& column) {
  const std::string kind = column.number("GeneratedAlwaysType", "0");
  if (kind == "0") return "";
  if (kind != "1" && kind != "2") throw unsupported("ledger columns");

  return cat(" GENERATED ALWAYS AS ROW ", kind == "1" ? "START" : "END",
             column.is("IsHidden") ? " HIDDEN" : "");
}

std::string simple_column(const ModelElement& column, const Elements& constraints) {
  std::string text = cat(column.name().last(), " ", data_type_of(column.child("TypeSpecifier")),
                         collation_clause(column), generation_clause(column));
  if (column.is("IsIdentity")) {
    text += cat(" IDENTITY(", column.number("IdentitySeed", "1"), ", ",
                column.number("IdentityIncrement", "1"), ")");
  }
  if (column.is("IsRowGuidColumn")) text += " ROWGUIDCOL";

  // The model's default is NULL for a table's column, but NOT NULL for a table type's.
  const bool is_nullable = column.is("IsNullable", column.type() == "SqlSimpleColumn") &&
                           !column.is("IsIdentity") && !is_in_primary_key(column, constraints);
  text += is_nullable ? " NULL" : " NOT NULL";

  for (const ModelElement& constraint : constraints) {
    if (is_a(constraint, "DefaultConstraint") &&
        constraint.reference("ForColumn").last() == column.name().last())
      text += " " + default_clause(constraint);
  }
  return text;
}

// Empty if the table has no period.
std::string period_clause(const Elements& columns) {
  std::string start;
  std::string end;
  for (const ModelElement& column : columns) {
    if (column.property("GeneratedAlwaysType") == "1") start = column.name().last();
    if (column.property("GeneratedAlwaysType") == "2") end = column.name().last();
  }
  return start.empty() ? "" : cat("PERIOD FOR SYSTEM_TIME (", start, ", ", end, ")");
}

std::string partition_clause(const ModelElement& element) {
  if (element.references("PartitionScheme").empty()) return "";
  return cat(" ON ", element.reference("PartitionScheme").last(), " (",
             element.reference("PartitionColumn").last(), ")");
}

// A table lies where its clustered key does, and the model may say so only of the key.
std::string partition_clause(const ModelElement& table, const Model& model) {
  for (const ModelElement& key : model.constraints_of(table.name())) {
    const bool is_clustered = key.is("IsClustered", is_a(key, "PrimaryKeyConstraint"));
    if (is_clustered && !partition_clause(key).empty()) return partition_clause(key);
  }
  return partition_clause(table);
}

}  // namespace

std::string table_body(const ModelElement& table, const Model& model) {
  Elements constraints = table.children("Constraints");
  if (table.type() != "SqlTableType") constraints.append_range(model.constraints_of(table.name()));

  std::vector<std::string> lines;
  const Elements columns = table.children("Columns");
  for (const ModelElement& column : columns) {
    if (is_a(column, "SimpleColumn")) {
      lines.push_back(simple_column(column, constraints));
    } else if (is_a(column, "ComputedColumn")) {
      lines.push_back(computed_column(column));
    } else {
      refuse(column);
    }
  }

  for (const ModelElement& constraint : constraints) {
    if (!is_a(constraint, "DefaultConstraint") && !is_added_later(constraint, model))
      lines.push_back(constraint_clause(constraint));
  }
  for (const ModelElement& index : table.children("Indexes")) {
    if (index.is("IsUnique")) lines.push_back("UNIQUE " + key_columns(index));
  }
  if (const std::string period = period_clause(columns); !period.empty()) lines.push_back(period);

  return cat("(\n  ", join(lines, ",\n  "), "\n)");
}

std::string table_script(const ModelElement& table, const Model& model) {
  if (table.is("IsNode") || table.is("IsEdge")) throw unsupported("graph tables");

  const std::string name = table.name().whole();
  std::string text =
      cat("CREATE TABLE ", name, " ", table_body(table, model), partition_clause(table, model));
  for (const ModelName& history : table.references("TemporalSystemVersioningHistoryTable"))
    text += cat(" WITH (SYSTEM_VERSIONING = ON (HISTORY_TABLE = ", history.whole(), "))");

  if (table.is("IsChangeTrackingOn")) {
    text += cat("\nGO\nALTER TABLE ", name, " ENABLE CHANGE_TRACKING");
    if (table.is("IsTrackColumnsUpdatedOn") || table.is("TrackColumnsUpdated"))
      text += " WITH (TRACK_COLUMNS_UPDATED = ON)";
  }
  return text;
}

std::string table_type_script(const ModelElement& type, const Model& model) {
  return cat("CREATE TYPE ", type.name().whole(), " AS TABLE ", table_body(type, model));
}

std::string index_script(const ModelElement& index, const Model& /*model*/) {
  // It neither checks nor finds a row.
  if (index.is("IsDisabled")) return "";

  std::string text = cat("CREATE ", index.is("IsUnique") ? "UNIQUE " : "",
                         index.is("IsClustered") ? "CLUSTERED " : "", "INDEX ", index.name().last(),
                         " ON ", index.reference("IndexedObject").whole(), " ", key_columns(index));
  if (const auto included = index.references("IncludedColumns"); !included.empty())
    text += " INCLUDE " + column_list(included);
  if (!index.property("FilterPredicate").empty())
    text += " WHERE " + index.script("FilterPredicate");
  return cat(text, key_options(index), partition_clause(index));
}

std::string constraint_script(const ModelElement& constraint, const Model& model) {
  // Its table may be in another dacpac.
  const ModelName table = constraint.reference("DefiningTable");
  if (model.find(table) && !is_added_later(constraint, model)) return "";

  const std::string alter = "ALTER TABLE " + table.whole();
  if (is_a(constraint, "DefaultConstraint")) {
    return cat(alter, " ADD ", default_clause(constraint), " FOR ",
               constraint.reference("ForColumn").last());
  }

  std::string text = cat(alter, " ADD ", constraint_clause(constraint));
  if (constraint.is("IsDisabled"))
    text += cat("\nGO\n", alter, " NOCHECK CONSTRAINT ", constraint.name().last());
  return text;
}

}  // namespace weir::connectors
