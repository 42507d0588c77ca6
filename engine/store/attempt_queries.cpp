#include "engine/store/attempt_queries.hpp"

#include "engine/store/columns.hpp"
#include "engine/store/conditions.hpp"

namespace weir::engine {

void AttemptQueries::scan(const std::string& path_prefix,
                          const std::function<void(const AttemptSummary&)>& visit) {
  sqlite::Statement query(store_, R"(
      SELECT ordinal, path, name, type, status, started, ended, attempt, iteration, stand_in,
             checkpoint ->> 'reusedFrom' NOT NULL, checkpoint ->> 'retryAt',
             ifnull(error ->> 'message', '')
      FROM activity_runs WHERE run_id = ?1 AND substr(path, 1, length(?2)) = ?2 ORDER BY ordinal)");

  for (query.with(run_id_, path_prefix); query.step();) {
    Columns row(query);
    visit({.ordinal = row.integer(),
           .path = row.text(),
           .name = row.text(),
           .type = row.text(),
           .status = parse_status(row.text()),
           .start = row.integer(),
           .end = row.optional_integer(),
           .attempt = row.integer(),
           .iteration = row.optional_integer(),
           .stand_in = row.flag(),
           .reused = row.flag(),
           .retry_at = row.optional_integer(),
           .message = row.text()});
  }
}

Value AttemptQueries::output_of(std::int64_t ordinal) {
  sqlite::Statement query(store_,
                          "SELECT output FROM activity_runs WHERE run_id = ? AND ordinal = ?");
  if (!query.with(run_id_, ordinal).step()) return {};
  return Columns(query).json();
}

Array AttemptQueries::ordinals_at(const std::string& path) {
  sqlite::Statement query(store_,
                          "SELECT ordinal FROM activity_runs WHERE run_id = ? AND path = ?");

  Array ordinals;
  for (query.with(run_id_, path); query.step();) ordinals.emplace_back(query.integer(0));
  return ordinals;
}

std::vector<FailedAttempt> AttemptQueries::root_failures(std::int64_t limit) {
  const std::string failures = cat("FROM activity_runs WHERE run_id = ?1 AND ", is_final_failure);
  sqlite::Statement query(store_, cat("SELECT path, name, error ->> 'message' ", failures,
                                      " AND id NOT IN (SELECT parent_id ", failures,
                                      " AND parent_id NOTNULL) ORDER BY ended, ordinal LIMIT ?2"));

  std::vector<FailedAttempt> found;
  for (query.with(run_id_, limit); query.step();)
    found.push_back({query.text(0), query.text(1), query.text(2)});
  return found;
}

}  // namespace weir::engine
