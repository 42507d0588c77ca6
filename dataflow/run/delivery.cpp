#include "dataflow/run/delivery.hpp"

#include <algorithm>

#include "connectors/stores/selection.hpp"
#include "core/json.hpp"
#include "datasets/written.hpp"

namespace weir::dataflow {
namespace {

// Equal for two sinks that write to one table, or to one folder.
std::string destination_of(const datasets::Endpoint& place) {
  const std::string service = lower(place.service.name) + to_json(place.service.parameters);
  if (!place.table()) return service + place.location().folder_path();

  const auto& [schema, table] = place.table()->name;
  return cat(service, lower(schema.empty() ? "dbo" : schema), ".", lower(table));
}

}  // namespace

std::optional<Cause> find_overwrite(const Sink& earlier, const datasets::Endpoint& earlier_place,
                                    const Sink& later, const datasets::Endpoint& later_place) {
  std::string what;
  if (!later_place.files()) {
    for (const char* option : {"truncate", "deltaTruncate", "recreate", "overwrite"}) {
      if (later.options.flag(option)) what = cat("has ", option, ", and so empties the table that");
    }
  } else if (earlier.partitioning != "key" && later.partitioning != "key") {
    for (const std::string& name : later.list("partitionFileNames")) {
      if (std::ranges::contains(earlier.list("partitionFileNames"), name))
        what = cat("replaces the file '", name, "' that");
    }
  }

  if (what.empty() || earlier_place.place.index() != later_place.place.index() ||
      destination_of(earlier_place) != destination_of(later_place))
    return std::nullopt;
  return Cause{
      cat("The sink '", later.name, "' ", what, " the sink '", earlier.name, "' writes."),
      "unite the streams before one sink, or let only the first of them replace what is there"};
}

void Delivery::timed(Entry& entry, const std::function<void()>& work) {
  const Clock clock;
  const Ticks start = clock.now();
  try {
    work();
  } catch (...) {
    throw at_step(current_error(), "sink", entry.sink.name);
  }
  entry.duration += clock.now() - start;
}

void Delivery::add(const Sink& sink, const datasets::Endpoint& place,
                   const std::optional<datasets::Endpoint>& rejects) {
  Medium medium = Medium::Files;
  if (place.table()) medium = Medium::Table;
  if (place.delta()) medium = Medium::Delta;

  Entry& entry = entries_.emplace_back(sink, place, medium);
  timed(entry, [&] {
    if (medium == Medium::Table) {
      entry.writer = prepare_table_sink(session_, sink, place, rejects, transactions_);
    } else {
      entry.writer =
          (medium == Medium::Delta ? prepare_delta_sink : prepare_file_sink)(session_, sink, place);
    }
  });
}

void Delivery::add_cache(const Sink& sink,
                         const std::function<std::unique_ptr<SinkWriter>()>& prepare) {
  Entry& entry = entries_.emplace_back(sink, std::nullopt, Medium::Cache);
  timed(entry, [&] { entry.writer = prepare(); });
}

void Delivery::each(Medium medium, void (SinkWriter::*step)()) {
  for (Entry& entry : entries_) {
    if (entry.medium == medium) timed(entry, [&] { (*entry.writer.*step)(); });
  }
}

void Delivery::commit(Medium medium) {
  for (Entry& entry : entries_) {
    if (entry.medium != medium) continue;
    const std::size_t reported = session_.transfer.written.size();
    timed(entry, [&] { entry.writer->commit(); });
    report_written(entry, reported);
  }
}

// File sinks see for themselves whether they meet, since they know their names by then.
void Delivery::check_overwrites() {
  for (auto later = entries_.begin(); later != entries_.end(); ++later) {
    for (auto earlier = entries_.begin(); earlier != later; ++earlier) {
      if (later->medium < Medium::Delta || earlier->medium != later->medium ||
          earlier->writer->rows() == 0)
        continue;
      const auto cause =
          find_overwrite(earlier->sink, earlier->place.value(), later->sink, later->place.value());
      if (cause)
        timed(*later, [&] { session_.transfer.reporter.lose(Loss::SinkOverwritten, *cause); });
    }
  }
}

// Whether writing the same rows again would leave each sink as writing them once does.
bool Delivery::is_repeatable() const {
  return std::ranges::all_of(entries_, [](const Entry& entry) {
    const Properties& options = entry.sink.options;
    return entry.medium == Medium::Cache || entry.writer->rows() == 0 ||
           !entry.sink.allows(Mark::Insert) || options.flag("recreate") ||
           (entry.medium == Medium::Files && options.has("partitionFileNames")) ||
           empties_delta_table(entry.sink);
  });
}

// Of the commits, Delta's are the likeliest to fail, and a rename the least likely.
void Delivery::commit_tables() {
  session_.checkpoints.prepare(is_repeatable());
  try {
    commit(Medium::Delta);
  } catch (const Error& error) {
    const bool was_refused = error.code == stale_delta_read || error.code == "DeltaConflict";
    if (was_refused && session_.changed_delta_tables.empty()) session_.checkpoints.abandon();
    throw;
  }
  transactions_.commit();
}

void Delivery::deliver() {
  // Tables come last, since they keep other writers waiting from then on.
  each(Medium::Files, &SinkWriter::stage);
  each(Medium::Delta, &SinkWriter::stage);
  check_overwrites();
  try {
    transactions_.begin();
    each(Medium::Table, &SinkWriter::stage);
    commit_tables();
  } catch (const Error& error) {
    throw copy::as_sql_failure(error);
  }
  commit(Medium::Table);
  commit(Medium::Files);
  session_.checkpoints.commit();

  each(Medium::Files, &SinkWriter::tidy);
  each(Medium::Delta, &SinkWriter::tidy);
}

// Leaves one entry for the sink, under its name. Files have reported themselves, from `first` on.
void Delivery::report_written(const Entry& entry, std::size_t first) {
  Array& written = session_.transfer.written;
  const bool is_table = entry.medium != Medium::Files;
  if (!is_table && written.size() == first) return;
  Object described =
      is_table ? datasets::describe_written(entry.place.value()) : written[first].object();
  described.set("label", entry.sink.name);

  std::vector<std::string> files;
  for (std::size_t i = first; i < written.size(); ++i)
    files.append_range(datasets::written_files(written[i]));
  datasets::set_written_files(described, files);
  written.resize(first);
  written.emplace_back(std::move(described));
}

Delivery::Outcome Delivery::outcome_of(std::size_t sink) const {
  return {entries_[sink].writer->rows(), entries_[sink].duration};
}

}  // namespace weir::dataflow
