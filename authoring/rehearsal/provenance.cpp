#include "authoring/rehearsal/provenance.hpp"

#include <algorithm>

namespace weir::authoring {
namespace {

const Step* loop_of(const Step& step) { return step.is("Filter") ? &step : step.within("ForEach"); }

}  // namespace

void Provenance::doubt_parameter(const std::string& pipeline, const std::string& name) {
  doubtful_parameters_.insert(cat(pipeline, "/", name));
}

void Provenance::note_start(const Outline& outline, const Step& step, bool meets_made_up) {
  const bool is_sure = !meets_made_up && !is_doubtful(outline, step, step.own_json());
  const auto entry =
      is_sure_.emplace(cat(outline.pipeline.name, "/", step.activity.name), is_sure).first;
  entry->second = entry->second && is_sure;
  if (!step.is(pipelines::calling_types)) return;

  const std::string& child = step.settings()["pipeline"]["referenceName"].string();
  if (is_reached_by_chance(outline, step)) called_by_chance_.insert(child);
  for (const auto& [name, json] : step.settings()["parameters"].object()) {
    if (is_doubtful(outline, step, json)) doubt_parameter(child, name);
  }
}

bool Provenance::is_doubtful(const Outline& outline, const Step& step, const Reading& reading,
                             Followed& followed) const {
  const std::string& pipeline = outline.pipeline.name;
  const std::string name = reading.argument.value_or("");

  if (reading.function == "activity") {
    const auto found = is_sure_.find(cat(pipeline, "/", name));
    // A name that no activity has is a mistake, whatever the data.
    return found == is_sure_.end() ? outline.find(name) || !reading.argument : !found->second;
  }

  if (reading.function == "pipeline") {
    // Its other members, such as the factory's name, are not what they are in Azure.
    if (reading.members.size() < 2 || !reading.reads(0, "parameters globalParameters")) return true;
    const bool is_global = reading.reads(0, "globalParameters");
    return doubtful_parameters_.contains(cat(is_global ? "" : pipeline, "/", reading.members[1]));
  }

  if (reading.function == "item") {
    const Step* loop = loop_of(step);
    if (!loop || !followed.insert("item " + loop->activity.name).second) return false;
    return any_doubtful(outline, *loop, readings_in(loop->settings()["items"]), followed);
  }

  if (reading.function != "variables") return istarts_with(reading.function, "trigger");
  if (!followed.insert(name).second) return false;
  return std::ranges::any_of(outline.steps, [&](const Step& setter) {
    if (!iequals(setter.settings()["variableName"].string(), name)) return false;
    return setter.container ||
           any_doubtful(outline, setter, readings_in(setter.settings()["value"]), followed);
  });
}

bool Provenance::any_doubtful(const Outline& outline, const Step& step,
                              const std::vector<Reading>& readings, Followed& followed) const {
  return std::ranges::any_of(readings, [&](const Reading& reading) {
    return is_doubtful(outline, step, reading, followed);
  });
}

bool Provenance::is_doubtful(const Outline& outline, const Step& step, const Value& json) const {
  Followed followed;
  return any_doubtful(outline, step, readings_in(json), followed);
}

bool Provenance::is_doubtful(const Outline& outline, const Step& step,
                             const expressions::Node& expression) const {
  Followed followed;
  return any_doubtful(outline, step, readings_in(expression), followed);
}

bool Provenance::is_reached_by_chance(const Outline& outline, const Step& step) const {
  for (const Step* outer = step.container; outer; outer = outer->container) {
    if (is_doubtful(outline, *outer, outer->own_json())) return true;
  }
  return called_by_chance_.contains(outline.pipeline.name);
}

const Step* activity_behind(const Outline& outline, const Step& step, const Reading& reading) {
  const Step* source = nullptr;
  if (reading.function == "item") source = loop_of(step);
  if (reading.function == "activity") source = outline.find(reading.argument.value_or(""));

  // Filters may read each other's items, but not in a circle if they have run.
  for (std::size_t hops = 0; source && source->is("ForEach Filter"); ++hops) {
    const std::vector<Reading> items = readings_in(source->settings()["items"]);
    if (items.size() != 1 || items[0].function != "activity" || hops > outline.steps.size())
      return nullptr;
    source = outline.find(items[0].argument.value_or(""));
  }
  return source;
}

}  // namespace weir::authoring
