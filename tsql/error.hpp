#pragma once

#include <string>
#include <string_view>

#include "core/error.hpp"

namespace weir::tsql {

// SQL Server's severity for the error of this number.
int severity_of(int number);

// An error as SQL Server words and numbers it. Its `code` is that number.
struct SqlError : Error {
  SqlError(int error_number, std::string text, std::string hint_text = {})
      : Error(std::to_string(error_number), std::move(text), std::move(hint_text)),
        number(error_number) {}

  int number;
  int severity = severity_of(number);
  int state = 1;
  bool thrown = false;     // By THROW, which ends the batch whatever the number.
  std::string procedure;   // Where it arose, if in one.
  std::uint32_t line = 0;  // In that procedure, or else in the batch.
};

[[noreturn]] void raise(int number, std::string message, std::string hint = {});
// For a statement that would grow past all bounds as it is compiled.
[[noreturn]] void raise_too_complex();

// For valid T-SQL that weir does not run. This is no SqlError, so no CATCH block can swallow it.
struct Refused : Error {
  explicit Refused(std::string_view name, std::string hint_text = {});
  std::string feature;
};
[[noreturn]] void refuse(std::string_view feature, std::string hint = {});

// Points an error that has no place yet at `offset` in `source`.
void locate(Error& error, std::string_view source, std::size_t offset);

}  // namespace weir::tsql
