#include <thread>

#include "core/json.hpp"
#include "core/sqlite.hpp"
#include "core/time_parser.hpp"
#include "datasets/script_output.hpp"
#include "tests/support.hpp"

using namespace weir;
using namespace weir::connectors;

namespace {

class TestDatabase {
public:
  explicit TestDatabase(bool time_passes = false) {
    const Ticks noon = parse_timestamp("2030-01-31T12:00:00Z")->ticks;
    clock_ = time_passes ? Clock::starting_at(noon) : Clock::frozen_at(noon);
    open(true);
  }

  std::unique_ptr<Database> open(bool fresh = false, std::stop_token stop = {}) {
    if (fresh) sqlite::Connection(file_).execute("PRAGMA journal_mode = WAL");
    return open_tsql({file_, "test", clock_, std::move(stop), Reporter()}, fresh);
  }

  // The last result set, as arrays.
  Value rows(const std::string& script, std::stop_token stop = {}) {
    datasets::ScriptOutput output({});
    open(false, std::move(stop))->execute_script({script, {}, {}}, output);
    const Value result = output.finish(false);
    Array rows;
    if (result["resultSets"].array().empty()) return rows;
    for (const Value& row : result["resultSets"].array().back()["rows"].array()) {
      Array values;
      for (const auto& member : row.object()) values.push_back(member.second);
      rows.emplace_back(std::move(values));
    }
    return rows;
  }

private:
  Clock clock_;
  tests::Scratch scratch_;
  Path file_ = scratch_.path / "test.db";
};

}  // namespace

TEST_CASE("T-SQL matches its case files") {
  for (const auto& [place, json] : tests::read_cases("tests/tsql/cases")) {
    const std::string& id = json["id"].string();
    TestDatabase database(json["setup"].string().contains("WAITFOR"));
    std::string outcome;
    std::string detail;
    try {
      database.rows(json["setup"].string());
      outcome = to_json(database.rows(json["sql"].string()));
    } catch (...) {
      outcome = current_error().code;
      detail = current_error().describe();
    }
    const std::string label = cat(place, " ", id, " ", detail);
    INFO(label);
    CHECK(outcome == to_text(json[json["rows"].is_null() ? "error" : "rows"]));
  }
}

TEST_CASE("fifty writers take turns, and no identity is given twice") {
  TestDatabase database;
  database.rows(
      "CREATE TABLE log (id int IDENTITY PRIMARY KEY, n int); CREATE TABLE total (n int); INSERT "
      "total VALUES (0)");
  std::vector<std::string> faults(50);
  {
    std::vector<std::jthread> writers;
    writers.reserve(faults.size());
    for (std::string& fault : faults) {
      writers.emplace_back([&] {
        try {
          database.rows(
              "BEGIN TRAN; DECLARE @n int = (SELECT n FROM total); UPDATE total SET n = @n + 1; "
              "COMMIT; INSERT log (n) VALUES (@n)");
        } catch (const Error& error) {
          fault = error.message;
        }
      });
    }
  }
  CHECK(join(faults, "").empty());
  CHECK(
      to_json(database.rows("SELECT COUNT(DISTINCT n), MAX(id), (SELECT n FROM total) FROM log")) ==
      "[[50,50,50]]");
}

TEST_CASE("a batch goes on after a failed statement, but not after a failed conversion") {
  TestDatabase database;
  database.rows("CREATE TABLE t (id int PRIMARY KEY); INSERT t VALUES (1)");
  CHECK(tests::error_from([&] {
          database.rows("INSERT t VALUES (1); INSERT t VALUES (2)");
        }).code == "2627");
  CHECK(tests::error_from([&] {
          database.rows("INSERT t VALUES ('x'); INSERT t VALUES (3)");
        }).code == "245");
  CHECK(tests::error_from([&] { database.rows("INSERT t VALUES (4); SELEKT 1, 2"); }).code ==
        "102");
  CHECK(to_json(database.rows("SELECT id FROM t ORDER BY id")) == "[[1],[2]]");
}

TEST_CASE("a stop ends an endless statement and undoes it") {
  TestDatabase database;
  database.rows("CREATE TABLE t (n bigint)");
  const std::stop_source stop;
  const std::jthread stopper([&] {
    sleep_thread(50 * ticks_per_millisecond, {});
    stop.request_stop();
  });
  const std::string endless =
      "WITH c AS (SELECT CAST(1 AS bigint) n UNION ALL SELECT n + 1 FROM c) INSERT t SELECT n FROM "
      "c OPTION (MAXRECURSION 0)";
  CHECK(tests::error_from([&] { database.rows(endless, stop.get_token()); }).code == "Cancelled");
  CHECK(to_json(database.rows("SELECT COUNT(*) FROM t")) == "[[0]]");
}

TEST_CASE("an error points at its line and place") {
  TestDatabase database;
  const Error error = tests::error_from(
      [&] { database.rows("CREATE TABLE t (total int)\nGO\n\nSELECT 1,\n  totl FROM t"); });
  CHECK(error.where.line == 5);
  CHECK(error.excerpt == "  totl FROM t\n  ^");
  CHECK(error.hint == "did you mean 'total'?");
}
