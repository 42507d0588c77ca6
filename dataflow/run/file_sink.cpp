#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "connectors/formats/batch_format.hpp"
#include "connectors/rows/arrow_values.hpp"
#include "copy/file_sink.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"
#include "dataflow/run/sinks.hpp"
#include "dataflow/spark/spark.hpp"

namespace weir::dataflow {
namespace {

std::string text_format(const Sink& sink, const Type& type) {
  return !type.is_time()
             ? ""
             : sink.options.text(type.is(TypeId::Date) ? "dateFormat" : "timestampFormat");
}

// A flow does not use its dataset's file name. A column that names the files gives their folders
// too.
datasets::Endpoint folder_of(datasets::Endpoint endpoint, const Sink& sink) {
  connectors::FileLocation& location = std::get<datasets::FileEndpoint>(endpoint.place).location;
  location.file.clear();
  if (sink.options.has("rowUrlColumn")) location.folder.clear();
  return endpoint;
}

// Its rows are kept with the folder and the number of the file that each is to go in, sorted by
// those.
class FileWriter final : public SinkWriter {
public:
  FileWriter(Session& session, Sink sink, const datasets::Endpoint& place)
      : session_(session),
        sink_(std::move(sink)),
        files_(session.transfer, folder_of(place, sink_)),
        on_cluster_(session.cluster && session.cluster->can_write(*place.files())) {
    if (sink_.options.has("partitionFileNames") &&
        std::ssize(sink_.list("partitionFileNames")) != (is_numbered() ? sink_.partitions : 1))
      invalid("It needs as many file names as it has partitions.");
    if (sink_.options.flag("truncate") && sink_.options.has("rowUrlColumn"))
      refuse("clearing the folder when a column names the files");
    Stream& stream = sink_.stream;
    drop_deleted_rows();
    check_partition_values();
    const std::vector<Expr> places = {stream.add(take_folder()), stream.add(file_number())};
    std::vector<Expr> values;
    for (const Column& column : stream.columns) {
      values.push_back(as_written(column.value));
      schema_.push_back({.name = column.name,
                         .bare = !sink_.options.flag("quoteAll"),
                         .quotes_name = sink_.options.flag("quoteAll")});
      kept_.push_back(sql_value(values.back().type, cat("v", kept_.size())));
    }
    if (is_divided_) {
      stream.order.insert(stream.order.begin(), {sort_key(places[0]), sort_key(places[1])});
      stream.is_in_order = false;
    }
    values.append_range(places);
    table_ = on_cluster_ ? session.cluster->keep(session.select(stream, values, true))
                         : session.keep_locally(sink_.name, stream, values);
    parts_ = engine().rows(cat("SELECT ", keys(), ", count(*), min(rowid), max(rowid) FROM ",
                               table_, " GROUP BY 1, 2 ORDER BY 4"));
    if (schema_.empty() && !parts_.empty())
      invalid("The rows have no columns to write.",
              "give the source a projection, or allow schema drift");
    for (const Array& part : parts_) {
      if (part[0].is_null() || (sink_.options.has("rowUrlColumn") && part[0].string().empty()))
        invalid(cat(counted(part[2].integer(), "row"), " have no name for their file or folder."));
      connectors::join_path({part[0].string()});
    }
    if (!parts_.empty() || is_divided_ || schema_.empty()) return;
    parts_.push_back({"", 0, 0, 0, 0});
    if (std::exchange(on_cluster_, false))
      table_ = session.cluster->fetch(cat("SELECT * EXCEPT (rowid) FROM ", table_));
  }

  void stage() override {
    if (!parts_.empty()) write_files();
    claim_files();
    retire_unused_names();
    if (!is_named()) files_.write_bytes("_SUCCESS", false, [](connectors::Output&) {});
    session_.written_files.insert_range(files_.places());

    // The old files are listed before any new one arrives, and go only once all those are safe.
    if (sink_.options.flag("truncate") && files_.store().find(files_.folder()))
      old_ = connectors::list_tree(files_.store(), files_.folder());
  }

  void commit() override { files_.commit(); }

  void tidy() override {
    connectors::Store& store = files_.store();
    for (const connectors::Entry& entry : old_) {
      if (!entry.is_link && !store.find(entry.path)) continue;  // Another sink has cleared it.
      const bool is_spent =
          entry.is_link ||
          (entry.is_folder ? store.list(entry.path).empty()
                           : !session_.written_files.contains(store.describe(entry.path)));
      if (is_spent) store.remove(entry.path);
    }
    store.flush();
  }

  [[nodiscard]] std::int64_t rows() const override {
    std::int64_t rows = 0;
    for (const Array& part : parts_) rows += part[2].integer();
    return rows;
  }

private:
  // Avro and ORC are made from Parquet.
  [[nodiscard]] const connectors::BatchFormat* batch_format() const {
    return dynamic_cast<const connectors::BatchFormat*>(&files_.format());
  }
  [[nodiscard]] std::string codec() const {
    return batch_format() ? "snappy" : files_.format().parquet_codec();
  }
  // What is neither of these two is JSON.
  [[nodiscard]] bool is_parquet() const { return !codec().empty(); }
  [[nodiscard]] bool is_delimited() const {
    return !is_parquet() && !files_.format().has_documents();
  }

  [[nodiscard]] Expr as_written(const Expr& value) const {
    if (is_delimited()) return convert(value, string_type, text_format(sink_, value.type));
    return is_parquet() ? for_parquet(value) : value;
  }

  [[nodiscard]] std::int64_t count_where(const Expr& condition) const {
    Stream chosen = sink_.stream;
    chosen.filter(condition);
    return session_.engine->count(cat("(", session_.select(chosen, {number(1)}, false), ")"));
  }

  void drop_deleted_rows() {
    Stream& stream = sink_.stream;
    if (!stream.mark || !stream.ruled.contains(Mark::Delete)) return;
    const Expr is_deleted = test("==", {*stream.mark, number(static_cast<int>(Mark::Delete))});
    if (leaves_out_deleted(sink_, count_where(is_deleted), session_.transfer.reporter))
      stream.filter(test("is not true", {is_deleted}));
  }

  void check_partition_values() const {
    for (const Column& key : sink_.partition_keys) {
      if (sink_.partitioning != "key" || !key.value.type.is(TypeId::String)) continue;
      if (const std::int64_t rows = count_where(test("==", {key.value, text_literal("")}));
          rows > 0)
        session_.transfer.reporter.lose(Loss::EmptyPartition, empty_partition(key.name, rows));
    }
  }

  void claim_files() const {
    for (const std::string& place : files_.places()) {
      if (!session_.written_files.contains(place)) continue;
      session_.transfer.reporter.lose(
          Loss::SinkOverwritten,
          {cat("The sink '", sink_.name, "' writes '", Path(place).filename().string(),
               "', which an earlier sink writes too."),
           "give the files different names, or unite the streams before one sink"});
    }
  }

  // A partition that has no rows now may have had a file in an earlier run.
  void retire_unused_names() {
    if (!is_named() || !is_numbered() || sink_.options.has("rowUrlColumn")) return;
    std::set<std::string> folders;
    for (const Array& part : parts_) folders.insert(part[0].string());
    if (folders.empty()) folders.emplace();
    for (const std::string& folder : folders) {
      for (std::int64_t index = 0; index < sink_.partitions; ++index) {
        const std::string name = connectors::join_path({folder, file_name(index)});
        if (!session_.written_files.contains(files_.place_of(name))) files_.retire(name);
      }
      if (sink_.options.has("partitionFileNames") || file_name(0) == file_name(1)) continue;
      // That run may also have had more partitions.
      for (std::int64_t index = sink_.partitions;
           files_.retire(connectors::join_path({folder, file_name(index)}));)
        ++index;
    }
  }

  [[nodiscard]] bool is_numbered() const {
    return is_one_of(sink_.partitioning, "hash roundRobin");
  }
  [[nodiscard]] bool is_named() const {
    return std::ranges::any_of(
        split("partitionFileNames filePattern rowUrlColumn", " "),
        [&](const std::string& option) { return sink_.options.has(option); });
  }

  // What names a file or a folder is not written in it.
  Expr take_folder() {
    std::vector<Column>& columns = sink_.stream.columns;
    std::vector<Expr> pieces = {text_literal("")};
    for (const Column& key :
         sink_.partitioning == "key" ? sink_.partition_keys : std::vector<Column>()) {
      Expr text = convert(key.value, string_type);
      text = when(test("!=", {text, text_literal("")}), text,
                  text_literal("__HIVE_DEFAULT_PARTITION__"));
      for (const char special : std::string_view("%/\\:=*?\"#'[]^{\n\r"))
        text = operation("replace", string_type,
                         {std::move(text), text_literal({&special, 1}),
                          text_literal(percent_encode({&special, 1}))});
      pieces.insert(pieces.end(), {text_literal(key.name + "="), text, text_literal("/")});
      std::erase_if(columns, [&](const Column& column) { return column.name == key.name; });
    }
    for (const char* option : {"rowFolderUrlColumn", "rowUrlColumn"}) {
      if (!sink_.options.has(option)) continue;
      const auto column = std::ranges::find_if(columns, [&](const Column& known) {
        return iequals(known.name, sink_.options.text(option));
      });
      if (column == columns.end())
        invalid(cat("There is no column '", sink_.options.text(option), "' to take names from."));
      pieces.push_back(convert(column->value, string_type));
      columns.erase(column);
    }
    is_divided_ = pieces.size() > 1;
    return operation("concat", string_type, pieces);
  }

  Expr file_number() {
    if (!is_numbered() || sink_.partitions == 1 || sink_.options.has("rowUrlColumn"))
      return number(0);
    is_divided_ = true;
    std::vector<Expr> keys;
    for (const Column& key : sink_.partition_keys) keys.push_back(key.value);
    const Expr place =
        keys.empty()
            ? arithmetic('-', over(operation("rowNumber", long_type), {}, sink_.stream.order),
                         number(1))
            : operation("hash", long_type, keys);
    return arithmetic('%', place, number(sink_.partitions));
  }

  [[nodiscard]] std::string extension() const {
    if (is_delimited()) return ".csv";
    if (batch_format() || !is_parquet()) return files_.extension();
    if (codec() == "none") return ".parquet";
    return codec() == "gzip" ? ".gz.parquet" : ".snappy.parquet";
  }

  [[nodiscard]] std::string file_name(std::int64_t index) const {
    if (sink_.options.has("partitionFileNames"))
      return sink_.list("partitionFileNames")[static_cast<std::size_t>(index)];
    if (sink_.options.has("filePattern")) {
      const std::string pattern = sink_.options.text("filePattern");
      const std::string numbered =
          pattern.contains("[n]") || !is_numbered() || sink_.partitions == 1
              ? pattern
              : cat(Path(pattern).stem().string(), "[n]", Path(pattern).extension().string());
      return replace_all(numbered, "[n]", cat(index + 1));
    }
    return cat("part-", zero_padded(index, 5), "-tid-", job_, "-c000", extension());
  }

  [[nodiscard]] Engine& engine() const { return on_cluster_ ? *session_.engine : *session_.local; }
  [[nodiscard]] std::string keys() const {
    return cat("v", schema_.size(), ", v", schema_.size() + 1);
  }

  // `piece` tells apart the files that one part is split into.
  [[nodiscard]] std::string path_of(std::size_t part, std::int64_t piece = 0) const {
    return connectors::join_path(
        {parts_[part][0].string(),
         sink_.options.has("rowUrlColumn") ? "" : file_name(parts_[part][1].integer() + piece)});
  }

  void write_files() {
    Files files{
        files_.store(), files_.folder(), named_values(engine().dialect(), names_of(schema_)),
        table_,         codec(),         on_cluster_ && !is_named() && !is_numbered(),
        keys()};
    for (const Array& part : parts_) files.parts.push_back({part[3].integer(), part[4].integer()});
    std::vector<std::int64_t> pieces(parts_.size());
    const TakeFile take = [&](std::size_t part, const connectors::MadeFile& file) {
      files_.write_bytes(path_of(part, pieces[part]++), true, [&](connectors::Output& output) {
        batch_format() ? batch_format()->from_parquet(file.footer(), output) : file.deliver(output);
      });
    };

    if (is_parquet()) return engine().write_parquet(files, take);
    if (on_cluster_ && is_delimited())
      return session_.cluster->write_delimited(session_, files_, schema_, files, take);
    if (on_cluster_) {
      const Expr record = make_struct(names_of(schema_), kept_);
      files.columns = to_sql(engine().dialect(), operation("json line", string_type, {record}));
      return session_.cluster->write(files, {.line_end = "\n"}, take);
    }

    for (std::size_t i = 0; i < parts_.size(); ++i)
      write_text(path_of(i),
                 cat("SELECT ", files.columns, " FROM ", table_, within(files.parts[i])));
  }

  void write_text(const std::string& name, const std::string& sql) {
    if (is_delimited()) {
      const auto rows = files_.write_rows(name, false);
      rows->begin(schema_);
      send_rows(session_, sql, schema_, *rows);
      return rows->commit();
    }
    files_.write_bytes(name, true, [&](connectors::Output& output) {
      session_.local->query(
          sql, [&](const arrow::RecordBatch& batch) { output.write(json_lines(batch)); });
    });
  }

  // As from Spark, a NULL is left out.
  [[nodiscard]] std::string json_lines(const arrow::RecordBatch& batch) const {
    std::string lines;
    for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
      Object document;
      for (std::size_t i = 0; i < schema_.size(); ++i) {
        if (Value value = connectors::arrow_json(*batch.columns()[i], row, false); !value.is_null())
          document.add(schema_[i].name, std::move(value));
      }
      lines += to_json(std::move(document)) + "\n";
    }
    return lines;
  }

  Session& session_;
  Sink sink_;
  copy::FileSink files_;
  bool on_cluster_;  // Whether executors write the files.
  std::string job_ = new_guid();
  bool is_divided_ = false;
  std::vector<connectors::Entry> old_;
  connectors::Schema schema_;
  std::string table_;
  std::vector<Expr> kept_;    // Its columns.
  std::vector<Array> parts_;  // Folder, file number, rows, and the first and last of them.
};

}  // namespace

std::unique_ptr<SinkWriter> prepare_file_sink(Session& session, const Sink& sink,
                                              const datasets::Endpoint& place) {
  return std::make_unique<FileWriter>(session, sink, place);
}

}  // namespace weir::dataflow
