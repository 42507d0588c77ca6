#include "dataflow/run/sources.hpp"

#include <algorithm>
#include <map>

#include "connectors/formats/batch_format.hpp"
#include "connectors/rows/json_rows.hpp"
#include "connectors/stores/folder_store.hpp"
#include "copy/file_source.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"
#include "dataflow/plan/conversions.hpp"
#include "dataflow/run/staging.hpp"
#include "dataflow/spark/spark.hpp"

namespace weir::dataflow {
namespace {

using connectors::SelectedFile;

// `origins` gets the chosen file that each file of the stream is from.
Opened stage_files(Session& session, copy::FileSource& reader,
                   const std::vector<SelectedFile>& files, std::vector<std::size_t>& origins) {
  Stage stage(session, reader.format().has_header());
  DocumentStage documents;
  for (std::size_t i = 0; i < files.size(); ++i) {
    reader.read(reader.unpacked(files[i]), {.whole = true},
                reader.has_documents() ? static_cast<connectors::RowSink&>(documents) : stage);
    documents.end_file();
    origins.resize(reader.has_documents() ? i + 1 : stage.file_count(), i);
  }
  NameMap<Type> shapes = reader.has_documents() ? documents.copy_to(stage) : NameMap<Type>();
  Scanned scanned = stage.finish();
  scanned.shapes = std::move(shapes);
  return {std::move(scanned), stage.rows};
}

std::optional<Opened> read_on_cluster(Session& session, copy::FileSource& reader,
                                      const std::vector<SelectedFile>& files,
                                      std::vector<std::size_t>& origins) {
  const auto text =
      session.cluster ? session.cluster->read_delimited(session, reader, files) : std::nullopt;
  // Spark takes columns by their places, and passes over a file that has none.
  const auto is_like_first = [&](const connectors::Schema& schema) {
    return std::ranges::equal(names_of(schema), names_of(text->schemas[0]), iequals);
  };
  if (!text || !std::ranges::all_of(text->schemas, is_like_first) ||
      (!files.empty() && text->origins.empty()))
    return std::nullopt;
  Opened opened{{scan_files(text->stored, text->stored.fields)}, text->stored.rows};
  const connectors::Schema named = text->schemas.empty()
                                       ? connectors::Schema()
                                       : connectors::with_distinct_names(text->schemas[0]);
  for (std::size_t i = 0; Column& column : opened.scanned.stream.columns)
    column.name = named[i++].name;
  origins = text->origins;
  return opened;
}

bool is_one_named_file(const std::vector<SelectedFile>& files, const datasets::Endpoint& place) {
  return files.size() == 1 && files[0].path == place.location().path();
}

Opened read_files(Session& session, const Terminal& source, const datasets::Endpoint& place,
                  std::vector<SelectedFile> files, std::vector<std::size_t>& origins) {
  for (SelectedFile& file : files) file.partitions.clear();
  copy::FileSource reader(
      session.transfer, place,
      connectors::Selection{.files = files, .is_one_named_file = is_one_named_file(files, place)});

  std::optional<Opened> opened = read_on_cluster(session, reader, files, origins);
  if (!opened) {
    session.note_staged(source.name);
    opened = stage_files(session, reader, files, origins);
  }

  Scanned& scanned = opened->scanned;
  scanned.by_position = !reader.format().names_columns();
  scanned.is_text = true;
  for (std::size_t i = 0; scanned.by_position && i < scanned.stream.columns.size(); ++i)
    scanned.stream.columns[i].name = cat("_col", i, "_");
  return std::move(*opened);
}

// Parquet files are read as one table, and its type for a column may not hold each file's values.
void suspect_mixed_types(Session& session, const Stored& stored,
                         const std::vector<connectors::Entry>& files, Scanned& scanned) {
  for (const Column& column : scanned.stream.columns) {
    const auto is_this = [&](const std::string& name) { return iequals(name, column.name); };
    if (std::ranges::none_of(stored.of_mixed_types, is_this)) continue;
    const auto find = [&session, files, local = stored.local_files,
                       merged = Field{column.name, column.value.type}]() -> std::optional<Cause> {
      for (std::size_t i = 0; i < local.size(); ++i) {
        const auto changed = changed_by_merging(*session.local, local[i], merged);
        if (!changed) continue;
        const std::string sample = sample_of(*changed);
        return Cause{cat("The files have '", merged.name, "' in different types, and as ",
                         merged.type.text(), " the value ", sample, " of '", files[i].path,
                         "' would lose digits."),
                     "read the files of each type with a source of their own", sample};
      }
      return std::nullopt;
    };
    scanned.suspicions.push_back({Loss::DigitsCut, column.value, find});
  }
}

Opened read_parquet(Session& session, const Terminal& source,
                    const std::shared_ptr<connectors::Store>& store,
                    const std::vector<SelectedFile>& files, std::vector<std::size_t>& origins) {
  std::vector<connectors::Entry> filled;
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (files[i].size == 0) continue;
    filled.push_back(files[i]);
    origins.push_back(i);
  }
  const Stored stored = open_parquet(session, *store, filled);
  if (stored.is_staged) session.note_staged(source.name);
  Opened opened{{scan_files(stored, stored.fields)}, stored.rows};

  for (const Column& column : opened.scanned.stream.columns) {
    if (!stored.in_nanoseconds.contains(column.name)) continue;
    const auto find = [&session, store, filled, local = stored.local_files,
                       name = column.name]() -> std::optional<Cause> {
      for (std::size_t i = 0; i < filled.size(); ++i) {
        if (!has_nanoseconds(local.empty() ? session.readable(*store, filled[i].path) : local[i],
                             name))
          continue;
        return Cause{cat("'", filled[i].path, "' has times in '", name,
                         "' with nanoseconds, and a data flow keeps only microseconds."),
                     "have the file written in microseconds, or leave the column out"};
      }
      return std::nullopt;
    };
    opened.scanned.suspicions.push_back({Loss::TimeCut, column.value, find});
  }
  suspect_mixed_types(session, stored, filled, opened.scanned);
  return opened;
}

// Avro and ORC have nested types, which only Parquet can bring to an engine.
Opened read_as_parquet(Session& session, const Terminal& source, const datasets::Endpoint& place,
                       connectors::Store& store, std::vector<SelectedFile> files,
                       std::vector<std::size_t>& origins) {
  const auto& format = dynamic_cast<const connectors::BatchFormat&>(*place.files()->format);
  const std::shared_ptr scratch = connectors::open_folder_store(session.scratch.path());
  session.note_staged(source.name);
  for (SelectedFile& file : files) {
    session.transfer.check_stop();
    if (file.size == 0) continue;
    const Path parquet = session.scratch.new_file();
    try {
      format.to_parquet(*store.open(file.path), parquet);
    } catch (const Error& error) {
      throw connectors::in_file(error, file.path);
    }
    static_cast<connectors::Entry&>(file) = scratch->find(parquet.filename().string()).value();
  }
  return read_parquet(session, source, scratch, files, origins);
}

// ADF goes by the time of change alone, and so misses a file that arrives with an older one. Here
// the mark lists the files.
void keep_new_files(Session& session, const Terminal& source, const datasets::Endpoint& place,
                    std::vector<SelectedFile>& files) {
  Checkpoints::Mark& mark =
      open_mark(session, source, place, to_json(source.options["wildcardPaths"]));
  std::map<std::string, Value> seen;
  for (const auto& [path, version] : mark.last["files"].object()) seen.emplace(path, version);
  // One that is not chosen now may be again, unless it is gone.
  const bool is_narrowed = source.options.has("modifiedAfter") ||
                           source.options.has("modifiedBefore") || source.options.flag("fileList");
  std::map<std::string, Value> now = is_narrowed ? seen : std::map<std::string, Value>();

  const bool skips = skips_initial_load(session, source, mark);
  std::erase_if(files, [&](const SelectedFile& file) {
    const Value& version = now[file.path] = cat(file.size, " ", file.modified);
    return skips || seen[file.path] == version;
  });
  Object listed;
  for (const auto& [path, version] : now) listed.add(path, version);
  mark.next = Object{{"files", std::move(listed)}};
}

void add_file_columns(Scanned& scanned, const Properties& options,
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
  for (const auto& [name, values] : added)
    add_file_column(scanned, name, by_file(scanned.stream, values));
}

// Has messages name a row's file, before whatever else is known of its place.
void name_files(Scanned& scanned, const std::vector<SelectedFile>& files,
                const std::vector<std::size_t>& origins) {
  std::vector<std::string> paths;
  for (const std::size_t origin : origins) paths.push_back(files[origin].path);
  scanned.describe_position =
      [paths = std::make_shared<const std::vector<std::string>>(std::move(paths)),
       within = scanned.describe_position](std::int64_t file, std::int64_t row) {
        return cat("'", paths->at(static_cast<std::size_t>(file)), "'",
                   within ? ", " + within(file, row) : "");
      };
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

Opened open_files(Session& session, const Terminal& source, const datasets::Endpoint& place) {
  const Properties& options = source.options;
  const std::shared_ptr<connectors::Store> store =
      session.transfer.connections.store(place.service, session.transfer.stop);
  const connectors::FileLocation& location = place.location();
  const connectors::Format& format = *place.files()->format;
  const bool is_parquet = !format.parquet_codec().empty();
  const bool has_batches = dynamic_cast<const connectors::BatchFormat*>(&format) != nullptr;
  std::vector<SelectedFile> files =
      choose_files(*store, location, options, session.transfer.reporter);
  if (options.flag("enableCdc")) keep_new_files(session, source, place, files);
  const auto is_empty = [](const SelectedFile& file) { return file.size == 0; };
  if ((is_parquet || has_batches) && !files.empty() && std::ranges::all_of(files, is_empty)) {
    session.transfer.reporter.lose(
        Loss::EmptyFile, {cat("The file '", files[0].path, "' is empty."), "export it again"});
  }
  std::vector<std::size_t> origins;
  Opened opened;
  if (is_parquet) {
    opened = read_parquet(session, source, store, files, origins);
  } else if (has_batches) {
    opened = read_as_parquet(session, source, place, *store, files, origins);
  } else {
    opened = read_files(session, source, place, files, origins);
  }
  add_file_columns(opened.scanned, options, files, origins);
  name_files(opened.scanned, files, origins);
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

Checkpoints::Mark& open_mark(Session& session, const Terminal& source,
                             const datasets::Endpoint& place, const std::string& way) {
  // The rows past a limit would be marked as read.
  if (source.options.has("limit")) refuse("a limit on a source that reads only what is new");
  // A query or a service's parameters may hold a secret, and the place is kept in clear.
  const Array rest{place.service.parameters, place.table() ? place.table()->query : "", way};
  return session.checkpoints.open(
      source.name, cat(place.service.name, " ",
                       place.table() && !place.table()->query.empty() ? "query" : place.describe(),
                       " ", sha256_hex(to_json(rest)).substr(0, 16)));
}

bool skips_initial_load(const Session& session, const Terminal& source,
                        const Checkpoints::Mark& mark) {
  return session.checkpoints.are_kept() && mark.last.is_null() &&
         source.options.flag("skipInitialLoad");
}

// Where the files have a column of that name too, it is one column if the two never disagree.
void add_file_column(Scanned& scanned, const std::string& name, const Expr& given) {
  Stream& stream = scanned.stream;
  Expr value = stream.add(given);
  const auto own = std::ranges::find_if(
      stream.columns, [&](const Column& column) { return iequals(column.name, name); });
  if (own == stream.columns.end()) return stream.columns.push_back({name, value});

  const Expr stored = own->value;
  stream.columns.erase(own);
  const Expr text = convert(stored, string_type);
  const Expr is_same =
      stored.type.is_nested() ? truth(false) : test("===", {stored, convert(value, stored.type)});
  const Expr disagree = test("&&", {test("!=", {text, value}), test("not", {is_same})});
  value = stream.add(operation("coalesce", string_type, {value, text}));
  stream.columns.push_back({name, value});
  scanned.audits.push_back({.rows = stream.node,
                            .condition = disagree,
                            .noun = "value",
                            .fate = cat("of the files' own column '", name,
                                        "' would be replaced by what their paths give"),
                            .example = stored,
                            .loss = Loss::ColumnDropped,
                            .column = value,
                            .hint = "rename the one or the other, or leave partitionRootPath out"});
}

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

Opened open_source(Session& session, const Terminal& source, const datasets::Endpoint& place) {
  auto* open = open_files;
  if (place.table()) open = open_table_source;
  if (place.delta()) open = open_delta_source;
  Opened opened = open(session, source, place);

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
