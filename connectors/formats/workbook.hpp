#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "connectors/stores/store.hpp"

// The cells of one Excel sheet, as text.
namespace weir::connectors {

// Rows and columns count from 0. False when no more are wanted.
using SheetRow = std::vector<std::optional<std::string>>;
using TakeSheetRow = std::function<bool(std::size_t number, SheetRow& cells)>;
// Stands in a row for a formula whose result was not saved. XML cannot hold its first character.
constexpr std::string_view unsaved_formula = "\uFFFF=";
// Given the names of the sheets, says which to read.
using ChooseSheet = std::function<std::size_t(const std::vector<std::string>&)>;
// Hands over the sheet's rows in order, perhaps without the empty ones. It can be called again.
using Sheet = std::function<void(const TakeSheetRow&)>;

Sheet open_xlsx(File file, const ChooseSheet& choose);
Sheet open_xls(File file, const ChooseSheet& choose);

// "B7" as column 1 and row 6. Either part may be missing.
struct CellAddress {
  std::optional<std::size_t> column;
  std::optional<std::size_t> row;
};
std::optional<CellAddress> parse_cell_address(std::string_view text);

// To the 15 digits that Excel itself keeps.
std::string excel_number(double number);
// A number that is shown as a date or a time, whole, whatever part of it the format shows.
std::string excel_moment(double days, bool from_1904);

}  // namespace weir::connectors
