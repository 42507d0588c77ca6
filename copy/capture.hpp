#pragma once

#include "copy/transfer.hpp"

namespace weir::copy {

// SQL Server's change data capture on one table. Its positions, or LSNs, are kept as 0x and their
// digits. The last column of each query says what happened to the row.
class Capture {
public:
  // `restart_hint` says how to read the table whole again.
  Capture(Transfer& transfer, const Endpoint& endpoint, std::string restart_hint);

  // Throws unless it is one.
  static std::string stored_lsn(const Value& stored);

  [[nodiscard]] std::string newest() const;
  // Throws if it has none.
  [[nodiscard]] std::vector<std::string> primary_key() const;
  // The rows as they are, each as an insert. `condition` may leave them all out.
  [[nodiscard]] std::string whole(std::string_view condition) const;
  // An insert up to `overlap` may be in the first load already, so it is given as an upsert.
  [[nodiscard]] std::string changes(const std::string& last, const std::string& newest,
                                    const std::string& overlap, bool are_net) const;

private:
  [[nodiscard]] std::vector<std::string> first_row(const std::string& query) const;
  [[nodiscard]] std::string lsn(const std::string& value) const;

  Transfer& transfer_;
  const Endpoint& endpoint_;
  std::string restart_hint_;
  std::string table_;
  std::string instance_;
};

}  // namespace weir::copy
