#include "dataflow/run/sinks.hpp"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "connectors/servers/address.hpp"
#include "core/json.hpp"

namespace weir::dataflow {

void Transactions::enlist(const datasets::Service& service) {
  members_.try_emplace(transfer_.connections.database_key(service), service);
}

void Transactions::begin() {
  for (auto& [key, member] : members_) {
    member.database =
        transfer_.connections.database(member.service, transfer_.stop, transfer_.reporter);
    member.database->begin_transaction();

    // With two logins to one database, a sink may wait for a lock that this very flow holds.
    const auto is_same_database = [&](const auto& other) {
      return connectors::without_login(other.first) == connectors::without_login(key);
    };
    if (transfer_.connections.kind_of(member.service) == "postgres" &&
        std::ranges::count_if(members_, is_same_database) > 1)
      member.database->execute_in_transaction("SET LOCAL lock_timeout = '30s'");
  }
}

connectors::Database& Transactions::database(const datasets::Service& service) {
  return *members_.at(transfer_.connections.database_key(service)).database;
}

void Transactions::commit() {
  for (auto& [key, member] : members_) {
    member.database->commit_transaction();
    std::exchange(member.database, nullptr)->settle();
  }
}

RowPolicy::RowPolicy(const Sink& sink) : sink_(sink) {
  if (only_inserts() && !allows(Mark::Insert))
    invalid("It allows no row to be inserted, updated, upserted or deleted.");
  if (only_inserts()) return;
  if (!sink.stream.mark)
    invalid("It allows updates, upserts or deletes, but no alterRow before it marks the rows.");
  const auto& columns = sink.stream.columns;
  for (const std::string& key : sink.list("keys"))
    keys.push_back(static_cast<std::size_t>(
        std::ranges::find_if(columns,
                             [&](const Column& column) { return iequals(column.name, key); }) -
        columns.begin()));
  if (keys.empty()) invalid("It allows updates, upserts or deletes, so it needs keys.");
}

std::int64_t RowPolicy::count_allowed(const Reporter& reporter, Engine& engine,
                                      const std::string& table) const {
  std::int64_t count = 0;
  for (const auto [mark, rows] : count_marks(sink_, engine, table)) {
    if (allows(mark)) {
      count += rows;
    } else if (mark == Mark::Insert && !sink_.stream.ruled.contains(mark)) {
      // A row that no rule marks is an insert, and `insertable: false` is how to drop such rows.
      reporter.warn(
          Notice::UnmarkedRowsDropped,
          cat("The sink '", sink_.name, "' dropped ", counted(rows, "row"), " marked for ",
              verb_of(mark), ", since it is not ", option_for(mark), "."));
    } else if (!sink_.taken_by_others.contains(mark)) {
      reporter.lose(Loss::MarkIgnored, mark_ignored(sink_, mark, counted(rows, "row")));
    }
  }
  return count;
}

void RowPolicy::check_keys(const Reporter& reporter, Engine& engine,
                           const std::string& table) const {
  // There the table gives new rows their keys, so any that they come with is a placeholder.
  if (keys.empty() || sink_.options.flag("skipKeyWrites")) return;
  const auto is_marked = [&](Mark mark) {
    return allows(mark) ? cat("v", sink_.stream.columns.size(), " = ", static_cast<int>(mark))
                        : "false";
  };
  connectors::KeyFaults faults{sink_.list("keys")};
  std::vector<std::string> columns;
  for (const std::size_t key : keys) columns.push_back(cat("v", key));
  const std::string any_null = cat("(", join(columns, " IS NULL OR "), " IS NULL)");
  const std::string all_null = cat("(", join(columns, " IS NULL AND "), " IS NULL)");

  // An update or a delete with no key at all is of a row that a lookup did not find.
  faults.null_keys = engine.count(cat(table, " WHERE ", any_null, " AND (", is_marked(Mark::Upsert),
                                      " OR NOT ", all_null, " AND (", is_marked(Mark::Update),
                                      " OR ", is_marked(Mark::Delete), "))"));
  if (allows(Mark::Upsert)) {
    for (const Array& key : engine.rows(
             cat("SELECT ", join(columns, ", "), " FROM ", table, " WHERE NOT ", any_null, " AND (",
                 is_marked(Mark::Upsert), " OR ", is_marked(Mark::Insert), " OR ",
                 is_marked(Mark::Update), ") GROUP BY ", join(columns, ", "),
                 " HAVING count(*) > 1 AND bool_or(", is_marked(Mark::Upsert), ") LIMIT 1"))) {
      for (const Value& part : key) faults.repeated.push_back(to_text(part));
    }
  }
  faults.report(reporter);
}

std::map<Mark, std::int64_t> count_marks(const Sink& sink, Engine& engine,
                                         const std::string& table) {
  std::map<Mark, std::int64_t> counts;
  for (const Array& row : engine.rows(
           cat("SELECT v", sink.stream.columns.size(), ", count(*) FROM ", table, " GROUP BY 1")))
    counts[static_cast<Mark>(row[0].integer())] = row[1].integer();
  return counts;
}

Cause mark_ignored(const Sink& sink, Mark mark, const std::string& rows) {
  return {cat("The sink '", sink.name, "' gets ", rows, " marked for ", verb_of(mark),
              ", and is not ", option_for(mark), "."),
          cat("set ", option_for(mark), mark == Mark::Insert ? "" : " and keys",
              " on it, or filter those rows out before it")};
}

bool leaves_out_deleted(const Sink& sink, std::int64_t rows, const Reporter& reporter) {
  if (rows == 0) return false;
  const std::string fact =
      cat("The sink '", sink.name, "' gets ", counted(rows, "row"), " marked for deletion");
  if (reporter.allows(Loss::DeletedRowsWritten)) {
    reporter.lose(Loss::DeletedRowsWritten, {fact + "."});
    return false;
  }
  reporter.warn(Notice::DeletedRowsLeftOut,
                cat(fact, ", and leaves them out. To write them as ADF does, add to weir.yaml: ",
                    reporter.entry_for(Loss::DeletedRowsWritten)));
  return true;
}

Cause empty_partition(const std::string& column, std::int64_t rows) {
  return {cat("The partition column '", column, "' is empty text in ", counted(rows, "row"),
              ", which a partition cannot tell from NULL."),
          "give those rows another value, or NULL, in a derive"};
}

Expr for_parquet(const Expr& value) { return operation("cast", in_files(value.type), {value}); }

std::string named_values(const Dialect& dialect, const std::vector<std::string>& names) {
  std::vector<std::string> items;
  for (const std::string& name : names)
    items.push_back(cat("v", items.size(), " AS ", dialect.identifier(name)));
  return join(items, ", ");
}

void send_rows(Session& session, const std::string& sql, const connectors::Schema& schema,
               connectors::RowSink& sink) {
  bool is_wanted = true;
  session.local->query(sql, [&](const arrow::RecordBatch& rows) {
    connectors::Batch batch{.rows = rows.num_rows()};
    for (const connectors::Column& column : schema)
      batch.columns.push_back(
          {column.kind, column.scale, rows.column(static_cast<int>(batch.columns.size()))});
    if (batch.rows > 0 && is_wanted) is_wanted = sink.write(batch);
  });
}

}  // namespace weir::dataflow
