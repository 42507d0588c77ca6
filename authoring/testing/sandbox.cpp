#include "authoring/testing/sandbox.hpp"

#include <fcntl.h>

#include <algorithm>

#include "connectors/stores/selection.hpp"
#include "copy/copier.hpp"
#include "copy/source.hpp"
#include "core/encoding.hpp"
#include "core/json.hpp"
#include "core/time_parser.hpp"
#include "dataflow/flow.hpp"
#include "datasets/local_file.hpp"
#include "datasets/script_output.hpp"
#include "datasets/sql.hpp"

namespace weir::authoring {
namespace {

namespace fs = std::filesystem;

Ticks read_time(const Properties& owner, std::string_view key, Ticks fallback) {
  if (!owner.has(key)) return fallback;
  const auto time = parse_timestamp(owner.text(key));
  if (!time) owner.reject(key, "a time such as 2030-01-31T02:00:00Z");
  return time->utc();
}

// One folder for each target, with no way out of it. A parameter stays a parameter.
std::string confined(const Path& folder, const std::string& target) {
  const std::string name = sha256_hex(Path(target).lexically_normal().string()).substr(0, 12);
  std::string parameters;
  for (std::size_t at = 0; (at = target.find("@{", at)) != target.npos; ++at)
    parameters += "-" + target.substr(at, target.find('}', at) - at + 1);
  return cat(replace_all(folder.string(), "@", "@@"), "/", name, parameters);
}

std::shared_ptr<pipelines::Factory> with_services(const pipelines::Factory& factory,
                                                  const Case& tested) {
  auto changed = std::make_shared<pipelines::Factory>(factory);
  const Properties services = tested.given.child("linkedServices");
  for (const auto& [name, properties] : services.members()) {
    std::ignore = services.child(name).required_text("type");
    changed->put(pipelines::Kind::LinkedService, {name, tested.where.file, properties});
  }
  return changed;
}

// A SQL pool has no definition. It is known only by the references to it.
bool is_sql_pool(const pipelines::Factory& factory, const std::string& name) {
  if (factory.has(pipelines::Kind::LinkedService, name)) return false;
  const auto refers_to_it = [&](const pipelines::Definition& definition) {
    const Value json = definition.properties.value_or(Value());
    return to_json(json).contains("SqlPoolReference") && to_json(json).contains(to_json(name));
  };
  return std::ranges::any_of(factory.all(pipelines::Kind::Dataset), refers_to_it) ||
         std::ranges::any_of(factory.all(pipelines::Kind::Pipeline), refers_to_it);
}

std::string bytes_of(const Path& file) {
  return connectors::read_all(*connectors::read_file(File(file, O_RDONLY)), std::size_t{1} << 30U);
}

}  // namespace

TemporaryFolder::TemporaryFolder()
    : path(fs::temp_directory_path() / cat("weir-test-", new_guid())) {
  fs::create_directories(path);
  fs::permissions(path, fs::perms::owner_all);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

Sandbox::Sandbox(activities::WorkspaceOptions options, const Case& tested)
    : web(pipelines::read_replies(tested.given, tested.folder)),
      workspace(isolated(std::move(options), tested), redactor_) {
  workspace.prepare_state();
  web.start(workspace.connections().callbacks(), shared_replies_);
  for (const auto& [address, content] : tested.given.child("files").value().object())
    put_file(address, content, tested);
  for (const auto& [service, sql] : tested.given.child("sql").value().object())
    run_sql(service, sql, tested);
}

activities::WorkspaceOptions Sandbox::isolated(activities::WorkspaceOptions options,
                                               const Case& tested) {
  const Ticks now = Clock().now();
  options.state = folder_.path / "state";
  options.clock = Clock::virtual_at(read_time(tested.given, "now", now - (now % ticks_per_second)));
  options.threads = 1;
  // The name of one of its own activities is that activity, even if it is also a type.
  pipelines::Block own;
  if (!options.factory)
    options.factory = std::make_shared<pipelines::Factory>(activities::locate_factory(options));
  if (tested.given.has("linkedServices")) options.factory = with_services(*options.factory, tested);
  if (tested.given.has("activities"))
    own =
        pipelines::read_pipeline(options.factory->find(pipelines::Kind::Pipeline, tested.pipeline))
            .body;
  options.adjust = [this, &tested, own, last = options.adjust](pipelines::Config& config) {
    isolate(config, tested, own);
    if (last) last(config);
  };
  return options;
}

void Sandbox::isolate(pipelines::Config& config, const Case& tested, const pipelines::Block& own) {
  // Unbound, a service is a folder or a database under the state, which is the case's own.
  std::erase_if(config.linked_services, [](const auto& entry) {
    return !is_one_of(entry.second.kind, "folder tsql sqlite duckdb url");
  });
  for (auto& [name, binding] : config.linked_services) {
    if (binding.kind == "url") continue;
    const std::string file = binding.kind == "folder" ? ""
                             : binding.target.find_first_of("$@") == std::string::npos
                                 ? "/" + Path(binding.target).filename().string()
                                 : "/test.db";
    binding.target = confined(folder_.path, binding.target) + file;
  }
  config.allowed_hosts.clear();
  config.rewrites = web.rewrites();
  shared_replies_ = std::exchange(config.replies, {});
  config.skips_pauses = true;
  config.flow_engine = "embedded";
  config.engines.clear();
  // A cluster's settings would not suit a notebook that runs here.
  if (config.spark.find("master")) config.spark = {};
  for (auto& [name, secret] : config.secrets) secret = "test-secret";
  const Properties secrets = tested.given.child("secrets");
  for (const std::string& name : keys_of(secrets.value().object()))
    config.secrets[name] = secrets.text(name);
  for (const auto& [name, value] : tested.given.child("globalParameters").value().object())
    config.global_parameters.set(name, value);
  for (const auto& [name, value] : tested.given.child("libraryVariables").value().object())
    config.library_variables.set(name, value);
  const Properties activities = tested.given.child("activities");
  for (const std::string& name : keys_of(activities.value().object())) {
    const Properties entry = activities.child(name);
    pipelines::check_keys(entry, "output fail errorCode times");
    // One that fails only a number of times is run for real after that.
    if (entry.has("times") && entry["output"].is_null()) continue;
    const pipelines::StandIn stand_in{entry["output"].is_null() ? Object() : entry["output"]};
    config.stand_ins[own.contains(name) ? cat(tested.pipeline, "/", name) : name] = stand_in;
  }
}

// A service that has parameters is named with them, as in ls_sql?database=shop&server=one.
datasets::Service Sandbox::service_named(const std::string& address) {
  const std::size_t mark = std::min(address.find('?'), address.size());
  datasets::Reference reference{address.substr(0, mark)};
  for (const std::string& pair : split(address.substr(std::min(mark + 1, address.size())), "&")) {
    const std::size_t equals = pair.find('=');
    if (equals != pair.npos)
      reference.parameters.set(percent_decode(pair.substr(0, equals)),
                               percent_decode(pair.substr(equals + 1)));
  }

  if (is_sql_pool(workspace.factory(), reference.name)) return {reference.name, "AzureSqlDW"};

  const auto program = workspace.link(pipelines::Kind::LinkedService, reference.name);
  const pipelines::Config& config = workspace.connections().config();
  const expressions::FixedScope scope(
      workspace.clock().now(),
      Object{{"globalParameters", pipelines::global_parameters(workspace.factory(), config,
                                                               to_json(program->sources))}});
  return datasets::ProgramResolver(*program, scope.now(), {}, &scope).service(reference);
}

void Sandbox::write_file(const datasets::Service& service, const std::string& path,
                         std::string_view bytes, Ticks modified) {
  const auto store = workspace.connections().store(service);
  const auto output = store->create(connectors::join_path({path}));
  output->write(bytes);
  output->seal();
  output->commit();

  const std::chrono::microseconds since_1970((modified - unix_epoch) / 10);
  fs::last_write_time(store->local_file(connectors::join_path({path})).value(),
                      std::chrono::file_clock::from_sys(std::chrono::sys_time(since_1970)));
}

void Sandbox::put_file(const std::string& address, const Value& content, const Case& tested) {
  const auto [service, path] = split_address(address, content.line());
  const Properties entry(
      content.is_object() ? content : Object{{content.is_array() ? "rows" : "text", content}},
      address);
  pipelines::check_keys(entry, "text from rows json modified");
  std::string bytes = entry.has("from")         ? bytes_of(tested.folder / entry.text("from"))
                      : entry["json"].is_null() ? entry.text("text")
                                                : to_json(entry["json"]);
  if (!entry["rows"].is_null()) {
    const Path rows = folder_.path / cat(new_guid(), ".json");
    const Path made = folder_.path / cat(new_guid(), Path(path).filename().string());
    File(rows, O_WRONLY | O_CREAT).write(to_json(entry.array("rows")));
    const std::stop_source stop;
    copy::Transfer transfer{workspace.connections(), stop.get_token()};
    const copy::CopyPlan plan{datasets::local_file(rows), datasets::local_file(made)};
    copy::Copier(plan, transfer, stop).run();
    bytes = bytes_of(made);
  }
  write_file(service_named(service), path, bytes,
             read_time(entry, "modified", workspace.clock().now() - ticks_per_second));
}

void Sandbox::run_sql(const std::string& service, const Value& sql, const Case& tested) {
  for (const Value& part : sql.array()) run_sql(service, part, tested);
  if (sql.is_array()) return;
  if (!sql.is_object() && !sql.is_string())
    throw Error("InvalidTest",
                cat("given.sql for '", service, "' must be SQL, a list, or { from: FILE }."), {},
                {.line = sql.line()});
  const Path file =
      sql.is_object() ? tested.folder / Properties(sql, "sql").required_text("from") : Path();
  const datasets::Service target = service_named(service);
  try {
    connectors::IgnoredResults ignored;
    const auto database = workspace.connections().for_setting_up().database(target, {}, Reporter());
    database->execute_script({file.empty() ? sql.string() : read_text_file(file), file,
                              workspace.connections().script_variables(target)},
                             ignored);
    database->settle();
  } catch (Error& error) {
    error.message = cat("The SQL that is given to '", service, "' failed: ", error.message);
    if (error.where.file.empty()) error.where = {.line = sql.line()};
    throw;
  }
}

Array Sandbox::table_rows(const std::string& address, std::uint32_t line) {
  const auto [service, table] = split_address(address, line);
  return query_rows(service,
                    "SELECT * FROM " + workspace.connections()
                                           .database(service_named(service), {}, Reporter())
                                           ->quote(datasets::parse_table_name("", table)));
}

Array Sandbox::query_rows(const std::string& service, const std::string& sql) {
  datasets::ScriptOutput output({});
  std::vector<connectors::SqlParameter> none;
  workspace.connections()
      .database(service_named(service), {}, Reporter())
      ->execute(sql, none, output);
  const Value sets = Value(output.finish(false))["resultSets"];
  if (sets.array().empty())
    throw Error("InvalidTest", cat("The query gives no result: ", abbreviate(sql)));
  return sets.array().back()["rows"].array();
}

std::map<std::string, Path> Sandbox::find_files(const std::string& address, std::uint32_t line) {
  const auto [service, pattern] = split_address(address, line);
  const Path root = workspace.connections().store(service_named(service))->describe("");
  std::map<std::string, Path> found;
  std::error_code absent;
  for (fs::recursive_directory_iterator entry(root, absent), end; entry != end; ++entry) {
    const std::string path = entry->path().lexically_relative(root).string();
    const bool is_table = fs::is_directory(entry->path() / "_delta_log");
    if (is_table) entry.disable_recursion_pending();
    if ((is_table || entry->is_regular_file()) &&
        (path == pattern ||
         (connectors::matches_wildcard(path, pattern) && entry->path().filename() != "_SUCCESS")))
      found[path] = entry->path();
  }
  return found;
}

Array Sandbox::file_rows(const Path& file) {
  constexpr std::int64_t most = 1'000'000;
  copy::Transfer transfer{workspace.connections(), {}};
  Array rows =
      fs::is_directory(file)
          ? dataflow::preview_delta(datasets::local_delta_table(file), {}, most + 1, transfer).rows
          : copy::read_sample(transfer, datasets::local_file(file), most + 1).rows;
  if (std::ssize(rows) > most)
    throw Error("InvalidTest", cat("A test reads at most ", with_commas(most), " rows of a file."));
  return rows;
}

}  // namespace weir::authoring
