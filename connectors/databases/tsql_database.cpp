#include <algorithm>

#include "connectors/databases/database.hpp"
#include "connectors/databases/editions.hpp"
#include "connectors/databases/parameters.hpp"
#include "connectors/databases/rounding.hpp"
#include "connectors/databases/tsql_rows.hpp"
#include "connectors/databases/tsql_surroundings.hpp"
#include "connectors/rows/cells.hpp"
#include "core/text.hpp"
#include "tsql/session.hpp"
#include "tsql/values/storage.hpp"

namespace weir::connectors {
namespace {

class ResultAdapter final : public tsql::Results {
public:
  ResultAdapter(SqlResults& results, const Reporter& reporter)
      : results_(results), reporter_(reporter) {}

  void begin(const std::vector<tsql::ResultColumn>& columns) override {
    flush();
    columns_ = columns;
    schema_ = schema_of(columns);

    batcher_.emplace(schema_, results_);
  }

  bool row(const tsql::Row& values) override {
    for (std::size_t i = 0; i < values.size(); ++i)
      batcher_->add(to_cell(values[i], columns_[i].type, schema_[i].kind, storage_));
    return batcher_->end_row();
  }

  bool stored_row(const sqlite::Statement& query,
                  const std::vector<tsql::ResultColumn>& columns) override {
    for (std::size_t i = 0; const Column& column : schema_) {
      const Kind kind = column.kind;
      const bool is_as_stored =
          (kind == Kind::String || kind == Kind::Bytes) && columns[i].type.id <= tsql::TypeId::Xml;
      if (const auto bytes = is_as_stored ? tsql::view_bytes(query, i) : std::nullopt) {
        batcher_->add_bytes(*bytes);
      } else {
        const tsql::Type& type = columns[i].type;
        batcher_->add(to_cell(tsql::read_datum(query, i, type), type, kind, storage_));
      }
      ++i;
    }
    return batcher_->end_row();
  }

  void affected(std::int64_t rows) override { results_.affected(rows); }
  void print(const std::string& message) override { results_.print(message); }
  void warn(Notice notice, const std::string& message) override { reporter_.warn(notice, message); }
  void lose(Loss loss, const Cause& cause) override { reporter_.lose(loss, cause); }
  void flush() {
    if (batcher_) batcher_->flush();
  }

private:
  SqlResults& results_;
  const Reporter& reporter_;
  std::vector<tsql::ResultColumn> columns_;
  Schema schema_;
  std::optional<Batcher> batcher_;
  std::string storage_;
};

class TableLoader final : public RowWriter {
public:
  TableLoader(tsql::Session& session, std::string table, TableWrite how, Reporter reporter,
              Edition edition)
      : session_(session),
        table_(std::move(table)),
        how_(std::move(how)),
        reporter_(std::move(reporter)),
        edition_(edition) {}

  void begin(const Schema& schema) override {
    schema_ = schema;
    if (schema.empty()) return;
    if (how_.create_missing) create_table();
    std::vector<tsql::ResultColumn> columns;
    for (const Column& column : schema) columns.push_back({column.name, type_of(column)});
    load_ = session_.load(table_, columns, how_.keys);
    for (const Column& known : existing_columns()) {
      for (std::size_t i = 0; i < schema.size(); ++i) {
        if (iequals(schema[i].name, known.name)) rounding_.watch(i, schema[i], known);
      }
    }
  }

  bool write(const Batch& batch) override {
    if (!load_) throw Error("UserErrorInvalidColumnName", "The rows have no columns to write.");
    tsql::Row values(schema_.size());
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      try {
        rounding_.check(batch, row);
        for (std::size_t i = 0; i < values.size(); ++i)
          values[i] = to_datum(batch.columns[i][row], schema_[i]);
        load_->add(values);
      } catch (Error& fault) {
        if (parse_integer(fault.code)) {
          fault.code =
              fault.code == "2628" ? "SqlBulkCopyInvalidColumnLength" : "TypeConversionFailure";
        } else if (fault.code != "TypeConversionFailure" && fault.code != data_loss) {
          throw;
        }
        if (!how_.skip) throw batch.placed(fault, row);
        how_.skip(batch.placed(fault, row), batch.row_text(row));
      }
    }
    return true;
  }

  Schema existing_columns() override { return schema_of(session_.columns_of(table_)); }

  void commit() override {
    if (!load_) return;
    const auto [names, repeated, null_keys] = load_->key_faults();
    KeyFaults{names, repeated, null_keys}.report(reporter_);
    load_->commit(how_.skip);
  }

private:
  void create_table() {
    if (!existing_columns().empty()) return;
    std::vector<std::string> columns;
    for (const Column& column : schema_) {
      // PostgreSQL's names for these mean other things here, or nothing.
      const bool declared =
          !column.sql_type.empty() && column.kind != Kind::String &&
          !is_one_of(column.sql_type, "boolean numeric timestamp timestamptz uuid bytea");
      const std::string type = declared ? column.sql_type : type_of(column).text();
      columns.push_back(cat(enclose(column.name, '[', ']'), " ",
                            edition_ == Edition::AzureSql ? type : warehouse_type(column)));
    }
    // In one transaction, since another copy may be about to create it too.
    std::vector<tsql::Parameter> name = {{"@name", {tsql::text_type(true), table_}}};
    tsql::Results ignored;
    session_.execute(cat("BEGIN TRAN IF OBJECT_ID(@name) IS NULL CREATE TABLE ", table_, " (",
                         join(columns, ", "), ") COMMIT"),
                     name, ignored);
  }

  tsql::Session& session_;
  std::string table_;
  TableWrite how_;
  Reporter reporter_;
  Edition edition_;
  Schema schema_;
  RoundingWatch rounding_{reporter_, how_.stamps};
  std::unique_ptr<tsql::BulkLoad> load_;
};

class TsqlDatabase final : public Database {
public:
  explicit TsqlDatabase(const EmbeddedSettings& settings)
      : session_(settings.file, settings.name, settings.clock, settings.stop,
                 surroundings_of(settings)),
        name_(settings.name),
        reporter_(settings.reporter),
        edition_(settings.edition),
        unmade_views_(settings.unmade_views) {}

  void execute(const std::string& sql, std::vector<SqlParameter>& parameters,
               SqlResults& results) override {
    check_edition(sql, edition_);
    run(Text::Batch, sql, parameters, results);
  }

  void call(const std::string& procedure, std::vector<SqlParameter>& parameters,
            SqlResults& results) override {
    run(Text::Procedure, procedure, parameters, results);
  }

  void execute_script(const SqlScript& script, SqlResults& results) override {
    ResultAdapter adapter(results, reporter_);
    try {
      const tsql::Script expanded = expand(script);
      for (const auto& warning : expanded.warnings)
        reporter_.warn(Notice::SqlVariableKept, warning);
      session_.execute_script(expanded, adapter);
    } catch (Error& error) {
      explain_missing_view(error);
      adapter.flush();  // A person at a prompt wants the rows that came before the fault.
      throw;
    }
    adapter.flush();
  }

  // A file that another includes is not run on its own, unless a project deploys it.
  std::vector<Path> initialise(const std::vector<SqlScript>& scripts) override {
    std::vector<Result<tsql::Script>> expanded;
    std::vector<Path> included;
    for (SqlScript script : scripts) {
      if (edition_ == Edition::Warehouse) script.text = mend_warehouse_script(script.text);
      try {
        included.append_range(expanded.emplace_back(expand(script))->included);
      } catch (const Error& error) {
        // A file may fail on its own for want of what its includer sets, so the outermost speaks
        // first.
        const auto names_it = [&](const SqlScript& other) {
          return other.file != script.file && other.text.contains(":r ") &&
                 lower(other.text).contains(lower(script.file.filename().string()));
        };
        if (script.text.contains(":r ") && std::ranges::none_of(scripts, names_it)) throw;
        expanded.emplace_back(std::unexpected(error));
      }
    }

    std::map<std::size_t, std::vector<tsql::Script>> stages;
    for (std::size_t i = 0; i < scripts.size(); ++i) {
      const Path file = std::filesystem::absolute(scripts[i].file).lexically_normal();
      if (!scripts[i].always_runs && std::ranges::contains(included, file)) continue;
      if (!expanded[i]) throw Error(expanded[i].error());
      for (const auto& warning : expanded[i]->warnings)
        reporter_.warn(Notice::SqlVariableKept, warning);
      stages[scripts[i].stage].push_back(std::move(*expanded[i]));
    }

    IgnoredResults ignored;
    ResultAdapter adapter(ignored, reporter_);
    for (const auto& stage : stages) session_.build(stage.second, adapter);
    return included;
  }

  [[nodiscard]] std::string quote(const TableName& name) const override {
    return cat(name.schema.empty() ? "" : enclose(name.schema, '[', ']') + ".",
               enclose(name.table, '[', ']'));
  }

  bool has_table(const TableName& name) override {
    return !session_.columns_of(quote(name)).empty();
  }

  std::unique_ptr<RowWriter> write_to(const TableName& name, const TableWrite& how) override {
    if (edition_ == Edition::Lakehouse) throw read_only_endpoint();
    return std::make_unique<TableLoader>(session_, quote(name), how, reporter_, edition_);
  }

  TableName scratch_like(const TableName& name, const std::vector<std::string>& columns) override {
    TableName scratch{"", cat("#weir_rows", ++scratch_tables_)};
    std::vector<std::string> list;
    for (const std::string& column : columns) list.push_back(quote({"", column}));
    // A UNION leaves the identity behind.
    const std::string select = "SELECT " + join(list, ", ");
    const std::string from = cat(" FROM ", quote(name), " WHERE 1 = 0");
    std::vector<tsql::Parameter> none;
    tsql::Results ignored;
    session_.execute(cat(select, " INTO ", scratch.table, from, " UNION ALL ", select, from), none,
                     ignored);
    return scratch;
  }

  // Twice, so that a script's IF @@TRANCOUNT > 0 COMMIT does not reach the outer one.
  void begin_transaction() override { run_plain("BEGIN TRANSACTION; BEGIN TRANSACTION"); }

  // T-SQL's transactions nest, so the script's own are a part of this one.
  void execute_in_transaction(const std::string& sql) override {
    run_plain(sql);
    if (session_.open_transactions() == 0) throw transaction_ended();
    if (session_.open_transactions() == 1) run_plain("BEGIN TRANSACTION");
  }

  void commit_transaction() override {
    if (session_.open_transactions() == 0) throw transaction_ended();
    run_plain("WHILE @@TRANCOUNT > 0 COMMIT");
  }

  void settle() override {
    if (session_.settle()) reporter_.lose(Loss::OpenTransaction, open_transaction());
  }

private:
  enum class Text : std::uint8_t { Batch, Procedure };

  [[nodiscard]] tsql::Script expand(const SqlScript& script) const {
    try {
      check_edition(script.text, edition_);
    } catch (const Error& error) {
      throw error.at({script.file.string()});
    }
    NameMap<std::string> variables = script.variables;
    variables.emplace("DatabaseName", name_);
    return tsql::Script::expand(script.text, script.file, std::move(variables));
  }

  void explain_missing_view(Error& error) const {
    for (const auto& [name, cause] : unmade_views_) {
      if (error.code == "208" && error.message.contains(name + "'"))
        error.hint = "that view cannot be made yet: " + cause;
    }
  }

  void run_plain(const std::string& sql) {
    IgnoredResults ignored;
    std::vector<SqlParameter> none;
    execute(sql, none, ignored);
  }

  void run(Text kind, const std::string& text, std::vector<SqlParameter>& parameters,
           SqlResults& results) {
    std::string storage;
    std::vector<tsql::Parameter> bound;
    for (const SqlParameter& parameter : parameters) {
      const tsql::Datum value = to_datum(parameter_cell(parameter, storage), parameter.type);
      const bool untyped =
          tsql::is_null(value) && !parameter.output && parameter.type.kind == Kind::String;
      bound.push_back(
          {"@" + parameter.name,
           {untyped && kind == Text::Procedure ? tsql::Type() : type_of(parameter.type), value},
           parameter.output});
      bound.back().value.from_client = parameter.type.kind == Kind::DateTime &&
                                       !tsql::is_null(value) && !parameter.output &&
                                       tsql::as_integer(value) % ticks_per_millisecond == 0 &&
                                       tsql::as_integer(value) >= tsql::year_1900;
    }
    ResultAdapter adapter(results, reporter_);
    try {
      if (kind == Text::Procedure) {
        session_.call(text, bound, adapter);
      } else {
        session_.execute(text, bound, adapter);
      }
    } catch (Error& error) {
      explain_missing_view(error);
      throw;
    }
    adapter.flush();
    for (std::size_t i = 0; i < bound.size(); ++i) {
      const auto& [type, value, from_client] = bound[i].value;
      if (bound[i].output)
        parameters[i].value =
            cell_json(to_cell(value, type, kind_of(type), storage), kind_of(type));
    }
  }

  tsql::Session session_;
  std::string name_;
  int scratch_tables_ = 0;
  Reporter reporter_;
  Edition edition_;
  NameMap<std::string> unmade_views_;
};

}  // namespace

std::unique_ptr<tsql::Session> open_tsql_session(const EmbeddedSettings& settings) {
  return std::make_unique<tsql::Session>(settings.file, settings.name, settings.clock,
                                         settings.stop, surroundings_of(settings));
}

std::unique_ptr<Database> open_tsql(const EmbeddedSettings& settings, bool fresh) {
  if (fresh) tsql::Session::format(settings.file);
  auto database = std::make_unique<TsqlDatabase>(settings);
  if (fresh && settings.edition != Edition::AzureSql) {
    IgnoredResults ignored;
    database->execute_script({cat("ALTER DATABASE CURRENT COLLATE ", warehouse_collation)},
                             ignored);
  }
  return database;
}

}  // namespace weir::connectors
