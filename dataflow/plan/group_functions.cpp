#include <algorithm>

#include "core/override.hpp"
#include "dataflow/plan/functions.hpp"

// Aggregate and window functions.
namespace weir::dataflow {
namespace {

using Grouping = Binder::Grouping;

// Binds the arguments of one such call, and takes its parts out of the expression.
class Group {
public:
  explicit Group(const Call& call)
      : call_(call),
        binder_(call.binder),
        inside_(binder_.in_aggregate, check(call)),
        filter_(binder_.aggregate_filter) {
    if (!call.name.ends_with("If")) return;
    first_ = 1;
    also(call.as('b', 0));
  }

  [[nodiscard]] bool has(std::size_t index) const { return call_.has(first_ + index); }
  [[nodiscard]] Expr as(char letter, std::size_t index = 0) const {
    return call_.as(letter, first_ + index);
  }
  void also(const Expr& condition) {
    filter_ = filter_ ? test("&&", {*filter_, condition}) : condition;
  }

  Expr take(std::string name, const Type& type, std::vector<Expr> arguments, bool ordered = false) {
    if (ordered && binder_.grouping == Grouping::Aggregate)
      arguments.append_range(binder_.stream.order);
    Expr call = operation(std::move(name), {}, std::move(arguments));
    if (filter_) call = operation("only where", {}, {std::move(call), *filter_});
    call.type = type;
    return binder_.extracted.emplace_back(new_column(type), std::move(call)).column;
  }

private:
  static bool check(const Call& call) {
    if (call.binder.grouping == Grouping::None || call.binder.in_aggregate ||
        call.binder.lambda_depth > 0)
      invalid(cat(
          call.name,
          " belongs in an aggregate, a pivot or a window, and not inside another such function."));
    return true;
  }

  const Call& call_;
  Binder& binder_;
  Override<bool> inside_;
  std::optional<Expr> filter_;
  std::size_t first_ = 0;
};

Expr count(const Call& call) {
  Group group(call);
  std::vector<Expr> values = call.values(call.is("countIf") ? 1 : 0);
  // A structure is never NULL, whatever it holds.
  if (call.is("countAllDistinct")) {
    std::vector<std::string> names;
    while (names.size() < values.size()) names.push_back(cat("v", names.size()));
    return group.take("count distinct", long_type, {make_struct(names, values)});
  }
  if (call.is("approxDistinctCount")) values.resize(1);  // It is counted exactly.
  if (values.empty() || call.is("countAll")) return group.take("count", long_type, {number(1)});
  if (values.size() == 1 && call.is("count countIf")) return group.take("count", long_type, values);

  for (const Expr& value : values) group.also(test("is not null", {value}));
  if (call.is("count")) return group.take("count", long_type, {number(1)});
  Expr different = group.take("count distinct", long_type, values);
  if (!call.is("isDistinct")) return different;
  return test("==", {different, group.take("count", long_type, {number(1)})});
}

Expr total(const Call& call) {
  Group group(call);
  const Expr value = group.as('n');
  const Type& type = value.type;
  const bool exact = type.is(TypeId::Decimal);
  const Type sum = exact             ? Type::decimal(std::min(38, type.precision + 10), type.scale)
                   : type.is_whole() ? long_type
                                     : double_type;
  if (call.name.starts_with("sum")) {
    const Expr total =
        group.take(call.name.contains("Distinct") ? "sum distinct" : "sum", sum, {value});
    // The engine lets a total grow to a 39th digit, which reading it back as text finds.
    return exact && sum.precision == 38 ? operation("cast", sum, {convert(total, string_type)})
                                        : total;
  }
  if (!exact) return group.take("avg", double_type, {value});
  const Expr rows =
      operation("cast", long_type.as_decimal(), {group.take("count", long_type, {value})});
  return operation("divide exactly", Type::decimal(type.precision + 4, type.scale + 4),
                   {group.take("sum", sum, {value}), rows});
}

Expr extreme(const Call& call) {
  Group group(call);
  const Expr value = group.as('_');
  return group.take(std::string(call.name.substr(0, 3)), value.type, {value});
}

Expr at_end(const Call& call) {
  Group group(call);
  const Expr value = group.as('_');
  if (call.has(1) && call.binder.constant(call.items[1]).boolean()) {
    if (call.binder.grouping == Grouping::Window)
      return group.take(cat(call.name, " not null"), value.type, {value});
    group.also(test("is not null", {value}));
  }
  return group.take(std::string(call.name), value.type, {value}, true);
}

Expr collect(const Call& call) {
  Group group(call);
  const Expr value = group.as('_');
  const Type type = Type::array_of(value.type);
  const Expr all = operation(
      "coalesce", type, {group.take("collect", type, {value}, true), operation("array", type)});
  return call.is("collect") ? all : operation("distinct", type, {all});
}

Expr spread_of(const Call& call) {
  Group group(call);
  return group.take(cat(call.name.starts_with("std") ? "deviation" : "variance",
                        call.name.contains("Population") ? " of all" : ""),
                    double_type, {group.as('f')});
}

Expr top_values(const Call& call) {
  Group group(call);
  const Expr value = group.as('_');
  const Type type = Type::array_of(value.type);
  const Expr ranked =
      group.take("collect", type, {value, sort_key(group.as('n', 1), true, false)}, true);
  return operation("slice", type,
                   {operation("distinct", type, {ranked}), number(1), number(call.integer(2, 0))});
}

Expr covariance(const Call& call) {
  Group group(call);
  return group.take(call.name.contains("Population") ? "covariance of all" : "covariance",
                    double_type, {group.as('f'), group.as('f', 1)});
}

// As Spark has them: of the whole population, and NULL where all the values are the same.
Expr shape(const Call& call) {
  Group group(call);
  const Expr value = group.as('f');
  const Expr varies = test(
      "!=", {group.take("min", double_type, {value}), group.take("max", double_type, {value})});
  if (call.name.starts_with("kurtosis"))
    return when(varies, group.take("kurtosis", double_type, {value}));
  return when(varies, operation("skewness of all", double_type,
                                {group.take("skewness", double_type, {value}),
                                 group.take("count", long_type, {value})}));
}

Expr ranking(const Call& call) {
  if (call.binder.grouping != Grouping::Window) invalid(cat(call.name, " belongs in a window."));
  Group group(call);
  if (!call.is("lag lead")) {
    const std::vector<Expr> tiles = call.is("nTile")
                                        ? std::vector{call.has(0) ? group.as('i') : number(1)}
                                        : std::vector<Expr>();
    return group.take(std::string(call.name), call.is("cumeDist") ? double_type : integer_type,
                      tiles);
  }
  std::vector<Expr> values = {group.as('_'), call.has(2) ? group.as('_', 2) : Expr()};
  const Type type = unify(values);
  return group.take(std::string(call.name), type,
                    {values[0], call.has(1) ? group.as('i', 1) : number(1), values[1]});
}

constexpr Function table[] = {
    {"count countAll", "?_+", 0, count},
    {"approxDistinctCount", "_?f", 0, count},
    {"countIf", "b?_", 0, count},
    {"countDistinct countAllDistinct isDistinct", "_+", 0, count},
    {"sum sumDistinct avg mean", "n", 0, total},
    {"sumIf sumDistinctIf avgIf meanIf", "bn", 0, total},
    {"min max", "_", 0, extreme},
    {"minIf maxIf", "b_", 0, extreme},
    {"first last", "_?b", 0, at_end},
    {"collect collectUnique", "_", 0, collect},
    {"stddev stddevSample stddevPopulation variance varianceSample variancePopulation", "f", 0,
     spread_of},
    {"stddevIf stddevSampleIf stddevPopulationIf varianceIf varianceSampleIf variancePopulationIf",
     "bf", 0, spread_of},
    {"covarianceSample covariancePopulation", "ff", 0, covariance},
    {"covarianceSampleIf covariancePopulationIf", "bff", 0, covariance},
    {"skewness kurtosis", "f", 0, shape},
    {"skewnessIf kurtosisIf", "bf", 0, shape},
    {"topN", "_ni", 0, top_values},
    {"rowNumber rank denseRank cumeDist", "", 0, ranking},
    {"nTile", "?i", 0, ranking},
    {"lag lead", "_?i_", 0, ranking},
};

}  // namespace

std::span<const Function> group_functions() { return table; }

}  // namespace weir::dataflow
