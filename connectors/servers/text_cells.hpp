#pragma once

#include <optional>

#include "connectors/rows/batch.hpp"

namespace weir::connectors {

// Reads the values of one column from the text that a server or a driver gives for them.
class TextCells {
public:
  TextCells(Column column, Reporter reporter)
      : column_(std::move(column)), reporter_(std::move(reporter)) {}

  // Throws for a value that the column's kind does not have. A view lasts until the next call.
  Cell operator()(std::string_view text);
  [[noreturn]] void refuse(std::string_view text) const;

private:
  Decimal decimal(std::string_view text);

  Column column_;
  Reporter reporter_;
  std::string scratch_;
  bool has_warned_ = false;
};

// Takes rows cell by cell. One that has a value which cannot be read is handed to the sink's
// reject.
class RowAssembler {
public:
  RowAssembler(const Schema& schema, RowSink& sink)
      : schema_(schema), sink_(sink), batcher_(schema, sink), cells_(schema.size()) {}

  // `cell_at` gives the cell of a column. False once no more rows are wanted.
  template <class CellAt>
  bool add(CellAt cell_at) {
    std::optional<Error> fault;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      try {
        cells_[i] = cell_at(i);
      } catch (const Error& error) {
        if (error.code != "TypeConversionFailure" && error.code != data_loss) throw;
        cells_[i] = {};
        fault = error;
      }
    }
    if (fault) return reject(*fault);
    for (const Cell& cell : cells_) batcher_.add(cell);
    return batcher_.end_row();
  }
  void flush() { batcher_.flush(); }

private:
  bool reject(const Error& fault);

  Schema schema_;
  RowSink& sink_;
  Batcher batcher_;
  std::vector<Cell> cells_;
};

}  // namespace weir::connectors
