#pragma once

#include <string>

#include "connectors/rows/batch.hpp"
#include "core/culture.hpp"

namespace weir::connectors {

// How text spells values, and what may be lost on the way.
struct Conventions {
  bool forbids_truncation = false;  // Then ADF fails too, so no loss can be allowed.
  bool boolean_as_number = false;
  std::string format;  // A .NET pattern for dates and times.
  Culture culture;
  bool keeps_scale =
      false;  // A decimal has the digits that it came with, whatever its column says.
};

// The mend for a value that its type would change.
std::string truncation_hint();

// Whether values of the one kind can ever become the other.
bool converts(Kind from, Kind to);
// Whether the two hold their values in the same way, so that nothing needs converting.
bool same_type(const Column& a, const Column& b);

// Converts values of one column to another's type. Throws TypeConversionFailure for a value that
// has no counterpart, and has the reporter judge one that would change.
class Converter {
public:
  // Throws unless the kinds convert.
  Converter(Column from, Column to, Conventions conventions = {}, Reporter reporter = {});

  // A view that it gives lasts until the next call.
  Cell operator()(const Cell& cell);
  // The same, and quicker, for text in the commonest spellings. It adds the rows from `first` on,
  // and gives the first that is NULL or needs more care.
  std::int64_t add_plain(const Batch::Values& column, std::int64_t first, std::int64_t rows,
                         ColumnBuilder& into) const;
  [[nodiscard]] Kind target() const { return to_.kind; }
  [[nodiscard]] const Conventions& conventions() const { return conventions_; }
  void read_as(const Culture& culture) { conventions_.culture = culture; }

private:
  Cell from_text(std::string_view text);
  Cell time_from_text(std::string_view text);
  bool is_own_number(std::string_view text);
  Cell number_from_text(std::string_view text);
  std::string without_groups(std::string_view text);
  Cell to_text(const Cell& cell);
  Cell to_number(const Cell& cell, Kind kind);
  Cell exact_number(const Decimal& number);
  Cell approximate(double number, std::string_view digits);
  void lose(Loss loss);
  [[noreturn]] void fail(std::string hint = {}) const;

  Column from_;
  Column to_;
  Conventions conventions_;
  Reporter reporter_;
  LossSet reported_;
  Cell current_;
  std::string scratch_;
};

}  // namespace weir::connectors
