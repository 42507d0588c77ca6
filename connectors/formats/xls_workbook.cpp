#include <cstdint>
#include <map>
#include <memory>

#include "connectors/formats/bridge.hpp"
#include "connectors/formats/workbook.hpp"

namespace weir::connectors {
namespace {

struct Contents {
  void add(const WeirXlsCell& cell) {
    using enum WeirXlsCell::Kind;
    std::string text(cell.text, cell.length);
    if (cell.kind == SheetName) return sheet_names.push_back(std::move(text));
    if (cell.kind == Text && text.empty()) return;

    if (cell.kind == Number) text = excel_number(cell.number);
    if (cell.kind == Boolean) text = cell.number == 0 ? "False" : "True";
    if (cell.kind >= Moment) text = excel_moment(cell.number, cell.kind == MomentFrom1904);
    SheetRow& row = rows[cell.row];
    row.resize(cell.column);
    row.emplace_back(std::move(text));
  }

  std::vector<std::string> sheet_names;
  std::map<std::size_t, SheetRow> rows;
};

Contents read_sheet(const File& file, std::size_t sheet) {
  Contents contents;
  const auto take = [](void* taker, const WeirXlsCell* cell) noexcept {
    static_cast<Contents*>(taker)->add(*cell);
  };
  check_bridge(weir_xls_read(file.alias().c_str(), sheet, take, &contents), "ExcelInvalidFile",
               "It is not a valid xls or xlsx workbook, or it has a password");
  return contents;
}

}  // namespace

Sheet open_xls(File file, const ChooseSheet& choose) {
  const std::size_t sheet = choose(read_sheet(file, SIZE_MAX).sheet_names);
  return
      [contents = std::make_shared<Contents>(read_sheet(file, sheet))](const TakeSheetRow& take) {
        for (auto [number, cells] : contents->rows) {
          if (!take(number, cells)) return;
        }
      };
}

}  // namespace weir::connectors
