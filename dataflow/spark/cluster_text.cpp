#include "dataflow/spark/cluster_text.hpp"

#include <algorithm>

#include "connectors/formats/delimited.hpp"
#include "dataflow/spark/cluster.hpp"
#include "dataflow/sql/java_patterns.hpp"

namespace weir::dataflow {
namespace {

using connectors::Schema;
using TextDialect = connectors::Dialect;

std::string quote(std::string_view text) { return spark_dialect().quote(text); }

bool is_utf8(const TextDialect& dialect) {
  return dialect.encoding.empty() || istarts_with(dialect.encoding, "UTF-8");
}

std::string quoted_mark(std::optional<char> mark) { return mark ? regex_quoted({&*mark, 1}) : ""; }

// Splits the `value` of each record, and says whether its parts make up all of it.
std::string fields_of(const TextDialect& dialect, std::size_t width, const std::string& records) {
  const std::string delimiter = regex_quoted(dialect.delimiter);
  const std::string q = quoted_mark(dialect.quote);
  const std::string e = quoted_mark(dialect.escape);
  const std::string plain = cat("(?:(?!", delimiter, R"()[^\r\n)", dialect.quote ? "" : e, "])*+");
  const std::string escaped = q == e ? q + q : cat(e, "[", q, e, "]?+");
  const std::string field =
      !dialect.quote ? plain
                     : cat(q, "(?:[^", q, e, "]++|", escaped, ")*+", q, "|(?!", q, ")", plain);

  std::string columns;
  for (std::size_t i = 0; i < width; ++i) {
    const std::string text = cat("get(fields, ", i, ")");
    columns += ", CASE";
    if (dialect.quote)
      columns += fill(
          " WHEN startswith({0}, {1}) THEN regexp_replace(substr({0}, 2, length({0}) - 2), {2}, "
          "'$1')",
          {text, quote({&*dialect.quote, 1}), quote(cat(e, "([", q, e, "])"))});
    columns += cat(" WHEN ", text, " NOT IN (", quote(dialect.null_text),
                   dialect.other_null_text.empty() ? "" : ", " + quote(dialect.other_null_text),
                   dialect.empty_is_null ? ", ''" : "", ") THEN ", text, " END AS s", i);
  }
  return cat(
      "SELECT file_index, file_row_number, size(fields) = ", width, " AND array_join(fields, ",
      quote(dialect.delimiter), ") = value AND is_valid_utf8(value) AND NOT value RLIKE ",
      quote(cat(R"(\A(?:\s|)", delimiter, R"()*+\z)")), " AS is_sound, value RLIKE ",
      quote(cat(R"((?:\A\uFEFF?|)", delimiter, R"()\s|\s(?:\z|)", delimiter, ")")),
      " AS has_spaces", columns, " FROM (SELECT *, CASE WHEN value RLIKE ",
      quote(cat(R"([\r\n)", dialect.quote ? q : e, "]")), " THEN regexp_extract_all(concat(",
      quote(dialect.delimiter), ", value), ", quote(cat(R"(\G)", delimiter, "(", field, ")")),
      ", 1) ELSE split(value, ", quote(delimiter),
      ", -1) END AS fields FROM (SELECT file_index, file_row_number, ",
      dialect.row_delimiter.empty()
          ? R"(CASE WHEN endswith(value, '\r') THEN CAST(substr(CAST(value AS BINARY), 1, octet_length(value) - 1) AS STRING) ELSE value END)"
          : "value",
      " AS value FROM ", records, ")", width > 1 ? " WHERE value <> ''" : "", ")");
}

// Joins the lines that a quote spans. One task goes through each file.
std::string records_of(const TextDialect& dialect, const std::string& lines,
                       const std::string& line_end) {
  const std::string q = quoted_mark(dialect.quote);
  const std::string e = quoted_mark(dialect.escape);
  const std::string in_file = "OVER (PARTITION BY file_index ORDER BY file_row_number)";
  return cat(
      "(SELECT file_index, start AS file_row_number, "
      "array_join(array_sort(collect_list(struct(file_row_number, value))).value, ",
      quote(line_end),
      ") AS value FROM (SELECT *, max(CASE WHEN (sum - quotes) % 2 = 0 THEN file_row_number END) ",
      in_file, " AS start FROM (SELECT *, sum(quotes) ", in_file,
      " AS sum FROM (SELECT *, regexp_count(regexp_replace(value, ", quote(cat(e, "[", q, e, "]")),
      ", ''), ", quote(q), ") AS quotes FROM ", lines, "))) GROUP BY 1, 2)");
}

// A byte order mark may stand before the first name.
std::string is_like_header(const Schema& schema) {
  std::string condition = cat("contains(s0, ", quote(schema[0].name), ")");
  if (schema.size() == 1) return cat(condition, " AND startswith(s0, ", quote("\uFEFF"), ")");
  return cat(condition, " AND s1 = ", quote(schema[1].name));
}

bool read_records(Cluster& cluster, const TextDialect& dialect, const std::string& records,
                  StoredText& text) {
  const std::string table = cluster.keep(fields_of(dialect, text.schemas[0].size(), records));
  // weir's own reader must see to a header that has spaces around its names, or that comes again.
  const std::string is_plain = !dialect.has_header
                                   ? "true"
                                   : cat("NOT min_by(has_spaces, file_row_number) AND count_if(",
                                         is_like_header(text.schemas[0]), ") <= 1");
  const std::vector<Array> files = cluster.rows(cat("SELECT bool_and(is_sound) AND ", is_plain,
                                                    ", count(*), min(file_row_number) FROM ", table,
                                                    " GROUP BY file_index ORDER BY file_index"));
  if (files.size() != text.origins.size() ||
      std::ranges::any_of(files, [](const Array& file) { return !file[0].boolean(); }))
    return false;
  std::vector<std::string> headers;
  for (const Array& file : files) {
    text.stored.rows += file[1].integer() - (dialect.has_header ? 1 : 0);
    headers.push_back(cat(file[2].integer(), "L"));
  }
  text.stored.from = cat("(SELECT * FROM ", table,
                         dialect.has_header ? cat(" WHERE file_row_number <> array(",
                                                  join(headers, ", "), ")[CAST(file_index AS INT)]")
                                            : "",
                         ") AS stored");
  return true;
}

}  // namespace

Schema columns_of(copy::FileSource& source, const connectors::SelectedFile& file) {
  struct Begun {
    Schema schema;
  };
  struct Start final : connectors::RowSink {
    void begin(const Schema& schema) override { throw Begun{schema}; }
    bool write(const connectors::Batch& /*batch*/) override { return false; }
  } start;
  try {
    const auto input = file.open ? file.open() : source.store()->open(file.path);
    input->name = file.path;
    source.format().read_rows(*input, start, source.reporter());
  } catch (const Begun& begun) {
    return begun.schema;
  } catch (const Error& error) {
    throw connectors::in_file(error, file.path);
  }
  return {};
}

std::optional<StoredText> SparkCluster::read_delimited(
    Session& session, copy::FileSource& source, std::span<const connectors::SelectedFile> files) {
  const TextDialect* dialect = source.format().dialect();
  if (!dialect || !is_utf8(*dialect) || dialect->skipped_lines > 0 ||
      !source.compression().is_none())
    return std::nullopt;
  StoredText text;
  std::vector<std::string> urls;
  for (std::size_t i = 0; i < files.size(); ++i) {
    Schema schema = columns_of(source, files[i]);
    if (schema.empty()) continue;
    if (schema.size() == 1 && !dialect->has_header)
      return std::nullopt;  // Its delimiter is in doubt.
    if (!urls.empty() && schema.size() != text.schemas[0].size()) return std::nullopt;
    text.schemas.push_back(std::move(schema));
    text.origins.push_back(i);
    urls.push_back(session.url_of(*source.store(), files[i].path));
  }
  if (urls.empty()) return text;
  for (std::size_t i = 0; i < text.schemas[0].size(); ++i)
    text.stored.fields.push_back({cat("s", i), string_type});

  Cluster& cluster = *session.cluster;
  const std::string line_end = dialect->row_delimiter.empty() ? "\n" : dialect->row_delimiter;
  const std::string lines = cluster.read_lines(urls, line_end);
  if (read_records(cluster, *dialect, lines, text) ||
      (dialect->quote &&
       read_records(cluster, *dialect, records_of(*dialect, lines, line_end), text)))
    return text;
  return std::nullopt;
}

bool cluster_can_write(const datasets::FileEndpoint& sink) {
  const TextDialect* dialect = sink.format->dialect();
  if (!sink.compression.is_none()) return false;
  if (dialect) return dialect->quote && is_utf8(*dialect);
  return sink.format->has_documents() || !sink.format->parquet_codec().empty();
}

bool SparkCluster::can_write(const datasets::FileEndpoint& sink) const {
  return cluster_can_write(sink);
}

std::string empty_file(const copy::FileSink& sink, const Schema& schema) {
  connectors::MemoryOutput buffer;
  const auto writer = sink.format().write_to(buffer, sink.reporter());
  writer->begin(schema);
  writer->commit();
  return buffer.bytes;
}

namespace {

// What follows SELECT, for a kept table whose first columns are the texts of `schema`.
std::string line_of(Session& session, const copy::FileSink& sink, const Schema& schema,
                    const std::string& table, const std::string& keys) {
  const TextDialect& dialect = *sink.format().dialect();
  if (dialect.null_text.empty() && !schema.empty()) {
    std::string is_nothing = " WHERE true";
    for (std::size_t i = 0; i < schema.size(); ++i) is_nothing += cat(" AND v", i, " IS NULL");
    // Of several columns, such a row is lost only if it is the last of its file.
    if (schema.size() > 1)
      is_nothing += cat(" AND rowid IN (SELECT max(rowid) FROM ", table, " GROUP BY ", keys, ")");
    if (session.cluster->count(table + is_nothing) > 0)
      session.transfer.reporter.lose(Loss::UnreadableText, connectors::row_of_nothing());
  }

  const std::string q = quoted_mark(dialect.quote);
  std::string special = cat(R"([\r\n)", q, "]");
  for (const std::string& mark : {dialect.delimiter, dialect.written_row_end()}) {
    special += "|" + regex_quoted(mark);
    for (const std::string_view start : connectors::false_starts(mark))
      special += cat("|", regex_quoted(start), R"(\z)");
  }
  std::vector<std::string> fields;
  for (const connectors::Column& column : schema) {
    const std::string value = cat("v", fields.size());
    const std::string needs_quotes = column.bare ? cat(value, " = ", quote(dialect.null_text),
                                                       " OR ", value, " RLIKE ", quote(special))
                                                 : "true";
    fields.push_back(
        fill("CASE WHEN {0} IS NULL THEN {1} WHEN {2} THEN concat({3}, regexp_replace({0}, {4}, "
             "{5}), {3}) ELSE {0} END",
             {value, quote(dialect.null_text), needs_quotes, quote({&*dialect.quote, 1}),
              quote(cat("[", q, quoted_mark(dialect.escape), "]")),
              quote(cat("\\", *dialect.escape, "$0"))}));
  }
  return cat("concat_ws(", quote(dialect.delimiter), ", ", join(fields, ", "), ")");
}

}  // namespace

void SparkCluster::write_delimited(Session& session, const copy::FileSink& sink,
                                   const Schema& schema, Files files, const TakeFile& take) {
  files.columns = line_of(session, sink, schema, files.rows, files.keys);
  write(files, {sink.format().dialect()->written_row_end(), empty_file(sink, schema)}, take);
}

}  // namespace weir::dataflow
