#include "connectors/projects/msbuild_condition.hpp"

#include <algorithm>
#include <optional>

#include "connectors/projects/windows_paths.hpp"
#include "core/error.hpp"

namespace weir::connectors {
namespace {

bool is_name_part(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; }

class Condition {
public:
  Condition(std::string_view text, const NameMap<std::string>& properties, const Path& folder)
      : whole_(trim(text)), rest_(whole_), properties_(properties), folder_(folder) {}

  bool holds() {
    if (whole_.empty()) return true;

    const bool result = any_of(0);
    if (!trim(rest_).empty()) refuse();
    return result;
  }

private:
  static constexpr int deepest = 50;

  bool any_of(int depth) {
    bool result = all_of(depth);
    while (take("or")) result = all_of(depth) || result;
    return result;
  }

  bool all_of(int depth) {
    bool result = term(depth);
    while (take("and")) result = term(depth) && result;
    return result;
  }

  bool term(int depth) {
    if (depth > deepest) refuse();
    if (take("!")) return !term(depth + 1);
    if (take("(")) {
      const bool result = any_of(depth + 1);
      expect(")");
      return result;
    }
    if (take("exists")) {
      expect("(");
      const std::string path = operand();
      expect(")");
      return !path.empty() && std::filesystem::exists(find_path(folder_, path));
    }

    const std::string left = operand();
    if (take("==")) return iequals(left, operand());
    if (take("!=")) return !iequals(left, operand());

    const std::optional<bool> truth = parse_boolean(left);
    if (!truth) refuse();
    return *truth;
  }

  std::string operand() {
    rest_ = trim(rest_);
    const bool is_quoted = take("'");
    std::size_t length = 0;
    if (is_quoted) {
      length = rest_.find('\'');
      if (length == std::string_view::npos) refuse();
    } else if (rest_.starts_with("$(") && rest_.contains(')')) {
      length = rest_.find(')') + 1;
    } else {
      while (length < rest_.size() && is_name_part(rest_[length])) ++length;
      if (length == 0) refuse();
    }

    std::string value = expand_properties(rest_.substr(0, length), properties_);
    if (value.contains("$(") || value.contains("@(")) refuse();
    rest_.remove_prefix(length);
    if (is_quoted) expect("'");
    return value;
  }

  bool take(std::string_view word) {
    rest_ = trim(rest_);
    if (!istarts_with(rest_, word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!take(word)) refuse();
  }

  [[noreturn]] void refuse() const {
    throw unsupported(cat("the MSBuild condition \"", whole_, "\""),
                      "a condition may use ==, !=, Exists, !, And and Or");
  }

  std::string_view whole_;
  std::string_view rest_;
  const NameMap<std::string>& properties_;
  const Path& folder_;
};

}  // namespace

std::string expand_properties(std::string_view text, const NameMap<std::string>& properties) {
  constexpr std::size_t longest = 1U << 20U;
  std::string expanded;
  while (text.contains("$(")) {
    const std::size_t start = text.find("$(");
    const std::size_t end = text.find(')', start);
    if (end == std::string_view::npos) break;

    const std::string_view name = text.substr(start + 2, end - start - 2);
    expanded += text.substr(0, start);
    if (!std::ranges::all_of(name, is_name_part)) {
      expanded += text.substr(start, end + 1 - start);
    } else if (const auto found = properties.find(name); found != properties.end()) {
      expanded += found->second;
    }
    text.remove_prefix(end + 1);

    if (expanded.size() > longest)
      throw Error("InvalidProject", cat("$(", name, ") makes a value of over 1 MB."));
  }
  return cat(expanded, text);
}

bool condition_holds(std::string_view condition, const NameMap<std::string>& properties,
                     const Path& folder) {
  return Condition(condition, properties, folder).holds();
}

}  // namespace weir::connectors
