#include "copy/spool.hpp"

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <utility>

#include "connectors/rows/arrow_values.hpp"

namespace weir::copy {
namespace {

template <class T>
T checked(arrow::Result<T> result) {
  check_arrow(result.status(), "FileError");
  return std::move(result).ValueUnsafe();
}

}  // namespace

Spool::Spool(Transfer& transfer) : transfer_(transfer) {}

Spool::~Spool() = default;

void Spool::begin(const Schema& schema) { entries_.emplace_back(schema); }

bool Spool::write(const Batch& batch) {
  transfer_.check_stop();
  Stored stored{.rest = batch, .line_count = batch.lines.size()};
  stored.rest.lines = std::vector<std::uint32_t>();
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (Batch::Values& column : stored.rest.columns) {
    fields.push_back(arrow::field("", column.array->type()));
    arrays.push_back(std::exchange(column.array, nullptr));
  }
  stored.layout = arrow::schema(std::move(fields));

  const auto bytes = checked(arrow::ipc::SerializeRecordBatch(
      *arrow::RecordBatch::Make(stored.layout, batch.rows, std::move(arrays)),
      arrow::ipc::IpcWriteOptions::Defaults()));
  stored.size = bytes->size();
  file_.write(std::string_view(*bytes));
  file_.write({reinterpret_cast<const char*>(batch.lines.data()),
               batch.lines.size() * sizeof(std::uint32_t)});
  entries_.emplace_back(std::move(stored));
  return true;
}

Batch Spool::read_back(const Stored& stored) {
  const std::shared_ptr<arrow::Buffer> bytes = checked(arrow::AllocateBuffer(stored.size));
  file_.read(bytes->mutable_data_as<char>(), static_cast<std::size_t>(stored.size));
  arrow::io::BufferReader reader(bytes);
  const auto rows = checked(arrow::ipc::ReadRecordBatch(
      stored.layout, nullptr, arrow::ipc::IpcReadOptions::Defaults(), &reader));

  Batch batch = stored.rest;
  for (int i = 0; Batch::Values& column : batch.columns) column.array = rows->column(i++);
  batch.lines.resize(stored.line_count);
  file_.read(reinterpret_cast<char*>(batch.lines.data()),
             batch.lines.size() * sizeof(std::uint32_t));
  return batch;
}

void Spool::replay(RowSink& sink) {
  file_.rewind();
  for (const auto& entry : entries_) {
    transfer_.check_stop();
    if (const auto* schema = std::get_if<Schema>(&entry)) {
      sink.begin(*schema);
    } else {
      sink.write(read_back(std::get<Stored>(entry)));
    }
  }
}

}  // namespace weir::copy
