#include "core/json.hpp"
#include "core/time_parser.hpp"
#include "expressions/functions.hpp"
#include "expressions/template.hpp"
#include "tests/support.hpp"

using namespace weir;
using namespace weir::expressions;

namespace {

Value evaluate(const Value& source, const Value& parameters = {}) {
  const FixedScope scope(parse_timestamp("2030-01-31T23:59:58.5Z")->ticks,
                         Object{{"parameters", parameters.is_null() ? Object() : parameters}});
  return Template(source).evaluate(scope);
}

std::string function_reference() {
  std::string text;
  for (const FunctionGroup& group : function_groups()) {
    text += cat("\n## Functions: ", lower(group.title),
                "\n\n| Function | Gives | Example |\n|---|---|---|\n");
    for (const Function& function : group.functions) {
      const auto [source, json] = function.example;
      text += cat("| `", function.name, "(", function.parameters, ")` | ", function.summary, " | `",
                  source, "`", json.empty() ? "" : cat(" is `", json, "`"), " |\n");
    }
  }
  return text;
}

}  // namespace

TEST_CASE("expressions match their case files") {
  for (const auto& [place, json] : tests::read_cases("tests/expressions/cases")) {
    const std::string label = cat(place, ": ", to_json(json["expr"]));
    INFO(label);
    if (json["error"].is_null()) {
      const Value value = evaluate(json["expr"], json["params"]);
      CHECK_MESSAGE(value == json["want"], to_json(value));
      CHECK(value.kind() == json["want"].kind());
    } else {
      const Error error = tests::error_from([&] { evaluate(json["expr"], json["params"]); });
      CHECK_MESSAGE(error.describe().contains(json["error"].string()), error.describe());
    }
  }
}

TEST_CASE("each function's example gives what the manual says") {
  std::size_t count = 0;
  for (const FunctionGroup& group : function_groups()) {
    for (const Function& function : group.functions) {
      INFO(std::string(function.name));
      CHECK(function.example.source.contains(function.name));
      CHECK_NOTHROW(Template(Value(function.example.source)));
      if (!function.example.json.empty())
        CHECK(to_json(evaluate(function.example.source)) == function.example.json);
      count += group.title == "Context" ? 0U : 1U;
    }
  }
  CHECK(count == 84);
}

TEST_CASE("the manual lists the function table") {
  tests::check_generated("docs/expressions.md", "WEIR_UPDATE_DOCS=1 ./dev test -->\n",
                         function_reference());
}

TEST_CASE("expressions past a limit are refused") {
  std::string nested = "1";
  for (int depth = 0; depth < 101; ++depth) nested = cat("int(", nested, ")");
  CHECK(tests::error_from([&] { evaluate("@" + nested); }).message.contains("100 levels"));
  CHECK(tests::error_from([] {
          evaluate(cat("@trim('", std::string(9000, 'x'), "')"));
        }).message.contains("8,192"));
  std::string growing = "'aaaaaaaaaa'";
  for (int step = 0; step < 12; ++step) growing = cat("replace(", growing, ", 'a', 'aaaaaaaaaa')");
  CHECK(tests::error_from([&] { evaluate("@" + growing); }).message.contains("64 MB"));
}
