#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "core/error.hpp"
#include "core/text.hpp"

struct ArrowArrayStream;

// The Rust libraries. bridge/src says what each function does.
extern "C" {

struct WeirXlsCell {
  enum class Kind : std::uint8_t { SheetName, Text, Number, Boolean, Moment, MomentFrom1904 };

  Kind kind;
  std::size_t row;
  std::size_t column;
  double number;
  const char* text;
  std::size_t length;
};

char* weir_xls_read(const char* path, std::size_t sheet, void (*take)(void*, const WeirXlsCell*),
                    void* taker);
char* weir_avro_read(const char* path, ArrowArrayStream* stream);
char* weir_avro_write(const char* path, const char* codec, ArrowArrayStream* stream);
void weir_bridge_free(char* message);
}

namespace weir::connectors {

// Throws if one of those functions gave a message.
inline void check_bridge(char* message, const char* code, std::string_view problem) {
  const std::unique_ptr<char, decltype(&weir_bridge_free)> owned(message, weir_bridge_free);
  if (message) throw Error(code, cat(problem, ": ", message, "."));
}

}  // namespace weir::connectors
