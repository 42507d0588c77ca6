#include <algorithm>

#include "core/json.hpp"
#include "core/time_parser.hpp"
#include "dataflow/flow.hpp"
#include "dataflow/plan/functions.hpp"
#include "tests/support.hpp"

using namespace weir;

namespace {

// A case is an expression, or steps that follow the stream `rows` and give a column `v`.
class Flows {
public:
  Flows() {
    scratch_.write("lake/in/rows.csv", "s,n\na,1\na,3\nb,\n");
    config_.folder = scratch_.path;
    config_.linked_services["lake"] = {.kind = "folder", .target = "lake"};
    program_.linked_services["lake"].name = "lake";
  }

  Array values(const std::string& steps) {
    define(steps);
    Redactor redactor;
    datasets::Connections connections(config_, scratch_.path / "state", {}, redactor);
    copy::Transfer transfer{connections};
    const dataflow::Request request{
        program_, {"flow"}, parse_timestamp("2030-01-31T12:00:00Z")->ticks};
    Array found;
    for (const Value& row : dataflow::preview(request, "result", 10, transfer).rows)
      found.push_back(row["v"]);
    return found;
  }

  void check_on_spark(const std::string& steps) {
    define(steps + "\nresult sink(mapColumn(v)) ~> out");
    config_.spark.set("master", "spark://localhost:7077");
    Redactor redactor;
    datasets::Connections connections(config_, scratch_.path / "state", {}, redactor);
    dataflow::Checker(connections).check(program_, program_.data_flow("flow"), {}, true);
  }

private:
  void define(const std::string& steps) {
    const std::string script =
        "source(output(s as string, n as integer), format: 'delimited', container: 'in', "
        "columnNamesAsHeader: true) ~> rows\n" +
        steps;
    const Object source{{"name", "rows"}, {"linkedService", Object{{"referenceName", "lake"}}}};
    program_.data_flows["flow"] = {
        .name = "flow", .properties = Object{{"script", script}, {"sources", Array{source}}}};
  }

  tests::Scratch scratch_;
  pipelines::Config config_;
  pipelines::Program program_;
};

}  // namespace

TEST_CASE("data flow functions match their case files") {
  Flows flows;
  for (const auto& [place, json] : tests::read_cases("tests/dataflow/cases")) {
    Value outcome;
    std::string detail;
    try {
      const std::string& expression = json["expression"].string();
      outcome = expression.empty()
                    ? flows.values(json["steps"].string())
                    : flows.values(cat("rows derive(v = ", expression, ") ~> result"))[0];
      detail = to_json(outcome);
    } catch (...) {
      outcome = current_error().code;
      detail = current_error().describe();
    }
    const std::string label = cat(place, " ", detail);
    INFO(label);
    CHECK((outcome == json[json["error"].is_null() ? "value" : "error"]));
  }
}

TEST_CASE("every data flow function has a case, and is in the manual") {
  std::string cases;
  for (const auto& entry : tests::read_cases("tests/dataflow/cases")) {
    if (entry.json["error"].is_null())
      cases += cat(" ", entry.json["expression"].string(), " ", entry.json["steps"].string());
  }
  const std::string manual = read_text_file(tests::source_path("docs/flow-functions.md"));
  for (const std::string& name : dataflow::function_names()) {
    INFO(name);
    CHECK(std::ranges::any_of(std::string_view(" [("),
                              [&](char before) { return cases.contains(cat(before, name, "(")); }));
    CHECK(manual.contains(cat("`", name, "`")));
  }
}

TEST_CASE("every case of a data flow function can be written in Spark's SQL") {
  Flows flows;
  for (const auto& [place, json] : tests::read_cases("tests/dataflow/cases")) {
    INFO(place);
    const std::string& expression = json["expression"].string();
    if (json["error"].is_null())
      CHECK_NOTHROW(flows.check_on_spark(expression.empty()
                                             ? json["steps"].string()
                                             : cat("rows derive(v = ", expression, ") ~> result")));
  }
  const Error refusal = tests::error_from(
      [&] { flows.check_on_spark("rows parse(v = s ? (a as string), format: 'xml') ~> result"); });
  CHECK(refusal.code == "Unsupported");
  CHECK(refusal.message.contains("parse of XML on Spark"));
}
