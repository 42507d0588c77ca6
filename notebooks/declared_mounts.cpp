#include "notebooks/declared_mounts.hpp"

#include <map>
#include <optional>
#include <regex>

#include "core/text.hpp"

namespace weir::notebooks {
namespace {

// Nothing for one whose value only a run knows.
using Variables = std::map<std::string, std::optional<std::string>>;

// The regular expressions recurse on each character.
constexpr std::size_t longest = 1000;

// Of strings, f-strings and variables, with + between them.
std::optional<std::string> text_of(std::string_view expression, const Variables& variables) {
  static const std::regex quoted(R"re((f?)(?:"([^"\\]*)"|'([^'\\]*)'))re");
  std::string whole;
  for (const std::string& part : split(expression, "+")) {
    const std::string term(trim(part));
    std::smatch match;
    if (!std::regex_match(term, match, quoted)) {
      const auto known = variables.find(term);
      if (known == variables.end() || !known->second) return std::nullopt;
      whole += *known->second;
      continue;
    }

    std::string text = match.str(2) + match.str(3);
    for (const auto& [name, value] : variables) {
      if (value && match.length(1) > 0) text = replace_all(text, cat("{", name, "}"), *value);
    }
    if (text.contains('{')) return std::nullopt;
    whole += text;
  }
  return whole.size() > longest ? std::nullopt : std::optional(whole);
}

// An argument that is given by its name, or else by its place.
std::string argument(const std::vector<std::string>& all, std::size_t place, const char* name) {
  for (const std::string& given : all) {
    const std::size_t equals = given.find('=');
    if (equals != given.npos && trim(given.substr(0, equals)) == name)
      return given.substr(equals + 1);
  }
  return place < all.size() ? all[place] : "";
}

}  // namespace

std::vector<std::pair<std::string, std::string>> mounts_declared_in(std::string_view code) {
  static const std::regex assignment(R"(\s*(\w+)\s*=\s*(.*?)\s*(#.*)?)");
  constexpr std::string_view call = "fs.mount(";
  std::vector<std::pair<std::string, std::string>> found;
  Variables variables;

  for (std::size_t at = 0; at < code.size(); at = std::min(code.find('\n', at), code.size()) + 1) {
    const std::string line(code.substr(at, code.find('\n', at) - at));
    if (line.size() > longest || trim(line).starts_with('#')) continue;
    if (std::smatch match; std::regex_match(line, match, assignment))
      variables[match.str(1)] = text_of(match.str(2), variables);
    if (!line.contains(call)) continue;

    const std::string_view rest = code.substr(at + line.find(call) + call.size(), longest);
    const auto arguments = split(replace_all(rest.substr(0, rest.find(')')), "\\\n", ""), ",");
    const auto source = text_of(argument(arguments, 0, "source"), variables);
    const auto point = text_of(argument(arguments, 1, "mount_point"), variables);
    if (source && point && source->contains("://") && point->starts_with("/mnt/")) {
      found.emplace_back(point->substr(0, point->find_last_not_of('/') + 1),
                         source->substr(0, source->find_last_not_of('/') + 1));
    }
  }
  return found;
}

}  // namespace weir::notebooks
