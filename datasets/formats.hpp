#pragma once

#include "connectors/formats/delimited.hpp"
#include "datasets/bind.hpp"
#include "datasets/layers.hpp"

namespace weir::datasets {

// Where a format finds its settings.
struct FormatSettings {
  Layers dataset;                // Those that say what the files are like.
  Layers activity;               // A source's or a sink's `formatSettings`.
  Dialect text = modern_text();  // What delimited text is like where they say nothing.
  bool is_inline = false;
  std::optional<FlowUse> flow;  // Unless it is for a Copy or the like.

  static Dialect modern_text();
};

struct FormatKind {
  std::string_view type;        // Of its datasets.
  std::string_view flow_name;   // In a data flow's script. Empty if a flow cannot use it.
  std::string_view extensions;  // Of its files, with spaces between them. The first is written.
  // Gives the endpoint its format, and whatever else that decides.
  void (*bind)(const FormatSettings& settings, FileEndpoint& files);
  bool is_writable = true;
};

std::span<const FormatKind> format_kinds();
// Null if weir has none of that type.
const FormatKind* find_format(std::string_view type);
void bind_format(const FormatKind& kind, const FormatSettings& settings, FileEndpoint& files);

}  // namespace weir::datasets
