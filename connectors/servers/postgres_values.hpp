#pragma once

#include "connectors/servers/text_cells.hpp"

namespace weir::connectors {

// A column of a result, from its type's OID and modifier. A type that ADF lacks is text.
Column postgres_column(std::string name, unsigned type, int modifier);
// The type that a parameter is sent as; 0 leaves it to the server.
unsigned postgres_type_of(Kind kind);

// A value as the server reads it from text.
std::string postgres_text(const Cell& cell, Kind kind);
// The rows in COPY's text format.
std::string postgres_copy_text(const Batch& batch);

// Reads what COPY … TO STDOUT (FORMAT binary) sends, which is a message for each row.
class BinaryRows {
public:
  static bool knows(unsigned type);

  BinaryRows(const Schema& schema, std::vector<unsigned> types, RowSink& sink,
             const Reporter& reporter);

  // False once no more rows are wanted.
  bool add(std::string_view message);
  void flush() { rows_.flush(); }

private:
  Cell cell(std::size_t column, std::string_view bytes);
  Cell number(std::size_t column, std::string_view bytes);

  Schema schema_;
  std::vector<unsigned> types_;
  std::vector<TextCells> texts_;
  std::vector<std::string> scratch_;
  RowAssembler rows_;
  bool has_header_ = true;
};

}  // namespace weir::connectors
