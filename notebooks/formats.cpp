#include <algorithm>

#include "core/json.hpp"
#include "core/text.hpp"
#include "notebooks/notebook.hpp"

namespace weir::notebooks {
namespace {

constexpr std::string_view databricks_header = "Databricks notebook source";
constexpr std::string_view fabric_header = "Fabric notebook source";

// What follows the comment mark that starts the line. Nothing if it is no comment.
std::optional<std::string_view> comment_in(std::string_view line) {
  for (const std::string_view mark : {"# ", "-- ", "// "}) {
    if (line.starts_with(mark)) return line.substr(mark.size());
  }
  return std::nullopt;
}

std::string_view header_of(std::string_view text) {
  return trim(comment_in(text.substr(0, text.find('\n'))).value_or(""));
}

// The source formats hide a cell of another language in comments.
std::string_view unmasked(std::string_view line) {
  const std::string_view comment = comment_in(line).value_or("");
  if (trim(comment) == "MAGIC") return {};
  return comment.starts_with("MAGIC ") ? comment.substr(6) : line;
}

std::vector<std::string> lines_of(std::string_view text) {
  return split(replace_all(text, "\r\n", "\n"), "\n");
}

void add_line(WrittenCell& cell, std::string_view line, std::size_t index) {
  if (cell.text.empty() && trim(line).empty()) return;
  if (cell.text.empty()) cell.line = static_cast<std::uint32_t>(index + 1);
  cell.text += cat(line, "\n");
}

std::vector<WrittenCell> databricks_cells(const std::vector<std::string>& lines) {
  std::vector<WrittenCell> cells = {{.number = 1}};
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const std::string_view comment = trim(comment_in(lines[i]).value_or(""));
    if (comment == "COMMAND ----------") {
      cells.push_back({.number = cells.back().number + 1});
    } else if (comment.starts_with("DBTITLE ")) {
      cells.back().title = comment.substr(comment.find(',') + 1);
    } else {
      add_line(cells.back(), unmasked(lines[i]), i);
    }
  }
  return cells;
}

// A section of metadata belongs to the cell before it, and the first to the whole notebook.
void read_fabric_source(const std::vector<std::string>& lines, WrittenNotebook& notebook) {
  std::vector<WrittenCell>& cells = notebook.cells;
  std::string own;
  std::vector<std::string> metadata;
  std::string section;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const std::string_view comment = trim(comment_in(lines[i]).value_or(""));
    if (comment.ends_with(" ********************")) {
      section = comment.substr(0, comment.rfind(' '));
      if (section == "METADATA") continue;
      cells.push_back({.number = static_cast<int>(cells.size()) + 1,
                       .holds_parameters = section == "PARAMETERS CELL"});
      metadata.emplace_back();
    } else if (section.ends_with("CELL")) {
      add_line(cells.back(), unmasked(lines[i]), i);
    } else if (section == "METADATA" && comment.starts_with("META ")) {
      (cells.empty() ? own : metadata.back()) += comment.substr(5);
    }
  }

  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Value about = metadata[i].empty() ? Value() : parse_loose_json(metadata[i]);
    cells[i].language = about["language"].string();
    if (about["frozen"].boolean()) cells[i].text.clear();
  }
  if (!own.empty()) notebook.metadata = parse_loose_json(own);
}

// Jupyter's own format, which Synapse wraps in `properties`.
WrittenNotebook jupyter_notebook(const Value& json) {
  const Value& body = json["properties"].is_object() ? json["properties"] : json;
  if (!body["cells"].is_array()) throw Error("InvalidNotebook", "It has no list of cells.");

  constexpr std::string_view databricks = "application/vnd.databricks.v1+";
  const Value& about = body["metadata"];
  WrittenNotebook notebook{about[cat(databricks, "notebook")]["language"].string()};
  if (notebook.language.empty()) notebook.language = about["language_info"]["name"].string();
  notebook.metadata = about;

  for (const Value& given : body["cells"].array()) {
    const Value& own = given["metadata"];
    WrittenCell& cell = notebook.cells.emplace_back(WrittenCell{
        .number = static_cast<int>(notebook.cells.size()) + 1,
        .title = own[cat(databricks, "cell")]["title"].string(),
        .holds_parameters = std::ranges::contains(own["tags"].array(), Value("parameters"))});
    if (given["cell_type"].string() != "code" || own["run_control"]["frozen"].boolean()) continue;

    cell.text = given["source"].string();
    for (const Value& line : given["source"].array()) cell.text += line.string();
    cell.text = replace_all(cell.text, "\r\n", "\n");
  }
  return notebook;
}

// One of those in a .dbc archive.
WrittenNotebook archived_notebook(const Value& json) {
  Array commands = json["commands"].array();
  std::ranges::stable_sort(commands, {}, [](const Value& command) {
    return parse_double(to_json(command["position"])).value_or(0);
  });

  WrittenNotebook notebook{json["language"].string()};
  for (const Value& command : commands) {
    notebook.cells.push_back({.text = command["command"].string(),
                              .number = static_cast<int>(notebook.cells.size()) + 1,
                              .title = command["commandTitle"].string()});
  }
  return notebook;
}

}  // namespace

bool has_notebook_header(std::string_view text) {
  return header_of(text) == databricks_header || header_of(text) == fabric_header;
}

WrittenNotebook read_cells(std::string_view text, const std::string& extension) {
  WrittenNotebook notebook{extension.substr(1)};
  if (is_one_of(extension, ".json .ipynb")) {
    notebook = jupyter_notebook(parse_json(text));
  } else if (iequals(extension, ".dbc")) {
    notebook = archived_notebook(parse_json(text));
  } else if (header_of(text) == databricks_header) {
    notebook.cells = databricks_cells(lines_of(text));
  } else if (header_of(text) == fabric_header) {
    read_fabric_source(lines_of(text), notebook);
  } else {
    notebook.cells = {{.text = join(lines_of(text), "\n"), .number = 1, .line = 1}};
  }
  notebook.language = lower(notebook.language);
  return notebook;
}

}  // namespace weir::notebooks
