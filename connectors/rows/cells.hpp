#pragma once

#include <string>

#include "connectors/rows/schema.hpp"
#include "core/value.hpp"

// Single values: as text and as JSON.
namespace weir::connectors {

// As ADF writes it to a text file: 12.50, True, 2024-03-05 07:08:09.1200000.
std::string cell_text(const Cell& cell, Kind kind);
// As a Lookup gives it: 12.5, true, "2024-03-05T07:08:09.12Z".
Value cell_json(const Cell& cell, Kind kind);

// The double that has a Single's own shortest digits: 0.1, not 0.10000000149.
double shortest(double number, Kind kind);

// Whether a Single or a Double is the number that `digits` spell: it prints as them again.
bool holds_digits(double number, Kind kind, std::string_view digits);

}  // namespace weir::connectors
