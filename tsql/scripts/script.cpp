#include "tsql/scripts/script.hpp"

#include <algorithm>

#include "tsql/error.hpp"

namespace weir::tsql {
namespace {

std::string unquoted(std::string_view text) {
  text = trim(text);
  if (!text.starts_with('"')) return std::string(trim(text.substr(0, text.find(" --"))));
  return replace_all(text.substr(1, text.rfind('"') - 1), "\"\"", "\"");
}

class Expander {
public:
  explicit Expander(NameMap<std::string> variables)
      : variables_(std::move(variables)), strict_(variables_.size() > 1) {}

  void add(std::string_view text, const Path& file) {
    open_files_.push_back(file);
    for (std::uint32_t number = 1; !text.empty(); ++number) {
      const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
      const std::string_view line = text.substr(0, end);
      const std::string_view ending = text.substr(end).starts_with("\r\n") ? "\r\n" : "\n";
      text.remove_prefix(std::min(end + ending.size(), text.size()));
      const Location where{file.string(), number};
      try {
        const bool is_command = closer_ == 0 && comments_ == 0 && run_command(trim(line), file);
        const std::string kept = cat(is_command ? "" : substituted(line, where), ending);
        script.text += kept;
        script.lines.insert(script.lines.end(),
                            static_cast<std::size_t>(std::ranges::count(kept, '\n')), where);
      } catch (Error& error) {
        if (error.where.line == 0)
          error.excerpt =
              caret_excerpt(line, std::min(line.find("$("), line.find_first_not_of(" \t")));
        throw error.at(where);
      }
    }
    open_files_.pop_back();
  }

  Script script;

private:
  bool run_command(std::string_view line, const Path& file) {
    if (line.starts_with("!!")) refuse("the sqlcmd command !!");
    if (!line.starts_with(':') || line.size() < 2 || !is_letter(line[1])) return false;
    const std::string_view command = line.substr(0, line.find_first_of(" \t"));
    if (!is_one_of(command,
                   ":r :setvar :on :connect :out :error :reset :exit :quit :xml :list :listvar"))
      return false;
    strict_ = true;
    const std::string rest = substituted(trim(line.substr(command.size())), {});
    closer_ = 0;
    comments_ = 0;
    if (iequals(command, ":setvar")) {
      const std::string name = rest.substr(0, rest.find_first_of(" \t"));
      variables_[name] = unquoted(rest.substr(name.size()));
      if (name == rest) variables_.erase(name);
    } else if (iequals(command, ":r")) {
      include(
          find_included(std::filesystem::absolute(file.empty() ? Path("-") : file).parent_path(),
                        replace_all(unquoted(rest), "\"", "")));
    } else if (!iequals(command, ":on") || lower(rest).contains("ignore")) {
      refuse(cat("the sqlcmd command ", iequals(command, ":on") ? line : command));
    }
    return true;
  }

  void include(const Path& file) {
    if (std::ranges::contains(open_files_, file))
      throw Error("InvalidScript", cat("'", file.filename().string(), "' includes itself."));
    script.included.push_back(file);
    add(read_text_file(file), file);
  }

  std::string substituted(std::string_view line, const Location& where) {
    std::string out;
    for (bool in_comment = false; !line.empty();) {
      std::size_t taken = 1;
      if (const std::string name = variable_at(line);
          !name.empty() && !in_comment && comments_ == 0) {
        taken = name.size() + 3;
        out += value_of(name, where);
        line.remove_prefix(taken);
        continue;
      }
      if (const auto token = token_at(line); token != variables_.end()) {
        out += token->second;
        line.remove_prefix(token->first.size());
        continue;
      }
      if (closer_ != 0) {
        if (closer_ == ']' && line.starts_with("]]")) taken = 2;
        if (line[0] == closer_ && taken == 1) closer_ = 0;
      } else if (!in_comment &&
                 (line.starts_with("/*") || (comments_ > 0 && line.starts_with("*/")))) {
        comments_ += line[0] == '/' ? 1 : -1;
        taken = 2;
      } else if (!in_comment && comments_ == 0) {
        in_comment = line.starts_with("--");
        if (std::string_view("'\"[").contains(line[0])) closer_ = line[0] == '[' ? ']' : line[0];
      }
      out += line.substr(0, taken);
      line.remove_prefix(taken);
    }
    return out;
  }

  static std::string variable_at(std::string_view text) {
    if (!text.starts_with("$(") || !text.contains(')')) return {};
    const std::string_view name = text.substr(2, text.find(')') - 2);
    return std::ranges::all_of(
               name, [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; })
               ? std::string(name)
               : "";
  }

  // DbUp writes $Name$. That is replaced only if a variable's name is given in the same spelling.
  [[nodiscard]] NameMap<std::string>::const_iterator token_at(std::string_view text) const {
    const std::size_t end = text.starts_with('$') ? text.substr(0, 130).find('$', 1) : text.npos;
    return end == text.npos ? variables_.end()
                            : variables_.find(std::string(text.substr(0, end + 1)));
  }

  // In a script that shows no other sign of sqlcmd, $(x) between quotes may be just text.
  std::string value_of(const std::string& name, const Location& where) {
    if (const auto found = variables_.find(name); found != variables_.end()) return found->second;
    if (strict_ || closer_ != '\'') {
      throw Error("InvalidScript", cat("The sqlcmd variable '", name, "' has no value."),
                  cat("add variables: { ", name, ": … } beside init: in weir.yaml, or pass -v ",
                      name, "=… to weir sql"));
    }
    if (script.warnings.empty())
      script.warnings.push_back(
          cat(where.file.empty() ? "" : where.text() + ": ", "$(", name,
              ") was kept as text, because no sqlcmd variable has that name."));
    return cat("$(", name, ")");
  }

  NameMap<std::string> variables_;
  bool strict_;
  std::vector<Path> open_files_;
  char closer_ = 0;  // Of the quote that is open.
  int comments_ = 0;
};

}  // namespace

Path find_included(Path found, const std::string& written) {
  for (const Path& part : Path(replace_all(written, "\\", "/"))) {
    std::error_code unreadable;
    Path next = found / part;
    for (const auto& entry : std::filesystem::directory_iterator(
             std::filesystem::exists(next) ? Path() : found, unreadable)) {
      if (iequals(entry.path().filename().string(), part.string())) next = entry.path();
    }
    found = next;
  }
  return found.lexically_normal();
}

Script Script::expand(std::string_view text, const Path& file, NameMap<std::string> variables) {
  Expander expander(std::move(variables));
  expander.add(text, file);
  return std::move(expander.script);
}

Path Script::folder_of(std::string_view batch) const {
  const std::size_t mention = lower(batch).find("bulk");
  if (lines.empty() || mention == batch.npos) return {};
  const auto line = static_cast<std::size_t>(std::count(text.data(), batch.data() + mention, '\n'));
  const Path file = lines[std::min(line, lines.size() - 1)].file;
  return file.empty() ? file : std::filesystem::absolute(file).parent_path();
}

void Script::place(Error& error, std::string_view batch) const {
  if (lines.empty()) return;
  const auto line = static_cast<std::size_t>(std::count(text.data(), batch.data(), '\n')) +
                    std::max(error.where.line, 1U) - 1;
  error.where = lines[std::min(line, lines.size() - 1)];
}

}  // namespace weir::tsql
