#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "connectors/formats/batch_format.hpp"
#include "connectors/formats/bridge.hpp"
#include "connectors/rows/arrow_values.hpp"

namespace weir::connectors {
namespace {

constexpr const char* fault_code = "AvroInvalidFile";

// The library would change a name that Avro does not allow.
void check_names(const arrow::FieldVector& fields) {
  const auto is_allowed = [](char c) { return is_letter(c) || is_digit(c) || c == '_'; };
  for (const auto& field : fields) {
    const std::string& name = field->name();
    if (name.empty() || is_digit(name[0]) || !std::ranges::all_of(name, is_allowed)) {
      throw Error(
          "AvroInvalidColumnName",
          cat("The column name '", name,
              "' is invalid. Avro takes only ASCII letters, digits after the first, and _."),
          "rename it with an alias in the query, with a mapping, or in a select");
    }
    check_names(field->type()->fields());
  }
}

class AvroFormat final : public BatchFormat {
public:
  explicit AvroFormat(std::string codec) : codec_(std::move(codec)) {}

  [[nodiscard]] std::string signature() const override { return "avro " + codec_; }
  // Avro's own times keep six digits of a second, and no offset.
  [[nodiscard]] bool has_times_as_text() const override { return true; }

  [[nodiscard]] Batches read_batches(const File& file) const override {
    ArrowArrayStream stream{};
    check_bridge(weir_avro_read(file.alias().c_str(), &stream), fault_code,
                 "It is not a valid Avro file");
    return checked(arrow::ImportRecordBatchReader(&stream), fault_code);
  }

  void write_batches(const Batches& batches, const File& file) const override {
    check_names(batches->schema()->fields());
    ArrowArrayStream stream{};
    check_arrow(arrow::ExportRecordBatchReader(batches, &stream), fault_code);
    check_bridge(weir_avro_write(file.alias().c_str(), codec_.c_str(), &stream), fault_code,
                 "The rows cannot be written as Avro");
  }

private:
  std::string codec_;
};

}  // namespace

FormatPointer avro_format(std::string codec) {
  return std::make_shared<AvroFormat>(std::move(codec));
}

}  // namespace weir::connectors
