#include "connectors/projects/model.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace weir::connectors {

ModelName ModelName::parse(std::string_view text) {
  const auto invalid = [whole = text] {
    return Error("InvalidProject", cat(sample_of(whole), " is not a name in brackets."));
  };

  ModelName name;
  while (text.starts_with('[')) {
    std::size_t end = text.find(']');
    while (end != std::string_view::npos && text.substr(end).starts_with("]]"))
      end = text.find(']', end + 2);
    if (end == std::string_view::npos) throw invalid();

    name.parts.push_back(replace_all(text.substr(1, end - 1), "]]", "]"));
    text.remove_prefix(end + 1);
    if (text.empty()) return name;

    // A bar follows the name of another database.
    if (text[0] != '.' && text[0] != '|') break;
    text.remove_prefix(1);
  }
  throw invalid();
}

std::string ModelName::whole() const {
  std::vector<std::string> quoted;
  for (const std::string& part : parts) quoted.push_back(enclose(part, '[', ']'));
  return join(quoted, ".");
}

std::string ModelName::last() const { return enclose(parts.back(), '[', ']'); }

std::string ModelElement::title() const {
  if (has_name()) return node_->attribute("Name");

  const std::vector<const XmlNode*> tables = entries("DefiningTable", "References");
  return tables.empty() ? type() : cat(type(), " of ", tables[0]->attribute("Name"));
}

std::string ModelElement::property(std::string_view key) const {
  const XmlNode* found = member("Property", key);
  if (!found) return "";

  const XmlNode* value = found->child("Value");
  return value ? value->text : found->attribute("Value");
}

bool ModelElement::is(std::string_view key, bool by_default) const {
  const std::string value = property(key);
  return value.empty() ? by_default : iequals(value, "True");
}

std::string ModelElement::number(std::string_view key, std::string_view by_default) const {
  std::string value = property(key);
  if (value.empty()) return std::string(by_default);

  // It may have 38 digits.
  const std::string_view digits = std::string_view(value).substr(value.starts_with('-') ? 1 : 0);
  if (digits.empty() || !std::ranges::all_of(digits, is_digit))
    throw Error("InvalidProject", cat("Its ", key, " is ", sample_of(value), ", not a number."));
  return value;
}

std::string ModelElement::script(std::string_view key) const {
  std::string value = property(key);
  if (value.empty()) lacks(key);

  // A comment at its end must not swallow what is put after it.
  if (value.contains("--")) value += '\n';
  return value;
}

std::vector<ModelElement> ModelElement::children(std::string_view relationship) const {
  std::vector<ModelElement> found;
  for (const XmlNode* node : entries(relationship, "Element")) found.emplace_back(*node);
  return found;
}

std::vector<ModelName> ModelElement::references(std::string_view relationship) const {
  std::vector<ModelName> found;
  for (const XmlNode* node : entries(relationship, "References"))
    found.push_back(ModelName::parse(node->attribute("Name")));
  return found;
}

ModelElement ModelElement::child(std::string_view relationship) const {
  const std::vector<ModelElement> found = children(relationship);
  if (found.empty()) lacks(relationship);
  return found[0];
}

ModelName ModelElement::reference(std::string_view relationship) const {
  const std::vector<ModelName> found = references(relationship);
  if (found.empty()) lacks(relationship);
  return found[0];
}

std::optional<ModelElement> ModelElement::annotation(std::string_view kind) const {
  for (const XmlNode& node : node_->children) {
    if (node.name == "Annotation" && node.attribute("Type") == kind) return ModelElement(node);
  }
  return std::nullopt;
}

const XmlNode* ModelElement::member(std::string_view tag, std::string_view key) const {
  for (const XmlNode& node : node_->children) {
    if (node.name == tag && node.attribute("Name") == key) return &node;
  }
  return nullptr;
}

std::vector<const XmlNode*> ModelElement::entries(std::string_view relationship,
                                                  std::string_view tag) const {
  std::vector<const XmlNode*> found;
  if (const XmlNode* list = member("Relationship", relationship)) {
    for (const XmlNode& entry : list->children) {
      if (const XmlNode* node = entry.child(tag)) found.push_back(node);
    }
  }
  return found;
}

void ModelElement::lacks(std::string_view what) const {
  throw Error("InvalidProject", cat("The ", type(), " has no ", what, "."));
}

Model::Model(const XmlNode& node) {
  for (const XmlNode& child : node.children) {
    if (child.name != "Element") continue;

    const ModelElement& element = elements_.emplace_back(child);
    if (element.has_name()) by_name_.emplace(element.title(), element);
    for (const ModelName& table : element.references("DefiningTable"))
      constraints_[table.whole()].push_back(element);
  }
}

std::optional<ModelElement> Model::find(const ModelName& name) const {
  const auto found = by_name_.find(name.whole());
  if (found == by_name_.end()) return std::nullopt;
  return found->second;
}

std::vector<ModelElement> Model::constraints_of(const ModelName& table) const {
  const auto found = constraints_.find(table.whole());
  if (found == constraints_.end()) return {};
  return found->second;
}

}  // namespace weir::connectors
