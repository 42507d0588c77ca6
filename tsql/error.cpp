#include "tsql/error.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace weir::tsql {

int severity_of(int number) {
  const auto is_among = [&](std::initializer_list<int> numbers) {
    return std::ranges::contains(numbers, number);
  };
  if (is_among({3701, 4060})) return 11;
  if (number == 1205) return 13;
  if (is_among({2601, 2627, 18456})) return 14;
  return is_among({102, 105, 137, 156, 174, 195}) ? 15 : 16;
}

void raise(int number, std::string message, std::string hint) {
  throw SqlError(number, std::move(message), std::move(hint));
}

void raise_too_complex() { raise(8623, "The query processor ran out of internal resources."); }

Refused::Refused(std::string_view name, std::string hint_text)
    : Error("Unsupported", cat("The embedded T-SQL database does not support ", name, "."),
            std::move(hint_text)),
      feature(name) {}

void refuse(std::string_view feature, std::string hint) { throw Refused(feature, std::move(hint)); }

void locate(Error& error, std::string_view source, std::size_t offset) {
  if (!error.excerpt.empty()) return;
  error.where.line =
      static_cast<std::uint32_t>(std::ranges::count(source.substr(0, offset), '\n') + 1);
  error.excerpt = caret_excerpt(source, offset);
}

}  // namespace weir::tsql
