#include "tests/support.hpp"

#include <cstdlib>

#include <fcntl.h>

#include "core/encoding.hpp"
#include "core/json.hpp"

namespace weir::tests {

namespace fs = std::filesystem;

Path source_path(const std::string& relative) { return Path(WEIR_SOURCE_DIR) / relative; }

void check_generated(const std::string& file, std::string_view before, const std::string& text,
                     std::string_view after) {
  std::string wanted = read_text_file(source_path(file));
  REQUIRE(wanted.contains(before));
  const std::size_t start = wanted.find(before) + before.size();
  const std::size_t end = after.empty() ? wanted.size() : wanted.find(after, start);
  REQUIRE(end != std::string::npos);
  wanted.replace(start, end - start, text);

  if (std::getenv("WEIR_UPDATE_DOCS")) File(source_path(file), O_WRONLY | O_TRUNC).write(wanted);
  CHECK_MESSAGE((read_text_file(source_path(file)) == wanted),
                "run: WEIR_UPDATE_DOCS=1 ./dev test");
}

Path corpus() {
  const char* chosen = std::getenv("WEIR_CORPUS");
  Path folder = chosen ? Path(chosen) : source_path("../shared/corpus");
  if (fs::is_directory(folder)) return folder;
  std::fputs("Skipping a corpus test: set WEIR_CORPUS to a folder of factories.\n", stderr);
  return {};
}

std::vector<Case> read_cases(const std::string& folder) {
  std::vector<Case> cases;
  for (const auto& entry : fs::directory_iterator(source_path(folder))) {
    int number = 0;
    for (const std::string& line : split(read_text_file(entry.path()), "\n")) {
      ++number;
      if (!trim(line).empty())
        cases.push_back({cat(entry.path().filename().string(), ":", number), parse_json(line)});
    }
  }
  REQUIRE_FALSE(cases.empty());
  return cases;
}

Error error_from(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  }
  FAIL("nothing was thrown");
  return {"", ""};
}

Scratch::Scratch() : path(fs::temp_directory_path() / ("weir-test-" + new_guid())) {
  fs::create_directories(path);
}

Scratch::~Scratch() { fs::remove_all(path); }

void Scratch::write(const std::string& relative, const std::string& content) const {
  fs::create_directories((path / relative).parent_path());
  File(path / relative, O_WRONLY | O_CREAT | O_TRUNC).write(content);
}

}  // namespace weir::tests
