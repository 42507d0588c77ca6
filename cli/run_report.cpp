#include "cli/run_report.hpp"

#include <algorithm>
#include <ranges>

#include "activities/conventions.hpp"
#include "cli/run_tree.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir::cli {
namespace {

using engine::ActivityRecord;

// One setting to a line, so that SQL reads as SQL and not as an escaped string.
void list_settings(const Value& value, const std::string& path, std::vector<std::string>& lines) {
  if (value["referenceName"].is_string()) {
    lines.push_back(cat(path, ": ", value["referenceName"].string()));
    if (!value["parameters"].object().empty())
      list_settings(value["parameters"], path + ".parameters", lines);
    return;
  }
  for (const auto& [key, member] : value.object())
    list_settings(member, path.empty() ? key : cat(path, ".", key), lines);
  const bool nested =
      value.array().size() <= 10 && std::ranges::any_of(value.array(), &Value::is_object);
  for (std::size_t i = 0; nested && i < value.array().size(); ++i)
    list_settings(value.array()[i], cat(path, "[", i, "]"), lines);
  if (nested || value.is_object()) return;
  const std::string text = abbreviate(value.is_string() ? value.string() : to_json(value),
                                      value.is_string() ? 4000 : 300);
  lines.push_back(cat(path, path.empty() ? "" : ":",
                      text.contains('\n') ? "\n" + indented(text, "    ") : " " + text));
}

// Copy wraps its cause for pipelines to read; people want it bare.
std::string plain_cause(const std::string& message) {
  const auto [wrapping, cause] = activities::unwrap_cause(message);
  return wrapping.empty() ? cause : cat(cause, "\n(", wrapping, ")");
}

// Of the failed activities directly inside `container`, the last whose message `message` ends with.
const ActivityRecord* culprit(const std::vector<ActivityRecord>& records,
                              const std::optional<std::string>& container,
                              const std::string& message) {
  for (const ActivityRecord& record : records | std::views::reverse) {
    if (record.parent_id != container || !engine::is_failure(record.status)) continue;
    const std::string& own = record.error["message"].string();
    if (message.contains(cat(" ", record.name, container ? ", Error: " : " failed: ")) &&
        message.ends_with(own)) {
      const ActivityRecord* inner = culprit(records, record.id, own);
      return inner ? inner : &record;
    }
  }
  return nullptr;
}

}  // namespace

std::string summarise(const engine::RunRecord& run, const Stream& stream) {
  return cat(stream.paint(run.pipeline, Colour::Bold), " ",
             stream.paint(engine::status_name(run.status), colour_of(run.status)),
             run.end ? " in " + format_duration(*run.end - run.start) : "",
             run.warnings.empty() ? "" : ", with " + counted(std::ssize(run.warnings), "warning"),
             " (run ", run.id, ")\n");
}

std::string explain_failure(engine::History& history, const engine::RunRecord& run,
                            const Stream& stream) {
  if (run.status != engine::Status::Failed) return {};
  const std::vector<ActivityRecord> records = history.activities(run);
  const ActivityRecord* failed = culprit(records, std::nullopt, run.message);
  if (!failed) return cat("\n", stream.paint(run.message, Colour::Red), "\n");
  if (is_one_of(failed->type, pipelines::calling_types) &&
      failed->output["pipelineRunId"].is_string()) {
    std::string inner =
        explain_failure(history, history.find(failed->output["pipelineRunId"].string()), stream);
    if (!inner.empty()) return inner;
  }
  std::vector<std::string> settings;
  if (!failed->input.is_null()) list_settings(failed->input, "", settings);
  const std::string title = cat(run.pipeline, " > ", failed->name,
                                failed->iteration ? cat("[", *failed->iteration, "]") : "");
  return cat(
      "\n", stream.paint(cat(title, " (", failed->type, ") failed"), Colour::Red), "\n",
      settings.empty() ? ""
                       : cat("  input:\n", indented(printable(join(settings, "\n")), "    "), "\n"),
      "  cause (", printable(failed->error["errorCode"].string()), "):\n",
      indented(printable(cat(abbreviate(plain_cause(failed->error["message"].string()), 4000), "\n",
                             failed->error["details"].string())),
               "    "),
      "\n");
}

}  // namespace weir::cli
