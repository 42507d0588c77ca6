#include <algorithm>
#include <ranges>

#include "core/text.hpp"
#include "dataflow/spark/spark.hpp"
#include "dataflow/spark/spark_parts.hpp"

namespace weir::dataflow {
namespace {

// Spark has no FILTER in a window and no ORDER BY in an aggregate, and its lists drop NULLs. So a
// value is put in a struct with its sort keys, and that is NULL for a row that is left out.
class Aggregate {
public:
  Aggregate(const Expr& call, std::vector<std::string> values, std::string filter,
            std::string window)
      : call_(call),
        values_(std::move(values)),
        filter_(std::move(filter)),
        window_(std::move(window)) {}

  [[nodiscard]] std::string sql() const {
    static const Patterns plain = {{"count", "count"},
                                   {"sum", "sum"},
                                   {"avg", "avg"},
                                   {"min", "min"},
                                   {"max", "max"},
                                   {"deviation", "stddev_samp"},
                                   {"deviation of all", "stddev_pop"},
                                   {"variance", "var_samp"},
                                   {"variance of all", "var_pop"},
                                   {"skewness", "skewness"},
                                   {"kurtosis", "kurtosis"}};
    if (call_.text->starts_with("covariance")) {
      return cat(call_.is("covariance") ? "covar_samp(" : "covar_pop(", kept(values_[0]), ", ",
                 values_[1], ")", window_);
    }
    // Spark would add them up as doubles.
    if (call_.is("avg") && call_.arguments[0].type.is_whole())
      return cat("(CAST(", over("sum", cat("CAST(", values_[0], " AS DECIMAL(28, 0))")),
                 " AS DOUBLE) / ", over("count", values_[0]), ")");
    if (const std::string_view name = pattern_for(plain, call_); !name.empty())
      return over(name, values_[0]);
    if (call_.is("count distinct"))
      return window_.empty() ? cat("count(DISTINCT ", kept(record()), ")")
                             : cat("size(", over("collect_set", record()), ")");
    if (call_.is("sum distinct")) {
      if (!window_.empty()) return sum_of_set();
      return cat("sum(DISTINCT ", kept(values_[0]), ")");
    }
    if (call_.is("collect"))
      return cat("transform(array(", in_order(), "), x -> CASE WHEN size(x) > 0 THEN x.v0 END)[0]");
    if (call_.text->ends_with(" not null"))
      return cat(split(*call_.text, " ")[0], "(", values_[0], ", true)", window_);
    if (values_.size() == 1)
      return cat("(", *call_.text, "(", kept(record()), ", true)", window_, ").v0");
    if (std::ranges::all_of(call_.arguments | std::views::drop(1),
                            [](const Expr& key) { return key.is("ascending"); }))
      return cat(call_.is("first") ? "min_by(" : "max_by(", values_[0], ", ", kept(record(1)), ")");
    return cat("try_element_at(", in_order(), call_.is("first") ? ", 1).v0" : ", -1).v0");
  }

private:
  [[nodiscard]] std::string sum_of_set() const {
    const Type& given = call_.arguments[0].type;
    Type total = given.is_whole() ? long_type : double_type;
    if (given.is(TypeId::Decimal)) total = Type::decimal(38, given.scale);
    return fill("aggregate({0}, CAST(NULL AS {T}), (a, x) -> CAST(coalesce(a + x, x) AS {T}))",
                {over("collect_set", values_[0])}, spark_dialect().type(total));
  }

  [[nodiscard]] std::string kept(const std::string& value) const {
    return filter_.empty() ? value : cat("CASE WHEN ", filter_, " THEN ", value, " END");
  }

  [[nodiscard]] std::string over(std::string_view function, const std::string& value) const {
    return cat(function, "(", kept(value), ")", window_);
  }

  [[nodiscard]] std::string record(std::size_t first = 0) const {
    std::vector<std::string> fields;
    for (std::size_t i = first; i < values_.size(); ++i)
      fields.push_back(cat("'v", i, "', ", values_[i]));
    return cat("named_struct(", join(fields, ", "), ")");
  }

  [[nodiscard]] std::string in_order() const {
    std::string cases;
    for (std::size_t i = 1; i < values_.size(); ++i) {
      const std::string& direction = *call_.arguments[i].text;
      cases += fill(
          " WHEN NOT a.v{0} <=> b.v{0} THEN CASE WHEN a.v{0} IS NULL THEN {1} WHEN b.v{0} IS NULL "
          "THEN - {1}"
          " WHEN a.v{0} {2} b.v{0} THEN -1 ELSE 1 END",
          {cat(i), direction.ends_with("last") ? "1" : "(-1)",
           direction.starts_with("ascending") ? "<" : ">"});
    }
    const std::string all = over("collect_list", record());
    return cases.empty() ? all : cat("array_sort(", all, ", (a, b) -> CASE", cases, " ELSE 0 END)");
  }

  const Expr& call_;
  std::vector<std::string> values_;
  std::string filter_;
  std::string window_;
};

bool is_aggregate(const Expr& call) {
  return call.kind == Expr::Kind::Operation && !call.is("count to") &&
         !call.is("skewness of all") &&
         is_one_of(call.text->substr(0, call.text->find(' ')),
                   "count sum avg min max first last collect deviation variance covariance "
                   "skewness kurtosis");
}

}  // namespace

std::optional<std::string> spark_aggregates(const Expr& call, const Dialect::Render& render) {
  const Expr* inner = &call;
  std::string window;
  std::string filter;
  if (inner->is("over")) {
    const std::string partition = render(call.arguments[1]);
    const std::string order = render(call.arguments[2]);
    window = cat(" OVER (", partition.empty() ? "" : "PARTITION BY ", partition, " ORDER BY ",
                 order.empty() ? "true" : order, " ", *call.arguments[3].text, ")");
    inner = call.arguments.data();
  }
  if (inner->is("only where")) {
    filter = render(inner->arguments[1]);
    inner = inner->arguments.data();
  }
  if (window.empty() && !is_aggregate(*inner)) return std::nullopt;

  std::vector<std::string> values;
  for (const Expr& argument : inner->arguments) {
    const bool is_key = !values.empty() && is_one_of(*inner->text, "first last collect");
    values.push_back(render(is_key ? argument.arguments[0] : argument));
  }
  if (is_aggregate(*inner)) return Aggregate(*inner, values, filter, window).sql();
  static const Patterns rankings = {{"rowNumber", "row_number"},
                                    {"rank", "rank"},
                                    {"denseRank", "dense_rank"},
                                    {"cumeDist", "cume_dist"},
                                    {"nTile", "ntile"},
                                    {"lag", "lag"},
                                    {"lead", "lead"}};
  if (values.size() == 3 && !inner->arguments[1].is_constant())
    refuse(cat(*inner->text, " with an offset that differs from row to row, on Spark"));
  return cat(pattern_for(rankings, *inner), "(", join(values, ", "), ")", window);
}

}  // namespace weir::dataflow
