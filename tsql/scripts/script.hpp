#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace weir::tsql {

// A path from a folder, as scripts written on Windows have it: with backslashes, in any case.
Path find_included(Path found, const std::string& written);

// A script with its sqlcmd commands carried out: :r, :setvar and $(name).
struct Script {
  // `file` is where the text is from, if anywhere, and so where :r starts to look.
  static Script expand(std::string_view text, const Path& file, NameMap<std::string> variables);

  // Moves an error from a line of `batch`, which is a part of `text`, to the line of its file.
  void place(Error& error, std::string_view batch) const;

  // Where a batch's BULK INSERT or OPENROWSET finds local files; empty if it is from no file.
  [[nodiscard]] Path folder_of(std::string_view batch) const;

  std::string text;
  std::vector<Location> lines;
  std::vector<Path> included;
  std::vector<std::string> warnings;
};

}  // namespace weir::tsql
