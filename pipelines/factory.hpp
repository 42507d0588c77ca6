#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/value.hpp"
#include "pipelines/fabric/items.hpp"

namespace weir::pipelines {

enum class Kind : std::uint8_t { Pipeline, Dataset, LinkedService, Trigger, DataFlow, Factory };
constexpr std::array all_kinds = {Kind::Pipeline, Kind::Dataset,  Kind::LinkedService,
                                  Kind::Trigger,  Kind::DataFlow, Kind::Factory};

// "pipeline", "linked service".
std::string_view kind_name(Kind kind);

// One file of a factory, read but not yet understood.
struct Definition {
  std::string name;  // The file's own name, without its extension, if it cannot be read.
  std::string file;  // Relative to the factory.
  Result<Value> properties;
};

// The definitions in a folder that ADF, Synapse or Fabric commits to. A broken file is kept as its
// error, so it stops only what needs it.
class Factory {
public:
  // `source` is the folder, or a deployment template.
  explicit Factory(const Path& source);
  // Of the definitions that a program kept. Their lines are not known.
  Factory(Path root, const Value& sources);

  [[nodiscard]] const Path& root() const { return root_; }
  [[nodiscard]] const Path& source() const { return template_.empty() ? root_ : template_; }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] const std::vector<Definition>& all(Kind kind) const;
  [[nodiscard]] bool has(Kind kind, std::string_view name) const;
  // Throws if the definition is missing (pointing at `referrer`), broken or ambiguous.
  [[nodiscard]] const Definition& find(Kind kind, std::string_view name,
                                       const Location& referrer = {}) const;
  // The file in factory/, if there is one.
  [[nodiscard]] const Definition* settings() const;

  // None unless it is a Fabric workspace.
  [[nodiscard]] const fabric::Items& items() const { return items_; }

  // Adds a definition, in place of any of its name.
  void put(Kind kind, Definition definition);

private:
  Path root_;
  Path template_;
  fabric::Items items_;
  std::array<std::vector<Definition>, all_kinds.size()> definitions_;
};

// Text that changes whenever a definition's file does. Reads none of them.
std::string fingerprint(const Path& source);
// The folder itself, or the one that holds the template.
Path factory_root(const Path& source);

// Whether the folder holds weir.yaml or a folder of definitions.
bool is_factory(const Path& folder);
// The folder itself or its nearest parent that is a factory.
std::optional<Path> enclosing_factory(const Path& folder);
// The path if it is a factory, or is or holds a template, or has Fabric's items below it; or else
// the only factory below it. Throws if there is none, or there are several.
Path factory_within(const Path& folder);

}  // namespace weir::pipelines
