#include "pipelines/program.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "core/json.hpp"
#include "core/properties.hpp"
#include "pipelines/arm_template.hpp"
#include "pipelines/fabric/variables.hpp"
#include "pipelines/graph.hpp"

namespace weir::pipelines {
namespace {

template <class T>
const T& linked(const NameMap<T>& definitions, Kind kind, std::string_view name) {
  const auto found = definitions.find(name);
  if (found != definitions.end()) return found->second;
  throw Error("DefinitionNotFound", cat("The run has no ", kind_name(kind), " named '", name, "'."),
              "'referenceName' must be given, and cannot be an expression");
}

// A binding whose name is a slip would leave the real service on its empty default.
void check_binding_names(const Factory& factory, const Config& config) {
  std::vector<std::string> unbound = names_of(factory.all(Kind::LinkedService));
  std::erase_if(unbound, [&](const std::string& name) { return config.binding(name); });
  for (const auto& [name, binding] : config.linked_services) {
    const std::string hint = did_you_mean(name, unbound);
    if (!hint.empty() && !factory.has(Kind::LinkedService, name)) {
      throw Error("InvalidConfiguration", cat("No linked service is named '", name, "'."), hint,
                  binding.where);
    }
  }
}

class Linker {
public:
  Linker(const Factory& factory, const Config& config, bool takes_optional = true)
      : factory_(factory), config_(config), takes_optional_(takes_optional) {}

  Program link(const Reference& root) {
    for (pending_.push_back(root); !pending_.empty(); pending_.pop_front()) load(pending_.front());
    if (root.kind == Kind::Pipeline) reject_endless_calls(root.name);

    Object sources;
    for (auto& [kind, definitions] : sources_)
      sources.add(std::string(kind_name(kind)), definitions);
    program_.sources = std::move(sources);
    program_.factory_name = factory_.name();
    program_.global_parameters = global_parameters(factory_, config_, to_json(program_.sources));
    return std::move(program_);
  }

private:
  // One that is broken must not stop a run that never chooses it.
  bool is_sound(const Reference& optional) {
    if (!takes_optional_ || !tried_.insert(optional.name).second) return false;
    try {
      Linker(factory_, config_, false).link({optional.kind, optional.name});
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  void load(const Reference& reference) {
    const auto& [kind, name, where, is_optional] = reference;
    if (sources_[kind].find_exact(name) || (is_optional && !is_sound(reference))) return;
    if (kind == Kind::LinkedService && config_.binding(name) && !factory_.has(kind, name)) {
      program_.linked_services.emplace(name, Resource{.name = name});
      return;
    }

    const Definition& definition = factory_.find(kind, name, where);
    require_filled(definition);
    sources_[kind].add(name, *definition.properties);
    if (kind == Kind::Pipeline) {
      Pipeline& pipeline =
          program_.pipelines.emplace(name, read_pipeline(definition)).first->second;
      pipeline.system_variables = fabric::system_variables(definition, config_);
      follow(pipeline, pipeline.body);
    } else if (kind == Kind::DataFlow) {
      pending_.append_range(
          program_.data_flows.emplace(name, read_data_flow(definition)).first->second.references);
    } else if (kind == Kind::Dataset || kind == Kind::LinkedService) {
      auto& resources = kind == Kind::Dataset ? program_.datasets : program_.linked_services;
      pending_.append_range(
          resources.emplace(name, read_resource(definition)).first->second.references);
    }
  }

  [[nodiscard]] bool runs_itself(const Pipeline& pipeline, const Activity& activity) const {
    return !activity.inactive_as && !config_.stand_in(pipeline.name, activity.name, activity.type);
  }

  void follow(const Pipeline& pipeline, const Block& block) {
    for (const Activity& activity : block.activities) {
      if (!runs_itself(pipeline, activity)) continue;
      pending_.append_range(activity.references);
      for (const Block& inner : activity.blocks) follow(pipeline, inner);
    }
  }

  // A container or a Fail may be what ends a recursion, so a call after one is not certain. It is
  // left to the limit on depth.
  [[nodiscard]] bool may_end_recursion(const Pipeline& pipeline, const Activity& activity) const {
    return !runs_itself(pipeline, activity) || !activity.blocks.empty() ||
           iequals(activity.type, "Fail");
  }

  // The pipelines that `pipeline` calls whenever nothing fails.
  [[nodiscard]] std::vector<const Reference*> certain_calls(const Pipeline& pipeline) const {
    const auto& activities = pipeline.body.activities;
    std::vector<bool> succeeds(activities.size());
    const auto is_met = [&](const Dependency& dependency) {
      return succeeds[dependency.on] &&
             std::ranges::contains(dependency.met_by, Outcome::Succeeded);
    };

    std::vector<const Reference*> calls;
    for (const std::size_t i : reading_order(pipeline.body)) {
      const Activity& activity = activities[i];
      succeeds[i] = !may_end_recursion(pipeline, activity) &&
                    std::ranges::all_of(activity.depends_on, is_met);
      if (!succeeds[i]) continue;

      for (const Reference& reference : activity.references) {
        if (reference.kind == Kind::Pipeline && !reference.is_optional) calls.push_back(&reference);
      }
    }
    return calls;
  }

  void reject_endless_calls(const std::string& root) const {
    std::vector<const Pipeline*> pipelines;
    NameMap<Graph::Node> nodes;
    for (const auto& [name, pipeline] : program_.pipelines) {
      nodes[name] = pipelines.size();
      pipelines.push_back(&pipeline);
    }
    const auto node_of = [&](const Reference* call) { return nodes.at(call->name); };

    Graph calls(pipelines.size());
    for (Graph::Node caller = 0; caller < pipelines.size(); ++caller) {
      for (const Reference* call : certain_calls(*pipelines[caller]))
        calls.add_edge(caller, node_of(call));
    }

    const Graph::Nodes cycle = calls.find_cycle_from(nodes.at(root));
    if (cycle.empty()) return;

    std::vector<std::string> names;
    for (const Graph::Node node : cycle) names.push_back(pipelines[node]->name);

    // The fault is placed at the call that closes the cycle.
    const std::vector<const Reference*> last_calls = certain_calls(*pipelines[cycle.back()]);
    const Reference* closing = *std::ranges::find(last_calls, cycle.front(), node_of);
    throw Error("EndlessRecursion",
                cat("The pipeline '", names.front(), "' calls itself without end: ",
                    join(names, " -> "), " -> ", names.front(), "."),
                "put the call inside an IfCondition that stops it", closing->where);
  }

  const Factory& factory_;
  const Config& config_;
  bool takes_optional_;
  std::set<std::string> tried_;
  Program program_;
  std::deque<Reference> pending_;
  std::map<Kind, Object> sources_;
};

Declarations declared_globals(const Factory& factory) {
  const Definition* settings = factory.settings();
  if (!settings) return {};
  if (!settings->properties) throw Error(settings->properties.error());
  try {
    return read_declarations((*settings->properties)["globalParameters"]);
  } catch (const Error& error) {
    throw error.at({settings->file});
  }
}

}  // namespace

const Pipeline& Program::pipeline(std::string_view name) const {
  return linked(pipelines, Kind::Pipeline, name);
}

const DataFlow& Program::data_flow(std::string_view name) const {
  return linked(data_flows, Kind::DataFlow, name);
}

const Resource& Program::dataset(std::string_view name) const {
  return linked(datasets, Kind::Dataset, name);
}

const Resource& Program::linked_service(std::string_view name) const {
  return linked(linked_services, Kind::LinkedService, name);
}

Program link(const Factory& factory, const Config& config, Kind kind, std::string_view name) {
  check_binding_names(factory, config);
  return Linker(factory, config).link({kind, std::string(name)});
}

Object global_parameters(const Factory& factory, const Config& config, std::string_view user) {
  const std::string text = lower(user);
  if (!text.contains("globalparameters")) return {};
  const Declarations declared = declared_globals(factory);
  Object values;
  for (const Declaration& entry : declared)
    values.add(entry.name, entry.default_value.value_or(Value()));
  for (const auto& [name, written] : config.global_parameters) {
    if (to_json(written).contains("${") && !text.contains("." + lower(name)) &&
        !text.contains(cat("'", lower(name), "'")))
      continue;
    try {
      const Value value = expand_environment_in(written);
      const Declaration* entry = find_declaration(declared, name);
      values.set(entry ? entry->name : name,
                 entry ? convert_argument(*entry, value, Caller::User) : value);
    } catch (const Error& error) {
      throw error.at({config.file, written.line()});
    }
  }
  return values;
}

}  // namespace weir::pipelines
