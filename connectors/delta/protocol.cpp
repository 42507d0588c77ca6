#include "connectors/delta/snapshot.hpp"
#include "core/text.hpp"

namespace weir::connectors::delta {
namespace {

// A column of the type variant is refused where it is met. Many tables only allow one.
constexpr std::string_view features_of_readers =
    "columnMapping deletionVectors timestampNtz typeWidening typeWidening-preview v2Checkpoint "
    "vacuumProtocolCheck variantShredding variantShredding-preview variantType variantType-preview";
constexpr std::string_view features_of_writers =
    "allowColumnDefaults appendOnly changeDataFeed checkConstraints clustering domainMetadata "
    "generatedColumns identityColumns inCommitTimestamp invariants rowTracking";

void refuse(const Table& table, std::string_view feature, std::string_view purpose) {
  table.fail("Unsupported", cat("needs the feature ", feature, " to be ", purpose,
                                ", which weir does not support"));
}

}  // namespace

void check_readable(const Table& table, const Snapshot& snapshot) {
  if (const auto level = snapshot.protocol["minReaderVersion"].integer(); level > 3)
    refuse(table, cat("of reader version ", level), "read");
  for (const Value& feature : snapshot.protocol["readerFeatures"].array()) {
    if (!is_one_of(feature.string(), features_of_readers)) refuse(table, feature.string(), "read");
  }
}

// The older features are refused only where they are in use, since a version brings them all.
void check_writable(const Table& table, const Snapshot& snapshot, bool removes_rows) {
  static constexpr std::pair<std::string_view, std::string_view> in_schema[] = {
      {"\"delta.invariants\"", "invariants"},
      {"\"delta.generationExpression\"", "generatedColumns"},
      {"\"delta.identity.", "identityColumns"},
      {"\"CURRENT_DEFAULT\"", "allowColumnDefaults"}};
  if (const auto level = snapshot.protocol["minWriterVersion"].integer(); level > 7)
    refuse(table, cat("of writer version ", level), "written");
  for (const Value& feature : snapshot.protocol["writerFeatures"].array()) {
    if (!is_one_of(feature.string(), features_of_readers) &&
        !is_one_of(feature.string(), features_of_writers))
      refuse(table, feature.string(), "written");
  }
  for (const auto& [key, feature] : in_schema) {
    if (snapshot.metadata["schemaString"].string().contains(key)) refuse(table, feature, "written");
  }
  for (const auto& setting : snapshot.metadata["configuration"].object()) {
    if (istarts_with(setting.first, "delta.constraints."))
      refuse(table, "checkConstraints", "written");
  }
  if (removes_rows && snapshot.is_on("delta.appendOnly"))
    table.fail("DeltaAppendOnly", "is append-only, so its rows cannot be changed or removed");
}

}  // namespace weir::connectors::delta
