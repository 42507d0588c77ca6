#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/value.hpp"

namespace weir::tests {

Path source_path(const std::string& relative);

// A folder of real factories, which are not ours to ship. Empty if there is none.
Path corpus();

struct Case {
  std::string place;  // File and line.
  Value json;
};
// Every line of every .jsonl file in the folder. Fails the test if there is none.
std::vector<Case> read_cases(const std::string& folder);

// What `work` throws. Fails the test if it throws nothing.
Error error_from(const std::function<void()>& work);

// Checks that the project's file holds `text` between the two marks, or from the first to its end.
// With WEIR_UPDATE_DOCS set, puts it there.
void check_generated(const std::string& file, std::string_view before, const std::string& text,
                     std::string_view after = {});

// A folder that is removed with all that is in it.
class Scratch {
public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  void write(const std::string& relative, const std::string& content) const;

  const Path path;
};

}  // namespace weir::tests
