#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/value.hpp"

// A notebook as a list of cells that can be run, whichever service's file it came from.
namespace weir::notebooks {

enum class Platform : std::uint8_t { Databricks, Synapse, Fabric };

// As a file has it, with its magic command still in its text.
struct WrittenCell {
  std::string text;
  int number = 0;          // From 1, counting those that hold no code.
  std::uint32_t line = 0;  // Where the text starts in the file; 0 if the file is JSON.
  std::string title;
  bool holds_parameters = false;
  std::string language;  // If the file gives it one of its own.
};

struct WrittenNotebook {
  std::string language;  // In lower case.
  std::vector<WrittenCell> cells;
  Value metadata;
};

struct Cell : WrittenCell {
  enum class Kind : std::uint8_t { Python, Sql, Shell, Files, Run, Configure };

  Kind kind = Kind::Python;
  std::string target;  // The notebook that %run names.
  Object arguments;    // What %run passes, or %%configure sets.
  Value lakehouse;     // The default one, if %%configure chooses it.
};

struct Notebook {
  std::string name;  // For messages: its path in the repository.
  Path file;
  std::vector<Cell> cells;

  // Of Fabric's.
  std::string display_name;
  Value lakehouse;  // The `id` and the `name` of its default one.
  bool has_spark = true;
};

// formats.cpp

// Whether a .py, .sql, .scala or .r file starts as Databricks and Fabric start theirs.
bool has_notebook_header(std::string_view text);
// `extension` is the file's, with its dot. A script with no header is one cell.
WrittenNotebook read_cells(std::string_view text, const std::string& extension);

// magics.cpp

// Throws, naming the cell, for what only the service can run.
std::vector<Cell> interpret(const WrittenNotebook& written, const std::string& name);

}  // namespace weir::notebooks
