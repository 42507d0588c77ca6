#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace weir::connectors::duckdb {

// A function of ours that SQL can call, from several threads at once. If any argument is NULL, so
// is the result. What it throws fails the query.
struct NativeFunction {
  using Arguments = std::span<const std::string_view>;

  const char* name;
  std::string_view takes;  // A letter for each argument: s for text, b for bytes.
  char gives;
  std::optional<std::string> (*compute)(Arguments);
};

// `connection` is one of DuckDB's C interface. The function must outlast it.
void define_function(void* connection, const NativeFunction& function);

}  // namespace weir::connectors::duckdb
