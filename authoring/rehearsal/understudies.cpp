#include "authoring/rehearsal/understudies.hpp"

#include <algorithm>

#include "authoring/rehearsal/names.hpp"
#include "authoring/rehearsal/stagehand.hpp"
#include "core/json.hpp"

namespace weir::authoring {
namespace {

// Many factories keep these out of git, and set them for each environment.
void add_global_parameters(const pipelines::Factory& factory, const Wish& wished,
                           const Inventor& inventor, pipelines::Config& config, MadeUp& made_up) {
  const pipelines::Definition* settings = factory.settings();
  const Value declared =
      settings ? settings->properties.value_or(Value())["globalParameters"] : Value();

  for (const auto& [name, wish] : wished.members) {
    const auto is_meant = [&](const Object::Member& known) {
      return is_slip_for(name, known.first);
    };
    const bool has_value =
        !to_text(declared[name]["value"]).empty() || config.global_parameters.find(name);
    if (has_value || (declared[name].is_null() && std::ranges::any_of(declared.object(), is_meant)))
      continue;

    const Value value = inventor.invent(wish, name);
    config.global_parameters.set(name, value);
    made_up.global_parameters.set(name, value);
    made_up.say("global parameter", name, to_json(value));
  }
}

}  // namespace

std::vector<const Step*> steps_under(const FactoryWishes& wishes, const std::string& root) {
  std::vector<const Step*> steps;
  std::set<std::string, IgnoreCase> seen;
  for (std::vector<std::string> pending = {root}; !pending.empty();) {
    const PipelineWishes* found = find_wishes(wishes, pending.back());
    pending.pop_back();
    if (!found || !found->outline || !seen.insert(found->outline->pipeline.name).second) continue;

    for (const Step& step : found->outline->steps) {
      steps.push_back(&step);
      if (step.is(pipelines::calling_types))
        pending.push_back(step.settings()["pipeline"]["referenceName"].string());
    }
  }
  return steps;
}

void add_understudies(const pipelines::Factory& factory, const FactoryWishes& wishes,
                      const std::string& pipeline, const Inventor& inventor,
                      pipelines::Config& config, MadeUp& made_up) {
  for (const Step* step : steps_under(wishes, pipeline)) {
    const std::string& type = step->activity.type;
    if (is_outside_compute(type) && !runs_as_notebook(type, config) &&
        config.stand_ins.emplace(type, pipelines::StandIn{Object()}).second)
      made_up.outputs[type] = Object();
  }
  add_global_parameters(factory, wishes.at(pipeline).global_parameters, inventor, config, made_up);
}

}  // namespace weir::authoring
