#include "copy/capture.hpp"

#include <algorithm>

#include "copy/source.hpp"
#include "core/encoding.hpp"

namespace weir::copy {
namespace {

std::string text_of(std::string_view text) { return "N" + enclose(text, '\'', '\''); }

}  // namespace

Capture::Capture(Transfer& transfer, const Endpoint& endpoint, std::string restart_hint)
    : transfer_(transfer), endpoint_(endpoint), restart_hint_(std::move(restart_hint)) {
  const TableName& name = endpoint.table()->name;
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

std::string Capture::stored_lsn(const Value& stored) {
  const std::string& text = stored.string();
  if (text.size() != 22 || !text.starts_with("0x") || !from_hex(text.substr(2)))
    throw Error("CheckpointDamaged", "The checkpoint has no LSN.");
  return text;
}

// Until a server's job first runs, the newest LSN is from before the table's capture began.
std::string Capture::newest() const {
  return std::max(
      lsn("sys.fn_cdc_get_max_lsn()"),
      lsn(cat("sys.fn_cdc_decrement_lsn(sys.fn_cdc_get_min_lsn(", text_of(instance_), "))")));
}

std::vector<std::string> Capture::primary_key() const {
  const Endpoint columns = with_query(
      endpoint_,
      cat("SELECT COL_NAME(c.object_id, c.column_id) AS name FROM sys.indexes i JOIN "
          "sys.index_columns c ON c.object_id = i.object_id AND c.index_id = i.index_id WHERE "
          "i.is_primary_key = 1 AND i.object_id = OBJECT_ID(",
          text_of(table_), ")"));
  std::vector<std::string> names;
  for (const Value& row : read_sample(transfer_, columns, 32).rows)
    names.push_back(row["name"].string());
  if (!names.empty()) return names;
  throw Error("ChangeCaptureOff",
              cat("The table ", table_, " has no primary key to apply its changes by."));
}

std::string Capture::whole(std::string_view condition) const {
  return cat("SELECT *, 2 AS __$operation FROM ", table_, " WHERE ", condition);
}

std::string Capture::changes(const std::string& last, const std::string& newest,
                             const std::string& overlap, bool are_net) const {
  std::string first = lsn(cat("sys.fn_cdc_increment_lsn(", last, ")"));
  const std::string oldest = lsn(cat("sys.fn_cdc_get_min_lsn(", text_of(instance_), ")"));
  if (newest < last || oldest > first) {
    transfer_.reporter.lose(
        Loss::ChangesExpired,
        {cat("The changes to ", table_, " since the last run are no longer all known."),
         restart_hint_});
  }
  first = std::max(first, oldest);
  if (first > newest) return whole("1 = 0");

  const std::string function =
      enclose(cat("fn_cdc_get_", are_net ? "net" : "all", "_changes_", instance_), '[', ']');
  return cat("SELECT *, IIF(__$operation = 2 AND __$start_lsn <= ", overlap,
             ", 5, __$operation) AS __$change FROM cdc.", function, "(", first, ", ", newest,
             ", N'all') ORDER BY __$start_lsn", are_net ? "" : ", __$seqval");
}

std::vector<std::string> Capture::first_row(const std::string& query) const {
  FirstRow first;
  const Endpoint asked = with_query(endpoint_, query);
  open_table_source(transfer_, asked, false)->read({}, first);
  return first.values;
}

std::string Capture::lsn(const std::string& value) const {
  return first_row(
      cat("SELECT CONVERT(varchar(22), CAST(ISNULL(", value, ", 0x00) AS binary(10)), 1)"))[0];
}

}  // namespace weir::copy
