#include <algorithm>
#include <cmath>
#include <utility>

#include "tsql/binding/binder.hpp"

// The functions that need OVER.
namespace weir::tsql {
namespace {

using ast::Expression;

const Type bigint = Type::of(TypeId::BigInt);
const Type float_type = Type::of(TypeId::Float);

Typed percentile(Binder& binder, const Expression& call, ast::Window window, Scope& scope) {
  check_count(call, 1, 1);
  if (!call.within_group || call.within_group->order.size() != 1 || !window.order.empty())
    raise(10754,
          cat("The function '", call.text,
              "' must have a WITHIN GROUP clause with one ORDER BY expression, and none in OVER."));
  const Typed given = binder.converted(binder.value(call.arguments[0], scope), float_type);
  if (!given.constant || is_null(*given.constant) || as_double(*given.constant) < 0 ||
      as_double(*given.constant) > 1)
    raise(8727, "Input parameter of percentile function must be a constant in the range [0, 1].");
  const double share = as_double(*given.constant);

  window.order = call.within_group->order;
  window.frame = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";
  const std::string over = over_clause(binder, window, scope);
  const Typed value = binder.value(window.order[0].value, scope);

  if (call.text == "PERCENTILE_DISC") {
    return among(binder, value, value.type, over, [share](Arguments sorted) {
      const auto count = static_cast<double>(sorted.size());
      auto place = static_cast<std::size_t>(share * count);
      if (static_cast<double>(place) / count < share) ++place;
      return sorted[std::max<std::size_t>(place, 1) - 1];
    });
  }
  if (!value.type.is_number())
    raise(402, cat("The data type ", value.type.name(),
                   " is incompatible in the percentile_cont operator."));
  return among(binder, binder.converted(value, float_type), float_type, over,
               [share](Arguments sorted) {
                 const double place = share * static_cast<double>(sorted.size() - 1);
                 return std::lerp(as_double(sorted[static_cast<std::size_t>(place)]),
                                  as_double(sorted[static_cast<std::size_t>(std::ceil(place))]),
                                  place - std::floor(place));
               });
}

// With IGNORE NULLS, each is some value from one end of a frame's values that are not NULL.
Typed ignoring_nulls(Binder& binder, const Expression& call, ast::Window window,
                     const std::vector<Typed>& arguments, Scope& scope) {
  std::size_t count = 1;
  if (arguments.size() > 1) {
    const auto& offset = arguments[1].constant;
    if (!offset || is_null(*offset) || as_integer(*offset) < 1)
      refuse("IGNORE NULLS with other than a fixed, positive offset");
    count = static_cast<std::size_t>(as_integer(*offset));
  }
  if (call.text == "LAG") window.frame = "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING";
  if (call.text == "LEAD") window.frame = "ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING";

  const bool from_end = call.text == "LAG" || call.text == "LAST_VALUE";
  Typed found = among(binder, arguments[0], arguments[0].type, over_clause(binder, window, scope),
                      [count, from_end](Arguments values) {
                        return count > values.size()
                                   ? Datum()
                                   : values[from_end ? values.size() - count : count - 1];
                      });
  if (arguments.size() > 2) found.sql = cat("ifnull(", found.sql, ", ", arguments[2].sql, ")");
  return found;
}

}  // namespace

bool is_window_function(std::string_view name) {
  return is_one_of(name,
                   "ROW_NUMBER RANK DENSE_RANK PERCENT_RANK CUME_DIST NTILE LAG LEAD FIRST_VALUE "
                   "LAST_VALUE PERCENTILE_CONT PERCENTILE_DISC");
}

void check_count(const Expression& call, std::size_t least, std::size_t most) {
  if (call.arguments.size() < least || call.arguments.size() > most)
    raise(174, cat("The ", call.text, " function requires ", least, " argument(s)."));
}

Typed among(Binder& binder, const Typed& value, const Type& result, const std::string& over,
            Compute compute) {
  const std::int64_t kernel =
      binder.kernel(binder.new_alias(), {{value.type}, result, std::move(compute)});
  return {.sql = cat("weir_among(", kernel, ", ", value.sql, ")", over),
          .type = result,
          .collating = value.collating};
}

Typed bind_window_function(Binder& binder, const Expression& call, Scope& scope) {
  if (!is_window_function(call.text)) refuse("the window function " + call.text);
  ast::Window window = whole_window(*call.over, scope);
  if (call.text.starts_with("PERCENTILE_"))
    return percentile(binder, call, std::move(window), scope);
  if (window.order.empty())
    raise(4112, cat("The function '", call.text, "' must have an OVER clause with ORDER BY."));

  std::vector<Typed> arguments = binder.values(call.arguments, scope);
  Typed result{.type = is_one_of(call.text, "PERCENT_RANK CUME_DIST") ? float_type : bigint};
  if (call.text == "NTILE") {
    check_count(call, 1, 1);
    arguments[0] = binder.converted(arguments[0], bigint);
  } else if (is_one_of(call.text, "LAG LEAD FIRST_VALUE LAST_VALUE")) {
    check_count(call, 1, call.text.ends_with("VALUE") ? 1 : 3);
    result = {.type = arguments[0].type, .collating = arguments[0].collating};
    if (arguments.size() > 1) arguments[1] = binder.converted(arguments[1], bigint);
    if (arguments.size() > 2) arguments[2] = binder.converted(arguments[2], result.type);
    if (call.ignores_nulls)
      return ignoring_nulls(binder, call, std::move(window), arguments, scope);
  } else {
    check_count(call, 0, 0);
  }

  std::vector<std::string> list;
  for (const Typed& argument : arguments) list.push_back(argument.sql);
  result.sql = cat(call.text, "(", join(list, ", "), ")", over_clause(binder, window, scope));
  if (!scope.presorted.empty() && result.sql == cat("ROW_NUMBER() OVER (", scope.presorted, " )"))
    result.sql = streamed_row_number;
  return result;
}

}  // namespace weir::tsql
