#pragma once

#include <span>

#include "core/properties.hpp"

// Settings that change how fast or where ADF works, or that its editor leaves behind, and not which
// files, rows or values arrive. These are the only ones that weir passes over.
namespace weir::datasets {

// The objects that have such settings.
enum class Owner : std::uint8_t {
  Activity,
  Copy,
  SkippedFiles,
  Log,
  Mapping,
  Source,
  Sink,
  TableSource,
  TableLike,
  Partitions,
  TableSink,
  Upsert,
  LakehouseSink,
  RestSink,
  FileSource,
  Store,
  ReadSettings,
  WriteSettings,
  FolderSink,
  Listing,
  Dataset,
  DatasetSettings,
  Content,
  LegacyDataset,
  LegacyEnd,
  LegacyFormat,
  Structure,
  Web,
  Item,
  DataFlow,
  Notebook,
  Switch,
  Script,
  Parameter,
};

struct Tuning {
  Owner owner;
  std::string_view place;   // As the manual has it.
  std::string_view keys;    // With spaces between them.
  std::string_view values;  // If there are any, the keys are harmless only at one of these.
};
std::span<const Tuning> tuning_settings();

// Counts those of the owner's settings that are harmless as read.
void pass_over_tuning(const Properties& settings, Owner owner);

}  // namespace weir::datasets
