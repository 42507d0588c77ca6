#include "core/loss.hpp"

#include "core/json.hpp"
#include "tests/support.hpp"

using namespace weir;

TEST_CASE("the manual lists the table of losses") {
  std::string table = "\n| Code | Cause | If it is allowed |\n|---|---|---|\n";
  for (const LossKind& kind : loss_kinds())
    table += cat("| `", kind.code, "` | ", kind.cause, " | ", kind.outcome, " |\n");

  tests::check_generated("docs/data-loss.md", "WEIR_UPDATE_DOCS=1 ./dev test -->\n", table);
}

TEST_CASE("the schema of weir.yaml lists the table of losses") {
  std::vector<std::string> choices;
  for (const LossKind& kind : loss_kinds()) {
    choices.push_back(cat(R"(        {"const": ")", kind.code, R"(", "description": )",
                          to_json(std::string(kind.cause)), "}"));
  }

  tests::check_generated("schemas/config.schema.json", "\"lossCode\": {\n      \"oneOf\": [\n",
                         join(choices, ",\n"), "\n      ]");
}
