#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "tsql/error.hpp"

// Numbers within bytes, least significant first, as SQL Server's formats have them.
namespace weir::tsql {

template <class Number>
void append_number(std::string& bytes, Number number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

class ByteReader {
public:
  // Reading past the end raises the error with this number.
  ByteReader(std::string_view bytes, int error_number)
      : rest_(bytes), error_number_(error_number) {}

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) raise(error_number_, "The bytes end too early.");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Number>
  Number number() {
    Number read{};
    std::memcpy(&read, take(sizeof read).data(), sizeof read);
    return read;
  }

  [[nodiscard]] std::string_view rest() const { return rest_; }

private:
  std::string_view rest_;
  int error_number_;
};

}  // namespace weir::tsql
