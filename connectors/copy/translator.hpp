#pragma once

#include "connectors/copy/documents.hpp"

namespace weir::connectors {

// A Copy's `translator`, in any of its forms.
struct Translator {
  struct Mapping {
    Properties source;  // Each has a name, an ordinal or a path, and perhaps a type and a format.
    Properties sink;
  };

  explicit Translator(const Properties& activity);

  // For a source of documents. They stay whole if the sink can hold them and nothing is mapped.
  [[nodiscard]] Shape shape(bool sink_has_documents) const;

  // Only `allowDataTruncation: true` written out does, although ADF takes it for the default.
  [[nodiscard]] bool asks_for_truncation() const { return conversion.flag("allowDataTruncation"); }

  std::vector<Mapping> mappings;
  std::string collection;
  Properties conversion;
};

// What one side of a mapping names, by its path or by its name.
JsonPath path_of(const Properties& side);

}  // namespace weir::connectors
