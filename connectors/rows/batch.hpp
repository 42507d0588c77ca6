#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "connectors/rows/schema.hpp"
#include "core/error.hpp"

namespace arrow {
class Array;

}  // namespace arrow

namespace weir::connectors {

// A value that could not be read whole. That is a loss only if its column goes somewhere, so the
// reader leaves it to whoever takes the rows.
struct Flaw {
  Loss loss;
  Cause cause;
  std::size_t column = 0;
};

// Some rows, as Arrow arrays. Times are int64 ticks there, since no Arrow timestamp has both
// 100 ns and the years 1 to 9999.
struct Batch {
  struct Values {
    Kind kind;
    int scale;
    std::shared_ptr<arrow::Array> array;

    // A view into it lasts as long as the array does.
    Cell operator[](std::int64_t row) const;

    // Of a column whose cells are views: all their bytes, and where each starts and the last ends.
    struct Texts {
      const char* bytes;
      const std::int32_t* offsets;
    };
    [[nodiscard]] Texts texts() const;
  };

  std::vector<Values> columns;
  std::int64_t rows = 0;
  // Where the rows came from, if that was a file: for messages.
  std::string file;
  std::vector<std::uint32_t> lines;
  std::vector<Flaw> flaws;  // The first of each column that has any.

  // Each throws, unless the loss is allowed.
  void report(const Flaw& flaw, const Reporter& reporter) const;
  void report_flaws(const Reporter& reporter) const;
  [[nodiscard]] std::int64_t bytes() const;
  // The fault, saying which file and line the row is from.
  [[nodiscard]] Error placed(Error fault, std::int64_t row) const;
  // The row's values, for a log.
  [[nodiscard]] std::string row_text(std::int64_t row) const;
  [[nodiscard]] Batch slice(std::int64_t first, std::int64_t count) const;
};

// Puts the file, and the fault's own line, at the start of its message, unless they are there.
Error in_file(Error fault, const std::string& file);
// The same for a column of that file, from 1. It comes before in_file.
Error in_column(Error fault, std::size_t number);

// Takes a stream of rows.
class RowSink {
public:
  virtual ~RowSink() = default;

  // Comes before any batch, and again for each further file or result set.
  virtual void begin(const Schema& schema) = 0;
  // False when no more rows are wanted.
  virtual bool write(const Batch& batch) = 0;
  // For a row that cannot be read. If this returns, the reader goes on without it.
  virtual void reject(const Error& fault, std::string_view /*row*/) { throw Error(fault); }
  // A source need not read past this many rows.
  [[nodiscard]] virtual std::int64_t row_limit() const {
    return std::numeric_limits<std::int64_t>::max();
  }
};

// A sink whose rows take effect together on commit, or not at all. `begin` comes once.
class RowWriter : public RowSink {
public:
  // The columns that it has already, if it is a table with fixed types; otherwise none.
  [[nodiscard]] virtual Schema existing_columns() { return {}; }
  virtual void commit() = 0;
};

// Rows of text as they lie in a buffer.
struct TextRows {
  struct Field {
    static constexpr std::int32_t null = -1;

    std::uint32_t start = 0;
    std::int32_t size = 0;
  };
  // So many bytes can be read past the end of any field.
  static constexpr std::size_t slack = 64;

  const char* text = nullptr;
  const Field* fields = nullptr;  // Row by row.
  std::int64_t count = 0;
};

class ColumnBuilder {
public:
  explicit ColumnBuilder(const Column& column);

  // The cell must be null, or of the column's kind and scale.
  void add(const Cell& cell);
  // The same, and quicker, for a column whose cells are views.
  void add_bytes(std::string_view bytes);
  // Values as the column holds them: whole numbers and times, or the units of decimals.
  void add_numbers(std::span<const std::int64_t> numbers);
  // One of `width` columns. Gives how many bytes it has.
  std::size_t add_texts(const TextRows& rows, std::size_t column, std::size_t width);
  Batch::Values finish();

private:
  void mark_present(bool is_present);
  void extend_bitmap(bool is_present);
  void append(const void* bytes, std::size_t size);
  template <class T>
  void add_fixed(const T& value);

  Kind kind_;
  int precision_;
  int scale_;
  std::int64_t rows_ = 0;
  std::int64_t nulls_ = 0;
  // Arrow's buffers. Its own builders check and grow each of them apart for every value.
  std::vector<std::uint8_t> is_present_;
  std::vector<std::int32_t> offsets_{0};
  std::string bytes_;  // Its size is the room that there is.
  std::size_t used_ = 0;
};

// Turns rows into batches of a bounded size, and hands each to a sink.
class Batcher {
public:
  Batcher(const Schema& schema, RowSink& sink);

  // Cells come in the order of their columns.
  void add(const Cell& cell);
  void add_bytes(std::string_view bytes);
  // Of the cell that comes next.
  void note(Flaw flaw);
  // Each gives false once the sink wants no more.
  bool end_row(std::uint32_t line = 0);
  // Whole rows, each on the line after the last. There must be no more than there is room for.
  bool add_rows(const TextRows& rows, std::uint32_t first_line);
  bool flush();
  [[nodiscard]] std::int64_t room() const { return most_rows_ - rows_; }

private:
  RowSink& sink_;
  std::vector<ColumnBuilder> columns_;
  std::vector<std::uint32_t> lines_;
  std::vector<Flaw> flaws_;
  std::size_t next_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t most_rows_;
  std::size_t bytes_ = 0;
  bool wanted_ = true;
};

}  // namespace weir::connectors
