#include <fcntl.h>
#include <algorithm>

#include "connectors/copy/additional_columns.hpp"
#include "connectors/copy/mapping.hpp"
#include "dataflow/flow.hpp"
#include "dataflow/plan/conversions.hpp"
#include "dataflow/run/cluster_text.hpp"
#include "dataflow/run/sinks.hpp"
#include "dataflow/run/sources.hpp"

namespace weir::dataflow {
namespace {

using connectors::Kind;
using connectors::Schema;
using connectors::SelectedFile;

[[noreturn]] void refuse_copy(std::string_view what,
                              std::string hint = "take its engine out of weir.yaml") {
  refuse(cat(what, " in a Copy on Spark"), std::move(hint));
}

class Columns final : public connectors::RowSink {
public:
  void begin(const Schema& columns) override { schema = columns; }
  bool write(const connectors::Batch& /*batch*/) override { return false; }

  Schema schema;
};

// The connectors choose the files, their names and their columns, as for any Copy.
class ClusterCopy {
public:
  ClusterCopy(const connectors::FileWork& work, Session& session)
      : work_(work),
        session_(session),
        files_(work.source.files()),
        to_text_(work.sink.format().dialect()) {
    for (const connectors::Format* format : {&work.source.format(), &work.sink.format()}) {
      if (!is_one_of(format->name(), "DelimitedText Parquet"))
        refuse_copy("the format " + format->name());
    }
    if (!work.source.compression().is_none() || !cluster_can_write(work.sink))
      refuse_copy("compression, or a sink with no quoteChar or not in UTF-8,");
    if (work.sink.splits_files()) refuse_copy("maxRowsPerFile");
  }

  bool run() {
    std::optional<StoredText> read = work_.source.format().dialect()
                                         ? open_delimited(session_, work_.source, files_)
                                         : open_footers();
    if (!read || read->origins.size() != files_.size() || !have_same_columns(read->schemas))
      return false;
    if (read->stored.has_int96) refuse_copy("reading INT96 times, whose last digit Spark drops,");
    Stream stream = scan_files(read->stored, read->stored.fields);
    std::vector<Expr> values = written_values(stream, read->schemas[0]);
    values.push_back(work_.targets.size() == 1 ? number(0) : stream.order[0].arguments[0]);
    write(session_.cluster->keep(session_.select(stream, values, true)));
    session_.transfer.rows_read = read->stored.rows;
    return true;
  }

private:
  std::optional<StoredText> open_footers() {
    StoredText read;
    for (SelectedFile file : files_) {
      if (file.size == 0) return std::nullopt;
      const Path footer = session_.scratch.new_file();
      save_footer(*work_.source.store(), file, footer);
      file.open = [&] { return connectors::read_file(File(footer, O_RDONLY)); };
      read.origins.push_back(read.origins.size());
      read.schemas.push_back(columns_of(work_.source, file));
    }
    read.stored =
        open_parquet(session_, *work_.source.store(), {files_.begin(), files_.end()}, false);
    return read.stored.is_staged ? std::nullopt : std::optional(read);
  }

  [[nodiscard]] bool have_same_columns(const std::vector<Schema>& schemas) const {
    const auto is_like_first = [&](const SelectedFile& file) {
      return keys_of(file.partitions) == keys_of(files_[0].partitions);
    };
    return std::ranges::all_of(files_, is_like_first) &&
           std::ranges::all_of(schemas, [&](const Schema& schema) {
             return names_of(schema) == names_of(schemas[0]);
           });
  }

  std::vector<Expr> written_values(const Stream& stream, const Schema& source) {
    const connectors::Target target{.is_text = to_text_};
    connectors::Mapper mapper(session_.transfer, work_.translator, false, target, written_);
    connectors::AdditionalColumns widened(work_.from.settings, mapper);
    std::vector<std::vector<std::optional<std::string>>> added;
    for (const SelectedFile& file : files_) {
      widened.set_file(file.relative, file.partitions);
      added.resize(widened.added().size());
      for (std::size_t i = 0; i < added.size(); ++i) added[i].push_back(widened.added()[i].value);
    }
    widened.begin(source);

    std::vector<Expr> inputs;
    for (const Column& column : stream.columns) inputs.push_back(column.value);
    for (std::size_t i = 0; const auto& column : widened.added()) {
      inputs.push_back(column.copy_of.empty() ? by_file(stream, added[i])
                                              : stream.columns[column.copied_index].value);
      ++i;
    }
    std::vector<Expr> values;
    for (const auto& input : mapper.plain_inputs()) {
      connectors::Column& column = written_.schema[values.size()];
      if (!input)
        refuse_copy(cat("converting the column '", column.name, "'"),
                    "convert it in a data flow, or leave its types out of the mapping");
      values.push_back(to_text_ ? as_text(inputs[*input], column) : as_stored(inputs[*input]));
    }
    return values;
  }

  static Expr as_stored(const Expr& value) {
    const Type type = value.type.is_time()          ? timestamp_type
                      : value.type.is(TypeId::Byte) ? Type{TypeId::Short}
                                                    : value.type;
    return for_parquet(convert(value, type));
  }

  static Expr as_text(const Expr& value, connectors::Column& column) {
    if (connectors::is_float(column.kind) || column.kind == Kind::Bytes)
      refuse_copy(cat("writing the ", connectors::kind_name(column.kind), " column '", column.name,
                      "' as text"));
    column.bare = column.bare || column.kind != Kind::String;
    if (value.type.is_time())
      return operation(
          "concat", string_type,
          {convert(value, string_type, "yyyy-MM-dd HH:mm:ss.SSSSSS"), text_literal("0")});
    const Expr text = convert(value, string_type);
    return value.type.is(TypeId::Boolean) ? operation("initCap", string_type, {text}) : text;
  }

  void write(const std::string& table) {
    const Schema& schema = written_.schema;
    connectors::FileSink& sink = work_.sink;
    const std::string empty = empty_file(sink, schema);
    Files files{
        sink.store(),
        sink.folder(),
        to_text_ ? line_of(session_, sink, schema, table, cat("v", schema.size()))
                 : named_values(spark_dialect(), names_of(schema)),
        table,
        to_text_ ? "" : work_.to.dataset.properties.choice("compressionCodec", "snappy gzip none"),
        false,
        cat("v", schema.size())};
    std::vector<std::size_t> filled;
    for (const Array& part : session_.cluster->rows(cat("SELECT ", files.keys,
                                                        ", min(rowid), max(rowid), count(*) FROM ",
                                                        table, " GROUP BY 1 ORDER BY 1"))) {
      filled.push_back(static_cast<std::size_t>(part[0].integer()));
      files.parts.push_back({part[1].integer(), part[2].integer()});
      session_.transfer.rows_written += part[3].integer();
    }
    if (!filled.empty())
      session_.cluster->write(files, to_text_ ? layout_of(sink, schema) : Layout{.has_int96 = true},
                              [&](std::size_t part, const connectors::MadeFile& file) {
                                sink.write_bytes(work_.targets[filled[part]].name, true,
                                                 file.deliver);
                              });
    for (std::size_t i = 0; i < work_.targets.size(); ++i) {
      if (!std::ranges::binary_search(filled, i))
        sink.write_bytes(work_.targets[i].name, true,
                         [&](connectors::Output& output) { output.write(empty); });
    }
  }

  const connectors::FileWork& work_;
  Session& session_;
  const std::vector<SelectedFile>& files_;
  bool to_text_;
  Columns written_;
};

}  // namespace

bool copy_on_spark(const connectors::FileWork& work, connectors::Transfer& transfer,
                   const std::string& application, Object& output) {
  Session session(transfer, 0, application);
  if (!ClusterCopy(work, session).run()) {
    transfer.reporter.warn(
        "Spark cannot read its files exactly as weir does, or their columns differ, so weir copied "
        "them itself.");
    return false;
  }
  session.cluster->describe(output);
  return true;
}

}  // namespace weir::dataflow
