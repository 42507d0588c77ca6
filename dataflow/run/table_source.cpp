#include <algorithm>

#include "connectors/databases/parameters.hpp"
#include "copy/source.hpp"
#include "core/encoding.hpp"
#include "dataflow/run/sources.hpp"
#include "dataflow/run/staging.hpp"
#include "dataflow/run/watermark.hpp"
#include "datasets/sql.hpp"

// A source in a database: all of its rows, or those that are new since its last run.
namespace weir::dataflow {
namespace {

using datasets::Endpoint;

constexpr const char* operation_column = "__$operation";

Endpoint with_query(Endpoint endpoint, std::string query) {
  std::get<datasets::TableEndpoint>(endpoint.place).query = std::move(query);
  return endpoint;
}

void read(Session& session, const Endpoint& endpoint, connectors::RowSink& sink) {
  copy::open_table_source(session.transfer, endpoint, false)->read({}, sink);
}

Opened staged(Session& session, const Endpoint& endpoint) {
  Stage stage(session, false);
  read(session, endpoint, stage);
  return {stage.finish(), stage.rows};
}

std::string text_of(std::string_view text) { return "N" + enclose(text, '\'', '\''); }

Opened read_past_watermark(Session& session, const Terminal& source, const Endpoint& endpoint) {
  const std::string column = source.options.required_text("waterMarkColumn");
  Checkpoints::Mark& mark = open_mark(session, source, endpoint, column);
  Stage stage(session, false);
  WatermarkFilter filter(column, mark.last, skips_initial_load(session, source, mark), stage);

  // The filter decides. The database is only spared the rows that are surely old.
  Endpoint narrowed = endpoint;
  const datasets::TableEndpoint& table = *endpoint.table();
  if (const auto bound = filter.lower_bound(table.language); bound && table.reads_whole_table()) {
    const copy::Transfer& transfer = session.transfer;
    const auto database =
        transfer.connections.database(endpoint.service, transfer.stop, transfer.reporter);
    const std::string name = database->quote_column(mark.last["column"].string());
    narrowed = with_query(endpoint, cat("SELECT * FROM ", database->quote(table.name), " WHERE ",
                                        name, " >= ", *bound, " OR ", name, " IS NULL"));
  }
  read(session, narrowed, filter);
  mark.next = filter.finish(session.transfer.reporter);
  return {stage.finish(), stage.rows};
}

// SQL Server's change data capture on one table. LSNs are kept as 0x and their digits.
class Capture {
public:
  Capture(Session& session, const Endpoint& endpoint) : session_(session), endpoint_(endpoint) {
    const connectors::TableName& name = endpoint.table()->name;
    table_ = cat(enclose(name.schema.empty() ? "dbo" : name.schema, '[', ']'), ".",
                 enclose(name.table, '[', ']'));
    std::vector<std::string> found;
    if (first_row("SELECT COUNT(OBJECT_ID('cdc.change_tables'))")[0] != "0") {
      found =
          first_row(cat("SELECT TOP 1 capture_instance FROM cdc.change_tables WHERE "
                        "source_object_id = OBJECT_ID(",
                        text_of(table_), ") ORDER BY create_date DESC"));
    }
    if (found.empty()) {
      throw Error("ChangeCaptureOff", cat("The table ", table_, " has no change data capture."),
                  "turn it on with sys.sp_cdc_enable_db and sys.sp_cdc_enable_table");
    }
    instance_ = found[0];
  }

  // Until a server's job first runs, the newest LSN is from before the table's capture began.
  [[nodiscard]] std::string newest() const {
    return std::max(
        lsn("sys.fn_cdc_get_max_lsn()"),
        lsn(cat("sys.fn_cdc_decrement_lsn(sys.fn_cdc_get_min_lsn(", text_of(instance_), "))")));
  }

  // The rows as they are, each as an insert. `condition` may leave them all out.
  [[nodiscard]] std::string whole(std::string_view condition) const {
    return cat("SELECT *, 2 AS ", operation_column, " FROM ", table_, " WHERE ", condition);
  }

  // An insert up to `overlap` may be in the first load already, so it is given as an upsert.
  [[nodiscard]] std::string changes(const std::string& last, const std::string& newest,
                                    const std::string& overlap, bool are_net) const {
    std::string first = lsn(cat("sys.fn_cdc_increment_lsn(", last, ")"));
    const std::string oldest = lsn(cat("sys.fn_cdc_get_min_lsn(", text_of(instance_), ")"));
    if (newest < last || oldest > first) {
      session_.transfer.reporter.lose(
          Loss::ChangesExpired,
          {cat("The changes to ", table_, " since the last run are no longer all known."),
           "empty the sinks, and give the activity a new checkpoint key to load the table whole"});
    }
    first = std::max(first, oldest);
    if (first > newest) return whole("1 = 0");

    const std::string function =
        enclose(cat("fn_cdc_get_", are_net ? "net" : "all", "_changes_", instance_), '[', ']');
    return cat("SELECT *, IIF(__$operation = 2 AND __$start_lsn <= ", overlap,
               ", 5, __$operation) AS __$change FROM cdc.", function, "(", first, ", ", newest,
               ", N'all') ORDER BY __$start_lsn", are_net ? "" : ", __$seqval");
  }

private:
  [[nodiscard]] std::vector<std::string> first_row(const std::string& query) const {
    connectors::FirstRow first;
    read(session_, with_query(endpoint_, query), first);
    return first.values;
  }

  [[nodiscard]] std::string lsn(const std::string& value) const {
    return first_row(
        cat("SELECT CONVERT(varchar(22), CAST(ISNULL(", value, ", 0x00) AS binary(10)), 1)"))[0];
  }

  Session& session_;
  const Endpoint& endpoint_;
  std::string table_;
  std::string instance_;
};

Opened read_captured_changes(Session& session, const Terminal& source, const Endpoint& endpoint) {
  Checkpoints::Mark& mark = open_mark(session, source, endpoint, "change data capture");
  const Capture capture(session, endpoint);
  const std::string newest = capture.newest();
  const auto stored = [&](const char* key) {
    const std::string& text = mark.last[key].string();
    if (text.size() != 22 || !text.starts_with("0x") || !from_hex(text.substr(2)))
      throw Error("CheckpointDamaged",
                  cat("The checkpoint '", mark.file.string(), "' has no LSN."));
    return text;
  };

  const bool is_first = mark.last.is_null();
  const std::string query =
      is_first ? capture.whole(skips_initial_load(session, source, mark) ? "1 = 0" : "1 = 1")
               : capture.changes(stored("lsn"), newest, stored("overlap"),
                                 source.options.flag("netChanges"));
  Opened opened = staged(session, with_query(endpoint, query));
  mark.next = Object{{"lsn", newest}, {"overlap", is_first ? capture.newest() : stored("overlap")}};

  // The last column says what happened to the row.
  Stream& stream = opened.scanned.stream;
  const Expr change = stream.columns.back().value;
  std::erase_if(stream.columns,
                [](const Column& column) { return column.name.starts_with("__$"); });
  mark_by_change(stream, change);
  stream.has_every_change = !is_first && !source.options.flag("netChanges");
  return opened;
}

}  // namespace

void mark_by_change(Stream& stream, const Expr& change) {
  Expr mark = number(static_cast<int>(Mark::Insert));
  for (const auto& [code, meaning] :
       {std::pair{1, Mark::Delete}, {4, Mark::Update}, {5, Mark::Upsert}})
    mark = when(test("==", {change, number(code)}), number(static_cast<int>(meaning)), mark);
  stream.mark = stream.add(mark);
  stream.ruled = {Mark::Delete, Mark::Update, Mark::Insert};
}

Opened open_table_source(Session& session, const Terminal& source, const Endpoint& endpoint) {
  datasets::require_something_to_read(endpoint.name, *endpoint.table());
  for (const connectors::SqlParameter& parameter : endpoint.table()->parameters)
    connectors::check_value(parameter, session.transfer.reporter);
  if (!endpoint.only_reads()) session.can_start_again = false;

  session.note_staged(source.name);
  if (source.options.flag("enableNativeCdc"))
    return read_captured_changes(session, source, endpoint);
  if (source.options.flag("enableCdc")) return read_past_watermark(session, source, endpoint);
  return staged(session, endpoint);
}

}  // namespace weir::dataflow
