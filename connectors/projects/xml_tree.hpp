#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace weir::connectors {

// An element of an XML document. Names are without their namespaces.
struct XmlNode {
  // Empty if there is none.
  [[nodiscard]] std::string attribute(std::string_view key) const;
  // The first with this name, in any case.
  [[nodiscard]] const XmlNode* child(std::string_view wanted) const;

  std::string name;
  NameMap<std::string> attributes;
  std::string text;  // Its own, without its children's.
  std::vector<XmlNode> children;
  std::uint32_t line = 0;
};

// Takes UTF-8, whatever the declaration says. A DTD is refused, and with it all entities.
XmlNode parse_xml_tree(std::string_view text);

}  // namespace weir::connectors
