#pragma once

#include <optional>
#include <string>

#include "core/time_parser.hpp"
#include "tsql/values/type.hpp"

namespace weir::tsql {

// Raises what SQL Server does if it has no such conversion, or wants it written out.
void check_conversion(const Type& from, const Type& to, bool is_explicit);

// As CAST and CONVERT do it: numbers and times round, text and bytes are cut to fit, and a value
// that has no counterpart raises.
// `order` is how a date in text is read if no style says.
Datum convert(const Datum& value, const Type& from, const Type& to, std::optional<int> style = {},
              DateOrder order = {});
// Between the text of a varchar and its bytes under a collation.
std::string encode_text(const std::string& text, const std::string& encoding);
std::string decode_text(const std::string& bytes, const std::string& encoding);

// Cuts or pads text for a char or a varchar whose length counts the bytes of UTF-8.
std::string fit_utf8(std::string text, const Type& to);
// As storing in a column does it: text or bytes that do not fit raise, unless only spaces are lost.
Datum convert_for_column(const Datum& value, const Type& from, const Type& to,
                         std::string_view table, std::string_view column, DateOrder order = {});
[[noreturn]] void raise_truncation(std::string_view table, std::string_view column,
                                   std::string_view kept);

// For messages and PRINT.
std::string display(const Datum& value, const Type& type);

// Each raises 8115 or 220 if the number is outside the type. `source` names where it came from.
Datum fit_integer(Int128 number, const Type& to, std::string_view source = "expression");
Datum fit_decimal(const std::optional<Decimal>& number, const Type& to,
                  std::string_view source = "expression");
Datum fit_float(double number, const Type& to);

}  // namespace weir::tsql
