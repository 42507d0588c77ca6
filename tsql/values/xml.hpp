#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct _xmlDoc;   // NOLINT(bugprone-reserved-identifier)
struct _xmlNode;  // NOLINT(bugprone-reserved-identifier)

namespace weir::tsql {

// A value of the type xml, parsed. It may have any number of elements and texts at its top.
class XmlTree {
public:
  using Node = _xmlNode*;

  // Raises 9400 if it is not well formed. A DTD is not, so no entity is ever expanded or fetched.
  explicit XmlTree(std::string_view text, bool keeps_space = true);

  [[nodiscard]] _xmlDoc* document() const { return document_.get(); }
  [[nodiscard]] Node root() const;
  // Each node has a number, in document order, for as long as the tree is not changed.
  [[nodiscard]] static std::size_t number_of(Node node);
  [[nodiscard]] Node numbered(std::size_t number) const { return nodes_.at(number); }
  // With the namespaces that it needs.
  [[nodiscard]] std::string markup(Node node) const;

private:
  void index(Node node, bool keeps_space);

  struct Free {
    void operator()(_xmlDoc* document) const;
  };
  std::unique_ptr<_xmlDoc, Free> document_;
  std::vector<Node> nodes_;
};

// As SQL Server keeps it: with no declaration, no CDATA, and no texts that are only space.
std::string stored_xml(std::string_view text, bool keeps_space);
// All the text within a node.
std::string text_within(XmlTree::Node node);
std::string xml_escaped(std::string text);

}  // namespace weir::tsql
