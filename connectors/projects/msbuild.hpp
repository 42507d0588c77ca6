#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace weir::connectors {

// A line of an ItemGroup, such as <Build Include="…" />, with its properties expanded.
struct MsBuildItem {
  // An attribute or a child element. Empty if there is none.
  [[nodiscard]] std::string value(std::string_view name) const;

  std::string type;
  NameMap<std::string> values;
  Location where;
};

// A project file with its imports, as MSBuild would see it in the default configuration.
struct MsBuildProject {
  [[nodiscard]] std::string property(std::string_view name) const;

  std::string sdk;  // Empty for a classic project.
  NameMap<std::string> properties;
  std::vector<MsBuildItem> items;  // Those of the wanted types whose conditions hold, in order.
  std::vector<Path> files;         // Itself and its imports.
};

MsBuildProject evaluate_msbuild(const Path& file, bool (*is_wanted)(std::string_view item_type));

}  // namespace weir::connectors
