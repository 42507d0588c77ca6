#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "expressions/template.hpp"
#include "pipelines/factory.hpp"
#include "pipelines/parameters.hpp"

namespace weir::pipelines {

constexpr std::size_t max_container_depth = 32;

// How an activity ended, as far as the activities after it care.
enum class Outcome : std::uint8_t { Succeeded, Failed, Skipped };

struct Dependency {
  std::size_t on = 0;  // An index into the same block.
  std::vector<Outcome> met_by;
};

struct Reference {
  Kind kind;
  std::string name;
  Location where;
  bool is_optional = false;  // An expression may choose it.
};

// The types of activity that run another pipeline.
constexpr std::string_view calling_types = "ExecutePipeline InvokePipeline InvokeCopyJob";

struct Activity;

// One list of activities. Dependencies never leave it, and never form a cycle.
struct Block {
  std::string label;  // "activities", "ifTrueActivities", …, or "case:" and the case's value.
  std::vector<Activity> activities;

  // Of its activities, and of those inside them.
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool contains(std::string_view name) const;
};

struct Activity {
  std::string name;
  std::string type;
  Location where;
  std::vector<Dependency> depends_on;
  std::optional<Outcome> inactive_as;
  bool secure_input = false;
  bool secure_output = false;
  expressions::Template policy;
  // `typeProperties` without the inner activities, and with `inputs`, `outputs` and
  // `linkedServiceName`.
  std::vector<std::pair<std::string, expressions::Template>> settings;
  std::vector<Block> blocks;
  std::vector<Reference> references;
  Value json;  // As it was written.

  [[nodiscard]] const expressions::Template* setting(std::string_view key) const;
  [[nodiscard]] const Block* block(std::string_view label) const;
};

struct Pipeline {
  std::string name;
  Declarations parameters;
  Declarations variables;
  std::optional<std::int64_t> concurrency;
  Block body;
  Object system_variables;  // Those in which Fabric differs from ADF. Linking sets them.
};

// A dataset or a linked service.
struct Resource {
  std::string name;
  std::string type;
  Location where;
  Declarations parameters;
  expressions::Template properties;
  Value written;  // The same, as JSON.
  Value schema;   // Of a dataset. It is for the editor, and has no effect on a run.
  std::vector<Reference> references;
};

// A mapping data flow or a flowlet. Its script is not an ADF expression, and is left as text.
struct DataFlow {
  std::string name;
  Location where;
  Value properties;  // Its `typeProperties`.
  std::vector<Reference> references;

  // Refuses a flow of another type, such as Power Query.
  [[nodiscard]] std::string script() const;
  // Where a line of its script, from 1, stands in its file.
  [[nodiscard]] Location place_of(std::uint32_t script_line) const;
};
DataFlow read_data_flow(const Definition& definition);

// Each parses every expression, and throws at the first fault with its file and line.
Pipeline read_pipeline(const Definition& definition);
// Goes on past as many faults as it can, and lists them. What it gives is not fit to run.
Pipeline read_pipeline(const Definition& definition, std::vector<Error>& faults);
Resource read_resource(const Definition& definition);

}  // namespace weir::pipelines
