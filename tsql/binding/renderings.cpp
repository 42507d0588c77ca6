#include <algorithm>

#include "core/encoding.hpp"
#include "tsql/binding/binder.hpp"
#include "tsql/binding/limits.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/json_text.hpp"
#include "tsql/values/packed_rows.hpp"
#include "tsql/values/variant.hpp"
#include "tsql/values/xml.hpp"

// FOR JSON and FOR XML PATH.
namespace weir::tsql {
namespace {

// What column names such as a.b, or a/b, make: a column's value, or a level with more inside it.
struct Node {
  std::string name;
  std::optional<std::size_t> column;
  std::vector<Node> children;
};

// Only neighbours share a level.
Node nest(const std::vector<NamedValue>& columns, const ast::Rendering& rendering) {
  Node root;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = columns[i].name;
    if (rendering.json && name.empty()) {
      raise(13605,
            "Column expressions and data sources without names or aliases cannot be formatted as "
            "JSON text "
            "using FOR JSON clause. Add alias to the unnamed column or table.");
    }
    const std::vector<std::string> parts = split(name, rendering.json ? "." : "/");
    if (parts.size() > 128) raise_too_complex();
    Node* level = &root;
    for (std::size_t depth = 0; depth < parts.size(); ++depth) {
      const bool last = depth + 1 == parts.size();
      auto& children = level->children;
      if (children.empty() || children.back().name != parts[depth] || children.back().column ||
          (last && rendering.json)) {
        if (rendering.json && std::ranges::contains(children, parts[depth], &Node::name)) {
          raise(13601, cat("Property '", name,
                           "' cannot be generated in JSON output due to a conflict with another "
                           "column name or alias."));
        }
        children.push_back({parts[depth]});
      }
      level = &children.back();
    }
    const bool is_content = is_one_of(level->name, "text() data() node() *") ||
                            level->name.empty() || level->name.starts_with('@');
    if (!rendering.json && level->name.contains('(') && !is_content)
      refuse("FOR XML's " + level->name);
    if (!rendering.json && !is_content) level = &level->children.emplace_back();
    level->column = i;
  }
  return root;
}

class Renderer {
public:
  Renderer(std::vector<NamedValue> columns, ast::Rendering rendering)
      : columns_(std::move(columns)),
        rendering_(std::move(rendering)),
        root_(is_by_path() ? nest(columns_, rendering_) : Node()) {
    root_.name = rendering_.element;
  }

  [[nodiscard]] std::string render(const std::vector<Row>& rows) const {
    std::vector<std::string> parts;
    if (is_by_path()) {
      for (const Row& row : rows)
        parts.push_back(rendering_.json ? object(root_, row) : element(root_, row, true));
    } else {
      parts = {render_by_source(columns_, rendering_, rows)};
    }

    const auto& root = rendering_.root;
    if (!rendering_.json) {
      const std::string text =
          join(parts, root_.name.empty() && columns_.back().name == "data()" ? " " : "");
      return root ? cat("<", *root, ">", text, "</", *root, ">") : text;
    }
    if (rendering_.without_wrapper) return join(parts, ",");
    const std::string array = cat("[", join(parts, ","), "]");
    return root ? cat("{\"", json_escaped(*root), "\":", array, "}") : array;
  }

private:
  [[nodiscard]] bool is_by_path() const { return !rendering_.automatic && !rendering_.raw; }

  [[nodiscard]] std::string object(const Node& level, const Row& row) const {
    std::vector<std::string> members;
    for (const Node& child : level.children) {
      if (!rendering_.include_nulls && is_empty(child, row)) continue;
      members.push_back(cat("\"", json_escaped(child.name), "\":",
                            child.column
                                ? json_of(row[*child.column], columns_[*child.column].value)
                                : object(child, row)));
    }
    return cat("{", join(members, ","), "}");
  }

  [[nodiscard]] std::string element(const Node& level, const Row& row,
                                    bool outermost = false) const {
    if (!outermost && is_empty(level, row)) return {};
    std::string attributes;
    std::string content;
    for (const Node& child : level.children) {
      if (!child.column) content += element(child, row);
      if (!child.column || is_null(row[*child.column])) continue;
      const Type& type = columns_[*child.column].value.type;
      std::string text = plain_text(row[*child.column], type);
      if (type.id != TypeId::Xml) text = xml_escaped(text);
      if (child.name.starts_with('@')) {
        attributes +=
            cat(" ", child.name.substr(1), "=\"", replace_all(text, "\"", "&quot;"), "\"");
      } else {
        content += text;
      }
    }
    if (level.name.empty()) return content;
    if (content.empty() && (outermost || !attributes.empty()))
      return cat("<", level.name, attributes, "/>");
    return cat("<", level.name, attributes, ">", content, "</", level.name, ">");
  }

  static bool is_empty(const Node& node, const Row& row) {
    if (node.column) return is_null(row[*node.column]);
    return std::ranges::all_of(node.children,
                               [&](const Node& child) { return is_empty(child, row); });
  }

  std::vector<NamedValue> columns_;
  ast::Rendering rendering_;
  Node root_;
};

}  // namespace

std::string plain_text(const Datum& value, const Type& type) {
  if (type.is_binary()) return to_base64(as_string(value));
  if (type.is_spatial())
    raise(13604,
          "FOR JSON and FOR XML cannot serialize spatial values. Cast them to text or bytes.");
  const bool is_utc =
      type.id == TypeId::DateTimeOffset && as_timestamp(value, type).offset_minutes == 0;
  return as_string(convert(value, type, text_type(true), is_utc ? 127 : 126));
}

std::string json_of(const Datum& value, const Typed& described) {
  if (is_null(value)) return "null";
  if (described.type.id == TypeId::Variant) {
    const TypedDatum held = unpack_variant(as_string(value));
    return json_of(held.value, {.type = held.type});
  }
  if (described.type.id == TypeId::Json) return as_string(value);
  if (described.type.id == TypeId::Bit) return as_integer(value) != 0 ? "true" : "false";
  const std::string text = plain_text(value, described.type);
  return described.type.is_number() || described.is_json ? text
                                                         : cat("\"", json_escaped(text), "\"");
}

Relation bind_rendering(Binder& binder, const Relation& relation, const ast::Rendering& rendering) {
  const std::string alias = binder.new_alias();
  Typed text = binder.apply(alias, rendering.typed ? Type::of(TypeId::Xml) : text_type(true),
                            {{alias + ".packed", Type::of(TypeId::VarBinary)}},
                            [renderer = Renderer(relation.columns, rendering),
                             columns = relation.result_columns()](Arguments packed) {
                              return renderer.render(unpack_rows(as_string(packed[0]), columns));
                            });
  text.is_json = rendering.json && !rendering.without_wrapper;
  return {{{cat(rendering.json ? "JSON" : "XML", "_F52E2B61-18A1-11d1-B105-00805F49916B"), text}},
          cat(" FROM (SELECT ", relation.packed(), " AS packed LIMIT -1 OFFSET 0) AS ", alias,
              " WHERE ", alias, ".packed NOTNULL")};
}

}  // namespace weir::tsql
