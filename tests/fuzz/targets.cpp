#include "tests/fuzz/targets.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>
#include <thread>
#include <utility>

#include <functional>
#include "connectors/delta/snapshot.hpp"
#include "connectors/formats/delimited.hpp"
#include "connectors/stores/folder_store.hpp"
#include "core/json.hpp"
#include "core/number_format.hpp"
#include "core/scratch_folder.hpp"
#include "core/sqlite.hpp"
#include "core/time_format.hpp"
#include "core/time_parser.hpp"
#include "core/unicode.hpp"
#include "dataflow/flow.hpp"
#include "dataflow/run/delta_table.hpp"
#include "dataflow/script.hpp"
#include "dataflow/sql/java_patterns.hpp"
#include "expressions/template.hpp"
#include "pipelines/arm_template.hpp"
#include "pipelines/document.hpp"
#include "triggers/trigger.hpp"
#include "tsql/check.hpp"
#include "tsql/session.hpp"
#include "tsql/syntax/parser.hpp"
#include "tsql/wire/conversation.hpp"

namespace weir::fuzz {
namespace {

namespace fs = std::filesystem;
using namespace connectors;

constexpr Ticks now = unix_epoch + (20'000 * ticks_per_day);

// Runs the work as far as it is willing to go.
bool accepts(const auto& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.code == "InternalError") throw std::logic_error(error.message);
    return false;
  }
}

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(property);
}

const Path& scratch() {
  static const ScratchFolder folder(fs::temp_directory_path());
  return folder.path();
}

Path saved(const std::string& name, std::string_view bytes) {
  Path file = scratch() / name;
  fs::create_directories(file.parent_path());
  File(file, O_WRONLY | O_CREAT | O_TRUNC).write(bytes);
  return file;
}

// As in the product, text is valid UTF-8 by the time a parser sees it.
std::string as_text(std::string_view bytes) { return repair_utf8(bytes); }

void expression(std::string_view input) {
  static const expressions::FixedScope scope(
      now,
      parse_json(R"({"parameters": {"s": "x", "n": 7, "a": [1, [2.5], null], "o": {"k": true}}})"));
  accepts([&] {
    const std::string json = to_json(expressions::Template(as_text(input)).evaluate(scope));
    require(accepts([&] { parse_json(json, 1000); }), "a result is JSON");
  });
}

// Gives a new database, and a token that fires after a quarter of a second.
void with_database(const std::function<void(const Path&, const std::stop_token&)>& work) {
  static const Path empty = [] {
    Path file = saved("empty.db", "");
    tsql::Session::format(file);
    return file;
  }();
  fs::remove_all(scratch() / "sql");
  const Path file = saved("sql/fuzz.db", "");
  fs::copy_file(empty, file, fs::copy_options::overwrite_existing);
  const std::stop_source stop;
  const std::jthread timer([&](const std::stop_token& done) {
    if (accepts([&] { sleep_thread(ticks_per_second / 4, done); })) stop.request_stop();
  });
  accepts([&] { work(file, stop.get_token()); });
}

void tsql_script(std::string_view input) {
  const std::string text = as_text(input);
  std::vector<std::string_view> batches;
  accepts([&] { batches = tsql::split_batches(text); });
  batches.resize(std::min<std::size_t>(batches.size(), 10));
  std::erase_if(batches, [](auto batch) { return !accepts([&] { tsql::check_batch(batch); }); });
  if (batches.empty()) return;

  with_database([&](const Path& file, const std::stop_token& stop) {
    tsql::Session session(file, "fuzz", Clock::frozen_at(now), stop);
    for (const std::string_view batch : batches) {
      std::vector<tsql::Parameter> parameters;
      tsql::Results ignored;
      accepts([&] { session.execute(batch, parameters, ignored); });
    }
  });
}

// A client that sends these bytes, whatever it is told.
class Recording final : public tsql::wire::Transport {
public:
  Recording(std::string_view bytes, std::stop_token stop) : rest_(bytes), stop_(std::move(stop)) {}
  void read(char* buffer, std::size_t size) override {
    if (size > rest_.size()) throw tsql::wire::Hangup();
    rest_.remove_prefix(rest_.copy(buffer, size));
  }
  void write(std::string_view /*bytes*/) override {}
  void start_encrypting(const std::function<std::string()>& /*receive*/,
                        const std::function<void(std::string_view)>& /*send*/) override {}
  void stop_encrypting() override {}
  void trust() override {}
  void watch_during(const std::function<void(const std::stop_token&)>& work) override {
    work(stop_);
  }

private:
  std::string_view rest_;
  std::stop_token stop_;
};

// All that a client sends, from its greeting on.
void tds(std::string_view input) {
  with_database([&](const Path& file, const std::stop_token& stop) {
    const auto open = [&] {
      return std::make_unique<tsql::Session>(file, "fuzz", Clock::frozen_at(now), stop);
    };
    Recording client(input, stop);
    tsql::wire::converse(client, {"p", "db", false, open});
  });
}

void flow_script(std::string_view input) {
  static Redactor redactor;
  static datasets::Connections connections({}, scratch(), {}, redactor);
  static dataflow::Checker checker(connections);
  const std::string script = as_text(input);
  if (accepts([&] { dataflow::parse_script(script); }))
    accepts([&] { checker.check({}, {.name = "flow", .properties = Object{{"script", script}}}); });
}

void definition(std::string_view input) {
  using namespace pipelines;
  const std::string text = as_text(input);
  accepts([&] { parse_loose_json(text); });
  Value json;
  if (!accepts([&] { json = parse_json(text); })) {
    accepts([&] { read_config(saved("weir.yaml", input), "weir.yaml", ""); });
    return;
  }
  require(to_json(parse_json(to_json(json))) == to_json(json), "JSON reads back as it was written");
  if (!json["resources"].is_null()) accepts([&] { read_template(saved("template.json", input)); });
  const Definition read{"name", "file.json", json["properties"]};
  accepts([&] {
    std::vector<Error> faults;
    read_pipeline(read, faults);
  });
  accepts([&] { read_resource(read); });
  accepts([&] { return read_data_flow(read).script(); });
  accepts([&] {
    const auto next = triggers::read_trigger(read).next_after(now);
    require(!next || *next > now, "a trigger's next moment is later");
  });
}

// A format, a line break, and a text.
void date(std::string_view input) {
  const std::string both = as_text(input);
  const std::string format = both.substr(0, both.find('\n'));
  const std::string text = both.substr(std::min(both.size(), format.size() + 1));
  parse_time_fields(text, DateOrder::DayMonthYear);
  accepts([&] { parse_exact(text, format); });
  accepts([&] { dataflow::time_parts(format); });
  accepts([&] { return dataflow::NumberPattern(format); });
  if (const auto number = Decimal::parse(text)) accepts([&] { format_number(*number, format); });
  if (const auto span = parse_timespan(text))
    require(parse_timespan(format_timespan(*span)) == span, "a timespan reads back");
  if (const auto stamp = parse_timestamp(text)) {
    accepts([&] { format_timestamp(*stamp, format); });
    const auto again = parse_timestamp(format_timestamp(*stamp, "o"));
    require(again && again->utc() == stamp->utc(), "a timestamp reads back");
  }
}

// Commits, with a blank line between them.
void delta_log(std::string_view input) {
  fs::remove_all(scratch() / "lake");
  std::int64_t version = 0;
  for (const std::string& commit : split(input, "\n\n")) {
    if (version < 4)
      saved(cat("lake/table/_delta_log/", zero_padded(version++, 20), ".json"), commit);
  }
  const auto store = open_folder_store(scratch() / "lake");
  const delta::Table table{*store, "table"};
  accepts([&] {
    const delta::Snapshot snapshot = delta::read_snapshot(table);
    for (const Value& field : snapshot.fields()) dataflow::type_of_delta(field["type"]);
    for (const auto& entry : snapshot.files)
      require(table.data_file(entry.second).starts_with("table"), "a file is inside its table");
    delta::check_writable(table, snapshot, true);
    delta::write_checkpoint(table, snapshot);
    require(std::ranges::equal(delta::read_snapshot(table).files | std::views::keys,
                               snapshot.files | std::views::keys),
            "a checkpoint has the files of its log");
  });
}

class Buffer final : public Input, public Output {
public:
  explicit Buffer(std::string_view bytes = {}) : bytes_(bytes) {}
  std::size_t read(char* into, std::size_t size) override {
    const std::size_t count = bytes_.copy(into, size, at_);
    at_ += count;
    return count;
  }
  void write(std::string_view bytes) override { bytes_ += bytes; }
  void seal() override {}
  void commit() override {}

private:
  std::string bytes_;
  std::size_t at_ = 0;
};

class Rows final : public RowSink {
public:
  void begin(const Schema& columns) override { schema = columns; }
  bool write(const Batch& batch) override {
    batches.push_back(batch);
    for (std::int64_t row = 0; row < batch.rows; ++row) {
      for (const Batch::Values& column : batch.columns) {
        const Cell cell = column[row];
        cells.push_back(is_null(cell) ? Value() : Value(std::get<std::string_view>(cell)));
      }
    }
    return true;
  }
  void reject(const Error& /*fault*/, std::string_view /*row*/) override {}

  Schema schema;
  std::vector<Batch> batches;
  Array cells;
};

// Two bytes that choose a dialect, and then a file. Unless the writer warns, what it writes of the
// rows must read back as they were.
void delimited(std::string_view input) {
  if (input.size() < 2) return;
  std::size_t choices = static_cast<std::size_t>(static_cast<std::uint8_t>(input[0]) * 256) +
                        static_cast<std::uint8_t>(input[1]);
  const auto pick = [&]<class T>(std::initializer_list<T> options) {
    return options.begin()[std::exchange(choices, choices / options.size()) % options.size()];
  };
  using Mark = std::optional<char>;
  Dialect dialect{pick({",", "\t", "||", "¦"}),
                  pick({"", "\n", "\r\n", "~~"}),
                  pick({Mark('"'), Mark('\''), Mark()}),
                  pick({Mark('\\'), Mark('"'), Mark()}),
                  pick({false, true}),
                  pick({"", "NULL", "\\N"}),
                  "",
                  false,
                  pick({"", "UTF-16", "WINDOWS-1252", "SHIFT_JIS"})};
  if (dialect.quote && !dialect.escape) dialect.escape = dialect.quote;

  Rows first;
  Buffer file(input.substr(2));
  if (!accepts([&] { read_delimited(file, dialect, first, Reporter()); })) return;
  bool is_warned = false;
  Buffer copy;
  const bool is_written = accepts([&] {
    const auto writer = make_delimited_writer(
        copy, dialect, Reporter([&](const Diagnostic&) { is_warned = true; }));
    writer->begin(first.schema);
    for (const Batch& batch : first.batches) writer->write(batch);
    writer->commit();
  });
  Rows second;
  if (is_written && !is_warned &&
      accepts([&] { read_delimited(copy, dialect, second, Reporter()); }))
    require(first.cells == second.cells, "rows read back as they were written");
}

}  // namespace

std::span<const Target> targets() {
  static constexpr std::array<Target, 8> all{{{"expressions", expression},
                                              {"tsql", tsql_script},
                                              {"tds", tds},
                                              {"flows", flow_script},
                                              {"definitions", definition},
                                              {"dates", date},
                                              {"delta", delta_log},
                                              {"delimited", delimited}}};
  return all;
}

}  // namespace weir::fuzz
