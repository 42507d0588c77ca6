#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

#include "core/sqlite.hpp"

namespace weir::tsql {

// Keeps prepared statements for their next use. In a loop, preparing costs more than running.
class StatementCache {
  using Idle = std::unordered_map<std::string, sqlite::Statement>;

public:
  // A statement that no one else has until this ends.
  class Loan {
  public:
    Loan(StatementCache& cache, Idle::node_type entry) : cache_(&cache), entry_(std::move(entry)) {}
    Loan(Loan&&) noexcept = default;
    Loan& operator=(Loan&&) noexcept = default;
    ~Loan();

    sqlite::Statement& operator*() const { return entry_.mapped(); }
    sqlite::Statement* operator->() const { return &entry_.mapped(); }

  private:
    StatementCache* cache_;
    Idle::node_type entry_;
  };

  explicit StatementCache(sqlite::Connection& connection) : connection_(connection) {}

  Loan lend(const std::string& sql);
  void run(const std::string& sql) { lend(sql)->run(); }
  // As Connection::query_integer.
  std::int64_t integer(const std::string& sql);

private:
  sqlite::Connection& connection_;
  Idle idle_;
};

}  // namespace weir::tsql
