#pragma once

#include "connectors/formats/delimited.hpp"

namespace weir::connectors {

// Text with no column delimiter, such as a file of fixed widths. Each line is one value, with its
// quotes and commas. With `is_one_value`, the whole file is.
FormatPointer lines_format(Dialect dialect, bool is_one_value);

}  // namespace weir::connectors
