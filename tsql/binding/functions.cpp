#include "tsql/binding/functions.hpp"

namespace weir::tsql {
namespace {

const NameMap<const Builtin*>& builtins() {
  static const auto table = [] {
    NameMap<const Builtin*> found;
    for (const auto group : {text_builtins(), date_builtins(), number_builtins(), system_builtins(),
                             catalog_builtins(), format_builtins(), json_builtins(),
                             byte_builtins(), bit_builtins(), checksum_builtins()}) {
      for (const Builtin& builtin : group) {
        for (const std::string& name : split(builtin.names, " ")) found.emplace(name, &builtin);
      }
    }
    return found;
  }();
  return table;
}

// CHECKSUM(*) is of every column.
std::vector<Typed> bind_arguments(Binder& binder, const ast::Expression& call, Scope& scope) {
  if (call.arguments.empty() || call.arguments[0].kind != ast::Expression::Kind::Star)
    return binder.values(call.arguments, scope);
  std::vector<Typed> values;
  for (const NamedValue& column : bind_select_items(binder, {{call.arguments[0]}}, scope))
    values.push_back(column.value);
  return values;
}

}  // namespace

bool is_builtin(std::string_view name) {
  return builtins().contains(name) || is_window_function(name) || iequals(name, "IDENTITY") ||
         find_system_function(name) ||
         is_aggregate({.kind = ast::Expression::Kind::Call, .text = std::string(name)});
}

FunctionCall& FunctionCall::takes(std::string_view kinds) {
  for (std::size_t i = 0; i < arguments.size() && i < kinds.size(); ++i) {
    if (kinds[i] == 'i') arguments[i] = binder.converted(arguments[i], Type::of(TypeId::BigInt));
    if (kinds[i] == 'f') arguments[i] = binder.converted(arguments[i], Type::of(TypeId::Float));
    if (kinds[i] != 't' || type(i).is_text()) continue;
    if (type(i).id == TypeId::Json) arguments[i] = binder.cast(arguments[i], text_type(true));
    if (type(i).is_text()) continue;
    // No number, time or GUID is longer as text.
    arguments[i] =
        binder.converted(arguments[i], text_type(false, type(i).is_binary() ? type(i).size : 50));
  }
  return *this;
}

Typed FunctionCall::gives(const Type& result, Compute compute, std::string_view variant) const {
  return binder.apply(cat(name, variant), result, arguments, std::move(compute));
}

void FunctionCall::reject(std::size_t index) const {
  raise(8116, cat("Argument data type ", type(index).name(), " is invalid for argument ", index + 1,
                  " of ", lower(name), " function."));
}

Typed bind_function(Binder& binder, const ast::Expression& call, Scope& scope) {
  const auto found = builtins().find(replace_all(call.text, " ", "_"));
  if (found == builtins().end()) {
    if (is_window_function(call.text)) {
      raise(10753, cat("The function '", call.text, "' must have an OVER clause."));
    }
    if (const ObjectPointer query = find_system_function(call.text);
        query && !is_system_table_function(call.text)) {
      const Relation row = bind_inline_call(binder, *query, call.arguments, scope);
      return {cat("(", row.sql(), ")"), row.columns[0].value.type};
    }
    if (call.text == "IDENTITY")
      raise(177,
            "The IDENTITY function can only be used when the SELECT statement has an INTO clause.");
    refuse("the function " + call.text, did_you_mean(call.text, keys_of(builtins())));
  }
  const Builtin& builtin = *found->second;
  if (call.arguments.size() < builtin.least || call.arguments.size() > builtin.most) {
    const bool fixed = builtin.least == builtin.most;
    raise(fixed ? 174 : 189,
          cat("The ", lower(call.text), " function requires ", builtin.least,
              fixed ? " argument(s)." : cat(" to ", builtin.most, " arguments.")));
  }
  FunctionCall bound{binder, call.text, bind_arguments(binder, call, scope)};
  return builtin.bind(bound);
}

}  // namespace weir::tsql
