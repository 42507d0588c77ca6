#include "engine/past.hpp"

#include <algorithm>
#include <ranges>

#include "core/credentials.hpp"
#include "core/text.hpp"

namespace weir::engine {

void learn_secrets(const Value& shown, const Value& real, Redactor& redactor) {
  for (std::size_t i = 0; i < std::min(shown.array().size(), real.array().size()); ++i)
    learn_secrets(shown.array()[i], real.array()[i], redactor);
  for (auto member = real.object().begin(); const auto& entry : shown.object()) {
    if (member != real.object().end()) learn_secrets(entry.second, (member++)->second, redactor);
  }
  if (shown.string() == masked) learn_credentials(real, redactor);
  if (!real.is_string() || shown == real) return;
  const std::vector<std::string> plain = split(shown.string(), masked);
  const std::string& text = real.string();
  for (std::size_t i = 1, start = plain[0].size(); i < plain.size() && start < text.size(); ++i) {
    const std::size_t end =
        i + 1 == plain.size() ? text.size() - plain[i].size() : text.find(plain[i], start + 1);
    if (end > text.size() || end < start) return;
    redactor.add(std::string_view(text).substr(start, end - start));
    start = end + plain[i].size();
  }
}

Past::Past(History& history, Vault& vault, Redactor& redactor, const RunRecord& run)
    : records_(history.activities(run)) {
  for (ActivityRecord& record : records_) {
    by_path_[record.path] = &record;
    const Value hidden = vault.open(record.sealed);
    for (const auto& [key, field] : {std::pair{"input", &record.input},
                                     {"output", &record.output},
                                     {"error", &record.error}}) {
      const Value* value = hidden.object().find_exact(key);
      if (!value) continue;
      learn_secrets(*field, *value, redactor);
      *field = *value;
    }
    if (const Value& write = hidden["write"]; record.variable_write && write.is_object()) {
      record.variable_write->value = write["value"];
      record.variable_write->append = write["append"].boolean();
      record.variable_write->secure = write["secure"].boolean();
    }
    if (!hidden["returns"].is_null()) {
      return_value_ = hidden["returns"];
      returned_by_ = record.id;
    }
  }
}

const ActivityRecord* Past::at(const std::string& path) const {
  const auto found = by_path_.find(path);
  return found == by_path_.end() ? nullptr : found->second;
}

const ActivityRecord* Past::below(const std::string& path, std::string_view name) const {
  const std::string prefix = path + "/";
  for (const ActivityRecord& record : std::views::reverse(records_)) {
    if (record.end && iequals(record.name, name) && record.path.starts_with(prefix)) return &record;
  }
  return nullptr;
}

Lineage lineage_of(History& history, Vault& vault, Redactor& redactor, std::string_view latest) {
  Lineage lineage;
  for (const RunRecord& run : history.group_up_to(latest)) {
    const Value began_with = vault.open(history.origin(run).sealed);
    lineage.push_back(std::make_unique<Past>(history, vault, redactor, run));
    lineage.back()->reran_from = began_with["from"].string();
    if (began_with["earlier"].string().empty()) break;
  }
  return lineage;
}

void learn_credentials(const Value& secure, Redactor& redactor) {
  constexpr std::size_t shortest = 8;
  std::vector<std::string_view> found = credentials_named_in(secure);
  found.emplace_back(secure["value"].string());  // Where Key Vault puts a secret.
  for (const std::string_view text : found) {
    if (text.size() >= shortest) redactor.add(text);
  }
}

std::string child_key(const ActivityRecord& attempt) {
  return cat(attempt.run_id, attempt.path, "#", attempt.attempt);
}

}  // namespace weir::engine
