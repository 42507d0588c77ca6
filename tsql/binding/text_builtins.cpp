#include <algorithm>

#include "core/encoding.hpp"
#include "core/unicode.hpp"
#include "tsql/binding/functions.hpp"
#include "tsql/binding/limits.hpp"
#include "tsql/values/collation.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/like.hpp"

namespace weir::tsql {
namespace {

const Type int_type = Type::of(TypeId::Int);

std::int64_t length_of(std::string_view text) {
  return static_cast<std::int64_t>(utf16_length(text));
}

// Characters `first` up to `last`, counted from 0, as far as the text has them.
std::string slice(std::string_view text, Int128 first, Int128 last) {
  const auto start = static_cast<std::size_t>(std::clamp<Int128>(first, 0, longest_text));
  const auto end = static_cast<std::size_t>(std::clamp<Int128>(last, start, longest_text));
  return utf16_substring(text, start, end - start);
}

Type like_first(const FunctionCall& call) {
  return text_type(call.type(0).is_unicode(), call.type(0).size);
}

// For a result that may be longer than its argument.
Type grown(const FunctionCall& call) {
  const bool unicode = std::ranges::any_of(
      call.arguments, [](const Typed& value) { return value.type.is_unicode(); });
  return text_type(unicode, call.type(0).size == max_length ? max_length : unicode ? 4000 : 8000);
}

Datum cut(std::string text, const Type& type) {
  return convert(std::move(text), text_type(true), type);
}

std::int64_t checked_length(const Datum& length, std::string_view function) {
  if (as_integer(length) < 0)
    raise(537, cat("Invalid length parameter passed to the ", function, " function."));
  return as_integer(length);
}

// Searches as the collation compares. Case is mapped one character for one, so positions hold.
struct Finder {
  explicit Finder(const FunctionCall& call)
      : collation(call.binder.collation_of(collating_of(call.arguments))) {}

  [[nodiscard]] std::u16string key(const Datum& text) const {
    return collation.searched(as_string(text));
  }
  [[nodiscard]] std::string_view variant() const { return collation.name(); }

  Collation collation;
};

Typed substring(FunctionCall& call) {
  // With no length, it goes to the end.
  if (!call.has(2))
    call.arguments.push_back(
        call.binder.constant(Type::of(TypeId::BigInt), std::int64_t{INT64_MAX}));
  if (call.type(0).is_binary()) {
    return call.takes("_ii").gives({TypeId::VarBinary, call.type(0).size}, [](Arguments a) {
      const std::string& bytes = as_string(a[0]);
      const auto place = [&](Int128 at) {
        return static_cast<std::size_t>(std::clamp<Int128>(at - 1, 0, std::ssize(bytes)));
      };
      const std::size_t first = place(as_integer(a[1]));
      return bytes.substr(
          first,
          place(Int128{as_integer(a[1])} + checked_length(a[2], "LEFT or SUBSTRING")) - first);
    });
  }
  if (!call.type(0).is_text() && !call.type(0).is_null()) call.reject(0);
  call.takes("tii");
  return call.gives(like_first(call), [](Arguments a) {
    const Int128 first = Int128{as_integer(a[1])} - 1;
    return slice(as_string(a[0]), first, first + checked_length(a[2], "LEFT or SUBSTRING"));
  });
}

Typed left_or_right(FunctionCall& call) {
  call.takes("ti");
  return call.gives(like_first(call), [left = call.name == "LEFT"](Arguments a) {
    const std::int64_t count = checked_length(a[1], left ? "LEFT or SUBSTRING" : "RIGHT");
    const std::int64_t length = length_of(as_string(a[0]));
    return left ? slice(as_string(a[0]), 0, count) : slice(as_string(a[0]), length - count, length);
  });
}

Typed trim_ends(FunctionCall& call) {
  call.takes("tt");
  return call.gives(
      like_first(call), [left = call.name != "RTRIM", right = call.name != "LTRIM"](Arguments a) {
        const std::u16string removed = a.size() > 1 ? to_utf16(as_string(a[1])) : u" ";
        std::u16string text = to_utf16(as_string(a[0]));
        if (right) text.erase(text.find_last_not_of(removed) + 1);
        if (left) text.erase(0, text.find_first_not_of(removed));
        return to_utf8(text);
      });
}

template <std::string (*Map)(std::string_view)>
Typed map_text(FunctionCall& call) {
  call.takes("t");
  return call.gives(like_first(call), [](Arguments a) { return Map(as_string(a[0])); });
}

std::string reversed(std::string_view text) {
  std::string out;
  for (std::size_t end = text.size(), start = end; start-- > 0;) {
    if ((static_cast<unsigned char>(text[start]) & 0xC0U) == 0x80U) continue;
    out += text.substr(start, end - start);
    end = start;
  }
  return out;
}

Typed replace(FunctionCall& call) {
  const Finder finder(call.takes("ttt"));
  const Type result = grown(call);
  return call.gives(
      result,
      [finder, result](Arguments a) {
        const std::u16string text = to_utf16(as_string(a[0]));
        const std::u16string haystack = finder.key(a[0]);
        const std::u16string needle = finder.key(a[1]);
        const std::u16string replacement = to_utf16(as_string(a[2]));
        std::u16string out;
        std::size_t done = 0;
        for (std::size_t at = 0; !needle.empty() && (at = haystack.find(needle, done)) != text.npos;
             done = at + needle.size()) {
          out.append(text, done, at - done).append(replacement);
          check_growth(out.size());
        }
        return cut(to_utf8(out.append(text, done)), result);
      },
      finder.variant());
}

Typed char_index(FunctionCall& call) {
  const Finder finder(call.takes("tti"));
  return call.gives(
      int_type,
      [finder](Arguments a) {
        const std::int64_t start = a.size() > 2 ? std::max<std::int64_t>(as_integer(a[2]), 1) : 1;
        if (as_string(a[0]).empty()) return std::int64_t{0};
        return static_cast<std::int64_t>(
            finder.key(a[1]).find(finder.key(a[0]), static_cast<std::size_t>(start - 1)) + 1);
      },
      finder.variant());
}

Typed pattern_index(FunctionCall& call) {
  const Finder finder(call.takes("tt"));
  return call.gives(
      int_type,
      [finder](Arguments a) {
        const std::string& pattern = as_string(a[0]);
        const std::string& text = as_string(a[1]);
        if (!Like{finder.collation}.matches(text, pattern)) return std::int64_t{0};
        const std::string anchored =
            pattern.substr(std::min(pattern.find_first_not_of('%'), pattern.size()));
        std::int64_t start = 0;
        while (!anchored.empty() &&
               !Like{finder.collation}.matches(slice(text, start, longest_text), anchored))
          ++start;
        return start + 1;
      },
      finder.variant());
}

Typed concat(FunctionCall& call) {
  call.takes(std::string(call.arguments.size(), 't'));
  const bool unbounded =
      std::ranges::any_of(call.arguments, [](const Typed& v) { return v.type.size == max_length; });
  const Type result = unbounded ? text_type(grown(call).is_unicode()) : grown(call);
  const bool separated = call.name == "CONCAT_WS";
  return call.binder.apply(
      call.name, result, call.arguments,
      [separated, result](Arguments a) {
        std::vector<std::string> parts;
        for (std::size_t length = 0; const Datum& part : a.subspan(separated ? 1 : 0)) {
          if (is_null(part)) continue;
          check_growth(length += as_string(part).size());
          parts.push_back(as_string(part));
        }
        return cut(join(parts, separated && !is_null(a[0]) ? as_string(a[0]) : ""), result);
      },
      Binder::Nulls::AreSeen);
}

Typed stuff(FunctionCall& call) {
  const Type result = grown(call.takes("tiit"));
  return call.binder.apply(
      call.name, result, call.arguments,
      [result](Arguments a) -> Datum {
        if (std::ranges::any_of(a.first(3), is_null)) return {};
        const std::string& text = as_string(a[0]);
        const std::int64_t start = as_integer(a[1]);
        if (start < 1 || start > length_of(text) || as_integer(a[2]) < 0) return {};
        return cut(cat(slice(text, 0, start - 1), is_null(a[3]) ? "" : as_string(a[3]),
                       slice(text, Int128{start} - 1 + as_integer(a[2]), longest_text)),
                   result);
      },
      Binder::Nulls::AreSeen);
}

Typed replicate(FunctionCall& call) {
  if (call.name == "SPACE")
    call.arguments.insert(call.arguments.begin(), call.binder.constant(text_type(false, 1), " "));
  const Type result = grown(call.takes("ti"));
  return call.gives(result, [result](Arguments a) -> Datum {
    const std::string& text = as_string(a[0]);
    if (as_integer(a[1]) < 0) return {};
    const auto count = static_cast<std::size_t>(
        std::min<std::int64_t>(as_integer(a[1]), text.empty()                ? 0
                                                 : result.size == max_length ? INT32_MAX
                                                                             : 8000));
    check_growth(count * text.size());
    std::string out;
    out.reserve(count * text.size());
    for (std::size_t i = 0; i < count; ++i) out += text;
    return cut(std::move(out), result);
  });
}

Typed translate(FunctionCall& call) {
  const Finder finder(call.takes("ttt"));
  return call.gives(
      like_first(call),
      [finder](Arguments a) {
        const std::u16string from = finder.key(a[1]);
        const std::u16string to = to_utf16(as_string(a[2]));
        if (from.size() != to.size()) {
          raise(9828,
                "The second and third arguments of the TRANSLATE built-in function must contain an "
                "equal number of characters.");
        }
        const std::u16string keys = finder.key(a[0]);
        std::u16string text = to_utf16(as_string(a[0]));
        for (std::size_t i = 0; i < text.size(); ++i) {
          if (const std::size_t at = from.find(keys[i]); at != from.npos) text[i] = to[at];
        }
        return to_utf8(text);
      },
      finder.variant());
}

Typed quote_name(FunctionCall& call) {
  return call.takes("tt").gives(text_type(true, 258), [](Arguments a) -> Datum {
    const char quote = a.size() > 1 ? as_string(a[1]).c_str()[0] : '[';
    for (const std::string_view pair : {"[]", "''", "\"\"", "()", "<>", "{}", "``"}) {
      if (pair.contains(quote) && length_of(as_string(a[0])) <= 128)
        return enclose(as_string(a[0]), pair[0], pair[1]);
    }
    return {};
  });
}

Typed data_length(FunctionCall& call) {
  const Type type = call.type(0);
  if (type.id == TypeId::Decimal) refuse("DATALENGTH of a decimal");
  if (type.is_number() || type.is_temporal() || type.id == TypeId::UniqueIdentifier)
    return call.gives(int_type,
                      [size = std::int64_t{type.byte_size()}](Arguments) { return size; });
  if (type.id == TypeId::Variant) refuse("DATALENGTH of a sql_variant");
  if (type.is_document()) call.arguments[0] = call.binder.cast(call.arguments[0], text_type(true));
  if (type.is_clr())
    call.arguments[0] = call.binder.cast(call.arguments[0], Type::of(TypeId::VarBinary));
  take_bytes(call, 0);
  return call.gives(int_type,
                    [](Arguments a) { return std::int64_t{std::ssize(as_string(a[0]))}; });
}

Typed hash_bytes(FunctionCall& call) {
  take_bytes(call.takes("t"), 1);
  return call.gives({TypeId::VarBinary, 8000}, [](Arguments a) -> Datum {
    const std::string& name = as_string(a[0]);
    if (!is_one_of(name, "MD5 SHA SHA1 SHA2_256 SHA2_512")) return {};
    return digest(iequals(name, "SHA") ? "SHA1" : replace_all(name, "_", "-"), as_string(a[1]))
        .value();
  });
}

Typed character(FunctionCall& call) {
  const bool unicode = call.name == "NCHAR";
  return call.takes("i").gives({unicode ? TypeId::NChar : TypeId::Char, 1},
                               [unicode](Arguments a) -> Datum {
                                 const std::int64_t code = as_integer(a[0]);
                                 if (code < 0 || code > (unicode ? 0xFFFF : 0xFF)) return {};
                                 if (unicode)
                                   return to_utf8(std::u16string(1, static_cast<char16_t>(code)));
                                 return convert(std::string(1, static_cast<char>(code)),
                                                Type::of(TypeId::VarBinary), text_type(false));
                               });
}

Typed code_of(FunctionCall& call) {
  return call.takes("t").gives(int_type, [unicode = call.name == "UNICODE"](Arguments a) -> Datum {
    const std::string first = slice(as_string(a[0]), 0, 1);
    if (first.empty()) return {};
    if (unicode) return std::int64_t{to_utf16(first)[0]};
    const std::string bytes =
        as_string(convert(first, text_type(false), Type::of(TypeId::VarBinary)));
    return std::int64_t{static_cast<unsigned char>(bytes.size() == 1 ? bytes[0] : '?')};
  });
}

Typed length(FunctionCall& call) {
  if (call.type(0).is_binary()) return data_length(call);
  return call.takes("t").gives(
      int_type, [](Arguments a) { return length_of(trim_trailing_spaces(as_string(a[0]))); });
}

constexpr Builtin table[] = {
    {"ASCII UNICODE", 1, 1, code_of},
    {"CHAR NCHAR", 1, 1, character},
    {"CHARINDEX", 2, 3, char_index},
    {"CONCAT", 2, 254, concat},
    {"CONCAT_WS", 3, 254, concat},
    {"DATALENGTH", 1, 1, data_length},
    {"HASHBYTES", 2, 2, hash_bytes},
    {"LEFT RIGHT", 2, 2, left_or_right},
    {"LEN", 1, 1, length},
    {"LOWER", 1, 1, map_text<unicode_lower>},
    {"PATINDEX", 2, 2, pattern_index},
    {"QUOTENAME", 1, 2, quote_name},
    {"REPLACE", 3, 3, replace},
    {"REPLICATE", 2, 2, replicate},
    {"REVERSE", 1, 1, map_text<reversed>},
    {"SPACE", 1, 1, replicate},
    {"STUFF", 4, 4, stuff},
    {"SUBSTRING", 2, 3, substring},
    {"TRANSLATE", 3, 3, translate},
    {"TRIM LTRIM RTRIM", 1, 2, trim_ends},
    {"UPPER", 1, 1, map_text<unicode_upper>},
};

}  // namespace

std::span<const Builtin> text_builtins() { return table; }

}  // namespace weir::tsql
