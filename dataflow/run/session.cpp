#include "dataflow/run/session.hpp"

#include <fcntl.h>

#include <algorithm>

#include "dataflow/spark/spark.hpp"
#include "spark/settings.hpp"

namespace weir::dataflow {

namespace fs = std::filesystem;

namespace {

// The state folder is preferred, since the one for temporary files may be held in memory.
Path own_scratch(const datasets::Connections& connections) {
  return connections.state().empty() ? fs::temp_directory_path() : connections.state() / "scratch";
}

ScratchFolder scratch_for(const datasets::Connections& connections, bool on_spark) {
  const pipelines::Config& config = connections.config();
  if (on_spark) {
    spark::check_settings(config, spark::Work::Flow);
    if (const auto staging = spark::staging_folder(config)) return ScratchFolder(*staging, true);
  }
  return ScratchFolder(own_scratch(connections));
}

}  // namespace

Session::Session(copy::Transfer& shared, Ticks start, const std::optional<std::string>& application,
                 const std::string& checkpoint_key)
    : transfer(shared),
      now(start),
      scratch(scratch_for(shared.connections, application.has_value())),
      checkpoints(
          shared.connections.state().empty() ? "" : shared.connections.state() / "checkpoints",
          checkpoint_key, shared.stop),
      local(
          open_duckdb(scratch.path(), shared.connections.config().flow_memory_limit, shared.stop)),
      engine(local.get()) {
  if (!application) return;
  cluster = open_cluster(shared, *local, scratch.path(), *application);
  engine = cluster.get();
}

Session::~Session() = default;

// A link, since an engine would take * or [ in the real name for a pattern.
std::string Session::readable(connectors::Store& store, const std::string& path) {
  const Path name = scratch.new_file();
  const auto input = store.open(path);
  if (const auto local = store.local_file(path)) {
    fs::create_symlink(*local, name);
  } else {
    File copy(name, O_WRONLY | O_CREAT);
    connectors::for_each_chunk(*input, [&](std::string_view chunk) { copy.write(chunk); });
  }
  return name.string();
}

std::string Session::url_of(connectors::Store& store, const std::string& path) {
  return store.local_file(path) ? "file://" + readable(store, path) : store.url(path);
}

std::string Session::select(const Stream& stream, const std::vector<Expr>& values,
                            bool in_order) const {
  const bool must_sort = in_order && (cluster || !stream.is_in_order);
  return to_sql(engine->dialect(), stream.node, values,
                must_sort ? stream.order : std::vector<Expr>());
}

std::string Session::keep_locally(const std::string& sink, const Stream& stream,
                                  const std::vector<Expr>& values) const {
  note_staged(sink);
  const std::string sql = select(stream, values, true);
  return cluster ? cluster->fetch(sql) : local->keep(sql);
}

void Session::note_staged(const std::string& name) const {
  if (cluster && !std::ranges::contains(cluster->staged, name)) cluster->staged.push_back(name);
}

}  // namespace weir::dataflow
