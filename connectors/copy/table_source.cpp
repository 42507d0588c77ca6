#include "connectors/copy/additional_columns.hpp"
#include "connectors/copy/source.hpp"
#include "connectors/databases/parameters.hpp"
#include "connectors/rows/json_rows.hpp"

namespace weir::connectors {
namespace {

class FirstResultSet final : public SqlResults {
public:
  FirstResultSet(Transfer& transfer, RowSink& next) : transfer_(transfer), next_(next) {}

  void begin(const Schema& schema) override {
    if (++count == 1) next_.begin(with_distinct_names(schema));
  }
  bool write(const Batch& batch) override {
    has_later_rows = has_later_rows || count > 1;
    if (count > 1) return false;
    transfer_.bytes_read += batch.bytes();
    return next_.write(batch);
  }
  void reject(const Error& fault, std::string_view row) override { next_.reject(fault, row); }
  [[nodiscard]] std::int64_t row_limit() const override { return next_.row_limit(); }

  int count = 0;
  bool has_later_rows = false;

private:
  Transfer& transfer_;
  RowSink& next_;
};

class TableSource final : public Source {
public:
  TableSource(Transfer& transfer, const Endpoint& endpoint, bool single_result, Database* shared)
      : transfer_(transfer),
        endpoint_(endpoint),
        single_result_(single_result),
        shared_(shared),
        procedure_(endpoint.settings.text("sqlReaderStoredProcedureName")) {
    for (const char* key : {"sqlReaderQuery", "query", "oracleReaderQuery"}) {
      if (query_.empty()) query_ = endpoint.settings.text(key);
    }
    // Partitions only share out the work, so one query can take every row.
    query_ = replace_all(query_, "?AdfDynamicRangePartitionCondition", "(1 = 1)");
    query_ = replace_all(query_, "?DfDynamicRangePartitionCondition", "(1 = 1)");
    if (reads_table() && endpoint.table().table.empty()) {
      throw Error("UserErrorInvalidTableName",
                  cat("The dataset '", endpoint.dataset.name,
                      "' names no table, and the source has no query."));
    }
  }

  [[nodiscard]] std::string file_stem() const override {
    if (!reads_table()) return {};
    const auto [schema, table] = endpoint_.table();
    return schema.empty() ? table : cat(schema, ".", table);
  }

  void read(const Shape& /*shape*/, RowSink& sink) override {
    AdditionalColumns widened(endpoint_.settings, sink);
    FirstResultSet results(transfer_, widened);
    try {
      const auto own = shared_ ? nullptr
                               : transfer_.connections.database(endpoint_.dataset.service,
                                                                transfer_.stop, transfer_.reporter);
      Database* database = shared_ ? shared_ : own.get();
      std::vector<SqlParameter> parameters;
      if (query_.empty() && !procedure_.empty()) {
        parameters = read_procedure_parameters(endpoint_.settings, transfer_.reporter);
        database->call(procedure_, parameters, results);
      } else {
        database->execute(
            reads_table() ? "SELECT * FROM " + database->quote(endpoint_.table()) : query_,
            parameters, results);
      }
      if (own) own->settle();
    } catch (const Error& error) {
      throw as_sql_failure(error);
    }
    const char* code = query_.empty() ? "SqlInvalidDbStoredProcedure" : "SqlInvalidDbQueryString";
    if (results.count == 0) {
      throw Error(code, "The SQL ran, but returned no result set.",
                  "end it with a SELECT, or run it in a Script activity");
    }
    if (results.count == 1) return;
    const std::string message = cat("The SQL returned ", results.count, " result sets");
    if (single_result_) throw Error(code, message + ", and a Lookup takes exactly one.");
    if (!results.has_later_rows) return;
    transfer_.reporter.lose(Loss::ResultSetDropped,
                            {message + ", and a source reads only the first.",
                             "join them with UNION ALL, or copy each on its own"});
  }

private:
  [[nodiscard]] bool reads_table() const { return query_.empty() && procedure_.empty(); }

  Transfer& transfer_;
  Endpoint endpoint_;
  bool single_result_;
  Database* shared_;
  std::string procedure_;
  std::string query_;
};

}  // namespace

std::unique_ptr<Source> open_table_source(Transfer& transfer, const Endpoint& endpoint,
                                          bool single_result, Database* shared) {
  return std::make_unique<TableSource>(transfer, endpoint, single_result, shared);
}

}  // namespace weir::connectors
