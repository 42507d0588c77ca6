#include "tsql/values/collation.hpp"

#include <unicode/ucol.h>
#include <unicode/uvernum.h>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <vector>

#include "core/text.hpp"
#include "core/unicode.hpp"
#include "tsql/values/latin_order.hpp"

namespace weir::tsql {

struct Collation::Rules {
  std::string name;
  Sensitivity sensitivity;
  bool binary = false;
  std::string encoding;
  icu::LocalUCollatorPointer collator{nullptr};  // Null for the Latin1_General family.
};

namespace {

struct Language {
  std::string_view name;  // How the names of its collations start.
  const char* locale;
  std::string_view code_page;
};

// clang-format off
constexpr Language languages[] = {
    {"Latin1_General", nullptr, "1252"},  {"Albanian", "sq", "1250"},   {"Arabic", "ar", "1256"},
    {"Chinese_PRC", "zh", "936"},         {"Croatian", "hr", "1250"},   {"Czech", "cs", "1250"},
    {"Chinese_Taiwan_Stroke", "zh_Hant", "950"},                        {"Estonian", "et", "1257"},
    {"Cyrillic_General", "ru", "1251"},   {"French", "fr_CA", "1252"},  {"Greek", "el", "1253"},
    {"Danish_Norwegian", "da", "1252"},   {"Danish_Greenlandic", "da", "1252"},
    {"Finnish_Swedish", "sv", "1252"},    {"Hebrew", "he", "1255"},     {"Hungarian", "hu", "1250"},
    {"German_PhoneBook", "de@collation=phonebook", "1252"},             {"Icelandic", "is", "1252"},
    {"Japanese", "ja", "932"},            {"Korean_Wansung", "ko", "949"},
    {"Korean", "ko", "949"},              {"Latvian", "lv", "1257"},    {"Lithuanian", "lt", "1257"},
    {"Modern_Spanish", "es", "1252"},     {"Norwegian", "nb", "1252"},  {"Polish", "pl", "1250"},
    {"Romanian", "ro", "1250"},           {"Slovak", "sk", "1250"},     {"Slovenian", "sl", "1250"},
    {"Traditional_Spanish", "es@collation=traditional", "1252"},        {"Thai", "th", "874"},
    {"Turkish", "tr", "1254"},            {"Ukrainian", "uk", "1251"},  {"Vietnamese", "vi", "1258"},
};
// clang-format on

icu::LocalUCollatorPointer open_collator(const char* locale, Sensitivity sensitivity) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUCollatorPointer collator(ucol_open(locale, &status));
  ucol_setStrength(collator.getAlias(), sensitivity.to_accents ? UCOL_SECONDARY : UCOL_PRIMARY);
  if (sensitivity.to_case)
    ucol_setAttribute(collator.getAlias(), UCOL_CASE_LEVEL, UCOL_ON, &status);
  return collator;
}

std::int32_t size_of(std::string_view text) { return static_cast<std::int32_t>(text.size()); }

}  // namespace

Collation::Collation() {
  static const Collation usual = named("SQL_Latin1_General_CP1_CI_AS").value();
  rules_ = usual.rules_;
}

// A name is a language, then perhaps a version or a code page, then flags: Polish_100_CI_AS_SC.
std::optional<Collation> Collation::named(std::string_view name) {
  static std::mutex mutex;
  static NameMap<Rules> known;
  const std::scoped_lock lock(mutex);
  if (const auto found = known.find(name); found != known.end()) return Collation(&found->second);

  const bool is_legacy = istarts_with(name, "SQL_");
  std::string_view rest = name.substr(is_legacy ? 4 : 0);
  const auto* language = std::ranges::find_if(
      languages, [&](const Language& one) { return istarts_with(rest, cat(one.name, "_")); });
  if (language == std::end(languages)) return std::nullopt;
  rest.remove_prefix(language->name.size() + 1);

  Rules rules{.name = cat(is_legacy ? "SQL_" : "", language->name, "_", upper(rest)),
              .encoding = cat("windows-", language->code_page)};
  const std::vector<std::string> flags = split(upper(rest), "_");
  for (const std::string& flag : flags) {
    if (is_one_of(flag, "CP1250 CP1251 CP1253 CP1254 CP1255 CP1256 CP1257 CP437 CP850")) {
      rules.encoding = lower(flag);
    } else if (flag == "UTF8") {
      rules.encoding = "UTF-8";
    } else if (!is_one_of(flag, "CP1 PREF 90 100 140 XJIS CI CS AI AS KS WS VSS SC BIN BIN2")) {
      return std::nullopt;
    }
  }

  const auto has = [&](std::string_view flag) { return std::ranges::contains(flags, flag); };
  rules.binary = has("BIN") || has("BIN2");
  if (!rules.binary && (has("CI") == has("CS") || has("AI") == has("AS"))) return std::nullopt;
  rules.sensitivity = {.to_case = !has("CI"), .to_accents = !has("AI")};
  if (language->locale && !rules.binary)
    rules.collator = open_collator(language->locale, rules.sensitivity);
  return Collation(&known.emplace(name, std::move(rules)).first->second);
}

std::string Collation::library_version() { return U_ICU_VERSION_SHORT; }

const std::string& Collation::name() const { return rules_->name; }
bool Collation::ignores_case() const { return !rules_->sensitivity.to_case; }
bool Collation::ignores_accents() const { return !rules_->sensitivity.to_accents; }
bool Collation::is_binary() const { return rules_->binary; }
bool Collation::uses_library() const { return rules_->collator.isValid() != 0; }
const std::string& Collation::encoding() const { return rules_->encoding; }

int Collation::compare(std::string_view a, std::string_view b) const {
  a = trim_trailing_spaces(a);
  b = trim_trailing_spaces(b);
  if (rules_->binary) return a.compare(b);
  if (!uses_library()) return compare_latin(a, b, rules_->sensitivity);

  UErrorCode status = U_ZERO_ERROR;
  return ucol_strcollUTF8(rules_->collator.getAlias(), a.data(), size_of(a), b.data(), size_of(b),
                          &status);
}

std::string Collation::key(std::string_view text) const {
  text = trim_trailing_spaces(text);
  if (rules_->binary) return std::string(text);
  if (!uses_library()) return latin_key(text, rules_->sensitivity);

  const std::u16string units = to_utf16(text);
  const auto write = [&](std::string& into) {
    return ucol_getSortKey(rules_->collator.getAlias(), units.data(),
                           static_cast<std::int32_t>(units.size()),
                           reinterpret_cast<std::uint8_t*>(into.data()), size_of(into));
  };
  std::string bytes;
  bytes.resize(static_cast<std::size_t>(write(bytes)));
  write(bytes);
  return bytes;
}

std::u16string Collation::searched(std::string_view text) const {
  std::u16string units = ignores_case() ? to_utf16(unicode_upper(text)) : to_utf16(text);
  if (ignores_accents()) std::ranges::transform(units, units.begin(), without_accent);
  return units;
}

std::string_view trim_trailing_spaces(std::string_view text) {
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

bool same_name(std::string_view a, std::string_view b) {
  a = trim_trailing_spaces(a);
  b = trim_trailing_spaces(b);
  if (iequals(a, b)) return true;
  return !std::ranges::all_of(a, is_ascii) && unicode_lower(a) == unicode_lower(b);
}

}  // namespace weir::tsql
