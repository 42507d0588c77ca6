#include "core/unicode.hpp"
#include "dataflow/plan/functions.hpp"
#include "dataflow/sql/java_regex.hpp"

// Functions of text, and of its bytes.
namespace weir::dataflow {
namespace {

const Type binary_type{TypeId::Binary};

// An engine's own regular expressions serve where they mean what Java's do, since they are quicker.
Expr with_regex(const Call& call) {
  std::vector<Expr> arguments = {call.as('s', 0), call.as('s', 1)};
  if (call.is("regexReplace")) arguments.push_back(call.as('s', 2));
  if (call.is("regexExtract")) arguments.push_back(call.has(2) ? call.as('i', 2) : number(1));

  const auto written = [&](std::size_t i) {
    return arguments[i].kind == Expr::Kind::Literal ? arguments[i].text : std::nullopt;
  };
  if (written(1)) check_java_regex(*written(1));
  bool is_plain = written(1) && is_plain_regex(*written(1));
  if (call.is("regexReplace"))
    is_plain = is_plain && written(2) && is_plain_replacement(*written(2));
  if (call.is("regexExtract")) is_plain = is_plain && written(2) && written(2)->size() == 1;

  const std::string name(call.is("regexMatch") ? "rlike" : call.name);
  Type type = call.is("regexSplit") ? Type::array_of(string_type) : string_type;
  if (name == "rlike") type = boolean_type;
  return operation(is_plain ? name : "java " + name, type, std::move(arguments));
}

Expr charset(const Call& call) {
  const std::string name = call.has(1) ? call.text(1) : "";
  if (name.empty()) return text_literal("UTF-8");
  try {
    transcode("", name, "UTF-8");
  } catch (const Error&) {
    invalid(cat("There is no character set '", name, "'."), "try UTF-8 or Windows-1252");
  }
  return text_literal(name);
}

Expr encode(const Call& call) {
  return operation("encode", binary_type, {call.as('s', 0), charset(call)});
}

Expr decode(const Call& call) {
  return operation("decode", string_type, {convert(call.value(0), binary_type), charset(call)});
}

Expr to_base64(const Call& call) {
  Expr value = call.value(0);
  if (value.type != binary_type)
    value = operation("encode", binary_type, {convert(value, string_type), charset(call)});
  return operation("to base64", string_type, {value});
}

Expr from_base64(const Call& call) {
  const Expr bytes = operation("from base64", binary_type, {call.as('s', 0)});
  if (call.has(1)) return operation("decode", string_type, {bytes, charset(call)});
  return operation("try bytes to text", string_type, {bytes});
}

Expr escape(const Call& call) {
  const std::string format = lower(call.text(1));
  if (!format.empty() && !is_one_of(format, "json xml ecmascript html java"))
    invalid(cat(call.name, " takes json, xml, ecmascript, html or java, not '", format, "'."));
  return operation(std::string(call.name), string_type,
                   {call.as('s', 0), text_literal(format.empty() ? "json" : format)});
}

constexpr Function table[] = {
    {"concat concatWS", "s+", 's'},
    {"upper lower reverse initCap normalize soundex", "s", 's'},
    {"length ascii", "s", 'i'},
    {"char", "l", 's'},
    {"trim ltrim rtrim", "s?s", 's'},
    {"substring", "si?i", 's'},
    {"left right dropLeft dropRight", "si", 's'},
    {"lpad rpad", "sis", 's'},
    {"instr levenshtein", "ss", 'i'},
    {"jaroWinkler", "ss", 'f'},
    {"locate", "ss?i", 'i'},
    {"startsWith endsWith like", "ss", 'b'},
    {"replace", "ss?s", 's'},
    {"translate", "sss", 's'},
    {"substringIndex", "ssi", 's'},
    {"split", "ss", 'S'},
    {"rlike regexMatch regexSplit", "ss", 0, with_regex},
    {"regexReplace", "sss", 0, with_regex},
    {"regexExtract", "ss?i", 0, with_regex},
    {"escape unescape", "ss", 0, escape},
    {"encode", "s?s", 0, encode},
    {"decode", "_?s", 0, decode},
    {"toBase64", "_?s", 0, to_base64},
    {"fromBase64", "s?s", 0, from_base64},
    {"hex", "_", 0,
     [](const Call& call) {
       return operation("hex", string_type, {convert(call.value(0), binary_type)});
     }},
    {"unhex", "s", 0,
     [](const Call& call) { return operation("unhex", binary_type, {call.as('s', 0)}); }},
    {"uuid", "", 's'},
};

}  // namespace

std::span<const Function> text_functions() { return table; }

}  // namespace weir::dataflow
