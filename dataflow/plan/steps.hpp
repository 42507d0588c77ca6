#pragma once

#include <array>
#include <span>

#include "dataflow/plan/compiler.hpp"

// The transformations. Each gives one stream, or one for each of its branches.
namespace weir::dataflow {

struct StepCall {
  Compiler& compiler;
  const Step& step;
  std::vector<Stream> inputs;
  Terminal settings;

  [[nodiscard]] Binder binder(const Stream& rows) const { return {compiler.surroundings, rows}; }
  // Its arguments that are calls of these functions.
  [[nodiscard]] std::vector<const Syntax*> clauses(std::string_view names) const;
  // The arguments of such a call; none if there is no such call.
  [[nodiscard]] std::span<const Syntax> clause(std::string_view name) const;
  // Its arguments other than options, partitioning, and calls of `others`.
  [[nodiscard]] std::vector<const Syntax*> terms(std::string_view others = {}) const;
  // The one column that its `output` declares.
  [[nodiscard]] const Syntax& declared() const;
  [[nodiscard]] Column column(std::string name, Expr value) const {
    return {std::move(name), std::move(value), step.name};
  }
  void audit(Binder& bound) const { compiler.audit(step, bound.losses, bound.stream); }
};
using Streams = std::vector<Stream>;

// columns.cpp
// Assignments and column patterns, as the columns that they make. Their values are not yet
// computed.
std::vector<Column> bind_assignments(const StepCall& call, Binder& binder,
                                     std::span<const Syntax* const> terms);
// Has the stream compute them.
void compute(Stream& stream, std::vector<Column>& columns);
// Each replaces the column of its name, or else goes at the end.
void set_columns(Stream& stream, std::vector<Column> columns);
Stream mapped(const StepCall& call, Stream stream, std::span<const Syntax> mappings,
              const std::vector<std::pair<Expr, Expr>>& unrolled = {});
// The asc and desc of a step.
std::vector<Expr> bind_sort_keys(const StepCall& call, Stream& stream);
std::vector<const Syntax*> pointers_to(std::span<const Syntax> items);

// projection.cpp
Stream project(const StepCall& call, Scanned scanned);

// source_steps.cpp
Streams source_step(const StepCall& call);
Streams compose_step(const StepCall& call);
Sink sink_step(const StepCall& call);

// column_steps.cpp
Streams derive_step(const StepCall& call);
Streams select_step(const StepCall& call);
Streams cast_step(const StepCall& call);
Streams parse_step(const StepCall& call);
Streams flatten_step(const StepCall& call);
Streams unpivot_step(const StepCall& call);

// row_steps.cpp
Streams filter_step(const StepCall& call);
Streams split_step(const StepCall& call);
Streams alter_row_step(const StepCall& call);
Streams sort_step(const StepCall& call);
Streams assert_step(const StepCall& call);
// Notes against each row the checks that it fails: their conditions, ids and descriptions.
void add_failures(Stream& stream, const std::vector<std::array<Expr, 3>>& checks);

// group_steps.cpp
Streams aggregate_step(const StepCall& call);
Streams pivot_step(const StepCall& call);
Streams window_step(const StepCall& call);
Streams numbering_step(const StepCall& call);

// join_steps.cpp
Streams join_step(const StepCall& call);
Streams lookup_step(const StepCall& call);
Streams exists_step(const StepCall& call);
Streams union_step(const StepCall& call);
// Whether some row of `right` meets the condition, for a row of `left`.
Expr has_match(const StepCall& call, const Stream& left, Stream right, const Syntax& condition);

}  // namespace weir::dataflow
