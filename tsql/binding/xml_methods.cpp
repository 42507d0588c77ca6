#include <algorithm>
#include <memory>
#include <utility>

#include "core/encoding.hpp"
#include "tsql/binding/binder.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/packed_rows.hpp"
#include "tsql/values/xquery.hpp"

// value(), exist(), query(), nodes() and modify().
namespace weir::tsql {

// The documents that a statement reads. A column of nodes() holds only the number of a document
// and of a node in it, so that its rows neither copy the document nor parse it again.
class XmlDocuments {
public:
  struct Parsed {
    std::string text;
    XmlTree tree;
    std::optional<std::size_t> number;
  };
  struct Place {
    std::shared_ptr<Parsed> document;
    XmlTree::Node node;
  };

  Place open(const std::string& value, bool is_node) {
    if (!is_node) {
      const auto known = std::ranges::find(recent_, value, &Parsed::text);
      const std::shared_ptr<Parsed> document = known == recent_.end() ? parse(value, {}) : *known;
      return {document, document->tree.root()};
    }

    const std::vector<std::string> numbers = split(value, " ");
    const auto number = static_cast<std::size_t>(parse_integer(numbers[0]).value());
    const auto known = std::ranges::find(recent_, number, &Parsed::number);
    const std::shared_ptr<Parsed> document =
        known == recent_.end() ? parse(texts_[number], number) : *known;
    return {document,
            document->tree.numbered(static_cast<std::size_t>(parse_integer(numbers[1]).value()))};
  }

  std::string value_for(Parsed& document, XmlTree::Node node) {
    if (!document.number) {
      document.number = texts_.size();
      texts_.push_back(document.text);
    }
    return cat(*document.number, " ", XmlTree::number_of(node));
  }

private:
  std::shared_ptr<Parsed> parse(const std::string& text, std::optional<std::size_t> number) {
    // The shortest goes, so that small documents never push out the big one that a loop is over.
    if (recent_.size() == 4)
      recent_.erase(
          std::ranges::min_element(recent_, {}, [](auto& one) { return one->text.size(); }));
    return recent_.emplace_back(std::make_shared<Parsed>(text, XmlTree(text), number));
  }

  std::vector<std::string> texts_;
  std::vector<std::shared_ptr<Parsed>> recent_;
};

namespace {

using ast::Expression;

const std::string& literal_text(const std::vector<Expression>& arguments, std::size_t index) {
  if (index >= arguments.size() || !arguments[index].literal.type.is_text() ||
      arguments[index].kind != Expression::Kind::Literal)
    raise(8172,
          cat("The argument ", index, " of the XML data type method must be a string literal."));
  return as_string(arguments[index].literal.value);
}

// An XQuery with its arguments: the xml, and then what sql:variable() and sql:column() name.
class Call {
public:
  Call(Binder& binder, const Typed& xml, const std::string& text, bool modifies, Scope& scope)
      : arguments{xml}, query_(text, modifies) {
    if (!binder.documents) binder.documents = std::make_shared<XmlDocuments>();
    documents = binder.documents;
    for (const std::string& name : query_.inputs()) {
      const Expression input = name.starts_with('@')
                                   ? Expression{.kind = Expression::Kind::Variable, .text = name}
                                   : parse_value(name);
      arguments.push_back(binder.value(input, scope));
    }
  }

  [[nodiscard]] std::pair<XmlDocuments::Place, XQuery::Result> select(Arguments values) const {
    XmlDocuments::Place from =
        documents->open(as_string(values[0]), arguments[0].type == xml_node_type);
    XQuery::Result found = query_.select(from.document->tree, from.node, inputs(values));
    return {std::move(from), std::move(found)};
  }

  [[nodiscard]] std::string modified(Arguments values) const {
    return query_.modified(as_string(values[0]), inputs(values));
  }

  std::vector<Typed> arguments;
  std::shared_ptr<XmlDocuments> documents;

private:
  [[nodiscard]] std::vector<TypedDatum> inputs(Arguments values) const {
    std::vector<TypedDatum> typed;
    for (std::size_t i = 1; i < values.size(); ++i) typed.push_back({arguments[i].type, values[i]});
    return typed;
  }

  XQuery query_;
};

Datum single_value(const XQuery::Result& found, const Type& type, bool is_hex) {
  if (found.nodes.size() > 1)
    raise(2389, "XQuery: 'value()' requires a singleton (or empty sequence).",
          "write the path as (…)[1]");
  if (found.nodes.empty() && !found.value) return {};
  const std::string text = found.value ? *found.value : text_within(found.nodes[0]);
  if (!type.is_binary() && !is_hex) return convert(text, text_type(true), type);

  const auto bytes = from_base64(text);
  if (!bytes) return {};
  return type.is_binary() ? convert(*bytes, Type::of(TypeId::VarBinary), type)
                          : convert(upper(to_hex(*bytes)), text_type(true), type);
}

Datum selected_xml(const XmlTree& tree, const XQuery::Result& found) {
  std::string markup = xml_escaped(found.value.value_or(""));
  for (XmlTree::Node node : found.nodes) markup += tree.markup(node);
  return markup;
}

}  // namespace

Typed bind_xml_method(Binder& binder, const Expression& call, const Typed& xml, Scope& scope) {
  if (!is_one_of(call.text, "value exist query modify") || call.text != lower(call.text))
    raise(227, cat("\"", call.text, "\" is not a valid function, property, or field."));
  const std::string& text = literal_text(call.arguments, 1);
  const Call bound(binder, xml, text, call.text == "modify", scope);

  Type result = Type::of(call.text == "exist" ? TypeId::Bit : TypeId::Xml);
  if (call.text == "value") result = parse_type(literal_text(call.arguments, 2));
  const auto compute = [bound, result, method = call.text,
                        is_hex = text.contains("xs:hexBinary")](Arguments values) -> Datum {
    if (method == "modify" && is_null(values[0]))
      raise(5302, "Mutator 'modify()' cannot be called on a null value.");
    if (is_null(values[0])) return {};
    if (method == "modify") return bound.modified(values);

    const auto [from, found] = bound.select(values);
    if (method == "exist") return std::int64_t{found.value || !found.nodes.empty()};
    return method == "value" ? single_value(found, result, is_hex)
                             : selected_xml(from.document->tree, found);
  };
  return binder.apply_later(cat(call.text, " ", text), result, bound.arguments, compute);
}

Relation bind_nodes(Binder& binder, const ast::TableSource& from, Scope& outer) {
  const Typed xml = binder.value_or_node(from.arguments[0], outer);
  if (xml.type.id != TypeId::Xml)
    raise(9506, "The XMLDT method 'nodes' can only be invoked on columns of type xml.");
  const Call bound(binder, xml, literal_text(from.arguments, 1), false, outer);

  const std::vector<ResultColumn> columns = {{"node", xml_node_type}};
  const Typed rows =
      binder.apply_later(binder.new_alias(), Type::of(TypeId::VarBinary), bound.arguments,
                         [bound, columns](Arguments values) -> Datum {
                           if (is_null(values[0])) return {};
                           const auto [place, found] = bound.select(values);
                           if (found.value)
                             raise(2374, "XQuery: A node or set of nodes is required for nodes().");
                           std::vector<Row> nodes;
                           for (XmlTree::Node node : found.nodes)
                             nodes.push_back({bound.documents->value_for(*place.document, node)});
                           return pack_rows(nodes, columns);
                         });
  return unpacked(binder, columns, rows.sql);
}

}  // namespace weir::tsql
