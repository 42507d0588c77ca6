#include "authoring/rehearsal/file_content.hpp"

#include <algorithm>

#include "authoring/rehearsal/declared_rows.hpp"
#include "authoring/rehearsal/markup.hpp"
#include "connectors/databases/parameters.hpp"
#include "connectors/formats/batch_format.hpp"
#include "connectors/formats/excel_format.hpp"
#include "connectors/formats/text_encoding.hpp"
#include "core/json.hpp"
#include "datasets/formats.hpp"

namespace weir::authoring {
namespace {

using connectors::Kind;
using connectors::Schema;

constexpr std::int64_t furthest_place = 500;

// A file with no header has its columns by their places.
Wish in_their_places(const Wish& rows) {
  Wish placed;
  for (const auto& [name, wish] : rows.members) {
    const auto place = name.starts_with("Prop_") ? parse_integer(name.substr(5)) : std::nullopt;
    if (!place || *place < 0 || *place > furthest_place) {
      placed.member(name).merge(wish);
      continue;
    }
    while (std::ssize(placed.members) <= *place)
      placed.member(name_by_place(placed.members.size()));
    placed.members[static_cast<std::size_t>(*place)].wish.merge(wish);
  }
  return placed;
}

Schema schema_for(const Wish& rows, bool is_all_text) {
  Schema schema;
  for (const auto& [name, wish] : rows.members) {
    schema.push_back(Inventor::column_for(wish, name));
    if (is_all_text) schema.back() = {.name = name, .bare = true};
  }
  return schema;
}

std::string table_in(const connectors::Format& format, const Schema& schema, const Array& rows) {
  connectors::MemoryOutput output;
  const auto writer = format.write_to(output, Reporter());
  connectors::Batcher batcher(schema, *writer);
  std::string storage;
  for (const Value& row : rows) {
    for (const connectors::Column& column : schema)
      batcher.add(connectors::parameter_cell({column.name, column, row[column.name]}, storage));
    batcher.end_row();
  }
  batcher.flush();
  writer->commit();
  return output.bytes;
}

std::string delimited(connectors::Dialect dialect, const Wish& columns, const Array& rows) {
  // The lines that a reader skips come first, in the same encoding.
  std::string text;
  for (std::int64_t line = 0; line < std::min(dialect.skipped_lines, furthest_place); ++line)
    text += "Made up" + dialect.written_row_end();

  const std::string encoding = std::exchange(dialect.encoding, {});
  text += table_in(*delimited_format(dialect), schema_for(columns, true), rows);

  connectors::MemoryOutput output;
  connectors::TextOutput writer(output, encoding, false);
  writer.text = text;
  writer.flush();
  return output.bytes;
}

std::string spreadsheet(const datasets::Endpoint& reader, const Wish& columns, const Array& rows) {
  const Value& settings = reader.origin.properties;
  const auto corner = connectors::parse_cell_address(split(settings["range"].string(), ":")[0])
                          .value_or(connectors::CellAddress());
  const std::int64_t index = parse_integer(to_text(settings["sheetIndex"])).value_or(0);

  std::vector<std::vector<std::string>> cells;
  if (!reader.files()->format->has_rows() || reader.files()->format->has_header())
    cells.push_back(names_of(columns.members));
  for (const Value& row : rows) {
    cells.emplace_back();
    for (const auto& [name, value] : row.object()) cells.back().push_back(to_text(value));
  }
  return workbook({to_text(settings["sheetName"]),
                   static_cast<std::size_t>(std::clamp<std::int64_t>(index, 0, furthest_place)),
                   corner.row.value_or(0), corner.column.value_or(0)},
                  cells);
}

std::string format_name_for(const datasets::FileEndpoint& files, const std::string& name) {
  if (files.format && files.format->has_rows()) return files.format_name;
  for (const datasets::FormatKind& kind : datasets::format_kinds()) {
    const std::string extension = Path(name).extension().string();
    if (!extension.empty() && is_one_of(extension, kind.extensions)) return std::string(kind.type);
  }
  return "DelimitedText";
}

std::string packed(std::string bytes, const connectors::Compression& compression,
                   const std::string& entry) {
  if (compression.is_archive()) bytes = archive_of(compression.archive, {{entry, bytes}});

  auto memory = std::make_unique<connectors::MemoryOutput>();
  const connectors::MemoryOutput& result = *memory;
  const auto output = compressing(std::move(memory), compression);
  output->write(bytes);
  output->seal();
  return result.bytes;
}

std::string delta_type(const connectors::Column& column) {
  if (column.kind == Kind::DateTime) return column.sql_type == "date" ? "date" : "timestamp";
  switch (column.kind) {
    case Kind::Boolean: return "boolean";
    case Kind::Int16: return "short";
    case Kind::Int32: return "integer";
    case Kind::Int64: return "long";
    case Kind::Single: return "float";
    case Kind::Double: return "double";
    case Kind::Decimal: return cat("decimal(", column.precision, ",", column.scale, ")");
    case Kind::Bytes: return "binary";
    default: return "string";
  }
}

}  // namespace

std::string file_content(const datasets::Endpoint& reader, const std::string& name,
                         const Wish& rows, const Inventor& inventor, std::int64_t first_row) {
  datasets::Endpoint place = reader;
  auto& files = std::get<datasets::FileEndpoint>(place.place);
  if (!files.format) files.format = connectors::binary_format();
  const std::string format = format_name_for(files, name);

  Wish columns = rows.members.empty() ? usual_columns() : rows;
  if (!files.format->names_columns()) columns = in_their_places(columns);
  columns.least_size = rows.least_size;
  const Array values = inventor.rows(columns, first_row);

  std::string bytes;
  if (format == "Json") {
    bytes = to_indented_json(values) + "\n";
  } else if (format == "Xml") {
    bytes = xml_document(values[0]);
  } else if (format == "Excel") {
    bytes = spreadsheet(place, columns, values);
  } else if (format == "Parquet") {
    bytes = table_in(*connectors::parquet_format("snappy"), schema_for(columns, false), values);
  } else if (is_one_of(format, "Avro Orc")) {
    const auto writer = format == "Avro" ? connectors::avro_format : connectors::orc_format;
    bytes = table_in(*writer("none"), schema_for(columns, false), values);
  } else {
    const connectors::Dialect* own = files.format->dialect();
    bytes =
        delimited(own ? *own : connectors::Dialect{.quote = '"', .escape = '"', .has_header = true},
                  columns, values);
  }

  const std::string extension = split(datasets::find_format(format)->extensions, " ")[0];
  return packed(std::move(bytes), files.compression, "made_up" + extension);
}

std::map<std::string, std::string> delta_table_content(const Wish& rows, const Inventor& inventor) {
  const Wish columns = rows.members.empty() ? usual_columns() : rows;
  const Schema schema = schema_for(columns, false);
  const std::string data =
      table_in(*connectors::parquet_format("snappy"), schema, inventor.rows(columns));

  Array fields;
  for (const connectors::Column& column : schema) {
    fields.emplace_back(Object{{"name", column.name},
                               {"type", delta_type(column)},
                               {"nullable", true},
                               {"metadata", Object()}});
  }

  const Array actions = {
      Object{{"protocol", Object{{"minReaderVersion", 1}, {"minWriterVersion", 2}}}},
      Object{{"metaData",
              Object{{"id", "00000000-0000-4000-8000-000000000001"},
                     {"format", Object{{"provider", "parquet"}, {"options", Object()}}},
                     {"schemaString", to_json(Object{{"type", "struct"}, {"fields", fields}})},
                     {"partitionColumns", Array()},
                     {"configuration", Object()}}}},
      Object{{"add",
              Object{{"path", "made_up.parquet"},
                     {"partitionValues", Object()},
                     {"size", data.size()},
                     {"modificationTime", (inventor.now() - unix_epoch) / ticks_per_millisecond},
                     {"dataChange", true}}}}};
  std::string log;
  for (const Value& action : actions) log += to_json(action) + "\n";
  return {{"made_up.parquet", data}, {cat("_delta_log/", zero_padded(0, 20), ".json"), log}};
}

}  // namespace weir::authoring
