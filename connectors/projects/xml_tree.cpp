#include "connectors/projects/xml_tree.hpp"

#include <libxml/parser.h>

#include <algorithm>
#include <memory>

#include "core/error.hpp"

namespace weir::connectors {
namespace {

std::string text_of(const xmlChar* text) { return text ? reinterpret_cast<const char*>(text) : ""; }

XmlNode tree_of(const xmlNode& element) {
  XmlNode node{.name = text_of(element.name), .line = element.line};
  for (const xmlAttr* attribute = element.properties; attribute; attribute = attribute->next) {
    std::string& value = node.attributes[text_of(attribute->name)];
    for (const xmlNode* part = attribute->children; part; part = part->next)
      value += text_of(part->content);
  }

  for (const xmlNode* child = element.children; child; child = child->next) {
    if (child->type == XML_ELEMENT_NODE) node.children.push_back(tree_of(*child));
    if (child->type == XML_TEXT_NODE || child->type == XML_CDATA_SECTION_NODE)
      node.text += text_of(child->content);
  }
  return node;
}

}  // namespace

std::string XmlNode::attribute(std::string_view key) const {
  const auto found = attributes.find(key);
  return found == attributes.end() ? "" : found->second;
}

const XmlNode* XmlNode::child(std::string_view wanted) const {
  const auto found = std::ranges::find_if(
      children, [&](const XmlNode& node) { return iequals(node.name, wanted); });
  return found == children.end() ? nullptr : &*found;
}

XmlNode parse_xml_tree(std::string_view text) {
  constexpr int options = XML_PARSE_NONET | XML_PARSE_NO_XXE | XML_PARSE_IGNORE_ENC |
                          XML_PARSE_NOERROR | XML_PARSE_NOWARNING;
  const std::unique_ptr<xmlParserCtxt, decltype(&xmlFreeParserCtxt)> parser(xmlNewParserCtxt(),
                                                                            xmlFreeParserCtxt);
  const std::unique_ptr<xmlDoc, decltype(&xmlFreeDoc)> document(
      xmlCtxtReadMemory(parser.get(), text.data(), static_cast<int>(text.size()), nullptr, "UTF-8",
                        options),
      xmlFreeDoc);

  if (!document) {
    const xmlError* fault = xmlCtxtGetLastError(parser.get());
    if (!fault || !fault->message) throw Error("InvalidProject", "It is not well-formed XML.");
    throw Error("InvalidProject", cat("It is not well-formed XML, at line ", fault->line, ": ",
                                      trim(fault->message), "."));
  }
  if (document->intSubset) throw Error("InvalidProject", "Its XML may not have a DOCTYPE.");

  return tree_of(*xmlDocGetRootElement(document.get()));
}

}  // namespace weir::connectors
