#pragma once

#include "connectors/databases/database.hpp"

// What a user's SQL does, going by its words alone.
namespace weir::connectors {

// Whether any word of the text is one of the space-separated `words`.
bool mentions(std::string_view text, std::string_view words);
// Whether running the query again would surely change nothing.
bool only_reads(std::string_view query);
// Whether the script sets something that changes what later queries on its connection give.
bool sets_session_options(std::string_view script);
// Whether the query names a table that the script does, or either runs a procedure. In doubt, yes.
bool may_share_a_table(std::string_view script, std::string_view query);
// Whether the script is one TRUNCATE TABLE, or one DELETE of all rows, of this very table.
bool only_empties(std::string_view script, const TableName& table);

}  // namespace weir::connectors
