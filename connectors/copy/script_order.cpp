#include "connectors/copy/script_order.hpp"

#include "connectors/databases/sql_effects.hpp"
#include "connectors/servers/address.hpp"

namespace weir::connectors {
namespace {

// Going by names, so what a view reads is not seen.
bool may_read_work_of(const std::string& script, const Endpoint& from, const Endpoint& to) {
  if (from.settings.has("sqlReaderStoredProcedureName")) return true;
  for (const char* key : {"sqlReaderQuery", "query", "oracleReaderQuery"}) {
    const std::string query = from.settings.text(key);
    if (!query.empty()) return may_share_a_table(script, query);
  }
  if (only_empties(script, to.table())) return only_empties(script, from.table());
  return may_share_a_table(script, from.table().table);
}

}  // namespace

bool follows_script(const Connections& connections, const Endpoint& from, const Endpoint& to) {
  const std::string script = to.settings.text("preCopyScript");
  if (script.empty() || !from.is_table()) return false;
  const std::string source = connections.database_key(from.dataset.service);
  const std::string sink = connections.database_key(to.dataset.service);
  if (without_login(source) != without_login(sink)) return false;

  // On the sink's connection, the source has the sink's login, and what the script has set.
  const bool sets_options = sets_session_options(script);
  if (source == sink && !sets_options && !script.contains('#')) return true;
  if (!may_read_work_of(script, from, to)) return false;
  if (!sets_options) return true;
  throw unsupported(
      "a preCopyScript that both sets an option of the session and uses a table that the source "
      "reads",
      "run the script in a Script activity before the Copy, or take the option out");
}

}  // namespace weir::connectors
