#include "engine/recorded_scope.hpp"

#include <algorithm>

#include "core/redactor.hpp"
#include "core/time_format.hpp"

namespace weir::engine {
namespace {

// Whether the two part ways in the number of an iteration.
bool is_in_another_iteration(const std::string& path, const std::string& within) {
  const auto same =
      static_cast<std::size_t>(std::ranges::mismatch(path, within).in1 - path.begin());
  const std::size_t bracket = path.substr(0, same).find_last_of("[]");
  return bracket != path.npos && path[bracket] == '[';
}

// How far the run had got when the last activity within a container began.
struct Horizon {
  Horizon(const std::vector<ActivityRecord>& records, const std::string& within) {
    for (const ActivityRecord& record : records) {
      const bool is_inside = record.path.starts_with(within + "/");
      if (!is_inside && record.path != within.substr(0, within.rfind('['))) continue;
      ordinal = record.ordinal;
      start = record.start;
      if (record.variable_write) last_write = std::max(last_write, record.variable_write->order);
    }
  }

  // Iterations that run side by side share their variables, so they see each other's writes.
  [[nodiscard]] bool has_seen_write_of(const ActivityRecord& record) const {
    if (!record.variable_write) return false;
    return record.variable_write->order <= last_write ||
           (record.ordinal < ordinal && record.end <= start);
  }

  std::int64_t ordinal = 0;
  Ticks start = 0;
  std::int64_t last_write = 0;  // The order of the last that was made within it.
};

Value variables_at(const Horizon& horizon, const std::vector<ActivityRecord>& records,
                   const Value& first) {
  std::vector<VariableWrite> writes;
  for (const ActivityRecord& record : records) {
    if (horizon.has_seen_write_of(record)) writes.push_back(record.variable_write.value());
  }
  std::ranges::sort(writes, {}, &VariableWrite::order);

  NameMap<Value> values(first.object().begin(), first.object().end());
  for (const VariableWrite& write : writes) {
    if (write.append) {
      values[write.name].append(write.value);
    } else {
      values[write.name] = write.value;
    }
  }

  Object variables;
  for (const auto& [name, value] : values) variables.add(name, value);
  return variables;
}

}  // namespace

RecordedScope::RecordedScope(History& history, const RunRecord& run, Object pipeline,
                             std::optional<Ticks> now, const Within& within)
    : now_(now.value_or(run.end.value_or(run.start))), variables_(run.variables) {
  const Object recorded{{"parameters", run.parameters},
                        {"Pipeline", run.pipeline},
                        {"RunId", run.id},
                        {"GroupId", run.group_id},
                        {"TriggerType", run.invoked_by["invokedByType"]},
                        {"TriggerName", run.invoked_by["name"]},
                        {"TriggerId", run.invoked_by["id"]},
                        {"TriggerTime", format_utc(run.start)}};
  for (const auto& [key, value] : recorded) pipeline.set(key, value);

  // The system variables are its texts. The rest are parameters, which may be secret.
  const Value began_with = history.began_with(run);
  for (const auto& [key, value] : began_with["pipeline"].object()) {
    if (value.is_string()) pipeline.set(key, value);
  }
  pipeline_ = std::move(pipeline);
  trigger_ = began_with["trigger"];

  const std::vector<ActivityRecord> records = history.activities(run);
  const std::string& level = within.path;
  const Horizon horizon(records, level);
  if (!level.empty()) variables_ = variables_at(horizon, records, within.first_variables);

  for (const ActivityRecord& record : records) {
    if (record.ordinal > horizon.ordinal || is_in_another_iteration(record.path, level)) continue;
    if (iequals(record.type, "ForEach") && level.starts_with(record.path + "[")) {
      const std::string rest = level.substr(record.path.size() + 1);
      const std::int64_t index = parse_integer(rest.substr(0, rest.find(']'))).value_or(-1);
      const Array& items = record.input["items"].array();
      item_ = index >= 0 && index < std::ssize(items) ? items[static_cast<std::size_t>(index)]
                                                      : Value(masked);
    }
    activities_[record.name] = expression_value(record, run.pipeline);
  }
}

Value RecordedScope::variable(std::string_view name) const {
  if (const Value* value = variables_.object().find(name)) return *value;
  throw Error("InvalidTemplate", cat("The run has no variable '", name, "'."),
              suggest(name, keys_of(variables_.object())));
}

Value RecordedScope::activity(std::string_view name) const {
  if (const auto found = activities_.find(name); found != activities_.end()) return found->second;
  throw Error("InvalidTemplate", cat("The run has no activity '", name, "'."),
              suggest(name, keys_of(activities_)));
}

}  // namespace weir::engine
