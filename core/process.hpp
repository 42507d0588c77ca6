#pragma once

#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/files.hpp"

namespace weir {

// A program that is run with no shell. If it still runs when its owner goes, it is killed.
class Process {
public:
  Process(std::vector<std::string> command, const Path& folder, const File& in, const File& out,
          const File& err);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Its exit status, or 128 and the signal that ended it. Nothing while it runs.
  [[nodiscard]] std::optional<int> status() const;

  // With whatever it started.
  void kill() const;

private:
  int id_ = 0;
};

struct Finished {
  int status = 0;
  std::string out;
  std::string err;
};

// Runs a program and waits for it. `stop` kills it and whatever it started.
Finished run_program(std::vector<std::string> command, const Path& folder, std::string_view input,
                     const std::stop_token& stop);

}  // namespace weir
