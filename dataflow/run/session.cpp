#include "dataflow/run/session.hpp"

#include <fcntl.h>

#include <algorithm>

#include "dataflow/spark/cluster.hpp"
#include "dataflow/spark/driver.hpp"

namespace weir::dataflow {

namespace fs = std::filesystem;

namespace {

// The state folder is preferred, since the one for temporary files may be held in memory.
Path own_scratch(const connectors::Connections& connections) {
  return connections.state().empty() ? fs::temp_directory_path() : connections.state() / "scratch";
}

ScratchFolder scratch_for(const connectors::Connections& connections, bool on_spark) {
  const pipelines::Config& config = connections.config();
  if (on_spark) check_spark_settings(config);
  const std::string staging = on_spark ? Properties(config.spark, "dataFlows").text("staging") : "";
  if (staging.empty()) return ScratchFolder(own_scratch(connections));
  return ScratchFolder(config.folder / pipelines::expand_environment(staging), true);
}

}  // namespace

Session::Session(connectors::Transfer& shared, Ticks start,
                 const std::optional<std::string>& application)
    : transfer(shared),
      now(start),
      scratch(scratch_for(shared.connections, application.has_value())),
      local(
          open_duckdb(scratch.path(), shared.connections.config().flow_memory_limit, shared.stop)),
      engine(local.get()) {
  if (!application) return;
  cluster = std::make_unique<Cluster>(shared, *local, scratch.path(),
                                      own_scratch(shared.connections), *application);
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

namespace {

constexpr std::pair<std::string_view, std::string_view> dataset_types[] = {
    {"delimited", "DelimitedText"},
    {"parquet", "Parquet"},
    {"json", "Json"},
    {"excel", "Excel"},
    {"xml", "Xml"},
    {"delta", "Delta"},
    {"table", "AzureSqlTable"},
    {"query", "AzureSqlTable"}};

connectors::Dataset inline_dataset(const Terminal& terminal, connectors::Service service) {
  static constexpr std::pair<const char*, const char*> renamed[] = {
      {"schemaName", "schema"},
      {"tableName", "table"},
      {"compressionType", "compressionCodec"},
      {"columnNamesAsHeader", "firstRowAsHeader"}};
  const Properties& options = terminal.options;
  const std::string format = options.required_text("format");
  const auto* type =
      std::ranges::find(dataset_types, format, [](const auto& known) { return known.first; });
  if (type == std::end(dataset_types)) refuse(cat("the inline format '", format, "'"));
  Object properties = options.value().object();
  properties.set("location", options.value());
  for (const auto& [from, to] : renamed) {
    if (options.has(from)) properties.set(to, options[from]);
  }
  return {terminal.name, std::string(type->second), Properties(properties, terminal.name),
          std::move(service)};
}

}  // namespace

Place locate(const pipelines::Program& program, const Terminal& terminal,
             const Properties& activity, Session& session) {
  const bool is_inline = terminal.binding["dataset"].is_null();
  Object reference = terminal.binding[is_inline ? "linkedService" : "dataset"].object();
  if (reference.empty()) invalid("It has neither a dataset nor a linked service.");
  Object parameters = Value(reference)["parameters"].object();
  for (const char* group : {"datasetParameters", "linkedServiceParameters"}) {
    const Value& given = activity[group][terminal.name];
    for (const auto& [name, value] :
         (is_inline && given["linkedService"].is_object() ? given["linkedService"] : given)
             .object()) {
      if (is_inline == (group[0] == 'l')) parameters.set(name, value);
    }
  }
  reference.set("parameters", parameters);
  const Reporter& reporter = session.transfer.reporter;
  Place place{
      {is_inline
           ? inline_dataset(terminal, connectors::resolve_service(program, Properties(reference),
                                                                  session.now, reporter))
           : connectors::resolve_dataset(program, Properties(reference), session.now, reporter)}};
  place.endpoint = connectors::modernised(place.endpoint, true);
  const std::string& type = place.endpoint.dataset.type;
  const auto* known = std::ranges::find_if(
      dataset_types, [&](const auto& entry) { return iequals(entry.second, type); });
  place.format = place.endpoint.is_table()          ? "table"
                 : place.endpoint.is_rest()         ? "rest"
                 : known == std::end(dataset_types) ? ""
                                                    : known->first;
  if (place.format.empty()) refuse(cat("datasets of the type ", type, " in a data flow"));
  return place;
}

}  // namespace weir::dataflow
