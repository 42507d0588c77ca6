#include <algorithm>

#include "core/unicode.hpp"
#include "tsql/binding/functions.hpp"
#include "tsql/values/json_text.hpp"

namespace weir::tsql {
namespace {

const Type long_text = text_type(true);

Typed as_json(Typed value) {
  value.is_json = true;
  return value;
}

Typed is_json(FunctionCall& call) {
  const std::string kind = call.has(1) ? as_string(*call.arguments[1].constant) : "";
  if (call.has(1) && !is_one_of(kind, "VALUE ARRAY OBJECT SCALAR"))
    raise(155, cat("'", kind, "' is not a recognized isjson option."));

  return call.takes("t").gives(
      Type::of(TypeId::Int),
      [kind](Arguments a) -> std::int64_t {
        if (!is_json_value(as_string(a[0]))) return 0;
        const JsonType type = json_type(trim(as_string(a[0])));
        if (kind == "SCALAR") return type == JsonType::String || type == JsonType::Number ? 1 : 0;
        const bool fits = type == JsonType::Array ? kind != "OBJECT"
                                                  : type == JsonType::Object && kind != "ARRAY";
        return fits || kind == "VALUE" ? 1 : 0;
      },
      kind);
}

Typed path_exists(FunctionCall& call) {
  return call.takes("tt").gives(Type::of(TypeId::Int), [](Arguments a) {
    const std::string& text = as_string(a[0]);
    return std::int64_t{is_json_value(text) &&
                        JsonPath::parse(as_string(a[1])).find_in(trim(text))};
  });
}

Typed json_value(FunctionCall& call) {
  return call.takes("tt").gives(text_type(true, 4000), [](Arguments a) -> Datum {
    const JsonPath path = JsonPath::parse(as_string(a[1]));
    const auto found = path.follow(json_document(as_string(a[0])));
    if (!found || json_type(*found) == JsonType::Null) return {};
    if (is_container(*found) && path.strict)
      raise(13623, "Scalar value cannot be found in the specified JSON path.");
    if (is_container(*found)) return {};
    std::string text = json_scalar(*found);
    if (utf16_length(text) <= 4000) return text;
    if (path.strict) raise(13625, "String value in the specified JSON path would be truncated.");
    return {};
  });
}

Typed json_query(FunctionCall& call) {
  return as_json(call.takes("tt").gives(long_text, [](Arguments a) -> Datum {
    const JsonPath path = JsonPath::parse(a.size() > 1 ? as_string(a[1]) : "$");
    const auto found = path.follow(json_document(as_string(a[0])));
    if (found && is_container(*found)) return std::string(*found);
    if (path.strict) raise(13624, "Object or array cannot be found in the specified JSON path.");
    return {};
  }));
}

// `value` is JSON text.
std::string modified(const std::string& text, const JsonPath& path, const std::string& value) {
  const std::string_view document = json_document(text);
  const auto splice = [&](const char* first, const char* last, std::string_view middle) {
    return cat(std::string_view(text.data(), first), middle,
               std::string_view(last, text.data() + text.size()));
  };
  const auto added_to = [&](std::string_view container, std::string_view item) {
    return splice(&container.back(), &container.back(),
                  cat(json_members(container).empty() ? "" : ",", item));
  };
  const auto found = path.follow(document);
  if (found && path.appends) {
    if (json_type(*found) == JsonType::Array) return added_to(*found, value);
    if (path.strict) raise(13621, "Array cannot be found in the specified JSON path.");
    return text;
  }
  if (path.steps.empty()) raise(13619, "Unsupported JSON path found in argument 2 of JSON_MODIFY.");
  const JsonPath::Step& last = path.steps.back();
  const bool removes = value == "null" && !path.strict && !last.is_index && !path.appends;
  if (found && !removes) return splice(found->data(), found->data() + found->size(), value);
  const auto parent =
      JsonPath{.steps = {path.steps.begin(), path.steps.end() - 1}}.find_in(document);
  if (!parent || last.is_index || json_type(*parent) != JsonType::Object || (removes && !found))
    return text;
  if (!found)
    return added_to(*parent, cat("\"", json_escaped(last.key),
                                 "\":", path.appends ? cat("[", value, "]") : value));
  const std::vector<JsonMember> members = json_members(*parent);
  const auto member = std::ranges::find(members, last.key, &JsonMember::key);
  const auto end_of = [](const JsonMember& one) { return one.value.data() + one.value.size(); };
  if (member + 1 != members.end()) return splice(member->start, member[1].start, "");
  return splice(member == members.begin() ? member->start : end_of(member[-1]), end_of(*member),
                "");
}

Typed json_modify(FunctionCall& call) {
  const Typed given = call.arguments[2];
  if (!given.type.is_null() && !given.type.is_text() &&
      (!given.type.is_number() || given.type.is_money()))
    call.reject(2);
  return as_json(call.binder.apply(
      cat(call.name, given.is_json ? " with JSON" : ""), long_text, call.takes("tt").arguments,
      [given](Arguments a) -> Datum {
        if (is_null(a[0]) || is_null(a[1])) return {};
        return modified(as_string(a[0]), JsonPath::parse(as_string(a[1])), json_of(a[2], given));
      },
      Binder::Nulls::AreSeen));
}

Typed construct(FunctionCall& call) {
  const bool object = call.name == "JSON_OBJECT";
  std::string name = call.name;
  for (std::size_t i = 1; i < call.arguments.size(); ++i) {
    if (object && i % 2 == 1)
      call.arguments[i] = call.binder.converted(call.arguments[i], long_text);
    name += call.arguments[i].is_json ? '+' : '-';
  }
  return as_json(call.binder.apply(
      name, long_text, call.arguments,
      [object, arguments = call.arguments](Arguments a) {
        std::vector<std::string> items;
        for (std::size_t i = object ? 2 : 1; i < a.size(); i += object ? 2 : 1) {
          if (object && is_null(a[i - 1]))
            raise(13638, "The 'name' parameter in 'json_object' cannot be null.");
          if (is_null(a[i]) && as_string(a[0]) == "ABSENT") continue;
          items.push_back(cat(object ? cat("\"", json_escaped(as_string(a[i - 1])), "\":") : "",
                              json_of(a[i], arguments[i])));
        }
        return cat(object ? "{" : "[", join(items, ","), object ? "}" : "]");
      },
      Binder::Nulls::AreSeen));
}

Typed string_escape(FunctionCall& call) {
  return call.takes("tt").gives(long_text, [](Arguments a) {
    if (!iequals(as_string(a[1]), "json"))
      raise(13622, "An invalid value was specified for argument 2.");
    return json_escaped(as_string(a[0]));
  });
}

constexpr Builtin table[] = {
    {"ISJSON", 1, 2, is_json},
    {"JSON_ARRAY JSON_OBJECT", 1, 500, construct},
    {"JSON_MODIFY", 3, 3, json_modify},
    {"JSON_PATH_EXISTS", 2, 2, path_exists},
    {"JSON_QUERY", 1, 2, json_query},
    {"JSON_VALUE", 2, 2, json_value},
    {"STRING_ESCAPE", 2, 2, string_escape},
};

}  // namespace

std::span<const Builtin> json_builtins() { return table; }

}  // namespace weir::tsql
