#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/sqlite.hpp"
#include "tsql/values/type.hpp"

namespace weir::tsql {

using Arguments = std::span<const Datum>;
using Compute = std::function<Datum(Arguments)>;

// One operation, for arguments of known types. Whatever SQLite would do differently from SQL
// Server, generated SQL has a kernel do, by calling one of these with the kernel's id first:
//   weir(id, …)           a function of its arguments
//   weir_volatile(id, …)  one that must be called again for every row
//   weir_total(id, x)     an aggregate; `compute` gets the exact sum and the count
//   weir_spread(id, x)    an aggregate; `compute` gets the sum of squared deviations and the count
//   weir_among(id, x)     an aggregate; `compute` gets all the values that are not NULL, in order
//   weir_single(x)        the value of a subquery that may have only one row
struct Kernel {
  std::vector<Type> arguments;
  Type result;
  Compute compute;
  bool takes_null = false;  // If not, a NULL argument gives NULL.
};

class Kernels {
public:
  explicit Kernels(sqlite::Connection& connection);
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;

  std::int64_t add(Kernel kernel);
  void remove(std::int64_t id) { kernels_.erase(id); }

  // While this is set, a kernel that fails gives NULL, and sets it to true.
  bool* failure = nullptr;
  // Whether an overflow or a division by zero gives NULL.
  bool forgives_arithmetic = false;

private:
  struct Calls;

  sqlite::Connection& connection_;
  std::unordered_map<std::int64_t, Kernel> kernels_;
  std::int64_t last_id_ = 0;
};

}  // namespace weir::tsql
