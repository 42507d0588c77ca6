#include "connectors/databases/late_views.hpp"

#include <fcntl.h>

#include <algorithm>

#include "core/json.hpp"
#include "core/override.hpp"
#include "tsql/syntax/lexer.hpp"

namespace weir::connectors {
namespace {

namespace fs = std::filesystem;
using tsql::Token;

Path list_of(const Path& file) {
  return file.parent_path() / cat(".", file.filename().string(), ".late");
}

// A function that is one query is bound when it is made, as a view is.
bool is_view(const SqlScript& script) {
  const std::vector<Token> tokens = tsql::tokenize(script.text);
  const auto first = std::ranges::find_if(tokens, [](const Token& token) {
    return token.kind == Token::Kind::Word && !is_one_of(token.text, "CREATE OR ALTER");
  });
  return first != tokens.begin() && first != tokens.end() &&
         is_one_of(first->text, "VIEW FUNCTION");
}

bool has_name_of_three_parts(const SqlScript& script) {
  const std::vector<Token> tokens = tsql::tokenize(script.text);
  for (std::size_t i = 2; i < tokens.size(); ++i) {
    if (tokens[i].text == "." && (tokens[i - 1].text == "." || tokens[i - 2].text == "."))
      return true;
  }
  return false;
}

void write_list(const Path& file, const Array& scripts) {
  if (scripts.empty()) return void(fs::remove(list_of(file)));
  const Path draft = list_of(file) += ".draft";
  File(draft, O_WRONLY | O_CREAT | O_TRUNC).write(to_json(scripts));
  fs::rename(draft, list_of(file));
}

// Nothing once the view is there, which it may have been before a crash.
std::optional<std::string> try_to_make(Database& database, const Value& script) try {
  NameMap<std::string> variables;
  for (const auto& [name, value] : script["variables"].object()) variables[name] = value.string();
  IgnoredResults ignored;
  database.execute_script({script["text"].string(), script["file"].string(), variables}, ignored);
  database.settle();
  return std::nullopt;
} catch (const Error& error) {
  if (error.code == "Cancelled") throw;
  return error.code == "2714" ? std::nullopt : std::optional(error.message);
}

}  // namespace

void set_late_views_aside(std::vector<SqlScript>& scripts, const Path& file) {
  // Any other view may read such a one, so they all wait together.
  const bool has_any = std::ranges::any_of(scripts, [](const SqlScript& script) {
    return is_view(script) && has_name_of_three_parts(script);
  });

  Array late;
  std::erase_if(scripts, [&](const SqlScript& script) {
    if (!has_any || !is_view(script)) return false;
    Object variables;
    for (const auto& [name, value] : script.variables) variables.add(name, value);
    late.emplace_back(
        Object{{"file", script.file.string()}, {"text", script.text}, {"variables", variables}});
    return true;
  });
  write_list(file, late);
}

NameMap<std::string> make_late_views(const EmbeddedSettings& settings) {
  // Making one may open another warehouse, whose own views must then wait for its own turn.
  thread_local bool is_at_work = false;
  if (is_at_work || !fs::exists(list_of(settings.file))) return {};
  const Override working(is_at_work, true);

  File lock(list_of(settings.file) += ".lock", O_RDWR | O_CREAT);
  while (!lock.try_lock()) sleep_thread(20 * ticks_per_millisecond, settings.stop);
  if (!fs::exists(list_of(settings.file))) return {};

  Array late = parse_json(read_text_file(list_of(settings.file))).array();
  NameMap<std::string> faults;
  const auto database = open_tsql(settings, false);
  const auto is_made = [&](const Value& script) {
    const auto fault = try_to_make(*database, script);
    if (fault) faults[Path(script["file"].string()).stem()] = *fault;
    return !fault;
  };
  while (std::erase_if(late, is_made) > 0) {
    faults.clear();
    write_list(settings.file, late);
  }
  return faults;
}

}  // namespace weir::connectors
