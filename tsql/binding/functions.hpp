#pragma once

#include <span>
#include <string_view>

#include "tsql/binding/binder.hpp"

namespace weir::tsql {

// A call of a built-in function, with its arguments bound.
struct FunctionCall {
  Binder& binder;
  const std::string& name;
  std::vector<Typed> arguments;

  [[nodiscard]] const Type& type(std::size_t index) const { return arguments[index].type; }
  [[nodiscard]] bool has(std::size_t index) const { return index < arguments.size(); }
  // Converts each argument that is there: t to text, i to bigint, f to float; _ leaves it.
  FunctionCall& takes(std::string_view kinds);
  // `variant` tells apart computations of one function that differ by more than their types.
  Typed gives(const Type& result, Compute compute, std::string_view variant = {}) const;
  [[noreturn]] void reject(std::size_t index) const;
};

// Makes an argument the bytes that SQL Server holds: UTF-16 for nvarchar, the code page for
// varchar.
void take_bytes(FunctionCall& call, std::size_t index);

struct Builtin {
  std::string_view names;  // Separated by spaces.
  std::size_t least;
  std::size_t most;
  Typed (*bind)(FunctionCall&);
};

std::span<const Builtin> text_builtins();
std::span<const Builtin> date_builtins();
std::span<const Builtin> number_builtins();
std::span<const Builtin> system_builtins();
std::span<const Builtin> catalog_builtins();
std::span<const Builtin> format_builtins();
std::span<const Builtin> json_builtins();
std::span<const Builtin> byte_builtins();
std::span<const Builtin> bit_builtins();
std::span<const Builtin> checksum_builtins();

// The operators << and >>.
Typed bind_shift(Binder& binder, bool to_left, const std::vector<Typed>& operands);

}  // namespace weir::tsql
