#include "dataflow/sql/native_functions.hpp"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <unicode/normalizer2.h>
#include <boost/crc.hpp>

#include <algorithm>
#include <array>
#include <memory>

#include "core/encoding.hpp"
#include "core/error.hpp"
#include "core/json.hpp"
#include "core/text.hpp"
#include "core/unicode.hpp"
#include "dataflow/sql/escapes.hpp"
#include "dataflow/sql/java_regex.hpp"
#include "expressions/xml.hpp"

namespace weir::dataflow {
namespace {

using Arguments = connectors::duckdb::NativeFunction::Arguments;
using Result = std::optional<std::string>;

Result sha2(Arguments given) { return to_hex(digest(cat("SHA", given[1]), given[0]).value()); }

Result blake2b(Arguments given) {
  auto size = static_cast<std::size_t>(parse_integer(given[1]).value() / 8);
  const std::array settings = {OSSL_PARAM_construct_size_t(OSSL_DIGEST_PARAM_SIZE, &size),
                               OSSL_PARAM_construct_end()};
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(),
                                                                      EVP_MD_CTX_free);
  std::string bytes(EVP_MAX_MD_SIZE, '\0');
  if (EVP_DigestInit_ex2(state.get(), EVP_blake2b512(), settings.data()) != 1 ||
      EVP_DigestUpdate(state.get(), given[0].data(), given[0].size()) != 1 ||
      EVP_DigestFinal_ex(state.get(), reinterpret_cast<unsigned char*>(bytes.data()), nullptr) != 1)
    throw Error("Internal", "OpenSSL could not compute BLAKE2b.");
  return to_hex(bytes.substr(0, size));
}

Result crc32(Arguments given) {
  boost::crc_32_type sum;
  sum.process_bytes(given[0].data(), given[0].size());
  return cat(sum.checksum());
}

// Java writes UTF-16 with a mark, and its highest bytes first.
Result encode(Arguments given) {
  const std::string charset(iequals(given[1], "UTF-16") ? "UnicodeBig" : given[1]);
  return transcode(given[0], "UTF-8", charset);
}

Result decode(Arguments given) { return transcode(given[0], std::string(given[1]), "UTF-8"); }

Result normalize(Arguments given) {
  UErrorCode status = U_ZERO_ERROR;
  std::string parted;
  return icu::Normalizer2::getNFDInstance(status)
      ->normalize(icu::UnicodeString::fromUTF8(given[0]), status)
      .toUTF8String(parted);
}

// As Spark has it. Text that does not start with a letter is its own code.
Result soundex(Arguments given) {
  constexpr std::string_view codes = "01230127022455012623017202";  // 7 is for H and W.
  const auto code_of = [&](char c) {
    return is_letter(c) ? codes[static_cast<std::size_t>(lower(c) - 'a')] : '0';
  };
  const std::string_view text = given[0];
  if (text.empty() || !is_letter(text[0])) return std::string(text);

  std::string result = upper(text.substr(0, 1));
  char last = code_of(text[0]);
  for (const char c : text.substr(1)) {
    const char code = code_of(c);
    if (code == '7') continue;
    if (code != '0' && code != last) result += code;
    last = code;
  }
  result.resize(4, '0');
  return result;
}

// The characters of `a` that `b` has near the same place, in the order of each text.
std::pair<std::u16string, std::u16string> shared(const std::u16string& a, const std::u16string& b) {
  const std::size_t reach = std::max<std::size_t>(std::max(a.size(), b.size()) / 2, 1) - 1;
  std::vector<bool> is_taken(b.size());
  std::pair<std::u16string, std::u16string> found;
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = i - std::min(i, reach); j < std::min(b.size(), i + reach + 1); ++j) {
      if (is_taken[j] || a[i] != b[j]) continue;
      is_taken[j] = true;
      found.first += a[i];
      break;
    }
  }
  for (std::size_t j = 0; j < b.size(); ++j) {
    if (is_taken[j]) found.second += b[j];
  }
  return found;
}

Result jaro_winkler(Arguments given) {
  const std::u16string a = to_utf16(given[0]);
  const std::u16string b = to_utf16(given[1]);
  const auto [in_a, in_b] = shared(a, b);
  if (in_a.empty()) return a == b ? "1" : "0";

  double swaps = 0;
  for (std::size_t i = 0; i < in_a.size(); ++i) swaps += in_a[i] == in_b[i] ? 0 : 0.5;
  const auto count = static_cast<double>(in_a.size());
  const double jaro = ((count / static_cast<double>(a.size())) +
                       (count / static_cast<double>(b.size())) + ((count - swaps) / count)) /
                      3;
  const auto start = std::min<std::ptrdiff_t>(std::ranges::mismatch(a, b).in1 - a.begin(), 4);
  return format_double(jaro < 0.7 ? jaro : jaro + (0.1 * static_cast<double>(start) * (1 - jaro)));
}

// XML cannot show that one element is a list of one, or that text may have attributes.
Value in_shape(const Value& value, const Value& shape) {
  if (value.is_null()) return value;
  if (shape.is_array()) {
    Array items = value.is_array() ? value.array() : Array{value};
    for (Value& item : items) item = in_shape(item, shape.array()[0]);
    return items;
  }
  if (!shape.is_object()) return value["_value_"].is_null() ? value : value["_value_"];
  if (value.is_array()) return value;

  const Value whole = value.is_object() ? value : Object{{"_value_", value}};
  Object members;
  for (const auto& [name, inner] : shape.object()) members.add(name, in_shape(whole[name], inner));
  return members;
}

Result xml_as_json(Arguments given) {
  const expressions::XmlReading reading{
      .namespaces = given[2] == "true",
      .leaf = [](std::string text) { return text.empty() ? Value() : Value(std::move(text)); }};
  try {
    return to_json(
        in_shape(expressions::read_xml_document(given[0], reading), parse_json(given[1])));
  } catch (const Error&) {
    return std::nullopt;  // The step counts the values that it could not parse.
  }
}

Result regex_split(Arguments given) {
  const std::vector<std::string> pieces = java_split(given[0], given[1]);
  return to_json(Array(pieces.begin(), pieces.end()));
}

Result regex_extract(Arguments given) {
  return java_extract(given[0], given[1], static_cast<int>(parse_integer(given[2]).value()));
}

constexpr connectors::duckdb::NativeFunction functions[] = {
    {"weir_sha2", "bs", 's', sha2},
    {"weir_blake2b", "bs", 's', blake2b},
    {"weir_crc32", "b", 's', crc32},
    {"weir_reverse_bytes", "b", 'b',
     [](Arguments given) -> Result { return std::string(given[0].rbegin(), given[0].rend()); }},
    {"weir_encode", "ss", 'b', encode},
    {"weir_decode", "bs", 's', decode},
    {"weir_normalize", "s", 's', normalize},
    {"weir_soundex", "s", 's', soundex},
    {"weir_jaro_winkler", "ss", 's', jaro_winkler},
    {"weir_escape", "ss", 's',
     [](Arguments given) -> Result { return escaped_as(given[0], given[1]); }},
    {"weir_unescape", "ss", 's',
     [](Arguments given) -> Result { return unescaped_from(given[0], given[1]); }},
    {"weir_xml_as_json", "sss", 's', xml_as_json},
    {"weir_regex_find", "ss", 's',
     [](Arguments given) -> Result { return java_find(given[0], given[1]) ? "true" : "false"; }},
    {"weir_regex_extract", "sss", 's', regex_extract},
    {"weir_regex_replace", "sss", 's',
     [](Arguments given) -> Result { return java_replace(given[0], given[1], given[2]); }},
    {"weir_regex_split", "ss", 's', regex_split},
};

}  // namespace

std::span<const connectors::duckdb::NativeFunction> native_functions() { return functions; }

}  // namespace weir::dataflow
