#include <algorithm>
#include <array>
#include <charconv>

#include "connectors/formats/format.hpp"
#include "connectors/formats/workbook.hpp"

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
  explicit ExcelFormat(const Properties& dataset)
      : Format("Excel"),
        dataset_(dataset),
        has_header_(dataset.flag("firstRowAsHeader")),
        null_text_(dataset.text("nullValue")) {
    if (!dataset.has("range")) return;
    for (const std::string& corner : split(dataset.text("range"), ":")) {
      const auto address = parse_cell_address(corner);
      if (!address || last_) dataset.reject("range", "a cell such as B2, or a range such as B2:D9");
      (first_ ? last_ : first_) = address;
    }
  }

  [[nodiscard]] std::string extension() const override { return ".xlsx"; }
  [[nodiscard]] std::string signature() const override { return {}; }
  [[nodiscard]] bool has_header() const override { return has_header_; }

  void read_rows(Input& input, RowSink& sink) const override {
    File file = input.as_file();
    std::string start(2, '\0');
    file.read(start.data(), start.size());
    file.rewind();
    const Sheet sheet = (start == "PK" ? open_xlsx : open_xls)(
        std::move(file), [&](const auto& names) { return choose(names); });

    // The first pass finds the columns, since a later row may reach further than the first.
    std::size_t left = first_ ? first_->column.value_or(0) : unbounded;
    std::size_t right = 0;
    each_row(sheet, [&](std::size_t /*number*/, SheetRow& cells) {
      left = std::min(
          left,
          static_cast<std::size_t>(
              std::ranges::find_if(cells, &std::optional<std::string>::has_value) - cells.begin()));
      right = std::max(right, cells.size());
      return true;
    });
    if (last_ && last_->column && right > 0) right = *last_->column + 1;

    std::optional<Batcher> batcher;
    each_row(sheet, [&](std::size_t number, SheetRow& cells) {
      cells.resize(right);
      cells.erase(cells.begin(), cells.begin() + static_cast<std::ptrdiff_t>(left));
      const auto line = static_cast<std::uint32_t>(number + 1);
      if (!batcher) {
        // A name that was not saved is missing like any other.
        for (auto& cell : cells)
          if (has_header_ && cell == unsaved_formula) cell.reset();
        batcher.emplace(columns_from(cells, line), sink);
        if (has_header_) return true;
      }
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const auto& cell = cells[i];
        const bool unsaved = cell == unsaved_formula;
        if (unsaved) batcher->note(formula_flaw(left + i, line));
        const bool is_null = unsaved || !cell || *cell == null_text_;
        batcher->add(is_null ? Cell() : Cell(std::string_view(*cell)));
      }
      return batcher->end_row(line);
    });
    batcher ? void(batcher->flush()) : sink.begin({});
  }

private:
  [[nodiscard]] std::size_t choose(const std::vector<std::string>& names) const {
    if (!dataset_.has("sheetName"))
      return static_cast<std::size_t>(dataset_.integer("sheetIndex", 0, 0, std::ssize(names) - 1));
    const std::string wanted = dataset_.text("sheetName");
    const auto found =
        std::ranges::find_if(names, [&](const std::string& name) { return iequals(name, wanted); });
    if (found == names.end())
      throw Error("ExcelInvalidSheet", cat("The workbook has no sheet '", wanted, "'."),
                  suggest(wanted, names));
    return static_cast<std::size_t>(found - names.begin());
  }

  // Only the rows that have something in the range, with nothing outside it.
  void each_row(const Sheet& sheet, const TakeSheetRow& take) const {
    const CellAddress first = first_.value_or(CellAddress());
    const CellAddress last = last_.value_or(CellAddress());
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
      Schema schema = text_columns(cells, has_header_);
      for (Column& column : schema) column.has_own_numbers = true;
      return schema;
    } catch (Error& error) {
      error.where.line = line;
      error.hint =
          "if a title stands above the header, or notes beside the table, set the dataset's range";
      throw;
    }
  }

  Properties dataset_;
  bool has_header_;
  std::string null_text_;
  std::optional<CellAddress> first_;
  std::optional<CellAddress> last_;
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

std::unique_ptr<Format> make_excel_format(const Properties& dataset, const Properties& /*settings*/,
                                          const Reporter& /*reporter*/) {
  return std::make_unique<ExcelFormat>(dataset);
}

}  // namespace weir::connectors
