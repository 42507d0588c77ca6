#include "dataflow/plan/functions.hpp"

#include <array>

namespace weir::dataflow {
namespace {

const NameMap<const Function*>& functions() {
  static const auto table = [] {
    NameMap<const Function*> found;
    for (const auto group :
         {scalar_functions(), collection_functions(), row_functions(), group_functions()}) {
      for (const Function& function : group) {
        for (const std::string& name : split(function.names, " ")) found.emplace(name, &function);
      }
    }
    return found;
  }();
  return table;
}

Type type_for(char letter) {
  static const std::array types = {
      string_type,  integer_type, long_type,      double_type,
      boolean_type, date_type,    timestamp_type, Type::array_of(string_type)};
  return types.at(std::string_view("silfbdtS").find(letter));
}

}  // namespace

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
  const auto found = functions().find(syntax.text);
  if (found == functions().end())
    refuse("the data flow function " + syntax.text, did_you_mean(syntax.text, function_names()));
  const Function& function = *found->second;
  std::string letters(function.takes);
  const std::size_t least = std::min(letters.find_first_of("?+"), letters.size());
  std::erase_if(letters, [](char c) { return c == '?' || c == '+'; });
  const bool repeats = function.takes.ends_with('+');
  const std::size_t count = syntax.items.size();
  if (count < least || (count > letters.size() && !repeats)) {
    invalid(cat(found->first, " takes ",
                repeats                   ? cat(least, " or more")
                : least == letters.size() ? cat(least)
                                          : cat(least, " to ", letters.size()),
                " argument(s), not ", count, "."));
  }
  if (count > 2000 && !iequals(syntax.text, "array"))
    invalid(cat(found->first, " takes at most 2,000 arguments, not ",
                with_commas(std::ssize(syntax.items)), "."));
  const Call call{binder, found->first, syntax.items};
  if (function.bind) return function.bind(call);
  std::vector<Expr> arguments;
  for (std::size_t i = 0; i < count; ++i)
    arguments.push_back(call.as(letters[std::min(i, letters.size() - 1)], i));
  const Type type = function.gives == '=' ? arguments[0].type : type_for(function.gives);
  return operation(found->first, type, std::move(arguments));
}

std::vector<std::string> function_names() {
  std::vector<std::string> names = keys_of(functions());
  std::erase_if(names, [](const std::string& name) { return !is_letter(name[0]); });
  return names;
}

}  // namespace weir::dataflow
