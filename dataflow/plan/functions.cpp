#include "dataflow/plan/functions.hpp"

#include <algorithm>
#include <array>

#include "core/override.hpp"

namespace weir::dataflow {
namespace {

const NameMap<const Function*>& functions() {
  static const auto table = [] {
    NameMap<const Function*> found;
    for (const auto group : {scalar_functions(), text_functions(), hash_functions(),
                             collection_functions(), row_functions(), group_functions()}) {
      for (const Function& function : group) {
        for (const std::string& name : split(function.names, " ")) found.emplace(name, &function);
      }
    }
    return found;
  }();
  return table;
}

const NameMap<const Function*>::value_type& find_function(const Surroundings& flow,
                                                          const std::string& name) {
  if (const auto found = functions().find(name); found != functions().end()) return *found;
  if (iequals(name, "fuzzyCompare")) refuse("fuzzy joins");

  std::vector<std::string> known = function_names();
  known.append_range(keys_of(flow.user_functions));
  invalid(cat("There is no function '", name, "'."), did_you_mean(name, known));
}

void check_count(const std::string& name, std::size_t count, std::size_t least, std::size_t most,
                 bool repeats) {
  if (count > 2000 && name != "array") {
    invalid(cat(name, " takes at most 2,000 arguments, not ",
                with_commas(static_cast<std::int64_t>(count)), "."));
  }
  if (count >= least && (count <= most || repeats)) return;

  std::string range = least == most ? cat(least) : cat(least, " to ", most);
  if (repeats) range = cat(least, " or more");
  invalid(cat(name, " takes ", range, " argument(s), not ", count, "."));
}

Type type_for(char letter) {
  static const std::array types = {
      string_type,  integer_type, long_type,      double_type,
      boolean_type, date_type,    timestamp_type, Type::array_of(string_type)};
  return types.at(std::string_view("silfbdtS").find(letter));
}

NameMap<Expr> as_arguments(const std::vector<Expr>& values) {
  NameMap<Expr> named;
  for (const Expr& value : values) named.emplace(cat("i", named.size() + 1), value);
  return named;
}

Expr call_user_function(Binder& binder, const UserFunction& function, const Syntax& syntax) {
  const std::size_t count = function.parameters.size();
  check_count(function.name, syntax.items.size(), count, count, false);
  std::vector<Expr> arguments;
  for (const Syntax& item : syntax.items)
    arguments.push_back(binder.converted(binder.bind(item), function.parameters[arguments.size()]));
  try {
    return binder.converted(bind_body(binder, function.body, as_arguments(arguments)),
                            function.result);
  } catch (Error& error) {
    if (binder.call_depth == 0)
      error.message = cat("In the function '", function.name, "': ", error.message);
    throw;
  }
}

// Each value that columns() or the like stands for becomes an argument of its own.
std::vector<Syntax> with_columns_spread(Binder& binder, const std::vector<Syntax>& items) {
  std::vector<Syntax> arguments;
  for (const Syntax& item : items) {
    const auto values = spread(binder, item);
    if (!values) arguments.push_back(item);
    for (const Expr& value : values.value_or(std::vector<Expr>())) {
      const std::string name = cat("#column", binder.variables.size());
      binder.variables[name] = value;
      arguments.push_back({Syntax::Kind::Variable, item.offset, name});
    }
    // With no data at hand there may be no columns yet.
    if (values && values->empty()) arguments.push_back({Syntax::Kind::Literal, item.offset});
  }
  return arguments;
}

}  // namespace

Expr bind_body(Binder& binder, const Syntax& body, const NameMap<Expr>& variables) {
  constexpr int deepest = 32;
  constexpr int most = 20'000;
  if (binder.call_depth >= deepest || ++binder.surroundings.expansions > most)
    invalid("Functions call themselves, or each other too many times over.");

  const Override depth(binder.call_depth, binder.call_depth + 1);
  const Override counts(binder.counts_losses, binder.counts_losses && binder.lambda_depth == 0);
  const Override lambdas(binder.lambda_depth, 0);
  const Override given(binder.variables, variables);
  try {
    return binder.bind(body);
  } catch (const Error&) {
    binder.surroundings.fault_offset.reset();  // It is no place in the script.
    throw;
  }
}

std::vector<Expr> Call::values(std::size_t first) const {
  std::vector<Expr> all;
  for (std::size_t i = first; i < items.size(); ++i) all.push_back(value(i));
  return all;
}

Expr Call::as(char letter, std::size_t index) const {
  if (letter == 'b') return binder.condition(items[index]);
  Expr given = value(index);
  const Type type = given.type;
  if (letter == '_' || (letter == 'n' && type.is_number()) ||
      (letter == 'a' && type.is(TypeId::Array)) || (letter == 'm' && type.is(TypeId::Map)))
    return given;
  if (letter == 'a' && type.is(TypeId::Null)) return literal(Type::array_of(string_type));
  if (letter == 'a' || letter == 'm' || type.is_nested())
    invalid(cat("Argument ", index + 1, " of ", name, " cannot be of type ",
                abbreviate(type.text()), "."));
  return binder.converted(given, type_for(letter == 'n' ? 'f' : letter));
}

std::string Call::text(std::size_t index) const {
  return has(index) ? binder.constant(as('s', index)).string() : "";
}

std::int64_t Call::integer(std::size_t index, std::int64_t fallback) const {
  return has(index) ? binder.constant(as('i', index)).integer() : fallback;
}

Expr bind_call(Binder& binder, const Syntax& syntax) {
  const auto& own = binder.surroundings.user_functions;
  if (const auto found = own.find(syntax.text);
      found != own.end() && !functions().contains(syntax.text))
    return call_user_function(binder, found->second, syntax);
  const auto& [name, function] = find_function(binder.surroundings, syntax.text);

  std::string letters(function->takes);
  const std::size_t least = std::min(letters.find_first_of("?+"), letters.size());
  std::erase_if(letters, [](char c) { return c == '?' || c == '+'; });
  const bool repeats = function->takes.ends_with('+');
  check_count(name, syntax.items.size(), least, letters.size(), repeats);

  std::optional<Override<NameMap<Expr>>> with_columns;
  std::vector<Syntax> spread_items;
  if (repeats && std::ranges::any_of(syntax.items, is_spread)) {
    with_columns.emplace(binder.variables, binder.variables);
    spread_items = with_columns_spread(binder, syntax.items);
  }
  const Call call{binder, name, with_columns ? spread_items : syntax.items};
  if (function->bind) return function->bind(call);

  std::vector<Expr> arguments;
  for (std::size_t i = 0; call.has(i); ++i)
    arguments.push_back(call.as(letters[std::min(i, letters.size() - 1)], i));
  if (!function->body.empty())
    return bind_body(binder, parse_expression(function->body), as_arguments(arguments));
  const Type type = function->gives == '=' ? arguments[0].type : type_for(function->gives);
  return operation(name, type, std::move(arguments));
}

std::vector<std::string> function_names() {
  std::vector<std::string> names = keys_of(functions());
  std::erase_if(names, [](const std::string& name) { return !is_letter(name[0]); });
  return names;
}

}  // namespace weir::dataflow
