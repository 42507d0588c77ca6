#include "dataflow/sql/escapes.hpp"

#include <libxml/HTMLparser.h>
#include <unicode/unistr.h>

#include <charconv>

#include "core/encoding.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"

// libxml2 has no other way to its table of HTML's entities.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace weir::dataflow {
namespace {

constexpr std::u16string_view controls = u"\b\n\t\f\r";
constexpr std::u16string_view control_letters = u"bntfr";

std::u16string with_backslashes(std::u16string_view text, std::string_view format) {
  std::u16string_view marks = u"\"\\/'";
  if (format != "ecmascript") marks = marks.substr(0, format == "json" ? 3 : 2);
  const char16_t last_plain = format == "json" ? 0x7E : 0x7F;

  std::u16string out;
  for (const char16_t unit : text) {
    if (marks.contains(unit)) {
      out += {u'\\', unit};
    } else if (controls.contains(unit)) {
      out += {u'\\', control_letters[controls.find(unit)]};
    } else if (unit < u' ' || unit > last_plain) {
      const std::string bytes{static_cast<char>(unit >> 8U), static_cast<char>(unit)};
      out += to_utf16("\\u" + upper(to_hex(bytes)));
    } else {
      out += unit;
    }
  }
  return out;
}

std::u16string without_backslashes(std::u16string_view text) {
  std::u16string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != u'\\') {
      out += text[i];
      continue;
    }
    if (++i == text.size()) break;

    const bool is_octal = text[i] >= u'0' && text[i] <= u'7';
    const std::string digits =
        to_utf8(is_octal ? text.substr(i, text[i] <= u'3' ? 3 : 2) : text.substr(i + 1, 4));
    unsigned code = 0;
    const auto length = static_cast<std::size_t>(
        std::from_chars(digits.data(), digits.data() + digits.size(), code, is_octal ? 8 : 16).ptr -
        digits.data());
    if (is_octal || (text[i] == u'u' && length == 4)) {
      out += static_cast<char16_t>(code);
      i += is_octal ? length - 1 : length;
    } else {
      const std::size_t control = control_letters.find(text[i]);
      out += control == text.npos ? text[i] : controls[control];
    }
  }
  return out;
}

// Null if that format has no name for the character.
const htmlEntityDesc* allowed(const htmlEntityDesc* entity, std::string_view format) {
  if (!entity) return nullptr;
  const bool is_known = format == "xml" ? entity->value < 0x80 : entity->value != '\'';
  return is_known ? entity : nullptr;
}

std::u16string with_entities(std::u16string_view text, std::string_view format) {
  std::u16string out;
  for (const char16_t unit : text) {
    const bool is_control = (unit < u' ' && !std::u16string_view(u"\t\n\r").contains(unit));
    if (const htmlEntityDesc* entity = allowed(htmlEntityValueLookup(unit), format)) {
      out += to_utf16(cat("&", entity->name, ";"));
    } else if (format == "xml" && unit >= 0x7F && unit <= 0x9F && unit != 0x85) {
      out += to_utf16(cat("&#", int{unit}, ";"));
    } else if (format != "xml" || !is_control) {  // XML cannot hold those at all.
      out += unit;
    }
  }
  return out;
}

// 0 if what stands between & and ; means no character.
UChar32 character_of(const std::string& name, std::string_view format) {
  if (!name.starts_with('#')) {
    const auto* entity =
        allowed(htmlEntityLookup(reinterpret_cast<const xmlChar*>(name.c_str())), format);
    return entity ? static_cast<UChar32>(entity->value) : 0;
  }
  const bool is_hex = istarts_with(name, "#x");
  const char* end = name.data() + name.size();
  UChar32 code = 0;
  const bool is_whole =
      std::from_chars(name.data() + (is_hex ? 2 : 1), end, code, is_hex ? 16 : 10).ptr == end;
  return is_whole && code > 0 && code <= 0x10FFFF ? code : 0;
}

std::string without_entities(std::string_view text, std::string_view format) {
  constexpr std::size_t longest = 12;
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t end = text[i] == '&' ? text.substr(i, longest).find(';') : text.npos;
    const UChar32 code =
        end == text.npos ? 0 : character_of(std::string(text.substr(i + 1, end - 1)), format);
    if (code == 0) {
      out += text[i];
    } else {
      icu::UnicodeString(code).toUTF8String(out);
      i += end;
    }
  }
  return out;
}

bool is_markup(std::string_view format) { return format == "xml" || format == "html"; }

}  // namespace

std::string escaped_as(std::string_view text, std::string_view format) {
  return to_utf8((is_markup(format) ? with_entities : with_backslashes)(to_utf16(text), format));
}

std::string unescaped_from(std::string_view text, std::string_view format) {
  if (is_markup(format)) return without_entities(text, format);
  return to_utf8(without_backslashes(to_utf16(text)));
}

}  // namespace weir::dataflow
