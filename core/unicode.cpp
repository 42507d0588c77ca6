#include "core/unicode.hpp"

#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"

namespace weir {
namespace {

bool all_ascii(std::string_view text) { return std::ranges::all_of(text, is_ascii); }

icu::UnicodeString to_icu(std::string_view text) { return icu::UnicodeString::fromUTF8(text); }

std::string from_icu(const icu::UnicodeString& text) {
  std::string out;
  text.toUTF8String(out);
  return out;
}

std::string map_characters(std::string_view text, UChar32 (*map)(UChar32)) {
  const icu::UnicodeString source = to_icu(text);
  icu::UnicodeString mapped;
  for (std::int32_t i = 0; i < source.length(); i = source.moveIndex32(i, 1)) {
    mapped.append(map(source.char32At(i)));
  }
  return from_icu(mapped);
}

icu::LocalUConverterPointer strict_converter(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter(ucnv_open(name.c_str(), &status));
  if (U_FAILURE(status)) throw Error("UnknownEncoding", cat("No encoding is named '", name, "'."));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  // ICU's own callback for stopping drops invisible characters, such as a zero-width joiner.
  const UConverterFromUCallback keep_the_error = [](auto...) {};
  ucnv_setFromUCallBack(converter.getAlias(), keep_the_error, nullptr, nullptr, nullptr, &status);
  return converter;
}

}  // namespace

std::size_t find_invalid_utf8(std::string_view text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  for (std::size_t i = 0; i < text.size();) {
    std::uint64_t word = 0x80;
    if (i + sizeof word <= text.size()) std::memcpy(&word, bytes + i, sizeof word);
    if ((word & 0x8080'8080'8080'8080U) == 0) {  // Eight ASCII characters at once.
      i += sizeof word;
      continue;
    }
    const std::size_t start = i;
    UChar32 character = 0;
    U8_NEXT(bytes, i, text.size(), character);
    if (character < 0) return start;
  }
  return std::string_view::npos;
}

std::string repair_utf8(std::string_view text) {
  return find_invalid_utf8(text) == text.npos ? std::string(text) : from_icu(to_icu(text));
}

std::u16string to_utf16(std::string_view text) {
  return std::u16string(std::u16string_view(to_icu(text)));
}

std::string to_utf8(std::u16string_view text) { return from_icu(icu::UnicodeString(text)); }

std::size_t utf16_length(std::string_view text) {
  std::size_t length = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    length += ((byte & 0xC0U) != 0x80U ? 1U : 0U) + (byte >= 0xF0U ? 1U : 0U);
  }
  return length;
}

std::string utf16_substring(std::string_view text, std::size_t start, std::size_t count) {
  if (all_ascii(text)) return std::string(text.substr(std::min(start, text.size()), count));
  const std::u16string units = to_utf16(text);
  return to_utf8(std::u16string_view(units).substr(std::min(start, units.size()), count));
}

std::string unicode_upper(std::string_view text) {
  return all_ascii(text) ? upper(text) : map_characters(text, u_toupper);
}

std::string unicode_lower(std::string_view text) {
  return all_ascii(text) ? lower(text) : map_characters(text, u_tolower);
}

std::string unicode_trim(std::string_view text) {
  const std::u16string units = to_utf16(text);
  std::u16string_view rest = units;
  while (!rest.empty() && u_isUWhiteSpace(rest.front())) rest.remove_prefix(1);
  while (!rest.empty() && u_isUWhiteSpace(rest.back())) rest.remove_suffix(1);
  return to_utf8(rest);
}

std::string transcode(std::string_view bytes, const std::string& from, const std::string& to) {
  const auto reader = strict_converter(from);
  const auto writer = strict_converter(to);
  if (bytes.empty()) return {};
  std::string out((bytes.size() * 4) + 8, '\0');
  char* target = out.data();
  const char* source = bytes.data();
  UErrorCode status = U_ZERO_ERROR;
  ucnv_convertEx(writer.getAlias(), reader.getAlias(), &target, out.data() + out.size(), &source,
                 bytes.data() + bytes.size(), nullptr, nullptr, nullptr, nullptr, 1, 1, &status);
  if (U_FAILURE(status)) {
    throw Error("InvalidEncoding",
                cat("The text cannot be converted from ", from, " to ", to, "."));
  }
  out.resize(static_cast<std::size_t>(target - out.data()));
  return out;
}

DetectedEncoding detect_encoding(std::string_view start) {
  using namespace std::string_view_literals;
  static constexpr std::array marks = {
      std::pair{"\xEF\xBB\xBF"sv, "UTF-8"}, std::pair{"\xFF\xFE\0\0"sv, "UTF-32LE"},
      std::pair{"\0\0\xFE\xFF"sv, "UTF-32BE"}, std::pair{"\xFF\xFE"sv, "UTF-16LE"},
      std::pair{"\xFE\xFF"sv, "UTF-16BE"}};
  for (const auto& [mark, name] : marks) {
    if (start.starts_with(mark)) return {name, mark.size()};
  }
  // With no mark, the zero byte beside a first ASCII character gives UTF-16 away.
  if (start.size() >= 2 && (start[0] == 0) != (start[1] == 0)) {
    // Unless its lines end in single bytes, as in a file of bcp's whose first field is a NUL.
    if (start.contains('\n') && !start.contains(start[0] == 0 ? "\0\n"sv : "\n\0"sv)) return {};
    return {start[0] == 0 ? "UTF-16BE" : "UTF-16LE", 0};
  }
  return {};
}

std::string decode_text(std::string_view bytes) {
  const DetectedEncoding encoding = detect_encoding(bytes);
  bytes.remove_prefix(encoding.mark_size);
  if (!encoding.name.empty() && encoding.name != "UTF-8") {
    return transcode(bytes, encoding.name, "UTF-8");
  }
  if (const std::size_t bad = find_invalid_utf8(bytes); bad != bytes.npos) {
    const auto line = std::ranges::count(bytes.substr(0, bad), '\n') + 1;
    throw Error("InvalidEncoding", "The text is not valid UTF-8.", "save the file as UTF-8",
                {.line = static_cast<std::uint32_t>(line)});
  }
  return std::string(bytes);
}

}  // namespace weir
