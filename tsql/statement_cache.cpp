#include "tsql/statement_cache.hpp"

#include <sqlite3.h>

namespace weir::tsql {

StatementCache::Loan::~Loan() {
  constexpr std::size_t most_kept = 256;
  if (entry_.empty()) return;
  entry_.mapped().reset();
  sqlite3_clear_bindings(entry_.mapped().handle());

  if (cache_->idle_.size() >= most_kept) cache_->idle_.clear();
  cache_->idle_.insert(std::move(entry_));
}

StatementCache::Loan StatementCache::lend(const std::string& sql) {
  return {*this, idle_.extract(idle_.try_emplace(sql, connection_, sql).first)};
}

std::int64_t StatementCache::integer(const std::string& sql) {
  const Loan query = lend(sql);
  return query->step() ? query->integer(0) : 0;
}

}  // namespace weir::tsql
