#include <fcntl.h>

#include <algorithm>

#include "connectors/databases/editions.hpp"
#include "connectors/delta/snapshot.hpp"
#include "copy/table_engine.hpp"
#include "core/json.hpp"

namespace weir::copy {
namespace {

std::vector<Entry> folders_in(Store& store, const std::string& folder) {
  std::vector<Entry> entries = store.find(folder) ? store.list(folder) : std::vector<Entry>();
  std::erase_if(entries, [](const Entry& entry) { return !entry.is_folder; });
  return entries;
}

// By their folders.
std::map<std::string, TableName> tables_in(Store& store) {
  const auto is_table = [&](const Entry& entry) {
    return store.find(entry.path + "/_delta_log").has_value();
  };
  std::map<std::string, TableName> tables;
  for (const Entry& outer : folders_in(store, "Tables")) {
    if (is_table(outer)) {
      tables[outer.path] = {"dbo", outer.name()};
      continue;
    }
    for (const Entry& inner : folders_in(store, outer.path)) {
      if (is_table(inner)) tables[inner.path] = {outer.name(), inner.name()};
    }
  }
  return tables;
}

// Makes a table of the rows' columns, less those that are nested.
class Mirror final : public RowSink {
public:
  Mirror(Database& database, TableName name) : database_(database), name_(std::move(name)) {}

  void begin(const Schema& schema) override {
    Schema flat;
    std::vector<std::string> definitions;
    for (std::size_t i = 0; i < schema.size(); ++i) {
      if (schema[i].kind == Kind::Json) continue;
      kept_.push_back(i);
      flat.push_back(schema[i]);
      definitions.push_back(
          cat(database_.quote_column(schema[i].name), " ", warehouse_type(schema[i], "max")));
    }

    run(cat("IF SCHEMA_ID(N", enclose(name_.schema, '\'', '\''), ") IS NULL EXEC(N",
            enclose("CREATE SCHEMA " + database_.quote_column(name_.schema), '\'', '\''), ")"));
    run(cat("CREATE TABLE ", database_.quote(name_), " (", join(definitions, ", "), ")"));
    rows_ = database_.write_to(name_, {});
    rows_->begin(flat);
  }

  bool write(const Batch& batch) override {
    Batch flat{.rows = batch.rows};
    for (const std::size_t column : kept_) flat.columns.push_back(batch.columns[column]);
    return rows_->write(flat);
  }

  // The trigger also stops a procedure, and another database.
  void finish() {
    rows_->commit();
    run(cat("CREATE TRIGGER ", database_.quote({name_.schema, name_.table + " is read-only"}),
            " ON ", database_.quote(name_), " INSTEAD OF INSERT, UPDATE, DELETE AS THROW 50000, ",
            enclose(read_only_endpoint().message, '\'', '\''), ", 1"));
  }

private:
  void run(const std::string& sql) { database_.execute_in_transaction(sql); }

  Database& database_;
  TableName name_;
  std::vector<std::size_t> kept_;
  std::unique_ptr<RowWriter> rows_;
};

class SqlEndpoint {
public:
  SqlEndpoint(Connections& connections, const Service& lakehouse, EmbeddedSettings settings)
      : transfer_{connections, settings.stop, settings.reporter},
        lakehouse_(lakehouse),
        settings_(std::move(settings)),
        store_(connections.store(lakehouse, settings_.stop)),
        record_(Path(settings_.file) += ".versions", O_RDWR | O_CREAT) {
    while (!record_.try_lock()) sleep_thread(20 * ticks_per_millisecond, settings_.stop);
    settings_.edition = Edition::AzureSql;
  }

  void refresh() {
    const Value before = recorded();
    const auto tables = tables_in(*store_);
    for (const auto& [folder, known] : before.object()) {
      if (!tables.contains(folder))
        drop(*open(), {known["schema"].string(), known["table"].string()});
    }

    Object now;
    for (const auto& [folder, name] : tables) {
      try {
        if (const Value known = refresh(folder, name, before.object().find_exact(folder));
            !known.is_null())
          now.add(folder, known);
      } catch (const Error& error) {
        // Its old rows must not pass for its present ones.
        if (error.code == "Cancelled") throw;
        drop(*open(), name);
        transfer_.reporter.warn(
            Notice::TableNotInEndpoint,
            cat("The SQL endpoint of '", lakehouse_.name, "' lacks ", folder, ". ", error.message));
      }
    }
    if (Value(now) != before) File(record_.alias(), O_WRONLY | O_TRUNC).write(to_json(now));
  }

private:
  // If a crash has cut it short, every table is read again.
  [[nodiscard]] Value recorded() const try {
    return parse_json(read_text_file(record_.alias()));
  } catch (const Error&) {
    return {};
  }

  [[nodiscard]] std::unique_ptr<Database> open() const { return open_tsql(settings_, false); }

  static void drop(Database& database, const TableName& name) {
    IgnoredResults ignored;
    std::vector<SqlParameter> none;
    database.execute("DROP TABLE IF EXISTS " + database.quote(name), none, ignored);
  }

  // Gives what there is to record of it.
  Value refresh(const std::string& folder, const TableName& name, const Value* before) {
    const delta::Snapshot snapshot = delta::read_snapshot({*store_, folder});
    if (snapshot.version < 0) return {};
    Value known = Object{{"schema", name.schema},
                         {"table", name.table},
                         {"id", snapshot.metadata["id"]},
                         {"version", snapshot.version}};
    const auto database = open();
    if (before && *before == known && database->has_table(name)) return known;

    const Endpoint table{
        .service = lakehouse_,
        .place = DeltaEndpoint{.location = {.folder = folder}, .version = snapshot.version}};
    database->begin_transaction();
    drop(*database, name);
    Mirror mirror(*database, name);
    open_source(transfer_, table)->read({}, mirror);
    mirror.finish();
    database->commit_transaction();
    database->settle();
    return known;
  }

  Transfer transfer_;
  const Service& lakehouse_;
  EmbeddedSettings settings_;
  std::unique_ptr<Store> store_;
  File record_;  // Which version of each table the database has.
};

}  // namespace

Endpoint as_stored(const Transfer& transfer, Endpoint table) {
  auto* own = std::get_if<DeltaEndpoint>(&table.place);
  if (!own || !own->is_in_lakehouse) return table;

  const auto store = transfer.connections.store(table.service, transfer.stop);
  std::string path;
  for (const std::string& part : split(own->location.path(), "/")) {
    const std::string parent = std::exchange(path, join_path({path, part}));
    if (store->find(path)) continue;
    for (const Entry& entry : folders_in(*store, parent)) {
      if (iequals(entry.name(), part)) path = entry.path;
    }
  }
  own->location = {.folder = path};
  return table;
}

void refresh_sql_endpoint(Connections& connections, const Service& lakehouse,
                          const EmbeddedSettings& settings) {
  SqlEndpoint(connections, lakehouse, settings).refresh();
}

}  // namespace weir::copy
