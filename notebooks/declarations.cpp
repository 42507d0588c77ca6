#include "notebooks/declarations.hpp"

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

// What stands between the brackets that `text` starts inside.
std::vector<std::string> arguments_in(std::string_view text) {
  return split(replace_all(text.substr(0, std::min(text.find(')'), longest)), "\\\n", ""), ",");
}

// An argument that is given by its name, or else by its place.
std::string argument(const std::vector<std::string>& all, std::size_t place,
                     std::string_view name) {
  for (const std::string& given : all) {
    const std::size_t equals = given.find('=');
    if (equals != given.npos && trim(given.substr(0, equals)) == name)
      return given.substr(equals + 1);
  }
  return place < all.size() ? all[place] : "";
}

std::string without_last_slash(const std::string& path) {
  return path.substr(0, path.find_last_not_of('/') + 1);
}

// Follows assignments, and calls of the notebook's own functions, to each call of fs.mount.
class MountReader {
public:
  explicit MountReader(Declarations::Addresses& found) : found_(found) {}

  void read(std::string_view code, Variables variables, bool follows_calls = true) {
    static const std::regex assignment(R"(\s*(\w+)\s*=\s*(.*?)\s*(#.*)?)");
    static const std::regex call(R"(^\s*(def\s+)?(\w+)\s*\()");
    constexpr std::string_view mount = "fs.mount(";

    for (std::size_t at = 0; at < code.size();
         at = std::min(code.find('\n', at), code.size()) + 1) {
      const std::string line(code.substr(at, code.find('\n', at) - at));
      if (line.size() > longest || trim(line).starts_with('#')) continue;

      std::smatch match;
      if (std::regex_match(line, match, assignment))
        variables[match.str(1)] = text_of(match.str(2), variables);
      if (line.contains(mount))
        add(arguments_in(code.substr(at + line.find(mount) + mount.size())), variables);
      if (!follows_calls || !std::regex_search(line, match, call)) continue;

      const std::string_view rest = code.substr(at + static_cast<std::size_t>(match.length()));
      if (match[1].matched) {
        define(match.str(2), rest, variables);
      } else if (const auto known = functions_.find(match.str(2)); known != functions_.end()) {
        read(known->second.body, bound(known->second, arguments_in(rest), variables), false);
      }
    }
  }

private:
  struct Function {
    std::vector<std::string> parameters;
    std::string_view body;
  };

  void define(const std::string& name, std::string_view rest, Variables& variables) {
    std::size_t end = rest.find('\n', rest.find(')'));
    while (end < rest.size() - 1 && std::string_view(" \t\r\n#").contains(rest[end + 1]))
      end = rest.find('\n', end + 1);

    Function& function = functions_[name] = {{}, rest.substr(0, end)};
    for (const std::string& parameter : arguments_in(rest)) {
      function.parameters.emplace_back(trim(parameter.substr(0, parameter.find_first_of(":="))));
      variables.erase(function.parameters.back());
    }
  }

  static Variables bound(const Function& function, const std::vector<std::string>& arguments,
                         const Variables& outer) {
    Variables inner = outer;
    for (std::size_t i = 0; i < function.parameters.size(); ++i)
      inner[function.parameters[i]] =
          text_of(argument(arguments, i, function.parameters[i]), outer);
    return inner;
  }

  void add(const std::vector<std::string>& arguments, const Variables& variables) {
    const auto source = text_of(argument(arguments, 0, "source"), variables);
    const auto point = text_of(argument(arguments, 1, "mount_point"), variables);
    if (source && point && source->contains("://") && point->starts_with("/mnt/"))
      found_[without_last_slash(*point)].insert(without_last_slash(*source));
  }

  Declarations::Addresses& found_;
  std::map<std::string, Function> functions_;
};

void read_schemas(std::string_view code, Declarations::Addresses& found) {
  static const std::regex statement(
      R"re(^create\s+(?:database|schema)\s+(?:if\s+not\s+exists\s+)?([\w`.]+)\s+)re"
      R"re((?:comment\s+(?:'[^']*'|"[^"]*")\s+)?location\s+['"]([^'"]*))re",
      std::regex::icase);
  const std::string small = lower(code);
  for (std::size_t at = 0; (at = small.find("create", at)) != small.npos; ++at) {
    const std::size_t line = small.rfind('\n', at) + 1;
    const std::string_view before = trim(code.substr(line, at - line));
    const std::string text(code.substr(at, longest));
    std::smatch match;
    if (before.starts_with('#') || before.starts_with("--") ||
        !std::regex_search(text, match, statement))
      continue;

    const std::string name =
        replace_all(replace_all(lower(match.str(1)), "`", ""), "hive_metastore.", "");
    const bool is_written_out = match.str(2).find_first_of("{$%") == std::string::npos;
    found[replace_all(name, ".", "__")].insert(is_written_out ? without_last_slash(match.str(2))
                                                              : "");
  }
}

}  // namespace

void Declarations::read(std::string_view code) {
  if (code.contains("fs.mount")) MountReader(mounts).read(code, {});
  read_schemas(code, schemas);
}

}  // namespace weir::notebooks
