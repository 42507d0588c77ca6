// What this SQL gives on a cluster is tested by ./dev test spark.
#include "core/text.hpp"
#include "dataflow/plan/conversions.hpp"
#include "dataflow/spark/spark.hpp"
#include "dataflow/spark/spark_parts.hpp"
#include "dataflow/sql/dialect.hpp"
#include "tests/support.hpp"

using namespace weir;
using namespace weir::dataflow;

namespace {

std::string sql(const Expr& value) { return to_sql(spark_dialect(), value); }

Expr column(int id, const Type& type) {
  return {.kind = Expr::Kind::Column, .type = type, .id = id};
}

}  // namespace

TEST_CASE("each operation that has a pattern for DuckDB has one for Spark, or code") {
  const std::string in_code =
      ",to json,field,only where,count,count distinct,sum,sum distinct,avg,min,max,first,last,"
      "first not null,last not null,collect,deviation,deviation of all,variance,variance of all,"
      "rowNumber,rank,denseRank,cumeDist,nTile,lag,lead,covariance,covariance of all,kurtosis,"
      "skewness,escape,unescape,xml as json,";
  for (const auto& entry : duckdb_patterns()) {
    const std::string name(entry.first.substr(0, entry.first.find('/', 1)));
    INFO(name);
    CHECK((spark_patterns().contains(name) || spark_patterns().contains(entry.first) ||
           in_code.contains(cat(",", name, ","))));
  }
}

TEST_CASE("text and names stay text in Spark's SQL") {
  CHECK(sql(text_literal(R"(it's \' ${x} --)")) == R"('it\'s \\\' ${x} --')");
  CHECK(sql(text_literal({"a\0b", 3})) == R"('a\u0000b')");
  CHECK(sql(make_struct({"a`b'"}, {number(1)})) ==
        R"(CAST(named_struct('a`b\'', (1)) AS STRUCT<`a``b'`: INT>))");
}

TEST_CASE("a filter goes inside Spark's aggregate, and the window around it") {
  const Expr total =
      operation("only where", long_type,
                {operation("sum", {}, {column(1, long_type)}), column(2, boolean_type)});
  CHECK(sql(over(total, {column(3, string_type)}, {sort_key(column(4, date_type), true, false)},
                 "ROWS 1 PRECEDING")) ==
        "CAST(sum(CASE WHEN c2 THEN c1 END) OVER (PARTITION BY c3 ORDER BY c4 DESC NULLS LAST ROWS "
        "1 PRECEDING) AS BIGINT)");
  CHECK(sql(operation("last", string_type,
                      {column(1, string_type), sort_key(column(2, long_type))})) ==
        "CAST(max_by(c1, named_struct('v1', c2)) AS STRING)");
}

TEST_CASE("Spark counts an array's items from 1, as a flow does") {
  const Expr index = column(3, long_type);
  const Type longs = Type::array_of(long_type);
  CHECK(sql(operation("map", longs,
                      {column(1, longs), lambda({column(2, long_type), index}, index)})) ==
        "CAST(transform(c1, (c2, c3) -> CAST((c3 + (1)) AS BIGINT)) AS ARRAY<BIGINT>)");
}

TEST_CASE("Spark casts a struct by the names of its fields") {
  const Type from{.id = TypeId::Struct, .parts = {integer_type}, .names = {"b"}};
  const Type to{.id = TypeId::Struct, .parts = {date_type, long_type}, .names = {"a", "B"}};
  CHECK(
      sql(operation("cast", to, {column(1, from)}))
          .contains(
              "named_struct('a', CAST(NULL AS DATE), 'B', CAST(CAST((c1).`b` AS INT) AS BIGINT))"));
}

TEST_CASE("a plan is one query for Spark") {
  const Expr items = column(1, Type::array_of(integer_type));
  const auto scan = std::make_shared<Node>(
      Node{.outputs = {{items, operation("stored", items.type, {text_literal("a b")})}},
           .stored = "weir1 AS stored"});
  const Expr item = column(2, integer_type);
  const Expr place = column(3, long_type);
  const auto unrolled =
      std::make_shared<Node>(Node{Node::Kind::Unroll, {scan}, {{item, items}, {place}}});
  CHECK(to_sql(spark_dialect(), unrolled, {item}, {sort_key(place)}) ==
        "WITH n0 AS (SELECT CAST(stored.`a b` AS ARRAY<INT>) AS c1 FROM weir1 AS stored),\n"
        "n1 AS (SELECT * FROM n0 LATERAL VIEW posexplode(c1) AS c3, c2)\n"
        "SELECT c2 AS v0 FROM n1 ORDER BY c3 ASC NULLS FIRST");
}
