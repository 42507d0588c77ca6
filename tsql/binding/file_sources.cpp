#include "core/unicode.hpp"
#include "tsql/binding/binder.hpp"
#include "tsql/file_source.hpp"
#include "tsql/values/storage.hpp"

// OPENROWSET and external tables. Their files are read into a scratch table, which the query reads.
namespace weir::tsql {
namespace {

Relation staged(Binder& binder, FileSource& files, const std::vector<FileSource::Field>& fields,
                const std::string& owner) {
  Relation model;
  std::vector<ResultColumn> columns;
  std::vector<std::string> definitions;
  for (const auto& [name, type, place] : fields) {
    definitions.push_back(cat("c", columns.size(), " ", storage_class(type)));
    columns.push_back({name, type});
    model.columns.push_back({name, {"", type}});
  }
  if (binder.only_describes) return bind_rows(binder, {columns});

  sqlite::Connection& connection = binder.context.connection;
  const std::string table = binder.scratch_table();
  connection.execute(cat("CREATE TABLE ", table, " (", join(definitions, ", "), ")"));
  sqlite::Statement insert(connection,
                           cat("INSERT INTO ", table, " VALUES (",
                               join(std::vector<std::string>(fields.size(), "?"), ", "), ")"));
  files.read(fields, owner, [&](const Row& row) {
    insert.reset();
    for (std::size_t i = 0; i < row.size(); ++i)
      bind_datum(insert, static_cast<int>(i + 1), row[i], fields[i].type);
    insert.run();
  });
  return selecting_from(binder, model, table);
}

}  // namespace

Relation bind_open_rowset(Binder& binder, const ast::TableSource& from) {
  FileSource files(binder.context, FileSource::Statement::OpenRowset, from.listed, from.options);
  if (files.format() == FileRequest::Format::Whole) {
    Relation bytes =
        staged(binder, files, {{"BulkColumn", Type::of(TypeId::VarBinary)}}, from.alias);
    Typed& content = bytes.columns[0].value;
    if (!from.options.contains("SINGLE_BLOB")) {
      content =
          binder.apply("file's text", text_type(from.options.contains("SINGLE_NCLOB")), {content},
                       [](Arguments a) { return weir::decode_text(as_string(a[0])); });
    }
    return bytes;
  }

  std::vector<FileSource::Field> fields;
  for (const ast::ShapeColumn& column : from.shape) {
    if (!column.path.empty()) refuse("a path in the WITH clause of OPENROWSET");
    fields.push_back({column.name, column.type, column.field});
  }
  if (fields.empty()) fields = files.fields();
  if (fields.empty())
    raise(13807, "The files of OPENROWSET are empty, so their columns cannot be known.",
          "list them in a WITH clause");

  Relation rows = staged(binder, files, fields, from.alias);
  for (std::size_t i = 0; i < from.shape.size(); ++i) {
    if (const auto& collation = from.shape[i].collation)
      rows.columns[i].value.collating = Collating::of_column(*collation);
  }
  return rows;
}

Relation bind_external_table(Binder& binder, const CatalogObject& table) {
  const Override home(binder.context.database, &binder.context.database_of(table));
  FileSource files(binder.context, FileSource::Statement::ExternalTable, {table.option("LOCATION")},
                   table.options);
  std::vector<FileSource::Field> fields;
  for (const Column& column : table.columns) fields.push_back({column.name, column.type});

  Relation rows = staged(binder, files, fields, table.full_name());
  for (std::size_t i = 0; i < fields.size(); ++i)
    rows.columns[i].value.collating = Collating::of_column(table.columns[i].collation);
  return rows;
}

}  // namespace weir::tsql
