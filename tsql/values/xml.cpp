#include "tsql/values/xml.hpp"

#include <libxml/parser.h>
#include <libxml/xmlsave.h>

#include <utility>

#include <libxml/xpath.h>
#include "core/text.hpp"
#include "tsql/error.hpp"

namespace weir::tsql {
namespace {

std::string_view without_declaration(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::size_t end = text.find("?>");
  return text.starts_with("<?xml ") && end != text.npos ? text.substr(end + 2) : text;
}

int append_to(void* text, const char* bytes, int size) {
  static_cast<std::string*>(text)->append(bytes, static_cast<std::size_t>(size));
  return size;
}

}  // namespace

void XmlTree::Free::operator()(xmlDoc* document) const { xmlFreeDoc(document); }

XmlTree::XmlTree(std::string_view text, bool keeps_space) {
  // A parser wants one element at the top, so it is given one, which is then taken away.
  const std::string wrapped = cat("<weir>", without_declaration(text), "</weir>");
  const std::unique_ptr<xmlParserCtxt, decltype(&xmlFreeParserCtxt)> parser(xmlNewParserCtxt(),
                                                                            xmlFreeParserCtxt);
  constexpr int options = XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                          XML_PARSE_NOCDATA | XML_PARSE_HUGE;
  document_.reset(xmlCtxtReadMemory(parser.get(), wrapped.data(), static_cast<int>(wrapped.size()),
                                    nullptr, "UTF-8", options));
  if (!document_) {
    const xmlError* fault = xmlCtxtGetLastError(parser.get());
    raise(9400, cat("XML parsing: line ", fault->line, ": ",
                    replace_all(trim(fault->message), " weir", " the value")));
  }

  xmlNode* wrapper = xmlDocGetRootElement(document());
  xmlUnlinkNode(wrapper);
  document_->children = std::exchange(wrapper->children, nullptr);
  document_->last = std::exchange(wrapper->last, nullptr);
  xmlFreeNode(wrapper);
  for (Node child = root()->children; child; child = child->next) child->parent = root();
  index(root(), keeps_space);
  xmlXPathOrderDocElems(document());
}

void XmlTree::index(Node node, bool keeps_space) {
  node->_private = reinterpret_cast<void*>(nodes_.size());  // NOLINT(performance-no-int-to-ptr)
  nodes_.push_back(node);
  if (node->type == XML_ELEMENT_NODE) {
    for (xmlAttr* attribute = node->properties; attribute; attribute = attribute->next)
      index(reinterpret_cast<Node>(attribute), true);
  }
  for (Node next = node->children; next;) {
    Node child = std::exchange(next, next->next);
    if (keeps_space || xmlIsBlankNode(child) == 0) {
      index(child, keeps_space);
    } else {
      xmlUnlinkNode(child);
      xmlFreeNode(child);
    }
  }
}

XmlTree::Node XmlTree::root() const { return reinterpret_cast<Node>(document()); }

std::size_t XmlTree::number_of(Node node) { return reinterpret_cast<std::size_t>(node->_private); }

std::string XmlTree::markup(Node node) const {
  std::string text;
  if (node == root()) {
    for (Node child = node->children; child; child = child->next) text += markup(child);
    return text;
  }
  if (node->type == XML_ATTRIBUTE_NODE)
    raise(2396, "XQuery: Attribute may not appear outside of an element.");

  // A copy declares the namespaces that the node had from above.
  const std::unique_ptr<xmlNode, decltype(&xmlFreeNode)> copy(xmlDocCopyNode(node, document(), 1),
                                                              xmlFreeNode);
  xmlSaveCtxt* writer = xmlSaveToIO(append_to, nullptr, &text, "UTF-8", XML_SAVE_AS_XML);
  xmlSaveTree(writer, copy.get());
  xmlSaveClose(writer);
  return text;
}

std::string stored_xml(std::string_view text, bool keeps_space) {
  const XmlTree tree(text, keeps_space);
  return tree.markup(tree.root());
}

std::string text_within(XmlTree::Node node) {
  const std::unique_ptr<xmlChar, xmlFreeFunc> content(xmlNodeGetContent(node), xmlFree);
  return content ? reinterpret_cast<const char*>(content.get()) : "";
}

std::string xml_escaped(std::string text) {
  for (const auto& [plain, entity] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\r", "&#x0D;"}})
    text = replace_all(text, plain, entity);
  return text;
}

}  // namespace weir::tsql
