#include "authoring/testing/case.hpp"

#include <algorithm>
#include <set>

#include "core/encoding.hpp"
#include "pipelines/config.hpp"
#include "pipelines/document.hpp"

namespace weir::authoring {
namespace {

namespace fs = std::filesystem;
using pipelines::check_keys;

constexpr std::string_view case_keys = "name description pipeline given expect runTwice";

// A case's own entries go over those that its file gives to all; its SQL and replies come after
// and before them.
Value laid_over(const Value& shared, const Value& own) {
  Object merged = shared.object();
  for (const auto& [key, value] : own.object()) {
    const Value& below = shared[key];
    Object entries = below.object();
    for (const auto& [name, entry] : value.object()) {
      const bool adds = key == "sql" && entries.find_exact(name);
      entries.set(name, adds ? Array{*entries.find_exact(name), entry} : entry);
    }
    Array replies = value.array();
    replies.append_range(below.array());
    merged.set(key, value.is_object() ? Value(entries) : value.is_array() ? Value(replies) : value);
  }
  return merged;
}

void fill(Case& made, const Properties& file, const Properties& own) {
  made.pipeline = own.has("pipeline") ? own.text("pipeline") : file.required_text("pipeline");
  made.given =
      Properties(laid_over(file.child("given").value(), own.child("given").value()), "given");
  made.expect = own.child("expect");
  made.run_twice = own.child("runTwice");
  check_keys(made.given,
             "parameters globalParameters libraryVariables secrets now files sql http activities "
             "linkedServices replay");
  check_keys(
      made.expect,
      "status message warnings activities variables tables queries files requests differences");
  check_keys(made.run_twice, "tables files");
  if (made.expect.has("differences") && !made.given.has("replay"))
    made.given.reject("replay", "given, for differences to be expected");
  if (made.given.has("replay")) check_keys(made.given, "replay globalParameters");
  if (made.given.has("replay") && !made.run_twice.members().empty())
    own.reject("runTwice", "left out of a replay");

  const auto has_any = [](const Properties& section) {
    return std::ranges::any_of(section.value().object(), [&](const auto& entry) {
      return section.has(entry.first) ||
             (entry.second.is_array() && is_one_of(entry.first, "requests warnings"));
    });
  };
  if (!made.given.has("replay") && !has_any(made.expect) && !has_any(made.run_twice))
    throw Error("InvalidTest", "The case expects nothing, so it could not fail.",
                "add, at least, expect: { status: Succeeded }");
}

void read_file(const Path& path, const std::string& label, std::vector<Case>& into) {
  const Case blank{.name = path.stem().string(),
                   .where = {label, 1},
                   .folder = fs::absolute(path).parent_path()};
  try {
    const Properties file(pipelines::read_document(path));
    const bool has_several = file.value().object().find("cases") != nullptr;
    check_keys(file, has_several ? "description pipeline given cases" : case_keys);
    if (has_several && !file.has("cases")) file.reject("cases", "a list of at least one case");
    std::vector<Properties> entries = file.children("cases");
    if (!has_several) entries.push_back(file);
    for (int number = 0; const Properties& entry : entries) {
      Case& made = into.emplace_back(blank);
      made.where.line = std::max(1U, entry.value().line());
      made.name = entry["name"].is_string() ? entry["name"].string()
                  : has_several             ? cat(blank.name, " ", number + 1)
                                            : blank.name;
      ++number;
      try {
        check_keys(entry, case_keys);
        fill(made, has_several ? file : Properties(), entry);
      } catch (const Error& error) {
        made.fault = error.at(made.where);
      }
    }
  } catch (const Error& error) {
    into.emplace_back(blank).fault = error.at({label});
  }
}

}  // namespace

std::vector<Case> read_cases(const Path& factory, const std::vector<Path>& paths) {
  std::set<Path> files;
  std::vector<Path> sought = paths;
  if (paths.empty()) sought.push_back(fs::absolute(factory) / "tests");
  for (const Path& given : sought) {
    const Path path = fs::exists(given) ? given : factory / given;
    if (!fs::exists(path) && !paths.empty())
      throw Error("Usage", cat("There is no file or folder '", given.string(), "'."));
    if (fs::is_regular_file(path)) files.insert(fs::weakly_canonical(path));
    if (!fs::is_directory(path)) continue;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
      if (is_one_of(entry.path().extension().string(), ".yaml .yml"))
        files.insert(fs::weakly_canonical(entry.path()));
    }
  }
  if (files.empty())
    throw Error("NoTests", "No test file was found.",
                "write one as tests/NAME.yaml in the factory; docs/testing.md has the form");
  std::vector<Case> cases;
  for (const Path& file : files)
    read_file(file, file.lexically_proximate(fs::weakly_canonical(factory)).string(), cases);
  return cases;
}

std::string file_name_for_case(const std::string& name) {
  constexpr std::size_t longest = 80;
  std::string safe = name.substr(0, longest);
  std::ranges::replace_if(
      safe, [](char c) { return !is_letter(c) && !is_digit(c) && c != '-' && c != '.'; }, '_');
  const bool is_same = replace_all(name, " ", "_") == safe && !safe.starts_with('.');
  return is_same ? safe : cat(sha256_hex(name).substr(0, 6), "_", safe);
}

std::pair<std::string, std::string> split_address(const std::string& address, std::uint32_t line) {
  const std::size_t slash = address.find('/');
  if (slash == 0 || slash == address.npos)
    throw Error("InvalidTest",
                cat("'", address, "' must start with a linked service's name and a /."),
                "as in ls_lake/raw/orders.csv, or ls_sql/dbo.Orders", {.line = line});
  return {address.substr(0, slash), address.substr(slash + 1)};
}

}  // namespace weir::authoring
