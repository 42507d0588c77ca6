#pragma once

#include "authoring/outline.hpp"
#include "authoring/validate/report.hpp"
#include "dataflow/flow.hpp"

namespace weir::authoring {

// What the checks of one factory share.
struct Review {
  const pipelines::Factory& factory;
  connectors::Connections& connections;
  dataflow::Checker flow_checker{connections};
  std::vector<Diagnostic> diagnostics;
  // The first fault of each that has been looked at.
  std::map<const pipelines::Definition*, std::optional<Error>> checked;
  struct CheckedFlow {
    std::optional<Error> fault;
    std::vector<std::pair<Loss, Cause>> losses;
  };
  NameMap<CheckedFlow> checked_flows;

  [[nodiscard]] const pipelines::Config& config() const { return connections.config(); }
  // Once, however often it is found.
  void add(Diagnostic diagnostic);
  void fail(const Error& error, const std::string& pipeline = {}, const std::string& activity = {});
};

// The same, for one pipeline.
struct PipelineReview {
  Review& whole;
  const Outline& outline;
  Verdict& verdict;

  // An error that keeps it from running. Without a line, it is at the activity.
  void fail(const Step& step, const Error& error) const;
  // An error that only ADF would stop at.
  void refuse(const Step& step, std::string message, std::string hint = {}) const;
  void warn(const Step& step, std::string code, std::string message, std::string hint,
            std::uint32_t line = 0) const;
  // A loss that a run would fail on, unless weir.yaml allows it. In losses.cpp.
  void foresee(const Step& step, Loss loss, const Cause& cause, std::uint32_t line = 0) const;
  // Whether weir.yaml has something run in its place, or in that of a container of it.
  [[nodiscard]] bool has_stand_in(const Step& step) const;
};

// errors.cpp
void find_errors(const PipelineReview& review);
// Of a dataset's or a linked service's expressions and references. Gives the first.
std::optional<Error> check_resource(Review& review, pipelines::Kind kind,
                                    const pipelines::Definition& definition);
// needs.cpp: of its own activities, without those of the pipelines that they call.
void find_needs(const PipelineReview& review);
// data_rules.cpp and flow_rules.cpp
void find_data_risks(const PipelineReview& review);
void find_flow_risks(const PipelineReview& review);
// losses.cpp: those of data flows are found with their needs.
void find_losses(const PipelineReview& review);
// The parameters of a pipeline that have no default, and that `given` leaves out.
std::vector<std::string> missing_parameters(const pipelines::Factory& factory,
                                            const std::string& pipeline, const Value& given);
// secrets.cpp
void find_secrets(Review& review, const pipelines::Definition& definition);

// The settings of a step that are SQL, each with the reference to the dataset or service that takes
// it.
struct SqlText {
  Value text;
  Value dataset;
  Value service;
};
std::vector<SqlText> sql_of(const Value& own_json);

}  // namespace weir::authoring
