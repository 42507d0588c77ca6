#include "tsql/values/xquery.hpp"

#include <libxml/xpath.h>
#include <libxml/xpathInternals.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/encoding.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"
#include "tsql/error.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/xpath_text.hpp"

namespace weir::tsql {
namespace {

using Node = XmlTree::Node;

template <class Owned, auto Free>
using Handle = std::unique_ptr<Owned, decltype([](Owned* owned) { Free(owned); })>;
using Path = Handle<xmlXPathCompExpr, xmlXPathFreeCompExpr>;
using Object = Handle<xmlXPathObject, xmlXPathFreeObject>;
using Evaluator = Handle<xmlXPathContext, xmlXPathFreeContext>;

const xmlChar* xml_chars(const std::string& text) {
  return reinterpret_cast<const xmlChar*>(text.c_str());
}

std::string text_of(xmlXPathObject& object) {
  const std::unique_ptr<xmlChar, xmlFreeFunc> text(xmlXPathCastToString(&object), xmlFree);
  return reinterpret_cast<const char*>(text.get());
}

std::span<Node> nodes_of(const xmlXPathObject& object) {
  if (!object.nodesetval) return {};
  return {object.nodesetval->nodeTab, static_cast<std::size_t>(object.nodesetval->nodeNr)};
}

xmlXPathObject* aggregated(std::string_view name, std::span<Node> nodes) {
  std::vector<double> numbers;
  for (Node node : nodes) numbers.push_back(xmlXPathCastNodeToNumber(node));
  if (numbers.empty()) return xmlXPathNewNodeSet(nullptr);
  if (name != "avg")
    return xmlXPathNewFloat(name == "min" ? std::ranges::min(numbers) : std::ranges::max(numbers));
  return xmlXPathNewFloat(std::reduce(numbers.begin(), numbers.end()) /
                          static_cast<double>(numbers.size()));
}

// XQuery's functions that XPath 1.0 lacks. Bytes are held as base 64.
void added_function(xmlXPathParserContext* call, int count) {
  if (count != 1) return xmlXPathErr(call, XPATH_INVALID_ARITY);
  const std::string_view name = reinterpret_cast<const char*>(call->context->function);
  const Object argument(valuePop(call));
  const auto give_text = [&](const std::string& text) {
    valuePush(call, xmlXPathNewString(xml_chars(text)));
  };

  if (name == "upper-case") return give_text(unicode_upper(text_of(*argument)));
  if (name == "lower-case") return give_text(unicode_lower(text_of(*argument)));
  if (name == "hex-binary") {
    const auto bytes = from_hex(text_of(*argument));
    return bytes ? give_text(to_base64(*bytes)) : xmlXPathErr(call, XPATH_INVALID_OPERAND);
  }
  if (argument->type != XPATH_NODESET) return xmlXPathErr(call, XPATH_INVALID_TYPE);
  const std::span<Node> nodes = nodes_of(*argument);
  valuePush(call,
            name == "empty" ? xmlXPathNewBoolean(nodes.empty() ? 1 : 0) : aggregated(name, nodes));
}

xmlXPathObject* as_object(const TypedDatum& input) {
  if (is_null(input.value)) return xmlXPathNewNodeSet(nullptr);
  if (input.type.is_number())
    return xmlXPathNewFloat(as_double(convert(input.value, input.type, Type::of(TypeId::Float))));
  if (input.type.is_binary())
    return xmlXPathNewString(xml_chars(to_base64(as_string(input.value))));
  return xmlXPathNewString(
      xml_chars(as_string(convert(input.value, input.type, text_type(true), 126))));
}

void remove(Node node) {
  xmlUnlinkNode(node);
  xmlFreeNode(node);
}

}  // namespace

struct XQuery::Compiled {
  enum class Change : std::uint8_t { None, Delete, Replace, First, Last, Before, After };

  explicit Compiled(std::string_view text) : writer(text) {
    xmlXPathSetErrorHandler(evaluator.get(), [](void*, const xmlError*) {}, nullptr);
    for (const auto& [prefix, address] : writer.namespaces)
      xmlXPathRegisterNs(evaluator.get(), xml_chars(prefix), xml_chars(address));
    for (const std::string& name : split("upper-case lower-case hex-binary empty min max avg", " "))
      xmlXPathRegisterFunc(evaluator.get(), xml_chars(name), added_function);
  }

  Path compile(const std::string& xpath) const {
    Path compiled(xmlXPathCtxtCompile(evaluator.get(), xml_chars(xpath)));
    if (!compiled)
      refuse(cat("the XQuery '", abbreviate(xpath), "'"), "weir runs what XPath 1.0 can say");
    return compiled;
  }

  // An input alone is taken as it is, since XPath would hold a number in a float.
  void read_value() {
    const std::string xpath = writer.expression();
    if (xpath == cat("($v", writer.inputs.size() - 1, ")")) value_input = writer.inputs.size() - 1;
    value = compile(xpath);
  }

  void read_insert() {
    elements = writer.elements();
    if (elements.empty() && writer.accept("attribute")) {
      attribute = writer.name();
      writer.expect("{");
      read_value();
      writer.expect("}");
    } else if (elements.empty()) {
      read_value();
      if (!value_input) refuse("inserting other than elements, an attribute or an xml variable");
    }

    change = Change::Last;
    if (writer.accept("as") && !writer.accept("last")) {
      writer.expect("first");
      change = Change::First;
    }
    if (writer.accept("into")) return;
    change = writer.accept("before") ? Change::Before : Change::After;
    if (change == Change::After) writer.expect("after");
  }

  void read_change() {
    if (writer.accept("delete")) {
      change = Change::Delete;
    } else if (writer.accept("insert")) {
      read_insert();
    } else {
      for (const char* word : {"replace", "value", "of"}) writer.expect(word);
      change = Change::Replace;
    }
  }

  Result evaluate(const Path& compiled, const XmlTree& tree, Node from,
                  std::span<const TypedDatum> inputs) const {
    evaluator->doc = tree.document();
    evaluator->node = from;
    for (std::size_t i = 0; i < inputs.size(); ++i)
      xmlXPathRegisterVariable(evaluator.get(), xml_chars(cat("v", i)), as_object(inputs[i]));

    const Object found(xmlXPathCompiledEval(compiled.get(), evaluator.get()));
    if (!found)
      raise(2389, "XQuery: a function or an operator was given a value of the wrong kind.");
    if (found->type != XPATH_NODESET) {
      const bool is_nothing = found->type == XPATH_NUMBER && xmlXPathIsNaN(found->floatval) != 0;
      return is_nothing ? Result() : Result{.value = text_of(*found)};
    }
    const std::span<Node> nodes = nodes_of(*found);
    if (std::ranges::contains(nodes, XML_NAMESPACE_DECL, &xmlNode::type))
      refuse("the namespace axis");
    return {{nodes.begin(), nodes.end()}};
  }

  std::string new_value(const XmlTree& tree, std::span<const TypedDatum> inputs) const {
    if (value_input) {
      const TypedDatum& given = inputs[*value_input];
      if (is_null(given.value)) return {};
      return given.type.is_binary()
                 ? to_base64(as_string(given.value))
                 : as_string(convert(given.value, given.type, text_type(true), 126));
    }
    const Result result = evaluate(value, tree, tree.root(), inputs);
    return result.nodes.empty() ? result.value.value_or("") : text_within(result.nodes[0]);
  }

  void insert(const XmlTree& tree, Node target, const std::string& markup) const {
    const bool goes_inside = change == Change::First || change == Change::Last;
    const bool fits = goes_inside ? target->type == XML_ELEMENT_NODE || target == tree.root()
                                  : target->type != XML_ATTRIBUTE_NODE && target != tree.root();
    if (!fits) raise(2240, "XQuery: The target of 'insert' cannot take nodes there.");

    Node parent = goes_inside ? target : target->parent;
    Node next = change == Change::First ? target->children : nullptr;
    if (!goes_inside) next = change == Change::Before ? target : target->next;
    const XmlTree added(markup);
    for (Node node = added.root()->children; node; node = node->next) {
      Node copy = xmlDocCopyNode(node, tree.document(), 1);
      // An element in no namespace must not fall into the default one of its new parent.
      if (copy->type == XML_ELEMENT_NODE && !copy->ns &&
          xmlSearchNs(tree.document(), parent, nullptr))
        xmlNewNs(copy, xml_chars(""), nullptr);
      if (copy->type == XML_TEXT_NODE) refuse("inserting text by modify()");
      next ? xmlAddPrevSibling(next, copy) : xmlAddChild(parent, copy);
    }
  }

  XPathWriter writer;
  Evaluator evaluator{xmlXPathNewContext(nullptr)};
  Path path;

  Change change = Change::None;
  std::string elements;
  std::string attribute;
  Path value;
  std::optional<std::size_t> value_input;
};

XQuery::XQuery(std::string_view text, bool modifies) {
  auto compiled = std::make_shared<Compiled>(text);
  if (modifies) compiled->read_change();
  compiled->path = compiled->compile(compiled->writer.expression());
  if (compiled->change == Compiled::Change::Replace) {
    compiled->writer.expect("with");
    compiled->read_value();
  }
  compiled->writer.finish();
  compiled_ = std::move(compiled);
}

const std::vector<std::string>& XQuery::inputs() const { return compiled_->writer.inputs; }

XQuery::Result XQuery::select(const XmlTree& tree, Node from,
                              std::span<const TypedDatum> inputs) const {
  return compiled_->evaluate(compiled_->path, tree, from, inputs);
}

std::string XQuery::modified(std::string_view xml, std::span<const TypedDatum> inputs) const {
  using enum Compiled::Change;
  const Compiled& query = *compiled_;
  const XmlTree tree(xml);
  const std::vector<Node> targets = select(tree, tree.root(), inputs).nodes;
  if (query.change != Delete && targets.size() > 1)
    raise(2226, "XQuery: The target of 'insert' or 'replace' must be a single node.");

  // From the end, so that a node goes before any that holds it.
  for (Node target : targets | std::views::reverse) {
    if (query.change == Delete) {
      if (target == tree.root()) raise(2264, "XQuery: Only non-document nodes may be deleted.");
      remove(target);
    } else if (query.change == Replace) {
      if (target == tree.root())
        raise(2356, "XQuery: The target of 'replace value of' must be an attribute or a text.");
      const std::string text = query.new_value(tree, inputs);
      xmlNodeSetContent(target,
                        xml_chars(target->type == XML_TEXT_NODE ? text : xml_escaped(text)));
    } else if (!query.attribute.empty()) {
      if (target->type != XML_ELEMENT_NODE || xmlHasProp(target, xml_chars(query.attribute)))
        raise(6308, cat("XML well-formedness check: Duplicate attribute '", query.attribute, "'."));
      xmlSetProp(target, xml_chars(query.attribute), xml_chars(query.new_value(tree, inputs)));
    } else {
      query.insert(tree, target, query.value ? query.new_value(tree, inputs) : query.elements);
    }
  }
  return tree.markup(tree.root());
}

}  // namespace weir::tsql
