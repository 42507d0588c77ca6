#include "connectors/formats/excel_format.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/text.hpp"
#include "core/time_format.hpp"

namespace weir::connectors {
namespace {

constexpr std::size_t unbounded = std::string::npos;

Flaw formula_flaw(std::size_t column, std::uint32_t line) {
  std::string letters;
  for (std::size_t rest = column + 1; rest > 0; rest = (rest - 1) / 26)
    letters.insert(0, 1, static_cast<char>('A' + ((rest - 1) % 26)));
  return {Loss::FormulaUnsaved,
          {.message = cat("The cell ", letters, line,
                          " has a formula whose result was not saved, and weir computes none."),
           .hint = "open the workbook in a spreadsheet and save it, or have values written in "
                   "place of formulas",
           .line = line}};
}

class ExcelFormat final : public Format {
public:
  explicit ExcelFormat(ExcelOptions options) : options_(std::move(options)) {}

  [[nodiscard]] std::string signature() const override { return {}; }
  [[nodiscard]] bool has_header() const override { return options_.has_header; }
  [[nodiscard]] bool names_columns() const override { return options_.has_header; }

  void read_rows(Input& input, RowSink& sink, const Reporter& /*reporter*/) const override {
    File file = input.as_file();
    std::string start(2, '\0');
    file.read(start.data(), start.size());
    file.rewind();
    const Sheet sheet = (start == "PK" ? open_xlsx : open_xls)(
        std::move(file), [&](const auto& names) { return choose(names); });

    // The first pass finds the columns, since a later row may reach further than the first.
    std::size_t left = options_.first ? options_.first->column.value_or(0) : unbounded;
    std::size_t right = 0;
    each_row(sheet, [&](std::size_t /*number*/, SheetRow& cells) {
      left = std::min(
          left,
          static_cast<std::size_t>(
              std::ranges::find_if(cells, &std::optional<std::string>::has_value) - cells.begin()));
      right = std::max(right, cells.size());
      return true;
    });
    if (options_.last && options_.last->column && right > 0) right = *options_.last->column + 1;

    std::optional<Batcher> batcher;
    each_row(sheet, [&](std::size_t number, SheetRow& cells) {
      cells.resize(right);
      cells.erase(cells.begin(), cells.begin() + static_cast<std::ptrdiff_t>(left));
      const auto line = static_cast<std::uint32_t>(number + 1);
      if (!batcher) {
        // A name that was not saved is missing like any other.
        for (auto& cell : cells)
          if (options_.has_header && cell == unsaved_formula) cell.reset();
        batcher.emplace(columns_from(cells, line), sink);
        if (options_.has_header) return true;
      }
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const auto& cell = cells[i];
        const bool unsaved = cell == unsaved_formula;
        if (unsaved) batcher->note(formula_flaw(left + i, line));
        const bool is_null = unsaved || !cell || *cell == options_.null_text;
        batcher->add(is_null ? Cell() : Cell(std::string_view(*cell)));
      }
      return batcher->end_row(line);
    });
    batcher ? void(batcher->flush()) : sink.begin({});
  }

private:
  [[nodiscard]] std::size_t choose(const std::vector<std::string>& names) const {
    const std::string& wanted = options_.sheet_name;
    if (wanted.empty() && options_.sheet_index < names.size()) return options_.sheet_index;
    if (wanted.empty()) {
      // Pipelines count a workbook's sheets by what follows the second bracket, as ADF words it.
      Error fault("ExcelInvalidSheetIndex",
                  cat("Sheet index (", options_.sheet_index, ") is out of range (0..",
                      std::ssize(names) - 1, ")"));
      fault.names_data_file = true;  // Its name may hold a bracket.
      throw Error(fault);
    }

    const auto found =
        std::ranges::find_if(names, [&](const std::string& name) { return iequals(name, wanted); });
    if (found == names.end())
      throw Error("ExcelInvalidSheet", cat("The workbook has no sheet '", wanted, "'."),
                  suggest(wanted, names));
    return static_cast<std::size_t>(found - names.begin());
  }

  // Only the rows that have something in the range, with nothing outside it.
  void each_row(const Sheet& sheet, const TakeSheetRow& take) const {
    const CellAddress first = options_.first.value_or(CellAddress());
    const CellAddress last = options_.last.value_or(CellAddress());
    sheet([&](std::size_t number, SheetRow& cells) {
      if (number > last.row.value_or(unbounded)) return false;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (i < first.column.value_or(0) || i > last.column.value_or(unbounded)) cells[i].reset();
      }
      while (!cells.empty() && !cells.back()) cells.pop_back();
      return cells.empty() || number < first.row.value_or(0) || take(number, cells);
    });
  }

  [[nodiscard]] Schema columns_from(const SheetRow& cells, std::uint32_t line) const {
    try {
      Schema schema = text_columns(cells, options_.has_header);
      for (Column& column : schema) column.has_own_numbers = true;
      return schema;
    } catch (Error& error) {
      error.where.line = line;
      error.hint =
          "if a title stands above the header, or notes beside the table, set the dataset's range";
      throw;
    }
  }

  ExcelOptions options_;
};

}  // namespace

std::optional<CellAddress> parse_cell_address(std::string_view text) {
  CellAddress address;
  std::size_t column = 0;
  std::size_t at = 0;
  for (text = trim(text); at < text.size() && at < 3 && is_letter(text[at]); ++at) {
    column = (column * 26) + static_cast<std::size_t>(lower(text[at]) - 'a') + 1;
    address.column = column - 1;
  }
  if (at == text.size()) return at > 0 ? std::optional(address) : std::nullopt;
  const auto row = parse_integer(text.substr(at));
  if (!row || *row < 1) return std::nullopt;
  address.row = static_cast<std::size_t>(*row - 1);
  return address;
}

std::string excel_number(double number) {
  std::array<char, 32> buffer{};
  char* end =
      std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific, 14).ptr;
  return format_double(parse_double({buffer.data(), end}).value_or(number));
}

std::string excel_moment(double days, bool from_1904) {
  const bool is_date = days >= 0 && days < (from_1904 ? 2'957'004 : 2'958'466);
  if (!is_date) return excel_number(days);

  // Excel counts a 29 February 1900 that never was.
  const Ticks day_zero =
      to_ticks(from_1904 ? Date{1904, 1, 1} : Date{1899, 12, days < 61 ? 31 : 30}).value();
  const Ticks moment = std::min<Ticks>(
      day_zero + (std::llround(days * 86'400'000) * ticks_per_millisecond), max_ticks);
  return format_timestamp({moment}, days < 1 ? "HH:mm:ss.FFF" : "yyyy-MM-dd HH:mm:ss.FFF");
}

FormatPointer excel_format(ExcelOptions options) {
  return std::make_shared<ExcelFormat>(std::move(options));
}

}  // namespace weir::connectors
