#include <fcntl.h>
#include <algorithm>

#include "copy/additional_columns.hpp"
#include "copy/mapping.hpp"
#include "dataflow/plan/conversions.hpp"
#include "dataflow/run/sinks.hpp"
#include "dataflow/run/sources.hpp"
#include "dataflow/spark/cluster_text.hpp"
#include "spark/settings.hpp"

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
  ClusterCopy(copy::Copier& copier, Session& session)
      : plan_(copier.plan()),
        source_(copier.file_source()),
        sink_(copier.file_sink()),
        parts_(copier.parts()),
        session_(session) {}

  // False if the files are such that Spark would not read them as weir does.
  bool run() {
    std::optional<StoredText> read =
        source_.format().dialect() ? session_.cluster->read_delimited(session_, source_, files_)
                                   : open_footers();
    if (!read || read->origins.size() != files_.size() || !have_same_columns(read->schemas))
      return false;
    if (read->stored.has_int96) refuse_copy("reading INT96 times, whose last digit Spark drops,");
    Stream stream = scan_files(read->stored, read->stored.fields);
    std::vector<Expr> values = written_values(stream, read->schemas[0]);
    values.push_back(parts_.size() == 1 ? number(0) : stream.order[0].arguments[0]);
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
      save_footer(*source_.store(), file, footer);
      file.open = [&] { return connectors::read_file(File(footer, O_RDONLY)); };
      read.origins.push_back(read.origins.size());
      read.schemas.push_back(columns_of(source_, file));
    }
    read.stored = open_parquet(session_, *source_.store(), {files_.begin(), files_.end()}, false);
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
    const copy::Target target{.is_text = to_text_};
    copy::Mapper mapper(session_.transfer, plan_.translator, false, target, written_);
    copy::AdditionalColumns widened(plan_.from.added_columns, mapper);
    std::vector<std::vector<std::optional<std::string>>> added;
    for (const SelectedFile& file : files_) {
      widened.set_file(file.relative, file.partitions);
      added.resize(widened.added().size());
      for (std::size_t i = 0; i < added.size(); ++i) added[i].push_back(widened.added()[i].value);
    }
    Schema named = source;
    const std::vector<std::string>& names = plan_.from.files()->column_names;
    for (std::size_t i = 0; i < std::min(named.size(), names.size()); ++i) named[i].name = names[i];
    widened.begin(named);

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
    const std::string empty = empty_file(sink_, schema);
    Files files{.store = sink_.store(),
                .folder = sink_.folder(),
                .columns = named_values(spark_dialect(), names_of(schema)),
                .rows = table,
                .codec = sink_.format().parquet_codec(),
                .keys = cat("v", schema.size())};

    std::vector<std::size_t> filled;
    for (const Array& part : session_.cluster->rows(cat("SELECT ", files.keys,
                                                        ", min(rowid), max(rowid), count(*) FROM ",
                                                        table, " GROUP BY 1 ORDER BY 1"))) {
      filled.push_back(static_cast<std::size_t>(part[0].integer()));
      files.parts.push_back({part[1].integer(), part[2].integer()});
      session_.transfer.rows_written += part[3].integer();
    }

    const TakeFile take = [&](std::size_t part, const connectors::MadeFile& file) {
      sink_.write_bytes(parts_[filled[part]].name, true, file.deliver);
    };
    if (!filled.empty() && to_text_) {
      session_.cluster->write_delimited(session_, sink_, schema, files, take);
    } else if (!filled.empty()) {
      session_.cluster->write(files, {.has_int96 = true}, take);
    }

    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (std::ranges::binary_search(filled, i)) continue;
      sink_.write_bytes(parts_[i].name, true,
                        [&](connectors::Output& output) { output.write(empty); });
    }
  }

  const copy::CopyPlan& plan_;
  copy::FileSource& source_;
  copy::FileSink& sink_;
  std::vector<copy::Copier::Part> parts_;
  Session& session_;
  const std::vector<SelectedFile>& files_ = source_.files();
  bool to_text_ = sink_.format().dialect() != nullptr;
  Columns written_;
};

void check_ends(const datasets::FileEndpoint& from, const datasets::FileEndpoint& to) {
  for (const datasets::FileEndpoint* files : {&from, &to}) {
    if (!files->format->dialect() && files->format->parquet_codec().empty())
      refuse_copy("the format " + files->format_name);
  }
  if (!from.compression.is_none() || !cluster_can_write(to))
    refuse_copy("compression, or a sink with no quoteChar or not in UTF-8,");
  if (to.max_rows > 0) refuse_copy("maxRowsPerFile");
  if (to.refusal_of_rows) throw Error(*to.refusal_of_rows);
}

// Gives the reason if it has not.
std::optional<std::string> try_on_spark(copy::Copier& copier, copy::Transfer& transfer,
                                        const std::string& application, Object& output) {
  if (!copier.parses())
    return "Its files need no parsing, so they were copied as bytes, and not on Spark.";

  // Files that are alike may have to be parsed after all, to become one.
  Session session(transfer, 0, application);
  check_ends(*copier.plan().from.files(), *copier.plan().to.files());
  if (!ClusterCopy(copier, session).run()) {
    return "Spark cannot read its files exactly as weir does, or their columns differ, so weir "
           "copied them itself.";
  }

  session.cluster->describe(output);
  copier.commit_parts();
  return std::nullopt;
}

}  // namespace

void check_copy_on_spark(const copy::CopyPlan& plan, const pipelines::Config& config) {
  const datasets::FileEndpoint* from = plan.from.files();
  const datasets::FileEndpoint* to = plan.to.files();
  if (!from || !to || from->download) {
    refuse("a Copy on Spark whose source or sink is not files in a store",
           "take its engine out of weir.yaml");
  }
  if (plan.may_copy_bytes() || !from->is_format_known || !to->is_format_known) return;

  spark::check_settings(config, spark::Work::Flow);
  check_ends(*from, *to);
}

Object copy_on_spark(copy::Copier& copier, copy::Transfer& transfer,
                     const std::string& application) {
  Object output;
  if (!copier.file_source().files().empty()) {
    const auto reason = copy::on_side(
        copy::Side::Sink, [&] { return try_on_spark(copier, transfer, application, output); });
    if (!reason) return output;
    transfer.reporter.warn(Notice::NotOnSpark, *reason);
  }

  copier.run();
  return output;
}

}  // namespace weir::dataflow
