#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "core/sqlite.hpp"
#include "tsql/kernels.hpp"

namespace weir::tsql {

// One side of a hash join, which SQLite lacks. It is read once, when a row first needs it, and is
// then the table weir_lookup(id). A condition `probe = hashes` gives the rows that have any of
// those hashes. The join's own condition is still tested, so a row too many does no harm.
struct Lookup {
  static constexpr std::size_t most_columns = 1024;
  static constexpr std::size_t most_bases = 64;

  // SQL for what follows FROM, and the alias in it. Empty for a table, of which only rowids are
  // kept, as the column c0.
  std::string rows;
  std::string alias;
  std::size_t columns = 0;  // c0, c1, …
  std::size_t bases = 0;    // r0, r1, …

  // SQL for a row's hashes, of eight bytes each, and for what follows FROM to find them.
  std::string hashes;
  std::string hashed_rows;
};

class Lookups {
public:
  Lookups(sqlite::Connection& connection, Kernels& kernels);
  Lookups(const Lookups&) = delete;
  Lookups& operator=(const Lookups&) = delete;
  ~Lookups();

  std::int64_t add(Lookup lookup);
  void remove(std::int64_t id);

private:
  class Contents;
  struct Module;

  sqlite::Connection& connection_;
  Kernels& kernels_;
  std::map<std::int64_t, std::unique_ptr<Contents>> lookups_;
  std::int64_t last_id_ = 0;
};

}  // namespace weir::tsql
