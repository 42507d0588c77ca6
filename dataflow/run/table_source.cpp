#include <algorithm>

#include "connectors/databases/parameters.hpp"
#include "copy/capture.hpp"
#include "copy/source.hpp"
#include "copy/watermark.hpp"
#include "dataflow/run/sources.hpp"
#include "dataflow/run/staging.hpp"
#include "datasets/sql.hpp"

// A source in a database: all of its rows, or those that are new since its last run.
namespace weir::dataflow {
namespace {

using datasets::Endpoint;

constexpr const char* restart_hint =
    "empty the sinks, and give the activity a new checkpoint key to load the table whole";

void read(Session& session, const Endpoint& endpoint, connectors::RowSink& sink) {
  copy::open_table_source(session.transfer, endpoint, false)->read({}, sink);
}

Opened staged(Session& session, const Endpoint& endpoint) {
  Stage stage(session, false);
  read(session, endpoint, stage);
  return {stage.finish(), stage.rows};
}

Opened read_past_watermark(Session& session, const Terminal& source, const Endpoint& endpoint) {
  const std::string column = source.options.required_text("waterMarkColumn");
  Checkpoints::Mark& mark = open_mark(session, source, endpoint, column);
  Stage stage(session, false);
  const copy::Watermark rules{column, mark.last, restart_hint,
                              skips_initial_load(session, source, mark)};
  copy::WatermarkFilter filter(rules, stage);
  read(session, narrowed(session.transfer, endpoint, rules), filter);
  mark.next = filter.finish(session.transfer.reporter);
  return {stage.finish(), stage.rows};
}

Opened read_captured_changes(Session& session, const Terminal& source, const Endpoint& endpoint) {
  Checkpoints::Mark& mark = open_mark(session, source, endpoint, "change data capture");
  const copy::Capture capture(session.transfer, endpoint, restart_hint);
  const std::string newest = capture.newest();
  const auto stored = [&](const char* key) { return copy::Capture::stored_lsn(mark.last[key]); };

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
