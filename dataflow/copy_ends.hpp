#pragma once

#include "copy/table_engine.hpp"

namespace weir::dataflow {

// Lends a Copy the way in which flows read Delta tables, and write and merge tables.
copy::TableEngine table_engine();

}  // namespace weir::dataflow
