#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tsql/values/type.hpp"
#include "tsql/values/xml.hpp"

namespace weir::tsql {

// The argument of a method of xml. weir runs the part of XQuery that XPath 1.0 can say: paths,
// predicates and the common functions, after any namespace declarations. The rest is refused.
class XQuery {
public:
  // Nodes, or else one value.
  struct Result {
    std::vector<XmlTree::Node> nodes;
    std::optional<std::string> value;
  };

  // With `modifies`, it is the insert, delete or replace of modify().
  XQuery(std::string_view text, bool modifies);

  // What its sql:variable() and sql:column() name. Each call below is given their values.
  [[nodiscard]] const std::vector<std::string>& inputs() const;
  [[nodiscard]] Result select(const XmlTree& tree, XmlTree::Node from,
                              std::span<const TypedDatum> inputs) const;
  [[nodiscard]] std::string modified(std::string_view xml,
                                     std::span<const TypedDatum> inputs) const;

private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace weir::tsql
