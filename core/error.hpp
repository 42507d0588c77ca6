#pragma once

#include <cstdint>
#include <exception>
#include <expected>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weir {

struct Location {
  std::string file;
  std::uint32_t line = 0;  // From 1; 0 when unknown.

  [[nodiscard]] std::string text() const;
};

// Every failure that a user can cause: where, why, and what to do. Thrown where it is found, and
// held in a Result where it has to be kept.
struct Error : std::exception {
  Error(std::string code_text, std::string message_text, std::string hint_text = {},
        Location location = {})
      : code(std::move(code_text)),
        message(std::move(message_text)),
        hint(std::move(hint_text)),
        where(std::move(location)) {}

  [[nodiscard]] const char* what() const noexcept override { return message.c_str(); }

  // A copy that points at `location`, unless it points somewhere already.
  [[nodiscard]] Error at(const Location& location) const;
  // A copy whose `sample`, a part of its message, is known to be the user's data.
  [[nodiscard]] Error quoting(std::string sample) const;
  // The same for a message that a database or a library worded, where any quotation may be data.
  [[nodiscard]] Error quoting_unknown() const;
  [[nodiscard]] std::string located_message() const;
  // Place, cause, excerpt and hint, on lines of their own.
  [[nodiscard]] std::string describe() const;

  std::string code;
  std::string message;
  std::string hint;  // Empty beats a wrong guess.
  Location where;
  std::string excerpt;               // Source text with a caret under the fault.
  std::vector<std::string> samples;  // What a secure activity must not show of the message.
};

// A value as a message shows it: in quotes, and not too long.
std::string sample_of(std::string_view value);

template <class T>
using Result = std::expected<T, Error>;

// The exception being handled, as an Error. Call only inside a catch block.
Error current_error();

// What work throws when it finds that its stop token has fired.
Error interrupted();

}  // namespace weir
