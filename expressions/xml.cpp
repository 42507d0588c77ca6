#include "expressions/xml.hpp"

#include <libxml/parser.h>
#include <libxml/xpath.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "expressions/functions.hpp"

namespace weir::expressions {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

const xmlChar* to_chars(const std::string& text) {
  return reinterpret_cast<const xmlChar*>(text.c_str());
}

std::string from_chars(const xmlChar* text) {
  return text ? reinterpret_cast<const char*>(text) : "";
}

[[noreturn]] void reject(std::string message) { throw Error("InvalidXml", std::move(message)); }

Value xml_value(std::string_view text) {
  return make_content("application/xml;charset=utf-8", text);
}

Owned<xmlDoc> read_document(std::string_view text) {
  const Owned<xmlParserCtxt> parser(xmlNewParserCtxt(), xmlFreeParserCtxt);
  constexpr int options = XML_PARSE_NONET | XML_PARSE_NO_XXE | XML_PARSE_NOERROR |
                          XML_PARSE_NOWARNING | XML_PARSE_NOBLANKS | XML_PARSE_IGNORE_ENC;
  Owned<xmlDoc> document(
      xmlCtxtReadMemory(parser.get(), text.empty() ? "" : text.data(),
                        static_cast<int>(text.size()), nullptr, "UTF-8", options),
      xmlFreeDoc);
  if (!document) {
    const xmlError* fault = xmlCtxtGetLastError(parser.get());
    if (fault && fault->code == XML_ERR_RESOURCE_LIMIT)
      reject("The XML is nested more than 256 levels deep, or has a text or a name over 10 MB.");
    if (fault && fault->code == XML_ERR_NO_MEMORY) throw std::bad_alloc();
    throw Error(
        "InvalidXml",
        cat("The XML is not valid: ", trim(fault && fault->message ? fault->message : ""), "."), {},
        {.line = fault ? static_cast<std::uint32_t>(fault->line) : 0});
  }
  if (document->intSubset) reject("XML with a DOCTYPE is not accepted.");
  return document;
}

std::string text_of(const xmlNode* node) {
  xmlChar* content = xmlNodeGetContent(node);
  std::string text = from_chars(content);
  xmlFree(content);
  return text;
}

// `reading` is null for the json() function.
template <class Named>
std::string qualified_name(const Named* node, const XmlReading* reading) {
  std::string prefix = node->ns ? from_chars(node->ns->prefix) : "";
  if (node->ns && reading && reading->namespaces) {
    if (const Value* chosen = reading->prefixes.object().find_exact(from_chars(node->ns->href)))
      prefix = chosen->string();
  }
  return cat(prefix, prefix.empty() ? "" : ":", from_chars(node->name));
}

Value element_to_json(const xmlNode* element, const XmlReading* reading) {
  std::vector<std::pair<std::string, Array>> groups;
  const auto add = [&](const std::string& key, Value value) {
    auto group = std::ranges::find(groups, key, &std::pair<std::string, Array>::first);
    if (group == groups.end()) group = groups.emplace(groups.end(), key, Array());
    group->second.push_back(std::move(value));
  };
  const auto leaf = [&](std::string text) {
    return reading ? reading->leaf(std::move(text)) : Value(std::move(text));
  };
  for (const xmlNs* space = element->nsDef; space && !(reading && reading->namespaces);
       space = space->next) {
    add(space->prefix ? "@xmlns:" + from_chars(space->prefix) : "@xmlns", from_chars(space->href));
  }
  for (const xmlAttr* attribute = element->properties; attribute; attribute = attribute->next) {
    add("@" + qualified_name(attribute, reading), leaf(text_of(attribute->children)));
  }
  const std::string text_key = reading ? "_value_" : "#text";
  std::optional<std::string> text;
  for (const xmlNode* child = element->children; child; child = child->next) {
    const bool quoted = child->type == XML_CDATA_SECTION_NODE;
    if (child->type == XML_ELEMENT_NODE) {
      add(qualified_name(child, reading), element_to_json(child, reading));
    } else if (quoted && !reading) {
      add("#cdata-section", text_of(child));
    } else if (quoted || child->type == XML_TEXT_NODE) {
      text = text.value_or("") + text_of(child);
    }
  }
  if (groups.empty()) return text ? leaf(*text) : Value();
  if (text) add(text_key, leaf(*text));
  Object members;
  for (auto& [key, values] : groups)
    members.add(key, values.size() == 1 ? values[0] : Value(std::move(values)));
  return members;
}

std::string escaped(const Value& value) {
  std::string text = value.is_boolean() ? to_json(value) : to_text(value);
  for (const auto& [from, to] :
       {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}) {
    text = replace_all(text, from, to);
  }
  return text;
}

std::string checked_name(const std::string& name) {
  if (name.contains('\0') || xmlValidateQName(to_chars(name), 0) != 0) {
    reject(cat("'", name, "' cannot be an XML name."));
  }
  return name;
}

std::string element_text(const std::string& name, const Value& value) {
  std::string attributes;
  std::string body = value.is_object() || value.is_array() ? "" : escaped(value);
  for (const Value& item : value.array()) body += element_text(name, item);
  if (value.is_array()) return body;
  for (const auto& [key, member] : value.object()) {
    if (key.starts_with('@')) {
      attributes += cat(" ", checked_name(key.substr(1)), "=\"", escaped(member), "\"");
    } else {
      body +=
          key == "#text" || key == "#cdata-section" ? escaped(member) : element_text(key, member);
    }
  }
  return cat("<", checked_name(name), attributes,
             body.empty() ? " />" : cat(">", body, "</", name, ">"));
}

Value node_value(xmlNode* node) {
  if (node->type != XML_ELEMENT_NODE) return text_of(node);
  // A copy declares the namespaces that the element inherited.
  const Owned<xmlNode> copy(xmlDocCopyNode(node, node->doc, 1), xmlFreeNode);
  const Owned<xmlBuffer> buffer(xmlBufferCreate(), xmlBufferFree);
  xmlNodeDump(buffer.get(), node->doc, copy.get(), 0, 0);
  return xml_value(from_chars(xmlBufferContent(buffer.get())));
}

}  // namespace

Value parse_xml(std::string_view text) {
  read_document(text);
  return xml_value(text);
}

Value xml_to_json(std::string_view text) {
  const auto document = read_document(text);
  Object members;
  if (trim(text).starts_with("<?xml ")) {
    Object declaration{{"@version", from_chars(document->version)}};
    const std::string_view head = text.substr(0, text.find("?>"));
    if (const std::size_t key = head.find("encoding"); key != head.npos) {
      const std::size_t open = head.find_first_of("'\"", key) + 1;
      declaration.add("@encoding", head.substr(open, head.find_first_of("'\"", open) - open));
    }
    members.add("?xml", std::move(declaration));
  }
  const xmlNode* root = xmlDocGetRootElement(document.get());
  members.add(qualified_name(root, nullptr), element_to_json(root, nullptr));
  return members;
}

Value read_xml_document(std::string_view text, const XmlReading& reading) {
  const auto document = read_document(text);
  const xmlNode* root = xmlDocGetRootElement(document.get());
  return Object{{qualified_name(root, &reading), element_to_json(root, &reading)}};
}

Value json_to_xml(const Object& root) {
  if (root.size() != (root.find("?xml") ? 2 : 1)) {
    reject("An object becomes XML only if it has exactly one member, the root.");
  }
  const auto& [name, value] =
      *(root.begin() + (root.begin()->first == "?xml" && root.size() > 1 ? 1 : 0));
  return parse_xml(element_text(name, value));
}

Value select_xpath(std::string_view text, const std::string& path) {
  const auto document = read_document(text);
  const Owned<xmlXPathContext> context(xmlXPathNewContext(document.get()), xmlXPathFreeContext);
  context->node = reinterpret_cast<xmlNode*>(document.get());
  context->opLimit = 100'000'000;
  xmlXPathSetErrorHandler(context.get(), [](void*, const xmlError*) {}, nullptr);
  const Owned<xmlXPathObject> result(xmlXPathEval(to_chars(path), context.get()),
                                     xmlXPathFreeObject);
  if (!result) reject(cat("The XPath '", path, "' is not valid."));
  if (result->type == XPATH_BOOLEAN) return result->boolval != 0;
  if (result->type == XPATH_STRING) return from_chars(result->stringval);
  if (result->type == XPATH_NUMBER) {
    const double number = result->floatval;
    const bool whole = std::trunc(number) == number && std::abs(number) < 0x1p53;
    return whole ? Value(static_cast<std::int64_t>(number)) : Value(number);
  }
  Array nodes;
  for (int i = 0; result->nodesetval && i < result->nodesetval->nodeNr; ++i) {
    nodes.push_back(node_value(result->nodesetval->nodeTab[i]));
  }
  return nodes;
}

}  // namespace weir::expressions
