#pragma once

#include "connectors/formats/format.hpp"

namespace weir::connectors {

// INT96 counts Julian days.
constexpr std::int64_t julian_day_of_year_1 = 1'721'426;

void read_parquet(const File& file, RowSink& sink);

// `codec` is snappy, gzip or none.
std::unique_ptr<RowWriter> make_parquet_writer(Output& output, const std::string& codec,
                                               Reporter reporter);

}  // namespace weir::connectors
