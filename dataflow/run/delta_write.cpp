#include "dataflow/run/delta_write.hpp"

#include <algorithm>

#include "connectors/delta/column_mapping.hpp"
#include "core/json.hpp"
#include "dataflow/run/delta_table.hpp"
#include "dataflow/spark/spark.hpp"

namespace weir::dataflow {

namespace delta = connectors::delta;

namespace {

std::string marked(const std::string& column, Mark mark) {
  return cat(column, " = ", static_cast<int>(mark));
}

// True if the value has a NULL where its type allows none. Nothing if that cannot be.
std::optional<Expr> breaks_not_null(const Expr& value, const Value& type, const Value& nullable) {
  std::optional<Expr> inner;
  const auto add = [&](const std::optional<Expr>& fault) {
    if (fault) inner = inner ? test("||", {*inner, *fault}) : fault;
  };
  for (const Value& field : type["fields"].array())
    add(breaks_not_null(field_of(value, field["name"].string()), field["type"], field["nullable"]));
  if (const bool is_map = value.type.is(TypeId::Map); is_map || value.type.is(TypeId::Array)) {
    const Expr item = new_column(value.type.parts.back());
    const Expr items = is_map ? operation("map values", Type::array_of(item.type), {value}) : value;
    if (const auto fault = breaks_not_null(item, type[is_map ? "valueType" : "elementType"],
                                           type[is_map ? "valueContainsNull" : "containsNull"]))
      add(test(">", {operation("size", integer_type,
                               {operation("filter", items.type, {items, lambda({item}, *fault)})}),
                     number(0)}));
  }
  if (nullable != Value(false))
    return inner ? std::optional(test("&&", {test("is not null", {value}), *inner})) : inner;
  add(test("is null", {value}));
  return inner;
}

std::vector<std::string> field_ids(const Array& fields);

// Those of the structures inside a value, as entries of DuckDB's FIELD_IDS.
std::vector<std::string> inner_ids(const Value& type) {
  std::vector<std::string> entries = field_ids(type["fields"].array());
  for (const auto& [key, name] :
       {std::pair{"elementType", "element"}, {"keyType", "key"}, {"valueType", "value"}}) {
    if (!type[key].is_object()) continue;
    if (const auto inner = inner_ids(type[key]); !inner.empty())
      entries.push_back(cat(name, ": {", join(inner, ", "), "}"));
  }
  return entries;
}

std::vector<std::string> field_ids(const Array& fields) {
  std::vector<std::string> entries;
  for (const Value& field : fields) {
    std::vector<std::string> own = inner_ids(field["type"]);
    own.push_back(cat("__duckdb_field_id: ", delta::field_id(field)));
    entries.push_back(
        cat(enclose(field["name"].string(), '\'', '\''), ": {", join(own, ", "), "}"));
  }
  return entries;
}

}  // namespace

DeltaWrite::DeltaWrite(Session& session, const delta::Table& table, delta::Snapshot snapshot,
                       std::string codec)
    : session_(session),
      table_(table),
      snapshot_(std::move(snapshot)),
      transaction_(table, snapshot_, session.transfer.connections.now()),
      codec_(std::move(codec)),
      fields_(snapshot_.fields()),
      partition_columns_(snapshot_.partition_columns()) {
  delta::check_writable(table, snapshot_, false);
}

void DeltaWrite::define(Array fields, std::vector<std::string> partition_columns) {
  partition_columns_ = std::move(partition_columns);
  fields_ = transaction_.define(std::move(fields), partition_columns_);
}

std::string DeltaWrite::read(const std::vector<Value>& files) {
  const Stream stream = scan_delta(session_, table_, snapshot_, files).scanned.stream;
  std::vector<Expr> values;
  for (const Value& field : fields_) {
    const Type type = type_of_delta(field["type"]);
    values.push_back(values.size() < stream.columns.size()
                         ? convert(stream.columns[values.size()].value, type)
                         : literal(type));
  }
  for (const Expr& key : stream.order) values.push_back(key.arguments[0]);
  return cat("(", session_.select(stream, values, false), ")");
}

void DeltaWrite::check_not_null(const std::string& rows) {
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const Value& field = fields_[i];
    const bool is_text_key = field["type"] == Value("string") &&
                             std::ranges::contains(partition_columns_, field["name"].string());
    const auto fault =
        breaks_not_null(sql_value(type_of_delta(field["type"]),
                                  is_text_key ? cat("nullif(v", i, ", '')") : cat("v", i)),
                        field["type"], field["nullable"]);
    if (fault && session_.engine->count(
                     cat(rows, " WHERE ", to_sql(session_.engine->dialect(), *fault))) > 0)
      table_.fail("DeltaNullNotAllowed",
                  cat("allows no NULL in '", fields_[i]["name"].string(), "'"));
  }
}

void DeltaWrite::append(const std::string& rows, bool in_order) {
  check_not_null(cat("(", rows, ")"));
  write(rows, in_order ? Content::RowsInOrder : Content::Rows);
}

void DeltaWrite::write(std::string rows, Content content) {
  // Spark's SQL cannot number the fields of a file.
  const bool is_mapped = delta::maps_columns(snapshot_);
  const bool in_order = content == Content::RowsInOrder;
  if (is_mapped && session_.cluster) {
    session_.note_staged(table_.root);
    rows = "SELECT * FROM " + session_.cluster->fetch(rows + (in_order ? " ORDER BY place" : ""));
  }
  Engine& engine = is_mapped ? *session_.local : *session_.engine;
  const Dialect& dialect = engine.dialect();

  const Array stored_fields = delta::as_stored(snapshot_, fields_);
  Array in_files;
  std::vector<std::string> stored;
  std::vector<std::string> keys(partition_columns_.size());
  std::vector<std::string> key_names(keys.size());
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    const std::string& name = fields_[i]["name"].string();
    const std::string& stored_name = stored_fields[i]["name"].string();
    const auto partition = std::ranges::find_if(
        partition_columns_, [&](const std::string& known) { return iequals(known, name); });
    if (partition == partition_columns_.end()) {
      const Value& type = in_files.emplace_back(stored_fields[i])["type"];
      const Expr value =
          renamed(sql_value(type_of_delta(fields_[i]["type"]), cat("v", i)), type_of_delta(type));
      stored.push_back(cat("CAST(", to_sql(dialect, value), " AS ",
                           dialect.type(type_of_delta(type, true)), ") AS ",
                           dialect.identifier(stored_name)));
      continue;
    }
    const auto place = static_cast<std::size_t>(partition - partition_columns_.begin());
    key_names[place] = is_mapped ? stored_name : *partition;
    const std::string text = cat("CAST(v", i, " AS ", dialect.type(string_type), ")");
    keys[place] = fields_[i]["type"] == Value("timestamp")
                      ? cat("replace(", text, ", ' ', 'T') || 'Z'")
                      : text;
  }
  if (stored.empty())
    table_.fail("DeltaSchemaMismatch", "needs a column that it is not partitioned by");
  if (content == Content::Changes) stored.emplace_back("change AS _change_type");

  Files files{table_.store, table_.root, join(stored, ", "), cat("(", rows, ")"), codec_, true};
  if (is_mapped) files.field_ids = cat("{", join(field_ids(in_files), ", "), "}");
  std::vector<Object> partitions;
  const TakeFile take = [&](std::size_t part, const connectors::MadeFile& file) {
    const Object partition = keys.empty() ? Object() : partitions[part];
    if (content == Content::Changes) return transaction_.add_changes(file, partition, codec_);
    transaction_.add(file, partition, codec_);
  };
  if (keys.empty()) {
    if (in_order && session_.cluster) files.rows += " ORDER BY place";
    return engine.write_parquet(files, take);
  }

  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (const std::int64_t empty = engine.count(cat("(", rows, ") WHERE ", keys[i], " = ''"));
        empty > 0)
      session_.transfer.reporter.lose(Loss::EmptyPartition,
                                      empty_partition(partition_columns_[i], empty));
  }
  files.keys = cat("nullif(", join(keys, ", ''), nullif("), ", '')");
  files.rows = engine.keep(
      cat("SELECT * FROM (", rows, ") ORDER BY ", files.keys, in_order ? ", place" : ""));
  for (const Array& part : engine.rows(cat("SELECT min(rowid), max(rowid), ", files.keys, " FROM ",
                                           files.rows, " GROUP BY ", files.keys, " ORDER BY 1"))) {
    files.parts.push_back({part[0].integer(), part[1].integer()});
    Object& partition = partitions.emplace_back();
    for (const std::string& name : key_names) partition.add(name, part[partition.size() + 2]);
  }
  if (!files.parts.empty()) engine.write_parquet(files, take);
}

void DeltaWrite::remove_all() {
  transaction_.reads_rows = true;
  delta::check_writable(table_, snapshot_, !snapshot_.files.empty());
  for (const auto& entry : snapshot_.files) transaction_.remove(entry.second);
}

void DeltaWrite::merge(const std::string& rows, const RowPolicy& policy,
                       const std::vector<std::size_t>& keys, const std::vector<bool>& given,
                       const std::function<bool(const Value&)>& is_candidate) {
  Engine& engine = *session_.engine;
  transaction_.reads_rows = true;
  std::vector<Value> files;
  for (const auto& entry : snapshot_.files) {
    if (is_candidate(entry.second)) files.push_back(entry.second);
  }
  const std::string mark = cat("s.v", fields_.size());
  const std::string file = cat("t.v", fields_.size());
  const std::string row = cat("t.v", fields_.size() + 1);
  std::vector<std::string> conditions = {"false"};
  for (const Mark changing : {Mark::Delete, Mark::Update, Mark::Upsert}) {
    if (policy.allows(changing)) conditions.push_back(marked(mark, changing));
  }
  std::string match = cat("(", join(conditions, " OR "), ")");
  for (const std::size_t key : keys) match += cat(" AND t.v", key, " = s.v", key);

  // A row for each row of the table that is to change. Only the keys are read to find them.
  const std::string hits = engine.keep(
      cat("SELECT ", file, " AS file, ", row,
          " AS place, min(s.rowid) AS source, count(*) AS sources, max(", mark, ") AS mark FROM ",
          read(files), " t JOIN ", rows, " s ON ", match, " GROUP BY 1, 2"));
  for (const Array& clash :
       engine.rows(cat("SELECT s.*, h.sources FROM ", hits, " h JOIN ", rows,
                       " s ON s.rowid = h.source WHERE h.sources > 1 AND NOT ",
                       marked("h.mark", Mark::Delete), " ORDER BY h.source LIMIT 1"))) {
    std::vector<std::string> parts;
    for (const std::size_t key : keys)
      parts.push_back(cat(fields_[key]["name"].string(), " = ", to_json(clash[key])));
    throw Error(
        "DeltaMultipleSourceRows",
        cat("Cannot merge into the Delta table '", table_.root, "': ", clash.back().integer(),
            " source rows match the row with ", join(parts, ", "), ". The table is unchanged."),
        "keep one row for each key, with an aggregate or a window")
        .quoting(join(parts, ", "));
  }
  std::vector<Value> touched;
  for (const Array& number : engine.rows(cat("SELECT DISTINCT file FROM ", hits, " ORDER BY 1")))
    touched.push_back(files[static_cast<std::size_t>(number[0].integer())]);
  delta::check_writable(table_, snapshot_, !touched.empty());

  std::string untouched;
  std::string updated;
  std::string inserted;
  for (std::size_t i = 0; i < fields_.size(); ++i) {
    untouched += cat(i == 0 ? "" : ", ", "t.v", i);
    updated += cat(i == 0 ? "" : ", ", given[i] ? "s.v" : "t.v", i);
    inserted += cat(i == 0 ? "" : ", ", "s.v", i);
  }
  const std::string old = read(touched) + " t";
  const std::string is_hit =
      cat(" (SELECT * FROM ", hits,
          " JOIN (SELECT file, row_number() OVER (ORDER BY file) - 1 AS number FROM ", hits,
          " GROUP BY file) USING (file)) h ON h.number = ", file, " AND h.place = ", row);
  const std::string changed =
      std::ranges::contains(given, false) ? cat(old, " JOIN", is_hit) : hits + " h";
  const std::string is_deleted = marked("h.mark", Mark::Delete);
  const std::string of_updated =
      cat(" FROM ", changed, " JOIN ", rows, " s ON s.rowid = h.source WHERE NOT ", is_deleted);
  const std::string of_inserted =
      cat(" FROM ", rows, " s ANTI JOIN ", hits, " h ON s.rowid = h.source WHERE ",
          policy.allows(Mark::Insert) ? marked(mark, Mark::Insert) : "false", " OR ",
          policy.allows(Mark::Upsert) ? marked(mark, Mark::Upsert) : "false");
  append(cat("SELECT ", untouched, " FROM ", old, " ANTI JOIN", is_hit, " UNION ALL SELECT ",
             updated, of_updated, " UNION ALL SELECT ", inserted, of_inserted));

  // Where files are only added, readers of the feed take their rows for inserts.
  if (snapshot_.is_on("delta.enableChangeDataFeed") && !touched.empty()) {
    write(cat("SELECT ", untouched, ", CASE WHEN ", is_deleted,
              " THEN 'delete' ELSE 'update_preimage' END AS change FROM ", old, " JOIN", is_hit,
              " UNION ALL SELECT ", updated, ", 'update_postimage'", of_updated,
              " UNION ALL SELECT ", inserted, ", 'insert'", of_inserted),
          Content::Changes);
  }
  for (const Value& spent : touched) transaction_.remove(spent);
}

void DeltaWrite::compact() {
  constexpr std::size_t least_files = 50;
  constexpr std::int64_t small = 64 << 20;
  std::map<std::string, std::vector<Value>> partitions;
  for (const auto& [path, file] : snapshot_.files) {
    if (file["size"].integer() < small)
      partitions[to_json(file["partitionValues"])].push_back(file);
  }
  transaction_.changes_data = false;
  for (const auto& [partition, files] : partitions) {
    if (files.size() < least_files) continue;
    append("SELECT * FROM " + read(files));
    for (const Value& file : files) transaction_.remove(file);
  }
}

bool DeltaWrite::commit(std::string_view operation, const Object& parameters) {
  session_.transfer.check_stop();
  return transaction_.commit(operation, parameters, session_.transfer.reporter);
}

}  // namespace weir::dataflow
