#include <algorithm>
#include <cmath>

#include <ranges>
#include "core/unicode.hpp"
#include "tsql/binding/binder.hpp"
#include "tsql/values/convert.hpp"
#include "tsql/values/packed_rows.hpp"

namespace weir::tsql {
namespace {

using ast::Expression;

void check_operand(const Expression& call, const Type& type, bool valid) {
  if (!valid || type.id == TypeId::Bit) {
    raise(8117, cat("Operand data type ", type.is_null() ? "NULL" : type.name(), " is invalid for ",
                    lower(call.text), " operator."));
  }
}

// An aggregate of all the group's values at once, less the NULLs.
Typed of_packed(Binder& binder, const Expression& call, const Typed& value, const Type& result,
                std::function<Datum(const std::vector<Row>&)> compute) {
  const Typed packed{cat("weir_pack(", call.flag ? "DISTINCT " : "", value.sql, ") FILTER (WHERE ",
                         value.sql, " NOTNULL)"),
                     Type::of(TypeId::VarBinary)};
  return binder.apply(cat(call.text, " of ", value.type.text()), result, {packed},
                      [type = value.type, compute = std::move(compute)](Arguments a) {
                        return compute(unpack_rows(as_string(a[0]), {{"", type}}));
                      });
}

Typed spread(Binder& binder, const Expression& call, const Typed& value, const std::string& over) {
  check_operand(call, value.type, value.type.is_number());
  const Type type = Type::of(TypeId::Float);
  const Compute finish = [name = call.text](Arguments squares_and_count) -> Datum {
    const auto degrees =
        static_cast<double>(as_integer(squares_and_count[1]) - (name.ends_with('P') ? 0 : 1));
    if (degrees == 0) return {};
    const double variance = as_double(squares_and_count[0]) / degrees;
    return name.starts_with("VAR") ? variance : std::sqrt(variance);
  };

  const Typed number = binder.converted(value, type);
  if (!call.flag)
    return {cat("weir_spread(", binder.kernel(call.text, {{type}, type, finish}), ", ", number.sql,
                ")", over),
            type};
  return of_packed(binder, call, number, type, [finish](const std::vector<Row>& rows) {
    double mean = 0;
    double squares = 0;
    for (const Row& row : rows) mean += as_double(row[0]) / static_cast<double>(rows.size());
    for (const Row& row : rows) squares += std::pow(as_double(row[0]) - mean, 2);
    return finish(Row{squares, std::ssize(rows)});
  });
}

// CHECKSUM_AGG, and its like for the masks of change data capture.
Typed of_bits(Binder& binder, const Expression& call, const Typed& value, const std::string& over) {
  if (call.flag) refuse(call.text + " with DISTINCT");
  if (call.text == "CHECKSUM_AGG") {
    check_operand(call, value.type, value.type.id == TypeId::Int);
    return among(binder, value, value.type, over, [](Arguments numbers) {
      std::int64_t sum = 0;
      for (const Datum& number : numbers) sum ^= as_integer(number);
      return sum;
    });
  }
  check_operand(call, value.type, value.type.is_binary());
  return among(binder, value, value.type, over, [](Arguments masks) {
    std::string merged = as_string(masks[0]);
    for (const Datum& mask : masks) {
      for (auto&& [into, from] : std::views::zip(merged, as_string(mask)))
        into = static_cast<char>(into | from);
    }
    return merged;
  });
}

// The first argument says what becomes of NULLs.
Typed json_aggregate(Binder& binder, const Expression& call, Scope& scope,
                     const std::string& over) {
  const bool is_object = call.text == "JSON_OBJECTAGG";
  check_count(call, is_object ? 3 : 2, is_object ? 3 : 2);
  const Expression one{Expression::Kind::Call, call.offset,
                       is_object ? "JSON_OBJECT" : "JSON_ARRAY", call.arguments};
  const Type text = text_type(true);
  const Typed item = binder.apply("JSON item", text, {binder.value(one, scope)}, [](Arguments a) {
    const std::string& whole = as_string(a[0]);
    return whole.size() == 2 ? Datum() : Datum(whole.substr(1, whole.size() - 2));
  });

  const std::string order =
      call.within_group ? bind_orderings(binder, call.within_group->order, scope) : "";
  if (!order.empty() && !over.empty()) refuse("JSON_ARRAYAGG with both ORDER BY and OVER");
  const std::string items =
      cat("ifnull(group_concat(", item.sql, ", ','", order, ")", over, ", '')");
  return {
      .sql = is_object ? cat("('{' || ", items, " || '}')") : cat("('[' || ", items, " || ']')"),
      .type = text,
      .is_json = true};
}

Typed total(Binder& binder, const Expression& call, const Typed& value, const std::string& over) {
  const Type& input = value.type;
  check_operand(call, input, input.is_number());
  const bool average = call.text == "AVG";
  Type result = Type::of(input.is_float()   ? TypeId::Float
                         : input.is_money() ? TypeId::Money
                                            : std::max(input.id, TypeId::Int));
  if (input.id == TypeId::Decimal) {
    result = decimal_type(max_decimal_digits, std::max(input.scale, average ? 6 : 0));
  }
  const Compute finish = [input, result, average](Arguments sum_and_count) {
    const std::int64_t count = average ? as_integer(sum_and_count[1]) : 1;
    if (result.is_float())
      return fit_float(as_double(sum_and_count[0]) / static_cast<double>(count), result);
    const Int128 sum = std::get<Int128>(sum_and_count[0]);
    if (result.is_decimal())
      return fit_decimal(divide({sum, input.scale}, {count}, result.scale), result);
    return Datum(as_integer(fit_integer(sum, result)) / count);
  };
  if (call.flag) {
    return of_packed(binder, call, value, result, [input, finish](const std::vector<Row>& rows) {
      Datum sum = input.is_float() ? Datum(0.0) : Datum(Int128{0});
      for (const Row& row : rows) {
        if (input.is_float()) {
          sum = as_double(sum) + as_double(row[0]);
        } else {
          sum = std::get<Int128>(
              fit_decimal(add({std::get<Int128>(sum)}, {as_decimal(row[0], input).units}, 0),
                          decimal_type(max_decimal_digits, 0)));
        }
      }
      return finish(Row{sum, std::ssize(rows)});
    });
  }
  return {cat("weir_total(", binder.kernel(call.text, {{input}, result, finish}), ", ", value.sql,
              ")", over),
          result};
}

Typed aggregate(Binder& binder, const Expression& call, Scope& scope, const std::string& over) {
  if (call.text.starts_with("GROUPING")) return bind_grouping(binder, call, scope);
  if (call.text.starts_with("JSON_")) return json_aggregate(binder, call, scope, over);

  const std::size_t count = call.text == "STRING_AGG" ? 2 : 1;
  check_count(call, count, count);
  const std::vector<Typed> arguments = binder.values(call.arguments, scope);
  const Typed& value = arguments[0];
  if (call.text == "APPROX_COUNT_DISTINCT")
    return {cat("count(DISTINCT ", value.collated(), ")", over), Type::of(TypeId::BigInt)};
  if (is_one_of(call.text, "CHECKSUM_AGG FN_CDC_MERGE_MASKS"))
    return of_bits(binder, call, value, over);
  if (call.text.starts_with("COUNT")) {
    const bool every_row = value.literal && !value.type.is_null() && !call.flag;
    return {cat("count(", every_row ? "*" : cat(call.flag ? "DISTINCT " : "", value.collated()),
                ")", over),
            Type::of(call.text == "COUNT" ? TypeId::Int : TypeId::BigInt)};
  }
  if (call.text == "MIN" || call.text == "MAX") {
    check_operand(call, value.type, !value.type.is_null() && value.type.is_comparable());
    return {.sql = cat(call.text, "(", value.collated(), ")", over),
            .type = value.type,
            .collating = value.collating};
  }
  if (is_one_of(call.text, "STDEV STDEVP VAR VARP")) return spread(binder, call, value, over);
  if (call.text != "STRING_AGG") return total(binder, call, value, over);
  const Type text = text_type(value.type.id != TypeId::VarChar && value.type.id != TypeId::Char);
  const std::string order =
      call.within_group ? bind_orderings(binder, call.within_group->order, scope) : "";
  Typed joined{cat("group_concat(", binder.converted(value, text).sql, ", ",
                   binder.converted(arguments[1], text).sql, order, ")", over),
               text};
  joined.collating = value.collating;
  if (value.type.size == max_length) return joined;
  const Type bounded = text_type(text.is_unicode(), text.is_unicode() ? 4000 : 8000);
  return binder.apply("bounded", bounded, {joined}, [bounded](Arguments a) {
    if (std::cmp_greater(utf16_length(as_string(a[0])), bounded.size))
      raise(9829,
            "STRING_AGG aggregation result exceeded the limit of 8000 bytes. Use LOB types to "
            "avoid result truncation.",
            "CAST its argument AS nvarchar(max)");
    return a[0];
  });
}

}  // namespace

ast::Window whole_window(const ast::Window& window, const Scope& scope) {
  ast::Window whole = window;
  for (std::size_t steps = 0; !whole.base.empty(); ++steps) {
    if (!scope.windows || !scope.windows->contains(whole.base) || steps > scope.windows->size())
      raise(5362, cat("Window '", whole.base, "' is undefined, or is defined in a circle."));
    const ast::Window& base = scope.windows->at(whole.base);
    const auto inherit = [&](auto ast::Window::* part) {
      if (!(whole.*part).empty() && !(base.*part).empty())
        raise(4123, "Window element in OVER clause can not also be specified in WINDOW clause.");
      if ((whole.*part).empty()) whole.*part = base.*part;
    };
    inherit(&ast::Window::partition);
    inherit(&ast::Window::order);
    inherit(&ast::Window::frame);
    whole.base = base.base;
  }
  return whole;
}

std::string over_clause(Binder& binder, const ast::Window& window, Scope& scope) {
  const Override not_nested(scope.may_window, false);
  std::vector<std::string> keys;
  for (const Typed& key : binder.values(window.partition, scope)) {
    if (!key.constant) keys.push_back(key.collated());
  }
  return cat(" OVER (", keys.empty() ? "" : "PARTITION BY ", join(keys, ", "),
             bind_orderings(binder, window.order, scope), " ", window.frame, ")");
}

bool is_aggregate(const Expression& call) {
  return call.kind == Expression::Kind::Call &&
         is_one_of(call.text,
                   "COUNT COUNT_BIG MIN MAX SUM AVG STRING_AGG STDEV STDEVP VAR VARP GROUPING "
                   "GROUPING_ID APPROX_COUNT_DISTINCT CHECKSUM_AGG JSON_ARRAYAGG JSON_OBJECTAGG "
                   "FN_CDC_MERGE_MASKS");
}

bool is_unordered(const Expression& key) {
  return key.kind == Expression::Kind::Subquery && key.query->items.size() == 1 &&
         !key.query->from && key.query->items[0].value.kind == Expression::Kind::Literal;
}

Typed bind_aggregate(Binder& binder, const Expression& call, Scope& scope) {
  if (scope.in_aggregate) {
    raise(130,
          "Cannot perform an aggregate function on an expression containing an aggregate or a "
          "subquery.");
  }
  if (call.over) {
    if (!scope.may_window)
      raise(4108, "Windowed functions can only appear in the SELECT or ORDER BY clauses.");
    if (call.flag) raise(10759, "Use of DISTINCT is not allowed with the OVER clause.");
    if (!is_aggregate(call)) return bind_window_function(binder, call, scope);
    return aggregate(binder, call, scope,
                     over_clause(binder, whole_window(*call.over, scope), scope));
  }
  if (!scope.may_aggregate) {
    raise(
        147,
        "An aggregate may not appear in the WHERE clause unless it is in a subquery contained in a "
        "HAVING clause or a select list, and the column being aggregated is an outer reference.");
  }
  scope.has_aggregate = scope.in_aggregate = true;
  Typed result = aggregate(binder, call, scope, "");
  scope.in_aggregate = false;
  return result;
}

std::string bind_orderings(Binder& binder, const std::vector<ast::Ordering>& orderings,
                           Scope& scope) {
  std::vector<std::string> terms;
  for (const ast::Ordering& ordering : orderings) {
    const Typed key = binder.value(ordering.value, scope);
    if (!key.constant && !is_unordered(ordering.value))
      terms.push_back(cat(key.collated(), ordering.descending ? " DESC" : ""));
  }
  return terms.empty() ? "" : " ORDER BY " + join(terms, ", ");
}

}  // namespace weir::tsql
