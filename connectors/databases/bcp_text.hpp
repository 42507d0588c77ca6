#pragma once

#include "connectors/stores/store.hpp"
#include "tsql/surroundings.hpp"

namespace weir::connectors {

// Reads UTF-8 text as bcp writes it, with `request.fields` to a row and no quotes. A field that is
// neither the first nor the last may hold line breaks.
void read_bcp_text(Input& text, const tsql::FileRequest& request, tsql::Results& rows);

}  // namespace weir::connectors
