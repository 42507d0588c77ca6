#include <algorithm>
#include <span>

#include "tsql/binding/binder.hpp"
#include "tsql/values/json_text.hpp"
#include "tsql/values/xml.hpp"

// FOR JSON AUTO, FOR XML AUTO and FOR XML RAW. Under AUTO each source is a level, nested in the
// order in which the select list first names them.
namespace weir::tsql {
namespace {

struct Level {
  std::string name;
  std::vector<std::size_t> columns;
};

// A column that is no source's goes with the deepest level so far.
std::vector<Level> levels_of(const std::vector<NamedValue>& columns,
                             const ast::Rendering& rendering) {
  std::vector<Level> levels(1);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].name.empty())
      raise(rendering.json ? 13605 : 6809,
            "A column with no name cannot be formatted. Give it an alias.");
    const std::string& source = rendering.raw ? rendering.element : columns[i].qualifier;
    if (levels[0].name.empty()) levels[0].name = source;

    auto level =
        source.empty() ? levels.end() - 1 : std::ranges::find(levels, source, &Level::name);
    if (level == levels.end()) level = levels.insert(level, {source});
    level->columns.push_back(i);
  }
  return levels;
}

class Renderer {
public:
  Renderer(const std::vector<NamedValue>& columns, const ast::Rendering& rendering)
      : columns_(columns), rendering_(rendering) {}

  // Neighbouring rows that agree on a level share it, unless it is the innermost.
  [[nodiscard]] std::string render(std::span<const Level> levels, std::span<const Row> rows) const {
    const Level& level = levels[0];
    std::vector<std::string> parts;
    while (!rows.empty()) {
      const auto agrees = [&](const Row& row) {
        return std::ranges::all_of(level.columns,
                                   [&](std::size_t i) { return row[i] == rows[0][i]; });
      };
      const auto count = static_cast<std::size_t>(
          levels.size() == 1 ? 1 : std::ranges::find_if_not(rows, agrees) - rows.begin());
      std::string inner = levels.size() == 1 ? "" : render(levels.subspan(1), rows.first(count));
      if (rendering_.json && levels.size() > 1)
        inner = cat("\"", json_escaped(levels[1].name), "\":[", inner, "]");

      parts.push_back(rendering_.json ? object(level, rows[0], inner)
                                      : element(level, rows[0], inner));
      rows = rows.subspan(count);
    }
    return join(parts, rendering_.json ? "," : "");
  }

private:
  [[nodiscard]] std::string object(const Level& level, const Row& row,
                                   const std::string& inner) const {
    std::vector<std::string> members;
    for (const std::size_t i : level.columns) {
      if (!is_null(row[i]) || rendering_.include_nulls)
        members.push_back(
            cat("\"", json_escaped(columns_[i].name), "\":", json_of(row[i], columns_[i].value)));
    }
    if (!inner.empty()) members.push_back(inner);
    return cat("{", join(members, ","), "}");
  }

  [[nodiscard]] std::string element(const Level& level, const Row& row,
                                    const std::string& inner) const {
    std::string attributes;
    std::string content;
    for (const std::size_t i : level.columns) {
      if (is_null(row[i])) continue;
      const std::string& name = columns_[i].name;
      const bool is_xml = columns_[i].value.type.id == TypeId::Xml;
      const std::string text =
          is_xml ? as_string(row[i]) : xml_escaped(plain_text(row[i], columns_[i].value.type));
      if (is_xml || rendering_.as_elements) {
        content += cat("<", name, ">", text, "</", name, ">");
      } else {
        attributes +=
            cat(" ", name, "=\"",
                replace_all(replace_all(replace_all(text, "\"", "&quot;"), "\n", "&#x0A;"), "\t",
                            "&#x09;"),
                "\"");
      }
    }

    content += inner;
    if (level.name.empty()) return content;
    if (content.empty()) return cat("<", level.name, attributes, "/>");
    return cat("<", level.name, attributes, ">", content, "</", level.name, ">");
  }

  const std::vector<NamedValue>& columns_;
  const ast::Rendering& rendering_;
};

}  // namespace

std::string render_by_source(const std::vector<NamedValue>& columns,
                             const ast::Rendering& rendering, const std::vector<Row>& rows) {
  if (rendering.raw && rendering.element.empty() && !rendering.as_elements)
    raise(6864,
          "Row tag omission (empty row tag name) cannot be used with attribute-centric FOR XML "
          "serialization.");
  return Renderer(columns, rendering).render(levels_of(columns, rendering), rows);
}

}  // namespace weir::tsql
