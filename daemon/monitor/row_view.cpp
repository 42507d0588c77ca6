#include <algorithm>
#include <ranges>
#include <thread>

#include "activities/footprint.hpp"
#include "activities/registry.hpp"
#include "copy/source.hpp"
#include "core/json.hpp"
#include "daemon/monitor/course.hpp"
#include "dataflow/preview_call.hpp"
#include "datasets/written.hpp"

namespace weir::daemon {
namespace {

using dataflow::Preview;

constexpr std::int64_t page_size = 50;
// Each page reads all the rows before it again.
constexpr std::int64_t most_rows = 10'000;
constexpr Ticks patience = 20 * ticks_per_second;

// Gives that many rows from the start.
using FirstRows = std::function<Preview(std::int64_t, copy::Transfer&)>;

Preview read_in_time(const Ask& ask, std::int64_t count, const FirstRows& read) {
  const std::stop_source stop;
  const std::jthread timer([&stop](const std::stop_token& done) {
    try {
      sleep_thread(patience, done);
    } catch (const Error&) {
      return;
    }
    stop.request_stop();
  });

  copy::Transfer transfer{ask.site.workspace.connections(), stop.get_token()};
  try {
    return read(count, transfer);
  } catch (const Error&) {
    if (!stop.stop_requested()) throw;
    throw Error("Timeout", "The rows did not come within 20 seconds.", "try weir peek");
  }
}

// The page that starts at the row which the request names.
Object page_of(const Ask& ask, const FirstRows& read) {
  const std::int64_t from = ask.query.integer("from", 0, 0, most_rows - page_size);
  const Preview preview = read_in_time(ask, from + page_size + 1, read);

  Array columns;
  for (const auto& [name, type] : preview.columns)
    columns.emplace_back(Object{{"name", name}, {"type", type}});

  const Redactor& redactor = ask.site.workspace.redactor();
  Array rows;
  for (const Value& row : preview.rows | std::views::drop(from) | std::views::take(page_size)) {
    Array cells;
    for (const auto& column : preview.columns) {
      const Value& cell = row[column.first];
      cells.push_back(cell.is_null() ? Value() : abbreviate(redactor.redact(to_text(cell)), 2000));
    }
    rows.emplace_back(std::move(cells));
  }

  const std::int64_t next = from + page_size;
  const bool has_more = std::ssize(preview.rows) > next;
  return {{"columns", columns},
          {"rows", rows},
          {"from", from},
          {"hasMore", has_more},
          {"previous", from == 0 ? Value() : std::max<std::int64_t>(from - page_size, 0)},
          {"next", has_more && next + page_size <= most_rows ? next : Value()}};
}

pipelines::Program program_of(const Ask& ask, const engine::RunRecord& run) {
  activities::Workspace& workspace = ask.site.workspace;
  const Value sources = ask.site.engine.sources_of(ask.history().origin(run));
  return workspace.link(pipelines::Factory(workspace.factory().root(), sources),
                        pipelines::Kind::Pipeline, run.pipeline);
}

// A Copy may write its run's id into each row. That is all that tells them from a table's other
// rows.
struct Stamp {
  std::string column;
  std::string run_id;
};

std::optional<Stamp> stamp_of(const Ask& ask, const engine::RunRecord& run,
                              const engine::ActivityRecord& copy) {
  // A rerun may have taken the result over from any earlier run of its group.
  const std::vector<engine::RunRecord> group = ask.history().group_up_to(run.id);
  const Array& mappings = copy.input["translator"]["mappings"].array();

  for (const Value& added : copy.input["source"]["additionalColumns"].array()) {
    const std::string& value = added["value"].string();
    if (!std::ranges::contains(group, value, &engine::RunRecord::id)) continue;
    if (mappings.empty()) return Stamp{added["name"].string(), value};

    for (const Value& mapping : mappings) {
      if (iequals(mapping["source"]["name"].string(), added["name"].string()))
        return Stamp{mapping["sink"]["name"].string(), value};
    }
  }
  return std::nullopt;
}

Preview first_rows(datasets::Endpoint endpoint, const std::optional<Stamp>& stamp,
                   std::int64_t count, copy::Transfer& transfer) {
  if (endpoint.delta()) return dataflow::preview_delta(endpoint, {}, count, transfer);

  if (auto* table = std::get_if<datasets::TableEndpoint>(&endpoint.place); table && stamp) {
    const auto database =
        transfer.connections.database(endpoint.service, transfer.stop, transfer.reporter);
    table->query = cat("SELECT * FROM ", database->quote(table->name), " WHERE ",
                       database->quote_column(stamp->column), " = '", stamp->run_id, "'");
  }

  const copy::Sample sample = copy::read_sample(transfer, endpoint, count);
  Preview preview{.rows = sample.rows};
  for (const connectors::Column& column : sample.schema)
    preview.columns.emplace_back(column.name, column.type_text());
  return preview;
}

std::string literal_of(const Value& value) {
  if (value.is_null()) return "NULL";
  if (value.is_number()) return to_text(value);
  return cat("'", replace_all(to_text(value), "'", "''"), "'");
}

std::string sql_of(const datasets::TableEndpoint& source) {
  if (source.reads_whole_table()) return "SELECT * FROM " + datasets::qualified_name(source.name);

  std::vector<std::string> arguments;
  for (const connectors::SqlParameter& parameter : source.parameters)
    arguments.push_back(cat(" @", parameter.name, " = ", literal_of(parameter.value)));
  return cat("EXEC ", source.procedure, join(arguments, ","));
}

}  // namespace

Value source_sql(const Ask& ask, const engine::RunRecord& run,
                 const engine::ActivityRecord& attempt) try {
  const bool has_plain_input =
      attempt.input.is_object() && attempt.sealed.empty() && !attempt.stand_in;
  if (!has_plain_input || !is_one_of(attempt.type, "Copy Lookup")) return {};

  const pipelines::Program program = program_of(ask, run);
  const pipelines::Activity* activity =
      find_activity(program.pipeline(run.pipeline).body, attempt.path);
  if (!activity) return {};

  const datasets::ProgramResolver resolver(program, attempt.start);
  activities::Footprint footprint;
  activities::bind_activity({resolver, ask.site.workspace.connections()}, run.pipeline, *activity,
                            attempt.input)
      ->describe(footprint);

  const datasets::TableEndpoint* table =
      footprint.sources.empty() ? nullptr : footprint.sources[0].table();
  if (!table || !table->query.empty()) return {};
  return ask.site.workspace.redactor().redact(sql_of(*table));
} catch (const Error&) {
  return {};  // Then the activity failed before it sent anything, and says why.
}

Value view_rows(const Ask& ask) {
  const engine::RunRecord run = ask.run();
  const auto records =
      ask.history().activities(run, Array{ask.query.integer("ordinal", 0, 0, INT64_MAX)});
  const auto sink = static_cast<std::size_t>(ask.query.integer("sink", 0, 0, INT64_MAX));
  // What was masked in its settings may have become a part of its rows.
  if (records.empty() || !records[0].sealed.empty() ||
      sink >= records[0].checkpoint["written"].array().size())
    throw Error("NotFound", "That activity wrote no rows that can be shown.");

  const Value& written = records[0].checkpoint["written"].array()[sink];
  const std::vector<std::string> files = datasets::written_files(written);
  const std::string file =
      files.empty()
          ? ""
          : files[static_cast<std::size_t>(ask.query.integer("file", 0, 0, std::ssize(files) - 1))];
  const pipelines::Program program = program_of(ask, run);
  const datasets::Endpoint endpoint = datasets::endpoint_written(
      program, ask.site.workspace.connections(), written, file, records[0].start);
  const auto stamp = endpoint.table() ? stamp_of(ask, run, records[0]) : std::nullopt;

  std::string note =
      "The whole table, as it is now. Nothing in it tells this run's rows from the others.";
  if (endpoint.files()) note = "A file that this run wrote, as it is now.";
  if (stamp)
    note = cat("The rows that this run wrote, as they are now: those with its id in ",
               stamp->column, ".");

  Object view = page_of(ask, std::bind_front(first_rows, endpoint, stamp));
  view.add("place", cat(endpoint.service.name, ": ", endpoint.describe()));
  view.add("note", note);
  view.add("files", Array(files.begin(), files.end()));
  return view;
}

Value view_step_rows(const Ask& ask) {
  const auto definitions = ask.site.catalog.current();
  const pipelines::Program program =
      ask.site.workspace.link(definitions->factory, pipelines::Kind::DataFlow, ask.name);
  const dataflow::Request request{program,
                                  dataflow::typed_call(ask.name, ask.query["parameters"].object()),
                                  ask.site.workspace.clock().now()};

  return page_of(ask, [&](std::int64_t count, copy::Transfer& transfer) {
    return dataflow::preview(request, ask.query.required_text("step"), count, transfer);
  });
}

}  // namespace weir::daemon
