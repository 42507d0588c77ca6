#include "tsql/values/xpath_text.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <libxml/tree.h>
#include "core/text.hpp"
#include "tsql/error.hpp"
#include "tsql/values/xml.hpp"

namespace weir::tsql {
namespace {

// XPath has no default namespace, so elements in it are given this prefix.
constexpr std::string_view default_prefix = "weir-default";

constexpr std::string_view plain_functions =
    "text node comment processing-instruction count sum not true false last position concat "
    "contains "
    "substring string string-length number floor ceiling round local-name namespace-uri";
// These test a node's kind. Every other function gives one value.
constexpr std::string_view node_tests = "text node comment processing-instruction";
// xquery.cpp defines these.
constexpr std::string_view added_functions = "upper-case lower-case empty min max avg";

constexpr std::pair<std::string_view, std::string_view> operators[] = {
    {"eq", "="},  {"ne", "!="},   {"lt", "<"},  {"le", "<="},   {"gt", ">"},
    {"ge", ">="}, {"and", "and"}, {"or", "or"}, {"div", "div"}, {"mod", "mod"}};

bool starts_name(char c) { return is_letter(c) || c == '_' || !is_ascii(c); }
bool continues_name(char c) { return starts_name(c) || is_digit(c) || c == '-' || c == '.'; }

// Whether XPath text, in any brackets, starts with a variable or a function that gives one value.
bool is_one_value(std::string_view path) {
  path.remove_prefix(std::min(path.find_first_not_of('('), path.size()));
  const std::string_view first(path.begin(), std::ranges::find_if_not(path, continues_name));
  const bool is_call = !first.empty() && path.substr(first.size()).starts_with('(');
  return path.starts_with('$') || (is_call && !is_one_of(first, node_tests));
}

}  // namespace

XPathWriter::XPathWriter(std::string_view xquery) : rest_(xquery) {
  while (accept("declare")) {
    std::string prefix(default_prefix);
    const bool is_default = accept("default") && accept("element");
    expect("namespace");
    if (!is_default) {
      prefix = name();
      expect("=");
    }
    namespaces[prefix] = quoted();
    expect(";");
  }
}

void XPathWriter::unexpected() const {
  refuse(cat("the XQuery at '", abbreviate(trim(rest_), 30), "'"),
         "weir runs paths, predicates and the common functions, without for, if or constructors");
}

bool XPathWriter::accept(std::string_view word) {
  rest_ = trim(rest_);
  if (!rest_.starts_with(word)) return false;
  if (starts_name(word[0]) && rest_.size() > word.size() && continues_name(rest_[word.size()]))
    return false;
  rest_.remove_prefix(word.size());
  return true;
}

void XPathWriter::expect(std::string_view word) {
  if (!accept(word)) unexpected();
}

void XPathWriter::finish() const {
  if (!trim(rest_).empty()) unexpected();
}

std::string XPathWriter::quoted() {
  rest_ = trim(rest_);
  const bool is_quote = rest_.starts_with('"') || rest_.starts_with('\'');
  const std::size_t end = is_quote ? rest_.find(rest_[0], 1) : rest_.npos;
  if (end == rest_.npos) unexpected();
  const std::string text(rest_.substr(1, end - 1));
  rest_.remove_prefix(end + 1);
  return text.contains('&') ? text_within(XmlTree(replace_all(text, "<", "&lt;")).root()) : text;
}

// With its prefix, if it has one.
std::string XPathWriter::name() {
  rest_ = trim(rest_);
  std::size_t end = 0;
  while (end < rest_.size()) {
    const bool joins = rest_[end] == ':' && end + 1 < rest_.size() && starts_name(rest_[end + 1]);
    if (!joins && !continues_name(rest_[end])) break;
    ++end;
  }
  if (end == 0) unexpected();
  return std::string(std::exchange(rest_, rest_.substr(end)).substr(0, end));
}

// Its opening bracket has been read.
std::string XPathWriter::function(const std::string& called) {
  if (called == "sql:variable" || called == "sql:column") {
    inputs.push_back(quoted());
    return cat("($v", inputs.size() - 1);
  }
  if (called == "data") return "(";
  if (is_one_of(called, "xs:string xs:base64Binary")) return "string(";
  if (is_one_of(called, "xs:decimal xs:double xs:float")) return "number(";
  if (called == "xs:hexBinary") return "hex-binary(";

  const std::string plain = called.starts_with("fn:") ? called.substr(3) : called;
  if (!is_one_of(plain, plain_functions) && !is_one_of(plain, added_functions))
    refuse(cat("the XQuery function ", called, "()"));
  return plain + "(";
}

std::string XPathWriter::step(const std::string& word, std::string_view before) {
  if (accept("(")) return function(word);
  if (accept("::")) return word + "::";
  if (const std::size_t colon = word.find(':'); colon != word.npos) {
    if (!namespaces.contains(word.substr(0, colon)) && !word.starts_with("xml:"))
      raise(2229,
            cat("XQuery: The name \"", word.substr(0, colon), "\" does not denote a namespace."));
    return word;
  }
  const bool is_attribute = before.ends_with('@') || before.ends_with("attribute::");
  const bool has_default = namespaces.contains(std::string(default_prefix));
  return has_default && !is_attribute ? cat(default_prefix, ":", word) : word;
}

std::string XPathWriter::expression() {
  std::string out;
  bool after_operand = false;
  std::vector<std::size_t> opened;  // Where each open bracket, or its function's name, is in `out`.
  while (!(rest_ = trim(rest_)).empty() && !rest_.starts_with('}')) {
    const char first = rest_[0];
    if (starts_name(first) && after_operand) {
      const auto* known =
          std::ranges::find_if(operators, [&](auto& pair) { return accept(pair.first); });
      if (known == std::end(operators)) break;
      out += cat(" ", known->second, " ");
      after_operand = false;
    } else if (starts_name(first)) {
      const std::string next = step(name(), out);
      if (next.contains('(')) opened.push_back(out.size());
      out += next;
      after_operand = !out.ends_with('(') && !out.ends_with(':');
    } else if (first == '"' || first == '\'') {
      const std::string text = quoted();
      out += text.contains('"') ? cat("'", text, "'") : cat("\"", text, "\"");
      after_operand = true;
    } else if (accept("*:")) {
      out += cat("*[local-name()='", name(), "']");
      after_operand = true;
    } else {
      const bool constructs = first == '<' && !after_operand;
      if (constructs || first == '$' || first == '{') unexpected();
      after_operand = first == '*' ? !after_operand
                                   : is_digit(first) || std::string_view(").]").contains(first);
      if (first == '(') opened.push_back(out.size());
      out += first;
      rest_.remove_prefix(1);
      if (first != ')' || opened.empty()) continue;

      // To XQuery one value is its own first item. XPath can only index nodes.
      if (is_one_value(std::string_view(out).substr(opened.back()))) accept("[1]");
      opened.pop_back();
    }
  }
  // XPath 1.0 orders by number, where XQuery would order these as text.
  for (const char* sign : {"<\"", ">\"", "<=\"", ">=\"", "< \"", "> \"", "<= \"", ">= \""}) {
    if (out.contains(sign))
      refuse("ordering text within XQuery", "compare the result of value() instead");
  }
  return out;
}

std::string XPathWriter::elements() {
  rest_ = trim(rest_);
  if (!rest_.starts_with('<')) return {};
  // The literal ends at the last > that a word of modify() follows.
  std::size_t end = rest_.rfind('>');
  const auto is_followed = [&](std::size_t at) {
    const std::string_view after = trim(rest_.substr(at + 1));
    return std::ranges::any_of(split("as into before after", " "),
                               [&](auto& word) { return after.starts_with(word); });
  };
  while (end != rest_.npos && !is_followed(end)) end = rest_.substr(0, end).rfind('>');
  if (end == rest_.npos || rest_.substr(0, end).contains('{')) unexpected();

  std::string declarations;
  for (const auto& [prefix, address] : namespaces) {
    declarations += cat(" xmlns", prefix == default_prefix ? "" : ":" + prefix, "=\"",
                        xml_escaped(address), "\"");
  }
  const XmlTree tree(cat("<all", declarations, ">", rest_.substr(0, end + 1), "</all>"), false);
  rest_.remove_prefix(end + 1);
  std::string markup;
  for (xmlNode* child = tree.root()->children->children; child; child = child->next)
    markup += tree.markup(child);
  return markup;
}

}  // namespace weir::tsql
