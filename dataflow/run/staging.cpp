#include "dataflow/run/staging.hpp"

#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/writer.h>

#include <algorithm>
#include <fstream>
#include <ranges>

#include "connectors/rows/arrow_values.hpp"
#include "connectors/rows/cells.hpp"
#include "connectors/rows/json_rows.hpp"
#include "connectors/stores/folder_store.hpp"
#include "core/json.hpp"
#include "dataflow/run/sources.hpp"

namespace weir::dataflow {
namespace {

using connectors::Kind;

void check(const arrow::Status& status) { connectors::check_arrow(status, "FileError"); }

// As a column is staged: times as ticks in UTC, and a time of day as text.
Kind staged_kind(Kind kind) {
  return kind == Kind::DateTimeOffset                   ? Kind::DateTime
         : kind == Kind::TimeSpan || kind == Kind::Json ? Kind::String
                                                        : kind;
}

Type flow_type(const connectors::Column& column) {
  switch (staged_kind(column.kind)) {
    case Kind::Boolean: return boolean_type;
    case Kind::Int16:
    case Kind::Int32: return integer_type;
    case Kind::Int64: return long_type;
    case Kind::Single: return {TypeId::Float};
    case Kind::Double: return double_type;
    case Kind::Decimal: return Type::decimal(column.precision, column.scale);
    case Kind::DateTime: return iequals(column.sql_type, "date") ? date_type : timestamp_type;
    case Kind::Bytes: return {TypeId::Binary};
    default: return string_type;
  }
}

std::shared_ptr<arrow::Array> staged(const connectors::Batch::Values& values, std::int64_t rows) {
  if (staged_kind(values.kind) == values.kind) return values.array;
  connectors::ColumnBuilder built({.kind = staged_kind(values.kind)});
  for (std::int64_t row = 0; row < rows; ++row) {
    const connectors::Cell cell = values[row];
    if (connectors::is_null(cell)) {
      built.add(cell);
    } else if (values.kind == Kind::DateTimeOffset) {
      built.add(Timestamp{std::get<Timestamp>(cell).utc()});
    } else {
      built.add(std::string_view(connectors::cell_text(cell, values.kind)));
    }
  }
  return built.finish().array;
}

// Widens `type` to hold the value too. Values that do not go together make it a string.
void observe(Type& type, const Value& value) {
  if (value.is_null()) return;
  const TypeId id = value.is_object()                                  ? TypeId::Struct
                    : value.is_array()                                 ? TypeId::Array
                    : value.is_boolean()                               ? TypeId::Boolean
                    : value.is_integer()                               ? TypeId::Long
                    : value.is_float() && value.exact_digits().empty() ? TypeId::Double
                                                                       : TypeId::String;
  if (type.is(TypeId::Null)) type = id == TypeId::Array ? Type::array_of({}) : Type{id};
  if (type.id != id)
    type =
        type.is_number() && value.is_number() && id != TypeId::String ? double_type : string_type;
  if (type.id != id) return;
  for (const Value& item : value.array()) observe(type.parts[0], item);
  for (const auto& [name, member] : value.object()) {
    const std::size_t place = type.field(name).value_or(type.parts.size());
    if (place == type.parts.size()) {
      type.names.push_back(name);
      type.parts.emplace_back();
    } else if (type.names[place] != name) {
      throw Error("DataFlowSchemaMismatch",
                  cat("The members '", name, "' and '", type.names[place],
                      "' differ only in case, so they cannot both be columns."));
    }
    observe(type.parts[place], member);
  }
}

// What was only ever NULL, or an object with no members, is kept as text.
Type settled(Type type) {
  if (type.is(TypeId::Null) || (type.is(TypeId::Struct) && type.parts.empty())) return string_type;
  for (Type& part : type.parts) part = settled(part);
  return type;
}

}  // namespace

struct Stage::Writer {
  std::shared_ptr<arrow::Schema> schema;
  std::shared_ptr<arrow::io::FileOutputStream> file;
  std::unique_ptr<parquet::arrow::FileWriter> parquet;
  connectors::Schema columns;
  std::vector<std::size_t> places;
  std::int64_t rows = 0;

  void close() const {
    check(parquet->Close());
    check(file->Close());
  }
};

// The line of its file that each row came from. Only the rows where the two part are kept.
class Stage::Lines {
public:
  void add(std::int64_t file, std::int64_t row, std::uint32_t line) {
    constexpr std::size_t most = 100'000;
    const std::int64_t lead = line - row;
    if (!leads_.empty() && leads_.rbegin()->first.first == file && leads_.rbegin()->second == lead)
      return;
    if (leads_.size() < most) leads_[{file, row}] = lead;
    // Past the limit, no line is better than a wrong one.
    if (leads_.size() == most) leads_.rbegin()->second = unknown;
  }

  [[nodiscard]] std::string describe(std::int64_t file, std::int64_t row) const {
    auto found = leads_.upper_bound({file, row});
    if (found == leads_.begin() || (--found)->first.first != file || found->second == unknown)
      return cat("row ", row + 1);
    return cat("line ", row + found->second);
  }

private:
  static constexpr std::int64_t unknown = -1;
  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> leads_;
};

Stage::Stage(Session& session, bool has_headers, std::string_view holder)
    : session_(session),
      has_headers_(has_headers),
      holder_(holder),
      lines_(std::make_shared<Lines>()) {}

Stage::~Stage() = default;

std::vector<std::size_t> Stage::place_columns(const connectors::Schema& schema) {
  const std::size_t known = columns_.size();
  std::map<std::string, std::size_t> exact;
  NameMap<std::size_t> in_any_case;
  for (std::size_t i = 0; i < known; ++i) {
    exact.emplace(columns_[i].name, i);
    if (!std::ranges::contains(schema, columns_[i].name, &connectors::Column::name))
      in_any_case.emplace(columns_[i].name, i);
  }

  std::vector<std::size_t> places;
  std::vector<std::string> added;
  for (const connectors::Column& column : schema) {
    if (const auto found = exact.find(column.name); found != exact.end()) {
      places.push_back(found->second);
    } else if (const auto like = in_any_case.extract(column.name)) {
      places.push_back(like.mapped());
    } else {
      places.push_back(known + added.size());
      added.push_back(column.name);
    }
  }

  // Columns may come and go. But where one goes as another comes, it may have been renamed.
  const Reporter& reporter = session_.transfer.reporter;
  const bool lacks_some = schema.size() - added.size() < known;
  const auto in_order = std::views::iota(std::size_t{0}, schema.size());
  if (has_headers_ && lacks_some && !added.empty()) {
    reporter.lose(
        Loss::HeadersDiffer,
        {cat("A file's header has '", added[0],
             "', and lacks a name that the files before it have."),
         "give the files the same names for their columns, or read them with different sources"});
    places.assign(in_order.begin(), in_order.end());
  } else if (has_headers_ && !std::ranges::equal(places, in_order)) {
    reporter.warn(Notice::ColumnsMatchedByName,
                  "Files have their columns in different places, and were matched by name. ADF "
                  "would match them by position, and put values under the wrong names.");
  }

  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (places[i] == columns_.size()) columns_.push_back(schema[i]);
  }
  return places;
}

void Stage::begin(const connectors::Schema& schema) {
  if (schema.empty()) return;
  const std::vector<std::size_t> places = place_columns(connectors::with_distinct_names(schema));
  arrow::FieldVector fields;
  for (const connectors::Column& column : schema) {
    const std::size_t place = places[fields.size()];
    connectors::Column stored = column;
    stored.kind = staged_kind(column.kind);
    fields.push_back(
        arrow::field(cat("s", place), connectors::ColumnBuilder(stored).finish().array->type()));
  }
  for (const char* name : {"file", "row"}) fields.push_back(arrow::field(name, arrow::int64()));

  const auto stored = arrow::schema(fields);
  if (!writer_ || !writer_->schema->Equals(*stored)) open_writer(stored);
  writer_->columns = schema;
  writer_->places = places;
  writer_->rows = 0;
  ++file_count_;
}

void Stage::open_writer(const std::shared_ptr<arrow::Schema>& stored) {
  if (writer_) std::exchange(writer_, nullptr)->close();
  const auto file =
      arrow::io::FileOutputStream::Open(files_.emplace_back(session_.scratch.new_file().string()));
  check(file.status());
  const auto properties = parquet::WriterProperties::Builder()
                              .disable_dictionary()
                              ->encoding("file", parquet::Encoding::DELTA_BINARY_PACKED)
                              ->encoding("row", parquet::Encoding::DELTA_BINARY_PACKED)
                              ->disable_statistics()
                              ->max_row_group_length(1 << 16)
                              ->build();
  auto opened =
      parquet::arrow::FileWriter::Open(*stored, arrow::default_memory_pool(), *file, properties);
  check(opened.status());
  writer_ = std::make_unique<Writer>(stored, *file, std::move(*opened));
}

void Stage::note(const connectors::Batch& batch, connectors::Flaw flaw) {
  flaw.cause.message =
      connectors::in_file({"", flaw.cause.message, {}, {.line = flaw.cause.line}}, batch.file)
          .message;
  flaw.cause.line = 0;
  flaws_.try_emplace({writer_->places[flaw.column], flaw.loss}, std::move(flaw.cause));
}

// A flow's timestamps are instants, to the microsecond.
void Stage::look_at_times(const connectors::Batch& batch, std::size_t column) {
  const connectors::Batch::Values& values = batch.columns[column];
  const auto suspect = [&](Loss loss, const connectors::Cell& cell, const std::string& fault,
                           const char* hint) {
    if (flaws_.contains({writer_->places[column], loss})) return;
    const std::string sample = sample_of(connectors::cell_text(cell, values.kind));
    note(batch,
         {loss,
          {cat("the value ", sample, " of '", writer_->columns[column].name, "' has ", fault), hint,
           sample},
          column});
  };
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    const connectors::Cell cell = values[row];
    const auto* time = std::get_if<Timestamp>(&cell);
    if (time && time->ticks % 10 != 0) {
      suspect(Loss::TimeCut, cell, cat("a seventh digit of a second, and ", holder_, " keeps six."),
              "in the source's query, cast it to datetime2(6) or to text");
    }
    if (time && time->offset_minutes != 0) {
      suspect(Loss::OffsetDropped, cell, cat("an offset, and ", holder_, " keeps times in UTC."),
              "in the source's query, convert it to UTC or to text");
    }
  }
}

bool Stage::write(const connectors::Batch& batch) {
  session_.transfer.check_stop();
  if (!writer_) return true;
  const auto file = static_cast<std::int64_t>(file_count_) - 1;
  for (const connectors::Flaw& flaw : batch.flaws) note(batch, flaw);
  for (std::int64_t row = writer_->rows; const std::uint32_t line : batch.lines) {
    if (line > 0) lines_->add(file, row++, line);
  }

  arrow::ArrayVector arrays;
  for (const connectors::Batch::Values& values : batch.columns) {
    if (staged_kind(values.kind) == Kind::DateTime) look_at_times(batch, arrays.size());
    arrays.push_back(staged(values, batch.rows));
  }
  for (const bool is_row : {false, true}) {
    connectors::ColumnBuilder numbers({.kind = Kind::Int64});
    for (std::int64_t row = 0; row < batch.rows; ++row)
      numbers.add(is_row ? writer_->rows + row : file);
    arrays.push_back(numbers.finish().array);
  }
  check(writer_->parquet->WriteRecordBatch(
      *arrow::RecordBatch::Make(writer_->schema, batch.rows, arrays)));
  rows += batch.rows;
  writer_->rows += batch.rows;
  return true;
}

Scanned Stage::finish() {
  if (writer_) std::exchange(writer_, nullptr)->close();
  std::vector<Field> fields;
  for (const connectors::Column& column : columns_)
    fields.push_back(
        {cat("s", fields.size()), flow_type(column).is_time() ? long_type : flow_type(column)});
  for (const char* name : {"file", "row"}) fields.push_back({name, long_type});
  const auto folder = connectors::open_folder_store(session_.scratch.path());
  std::vector<connectors::Entry> entries;
  for (const Path file : files_) entries.push_back(folder->find(file.filename().string()).value());
  Stream stream = scan_files(open_parquet(session_, *folder, entries), fields);
  for (std::size_t i = 0; i < 2; ++i)
    stream.order[i] = sort_key(stream.columns[columns_.size() + i].value);
  stream.columns.resize(columns_.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    Column& column = stream.columns[i];
    column.name = columns_[i].name;
    if (flow_type(columns_[i]).is_time())
      column.value = stream.add(operation("from ticks", flow_type(columns_[i]), {column.value}));
  }

  Scanned scanned{stream};
  for (const auto& [where, cause] : flaws_)
    scanned.suspicions.push_back(
        {where.second, stream.columns[where.first].value, [cause] { return cause; }});
  scanned.describe_position = [lines = lines_](std::int64_t file, std::int64_t row) {
    return lines->describe(file, row);
  };
  return scanned;
}

namespace {

// The engine's JSON reader would take a long number through a double.
Value with_digits_quoted(const Value& value) {
  if (!value.exact_digits().empty()) return value.exact_digits();
  Array items;
  Object members;
  for (const Value& item : value.array()) items.push_back(with_digits_quoted(item));
  for (const auto& [key, member] : value.object()) members.add(key, with_digits_quoted(member));
  return value.is_array()    ? Value(std::move(items))
         : value.is_object() ? Value(std::move(members))
                             : value;
}

}  // namespace

bool DocumentStage::write(const connectors::Batch& batch) {
  std::string lines;
  for (std::int64_t row = 0; row < batch.rows; ++row) {
    const connectors::Cell cell = batch.columns[0][row];
    const Value document =
        connectors::is_null(cell) ? Value() : parse_json(std::get<std::string_view>(cell));
    if (!document.is_object())
      throw batch.placed(
          Error("DataFlowSchemaMismatch", "A document must be an object, to give columns."), row);
    observe(members_, document);
    lines += to_json(document) + "\n";
  }
  spool_.write(lines);
  counts_.back() += batch.rows;
  return true;
}

NameMap<Type> DocumentStage::copy_to(Stage& stage) {
  connectors::Schema schema;
  NameMap<Type> shapes;
  for (const std::string& name : members_.names) {
    shapes[name] = settled(members_.parts[schema.size()]);
    schema.push_back({name});
  }
  std::ifstream lines(spool_.alias());
  counts_.pop_back();
  for (const std::int64_t count : counts_) {
    connectors::Batcher batcher(schema, stage);
    std::string line;
    for (std::int64_t i = 0; i < count; ++i) {
      std::getline(lines, line);
      const Value document = parse_json(line);
      for (const connectors::Column& column : schema) {
        const Value& member = document[column.name];
        const std::string text =
            member.is_string() ? member.string()
                               : to_json(member.is_number() ? member : with_digits_quoted(member));
        batcher.add(member.is_null() ? connectors::Cell() : std::string_view(text));
      }
      batcher.end_row();
    }
    batcher.flush();
  }
  return shapes;
}

}  // namespace weir::dataflow
