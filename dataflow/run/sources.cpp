#include "dataflow/run/sources.hpp"

#include <parquet/metadata.h>

#include <algorithm>

#include "connectors/copy/file_source.hpp"
#include "connectors/rows/json_rows.hpp"
#include "dataflow/run/cluster_text.hpp"
#include "dataflow/run/staging.hpp"

namespace weir::dataflow {
namespace {

using connectors::SelectedFile;

Opened open_table(Session& session, const Terminal& source, connectors::Endpoint endpoint) {
  const Properties& options = source.options;
  Object settings{{"query", options["query"]}};
  if (options.has("procedureName")) {
    Object parameters;
    for (const auto& [name, value] : options["inputs"].object())
      parameters.add(name, Object{{"value", value}});
    settings.add("sqlReaderStoredProcedureName",
                 cat(options.text("schemaName"), options.has("schemaName") ? "." : "",
                     options.text("procedureName")));
    settings.add("storedProcedureParameters", parameters);
  }
  endpoint.settings = Properties(settings);
  session.note_staged(source.name);
  Stage stage(session, false);
  connectors::open_table_source(session.transfer, endpoint, false)->read({}, stage);
  return {{stage.finish()}, stage.rows};
}

// `origins` gets the chosen file that each file of the stream is from.
Opened stage_files(Session& session, connectors::FileSource& reader,
                   const std::vector<SelectedFile>& files, std::vector<std::size_t>& origins,
                   bool& has_misaligned) {
  Stage stage(session, reader.format().dialect() != nullptr);
  DocumentStage documents;
  for (std::size_t i = 0; i < files.size(); ++i) {
    reader.read(reader.unpacked(files[i]), {.whole = true},
                reader.has_documents() ? static_cast<connectors::RowSink&>(documents) : stage);
    documents.end_file();
    origins.resize(reader.has_documents() ? i + 1 : stage.file_count(), i);
  }
  Scanned scanned;
  if (reader.has_documents()) scanned.shapes = documents.copy_to(stage);
  scanned.stream = stage.finish();
  has_misaligned = stage.has_misaligned;
  return {std::move(scanned), stage.rows};
}

std::optional<Opened> read_on_cluster(Session& session, connectors::FileSource& reader,
                                      const std::vector<SelectedFile>& files,
                                      std::vector<std::size_t>& origins, bool& has_misaligned) {
  const auto text = session.cluster ? open_delimited(session, reader, files) : std::nullopt;
  if (!text) return std::nullopt;
  Opened opened{{scan_files(text->stored, text->stored.fields)}, text->stored.rows};
  const connectors::Schema named = text->schemas.empty()
                                       ? connectors::Schema()
                                       : connectors::with_distinct_names(text->schemas[0]);
  for (std::size_t i = 0; Column& column : opened.scanned.stream.columns) {
    column.name = named[i].name;
    for (const connectors::Schema& schema : text->schemas)
      has_misaligned = has_misaligned || !iequals(schema[i].name, text->schemas[0][i].name);
    ++i;
  }
  origins = text->origins;
  return opened;
}

Opened read_files(Session& session, const Terminal& source, const Place& place,
                  std::vector<SelectedFile> files, std::vector<std::size_t>& origins) {
  connectors::Endpoint endpoint = place.endpoint;
  endpoint.settings = Properties(
      Object{{"formatSettings", Object{{"skipLineCount", source.options["skipLines"]}}}});
  connectors::FileSource reader(session.transfer, endpoint, connectors::Selection());
  for (SelectedFile& file : files) file.partitions.clear();
  bool has_misaligned = false;
  std::optional<Opened> opened;
  try {
    opened = read_on_cluster(session, reader, files, origins, has_misaligned);
    if (!opened) {
      session.note_staged(source.name);
      opened = stage_files(session, reader, files, origins, has_misaligned);
    }
  } catch (Error& error) {
    error.hint =
        replace_all(replace_all(error.hint, "skipLineCount", "skipLines"), "'s formatSettings", "");
    throw;
  }
  Scanned& scanned = opened->scanned;
  scanned.by_position =
      !reader.has_documents() && !endpoint.dataset.properties.flag("firstRowAsHeader");
  scanned.is_text = true;
  for (std::size_t i = 0; scanned.by_position && i < scanned.stream.columns.size(); ++i)
    scanned.stream.columns[i].name = cat("_col", i, "_");
  if (has_misaligned)
    session.transfer.warn(cat("The files of '", source.name,
                              "' have different headers. As in ADF, their columns were matched by "
                              "position, so values may be under the wrong names."));
  return std::move(*opened);
}

Opened read_parquet(Session& session, const Terminal& source, connectors::Store& store,
                    const std::vector<SelectedFile>& files, std::vector<std::size_t>& origins) {
  std::vector<connectors::Entry> filled;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].size == 0) continue;
    filled.push_back(files[i]);
    origins.push_back(i);
  }
  const Stored stored = open_parquet(session, store, filled);
  if (stored.is_staged) session.note_staged(source.name);
  return {{scan_files(stored, stored.fields)}, stored.rows};
}

void add_file_columns(Stream& stream, const Properties& options,
                      const std::vector<SelectedFile>& files,
                      const std::vector<std::size_t>& origins) {
  std::vector<std::pair<std::string, std::vector<std::optional<std::string>>>> added;
  const auto set = [&](const std::string& name, std::size_t file, const std::string& value) {
    auto column = std::ranges::find(added, name, [](const auto& entry) { return entry.first; });
    if (column == added.end()) column = added.emplace(added.end(), name, origins.size());
    if (value != "__HIVE_DEFAULT_PARTITION__") column->second[file] = value;
  };
  for (std::size_t i = 0; i < origins.size(); ++i) {
    for (const auto& [name, value] : files[origins[i]].partitions) set(name, i, value);
    if (options.has("rowUrlColumn"))
      set(options.text("rowUrlColumn"), i, files[origins[i]].relative);
  }
  if (added.empty() && options.has("rowUrlColumn"))
    added.emplace_back(options.text("rowUrlColumn"), 0);
  for (const auto& [name, values] : added) {
    std::erase_if(stream.columns, [&](const Column& column) { return iequals(column.name, name); });
    stream.columns.push_back({name, stream.add(by_file(stream, values))});
  }
}

// Where `moveFiles` puts each file, in their order.
std::vector<std::string> move_targets(const std::vector<SelectedFile>& files,
                                      const std::string& container, const Array& folders) {
  if (folders.size() != 2) invalid("moveFiles takes two folders: from, and to.");
  const std::string from = connectors::join_path({container, folders[0].string()});
  std::vector<std::string> targets;
  for (const SelectedFile& file : files) {
    if (file.path != from && !file.path.starts_with(from + "/") && !from.empty())
      invalid(cat("moveFiles moves from '", from, "', but '", file.path, "' is not under it."));
    targets.push_back(
        connectors::join_path({container, folders[1].string(),
                               file.path == from ? file.name() : file.path.substr(from.size())}));
  }
  return targets;
}

// A file that a sink has just written over is no longer the one that was read.
void dispose(connectors::Store& store, const std::vector<SelectedFile>& files,
             const std::vector<std::string>& targets) {
  std::vector<std::string> spent;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const auto now = store.find(files[i].path);
    if (!now || now->modified != files[i].modified || now->size != files[i].size ||
        (!targets.empty() && store.describe(targets[i]) == store.describe(files[i].path)))
      continue;
    spent.push_back(files[i].path);
    if (targets.empty()) continue;
    const auto output = store.create(targets[i]);
    connectors::for_each_chunk(*store.open(files[i].path),
                               [&](std::string_view chunk) { output->write(chunk); });
    output->seal();
    output->commit();
  }
  store.flush();
  for (const std::string& path : spent) store.remove(path);
  store.flush();
}

Opened open_files(Session& session, const Terminal& source, const Place& place) {
  const Properties& options = source.options;
  const std::shared_ptr<connectors::Store> store =
      session.transfer.connections.store(place.endpoint.dataset.service, session.transfer.stop);
  const connectors::FileLocation location(place.endpoint.dataset);
  const std::vector<SelectedFile> files = choose_files(*store, location, options);
  std::vector<std::size_t> origins;
  Opened opened = place.format == "parquet" ? read_parquet(session, source, *store, files, origins)
                                            : read_files(session, source, place, files, origins);
  add_file_columns(opened.scanned.stream, options, files, origins);
  if (options.flag("purgeFiles") || options.has("moveFiles")) {
    opened.finish = [store, files,
                     targets =
                         options.has("moveFiles")
                             ? move_targets(files, location.container, options.array("moveFiles"))
                             : std::vector<std::string>()] { dispose(*store, files, targets); };
  }
  return opened;
}

}  // namespace

Stream scan_files(const Stored& stored, const std::vector<Field>& columns) {
  Node scan{.stored = stored.from};
  Stream stream;
  for (const char* place : {"file number", "row in file"})
    stream.order.push_back(sort_key(
        scan.outputs.emplace_back(new_column(long_type), operation(place, long_type)).column));
  for (const auto& [name, type] : columns) {
    const auto found = std::ranges::find(stored.fields, name, &Field::name);
    const Expr value = found == stored.fields.end()
                           ? Expr()
                           : operation("stored", found->type, {text_literal(name)});
    const Output& output = scan.outputs.emplace_back(
        new_column(type), value.type == type ? value : operation("cast", type, {value}));
    stream.columns.push_back({.name = name, .value = output.column, .drifted = true});
  }
  stream.node = std::make_shared<Node>(std::move(scan));
  return stream;
}

Expr by_file(const Stream& stream, const std::vector<std::optional<std::string>>& values) {
  std::vector<Expr> items;
  for (const auto& value : values) items.push_back(literal(string_type, value));
  return operation("at", string_type,
                   {operation("array", Type::array_of(string_type), items),
                    arithmetic('+', stream.order[0].arguments[0], number(1))});
}

Opened open_source(Session& session, const Terminal& source, const Place& place) {
  Opened opened = place.format == "table"   ? open_table(session, source, place.endpoint)
                  : place.format == "delta" ? open_delta_source(session, source, place)
                                            : open_files(session, source, place);
  if (source.options.has("limit")) {
    Stream& stream = opened.scanned.stream;
    const std::int64_t limit = source.options.integer("limit", 0, 0, INT64_MAX);
    stream.filter(test("<=", {stream.add(over(operation("rowNumber", long_type), {}, stream.order)),
                              number(limit)}));
    stream.is_in_order = false;
    opened.rows = std::min(opened.rows, limit);
  }
  return opened;
}

}  // namespace weir::dataflow
