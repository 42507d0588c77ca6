#include <zlib.h>

#include <algorithm>
#include <cstdint>

#include "core/unicode.hpp"
#include "tsql/binding/functions.hpp"
#include "tsql/values/bytes.hpp"
#include "tsql/values/storage.hpp"

// Functions that sum a value up, so that values can be told apart or found alike.
namespace weir::tsql {
namespace {

const Type int_type = Type::of(TypeId::Int);

// Equal values have equal sums, as on a server, but the numbers are not a server's. Those collide
// so readily that a load which compares them misses changes.
Typed checksum(FunctionCall& call) {
  if (call.arguments.size() == 1 && call.type(0).between(TypeId::Bit, TypeId::Int)) {
    return {cat("ifnull(", call.arguments[0].sql, ", ", INT32_MAX, ")"), int_type};
  }

  const bool is_binary = call.name == "BINARY_CHECKSUM";
  std::vector<Collation> collations;
  std::string name = call.name;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (call.type(i).is_null() || (!is_binary && !call.type(i).is_comparable())) call.reject(i);
    collations.push_back(is_binary ? Collation::named("Latin1_General_BIN2").value()
                                   : call.binder.collation_of(call.arguments[i].collating));
    name += collations.back().name();
  }
  const auto sum = [arguments = call.arguments, collations](Arguments a) {
    std::string bytes;
    for (std::size_t i = 0; i < a.size(); ++i) {
      const std::string key =
          is_null(a[i]) ? "" : equality_key(a[i], arguments[i].type, collations[i]);
      append_number(bytes, is_null(a[i]) ? -1 : static_cast<std::int32_t>(key.size()));
      bytes += key;
    }
    return std::int64_t{static_cast<std::int32_t>(
        crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()))};
  };
  return call.binder.apply(name, int_type, call.arguments, sum, Binder::Nulls::AreSeen);
}

std::string soundex_of(std::string_view text) {
  // For each letter. A vowel, 0, parts two like sounds; H and W, -, do not.
  constexpr std::string_view sounds = "0123012-02245501262301-202";
  const auto sound_of = [&](char letter) {
    return sounds[static_cast<std::size_t>(lower(letter) - 'a')];
  };
  if (text.empty() || !is_letter(text[0])) return "0000";

  std::string code = upper(text.substr(0, 1));
  char last = sound_of(text[0]);
  for (const char letter : text.substr(1)) {
    if (!is_letter(letter)) break;
    const char sound = sound_of(letter);
    if (sound == '-') continue;
    if (sound != last && sound != '0') code += sound;
    last = sound;
  }
  code.resize(4, '0');
  return code;
}

// One for the letter, and one for each digit of the longest run that both codes have.
Datum difference(Arguments a) {
  const std::string left = soundex_of(as_string(a[0]));
  const std::string right = soundex_of(as_string(a[1]));
  std::int64_t score = left[0] == right[0] ? 1 : 0;
  if (left.substr(1) == right.substr(1)) return score + 3;
  if (left.contains(right.substr(1, 2)) || left.contains(right.substr(2, 2))) return score + 2;
  for (const char digit : right.substr(1)) score += left.contains(digit) ? 1 : 0;
  return std::min<std::int64_t>(score, 3);
}

constexpr Builtin table[] = {
    {"CHECKSUM BINARY_CHECKSUM", 1, 500, checksum},
    {"DIFFERENCE", 2, 2,
     [](FunctionCall& call) { return call.takes("tt").gives(int_type, difference); }},
    {"SOUNDEX", 1, 1,
     [](FunctionCall& call) {
       return call.takes("t").gives(text_type(false, 5),
                                    [](Arguments a) { return soundex_of(as_string(a[0])); });
     }},
};

}  // namespace

std::span<const Builtin> checksum_builtins() { return table; }

}  // namespace weir::tsql
