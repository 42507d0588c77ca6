#include "copy/marks.hpp"

#include "cli/commands.hpp"
#include "cli/inputs.hpp"
#include "cli/interrupt.hpp"
#include "cli/terminal.hpp"
#include "core/json.hpp"

namespace weir::cli {
namespace {

using pipelines::Kind;

struct Table {
  std::string job;
  std::string name;
  std::string key;
};

std::vector<Table> tables_of(const pipelines::Definition& job) {
  std::vector<Table> tables;
  for (const Value& activity : job.properties.value_or(Value())["activities"].array()) {
    const Value& own = activity["typeProperties"]["copyJob"];
    if (own["isIncremental"].boolean())
      tables.push_back({job.name, activity["name"].string(), own["key"].string()});
  }
  return tables;
}

std::vector<Table> chosen_tables(const pipelines::Factory& factory, const Arguments& arguments) {
  std::vector<Table> tables;
  if (arguments.subject.empty()) {
    for (const auto& job : factory.all(Kind::Pipeline)) tables.append_range(tables_of(job));
    return tables;
  }

  tables = tables_of(factory.find(Kind::Pipeline, arguments.subject));
  if (tables.empty())
    throw Error("InvalidArgument", cat("'", arguments.subject, "' is no incremental Copy job."));
  if (arguments.step.empty()) return tables;

  const std::vector<std::string> names = names_of(tables);
  std::erase_if(tables, [&](const Table& table) { return !iequals(table.name, arguments.step); });
  if (!tables.empty()) return tables;
  throw Error("InvalidArgument", cat("The job has no table '", arguments.step, "'."),
              suggest(arguments.step, names));
}

std::string in_words(const copy::Mark& mark) {
  const Value& reached = mark.reached;
  std::string text = "no mark, so the next run copies it whole";
  if (reached["files"].is_object()) {
    text = counted(std::ssize(reached["files"].object()), "file") + " copied";
  } else if (reached["lsn"].is_string()) {
    text = "changes up to " + reached["lsn"].string();
  } else if (reached["value"].is_string()) {
    text = cat(reached["column"].string(), " up to ", reached["value"].string());
  }
  return mark.pending.is_null() ? text
                                : text + "; the next run finds out if the last one's rows arrived";
}

}  // namespace

int marks_command(const Arguments& arguments, Redactor& redactor) {
  const Interrupt interrupt;
  activities::Workspace workspace(workspace_options(arguments), redactor);

  Array all;
  for (const Table& table : chosen_tables(workspace.factory(), arguments)) {
    copy::Mark mark(workspace.prepare_state(), table.key, interrupt.token());
    if (arguments.rebuild) mark.reset();
    all.emplace_back(Object{{"job", table.job},
                            {"table", table.name},
                            {"mark", mark.reached},
                            {"pending", mark.pending}});
    if (!arguments.json) out().write(cat(table.job, "/", table.name, ": ", in_words(mark), "\n"));
  }

  if (arguments.json) print_json(Object{{"marks", all}});
  if (all.empty() && !arguments.json) out().write("There is no incremental Copy job.\n");
  return 0;
}

}  // namespace weir::cli
