#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

#include <numeric>

#include "connectors/delta/snapshot.hpp"
#include "connectors/rows/arrow_values.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir::connectors::delta {
namespace {

template <class T>
T take(arrow::Result<T> result) {
  return checked(std::move(result), "DeltaLogDamaged");
}

std::shared_ptr<arrow::DataType> action_type() {
  using arrow::field;
  const auto& text = arrow::utf8();
  const auto& number = arrow::int64();
  const auto& flag = arrow::boolean();
  const auto texts = arrow::list(text);
  const auto pairs = arrow::map(text, text);
  const auto record = [](const arrow::FieldVector& fields) { return arrow::struct_(fields); };
  const auto vector =
      field("deletionVector",
            record({field("storageType", text), field("pathOrInlineDv", text),
                    field("offset", arrow::int32()), field("sizeInBytes", arrow::int32()),
                    field("cardinality", number)}));
  const auto first_row = field("baseRowId", number);
  const auto row_version = field("defaultRowCommitVersion", number);
  return record(
      {field("checkpointMetadata", record({field("version", number)})),
       field("domainMetadata",
             record({field("domain", text), field("configuration", text), field("removed", flag)})),
       field("txn", record({field("appId", text), field("version", number),
                            field("lastUpdated", number)})),
       field("add", record({field("path", text), field("partitionValues", pairs),
                            field("size", number), field("modificationTime", number),
                            field("dataChange", flag), field("stats", text), field("tags", pairs),
                            vector, first_row, row_version, field("clusteringProvider", text)})),
       field("remove", record({field("path", text), field("deletionTimestamp", number),
                               field("dataChange", flag), field("extendedFileMetadata", flag),
                               field("partitionValues", pairs), field("size", number), vector,
                               first_row, row_version})),
       field("metaData",
             record({field("id", text), field("name", text), field("description", text),
                     field("format", record({field("provider", text), field("options", pairs)})),
                     field("schemaString", text), field("partitionColumns", texts),
                     field("configuration", pairs), field("createdTime", number)})),
       field("protocol",
             record({field("minReaderVersion", arrow::int32()),
                     field("minWriterVersion", arrow::int32()), field("readerFeatures", texts),
                     field("writerFeatures", texts)}))});
}

// As Arrow reads it: a struct is its fields in order, and a map is a list of pairs.
Value laid_out(const Value& value, const arrow::DataType& type) {
  if (!value.is_object()) return value;
  Array items;
  if (type.id() == arrow::Type::MAP) {
    for (const auto& [key, member] : value.object()) items.emplace_back(Array{key, member});
  } else {
    for (const auto& field : type.fields())
      items.push_back(laid_out(value[field->name()], *field->type()));
  }
  return items;
}

void put(Store& store, const std::string& path, std::string_view bytes) {
  const auto output = store.create(path);
  output->write(bytes);
  output->seal();
  output->commit();
  store.flush();
}

void read_parquet_actions(const Table& table, const std::string& name,
                          const std::function<void(const Value&)>& apply) try {
  const File file = table.store.open(table.log_file(name))->as_file();
  const auto reader = take(parquet::arrow::OpenFile(
      take(arrow::io::ReadableFile::Open(file.alias().string())), arrow::default_memory_pool()));

  // These two repeat, in the table's own types, what is there as text.
  std::vector<int> wanted;
  const parquet::SchemaDescriptor& stored = *reader->parquet_reader()->metadata()->schema();
  for (int i = 0; i < stored.num_columns(); ++i) {
    const std::vector<std::string> path = stored.Column(i)->path()->ToDotVector();
    if (path.size() < 2 || !is_one_of(path[1], "stats_parsed partitionValues_parsed"))
      wanted.push_back(i);
  }
  std::vector<int> groups(static_cast<std::size_t>(reader->num_row_groups()));
  std::ranges::iota(groups, 0);

  for (const auto batches = take(reader->GetRecordBatchReader(groups, wanted));
       const auto batch = take(batches->Next());) {
    for (const char* kind :
         {"protocol", "metaData", "txn", "domainMetadata", "remove", "add", "sidecar"}) {
      const auto column = batch->GetColumnByName(kind);
      for (std::int64_t row = 0; column && row < column->length(); ++row) {
        if (column->IsValid(row)) apply(Object{{kind, arrow_json(*column, row, false)}});
      }
    }
  }
} catch (const Error& error) {
  table.fail("DeltaLogDamaged", cat("has a damaged checkpoint, ", name, " (", error.message, ")"));
}

}  // namespace

void read_checkpoint(const Table& table, const std::string& name, Snapshot& into) {
  std::vector<std::string> sidecars;
  const auto apply = [&](const Value& action) {
    if (const Value& sidecar = action["sidecar"]; !sidecar.is_null())
      sidecars.push_back(Path(percent_decode(sidecar["path"].string())).filename().string());
    into.apply(action);
  };
  if (name.ends_with(".json")) {
    for (const Value& action : table.read_actions(table.log_file(name), "checkpoint, " + name))
      apply(action);
  } else {
    read_parquet_actions(table, name, apply);
  }
  for (const std::string& sidecar : sidecars)
    read_parquet_actions(table, "_sidecars/" + sidecar,
                         [&](const Value& action) { into.apply(action); });
}

void write_checkpoint(const Table& table, const Snapshot& snapshot) {
  const auto type = action_type();
  Array rows;
  const auto add = [&](const char* kind, const Value& body) {
    rows.push_back(laid_out(Object{{kind, body}}, *type));
  };
  // With this, a checkpoint of the old name and with no sidecars is one of version 2.
  if (snapshot.has_feature("v2Checkpoint"))
    add("checkpointMetadata", Object{{"version", snapshot.version}});
  for (const auto& entry : snapshot.domains) add("domainMetadata", entry.second);
  add("protocol", snapshot.protocol);
  add("metaData", snapshot.metadata);
  for (const auto& entry : snapshot.transactions) add("txn", entry.second);
  for (const auto& entry : snapshot.files) add("add", entry.second);
  for (const auto& entry : snapshot.tombstones) {
    // One is needed only for as long as its file is there to be vacuumed.
    if (table.store.find(table.data_file(entry.second))) add("remove", entry.second);
  }
  auto batch = take(arrow::RecordBatch::FromStructArray(
      take(arrow::json::ArrayFromJSONString(type, to_json(rows)))));
  if (!snapshot.has_feature("v2Checkpoint")) batch = take(batch->RemoveColumn(0));
  const auto bytes = take(arrow::io::BufferOutputStream::Create());
  const auto properties =
      parquet::WriterProperties::Builder().compression(arrow::Compression::SNAPPY)->build();
  check_arrow(parquet::arrow::WriteTable(*take(arrow::Table::FromRecordBatches({batch})),
                                         arrow::default_memory_pool(), bytes, 1 << 16, properties),
              "DeltaLogDamaged");
  put(table.store, table.log_file(zero_padded(snapshot.version, 20) + ".checkpoint.parquet"),
      std::string_view(*take(bytes->Finish())));
  put(table.store, table.log_file("_last_checkpoint"),
      to_json(Object{{"version", snapshot.version}, {"size", rows.size()}}));
}

}  // namespace weir::connectors::delta
