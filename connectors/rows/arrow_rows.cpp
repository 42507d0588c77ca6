#include "connectors/rows/arrow_rows.hpp"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <cstring>

#include "connectors/rows/arrow_values.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"
#include "core/text.hpp"

namespace weir::connectors {
namespace {

using arrow::Type;
using ArrayPointer = std::shared_ptr<arrow::Array>;

constexpr const char* fault_code = "InvalidFile";

template <class Typed>
const Typed& as(const arrow::Array& array) {
  return static_cast<const Typed&>(array);
}

ArrayPointer plain(const ArrayPointer& array);

ArrayPointer cast(const ArrayPointer& array, const std::shared_ptr<arrow::DataType>& type) {
  return checked(arrow::compute::Cast(*array, type), fault_code);
}

ArrayPointer as_texts(const arrow::Array& array, const std::function<Value(std::int64_t)>& value) {
  arrow::StringBuilder built;
  for (std::int64_t row = 0; row < array.length(); ++row) {
    const Value one = array.IsNull(row) ? Value() : value(row);
    check_arrow(one.is_null() ? built.AppendNull()
                              : built.Append(one.is_string() ? one.string() : to_json(one)),
                fault_code);
  }
  return checked(built.Finish(), fault_code);
}

ArrayPointer union_as_texts(const arrow::UnionArray& array) {
  arrow::ArrayVector members;
  for (int i = 0; i < array.num_fields(); ++i) members.push_back(plain(array.field(i)));
  const bool is_dense = array.type_id() == Type::DENSE_UNION;
  return as_texts(array, [&](std::int64_t row) {
    return arrow_json(*members[static_cast<std::size_t>(array.child_id(row))],
                      is_dense ? as<arrow::DenseUnionArray>(array).value_offset(row) : row);
  });
}

ArrayPointer with_plain_parts(const arrow::Array& array) {
  const auto data = array.data()->Copy();
  arrow::FieldVector fields;
  for (auto& part : data->child_data) {
    part = plain(arrow::MakeArray(part))->data();
    const auto& field = array.type()->field(static_cast<int>(fields.size()));
    const bool has_nulls = field->nullable() || arrow::is_union(field->type()->id()) ||
                           field->type()->id() == Type::NA;
    fields.push_back(arrow::field(field->name(), part->type, has_nulls));
  }
  if (array.type_id() == Type::STRUCT) data->type = arrow::struct_(fields);
  if (array.type_id() == Type::LIST) data->type = arrow::list(fields[0]);
  if (array.type_id() == Type::MAP)
    data->type = checked(arrow::MapType::Make(fields[0]), fault_code);
  return arrow::MakeArray(data);
}

ArrayPointer plain(const ArrayPointer& array) {
  const arrow::DataType& type = *array->type();
  switch (type.id()) {
    case Type::LIST:
    case Type::MAP:
    case Type::STRUCT: return with_plain_parts(*array);
    case Type::LARGE_LIST:
    case Type::FIXED_SIZE_LIST: return plain(cast(array, arrow::list(type.field(0))));
    case Type::DENSE_UNION:
    case Type::SPARSE_UNION: return union_as_texts(as<arrow::UnionArray>(*array));
    case Type::DICTIONARY:
      return plain(cast(array, static_cast<const arrow::DictionaryType&>(type).value_type()));
    case Type::EXTENSION: {
      ArrayPointer stored = plain(as<arrow::ExtensionArray>(*array).storage());
      if (static_cast<const arrow::ExtensionType&>(type).extension_name() != "arrow.uuid")
        return stored;
      return as_texts(*stored, [&](std::int64_t row) {
        return guid_text(as<arrow::BinaryArray>(*stored).GetView(row));
      });
    }
    case Type::UINT8:
    case Type::UINT16: return cast(array, arrow::int32());
    case Type::UINT32: return cast(array, arrow::int64());
    case Type::UINT64: return cast(array, arrow::decimal128(20, 0));
    case Type::HALF_FLOAT: return cast(array, arrow::float32());
    case Type::DATE64: return cast(array, arrow::date32());
    case Type::LARGE_BINARY:
    case Type::FIXED_SIZE_BINARY: return cast(array, arrow::binary());
    case Type::NA:
    case Type::LARGE_STRING:
    case Type::TIME32:
    case Type::TIME64:
    case Type::DECIMAL256: return cast(array, arrow::utf8());
    case Type::DURATION:
    case Type::INTERVAL_MONTH_DAY_NANO:
      return as_texts(*array, [&](std::int64_t row) {
        return checked(array->GetScalar(row), fault_code)->ToString();
      });
    default: return array;
  }
}

class PlainBatches final : public arrow::RecordBatchReader {
public:
  explicit PlainBatches(std::shared_ptr<arrow::RecordBatchReader> batches)
      : batches_(std::move(batches)) {
    arrow::FieldVector fields;
    for (const auto schema = batches_->schema(); const auto& field : schema->fields()) {
      const ArrayPointer none = checked(arrow::MakeEmptyArray(field->type()), fault_code);
      fields.push_back(arrow::field(field->name(), plain(none)->type()));
    }
    schema_ = arrow::schema(fields);
  }

  [[nodiscard]] std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  // Another language's library may be the caller, so nothing is thrown.
  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    try {
      *batch = checked(batches_->Next(), fault_code);
      if (!*batch) return {};
      check_arrow((*batch)->ValidateFull(), fault_code);
      arrow::ArrayVector columns;
      for (const ArrayPointer& column : (*batch)->columns()) columns.push_back(plain(column));
      *batch = arrow::RecordBatch::Make(schema_, (*batch)->num_rows(), columns);
      return {};
    } catch (...) {
      return arrow::Status::Invalid(current_error().message);
    }
  }

private:
  std::shared_ptr<arrow::RecordBatchReader> batches_;
  std::shared_ptr<arrow::Schema> schema_;
};

Column column_for(const arrow::Field& field) {
  const auto of = [&](Kind kind) { return Column{field.name(), kind}; };
  switch (field.type()->id()) {
    case Type::BOOL: return of(Kind::Boolean);
    case Type::INT8:
    case Type::INT16: return of(Kind::Int16);
    case Type::INT32: return of(Kind::Int32);
    case Type::INT64: return of(Kind::Int64);
    case Type::FLOAT: return of(Kind::Single);
    case Type::DOUBLE: return of(Kind::Double);
    case Type::STRING: return of(Kind::String);
    case Type::BINARY: return of(Kind::Bytes);
    case Type::DATE32: return {.name = field.name(), .kind = Kind::DateTime, .sql_type = "date"};
    case Type::TIMESTAMP: return of(Kind::DateTime);
    case Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(*field.type());
      return {field.name(), Kind::Decimal, decimal.precision(), decimal.scale()};
    }
    default: return of(Kind::Json);
  }
}

// Hands a batch's cells to a Batcher.
class CellSender {
public:
  explicit CellSender(Batcher& batcher) : batcher_(batcher) {}

  void send(const arrow::Array& array, std::int64_t row, const Column& column) {
    batcher_.add(array.IsNull(row) ? Cell() : cell(array, row, column));
  }

private:
  Cell cell(const arrow::Array& array, std::int64_t row, const Column& column) {
    switch (array.type_id()) {
      case Type::BOOL: return as<arrow::BooleanArray>(array).Value(row);
      case Type::FLOAT: return double{as<arrow::FloatArray>(array).Value(row)};
      case Type::DOUBLE: return as<arrow::DoubleArray>(array).Value(row);
      case Type::STRING:
      case Type::BINARY: return as<arrow::BinaryArray>(array).GetView(row);
      case Type::DATE32:
        return moment(Int128{as<arrow::Date32Array>(array).Value(row)} * ticks_per_day * 100,
                      column);
      case Type::TIMESTAMP: {
        const auto unit = static_cast<const arrow::TimestampType&>(*array.type()).unit();
        const Int128 nanoseconds = power_of_ten(3 * (arrow::TimeUnit::NANO - unit));
        return moment(nanoseconds * as<arrow::TimestampArray>(array).Value(row), column);
      }
      case Type::DECIMAL128: {
        Decimal number{0, column.scale};
        std::memcpy(&number.units, as<arrow::Decimal128Array>(array).GetValue(row),
                    sizeof number.units);
        return number;
      }
      default:
        if (is_integer(column.kind)) return arrow_json(array, row).integer();
        return std::string_view(text_ = to_json(arrow_json(array, row)));
    }
  }

  Cell moment(Int128 since_1970, const Column& column) {
    const Int128 nanoseconds = since_1970 + (Int128{unix_epoch} * 100);
    if (nanoseconds < 0 || nanoseconds / 100 > max_ticks) {
      throw Error(fault_code,
                  cat("The column '", column.name, "' has a date outside the years 1 to 9999."));
    }
    if (nanoseconds % 100 != 0) {
      batcher_.note({Loss::TimeCut,
                     {cat("The column '", column.name,
                          "' has times in nanoseconds, and ADF's finest unit is 100 ns."),
                      "have the file written in a coarser unit, or copy it as Binary"}});
    }
    return Timestamp{static_cast<Ticks>(nanoseconds / 100)};
  }

  Batcher& batcher_;
  std::string text_;
};

}  // namespace

std::shared_ptr<arrow::RecordBatchReader> in_plain_types(
    std::shared_ptr<arrow::RecordBatchReader> batches) {
  return std::make_shared<PlainBatches>(std::move(batches));
}

void send_arrow_rows(arrow::RecordBatchReader& batches, RowSink& sink) {
  Schema schema;
  for (const auto stored = batches.schema(); const auto& field : stored->fields())
    schema.push_back(column_for(*field));

  Batcher batcher(schema, sink);
  CellSender sender(batcher);
  while (const auto batch = checked(batches.Next(), fault_code)) {
    const arrow::ArrayVector& columns = batch->columns();
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      for (std::size_t i = 0; i < schema.size(); ++i) sender.send(*columns[i], row, schema[i]);
      if (!batcher.end_row()) return;
    }
  }
  batcher.flush();
}

}  // namespace weir::connectors
