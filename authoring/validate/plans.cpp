// Binds each activity with the code that a run uses, and reports what that refuses.

#include <algorithm>

#include "activities/registry.hpp"
#include "authoring/validate/review.hpp"
#include "connectors/databases/editions.hpp"
#include "core/json.hpp"
#include "core/redactor.hpp"
#include "datasets/sql.hpp"
#include "datasets/web/network_policy.hpp"
#include "engine/policy.hpp"
#include "pipelines/fabric/variables.hpp"
#include "tsql/check.hpp"

namespace weir::authoring {
namespace {

using activities::Footprint;
using activities::Statement;

// Whether a part that only a run knows could be a statement of its own.
bool may_hide_a_statement(const std::string& sql) {
  const std::vector<std::string> pieces = split(sql, unknown_text);
  return std::any_of(pieces.begin(), pieces.end() - 1, [](const std::string& before) {
    return trim(before).empty() || trim(before).ends_with(';');
  });
}

// The engine saw sources with no rows and parameters that are NULL, so a run may fare better.
bool depends_on_data(const Error& error) { return error.code == "DataFlowFailed"; }

Array given_parameters(const dataflow::Invocation& call) {
  Array names;
  for (const auto& [name, value] : call.parameters.object()) {
    if (call.gives(name)) names.emplace_back(name);
  }
  return names;
}

class PlanReview {
public:
  PlanReview(const PipelineReview& review, const Step& step) : review_(review), step_(step) {}

  // Each is what pipeline() gives: with the defaults of its parameters, and with none of them.
  void check(const Value& by_default, const Value& by_definition) {
    try {
      const activities::PlanPointer plan = bind_either(by_default, by_definition);
      if (plan->is_repeatable()) whole_.repeatable.insert(&step_.activity);

      Footprint footprint;
      plan->describe(footprint);
      if (footprint.flow) add_flow(footprint);
      if (footprint.notebook) check_notebook(*footprint.notebook, by_definition);
      look_at(footprint);
    } catch (const Error& error) {
      if (error.need() == Need::StandIn) review_.verdict.stand_ins.insert(step_.activity.type);
      // What is wrong with a step's references or its required settings has been said already.
      if (error.need() || !whole_.failed.contains(&step_.activity))
        review_.fail_or_need(step_, is_secure() ? without_samples(error) : error);
    }
  }

private:
  [[nodiscard]] bool is_secure() const {
    const pipelines::Activity& activity = step_.activity;
    return activity.secure_input || activity.secure_output ||
           to_json(step_.own_json()).contains("SecureString");
  }

  [[nodiscard]] datasets::Binder binder() {
    const auto foresee = [this](Loss loss, const Cause& cause) {
      losses_.emplace_back(loss, cause);
    };
    const auto note_need = [this](const Error& need) { review_.fail_or_need(step_, need); };
    return {whole_.resolver, whole_.connections, Reporter({}, {.foresee = foresee}), note_need};
  }

  activities::PlanPointer bind(const Value& pipeline) {
    losses_.clear();
    if (activities::is_external(step_.activity.type)) {
      engine::read_policy(Properties::tracked(guess(step_.activity.json["policy"], pipeline),
                                              "policy", {.has_unknowns = true}));
    }
    return activities::bind_activity(binder(), review_.outline.pipeline.name, step_.activity,
                                     guess_settings(step_, pipeline));
  }

  // A default that does not bind may be a mere placeholder, which every caller replaces.
  activities::PlanPointer bind_either(const Value& by_default, const Value& by_definition) {
    try {
      return bind(by_default);
    } catch (const Error& error) {
      if (error.need() && error.code != "DefinitionNotFound") throw;
    }
    return bind(by_definition);
  }

  // Whether it is only a parameter's default that names the notebook.
  bool is_placeholder(const notebooks::Name& name, const Value& by_definition) {
    if (name.platform != notebooks::Platform::Fabric) return false;
    Footprint other;
    bind(by_definition)->describe(other);
    return other.notebook.value().path != name.path;
  }

  void check_notebook(const notebooks::Name& name, const Value& by_definition) {
    if (Path(name.path).filename().string().contains(unknown_text)) return;
    if (!whole_.notebooks) whole_.notebooks.emplace(whole_.config(), whole_.factory.items());
    try {
      whole_.notebooks->check(name);
    } catch (Error& error) {
      if (error.code == "NotebookNotFound" && is_placeholder(name, by_definition)) return;
      if (error.code == "NotebookWithoutCode")
        return review_.warn(step_, Risk::NotebookWithoutCode, error.message, error.hint);
      // The folder that only a run knows may tell them apart.
      if (error.code == "AmbiguousNotebook" && name.path.contains(unknown_text)) return;
      error.message = replace_all(error.message, unknown_text, "…");
      throw;
    }
  }

  void add_flow(Footprint& footprint) {
    const dataflow::Invocation& call = *footprint.flow;
    const std::string way = to_json(Array{footprint.is_on_spark, call.dataset_parameters,
                                          call.service_parameters, given_parameters(call)});
    auto& known = whole_.checked_flows[call.flow];
    if (!known.contains(way)) known.emplace(way, check_flow(call, footprint.is_on_spark));

    const auto& findings = known.at(way);
    if (!findings && depends_on_data(findings.error())) return;
    if (!findings) throw Error(findings.error());
    for (const datasets::Endpoint& source : findings->sources) footprint.add_source(source);
    for (const datasets::Endpoint& sink : findings->sinks) footprint.add_sink(sink);
    losses_.append_range(findings->losses);
    for (const Cause& cause : findings->weak_hashes)
      review_.warn(step_, Risk::HashCollides, cause.message, cause.hint);
  }

  Result<dataflow::Checker::Findings> check_flow(const dataflow::Invocation& call, bool on_spark) {
    try {
      const pipelines::Program program =
          pipelines::link(whole_.factory, whole_.config(), pipelines::Kind::DataFlow, call.flow);
      // What it finds is kept for other callers, so a need must be thrown, and not just noted.
      const datasets::Binder own{whole_.resolver, whole_.connections};
      const dataflow::Checker::Caller caller{own, call};
      return whole_.flow_checker.check(program, program.data_flow(call.flow), &caller, on_spark);
    } catch (Error& error) {
      // A need is listed under the pipeline, with no file to show where it comes from.
      if (error.need()) error.message = cat("In the data flow '", call.flow, "': ", error.message);
      return std::unexpected(error);
    }
  }

  void look_at(const Footprint& footprint) {
    Verdict& verdict = review_.verdict;
    verdict.reads.insert_range(footprint.reads);
    verdict.writes.insert_range(footprint.writes);

    for (const std::string& url : footprint.urls) note_host(url);
    for (const std::string& name : footprint.secrets) {
      if (!name.contains(unknown_text) && !whole_.config().secrets.contains(name))
        verdict.secrets.insert(name);
    }

    for (const Statement& statement : footprint.statements) {
      check_support(statement);
      find_losses(statement);
    }
    for (auto& [loss, cause] : losses_) {
      if (!cause.sample.empty() && is_secure())
        cause.message = replace_all(cause.message, cause.sample, masked);
      review_.foresee(step_, loss, cause, cause.line);
    }
  }

  void note_host(const std::string& address) const {
    std::string host;
    try {
      const connectors::Url url =
          connectors::Url::parse(address.substr(0, address.find_first_of(" {")));
      host = url.host;
      if (!host.contains(unknown_text)) datasets::permitted_target(whole_.config(), url);
    } catch (const Error& error) {
      if (error.code == "HostNotAllowed") review_.verdict.hosts.insert(host);
    }
  }

  // The embedded database refuses these as it comes to them.
  void check_support(const Statement& statement) const {
    const bool is_embedded = whole_.connections.is_local(statement.service);
    if (statement.language != connectors::SqlLanguage::TSql || !is_embedded) return;

    try {
      connectors::check_edition(statement.text, edition_of(statement.service));
      tsql::check_batch(statement.text);
    } catch (Error& error) {
      if (error.code == "RefusedByWarehouse") {
        error.where = {.line = statement.line};
        return review_.fail(step_, error);
      }
      if (error.need()) return review_.fail_or_need(step_, error);

      // A text with holes in it may well not parse, and yet be sound when it is filled. Its
      // variables may be the activity's parameters, and its types the database's own.
      const bool is_literal =
          std::ranges::any_of(sql_of(step_.own_json()), [&](const SqlText& sql) {
            return datasets::without_partition_hooks(sql.text.string()) == statement.text;
          });
      if (!is_literal || !is_one_of(error.code, "102 105 113 156")) return;
      review_.fail(step_,
                   {"InvalidSql",
                    cat("The SQL of '", step_.activity.name, "' does not parse: ", error.message),
                    {},
                    {.line = statement.line}});
    }
  }

  void find_losses(const Statement& statement) {
    if (statement.role == Statement::Role::BeforeRows || may_hide_a_statement(statement.text))
      return;

    if (tsql::never_commits(statement.text)) {
      Cause cause = connectors::open_transaction();
      cause.line = statement.line;
      losses_.emplace_back(Loss::OpenTransaction, cause);
    }
    if (statement.role == Statement::Role::CopySource &&
        tsql::returns_several_results(statement.text)) {
      losses_.emplace_back(
          Loss::ResultSetDropped,
          Cause{.message =
                    "The query returns several result sets, and a source reads only the first.",
                .hint = "join them with UNION ALL, or copy each on its own",
                .line = statement.line});
    }
  }

  const PipelineReview& review_;
  Review& whole_ = review_.whole;
  const Step& step_;
  std::vector<std::pair<Loss, Cause>> losses_;  // Those that the definition makes certain.
};

Object global_parameters(const PipelineReview& review) {
  try {
    return pipelines::global_parameters(review.whole.factory, review.whole.config(),
                                        to_json(*review.outline.definition.properties));
  } catch (const Error& error) {
    // Linking the pipeline reports a variable that is not set.
    if (error.need() != Need::Variable) review.whole.fail(error);
    return {};
  }
}

Object variables_of_fabric(const PipelineReview& review) try {
  const pipelines::Config& config = review.whole.config();
  Object all = pipelines::fabric::system_variables(review.outline.definition, config);
  if (to_json(config.library_variables).contains("${")) all.set("libraryVariables", Object());
  return all;
} catch (const Error& error) {
  if (!review.outline.steps.empty()) review.fail_or_need(review.outline.steps[0], error);
  return {};
}

}  // namespace

void check_plans(const PipelineReview& review) {
  const pipelines::Pipeline& pipeline = review.outline.pipeline;

  // What comes from the environment is no part of the definition, and may be a secret.
  Object globals;
  for (const auto& [name, value] : global_parameters(review)) {
    const Value* configured = review.whole.config().global_parameters.find(name);
    if (!configured || !to_json(*configured).contains("${")) globals.add(name, value);
  }

  Object by_definition{{"globalParameters", globals},
                       {"Pipeline", pipeline.name},
                       {"DataFactory", review.whole.factory.name()}};
  for (const auto& [name, value] : variables_of_fabric(review)) by_definition.set(name, value);
  Object by_default = by_definition;
  by_default.add("parameters", defaults_of(pipeline.parameters));

  for (const Step& step : review.outline.steps) {
    const std::string& type = step.activity.type;
    if (review.has_stand_in(step) || type.empty()) continue;

    if (activities::is_built(type)) {
      PlanReview(review, step).check(by_default, by_definition);
    } else {
      review.verdict.stand_ins.insert(type);
      review.verdict.needs.insert(
          cat("a stand-in: weir does not run activities of the type ", type, "."));
    }
  }
}

void check_uncalled_flow(Review& review, const pipelines::Definition& definition) {
  // A flowlet has no rows until a flow gives it some.
  const bool is_whole = iequals((*definition.properties)["type"].string(), "MappingDataFlow");
  if (!is_whole || review.checked_flows.contains(definition.name)) return;

  try {
    const pipelines::Program program = pipelines::link(review.factory, review.config(),
                                                       pipelines::Kind::DataFlow, definition.name);
    review.flow_checker.check(program, program.data_flow(definition.name));
  } catch (const Error& error) {
    if (!error.need() && !depends_on_data(error)) review.fail(error.at({definition.file}));
  }
}

}  // namespace weir::authoring
