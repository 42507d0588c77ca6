#include <sqlite3.h>

#include <algorithm>

#include "connectors/databases/database.hpp"
#include "connectors/databases/parameters.hpp"
#include "connectors/databases/sqlite_loader.hpp"
#include "connectors/databases/sqlite_rows.hpp"
#include "core/text.hpp"

// A plain SQLite file, in SQLite's own dialect.
namespace weir::connectors {
namespace {

class SqliteDatabase final : public Database {
public:
  explicit SqliteDatabase(const EmbeddedSettings& settings)
      : connection_(settings.file, settings.stop), reporter_(settings.reporter) {
    sqlite3_db_config(connection_.handle(), SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    sqlite3_set_authorizer(connection_.handle(), authorize, this);
  }

  void execute(const std::string& sql, std::vector<SqlParameter>& parameters,
               SqlResults& results) override {
    for (std::string_view rest = sql; !trim(rest).empty();) {
      const auto offset = static_cast<std::size_t>(trim(rest).data() - sql.data());
      try {
        if (!run_next(rest, parameters, results)) return;
      } catch (const sqlite::Failure& failure) {
        Error error(cat(failure.result), failure.message);
        if (!refused_.empty())
          error = Error("StatementNotAllowed",
                        cat(refused_, " is not allowed: it reaches outside the bound database."));
        const std::size_t at = offset + static_cast<std::size_t>(std::max(
                                            0, sqlite3_error_offset(connection_.handle())));
        error.where.line =
            static_cast<std::uint32_t>(std::ranges::count(sql.substr(0, at), '\n') + 1);
        error.excerpt = caret_excerpt(sql, at);
        throw Error(error);
      }
    }
  }

  void execute_script(const SqlScript& script, SqlResults& results) override {
    std::vector<SqlParameter> none;
    execute(script.text, none, results);
  }

  void call(const std::string& procedure, std::vector<SqlParameter>& /*parameters*/,
            SqlResults& /*results*/) override {
    throw Error("Unsupported",
                cat("SQLite has no stored procedures, so '", procedure, "' cannot be called."),
                "bind the linked service with tsql: in place of sqlite:");
  }

  // SQLite has no schemas, so the default ones are dropped, and any other is part of the name.
  static std::string table_of(const TableName& name) {
    return name.schema.empty() || is_one_of(name.schema, "dbo main public")
               ? name.table
               : cat(name.schema, ".", name.table);
  }

  [[nodiscard]] std::string quote(const TableName& name) const override {
    return sqlite_identifier(table_of(name));
  }

  bool has_table(const TableName& name) override {
    return sqlite::Statement(connection_, "SELECT 1 FROM pragma_table_info(?)")
        .with(table_of(name))
        .step();
  }

  std::unique_ptr<RowWriter> write_to(const TableName& name, const TableWrite& how) override {
    return open_sqlite_loader(connection_, table_of(name), how, reporter_);
  }

  TableName scratch_like(const TableName& name, const std::vector<std::string>& columns) override {
    TableName scratch{"", cat("weir_rows", ++scratch_tables_)};
    std::vector<std::string> list;
    for (const std::string& column : columns) list.push_back("t." + sqlite_identifier(column));
    connection_.execute(cat("CREATE TEMP TABLE ", scratch.table, " AS SELECT ", join(list, ", "),
                            " FROM ", quote(name), " t WHERE 0"));
    return scratch;
  }

  [[nodiscard]] std::string truncation(const TableName& name) const override {
    return "DELETE FROM " + quote(name);
  }

  void begin_transaction() override {
    connection_.execute("BEGIN IMMEDIATE");
    holds_transaction_ = true;
  }

  void execute_in_transaction(const std::string& sql) override {
    IgnoredResults ignored;
    execute_script({sql}, ignored);
    if (!connection_.in_transaction()) throw transaction_ended();
  }

  void commit_transaction() override {
    if (!connection_.in_transaction()) throw transaction_ended();
    holds_transaction_ = false;
    connection_.execute("COMMIT");
  }

  void settle() override {
    const bool was_open = connection_.in_transaction();
    connection_.undo("ROLLBACK");
    if (was_open) reporter_.lose(Loss::OpenTransaction, open_transaction());
  }

private:
  // VACUUM INTO comes here as an ATTACH of its target, and a plain VACUUM as one with no name.
  static int authorize(void* pointer, int action, const char* first, const char* /*second*/,
                       const char* /*database*/, const char* /*trigger*/) {
    auto& self = *static_cast<SqliteDatabase*>(pointer);
    const std::string_view subject = first ? first : "?";
    // SQLite's transactions do not nest, so a script's own give way to the one that it runs in.
    if (action == SQLITE_TRANSACTION && self.holds_transaction_ && subject != "ROLLBACK")
      return SQLITE_IGNORE;
    self.begins_ |= action == SQLITE_TRANSACTION && subject == "BEGIN";
    if (action == SQLITE_ATTACH && !subject.empty()) {
      self.refused_ = "ATTACH or VACUUM INTO";
    } else if (action == SQLITE_PRAGMA && iends_with(subject, "_directory")) {
      self.refused_ = cat("PRAGMA ", subject);
    }
    return self.refused_.empty() ? SQLITE_OK : SQLITE_DENY;
  }

  bool run_next(std::string_view& rest, const std::vector<SqlParameter>& parameters,
                SqlResults& results) {
    begins_ = false;
    refused_.clear();
    rest = rest.substr(static_cast<std::size_t>(trim(rest).data() - rest.data()));
    // Unless it is shown the closing NUL, SQLite copies all the rest for each statement.
    sqlite::Statement statement(connection_, {rest.data(), rest.size() + 1}, &rest);
    rest.remove_suffix(1);
    if (!statement.handle()) return false;
    // A transaction that reads first and locks later can find that it never can.
    if (begins_) {
      connection_.execute("BEGIN IMMEDIATE");
      return true;
    }
    bind_parameters(statement, parameters);
    const std::int64_t before = sqlite3_total_changes64(connection_.handle());
    if (sqlite3_column_count(statement.handle()) > 0) {
      read_sqlite_rows(statement, results);
    } else {
      statement.run();
    }
    if (sqlite3_total_changes64(connection_.handle()) != before)
      results.affected(sqlite3_changes64(connection_.handle()));
    return true;
  }

  static void bind_parameters(sqlite::Statement& statement,
                              const std::vector<SqlParameter>& parameters) {
    std::string storage;
    for (int index = 1; index <= sqlite3_bind_parameter_count(statement.handle()); ++index) {
      const char* written = sqlite3_bind_parameter_name(statement.handle(), index);
      const std::string_view name = written ? written : "?";
      const auto found =
          name[0] == '?'
              ? parameters.begin() + std::min<std::ptrdiff_t>(index - 1, std::ssize(parameters))
              : std::ranges::find_if(parameters,
                                     [&](auto& p) { return iequals(p.name, name.substr(1)); });
      if (found == parameters.end())
        throw Error("MissingParameter",
                    cat("The SQL has the parameter ", name, ", which is given no value."));
      bind_cell(statement, index, parameter_cell(*found, storage), found->type.kind);
    }
  }

  sqlite::Connection connection_;
  int scratch_tables_ = 0;
  Reporter reporter_;
  bool begins_ = false;
  bool holds_transaction_ = false;
  std::string refused_;
};

}  // namespace

std::unique_ptr<Database> open_sqlite(const EmbeddedSettings& settings, bool /*fresh*/) {
  return std::make_unique<SqliteDatabase>(settings);
}

}  // namespace weir::connectors
