#include "dataflow/run/audits.hpp"

#include <ranges>

#include "dataflow/plan/conversions.hpp"

namespace weir::dataflow {
namespace {

// One query counts all that is to be counted on the same rows.
Array count_all(Engine& engine, std::span<const Audit> audits) {
  Node counts{Node::Kind::Aggregate, {audits[0].rows}};
  std::vector<Expr> columns;
  for (const Audit& audit : audits) {
    // DuckDB gives each FILTER clause room for every column, which takes their square.
    const Expr count = operation("count", long_type, {when(audit.condition, number(1))});
    columns.push_back(counts.outputs.emplace_back(new_column(long_type), count).column);
  }
  return engine.rows(
      to_sql(engine.dialect(), std::make_shared<Node>(std::move(counts)), columns))[0];
}

// The first such value in its source, or else the least.
Cause describe(Engine& engine, const Audit& audit, std::int64_t count) {
  Cause cause{cat(counted(count, audit.noun), " ", audit.fate), audit.hint};
  if (audit.example) {
    Stream found{audit.rows};
    found.filter(audit.condition);
    std::vector<Expr> values = audit.position;
    values.push_back(convert(*audit.example, string_type));
    std::vector<Expr> order;
    for (const Expr& value : values) order.push_back(sort_key(found.add(value), false, false));
    const std::vector<Array> first =
        engine.rows(to_sql(engine.dialect(), found.node, values, order) + " LIMIT 1");

    if (!first.empty() && !first[0].back().is_null()) {
      const Array& row = first[0];
      cause.sample = ": " + abbreviate(row.back().string());
      cause.message += cat(" (for example", cause.sample);
      if (!audit.position.empty())
        cause.message += ", in " + audit.describe_position(row[0].integer(), row[1].integer());
      cause.message += ")";
    }
  }
  cause.message += ".";
  return cause;
}

void report(const Reporter& reporter, const std::string& step, std::optional<Loss> loss,
            Cause cause) {
  if (loss && !reporter.allows(*loss)) throw at_step(reporter.refusal(*loss, cause), "step", step);
  cause.message = cat("At '", step, "', ", cause.message);
  loss ? reporter.lose(*loss, cause) : reporter.warn(Notice::FlowRowsAffected, cause);
}

}  // namespace

void run_audits(Session& session, std::vector<Audit> audits,
                const std::vector<Suspicion>& suspicions, const Usage& usage) {
  const Reporter& reporter = session.transfer.reporter;
  for (const Suspicion& suspicion : suspicions) {
    if (!usage.matters(suspicion.column, suspicion.loss)) continue;
    if (const auto cause = suspicion.find())
      report(reporter, suspicion.step, suspicion.loss, *cause);
  }

  std::erase_if(audits, [&](const Audit& audit) {
    return audit.loss && audit.column && !usage.matters(*audit.column, *audit.loss);
  });
  const auto has_same_rows = [](const Audit& a, const Audit& b) { return a.rows == b.rows; };
  // DuckDB compares each count with each other one, and gives each much memory.
  const auto in_batches = std::views::transform(std::views::chunk(32)) | std::views::join;
  for (const auto group : audits | std::views::chunk_by(has_same_rows) | in_batches) {
    try {
      const Array counts = count_all(*session.engine, group);
      for (auto count = counts.begin(); const Audit& audit : group) {
        const std::int64_t rows = (count++)->integer();
        if (rows == 0) continue;
        const Cause cause = describe(*session.engine, audit, rows);
        if (audit.is_fatal)
          throw Error("DataFlowAssertFailed", cause.message, cause.hint).quoting(cause.sample);
        report(reporter, audit.step, audit.loss, cause);
      }
    } catch (const Error& error) {
      throw at_step(error, "step", group[0].step);
    }
  }
}

}  // namespace weir::dataflow
