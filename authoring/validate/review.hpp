#pragma once

#include "authoring/guess.hpp"
#include "authoring/outline.hpp"
#include "authoring/validate/report.hpp"
#include "dataflow/flow.hpp"
#include "notebooks/library.hpp"

namespace weir::authoring {

// What the checks of one factory share.
struct Review {
  const pipelines::Factory& factory;
  datasets::Connections& connections;
  GuessResolver resolver{factory, connections.config()};
  dataflow::Checker flow_checker{connections};
  std::vector<Diagnostic> diagnostics;
  // The first fault of each that has been looked at.
  std::map<const pipelines::Definition*, std::optional<Error>> checked;
  // By the flow's name, and then by how it is called.
  NameMap<std::map<std::string, Result<dataflow::Checker::Findings>>> checked_flows;
  std::optional<notebooks::Library> notebooks;  // Made when one is first wanted.
  // Of the pipeline that is being looked at: the activities that have an error, and those whose
  // plans can be run twice without harm.
  std::set<const pipelines::Activity*> failed;
  std::set<const pipelines::Activity*> repeatable;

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
  // The same, unless all that the error says is that something is still needed.
  void fail_or_need(const Step& step, const Error& error) const;
  // An error that only ADF would stop at.
  void refuse(const Step& step, std::string message, std::string hint = {}) const;
  void warn(const Step& step, Code code, std::string message, std::string hint,
            std::uint32_t line = 0) const;
  // A loss that a run would fail on, unless weir.yaml allows it.
  void foresee(const Step& step, Loss loss, const Cause& cause, std::uint32_t line = 0) const;
  // Whether weir.yaml has something run in its place, or in that of a container of it.
  [[nodiscard]] bool has_stand_in(const Step& step) const;
};

// errors.cpp
void find_errors(const PipelineReview& review);
// Of a dataset's or a linked service's expressions and references. Gives the first.
std::optional<Error> check_resource(Review& review, pipelines::Kind kind,
                                    const pipelines::Definition& definition);
// plans.cpp: binds each activity as a run would, and looks at what its plan touches.
void check_plans(const PipelineReview& review);
// Checks the script of a flow that no pipeline has run.
void check_uncalled_flow(Review& review, const pipelines::Definition& definition);
// data_rules.cpp and flow_rules.cpp
void find_data_risks(const PipelineReview& review);
void find_flow_risks(const PipelineReview& review);
// The parameters of a pipeline that have no default, and that `given` leaves out.
std::vector<std::string> missing_parameters(const pipelines::Factory& factory,
                                            const std::string& pipeline, const Value& given);
// secrets.cpp
void find_secrets(Review& review, const pipelines::Definition& definition);

}  // namespace weir::authoring
