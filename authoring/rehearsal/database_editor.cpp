#include "authoring/rehearsal/database_editor.hpp"

#include <algorithm>

#include "authoring/rehearsal/inventor.hpp"
#include "connectors/databases/tsql_rows.hpp"
#include "connectors/duckdb/rows.hpp"
#include "connectors/servers/server.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"
#include "tsql/catalog.hpp"

namespace weir::authoring {
namespace {

constexpr std::int64_t largest_tinyint = 255;

void add_column(const tsql::CatalogObject& table, const tsql::Column& column, StoredObject& into) {
  Wish wish = Wish::typed(connectors::schema_of({{column.name, column.type}})[0]);
  if (column.type.is_text())
    wish.most_characters = static_cast<std::size_t>(std::max(column.type.size, 0));
  if (column.type.id == tsql::TypeId::TinyInt) wish.most = largest_tinyint;
  if (column.type.id == tsql::TypeId::Xml) wish.choices = {"<made-up/>"};
  if (column.type.id == tsql::TypeId::Json) wish.choices = {"{}"};
  if (column.type.id == tsql::TypeId::HierarchyId)
    wish.choices = {"/1/", "/2/", "/3/", "/1/1/", "/1/2/"};
  if (column.type.is_spatial()) wish.choices = {"POINT (0 0)"};
  into.columns.member(column.name) = wish;

  if (!column.is_writable() || column.is_opaque()) into.computed.push_back(column.name);
  if (column.nullable || table.default_of(column)) into.optional.push_back(column.name);
  if (column.identity) into.identity = column.name;
}

}  // namespace

DatabaseEditor::DatabaseEditor(datasets::Connections& connections, const datasets::Service& service,
                               MadeUp& made_up)
    : database_(connections.for_setting_up().database(service, {}, Reporter())),
      kind_(connections.embedded_kind(service).name),
      journal_(made_up.sql[address_of(service)]) {
  if (kind_ != "tsql") return;
  file_ = std::make_unique<sqlite::Connection>(connections.database_file(service));
  catalog_ = std::make_unique<tsql::Catalog>(*file_);
}

DatabaseEditor::~DatabaseEditor() = default;

std::optional<StoredObject> DatabaseEditor::find_in_catalog(const TableName& name) {
  const tsql::ObjectPointer object =
      catalog_->find(name.schema.empty() ? "dbo" : name.schema, name.table);
  if (!object) return std::nullopt;

  StoredObject stored;
  if (!iequals(object->kind, "TABLE")) stored.source = object->source;
  for (const tsql::Column& column : object->columns) add_column(*object, column, stored);

  for (const tsql::Constraint& rule : object->constraints) {
    if (rule.kind == tsql::Constraint::Kind::Check) {
      for (const auto& [column, wish] : survey_check(rule.expression).members) {
        if (stored.columns.has(column) && !wish.is_blank) stored.columns.member(column).merge(wish);
      }
    }

    const tsql::ObjectPointer parent =
        rule.kind == tsql::Constraint::Kind::ForeignKey ? catalog_->find(rule.parent_id) : nullptr;
    if (parent)
      stored.references.push_back(
          {rule.columns, {parent->schema, parent->name}, rule.parent_columns});
  }
  return stored;
}

std::optional<StoredObject> DatabaseEditor::find(const TableName& name) {
  if (is_tsql()) return find_in_catalog(name);
  if (!database_->has_table(name)) return std::nullopt;

  // SQLite's columns have no fixed types, so its writer tells of none.
  connectors::Schema columns = database_->write_to(name, {})->existing_columns();
  StoredObject stored;
  for (const connectors::Column& column : columns)
    stored.columns.member(column.name) = Wish::typed(column);
  if (!columns.empty()) return stored;

  for (const Value& row : query(cat("PRAGMA table_info(", quote(name), ")")))
    stored.columns.member(row["name"].string());
  return stored;
}

Wish DatabaseEditor::columns_of_type(const TableName& name) {
  const tsql::ObjectPointer type =
      is_tsql() ? catalog_->find_type(name.schema.empty() ? "dbo" : name.schema, name.table)
                : nullptr;
  if (!type || !type->source.contains('(')) return {};

  // A type is kept as text, so a table of the same definition is made to learn its columns.
  const TableName model{"dbo", "weir model of a type"};
  query(cat("CREATE TABLE ", quote(model), type->source.substr(type->source.find('('))));
  const tsql::ObjectPointer table = catalog_->find(model.schema, model.table);
  if (!table) return {};
  query(cat("DROP TABLE ", quote(model)));

  StoredObject stored;
  for (const tsql::Column& column : table->columns) {
    if (column.is_writable() && !column.identity) add_column(*table, column, stored);
  }
  return stored.columns;
}

Array DatabaseEditor::query(const std::string& sql) try {
  connectors::JsonRows result;
  std::vector<connectors::SqlParameter> none;
  database_->execute(sql, none, result);
  return result.rows;
} catch (const Error&) {
  return {};
}

void DatabaseEditor::change(const std::string& sql, const std::string& remark) {
  connectors::IgnoredResults ignored;
  std::vector<connectors::SqlParameter> none;
  database_->execute(sql, none, ignored);

  const std::string comment = replace_all(replace_all(remark, "\n", " "), "\r", " ");
  journal_.push_back(
      cat(comment.empty() ? "" : cat("\n-- ", comment, "\n"), sql, is_tsql() ? "\nGO" : ";"));
}

bool DatabaseEditor::try_change(const std::string& sql, const std::string& remark) try {
  change(sql, remark);
  return true;
} catch (const Error&) {
  return false;
}

void DatabaseEditor::add_schema(const std::string& name) {
  const bool is_there = name.empty() || kind_ == "sqlite" || (is_tsql() && iequals(name, "dbo"));
  if (is_there || !schemas_.insert(name).second) return;
  try_change("CREATE SCHEMA " + quote(name));
}

std::string DatabaseEditor::literal(const Value& value, const Wish& wish) const {
  if (value.is_null()) return "NULL";
  if (value.is_boolean()) return value.boolean() ? "1" : "0";
  if (value.is_number()) return to_json(value);

  const std::string text = to_text(value);
  if (!is_tsql()) return connectors::duckdb::literal_of(text, connectors::Kind::String);
  if (wish.form == Wish::Form::Bytes) return "0x" + to_hex(from_base64(text).value_or(""));
  return (std::ranges::all_of(text, is_ascii) ? "" : "N") + enclose(text, '\'', '\'');
}

std::string DatabaseEditor::definition(const std::string& name, const Wish& wish) const {
  const connectors::SqlDialect dialect{
      &connectors::product_named(is_tsql() ? "SQL Server" : "DuckDB")};
  return cat(quote(name), " ", dialect.type_of(Inventor::column_for(wish, name)));
}

}  // namespace weir::authoring
