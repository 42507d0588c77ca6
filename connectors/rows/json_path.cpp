#include "connectors/rows/json_path.hpp"

#include <ranges>

#include "core/error.hpp"
#include "core/text.hpp"

namespace weir::connectors {

JsonPath JsonPath::parse(std::string_view text) {
  const auto invalid = [&] {
    return Error("InvalidSetting", cat("'", text, "' is not a path that weir reads."),
                 "write it as $['a']['b'][0] or $.a.b[0]");
  };
  std::string_view rest = trim(text);
  JsonPath path{rest == "$" || rest.starts_with("$.") || rest.starts_with("$[")};
  for (rest.remove_prefix(path.rooted ? 1 : 0); !rest.empty();) {
    if (rest.starts_with('.')) rest.remove_prefix(1);
    std::size_t end = std::min(rest.find_first_of(".["), rest.size());
    if (rest.starts_with("['") || rest.starts_with("[\"")) {
      if ((end = rest.find(cat(rest[1], "]"), 2)) == rest.npos) throw invalid();
      path.steps.emplace_back(replace_all(rest.substr(2, end - 2), "\\'", "'"));
      end += 2;
    } else if (rest.starts_with('[')) {
      end = rest.find(']');
      const auto index = end == rest.npos ? std::nullopt : parse_integer(rest.substr(1, end++ - 1));
      if (!index || *index < 0) throw invalid();
      path.steps.emplace_back(static_cast<std::size_t>(*index));
    } else {
      if (end == 0 || rest.starts_with('*')) throw invalid();
      path.steps.emplace_back(std::string(rest.substr(0, end)));
    }
    rest.remove_prefix(end);
  }
  return path;
}

namespace {

const Value* take_step(const Value& from, const std::variant<std::string, std::size_t>& step,
                       bool in_any_case) {
  if (const auto* index = std::get_if<std::size_t>(&step))
    return *index < from.array().size() ? &from.array()[*index] : nullptr;
  const auto& name = std::get<std::string>(step);
  return in_any_case ? from.object().find(name) : from.object().find_exact(name);
}

}  // namespace

const Value* JsonPath::find(const Value& document) const {
  const Value* at = &document;
  for (auto step = steps.begin(); at && step != steps.end(); ++step)
    at = take_step(*at, *step, false);
  return at;
}

const Value* JsonPath::find_in_any_case(const Value& document) const {
  const auto [taken, reached] = follow(document);
  return taken == steps.size() ? reached : nullptr;
}

std::pair<std::size_t, const Value*> JsonPath::follow(const Value& document) const {
  const Value* at = &document;
  std::size_t taken = 0;
  for (; taken < steps.size(); ++taken) {
    const Value* next = take_step(*at, steps[taken], true);
    if (!next) break;
    at = next;
  }
  return {taken, at};
}

std::string JsonPath::leaf() const {
  for (const auto& step : steps | std::views::reverse) {
    if (const auto* name = std::get_if<std::string>(&step)) return *name;
  }
  return {};
}

}  // namespace weir::connectors
