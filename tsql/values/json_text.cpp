#include "tsql/values/json_text.hpp"

#include <algorithm>

#include "core/encoding.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"
#include "tsql/error.hpp"

namespace weir::tsql {
namespace {

constexpr std::string_view escape_letters = "\"\\/bfnrt";
constexpr std::string_view escaped_characters = "\"\\/\b\f\n\r\t";

// Each step gives false at a fault, and leaves `at` there.
struct Scanner {
  std::string_view text;
  std::size_t at = 0;

  [[nodiscard]] char peek() const { return at < text.size() ? text[at] : '\0'; }
  void skip_space() { at = std::min(text.find_first_not_of(" \t\r\n", at), text.size()); }

  bool accept(std::string_view word) {
    if (!text.substr(at).starts_with(word)) return false;
    at += word.size();
    return true;
  }

  bool digits() {
    const std::size_t start = at;
    while (is_digit(peek())) ++at;
    return at > start;
  }

  bool number() {
    accept("-");
    if ((!accept("0") && !digits()) || (accept(".") && !digits())) return false;
    if (!accept("e") && !accept("E")) return true;
    if (!accept("+")) accept("-");
    return digits();
  }

  bool string() {
    if (!accept("\"")) return false;
    for (; !accept("\""); ++at) {
      if (static_cast<unsigned char>(peek()) < ' ') return false;
      if (!accept("\\")) continue;
      if (peek() == 'u' ? at + 5 > text.size() || !from_hex(text.substr(at + 1, 4))
                        : !escape_letters.contains(peek()))
        return false;
    }
    return true;
  }

  bool value(int depth, std::vector<JsonMember>* members = nullptr) {
    if (peek() == '"') return string();
    const bool object = accept("{");
    if (!object && !accept("["))
      return accept("true") || accept("false") || accept("null") || number();
    if (depth >= 128)
      raise(13606, "JSON text/path that has more than 128 nesting levels cannot be parsed.");
    skip_space();
    if (accept(object ? "}" : "]")) return true;
    do {
      skip_space();
      const std::size_t start = at;
      if (object && !string()) return false;
      const std::string_view key = text.substr(start, at - start);
      skip_space();
      if (object && !accept(":")) return false;
      skip_space();
      const std::size_t first = at;
      if (!value(depth + 1)) return false;
      if (members)
        members->push_back({object ? json_scalar(key) : cat(members->size()), &text[start],
                            text.substr(first, at - first)});
      skip_space();
    } while (accept(","));
    return accept(object ? "}" : "]");
  }

  bool whole() {
    skip_space();
    if (!value(0)) return false;
    skip_space();
    return at == text.size();
  }

  [[noreturn]] void fail(int number, std::string_view what) const {
    raise(number, cat("JSON ", what, " is not properly formatted. Unexpected character '",
                      at < text.size() ? utf16_substring(text.substr(at), 0, 1) : ".",
                      "' is found at position ", utf16_length(text.substr(0, at)), "."));
  }
};

}  // namespace

JsonPath JsonPath::parse(std::string_view text) {
  Scanner scanner{trim(text)};
  const auto word = [&](std::string_view wanted) {
    const bool found = scanner.accept(wanted);
    scanner.skip_space();
    return found;
  };
  JsonPath path{.appends = word("append")};
  path.strict = word("strict");
  if (!path.strict) word("lax");
  if (!scanner.accept("$")) scanner.fail(13607, "path");
  while (scanner.at < scanner.text.size()) {
    const bool index = scanner.accept("[");
    if (!index && !scanner.accept(".")) scanner.fail(13607, "path");
    const std::size_t start = scanner.at;
    const bool quoted = !index && scanner.peek() == '"';
    while (!index && !quoted &&
           (is_letter(scanner.peek()) || is_digit(scanner.peek()) || scanner.peek() == '_' ||
            !is_ascii(scanner.peek())))
      ++scanner.at;
    if (index ? !scanner.digits() : quoted ? !scanner.string() : scanner.at == start)
      scanner.fail(13607, "path");
    path.steps.push_back({json_scalar(scanner.text.substr(start, scanner.at - start)), index});
    if (index && !scanner.accept("]")) scanner.fail(13607, "path");
  }
  return path;
}

std::optional<std::string_view> JsonPath::find_in(std::string_view value) const {
  for (const Step& step : steps) {
    if (json_type(value) != (step.is_index ? JsonType::Array : JsonType::Object))
      return std::nullopt;
    const std::vector<JsonMember> members = json_members(value);
    const auto found = std::ranges::find(members, step.key, &JsonMember::key);
    if (found == members.end()) return std::nullopt;
    value = found->value;
  }
  return value;
}

std::optional<std::string_view> JsonPath::follow(std::string_view value) const {
  const auto found = find_in(value);
  if (!found && strict) raise(13608, "Property cannot be found on the specified JSON path.");
  return found;
}

bool is_json_value(std::string_view text) { return Scanner{text}.whole(); }

std::string_view json_document(std::string_view text) {
  Scanner scanner{text};
  scanner.skip_space();
  if ((scanner.peek() != '{' && scanner.peek() != '[') || !scanner.whole())
    scanner.fail(13609, "text");
  return trim(text);
}

JsonType json_type(std::string_view value) {
  switch (value[0]) {
    case 'n': return JsonType::Null;
    case '"': return JsonType::String;
    case 't':
    case 'f': return JsonType::Boolean;
    case '[': return JsonType::Array;
    case '{': return JsonType::Object;
    default: return JsonType::Number;
  }
}

std::vector<JsonMember> json_members(std::string_view container) {
  std::vector<JsonMember> members;
  Scanner{container}.value(0, &members);
  return members;
}

std::string json_scalar(std::string_view value) {
  if (!value.starts_with('"')) return std::string(value);
  value = value.substr(1, value.size() - 2);
  if (!value.contains('\\')) return std::string(value);
  std::u16string text;
  for (std::size_t at = 0; (at = value.find('\\')) != value.npos;) {
    text += to_utf16(value.substr(0, at));
    const bool coded = value[at + 1] == 'u';
    text +=
        static_cast<char16_t>(coded ? std::stoi(std::string(value.substr(at + 2, 4)), nullptr, 16)
                                    : escaped_characters[escape_letters.find(value[at + 1])]);
    value.remove_prefix(at + (coded ? 6 : 2));
  }
  return to_utf8(text + to_utf16(value));
}

std::string compact_json(std::string_view value) {
  std::string out;
  for (Scanner scanner{value}; scanner.skip_space(), scanner.at < value.size();) {
    const std::size_t start = scanner.at;
    if (!scanner.string()) ++scanner.at;
    out += value.substr(start, scanner.at - start);
  }
  return out;
}

std::string json_escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (const std::size_t at = escaped_characters.find(c); at != std::string_view::npos) {
      out += cat('\\', escape_letters[at]);
    } else if (static_cast<unsigned char>(c) < ' ') {
      out += "\\u00" + to_hex({&c, 1});
    } else {
      out += c;
    }
  }
  return out;
}

}  // namespace weir::tsql
