#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/projects/xml_tree.hpp"

// A dacpac's model.xml: elements that have properties, hold other elements and refer to others.
namespace weir::connectors {

// A name such as [dbo].[Orders].[Id], taken apart so that it is quoted anew wherever it is used.
struct ModelName {
  static ModelName parse(std::string_view text);

  [[nodiscard]] std::string whole() const;
  [[nodiscard]] std::string last() const;

  std::vector<std::string> parts;  // Without brackets. There is at least one.
};

// It must not outlive its node.
class ModelElement {
public:
  explicit ModelElement(const XmlNode& node) : node_(&node) {}

  [[nodiscard]] std::string type() const { return node_->attribute("Type"); }
  [[nodiscard]] bool has_name() const { return !node_->attribute("Name").empty(); }
  [[nodiscard]] ModelName name() const { return ModelName::parse(node_->attribute("Name")); }
  // For messages.
  [[nodiscard]] std::string title() const;

  // The model leaves out a property that has its default value.
  [[nodiscard]] std::string property(std::string_view key) const;
  [[nodiscard]] bool is(std::string_view key, bool by_default = false) const;
  [[nodiscard]] std::string number(std::string_view key, std::string_view by_default = "") const;
  // A property that it must have.
  [[nodiscard]] std::string script(std::string_view key) const;

  [[nodiscard]] std::vector<ModelElement> children(std::string_view relationship) const;
  [[nodiscard]] std::vector<ModelName> references(std::string_view relationship) const;
  // The one that it must have.
  [[nodiscard]] ModelElement child(std::string_view relationship) const;
  [[nodiscard]] ModelName reference(std::string_view relationship) const;

  [[nodiscard]] std::optional<ModelElement> annotation(std::string_view kind) const;

private:
  [[nodiscard]] const XmlNode* member(std::string_view tag, std::string_view key) const;
  [[nodiscard]] std::vector<const XmlNode*> entries(std::string_view relationship,
                                                    std::string_view tag) const;
  [[noreturn]] void lacks(std::string_view what) const;

  const XmlNode* node_;
};

class Model {
public:
  explicit Model(const XmlNode& node);

  [[nodiscard]] const std::vector<ModelElement>& elements() const { return elements_; }
  [[nodiscard]] std::optional<ModelElement> find(const ModelName& name) const;
  [[nodiscard]] std::vector<ModelElement> constraints_of(const ModelName& table) const;

private:
  std::vector<ModelElement> elements_;
  std::map<std::string, ModelElement> by_name_;
  std::map<std::string, std::vector<ModelElement>> constraints_;
};

}  // namespace weir::connectors
