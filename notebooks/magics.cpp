// A cell's first line may be a "magic", such as %sql, which says how to read the rest.

#include <algorithm>
#include <array>
#include <regex>

#include "core/json.hpp"
#include "core/text.hpp"
#include "notebooks/notebook.hpp"

namespace weir::notebooks {
namespace {

using Kind = Cell::Kind;

struct ServiceOnly {
  Kind kind;
  std::string_view sign;  // In lower case, with " for either quote.
  std::string_view name;
};

constexpr std::array service_only = std::to_array<ServiceOnly>({
    {Kind::Python, R"(("cloudfiles"))", "Auto Loader (cloudFiles)"},
    {Kind::Python, "import dlt", "Delta Live Tables"},
    {Kind::Python, ".synapsesql(", "the synapsesql connector"},
    {Kind::Python, R"("com.databricks.spark.sqldw")", "the sqldw connector"},
    {Kind::Python, "import sempy", "the sempy library"},
    {Kind::Python, "from sempy", "the sempy library"},
    {Kind::Sql, "copy into ", "Databricks' COPY INTO"},
    {Kind::Sql, "cloud_files(", "Auto Loader (cloud_files)"},
    {Kind::Sql, " live table ", "Delta Live Tables"},
    {Kind::Sql, " streaming table ", "Delta Live Tables"},
});

bool is_comment(std::string_view line) {
  return trim(line).starts_with('#') || trim(line).starts_with("--") ||
         trim(line).starts_with("//");
}

bool is_code(std::string_view line) { return !trim(line).empty() && !is_comment(line); }

void refuse_service_only(const Cell& cell) {
  for (const std::string& line : split(cell.text, "\n")) {
    const std::string plain = replace_all(lower(line), "'", "\"");
    for (const ServiceOnly& feature : service_only) {
      if (feature.kind == cell.kind && is_code(line) && plain.contains(feature.sign))
        throw unsupported(cat(feature.name, ", which exists only in the service"));
    }
  }
}

// Nothing for prose, and for what has no effect on a run.
std::optional<Kind> kind_of(const std::string& language) {
  if (is_one_of(language, "python py pyspark python3 ipython3") || language.empty())
    return Kind::Python;
  if (is_one_of(language, "sql sparksql")) return Kind::Sql;
  if (is_one_of(language, "sh bash")) return Kind::Shell;
  if (language == "fs") return Kind::Files;
  if (language == "configure") return Kind::Configure;
  if (is_one_of(language, "md md-sandbox markdown html skip")) return std::nullopt;

  if (is_one_of(language, "scala spark")) throw unsupported("Scala in a notebook");
  if (is_one_of(language, "r sparkr")) throw unsupported("R in a notebook");
  if (is_one_of(language, "csharp c#")) throw unsupported("C# in a notebook");
  throw unsupported(cat("the notebook language or magic '", language, "'"));
}

// Databricks has $name="value" after the path, and Synapse a JSON object.
Cell run_cell(Cell cell, std::string_view call) {
  cell.kind = Kind::Run;
  call = trim(call);
  const bool is_quoted = call.starts_with('"') || call.starts_with('\'');
  const std::size_t end = std::min(
      call.size(), is_quoted ? call.find(call[0], 1) : std::min(call.find('{'), call.find(" $")));
  cell.target = trim(is_quoted ? call.substr(1, end - 1) : call.substr(0, end));
  if (cell.target.empty()) throw Error("InvalidNotebook", "Its %run names no notebook.");
  if (cell.target.starts_with('-')) throw unsupported("%run with the option " + cell.target);

  const std::string rest(trim(call.substr(std::min(call.size(), end + (is_quoted ? 1 : 0)))));
  if (rest.starts_with('{')) {
    cell.arguments = parse_loose_json(rest).object();
    return cell;
  }
  if (rest.size() > 4000) throw Error("InvalidNotebook", "Its %run is too long.");

  // A value such as $other is that of a widget, and stays as it is written.
  static const std::regex argument(R"re(\$(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))re");
  for (std::sregex_iterator match(rest.begin(), rest.end(), argument), last; match != last; ++match)
    cell.arguments.set(match->str(1), match->str(2) + match->str(3) + match->str(4));
  return cell;
}

// A call may go on over several lines.
std::vector<Cell> run_cells(const Cell& cell) {
  std::vector<std::string> calls;
  for (const std::string& line : split(cell.text, "\n")) {
    if (trim(line).starts_with("%run")) {
      calls.emplace_back(trim(line).substr(4));
    } else if (is_code(line)) {
      calls.back() += " " + line;
    }
  }

  std::vector<Cell> cells;
  for (const std::string& call : calls) cells.push_back(run_cell(cell, call));
  return cells;
}

std::vector<Cell> interpret_cell(const WrittenCell& written, const std::string& by_default) {
  const std::vector<std::string> lines = split(written.text, "\n");
  const auto found = std::ranges::find_if(lines, is_code);
  Cell cell{written};
  // Even with no code in it, it says where the parameters go.
  if (found == lines.end()) return std::vector(written.holds_parameters ? 1U : 0U, cell);

  const std::string_view first = trim(*found);
  const std::string_view magic =
      first.substr(0, first.starts_with('%') ? first.find_first_of(" \t") : 0);
  if (magic == "%run") return run_cells(cell);

  // The rest, such as %pip and %%time, are lines within Python.
  const std::string word =
      lower(magic.substr(std::min(magic.find_first_not_of('%'), magic.size())));
  const bool names_language =
      magic.starts_with("%%") ? !is_one_of(word, "time capture")
                              : is_one_of(word, "python py sql scala r sh fs md md-sandbox skip");
  std::string language = written.language.empty() ? by_default : lower(written.language);
  if (names_language) {
    language = word;
    cell.text = join({found, lines.end()}, "\n");
    cell.text.erase(0, cell.text.find(magic) + magic.size());
    cell.text.insert(0, static_cast<std::size_t>(found - lines.begin()), '\n');
  } else if (!magic.empty()) {
    language = "python";
  }

  const std::optional<Kind> kind = kind_of(language);
  if (!kind) return {};
  cell.kind = *kind;
  if (kind == Kind::Configure && cell.text.contains('{')) {
    const Value settings = parse_loose_json(cell.text.substr(cell.text.find('{')));
    cell.arguments = settings["conf"].object();
    cell.lakehouse = settings["defaultLakehouse"];
  }
  refuse_service_only(cell);
  return {cell};
}

}  // namespace

std::vector<Cell> interpret(const WrittenNotebook& written, const std::string& name) {
  if (written.metadata["kernel_info"]["name"] == Value("sqldatawarehouse"))
    throw unsupported(cat("T-SQL notebooks, such as '", name, "'"),
                      "run its SQL in a Script activity");

  std::vector<Cell> cells;
  for (const WrittenCell& cell : written.cells) {
    try {
      cells.append_range(interpret_cell(cell, written.language));
    } catch (Error& error) {
      error.message = cat("In '", name, "', cell ", cell.number, ": ", error.message);
      error.where = {name, cell.line};
      if (error.need()) error.hint = "give the activity a stand-in under activities in weir.yaml";
      throw;
    }
  }
  return cells;
}

}  // namespace weir::notebooks
