#include "connectors/projects/windows_paths.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <span>
#include <string>
#include <system_error>

#include "core/text.hpp"

namespace weir::connectors {
namespace {

namespace fs = std::filesystem;

bool has_wildcard(std::string_view text) { return text.contains('*') || text.contains('?'); }

Path child_in_any_case(const Path& folder, const Path& name) {
  std::error_code unreadable;
  if (fs::exists(folder / name, unreadable)) return folder / name;

  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    if (iequals(entry.path().filename().string(), name.string())) return entry.path();
  }
  return folder / name;
}

void match(const Path& base, std::span<const Path> pattern, std::vector<Path>& found) {
  std::error_code unreadable;
  if (pattern.empty()) {
    if (fs::is_regular_file(base, unreadable)) found.push_back(base.lexically_normal());
    return;
  }

  const std::string part = pattern[0].string();
  const std::span<const Path> rest = pattern.subspan(1);
  if (!has_wildcard(part)) return match(child_in_any_case(base, part), rest, found);
  if (part == "**") match(base, rest, found);

  // A bracket is an ordinary character to MSBuild.
  const std::string escaped = replace_all(part, "[", "\\[");
  for (const fs::directory_entry& entry : fs::directory_iterator(base, unreadable)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with('.')) continue;

    if (part == "**") {
      if (entry.is_directory() && !entry.is_symlink()) match(entry.path(), pattern, found);
    } else if (::fnmatch(escaped.c_str(), name.c_str(), FNM_CASEFOLD) == 0) {
      match(entry.path(), rest, found);
    }
  }
}

}  // namespace

Path find_path(const Path& folder, std::string_view written) {
  Path found = folder;
  for (const Path& part : Path(replace_all(written, "\\", "/")))
    found = child_in_any_case(found, part).lexically_normal();
  return found;
}

std::vector<Path> match_paths(const Path& folder, std::string_view written) {
  if (!has_wildcard(written)) return {find_path(folder, written)};

  const Path whole = replace_all(written, "\\", "/");
  std::vector<Path> pattern(whole.begin(), whole.end());
  if (pattern.back() == "**") pattern.emplace_back("*");

  std::vector<Path> found;
  match(folder, pattern, found);
  std::ranges::sort(found, is_path_before);
  return found;
}

bool is_path_before(const Path& a, const Path& b) {
  const auto key = [](const Path& path) {
    std::string text;
    std::size_t digits = 0;
    for (const char c : lower(path.string()) + '\0') {
      if (!is_digit(c) && digits > 0)
        text.insert(text.size() - digits, 20 - std::min<std::size_t>(digits, 20), '0');
      digits = is_digit(c) ? digits + 1 : 0;
      text += c == '/' ? '\1' : c;
    }
    return text + path.string();
  };
  return key(a) < key(b);
}

bool is_below(const Path& file, const Path& folder) {
  const Path relative = file.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace weir::connectors
